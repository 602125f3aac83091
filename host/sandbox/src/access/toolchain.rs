//! From a folder on `PATH`, or a program, to the parts of its installation that it needs in order to run.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::paths::{Link, MAX_LINKS, Paths, entries};
use super::python::{editable_sources, has_standard_library};
use super::secrets::{CREDENTIAL_NAMES, holds_credentials, read_settings};
use super::system::is_system;
use crate::host::Host;

/// Names of folders whose parent is an installation's prefix.
const PROGRAM_FOLDERS: &[&str] = &["bin", "sbin", "shims", "condabin", "libexec"];

/// What an installation of unknown kind may show. `etc` and dotfiles are where credentials go.
#[rustfmt::skip]
const PREFIX_PARTS: &[&str] = &[
    "bin", "sbin", "lib", "lib64", "libexec", "include", "share", "boot", "pyvenv.cfg", "Cellar", "Homebrew",
];

/// Parts of a conda prefix that record channel URLs, which may carry tokens, and its other environments.
const CONDA_PRIVATE: &[&str] = &["conda-meta", "condarc", "condarc.d", "envs", "pkgs"];
const CONDA_SECRETS: &[&str] = &["etc/conda", "etc/npmrc"];

/// Settings of one installed version, which are hidden if they hold a credential.
const VERSION_SETTINGS: &[&str] = &["pip.conf", "etc/npmrc"];

/// `/usr/bin` is too long to scan at each start, so only these, and the job's own words, are followed there.
const COMMON_TOOLS: &[&str] =
    &["cargo", "cc", "go", "java", "node", "npm", "npx", "pnpm", "python", "python3", "rustc", "uv", "yarn"];

/// What each installation's prefix leads to. Several folders on `PATH` often share one.
pub(super) type Examined = RefCell<HashMap<PathBuf, Paths>>;

/// Collects what programs need. Each folder is examined once.
pub(super) struct Finder<'a> {
    host: &'a Host,
    paths: Paths,
    seen: HashSet<PathBuf>,
    prefixes: &'a Examined,
    pythons: HashSet<PathBuf>,
    pending: Vec<PathBuf>,
}

impl<'a> Finder<'a> {
    pub fn new(host: &'a Host, prefixes: &'a Examined) -> Self {
        let [seen, pythons] = Default::default();
        Self { host, paths: Paths::default(), seen, prefixes, pythons, pending: Vec::new() }
    }

    /// Everything found, once the installations that were met on the way have been examined.
    pub fn finish(mut self) -> Paths {
        while let Some(folder) = self.pending.pop() {
            if self.seen.insert(folder.clone()) {
                self.installation(&folder);
            }
        }
        self.paths
    }

    /// A canonical folder on `PATH`.
    pub fn search_folder(&mut self, folder: &Path) {
        if !is_system(folder) || folder.starts_with("/usr/local") {
            self.pending.push(folder.to_owned());
            if let Some(prefix) = folder.parent() {
                self.editable_installs(prefix);
            }
            return self.scan(folder);
        }
        if folder.ends_with("bin") {
            COMMON_TOOLS.iter().for_each(|tool| self.follow(folder, OsStr::new(tool)));
        }
    }

    /// The program `name` in the canonical `folder`: what it links to, and its interpreter if it is a script.
    pub fn program(&mut self, folder: &Path, name: &OsStr) {
        self.follow(folder, name);
        if !is_system(folder)
            && let Some(interpreter) = interpreter_of(&folder.join(name))
            && let Some(prefix) = interpreter.parent().and_then(Path::parent)
        {
            self.python(prefix);
        }
    }

    /// A folder that a variable such as `PYTHONPATH` or `JAVA_HOME` names.
    pub fn library_folder(&mut self, folder: &Path) {
        if let Some(folder) = self.paths.resolve(folder).filter(|folder| !self.host.is_broad(folder)) {
            self.show_without_credentials(&folder);
        }
    }

    /// A Python installation or virtual environment, if `prefix` is one. The path may come from the project,
    /// so nothing is shown on its word alone, and nothing outside it but another such installation.
    pub fn python(&mut self, prefix: &Path) {
        let prefix =
            self.paths.resolve(prefix).filter(|prefix| !is_system(prefix) && !self.host.is_broad(prefix));
        let Some(prefix) = prefix.filter(|prefix| self.pythons.insert(prefix.clone())) else { return };
        if prefix.join("pyvenv.cfg").is_file() || has_standard_library(&prefix) {
            self.show_parts(&prefix, &names_in(&prefix));
        }
    }

    /// The sources of what the user's own environment at the canonical `prefix` has installed as editable.
    pub fn editable_installs(&mut self, prefix: &Path) {
        if prefix.join("pyvenv.cfg").exists() || prefix.join("conda-meta").exists() {
            for source in editable_sources(prefix).iter().filter(|source| !self.host.is_broad(source)) {
                self.show_without_credentials(source);
                self.paths.editable.push(source.clone());
            }
        }
    }

    /// The interpreter behind the virtual environment at `prefix`, without the environment itself.
    fn base_of_environment(&mut self, prefix: &Path) {
        let Some(settings) = read_settings(&prefix.join("pyvenv.cfg")) else { return };
        let values = settings.lines().filter_map(|line| line.split_once('='));
        let homes = values.filter(|(key, _)| key.trim() == "home").map(|(_, home)| Path::new(home.trim()));
        for base in homes.filter(|home| home.is_absolute()).filter_map(Path::parent).take(1) {
            self.python(base);
        }
        let interpreter = self.paths.resolve(&prefix.join("bin/python"));
        if let Some(base) = interpreter.as_deref().and_then(Path::parent).and_then(Path::parent) {
            self.python(base);
        }
    }

    /// Installations that are only linked from `folder`, as rustup and pyenv allow.
    pub fn linked_versions(&mut self, folder: &Path) {
        for (name, _) in entries(folder).filter(|(_, kind)| kind.is_symlink()) {
            let version = self.paths.resolve_in(folder, &Path::new(&name).join("bin"));
            self.pending.extend(version.filter(|version| !version.starts_with(folder)));
        }
    }

    fn scan(&mut self, folder: &Path) {
        for (name, kind) in entries(folder) {
            if kind.is_symlink() {
                self.follow(folder, &name);
            } else if CREDENTIAL_NAMES.iter().any(|secret| name == *secret) {
                self.paths.secrets.push(folder.join(name));
            }
        }
    }

    /// If `name` is a link to a program, takes in each installation that the link passes through.
    fn follow(&mut self, folder: &Path, name: &OsStr) {
        let mut path = folder.join(name);
        let mut hops = Vec::new();
        while let (Ok(to), Some(from)) = (fs::read_link(&path), path.parent()) {
            // Most links are one packaged program's to another, and this is the cheap way to tell.
            if hops.is_empty() && to.starts_with("/usr/lib") && !to.is_symlink() {
                return;
            }
            let next = to.parent().and_then(|parent| self.paths.resolve_in(from, parent));
            let (Some(next), Some(name), true) = (next, to.file_name(), hops.len() < MAX_LINKS) else {
                return;
            };
            let next = next.join(name);
            hops.push(Link { at: std::mem::replace(&mut path, next), to });
        }
        let leaves = |path: &PathBuf| path.parent() != Some(folder) && !is_system(path);
        let visited: Vec<PathBuf> =
            hops.iter().map(|hop| &hop.at).chain([&path]).filter(|p| leaves(p)).cloned().collect();
        if visited.is_empty() || !is_executable(&path) {
            return;
        }
        for program in &visited {
            let Some(parent) = program.parent() else { continue };
            if is_program_folder(parent) || parent.iter().any(|part| part == "node_modules") {
                self.pending.push(parent.to_owned());
            } else if let Some(package) = program.ancestors().find(|p| p.parent() == Some(Path::new("/opt")))
            {
                self.show_without_credentials(package);
            }
        }
        self.paths.links.append(&mut hops);
        self.paths.shown.push(path);
    }

    /// Shows the canonical folder of programs `folder`, and what belongs to it.
    fn installation(&mut self, folder: &Path) {
        if self.host.is_broad(folder) {
            return;
        }
        if let Some(modules) = folder.ancestors().filter(|p| p.ends_with("node_modules")).last() {
            return self.paths.shown.push(modules.to_owned());
        }
        if fs::symlink_metadata(folder).is_ok_and(|meta| meta.is_dir()) {
            self.paths.shown.push(folder.to_owned());
        }
        let prefix =
            folder.parent().filter(|prefix| is_program_folder(folder) && !self.host.is_broad(prefix));
        let Some(prefix) = prefix.filter(|prefix| !is_system(prefix) || prefix.join("pyvenv.cfg").exists())
        else {
            return;
        };
        if !self.prefixes.borrow().contains_key(prefix) {
            // Entered empty first, so that installations which link to each other come to an end.
            self.prefixes.borrow_mut().insert(prefix.to_owned(), Paths::default());
            let mut finder = Finder::new(self.host, self.prefixes);
            finder.examine(prefix);
            let found = finder.finish();
            self.prefixes.borrow_mut().insert(prefix.to_owned(), found);
        }
        self.paths.extend(&self.prefixes.borrow()[prefix]);
    }

    fn examine(&mut self, prefix: &Path) {
        let parts = names_in(prefix);
        let has = |name: &str| parts.iter().any(|part| part == name);
        let version_manager = has("shims") && (has("versions") || has("installs"));
        let go_or_java = has("VERSION") && prefix.join("pkg/tool").is_dir() || has("release") && has("conf");
        if !version_manager && !go_or_java {
            return self.show_parts(prefix, &parts);
        }
        self.show_hiding_credentials(prefix, &parts);
        let versions = prefix.join("versions");
        for (name, _) in entries(&versions).filter(|(_, kind)| kind.is_dir()) {
            let settings = VERSION_SETTINGS.iter().map(|file| versions.join(&name).join(file));
            self.paths.secrets.extend(settings.filter(|file| holds_credentials(file)));
        }
        self.linked_versions(&versions);
    }

    /// Shows those of the canonical `prefix`'s `parts` that programs need. A link is never followed out of it.
    fn show_parts(&mut self, prefix: &Path, parts: &[String]) {
        let has = |name: &str| parts.iter().any(|part| part == name);
        let belongs = |part: &str| match has("conda-meta") {
            true => {
                !part.starts_with('.') && !CONDA_PRIVATE.contains(&part) && !CREDENTIAL_NAMES.contains(&part)
            }
            false => PREFIX_PARTS.contains(&part) || has("Cellar") && part == "opt",
        };
        for part in parts.iter().filter(|part| belongs(part)) {
            let part = self.paths.resolve_in(prefix, Path::new(part));
            self.paths.shown.extend(part.filter(|part| part.starts_with(prefix) && part != prefix));
        }
        if has("conda-meta") {
            let secrets = CONDA_SECRETS.iter().map(|name| prefix.join(name));
            self.paths.secrets.extend(secrets.filter(|path| path.exists()));
        }
        if has("pyvenv.cfg") {
            self.base_of_environment(prefix);
        }
    }

    fn show_without_credentials(&mut self, folder: &Path) {
        self.show_hiding_credentials(folder, &names_in(folder));
    }

    fn show_hiding_credentials(&mut self, folder: &Path, names: &[String]) {
        let secrets = names.iter().filter(|name| CREDENTIAL_NAMES.contains(&name.as_str()));
        self.paths.secrets.extend(secrets.map(|name| folder.join(name)).filter(|path| !path.is_symlink()));
        // A checkout's remote may carry a token.
        let checkout = names.iter().any(|name| name == ".git").then(|| folder.join(".git/config"));
        self.paths.secrets.extend(checkout.filter(|settings| holds_credentials(settings)));
        self.paths.shown.push(folder.to_owned());
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    entries(folder).filter_map(|(name, _)| name.into_string().ok()).collect()
}

pub(super) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
}

fn is_program_folder(folder: &Path) -> bool {
    PROGRAM_FOLDERS.iter().any(|name| folder.ends_with(name))
}

/// The program on a script's `#!` line.
fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    line.split_whitespace().next().map(PathBuf::from).filter(|path| path.is_absolute())
}
