//! Refusing a job that cannot mean what it says, and putting its paths in canonical form.

use std::path::{Component, Path, PathBuf};

use crate::outcome::Failing;
use crate::{Job, Level, Network, SandboxError, View};

/// The job with canonical folders and without its input, which is only ever read from the original.
pub(crate) fn checked(job: &Job, level: Level) -> Result<Job, SandboxError> {
    let invalid = |message: String| Err(SandboxError::InvalidJob(message));
    if job.argv.first().is_none_or(|program| program.is_empty()) {
        return invalid("the command is empty".into());
    }
    let mut texts = job.argv.iter().chain(job.env.iter().flat_map(|(name, value)| [name, value]));
    if texts.any(|text| text.as_encoded_bytes().contains(&0)) {
        return invalid("the command or its environment holds a NUL byte".into());
    }
    if let Some((name, _)) =
        job.env.iter().find(|(name, _)| name.is_empty() || name.as_encoded_bytes().contains(&b'='))
    {
        return invalid(format!("{name:?} is not a variable's name"));
    }
    if level != Level::Full && !matches!(job.view, View::InPlace { .. }) {
        return invalid(format!("the {level} sandbox level has no overlay; run the job in place"));
    }
    let mut paths: Vec<&PathBuf> =
        [&job.grants.read, &job.grants.write, &job.git_dirs].into_iter().flatten().collect();
    paths.extend(job.view.hidden().iter().chain([&job.cwd]));
    if let Network::Services { ports, sockets } = &job.grants.network {
        if ports.contains(&0) {
            return invalid("port 0 cannot be granted; name the port that the service listens on".into());
        }
        paths.extend(sockets);
    }
    if let Some(path) = paths.iter().find(|path| !path.is_absolute()) {
        return invalid(format!("{} must be an absolute path", path.display()));
    }
    let plain =
        |path: &Path| path.is_absolute() && path.components().all(|part| part != Component::ParentDir);
    if let Some(shared) =
        job.shared.iter().find(|shared| !plain(&shared.inside) || shared.inside.parent().is_none())
    {
        return invalid(format!("a shared folder cannot appear at {}", shared.inside.display()));
    }

    let mut job = Job { stdin: Vec::new(), ..job.clone() };
    if let Network::Services { ports, .. } = &mut job.grants.network {
        ports.sort_unstable();
        ports.dedup();
    }
    let given_root = job.view.root().to_owned();
    let root = given_root.canonicalize().failing_to("open the project", &given_root)?;
    let rebase = |path: &mut PathBuf| {
        if let Ok(rest) = path.strip_prefix(&given_root) {
            *path = root.join(rest).components().collect();
        }
    };
    rebase(&mut job.cwd);
    let (View::Overlay { root: view_root, hidden, .. }
    | View::Throwaway { root: view_root, hidden }
    | View::InPlace { root: view_root, hidden }) = &mut job.view;
    view_root.clone_from(&root);
    hidden.iter_mut().for_each(rebase);
    hidden.retain(|path| *path != root && plain(path));

    let mut outside = vec![&mut job.state];
    if let View::Overlay { lowers, upper, work, .. } = &mut job.view {
        outside.extend(lowers.iter_mut().chain([upper, work]));
    }
    for folder in outside {
        *folder = folder.canonicalize().failing_to("open", folder)?;
        if folder.starts_with(&root) {
            return invalid(format!(
                "{} is inside the project; keep state and layers outside it",
                folder.display()
            ));
        }
    }
    for folder in
        job.shared.iter_mut().map(|shared| &mut shared.host).chain(&mut job.home).chain(&mut job.cache)
    {
        *folder = folder.canonicalize().failing_to("open", folder)?;
    }
    job.shared.iter_mut().for_each(|shared| shared.inside = shared.inside.components().collect());
    Ok(job)
}
