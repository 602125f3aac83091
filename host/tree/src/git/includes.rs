//! The files that a repository's settings include, or would include on another branch or if they existed.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Git, Repository};
use crate::state::resolved;

const INCLUDE: &str = r"^include(if\..*)?\.path$";

impl Repository {
    /// Each included file, and where it is a link, each place that it leads to.
    pub fn included_files(&self) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        let mut pending = if self.has_setting_in("include") { named_in(&self.git, None) } else { Vec::new() };
        while let Some(path) = pending.pop() {
            let Some((folder, name)) = path.parent().zip(path.file_name()) else { continue };
            let Ok(folder) = resolved(folder) else { continue };
            let file = folder.join(name);
            if !found.insert(file.clone()) {
                continue;
            }
            pending.extend(file.read_link().map(|target| folder.join(target)));
            // Git has not read a file whose condition does not hold now, so it is asked about each.
            if file.is_file() {
                pending.extend(named_in(&self.git, Some(&file)));
            }
        }
        found
    }
}

/// The includes of `file`, or of all the settings that are in force.
fn named_in(git: &Git, file: Option<&Path>) -> Vec<PathBuf> {
    let mut args: Vec<&OsStr> = ["config", "-z", "--show-origin"].map(OsStr::new).into();
    args.extend(file.into_iter().flat_map(|file| ["--file".as_ref(), file.as_os_str()]));
    args.extend(["--get-regexp", INCLUDE].map(OsStr::new));
    // Git fails where there is no include, and on a file that it could not follow either.
    let listed = git.run(&args).unwrap_or_default();
    let mut fields = listed.split(|&byte| byte == 0);
    let mut named = Vec::new();
    while let (Some(origin), Some(setting)) = (fields.next(), fields.next()) {
        let Some(value) = setting.splitn(2, |&byte| byte == b'\n').nth(1) else { continue };
        let value = Path::new(OsStr::from_bytes(value));
        let origin = git.dir.join(OsStr::from_bytes(origin.strip_prefix(b"file:").unwrap_or_default()));
        named.extend(match value.strip_prefix("~") {
            Ok(rest) => std::env::var_os("HOME").map(|home| Path::new(&home).join(rest)),
            Err(_) => origin.parent().map(|folder| folder.join(value)),
        });
    }
    named
}
