//! Small string helpers shared by the readers. None of them panics, and each is linear in its input.

/// At most `limit` bytes of `text`, cut at a character boundary.
pub fn clip(text: &str, limit: usize) -> &str {
    text.get(..text.floor_char_boundary(limit)).unwrap_or(text)
}

pub fn has_any(text: &str, needles: &[&str]) -> bool {
    needles.iter().any(|needle| contains(text.as_bytes(), needle.as_bytes()))
}

/// `str::contains` prepares a searcher on each call, which costs more than this whole search of a line.
fn contains(mut text: &[u8], needle: &[u8]) -> bool {
    let [first, second, ..] = *needle else { return needle.first().is_none_or(|byte| text.contains(byte)) };
    while let [byte, rest @ ..] = text
        && text.len() >= needle.len()
    {
        if *byte == first && rest[0] == second && text.starts_with(needle) {
            return true;
        }
        text = rest;
    }
    false
}

pub fn starts_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

pub fn ends_any(text: &str, suffixes: &[&str]) -> bool {
    suffixes.iter().any(|suffix| text.ends_with(suffix))
}

/// What follows the first `marker`.
pub fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    text.split_once(marker).map(|(_, rest)| rest)
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The leading digits as a number, and the rest.
pub fn leading_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

/// The first quoted word or phrase.
pub fn quoted(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once(['\'', '"', '`', '‘'])?;
    rest.split_once(['\'', '"', '`', '’']).map(|(inner, _)| inner)
}

/// `text` without what is between quotes, so that a value cannot pass for the tool's own words.
pub fn unquoted(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let (mut open, mut previous) = (None, ' ');
    for c in text.chars() {
        match open {
            Some(quote) if c == quote && previous != '\\' => open = None,
            Some(_) => {}
            // An apostrophe inside a word opens nothing.
            None if c == '"' || (c == '\'' && (!previous.is_alphanumeric() || previous == 'b')) => {
                open = Some(c);
                kept.push('_');
            }
            None => kept.push(c),
        }
        previous = c;
    }
    kept
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The title in a line such as `=== title ===`, where `mark` is the repeated character.
pub fn banner(line: &str, mark: char) -> Option<&str> {
    if !line.starts_with(mark) || !line.ends_with(mark) {
        return None;
    }
    let title = line.trim_matches(mark).strip_prefix(' ')?.strip_suffix(' ')?;
    title.chars().any(|c| c != mark && c != ' ').then_some(title)
}
