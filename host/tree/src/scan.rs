//! One walk over a folder, sorting what is there into the project's files and the rest.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZero;
use std::thread;

use crate::TreeError;
use crate::error::Result;
use crate::folder::{Folder, join, split};
use crate::rules::{Rules, is_environment, is_tool_output};
use crate::stat::{Kind, Stat};

/// The deepest that the project's folders may nest.
pub(crate) const MAX_DEPTH: usize = 200;

pub(crate) type Stats = BTreeMap<String, Stat>;

/// Tells a walk which paths belong to the project.
pub(crate) trait Guide {
    fn rules(&self) -> &Rules;
    /// Whether `path` is a file of the project, whatever the rules say.
    fn owns(&self, path: &str) -> bool;
    fn owns_below(&self, folder: &str) -> bool;
    /// Files that the walk is likely to find, in order.
    fn expected(&self) -> Box<dyn Iterator<Item = &str> + '_>;
    /// Called for each of the project's folders, before what is in it is judged.
    fn enter(&mut self, _path: &str, _folder: &Folder, _entries: &[(String, Stat)]) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// The project's files alone.
    Own,
    /// Ignored files too, except installed packages.
    All,
    /// As `All`, in our own scratch, where a command's `chmod` may be undone.
    Scratch,
}

#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// Files and links that are not ignored.
    pub files: Stats,
    /// Folders that are not ignored, or that hold files which are not.
    pub folders: Stats,
    /// Pipes, sockets, devices and whiteouts that are not ignored.
    pub special: Vec<String>,
    /// Ignored regular files, if the walk reached them.
    pub ignored: Stats,
    /// Every ignored path that is not in a wholly ignored folder. Installed packages are among them.
    pub outermost_ignored: Vec<String>,
    /// Folders of installed packages, and links to such.
    pub dependencies: Vec<String>,
    /// Folders that a tool has marked as its own.
    pub outputs_of_tools: Vec<String>,
    /// Each `.git`, `.mendgate` and the like that was passed by.
    pub reserved: Vec<String>,
    /// Folders that this user may not list.
    pub unreadable: Vec<String>,
}

/// `ahead` holds the folders that the caller has listed already.
pub(crate) fn scan(
    root: &Folder,
    guide: &mut dyn Guide,
    extent: Extent,
    mut ahead: Ahead,
) -> Result<Listing> {
    if extent != Extent::Scratch {
        let mut folders: Vec<&str> = guide.expected().map(|path| split(path).0).collect();
        folders.dedup();
        folders.retain(|folder| !ahead.contains_key(*folder));
        ahead.extend(list_ahead(root, folders));
    }
    let mut walk =
        Walk { guide, extent, ahead, files: Vec::new(), ignored: Vec::new(), listing: Listing::default() };
    walk.folder("", root, Standing::Own, 0)?;
    Ok(Listing {
        files: walk.files.into_iter().collect(),
        ignored: walk.ignored.into_iter().collect(),
        ..walk.listing
    })
}

type Entries = Vec<(String, Stat)>;
/// What is in each of some folders.
pub(crate) type Ahead = HashMap<String, Entries>;

/// In order, so that lookups stay in the cache and the maps are built from sorted runs.
fn sorted_entries(folder: &Folder) -> Result<Entries> {
    let mut entries = folder.list()?;
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

/// Lists `folders` on several threads, since in a large project that is most of a walk.
/// What fails here is left for the walk to try again and report.
pub(crate) fn list_ahead(root: &Folder, mut folders: Vec<&str>) -> Ahead {
    const FOLDERS_PER_THREAD: usize = 50;
    folders.sort_unstable();
    folders.dedup();
    if folders.len() < 2 * FOLDERS_PER_THREAD {
        return HashMap::new();
    }
    let threads = thread::available_parallelism()
        .map_or(1, NonZero::get)
        .min(folders.len() / FOLDERS_PER_THREAD)
        .min(16);
    let list = |path: &&str| Some((path.to_string(), sorted_entries(&root.find(path).ok()??).ok()?));
    thread::scope(|scope| {
        let start = |share: usize| {
            let mine = folders.iter().skip(share).step_by(threads);
            thread::Builder::new().spawn_scoped(scope, move || mine.filter_map(list).collect::<Vec<_>>()).ok()
        };
        let workers: Vec<_> = (0..threads).filter_map(start).collect();
        workers.into_iter().filter_map(|worker| worker.join().ok()).flatten().collect()
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Own,
    /// Ignored, but with files of the project below it.
    Mixed,
    Ignored,
}

struct Walk<'a> {
    guide: &'a mut dyn Guide,
    extent: Extent,
    ahead: Ahead,
    files: Vec<(String, Stat)>,
    ignored: Vec<(String, Stat)>,
    listing: Listing,
}

impl Walk<'_> {
    fn folder(&mut self, at: &str, folder: &Folder, standing: Standing, depth: usize) -> Result<()> {
        let entries = self.ahead.remove(at).map_or_else(|| sorted_entries(folder), Ok)?;
        if standing != Standing::Ignored {
            self.guide.enter(at, folder, &entries)?;
        }
        for (name, stat) in entries {
            let path = join(at, &name);
            if self.guide.rules().is_reserved(&path) {
                self.listing.reserved.extend((standing != Standing::Ignored).then_some(path));
            } else if stat.kind() == Kind::Folder {
                match self.subfolder(folder, &name, &path, stat, standing, depth) {
                    Err(error) if error.is_denial() => self.listing.unreadable.push(path),
                    other => other?,
                }
            } else {
                self.file(folder, &name, path, stat, standing)?;
            }
        }
        Ok(())
    }

    fn file(
        &mut self,
        folder: &Folder,
        name: &str,
        path: String,
        stat: Stat,
        within: Standing,
    ) -> Result<()> {
        let guide = &*self.guide;
        let own = within != Standing::Ignored
            && (guide.owns(&path)
                || (within == Standing::Own
                    && !guide.rules().ignores(&path, false, |path| guide.owns(path)))
                || guide.owns_below(&path));
        if self.extent == Extent::Scratch && stat.kind() == Kind::File && stat.permissions() & 0o400 == 0 {
            folder.set_permissions(name, stat.permissions() | 0o400)?;
        }
        if !own && within != Standing::Ignored {
            self.listing.outermost_ignored.push(path.clone());
        }
        match stat.kind() {
            Kind::Special if own => self.listing.special.push(path),
            _ if own => self.files.push((path, stat)),
            Kind::File if self.extent != Extent::Own => self.ignored.push((path, stat)),
            Kind::Link if guide.rules().holds_packages(&path) => self.listing.dependencies.push(path),
            _ => {}
        }
        Ok(())
    }

    fn subfolder(
        &mut self,
        parent: &Folder,
        name: &str,
        path: &str,
        stat: Stat,
        within: Standing,
        depth: usize,
    ) -> Result<()> {
        let guide = &*self.guide;
        let claimed = within != Standing::Ignored && (guide.owns_below(path) || guide.owns(path));
        let mut ignored =
            within != Standing::Own || guide.rules().ignores(path, true, |path| guide.owns(path));

        if self.extent == Extent::Scratch && stat.permissions() & 0o700 != 0o700 {
            parent.set_permissions(name, stat.permissions() | 0o700)?;
        }
        let Some(folder) = parent.find(name)? else { return Ok(()) };
        let holds_packages = !claimed && (guide.rules().holds_packages(path) || is_environment(&folder));
        if !holds_packages && !ignored && !claimed && is_tool_output(path, &folder, parent) {
            self.listing.outputs_of_tools.push(path.to_owned());
            ignored = true;
        }
        if (ignored || holds_packages) && !claimed && within != Standing::Ignored {
            self.listing.outermost_ignored.push(path.to_owned());
        }
        if holds_packages {
            self.listing.dependencies.push(path.to_owned());
            return Ok(());
        }
        if !ignored || claimed {
            self.listing.folders.insert(path.to_owned(), stat);
        }
        let standing = match (ignored, claimed) {
            (false, _) => Standing::Own,
            (true, true) => Standing::Mixed,
            (true, false) if self.extent == Extent::Own || depth >= MAX_DEPTH => return Ok(()),
            (true, false) => Standing::Ignored,
        };
        if depth >= MAX_DEPTH {
            return Err(TreeError::unsupported(path, format!("it lies more than {MAX_DEPTH} folders deep")));
        }
        self.folder(path, &folder, standing, depth + 1)
    }
}
