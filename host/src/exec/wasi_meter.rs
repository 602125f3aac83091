//! The limits on a WASI gate's output and disk use, which wasmtime does not enforce.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mendgate_runtime::Folder;
use mendgate_sandbox::{Limit, Limits};
// Trusted path: a copy that the host made, walked for sizes with no link followed.
use walkdir::WalkDir;

const BETWEEN_SAMPLES: Duration = Duration::from_millis(40);
/// A large folder is sampled less often, so that walking it takes this small a share of the time.
const WALK_SHARE: u32 = 10;

pub(super) struct Meter {
    output_left: Cell<Option<u64>>,
    /// The working folder, and the size that it may reach.
    disk: Option<(PathBuf, u64)>,
    next_sample: Cell<Instant>,
    hit: Cell<Option<Limit>>,
}

impl Meter {
    pub fn new(limits: Limits, folder: &Folder) -> Self {
        let most = limits.disk.filter(|_| folder.writable);
        Self {
            output_left: limits.output.into(),
            disk: most.map(|most| (folder.host.clone(), size_of_files(&folder.host).saturating_add(most))),
            next_sample: Instant::now().into(),
            hit: None.into(),
        }
    }

    pub fn count_output(&self, bytes: usize) {
        match self.output_left.get().map(|left| left.checked_sub(bytes as u64)) {
            Some(None) => self.hit.set(Some(Limit::Output)),
            left => self.output_left.set(left.flatten()),
        }
    }

    pub fn is_over(&self) -> bool {
        let began = Instant::now();
        if began >= self.next_sample.get() {
            self.sample_disk();
            self.next_sample.set(Instant::now() + BETWEEN_SAMPLES.max(began.elapsed() * WALK_SHARE));
        }
        self.hit.get().is_some()
    }

    pub fn limit_at_end(self) -> Option<Limit> {
        self.sample_disk();
        self.hit.get()
    }

    fn sample_disk(&self) {
        if self.disk.as_ref().is_some_and(|(folder, most)| size_of_files(folder) > *most) {
            self.hit.set(Some(Limit::Disk));
        }
    }
}

fn size_of_files(folder: &Path) -> u64 {
    let sizes = WalkDir::new(folder).into_iter().filter_map(|entry| Some(entry.ok()?.metadata().ok()?.len()));
    sizes.fold(0, u64::saturating_add)
}
