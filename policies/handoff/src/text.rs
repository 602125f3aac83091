//! Small string helpers. None of them panics, and each is linear in its input.

/// At most `limit` bytes of `text`, cut at a character boundary.
pub fn clip(text: &str, limit: usize) -> &str {
    text.get(..text.floor_char_boundary(limit)).unwrap_or(text)
}

pub fn has_any(text: &str, needles: &[&str]) -> bool {
    needles.iter().any(|needle| text.contains(needle))
}

pub fn starts_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

pub fn ends_any(text: &str, suffixes: &[&str]) -> bool {
    suffixes.iter().any(|suffix| text.ends_with(suffix))
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c| !is_name_char(c)).filter(|name| !name.is_empty())
}

/// The first word of a statement, past the `} else` that may open its line.
pub fn keyword(code: &str) -> &str {
    let code = code.trim_start_matches(['}', ' ', '\t']);
    let code = code.strip_prefix("else ").unwrap_or(code);
    code.split(|c| !is_name_char(c)).next().unwrap_or_default()
}

pub fn is_comment(line: &str) -> bool {
    let line = line.trim_ascii_start();
    starts_any(line, &["//", "/*", "* ", "-- "])
        || (line.starts_with('#') && !starts_any(line, &["#[", "#!["]))
}

/// Code without what a formatter may change.
pub fn squeeze(code: &str) -> String {
    let mut kept = Vec::from(code.strip_suffix([',', ';']).unwrap_or(code));
    kept.retain_mut(|byte| {
        if *byte == b'\'' {
            *byte = b'"';
        }
        !matches!(byte, b' ' | b'\t')
    });
    String::from_utf8(kept).unwrap_or_default()
}

/// Whether `new` is `old` with only insertions.
pub fn only_grew(old: &str, new: &str) -> bool {
    let mut rest = new.bytes();
    old.bytes().all(|byte| rest.any(|other| other == byte))
}

/// A line with its strings emptied, and the strings. One that is not closed on the line counts as code,
/// since it may be an apostrophe or a lifetime.
pub fn split_strings(code: &str) -> (String, Vec<&str>) {
    let (mut bare, mut strings, mut rest) = (String::with_capacity(code.len()), Vec::new(), code);
    let mut unclosed = Vec::new();
    while let Some(open) = rest.bytes().position(|byte| matches!(byte, b'"' | b'\'' | b'`')) {
        let (head, tail) = rest.split_at(open + 1);
        bare.push_str(head);
        rest = tail;
        let quote = head.bytes().next_back().unwrap_or_default();
        if unclosed.contains(&quote) || (quote == b'\'' && ends_any(head, &["&'", "<'"])) {
            continue;
        }
        let mut escaped = false;
        let close = tail.bytes().position(|byte| {
            let closes = byte == quote && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        });
        match close.and_then(|close| Some((tail.get(..close)?, tail.get(close + 1..)?))) {
            Some((string, tail)) => {
                strings.push(string);
                if quote == b'`' || ends_any(head, &["f\"", "f'"]) {
                    // What a template interpolates is code.
                    let holes = string.split('{').skip(1).filter_map(|hole| hole.split_once('}'));
                    bare.extend(holes.flat_map(|(code, _)| [code, " "]));
                }
                bare.push(char::from(quote));
                rest = tail;
            }
            None => unclosed.push(quote),
        }
    }
    bare.push_str(rest);
    (bare, strings)
}
