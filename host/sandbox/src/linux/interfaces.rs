//! The parts of `/sys` that describe network interfaces. They must list those that the job really has.

use std::path::{Path, PathBuf};

use crate::access::paths::{entries, keep_outermost};

/// The folder with a link for each interface, and the one that the loopback's leads to.
pub(super) const FOLDERS: [&str; 2] = ["/sys/class/net", "/sys/devices/virtual/net"];

/// The folders that describe the host's interfaces, for a job that has those.
pub(super) fn of_host() -> Vec<PathBuf> {
    let [links, _] = FOLDERS.map(Path::new);
    // Each card has a folder of its own, in which the card's interfaces lie.
    let targets = entries(links).filter_map(|(name, _)| links.join(name).canonicalize().ok());
    let mut folders: Vec<PathBuf> = targets.filter_map(|target| Some(target.parent()?.to_owned())).collect();
    folders.extend(links.canonicalize());
    keep_outermost(&mut folders);
    folders
}
