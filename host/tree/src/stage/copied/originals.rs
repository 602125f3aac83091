//! What a copy holds besides the project's own files: its folders, and the user's ignored files.

use std::collections::BTreeMap;

use mendgate_diff::Entry;

use super::link_to;
use crate::error::{Doing, Result};
use crate::folder::{Folder, join, split};
use crate::ignored::Place;
use crate::scan::MAX_DEPTH;
use crate::stat::{Kind, Stat};
use crate::{Project, Relocation};

/// How much of an ignored folder is copied, unless it holds packages or cargo's output. Its largest files are lent.
const MAX_DATA_BYTES: u64 = 1 << 30;
/// A folder of data with more files is lent whole.
const MAX_DATA_FILES: usize = 100_000;
/// A larger file is a program or data, and no list of paths.
const MAX_RELOCATED_BYTES: u64 = 8 << 20;

/// What one path of a copy is made from.
#[derive(Clone, Debug)]
pub(super) enum Original {
    /// A folder, with its permissions.
    Folder(u32),
    /// The project's file at the same path.
    File(Stat, Content),
    Made(Entry),
}

impl Original {
    /// Whether this is a folder, and what the copy has `there` is one with its permissions.
    pub fn is_folder(&self, there: Option<&Stat>) -> bool {
        matches!((self, there), (Self::Folder(permissions), Some(there))
            if there.kind() == Kind::Folder && there.permissions() == permissions | 0o700)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Data,
    /// Compiler output, which its tool makes again if it is missing.
    Compiled,
    /// An installer or a build tool wrote the project's absolute path into it.
    Paths,
}

pub(super) type Plan = BTreeMap<String, Original>;

#[derive(Debug, Default)]
pub(super) struct Originals {
    pub plan: Plan,
    /// The paths in and below which the copy links to the project.
    pub lent: Vec<String>,
}

impl Originals {
    /// `linked` are paths at which commands must find the project's real files.
    pub fn list(project: &Project, relocation: &Relocation, linked: &[String]) -> Result<Self> {
        let (root, scanned) = (project.folder(), project.scanned());
        let free = rustix::fs::fstatvfs(&project.state().folder).doing("inspect", &relocation.copy)?;
        let mut room = free.f_bavail.saturating_mul(free.f_frsize) / 4;
        let mut all = Self::default();
        let folders = scanned.folders.iter();
        all.plan.extend(folders.map(|(path, stat)| (path.clone(), Original::Folder(stat.permissions()))));

        let is_outermost =
            |path| !mendgate_diff::folders_of(path).any(|above| scanned.unowned.contains(above));
        for path in &scanned.unowned {
            let (parent, name) = split(path);
            let Some(folder) = root.find(parent)?.filter(|_| is_outermost(path)) else { continue };
            let Some(stat) = folder.stat(name)? else { continue };
            let holds_packages = scanned.rules.holds_packages(path);
            let inner = folder.find(name).ok().flatten();
            let is_cargos =
                inner.is_some_and(|inner| Place::of(path, &inner, Place::Ordinary) == Place::CargoTarget);
            let is_data = !holds_packages && !is_cargos;
            let most = match is_data {
                true => Size { bytes: u64::MAX, files: MAX_DATA_FILES },
                false => Size { bytes: room, files: usize::MAX },
            };
            let mut walk = Walk { project, relocation, holds_packages, most, bytes: 0, found: Vec::new() };
            let place = Place::of(parent, &folder, Place::Ordinary);
            walk.add(&folder, path.clone(), stat, Within { place, content: Content::Data })?;
            if !walk.is_over() {
                if is_data && walk.lend_largest(room.min(MAX_DATA_BYTES)) {
                    all.lent.push(path.clone());
                }
                room -= walk.bytes;
                all.plan.extend(walk.found);
            } else if !is_cargos && !scanned.folders.contains_key(path) {
                all.lend(root, path);
            }
        }
        linked.iter().for_each(|path| all.lend(root, path));
        Ok(all)
    }

    fn lend(&mut self, root: &Folder, path: &str) {
        let is_link = |folder| matches!(self.plan.get(folder), Some(Original::Made(_)));
        if !mendgate_diff::folders_of(path).any(is_link) {
            let below = crate::folder::below(path);
            self.plan.retain(|inner, _| !below.contains(inner));
            self.plan.insert(path.to_owned(), Original::Made(link_to(&root.path_of(path))));
            self.lent.push(path.to_owned());
        }
    }
}

#[derive(Clone, Copy)]
struct Size {
    bytes: u64,
    files: usize,
}

/// What the folders above a path say of it.
#[derive(Clone, Copy)]
struct Within {
    place: Place,
    content: Content,
}

/// Lists one ignored file or folder, and gives up once that is too large.
struct Walk<'a> {
    project: &'a Project,
    relocation: &'a Relocation,
    holds_packages: bool,
    most: Size,
    bytes: u64,
    found: Vec<(String, Original)>,
}

impl Walk<'_> {
    fn is_over(&self) -> bool {
        self.bytes > self.most.bytes || self.found.len() > self.most.files
    }

    /// Turns the largest files into links until the rest fit in `most` bytes, and says whether it turned any.
    fn lend_largest(&mut self, most: u64) -> bool {
        let size = |original: &Original| if let Original::File(stat, _) = original { stat.size } else { 0 };
        let is_too_large = self.bytes > most;
        if is_too_large {
            self.found.sort_by_key(|(_, original)| std::cmp::Reverse(size(original)));
        }
        for (path, original) in &mut self.found {
            if self.bytes > most {
                self.bytes -= size(original);
                *original = Original::Made(link_to(&self.project.folder().path_of(path)));
            }
        }
        is_too_large
    }

    /// Adds `path`, which is in `parent`.
    fn add(&mut self, parent: &Folder, path: String, stat: Stat, mut within: Within) -> Result<()> {
        let scanned = self.project.scanned();
        let name = split(&path).1;
        let is_reserved = name != ".git" && scanned.rules.is_reserved(&path);
        // Both hold the path at which they were made, and are of no use at another.
        let is_tied_to_path = (name == "__pycache__" && !self.holds_packages)
            || (name == "incremental" && within.place == Place::CargoProfile);
        if self.is_over() || is_reserved || is_tied_to_path || scanned.files.contains_key(&path) {
            return Ok(());
        }
        if within.place.holds_compiled(name, &stat) {
            within.content = Content::Compiled;
        }
        let original = match stat.kind() {
            Kind::Folder => {
                match self.add_contents(parent, &path, within) {
                    Err(error) if error.is_denial() => {}
                    other => other?,
                }
                Original::Folder(stat.permissions())
            }
            Kind::File => {
                self.bytes += stat.size;
                let content = match within.content {
                    Content::Compiled => Content::Compiled,
                    _ if stat.size > MAX_RELOCATED_BYTES => Content::Data,
                    _ if is_written_by_installer(&path) => Content::Paths,
                    content => content,
                };
                Original::File(stat, content)
            }
            Kind::Link => {
                let Some(link) = parent.read_entry(name)? else { return Ok(()) };
                Original::Made(self.relocation.entry_in_copy(&path, link))
            }
            // A server's socket, say, which a grant may let commands reach.
            Kind::Special => Original::Made(link_to(&parent.path_of(name))),
        };
        self.found.push((path, original));
        Ok(())
    }

    fn add_contents(&mut self, parent: &Folder, path: &str, above: Within) -> Result<()> {
        let folder = parent.find(split(path).1)?.filter(|_| path.matches('/').count() < MAX_DEPTH);
        let Some(folder) = folder else { return Ok(()) };
        let entries = folder.list()?;
        let is_cmakes = entries.iter().any(|(name, _)| name == "CMakeCache.txt");
        let within = Within {
            place: Place::of(path, &folder, above.place),
            content: if is_cmakes && above.content == Content::Data { Content::Paths } else { above.content },
        };
        entries.into_iter().try_for_each(|(name, stat)| self.add(&folder, join(path, &name), stat, within))
    }
}

/// Whether the file is a launcher, or tells Python or pnpm where the project is. A package's own code is never
/// among these: a project at `/app` must not change what `"/app"` means there.
fn is_written_by_installer(path: &str) -> bool {
    let (parent, name) = split(path);
    let (above, folder) = split(parent);
    match folder {
        ".bin" => true,
        "bin" => !above.contains("node_modules") && !above.contains("site-packages"),
        "site-packages" => name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("editable"),
        "node_modules" => name.starts_with('.'),
        _ => ["pyvenv.cfg", "direct_url.json", ".tox-info.json"].contains(&name),
    }
}
