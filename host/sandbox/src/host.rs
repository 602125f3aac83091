//! The host's environment variables and home folder, read once.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

/// Environment variables by name.
pub(crate) type Variables = BTreeMap<OsString, OsString>;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// Folders that hold many unrelated things, so that no toolchain justifies showing one whole.
const BROAD: &[&str] = &[
    "/etc", "/home", "/media", "/mnt", "/opt", "/root", "/run", "/srv", "/tmp", "/var", "/var/lib",
    "/var/tmp",
];
const BROAD_IN_HOME: &[&str] = &[".cache", ".config", ".local", ".local/share", ".local/state"];

#[derive(Clone)]
pub(crate) struct Host {
    pub variables: Variables,
    /// The values of granted variables, if they are not among those.
    pub grantable: Option<Variables>,
    /// The canonical home folder.
    pub home: Option<PathBuf>,
}

impl Host {
    pub fn new(variables: Variables) -> Self {
        let home = variables.get(OsStr::new("HOME")).map(Path::new).filter(|home| home.is_absolute());
        let home = home.and_then(|home| home.canonicalize().ok()).filter(|home| home.is_dir());
        Self { variables, grantable: None, home }
    }

    /// A variable that is set and not empty.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// A variable that holds an absolute path.
    pub fn path_in(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    /// Where a variable points, or else its default under the home folder.
    pub fn folder(&self, variable: &str, in_home: &str) -> Option<PathBuf> {
        self.path_in(variable).or_else(|| {
            let moved = [
                (".cache/", "XDG_CACHE_HOME"),
                (".config/", "XDG_CONFIG_HOME"),
                (".local/share/", "XDG_DATA_HOME"),
            ]
            .into_iter()
            .find_map(|(prefix, base)| Some(self.path_in(base)?.join(in_home.strip_prefix(prefix)?)));
            moved.or_else(|| Some(self.home.as_ref()?.join(in_home)))
        })
    }

    pub fn search_path(&self) -> &OsStr {
        self.variable("PATH").unwrap_or(OsStr::new(DEFAULT_PATH))
    }

    /// Whether the canonical `folder` is the home folder, holds it, or is as mixed a place.
    pub fn is_broad(&self, folder: &Path) -> bool {
        let of_home = |home: &PathBuf| {
            home.starts_with(folder)
                || folder
                    .strip_prefix(home)
                    .is_ok_and(|rest| BROAD_IN_HOME.iter().any(|b| rest == Path::new(b)))
        };
        folder.parent().is_none_or(|parent| parent == Path::new("/home"))
            || BROAD.iter().any(|broad| folder == Path::new(broad))
            || self.home.as_ref().is_some_and(of_home)
    }
}

impl fmt::Debug for Host {
    // The variables may hold secrets.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("home", &self.home).finish_non_exhaustive()
    }
}
