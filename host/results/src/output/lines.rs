//! Splits a stream of bytes into lines of plain text of bounded length.

use std::borrow::Cow;

use super::errors::ErrorExtractor;

/// A longer line keeps only its two ends and the parts that speak of a failure.
const MAX_LINE_BYTES: usize = 64 << 10;
const END_BYTES: usize = 2 << 10;
const MIDDLE_BYTES: usize = 24 << 10;

#[derive(Default)]
pub(crate) struct Lines {
    pending: Vec<u8>,
    /// The start of the current line and the extractor for its middle, once it is too long.
    long: Option<(String, ErrorExtractor)>,
    /// How many carriage returns came last. Before a line feed they are all one line end.
    returns: usize,
}

impl Lines {
    /// A carriage return ends a line too: what a terminal would overwrite is still evidence.
    pub fn feed(&mut self, mut bytes: &[u8], take: &mut impl FnMut(&str)) {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
            let is_whole = self.pending.is_empty() && end < MAX_LINE_BYTES;
            if !is_whole || end > 0 {
                (1..std::mem::take(&mut self.returns)).for_each(|_| take(""));
            }
            if !is_whole {
                self.hold(&bytes[..end]);
                self.flush(take);
            } else if end > 0 || self.returns == 0 {
                take(&plain(&bytes[..end]));
            }
            self.returns = if bytes[end] == b'\r' { self.returns + 1 } else { 0 };
            bytes = &bytes[end + 1..];
        }
        self.hold(bytes);
    }

    /// Gives up the line that has no end yet.
    pub fn flush(&mut self, take: &mut impl FnMut(&str)) {
        (1..std::mem::take(&mut self.returns)).for_each(|_| take(""));
        let text = plain(&self.pending);
        match self.long.take() {
            Some((start, mut extractor)) => {
                let cut = text.floor_char_boundary(text.len().saturating_sub(END_BYTES));
                extractor.extract(&text, cut);
                take(&[&start, &extractor.finish(), &text[cut..]].concat());
            }
            None if !self.pending.is_empty() => take(&text),
            None => {}
        }
        self.pending.clear();
    }

    fn hold(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (piece, rest) = bytes.split_at(bytes.len().min(MAX_LINE_BYTES - self.pending.len()));
            self.pending.extend_from_slice(piece);
            bytes = rest;
            if self.pending.len() == MAX_LINE_BYTES {
                let text = plain(&self.pending);
                let (_, extractor) = self.long.get_or_insert_with(|| {
                    (
                        text[..text.floor_char_boundary(END_BYTES)].to_owned(),
                        ErrorExtractor::new(MIDDLE_BYTES, " [...] "),
                    )
                });
                extractor.extract(&text, text.len().saturating_sub(END_BYTES / 2));
                // What stays is context for a word at the start of the next piece.
                self.pending.drain(..MAX_LINE_BYTES - END_BYTES);
            }
        }
    }
}

/// A line without terminal escapes and control characters other than tabs.
pub(crate) fn plain(line: &[u8]) -> Cow<'_, str> {
    // 0xC2 leads the C1 controls. The fold has no early exit, so that it is vectorised.
    let is_suspect = |byte: u8| ((byte < 0x20) & (byte != b'\t')) | (byte == 0x7f) | (byte == 0xc2);
    let text = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
    if !line.iter().fold(false, |found, byte| found | is_suspect(*byte)) {
        return text;
    }
    let mut clean = String::with_capacity(text.len());
    let mut rest: &str = &text;
    while let Some((at, control)) = rest.char_indices().find(|(_, c)| c.is_control() && *c != '\t') {
        clean.push_str(&rest[..at]);
        rest = &rest[at + control.len_utf8()..];
        if control == '\x1b' {
            rest = after_escape(rest);
        }
    }
    clean.push_str(rest);
    Cow::Owned(clean)
}

/// Skips the rest of an ECMA-48 sequence.
fn after_escape(text: &str) -> &str {
    let after_final =
        |rest| -> &str { str::strip_prefix(rest, |c| ('0'..='~').contains(&c)).unwrap_or(rest) };
    if let Some(control) = text.strip_prefix('[') {
        after_final(control.trim_start_matches(|c| (' '..='?').contains(&c)))
    } else if let Some(string) = text.strip_prefix([']', 'P', 'X', '^', '_']) {
        // The sequence ends at a bell or another escape. If neither follows, its text is kept: it may be an error.
        string.find(['\x07', '\x1b']).map_or(string, |end| &string[end..])
    } else {
        after_final(text.trim_start_matches(|c| (' '..='/').contains(&c)))
    }
}
