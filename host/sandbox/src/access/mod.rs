//! What on the host a job may reach: the system, the toolchains, the package caches and its grants.
//!
//! This is policy only. The levels turn it into mounts and Landlock rules.

mod cargo;
pub(crate) mod java;
mod maven_settings;
pub(crate) mod other_checkout;
pub(crate) mod paths;
pub(crate) mod python;
pub(crate) mod secrets;
mod stores;
mod system;
mod toolchain;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use self::cargo::CargoHome;
use self::java::Java;
use self::paths::{Paths, is_under, keep_outermost, within};
pub(crate) use self::stores::{Store, Usage};
use self::toolchain::{Examined, Finder, is_executable};
use crate::host::Host;
use crate::scratch::state_candidates;
use crate::{Job, Level, Network, SandboxError};

/// Variables that name folders which an interpreter or linker searches.
#[rustfmt::skip]
const LIBRARY_VARIABLES: &[&str] = &[
    "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "JAVA_HOME", "GOROOT", "GEM_HOME", "GEM_PATH", "BUNDLE_PATH", "RUBYLIB",
];

/// Variables that name the certificates to trust.
#[rustfmt::skip]
pub const CERTIFICATE_VARIABLES: &[&str] = &[
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT",
    "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO",
];

/// Files above the project that choose a toolchain's version.
const VERSION_FILES: &[&str] =
    &[".python-version", ".tool-versions", ".node-version", "rust-toolchain", "rust-toolchain.toml"];

/// How many words of a command are looked up as programs.
const MAX_WORDS: usize = 16;

/// What was found on the host, for any job.
#[derive(Debug)]
pub(crate) struct Found {
    common: Paths,
    /// Each canonical folder that the environment names, with what it leads to.
    by_origin: Vec<(PathBuf, Paths)>,
    search_folders: Vec<PathBuf>,
    cargo_caches: Vec<PathBuf>,
    /// The readable parts of `/etc`.
    pub settings: Vec<PathBuf>,
    pub stores: Vec<Store>,
    pub cargo: Option<CargoHome>,
    pub java: Option<Java>,
}

impl Found {
    pub fn on(host: &Host) -> Self {
        let (mut common, mut cargo_caches) = (Paths::default(), Vec::new());
        let settings = system::find(&mut common);
        let mut stores = stores::find(host, &mut common);
        let java = Java::find(host, &mut common, &mut stores);
        let cargo = CargoHome::find(host, &mut common, &mut cargo_caches);

        let (mut by_origin, mut search_folders) = (Vec::new(), Vec::new());
        let examined = Examined::default();
        let mut note = |origin: &Path, find: fn(&mut Finder, &Path)| {
            let mut finder = Finder::new(host, &examined);
            find(&mut finder, origin);
            by_origin.push((origin.to_owned(), finder.finish()));
        };
        let mut folders_in = |list: &OsStr| -> Vec<PathBuf> {
            std::env::split_paths(list)
                .filter(|f| f.is_absolute())
                .filter_map(|f| common.resolve(&f))
                .collect()
        };
        for folder in folders_in(host.search_path()) {
            if !search_folders.contains(&folder) {
                note(&folder, |finder, folder| finder.search_folder(folder));
                search_folders.push(folder);
            }
        }
        for folder in
            LIBRARY_VARIABLES.iter().filter_map(|name| host.variable(name)).flat_map(&mut folders_in)
        {
            note(&folder, |finder, folder| finder.library_folder(folder));
        }
        for prefix in host.variable("VIRTUAL_ENV").into_iter().flat_map(&mut folders_in) {
            note(&prefix, |finder, prefix| {
                finder.python(prefix);
                finder.editable_installs(prefix);
            });
        }
        for store in stores.iter().filter(|store| store.variable == "RUSTUP_HOME") {
            note(&store.shown.join("toolchains"), |finder, folder| finder.linked_versions(folder));
        }
        // Less to plan for each job. Cargo's home is rebuilt in the sandbox, so its parts must stay listed.
        if !cargo.as_ref().is_some_and(|cargo| cargo.path.starts_with("/usr")) {
            by_origin
                .iter_mut()
                .map(|(_, paths)| paths)
                .chain([&mut common])
                .for_each(|paths| paths.drop_within("/usr"));
        }
        Self { common, by_origin, search_folders, cargo_caches, settings, stores, cargo, java }
    }
}

/// What one job may reach outside the project. Every path is canonical.
pub(crate) struct Access<'a> {
    pub found: &'a Found,
    /// The system and the toolchains.
    pub tools: Paths,
    /// Folders that the job may seem to write, but must not change: package caches and git folders.
    pub caches: Vec<PathBuf>,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub sockets: Vec<PathBuf>,
    /// What no wider grant may expose: the state folders, where other jobs' layers are, and a copy's original.
    pub private: Vec<PathBuf>,
    /// The folders of the original from which a toolchain outside it would load code.
    pub withheld_sources: Vec<PathBuf>,
    /// The folders of [another checkout](other_checkout) from which it would.
    pub other_checkouts: Vec<PathBuf>,
}

impl<'a> Access<'a> {
    pub fn of(job: &Job, level: Level, host: &Host, found: &'a Found) -> Result<Self, SandboxError> {
        let root = job.view.root();
        let mut tools = found.common.clone();
        let named_sockets = match &job.grants.network {
            Network::Services { sockets, .. } => sockets.as_slice(),
            Network::Private | Network::Host => &[],
        };
        let writable = job.grants.write.iter().filter_map(|path| path.canonicalize().ok());
        let original = job.original.as_ref().map(|original| original.root.as_path());
        let roots = || original.into_iter().chain([root]);
        let changeable: Vec<PathBuf> = writable.chain(roots().map(Path::to_owned)).collect();
        let mut granted = |paths: &[PathBuf], required: Option<&str>| -> Result<Vec<PathBuf>, SandboxError> {
            paths
                .iter()
                .filter_map(|path| grant(path, required, &changeable, &mut tools).transpose())
                .collect()
        };
        let mut write = granted(&job.grants.write, Some("writable path"))?;
        let sockets = granted(named_sockets, Some("granted socket"))?;
        let mut read = granted(&job.grants.read, None)?;
        let mut caches: Vec<PathBuf> = job.git_dirs.iter().filter_map(|path| tools.resolve(path)).collect();
        caches.extend_from_slice(&found.cargo_caches);
        for store in found.stores.iter().filter(|store| store.serves(job, level)) {
            if store.usage == Usage::Reads { &mut tools.shown } else { &mut caches }
                .push(store.shown.clone());
        }

        // Links in a folder that jobs can write would otherwise choose what the next job sees.
        let trusted = |origin: &Path| !within(origin, &changeable);
        found
            .by_origin
            .iter()
            .filter(|(origin, _)| trusted(origin))
            .for_each(|(_, paths)| tools.extend(paths));
        tools.extend(&named_by(job, host, found, trusted));
        tools.shown.extend(version_files_above(original.unwrap_or(root)));
        if job.grants.network == Network::Host {
            for path in CERTIFICATE_VARIABLES.iter().filter_map(|name| host.path_in(name)) {
                let path = tools.resolve(&path).filter(|path| !host.is_broad(path));
                tools.shown.extend(path);
            }
        }

        let mut other_checkouts = std::mem::take(&mut tools.editable);
        other_checkouts.retain(|source| other_checkout::is_other_checkout(source, job));
        tools.shown.retain(|path| !other_checkouts.contains(path));

        // Inside the project, the job's view of the project decides.
        let withheld_sources = tools.shown.iter().filter(|path| within(path, original)).cloned().collect();
        for paths in [&mut tools.shown, &mut tools.secrets, &mut caches, &mut read] {
            paths.retain(|path| !within(path, roots()));
        }
        tools.links.retain(|link| !within(&link.at, roots()));

        tools.shown.retain(|path| !within(path, &tools.secrets));
        tools.secrets.retain(|secret| !within(secret, read.iter().chain(&write)));
        for paths in [&mut tools.secrets, &mut caches, &mut read, &mut write] {
            keep_outermost(paths);
        }
        let mut private = vec![job.state.clone()];
        if !read.is_empty() || !write.is_empty() {
            private.extend(state_candidates(host).iter().filter_map(|folder| folder.canonicalize().ok()));
        }
        if let Some(original) = &job.original {
            private.push(original.root.clone());
            // A link among them would lend whatever it leads to.
            let is_real = |path: &&PathBuf| path.canonicalize().is_ok_and(|real| real == **path);
            read.extend(original.lent.iter().filter(is_real).cloned());
        }
        Ok(Self { found, tools, caches, read, write, sockets, private, withheld_sources, other_checkouts })
    }

    /// Everything that the job may read but not change.
    pub fn readable(&self) -> impl Iterator<Item = &PathBuf> {
        self.tools.shown.iter().chain(&self.found.settings).chain(&self.caches).chain(&self.read)
    }

    /// Whether `path` lies in anything that `job` is shown. One that a level happens to mask there counts too.
    pub fn may_show(&self, job: &Job, path: &Path) -> bool {
        let projects = job.original.iter().map(|original| original.root.as_path()).chain([job.view.root()]);
        let own = job.shared.iter().map(|shared| &shared.host).chain(&job.home).chain(&job.cache);
        within(path, projects) || within(path, self.readable().chain(&self.write).chain(own))
    }

    /// The links that make what the job may reach in the user's home appear in a private one,
    /// as pairs of a relative name and its target. None lies within another.
    pub fn home_links(&self, host: &Host) -> Vec<(PathBuf, PathBuf)> {
        let Some(home) = host.home.as_ref().filter(|home| home.parent().is_some()) else { return Vec::new() };
        let links = self.tools.links.iter().map(|link| &link.at);
        let reached = self.readable().chain(&self.write).chain(&self.sockets).chain(links);
        let mut targets: Vec<PathBuf> = reached.filter(|path| is_under(path, home)).cloned().collect();
        if within(home, self.read.iter().chain(&self.write)) {
            // Tools need to write their caches even where the user's are read-only.
            let names =
                paths::entries(home).map(|(name, _)| name).filter(|name| name != ".cache" && name != ".npm");
            targets.extend(names.map(|name| home.join(name)));
        }
        targets.retain(|target| target != home);
        keep_outermost(&mut targets);
        targets
            .into_iter()
            .filter_map(|target| Some((target.strip_prefix(home).ok()?.to_owned(), target)))
            .collect()
    }
}

impl Store {
    /// Whether the job gets the user's folder. The reduced level can only offer it read-only, so a tool that
    /// would write gets an empty one instead.
    pub fn serves(&self, job: &Job, level: Level) -> bool {
        level != Level::Reduced
            || self.usage == Usage::Reads
            || self.usage == Usage::Adds && job.grants.network != Network::Host
    }
}

pub(crate) fn version_files_above(root: &Path) -> impl Iterator<Item = PathBuf> {
    let files =
        root.ancestors().skip(1).flat_map(|folder| VERSION_FILES.iter().map(|name| folder.join(name)));
    files.filter(|file| file.symlink_metadata().is_ok_and(|meta| meta.is_file()))
}

/// The canonical form of a granted path. `required` is what to call one that must exist.
fn grant(
    path: &Path,
    required: Option<&str>,
    changeable: &[PathBuf],
    tools: &mut Paths,
) -> Result<Option<PathBuf>, SandboxError> {
    let (known, shown) = (tools.links.len(), path.display());
    let Some(real) = tools.resolve(path) else {
        let Some(what) = required else { return Ok(None) };
        let message =
            format!("the {what} {shown} does not exist or cannot be reached; create it, or drop the grant");
        return Err(SandboxError::InvalidJob(message));
    };
    // An earlier job could have planted the link, to have the next one granted whatever it points at.
    let leaves = |folder: &PathBuf| {
        tools.links[known..].iter().any(|link| is_under(&link.at, folder)) && !is_under(&real, folder)
    };
    if changeable.iter().any(leaves) {
        return Err(SandboxError::InvalidJob(format!(
            "the granted path {shown} passes through a link that commands can change; grant {} if that is meant",
            real.display()
        )));
    }
    Ok(Some(real))
}

/// What the job's own command and virtual environment need beyond the folders on `PATH`.
fn named_by(job: &Job, host: &Host, found: &Found, trusted: impl Fn(&Path) -> bool) -> Paths {
    let examined = Examined::default();
    let mut finder = Finder::new(host, &examined);
    let mut environments = python::environments_of(job);
    environments
        .extend(found.search_folders.iter().filter(|f| !trusted(f)).filter_map(|f| Some(f.parent()?.into())));

    let words = job.argv.iter().filter_map(|argument| argument.to_str()).flat_map(str::split_whitespace);
    for word in words.filter(|word| !word.starts_with('-')).take(MAX_WORDS) {
        if word.contains('/') {
            let program = job.cwd.join(word);
            let prefix = program.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
            environments.extend(prefix.map(Path::to_owned));
            // A path that a person typed, and not a link that the project chose.
            if let Some(prefix) = prefix.filter(|prefix| trusted(prefix) && !word.contains("..")) {
                finder.editable_installs(prefix);
            }
        } else if let Some(folder) =
            found.search_folders.iter().find(|folder| is_executable(&folder.join(word)))
            && trusted(folder)
        {
            finder.program(folder, OsStr::new(word));
        }
    }
    for prefix in environments.iter().filter(|prefix| prefix.exists()) {
        finder.python(prefix);
    }
    finder.finish()
}
