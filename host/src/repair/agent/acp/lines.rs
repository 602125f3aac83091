//! From an agent's standard output to messages: a line of JSON for each.

use serde_json::Value;

use super::Trouble;

pub(super) const MOST_LINE_MIB: usize = 16;
/// The protocol allows none, but launchers print banners and tools leak their output.
pub(super) const MOST_JUNK_LINES: usize = 1000;

#[derive(Default)]
pub(super) struct Lines {
    line: Vec<u8>,
    junk_lines: usize,
    /// The first line that was no message.
    pub first_junk: Option<String>,
}

impl Lines {
    /// Takes a line or a part of one, and gives the message that it completes.
    pub fn add(&mut self, piece: &[u8]) -> Result<Option<Value>, Trouble> {
        if self.line.len() + piece.len() > MOST_LINE_MIB << 20 {
            return Err(Trouble::LongLine);
        }
        self.line.extend_from_slice(piece);
        if !piece.ends_with(b"\n") {
            return Ok(None);
        }
        let line = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{feff}').trim();
        match serde_json::from_str::<Value>(line).or_else(|_| serde_json::from_str(&without_surrogates(line)))
        {
            Ok(message) if message["jsonrpc"] == "2.0" => Ok(Some(message)),
            // It may have been a request or the answer, and then one side would wait for ever.
            Err(error) if line.starts_with('{') && line.contains("\"jsonrpc\"") => {
                Err(Trouble::Malformed(error.to_string()))
            }
            _ if line.is_empty() => Ok(None),
            _ => self.pass_over(line).map(|()| None),
        }
    }

    fn pass_over(&mut self, junk: &str) -> Result<(), Trouble> {
        self.junk_lines += 1;
        let first = self.first_junk.get_or_insert_with(|| junk.to_owned());
        if self.junk_lines > MOST_JUNK_LINES { Err(Trouble::Junk(first.clone())) } else { Ok(()) }
    }
}

/// `json` with U+FFFD for each escaped surrogate. JavaScript writes half a pair where it has cut a string, and Rust has
/// no such string.
fn without_surrogates(json: &str) -> String {
    let is_surrogate =
        |hex: &str| u16::from_str_radix(hex, 16).is_ok_and(|unit| (0xd800..0xe000).contains(&unit));
    let (mut mended, mut rest) = (String::new(), json);
    while let Some((before, escape)) = rest.split_once('\\') {
        let (kept, length) = match escape.strip_prefix('u').and_then(|hex| hex.get(..4)) {
            Some(hex) if is_surrogate(hex) => ("ufffd", 5),
            _ if escape.starts_with('\\') => ("\\", 1),
            _ => ("", 0),
        };
        mended.extend([before, "\\", kept]);
        rest = &escape[length..];
    }
    mended + rest
}
