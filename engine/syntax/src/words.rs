//! Whole words of names and paths, and small helpers for text.

/// Whether a word is in a list that is written as one string, with white space between its words.
pub(crate) fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// The lower-case words of a name: `parseHTTPHeader_2` gives `parse`, `http`, `header` and `2`.
pub(crate) fn words(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let chars: Vec<char> = run.chars().collect();
        let mut word = String::new();
        for (at, &c) in chars.iter().enumerate() {
            let starts_word = at > 0
                && c.is_uppercase()
                && (!chars[at - 1].is_uppercase()
                    || chars.get(at + 1).is_some_and(|next| next.is_lowercase()));
            if starts_word {
                found.push(std::mem::take(&mut word));
            }
            word.extend(c.to_lowercase());
        }
        found.push(word);
    }
    found
}

/// The runs of letters, digits and underscores in a line that could be names.
pub(crate) fn identifiers(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with(|c: char| c.is_alphabetic() || c == '_'))
}

/// Whether any whole word of `text` is in `list`.
pub(crate) fn has_word(text: &str, list: &str) -> bool {
    words(text).iter().any(|word| among(word, list))
}

/// Whether `text` holds any of the white-space separated fragments.
pub(crate) fn has_any(text: &str, fragments: &str) -> bool {
    fragments.split_ascii_whitespace().any(|fragment| text.contains(fragment))
}

/// Whether `text` holds `name` with no letter, digit or underscore on either side.
pub(crate) fn mentions(text: &str, name: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    !name.is_empty()
        && text
            .match_indices(name)
            .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + name.len()..].starts_with(joins))
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The file's name without its last extension.
pub(crate) fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The last part of a dotted name.
pub(crate) fn last_part(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

/// The first part of a dotted name.
pub(crate) fn first_part(dotted: &str) -> &str {
    dotted.split('.').next().unwrap_or(dotted)
}

/// Text on one line, with single spaces.
pub(crate) fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Text without the indentation that its lines after the first share, and with LF between its lines.
pub(crate) fn dedent(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = text.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let rest = text.lines().skip(1).map(|line| if line.trim().is_empty() { "" } else { &line[shared..] });
    text.lines().take(1).chain(rest).collect::<Vec<_>>().join("\n")
}

/// At most `limit` characters of a text.
pub(crate) fn clip(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

const EXCERPT_CHARS: usize = 70;

/// The start of a text in back quotes, for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let line = squeeze(clip(text, 400)).replace(char::is_control, " ");
    let shown = clip(&line, EXCERPT_CHARS);
    format!("`{shown}{}`", if shown.len() < line.len() { "..." } else { "" })
}

/// Excerpts of two versions of a text, which start late enough to show where they first differ.
pub(crate) fn contrast(old: &str, new: &str) -> (String, String) {
    const LEAD: usize = 30;
    let (mut before, mut after) = (squeeze(old), squeeze(new));
    if before == after {
        // They differ in the white space of a string.
        (before, after) = (old.escape_debug().to_string(), new.escape_debug().to_string());
        (before, after) = (before.replace(' ', "\u{b7}"), after.replace(' ', "\u{b7}"));
    }
    let shared = before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
    let fits = |text: &str| clip(text, EXCERPT_CHARS) == text;
    if shared <= EXCERPT_CHARS - 20 || (fits(&before) && fits(&after)) {
        return (excerpt(&before), excerpt(&after));
    }
    let from = clip(&before, shared - LEAD).len();
    (excerpt(&format!("...{}", &before[from..])), excerpt(&format!("...{}", &after[from..])))
}

pub(crate) use mendgate_diff::decode_utf8 as text_of;

/// A line's number from its index.
pub(crate) fn line_number(index: usize) -> u32 {
    u32::try_from(index + 1).unwrap_or(u32::MAX)
}

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a constant pattern is valid"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
