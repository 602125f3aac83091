//! Keeps text from being a command to the CI service that reads our output.
//!
//! | Service | Obeys |
//! |---|---|
//! | GitHub, Gitea, Forgejo, act | `::` after white space at the start of a line, which `\n` or `\r` ends; `##[` anywhere |
//! | Azure Pipelines, TeamCity | `##vso[` and `##teamcity[` anywhere |
//! | GitLab | `section_start:` or `section_end:` and a digit, anywhere |
//!
//! The last byte of such an opening gets a backslash before it. That needs no looking ahead, so output is never held
//! back. The backslash is visible on purpose: .NET can pass over characters of no width when it compares text.

/// Follows one stream, to see where an opening is complete.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scanner {
    state: State,
    /// The last 16 bytes.
    recent: u128,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    LineStart,
    FirstColon,
    Text,
    OneHash,
    /// After `##` and any letters.
    Hashes,
}

impl Scanner {
    pub const fn new() -> Self {
        Self { state: State::LineStart, recent: 0 }
    }

    fn is_completed_by(&self, byte: u8) -> bool {
        match byte {
            b':' => self.state == State::FirstColon,
            b'[' => self.state == State::Hashes,
            b'0'..=b'9' => {
                let recent = self.recent.to_be_bytes();
                recent.ends_with(b"section_start:") || recent.ends_with(b"section_end:")
            }
            _ => false,
        }
    }

    fn take(&mut self, byte: u8) {
        self.recent = (self.recent << 8) | u128::from(byte);
        self.state = match (self.state, byte) {
            // A reader that meets a byte order mark may take what follows for UTF-16.
            (state, 0) => state,
            (_, b'\n' | b'\r') => State::LineStart,
            (State::OneHash | State::Hashes, b'#') => State::Hashes,
            (_, b'#') => State::OneHash,
            (State::Hashes, _) if byte.is_ascii_alphabetic() => State::Hashes,
            (State::LineStart, b':') => State::FirstColon,
            // Any byte beyond ASCII may be part of a space.
            (State::LineStart, _) if !byte.is_ascii_graphic() => State::LineStart,
            _ => State::Text,
        };
    }
}

/// `bytes`, the next of the stream that `own` follows, with no opening. `merged` follows both of our streams, since
/// they may be read as one.
pub(super) fn defuse(bytes: &[u8], own: &mut Scanner, merged: &mut Scanner) -> Vec<u8> {
    let mut safe = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        let completes = own.is_completed_by(byte) || merged.is_completed_by(byte);
        let mut write = |byte: u8| {
            own.take(byte);
            merged.take(byte);
            safe.push(byte);
        };
        if completes {
            write(b'\\');
        }
        write(byte);
    }
    safe
}

/// The next bytes of a stream of JSON with the same values and no opening. One can only stand inside a string, where
/// its last byte can be written as an escape.
pub(super) fn defuse_json(json: &[u8], scanner: &mut Scanner) -> Vec<u8> {
    let mut safe = Vec::with_capacity(json.len());
    for &byte in json {
        let written = safe.len();
        match scanner.is_completed_by(byte) {
            true => safe.extend(format!("\\u{byte:04x}").bytes()),
            false => safe.push(byte),
        }
        safe[written..].iter().for_each(|&byte| scanner.take(byte));
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_pieces(text: &str, size: usize) -> String {
        let (mut own, mut merged) = (Scanner::new(), Scanner::new());
        let pieces = text.as_bytes().chunks(size).flat_map(|piece| defuse(piece, &mut own, &mut merged));
        String::from_utf8(pieces.collect()).unwrap()
    }

    #[test]
    fn an_opening_is_broken_however_it_is_cut() {
        for (text, safe) in [
            ("::error::x", ":\\:error::x"),
            ("a\r \t\u{a0}\u{3000}::add-mask::x", "a\r \t\u{a0}\u{3000}:\\:add-mask::x"),
            ("a\n:\0:", "a\n:\0\\:"),
            ("a ###[error]x ##[group]", "a ###\\[error]x ##\\[group]"),
            ("a##vso[task.complete]", "a##vso\\[task.complete]"),
            ("##a##teamcity[buildStatus]", "##a##teamcity\\[buildStatus]"),
            ("section_start:1:a section_end:2:a", "section_start:\\1:a section_end:\\2:a"),
        ] {
            for size in [1, 2, 100] {
                assert_eq!(in_pieces(text, size), safe);
            }
            assert_eq!(in_pieces(safe, 1), safe);
        }
    }

    #[test]
    fn look_alikes_stay() {
        let text = "test_a.py::test_b[1]\n#[test]\n## [1.0]\n: a: b\nsection_start: int\n###\x1b[0m";
        assert_eq!(in_pieces(text, 3), text);
    }

    #[test]
    fn an_opening_cannot_be_put_together_from_two_streams() {
        let [mut out, mut err, mut merged] = [Scanner::new(); 3];
        defuse(b"#", &mut out, &mut merged);
        assert_eq!(defuse(b"#[error]\n", &mut err, &mut merged), b"#\\[error]\n");
        assert_eq!(defuse(b"#[error]\n", &mut out, &mut merged), b"#\\[error]\n");
    }

    #[test]
    fn json_keeps_its_values() {
        let value =
            serde_json::json!({"##[a": ["##", ["\n::b::##vso[c]"], "section_end:1"], "section_end": 1});
        let safe = String::from_utf8(defuse_json(value.to_string().as_bytes(), &mut Scanner::new())).unwrap();
        assert_eq!(serde_json::from_str::<serde_json::Value>(&safe).unwrap(), value);
        assert!(["##[", "##vso[", "section_end:1"].iter().all(|opening| !safe.contains(opening)), "{safe}");
    }
}
