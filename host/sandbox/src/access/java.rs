//! The folders of Maven and Gradle, which mix caches, settings and credentials.
//!
//! Java finds the user's home in the system's list of users and not in `HOME`, and both tools stop at settings that
//! they can see and not read. So each job gets a folder of [`Part`]s, and variables that lead the tools to it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Access;
use super::maven_settings::MavenSettings;
use super::paths::{Paths, entries, within};
use super::secrets::{is_harmless, read_settings};
use super::stores::{Store, Usage};
use super::toolchain::is_executable;
use crate::host::Host;
use crate::{Job, Level};

const SETTINGS: &str = "settings.xml";
const EMPTY_SETTINGS: &str = "<settings/>";
/// Stands in for the `conf` folder of a Maven whose settings hold credentials.
const MAVEN_CONF: &str = "maven-conf";

/// What is at one path of a job's folder.
#[derive(Clone, Debug)]
pub(crate) enum Part {
    File(String),
    Link(PathBuf),
}

/// What was found of Maven and Gradle, on a host that has Java.
#[derive(Debug, Default)]
pub(crate) struct Java {
    /// The user's settings: where a job finds each, the user's file, and its text without secrets if there is one.
    settings: Vec<(&'static str, PathBuf, Option<String>)>,
    /// Where a job finds each of the user's caches, if it gets it.
    caches: Vec<(&'static str, PathBuf)>,
    /// Parts that every job gets.
    common: Vec<(PathBuf, Part)>,
    /// The folder above Gradle's downloaded dependencies.
    gradle_caches: Option<PathBuf>,
}

impl Java {
    /// Adds the caches to `stores` and the rest to `paths`.
    pub(super) fn find(host: &Host, paths: &mut Paths, stores: &mut Vec<Store>) -> Option<Self> {
        let on_path = |name: &'static str| {
            std::env::split_paths(host.search_path()).map(move |f| f.join(name)).filter(|p| is_executable(p))
        };
        if host.variable("JAVA_HOME").is_none() && on_path("java").next().is_none() {
            return None;
        }
        let mut java = Self::default();
        let folders =
            on_path("mvn").filter_map(|mvn| Some(mvn.canonicalize().ok()?.parent()?.parent()?.join("conf")));
        for (index, folder) in folders.enumerate() {
            let stand_in = show_maven_conf(&folder, paths);
            java.common.extend(stand_in.into_iter().filter(|_| index == 0));
        }
        let mut add_store = |folder: &Path, usage| {
            let shown = paths.resolve(folder).filter(|shown| !host.is_broad(shown))?;
            stores.push(Store { variable: "", value: folder.to_owned(), shown: shown.clone(), usage });
            Some(shown)
        };
        if let Some(home) = &host.home {
            java.find_maven(home, &mut add_store);
        }
        if let Some(folder) = host.folder("GRADLE_USER_HOME", ".gradle") {
            // CI jobs keep this folder in the project, whose links must not choose what is shown.
            let is_in_home = host.home.as_ref().is_some_and(|home| folder == home.join(".gradle"));
            let real = folder.canonicalize().unwrap_or_else(|_| folder.clone());
            let stays_inside = |part: &Path| part.canonicalize().is_ok_and(|part| part.starts_with(&real));
            java.find_gradle(&folder, &mut |part, usage| {
                (is_in_home || stays_inside(part)).then(|| add_store(part, usage))?
            });
        }
        Some(java)
    }

    fn find_maven(&mut self, home: &Path, add_store: &mut impl FnMut(&Path, Usage) -> Option<PathBuf>) {
        let folder = home.join(".m2");
        let settings = MavenSettings::read(&folder.join(SETTINGS));
        let moved = settings.as_ref().and_then(|settings| settings.repository.as_ref());
        let moved = moved.map(|path| PathBuf::from(path.replace("${user.home}", &home.to_string_lossy())));
        let repository = moved.filter(|path| path.is_absolute()).unwrap_or_else(|| folder.join("repository"));
        for (name, cache) in [(".m2/repository", repository), (".m2/wrapper", folder.join("wrapper"))] {
            self.caches.extend(add_store(&cache, Usage::Adds).map(|shown| (name, shown)));
        }
        // Maven uses a cached package only if its settings still name the mirror that it came from.
        let cleaned = settings.map(|settings| settings.cleaned);
        self.settings.push((".m2/settings.xml", folder.join(SETTINGS), cleaned));
        self.settings.push((".m2/settings-security.xml", folder.join("settings-security.xml"), None));
        let toolchains = folder.join("toolchains.xml");
        let harmless = read_settings(&toolchains).filter(|_| is_harmless(&toolchains));
        self.settings.push((".m2/toolchains.xml", toolchains, harmless));
    }

    /// Of Gradle's caches only the dependencies are shown. The others hold compiled init scripts, and results of tasks.
    fn find_gradle(&mut self, folder: &Path, add_store: &mut impl FnMut(&Path, Usage) -> Option<PathBuf>) {
        let modules = add_store(&folder.join("caches/modules-2"), Usage::Reads);
        self.gradle_caches = modules.and_then(|modules| Some(modules.parent()?.to_owned()));
        // Gradle takes a lock beside each of these, so the folder around them must be the job's own.
        for (name, depth) in [("wrapper/dists", 3), ("jdks", 1)] {
            if let Some(shown) = add_store(&folder.join(name), Usage::Reads) {
                link_below(&shown, &Path::new(".gradle").join(name), depth, &mut self.common);
            }
        }
        let properties = folder.join("gradle.properties");
        let kept = |text: String| text.lines().filter_map(gradle_setting).collect();
        self.settings.push((
            ".gradle/gradle.properties",
            properties.clone(),
            read_settings(&properties).map(kept),
        ));
        for name in [".gradle/init.gradle", ".gradle/init.gradle.kts", ".gradle/init.d"] {
            self.settings.push((name, folder.join(&name[".gradle/".len()..]), None));
        }
    }

    /// What a job's folder holds, by relative path.
    pub fn parts(&self, job: &Job, level: Level, access: &Access) -> Vec<(PathBuf, Part)> {
        let mut parts = self.common.clone();
        for (name, file, cleaned) in &self.settings {
            let granted =
                file.canonicalize().ok().filter(|file| within(file, access.read.iter().chain(&access.write)));
            let part = granted.map(Part::Link).or_else(|| cleaned.clone().map(Part::File));
            parts.extend(part.map(|part| (name.into(), part)));
        }
        for (name, cache) in &self.caches {
            let mut stores = access.found.stores.iter();
            if within(cache, &access.write)
                || stores.any(|store| store.shown == *cache && store.serves(job, level))
            {
                parts.push((name.into(), Part::Link(cache.clone())));
            }
        }
        parts
    }

    /// The variables that lead Maven and Gradle to a job's `folder`.
    pub fn variables(&self, folder: &Path) -> Vec<(&'static str, OsString)> {
        let mut options = format!("-Duser.home={}", folder.display());
        if self.common.iter().any(|(path, _)| path.starts_with(MAVEN_CONF)) {
            options += &format!(" -Dmaven.conf={}", folder.join(MAVEN_CONF).display());
        }
        let mut variables =
            vec![("MAVEN_OPTS", options.into()), ("GRADLE_USER_HOME", folder.join(".gradle").into())];
        variables.extend(self.gradle_caches.clone().map(|caches| ("GRADLE_RO_DEP_CACHE", caches.into())));
        variables
    }
}

/// A line of `gradle.properties`, or the part of it, that is known to hold no secret.
fn gradle_setting(line: &str) -> Option<String> {
    const KEYS: &[&str] =
        &["java.home", "java.installations.paths", "parallel", "workers.max", "configureondemand"];
    const JVM_OPTIONS: &[&str] =
        &["-Xms", "-Xmx", "-Xss", "-XX:MaxMetaspaceSize=", "-Dfile.encoding=", "--add-opens="];
    let (key, value) = line.strip_prefix("org.gradle.")?.split_once('=').filter(|_| !line.ends_with('\\'))?;
    let is_known = |word: &&str| JVM_OPTIONS.iter().any(|start| word.starts_with(start));
    let value = match key.trim() {
        "jvmargs" => value.split_whitespace().filter(is_known).collect::<Vec<_>>().join(" "),
        key => KEYS.contains(&key).then(|| value.to_owned())?,
    };
    Some(format!("org.gradle.{key}={value}\n"))
}

/// Shows an installation's `conf` folder. If its settings hold credentials, gives the parts of a stand-in for it.
fn show_maven_conf(folder: &Path, paths: &mut Paths) -> Vec<(PathBuf, Part)> {
    let Some(folder) = paths.resolve(folder) else { return Vec::new() };
    let mut stand_in = Vec::new();
    for name in ["logging", "m2.conf", "maven.properties", "maven-system.properties", "toolchains.xml"] {
        if folder.join(name).exists() {
            paths.show_in(&folder, name);
            stand_in.push((Path::new(MAVEN_CONF).join(name), Part::Link(folder.join(name))));
        }
    }
    let Some(file) = paths.resolve_in(&folder, Path::new(SETTINGS)) else { return Vec::new() };
    let settings = MavenSettings::read(&file);
    if settings.as_ref().is_some_and(|settings| !settings.has_secrets) {
        paths.shown.push(file);
        return Vec::new();
    }
    paths.secrets.push(file);
    let cleaned = settings.map_or(EMPTY_SETTINGS.to_owned(), |settings| settings.cleaned);
    stand_in.push((Path::new(MAVEN_CONF).join(SETTINGS), Part::File(cleaned)));
    stand_in
}

/// Links to the entries that are `depth` folders below `from`, other than locks.
fn link_below(from: &Path, to: &Path, depth: usize, parts: &mut Vec<(PathBuf, Part)>) {
    for (name, kind) in entries(from) {
        if depth > 1 && kind.is_dir() {
            link_below(&from.join(&name), &to.join(&name), depth - 1, parts);
        } else if Path::new(&name).extension().is_none_or(|ending| ending != "lck" && ending != "lock") {
            parts.push((to.join(&name), Part::Link(from.join(&name))));
        }
    }
}
