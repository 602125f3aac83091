//! One run's folder. Every access goes through its handle, so no link in it is followed and no pipe is waited on.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use mendgate_engine::{Event, Fault, Record, Store, codes};
use mendgate_files::Folder;

use super::log::{EVENTS, Log};
use super::{MAX_FILE_BYTES, io_fault};
use crate::sync::lock;

const BLOBS: &str = "blobs";

#[derive(Debug)]
pub(crate) struct RunFolder {
    dir: Folder,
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
    pub(super) fn create(dir: Folder) -> Result<Self, Fault> {
        let folder = Self { dir, written: Mutex::default() };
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
        let found = path.canonicalize().and_then(|path| Folder::open(&path));
        let no_run = || {
            Fault::invalid(
                codes::NO_RUN,
                format!(
                    "{} is not a run's folder: it has no {EVENTS}; `mendgate runs` lists the runs",
                    path.display()
                ),
            )
        };
        let dir = found.ok().filter(|dir| dir.exists(EVENTS)).ok_or_else(no_run)?;
        Ok(Self { dir, written: Mutex::default() })
    }

    fn read_log(&self) -> Result<Log, Fault> {
        Ok(Log::parse(&self.read(EVENTS).map_err(|error| self.fault("read", EVENTS, &error))?))
    }

    fn take_over(self) -> Result<Self, Fault> {
        let file = self.dir.append(EVENTS).map_err(|error| self.fault("open", EVENTS, &error))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(std::fs::TryLockError::WouldBlock) => {
                return Err(Fault::new(
                    codes::RUN_BUSY,
                    format!("another process is driving {}; wait for it to end", self.path().display()),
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
        Folder::open(path)
            .and_then(|run| run.file(EVENTS))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock)))
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn records(&self) -> Vec<Record> {
        lock(&self.written).log.records.clone()
    }

    pub fn damage(&self) -> Option<String> {
        lock(&self.written).log.damage.clone()
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        self.dir.read(name, MAX_FILE_BYTES)
    }

    /// The names in one of its folders; `""` is the run's own.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let names = self.dir.folder(folder).and_then(|folder| folder.names()).into_iter().flatten();
        names.filter_map(|name| name.into_string().ok()).collect()
    }

    /// Replaces a file whole, or not at all.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Fault> {
        self.dir.replace(name, bytes).map_err(|error| self.fault("write", name, &error))
    }

    /// Lets a blob that is about to be put share its space with the same blob of another run.
    pub fn share(&self, digest: &str, bytes: &[u8]) {
        if let Some(name) = blob(digest).ok().filter(|name| !self.dir.exists(name)) {
            super::shared::link_to_twin(&self.dir, &name, bytes);
        }
    }

    /// Removes a file that no longer applies, if it is there.
    pub fn remove(&self, name: &str) {
        drop(self.dir.remove_file(name));
    }

    fn fault(&self, action: &str, name: &str, error: &io::Error) -> Fault {
        io_fault(action, &self.path().join(name), error)
    }
}

/// The kernel holds every event before it is acted on, which outlasts any kill. These also outlast a power cut,
/// since they stand for money, a person's word or a verdict; losing the others only means running a gate again.
fn is_costly(event: &Event) -> bool {
    matches!(
        event,
        Event::Proposed { .. }
            | Event::Approved { .. }
            | Event::Rejected { .. }
            | Event::Chosen { by_person: true, .. }
            | Event::Finished(_)
            | Event::Noted { .. }
    )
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
                unsynced_blobs.drain(..).try_for_each(|name| self.dir.file(name)?.sync_data())?;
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
        if !self
            .dir
            .file(&name)
            .and_then(|file| file.metadata())
            .is_ok_and(|there| there.len() == bytes.len() as u64)
        {
            self.write(&name, bytes)?;
            lock(&self.written).unsynced_blobs.push(name);
        }
        Ok(())
    }

    fn get(&self, digest: &str) -> Result<Vec<u8>, Fault> {
        let name = blob(digest)?;
        self.read(&name).map_err(|error| self.fault("read", &name, &error))
    }
}
