//! Printing. Much of the text comes from repositories and agents, so none of it may steer the terminal.

use std::io::Write;

/// `text` with no control characters but line ends and tabs, and none that turn the direction of writing.
pub fn plain(text: &str) -> String {
    let steers = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n").replace(steers, "\u{fffd}")
}

/// The same in one line, so that it cannot pass for a row of our own.
pub fn in_a_line(text: &str) -> String {
    plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

// A reader that has gone away, as `head` does, is no error.
pub fn out(text: &str) {
    drop(std::io::stdout().write_all(plain(text).as_bytes()));
}

pub fn err(text: &str) {
    drop(std::io::stderr().write_all(plain(text).as_bytes()));
}

pub fn json(value: &serde_json::Value) {
    drop(writeln!(std::io::stdout(), "{value}"));
}

/// A label and its text.
pub fn row(label: &str, text: &str) -> String {
    format!("{label:>12}  {}\n", in_a_line(text))
}

/// `1 repair`, `2 repairs`.
pub fn counted(n: usize, one: &str, many: &str) -> String {
    format!("{n} {}", if n == 1 { one } else { many })
}
