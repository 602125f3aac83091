//! The folder that holds a project's runs.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use mendgate_engine::{Fault, codes, digest};
use mendgate_files::Folder;
use mendgate_tree::Project;

use super::log::{EVENTS, open_if_ours, run_id};
use super::owner::{Owner, owner};
use super::{RunFolder, io_fault};
use crate::paths::{HOME, bad_folder, boundary};

/// Holds the name of the run that `start` began last.
const STARTED: &str = ".started";
/// How the name of a past commit's run begins. Any other begins with its date.
const REPLAYED: &str = "replay-";
const MAX_NAME_BYTES: usize = 4096;

#[derive(Clone, Debug)]
pub(crate) struct Runs {
    /// The folder that was given, or the project's folder that holds [`HOME`].
    anchor: PathBuf,
    is_given: bool,
    /// What relative paths start from.
    dir: PathBuf,
    root: OnceLock<Option<PathBuf>>,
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
        Self { anchor, is_given: given.is_some(), dir: dir.to_owned(), root: OnceLock::new() }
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
        self.create_named(&format!("{}-{topic}", jiff::Timestamp::now().strftime("%Y-%m-%d")))
    }

    /// A folder for the run of a past commit, which is never taken for the latest run.
    pub fn create_for_replay(&self, commit: &str) -> Result<RunFolder, Fault> {
        self.create_named(&format!("{REPLAYED}{commit:.7}"))
    }

    pub fn is_replayed(run: &Path) -> bool {
        run.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(REPLAYED.as_bytes()))
    }

    fn create_named(&self, stem: &str) -> Result<RunFolder, Fault> {
        let runs = self.handle()?;
        let name = |number: u64| if number == 1 { stem.to_owned() } else { format!("{stem}-{number}") };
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

    /// The root of the project whose runs these are.
    pub fn root(&self) -> Option<PathBuf> {
        self.root
            .get_or_init(|| Project::find_root(if self.is_given { &self.dir } else { &self.anchor }).ok())
            .clone()
    }

    fn owner_of(&self, run: &Path) -> Owner {
        match self.is_given {
            true => self.root().map_or(Owner::Unknown, |root| owner(run, &root)),
            false => Owner::This,
        }
    }

    /// Whether `run` is this project's. A folder that was given may hold the runs of several.
    pub fn owns(&self, run: &Path) -> bool {
        self.owner_of(run) == Owner::This
    }

    /// This project's runs, the one with the oldest last event first.
    pub fn list(&self) -> Vec<PathBuf> {
        self.of_any_project().into_iter().filter(|run| self.owns(run)).collect()
    }

    /// As [`Self::list`], with the runs of projects that are not on this machine, which no other would list.
    #[cfg(feature = "cli")]
    pub fn with_strays(&self) -> Vec<PathBuf> {
        self.of_any_project().into_iter().filter(|run| self.owner_of(run) != Owner::Another).collect()
    }

    /// The folders of this project's runs that were killed before their first event.
    #[cfg(feature = "cli")]
    pub fn without_events(&self) -> Vec<PathBuf> {
        let size = |path: PathBuf| path.symlink_metadata().ok().map(|file| file.len());
        let is_bare =
            |run: &PathBuf| size(run.join(EVENTS)) == Some(0) && size(run.join(".gitignore")) == Some(2);
        self.folders().into_iter().filter(|run| !self.is_given && is_bare(run)).collect()
    }

    /// Every folder here, whether it holds a run or not.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.open_folders().map(|run| run.path().to_owned()).collect()
    }

    fn open_folders(&self) -> impl Iterator<Item = Folder> {
        self.existing().into_iter().flat_map(|holder| {
            holder.names().into_iter().flatten().filter_map(move |name| holder.folder(name).ok())
        })
    }

    /// Every run's folder, the one with the oldest last event first.
    pub fn of_any_project(&self) -> Vec<PathBuf> {
        let dated = |run: Folder| {
            Some((open_if_ours(&run)?.metadata().ok()?.modified().ok()?, run.path().to_owned()))
        };
        let mut runs: Vec<_> = self.open_folders().filter_map(dated).collect();
        runs.sort();
        runs.into_iter().map(|(_, path)| path).collect()
    }

    /// The run that `named` is the name, path or id of; by default the latest, or the latest that `start` began.
    pub fn choose(&self, named: Option<&Path>, started: bool) -> Result<PathBuf, Fault> {
        if let Some(named) = named {
            let by_name = self.path().join(named);
            let folder = [by_name, named.to_owned()].into_iter().find(|path| path.is_dir());
            let path = &folder.or_else(|| self.with_id(named)).unwrap_or_else(|| named.to_owned());
            let found = boundary(&self.dir).distrusting([&self.anchor]).resolve_to_write(path);
            return found.map_err(|error| bad_folder(path, &error));
        }
        let latest = || self.list().into_iter().rfind(|run| !Self::is_replayed(run));
        let (found, begin) = if started { (self.started(), "start") } else { (latest(), "fix") };
        found.ok_or_else(|| {
            Fault::invalid(
                codes::NO_RUN,
                format!(
                    "there is no such run of this project in {}; begin one with `mendgate {begin} -- COMMAND`",
                    self.path().display()
                ),
            )
        })
    }

    fn with_id(&self, id: &Path) -> Option<PathBuf> {
        let found = self.open_folders().find(|run| run_id(run).is_some_and(|own| Path::new(&own) == id));
        found.map(|run| run.path().to_owned())
    }

    /// The run that `start` began last, if it is still there.
    pub fn started(&self) -> Option<PathBuf> {
        let runs = self.existing().ok()?;
        let name =
            runs.read(self.started_file(), MAX_NAME_BYTES).or_else(|_| runs.read(STARTED, MAX_NAME_BYTES));
        let name = String::from_utf8(name.ok()?).ok()?;
        let run = runs.folder(Path::new(name.trim()).file_name()?).ok()?;
        (run.file(EVENTS).is_ok() && self.owns(run.path())).then(|| run.path().to_owned())
    }

    /// Each project that shares a folder has its own. One inside the project is named alike wherever that lies.
    fn started_file(&self) -> String {
        match self.is_given.then(|| self.root()).flatten().filter(|root| !self.anchor.starts_with(root)) {
            Some(root) => format!("{STARTED}-{}", &digest(root.as_os_str().as_encoded_bytes())[..16]),
            None => STARTED.to_owned(),
        }
    }

    pub fn mark_open(&self, run: &Path) -> Result<(), Fault> {
        let name = run.file_name().unwrap_or_default().as_encoded_bytes();
        let file = self.started_file();
        self.handle()?
            .replace(&file, name)
            .map_err(|error| io_fault("write", &self.path().join(&file), &error))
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
