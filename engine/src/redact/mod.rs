//! Keeps secrets out of logs, prompts, policy input and reports.

mod fields;
mod recall;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

pub(crate) use fields::Field;
pub(crate) use recall::SecretPlace;

use crate::{Change, Entry};

pub(crate) const MARK: &str = "[redacted]";

/// Shorter values, such as `1` or `true`, are settings, and masking them would garble the output.
const SHORTEST_SECRET: usize = 6;

/// The start of a well-known token, and the fewest characters that follow it.
const TOKEN_SHAPES: &[(&str, usize)] = &[
    ("ghp_", 30),
    ("gho_", 30),
    ("ghu_", 30),
    ("ghs_", 30),
    ("ghr_", 30),
    ("github_pat_", 30),
    ("glpat-", 20),
    ("sk-", 20),
    ("sk_live_", 16),
    ("rk_live_", 16),
    ("xoxb-", 20),
    ("xoxp-", 20),
    ("AKIA", 16),
    ("ASIA", 16),
    ("AIza", 35),
    ("npm_", 36),
    ("pypi-", 50),
    ("hf_", 34),
    ("eyJ", 40),
];

/// Masks given secrets, well-known token shapes, private keys and passwords in URLs.
#[derive(Clone, Default)]
pub struct Redactor {
    secrets: BTreeSet<String>,
}

impl std::fmt::Debug for Redactor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl Redactor {
    /// Also masks each of `secrets`, as it is and as a string literal holds it, line by line, where a line has at least 6 bytes.
    pub fn new(secrets: impl IntoIterator<Item = String>) -> Self {
        // A program that is given a URL or a set of credentials may print one part alone.
        let parts = |secret: String| {
            let passwords = url_passwords(&secret).map(|place| &secret[place]);
            let plain = secret.lines().map(str::trim).chain(passwords).map(str::to_owned);
            plain.chain(secret_fields(&secret)).collect::<Vec<_>>()
        };
        Self {
            secrets: secrets
                .into_iter()
                .flat_map(parts)
                .filter(|part| part.len() >= SHORTEST_SECRET)
                .flat_map(spellings)
                .collect(),
        }
    }

    /// From now on it also masks what `other` does.
    pub fn add(&mut self, other: &Self) {
        self.secrets.extend(other.secrets.iter().cloned());
    }

    /// Whether it was given any secret.
    pub fn has_secrets(&self) -> bool {
        !self.secrets.is_empty()
    }

    /// Where the given secrets stand in `text`.
    fn given<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.secrets.iter().flat_map(move |secret| places(text, secret).chain(halves(text, secret)))
    }

    /// `text` without its secrets. It keeps its number of lines.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut found: Vec<Range<usize>> = self
            .given(text)
            .chain(tokens(text))
            .chain(url_passwords(text))
            .chain(private_keys(text))
            .collect();
        if found.is_empty() {
            return Cow::Borrowed(text);
        }
        found.sort_by_key(|range| range.start);
        let mut clean = String::with_capacity(text.len());
        let mut done = 0;
        for range in found {
            if range.start >= done {
                clean.push_str(&text[done..range.start]);
                clean.push_str(MARK);
            }
            let hidden = text.get(done.max(range.start)..range.end).unwrap_or_default();
            clean.extend(hidden.matches('\n'));
            done = done.max(range.end);
        }
        clean.push_str(&text[done..]);
        Cow::Owned(clean)
    }

    /// `change` with no secret in its files or their names, to be shown rather than applied.
    pub fn redact_change(&self, change: &Change) -> Change {
        let mut shown = Change::default();
        for (path, file) in self.redact_contents(change).files() {
            let name = unused_name(self.redact(path).into_owned(), |name| shown.get(name).is_some());
            shown.set(name, file.before.clone(), file.after.clone());
        }
        shown
    }

    /// A file for a policy to read. Nothing is applied from it, so a chance match in binary data does no harm.
    #[doc(hidden)]
    pub fn redact_entry(&self, entry: &Entry) -> Entry {
        let entry = self.redact_side(entry);
        match self.redact(&String::from_utf8_lossy(&entry.bytes)) {
            Cow::Owned(clean) => Entry { bytes: clean.into_bytes().into(), mode: entry.mode },
            Cow::Borrowed(_) => entry.clone(),
        }
    }

    /// One side of a change.
    fn redact_side(&self, entry: &Entry) -> Entry {
        let masked = |text: &str, is_binary: bool| {
            // Binary data can look like a token by chance.
            let is_searched = !is_binary || self.given(text).next().is_some();
            match is_searched.then(|| self.redact(text))? {
                Cow::Owned(clean) => Some(Entry { bytes: clean.into_bytes().into(), mode: entry.mode }),
                Cow::Borrowed(_) => None,
            }
        };
        // A secret in a file of UTF-16 shows only once that is decoded, and the masked file is then UTF-8.
        let as_utf16 = || {
            let text = entry.is_binary().then(|| mendgate_diff::decode_text(&entry.bytes))?;
            masked(&text, text.contains('\0'))
        };
        let as_it_is = masked(&String::from_utf8_lossy(&entry.bytes), entry.is_binary());
        as_it_is.or_else(as_utf16).unwrap_or_else(|| entry.clone())
    }

    /// `change` with no secret in its files, and their names as they are, for a policy that goes by them.
    pub(crate) fn redact_contents(&self, change: &Change) -> Change {
        let redact = |entry: &Entry| self.redact_side(entry);
        let mut shown = Change::default();
        for (path, file) in change.files() {
            let (before, mut after) = (file.before.as_ref().map(redact), file.after.as_ref().map(redact));
            // One secret put for another must still show as a change.
            if let Some(entry) = after.as_mut().filter(|entry| before.as_ref() == Some(entry)) {
                entry.bytes = String::from_utf8_lossy(&entry.bytes)
                    .replace(MARK, "[redacted, changed]")
                    .into_bytes()
                    .into();
            }
            shown.set(path, before, after);
        }
        shown
    }

    pub(crate) fn scrub(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.redact(text) {
            *text = clean;
        }
    }
}

/// `name`, with a number if masking has made it another's too.
fn unused_name(name: String, is_taken: impl Fn(&str) -> bool) -> String {
    if !is_taken(&name) {
        return name;
    }
    (2..usize::MAX).map(|n| format!("{name} ({n})")).find(|numbered| !is_taken(numbered)).unwrap_or(name)
}

/// The values with a secret's name in a JSON object or a connection string, line by line.
fn secret_fields(text: &str) -> Vec<String> {
    use serde_json::Value;
    let is_secret = |name: &str| {
        ["secret", "key", "token", "pass", "pwd", "auth", "credential"]
            .iter()
            .any(|word| name.to_lowercase().contains(word))
            && !["uri", "url"].iter().any(|word| name.to_lowercase().ends_with(word))
    };
    let mut fields: Vec<(String, Value)> = match serde_json::from_str(text) {
        Ok(whole) => vec![(String::new(), whole)],
        Err(_) => {
            let pairs = text.split([';', '&', '?', ' ', '\n']).filter_map(|pair| pair.split_once('='));
            pairs.map(|(name, value)| (name.to_owned(), value.trim_matches(['"', '\'']).into())).collect()
        }
    };
    let mut found = Vec::new();
    while let Some((name, value)) = fields.pop() {
        match value {
            Value::Object(members) => fields.extend(members),
            Value::Array(items) => fields.extend(items.into_iter().map(|item| (name.clone(), item))),
            Value::String(text) if is_secret(&name) => found.extend(text.lines().map(str::to_owned)),
            _ => {}
        }
    }
    found
}

/// `secret` as it is, and as runners print it in a string literal, also in one that is quoted again.
fn spellings(secret: String) -> BTreeSet<String> {
    let escape = |text: &str, quotes: &str, beyond_ascii: fn(char) -> String| -> String {
        let spell = |c: char| match c {
            '\t' => "\\t".to_owned(),
            _ if c == '\\' || quotes.contains(c) => format!("\\{c}"),
            _ if c.is_ascii() => c.to_string(),
            _ => beyond_ascii(c),
        };
        text.chars().map(spell).collect()
    };
    // As itself, as JSON has it, and as Python prints bytes.
    let alphabets: [fn(char) -> String; 3] = [
        String::from,
        |c| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        |c| c.to_string().bytes().map(|byte| format!("\\x{byte:02x}")).collect(),
    ];
    let mut found = BTreeSet::from([secret]);
    for _ in 0..2 {
        for text in found.clone() {
            for quotes in ["", "'", "\""] {
                found.extend(alphabets.map(|alphabet| escape(&text, quotes, alphabet)));
            }
        }
    }
    found
}

fn places<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    text.match_indices(needle).map(|(at, found)| at..at + found.len())
}

/// The long start or end of a secret, as left by a runner or a cut that shortened it.
fn halves<'a>(text: &'a str, secret: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    // A few characters of a random token are not met by chance; a few of a phrase are.
    let is_random = !secret.contains(['-', '_', '.'])
        && secret.contains(char::is_numeric)
        && secret.contains(char::is_uppercase);
    let part = if is_random { 8 } else { 12 };
    fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
        a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    // A path or an address starts like many harmless ones.
    let opaque =
        secret.len() > part && !secret.starts_with('/') && !secret.contains("://") && !secret.contains(' ');
    let (head, tail) = (
        &secret[..secret.ceil_char_boundary(part)],
        &secret[secret.floor_char_boundary(secret.len().saturating_sub(part))..],
    );
    let starts =
        places(text, head).map(|at| at.start..at.start + shared(text[at.start..].chars(), secret.chars()));
    let ends = places(text, tail)
        .map(|at| at.end - shared(text[..at.end].chars().rev(), secret.chars().rev())..at.end);
    starts.chain(ends).take_while(move |_| opaque)
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let in_token = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    TOKEN_SHAPES.iter().flat_map(move |&(prefix, shortest)| {
        let mut scanned = 0;
        places(text, prefix).filter_map(move |at| {
            if at.start < scanned || text[..at.start].ends_with(|c: char| c.is_ascii_alphanumeric()) {
                return None;
            }
            let rest = &text[at.end..];
            let body = rest[..rest.find(|c| !in_token(c)).unwrap_or(rest.len())].trim_end_matches('.');
            scanned = at.end + body.len();
            // Names such as `npm_config_...` are lower-case words; a token has a long unbroken run.
            let random = body
                .split(['_', '-', '.'])
                .any(|run| run.len() >= 16 || (run.len() >= 10 && run.contains(char::is_numeric)));
            (body.len() >= shortest && random).then_some(at.start..scanned)
        })
    })
}

fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    places(text, "://").filter_map(|scheme| {
        let rest = &text[scheme.end..];
        let authority =
            &rest[..rest.find(|c: char| c.is_whitespace() || "/\"'".contains(c)).unwrap_or(rest.len())];
        let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
        let start = scheme.end + user.len() + 1;
        (password.len() >= SHORTEST_SECRET).then_some(start..start + password.len())
    })
}

fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    places(text, "PRIVATE KEY-----").filter_map(|header| {
        let rest = &text[header.end..];
        let opens =
            text[..header.start].rsplit("-----").next().is_some_and(|label| label.starts_with("BEGIN"));
        let length = rest.find("-----").filter(|_| opens)?;
        Some(header.end..header.end + length)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_given_secrets_whole_or_shortened() {
        let redactor = Redactor::new(["s3cr3t-value-0123456789abcdef".to_owned(), "1".to_owned()]);
        assert_eq!(redactor.redact("1 key=s3cr3t-value-0123456789abcdef!"), "1 key=[redacted]!");
        assert_eq!(redactor.redact("'s3cr3t-value-01...3456789abcdef'"), "'[redacted]...[redacted]'");
    }

    #[test]
    fn masks_a_secret_inside_a_string_literal() {
        let redactor = Redactor::new([r#"a1\b'2"cé"#.to_owned()]);
        for printed in
            [r#"a1\\b\'2"cé"#, r#"a1\\b'2\"c\u00e9"#, r#"a1\\b\'2"c\xc3\xa9"#, r#"a1\\\\b\\'2\"cé"#]
        {
            assert_eq!(redactor.redact(&format!("got <{printed}>")), "got <[redacted]>");
        }
    }

    #[test]
    fn masks_the_secret_parts_of_given_credentials() {
        let given = [
            r#"{"user": "billing", "app": {"client_secret": "swordfish"}}"#,
            "Server=dbhost;Password=open-sesame",
        ];
        assert_eq!(
            Redactor::new(given.map(str::to_owned)).redact("billing swordfish dbhost open-sesame"),
            "billing [redacted] dbhost [redacted]"
        );
        assert_eq!(
            Redactor::new(["Xk3q9fQa2z7pLw2Zr8Tt".to_owned()]).redact("...pLw2Zr8Tt"),
            "...[redacted]"
        );
    }

    #[test]
    fn masks_the_password_of_a_given_url() {
        assert_eq!(
            Redactor::new(["pg://app:swordfish@db/x".to_owned()]).redact("it is swordfish"),
            "it is [redacted]"
        );
    }

    #[test]
    fn masks_well_known_shapes() {
        let redact = |text: &str| Redactor::default().redact(text).into_owned();
        assert_eq!(redact(&format!("a ghp_{}.", "a1".repeat(18))), "a [redacted].");
        assert_eq!(redact(&format!("AKIA{}", "EXAMPLE0".repeat(2))), "[redacted]");
        assert_eq!(redact("pg://app:swordfish@db/x"), "pg://app:[redacted]@db/x");
        let key = "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\nnext -----";
        assert_eq!(
            redact(key),
            "-----BEGIN RSA PRIVATE KEY-----[redacted]\n\n-----END RSA PRIVATE KEY-----\nnext -----"
        );
    }

    #[test]
    fn a_shown_change_keeps_each_file_and_no_secret() {
        let mut change = Change::default();
        change.set("a-swordfish", None, Some(Entry::file("\0swordfish")));
        change.set("a-open-sesame", None, Some(Entry::file("open-sesame")));
        let shown = Redactor::new(["swordfish", "open-sesame"].map(str::to_owned)).redact_change(&change);
        let after = |path: &str| shown.get(path).unwrap().after.clone().unwrap();
        assert_eq!(after("a-[redacted]"), Entry::file("[redacted]"));
        assert_eq!(after("a-[redacted] (2)"), Entry::file("\0[redacted]"));
    }

    #[test]
    fn leaves_look_alikes() {
        for text in [
            "task-runner-for-the-whole-project-2",
            "npm_config_global_prefix_of_the_user_folder_x",
            "http://a:80/b@c",
        ] {
            assert_eq!(Redactor::default().redact(text), text);
        }
    }
}
