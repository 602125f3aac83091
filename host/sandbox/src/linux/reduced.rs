//! The `reduced` level: the host's own filesystem and network, narrowed by Landlock and seccomp.

use std::path::{Path, PathBuf};

use super::landlock::{self, CONNECT, DEVICE, LIST, READ, Ruleset, WRITE, WRITE_UNLISTED};
use super::seccomp::Extra;
use super::{Confinement, DEVICES};
use crate::private::PrivateFolders;
use crate::access::Access;
use crate::access::paths::{entries, is_under, keep_outermost};
use crate::{Job, Network};

const SHARED_MEMORY: &str = "/dev/shm";

pub(super) fn confine(job: &Job, access: &Access, private: &PrivateFolders, abi: u32) -> Confinement {
    // Landlock only allows, so a folder with something to hide is allowed entry by entry.
    let holes: Vec<PathBuf> = access.tools.secrets.iter().chain(&access.private).cloned().collect();
    let mut readable: Vec<PathBuf> = access.readable().cloned().collect();
    // What is lent from within a hole needs a rule of its own, whatever is allowed around the hole.
    let lent = job.original.iter().flat_map(|original| &original.lent).filter(|path| readable.contains(path));
    let lent: Vec<PathBuf> = lent.cloned().collect();
    keep_outermost(&mut readable);
    readable.extend(lent);

    let mut rules = Ruleset::new(abi);
    rules.allow(
        readable.iter().chain(&access.write).filter(|path| holes.iter().any(|hole| is_under(hole, path))),
        LIST,
    );
    rules.allow(carve(readable, &holes), READ);
    rules.allow(carve(access.write.clone(), &holes), WRITE);
    rules.allow([job.view.root()], if job.read_only { READ } else { WRITE });
    rules.allow(private.roots().chain(job.home.as_deref()).chain(job.cache.as_deref()), WRITE);
    for shared in &job.shared {
        rules.allow([&shared.host], if shared.writable { WRITE } else { READ });
    }
    rules.allow(&access.sockets, CONNECT);
    rules.allow(["/proc"], READ);
    rules.allow(super::interfaces::of_host(), READ);
    rules.allow(DEVICES.iter().chain(&["/dev/ptmx", "/dev/pts"]), DEVICE);
    if !is_under(&job.state, Path::new(SHARED_MEMORY)) {
        rules.allow([SHARED_MEMORY], WRITE_UNLISTED);
    }

    let offline = job.grants.network != Network::Host;
    let extra = Extra {
        shares_processes: true,
        only_tcp: offline,
        no_unix_datagrams: abi < landlock::ABI_SOCKETS,
        no_truncate_by_path: abi < landlock::ABI_TRUNCATE,
        refer_connect: offline || abi < landlock::ABI_SOCKETS,
        refer_kill: abi < landlock::ABI_SCOPES,
        refer_moves: abi < landlock::ABI_REFER,
    };
    Confinement { root: None, landlock: Some(rules), extra, folders: private.folders.clone() }
}

/// Covers everything in `paths` except `holes`, by splitting each folder above a hole into its entries.
/// Links among them are left out: they need no rights of their own.
fn carve(mut paths: Vec<PathBuf>, holes: &[PathBuf]) -> Vec<PathBuf> {
    let mut kept = Vec::new();
    while let Some(path) = paths.pop() {
        if !holes.iter().any(|hole| is_under(hole, &path)) {
            kept.push(path);
        } else if !holes.contains(&path) {
            paths.extend(
                entries(&path).filter(|(_, kind)| !kind.is_symlink()).map(|(name, _)| path.join(name)),
            );
        }
    }
    kept
}
