//! The `full` level: what goes where in the job's root, and the Landlock rules that back it up.

use std::path::{Path, PathBuf};

use super::child::Root;
use super::landlock::{CONNECT, DEVICE, LIST, READ, Ruleset, WRITE};
use super::layers::Layers;
use super::root::{Entry, Layout};
use super::seccomp::Extra;
use super::{Confinement, DEVICES, c_string, interfaces};
use crate::environment::{Folders, GIT_SETTINGS, SPARE_HOME};
use crate::host::Host;
use crate::access::Access;
use crate::access::java::Part;
use crate::access::paths::{entries, is_under, keep_outermost, within};
use crate::{Job, Level, Network};

const SCRATCH: &[(&str, u32)] =
    &[("/tmp", 0o1777), ("/var/tmp", 0o1777), ("/dev/shm", 0o1777), ("/run", 0o755)];
const DEVICE_LINKS: &[(&str, &str)] = &[
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];
/// `TMPDIR`, where `/tmp` is taken by the project or a grant.
const SPARE_TMP: &str = "/run/mendgate/tmp";
const GIT_SETTINGS_FILE: &str = "/run/mendgate/gitconfig";
const JAVA_FOLDER: &str = "/run/mendgate/java";
/// Room above the disk limit, more than can be written between two samples, so that a job is seen to pass the
/// limit before it meets an unexplained "no space left".
const SCRATCH_SLACK: u64 = 256 << 20;

pub(super) fn confine(job: &Job, host: &Host, access: &Access, layers: &Layers, abi: u32) -> Confinement {
    let mut room = Room { layout: Layout::default(), rules: Ruleset::new(abi) };
    let (read, write) = (mountable(&access.read), mountable(&access.write));
    room.system(access, abi);
    let folders = room.private_folders(job, host, access, &[&read[..], &write[..]].concat());

    for cache in &access.caches {
        room.put(cache, Entry::Cache, WRITE);
    }
    for path in read.iter().filter(|path| !access.caches.contains(path)) {
        room.put(path, Entry::Shown, READ);
    }
    room.put(job.view.root(), layers.entry(job), if job.read_only { READ } else { WRITE });
    for path in write.iter().chain(&job.home).chain(&job.cache) {
        room.put(path, Entry::Bound { from: path.clone(), writable: true }, WRITE);
    }
    for socket in &access.sockets {
        room.put(socket, Entry::Bound { from: socket.clone(), writable: false }, CONNECT);
    }
    for shared in &job.shared {
        let entry = Entry::Bound { from: shared.host.clone(), writable: shared.writable };
        room.put(&shared.inside, entry, if shared.writable { WRITE } else { READ });
    }
    room.interfaces(job);
    room.hide(job, access);

    // Half of the memory is also the kernel's default.
    let memory = rustix::system::sysinfo();
    let half = memory.totalram.saturating_mul(memory.mem_unit.into()) / 2;
    let size = job.limits.disk.map(|most| c_string(most.saturating_add(SCRATCH_SLACK).min(half).to_string()));
    Confinement {
        root: Some(Root { size, steps: room.layout.steps() }),
        landlock: (abi > 0).then_some(room.rules),
        extra: Extra::default(),
        folders,
    }
}

/// `paths`, with `/` replaced by its entries, except those that the job must have its own of.
fn mountable(paths: &[PathBuf]) -> Vec<PathBuf> {
    let root = Path::new("/");
    if !paths.iter().any(|path| path == root) {
        return paths.to_vec();
    }
    let own = ["dev", "proc", "run"];
    let names = entries(root).filter(|(name, kind)| !kind.is_symlink() && !own.iter().any(|own| name == own));
    names.map(|(name, _)| root.join(name)).collect()
}

struct Room {
    layout: Layout,
    rules: Ruleset,
}

impl Room {
    fn put(&mut self, at: impl AsRef<Path>, entry: Entry, rights: u64) {
        self.layout.put(at.as_ref(), entry);
        self.rules.allow([at], rights);
    }

    fn system(&mut self, access: &Access, abi: u32) {
        for link in &access.tools.links {
            self.layout.put(&link.at, Entry::Link(link.to.clone()));
        }
        for path in &access.tools.shown {
            self.layout.put(path, Entry::Shown);
        }
        let mut readable = access.tools.shown.clone();
        keep_outermost(&mut readable);
        self.rules.allow(readable.iter().chain(&access.found.settings), READ);
        // A rule costs a tenth of a mount, so where there is Landlock it does the choosing in /etc.
        match abi {
            0 => access.found.settings.iter().for_each(|path| self.layout.put(path, Entry::Shown)),
            _ => self.layout.put("/etc", Entry::Shown),
        }
        for device in DEVICES {
            self.put(device, Entry::Shown, DEVICE);
        }
        self.rules.early = self.rules.rules.len();
        self.rules.allow(["/"], LIST);
        self.rules.allow(["/proc"], READ);
        for (at, to) in DEVICE_LINKS {
            self.layout.put(at, Entry::Link(to.into()));
        }
        self.put("/dev/pts", Entry::Terminals, DEVICE);
    }

    fn interfaces(&mut self, job: &Job) {
        if job.grants.network == Network::Host {
            interfaces::of_host().iter().for_each(|folder| self.put(folder, Entry::Shown, READ));
        } else {
            interfaces::FOLDERS.iter().for_each(|folder| self.put(folder, Entry::Interfaces, READ));
        }
    }

    /// `HOME` and cargo's home keep their paths, because build output records them.
    fn private_folders(&mut self, job: &Job, host: &Host, access: &Access, granted: &[PathBuf]) -> Folders {
        let free = |path: &Path| {
            path.parent().is_some() && !is_under(path, job.view.root()) && !within(path, granted)
        };
        for (path, mode) in SCRATCH.iter().filter(|(path, _)| free(Path::new(path))) {
            self.put(path, Entry::Scratch { mode: *mode }, WRITE);
        }
        self.layout.put(GIT_SETTINGS_FILE, Entry::File(GIT_SETTINGS.into()));
        let tmp = Path::new(if free(Path::new("/tmp")) { "/tmp" } else { SPARE_TMP });
        if tmp == SPARE_TMP {
            self.put(tmp, Entry::Scratch { mode: 0o1777 }, WRITE);
        }

        // A service account's home may be a system folder.
        let usual = host.home.as_deref().filter(|home| free(home) && !within(home, &access.tools.shown));
        let home = usual.unwrap_or(Path::new(SPARE_HOME));
        self.put(home, Entry::Scratch { mode: 0o700 }, WRITE);
        if usual.is_none() {
            for (name, target) in access.home_links(host) {
                self.layout.put(home.join(name), Entry::Link(target));
            }
        }

        let cargo = access.found.cargo.as_ref();
        if let Some(cargo) = cargo.filter(|cargo| free(&cargo.path)) {
            self.put(&cargo.path, Entry::Scratch { mode: 0o755 }, WRITE);
            self.layout.put(cargo.path.join(cargo.settings_name), Entry::File(cargo.settings.clone().into()));
        }
        if let Some(java) = &access.found.java {
            self.put(JAVA_FOLDER, Entry::Scratch { mode: 0o700 }, WRITE);
            for (name, part) in java.parts(job, Level::Full, access) {
                let entry = match part {
                    Part::File(text) => Entry::File(text.into()),
                    Part::Link(target) => Entry::Link(target),
                };
                self.layout.put(Path::new(JAVA_FOLDER).join(name), entry);
            }
        }
        Folders {
            java: JAVA_FOLDER.into(),
            home: job.home.clone().unwrap_or_else(|| home.to_owned()),
            tmp: tmp.to_owned(),
            cache: job.cache.clone(),
            cargo_home: cargo.map(|cargo| cargo.path.clone()),
            git_settings: GIT_SETTINGS_FILE.into(),
        }
    }

    fn hide(&mut self, job: &Job, access: &Access) {
        let rewritten = access.found.cargo.as_ref().map(|cargo| cargo.path.join(cargo.settings_name));
        let granted = |path: &Path| within(path, access.read.iter().chain(&access.write));
        let secrets = access.tools.secrets.iter().filter(|path| Some(*path) != rewritten.as_ref());
        for path in secrets.chain(job.view.hidden()).filter_map(|path| path.canonicalize().ok()) {
            if !is_under(job.view.root(), &path) {
                let folder = path.is_dir();
                self.layout.put(path, Entry::Hidden { folder });
            }
        }
        for folder in
            access.private.iter().filter(|folder| granted(folder) || within(folder, &access.tools.shown))
        {
            self.layout.put(folder, Entry::Scratch { mode: 0o700 });
        }
    }
}
