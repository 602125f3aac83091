//! The repair loop and its proofs.
//!
//! The engine knows nothing of processes, files, git, the terminal or the clock. It reaches the world
//! through the traits gathered in [`World`], is deterministic given their answers, and tells all that it
//! does as [`Event`]s. A [`RunState`] is the fold of those events, so a stored run can be read, audited
//! and resumed from them alone.
//!
//! Start with [`Run`]. It blocks, so give each run a thread; the `mendgate` crate does that behind a
//! future, and supplies a sandbox, a workspace and a store.

mod async_bench;
pub mod audit;
mod cancel;
mod candidates;
pub mod codes;
mod contract;
mod decision;
mod event;
mod extra;
mod gate_order;
mod issue;
mod judgement;
mod lines_changed;
mod nearby;
mod opinion;
mod outcome;
mod past;
mod policies;
mod prompt;
mod proof;
mod reading;
mod redact;
mod renewal;
mod repairer;
mod results;
mod run;
mod scope;
#[cfg(test)]
mod simulation;
mod state;
mod stored;
mod task;
mod text;
mod world;

pub use async_bench::{AsyncBench, BenchCall};
pub use cancel::Cancel;
pub use candidates::Candidate;
#[doc(hidden)]
pub use contract::yaml;
pub use contract::{
    Budget, Command, Contract, ContractError, Gate, Grants, HostGrant, Limits, PolicyChoices, PolicySpec,
    Price, ProofSettings, RepairerSettings, Tier,
};
pub use decision::{Decided, Decision, Ruled};
pub use event::{Event, GateRecord, PolicyCall, Purpose, Record, Step};
pub use extra::Fact;
pub use gate_order::{GateOrder, GateReply};
pub use judgement::{CheckMade, Evidence, HunkPlace, Judgement, POINTS, Proof, Verdict};
pub use lines_changed::lines_changed;
pub use mendgate_diff::{Change, ChangedCode, Entry, FileChange, Mode as FileMode, Statement};
pub use mendgate_runtime::Runtime;
pub use opinion::{Disagreement, SecondOpinion, SharedAnswer, TestedFix};
pub use outcome::{Diagnosis, Finding, Outcome, Status, Trigger};
#[doc(hidden)]
pub use past::PAST_RUNS;
pub use past::{Past, PastRun};
pub use policies::{Policies, PolicyInfo};
pub use prompt::fenced;
pub use reading::{Readers, Reading};
pub use redact::Redactor;
pub use renewal::{Renewal, Terms};
pub use repairer::{
    Bench, Cost, Coverage, DesignPlan, EarlierAttempt, Escalation, Proposal, RepairRequest, Repairer, Reply,
    Review, ReviewRequest, Reviewer, Stage,
};
pub use results::{GateRun, Sight, TestKind, TestOutcome, TestResult, WatchedFile};
#[doc(hidden)]
pub use run::classifier_input;
pub use run::{Replacement, Run, classify};
pub use state::{Attempt, Baseline, RunState};
pub use stored::StoredChange;
pub use task::{Ceiling, Mode, Task};
pub use text::{digest, excerpt};
pub use world::{
    Clock, Fault, GateRequest, GateRunner, Listener, MemoryStore, Overlap, Store, Workspace, World,
};
