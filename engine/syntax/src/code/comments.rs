//! Blanking comments: from the tree where a file is parsed, and by a small scanner elsewhere.

use super::File;
use crate::lang::unparsed;
use crate::words::text_of;

/// The lines of any file with comments blanked. `parsed` is its tree, if it has one.
pub(crate) fn code_lines(path: &str, bytes: &[u8], parsed: Option<&File>) -> Vec<String> {
    let code = parsed.map_or_else(|| blank_comments(path, &text_of(bytes)), |file| blank_parsed(file, bytes));
    code.lines().map(|line| line.trim_end().to_owned()).collect()
}

fn blank_parsed(file: &File, bytes: &[u8]) -> String {
    let mut code = bytes.to_vec();
    for comment in &file.comments {
        let inside = code.get_mut(comment.clone()).into_iter().flatten();
        inside.filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    text_of(&code).into_owned()
}

/// Text with spaces for its comments. Quotes are honoured within a line.
pub(crate) fn blank_comments(path: &str, text: &str) -> String {
    let (line_starts, block) = unparsed::comment_style(path);
    let mut code = String::with_capacity(text.len());
    let mut rest = text;
    let mut quote = None;
    while let Some(c) = rest.chars().next() {
        // `#` and `;` have other uses inside a word, as in `${#list}` or a URL's fragment.
        let may_start =
            |start: &str| start.len() > 1 || code.is_empty() || code.ends_with(char::is_whitespace);
        let is_attribute = rest.starts_with("#[") && path.ends_with(".php");
        let comment = if quote.is_some() || is_attribute {
            0
        } else if line_starts.iter().any(|start| rest.starts_with(start) && may_start(start)) {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some((open, close)) = block.filter(|(open, _)| rest.starts_with(open)) {
            rest[open.len()..].find(close).map_or(rest.len(), |end| open.len() + end + close.len())
        } else {
            0
        };
        if comment > 0 {
            code.extend(rest[..comment].chars().map(|c| if c == '\n' { c } else { ' ' }));
            rest = &rest[comment..];
            continue;
        }
        match (c, quote) {
            ('\n', _) => quote = None,
            ('"' | '\'', None) if !code.ends_with(char::is_alphanumeric) => quote = Some(c),
            (_, Some(open)) if c == open && !code.ends_with('\\') => quote = None,
            _ => {}
        }
        code.push(c);
        rest = &rest[c.len_utf8()..];
    }
    code
}
