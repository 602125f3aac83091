// The released API of `mendgate`, as generate.py wrote it. Do not edit.

fn mendgate_AppliedFiles() {
    let _ = |value: &mendgate::AppliedFiles| match value {
        mendgate::AppliedFiles { written, reverted, deleted, kept, own_change, .. } => {
            is::<Vec<String>>(written);
            is::<Vec<String>>(reverted);
            is::<Vec<String>>(deleted);
            is::<Vec<String>>(kept);
            is::<String>(own_change);
        }
    };
    implements!(mendgate::AppliedFiles: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_AsyncRepairer() {
    struct Required<T>(fn() -> T);
    impl mendgate::AsyncRepairer for Required<()> {
        fn repair(self: &Self, _: mendgate_engine::RepairRequest, _: mendgate_engine::AsyncBench) -> impl Future<Output = Result<mendgate_engine::Proposal, mendgate_engine::Fault>> + Send { std::future::pending() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate::AsyncRepairer for Every<()> {
        fn describe(self: &Self) -> String { unreachable!() }
        fn can_work_side_by_side(self: &Self) -> bool { unreachable!() }
        fn repair(self: &Self, _: mendgate_engine::RepairRequest, _: mendgate_engine::AsyncBench) -> impl Future<Output = Result<mendgate_engine::Proposal, mendgate_engine::Fault>> + Send { std::future::pending() }
    }
    fn supertraits<T: mendgate::AsyncRepairer>() { implements!(T: Send + Sync + 'static); }
}

fn mendgate_Attestation() {
    let _ = |value: &mendgate::Attestation| match value {
        mendgate::Attestation { problems, statement, decisions, .. } => {
            is::<Vec<mendgate_engine::Finding>>(problems);
            is::<Option<serde_json::value::Value>>(statement);
            is::<Vec<mendgate::DecisionMade>>(decisions);
        }
    };
    implements!(mendgate::Attestation: Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_Base() {
    let _ = |value: &mendgate::Base| match value {
        mendgate::Base { commit, tree, .. } => {
            is::<String>(commit);
            is::<Option<String>>(tree);
        }
    };
    implements!(mendgate::Base: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_Cancel() {
    let _ = |value: &mendgate::Cancel| is::<mendgate_engine::Cancel>(value);
}

fn mendgate_ComparedFix() {
    let _ = |value: &mendgate::ComparedFix| match value {
        mendgate::ComparedFix { candidate, name, patch, diff_digest, files, left_out, .. } => {
            is::<u32>(candidate);
            is::<Option<String>>(name);
            is::<Option<String>>(patch);
            is::<Option<String>>(diff_digest);
            is::<String>(files);
            is::<Option<String>>(left_out);
        }
    };
    implements!(mendgate::ComparedFix: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_Comparison() {
    let _ = |value: &mendgate::Comparison| match value {
        mendgate::Comparison { candidates, agreed_inputs, agreed_tests, disagreements, chosen, .. } => {
            is::<Vec<mendgate::ComparedFix>>(candidates);
            is::<u32>(agreed_inputs);
            is::<u32>(agreed_tests);
            is::<Vec<mendgate_engine::Disagreement>>(disagreements);
            is::<Option<u32>>(chosen);
        }
    };
    implements!(mendgate::Comparison: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_Contract() {
    let _ = |value: &mendgate::Contract| is::<mendgate_engine::Contract>(value);
}

fn mendgate_Decision() {
    let _ = |value: &mendgate::Decision| is::<mendgate_engine::Decision>(value);
}

fn mendgate_DecisionMade() {
    let _ = |value: &mendgate::DecisionMade| match value {
        mendgate::DecisionMade { verdict, by, reason, time, diff_digest, triggers, candidate, .. } => {
            is::<String>(verdict);
            is::<Option<String>>(by);
            is::<Option<String>>(reason);
            is::<Option<String>>(time);
            is::<String>(diff_digest);
            is::<Vec<mendgate_engine::Trigger>>(triggers);
            is::<Option<u32>>(candidate);
        }
    };
    implements!(mendgate::DecisionMade: Clone + Eq + From<&'static mendgate_engine::Decided> + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::fmt::Display + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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
    { fn call(a0: impl IntoIterator<Item = mendgate::Rules>) -> Result<mendgate::Host, mendgate_engine::Fault> { mendgate::Host::with_all_rules(a0) } }
    { fn call(a0: &mendgate::Host, a1: mendgate::Request) -> impl Future<Output = mendgate::RunResult> + Send + 'static + use<> { mendgate::Host::run(a0, a1) } }
    let _: fn(&mendgate::Host, mendgate::Request) -> mendgate::RunResult = mendgate::Host::run_blocking;
    let _: fn(&mendgate::Host, &mendgate::Request) -> Result<mendgate::SandboxRunner, mendgate_engine::Fault> = mendgate::Host::open_sandbox;
    let _: fn(&mendgate::Host, &mendgate::MergeGate, &[u8]) -> Result<mendgate::Attestation, mendgate_engine::Fault> = mendgate::Host::audit_attestation;
    let _: for<'this> fn(&'this mendgate::Host) -> &'this mendgate_engine::Runtime = mendgate::Host::runtime;
    implements!(mendgate::Host: Clone + Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_LeastProof() {
    let _ = |value: &mendgate::LeastProof| match value {
        mendgate::LeastProof { repeats, gates, detected_suite, strict, keep_all, triggers, .. } => {
            is::<Option<u32>>(repeats);
            is::<Vec<mendgate_engine::Gate>>(gates);
            is::<bool>(detected_suite);
            is::<bool>(strict);
            is::<Option<bool>>(keep_all);
            is::<Vec<String>>(triggers);
        }
    };
    implements!(mendgate::LeastProof: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_MergeGate() {
    let _ = |value: &mendgate::MergeGate| match value {
        mendgate::MergeGate { dir, commit, keys, base, only_verified, .. } => {
            is::<std::path::PathBuf>(dir);
            is::<String>(commit);
            is::<Vec<mendgate::PublicKey>>(keys);
            is::<Option<String>>(base);
            is::<bool>(only_verified);
        }
    };
    { fn call(a0: impl Into<std::path::PathBuf>, a1: impl Into<String>, a2: mendgate::PublicKey) -> mendgate::MergeGate { mendgate::MergeGate::new(a0, a1, a2) } }
    implements!(mendgate::MergeGate: Clone + Send + Sync + Unpin + std::fmt::Debug);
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

fn mendgate_PublicKey() {
    let _ = |value: &mendgate::PublicKey| match value {
        mendgate::PublicKey { .. } => {}
    };
    { fn call(a0: impl AsRef<std::path::Path>) -> Result<mendgate::PublicKey, mendgate_engine::Fault> { mendgate::PublicKey::from_file(a0) } }
    let _: fn(&[u8]) -> Result<mendgate::PublicKey, mendgate_engine::Fault> = mendgate::PublicKey::from_pem;
    implements!(mendgate::PublicKey: Clone + Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_Reports() {
    let _ = |value: &mendgate::Reports| match value {
        mendgate::Reports { result, files, .. } => {
            is::<mendgate::RunResult>(result);
            is::<std::collections::BTreeMap<String, Vec<u8>>>(files);
        }
    };
    let _: fn(&[mendgate_engine::Record], &dyn mendgate_engine::Store) -> Result<mendgate::Reports, mendgate_engine::Fault> = mendgate::Reports::new;
    implements!(mendgate::Reports: Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_Request() {
    let _ = |value: &mendgate::Request| match value {
        mendgate::Request { dir, settings, contract, approved, allow, source, rivals, choose, decision, rules, run_id, reply, spec, issue, runs_dir, run, sandbox, in_place, jobs, context, parts, .. } => {
            is::<std::path::PathBuf>(dir);
            is::<mendgate_engine::Contract>(settings);
            is::<Option<mendgate_engine::Contract>>(contract);
            is::<bool>(approved);
            is::<Vec<String>>(allow);
            is::<mendgate::Source>(source);
            is::<Vec<mendgate::Rival>>(rivals);
            is::<Option<u32>>(choose);
            is::<mendgate_engine::Decision>(decision);
            is::<Vec<mendgate::Rules>>(rules);
            is::<Option<String>>(run_id);
            is::<mendgate_engine::Reply>(reply);
            is::<Option<String>>(spec);
            is::<Option<String>>(issue);
            is::<Option<std::path::PathBuf>>(runs_dir);
            is::<Option<std::path::PathBuf>>(run);
            is::<Option<mendgate::SandboxLevel>>(sandbox);
            is::<bool>(in_place);
            is::<std::num::NonZeroUsize>(jobs);
            is::<std::collections::BTreeMap<String, String>>(context);
            is::<mendgate::Parts>(parts);
        }
    };
    { fn call(a0: impl Into<std::path::PathBuf>, a1: impl Into<mendgate_engine::Gate>) -> mendgate::Request { mendgate::Request::fix(a0, a1) } }
    { fn call(a0: impl Into<std::path::PathBuf>, a1: impl Into<String>) -> mendgate::Request { mendgate::Request::fix_issue(a0, a1) } }
    { fn call(a0: impl Into<std::path::PathBuf>, a1: impl Into<String>) -> mendgate::Request { mendgate::Request::generate(a0, a1) } }
    { fn call(a0: impl Into<std::path::PathBuf>, a1: impl Into<mendgate_engine::Gate>, a2: mendgate::Source) -> mendgate::Request { mendgate::Request::verify(a0, a1, a2) } }
    { fn call(a0: impl Into<std::path::PathBuf>, a1: mendgate::Source) -> mendgate::Request { mendgate::Request::check(a0, a1) } }
    { fn call(a0: impl Into<std::path::PathBuf>, a1: impl Into<mendgate_engine::Gate>) -> mendgate::Request { mendgate::Request::start(a0, a1) } }
    { fn call(a0: impl Into<std::path::PathBuf>) -> mendgate::Request { mendgate::Request::attempt(a0) } }
    { fn call(a0: impl Into<std::path::PathBuf>) -> mendgate::Request { mendgate::Request::resume(a0) } }
    { fn call(a0: impl Into<std::path::PathBuf>) -> mendgate::Request { mendgate::Request::approve(a0) } }
    { fn call(a0: impl Into<std::path::PathBuf>, a1: mendgate_engine::Decision) -> mendgate::Request { mendgate::Request::reject(a0, a1) } }
    let _: fn(mendgate::Request) -> mendgate::Request = mendgate::Request::approved;
    { fn call(a0: mendgate::Request, a1: impl mendgate_engine::Repairer + 'static) -> mendgate::Request { mendgate::Request::with_repairer(a0, a1) } }
    { fn call(a0: mendgate::Request, a1: impl mendgate::AsyncRepairer) -> mendgate::Request { mendgate::Request::with_async_repairer(a0, a1) } }
    { fn call<R: mendgate_engine::Repairer + 'static>(a0: mendgate::Request, a1: impl Fn(std::sync::Arc<dyn mendgate_engine::Repairer>) -> R + Send + Sync + 'static) -> mendgate::Request { mendgate::Request::wrapping_repairer(a0, a1) } }
    { fn call<G: mendgate_engine::GateRunner + 'static>(a0: mendgate::Request, a1: impl Fn(std::sync::Arc<dyn mendgate_engine::GateRunner>) -> G + Send + Sync + 'static) -> mendgate::Request { mendgate::Request::wrapping_gates(a0, a1) } }
    let _: fn(mendgate::Request, std::collections::BTreeMap<String, String>) -> mendgate::Request = mendgate::Request::with_variables;
    let _: fn(mendgate::Request, mendgate::SigningKey) -> mendgate::Request = mendgate::Request::signed_with;
    { fn call(a0: mendgate::Request, a1: impl mendgate_engine::Listener + 'static) -> mendgate::Request { mendgate::Request::with_listener(a0, a1) } }
    implements!(mendgate::Request: Clone + Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_Rival() {
    let _ = |value: &mendgate::Rival| match value {
        mendgate::Rival { .. } => {}
    };
    { fn call(a0: impl Into<String>, a1: impl Into<Vec<u8>>) -> mendgate::Rival { mendgate::Rival::patch(a0, a1) } }
    { fn call(a0: impl Into<String>, a1: mendgate_engine::Change) -> mendgate::Rival { mendgate::Rival::change(a0, a1) } }
    implements!(mendgate::Rival: Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_Rules() {
    let _ = |value: &mendgate::Rules| match value {
        mendgate::Rules { policies, triggers, proof, ceiling, grants, repairer_grants, limits, least_sandbox, never_in_place, context, parallel_gates, cache_dir, .. } => {
            is::<mendgate_engine::PolicyChoices>(policies);
            is::<Option<serde_json::value::Value>>(triggers);
            is::<mendgate::LeastProof>(proof);
            is::<mendgate_engine::Ceiling>(ceiling);
            is::<Option<mendgate_engine::Grants>>(grants);
            is::<Option<mendgate_engine::Grants>>(repairer_grants);
            is::<mendgate_engine::Limits>(limits);
            is::<Option<mendgate::SandboxLevel>>(least_sandbox);
            is::<bool>(never_in_place);
            is::<std::collections::BTreeMap<String, String>>(context);
            is::<Option<usize>>(parallel_gates);
            is::<Option<std::path::PathBuf>>(cache_dir);
        }
    };
    { fn call(a0: impl AsRef<std::path::Path>) -> Result<mendgate::Rules, mendgate_engine::Fault> { mendgate::Rules::from_file(a0) } }
    let _: fn() -> Result<Vec<mendgate::Rules>, mendgate_engine::Fault> = mendgate::Rules::of_this_machine;
    implements!(mendgate::Rules: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_RunResult() {
    let _ = |value: &mendgate::RunResult| match value {
        mendgate::RunResult { schema, run_id, status, checks_passed, escalate, root_cause, fix_summary, class, diagnosis_extra, budget_extra, iterations, triggers, allowed_triggers, findings, comparison, patch, base, diff_digest, diff, decisions, attestation, run_dir, sandbox, unenforced, output, cost, elapsed_ms, applied, applied_files, next, fix, envelope, .. } => {
            is::<u32>(schema);
            is::<Option<String>>(run_id);
            is::<mendgate_engine::Status>(status);
            is::<bool>(checks_passed);
            is::<bool>(escalate);
            is::<String>(root_cause);
            is::<String>(fix_summary);
            is::<Option<String>>(class);
            is::<Vec<mendgate_engine::Fact>>(diagnosis_extra);
            is::<Vec<mendgate_engine::Fact>>(budget_extra);
            is::<u32>(iterations);
            is::<Vec<String>>(triggers);
            is::<Vec<String>>(allowed_triggers);
            is::<Vec<mendgate_engine::Finding>>(findings);
            is::<Option<mendgate::Comparison>>(comparison);
            is::<Option<std::path::PathBuf>>(patch);
            is::<Option<mendgate::Base>>(base);
            is::<Option<String>>(diff_digest);
            is::<Option<String>>(diff);
            is::<Vec<mendgate::DecisionMade>>(decisions);
            is::<Option<std::path::PathBuf>>(attestation);
            is::<Option<std::path::PathBuf>>(run_dir);
            is::<Option<mendgate::SandboxLevel>>(sandbox);
            is::<Vec<String>>(unenforced);
            is::<Option<String>>(output);
            is::<mendgate_engine::Cost>(cost);
            is::<u64>(elapsed_ms);
            is::<bool>(applied);
            is::<Option<mendgate::AppliedFiles>>(applied_files);
            is::<String>(next);
            is::<Option<mendgate_engine::Change>>(fix);
            is::<Option<String>>(envelope);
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

fn mendgate_SandboxRunner() {
    let _ = |value: &mendgate::SandboxRunner| match value {
        mendgate::SandboxRunner { .. } => {}
    };
    implements!(mendgate::SandboxRunner: Send + Sync + Unpin + mendgate_engine::GateRunner + mendgate_engine::Workspace + std::fmt::Debug);
}

fn mendgate_SigningKey() {
    let _ = |value: &mendgate::SigningKey| match value {
        mendgate::SigningKey { .. } => {}
    };
    { fn call(a0: impl AsRef<std::path::Path>) -> Result<mendgate::SigningKey, mendgate_engine::Fault> { mendgate::SigningKey::from_file(a0) } }
    let _: fn(&[u8]) -> Result<mendgate::SigningKey, mendgate_engine::Fault> = mendgate::SigningKey::from_pem;
    implements!(mendgate::SigningKey: Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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
        mendgate::Source::Branch => {}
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
    { fn call(a0: impl AsRef<std::path::Path>, a1: Option<&std::path::Path>) -> Result<Vec<std::path::PathBuf>, mendgate_engine::Fault> { mendgate::StoredRun::list(a0, a1) } }
    let _: for<'this> fn(&'this mendgate::StoredRun) -> &'this mendgate_engine::RunState = mendgate::StoredRun::state;
    let _: fn(&mendgate::StoredRun) -> Vec<mendgate_engine::Record> = mendgate::StoredRun::records;
    let _: for<'this> fn(&'this mendgate::StoredRun) -> &'this dyn mendgate_engine::Store = mendgate::StoredRun::store;
    let _: fn(&mendgate::StoredRun) -> mendgate::RunResult = mendgate::StoredRun::result;
    let _: fn(&mendgate::StoredRun) -> mendgate_engine::Redactor = mendgate::StoredRun::redactor;
    let _: fn(&mendgate::StoredRun) -> Vec<mendgate_engine::Finding> = mendgate::StoredRun::audit;
    { fn call(a0: &mendgate::StoredRun, a1: impl AsRef<std::path::Path>) -> Result<bool, mendgate_engine::Fault> { mendgate::StoredRun::apply(a0, a1) } }
    { fn call(a0: &mendgate::StoredRun, a1: impl AsRef<std::path::Path>) -> Option<mendgate_engine::Finding> { mendgate::StoredRun::tree_moved(a0, a1) } }
    { fn call(a0: &mendgate::StoredRun, a1: impl AsRef<std::path::Path>) -> Result<bool, mendgate_engine::Fault> { mendgate::StoredRun::apply_partial_progress(a0, a1) } }
    { fn call(a0: &mendgate::StoredRun, a1: impl AsRef<std::path::Path>) -> Result<bool, mendgate_engine::Fault> { mendgate::StoredRun::go_back(a0, a1) } }
    implements!(mendgate::StoredRun: Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine() {
    use mendgate::engine::{AsyncBench, Attempt, Baseline, Bench, Budget, Cancel, Candidate, Ceiling, Change, ChangedCode, CheckMade, Clock, Command, Contract, ContractError, Cost, Coverage, Decided, Decision, DesignPlan, Diagnosis, Disagreement, EarlierAttempt, Entry, Escalation, Event, Evidence, Fact, Fault, FileChange, FileMode, Finding, Gate, GateOrder, GateRecord, GateReply, GateRequest, GateRun, GateRunner, Grants, HostGrant, HunkPlace, Judgement, Limits, Listener, MemoryStore, Mode, Outcome, Overlap, POINTS, Past, PastRun, Policies, PolicyCall, PolicyChoices, PolicyInfo, PolicySpec, Price, Proof, ProofSettings, Proposal, Purpose, Readers, Reading, Record, Redactor, RepairRequest, Repairer, RepairerSettings, Replacement, Reply, Review, ReviewRequest, Reviewer, Ruled, Run, RunState, Runtime, SecondOpinion, SharedAnswer, Sight, Stage, Statement, Status, Step, Store, StoredChange, Task, TestKind, TestOutcome, TestResult, TestedFix, Tier, Trigger, Verdict, WatchedFile, Workspace, World, audit::check, audit::plan, audit::result, classify, codes::ALLOWED_TRIGGER, codes::ALREADY_FAILING, codes::AUDIT, codes::BAD_ATTESTATION, codes::BAD_CHOICE, codes::BAD_CONTRACT, codes::BAD_DECISION, codes::BAD_ENDPOINT, codes::BAD_FILE, codes::BAD_FLAGS, codes::BAD_FOLDER, codes::BAD_GATE, codes::BAD_GRANT, codes::BAD_KEY, codes::BAD_MODEL, codes::BAD_PATCH, codes::BAD_PRESET, codes::BAD_PROJECT, codes::BAD_RULES, codes::BASELINE_GONE, codes::BUDGET, codes::CANCELLED, codes::CANNOT_COPY, codes::CEILING, codes::CHANGED_FAILURE, codes::CHECK_SKIPPED, codes::DAMAGED_RUN, codes::EXISTS, codes::EXIT_CODE_ONLY, codes::FAILED_BEFORE, codes::FIXES_MAY_DIFFER, codes::FLAKY_FIX, codes::FLAKY_TEST, codes::GRANT_CEILING, codes::HEAD_MOVED, codes::IGNORED_FILE, codes::IMPLEMENTATION_PLAN, codes::INCOMPLETE_RUN, codes::INIT, codes::INTERRUPTED, codes::IN_PLACE, codes::LATER_RELEASE, codes::LEAST_PROOF, codes::LEFT_OUT, codes::LESS_THAN_REQUIRED, codes::LINKED_IN_COPY, codes::MAY_HIDE_ERRORS, codes::MCP, codes::MISSING_PART, codes::NEW_BASE, codes::NEW_FAILURE, codes::NOTHING_TO_APPROVE, codes::NOT_AS_LOGGED, codes::NOT_COMPARED, codes::NOT_CONFIRMED, codes::NOT_INSTALLED, codes::NOT_IN_PLACE, codes::NOT_PROVEN_AGAIN, codes::NOT_REPLACED, codes::NOT_REPRODUCED, codes::NOT_RESTORED, codes::NOT_RUN, codes::NOT_SIGNABLE, codes::NOT_TRIMMED, codes::NOT_VERIFIED, codes::NO_BASE, codes::NO_MODEL_CLIENT, codes::NO_PROJECT, codes::NO_REGRESSION_TEST, codes::NO_REPAIRER, codes::NO_RUN, codes::NO_SUITE, codes::NO_TARGET_IN_LOG, codes::NO_TEST_RAN, codes::NO_WAY_BACK, codes::OLD_TEST, codes::ONE_AT_A_TIME, codes::OTHER_BASE, codes::OTHER_DIFF, codes::OTHER_FOLDER, codes::OTHER_TREE, codes::OUT_OF_DATE, codes::OUT_OF_SCOPE, codes::PANIC, codes::PARTIAL_PROGRESS, codes::PARTIAL_SUITE, codes::PASSES_WITHOUT_FIX, codes::PATH_RULES_ONLY, codes::PLAN, codes::POLICY, codes::POLICY_CHANGED, codes::POLICY_DROPPED, codes::PRINTED_RESULTS, codes::PROGRESS_WITHHELD, codes::PROJECT, codes::PROJECT_MOVED, codes::READ_BY_POLICY, codes::READ_THE_TEST, codes::REGISTRY, codes::REGRESSION, codes::REJECTED_BY_PERSON, codes::REPAIRER, codes::REPAIRER_SETUP, codes::REPORT, codes::REPORT_NOT_REPRODUCED, codes::RESCUED_FILE, codes::RESIDUAL_FAILURE, codes::REVIEWER, codes::RUNNING, codes::RUNTIME, codes::RUN_BUSY, codes::RUN_OPEN, codes::SANDBOX, codes::SANDBOX_DENIAL, codes::SCRATCH, codes::SKIPPED_TEST, codes::STALLED, codes::STILL_FAILING, codes::STORE, codes::SUITE_MISSES_TARGET, codes::SUITE_UNUSABLE, codes::TEST_ADAPTED, codes::TEST_DECLINED, codes::THREAD, codes::TREE_MOVED, codes::UNCHANGED, codes::UNCOMMITTED, codes::UNCOMMITTED_BASE, codes::UNINVERTED_TEST, codes::UNJUDGED, codes::UNNEEDED_HUNK, codes::UNREAD_REPORT, codes::UNSEALED_APPROVAL, codes::UNTESTED_HUNK, codes::UNTESTED_LINES, codes::UNWATCHED_LINES, codes::USAGE_LIMIT, codes::VACUOUS_TEST, codes::WRONG_MODE, digest, excerpt, fenced};
}
