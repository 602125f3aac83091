//! The stage in place: each tree is written into the project itself, under a journal.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use mendgate_diff::Change;

use super::copied::Copied;
use super::{StageBackend, view_of};
use crate::error::Result;
use crate::folder::{Folder, encode, join};
use crate::git::Repository;
use crate::git_settings::GitSettings;
use crate::ignored::{IgnoredFiles, Inventory};
use crate::journal::Journal;
use crate::rescue::Rescue;
use crate::run_guard::{HOME, RunGuard, holders_among};
use crate::saved_work::WorkSaver;
use crate::scan::{Ahead, Extent, Guide, Listing, Stats, scan};
use crate::stamps::wait_until_settled;
use crate::stat::Kind;
use crate::state::resolved;
use crate::tree::FileTree;
use crate::write::{Wanted, folders_inside_out, remove_if_spent};
use crate::{Project, Rescued, StageOptions, TreeError, View, Written, WrittenFile};

#[derive(Debug)]
pub(super) struct InPlace {
    project: Project,
    journal: Journal,
    rescue: Rescue,
    /// Begun before the first write, if the run has a folder.
    saver: Option<WorkSaver>,
    /// The files that git's settings include.
    included: BTreeSet<PathBuf>,
    shared_build_output: bool,
    /// What the project holds now.
    tree: FileTree,
    /// The project as the running command found it.
    before: Listing,
    /// Saved when the first command starts.
    ignored: Option<IgnoredFiles>,
    /// The ignored data as the running command found it, until its writes are recorded.
    data_before: Option<Stats>,
    /// Where a repairer works.
    copy: Copied,
    closed: bool,
}

impl InPlace {
    pub fn new(project: &Project, options: &StageOptions) -> Result<Self> {
        let rescue = options.rescue.as_deref().map(resolved).transpose()?;
        if std::mem::replace(&mut project.writes().staged, true) {
            return Err(TreeError::Busy { root: project.root().to_owned() });
        }
        let journal =
            Journal::begin(project.state(), rescue.as_deref(), |folder| project.save_originals(folder))
                .inspect_err(|_| project.writes().staged = false)?;
        Ok(Self {
            project: project.clone(),
            rescue: journal.rescue(project.state()),
            journal,
            saver: None,
            included: project.scanned().repositories.all().flat_map(Repository::included_files).collect(),
            shared_build_output: options.shared_build_output,
            tree: FileTree::found(project),
            before: Listing::default(),
            ignored: None,
            data_before: None,
            copy: Copied::new(project, options),
            closed: false,
        })
    }

    /// Saves the user's work in the run's folder, unless that is done.
    fn save_work(&mut self) -> Result<()> {
        if let Some(run) = self.project.run_folder().filter(|_| self.saver.is_none()) {
            self.journal.set_run(run)?;
            self.rescue = self.journal.rescue(self.project.state());
            self.saver = Some(WorkSaver::begin(&self.project, run)?);
        }
        Ok(())
    }

    /// Writes `wanted`, which turns the project into `tree`, with the way back saved first.
    fn place_tree(&mut self, wanted: &Wanted, tree: &FileTree) -> Result<()> {
        let Some(saver) = self.saver.as_mut().filter(|_| !wanted.is_empty()) else {
            return self.place(wanted);
        };
        saver.before_writing(&self.project, &tree.over)?;
        self.place(wanted)?;
        self.journal.sync(self.project.folder())?;
        self.saver.as_ref().map_or(Ok(()), |saver| saver.after_writing(&tree.over))
    }

    /// Saves the stored runs that the next command can reach.
    fn guard_runs(&self) -> Result<()> {
        let inside = |path: &Path| {
            Some(encode(path.strip_prefix(self.project.root()).ok()?.as_os_str().as_bytes().to_vec()))
        };
        let (prefix, run) = (self.project.prefix(), self.project.run_folder());
        let homes: Vec<_> =
            mendgate_diff::folders_of(prefix).chain(["", prefix]).map(|at| join(at, HOME)).collect();
        let holders = holders_among(&homes).chain(holders_among(&self.before.reserved));
        let holders = holders.chain(run.and_then(Path::parent).and_then(inside)).collect();
        RunGuard::arm(self.project.folder(), self.journal.folder(), holders, run.and_then(inside))
    }

    fn list(&mut self) -> Result<Listing> {
        scan(self.project.folder(), &mut self.tree, Extent::All, Ahead::new())
    }

    /// Notes the ignored data in and below `outermost`, so that the next command's writes to it can be undone.
    fn watch_ignored(&mut self, outermost: &[String]) -> Result<()> {
        let root = self.project.folder();
        let rules = self.tree.rules();
        if self.ignored.is_none() {
            self.ignored = Some(IgnoredFiles::save(root, self.journal.folder(), &self.before, rules)?);
        }
        let data = Inventory::take(root, outermost, rules)?.data;
        wait_until_settled(data.values());
        self.data_before = Some(data);
        Ok(())
    }

    /// Records what was written in and below `outermost` since [`Self::watch_ignored`].
    fn record_ignored(&mut self, outermost: &[String], listing: &Listing) -> Result<()> {
        let (Some(ignored), Some(before)) = (&mut self.ignored, &self.data_before) else { return Ok(()) };
        let mut after = Inventory::take(self.project.folder(), outermost, self.tree.rules())?;
        // A new folder that is not ignored stays while it holds ignored files, and must go with them.
        let new_folders = listing.folders.iter().filter(|(path, _)| !self.before.folders.contains_key(*path));
        after.data.extend(new_folders.map(|(path, stat)| (path.clone(), *stat)));
        ignored.record(before, &after, listing)?;
        self.data_before = None;
        Ok(())
    }

    /// Takes out the data that the last tree's commands left in ignored files.
    fn undo_ignored(&mut self) -> Result<()> {
        self.ignored.as_mut().map_or(Ok(()), |ignored| ignored.undo(self.project.folder(), &mut self.rescue))
    }

    /// Writes `wanted` into the project, where each path must still be as we know it.
    fn place(&mut self, wanted: &Wanted) -> Result<()> {
        let mut stamps = std::mem::take(&mut self.project.writes().stamps);
        for path in wanted.keys() {
            if let Some(found) = self.tree.stat(path) {
                stamps.saw(path, found);
            }
        }
        let placed = self.journal.place(self.project.folder(), wanted, &mut stamps);
        self.project.writes().stamps = stamps;
        placed.and_then(|()| self.remember(wanted.keys()))
    }

    /// Notes the present state of `paths` as our own doing.
    fn remember<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Result<()> {
        for path in paths {
            let stat = self.project.folder().stat(path)?.filter(|stat| stat.git_mode().is_some());
            self.project.writes().left.insert(path.clone(), stat);
        }
        Ok(())
    }

    /// Refuses to write over anything that is not the tree's, such as an edit or an ignored file.
    fn check_ours<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Result<()> {
        let mut moved = Vec::new();
        for path in paths {
            if self.project.folder().read_entry(path).ok() != Some(self.tree.read(path)?) {
                moved.push(path.clone());
            }
        }
        if moved.is_empty() { Ok(()) } else { Err(TreeError::Moved { paths: moved }) }
    }

    /// Gives the user's tree back.
    fn undo(&mut self) -> Result<()> {
        let mut stamps = std::mem::take(&mut self.project.writes().stamps);
        let undone = self.journal.undo(self.project.folder(), &mut stamps, &mut self.rescue);
        self.project.writes().stamps = stamps;
        self.tree = FileTree::found(&self.project);
        self.remember(undone?.iter())?;
        if let Some(saver) = self.saver.as_ref().filter(|_| !self.rescue.has_conflict()) {
            // A run folder that cannot be written must not keep the journal from ending.
            let _ = saver.after_writing(&self.tree.over);
        }
        Ok(())
    }

    /// The project after a command, once the permissions of its folders are put back.
    fn list_after(&mut self) -> Result<Listing> {
        let root = self.project.folder();
        for (path, before) in &self.before.folders {
            if root.stat(path)?.is_some_and(|now| now.kind() == Kind::Folder && now.mode != before.mode) {
                root.set_permissions(path, before.permissions())?;
            }
        }
        self.list()
    }

    /// Rescues and mends the tree's own files that the command changed. Those it wrote go in `written`.
    fn find_altered(&mut self, after: &Listing, written: &mut Written) -> Result<Wanted> {
        let root = self.project.folder();
        let mut wanted = Wanted::new();
        let own = self.before.files.iter().filter(|(path, stat)| after.files.get(*path) != Some(stat));
        for (path, before) in own.filter(|(path, _)| self.tree.owns(path)) {
            let now = after.files.get(path);
            if let Some(now) = now {
                self.project.writes().stamps.saw(path, now);
            }
            let same_mode = now.is_some_and(|now| now.mode == before.mode);
            let own = match self.tree.read(path) {
                // No copy was kept, so it stays as it is, and `moved` reports it.
                Err(TreeError::Unsupported { .. }) => {
                    written.altered.push(path.clone());
                    continue;
                }
                other => other?,
            };
            let on_disk = if same_mode && root.read_entry(path).ok().as_ref() == Some(&own) {
                self.remember([path].into_iter())?;
                now.filter(|now| now.modified != before.modified).map(|_| root.path_of(path))
            } else {
                written.altered.push(path.clone());
                wanted.insert(path.clone(), own);
                self.rescue.keep_from(root, path)?
            };
            add_file(written, path, on_disk.filter(|_| now.is_some_and(|now| now.kind() == Kind::File)));
        }
        Ok(wanted)
    }

    /// Takes out what the command added, or lets it stay, and gives the new files.
    fn clear_new(&mut self, after: &Listing, keep: bool, written: &mut Written) -> Result<Vec<String>> {
        let before = &self.before;
        let tree = &self.tree;
        let root = self.project.folder();
        let mut new_files = Vec::new();
        let mut setup_files = Vec::new();
        for (path, stat) in after.files.iter().filter(|(path, stat)| before.files.get(*path) != Some(stat)) {
            if tree.owns(path) {
                continue;
            }
            let mut on_disk = Some(root.path_of(path));
            if before.files.contains_key(path) {
                setup_files.extend(self.journal.setup_files().contains(path).then(|| path.clone()));
            } else if keep && !tree.is_in_the_way(path) {
                setup_files.push(path.clone());
            } else {
                on_disk = self.rescue.keep_from(root, path)?;
                root.remove_file(path)?;
            }
            new_files.extend((!before.files.contains_key(path)).then(|| path.clone()));
            add_file(written, path, on_disk.filter(|_| stat.kind() == Kind::File));
        }
        for path in after.special.iter().filter(|path| !before.special.contains(path)) {
            root.remove_file(path)?;
        }
        for path in
            after.reserved.iter().filter(|path| path.ends_with(".git") && !before.reserved.contains(path))
        {
            self.rescue.disarm(root, path)?;
            written.git_settings.push(path.clone());
        }
        let new_folders = after.folders.keys().filter(|path| !before.folders.contains_key(*path));
        if keep {
            self.journal.keep_setup_files(setup_files.into_iter(), new_folders.cloned());
        } else {
            new_folders.rev().try_for_each(|path| remove_if_spent(root, path))?;
        }
        self.remember(self.journal.setup_files().iter())?;
        Ok(new_files)
    }
}

fn add_file(written: &mut Written, path: &str, on_disk: Option<PathBuf>) {
    let on_disk = on_disk.filter(|_| !path.contains('\0'));
    written.files.extend(on_disk.map(|on_disk| WrittenFile { path: path.to_owned(), on_disk }));
}

impl StageBackend for InPlace {
    fn show(&mut self, _change: &Change, tree: FileTree) -> Result<()> {
        self.save_work()?;
        self.undo_ignored()?;
        let removed = self.journal.remove_setup_files(self.project.folder(), &mut self.rescue)?;
        self.remember(removed.iter())?;
        let step = self.tree.over.reversed().then(&tree.over);
        let wanted: Wanted = step.files().map(|(path, file)| (path.to_owned(), file.after.clone())).collect();
        self.check_ours(wanted.keys())?;
        if let Err(error) = self.place_tree(&wanted, &tree) {
            // The project now holds parts of two trees, so no command may run until the user's is back.
            return self.undo().and(Err(error));
        }
        self.tree = tree;
        for folder in
            folders_inside_out(wanted.iter().filter(|(_, entry)| entry.is_none()).map(|(path, _)| path))
        {
            if !self.tree.needs_folder(folder) && !self.journal.was_bare_folder(folder) {
                remove_if_spent(self.project.folder(), folder)?;
            }
        }
        Ok(())
    }

    fn start(&mut self) -> Result<View> {
        self.before = self.list()?;
        let mut moved = self.project.moved_among(&self.before.files);
        // A file that someone added is left alone, and `Project::moved` reports it.
        moved.retain(|path| self.tree.owns(path));
        self.check_ours(moved.iter())?;
        wait_until_settled(self.before.files.values().chain(self.before.ignored.values()));
        self.watch_ignored(&self.before.outermost_ignored.clone())?;
        let settings = GitSettings::save(&self.project.scanned().repositories, &self.included)?;
        self.guard_runs()?;
        self.journal.set_command(Some(settings))?;
        Ok(view_of(self.project.folder(), &self.project))
    }

    fn settle(&mut self, keep_new_files: bool) -> Result<(Written, Vec<String>)> {
        let mut written = Written::default();
        let settings = self.journal.command().map(|settings| {
            settings.check_folders().and_then(|()| settings.restore(self.project.root(), &mut self.rescue))
        });
        let after = self.list_after();
        // The stored runs go back whatever else has failed, since the run's next event is written among them.
        let new_holders = after.iter().flat_map(|after| holders_among(&after.reserved));
        let own_files =
            RunGuard::restore(self.project.folder(), self.journal.folder(), new_holders, &mut self.rescue);
        written.git_settings = settings.transpose()?.unwrap_or_default();
        let (after, own_files) = (after?, own_files?);
        self.record_ignored(&after.outermost_ignored, &after)?;
        for (path, _) in
            after.ignored.iter().filter(|(path, stat)| self.before.ignored.get(*path) != Some(stat))
        {
            add_file(&mut written, path, Some(self.project.folder().path_of(path)));
        }
        if let Some(ignored) = &self.ignored {
            let paths = written.files.iter().map(|file| &file.path);
            written.overwritten = paths.filter(|path| ignored.was_overwritten(path)).cloned().collect();
        }
        let wanted = self.find_altered(&after, &mut written)?;
        let new_files = self.clear_new(&after, keep_new_files, &mut written)?;
        self.place(&wanted)?;
        let root = self.project.folder();
        for (path, before) in
            self.before.folders.iter().filter(|(path, _)| !after.folders.contains_key(*path))
        {
            root.make(path)?;
            root.try_set_owner(path, before);
            root.set_permissions(path, before.permissions())?;
        }
        self.journal.set_command(None)?;
        if own_files.is_empty() {
            Ok((written, new_files))
        } else {
            Err(TreeError::RunChanged { paths: own_files })
        }
    }

    fn remove_ignored(&mut self, paths: &[String]) -> Result<()> {
        let Some(ignored) = &mut self.ignored else { return Ok(()) };
        ignored.remove(self.project.folder(), paths, &mut self.rescue)
    }

    fn edit(&mut self, checkpoint: &Change, tree: &FileTree) -> Result<View> {
        self.save_work()?;
        // A repairer can take minutes, so the user gets their own files back meanwhile.
        self.undo_ignored()?;
        self.undo()?;
        self.copy.edit(checkpoint, tree)
    }

    fn edited(&mut self, tree: &FileTree) -> Result<(Folder, Vec<String>)> {
        let (folder, paths) = self.copy.edited(tree)?;
        if self.shared_build_output {
            // The repairer may have built its versions into the output that the project uses.
            let built: BTreeSet<_> =
                paths.iter().map(String::as_str).chain(tree.over.files().map(|(p, _)| p)).collect();
            let own = built.into_iter().filter(|path| self.tree.owns(path));
            let wanted =
                own.map(|path| Ok((path.to_owned(), self.tree.read(path)?))).collect::<Result<Wanted>>()?;
            self.check_ours(wanted.keys())?;
            self.place(&wanted)?;
        }
        Ok((folder, paths))
    }

    fn close(&mut self) -> Result<Vec<Rescued>> {
        if std::mem::replace(&mut self.closed, true) {
            return Ok(Vec::new());
        }
        self.copy.close()?;
        self.project.writes().staged = false;
        let root = self.project.folder();
        let ignored =
            self.ignored.as_mut().map_or(Ok(()), |ignored| ignored.undo_last(root, &mut self.rescue));
        // The project's own files must come back even if the ignored ones cannot.
        self.undo()?;
        ignored?;
        // A command that could not be settled is left for the next run to look into.
        if self.journal.command().is_none() {
            self.journal.end_restored(self.project.state(), &self.rescue)?;
        }
        Ok(std::mem::take(&mut self.rescue.rescued))
    }
}
