//! The scratch copy that a repairer edits when there is no overlay.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use mendgate_diff::{Entry, Mode};

use super::view_of;
use crate::error::Result;
use crate::folder::{Folder, split};
use crate::ignored::{Inventory, bytecode_folder};
use crate::scan::{Ahead, Extent, Guide, Stats, scan};
use crate::stamps::{Stamps, wait_until_settled};
use crate::stat::Kind;
use crate::state::Scratch;
use crate::tree::FileTree;
use crate::write::{Wanted, check_room, folders_inside_out, remove_if_spent, write_all};
use crate::{Project, TreeError, View};

#[derive(Debug)]
pub(super) struct RepairCopy {
    root: Folder,
    tree: FileTree,
    stamps: Stamps,
    /// The files as they were written.
    written: Stats,
    /// What the copy links to, in the project and its repository.
    reads: Vec<PathBuf>,
    _scratch: Scratch,
}

impl RepairCopy {
    pub fn make(tree: &FileTree) -> Result<Self> {
        let project = &tree.project;
        let scratch = project.state().scratch()?;
        // Some tools take a project's name from its folder's.
        let name = project.root().file_name().and_then(|name| name.to_str()).unwrap_or("project");
        let root = scratch.folder().make(name)?;
        root.make(project.prefix())?;
        let mut linked: Vec<_> = tree.rules().dependencies.iter().map(String::as_str).collect();
        for path in tree.files() {
            let (parent, name) = split(path);
            match tree.read(path) {
                Ok(Some(entry)) => root.make(parent)?.write(name, &entry, tree.stat(path))?,
                Ok(None) | Err(TreeError::Unsupported { .. }) => linked.push(path),
                Err(error) => return Err(error),
            }
        }
        let mut reads = link_into_project(&root, tree, linked)?;
        reads.extend(borrow_history(&root, project)?);
        let written = settled_files(&root, tree)?;
        Ok(Self { root, tree: tree.clone(), stamps: Stamps::default(), written, reads, _scratch: scratch })
    }

    /// Makes the copy show `tree`, writing only what differs. Of an earlier repairer's ignored files,
    /// only compiler output stays.
    pub fn refresh(&mut self, tree: &FileTree) -> Result<()> {
        if Folder::open(self.root.path())?.stat("")?.map(|stat| stat.inode)
            != self.root.stat("")?.map(|stat| stat.inode)
        {
            return Err(TreeError::moved("."));
        }
        self.remove_ignored_data()?;
        let step = self.tree.over.reversed().then(&tree.over);
        let mut wanted = Wanted::new();
        for path in
            self.edited(&self.tree)?.1.into_iter().chain(step.files().map(|(path, _)| path.to_owned()))
        {
            for stat in self.written.get(&path).into_iter().chain(&self.root.stat(&path)?) {
                self.stamps.saw(&path, stat);
            }
            let entry = tree.read(&path)?;
            wanted.insert(path, entry);
        }
        check_room(&self.root, &wanted)?;
        write_all(&self.root, &wanted, |path| tree.stat(path).copied(), &mut self.stamps)?;
        for folder in folders_inside_out(wanted.keys()).filter(|folder| !tree.needs_folder(folder)) {
            remove_if_spent(&self.root, folder)?;
        }
        self.root.make(tree.project.prefix())?;
        borrow_history(&self.root, &tree.project)?;
        link_into_project(&self.root, tree, tree.rules().dependencies.iter().map(String::as_str).collect())?;
        self.written = settled_files(&self.root, tree)?;
        self.tree = tree.clone();
        Ok(())
    }

    fn remove_ignored_data(&self) -> Result<()> {
        let listing = scan(&self.root, &mut self.tree.clone(), Extent::Scratch, Ahead::new())?;
        let inventory = Inventory::take(&self.root, &listing.outermost_ignored, self.tree.rules())?;
        let mut data = inventory.data.clone();
        data.retain(|_, stat| !inventory.is_from_build_script(stat));
        for folder in data.keys().filter_map(|path| bytecode_folder(path)) {
            self.root.remove_all(&folder)?;
        }
        for (path, stat) in data.iter().rev() {
            if stat.kind() == Kind::Folder {
                remove_if_spent(&self.root, path)
            } else {
                self.root.remove_file(path)
            }?;
        }
        let mut new_folders = listing.folders.keys().rev().filter(|folder| !self.tree.needs_folder(folder));
        new_folders.try_for_each(|folder| remove_if_spent(&self.root, folder))
    }

    pub fn view(&self, project: &Project) -> View {
        View { reads: self.reads.clone(), ..view_of(&self.root, project) }
    }

    /// The copy, and each path in it that is not as it was written.
    pub fn edited(&self, tree: &FileTree) -> Result<(Folder, Vec<String>)> {
        let now = scan(&self.root, &mut tree.clone(), Extent::Scratch, Ahead::new())?.files;
        let changed =
            now.iter().filter(|(path, stat)| self.written.get(*path) != Some(stat)).map(|(path, _)| path);
        let paths =
            changed.chain(self.written.keys().filter(|path| !now.contains_key(*path))).cloned().collect();
        // From the open handle: the repairer could have put a link at the copy's path.
        let root = self.root.find("")?.ok_or_else(|| TreeError::moved("."))?;
        Ok((root, paths))
    }
}

/// Makes each of `paths` in the copy a link to the project's, where there is room, and gives the targets.
fn link_into_project(root: &Folder, tree: &FileTree, paths: Vec<&str>) -> Result<Vec<PathBuf>> {
    let mut targets = Vec::new();
    for path in paths {
        let (parent, name) = split(path);
        let real = tree.project.folder().path_of(path);
        if root.stat(path)?.is_none() && !mendgate_diff::folders_of(path).any(|folder| tree.owns(folder)) {
            root.make(parent)?.write(name, &link_to(&real), None)?;
            targets.push(real);
        }
    }
    Ok(targets)
}

fn settled_files(root: &Folder, tree: &FileTree) -> Result<Stats> {
    let files = scan(root, &mut tree.clone(), Extent::Own, Ahead::new())?.files;
    wait_until_settled(files.values());
    Ok(files)
}

fn link_to(target: &Path) -> Entry {
    Entry { bytes: target.as_os_str().as_bytes().into(), mode: Mode::Symlink }
}

/// Gives the copy a repository of its own that reads the project's objects, since agents expect
/// `git diff` and `git log` to work. Nothing committed there reaches the project. Gives the objects' folder.
fn borrow_history(root: &Folder, project: &Project) -> Result<Option<PathBuf>> {
    root.remove_all(".git")?;
    let Some((repository, commit)) = project.scanned().repositories.top().zip(project.commit()) else {
        return Ok(None);
    };
    let common = Folder::open(&repository.location.common_dir)?;
    let git_dir = root.make(".git")?;
    let config = if commit.len() == 64 {
        "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
    } else {
        "[core]\nrepositoryformatversion = 0\n"
    };
    git_dir.write("config", &Entry::file(config), None)?;
    git_dir.write("HEAD", &Entry::file("ref: refs/heads/repair\n"), None)?;
    git_dir.make("refs/heads")?.write("repair", &Entry::file(format!("{commit}\n")), None)?;
    let objects = [common.path_of("objects").as_os_str().as_bytes(), b"\n"].concat();
    git_dir.make("objects/info")?.write("alternates", &Entry::file(objects), None)?;
    if let Some(shallow) = common.read_entry("shallow")? {
        git_dir.write("shallow", &shallow, None)?;
    }
    // Without an index git calls every file new, which is no reason to stop a repair.
    let _ = repository.git.at(root.path()).run(&["read-tree", commit]);
    Ok(Some(common.path_of("objects")))
}
