//! The user's work as patches in a run's folder, for as long as the run has the project in place.
//!
//! The journal restores the project by itself, but lives in the state folder, which may go with a container.
//! These files stay with the project. A run's folder is untrusted, so they are only ever applied by a person.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use mendgate_diff::{Change, MAX_FILE_BYTES};
use serde::{Deserialize, Serialize};

use crate::error::{Doing, Result};
use crate::folder::{Folder, decode, encode, join};
use crate::journal::{self, version};
use crate::run_guard::HOME;
use crate::stat::{Kind, Stat};
use crate::state::State;
use crate::{Form, Options, Project, TreeError, stored};

/// Is there from before the first write until the project is restored.
const MARKER: &str = "unrestored";
/// From `HEAD` to the user's files.
const UNCOMMITTED: &str = "uncommitted.patch";
/// From the tree that stands in the project to the user's files.
const RESTORE: &str = "restore.patch";
/// The same for the tree that is being written. Until that is whole, each file fits one of the two.
const RESTORE_NEXT: &str = "restore-next.patch";
pub(crate) const FILES: [&str; 4] = [MARKER, UNCOMMITTED, RESTORE, RESTORE_NEXT];

const UNCOMMITTED_HEADING: &str = "Your uncommitted work, as a patch on HEAD. mendgate saved it before it worked in \
                                   your project.\n\n";
const RESTORE_HEADING: &str = "mendgate put other versions of these files in your project. If it is no longer \
                               running,\n`mendgate show` says how to get yours back, which this patch holds.\n\n";

#[derive(Debug, Serialize, Deserialize)]
struct Marker {
    root: String,
    /// The run's folder, by which a copy that came from elsewhere is told apart.
    run: String,
    run_inode: u64,
    /// The folder that holds the runs, if that is in the project. A container has the project at another path.
    holder: Option<String>,
    /// The user's version of each file that a patch names.
    files: BTreeMap<String, String>,
}

/// Keeps the patches of one run up to date.
#[derive(Debug)]
pub(crate) struct WorkSaver {
    run: PathBuf,
    marker: Marker,
    /// The project's root. Its owner must be able to read what root saved in a container.
    owner: Option<Stat>,
}

impl WorkSaver {
    /// Saves the uncommitted work. The project must still be as it was found.
    pub fn begin(project: &Project, run: &Path) -> Result<Self> {
        let text = |path: &Path| encode(path.as_os_str().as_bytes().to_vec());
        let holder = run.parent().and_then(|holder| holder.strip_prefix(project.root()).ok()).map(text);
        let mut saver = Self {
            run: run.to_owned(),
            marker: Marker {
                root: text(project.root()),
                run: text(run),
                run_inode: Folder::open(run)?.stat("")?.map_or(0, |stat| stat.inode),
                holder,
                files: BTreeMap::new(),
            },
            owner: project.folder().stat("")?.filter(|_| rustix::process::geteuid().is_root()),
        };
        clear(run, false)?;
        // With no commit to compare with, or too much to hold, what gets displaced is still saved.
        let uncommitted = project.uncommitted_change().unwrap_or_default();
        saver.save(project, UNCOMMITTED, UNCOMMITTED_HEADING, &uncommitted)?;
        Ok(saver)
    }

    /// Saves the way back from the tree that `over` makes of the user's, before that tree is written.
    pub fn before_writing(&mut self, project: &Project, over: &Change) -> Result<()> {
        let is_first = Folder::open(&self.run)?.stat(RESTORE)?.is_none();
        self.save(project, if is_first { RESTORE } else { RESTORE_NEXT }, RESTORE_HEADING, &over.reversed())
    }

    /// Drops the way back from earlier trees, once the one that `over` makes is on disk.
    pub fn after_writing(&self, over: &Change) -> Result<()> {
        let folder = Folder::open(&self.run)?;
        if over.is_empty() {
            [RESTORE, RESTORE_NEXT].into_iter().try_for_each(|name| folder.remove_file(name))
        } else if folder.stat(RESTORE_NEXT)?.is_some() {
            folder.rename(RESTORE_NEXT, &folder, RESTORE)
        } else {
            Ok(())
        }
    }

    fn save(&mut self, project: &Project, name: &str, heading: &str, change: &Change) -> Result<()> {
        let folder = Folder::open(&self.run)?;
        if !change.is_empty() {
            let draft = format!("{name}.new");
            folder.remove_file(&draft)?;
            let mut file = folder.create(&draft, 0o600)?;
            file.write_all(&[heading.as_bytes(), &change.to_patch()].concat())
                .and_then(|()| file.sync_data())
                .doing("write", folder.path_of(name))
                .inspect_err(|_| drop(folder.remove_file(&draft)))?;
            folder.rename(&draft, &folder, name)?;
        }
        for (path, _) in change.files() {
            self.marker.files.insert(path.to_owned(), version(project.read_found(path)?.as_ref()));
        }
        stored::save(&folder, MARKER, &self.marker)?;
        if let Some(owner) = &self.owner {
            [name, MARKER].into_iter().for_each(|name| folder.try_set_owner(name, owner));
        }
        // The run's folder is new, so its own name may not be on disk yet.
        self.run.parent().map_or(Ok(()), |holder| Folder::open(holder)?.sync())
    }
}

/// Records that the project is restored. The patches stay if some of the user's files could not go back.
pub(crate) fn clear(run: &Path, keep_patches: bool) -> Result<()> {
    let Ok(folder) = Folder::open(run) else { return Ok(()) };
    let names = if keep_patches { &FILES[..1] } else { &FILES[..] };
    names.iter().try_for_each(|name| folder.remove_file(name))
}

/// What a run in place has saved in its folder, and not yet taken away.
#[derive(Debug)]
pub struct SavedWork {
    run: Folder,
    root: PathBuf,
    files: BTreeMap<String, String>,
}

/// How a project that a run has not restored can be restored.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unrestored {
    /// Whether the run's journal is there, so that [`recover`](crate::recover) does it.
    pub has_journal: bool,
    /// The patches that lead from the project to the user's files. With two, each file fits one of them.
    pub restore: Vec<PathBuf>,
    /// The patch from `HEAD` to the user's files.
    pub uncommitted: Option<PathBuf>,
    /// The file to delete if the project is to stay as it is.
    pub marker: PathBuf,
}

impl SavedWork {
    /// Looks in the folder `run`. Gives `None` too for a run that was copied away from its project.
    pub fn find(run: &Path) -> Result<Option<Self>> {
        let Ok(stat) = run.join(MARKER).symlink_metadata() else { return Ok(None) };
        if !stat.is_file() || stat.len() > MAX_FILE_BYTES as u64 {
            let reason = "mendgate did not write it; check the project's files, then delete it".into();
            return Err(TreeError::Damaged { path: run.join(MARKER), reason });
        }
        let run = Folder::open(&run.canonicalize().doing("find", run)?)?;
        let Some(marker) = stored::load::<Marker>(&run, MARKER)? else { return Ok(None) };
        let is_original = run.path() == Path::new(&decode(&marker.run))
            || run.stat("")?.is_some_and(|stat| stat.inode == marker.run_inode);
        // A downloaded folder must not get to name the place where someone is told to apply its patch.
        let Marker { root, holder, files, .. } = marker;
        let holder = holder.filter(|holder| is_original || Path::new(holder).ends_with(join(HOME, "runs")));
        let around = holder.zip(run.path().parent()).and_then(|(holder, parent)| {
            let holder = PathBuf::from(&*decode(&holder));
            parent.ancestors().nth(holder.components().count()).filter(|_| parent.ends_with(&holder))
        });
        let root = around.map(Path::to_owned).or_else(|| is_original.then(|| PathBuf::from(&*decode(&root))));
        Ok(root.filter(|root| root.is_dir()).map(|root| Self { run, root, files }))
    }

    /// The project's root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `None` if someone has restored the project by hand. The saved work is then removed.
    pub fn check(&self, options: &Options) -> Result<Option<Unrestored>> {
        let state = State::open(&options.state, &self.root)?;
        // While any run has the project in place, its files say nothing about this one.
        let held = state.lock_project(&self.root, Form::Layered, false).ok();
        let journal = journal::pending(&state)?;
        let root = Folder::open(&self.root)?;
        let is_back = |(path, mine): (&String, &String)| {
            root.read_entry(path).is_ok_and(|now| version(now.as_ref()) == *mine)
        };
        if self.run.stat(MARKER)?.is_none() {
            return Ok(None);
        }
        if held.is_some() && journal.is_none() && self.files.iter().all(is_back) {
            // In a folder that cannot be written, the next look comes to the same answer.
            let _ = clear(self.run.path(), false);
            return Ok(None);
        }
        let file = |name: &str| {
            let is_there = matches!(self.run.stat(name), Ok(Some(stat)) if stat.kind() == Kind::File);
            is_there.then(|| self.run.path_of(name))
        };
        Ok(Some(Unrestored {
            has_journal: journal.flatten().is_some_and(|run| run == self.run.path()),
            restore: [RESTORE, RESTORE_NEXT].into_iter().filter_map(file).collect(),
            uncommitted: file(UNCOMMITTED),
            marker: self.run.path_of(MARKER),
        }))
    }
}
