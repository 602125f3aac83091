//! Files, folders and unix sockets that the host has and the job could not reach.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::Case;
use super::line::Line;
use crate::access::other_checkout::is_other_checkout;
use crate::access::paths::within;
use crate::access::python::{editable_sources, environments_of};
use crate::environment::SPARE_HOME;
use crate::{Denial, Level, Network};

const MISSING: &[&str] =
    &["no such file or directory", "enoent", ": not found", "directory nonexistent", "cannot find module"];
const FORBIDDEN: &[&str] = &["permission denied", "eacces"];
const READ_ONLY: &[&str] = &["read-only file system", "erofs"];
const REFUSED: &[&str] = &["connection refused", "econnrefused"];
const WRITING: &[&str] =
    &["cannot create", "cannot touch", "cannot remove", "mkdir", "unable to create", "for writing"];
const NO_MODULE: &str = "ModuleNotFoundError: No module named '";

pub(super) fn is_suspect(line: &Line) -> bool {
    [MISSING, FORBIDDEN, READ_ONLY, REFUSED].iter().any(|phrases| line.has_any(phrases))
        || line.text.contains(NO_MODULE)
}

pub(super) fn withheld(case: &Case, line: &Line) -> Option<Denial> {
    if let Some((_, rest)) = line.text.split_once(NO_MODULE) {
        return editable_module(case, rest.split(['\'', '.']).next()?);
    }
    let paths = line.paths(&case.job.cwd).into_iter().map(|path| in_real_home(case, &path).unwrap_or(path));
    // In `program: file: error`, the program is not what failed to be written.
    let speaker = line.text.split([':', ' ']).next().filter(|_| line.text.matches(": ").count() > 1);
    paths
        .filter(|path| speaker.is_none_or(|speaker| path != Path::new(speaker)))
        .find_map(|path| judge(case, line, &path))
}

fn judge(case: &Case, line: &Line, path: &Path) -> Option<Denial> {
    let (existing, real) = path.ancestors().find_map(|part| Some((part, part.canonicalize().ok()?)))?;
    let (exists, job, access) = (existing == path, case.job, case.access);
    let denial = |what: &str, flag: &str| {
        let shown = real.display().to_string();
        Some(Denial { what: format!("{shown} {what}"), grant: format!("{flag} {}", quoted(&shown)) })
    };
    if exists && real.metadata().ok()?.file_type().is_socket() {
        let withheld = !within(&real, &access.sockets) && !within(&real, &access.private);
        return denial("is a socket of the host, which the sandbox does not reach", "--socket")
            .filter(|_| withheld);
    }
    if let Ok(described) = path.strip_prefix("/sys/class/net") {
        // No grant of a path changes this folder, which lists the job's own interfaces.
        let name = described.iter().next().filter(|name| exists && *name != "lo")?;
        let what =
            format!("{} is an interface of the host, and the sandbox has only a loopback", name.display());
        let apart = case.level == Level::Full && job.grants.network != Network::Host;
        return apart.then(|| Denial { what, grant: "--network host".into() });
    }
    if let Some(original) = job.original.as_ref().filter(|original| real.starts_with(&original.root)) {
        let is_runs = real.strip_prefix(&original.root).ok()?.iter().any(|name| name == ".mendgate");
        if is_runs || !line.has_any(FORBIDDEN) || within(&real, &access.write) {
            return None;
        }
        let wrote = !exists || line.has_any(WRITING) || within(&real, &original.lent);
        return if wrote {
            denial("is not writable in the sandbox", "--write")
        } else {
            Some(reaches_back(&real))
        };
    }
    let own = [job.view.root(), Path::new("/proc"), Path::new("/dev")].into_iter();
    let own = own.chain(access.write.iter().chain(&access.private).map(PathBuf::as_path));
    if real.parent().is_none() || within(&real, own) {
        return None;
    }
    let visible = within(&real, access.readable()) && !within(&real, &access.tools.secrets);
    // At the full level the job has its own of these, in which it can write.
    let replaced = case.level == Level::Full
        && (within(&real, &access.caches)
            || case.host.home.as_ref() == Some(&real)
            || real.ends_with("tmp") && case.host.is_broad(&real));

    let barred = line.has_any(READ_ONLY) || line.has_any(FORBIDDEN);
    let wrote = line.has_any(READ_ONLY)
        || barred && (visible || !exists || line.has_any(WRITING))
        || !visible
            && line.has_any(MISSING)
            && line.has_any(WRITING)
            && (exists || path.parent() == Some(existing));
    if wrote {
        // Running a file that is not executable is refused in the same words, and is not the sandbox's doing.
        let data = case.level == Level::Reduced && within(&real, access.read.iter().chain(&access.caches));
        let ran = exists && visible && !data && !line.has_any(READ_ONLY) && !line.has_any(WRITING);
        let possible = !replaced && !ran && rustix::fs::access(&real, rustix::fs::Access::WRITE_OK).is_ok();
        return denial("is not writable in the sandbox", "--write").filter(|_| possible);
    }
    let mut shown = access.readable().map(PathBuf::as_path).chain([job.view.root()]);
    let leads_to_visible =
        case.level == Level::Full && shown.any(|shown| shown != real && shown.starts_with(&real));
    // `/home` or `/opt` on a line is far more often a URL's path than a folder that the command needs.
    let specific = !leads_to_visible && !case.host.is_broad(&real);
    let hidden = exists && !visible && specific && (barred || line.has_any(MISSING));
    let possible = rustix::fs::access(&real, rustix::fs::Access::READ_OK).is_ok();
    denial("exists on the host and is hidden in the sandbox", "--read").filter(|_| hidden && possible)
}

fn reaches_back(path: &Path) -> Denial {
    let what = format!("a command needs {} itself, which a copy of the project withholds", path.display());
    Denial { what, grant: Denial::IN_PLACE.into() }
}

/// The path in the user's home that corresponds to one in the job's.
fn in_real_home(case: &Case, path: &Path) -> Option<PathBuf> {
    let in_scratch = || {
        let mut parts = path.strip_prefix(&case.job.state).ok()?.components();
        parts.next();
        parts.as_path().strip_prefix("home").ok()
    };
    let rest = path.strip_prefix(SPARE_HOME).ok().or_else(in_scratch)?;
    Some(case.host.home.as_ref()?.join(rest)).filter(|path| path.exists())
}

/// A package that the project's own environment installs from a folder outside it.
fn editable_module(case: &Case, name: &str) -> Option<Denial> {
    let provides = |source: &PathBuf| {
        source.file_stem().is_some_and(|stem| stem == name)
            || source.join(name).join("__init__.py").exists()
            || source.join(format!("{name}.py")).exists()
    };
    if let Some(source) = case.access.withheld_sources.iter().find(|source| provides(source)) {
        return Some(reaches_back(source));
    }
    let sources: Vec<_> =
        environments_of(case.job).iter().flat_map(|prefix| editable_sources(prefix)).collect();
    let mut candidates = sources.iter().chain(&case.access.other_checkouts).filter(|source| provides(source));
    if let Some(source) = candidates.find(|source| is_other_checkout(source, case.job)) {
        let what = format!(
            "{name} is installed as editable from {}, another checkout, so no test would load this one's code",
            source.display()
        );
        return Some(Denial { what, grant: "pip install -e .".into() });
    }
    let reached = |source: &PathBuf| {
        source.starts_with(case.job.view.root())
            || within(source, case.access.readable().chain(&case.access.write))
    };
    let source = sources.into_iter().filter(|source| !reached(source)).find(provides)?.display().to_string();
    Some(Denial {
        what: format!("{name} is installed from {source}, which is hidden in the sandbox"),
        grant: format!("--read {}", quoted(&source)),
    })
}

/// As a shell needs it, since the grant will be pasted into one.
fn quoted(path: &str) -> String {
    match path.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c)) {
        true => path.to_owned(),
        false => format!("'{}'", path.replace('\'', r"'\''")),
    }
}
