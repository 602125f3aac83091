//! Running a patch's sections, in order, against a tree.

use std::collections::{BTreeMap, HashSet};

use super::place::patched;
use super::{Action, Body, MAX_CHANGE_BYTES, MAX_FILE_BYTES, PatchError, Section};
use crate::binary::{apply_delta, blob_id, inflate};
use crate::path::folders_of;
use crate::{Change, Entry, FileChange, Mode};

type Result<T> = std::result::Result<T, PatchError>;

const MISSING: &str = "there is no such file";
const EXISTS: &str = "the patch adds it, but it is already there";

pub(super) fn apply(mut sections: &[Section], read: impl FnMut(&str) -> Option<Entry>) -> Result<Change> {
    let mut tree = PatchedFiles { read, files: BTreeMap::new(), handled: 0 };
    while !sections.is_empty() {
        let (step, rest) = sections.split_at(step_length(sections));
        tree.run(step)?;
        sections = rest;
    }
    tree.into_change()
}

/// How many sections were made from one tree: a commit's, or fewer where diffs were pasted together.
fn step_length(sections: &[Section]) -> usize {
    let mut edited = HashSet::new();
    let mut belongs = |section: &'_ Section| {
        let renames_an_edit =
            matches!(&section.action, Action::RenameFrom(source) if edited.contains(source));
        if matches!(section.action, Action::Modify | Action::Create) {
            edited.insert(section.paths[0].clone());
        }
        section.commit == sections[0].commit && !renames_an_edit
    };
    sections.iter().take_while(|section| belongs(section)).count()
}

struct PatchedFiles<R> {
    read: R,
    files: BTreeMap<String, FileChange>,
    /// Bytes gone through so far. A short patch can copy or rewrite a large file many times.
    handled: usize,
}

impl<R: FnMut(&str) -> Option<Entry>> PatchedFiles<R> {
    fn file(&mut self, path: &str) -> &mut Option<Entry> {
        let file = self.files.entry(path.to_owned()).or_insert_with(|| {
            let entry = (self.read)(path);
            FileChange { before: entry.clone(), after: entry }
        });
        &mut file.after
    }

    fn run(&mut self, step: &[Section]) -> Result<()> {
        // Sources are read first: git lets two files swap names, and a file be both copied and edited.
        let mut sources = Vec::with_capacity(step.len());
        for section in step {
            sources.push(match &section.action {
                Action::RenameFrom(path) | Action::CopyFrom(path) => {
                    Some(self.file(path).clone().ok_or_else(|| PatchError::file(path, MISSING))?)
                }
                _ => None,
            });
        }
        for section in step {
            if let Action::RenameFrom(path) = &section.action {
                *self.file(path) = None;
            }
        }
        step.iter().zip(sources).try_for_each(|(section, source)| self.run_section(section, source.as_ref()))
    }

    /// Takes the first reading of the header under which the section applies.
    fn run_section(&mut self, section: &Section, source: Option<&Entry>) -> Result<()> {
        let mut paths: Vec<_> = section.paths.iter().filter(|path| self.file(path).is_some()).collect();
        if paths.is_empty() || section.action == Action::Create {
            paths = vec![&section.paths[0]];
        }
        let mut first_error = None;
        for path in paths {
            self.check_folders(path, section.action == Action::Modify)?;
            let before = self.file(path).clone();
            match outcome(section, path, before.as_ref(), source) {
                Ok(after) => {
                    let size = |entry: Option<&Entry>| entry.map_or(0, |entry| entry.bytes.len());
                    if size(after.as_ref()) > MAX_FILE_BYTES {
                        return Err(PatchError::too_large(&format!("`{path}`"), MAX_FILE_BYTES));
                    }
                    self.handled += size(after.as_ref()).max(size(before.as_ref().or(source)));
                    if self.handled > MAX_CHANGE_BYTES {
                        return Err(PatchError::too_large("what the patch writes", MAX_CHANGE_BYTES));
                    }
                    *self.file(path) = after;
                    return Ok(());
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        first_error.map_or(Ok(()), Err)
    }

    /// Refuses a path with a link or a file where one of its folders should be.
    fn check_folders(&mut self, path: &str, wanted: bool) -> Result<()> {
        for folder in folders_of(path).filter(|_| wanted) {
            if let Some(entry) = self.file(folder) {
                let kind = if entry.is_link() { "a link, which no path may go through" } else { "a file" };
                return Err(PatchError::file(path, format!("`{folder}` is {kind}")));
            }
        }
        Ok(())
    }

    fn into_change(mut self) -> Result<Change> {
        let mut change = Change::default();
        for (path, file) in &self.files {
            change.set(path, file.before.clone(), file.after.clone());
        }
        for (path, file) in change.files() {
            self.check_folders(path, file.after.is_some())?;
        }
        Ok(change)
    }
}

/// What `section` leaves at `path`.
fn outcome(
    section: &Section,
    path: &str,
    before: Option<&Entry>,
    source: Option<&Entry>,
) -> Result<Option<Entry>> {
    let only_adds = matches!(&section.body, Body::Hunks(hunks)
        if matches!(&hunks[..], [hunk] if hunk.old_lines().next().is_none()));
    let base = match (&section.action, before) {
        (Action::Modify | Action::Delete, Some(before)) => Some(before),
        (Action::Modify, None) if only_adds => None,
        (Action::Modify | Action::Delete, None) => return Err(PatchError::file(path, MISSING)),
        (_, Some(_)) => return Err(PatchError::file(path, EXISTS)),
        (_, None) => source,
    };
    let bytes = content(&section.body, path, base)?;
    if section.action == Action::Delete {
        // `git diff -D` and models leave a deleted file's lines out.
        let unlisted = matches!(&section.body, Body::Hunks(hunks) if hunks.is_empty());
        if bytes.is_empty() || unlisted {
            return Ok(None);
        }
        return Err(PatchError::file(path, "the patch deletes it, but it has lines that the patch does not"));
    }
    let mode = section.mode.or(base.map(|entry| entry.mode)).unwrap_or(Mode::File);
    if mode == Mode::Symlink && (bytes.is_empty() || bytes.contains(&0)) {
        return Err(PatchError::file(path, "a link's target cannot be empty or hold a NUL"));
    }
    Ok(Some(Entry { bytes: bytes.into(), mode }))
}

fn content(body: &Body, path: &str, base: Option<&Entry>) -> Result<Vec<u8>> {
    let old = base.map_or(&[][..], |entry| &entry.bytes);
    match body {
        Body::Hunks(hunks) if hunks.is_empty() => Ok(old.to_vec()),
        Body::Hunks(hunks) => patched(path, old, hunks),
        Body::Binary { old_id, is_delta, size, deflated } => {
            // A longer id is from a SHA-256 repository.
            if base.is_some() && old_id.len() <= 40 && !blob_id(old).starts_with(old_id) {
                return Err(PatchError::file(path, "it is not the binary file that the patch was made from"));
            }
            let data = if deflated.is_empty() { Some(Vec::new()) } else { inflate(deflated, *size) };
            let new = if *is_delta { data.and_then(|delta| apply_delta(old, &delta)) } else { data };
            new.ok_or_else(|| PatchError::file(path, "its binary content is damaged; make the patch again"))
        }
    }
}
