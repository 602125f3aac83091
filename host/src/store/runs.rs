//! The folder that holds a project's runs.

use std::io;
use std::path::{Path, PathBuf};

use mendgate_engine::{Fault, codes};
use mendgate_files::Folder;

use super::log::{EVENTS, open_if_ours};
use super::{RunFolder, io_fault};
use crate::paths::{HOME, bad_folder, boundary};

/// Holds the name of the run that `start` began last.
const STARTED: &str = ".started";
const MAX_NAME_BYTES: usize = 4096;

#[derive(Clone, Debug)]
pub(crate) struct Runs {
    /// The folder that was given, or the project's folder that holds [`HOME`].
    anchor: PathBuf,
    is_given: bool,
    /// What relative paths start from.
    dir: PathBuf,
}

impl Runs {
    /// Where a run that begins in `dir` is stored.
    pub fn new(dir: &Path, given: Option<&Path>) -> Self {
        // A given path that cannot be resolved is kept as it is, and refused when it is opened.
        let anchor = match given {
            Some(given) => {
                boundary(dir).resolve_to_write(given).or_else(|_| std::path::absolute(dir.join(given)))
            }
            None => dir.canonicalize(),
        };
        let anchor = anchor.unwrap_or_else(|_| dir.join(given.unwrap_or(Path::new(""))));
        Self { anchor, is_given: given.is_some(), dir: dir.to_owned() }
    }

    /// The nearest runs at or above `dir`, within its repository.
    pub fn find(dir: &Path, given: Option<&Path>) -> Self {
        let top = dir.ancestors().position(|above| above.join(".git").exists());
        // Outside a repository the search goes up to the root, and could find another user's runs. So there
        // the owner must match.
        let is_ours = |above: &&Path| {
            above.join(HOME).join("runs").is_dir() && (top.is_some() || same_owner(above, dir))
        };
        let holder = dir.ancestors().take(top.map_or(usize::MAX, |top| top + 1)).find(is_ours);
        Self { dir: dir.to_owned(), ..Self::new(holder.filter(|_| given.is_none()).unwrap_or(dir), given) }
    }

    pub fn path(&self) -> PathBuf {
        if self.is_given { self.anchor.clone() } else { self.anchor.join(HOME).join("runs") }
    }

    pub fn outside_default(&self) -> Option<&Path> {
        self.is_given.then_some(&*self.anchor)
    }

    /// The handle of [`Self::path`], which is made if need be. In a project, a link cannot lead it elsewhere.
    pub fn handle(&self) -> Result<Folder, Fault> {
        let open = || {
            if self.is_given {
                return boundary(&self.dir).make_folder_given(&self.anchor);
            }
            let home = Folder::open(&self.anchor)?.make_folder(HOME)?;
            if !home.exists(".gitignore") {
                home.write(".gitignore", "*\n")?;
            }
            home.make_folder("runs")
        };
        open().map_err(|error| io_fault("make", &self.path(), &error))
    }

    /// As [`Self::handle`], but nothing is made.
    fn existing(&self) -> io::Result<Folder> {
        if self.is_given {
            let boundary = boundary(&self.dir);
            return boundary.folder_given(&boundary.resolve_to_write(&self.anchor)?);
        }
        Folder::open(&self.anchor)?.folder(Path::new(HOME).join("runs"))
    }

    pub fn create(&self, topic: &str) -> Result<RunFolder, Fault> {
        let runs = self.handle()?;
        let stem = format!("{}-{topic}", jiff::Timestamp::now().strftime("%Y-%m-%d"));
        let name = |number: u64| if number == 1 { stem.clone() } else { format!("{stem}-{number}") };
        // Doubling finds a free number in few steps however many runs there are.
        let mut taken = 0;
        let mut number = 1;
        while runs.exists(name(number)) {
            taken = number;
            number *= 2;
        }
        while number - taken > 1 {
            let middle = taken.midpoint(number);
            if runs.exists(name(middle)) { taken = middle } else { number = middle }
        }
        loop {
            let path = self.path().join(name(number));
            match runs.new_folder(name(number)) {
                Ok(dir) => return RunFolder::create(dir),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                Err(error) => return Err(io_fault("make", &path, &error)),
            }
        }
    }

    /// Every run's folder, the one with the oldest last event first.
    pub fn list(&self) -> Vec<PathBuf> {
        let Ok(holder) = self.existing() else { return Vec::new() };
        let folders = holder.names().into_iter().flatten().filter_map(|name| holder.folder(name).ok());
        let dated = |run: Folder| {
            Some((open_if_ours(&run)?.metadata().ok()?.modified().ok()?, run.path().to_owned()))
        };
        let mut runs: Vec<_> = folders.filter_map(dated).collect();
        runs.sort();
        runs.into_iter().map(|(_, path)| path).collect()
    }

    /// The run that `named` is the name or path of; by default the latest, or the latest that `start` began.
    pub fn choose(&self, named: Option<&Path>, started: bool) -> Result<PathBuf, Fault> {
        if let Some(named) = named {
            let by_name = self.path().join(named);
            let path = if by_name.is_dir() { &by_name } else { named };
            let found = boundary(&self.dir).distrusting([&self.anchor]).resolve_to_write(path);
            return found.map_err(|error| bad_folder(path, &error));
        }
        let (found, begin) = if started { (self.started(), "start") } else { (self.list().pop(), "fix") };
        found.ok_or_else(|| {
            Fault::invalid(
                codes::NO_RUN,
                format!(
                    "there is no such run in {}; begin one with `mendgate {begin} -- COMMAND`",
                    self.path().display()
                ),
            )
        })
    }

    /// The run that `start` began last, if it is still there.
    pub fn started(&self) -> Option<PathBuf> {
        let runs = self.existing().ok()?;
        let name = String::from_utf8(runs.read(STARTED, MAX_NAME_BYTES).ok()?).ok()?;
        let run = runs.folder(Path::new(name.trim()).file_name()?).ok()?;
        run.file(EVENTS).is_ok().then(|| run.path().to_owned())
    }

    pub fn mark_open(&self, run: &Path) -> Result<(), Fault> {
        let name = run.file_name().unwrap_or_default().as_encoded_bytes();
        self.handle()?
            .replace(STARTED, name)
            .map_err(|error| io_fault("write", &self.path().join(STARTED), &error))
    }
}

#[cfg(unix)]
fn same_owner(a: &Path, b: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let owner = |path: &Path| path.metadata().map(|metadata| metadata.uid()).ok();
    owner(&a.join(HOME)) == owner(b)
}

#[cfg(not(unix))]
fn same_owner(_: &Path, _: &Path) -> bool {
    true
}
