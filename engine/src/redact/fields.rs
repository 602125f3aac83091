//! Masking every text of a value. It goes by the value's JSON, so a new field is masked without being named here.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Redactor;
use crate::{Fault, codes};

/// Fields that hold mendgate's own words, by the field above them (any, if empty) and their name. Programs go by
/// these, so they stay even if a variable's value happens to be `failed` or `memory`.
const OWN_WORDS: &[(&str, &str)] = &[
    ("", "event"),
    ("", "status"),
    ("", "step"),
    ("", "stage"),
    ("", "purpose"),
    ("", "verdict"),
    ("", "outcome"),
    ("", "tier"),
    ("", "mode"),
    ("", "role"),
    ("", "code"),
    ("", "limit"),
    ("", "runners"),
    ("", "sandbox"),
    ("", "least_sandbox"),
    ("", "triggers"),
    ("", "allowed"),
    ("", "allowed_triggers"),
    ("", "next"),
    ("", "run_dir"),
    ("", "patch"),
    ("", "attestation"),
    ("base", "commit"),
    ("base", "tree"),
    ("lines", "sight"),
    ("tests", "kind"),
    ("failing", "kind"),
    ("triggers", "name"),
    ("allowed", "name"),
];

/// Fields that may hold a digest, in which a secret of a few digits can stand by chance.
const DIGESTS: [&str; 11] = [
    "blob",
    "digest",
    "diff_digest",
    "tree",
    "output",
    "facts",
    "diff",
    "fingerprint",
    "sources",
    "seal",
    "seals",
];

/// Objects whose keys are file names or commands, and not the names of fields.
const KEYED_BY_TEXT: [&str; 3] = ["files", "sources", "overwritten"];

/// Where a text stands in a value.
#[derive(Clone, Copy, Default)]
pub(crate) struct Field<'a> {
    pub parent: &'a str,
    pub name: &'a str,
    /// Whether the text is one of this field's keys.
    pub is_key: bool,
}

impl Field<'_> {
    fn is_ours(self, text: &str) -> bool {
        let is_digest = text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_named =
            |&(parent, name): &(&str, &str)| name == self.name && ["", self.parent].contains(&parent);
        (is_digest && DIGESTS.contains(&self.name)) || OWN_WORDS.iter().any(is_named)
    }
}

impl Redactor {
    /// Masks every text in `value` but mendgate's own words, digests and the keys of maps. Fields that serde skips
    /// may be reset.
    pub fn redact_fields<T: Serialize + DeserializeOwned>(&self, value: &mut T) -> Result<(), Fault> {
        self.redact_fields_but(value, |_, _| false)
    }

    /// The same, except for the texts that `stays_exact` picks from those that hold a secret.
    pub(crate) fn redact_fields_but<T: Serialize + DeserializeOwned>(
        &self,
        value: &mut T,
        stays_exact: impl Fn(Field<'_>, &str) -> bool,
    ) -> Result<(), Fault> {
        // serde's message may quote the text, so it is left out.
        let failed = |_| Fault::new(codes::STORE, "a value cannot be stored with its secrets masked");
        let mut json = serde_json::to_value(&*value).map_err(failed)?;
        let mut mask = |field: Field<'_>, text: &str| {
            self.masked(text).filter(|_| !field.is_key && !stays_exact(field, text))
        };
        if edit_texts(&mut json, Field::default(), &mut mask) {
            *value = serde_json::from_value(json).map_err(failed)?;
        }
        Ok(())
    }

    /// Masks the JSON of an event or a result that is to be shown, the file names among its keys too. Gives whether
    /// that changed it.
    pub fn redact_json(&self, json: &mut Value) -> bool {
        // These name blobs by their digests, from which a short secret could be guessed.
        let had_places = json.as_object_mut().and_then(|fields| fields.remove("secret_places")).is_some();
        edit_texts(json, Field::default(), &mut |_, text| self.masked(text)) || had_places
    }

    fn masked(&self, text: &str) -> Option<String> {
        match self.redact(text) {
            Cow::Owned(clean) => Some(clean),
            Cow::Borrowed(_) => None,
        }
    }
}

/// Offers `edit` each text in `json` that is not mendgate's own, and gives whether it replaced any.
pub(super) fn edit_texts(
    json: &mut Value,
    field: Field<'_>,
    edit: &mut dyn FnMut(Field<'_>, &str) -> Option<String>,
) -> bool {
    let mut changed = false;
    match json {
        Value::String(text) if !field.is_ours(text) => {
            if let Some(new) = edit(field, text) {
                (*text, changed) = (new, true);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| changed |= edit_texts(item, field, edit)),
        Value::Object(members) if KEYED_BY_TEXT.contains(&field.name) => {
            for (key, mut member) in std::mem::take(members) {
                // An object in there has fields of its own again.
                let inner = if member.is_object() { Field::default() } else { field };
                changed |= edit_texts(&mut member, inner, edit);
                let new = edit(Field { is_key: true, ..field }, &key);
                changed |= new.is_some();
                let key = super::unused_name(new.unwrap_or(key), |name| members.contains_key(name));
                members.insert(key, member);
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                changed |= edit_texts(member, Field { parent: field.name, name, is_key: false }, edit);
            }
        }
        _ => {}
    }
    changed
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{GateRun, TestKind, TestOutcome, TestResult};

    #[test]
    fn a_field_that_nobody_named_is_masked() {
        let redactor = Redactor::new(["swordfish".to_owned()]);
        let mut value = json!({"new": [{"deep": "a swordfish"}], "escalation": {"kind": "swordfish"}});
        redactor.redact_fields(&mut value).unwrap();
        assert_eq!(value, json!({"new": [{"deep": "a [redacted]"}], "escalation": {"kind": "[redacted]"}}));
    }

    #[test]
    fn a_secret_that_is_one_of_our_words_changes_no_result() {
        let mut test = TestResult::new("t", TestOutcome::Failed);
        (test.kind, test.message) = (TestKind::Diagnostic, "it failed".to_owned());
        let mut run = GateRun::with_tests("pytest", vec![test], "");
        run.limit = Some("memory".to_owned());
        let mut expected = run.clone();
        expected.tests[0].message = "it [redacted]".to_owned();
        let words = ["failed", "diagnostic", "memory", "pytest", "message"];
        Redactor::new(words.map(str::to_owned)).redact_fields(&mut run).unwrap();
        assert_eq!(run, expected);
    }

    #[test]
    fn shown_file_names_are_masked_and_stay_apart() {
        let blob = "123456".repeat(11)[..64].to_owned();
        let mut json = json!({"files": {"a-123456": {"blob": blob}, "a-654321": 2}, "secret_places": []});
        assert!(Redactor::new(["123456", "654321"].map(str::to_owned)).redact_json(&mut json));
        assert_eq!(json, json!({"files": {"a-[redacted]": {"blob": blob}, "a-[redacted] (2)": 2}}));
    }
}
