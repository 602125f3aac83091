//! What the file system says about a path: enough to tell later whether it has changed.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cap_std::fs::{Metadata, MetadataExt};
use mendgate_diff::{MAX_FILE_BYTES, Mode};
use serde::{Deserialize, Serialize};

pub(crate) const SECOND: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stat {
    pub mode: u32,
    pub size: u64,
    /// Nanoseconds since 1970.
    pub modified: i64,
    /// The status-change time, which no program can set back.
    pub changed: i64,
    pub inode: u64,
    pub user: u32,
    pub group: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Link,
    Folder,
    /// A pipe, a socket, a device, or an overlay's whiteout.
    Special,
}

impl From<&Metadata> for Stat {
    fn from(metadata: &Metadata) -> Self {
        Self {
            mode: metadata.mode(),
            size: metadata.size(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
            user: metadata.uid(),
            group: metadata.gid(),
        }
    }
}

pub(crate) fn nanoseconds(seconds: i64, nanoseconds: i64) -> i64 {
    seconds.saturating_mul(SECOND).saturating_add(nanoseconds)
}

impl Stat {
    pub fn kind(&self) -> Kind {
        match self.mode >> 12 {
            0o10 => Kind::File,
            0o12 => Kind::Link,
            0o04 => Kind::Folder,
            _ => Kind::Special,
        }
    }

    pub fn git_mode(&self) -> Option<Mode> {
        match self.kind() {
            Kind::File if self.mode & 0o100 != 0 => Some(Mode::Executable),
            Kind::File => Some(Mode::File),
            Kind::Link => Some(Mode::Symlink),
            Kind::Folder | Kind::Special => None,
        }
    }

    /// The modification time; 1970 for one that is earlier.
    pub fn modified_time(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_nanos(self.modified.max(0) as u64)
    }

    pub fn permissions(&self) -> u32 {
        self.mode & 0o7777
    }

    /// These permissions, made executable or not as `mode` says.
    pub fn permissions_as(&self, mode: Mode) -> u32 {
        let permissions = self.permissions();
        match mode {
            _ if self.git_mode() == Some(mode) => permissions,
            Mode::Executable => permissions | 0o100 | (permissions & 0o044) >> 2,
            _ => permissions & !0o111,
        }
    }

    pub fn is_too_large(&self) -> bool {
        self.kind() == Kind::File && self.size > MAX_FILE_BYTES as u64
    }
}
