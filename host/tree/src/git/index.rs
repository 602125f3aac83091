//! Git's index, and how a commit differs from it.

use std::collections::BTreeMap;

use gix_index::entry::{Flags, stat::Time};
use mendgate_diff::Mode;

use super::{Git, Location};
use crate::TreeError;
use crate::error::Result;
use crate::folder::{encode, join};
use crate::stat::{Stat, nanoseconds};

/// What git holds for a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Blob {
    pub id: String,
    /// `None` for a submodule, whose id is a commit's.
    pub mode: Option<Mode>,
}

/// An entry of the index, with the state that the file had when git last read or wrote it.
#[derive(Clone, Debug)]
pub(crate) struct Indexed {
    pub blob: Blob,
    stat: gix_index::entry::Stat,
    flags: Flags,
}

impl Indexed {
    /// Whether the file is in that same state. The index holds the low 32 bits of each number.
    pub fn describes(&self, stat: &Stat) -> bool {
        (self.modified(), since_epoch(self.stat.ctime)) == (stat.modified, stat.changed)
            && (self.stat.ino, self.stat.size) == (stat.inode as u32, stat.size as u32)
            && self.flags.stage_raw() == 0
    }

    pub fn modified(&self) -> i64 {
        since_epoch(self.stat.mtime)
    }

    /// Whether a sparse checkout may have left the file out.
    pub fn may_be_absent(&self) -> bool {
        self.flags.contains(Flags::SKIP_WORKTREE)
    }

    /// Whether git is told not to look at the file on disk.
    pub fn is_unwatched(&self) -> bool {
        self.flags.intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID)
    }

    /// Whether a commit would hold this entry. It would not hold a conflict, or the mark that `git add -N` leaves.
    pub fn is_staged(&self) -> bool {
        self.flags.stage_raw() == 0 && !self.flags.contains(Flags::INTENT_TO_ADD)
    }
}

fn since_epoch(time: Time) -> i64 {
    nanoseconds(time.secs.into(), time.nsecs.into())
}

/// The index by path, with `folder` before each. Files are compared with it here, not by `git status`,
/// which would run filters and believe `assume-unchanged`.
pub(super) fn read(
    git: &Git,
    location: &Location,
    folder: &str,
    is_sha256: bool,
) -> Result<BTreeMap<String, Indexed>> {
    let path = location.git_dir.join("index");
    let hash = if is_sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 };
    let options = gix_index::decode::Options { thread_limit: Some(1), ..Default::default() };
    // Git does not verify the checksum either, outside `git fsck`.
    let skip_checksum = true;
    let index = gix_index::File::at_or_default(&path, hash, skip_checksum, options).map_err(|error| {
        TreeError::Damaged { path, reason: format!("{error}; see what `git status` says of it") }
    })?;
    let files = index.entries().iter().filter(|entry| !entry.mode.is_sparse());
    let mut entries: BTreeMap<_, _> = files
        .map(|entry| {
            let blob = Blob { id: entry.id.to_string(), mode: mode_of(entry.mode.bits()) };
            let path = join(folder, &encode(entry.path(&index).to_vec()));
            (path, Indexed { blob, stat: entry.stat, flags: entry.flags })
        })
        .collect();
    if index.is_sparse() {
        add_files_of_sparse_folders(git, folder, &mut entries)?;
    }
    Ok(entries)
}

/// A sparse index has one entry for a whole folder outside the checkout. Git lists the files in it.
fn add_files_of_sparse_folders(
    git: &Git,
    folder: &str,
    entries: &mut BTreeMap<String, Indexed>,
) -> Result<()> {
    // Each is `MODE ID STAGE\tPATH\0`.
    let output = git.run(&["ls-files", "-z", "--stage"])?;
    let mut rest = &output[..];
    while !rest.is_empty() {
        let mut next = |end| until(&mut rest, end).ok_or_else(|| unreadable("ls-files"));
        let blob = blob(next(b' ')?, next(b' ')?).ok_or_else(|| unreadable("ls-files"))?;
        next(b'\t')?;
        let absent = Indexed { blob, stat: Default::default(), flags: Flags::SKIP_WORKTREE };
        entries.entry(join(folder, &encode(next(0)?.to_vec()))).or_insert(absent);
    }
    Ok(())
}

/// What `commit` holds at each path where the index holds something else.
pub(super) fn differences(git: &Git, folder: &str, commit: &str) -> Result<BTreeMap<String, Option<Blob>>> {
    let options = [
        "diff-index",
        "--cached",
        "-r",
        "--raw",
        "-z",
        "--no-renames",
        "--no-abbrev",
        "--ignore-submodules=none",
    ];
    let output = git.run(&[&options[..], &[commit, "--"]].concat())?;
    let mut rest = &output[..];
    let mut found = BTreeMap::new();
    while !rest.is_empty() {
        let fields: Vec<_> = until(&mut rest, 0).unwrap_or_default().split(|&byte| byte == b' ').collect();
        let (&[[b':', mode @ ..], _, id, _, _], Some(path)) = (&fields[..], until(&mut rest, 0)) else {
            return Err(unreadable("diff-index"));
        };
        found.insert(join(folder, &encode(path.to_vec())), blob(mode, id));
    }
    Ok(found)
}

/// From a mode and an id as git prints them. A mode of zeros stands for no file.
fn blob(mode: &[u8], id: &[u8]) -> Option<Blob> {
    let bits = u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok().filter(|&bits| bits != 0)?;
    Some(Blob { id: str::from_utf8(id).ok()?.to_owned(), mode: mode_of(bits) })
}

fn mode_of(bits: u32) -> Option<Mode> {
    match bits {
        0o100755 => Some(Mode::Executable),
        0o120000 => Some(Mode::Symlink),
        0o160000 => None,
        _ => Some(Mode::File),
    }
}

/// Takes what comes before the next `end`, and `end` with it.
pub(super) fn until<'a>(rest: &mut &'a [u8], end: u8) -> Option<&'a [u8]> {
    let (taken, after) = rest.split_at(rest.iter().position(|&byte| byte == end)?);
    *rest = &after[1..];
    Some(taken)
}

pub(super) fn unreadable(command: &str) -> TreeError {
    TreeError::Git {
        command: command.into(),
        message: "its output has a form that mendgate does not know".into(),
    }
}
