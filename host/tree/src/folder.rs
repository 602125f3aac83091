//! An open folder. Paths below it are walked one name at a time, so no link is ever followed.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use mendgate_diff::{Entry, MAX_FILE_BYTES, Mode};
use rustix::fs::{AtFlags, OFlags, Timespec, Timestamps};
use rustix::io::Errno;

use crate::TreeError;
use crate::error::{Doing, Result};
use crate::stat::{Kind, Stat};

#[derive(Debug)]
pub(crate) struct Folder {
    dir: Dir,
    path: PathBuf,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        // Opened again because cap-std's own handle cannot be locked or synced.
        let dir = Dir::open_ambient_dir(path, ambient_authority()).doing("open", path)?;
        let dir = open_at(&dir, ".".as_ref(), OFlags::DIRECTORY, 0).doing("open", path)?;
        Ok(Self { dir: Dir::from_std_file(dir), path: path.to_owned() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn path_of(&self, path: &str) -> PathBuf {
        if path.is_empty() { self.path.clone() } else { self.path.join(decode(path)) }
    }

    /// The folder at `path`, if real folders lead to it.
    pub fn find(&self, path: &str) -> Result<Option<Folder>> {
        let mut found: Option<Dir> = None;
        for name in path.split('/').map(|name| if name.is_empty() { "." } else { name }) {
            match open_at(found.as_ref().unwrap_or(&self.dir), &decode(name), OFlags::DIRECTORY, 0) {
                Ok(dir) => found = Some(Dir::from_std_file(dir)),
                Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => return Ok(None),
                Err(error) => return Err(error).doing("open", self.path_of(path)),
            }
        }
        Ok(found.map(|dir| Folder { dir, path: self.path_of(path) }))
    }

    /// The folder at `path`, made along with its parents if need be.
    pub fn make(&self, path: &str) -> Result<Folder> {
        if let Some(found) = self.find(path)? {
            return Ok(found);
        }
        let (parent, name) = split(path);
        let parent = self.make(parent)?;
        let made = parent.dir.create_dir(decode(name));
        match parent.find(name)? {
            Some(found) => Ok(found),
            None => made.and(Err(ErrorKind::NotFound.into())).doing("make", self.path_of(path)),
        }
    }

    /// Runs `act` on the last name of `path` in its folder. `None` if either is not there.
    fn at<T>(
        &self,
        path: &str,
        action: &'static str,
        act: impl FnOnce(&Dir, &OsStr) -> io::Result<T>,
    ) -> Result<Option<T>> {
        let (parent, name) = split(path);
        let name = decode(if name.is_empty() { "." } else { name });
        let done = if parent.is_empty() {
            act(&self.dir, &name)
        } else {
            let Some(parent) = self.find(parent)? else { return Ok(None) };
            act(&parent.dir, &name)
        };
        match done {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).doing(action, self.path_of(path)),
        }
    }

    pub fn stat(&self, path: &str) -> Result<Option<Stat>> {
        self.at(path, "inspect", |dir, name| Ok(Stat::from(&dir.symlink_metadata(name)?)))
    }

    /// What is in this folder, in no order.
    pub fn list(&self) -> Result<Vec<(String, Stat)>> {
        let entries = || -> io::Result<_> {
            let mut found = Vec::new();
            for entry in self.dir.entries()? {
                let entry = entry?;
                match entry.metadata() {
                    Ok(metadata) => found.push((encode(entry.file_name().into_vec()), Stat::from(&metadata))),
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    Err(error) => return Err(error),
                }
            }
            Ok(found)
        };
        entries().doing("list", &self.path)
    }

    /// Opens a file to read. It does not wait on a pipe that has taken the file's place.
    pub fn open_file(&self, path: &str) -> Result<Option<File>> {
        self.at(path, "read", |dir, name| Ok(open_at(dir, name, OFlags::NONBLOCK, 0)?))
    }

    /// The file or link at `path`, and its state once it has been read. `None` for anything else.
    pub fn read(&self, path: &str) -> Result<Option<(Entry, Stat)>> {
        let read = self.at(path, "read", |dir, name| {
            let stat = Stat::from(&dir.symlink_metadata(name)?);
            let mut bytes = Vec::new();
            match stat.kind() {
                Kind::Link => bytes = dir.read_link_contents(name)?.into_os_string().into_vec(),
                Kind::File if !stat.is_too_large() => {
                    bytes.reserve_exact(stat.size as usize + 1);
                    let file = open_at(dir, name, OFlags::NONBLOCK, 0)?;
                    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
                }
                _ => {}
            }
            Ok((bytes, Stat::from(&dir.symlink_metadata(name)?)))
        })?;
        match read {
            Some((_, stat)) if stat.is_too_large() => Err(TreeError::too_large(path)),
            Some((bytes, stat)) => {
                Ok(stat.git_mode().map(|mode| (Entry { bytes: bytes.into(), mode }, stat)))
            }
            None => Ok(None),
        }
    }

    pub fn read_entry(&self, path: &str) -> Result<Option<Entry>> {
        Ok(self.read(path)?.map(|(entry, _)| entry))
    }

    /// Makes a file that is not there yet, with `permissions` less the umask.
    pub fn create(&self, path: &str, permissions: u32) -> Result<File> {
        let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL;
        self.at(path, "write", |dir, name| Ok(open_at(dir, name, flags, permissions)?))?
            .ok_or(ErrorKind::NotFound)
            .doing("write", self.path_of(path))
    }

    /// Writes a file or link that is not there yet, with the permissions of the one that it is `like`.
    pub fn write(&self, path: &str, entry: &Entry, like: Option<&Stat>) -> Result<()> {
        if entry.mode == Mode::Symlink {
            let target = OsStr::from_bytes(&entry.bytes);
            return self.at(path, "write", |dir, name| dir.symlink_contents(target, name)).map(drop);
        }
        let like = like.filter(|like| like.kind() == Kind::File);
        let usual = if entry.mode == Mode::Executable { 0o777 } else { 0o666 };
        let mut file = self.create(path, if like.is_some() { 0o600 } else { usual })?;
        file.write_all(&entry.bytes).doing("write", self.path_of(path))?;
        match like {
            Some(like) => {
                set_permissions(&file, like.permissions_as(entry.mode)).doing("write", self.path_of(path))
            }
            None => Ok(()),
        }
    }

    pub fn set_modified(&self, path: &str, time: SystemTime) -> Result<()> {
        let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        let time = Timespec { tv_sec: since.as_secs() as _, tv_nsec: since.subsec_nanos() as _ };
        let times = Timestamps { last_access: time, last_modification: time };
        self.at(path, "stamp", |dir, name| {
            Ok(rustix::fs::utimensat(dir, name, &times, AtFlags::SYMLINK_NOFOLLOW)?)
        })
        .map(drop)
    }

    /// Sets the permissions of a file or folder. A link is left alone.
    pub fn set_permissions(&self, path: &str, permissions: u32) -> Result<()> {
        self.at(path, "change the mode of", |dir, name| {
            if dir.symlink_metadata(name)?.is_symlink() {
                return Ok(());
            }
            Ok(rustix::fs::chmodat(dir, name, raw_mode(permissions), AtFlags::empty())?)
        })
        .map(drop)
    }

    /// Gives `path` the owner of `like`, as far as this user may.
    pub fn try_set_owner(&self, path: &str, like: &Stat) {
        let (user, group) = (rustix::fs::Uid::from_raw(like.user), rustix::fs::Gid::from_raw(like.group));
        let _ = self.at(path, "change the owner of", |dir, name| {
            Ok(rustix::fs::chownat(dir, name, Some(user), Some(group), AtFlags::SYMLINK_NOFOLLOW)?)
        });
    }

    pub fn rename(&self, from: &str, target: &Folder, name: &str) -> Result<()> {
        self.at(from, "move", |dir, old| dir.rename(old, &target.dir, decode(name)))?
            .ok_or(ErrorKind::NotFound)
            .doing("move", self.path_of(from))
    }

    pub fn remove_file(&self, path: &str) -> Result<()> {
        self.at(path, "remove", |dir, name| dir.remove_file(name)).map(drop)
    }

    /// Removes a folder if it is empty, and says whether it did.
    pub fn remove_if_empty(&self, path: &str) -> bool {
        matches!(self.at(path, "remove", |dir, name| dir.remove_dir(name)), Ok(Some(())))
    }

    /// Removes whatever is at `path`, however deep it is and whatever its permissions.
    pub fn remove_all(&self, path: &str) -> Result<()> {
        match self.stat(path)?.map(|stat| stat.kind()) {
            None => return Ok(()),
            Some(Kind::Folder) => self.set_permissions(path, 0o700)?,
            Some(_) => return self.remove_file(path),
        }
        if let Some(top) = self.find(path)? {
            while !top.empty(&top, 0)? {}
        }
        self.at(path, "remove", |dir, name| dir.remove_dir(name)).map(drop)
    }

    /// Empties this folder, and says whether that is all. What lies too deep to hold open moves up to `top`.
    fn empty(&self, top: &Folder, depth: usize) -> Result<bool> {
        let mut done = true;
        for (name, stat) in self.list()? {
            if stat.kind() != Kind::Folder {
                self.remove_file(&name)?;
                continue;
            }
            if stat.permissions() & 0o700 != 0o700 {
                self.set_permissions(&name, 0o700)?;
            }
            if depth == 32 {
                self.rename(&name, top, &format!(".deep-{}", stat.inode))?;
                done = false;
            } else if let Some(child) = self.find(&name)? {
                done &= child.empty(top, depth + 1)?;
                self.at(&name, "remove", |dir, name| dir.remove_dir(name))?;
            }
        }
        Ok(done)
    }

    /// Waits until the file at `path`, and its name, would survive a power cut.
    pub fn sync_file(&self, path: &str) -> Result<()> {
        if self.stat(path)?.is_some_and(|stat| stat.kind() == Kind::File && stat.permissions() & 0o400 != 0)
            && let Some(file) = self.open_file(path)?
        {
            file.sync_all().doing("write", self.path_of(path))?;
        }
        self.find(split(path).0)?.map_or(Ok(()), |folder| folder.sync())
    }

    pub fn sync(&self) -> Result<()> {
        rustix::fs::fsync(&self.dir).doing("write", &self.path)
    }
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.dir.as_fd()
    }
}

fn open_at(dir: &Dir, name: &OsStr, flags: OFlags, permissions: u32) -> rustix::io::Result<File> {
    if name == ".." {
        return Err(Errno::INVAL);
    }
    rustix::fs::openat(dir, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, raw_mode(permissions))
        .map(File::from)
}

fn set_permissions(file: &File, permissions: u32) -> rustix::io::Result<()> {
    rustix::fs::fchmod(file, raw_mode(permissions))
}

fn raw_mode(permissions: u32) -> rustix::fs::Mode {
    rustix::fs::Mode::from_raw_mode(permissions as _)
}

/// A path's folder, empty at the top, and its last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

/// The bounds of the paths below `folder`. `0` is the character after `/`.
pub(crate) fn below(folder: &str) -> std::ops::Range<String> {
    format!("{folder}/")..format!("{folder}0")
}

/// A name as text. A byte that is not UTF-8 becomes a NUL and two hex digits, which no change accepts.
pub(crate) fn encode(name: Vec<u8>) -> String {
    String::from_utf8(name).unwrap_or_else(|error| {
        let mut text = String::new();
        for chunk in error.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|byte| format!("\0{byte:02x}")));
        }
        text
    })
}

pub(crate) fn decode(name: &str) -> Cow<'_, OsStr> {
    let Some((first, rest)) = name.split_once('\0') else { return Cow::Borrowed(name.as_ref()) };
    let mut bytes = first.as_bytes().to_vec();
    for part in rest.split('\0') {
        let (digits, tail) = part.split_at_checked(2).unwrap_or(("", part));
        // Only a byte past ASCII is ever encoded, so none can become a `/` or a `.`.
        bytes.push(u8::from_str_radix(digits, 16).ok().filter(|byte| !byte.is_ascii()).unwrap_or(0));
        bytes.extend(tail.bytes());
    }
    Cow::Owned(OsString::from_vec(bytes))
}
