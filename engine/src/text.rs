//! Small helpers for bounded, readable text.

use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes` in hex: a blob's name.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// One digest for a list of names.
pub(crate) fn digest_of_lines<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    digest(names.into_iter().map(|name| format!("{}\n", name.as_ref())).collect::<String>().as_bytes())
}

pub(crate) fn count(n: usize) -> u32 {
    u32::try_from(n).unwrap_or(u32::MAX)
}

/// The identifiers and keywords in a line of code.
pub(crate) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with(|c: char| c.is_alphabetic() || c == '_'))
}

/// `1 test`, `2 tests`.
pub(crate) fn plural(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// At most `max` bytes of `text`, with a mark if it was cut.
pub(crate) fn clip(text: &str, max: usize) -> String {
    if text.len() <= max { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(max)]) }
}

/// The first few names, and how many more there are.
pub(crate) fn name_some<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    name_up_to(3, names)
}

/// The same for a person who is asked to allow what is named.
pub(crate) fn name_many<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    name_up_to(20, names)
}

fn name_up_to<T: AsRef<str>>(most: usize, names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> =
        names.by_ref().take(most).map(|name| format!("`{}`", clip(name.as_ref(), 200))).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// About `max` bytes of a command's output: its start, its end, and the lines round errors in between.
pub fn excerpt(output: &str, max: usize) -> String {
    excerpt_around(output, max, &[])
}

/// Like [`excerpt`], but the places where `evidence` stands come before other errors.
pub(crate) fn excerpt_around(output: &str, max: usize, evidence: &[String]) -> String {
    const ERROR_WORDS: [&str; 7] = ["Error", "error", "ERROR", "FAIL", "panic", "Traceback", "not ok"];
    const BEFORE: usize = 8;
    const AFTER: usize = 12;
    if output.len() <= max {
        return output.to_owned();
    }
    let longest = (max / 16).min(2000);
    let lines: Vec<&str> = output.lines().collect();
    let mut kept = vec![false; lines.len()];
    let mut keep = |wanted: &mut dyn Iterator<Item = usize>, mut room: usize| {
        for index in wanted {
            if !kept[index] {
                let Some(left) = room.checked_sub(lines[index].len().min(longest) + 4) else { break };
                (kept[index], room) = (true, left);
            }
        }
        room
    };
    let window = |at: usize| (at..(at + AFTER).min(lines.len())).chain((at.saturating_sub(BEFORE)..at).rev());
    let quoted =
        evidence.iter().filter_map(|quote| lines.iter().position(|line| line.contains(quote.trim())));
    let errors = (0..lines.len()).filter(|&at| ERROR_WORDS.iter().any(|word| lines[at].contains(word)));
    let room = keep(&mut quoted.chain(errors).flat_map(window), max * 5 / 8);
    let room = keep(&mut (0..lines.len()), max / 8 + room / 2);
    keep(&mut (0..lines.len()).rev(), max / 4 + room);

    let mut text = String::new();
    let mut at = 0;
    for group in kept.chunk_by(|a, b| a == b) {
        if group[0] {
            text.extend(lines[at..at + group.len()].iter().map(|line| clip(line, longest) + "\n"));
        } else {
            text.push_str(&format!("[{} left out]\n", plural(group.len(), "line")));
        }
        at += group.len();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_bounded_and_keeps_the_error_in_the_middle() {
        let noise = "progress é\n".repeat(50_000);
        let output = format!("first\n{noise}{}\nKeyError: 'x'\n{noise}last\n", "é".repeat(500_000));
        let cut = excerpt(&output, 4000);
        assert!(cut.len() < 4400, "{}", cut.len());
        assert!(cut.starts_with("first\n") && cut.contains("KeyError: 'x'\n") && cut.ends_with("last\n"));
    }

    #[test]
    fn evidence_comes_before_other_errors() {
        let output = format!("{}the cause\n{}", "error: noise\n".repeat(9000), "tail\n".repeat(9000));
        assert!(excerpt_around(&output, 2000, &["the cause".to_owned()]).contains("the cause"));
    }
}
