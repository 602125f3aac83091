//! Writing to the terminal. A closed pipe is no reason to stop a run, so failures to write are let pass.

use std::io::{IsTerminal, Write};

use anstyle::{AnsiColor, Style};

use crate::report::plain;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

const LABEL_WIDTH: usize = 12;

/// To standard output, exactly.
pub(super) fn raw(text: &str) {
    let mut out = std::io::stdout().lock();
    drop(out.write_all(text.as_bytes()).and_then(|()| out.flush()));
}

pub(super) fn json(value: &impl serde::Serialize) {
    raw(&(serde_json::to_string(value).unwrap_or_default() + "\n"));
}

/// To standard output, in colour where that is wanted.
pub(super) fn out(text: &str) {
    drop(anstream::stdout().write_all(text.as_bytes()));
}

/// To standard error, in colour where that is wanted.
pub(super) fn err(text: &str) {
    drop(anstream::stderr().write_all(text.as_bytes()));
}

pub(super) fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", plain(text))
}

/// Whether a line on standard error can be drawn and then replaced.
pub(super) fn is_live() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub(super) fn width() -> Option<usize> {
    terminal_size::terminal_size().map(|(width, _)| usize::from(width.0).max(40))
}

/// A label and its text, which wraps under itself on a terminal.
pub(super) fn row(style: Style, label: &str, text: &str) -> String {
    let room = width().map_or(usize::MAX, |width| width - LABEL_WIDTH - 3);
    let mut lines = Vec::new();
    for paragraph in plain(text).lines() {
        let mut line = String::new();
        for word in paragraph.split_inclusive(' ') {
            if !line.is_empty() && line.chars().count() + word.trim_end().chars().count() > room {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
            }
            line.push_str(word);
        }
        lines.push(line);
    }
    let indent = format!("\n{:1$}", "", LABEL_WIDTH + 2);
    format!("{}  {}\n", paint(style, &format!("{label:>LABEL_WIDTH$}")), lines.join(&indent))
}

pub(super) fn diff(patch: &str) -> String {
    let line = |line: &str| {
        let style = match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => BOLD,
            [b'+', ..] => GREEN,
            [b'-', ..] => RED,
            [b'@', ..] => CYAN,
            _ => Style::new(),
        };
        paint(style, line) + "\n"
    };
    patch
        .lines()
        .filter(|line| !line.starts_with("diff --git ") && !line.starts_with("index "))
        .map(line)
        .collect()
}

/// Asks a person, if one is there. Anything but a yes is a no.
pub(super) fn confirm(question: &str) -> bool {
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return false;
    }
    err(&format!("\n{} [y/N] ", paint(BOLD, question)));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok()
        && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
