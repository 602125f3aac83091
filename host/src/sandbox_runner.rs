//! mendgate's own gate runner, for a program that runs the gates of runs which are driven elsewhere.

use std::path::PathBuf;
use std::sync::Arc;

use mendgate_engine::{
    Change, Entry, Fault, Gate, GateRequest, GateRun, GateRunner, Grants, Mode, Overlap, Task, Workspace,
};
use mendgate_tree::BaselineSource;

use crate::exec::{SandboxGates, SandboxedProject};
use crate::grants::check_ceiling;
use crate::limiter::Limited;
use crate::paths::existing_folder;
use crate::request::Request;
use crate::resources::Resources;
use crate::rules::Role;

/// An open project whose files are a baseline, and which runs gates on it in the sandbox. One serves one run, since
/// its gates share their builds. [`Host::open_sandbox`](crate::Host::open_sandbox) makes it.
pub struct SandboxRunner {
    gates: Limited,
    project: Arc<SandboxedProject>,
    dir: PathBuf,
    /// The most that a gate which is sent here may ask for.
    grants: Grants,
}

impl SandboxRunner {
    pub(crate) fn open(host: &Resources, request: &Request) -> Result<Self, Fault> {
        let (dir, grants) = (existing_folder(&request.dir)?, request.settings.all_grants());
        host.rules.check_grants(Role::Gate, &grants, &dir)?;
        let project = SandboxedProject::open_always(host, request, &dir, &BaselineSource::Disk, None)?;
        let session = project.start_session(host, &Task::new(Mode::Fix, request.settings.clone()))?;
        let gates = Arc::new(SandboxGates::new(session, host.runtime.clone(), &[]));
        Ok(Self { gates: Limited::new(gates, host.limiter.clone(), Arc::default()), project, dir, grants })
    }
}

impl GateRunner for SandboxRunner {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        for gate in request.setup.iter().chain([request.gate]) {
            check_ceiling(&gate.grants, std::slice::from_ref(&self.grants), &self.dir)?;
        }
        self.gates.run(request)
    }

    fn overlap(&self, gate: &Gate, change: &Change) -> Overlap {
        self.gates.overlap(gate, change)
    }

    fn why_no_probes(&self) -> Option<String> {
        self.gates.why_no_probes()
    }
}

impl Workspace for SandboxRunner {
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        self.project.read(path)
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        self.project.files()
    }

    fn is_ignored_file(&self, path: &str) -> bool {
        self.project.is_ignored_file(path)
    }

    fn moved(&self) -> Result<Vec<String>, Fault> {
        self.project.moved()
    }
}

impl std::fmt::Debug for SandboxRunner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SandboxRunner").field("dir", &self.dir).finish_non_exhaustive()
    }
}
