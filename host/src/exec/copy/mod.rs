//! Running commands in a copy of the project as if that were the project itself.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use mendgate_engine::{Fault, GateRun, codes};
use mendgate_files::Folder;
use mendgate_sandbox::{Job, Original, Sandbox, SharedFolder};
use mendgate_tree::{Form, Project, Relocation, StageOptions, View};

const PYTHON_HOOK: &str = include_str!("sitecustomize.py");
/// A project with one of these can be installed as editable.
const PYTHON_PACKAGE_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

/// How the message of a [`cannot_copy`] fault ends.
pub(crate) const ADVICE: &str = "; `--in-place` works in the project itself";

pub(super) fn cannot_copy(why: &str) -> Fault {
    Fault::new(codes::CANNOT_COPY, format!("{why}{ADVICE}"))
}

/// What a stage needs so that `grants` mean in a copy what they mean in the project.
pub(crate) fn stage_options(
    project: &Project,
    sandbox: &Sandbox,
    grants: &mendgate_sandbox::Grants,
) -> Result<StageOptions, Fault> {
    let options = StageOptions { shared_build_output: !grants.write.is_empty(), ..StageOptions::default() };
    if project.form() != Form::Copied {
        return Ok(options);
    }
    let inside = |path: &PathBuf| Some(path.strip_prefix(project.root()).ok()?.to_str()?.to_owned());
    let linked: Vec<_> = grants.write.iter().filter_map(inside).collect();
    let holds_files =
        |granted: &&String| project.files().iter().any(|file| Path::new(file).starts_with(granted));
    if let Some(granted) = linked.iter().find(holds_files) {
        let granted = project.root().join(granted);
        let why = format!(
            "commands may write the project's own files in {}, which they cannot in a copy",
            granted.display()
        );
        return Err(cannot_copy(&why));
    }
    Ok(StageOptions { linked, neighbours: sandbox.neighbours(project.root(), grants), ..options })
}

/// Moves jobs from a project to its copies.
#[derive(Debug)]
pub(crate) struct Mover {
    /// The folder of the hook, if the project could need it.
    python_hook: Option<PathBuf>,
}

impl Mover {
    /// `scratch` must last as long as the jobs.
    pub fn new(project: &Project, scratch: &Path) -> Result<Self, Fault> {
        let describes_package =
            |path: &&str| PYTHON_PACKAGE_FILES.iter().any(|name| Path::new(path).ends_with(name));
        let is_needed = project.form() != Form::Layered && project.files().iter().any(describes_package);
        let python_hook = is_needed.then(|| scratch.join("python"));
        if is_needed {
            let written = Folder::open(scratch)
                .and_then(|scratch| scratch.write("python/sitecustomize.py", PYTHON_HOOK));
            written.map_err(|error| {
                Fault::new(codes::SCRATCH, format!("cannot write in {}: {error}", scratch.display()))
            })?;
        }
        Ok(Self { python_hook })
    }

    /// If `view` is a copy, withholds the project from `job`, and points its command and variables at the copy.
    pub fn move_job(&self, job: &mut Job, view: &View, sandbox: &Sandbox) {
        let Some(relocation) = &view.relocation else { return };
        job.original = Some(Original { root: relocation.original.clone(), lent: view.reads.clone() });
        job.git_dirs.clear();
        for word in &mut job.argv {
            *word = OsString::from_vec(relocation.to_copy(word.as_bytes()));
        }
        let mut variables = sandbox.environment(job);
        for (name, value) in &mut variables {
            let moved = moved_variable(value, relocation);
            if moved != *value {
                job.env.push((name.clone(), moved.clone()));
                *value = moved;
            }
        }
        if let Some(hook) = &self.python_hook {
            let mut search = hook.clone().into_os_string();
            if let Some(given) = variables.get(OsStr::new("PYTHONPATH")).filter(|given| !given.is_empty()) {
                search.extend([":".as_ref(), given.as_os_str()]);
            }
            job.env.extend([
                ("PYTHONPATH".into(), search),
                ("MENDGATE_ORIGINAL".into(), relocation.original.clone().into()),
                ("MENDGATE_COPY".into(), relocation.copy.clone().into()),
            ]);
            job.shared.push(SharedFolder { host: hook.clone(), inside: hook.clone(), writable: false });
        }
    }
}

/// A shell keeps the links by which it came to the project, so `PATH` may spell the project another way.
fn moved_variable(value: &OsStr, relocation: &Relocation) -> OsString {
    let moved = value.as_bytes().split(|&byte| byte == b':').map(|part| {
        let path = Path::new(OsStr::from_bytes(part));
        let is_root = |above: &&Path| {
            above.is_absolute() && above.canonicalize().is_ok_and(|real| real == relocation.original)
        };
        match path.ancestors().find(is_root).and_then(|root| path.strip_prefix(root).ok()) {
            Some(inside) => {
                relocation.copy.join(inside).components().as_path().as_os_str().as_bytes().to_vec()
            }
            None => part.to_vec(),
        }
    });
    OsString::from_vec(relocation.to_copy(&moved.collect::<Vec<_>>().join(&b':')))
}

/// Puts the project's path in the place of the copy's. People then find the files that a failure names, and a
/// test is known by one id in every copy.
pub(super) fn move_back(run: &mut GateRun, relocation: &Relocation) {
    let of_tests = run.tests.iter_mut().flat_map(|test| {
        [&mut test.id, &mut test.name, &mut test.message]
            .into_iter()
            .chain(&mut test.file)
            .chain(&mut test.failed_parts)
            .chain(&mut test.skipped_parts)
    });
    for text in of_tests.chain([&mut run.output]).chain(&mut run.denial).chain(run.reports.values_mut()) {
        *text = relocation.to_original(text);
    }
}
