//! One run's folder. Every access goes through its handle, so no link inside can lead out of it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};
use mendgate_engine::{Event, Fault, Record, Store, codes};

use super::io_fault;
use super::log::{EVENTS, Log};
use crate::sync::lock;

const BLOBS: &str = "blobs";

#[derive(Debug)]
pub(crate) struct RunFolder {
    dir: Dir,
    path: PathBuf,
    written: Mutex<Written>,
}

#[derive(Debug, Default)]
struct Written {
    log: Log,
    /// Held, with its lock, by the one process that drives the run.
    file: Option<std::fs::File>,
    unsynced_blobs: Vec<String>,
}

impl RunFolder {
    pub(super) fn create(dir: Dir, path: PathBuf) -> Result<Self, Fault> {
        let folder = Self { dir, path, written: Mutex::default() };
        folder.write(".gitignore", b"*\n")?;
        folder.take_over()
    }

    /// For reading alone. Damage is told by [`Self::damage`].
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let folder = Self::unread(path)?;
        lock(&folder.written).log = folder.read_log()?;
        Ok(folder)
    }

    pub fn open_to_drive(path: &Path) -> Result<Self, Fault> {
        let folder = Self::unread(path)?.take_over()?;
        match folder.damage() {
            Some(damage) => {
                Err(Fault::new(codes::DAMAGED_RUN, format!("{}: {damage}; start a new run", path.display())))
            }
            None => Ok(folder),
        }
    }

    fn unread(path: &Path) -> Result<Self, Fault> {
        let found = path
            .canonicalize()
            .and_then(|path| Ok((Dir::open_ambient_dir(&path, ambient_authority())?, path)));
        let no_run = || {
            Fault::invalid(
                codes::NO_RUN,
                format!(
                    "{} is not a run's folder: it has no {EVENTS}; `mendgate runs` lists the runs",
                    path.display()
                ),
            )
        };
        let (dir, path) = found.ok().filter(|(dir, _)| dir.is_file(EVENTS)).ok_or_else(no_run)?;
        Ok(Self { dir, path, written: Mutex::default() })
    }

    fn read_log(&self) -> Result<Log, Fault> {
        Ok(Log::parse(&self.dir.read(EVENTS).map_err(|error| self.fault("read", EVENTS, &error))?))
    }

    fn take_over(self) -> Result<Self, Fault> {
        let file = self
            .dir
            .open_with(EVENTS, OpenOptions::new().create(true).append(true))
            .map_err(|error| self.fault("open", EVENTS, &error))?;
        let file = file.into_std();
        match file.try_lock() {
            Ok(()) => {}
            Err(std::fs::TryLockError::WouldBlock) => {
                return Err(Fault::new(
                    codes::RUN_BUSY,
                    format!("another process is driving {}; wait for it to end", self.path.display()),
                ));
            }
            Err(std::fs::TryLockError::Error(error)) => return Err(self.fault("lock", EVENTS, &error)),
        }
        *lock(&self.written) =
            Written { log: self.read_log()?, file: Some(file), unsynced_blobs: Vec::new() };
        Ok(self)
    }

    /// Whether a process is driving the run in `path` now.
    pub fn is_driven(path: &Path) -> bool {
        std::fs::File::open(path.join(EVENTS))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock)))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn records(&self) -> Vec<Record> {
        lock(&self.written).log.records.clone()
    }

    pub fn damage(&self) -> Option<String> {
        lock(&self.written).log.damage.clone()
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        self.dir.read(name)
    }

    /// Replaces a file whole, or not at all.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Fault> {
        let partial = format!("{name}.partial");
        let write = || {
            name.rsplit_once('/').map_or(Ok(()), |(folder, _)| self.dir.create_dir_all(folder))?;
            self.dir.write(&partial, bytes)?;
            self.dir.rename(&partial, &self.dir, name)
        };
        write().map_err(|error| {
            self.remove(&partial);
            self.fault("write", name, &error)
        })
    }

    /// Removes a file that no longer applies, if it is there.
    pub fn remove(&self, name: &str) {
        drop(self.dir.remove_file(name));
    }

    fn fault(&self, action: &str, name: &str, error: &io::Error) -> Fault {
        io_fault(action, &self.path.join(name), error)
    }
}

/// The kernel holds every event before it is acted on, which outlasts any kill. These also outlast a power cut,
/// since they stand for money, a person's word or a verdict; losing the others only means running a gate again.
fn is_costly(event: &Event) -> bool {
    matches!(event, Event::Proposed { .. } | Event::Approved { .. } | Event::Finished(_))
}

fn blob(digest: &str) -> Result<String, Fault> {
    let is_digest = digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_digest {
        Ok(format!("{BLOBS}/{digest}"))
    } else {
        Err(Fault::new(codes::DAMAGED_RUN, "an event names a blob that cannot exist"))
    }
}

impl Store for RunFolder {
    fn append(&self, record: &Record) -> Result<(), Fault> {
        let Written { log, file, unsynced_blobs } = &mut *lock(&self.written);
        let mut append = || {
            let mut file = file.as_ref().ok_or_else(|| io::Error::other("the run was opened for reading"))?;
            let (line, chain) = log.line_for(record)?;
            if is_costly(&record.event) {
                unsynced_blobs.drain(..).try_for_each(|name| self.dir.open(name)?.sync_data())?;
            }
            // A kill or a full disk may have left half a line.
            if file.metadata()?.len() != log.length {
                file.set_len(log.length)?;
            }
            file.write_all(line.as_bytes())?;
            if is_costly(&record.event) {
                file.sync_data()?;
            }
            log.push(record.clone(), chain, line.len());
            Ok(())
        };
        append().map_err(|error| self.fault("write", EVENTS, &error))
    }

    fn put(&self, digest: &str, bytes: &[u8]) -> Result<(), Fault> {
        let name = blob(digest)?;
        if !self.dir.metadata(&name).is_ok_and(|there| there.len() == bytes.len() as u64) {
            self.write(&name, bytes)?;
            lock(&self.written).unsynced_blobs.push(name);
        }
        Ok(())
    }

    fn get(&self, digest: &str) -> Result<Vec<u8>, Fault> {
        let name = blob(digest)?;
        self.dir.read(&name).map_err(|error| self.fault("read", &name, &error))
    }
}
