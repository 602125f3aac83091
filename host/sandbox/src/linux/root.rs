//! A root folder as a list of what is at which path, and the steps that build it.

use std::collections::HashSet;
use std::ffi::CString;
use std::path::{Path, PathBuf};

use super::c_string;
use super::child::{FIRST_LAYER, Step};
use crate::access::paths::{is_under, tree_order};

/// The folder of the tmpfs that holds throw-away layers and covers. The last step mounts over it.
const BACKSTAGE: &str = "proc";

/// What appears at a path. Of two at one path, the one that was put later wins.
pub(super) enum Entry {
    /// An empty folder that ends with the job.
    Scratch {
        mode: u32,
    },
    Link(PathBuf),
    File(Vec<u8>),
    /// The host's own, read-only. Left out where something of the host's already shows it.
    Shown,
    /// The host's own folder, with writes thrown away.
    Cache,
    Bound {
        from: PathBuf,
        writable: bool,
    },
    /// `lowers`, top first, over the host's own folder. Without an upper and a work folder, writes are thrown away.
    Layered {
        lowers: Vec<PathBuf>,
        upper: Option<(PathBuf, PathBuf)>,
        mode: u32,
        writable: bool,
    },
    /// Something empty in place of the host's own.
    Hidden {
        folder: bool,
    },
    Terminals,
    /// This part of a sysfs for the job's own network.
    Interfaces,
}

/// What the paths beneath an entry are on.
#[derive(Clone, Copy, PartialEq)]
enum Ground {
    /// The job's tmpfs. Nothing is ever created anywhere else, so no link can lead a step to write on the host.
    Scratch,
    Host,
    HostWritable,
    Nothing,
}

#[derive(Default)]
pub(super) struct Layout {
    entries: Vec<(PathBuf, Entry)>,
}

impl Layout {
    pub fn put(&mut self, at: impl Into<PathBuf>, entry: Entry) {
        self.entries.push((at.into(), entry));
    }

    pub fn steps(mut self) -> Vec<Step> {
        self.entries.reverse();
        self.entries.sort_by(|(a, _), (b, _)| tree_order(a, b));
        self.entries.dedup_by(|(later, _), (first, _)| later.as_os_str() == first.as_os_str());

        let mut builder = Builder::default();
        builder.steps.push(Step::Folder { at: c_string(BACKSTAGE), mode: 0o755 });
        let mut enclosing: Vec<(&Path, Ground)> = Vec::new();
        let backstage = Path::new("/").join(BACKSTAGE);
        for (at, entry) in self.entries.iter().filter(|(at, _)| !is_under(at, &backstage)) {
            while enclosing.pop_if(|(outer, _)| !is_under(at, outer)).is_some() {}
            let (outer, ground) = enclosing.last().copied().unwrap_or((Path::new("/"), Ground::Scratch));
            if let Some(ground) = builder.add(at, entry, outer, ground) {
                enclosing.push((at, ground));
            }
        }
        builder.show_interfaces();
        builder.steps.push(Step::Processes { at: c_string(BACKSTAGE) });
        builder.steps
    }
}

#[derive(Default)]
struct Builder<'a> {
    steps: Vec<Step>,
    made: HashSet<&'a [u8]>,
    interfaces: Vec<&'a Path>,
}

impl<'a> Builder<'a> {
    /// Returns what lies beneath `path` now, or nothing if the entry is not needed.
    fn add(&mut self, path: &'a Path, entry: &Entry, outer: &Path, ground: Ground) -> Option<Ground> {
        let at = || inside(path);
        let on_scratch = ground == Ground::Scratch;
        match entry {
            _ if ground == Ground::Nothing => return None,
            Entry::Link(_) | Entry::File(_) | Entry::Shown if !on_scratch => return None,
            Entry::Cache if ground == Ground::HostWritable => return None,
            Entry::Hidden { .. } if on_scratch => return None,
            _ => {}
        }
        if on_scratch {
            self.make_parents(path, outer);
        }
        let mut mount_point = |folder: bool| {
            self.steps.push(match (on_scratch, folder) {
                (true, true) => Step::Folder { at: at(), mode: 0o755 },
                (true, false) => Step::File { at: at(), contents: Vec::new() },
                (false, _) => Step::Check { at: at() },
            });
        };
        match entry {
            Entry::Scratch { mode } if on_scratch => self.steps.push(Step::Folder { at: at(), mode: *mode }),
            Entry::Scratch { mode } => {
                mount_point(true);
                let from = self.backstage(Some(*mode));
                self.steps.push(Step::Bind { from, at: at() });
            }
            Entry::Link(to) => self.steps.push(Step::Link { at: at(), to: c_string(to) }),
            Entry::File(contents) => self.steps.push(Step::File { at: at(), contents: contents.clone() }),
            Entry::Shown => {
                // What has gone since it was found is left out.
                mount_point(path.metadata().ok()?.is_dir());
                self.steps
                    .extend([Step::Bind { from: c_string(path), at: at() }, Step::ReadOnly { at: at() }]);
            }
            Entry::Bound { from, .. } => {
                mount_point(from.is_dir());
                self.steps.push(Step::Bind { from: c_string(from), at: at() });
            }
            Entry::Cache => {
                mount_point(path.metadata().ok()?.is_dir());
                let upper = [self.backstage(Some(0o755)), self.backstage(Some(0o700))];
                self.overlay(upper, &[], path, true);
            }
            Entry::Layered { lowers, upper, mode, .. } => {
                mount_point(true);
                let upper = match upper {
                    Some((upper, work)) => [c_string(upper), c_string(work)],
                    None => [self.backstage(Some(*mode)), self.backstage(Some(0o700))],
                };
                self.overlay(upper, lowers, path, false);
            }
            Entry::Hidden { folder } => {
                let from = self.backstage(folder.then_some(0o755));
                self.steps.push(Step::Cover { from, at: at() });
            }
            Entry::Terminals => {
                mount_point(true);
                self.steps.push(Step::Terminals { at: at() });
            }
            Entry::Interfaces => {
                if on_scratch {
                    mount_point(true);
                }
                self.interfaces.push(path);
            }
        }
        Some(match entry {
            Entry::Scratch { .. } => Ground::Scratch,
            Entry::Shown | Entry::Cache => Ground::Host,
            Entry::Bound { writable: true, .. } | Entry::Layered { writable: true, .. } => {
                Ground::HostWritable
            }
            Entry::Bound { .. } | Entry::Layered { .. } => {
                self.steps.push(Step::ReadOnly { at: at() });
                Ground::Host
            }
            Entry::Link(_) | Entry::File(_) | Entry::Hidden { .. } | Entry::Terminals | Entry::Interfaces => Ground::Nothing,
        })
    }

    /// These steps come last, since they wait for the command to make its network.
    fn show_interfaces(&mut self) {
        if self.interfaces.is_empty() {
            return;
        }
        let sysfs = Path::new(BACKSTAGE).join("sys");
        self.steps.extend([
            Step::Folder { at: c_string(&sysfs), mode: 0o755 },
            Step::Interfaces { at: c_string(&sysfs) },
        ]);
        for at in self.interfaces.iter().map(|path| inside(path)) {
            let from = CString::new([BACKSTAGE.as_bytes(), b"/", at.as_bytes()].concat()).unwrap_or_default();
            self.steps.push(Step::Cover { from, at });
        }
    }

    /// Makes the folders between `outer`, which exists, and `path`.
    fn make_parents(&mut self, path: &'a Path, outer: &Path) {
        let bytes = path.as_os_str().as_encoded_bytes();
        for end in (outer.as_os_str().len() + 1..bytes.len()).filter(|end| bytes[*end] == b'/') {
            if self.made.insert(&bytes[..end]) {
                self.steps
                    .push(Step::Folder { at: CString::new(&bytes[1..end]).unwrap_or_default(), mode: 0o755 });
            }
        }
    }

    /// A new folder with `mode`, or an empty file, where the job will not see it.
    fn backstage(&mut self, mode: Option<u32>) -> CString {
        let name = c_string(format!("{BACKSTAGE}/{}", self.steps.len()));
        self.steps.push(match mode {
            Some(mode) => Step::Folder { at: name.clone(), mode },
            None => Step::File { at: name.clone(), contents: Vec::new() },
        });
        name
    }

    fn overlay(&mut self, upper_and_work: [CString; 2], lowers: &[PathBuf], base: &Path, optional: bool) {
        // On disk, unmounting would otherwise sync the whole filesystem.
        let volatile = if upper_and_work[0].as_bytes().starts_with(b"/") { "volatile," } else { "" };
        let layers: Vec<CString> =
            upper_and_work.into_iter().chain(lowers.iter().map(c_string)).chain([c_string(base)]).collect();
        let name = |index: usize| format!("/proc/self/fd/{}", FIRST_LAYER as usize + index);
        let lower = (2..layers.len()).map(name).collect::<Vec<_>>().join(":");
        // Without `userxattr`, removing a folder fails.
        let options =
            format!("userxattr,{volatile}upperdir={},workdir={},lowerdir={lower}", name(0), name(1));
        self.steps.push(Step::Overlay { layers, options: c_string(options), at: inside(base), optional });
    }
}

/// The absolute `path`, relative to the root that is being built.
fn inside(path: &Path) -> CString {
    CString::new(path.as_os_str().as_encoded_bytes().get(1..).unwrap_or_default()).unwrap_or_default()
}
