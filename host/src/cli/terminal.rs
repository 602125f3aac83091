//! Writing to the terminal. All output passes through here, to have its secrets masked and its
//! [workflow commands](super::ci_commands) broken. A closed pipe is no reason to stop a run, so failures to write
//! are let pass.

use std::io::{self, IsTerminal, Write};
use std::pin::Pin;
use std::sync::{LazyLock, Mutex};
use std::task::{Context, Poll, ready};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use mendgate_engine::Redactor;
use tokio::io::AsyncWrite;

use super::ci_commands::{Scanner, defuse, defuse_json};
use crate::report::plain;
use crate::sync::lock;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

const LABEL_WIDTH: usize = 12;

/// What to mask: the secrets of each run that this process has opened.
static SECRETS: LazyLock<Mutex<Redactor>> = LazyLock::new(Mutex::default);

/// How far standard output, standard error, and the two as one have got.
static SCANNERS: Mutex<[Scanner; 3]> = Mutex::new([Scanner::new(); 3]);

#[derive(Clone, Copy)]
pub(super) enum To {
    Stdout,
    Stderr,
}

/// From now on, what `redactor` masks is masked in all that mendgate itself says.
pub(super) fn mask_with(redactor: &Redactor) {
    lock(&SECRETS).add(redactor);
}

/// For text that is about to be wrapped or cut, after which a secret might no longer be recognised.
pub(super) fn masked(text: &str) -> String {
    lock(&SECRETS).redact(text).into_owned()
}

/// Writes bytes as they are. Only for those of ours, or when the user asks for it.
pub(super) fn verbatim(to: To, bytes: &[u8]) -> io::Result<()> {
    match to {
        To::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        To::Stderr => io::stderr().write_all(bytes),
    }
}

/// Writes bytes with no workflow command among them.
pub(super) fn relay(to: To, bytes: &[u8]) -> io::Result<()> {
    let [stdout, stderr, merged] = &mut *lock(&SCANNERS);
    let own = match to {
        To::Stdout => stdout,
        To::Stderr => stderr,
    };
    verbatim(to, &defuse(bytes, own, merged))
}

/// To standard output, with no colour added or removed.
pub(super) fn raw(text: &str) {
    drop(relay(To::Stdout, masked(text).as_bytes()));
}

pub(super) fn json(value: &impl serde::Serialize) {
    let secrets = lock(&SECRETS).clone();
    let mut json = secrets.has_secrets().then(|| serde_json::to_value(value).ok()).flatten();
    // Unless something was masked, the value itself is written, which keeps its fields in their order.
    let text = match json.take_if(|json| secrets.redact_json(json)) {
        Some(json) => json.to_string(),
        None => serde_json::to_string(value).unwrap_or_default(),
    };
    json_line(text);
}

/// Only for the project's own files, to the repairer that edits them.
pub(super) fn unmasked_json(value: &serde_json::Value) {
    json_line(value.to_string());
}

fn json_line(text: String) {
    drop(relay(To::Stdout, &defuse_json((text + "\n").as_bytes(), &mut Scanner::new())));
}

/// To standard output, in colour where that is wanted.
pub(super) fn out(text: &str) {
    styled(To::Stdout, AutoStream::choice(&io::stdout()), text);
}

/// To standard error, in colour where that is wanted.
pub(super) fn err(text: &str) {
    styled(To::Stderr, AutoStream::choice(&io::stderr()), text);
}

fn styled(to: To, colour: ColorChoice, text: &str) {
    // Colours go first, since taking them out can bring `::` to the start of a line.
    let text = match colour {
        ColorChoice::Never => masked(&anstream::adapter::strip_str(text).to_string()),
        _ => masked(text),
    };
    drop(relay(to, text.as_bytes()));
}

/// Clears the last line of standard error, where [that can be done](is_live).
pub(super) fn erase_line() {
    drop(relay(To::Stderr, b"\r\x1b[2K"));
}

/// Standard output for a protocol that writes lines of JSON by itself.
pub(super) struct JsonStream(tokio::io::Stdout, Scanner);

impl JsonStream {
    pub fn new() -> Self {
        Self(tokio::io::stdout(), Scanner::new())
    }
}

impl AsyncWrite for JsonStream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        json: &[u8],
    ) -> Poll<io::Result<usize>> {
        // tokio takes a piece of this size whole or not at all.
        const PIECE_BYTES: usize = 4096;
        let (piece, mut scanner) = (&json[..json.len().min(PIECE_BYTES)], self.1);
        let safe = defuse_json(piece, &mut scanner);
        if ready!(Pin::new(&mut self.0).poll_write(context, &safe))? < safe.len() {
            return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
        }
        self.1 = scanner;
        Poll::Ready(Ok(piece.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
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
    for paragraph in plain(&masked(text)).lines() {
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
