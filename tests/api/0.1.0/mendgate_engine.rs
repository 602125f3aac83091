// The released API of `mendgate_engine`, as generate.py wrote it. Do not edit.

fn mendgate_engine_Attempt() {
    let _ = |value: &mendgate_engine::Attempt| match value {
        mendgate_engine::Attempt { iteration, change, reply, judgement, .. } => {
            is::<u32>(iteration);
            is::<mendgate_engine::StoredChange>(change);
            is::<mendgate_engine::Reply>(reply);
            is::<Option<mendgate_engine::Judgement>>(judgement);
        }
    };
    implements!(mendgate_engine::Attempt: Clone + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Baseline() {
    let _ = |value: &mendgate_engine::Baseline| match value {
        mendgate_engine::Baseline { added_tests, failing, fails_alone, runs, failed_runs, required_passes, failing_run, passing_count, failing_count, fingerprint, findings, .. } => {
            is::<mendgate_engine::StoredChange>(added_tests);
            is::<Vec<mendgate_engine::TestResult>>(failing);
            is::<bool>(fails_alone);
            is::<u32>(runs);
            is::<u32>(failed_runs);
            is::<u32>(required_passes);
            is::<usize>(failing_run);
            is::<u32>(passing_count);
            is::<u32>(failing_count);
            is::<String>(fingerprint);
            is::<Vec<mendgate_engine::Finding>>(findings);
        }
    };
    let _: fn(&mendgate_engine::Baseline) -> bool = mendgate_engine::Baseline::is_flaky;
    implements!(mendgate_engine::Baseline: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Bench() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::Bench for Required<()> {
        fn checkpoint(self: &Self) -> &mendgate_engine::Change { unreachable!() }
        fn read(self: &Self, _: &str) -> Result<Option<mendgate_engine::Entry>, mendgate_engine::Fault> { unreachable!() }
        fn files(self: &Self) -> Result<Vec<String>, mendgate_engine::Fault> { unreachable!() }
        fn may_change(self: &Self, _: &str) -> bool { unreachable!() }
        fn try_target(self: &mut Self, _: &mendgate_engine::Change, _: Option<std::time::Duration>) -> Result<Option<mendgate_engine::GateRun>, mendgate_engine::Fault> { unreachable!() }
        fn breaks_nothing(self: &mut Self, _: &mendgate_engine::Change) -> Result<Option<bool>, mendgate_engine::Fault> { unreachable!() }
        fn redactor(self: &Self) -> &mendgate_engine::Redactor { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::Bench for Every<()> {
        fn checkpoint(self: &Self) -> &mendgate_engine::Change { unreachable!() }
        fn read(self: &Self, _: &str) -> Result<Option<mendgate_engine::Entry>, mendgate_engine::Fault> { unreachable!() }
        fn files(self: &Self) -> Result<Vec<String>, mendgate_engine::Fault> { unreachable!() }
        fn may_change(self: &Self, _: &str) -> bool { unreachable!() }
        fn try_target(self: &mut Self, _: &mendgate_engine::Change, _: Option<std::time::Duration>) -> Result<Option<mendgate_engine::GateRun>, mendgate_engine::Fault> { unreachable!() }
        fn breaks_nothing(self: &mut Self, _: &mendgate_engine::Change) -> Result<Option<bool>, mendgate_engine::Fault> { unreachable!() }
        fn redactor(self: &Self) -> &mendgate_engine::Redactor { unreachable!() }
    }
    let _: &dyn mendgate_engine::Bench;
}

fn mendgate_engine_Budget() {
    let _ = |value: &mendgate_engine::Budget| match value {
        mendgate_engine::Budget { max_iterations, max_wall_time_minutes, max_cost_usd, max_tokens, max_gate_runs, .. } => {
            is::<Option<u32>>(max_iterations);
            is::<Option<f64>>(max_wall_time_minutes);
            is::<Option<f64>>(max_cost_usd);
            is::<Option<u64>>(max_tokens);
            is::<Option<u32>>(max_gate_runs);
        }
    };
    let _: fn(&mut mendgate_engine::Budget, &mendgate_engine::Budget) = mendgate_engine::Budget::update;
    implements!(mendgate_engine::Budget: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Cancel() {
    let _ = |value: &mendgate_engine::Cancel| match value {
        mendgate_engine::Cancel { .. } => {}
    };
    let _: fn(&mendgate_engine::Cancel) = mendgate_engine::Cancel::cancel;
    let _: fn(&mendgate_engine::Cancel) -> bool = mendgate_engine::Cancel::is_cancelled;
    implements!(mendgate_engine::Cancel: Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
    implements!(std::sync::Arc<std::sync::atomic::AtomicBool>: From<mendgate_engine::Cancel>);
}

fn mendgate_engine_Ceiling() {
    let _ = |value: &mendgate_engine::Ceiling| match value {
        mendgate_engine::Ceiling { iterations, minutes, cost_usd, .. } => {
            is::<u32>(iterations);
            is::<u64>(minutes);
            is::<Option<f64>>(cost_usd);
        }
    };
    implements!(mendgate_engine::Ceiling: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Change() {
    let _ = |value: &mendgate_engine::Change| match value {
        mendgate_engine::Change { .. } => {}
    };
    { fn call(a0: &mut mendgate_engine::Change, a1: impl Into<String>, a2: Option<mendgate_engine::Entry>, a3: Option<mendgate_engine::Entry>) { mendgate_engine::Change::set(a0, a1, a2, a3) } }
    { fn call<'this>(a0: &'this mendgate_engine::Change) -> impl Iterator<Item = (&'this str, &'this mendgate_engine::FileChange)> { mendgate_engine::Change::files(a0) } }
    let _: for<'this> fn(&'this mendgate_engine::Change, &str) -> Option<&'this mendgate_engine::FileChange> = mendgate_engine::Change::get;
    let _: fn(&mendgate_engine::Change) -> usize = mendgate_engine::Change::len;
    let _: fn(&mendgate_engine::Change) -> bool = mendgate_engine::Change::is_empty;
    let _: fn(&mendgate_engine::Change) -> String = mendgate_engine::Change::digest;
    let _: fn(&mendgate_engine::Change, &mendgate_engine::Change) -> mendgate_engine::Change = mendgate_engine::Change::then;
    let _: fn(&mendgate_engine::Change) -> mendgate_engine::Change = mendgate_engine::Change::reversed;
    { fn call<'this>(a0: &'this mendgate_engine::Change, a1: &str) -> impl Iterator<Item = (&'this str, &'this mendgate_engine::FileChange)> { mendgate_engine::Change::under(a0, a1) } }
    let _: fn(&mendgate_engine::Change) -> Vec<_> = mendgate_engine::Change::edits;
    let _: fn(&mendgate_engine::Change, &[_]) -> mendgate_engine::Change = mendgate_engine::Change::only;
    let _: fn(&mendgate_engine::Change) -> Vec<u8> = mendgate_engine::Change::to_patch;
    implements!(mendgate_engine::Change: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::hash::Hash + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Clock() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::Clock for Required<()> {
        fn now(self: &Self) -> std::time::Duration { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::Clock for Every<()> {
        fn now(self: &Self) -> std::time::Duration { unreachable!() }
    }
    fn supertraits<T: mendgate_engine::Clock>() { implements!(T: Send + Sync); }
    let _: &dyn mendgate_engine::Clock;
    { fn check<F, Checked: mendgate_engine::Clock>() {}
      fn holds<F: Fn() -> std::time::Duration + Send + Sync>() { check::<F, F>() } }
}

fn mendgate_engine_Command() {
    let _ = |value: &mendgate_engine::Command| match value {
        mendgate_engine::Command::Shell { 0: _0 } => {
            is::<String>(_0);
        }
        mendgate_engine::Command::Args { 0: _0 } => {
            is::<Vec<String>>(_0);
        }
        _ => {}
    };
    let _: fn(Vec<String>) -> mendgate_engine::Command = mendgate_engine::Command::from_words;
    let _: fn(&mendgate_engine::Command) -> Vec<String> = mendgate_engine::Command::argv;
    implements!(mendgate_engine::Command: Clone + Eq + From<&'static str> + From<String> + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::fmt::Display + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Contract() {
    let _ = |value: &mendgate_engine::Contract| match value {
        mendgate_engine::Contract { version, name, mode, objective, context_sources, mutable_scope, protected_scope, target, suite, quality_gates, setup, timeout, budget, proof, stop_conditions, handoff_conditions, rollback_policy, grants, limits, repairer, reviewer, policies, triggers, .. } => {
            is::<Option<u32>>(version);
            is::<Option<String>>(name);
            is::<Option<String>>(mode);
            is::<Option<String>>(objective);
            is::<Vec<String>>(context_sources);
            is::<Vec<String>>(mutable_scope);
            is::<Vec<String>>(protected_scope);
            is::<Option<mendgate_engine::Gate>>(target);
            is::<Option<mendgate_engine::Gate>>(suite);
            is::<Vec<mendgate_engine::Gate>>(quality_gates);
            is::<Vec<mendgate_engine::Gate>>(setup);
            is::<Option<u64>>(timeout);
            is::<mendgate_engine::Budget>(budget);
            is::<mendgate_engine::ProofSettings>(proof);
            is::<Vec<String>>(stop_conditions);
            is::<Vec<String>>(handoff_conditions);
            is::<Vec<String>>(rollback_policy);
            is::<mendgate_engine::Grants>(grants);
            is::<mendgate_engine::Limits>(limits);
            is::<mendgate_engine::RepairerSettings>(repairer);
            is::<Option<mendgate_engine::Gate>>(reviewer);
            is::<mendgate_engine::PolicyChoices>(policies);
            is::<Option<serde_json::value::Value>>(triggers);
        }
    };
    let _: fn(&str, &[u8]) -> Result<mendgate_engine::Contract, mendgate_engine::ContractError> = mendgate_engine::Contract::from_yaml;
    let _: fn(&mendgate_engine::Contract) -> Result<String, mendgate_engine::ContractError> = mendgate_engine::Contract::to_yaml;
    let _: fn(&mendgate_engine::Contract) -> Result<(), mendgate_engine::ContractError> = mendgate_engine::Contract::validate;
    { fn call(a0: impl Into<mendgate_engine::Gate>) -> mendgate_engine::Contract { mendgate_engine::Contract::new(a0) } }
    let _: fn(&mendgate_engine::Contract) -> Vec<mendgate_engine::Gate> = mendgate_engine::Contract::gates;
    let _: fn(&mendgate_engine::Contract) -> mendgate_engine::Grants = mendgate_engine::Contract::all_grants;
    let _: fn(&mut mendgate_engine::Contract, &mendgate_engine::Grants, &mendgate_engine::Grants) = mendgate_engine::Contract::grant;
    let _: fn(&mendgate_engine::Contract) -> Vec<&'static str> = mendgate_engine::Contract::unused_keys;
    { fn call<'this>(a0: &'this mendgate_engine::Contract) -> impl Iterator<Item = &'this String> { mendgate_engine::Contract::conditions(a0) } }
    implements!(mendgate_engine::Contract: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_ContractError() {
    let _ = |value: &mendgate_engine::ContractError| match value {
        mendgate_engine::ContractError { file, position, message, hint, .. } => {
            is::<String>(file);
            is::<Option<(u64, u64)>>(position);
            is::<String>(message);
            is::<String>(hint);
        }
    };
    implements!(mendgate_engine::ContractError: Clone + Eq + PartialEq + Send + Sync + Unpin + std::error::Error + std::fmt::Debug + std::fmt::Display + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
    implements!(mendgate_engine::Fault: From<mendgate_engine::ContractError>);
}

fn mendgate_engine_Cost() {
    let _ = |value: &mendgate_engine::Cost| match value {
        mendgate_engine::Cost { tokens, usd, .. } => {
            is::<u64>(tokens);
            is::<Option<f64>>(usd);
        }
    };
    let _: fn(u64, Option<f64>) -> mendgate_engine::Cost = mendgate_engine::Cost::new;
    let _: fn(&mut mendgate_engine::Cost, mendgate_engine::Cost) = mendgate_engine::Cost::add;
    implements!(mendgate_engine::Cost: Clone + Copy + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Coverage() {
    let _ = |value: &mendgate_engine::Coverage| match value {
        mendgate_engine::Coverage { test, invariant, tier, .. } => {
            is::<String>(test);
            is::<Option<String>>(invariant);
            is::<Option<mendgate_engine::Tier>>(tier);
        }
    };
    implements!(mendgate_engine::Coverage: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_DesignPlan() {
    let _ = |value: &mendgate_engine::DesignPlan| match value {
        mendgate_engine::DesignPlan { requirements, performance_targets, constraints, interfaces, non_goals, invariants, assumptions, notes, .. } => {
            is::<Vec<String>>(requirements);
            is::<Vec<String>>(performance_targets);
            is::<Vec<String>>(constraints);
            is::<Vec<String>>(interfaces);
            is::<Vec<String>>(non_goals);
            is::<Vec<String>>(invariants);
            is::<Vec<String>>(assumptions);
            is::<Vec<String>>(notes);
        }
    };
    let _: for<'this> fn(&'this mendgate_engine::DesignPlan) -> [(&'static str, &'this [String]); 8] = mendgate_engine::DesignPlan::sections;
    implements!(mendgate_engine::DesignPlan: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Diagnosis() {
    let _ = |value: &mendgate_engine::Diagnosis| match value {
        mendgate_engine::Diagnosis { class, nature, summary, strategy, fingerprint, evidence, location, frames, .. } => {
            is::<Option<String>>(class);
            is::<String>(nature);
            is::<String>(summary);
            is::<String>(strategy);
            is::<String>(fingerprint);
            is::<Vec<String>>(evidence);
            is::<Option<String>>(location);
            is::<Vec<String>>(frames);
        }
    };
    implements!(mendgate_engine::Diagnosis: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_EarlierAttempt() {
    let _ = |value: &mendgate_engine::EarlierAttempt| match value {
        mendgate_engine::EarlierAttempt { iteration, verdict, root_cause, diff, reasons, .. } => {
            is::<u32>(iteration);
            is::<mendgate_engine::Verdict>(verdict);
            is::<Option<String>>(root_cause);
            is::<String>(diff);
            is::<Vec<String>>(reasons);
        }
    };
    implements!(mendgate_engine::EarlierAttempt: Clone + Send + Sync + Unpin + schemars::JsonSchema + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Entry() {
    let _ = |value: &mendgate_engine::Entry| match value {
        mendgate_engine::Entry { bytes, mode } => {
            is::<std::sync::Arc<[u8]>>(bytes);
            is::<mendgate_engine::FileMode>(mode);
        }
    };
    { fn call(a0: impl AsRef<[u8]>) -> mendgate_engine::Entry { mendgate_engine::Entry::file(a0) } }
    let _: fn(&mendgate_engine::Entry) -> bool = mendgate_engine::Entry::is_binary;
    implements!(mendgate_engine::Entry: Clone + Eq + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::hash::Hash + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Escalation() {
    let _ = |value: &mendgate_engine::Escalation| match value {
        mendgate_engine::Escalation { kind, message, .. } => {
            is::<String>(kind);
            is::<String>(message);
        }
    };
    { fn call(a0: impl Into<String>, a1: impl Into<String>) -> mendgate_engine::Escalation { mendgate_engine::Escalation::new(a0, a1) } }
    implements!(mendgate_engine::Escalation: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Event() {
    let _ = |value: &mendgate_engine::Event| match value {
        mendgate_engine::Event::Planned { task, policies, repairer, .. } => {
            is::<Box<mendgate_engine::Task>>(task);
            is::<Vec<mendgate_engine::PolicyInfo>>(policies);
            is::<Option<String>>(repairer);
        }
        mendgate_engine::Event::Resumed { budget, grants, repairer_grants, host, by_attempt, .. } => {
            is::<mendgate_engine::Budget>(budget);
            is::<Box<mendgate_engine::Grants>>(grants);
            is::<Box<mendgate_engine::Grants>>(repairer_grants);
            is::<serde_json::value::Value>(host);
            is::<bool>(by_attempt);
        }
        mendgate_engine::Event::Approved { triggers, diff, .. } => {
            is::<Vec<String>>(triggers);
            is::<String>(diff);
        }
        mendgate_engine::Event::StepStarted { step, iteration, .. } => {
            is::<mendgate_engine::Step>(step);
            is::<u32>(iteration);
        }
        mendgate_engine::Event::GateStarted { gate, purpose, .. } => {
            is::<String>(gate);
            is::<mendgate_engine::Purpose>(purpose);
        }
        mendgate_engine::Event::GateFinished { 0: _0 } => {
            is::<Box<mendgate_engine::GateRecord>>(_0);
        }
        mendgate_engine::Event::PolicyAsked { 0: _0 } => {
            is::<Box<mendgate_engine::PolicyCall>>(_0);
        }
        mendgate_engine::Event::Reproduced { 0: _0 } => {
            is::<Box<mendgate_engine::Baseline>>(_0);
        }
        mendgate_engine::Event::Diagnosed { run, diagnosis, .. } => {
            is::<usize>(run);
            is::<mendgate_engine::Diagnosis>(diagnosis);
        }
        mendgate_engine::Event::Proposed { stage, iteration, change, reply, cost, .. } => {
            is::<mendgate_engine::Stage>(stage);
            is::<u32>(iteration);
            is::<mendgate_engine::StoredChange>(change);
            is::<Box<mendgate_engine::Reply>>(reply);
            is::<mendgate_engine::Cost>(cost);
        }
        mendgate_engine::Event::Declined { stage, reason, .. } => {
            is::<mendgate_engine::Stage>(stage);
            is::<String>(reason);
        }
        mendgate_engine::Event::Judged { iteration, judgement, .. } => {
            is::<u32>(iteration);
            is::<Box<mendgate_engine::Judgement>>(judgement);
        }
        mendgate_engine::Event::Finished { 0: _0 } => {
            is::<mendgate_engine::Outcome>(_0);
        }
        _ => {}
    };
    implements!(mendgate_engine::Event: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Evidence() {
    let _ = |value: &mendgate_engine::Evidence| match value {
        mendgate_engine::Evidence { point, text, .. } => {
            is::<u8>(point);
            is::<String>(text);
        }
    };
    implements!(mendgate_engine::Evidence: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Fault() {
    let _ = |value: &mendgate_engine::Fault| match value {
        mendgate_engine::Fault { code, message, bad_input, .. } => {
            is::<String>(code);
            is::<String>(message);
            is::<bool>(bad_input);
        }
    };
    { fn call(a0: impl Into<String>, a1: impl std::string::ToString) -> mendgate_engine::Fault { mendgate_engine::Fault::new(a0, a1) } }
    { fn call(a0: impl Into<String>, a1: impl std::string::ToString) -> mendgate_engine::Fault { mendgate_engine::Fault::invalid(a0, a1) } }
    let _: fn() -> mendgate_engine::Fault = mendgate_engine::Fault::cancelled;
    implements!(mendgate_engine::Fault: Clone + Eq + From<mendgate_engine::ContractError> + PartialEq + Send + Sync + Unpin + std::error::Error + std::fmt::Debug + std::fmt::Display + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
    implements!(mendgate_engine::Outcome: From<mendgate_engine::Fault>);
}

fn mendgate_engine_FileChange() {
    let _ = |value: &mendgate_engine::FileChange| match value {
        mendgate_engine::FileChange { before, after } => {
            is::<Option<mendgate_engine::Entry>>(before);
            is::<Option<mendgate_engine::Entry>>(after);
        }
    };
    implements!(mendgate_engine::FileChange: Clone + Eq + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::hash::Hash + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_FileMode() {
    let _ = |value: &mendgate_engine::FileMode| match value {
        mendgate_engine::FileMode::File => {}
        mendgate_engine::FileMode::Executable => {}
        mendgate_engine::FileMode::Symlink => {}
    };
    let _: fn(mendgate_engine::FileMode) -> &'static str = mendgate_engine::FileMode::as_git;
    implements!(mendgate_engine::FileMode: Clone + Copy + Eq + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::hash::Hash + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Finding() {
    let _ = |value: &mendgate_engine::Finding| match value {
        mendgate_engine::Finding { code, message, path, line, point, blocking, .. } => {
            is::<String>(code);
            is::<String>(message);
            is::<Option<String>>(path);
            is::<Option<u32>>(line);
            is::<Option<u8>>(point);
            is::<bool>(blocking);
        }
    };
    { fn call(a0: &str, a1: impl Into<String>) -> mendgate_engine::Finding { mendgate_engine::Finding::note(a0, a1) } }
    { fn call(a0: &str, a1: impl Into<String>) -> mendgate_engine::Finding { mendgate_engine::Finding::blocker(a0, a1) } }
    let _: fn(&mendgate_engine::Finding) -> Option<String> = mendgate_engine::Finding::place;
    implements!(mendgate_engine::Finding: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::fmt::Display + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Gate() {
    let _ = |value: &mendgate_engine::Gate| match value {
        mendgate_engine::Gate { name, run, tier, timeout, grants, .. } => {
            is::<Option<String>>(name);
            is::<mendgate_engine::Command>(run);
            is::<Option<mendgate_engine::Tier>>(tier);
            is::<Option<u64>>(timeout);
            is::<mendgate_engine::Grants>(grants);
        }
    };
    const _: &str = mendgate_engine::Gate::TARGET;
    let _: for<'this> fn(&'this mendgate_engine::Gate) -> &'this str = mendgate_engine::Gate::name;
    let _: fn(&mendgate_engine::Gate) -> bool = mendgate_engine::Gate::is_target;
    { fn check<C, Checked: From<C>>() {}
      fn holds<C: Into<mendgate_engine::Command>>() { check::<C, mendgate_engine::Gate>() } }
    implements!(mendgate_engine::Gate: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_GateRecord() {
    let _ = |value: &mendgate_engine::GateRecord| match value {
        mendgate_engine::GateRecord { id, gate, purpose, iteration, tree, output, run, .. } => {
            is::<usize>(id);
            is::<String>(gate);
            is::<mendgate_engine::Purpose>(purpose);
            is::<u32>(iteration);
            is::<String>(tree);
            is::<String>(output);
            is::<mendgate_engine::GateRun>(run);
        }
    };
    implements!(mendgate_engine::GateRecord: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_GateRequest() {
    let _ = |value: &mendgate_engine::GateRequest| match value {
        mendgate_engine::GateRequest { gate, change, setup, only, timeout, .. } => {
            is::<&'_ mendgate_engine::Gate>(gate);
            is::<&'_ mendgate_engine::Change>(change);
            is::<&'_ [mendgate_engine::Gate]>(setup);
            is::<&'_ [mendgate_engine::TestResult]>(only);
            is::<std::time::Duration>(timeout);
        }
    };
    implements!(mendgate_engine::GateRequest<'static>: Clone + Copy + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_GateRun() {
    let _ = |value: &mendgate_engine::GateRun| match value {
        mendgate_engine::GateRun { exit_code, signal, limit, duration_ms, output, runners, runs_tests, tests, complete, narrowed, altered, regenerated, denial, .. } => {
            is::<Option<i32>>(exit_code);
            is::<Option<i32>>(signal);
            is::<Option<String>>(limit);
            is::<u64>(duration_ms);
            is::<String>(output);
            is::<Vec<String>>(runners);
            is::<bool>(runs_tests);
            is::<Vec<mendgate_engine::TestResult>>(tests);
            is::<bool>(complete);
            is::<bool>(narrowed);
            is::<Vec<String>>(altered);
            is::<Vec<String>>(regenerated);
            is::<Option<String>>(denial);
        }
    };
    { fn call(a0: i32, a1: impl Into<String>) -> mendgate_engine::GateRun { mendgate_engine::GateRun::exited(a0, a1) } }
    { fn call(a0: &str, a1: Vec<mendgate_engine::TestResult>, a2: impl Into<String>) -> mendgate_engine::GateRun { mendgate_engine::GateRun::with_tests(a0, a1, a2) } }
    let _: fn(&mendgate_engine::GateRun) -> bool = mendgate_engine::GateRun::is_green;
    { fn call<'this>(a0: &'this mendgate_engine::GateRun) -> impl Iterator<Item = &'this mendgate_engine::TestResult> { mendgate_engine::GateRun::failures(a0) } }
    let _: fn(&mendgate_engine::GateRun, mendgate_engine::TestOutcome) -> u32 = mendgate_engine::GateRun::count;
    let _: fn(&mendgate_engine::GateRun) -> String = mendgate_engine::GateRun::summary;
    implements!(mendgate_engine::GateRun: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_GateRunner() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::GateRunner for Required<()> {
        fn run(self: &Self, _: &mendgate_engine::GateRequest<'_>) -> Result<mendgate_engine::GateRun, mendgate_engine::Fault> { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::GateRunner for Every<()> {
        fn run(self: &Self, _: &mendgate_engine::GateRequest<'_>) -> Result<mendgate_engine::GateRun, mendgate_engine::Fault> { unreachable!() }
    }
    fn supertraits<T: mendgate_engine::GateRunner>() { implements!(T: Send + Sync); }
    let _: &dyn mendgate_engine::GateRunner;
}

fn mendgate_engine_Grants() {
    let _ = |value: &mendgate_engine::Grants| match value {
        mendgate_engine::Grants { read, write, env, ports, sockets, network, .. } => {
            is::<Vec<String>>(read);
            is::<Vec<String>>(write);
            is::<Vec<String>>(env);
            is::<Vec<u16>>(ports);
            is::<Vec<String>>(sockets);
            is::<Option<bool>>(network);
        }
    };
    let _: fn(&mut mendgate_engine::Grants, &mendgate_engine::Grants) = mendgate_engine::Grants::extend;
    let _: fn(&mendgate_engine::Grants) -> bool = mendgate_engine::Grants::reaches_outside;
    let _: fn(&mendgate_engine::Grants) -> Vec<String> = mendgate_engine::Grants::describe;
    implements!(mendgate_engine::Grants: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_HunkPlace() {
    let _ = |value: &mendgate_engine::HunkPlace| match value {
        mendgate_engine::HunkPlace { path, line, lines, .. } => {
            is::<String>(path);
            is::<Option<u32>>(line);
            is::<u32>(lines);
        }
    };
    implements!(mendgate_engine::HunkPlace: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Judgement() {
    let _ = |value: &mendgate_engine::Judgement| match value {
        mendgate_engine::Judgement { verdict, findings, evidence, passing, failing, fingerprint, failing_run, proof, .. } => {
            is::<mendgate_engine::Verdict>(verdict);
            is::<Vec<mendgate_engine::Finding>>(findings);
            is::<Vec<mendgate_engine::Evidence>>(evidence);
            is::<u32>(passing);
            is::<u32>(failing);
            is::<String>(fingerprint);
            is::<Option<usize>>(failing_run);
            is::<Option<mendgate_engine::Proof>>(proof);
        }
    };
    implements!(mendgate_engine::Judgement: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Limits() {
    let _ = |value: &mendgate_engine::Limits| match value {
        mendgate_engine::Limits { memory_mb, processes, disk_mb, output_mb, fuel, .. } => {
            is::<Option<u64>>(memory_mb);
            is::<Option<u64>>(processes);
            is::<Option<u64>>(disk_mb);
            is::<Option<u64>>(output_mb);
            is::<Option<u64>>(fuel);
        }
    };
    let _: fn(&mut mendgate_engine::Limits, &mendgate_engine::Limits) = mendgate_engine::Limits::update;
    let _: fn(&mendgate_engine::Limits, &mendgate_engine::Limits) -> mendgate_engine::Limits = mendgate_engine::Limits::capped_by;
    implements!(mendgate_engine::Limits: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Listener() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::Listener for Required<()> {
        fn hear(self: &Self, _: &mendgate_engine::Record, _: &mendgate_engine::RunState) { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::Listener for Every<()> {
        fn hear(self: &Self, _: &mendgate_engine::Record, _: &mendgate_engine::RunState) { unreachable!() }
    }
    fn supertraits<T: mendgate_engine::Listener>() { implements!(T: Send + Sync); }
    let _: &dyn mendgate_engine::Listener;
    { fn check<F, Checked: mendgate_engine::Listener>() {}
      fn holds<F: Fn(&mendgate_engine::Record, &mendgate_engine::RunState) + Send + Sync>() { check::<F, F>() } }
}

fn mendgate_engine_MemoryStore() {
    let _ = |value: &mendgate_engine::MemoryStore| match value {
        mendgate_engine::MemoryStore { .. } => {}
    };
    let _: fn(&mendgate_engine::MemoryStore) -> Vec<mendgate_engine::Record> = mendgate_engine::MemoryStore::records;
    implements!(mendgate_engine::MemoryStore: Default + Send + Sync + Unpin + mendgate_engine::Store + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Mode() {
    let _ = |value: &mendgate_engine::Mode| match value {
        mendgate_engine::Mode::Fix => {}
        mendgate_engine::Mode::Generate => {}
        mendgate_engine::Mode::Verify => {}
        mendgate_engine::Mode::Attempt => {}
        _ => {}
    };
    let _: fn(mendgate_engine::Mode) -> &'static str = mendgate_engine::Mode::as_str;
    let _: fn(mendgate_engine::Mode) -> bool = mendgate_engine::Mode::caller_holds_change;
    implements!(mendgate_engine::Mode: Clone + Copy + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Outcome() {
    let _ = |value: &mendgate_engine::Outcome| match value {
        mendgate_engine::Outcome { status, triggers, allowed, findings, .. } => {
            is::<mendgate_engine::Status>(status);
            is::<Vec<mendgate_engine::Trigger>>(triggers);
            is::<Vec<String>>(allowed);
            is::<Vec<mendgate_engine::Finding>>(findings);
        }
    };
    let _: fn(mendgate_engine::Status, Vec<mendgate_engine::Finding>) -> mendgate_engine::Outcome = mendgate_engine::Outcome::new;
    let _: fn(&mendgate_engine::Outcome) -> Vec<String> = mendgate_engine::Outcome::trigger_names;
    implements!(mendgate_engine::Outcome: Clone + Eq + From<mendgate_engine::Fault> + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_POINTS() {
    const _: [&str; 7] = mendgate_engine::POINTS;
}

fn mendgate_engine_Policies() {
    let _ = |value: &mendgate_engine::Policies| match value {
        mendgate_engine::Policies { .. } => {}
    };
    let _: fn(&mendgate_engine::Runtime) -> Result<mendgate_engine::Policies, mendgate_engine::ContractError> = mendgate_engine::Policies::defaults;
    let _: fn(&mendgate_engine::Runtime, &mendgate_engine::Contract, &'_ mut dyn FnMut(&str) -> Result<Vec<u8>, String>) -> Result<mendgate_engine::Policies, mendgate_engine::ContractError> = mendgate_engine::Policies::load;
    let _: fn(&mendgate_engine::Runtime, &mendgate_engine::Contract, &'_ mut dyn FnMut(&str) -> Result<Vec<u8>, String>) -> Result<mendgate_engine::Policies, mendgate_engine::ContractError> = mendgate_engine::Policies::load_classifiers;
    let _: fn(&mendgate_engine::Runtime, &mendgate_engine::Contract, &'_ mut dyn FnMut(&str) -> Result<Vec<u8>, String>) -> Result<mendgate_engine::Policies, mendgate_engine::ContractError> = mendgate_engine::Policies::load_imposed;
    let _: fn(&mut mendgate_engine::Policies, &mendgate_engine::Policies) = mendgate_engine::Policies::impose;
    let _: fn(&mendgate_engine::Policies) -> Vec<mendgate_engine::PolicyInfo> = mendgate_engine::Policies::info;
    implements!(mendgate_engine::Policies: Clone + Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_engine_PolicyCall() {
    let _ = |value: &mendgate_engine::PolicyCall| match value {
        mendgate_engine::PolicyCall { policy, step, iteration, input, sources, answer, summary, error, fuel, logs, .. } => {
            is::<mendgate_engine::PolicyInfo>(policy);
            is::<mendgate_engine::Step>(step);
            is::<u32>(iteration);
            is::<serde_json::value::Value>(input);
            is::<std::collections::BTreeMap<String, String>>(sources);
            is::<serde_json::value::Value>(answer);
            is::<String>(summary);
            is::<Option<String>>(error);
            is::<u64>(fuel);
            is::<Vec<String>>(logs);
        }
    };
    implements!(mendgate_engine::PolicyCall: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_PolicyChoices() {
    let _ = |value: &mendgate_engine::PolicyChoices| match value {
        mendgate_engine::PolicyChoices { classifier, budget, handoff, .. } => {
            is::<Vec<mendgate_engine::PolicySpec>>(classifier);
            is::<Vec<mendgate_engine::PolicySpec>>(budget);
            is::<Vec<mendgate_engine::PolicySpec>>(handoff);
        }
    };
    { fn call<'this>(a0: &'this mut mendgate_engine::PolicyChoices) -> impl Iterator<Item = &'this mut mendgate_engine::PolicySpec> { mendgate_engine::PolicyChoices::files_mut(a0) } }
    implements!(mendgate_engine::PolicyChoices: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_PolicyInfo() {
    let _ = |value: &mendgate_engine::PolicyInfo| match value {
        mendgate_engine::PolicyInfo { role, name, digest, settings, .. } => {
            is::<String>(role);
            is::<String>(name);
            is::<String>(digest);
            is::<String>(settings);
        }
    };
    implements!(mendgate_engine::PolicyInfo: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_PolicySpec() {
    let _ = |value: &mendgate_engine::PolicySpec| match value {
        mendgate_engine::PolicySpec { source, sha256, settings, fuel, memory_mb, .. } => {
            is::<String>(source);
            is::<Option<String>>(sha256);
            is::<Option<serde_json::value::Value>>(settings);
            is::<Option<u64>>(fuel);
            is::<Option<u64>>(memory_mb);
        }
    };
    const _: &str = mendgate_engine::PolicySpec::DEFAULT;
    { fn call(a0: impl Into<String>) -> mendgate_engine::PolicySpec { mendgate_engine::PolicySpec::new(a0) } }
    implements!(mendgate_engine::PolicySpec: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Proof() {
    let _ = |value: &mendgate_engine::Proof| match value {
        mendgate_engine::Proof { fix, dropped, unneeded, covering_tests, vacuous_tests, allowed, passes, runs_from, .. } => {
            is::<mendgate_engine::StoredChange>(fix);
            is::<mendgate_engine::StoredChange>(dropped);
            is::<Vec<mendgate_engine::HunkPlace>>(unneeded);
            is::<Vec<String>>(covering_tests);
            is::<Vec<String>>(vacuous_tests);
            is::<Vec<mendgate_engine::Trigger>>(allowed);
            is::<u32>(passes);
            is::<usize>(runs_from);
        }
    };
    implements!(mendgate_engine::Proof: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_ProofSettings() {
    let _ = |value: &mendgate_engine::ProofSettings| match value {
        mendgate_engine::ProofSettings { repeats, strict, keep_all, .. } => {
            is::<Option<u32>>(repeats);
            is::<bool>(strict);
            is::<bool>(keep_all);
        }
    };
    implements!(mendgate_engine::ProofSettings: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Proposal() {
    let _ = |value: &mendgate_engine::Proposal| match value {
        mendgate_engine::Proposal { change, reply, cost, .. } => {
            is::<mendgate_engine::Change>(change);
            is::<mendgate_engine::Reply>(reply);
            is::<mendgate_engine::Cost>(cost);
        }
    };
    implements!(mendgate_engine::Proposal: Clone + Default + From<mendgate_engine::Change> + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Purpose() {
    let _ = |value: &mendgate_engine::Purpose| match value {
        mendgate_engine::Purpose::Reproduce => {}
        mendgate_engine::Purpose::Baseline => {}
        mendgate_engine::Purpose::Flakiness => {}
        mendgate_engine::Purpose::Trial => {}
        mendgate_engine::Purpose::Check => {}
        mendgate_engine::Purpose::Repeat => {}
        mendgate_engine::Purpose::Trim => {}
        mendgate_engine::Purpose::Inversion => {}
        mendgate_engine::Purpose::OriginalTests => {}
        mendgate_engine::Purpose::Spoiled => {}
        mendgate_engine::Purpose::Control => {}
        _ => {}
    };
    let _: fn(mendgate_engine::Purpose) -> &'static str = mendgate_engine::Purpose::as_str;
    implements!(mendgate_engine::Purpose: Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Record() {
    let _ = |value: &mendgate_engine::Record| match value {
        mendgate_engine::Record { schema, seq, elapsed_ms, event, .. } => {
            is::<u32>(schema);
            is::<u64>(seq);
            is::<u64>(elapsed_ms);
            is::<mendgate_engine::Event>(event);
        }
    };
    const _: u32 = mendgate_engine::Record::SCHEMA;
    implements!(mendgate_engine::Record: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Redactor() {
    let _ = |value: &mendgate_engine::Redactor| match value {
        mendgate_engine::Redactor { .. } => {}
    };
    { fn call(a0: impl IntoIterator<Item = String>) -> mendgate_engine::Redactor { mendgate_engine::Redactor::new(a0) } }
    let _: for<'a> fn(&mendgate_engine::Redactor, &'a str) -> std::borrow::Cow<'a, str> = mendgate_engine::Redactor::redact;
    let _: fn(&mendgate_engine::Redactor, &mendgate_engine::Change) -> mendgate_engine::Change = mendgate_engine::Redactor::redact_change;
    implements!(mendgate_engine::Redactor: Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_RepairRequest() {
    let _ = |value: &mendgate_engine::RepairRequest| match value {
        mendgate_engine::RepairRequest { schema, stage, iteration, objective, folder, target, gates, mutable_scope, protected_scope, context_sources, conditions, failing_command, failing_tests, output, duration_ms, diagnosis, earlier, declined, spec, plan, time_limit_ms, cost_limit_usd, prompt, .. } => {
            is::<u32>(schema);
            is::<mendgate_engine::Stage>(stage);
            is::<u32>(iteration);
            is::<String>(objective);
            is::<String>(folder);
            is::<String>(target);
            is::<Vec<String>>(gates);
            is::<Vec<String>>(mutable_scope);
            is::<Vec<String>>(protected_scope);
            is::<Vec<String>>(context_sources);
            is::<Vec<String>>(conditions);
            is::<String>(failing_command);
            is::<Vec<mendgate_engine::TestResult>>(failing_tests);
            is::<String>(output);
            is::<u64>(duration_ms);
            is::<Option<mendgate_engine::Diagnosis>>(diagnosis);
            is::<Vec<mendgate_engine::EarlierAttempt>>(earlier);
            is::<Vec<String>>(declined);
            is::<Option<String>>(spec);
            is::<Option<mendgate_engine::DesignPlan>>(plan);
            is::<u64>(time_limit_ms);
            is::<Option<f64>>(cost_limit_usd);
            is::<String>(prompt);
        }
    };
    implements!(mendgate_engine::RepairRequest: Clone + Default + Send + Sync + Unpin + schemars::JsonSchema + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Repairer() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::Repairer for Required<()> {
        fn repair(self: &Self, _: &mendgate_engine::RepairRequest, _: &mut dyn mendgate_engine::Bench) -> Result<mendgate_engine::Proposal, mendgate_engine::Fault> { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::Repairer for Every<()> {
        fn describe(self: &Self) -> String { unreachable!() }
        fn repair(self: &Self, _: &mendgate_engine::RepairRequest, _: &mut dyn mendgate_engine::Bench) -> Result<mendgate_engine::Proposal, mendgate_engine::Fault> { unreachable!() }
    }
    fn supertraits<T: mendgate_engine::Repairer>() { implements!(T: Send + Sync); }
    let _: &dyn mendgate_engine::Repairer;
}

fn mendgate_engine_RepairerSettings() {
    let _ = |value: &mendgate_engine::RepairerSettings| match value {
        mendgate_engine::RepairerSettings { command, agent, model, endpoint, prompt, timeout, grants, .. } => {
            is::<Option<mendgate_engine::Command>>(command);
            is::<Option<String>>(agent);
            is::<Option<String>>(model);
            is::<Option<String>>(endpoint);
            is::<Option<String>>(prompt);
            is::<Option<u64>>(timeout);
            is::<mendgate_engine::Grants>(grants);
        }
    };
    implements!(mendgate_engine::RepairerSettings: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Reply() {
    let _ = |value: &mendgate_engine::Reply| match value {
        mendgate_engine::Reply { root_cause, fix_summary, hypothesis, assumptions, escalation, plan, coverage, remarks, .. } => {
            is::<Option<String>>(root_cause);
            is::<Option<String>>(fix_summary);
            is::<Option<String>>(hypothesis);
            is::<Vec<String>>(assumptions);
            is::<Option<mendgate_engine::Escalation>>(escalation);
            is::<Option<mendgate_engine::DesignPlan>>(plan);
            is::<Vec<mendgate_engine::Coverage>>(coverage);
            is::<Option<String>>(remarks);
        }
    };
    implements!(mendgate_engine::Reply: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Review() {
    let _ = |value: &mendgate_engine::Review| match value {
        mendgate_engine::Review::Approve => {}
        mendgate_engine::Review::Reject { 0: _0 } => {
            is::<String>(_0);
        }
        _ => {}
    };
    implements!(mendgate_engine::Review: Clone + Eq + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_ReviewRequest() {
    let _ = |value: &mendgate_engine::ReviewRequest| match value {
        mendgate_engine::ReviewRequest { schema, iteration, objective, conditions, root_cause, evidence, diff, time_limit_ms, prompt, .. } => {
            is::<u32>(schema);
            is::<u32>(iteration);
            is::<String>(objective);
            is::<Vec<String>>(conditions);
            is::<Option<String>>(root_cause);
            is::<Vec<String>>(evidence);
            is::<String>(diff);
            is::<u64>(time_limit_ms);
            is::<String>(prompt);
        }
    };
    implements!(mendgate_engine::ReviewRequest: Clone + Send + Sync + Unpin + schemars::JsonSchema + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Reviewer() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::Reviewer for Required<()> {
        fn review(self: &Self, _: &mendgate_engine::ReviewRequest, _: &mendgate_engine::Change) -> Result<mendgate_engine::Review, mendgate_engine::Fault> { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::Reviewer for Every<()> {
        fn review(self: &Self, _: &mendgate_engine::ReviewRequest, _: &mendgate_engine::Change) -> Result<mendgate_engine::Review, mendgate_engine::Fault> { unreachable!() }
    }
    fn supertraits<T: mendgate_engine::Reviewer>() { implements!(T: Send + Sync); }
    let _: &dyn mendgate_engine::Reviewer;
}

fn mendgate_engine_Run() {
    let _ = |value: &mendgate_engine::Run| match value {
        mendgate_engine::Run { .. } => {}
    };
    let _: fn(mendgate_engine::Task, mendgate_engine::World) -> Result<mendgate_engine::Run, mendgate_engine::Fault> = mendgate_engine::Run::new;
    let _: fn(&[mendgate_engine::Record], mendgate_engine::World) -> Result<mendgate_engine::Run, mendgate_engine::Fault> = mendgate_engine::Run::reopen;
    let _: for<'this> fn(&'this mendgate_engine::Run) -> &'this mendgate_engine::RunState = mendgate_engine::Run::state;
    let _: fn(&mut mendgate_engine::Run, serde_json::value::Value) = mendgate_engine::Run::note_host;
    let _: fn(&mut mendgate_engine::Run) -> mendgate_engine::Outcome = mendgate_engine::Run::proceed;
    let _: fn(&mut mendgate_engine::Run, &mendgate_engine::Contract) -> mendgate_engine::Outcome = mendgate_engine::Run::resume;
    let _: fn(&mut mendgate_engine::Run) -> mendgate_engine::Outcome = mendgate_engine::Run::approve;
    { fn call(a0: &mut mendgate_engine::Run, a1: impl Into<mendgate_engine::Proposal>) -> mendgate_engine::Outcome { mendgate_engine::Run::judge(a0, a1) } }
    { fn call(a0: &mut mendgate_engine::Run, a1: impl Into<mendgate_engine::Proposal>) -> mendgate_engine::Outcome { mendgate_engine::Run::judge_instead(a0, a1) } }
    implements!(mendgate_engine::Run: Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_engine_RunState() {
    let _ = |value: &mendgate_engine::RunState| match value {
        mendgate_engine::RunState { task, policies, repairer, runs, baseline, diagnoses, attempts, design, tests, cost, elapsed_ms, step_ms, outcome, .. } => {
            is::<mendgate_engine::Task>(task);
            is::<Vec<mendgate_engine::PolicyInfo>>(policies);
            is::<Option<String>>(repairer);
            is::<Vec<mendgate_engine::GateRecord>>(runs);
            is::<Option<mendgate_engine::Baseline>>(baseline);
            is::<std::collections::BTreeMap<usize, mendgate_engine::Diagnosis>>(diagnoses);
            is::<Vec<mendgate_engine::Attempt>>(attempts);
            is::<Option<mendgate_engine::Attempt>>(design);
            is::<Option<mendgate_engine::Attempt>>(tests);
            is::<mendgate_engine::Cost>(cost);
            is::<u64>(elapsed_ms);
            is::<std::collections::BTreeMap<mendgate_engine::Step, u64>>(step_ms);
            is::<Option<mendgate_engine::Outcome>>(outcome);
        }
    };
    { fn call<'a>(a0: impl IntoIterator<Item = &'a mendgate_engine::Record>) -> Result<mendgate_engine::RunState, mendgate_engine::Fault> { mendgate_engine::RunState::fold(a0) } }
    let _: fn(&mendgate_engine::RunState) -> Option<mendgate_engine::Status> = mendgate_engine::RunState::status;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::Diagnosis> = mendgate_engine::RunState::diagnosis;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::Attempt> = mendgate_engine::RunState::checkpoint;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::Proof> = mendgate_engine::RunState::proof;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::DesignPlan> = mendgate_engine::RunState::design_plan;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::Attempt> = mendgate_engine::RunState::open_attempt;
    let _: for<'this> fn(&'this mendgate_engine::RunState, u32) -> Vec<&'this mendgate_engine::GateRecord> = mendgate_engine::RunState::checks;
    let _: fn(&mendgate_engine::RunState) -> Result<Vec<String>, mendgate_engine::Fault> = mendgate_engine::RunState::to_approve;
    let _: fn(&mendgate_engine::RunState) -> Vec<mendgate_engine::Gate> = mendgate_engine::RunState::gates;
    implements!(mendgate_engine::RunState: Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Runtime() {
    let _ = |value: &mendgate_engine::Runtime| match value {
        mendgate_engine::Runtime { .. } => {}
    };
    // mendgate_engine::Runtime::run_command is not checked: it is generic, and takes a type that no stable crate exports.
    let _: fn(&mendgate_engine::Runtime, &str, &[u8], _, &str, _) -> Result<_, _> = mendgate_engine::Runtime::load;
    let _: fn(Option<std::sync::Arc<_>>) -> Result<mendgate_engine::Runtime, _> = mendgate_engine::Runtime::new;
    let _: fn(&mendgate_engine::Runtime, &[u8]) -> bool = mendgate_engine::Runtime::is_compiled;
    implements!(mendgate_engine::Runtime: Clone + Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_engine_Stage() {
    let _ = |value: &mendgate_engine::Stage| match value {
        mendgate_engine::Stage::Repair => {}
        mendgate_engine::Stage::Plan => {}
        mendgate_engine::Stage::Tests => {}
        mendgate_engine::Stage::Draft => {}
        _ => {}
    };
    let _: fn(mendgate_engine::Stage) -> &'static str = mendgate_engine::Stage::as_str;
    implements!(mendgate_engine::Stage: Clone + Copy + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Status() {
    let _ = |value: &mendgate_engine::Status| match value {
        mendgate_engine::Status::Verified => {}
        mendgate_engine::Status::Started => {}
        mendgate_engine::Status::Rejected => {}
        mendgate_engine::Status::Exhausted => {}
        mendgate_engine::Status::Stalled => {}
        mendgate_engine::Status::Invalid => {}
        mendgate_engine::Status::Handoff => {}
        mendgate_engine::Status::AwaitingApproval => {}
        mendgate_engine::Status::NotReproduced => {}
        mendgate_engine::Status::Error => {}
        _ => {}
    };
    let _: fn(mendgate_engine::Status) -> &'static str = mendgate_engine::Status::as_str;
    let _: fn(mendgate_engine::Status) -> u8 = mendgate_engine::Status::exit_code;
    let _: fn(mendgate_engine::Status) -> bool = mendgate_engine::Status::escalates;
    implements!(mendgate_engine::Status: Clone + Copy + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Step() {
    let _ = |value: &mendgate_engine::Step| match value {
        mendgate_engine::Step::Plan => {}
        mendgate_engine::Step::Tests => {}
        mendgate_engine::Step::Reproduce => {}
        mendgate_engine::Step::Diagnose => {}
        mendgate_engine::Step::Draft => {}
        mendgate_engine::Step::Repair => {}
        mendgate_engine::Step::Trial => {}
        mendgate_engine::Step::Check => {}
        mendgate_engine::Step::Trim => {}
        mendgate_engine::Step::Prove => {}
        mendgate_engine::Step::Review => {}
        _ => {}
    };
    let _: fn(mendgate_engine::Step) -> &'static str = mendgate_engine::Step::as_str;
    implements!(mendgate_engine::Step: Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Store() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::Store for Required<()> {
        fn append(self: &Self, _: &mendgate_engine::Record) -> Result<(), mendgate_engine::Fault> { unreachable!() }
        fn put(self: &Self, _: &str, _: &[u8]) -> Result<(), mendgate_engine::Fault> { unreachable!() }
        fn get(self: &Self, _: &str) -> Result<Vec<u8>, mendgate_engine::Fault> { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::Store for Every<()> {
        fn append(self: &Self, _: &mendgate_engine::Record) -> Result<(), mendgate_engine::Fault> { unreachable!() }
        fn put(self: &Self, _: &str, _: &[u8]) -> Result<(), mendgate_engine::Fault> { unreachable!() }
        fn get(self: &Self, _: &str) -> Result<Vec<u8>, mendgate_engine::Fault> { unreachable!() }
    }
    fn supertraits<T: mendgate_engine::Store>() { implements!(T: Send + Sync); }
    let _: &dyn mendgate_engine::Store;
    implements!(mendgate_engine::MemoryStore: mendgate_engine::Store);
}

fn mendgate_engine_StoredChange() {
    let _ = |value: &mendgate_engine::StoredChange| match value {
        mendgate_engine::StoredChange { .. } => {}
    };
    let _: fn(&mendgate_engine::StoredChange, &dyn mendgate_engine::Store) -> Result<mendgate_engine::Change, mendgate_engine::Fault> = mendgate_engine::StoredChange::load;
    let _: for<'this> fn(&'this mendgate_engine::StoredChange) -> &'this str = mendgate_engine::StoredChange::digest;
    { fn call<'this>(a0: &'this mendgate_engine::StoredChange) -> impl Iterator<Item = &'this str> { mendgate_engine::StoredChange::paths(a0) } }
    let _: fn(&mendgate_engine::StoredChange) -> bool = mendgate_engine::StoredChange::is_empty;
    implements!(mendgate_engine::StoredChange: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Task() {
    let _ = |value: &mendgate_engine::Task| match value {
        mendgate_engine::Task { mode, contract, folder, approved, widens_grants, allow, steering_files, spec, prompt_template, ceiling, context, gates_share_state, notes, suite_gaps, host, .. } => {
            is::<mendgate_engine::Mode>(mode);
            is::<mendgate_engine::Contract>(contract);
            is::<String>(folder);
            is::<bool>(approved);
            is::<bool>(widens_grants);
            is::<Vec<String>>(allow);
            is::<Vec<String>>(steering_files);
            is::<Option<String>>(spec);
            is::<Option<String>>(prompt_template);
            is::<mendgate_engine::Ceiling>(ceiling);
            is::<std::collections::BTreeMap<String, String>>(context);
            is::<bool>(gates_share_state);
            is::<Vec<String>>(notes);
            is::<Vec<String>>(suite_gaps);
            is::<serde_json::value::Value>(host);
        }
    };
    let _: fn(mendgate_engine::Mode, mendgate_engine::Contract) -> mendgate_engine::Task = mendgate_engine::Task::new;
    let _: fn(&mendgate_engine::Task) -> Result<(), mendgate_engine::ContractError> = mendgate_engine::Task::validate;
    let _: fn(&mendgate_engine::Task) -> String = mendgate_engine::Task::objective;
    implements!(mendgate_engine::Task: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_TestKind() {
    let _ = |value: &mendgate_engine::TestKind| match value {
        mendgate_engine::TestKind::Test => {}
        mendgate_engine::TestKind::Build => {}
        mendgate_engine::TestKind::Diagnostic => {}
        _ => {}
    };
    implements!(mendgate_engine::TestKind: Clone + Copy + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_TestOutcome() {
    let _ = |value: &mendgate_engine::TestOutcome| match value {
        mendgate_engine::TestOutcome::Passed => {}
        mendgate_engine::TestOutcome::Skipped => {}
        mendgate_engine::TestOutcome::Failed => {}
        _ => {}
    };
    implements!(mendgate_engine::TestOutcome: Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_TestResult() {
    let _ = |value: &mendgate_engine::TestResult| match value {
        mendgate_engine::TestResult { id, outcome, kind, name, file, line, message, failed_parts, present_id, .. } => {
            is::<String>(id);
            is::<mendgate_engine::TestOutcome>(outcome);
            is::<mendgate_engine::TestKind>(kind);
            is::<String>(name);
            is::<Option<String>>(file);
            is::<Option<u32>>(line);
            is::<String>(message);
            is::<Vec<String>>(failed_parts);
            is::<Option<String>>(present_id);
        }
    };
    { fn call(a0: impl Into<String>, a1: mendgate_engine::TestOutcome) -> mendgate_engine::TestResult { mendgate_engine::TestResult::new(a0, a1) } }
    let _: fn(&mendgate_engine::TestResult) -> bool = mendgate_engine::TestResult::failed;
    let _: fn(&mendgate_engine::TestResult) -> bool = mendgate_engine::TestResult::passed;
    implements!(mendgate_engine::TestResult: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Tier() {
    let _ = |value: &mendgate_engine::Tier| match value {
        mendgate_engine::Tier::Static => {}
        mendgate_engine::Tier::Core => {}
        mendgate_engine::Tier::Boundary => {}
        mendgate_engine::Tier::Concurrency => {}
        mendgate_engine::Tier::Rollback => {}
        _ => {}
    };
    const _: &[mendgate_engine::Tier] = mendgate_engine::Tier::ALL;
    let _: fn(mendgate_engine::Tier) -> &'static str = mendgate_engine::Tier::as_str;
    implements!(mendgate_engine::Tier: Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Trigger() {
    let _ = |value: &mendgate_engine::Trigger| match value {
        mendgate_engine::Trigger { name, reason, path, line, .. } => {
            is::<String>(name);
            is::<String>(reason);
            is::<Option<String>>(path);
            is::<Option<u32>>(line);
        }
    };
    implements!(mendgate_engine::Trigger: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Verdict() {
    let _ = |value: &mendgate_engine::Verdict| match value {
        mendgate_engine::Verdict::Proven => {}
        mendgate_engine::Verdict::Checkpoint => {}
        mendgate_engine::Verdict::NoProgress => {}
        mendgate_engine::Verdict::Regressed => {}
        mendgate_engine::Verdict::Unchanged => {}
        mendgate_engine::Verdict::Refused => {}
        _ => {}
    };
    let _: fn(mendgate_engine::Verdict) -> &'static str = mendgate_engine::Verdict::as_str;
    implements!(mendgate_engine::Verdict: Clone + Copy + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Workspace() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::Workspace for Required<()> {
        fn read(self: &Self, _: &str) -> Result<Option<mendgate_engine::Entry>, mendgate_engine::Fault> { unreachable!() }
        fn files(self: &Self) -> Result<Vec<String>, mendgate_engine::Fault> { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::Workspace for Every<()> {
        fn read(self: &Self, _: &str) -> Result<Option<mendgate_engine::Entry>, mendgate_engine::Fault> { unreachable!() }
        fn files(self: &Self) -> Result<Vec<String>, mendgate_engine::Fault> { unreachable!() }
        fn is_ignored_file(self: &Self, _: &str) -> bool { unreachable!() }
        fn moved(self: &Self) -> Result<Vec<String>, mendgate_engine::Fault> { unreachable!() }
    }
    fn supertraits<T: mendgate_engine::Workspace>() { implements!(T: Send + Sync); }
    let _: &dyn mendgate_engine::Workspace;
}

fn mendgate_engine_World() {
    let _ = |value: &mendgate_engine::World| match value {
        mendgate_engine::World { workspace, gates, clock, policies, store, repairer, reviewer, listeners, redactor, cancel, .. } => {
            is::<std::sync::Arc<dyn mendgate_engine::Workspace>>(workspace);
            is::<std::sync::Arc<dyn mendgate_engine::GateRunner>>(gates);
            is::<std::sync::Arc<dyn mendgate_engine::Clock>>(clock);
            is::<mendgate_engine::Policies>(policies);
            is::<std::sync::Arc<dyn mendgate_engine::Store>>(store);
            is::<Option<std::sync::Arc<dyn mendgate_engine::Repairer>>>(repairer);
            is::<Option<std::sync::Arc<dyn mendgate_engine::Reviewer>>>(reviewer);
            is::<Vec<std::sync::Arc<dyn mendgate_engine::Listener>>>(listeners);
            is::<mendgate_engine::Redactor>(redactor);
            is::<mendgate_engine::Cancel>(cancel);
        }
    };
    let _: fn(std::sync::Arc<dyn mendgate_engine::Workspace>, std::sync::Arc<dyn mendgate_engine::GateRunner>, std::sync::Arc<dyn mendgate_engine::Clock>, mendgate_engine::Policies) -> mendgate_engine::World = mendgate_engine::World::new;
    implements!(mendgate_engine::World: Clone + Send + Sync + Unpin);
}

fn mendgate_engine_audit_check() {
    let _: fn(&mendgate_engine::RunState, &dyn mendgate_engine::Store) -> Vec<mendgate_engine::Finding> = mendgate_engine::audit::check;
}

fn mendgate_engine_audit_plan() {
    let _: fn(&mendgate_engine::RunState) -> Vec<mendgate_engine::Finding> = mendgate_engine::audit::plan;
}

fn mendgate_engine_audit_result() {
    let _: fn(&mendgate_engine::RunState, &dyn mendgate_engine::Store) -> Vec<mendgate_engine::Finding> = mendgate_engine::audit::result;
}

fn mendgate_engine_classify() {
    let _: fn(&mendgate_engine::Policies, &str, &mendgate_engine::GateRun) -> Result<mendgate_engine::Diagnosis, mendgate_engine::Fault> = mendgate_engine::classify;
}

fn mendgate_engine_digest() {
    let _: fn(&[u8]) -> String = mendgate_engine::digest;
}

fn mendgate_engine_excerpt() {
    let _: fn(&str, usize) -> String = mendgate_engine::excerpt;
}

fn mendgate_engine_fenced() {
    let _: fn(&str) -> String = mendgate_engine::fenced;
}
