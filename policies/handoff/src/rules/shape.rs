//! What a public function returns, in languages whose signatures do not say.

use super::Finding;
use crate::file::{File, Row};
use crate::text::{identifiers, keyword, starts_any};
use crate::words::among;

/// A result that was read by position and is now read by key, or the reverse.
pub fn find(file: &File<'_>) -> Option<Finding> {
    if !among!(&file.path.extension, "py js mjs cjs jsx") {
        return None;
    }
    let (row, was, now) = file.edits.iter().find_map(|edit| {
        let [old, new] =
            [&edit.removed, &edit.added].map(|rows| rows.iter().rfind(|row| keyword(row.code) == "return"));
        let (old, new) = old.zip(new)?;
        let (was, now) = shape(old).zip(shape(new)).filter(|(was, now)| was != now)?;
        let function = |row: &Row<'_>| Some(row.source.headers(row.number).next()?.1.trim().to_owned());
        (function(old) == function(new)).then_some((new, was, now))
    })?;
    is_public_result(file, row)
        .then(|| Finding::at(file, row, &format!("a public function gives {now}, not {was}")))
}

/// Nothing for an empty value: putting one right brings it in line with the function's other results.
fn shape(row: &Row<'_>) -> Option<&'static str> {
    let value = row.bare.strip_prefix("return ")?.trim_end_matches(';');
    if matches!(value, "[]" | "{}" | "()" | "dict()" | "list()") {
        return None;
    }
    let mut depth = 0;
    let mut outside = String::new();
    for c in value.chars() {
        depth -= i32::from(matches!(c, ')' | ']' | '}'));
        if depth == 0 {
            outside.push(c);
        }
        depth += i32::from(matches!(c, '(' | '[' | '{'));
    }
    match outside.as_str() {
        "[]" | "[].map()" | "[].filter()" | "list()" | "tuple()" | "sorted()" => Some("a sequence"),
        "dict()" | "Object.fromEntries()" => Some("a mapping"),
        "{" | "{}" if !is_set(row, value) => Some("a mapping"),
        _ => outside.contains(',').then_some("a sequence"),
    }
}

/// Python writes a set in braces too. Only JavaScript ends the statement with a semicolon.
fn is_set(row: &Row<'_>, value: &str) -> bool {
    value.ends_with('}') && !value.contains(':') && !row.bare.ends_with(';')
}

/// Whether the row is the last word of a function that other files can call, and not one of its branches.
fn is_public_result(file: &File<'_>, row: &Row<'_>) -> bool {
    let mut headers = row.source.headers(row.number).map(|(_, line)| line.trim());
    let Some(header) = headers.next() else { return false };
    let mut words = identifiers(header).skip_while(|word| !among!(word, "def function const"));
    let Some(name) = words.nth(1) else { return false };
    if file.path.extension == "py" {
        let is_private =
            name.starts_with('_') || file.path.name.starts_with('_') && file.path.stem() != "__init__";
        return !is_private && headers.all(|line| keyword(line) == "class" && !line.starts_with("class _"));
    }
    let exports = |line: &str| {
        starts_any(line, &["module.exports", "exports.", "export {"])
            && identifiers(line).any(|word| word == name)
    };
    headers.next().is_none() && (header.starts_with("export ") || file.after.text().lines().any(exports))
}
