//! What a caller asks of a host.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use mendgate_engine::{
    Cancel, Change, Contract, Decision, Gate, GateRunner, Listener, Mode, Record, Repairer, Reply, Reviewer,
    Store, Workspace,
};
use tokio::sync::mpsc::UnboundedSender;

use crate::async_repairer::{AsyncRepairer, BoxedRepairer, Task};
use crate::from_log::FromLog;
use crate::keys::SigningKey;
use crate::level::SandboxLevel;
use crate::rules::Rules;
use crate::variables::Variables;

/// Where the change that `check`, `verify` or `attempt` judges comes from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Source {
    /// The project's uncommitted work. For `check` and `verify`, the baseline is `HEAD`.
    #[default]
    WorkingTree,
    /// All that differs from the merge base of this revision and `HEAD`, which is the baseline.
    Since(String),
    /// A patch, against the project as it is.
    Patch(Vec<u8>),
    /// A change, against the baseline.
    Change(Change),
    /// All that differs from the merge base of the default branch and `HEAD`; with no such branch, from `HEAD`.
    Branch,
}

/// Another fix for the same failure, which `verify` proves and compares with the caller's own.
#[derive(Clone, Debug)]
pub struct Rival {
    pub(crate) name: String,
    pub(crate) source: Source,
}

impl Rival {
    /// A patch against the baseline. Findings and reports call it `name`.
    pub fn patch(name: impl Into<String>, patch: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), source: Source::Patch(patch.into()) }
    }

    /// A change against the baseline.
    pub fn change(name: impl Into<String>, change: Change) -> Self {
        Self { name: name.into(), source: Source::Change(change) }
    }
}

/// The parts of a run that a host can bring itself. Each that is absent is mendgate's own.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Parts {
    /// Proposes diffs, in place of the contract's repairer.
    pub repairer: Option<Arc<dyn Repairer>>,
    /// May reject a proven fix, in place of the contract's reviewer.
    pub reviewer: Option<Arc<dyn Reviewer>>,
    /// Runs gates, in place of the sandbox. The host's limit on gates still applies; its rules on grants and
    /// sandbox levels are then this runner's to enforce.
    pub gates: Option<Arc<dyn GateRunner>>,
    /// Holds the baseline. With a gate runner too, no folder is opened.
    pub workspace: Option<Arc<dyn Workspace>>,
    /// Keeps the events, in place of a run folder. No reports are written.
    pub store: Option<Arc<dyn Store>>,
    /// With a store: the records of the run to go on with.
    pub records: Vec<Record>,
    /// Hear each event once it is stored, on the run's thread.
    pub listeners: Vec<Arc<dyn Listener>>,
    /// Stops the run and its commands. A clone of the request is stopped by it too; [`Cancel::child`] gives one that is not.
    pub cancel: Cancel,

    pub(crate) async_repairer: Option<Arc<dyn BoxedRepairer>>,
    /// Leads to the future that awaits the run.
    pub(crate) executor: Option<UnboundedSender<Task>>,
    pub(crate) wrap_repairer: Option<Wrapper<dyn Repairer>>,
    pub(crate) wrap_gates: Option<Wrapper<dyn GateRunner>>,
    pub(crate) key: Option<SigningKey>,
}

type Wrapper<Part> = Arc<dyn Fn(Arc<Part>) -> Arc<Part> + Send + Sync>;

impl Parts {
    /// Whether mendgate opens the project itself, for its files or to run its gates.
    pub(crate) fn opens_project(&self) -> bool {
        self.workspace.is_none() || self.gates.is_none()
    }

    pub(crate) fn has_repairer(&self) -> bool {
        self.repairer.is_some() || self.async_repairer.is_some()
    }
}

impl std::fmt::Debug for Parts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Parts").finish_non_exhaustive()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Begin(Mode),
    Attempt,
    /// An attempt, unless the caller's tree is the one that was last judged.
    AttemptIfChanged,
    Resume,
    Approve,
    Reject,
}

/// One thing to do: begin a run, or go on with a stored one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The folder in which commands run.
    pub dir: PathBuf,
    /// Settings that override the project's, as flags do: in a list of policies, `project` keeps the project's.
    /// On a stored run, only `budget`, `grants` and
    /// `repairer.grants` count.
    pub settings: Contract,
    /// Takes the place of the project's `loop.yaml`.
    pub contract: Option<Contract>,
    /// Whether a person approved the plan in advance.
    pub approved: bool,
    /// Triggers that a person allowed in advance. It does not reach those that the host's rules impose.
    pub allow: Vec<String>,
    /// The change to judge.
    pub source: Source,
    /// For `verify`: at most 7 other fixes to compare it with. They are candidates 2 and up.
    pub rivals: Vec<Rival>,
    /// For `approve`: the candidate that a person chose, where proven fixes disagree.
    pub choose: Option<u32>,
    /// For `approve` and `reject`: who decides, why, and about which diff.
    pub decision: Decision,
    /// Rules that bind this run as well as the host's, such as a tenant's. Their `parallel_gates` and `cache_dir` are
    /// not used.
    pub rules: Vec<Rules>,
    /// What a new run is known by: up to 200 letters, digits, `-`, `_` and `.`. By default a UUID.
    pub run_id: Option<String>,
    /// What the caller says of its change, such as its root cause or an escalation.
    pub reply: Reply,
    /// The specification, for `generate`.
    pub spec: Option<String>,
    /// A bug report, for `fix`: the repairer first writes a test that fails as it says.
    pub issue: Option<String>,
    /// Where runs are stored; by default `.mendgate/runs` in `dir`.
    pub runs_dir: Option<PathBuf>,
    /// The folder, name or id of the stored run to go on with; by default the latest.
    pub run: Option<PathBuf>,
    /// The level to use. By default the strongest that the machine gives, and never `None`.
    pub sandbox: Option<SandboxLevel>,
    /// Has gates run in the project itself, for one that works at no other path. The level is then `Reduced` by default.
    pub in_place: bool,
    /// The most gates that the run has at once; by default 1. The host's limit on gates still applies.
    pub jobs: NonZeroUsize,
    /// Passed to every policy.
    pub context: BTreeMap<String, String>,
    /// The parts that the caller brings.
    pub parts: Parts,

    pub(crate) action: Action,
    pub(crate) variables: Variables,
    /// Approval in advance does not reach to grants that the project asks for.
    pub(crate) distrusts_grants: bool,
    /// Why a copy of the project has been shown not to work.
    pub(crate) cannot_copy: Option<String>,
    /// What errors call the patch.
    pub(crate) patch_name: Option<String>,
    /// The branch that a CI service says the pull request is for.
    pub(crate) merges_into: Option<String>,
    /// The past commit that is judged against its parent, in place of `source`.
    pub(crate) replayed: Option<mendgate_tree::Commit>,
    /// The log that chose the target.
    pub(crate) from_log: Option<FromLog>,
    pub(crate) waiting: Option<Waiting>,
}

/// ToolResult of a long wait that comes before any event.
#[derive(Clone)]
pub(crate) struct Waiting(pub Arc<dyn Fn(&str) + Send + Sync>);

impl std::fmt::Debug for Waiting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Waiting")
    }
}

impl Request {
    pub(crate) fn new(action: Action, dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            settings: Contract::default(),
            contract: None,
            approved: false,
            allow: Vec::new(),
            source: Source::default(),
            rivals: Vec::new(),
            choose: None,
            decision: Decision::default(),
            rules: Vec::new(),
            run_id: None,
            variables: Variables::default(),
            reply: Reply::default(),
            spec: None,
            issue: None,
            runs_dir: None,
            run: None,
            sandbox: None,
            in_place: false,
            jobs: NonZeroUsize::MIN,
            context: BTreeMap::new(),
            parts: Parts::default(),
            action,
            distrusts_grants: false,
            cannot_copy: None,
            patch_name: None,
            merges_into: None,
            replayed: None,
            from_log: None,
            waiting: None,
        }
    }

    pub(crate) fn tell_wait(&self, what: &str) {
        self.waiting.iter().for_each(|waiting| waiting.0(what));
    }

    /// Has a repairer make `target` pass, and proves the fix.
    pub fn fix(dir: impl Into<PathBuf>, target: impl Into<Gate>) -> Self {
        Self { settings: Contract::new(target), ..Self::new(Action::Begin(Mode::Fix), dir) }
    }

    /// Has a repairer write a test that fails as the bug `report` says, and mend that. The suite is the target.
    pub fn fix_issue(dir: impl Into<PathBuf>, report: impl Into<String>) -> Self {
        Self { issue: Some(report.into()), ..Self::new(Action::Begin(Mode::Fix), dir) }
    }

    /// Has a repairer build what `spec` describes, tests first.
    pub fn generate(dir: impl Into<PathBuf>, spec: impl Into<String>) -> Self {
        Self { spec: Some(spec.into()), ..Self::new(Action::Begin(Mode::Generate), dir) }
    }

    /// Judges a change that exists.
    pub fn verify(dir: impl Into<PathBuf>, target: impl Into<Gate>, source: Source) -> Self {
        Self { settings: Contract::new(target), source, ..Self::new(Action::Begin(Mode::Verify), dir) }
    }

    /// Judges a change of any kind by the project's suite, which `settings.suite` can name.
    pub fn check(dir: impl Into<PathBuf>, source: Source) -> Self {
        Self { source, ..Self::new(Action::Begin(Mode::Check), dir) }
    }

    /// Records the baseline and reproduces the failure. The caller then edits, and asks for an [`attempt`](Self::attempt).
    pub fn start(dir: impl Into<PathBuf>, target: impl Into<Gate>) -> Self {
        Self { settings: Contract::new(target), ..Self::new(Action::Begin(Mode::Attempt), dir) }
    }

    /// Judges the caller's edits since [`start`](Self::start), once.
    pub fn attempt(dir: impl Into<PathBuf>) -> Self {
        Self::new(Action::Attempt, dir)
    }

    /// Goes on with a run that was killed, failed or ran out of budget.
    pub fn resume(dir: impl Into<PathBuf>) -> Self {
        Self::new(Action::Resume, dir)
    }

    /// Approves what a run waits for, and goes on. Only a person's decision should lead here.
    pub fn approve(dir: impl Into<PathBuf>) -> Self {
        Self::new(Action::Approve, dir)
    }

    /// Turns down what a run waits for, and tells the next attempt the `decision`'s reason.
    pub fn reject(dir: impl Into<PathBuf>, decision: Decision) -> Self {
        Self { decision, ..Self::new(Action::Reject, dir) }
    }

    /// The same request, with its plan approved in advance.
    #[must_use]
    pub fn approved(self) -> Self {
        Self { approved: true, ..self }
    }

    /// The same request, with this repairer.
    #[must_use]
    pub fn with_repairer(mut self, repairer: impl Repairer + 'static) -> Self {
        self.parts.repairer = Some(Arc::new(repairer));
        self
    }

    /// The same request, with a repairer that is awaited.
    #[must_use]
    pub fn with_async_repairer(mut self, repairer: impl AsyncRepairer) -> Self {
        self.parts.repairer = None;
        self.parts.async_repairer = Some(Arc::new(repairer));
        self
    }

    /// The same request, with the repairer that `wrap` makes of the contract's: its agent, model, command or search.
    /// The wrapper should pass on `follows_the_contract`, or only the first of several repairers is asked.
    #[must_use]
    pub fn wrapping_repairer<R: Repairer + 'static>(
        mut self,
        wrap: impl Fn(Arc<dyn Repairer>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.parts.wrap_repairer = Some(Arc::new(move |built_in| Arc::new(wrap(built_in))));
        self
    }

    /// The same request, with the gate runner that `wrap` makes of the sandbox's. The wrapper should pass on `overlap`
    /// and `why_no_probes`, or gates run one at a time and get no probes.
    #[must_use]
    pub fn wrapping_gates<G: GateRunner + 'static>(
        mut self,
        wrap: impl Fn(Arc<dyn GateRunner>) -> G + Send + Sync + 'static,
    ) -> Self {
        self.parts.wrap_gates = Some(Arc::new(move |built_in| Arc::new(wrap(built_in))));
        self
    }

    /// The same request, in which granted variables and models' keys have these values. None is then taken from this
    /// process's environment.
    #[must_use]
    pub fn with_variables(self, values: BTreeMap<String, String>) -> Self {
        Self { variables: Variables::new(values), ..self }
    }

    /// The same request, whose verdict is signed if it is `verified` or `passed`.
    #[cfg(feature = "sign")]
    #[must_use]
    pub fn signed_with(mut self, key: SigningKey) -> Self {
        self.parts.key = Some(key);
        self
    }

    /// The same request, with one more listener.
    #[must_use]
    pub fn with_listener(mut self, listener: impl Listener + 'static) -> Self {
        self.parts.listeners.push(Arc::new(listener));
        self
    }
}
