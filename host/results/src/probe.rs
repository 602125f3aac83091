//! Watches one run of a command.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use mendgate_tools::Step;

use crate::inject::{self, Launch};
use crate::listener::Listener;
use crate::output::Lines;
use crate::paths::Root;
use crate::reconcile::{self, Sources};
use crate::text::Left;
use crate::{Kind, Lookup, Output, Report, TestResult, junit, records, runner};

/// A command that is about to run.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The command. A shell string is `["sh", "-c", TEXT]`.
    pub argv: &'a [String],
    /// The working folder, as the command sees it.
    pub cwd: &'a Path,
    /// An empty folder that the command can write, at the same path for it as for us. The path is absolute,
    /// and made of letters, digits and `/._-+@`.
    pub scratch: &'a Path,
    /// The command's environment.
    pub env: Lookup<'a>,
    /// A file of the tree under test, by its path from `cwd`.
    pub read: Lookup<'a>,
    /// The tests of interest; empty for all.
    pub only: &'a [TestResult],
}

/// Watches one run of a command.
pub struct Probe {
    launch: Launch,
    steps: Vec<Step>,
    root: Root,
    scratch: PathBuf,
    narrowed: bool,
    total_bytes: u64,
    lines: Lines,
    listener: Listener,
}

impl Probe {
    /// Writes the reporters into the scratch folder and works out what to run.
    pub fn prepare(request: &Request<'_>) -> io::Result<Self> {
        let scripts = RefCell::new(BTreeSet::new());
        let steps = mendgate_tools::steps(request.argv, &|path| {
            scripts.borrow_mut().insert(path.to_owned());
            (request.read)(path)
        });
        // Only a full run shows which tests lie behind a build error, and that a diagnostic is gone.
        let narrowed = !request.only.is_empty()
            && request.only.iter().all(|test| test.kind == Kind::Test)
            && !steps.iter().any(|step| step.measures_coverage);
        let only = if narrowed { request.only } else { &[] };
        Ok(Self {
            launch: inject::install(request, &steps, &scripts.into_inner(), only)?,
            steps,
            root: Root::new(request.cwd),
            scratch: request.scratch.to_owned(),
            narrowed,
            total_bytes: 0,
            lines: Lines::default(),
            listener: Listener::new(true),
        })
    }

    /// The command to run.
    pub fn argv(&self) -> &[String] {
        &self.launch.argv
    }

    /// Variables to set for it, replacing any of the same name.
    pub fn env(&self) -> &[(String, String)] {
        &self.launch.env
    }

    /// Whether the run may leave out tests that were not asked for.
    pub fn narrowed(&self) -> bool {
        self.narrowed
    }

    /// Takes the next bytes of merged standard output and error.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.total_bytes += bytes.len() as u64;
        self.lines.feed(bytes, &mut |line| self.listener.line(line));
    }

    /// Reads the results, once the command and all that it started have ended.
    ///
    /// `exit_code` is `None` if it was killed or hit a limit. `written` lists the files that this run created or
    /// changed, each by its path from the working folder and the place where it can be read now.
    pub fn finish(mut self, exit_code: Option<i32>, written: &[(String, PathBuf)]) -> (Report, Output) {
        self.lines.flush(&mut |line| self.listener.line(line));
        self.listener.read_left(&Left {
            steps: &self.steps,
            root: &self.root,
            scratch: &self.scratch,
            written,
        });
        let mut printed = self.listener.finish(&self.steps);
        let Listener { sections, mut output, .. } = self.listener;
        let mut recorded = records::read(&self.scratch, &self.root, sections, &mut output);
        recorded.extend(runner::all().filter_map(|runner| runner.read_written(written, &self.root)));
        printed.gave_up |= records::script_broke_off(&self.scratch);
        let sources = Sources { recorded, printed, junit: &|| junit::read_written(written) };
        let report = reconcile::report(sources, &self.steps, &self.root, exit_code);
        (report, output.finish(self.total_bytes))
    }
}
