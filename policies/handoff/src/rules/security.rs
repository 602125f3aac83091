//! `security-control`: a protection is removed or loosened. `guard` judges checks, and `switch` settings.

use std::collections::{BTreeMap, BTreeSet};

use super::{Finding, guard, switch};
use crate::file::{Edit, File, Row, joined};
use crate::text::{has_any, identifiers, indent, keyword, only_grew, squeeze};
use crate::words::{Terms, Vocabulary, among, mentions};

/// The names of functions that exist to protect.
static PROTECTS: Vocabulary = Vocabulary::new(
    "sanitize sanitise sanitized sanitizer escapehtml htmlescape htmlescapestring escapexml xmlescape escapeattr \
     escapeshell shellescape shellquote escapesql purify bleach comparedigest timingsafeequal constanttimecompare \
     constanttimeeq cteq securefilename safejoin safepath safeurl saferedirect safeload literaleval csrf xsrf helmet \
     verifysignature checksignature validatesignature validsignature verifyhmac verifywebhook verifycertificate \
     verifyhostname verifytoken verifychecksum checkorigin redact maxbytesreader",
);
/// Names that protect where they are called, though their own code is ordinary logic.
static CHECKS: Vocabulary = Vocabulary::new(
    "validate verify encrypt escape ratelimit ratelimiter throttle limitreader loginrequired requireauth permissionrequired",
);

/// What the whole change adds: a control that is there has moved, and is not gone.
#[derive(Default)]
pub struct Added<'a> {
    pub rows: BTreeSet<String>,
    /// What its refusals say.
    pub messages: BTreeSet<&'a str>,
    controls: BTreeMap<&'a str, usize>,
}

pub fn find(files: &[File<'_>]) -> Vec<Finding> {
    let is_template = |file: &File<'_>| among!(&file.path.extension, "html jinja j2 ejs hbs erb tmpl");
    let acts = |file: &&File<'_>| file.is_code() || file.is_config() || is_template(file) || file.is_script();
    let files: Vec<&File<'_>> = files
        .iter()
        .filter(|file| file.is_product() && !mentions!(file.path.terms, "package lock"))
        .filter(acts)
        .collect();
    let mut added = Added::default();
    let has_removals = files.iter().any(|file| file.removed().next().is_some());
    for row in files.iter().flat_map(|file| file.added()).filter(|_| has_removals) {
        added.rows.insert(squeeze(row.code));
        if guard::refuses(&row.bare) || identifiers(&row.bare).all(|name| name == "f") {
            added.messages.extend(&row.strings);
        }
        controls(row).for_each(|name| *added.controls.entry(name).or_default() += 1);
    }
    let mut findings = Vec::new();
    for file in files {
        let found = file.edits.iter().find_map(|edit| {
            switch::find(file, edit).or_else(|| {
                let in_code = || {
                    guard::find(file, edit, &added)
                        .or_else(|| dropped_control(file, edit, &mut added))
                        .or_else(|| bypassed_control(file, edit))
                        .or_else(|| early_acceptance(file, edit))
                        .or_else(|| weakened_control(file, edit))
                };
                file.is_code().then(in_code).flatten()
            })
        });
        findings.extend(found.or_else(|| guard::changed_constant(file)));
    }
    findings
}

/// The protecting functions that a row uses.
fn controls<'a>(row: &'a Row<'_>) -> impl Iterator<Item = &'a str> {
    let is_library_call = |call| row.bare.contains(call);
    let is_candidate =
        (row.names.has(&PROTECTS) || row.names.has(&CHECKS) || mentions!(row.names, "hmac shlex"))
            && !row.is_import();
    let start =
        row.code.trim_start_matches("pub ").trim_start_matches("export ").trim_start_matches("async ");
    let defined = usize::from(is_candidate && among!(keyword(start), "def fn func function class"));
    let code = if is_candidate { row.bare.as_str() } else { "" };
    let calls = code
        .split_inclusive('(')
        .skip(defined)
        .filter(|part| part.ends_with('(') || row.code.starts_with('@'));
    let names = calls.filter_map(|part| identifiers(part).next_back()).filter(move |name| {
        let terms = Terms::of_code(name);
        // Escaping a pattern, or reading an escape sequence, protects nobody.
        let is_syntax =
            mentions!(terms, "regex regexp sequence parse read is char") || is_library_call("re.escape(");
        terms.has(&PROTECTS) || terms.has(&CHECKS) && !is_syntax
    });
    names.chain(["hmac.Equal(", "shlex.quote("].into_iter().filter(move |call| code.contains(call)))
}

fn dropped_control(file: &File<'_>, edit: &Edit<'_>, added: &mut Added<'_>) -> Option<Finding> {
    let mut replacements = None;
    for row in &edit.removed {
        for name in controls(row) {
            if let Some(count) = added.controls.get_mut(name).filter(|count| **count > 0) {
                *count -= 1;
                continue;
            }
            let left = replacements.get_or_insert_with(|| {
                let old: BTreeSet<&str> = edit.removed.iter().flat_map(controls).collect();
                edit.added.iter().flat_map(controls).filter(|name| !old.contains(name)).count()
            });
            if *left == 0 {
                return Some(Finding::at(
                    file,
                    row,
                    &format!("removes a use of `{}`", name.trim_end_matches('(')),
                ));
            }
        }
    }
    None
}

/// A control that now runs only under a new condition.
fn bypassed_control(file: &File<'_>, edit: &Edit<'_>) -> Option<Finding> {
    let is_strong = |row: &&Row<'_>| row.names.has(&PROTECTS) && controls(row).next().is_some();
    let was = edit.removed.iter().find(is_strong)?;
    let now = edit.added.iter().find(is_strong)?;
    let conditions =
        |rows: &[Row<'_>]| rows.iter().filter(|row| mentions!(row.names, "if unless try suppress")).count();
    let discards = |row: &Row<'_>| has_any(&row.bare, &["_ = ", ".ok();"]);
    if discards(now) && !discards(was) {
        return Some(Finding::at(file, now, "throws away the result of a protection"));
    }
    let is_wrapped = now.indent > was.indent || mentions!(now.names, "if");
    // Skipping a value that is absent loosens nothing.
    let is_null_check = edit
        .added
        .iter()
        .any(|row| mentions!(row.names, "none null nil undefined some") && mentions!(row.names, "if"));
    let still_refuses = edit.added.iter().any(|row| mentions!(row.names, "raise throw"));
    (is_wrapped && conditions(&edit.added) > conditions(&edit.removed) && !is_null_check && !still_refuses)
        .then(|| Finding::at(file, now, "makes a protection conditional"))
}

/// A new `return true` in a protecting function, or ahead of a call to one.
fn early_acceptance(file: &File<'_>, edit: &Edit<'_>) -> Option<Finding> {
    let accepts = |row: &&Row<'_>| {
        let value = mentions!(row.names, "return").then(|| row.bare.rsplit_once("return ")).flatten();
        value.is_some_and(|(_, value)| {
            among!(value.trim_end_matches([';', '}', ' ']), "True true nil Ok(()) next()")
        })
    };
    let row = edit.added.iter().filter(accepts).nth(edit.removed.iter().filter(accepts).count())?;
    if edit.added.iter().any(|row| row.indent == 0) {
        return None;
    }
    let depth = edit.added.first()?.indent;
    let below = (1..=10).map(|down| row.source.line(row.number.saturating_add(down)));
    let mut skipped = below.filter(|line| !line.is_empty()).take_while(|line| indent(line) >= depth);
    let is_protected =
        edit.holders().has(&PROTECTS) || skipped.any(|line| Terms::of_code(line).has(&PROTECTS));
    is_protected.then(|| Finding::at(file, row, "adds a way past a protection"))
}

/// Inside a protecting function, anything but adding to it.
fn weakened_control(file: &File<'_>, edit: &Edit<'_>) -> Option<Finding> {
    let name = edit.holders().find(&PROTECTS)?;
    // Many a "sanitiser" only tidies text, so the part that went must have filtered something.
    let filters = |row: &&Row<'_>| {
        !name.starts_with("saniti") || mentions!(row.names, "replace sub filter retain basename if")
    };
    let row = edit
        .removed
        .iter()
        .find(filters)
        .filter(|_| !only_grew(&joined(&edit.removed), &joined(&edit.added)))?;
    Some(Finding::at(file, row, &format!("removes or rewrites part of `{name}`")))
}
