//! Measuring what a job has written, without walking a large tree more often than it must.

use std::collections::HashSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::process::Pid;
use rustix::time::{ClockId, clock_gettime};

use super::processes;
use crate::access::paths::entries;

/// Others' deletions can mask a fall in free space, so the folders are also walked now and then.
const WALK_EVERY: Duration = Duration::from_secs(2);
const WALK_SHARE: u32 = 200;

/// Seconds and nanoseconds. No file that changes from now on gets an earlier time.
pub(super) fn file_time_now() -> (i64, i64) {
    let now = clock_gettime(ClockId::RealtimeCoarse);
    (now.tv_sec, now.tv_nsec)
}

pub(super) struct DiskMeter {
    most: u64,
    /// Each folder, with the free space last seen on its filesystem.
    folders: Vec<(PathBuf, u64)>,
    started: (i64, i64),
    /// What the last walk found, plus every fall in free space since.
    bound: u64,
    next_walk: Instant,
}

impl DiskMeter {
    pub fn new(most: u64, folders: Vec<PathBuf>) -> Self {
        let folders = folders.into_iter().map(|folder| (folder.clone(), free_space(folder))).collect();
        Self { most, folders, started: file_time_now(), bound: 0, next_walk: Instant::now() + WALK_EVERY }
    }

    /// `in_memory` is what the job holds on its tmpfs.
    pub fn is_over(&mut self, in_memory: u64, supervisor: Option<Pid>) -> bool {
        for (folder, before) in &mut self.folders {
            let now = free_space(folder.clone());
            self.bound = self.bound.saturating_add(std::mem::replace(before, now).saturating_sub(now));
        }
        let began = Instant::now();
        if self.bound.saturating_add(in_memory) > self.most || began >= self.next_walk {
            self.bound = self.walk(supervisor);
            self.next_walk = Instant::now() + WALK_EVERY.max(began.elapsed() * WALK_SHARE);
        }
        self.bound.saturating_add(in_memory) > self.most
    }

    /// The space taken by files that changed since the start, and by those that are deleted but still open.
    fn walk(&self, supervisor: Option<Pid>) -> u64 {
        let (mut counted, mut devices, mut bytes) = (HashSet::new(), HashSet::new(), 0);
        let mut count = |file: &Metadata| {
            if (file.ctime(), file.ctime_nsec()) >= self.started && counted.insert((file.dev(), file.ino())) {
                bytes += file.blocks() * 512;
            }
        };
        let mut pending: Vec<PathBuf> = self.folders.iter().map(|(folder, _)| folder.clone()).collect();
        while let Some(path) = pending.pop() {
            let Ok(file) = path.symlink_metadata() else { continue };
            count(&file);
            if file.is_dir() {
                devices.insert(file.dev());
                pending.extend(entries(&path).map(|(name, _)| path.join(name)));
            }
        }
        for link in supervisor.into_iter().flat_map(processes::descriptors) {
            // Those on a tmpfs are counted with it, or are memory.
            let on_disk =
                || rustix::fs::statfs(&link).is_ok_and(|facts| facts.f_type as u32 != super::machine::TMPFS);
            if let Ok(file) = link.metadata()
                && file.is_file()
                && file.nlink() == 0
                && (devices.contains(&file.dev()) || on_disk())
            {
                count(&file);
            }
        }
        bytes
    }
}

fn free_space(folder: PathBuf) -> u64 {
    rustix::fs::statvfs(folder).map_or(0, |facts| facts.f_bfree.saturating_mul(facts.f_frsize))
}
