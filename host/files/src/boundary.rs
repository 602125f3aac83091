//! Where a path may lead, by who named it.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::folder::{Folder, split};
use crate::{read_file, refused, refused_link};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The edge of a project.
///
/// A path that the project names must stay inside it, or be granted. A path that a person *gave* may lead
/// anywhere, and outside the project it may be a pipe or a device. For both, a link in the project is followed
/// only for reading, and only if the path ends among the project's files.
///
/// A path is first resolved by these rules. What remains has no link, and inside the project it is opened through
/// a [`Folder`], so a link that appears in between is refused too.
#[derive(Clone, Debug)]
pub struct Boundary {
    root: PathBuf,
    /// What relative paths start from.
    dir: PathBuf,
    /// The folders in which a link may have been planted.
    untrusted: Vec<PathBuf>,
    granted: Vec<PathBuf>,
    given: Vec<PathBuf>,
}

impl Boundary {
    /// The boundary of the project at `root`, for paths from `dir`. The paths of those two are trusted.
    pub fn new(root: &Path, dir: &Path) -> Self {
        let real = |path: &Path| {
            path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
        };
        let boundary = Self {
            root: real(root),
            dir: real(dir),
            untrusted: Vec::new(),
            granted: Vec::new(),
            given: Vec::new(),
        };
        let root = boundary.root.clone();
        boundary.distrusting([root])
    }

    /// The project's root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Lets the project name these files, and those in these folders.
    #[must_use]
    pub fn granting(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let real: Vec<_> = paths.into_iter().filter_map(|path| self.resolve(path.as_ref()).ok()).collect();
        self.granted.extend(real);
        self
    }

    /// Has [`Self::read`] take these very paths as given by a person.
    #[must_use]
    pub fn giving(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.given.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Counts the links in these folders as planted, as those in the project are.
    #[must_use]
    pub fn distrusting(mut self, folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let real: Vec<_> = folders.into_iter().filter_map(|path| self.resolve(path.as_ref()).ok()).collect();
        // A container often starts in `/`, whose links, such as /dev/stdout, are the system's.
        self.untrusted.extend(real.into_iter().filter(|folder| folder.parent().is_some()));
        self
    }

    /// Where a path leads for reading.
    pub fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        match self.walk(path)? {
            (real, Some(link)) if !self.holds(&real) => Err(refused_link(&link)),
            (real, _) => Ok(real),
        }
    }

    /// Where a path leads for writing.
    pub fn resolve_to_write(&self, path: &Path) -> io::Result<PathBuf> {
        match self.walk(path)? {
            (_, Some(link)) => Err(refused_link(&link)),
            (real, None) => Ok(real),
        }
    }

    /// Where a path that the project names leads, if the project may read there.
    pub fn admit(&self, path: &Path) -> io::Result<PathBuf> {
        let real = self.resolve(path)?;
        if self.holds(&real) || self.granted.iter().any(|granted| real.starts_with(granted)) {
            return Ok(real);
        }
        Err(refused(format!(
            "it is outside the project's files; move it among them, or grant it with `--read {}`",
            real.display()
        )))
    }

    /// Reads a regular file of at most `most` bytes that the project names.
    pub fn read(&self, path: impl AsRef<Path>, most: usize) -> io::Result<Vec<u8>> {
        let path = path.as_ref();
        if self.given.iter().any(|given| given == path) {
            return self.read_given(path, most);
        }
        let real = self.admit(path)?;
        let top = Path::new("/");
        let (folder, name) = match self.in_untrusted(&real)? {
            Some(found) => found,
            None => (Folder::open(top)?, real.strip_prefix(top).unwrap_or(&real)),
        };
        folder.read(name, most)
    }

    /// Opens for reading a file that a person gave.
    pub fn open_given(&self, path: &Path) -> io::Result<File> {
        let real = self.resolve(path)?;
        match self.in_untrusted(&real)? {
            Some((folder, name)) => folder.file(name),
            None => File::open(&real),
        }
    }

    /// Reads a file of at most `most` bytes that a person gave.
    pub fn read_given(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        read_file(self.open_given(path)?, most)
    }

    /// Opens for writing a file that a person gave, and empties it unless it `appends`. The file and its folder
    /// are made if need be.
    pub fn create_given(&self, path: &Path, appends: bool) -> io::Result<File> {
        let real = self.resolve_to_write(path)?;
        match self.in_untrusted(&real)? {
            Some((folder, name)) if appends => folder.append(name),
            Some((folder, name)) => folder.create(name),
            None => {
                fs::create_dir_all(split(&real)?.0)?;
                File::options().create(true).write(true).append(appends).truncate(!appends).open(&real)
            }
        }
    }

    /// Opens a folder that a person gave, for reading.
    pub fn folder_given(&self, path: &Path) -> io::Result<Folder> {
        let real = self.resolve(path)?;
        match self.in_untrusted(&real)? {
            Some((folder, name)) => folder.folder(name),
            None => Folder::open(&real),
        }
    }

    /// Opens a folder that a person gave, for writing, and makes it if need be.
    pub fn make_folder_given(&self, path: &Path) -> io::Result<Folder> {
        let real = self.resolve_to_write(path)?;
        match self.in_untrusted(&real)? {
            Some((folder, name)) => folder.make_folder(name),
            None => fs::create_dir_all(&real).and_then(|()| Folder::open(&real)),
        }
    }

    /// Whether `real` is among the project's files. Git's folder is not: in CI it often holds a token.
    fn holds(&self, real: &Path) -> bool {
        real.strip_prefix(&self.root)
            .is_ok_and(|name| !name.iter().any(|part| part.eq_ignore_ascii_case(".git")))
    }

    /// The untrusted folder that `real` is beneath, if any, and its name there.
    fn in_untrusted<'a>(&self, real: &'a Path) -> io::Result<Option<(Folder, &'a Path)>> {
        let holder = self.untrusted.iter().find_map(|folder| {
            let name = real.strip_prefix(folder).ok().filter(|name| !name.as_os_str().is_empty())?;
            Some((folder, name))
        });
        holder.map(|(folder, name)| Ok((Folder::open(folder)?, name))).transpose()
    }

    /// Follows a path as the kernel would, also past a name that does not exist yet. Gives where it ends, and the
    /// first link on the way that may have been planted.
    fn walk(&self, path: &Path) -> io::Result<(PathBuf, Option<PathBuf>)> {
        let (mut real, mut ahead) = (self.dir.clone(), path.to_owned());
        let (mut links, mut planted) = (0, None);
        loop {
            let mut parts = ahead.components();
            let Some(part) = parts.next() else { return Ok((real, planted)) };
            let mut rest = parts.as_path().to_owned();
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                part => real.push(part),
            }
            let is_end = rest.as_os_str().is_empty();
            if let Ok(target) = fs::read_link(&real)
                && !(is_end && is_descriptor(&real))
            {
                links += 1;
                if links > MAX_LINKS {
                    return Err(io::Error::other("its links lead in a circle"));
                }
                if planted.is_none() && self.untrusted.iter().any(|folder| real.starts_with(folder)) {
                    planted = Some(real.clone());
                }
                real.pop();
                rest = target.join(rest);
            }
            ahead = rest;
        }
    }
}

/// Whether `link` stands for an open file, as /dev/stdout and a shell's `<(...)` do in the end. Its text, such as
/// `pipe:[7]`, is no path, and only the kernel can follow it.
fn is_descriptor(link: &Path) -> bool {
    link.starts_with("/proc") && link.parent().is_some_and(|folder| folder.ends_with("fd"))
}
