//! Git's index, and how a commit differs from it.

use std::collections::BTreeMap;

use mendgate_diff::Mode;

use super::Git;
use crate::TreeError;
use crate::error::Result;
use crate::folder::{encode, join};
use crate::stat::{Stat, nanoseconds};

const SKIP_WORKTREE: i64 = 1 << 30;
const STAGE: i64 = 0x3000;

/// What git holds for a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Blob {
    pub id: String,
    /// `None` for a submodule, whose id is a commit's.
    pub mode: Option<Mode>,
}

/// An entry of the index, with the state that the file had when git last read or wrote it.
#[derive(Clone, Debug)]
pub(super) struct Indexed {
    pub blob: Blob,
    pub modified: i64,
    changed: i64,
    inode: i64,
    size: i64,
    flags: i64,
}

impl Indexed {
    /// Whether the file is in that same state. The index holds the low 32 bits of each number.
    pub fn describes(&self, stat: &Stat) -> bool {
        (self.modified, self.changed) == (stat.modified, stat.changed)
            && (self.inode as u32, self.size as u32) == (stat.inode as u32, stat.size as u32)
            && self.flags & STAGE == 0
    }

    /// Whether a sparse checkout may have left the file out.
    pub fn may_be_absent(&self) -> bool {
        self.flags & SKIP_WORKTREE != 0
    }
}

/// The index by path, with `folder` before each. Files are compared with it here, not by `git status`,
/// which would run filters and believe `assume-unchanged`.
pub(super) fn read(git: &Git, folder: &str) -> Result<BTreeMap<String, Indexed>> {
    let output = git.run(&["ls-files", "-z", "--stage", "--debug"])?;
    let (mut rest, mut entries) = (&output[..], Vec::new());
    while !rest.is_empty() {
        entries.push(entry(&mut rest, folder).ok_or_else(|| unreadable("ls-files"))?);
    }
    Ok(entries.into_iter().collect())
}

/// `MODE ID STAGE\tPATH\0`, and then five lines that each hold two numbers.
fn entry(rest: &mut &[u8], folder: &str) -> Option<(String, Indexed)> {
    let blob = blob(until(rest, b' ')?, until(rest, b' ')?)?;
    until(rest, b'\t')?;
    let path = join(folder, &encode(until(rest, 0)?.to_vec()));
    let changed = nanoseconds(number(rest, b"  ctime: ", 10)?, number(rest, b":", 10)?);
    let modified = nanoseconds(number(rest, b"\n  mtime: ", 10)?, number(rest, b":", 10)?);
    number(rest, b"\n  dev: ", 10)?;
    let inode = number(rest, b"\tino: ", 10)?;
    number(rest, b"\n  uid: ", 10)?;
    number(rest, b"\tgid: ", 10)?;
    let (size, flags) = (number(rest, b"\n  size: ", 10)?, number(rest, b"\tflags: ", 16)?);
    until(rest, b'\n')?;
    Some((path, Indexed { blob, modified, changed, inode, size, flags }))
}

/// What `commit` holds at each path where the index holds something else.
pub(super) fn differences(git: &Git, folder: &str, commit: &str) -> Result<BTreeMap<String, Option<Blob>>> {
    let options =
        ["diff-index", "--cached", "--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];
    let output = git.run(&[&options[..], &[commit, "--"]].concat())?;
    let (mut rest, mut found) = (&output[..], BTreeMap::new());
    while !rest.is_empty() {
        let fields: Vec<_> = until(&mut rest, 0).unwrap_or_default().split(|&byte| byte == b' ').collect();
        let (&[[b':', mode @ ..], _, id, _, _], Some(path)) = (&fields[..], until(&mut rest, 0)) else {
            return Err(unreadable("diff-index"));
        };
        found.insert(join(folder, &encode(path.to_vec())), blob(mode, id));
    }
    Ok(found)
}

fn blob(mode: &[u8], id: &[u8]) -> Option<Blob> {
    let mode = match mode {
        b"000000" => return None,
        b"100755" => Some(Mode::Executable),
        b"120000" => Some(Mode::Symlink),
        b"160000" => None,
        _ => Some(Mode::File),
    };
    Some(Blob { id: str::from_utf8(id).ok()?.to_owned(), mode })
}

/// Takes what comes before the next `end`, and `end` with it.
pub(super) fn until<'a>(rest: &mut &'a [u8], end: u8) -> Option<&'a [u8]> {
    let (taken, after) = rest.split_at(rest.iter().position(|&byte| byte == end)?);
    *rest = &after[1..];
    Some(taken)
}

fn number(rest: &mut &[u8], label: &[u8], radix: u32) -> Option<i64> {
    *rest = rest.strip_prefix(label)?;
    let mut value = 0i64;
    while let Some(digit) = rest.first().and_then(|&byte| char::from(byte).to_digit(radix)) {
        value = value.checked_mul(radix.into())?.checked_add(digit.into())?;
        *rest = &rest[1..];
    }
    Some(value)
}

pub(super) fn unreadable(command: &str) -> TreeError {
    TreeError::Git {
        command: command.into(),
        message: "its output has a form that mendgate does not know".into(),
    }
}
