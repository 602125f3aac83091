// The released API of `mendgate`, as generate.py wrote it. Do not edit.

fn mendgate_Cancel() {
    let _ = |value: &mendgate::Cancel| is::<mendgate_engine::Cancel>(value);
}

fn mendgate_Contract() {
    let _ = |value: &mendgate::Contract| is::<mendgate_engine::Contract>(value);
}

fn mendgate_Fault() {
    let _ = |value: &mendgate::Fault| is::<mendgate_engine::Fault>(value);
}

fn mendgate_Finding() {
    let _ = |value: &mendgate::Finding| is::<mendgate_engine::Finding>(value);
}

fn mendgate_Grants() {
    let _ = |value: &mendgate::Grants| is::<mendgate_engine::Grants>(value);
}

fn mendgate_Host() {
    let _ = |value: &mendgate::Host| match value {
        mendgate::Host { .. } => {}
    };
    let _: fn() -> Result<mendgate::Host, mendgate_engine::Fault> = mendgate::Host::new;
    let _: fn(mendgate::Rules) -> Result<mendgate::Host, mendgate_engine::Fault> = mendgate::Host::with_rules;
    { fn call(a0: &mendgate::Host, a1: mendgate::Request) -> impl Future<Output = mendgate::RunResult> + Send + 'static + use<> { mendgate::Host::run(a0, a1) } }
    let _: fn(&mendgate::Host, mendgate::Request) -> mendgate::RunResult = mendgate::Host::run_blocking;
    let _: for<'this> fn(&'this mendgate::Host) -> &'this mendgate_engine::Runtime = mendgate::Host::runtime;
    implements!(mendgate::Host: Clone + Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_Parts() {
    let _ = |value: &mendgate::Parts| match value {
        mendgate::Parts { repairer, reviewer, gates, workspace, store, records, listeners, cancel, .. } => {
            is::<Option<std::sync::Arc<dyn mendgate_engine::Repairer>>>(repairer);
            is::<Option<std::sync::Arc<dyn mendgate_engine::Reviewer>>>(reviewer);
            is::<Option<std::sync::Arc<dyn mendgate_engine::GateRunner>>>(gates);
            is::<Option<std::sync::Arc<dyn mendgate_engine::Workspace>>>(workspace);
            is::<Option<std::sync::Arc<dyn mendgate_engine::Store>>>(store);
            is::<Vec<mendgate_engine::Record>>(records);
            is::<Vec<std::sync::Arc<dyn mendgate_engine::Listener>>>(listeners);
            is::<mendgate_engine::Cancel>(cancel);
        }
    };
    implements!(mendgate::Parts: Clone + Default + Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_Request() {
    let _ = |value: &mendgate::Request| match value {
        mendgate::Request { dir, settings, contract, approved, allow, source, reply, spec, runs_dir, run, sandbox, context, parts, .. } => {
            is::<std::path::PathBuf>(dir);
            is::<mendgate_engine::Contract>(settings);
            is::<Option<mendgate_engine::Contract>>(contract);
            is::<bool>(approved);
            is::<Vec<String>>(allow);
            is::<mendgate::Source>(source);
            is::<mendgate_engine::Reply>(reply);
            is::<Option<String>>(spec);
            is::<Option<std::path::PathBuf>>(runs_dir);
            is::<Option<std::path::PathBuf>>(run);
            is::<Option<mendgate::SandboxLevel>>(sandbox);
            is::<std::collections::BTreeMap<String, String>>(context);
            is::<mendgate::Parts>(parts);
        }
    };
    { fn call(a0: impl Into<std::path::PathBuf>, a1: impl Into<mendgate_engine::Gate>) -> mendgate::Request { mendgate::Request::fix(a0, a1) } }
    { fn call(a0: impl Into<std::path::PathBuf>, a1: impl Into<String>) -> mendgate::Request { mendgate::Request::generate(a0, a1) } }
    { fn call(a0: impl Into<std::path::PathBuf>, a1: impl Into<mendgate_engine::Gate>, a2: mendgate::Source) -> mendgate::Request { mendgate::Request::verify(a0, a1, a2) } }
    { fn call(a0: impl Into<std::path::PathBuf>, a1: impl Into<mendgate_engine::Gate>) -> mendgate::Request { mendgate::Request::start(a0, a1) } }
    { fn call(a0: impl Into<std::path::PathBuf>) -> mendgate::Request { mendgate::Request::attempt(a0) } }
    { fn call(a0: impl Into<std::path::PathBuf>) -> mendgate::Request { mendgate::Request::resume(a0) } }
    { fn call(a0: impl Into<std::path::PathBuf>) -> mendgate::Request { mendgate::Request::approve(a0) } }
    let _: fn(mendgate::Request) -> mendgate::Request = mendgate::Request::approved;
    { fn call(a0: mendgate::Request, a1: impl mendgate_engine::Repairer + 'static) -> mendgate::Request { mendgate::Request::with_repairer(a0, a1) } }
    { fn call(a0: mendgate::Request, a1: impl mendgate_engine::Listener + 'static) -> mendgate::Request { mendgate::Request::with_listener(a0, a1) } }
    implements!(mendgate::Request: Clone + Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_Rules() {
    let _ = |value: &mendgate::Rules| match value {
        mendgate::Rules { policies, triggers, ceiling, grants, limits, least_sandbox, context, parallel_gates, cache_dir, .. } => {
            is::<mendgate_engine::PolicyChoices>(policies);
            is::<Option<serde_json::value::Value>>(triggers);
            is::<mendgate_engine::Ceiling>(ceiling);
            is::<Option<mendgate_engine::Grants>>(grants);
            is::<mendgate_engine::Limits>(limits);
            is::<Option<mendgate::SandboxLevel>>(least_sandbox);
            is::<std::collections::BTreeMap<String, String>>(context);
            is::<Option<usize>>(parallel_gates);
            is::<Option<std::path::PathBuf>>(cache_dir);
        }
    };
    implements!(mendgate::Rules: Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_RunResult() {
    let _ = |value: &mendgate::RunResult| match value {
        mendgate::RunResult { schema, status, checks_passed, escalate, root_cause, fix_summary, class, iterations, triggers, allowed_triggers, findings, patch, run_dir, sandbox, unenforced, output, cost, elapsed_ms, applied, next, fix, .. } => {
            is::<u32>(schema);
            is::<mendgate_engine::Status>(status);
            is::<bool>(checks_passed);
            is::<bool>(escalate);
            is::<String>(root_cause);
            is::<String>(fix_summary);
            is::<Option<String>>(class);
            is::<u32>(iterations);
            is::<Vec<String>>(triggers);
            is::<Vec<String>>(allowed_triggers);
            is::<Vec<mendgate_engine::Finding>>(findings);
            is::<Option<std::path::PathBuf>>(patch);
            is::<Option<std::path::PathBuf>>(run_dir);
            is::<Option<mendgate::SandboxLevel>>(sandbox);
            is::<Vec<String>>(unenforced);
            is::<Option<String>>(output);
            is::<mendgate_engine::Cost>(cost);
            is::<u64>(elapsed_ms);
            is::<bool>(applied);
            is::<String>(next);
            is::<Option<mendgate_engine::Change>>(fix);
        }
    };
    implements!(mendgate::RunResult: Clone + From<mendgate_engine::Fault> + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_SandboxLevel() {
    let _ = |value: &mendgate::SandboxLevel| match value {
        mendgate::SandboxLevel::None => {}
        mendgate::SandboxLevel::Reduced => {}
        mendgate::SandboxLevel::Full => {}
        _ => {}
    };
    implements!(mendgate::SandboxLevel: Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::fmt::Display + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_Source() {
    let _ = |value: &mendgate::Source| match value {
        mendgate::Source::WorkingTree => {}
        mendgate::Source::Since { 0: _0 } => {
            is::<String>(_0);
        }
        mendgate::Source::Patch { 0: _0 } => {
            is::<Vec<u8>>(_0);
        }
        mendgate::Source::Change { 0: _0 } => {
            is::<mendgate_engine::Change>(_0);
        }
        _ => {}
    };
    implements!(mendgate::Source: Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_Status() {
    let _ = |value: &mendgate::Status| is::<mendgate_engine::Status>(value);
}

fn mendgate_StoredRun() {
    let _ = |value: &mendgate::StoredRun| match value {
        mendgate::StoredRun { .. } => {}
    };
    { fn call(a0: impl AsRef<std::path::Path>) -> Result<mendgate::StoredRun, mendgate_engine::Fault> { mendgate::StoredRun::open(a0) } }
    let _: for<'this> fn(&'this mendgate::StoredRun) -> &'this mendgate_engine::RunState = mendgate::StoredRun::state;
    let _: fn(&mendgate::StoredRun) -> Vec<mendgate_engine::Record> = mendgate::StoredRun::records;
    let _: for<'this> fn(&'this mendgate::StoredRun) -> &'this dyn mendgate_engine::Store = mendgate::StoredRun::store;
    let _: fn(&mendgate::StoredRun) -> mendgate::RunResult = mendgate::StoredRun::result;
    let _: fn(&mendgate::StoredRun) -> Vec<mendgate_engine::Finding> = mendgate::StoredRun::audit;
    { fn call(a0: &mendgate::StoredRun, a1: impl AsRef<std::path::Path>) -> Result<bool, mendgate_engine::Fault> { mendgate::StoredRun::apply(a0, a1) } }
    { fn call(a0: &mendgate::StoredRun, a1: impl AsRef<std::path::Path>) -> Result<bool, mendgate_engine::Fault> { mendgate::StoredRun::go_back(a0, a1) } }
    implements!(mendgate::StoredRun: Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine() {
    use mendgate::engine::{Attempt, Baseline, Bench, Budget, Cancel, Ceiling, Change, Clock, Command, Contract, ContractError, Cost, Coverage, DesignPlan, Diagnosis, EarlierAttempt, Entry, Escalation, Event, Evidence, Fault, FileChange, FileMode, Finding, Gate, GateRecord, GateRequest, GateRun, GateRunner, Grants, HunkPlace, Judgement, Limits, Listener, MemoryStore, Mode, Outcome, POINTS, Policies, PolicyCall, PolicyChoices, PolicyInfo, PolicySpec, Proof, ProofSettings, Proposal, Purpose, Record, Redactor, RepairRequest, Repairer, RepairerSettings, Reply, Review, ReviewRequest, Reviewer, Run, RunState, Runtime, Stage, Status, Step, Store, StoredChange, Task, TestKind, TestOutcome, TestResult, Tier, Trigger, Verdict, Workspace, World, audit::check, audit::plan, audit::result, classify, digest, excerpt, fenced};
}
