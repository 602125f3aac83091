//! The variables that a job gets: an allow-list of the host's, where its toolchains are, and its own folders.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::access::java::Java;
use crate::access::secrets::has_url_credentials;
use crate::access::{CERTIFICATE_VARIABLES, Found};
use crate::host::{Host, Variables};
use crate::scratch::SYSTEM_TMP;
use crate::{Job, Level, Network};

/// Settings that change how tools behave and carry no secret. Nothing here moves a build's output.
#[rustfmt::skip]
const PASSED: &[&str] = &[
    "LANG", "LANGUAGE", "TZ", "USER", "LOGNAME", "SHELL", "NO_COLOR", "SOURCE_DATE_EPOCH",
    "CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH",
    "CMAKE_PREFIX_PATH", "CMAKE_TOOLCHAIN_FILE", "CMAKE_GENERATOR", "CMAKE_BUILD_TYPE", "CMAKE_BUILD_PARALLEL_LEVEL",
    "CMAKE_POLICY_VERSION_MINIMUM", "CTEST_PARALLEL_LEVEL",
    "SDKROOT", "DEVELOPER_DIR", "JAVA_HOME",
    "PYTHONPATH", "PYTHONHASHSEED", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONWARNINGS",
    "PYTHONIOENCODING", "PYTHONUTF8", "PYTHONNOUSERSITE", "PYTHONSAFEPATH", "PYTHONDEVMODE", "VIRTUAL_ENV",
    "PYENV_ROOT", "PYENV_VERSION", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "PYTEST_ADDOPTS", "PYTEST_PLUGINS",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD", "DJANGO_SETTINGS_MODULE",
    "RUSTFLAGS", "RUSTDOCFLAGS", "RUST_BACKTRACE", "RUST_LOG", "RUST_MIN_STACK", "RUST_TEST_THREADS",
    "RUSTUP_TOOLCHAIN", "RUSTUP_AUTO_INSTALL", "CARGO_BUILD_JOBS", "CARGO_BUILD_TARGET", "CARGO_INCREMENTAL",
    "CARGO_NET_OFFLINE",
    "GOFLAGS", "GOROOT", "GOTOOLCHAIN", "GOEXPERIMENT", "GODEBUG", "GOMAXPROCS", "GO111MODULE", "GOPRIVATE",
    "CGO_ENABLED",
    "NODE_ENV", "NODE_OPTIONS", "NODE_PATH", "NVM_DIR", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "RBENV_ROOT",
    "RBENV_VERSION", "RUBYOPT", "RUBYLIB", "GEM_HOME", "GEM_PATH", "BUNDLE_PATH", "BUNDLE_GEMFILE", "BUNDLE_WITHOUT",
    "RAILS_ENV", "XDEBUG_MODE", "COMPOSER_ALLOW_SUPERUSER",
];
const PASSED_PREFIXES: &[&str] = &["LC_", "CARGO_PROFILE_"];

/// Passed with the host's network, unless they hold a password.
#[rustfmt::skip]
const PASSED_ONLINE: &[&str] = &[
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
    "GOPROXY", "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "npm_config_registry",
];

/// Stands in for the user's git settings, which may hold credentials. Tests that commit need an identity.
pub(crate) const GIT_SETTINGS: &str =
    "[user]\n\tname = mendgate\n\temail = mendgate@localhost\n[safe]\n\tdirectory = *\n";

/// `HOME` at the full level, where its usual path is taken by the project or a grant.
pub(crate) const SPARE_HOME: &str = "/run/mendgate/home";

/// A job's own folders, as the command sees them.
#[derive(Clone)]
pub(crate) struct Folders {
    pub home: PathBuf,
    pub tmp: PathBuf,
    pub cache: Option<PathBuf>,
    pub cargo_home: Option<PathBuf>,
    /// Holds the settings and caches of [Maven and Gradle](crate::access::java).
    pub java: PathBuf,
    /// A file that holds [`GIT_SETTINGS`].
    pub git_settings: PathBuf,
}

/// The job's variables; without `folders`, all but those that name them.
pub(crate) fn variables(
    job: &Job,
    level: Level,
    host: &Host,
    found: &Found,
    folders: Option<&Folders>,
) -> Variables {
    let online = job.grants.network == Network::Host;
    let passes = |name: &str, value: &OsStr| {
        let value = value.to_string_lossy();
        let for_network = PASSED_ONLINE.contains(&name) || CERTIFICATE_VARIABLES.contains(&name);
        let harmless =
            PASSED.contains(&name) || PASSED_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        harmless && !has_url_credentials(&value) || online && for_network && !value.contains('@')
    };
    let passed =
        host.variables.iter().filter(|(name, value)| name.to_str().is_some_and(|name| passes(name, value)));
    let mut variables: Variables = passed.map(|(name, value)| (name.clone(), value.clone())).collect();
    let mut set = |name: &str, value: &dyn AsRef<OsStr>| variables.insert(name.into(), value.as_ref().into());

    set("PATH", &host.search_path());
    set("PWD", &job.cwd);
    set("CI", &"true");
    if !online && level != Level::None {
        set("MENDGATE_OFFLINE", &"true");
    }
    if !online && level == Level::Full {
        // Cargo would spend its retries on a registry that it cannot reach, before using its cache.
        set("CARGO_NET_OFFLINE", &"true");
    }
    for store in found.stores.iter().filter(|store| !store.variable.is_empty() && store.serves(job, level)) {
        set(store.variable, &store.value);
        // Left to itself, pnpm abandons a store that is on another mount than the project.
        if store.variable == "PNPM_HOME" && job.view.root().join("pnpm-lock.yaml").exists() {
            set("npm_config_store_dir", &store.shown);
        }
    }
    if let Some(folders) = folders {
        set("HOME", &folders.home);
        set("TMPDIR", &folders.tmp);
        set("GIT_CONFIG_SYSTEM", &folders.git_settings);
        if let Some(cargo_home) = &folders.cargo_home {
            set("CARGO_HOME", cargo_home);
        }
        if let Some(cache) = &folders.cache {
            set("GOCACHE", &cache.join("go-build"));
        }
    }
    for name in &job.grants.env {
        if let Some(value) = host.grantable.as_ref().unwrap_or(&host.variables).get(OsStr::new(name)) {
            set(name, value);
        }
    }
    variables.extend(job.env.iter().cloned());
    if let Some((java, folders)) = found.java.as_ref().zip(folders) {
        lead_java_to(folders, java, &mut variables);
    }
    variables
}

/// Java ignores `HOME` and `TMPDIR`. The options that a job has already come last, and so win.
fn lead_java_to(folders: &Folders, java: &Java, variables: &mut Variables) {
    let mut added = java.variables(&folders.java);
    // Every JVM prints that it found this variable, so it is set only where the usual folders cannot be used.
    if folders.tmp != Path::new(SYSTEM_TMP) {
        let (home, tmp) = (folders.home.display(), folders.tmp.display());
        added.push(("JAVA_TOOL_OPTIONS", format!("'-Duser.home={home}' '-Djava.io.tmpdir={tmp}'").into()));
    }
    for (name, mut value) in added {
        match variables.remove(OsStr::new(name)) {
            Some(own) if name.contains("_OPT") => value.extend([OsStr::new(" "), &own]),
            Some(own) => value = own,
            None => {}
        }
        variables.insert(name.into(), value);
    }
}
