//! A handle of a folder whose content someone else may have made.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, OpenOptions};

use crate::{read_file, refused, refused_link};

/// An open folder. A name given to it is a relative path with no `..`, on which no link is followed, and a file
/// that it opens is a regular one.
#[derive(Debug)]
pub struct Folder {
    dir: Dir,
    path: PathBuf,
}

impl Folder {
    /// Opens a folder whose own path is trusted.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { dir: Dir::open_ambient_dir(path, cap_std::ambient_authority())?, path: path.to_owned() })
    }

    /// The path by which it was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens a folder beneath this one.
    pub fn folder(&self, name: impl AsRef<Path>) -> io::Result<Self> {
        self.descend(name.as_ref(), false)
    }

    /// Opens a folder beneath this one, and makes it if need be.
    pub fn make_folder(&self, name: impl AsRef<Path>) -> io::Result<Self> {
        self.descend(name.as_ref(), true)
    }

    /// Makes a folder, and fails with `AlreadyExists` if anything has its name.
    pub fn new_folder(&self, name: impl AsRef<Path>) -> io::Result<Self> {
        let (holder, name) = self.holder(name.as_ref(), true)?;
        holder.dir.create_dir(name)?;
        holder.folder(name)
    }

    /// The names in this folder, in no order.
    pub fn names(&self) -> io::Result<impl Iterator<Item = OsString> + use<>> {
        Ok(self.dir.entries()?.map_while(Result::ok).map(|entry| entry.file_name()))
    }

    /// Whether anything has this name, even a link that leads nowhere.
    pub fn exists(&self, name: impl AsRef<Path>) -> bool {
        self.holder(name.as_ref(), false).and_then(|(holder, name)| holder.dir.symlink_metadata(name)).is_ok()
    }

    /// Opens a file for reading.
    pub fn file(&self, name: impl AsRef<Path>) -> io::Result<File> {
        let (holder, name) = self.holder(name.as_ref(), false)?;
        holder.regular(name, OpenOptions::new().read(true))
    }

    /// Reads a file of at most `most` bytes.
    pub fn read(&self, name: impl AsRef<Path>, most: usize) -> io::Result<Vec<u8>> {
        read_file(self.file(name)?, most)
    }

    /// Opens a file to add to its end. The file and its folder are made if need be.
    pub fn append(&self, name: impl AsRef<Path>) -> io::Result<File> {
        let (holder, name) = self.holder(name.as_ref(), true)?;
        holder.regular(name, OpenOptions::new().create(true).append(true))
    }

    /// Opens a file for writing, and empties it. The file and its folder are made if need be.
    pub fn create(&self, name: impl AsRef<Path>) -> io::Result<File> {
        let (holder, name) = self.holder(name.as_ref(), true)?;
        holder.regular(name, OpenOptions::new().create(true).write(true).truncate(true))
    }

    /// Makes a file, and fails with `AlreadyExists` if anything has its name.
    pub fn create_new(&self, name: impl AsRef<Path>) -> io::Result<File> {
        let (holder, name) = self.holder(name.as_ref(), true)?;
        Ok(holder.dir.open_with(name, OpenOptions::new().write(true).create_new(true))?.into_std())
    }

    /// Writes a file that nobody reads meanwhile.
    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.create(name)?.write_all(bytes.as_ref())
    }

    /// Puts a file in place of whatever has its name, whole or not at all.
    pub fn replace(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let (holder, name) = self.holder(name.as_ref(), true)?;
        let (draft, mut file) = loop {
            let draft = format!(".{}-{}.partial", std::process::id(), DRAFTS.fetch_add(1, Ordering::Relaxed));
            match holder.create_new(&draft) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                made => break (draft, made?),
            }
        };
        let written = file.write_all(bytes.as_ref());
        written
            .and_then(|()| holder.dir.rename(&draft, &holder.dir, name))
            .inspect_err(|_| drop(holder.dir.remove_file(&draft)))
    }

    /// Gives the file of this name in `other` the same name here. Its folder is made if need be.
    pub fn hard_link(&self, name: impl AsRef<Path>, other: &Self) -> io::Result<()> {
        let (from, _) = other.holder(name.as_ref(), false)?;
        let (to, name) = self.holder(name.as_ref(), true)?;
        from.dir.hard_link(name, &to.dir, name)
    }

    /// Removes a file, or a link and not its target.
    pub fn remove_file(&self, name: impl AsRef<Path>) -> io::Result<()> {
        let (holder, name) = self.holder(name.as_ref(), false)?;
        holder.dir.remove_file(name)
    }

    /// Removes a folder with all that is in it.
    pub fn remove_dir_all(&self, name: impl AsRef<Path>) -> io::Result<()> {
        let (holder, name) = self.holder(name.as_ref(), false)?;
        holder.dir.remove_dir_all(name)
    }

    fn holder<'a>(&self, path: &'a Path, makes: bool) -> io::Result<(Self, &'a OsStr)> {
        let (folder, name) = split(path)?;
        Ok((self.descend(folder, makes)?, name))
    }

    /// Goes down one name at a time, since a request not to follow a link covers only a path's last name.
    fn descend(&self, path: &Path, makes: bool) -> io::Result<Self> {
        let mut here = Self { dir: self.dir.try_clone()?, path: self.path.clone() };
        for part in path.components().filter(|part| *part != Component::CurDir) {
            let Component::Normal(name) = part else {
                return Err(refused(format!("{} leads out of {}", path.display(), self.path.display())));
            };
            let open = || here.dir.open_dir_nofollow(name);
            let opened = match open() {
                // Another process may make the same folder at the same moment.
                Err(error) if makes && error.kind() == io::ErrorKind::NotFound => {
                    match here.dir.create_dir(name) {
                        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
                        _ => open(),
                    }
                }
                opened => opened,
            };
            let dir = opened.map_err(|error| match here.dir.symlink_metadata(name) {
                Ok(found) if found.is_symlink() => refused_link(&here.path.join(name)),
                _ => error,
            })?;
            here = Self { dir, path: here.path.join(name) };
        }
        Ok(here)
    }

    /// Opening a pipe would wait for its other end, so nothing is waited for, and the open file is asked its kind.
    fn regular(&self, name: &OsStr, options: &mut OpenOptions) -> io::Result<File> {
        let irregular = || io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file");
        let opened = self.dir.open_with(name, options.follow(FollowSymlinks::No).nonblock(true));
        let file = opened.map_err(|error| match self.dir.symlink_metadata(name) {
            Ok(found) if found.is_symlink() => refused_link(&self.path.join(name)),
            Ok(found) if !found.is_file() => irregular(),
            _ => error,
        })?;
        if file.metadata()?.is_file() { Ok(file.into_std()) } else { Err(irregular()) }
    }
}

/// A path's folder and its last name.
pub(crate) fn split(path: &Path) -> io::Result<(&Path, &OsStr)> {
    let nameless = || io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file");
    path.parent().zip(path.file_name()).ok_or_else(nameless)
}
