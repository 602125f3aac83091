//! Which paths a change may name, and git's way of quoting them.

/// The longest path, in bytes: Linux's `PATH_MAX`.
const MAX_PATH_BYTES: usize = 4096;
/// The longest name of one file or folder, in bytes: Linux's `NAME_MAX`.
const MAX_NAME_BYTES: usize = 255;

/// Why a change may not name a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathProblem {
    /// It starts with `/` or a drive letter.
    #[error("it is absolute; paths must be relative to the project")]
    Absolute,
    /// It has a `..` in it.
    #[error("it leaves the project through `..`")]
    Leaves,
    /// It enters `.git` or `.mendgate`.
    #[error("it is inside `{0}`, which no change may touch")]
    Reserved(&'static str),
    /// It is empty, or has a NUL, `.` or `//` in it.
    #[error("it is not a plain path to a file")]
    Malformed,
    /// It is longer than file systems allow.
    #[error("it is longer than {MAX_PATH_BYTES} bytes, or has a name longer than {MAX_NAME_BYTES}")]
    TooLong,
}

/// Checks that `path` is a plain relative path that stays in the project and out of `.git` and
/// `.mendgate`, also as Windows and macOS would read it.
pub fn check_path(path: &str) -> Result<(), PathProblem> {
    if matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..]) {
        return Err(PathProblem::Absolute);
    }
    for name in path.split(['/', '\\']) {
        if name == ".." {
            return Err(PathProblem::Leaves);
        }
        let folded = name.trim_end_matches(['.', ' ']);
        if let Some(reserved) = [".git", ".mendgate"].into_iter().find(|r| r.eq_ignore_ascii_case(folded)) {
            return Err(PathProblem::Reserved(reserved));
        }
    }
    if path.contains('\0') || path.split('/').any(|name| name.is_empty() || name == ".") {
        return Err(PathProblem::Malformed);
    }
    if path.len() > MAX_PATH_BYTES || path.split('/').any(|name| name.len() > MAX_NAME_BYTES) {
        return Err(PathProblem::TooLong);
    }
    Ok(())
}

/// The folders that hold `path`, outermost first.
pub fn folders_of(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

/// The bytes that have a letter of their own after a backslash.
const ESCAPES: [(u8, u8); 9] = [
    (0x07, b'a'),
    (0x08, b'b'),
    (b'\t', b't'),
    (b'\n', b'n'),
    (0x0b, b'v'),
    (0x0c, b'f'),
    (b'\r', b'r'),
    (b'"', b'"'),
    (b'\\', b'\\'),
];

/// The name as a patch header writes it: in C quotes if it holds anything but printable ASCII.
pub(crate) fn quote(name: &str) -> String {
    let mut quoted = String::new();
    for byte in name.bytes() {
        match ESCAPES.iter().find(|(raw, _)| *raw == byte) {
            Some((_, letter)) => quoted.extend(['\\', char::from(*letter)]),
            None if (b' '..=b'~').contains(&byte) => quoted.push(char::from(byte)),
            None => quoted.push_str(&format!("\\{byte:03o}")),
        }
    }
    if quoted.len() == name.len() { quoted } else { format!("\"{quoted}\"") }
}

/// Reads a name in C quotes from the start of `text`, and gives it with what follows.
pub(crate) fn unquote(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut rest = text.strip_prefix(b"\"")?;
    let mut name = Vec::new();
    loop {
        let (byte, tail) = match rest {
            [] => return None,
            [b'"', tail @ ..] => return Some((name, tail)),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', tail @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), tail)
            }
            [b'\\', letter, tail @ ..] => (ESCAPES.iter().find(|(_, known)| known == letter)?.0, tail),
            [byte, tail @ ..] => (*byte, tail),
        };
        name.push(byte);
        rest = tail;
    }
}

/// Joins `path`, which is relative to `folder`, into a path relative to the project's root.
pub fn from_root(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}
