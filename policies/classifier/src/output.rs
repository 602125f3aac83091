//! A command's output as lines, with the wrappers that hide a tool's own format taken off.

use std::borrow::Cow;

use crate::text::{after, clip, is_number};

/// No tool puts what identifies a failure further into a line than this.
const LINE_LIMIT: usize = 1000;

/// Each line as it was printed, and as the readers see it.
pub struct Output<'a> {
    pub printed: Vec<&'a str>,
    plain: Vec<Cow<'a, str>>,
}

impl<'a> Output<'a> {
    pub fn new(output: &'a str) -> Self {
        let printed: Vec<&str> = output.trim_start_matches('\u{feff}').lines().map(str::trim_end).collect();
        let plain = printed.iter().map(|line| unwrap(clip(line, LINE_LIMIT))).collect();
        Self { printed, plain }
    }

    pub fn lines(&self) -> Vec<&str> {
        self.plain.iter().map(AsRef::as_ref).collect()
    }
}

fn unwrap(line: &str) -> Cow<'_, str> {
    let line = without_time(line).unwrap_or(line);
    if line.starts_with("{\"Time\":") || line.starts_with("{\"ImportPath\":") {
        return Cow::Owned(after(line, "\"Output\":\"").map(json_string).unwrap_or_default());
    }
    // TAP carries a crashed test file's standard error as comments.
    Cow::Borrowed(
        line.strip_prefix("# ")
            .or_else(|| without_package(line))
            .or_else(|| without_source(line))
            .unwrap_or(line),
    )
}

/// CI services start each line with the time: `2026-01-02T03:04:05.678Z `, with or without brackets.
fn without_time(line: &str) -> Option<&str> {
    let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', ..] =
        line.strip_prefix('[').unwrap_or(line).as_bytes()
    else {
        return None;
    };
    Some(after(line, " ").unwrap_or_default())
}

/// The text of one `go test -json` event, given what follows the opening quote.
fn json_string(rest: &str) -> String {
    let mut text = String::new();
    let mut chars = rest.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => break,
            '\\' => match chars.next() {
                Some('n') | None => break,
                Some('t') => text.push('\t'),
                Some('u') => {
                    let digits: String = chars.by_ref().take(4).collect();
                    text.extend(u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32));
                }
                Some(other) => text.push(other),
            },
            _ => text.push(c),
        }
    }
    text
}

/// Workspace runners start each line with its package: `packages/a test: ` (pnpm), `a:test: ` (turbo).
fn without_package(line: &str) -> Option<&str> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"@/-_".contains(byte);
    let (package, rest) = line.split_at(line.bytes().take(80).take_while(is_name).count());
    let task = match rest.strip_prefix(' ') {
        Some(task) if package.contains('/') => task,
        _ => rest.strip_prefix(':').filter(|_| !package.is_empty())?,
    };
    let rest = ["test:", "build:", "lint:", "typecheck:"].iter().find_map(|name| task.strip_prefix(name))?;
    rest.strip_prefix(' ').or(rest.is_empty().then_some(rest))
}

/// Tools that merge the output of several programs name each line's source: `[junit] ` (Ant), `[0] ` (concurrently),
/// `12: ` (ctest), `db-1  | ` (Compose), `@scope/a: ` (lerna).
fn without_source(line: &str) -> Option<&str> {
    let text = line.trim_start_matches(' ');
    let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
    if let Some(name) = first.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
        let is_task = name.bytes().all(|byte| byte.is_ascii_lowercase()) && text.len() < line.len();
        let is_level = matches!(name, "error" | "warn" | "warning" | "info" | "debug");
        return (is_task && !is_level || is_number(name)).then_some(rest);
    }
    let is_service = first.starts_with(char::is_alphabetic)
        && first.rsplit_once(['-', '_']).is_some_and(|(_, number)| is_number(number));
    match first.strip_suffix(':') {
        _ if text.len() < line.len() => None,
        Some(name) => (is_number(name) || name.starts_with('@') && name.contains('/')).then_some(rest),
        None => rest
            .trim_start()
            .strip_prefix('|')
            .filter(|_| is_service)
            .map(|own| own.strip_prefix(' ').unwrap_or(own)),
    }
}
