//! A set of canonical host paths to show, with the symbolic links that lead to them.

use std::cmp::Ordering;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::path::{Path, PathBuf};

/// The kernel's own limit on links in one lookup.
pub(super) const MAX_LINKS: usize = 40;

/// A symbolic link, at a path whose parent is canonical.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub at: PathBuf,
    pub to: PathBuf,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Paths {
    /// Files and folders to show, read-only.
    pub shown: Vec<PathBuf>,
    pub links: Vec<Link>,
    /// Credentials that lie within something shown, and must stay hidden.
    pub secrets: Vec<PathBuf>,
    /// The part of `shown` that is the source of editable installs.
    pub editable: Vec<PathBuf>,
}

impl Paths {
    /// The canonical form of the absolute `path`, if it exists. Notes each link on the way.
    pub fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        self.resolve_in(Path::new("/"), path)
    }

    /// Like [`Self::resolve`], starting from the canonical folder `base`.
    pub fn resolve_in(&mut self, base: &Path, path: &Path) -> Option<PathBuf> {
        let reversed = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
        let (mut resolved, mut pending, mut links) = (base.to_owned(), reversed(path), Vec::new());
        while let Some(part) = pending.pop() {
            if part == ".." {
                resolved.pop();
            } else if part == "/" {
                resolved = part.into();
            } else if part != "." {
                resolved.push(part);
                match fs::read_link(&resolved) {
                    Ok(to) if links.len() < MAX_LINKS => {
                        pending.extend(reversed(&to));
                        links.push(Link { at: resolved.clone(), to });
                        resolved.pop();
                    }
                    Err(error) if error.raw_os_error() == Some(libc::EINVAL) => {}
                    _ => return None,
                }
            }
        }
        self.links.append(&mut links);
        Some(resolved)
    }

    /// Shows `path`, relative to the canonical folder `base`, if it exists.
    pub fn show_in(&mut self, base: &Path, path: impl AsRef<Path>) {
        let resolved = self.resolve_in(base, path.as_ref());
        self.shown.extend(resolved);
    }

    /// Drops what lies beneath `folder`, which is shown whole anyway.
    pub fn drop_within(&mut self, folder: &str) {
        let beneath = |path: &Path| path.as_os_str().len() > folder.len() && is_under(path, folder.as_ref());
        self.shown.retain(|path| !beneath(path));
        self.links.retain(|link| !beneath(&link.at));
    }

    pub fn extend(&mut self, other: &Self) {
        self.shown.extend_from_slice(&other.shown);
        self.links.extend_from_slice(&other.links);
        self.secrets.extend_from_slice(&other.secrets);
        self.editable.extend_from_slice(&other.editable);
    }
}

/// The names in a folder, with their types; none if it cannot be read.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = (OsString, FileType)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?)))
}

/// Whether `path` is one of `folders` or lies in one.
pub(crate) fn within(path: &Path, folders: impl IntoIterator<Item = impl AsRef<Path>>) -> bool {
    folders.into_iter().any(|folder| is_under(path, folder.as_ref()))
}

/// `Path::starts_with` for canonical paths, on bytes: planning a root makes thousands of these checks.
pub(crate) fn is_under(path: &Path, folder: &Path) -> bool {
    let (path, folder) = (path.as_os_str().as_encoded_bytes(), folder.as_os_str().as_encoded_bytes());
    path.strip_prefix(folder).is_some_and(|rest| matches!(rest, [] | [b'/', ..]) || folder.ends_with(b"/"))
}

/// Orders canonical paths so that a folder's contents follow it directly, as `Path::cmp` does more slowly.
pub(crate) fn tree_order(a: &Path, b: &Path) -> Ordering {
    let (a, b) = (a.as_os_str().as_encoded_bytes(), b.as_os_str().as_encoded_bytes());
    let mut same = 0;
    while same < a.len() && same < b.len() && a[same] == b[same] {
        same += 1;
    }
    let rank = |path: &[u8]| path.get(same).map(|byte| if *byte == b'/' { 0 } else { *byte });
    rank(a).cmp(&rank(b))
}

/// Sorts canonical `paths` and drops each that lies within another.
pub(crate) fn keep_outermost(paths: &mut Vec<PathBuf>) {
    paths.sort_unstable_by(|a, b| tree_order(a, b));
    paths.dedup_by(|inner, outer| is_under(inner, outer));
}
