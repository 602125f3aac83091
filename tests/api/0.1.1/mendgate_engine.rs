// The released API of `mendgate_engine`, as generate.py wrote it. Do not edit.

fn mendgate_engine_AsyncBench() {
    let _ = |value: &mendgate_engine::AsyncBench| match value {
        mendgate_engine::AsyncBench { .. } => {}
    };
    { fn call(a0: mendgate_engine::AsyncBench) -> impl mendgate_engine::Bench + Send { mendgate_engine::AsyncBench::blocking(a0) } }
    let _: for<'this> fn(&'this mendgate_engine::AsyncBench) -> &'this mendgate_engine::Change = mendgate_engine::AsyncBench::checkpoint;
    { async fn call(a0: &mendgate_engine::AsyncBench, a1: &str) -> Result<Option<mendgate_engine::Entry>, mendgate_engine::Fault> { mendgate_engine::AsyncBench::read(a0, a1).await } }
    { async fn call(a0: &mendgate_engine::AsyncBench) -> Result<Vec<String>, mendgate_engine::Fault> { mendgate_engine::AsyncBench::files(a0).await } }
    { async fn call(a0: &mendgate_engine::AsyncBench, a1: &str) -> bool { mendgate_engine::AsyncBench::may_change(a0, a1).await } }
    { async fn call(a0: &mendgate_engine::AsyncBench, a1: &mendgate_engine::Change, a2: Option<std::time::Duration>) -> Result<Option<mendgate_engine::GateRun>, mendgate_engine::Fault> { mendgate_engine::AsyncBench::try_target(a0, a1, a2).await } }
    { async fn call(a0: &mendgate_engine::AsyncBench, a1: &mendgate_engine::Change) -> Result<Option<bool>, mendgate_engine::Fault> { mendgate_engine::AsyncBench::breaks_nothing(a0, a1).await } }
    let _: for<'this> fn(&'this mendgate_engine::AsyncBench) -> &'this mendgate_engine::Redactor = mendgate_engine::AsyncBench::redactor;
    let _: for<'this> fn(&'this mendgate_engine::AsyncBench) -> &'this mendgate_engine::Cancel = mendgate_engine::AsyncBench::cancel;
    let _: fn(&mendgate_engine::AsyncBench, &str) = mendgate_engine::AsyncBench::show;
    implements!(mendgate_engine::AsyncBench: Clone + Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_engine_Attempt() {
    let _ = |value: &mendgate_engine::Attempt| match value {
        mendgate_engine::Attempt { iteration, candidate, change, repairer, reply, judgement, .. } => {
            is::<u32>(iteration);
            is::<u32>(candidate);
            is::<mendgate_engine::StoredChange>(change);
            is::<Option<String>>(repairer);
            is::<mendgate_engine::Reply>(reply);
            is::<Option<mendgate_engine::Judgement>>(judgement);
        }
    };
    implements!(mendgate_engine::Attempt: Clone + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Baseline() {
    let _ = |value: &mendgate_engine::Baseline| match value {
        mendgate_engine::Baseline { added_tests, failing, fails_alone, runs, failed_runs, required_passes, failing_run, passing_count, failing_count, fingerprint, findings, like_report, .. } => {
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
            is::<Option<String>>(like_report);
        }
    };
    let _: fn(&mendgate_engine::Baseline) -> bool = mendgate_engine::Baseline::has_failure;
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
        fn cancel(self: &Self) -> mendgate_engine::Cancel { unreachable!() }
        fn show(self: &Self, _: &str) { unreachable!() }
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
    { async fn call(a0: &mendgate_engine::Cancel) { mendgate_engine::Cancel::cancelled(a0).await } }
    let _: fn(&mendgate_engine::Cancel) -> mendgate_engine::Cancel = mendgate_engine::Cancel::child;
    implements!(mendgate_engine::Cancel: Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
    implements!(std::sync::Arc<std::sync::atomic::AtomicBool>: From<mendgate_engine::Cancel>);
}

fn mendgate_engine_Candidate() {
    let _ = |value: &mendgate_engine::Candidate| match value {
        mendgate_engine::Candidate { number, name, fix, left_out, .. } => {
            is::<u32>(number);
            is::<Option<&'_ str>>(name);
            is::<Option<&'_ mendgate_engine::StoredChange>>(fix);
            is::<Option<String>>(left_out);
        }
    };
    implements!(mendgate_engine::Candidate<'static>: Clone + Eq + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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

fn mendgate_engine_ChangedCode() {
    let _ = |value: &mendgate_engine::ChangedCode| match value {
        mendgate_engine::ChangedCode { path, statements, .. } => {
            is::<String>(path);
            is::<Vec<mendgate_engine::Statement>>(statements);
        }
    };
    { fn call(a0: impl Into<String>, a1: Vec<mendgate_engine::Statement>) -> mendgate_engine::ChangedCode { mendgate_engine::ChangedCode::new(a0, a1) } }
    implements!(mendgate_engine::ChangedCode: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_CheckMade() {
    let _ = |value: &mendgate_engine::CheckMade| match value {
        mendgate_engine::CheckMade { name, point, answer, .. } => {
            is::<String>(name);
            is::<u8>(point);
            is::<String>(answer);
        }
    };
    implements!(mendgate_engine::CheckMade: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Clock() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::Clock for Required<()> {
        fn now(self: &Self) -> std::time::Duration { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::Clock for Every<()> {
        fn now(self: &Self) -> std::time::Duration { unreachable!() }
        fn timestamp(self: &Self) -> Option<String> { unreachable!() }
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
        mendgate_engine::Contract { version, name, mode, objective, context_sources, mutable_scope, protected_scope, target, suite, quality_gates, setup, timeout, reports, budget, candidates, proof, stop_conditions, handoff_conditions, rollback_policy, grants, limits, repairer, repairers, reviewer, policies, triggers, .. } => {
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
            is::<Vec<String>>(reports);
            is::<mendgate_engine::Budget>(budget);
            is::<Option<u32>>(candidates);
            is::<mendgate_engine::ProofSettings>(proof);
            is::<Vec<String>>(stop_conditions);
            is::<Vec<String>>(handoff_conditions);
            is::<Vec<String>>(rollback_policy);
            is::<mendgate_engine::Grants>(grants);
            is::<mendgate_engine::Limits>(limits);
            is::<mendgate_engine::RepairerSettings>(repairer);
            is::<Vec<mendgate_engine::RepairerSettings>>(repairers);
            is::<Option<mendgate_engine::Gate>>(reviewer);
            is::<mendgate_engine::PolicyChoices>(policies);
            is::<Option<serde_json::value::Value>>(triggers);
        }
    };
    let _: fn(&str, &[u8]) -> Result<mendgate_engine::Contract, mendgate_engine::ContractError> = mendgate_engine::Contract::from_yaml;
    let _: fn(&mendgate_engine::Contract) -> Result<String, mendgate_engine::ContractError> = mendgate_engine::Contract::to_yaml;
    let _: fn(&mendgate_engine::Contract) -> Result<(), mendgate_engine::ContractError> = mendgate_engine::Contract::validate;
    const _: u32 = mendgate_engine::Contract::MAX_CANDIDATES;
    { fn call(a0: impl Into<mendgate_engine::Gate>) -> mendgate_engine::Contract { mendgate_engine::Contract::new(a0) } }
    let _: fn(&mendgate_engine::Contract) -> Vec<mendgate_engine::Gate> = mendgate_engine::Contract::gates;
    let _: fn(&mendgate_engine::Contract) -> mendgate_engine::Grants = mendgate_engine::Contract::all_grants;
    let _: for<'this> fn(&'this mendgate_engine::Contract) -> &'this [mendgate_engine::RepairerSettings] = mendgate_engine::Contract::each_repairer;
    let _: for<'this> fn(&'this mut mendgate_engine::Contract) -> &'this mut [mendgate_engine::RepairerSettings] = mendgate_engine::Contract::each_repairer_mut;
    let _: fn(&mendgate_engine::Contract) -> Vec<String> = mendgate_engine::Contract::repairer_names;
    let _: fn(&mendgate_engine::Contract, u32) -> usize = mendgate_engine::Contract::turn_of;
    let _: fn(&mendgate_engine::Contract, mendgate_engine::RepairerSettings) -> mendgate_engine::Contract = mendgate_engine::Contract::with_only;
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
    let _: fn(&mendgate_engine::Cost) -> u64 = mendgate_engine::Cost::unpriced_tokens;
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

fn mendgate_engine_Decided() {
    let _ = |value: &mendgate_engine::Decided| match value {
        mendgate_engine::Decided { seq, time, decision, ruled, diff, .. } => {
            is::<u64>(seq);
            is::<Option<String>>(time);
            is::<mendgate_engine::Decision>(decision);
            is::<mendgate_engine::Ruled>(ruled);
            is::<String>(diff);
        }
    };
    implements!(mendgate_engine::Decided: Clone + Eq + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Decision() {
    let _ = |value: &mendgate_engine::Decision| match value {
        mendgate_engine::Decision { by, reason, digest, triggers, plan_only, .. } => {
            is::<Option<String>>(by);
            is::<Option<String>>(reason);
            is::<Option<String>>(digest);
            is::<Vec<String>>(triggers);
            is::<bool>(plan_only);
        }
    };
    { fn call(a0: impl Into<String>) -> mendgate_engine::Decision { mendgate_engine::Decision::by(a0) } }
    let _: for<'this> fn(&'this mendgate_engine::Decision) -> &'this str = mendgate_engine::Decision::person;
    let _: fn(&mendgate_engine::Decision) -> Result<(), mendgate_engine::Fault> = mendgate_engine::Decision::validate;
    implements!(mendgate_engine::Decision: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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
        mendgate_engine::Diagnosis { class, nature, summary, strategy, fingerprint, evidence, location, frames, extra, classifier, .. } => {
            is::<Option<String>>(class);
            is::<String>(nature);
            is::<String>(summary);
            is::<String>(strategy);
            is::<String>(fingerprint);
            is::<Vec<String>>(evidence);
            is::<Option<String>>(location);
            is::<Vec<String>>(frames);
            is::<Vec<mendgate_engine::Fact>>(extra);
            is::<Option<String>>(classifier);
        }
    };
    implements!(mendgate_engine::Diagnosis: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Disagreement() {
    let _ = |value: &mendgate_engine::Disagreement| match value {
        mendgate_engine::Disagreement { input, is_test, path, line, answers, .. } => {
            is::<String>(input);
            is::<bool>(is_test);
            is::<Option<String>>(path);
            is::<Option<u32>>(line);
            is::<Vec<mendgate_engine::SharedAnswer>>(answers);
        }
    };
    implements!(mendgate_engine::Disagreement: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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
        mendgate_engine::Event::Planned { task, policies, repairer, run_id, .. } => {
            is::<Box<mendgate_engine::Task>>(task);
            is::<Vec<mendgate_engine::PolicyInfo>>(policies);
            is::<Option<String>>(repairer);
            is::<Option<String>>(run_id);
        }
        mendgate_engine::Event::Resumed { budget, grants, repairer_grants, host, by_attempt, .. } => {
            is::<mendgate_engine::Budget>(budget);
            is::<Box<mendgate_engine::Grants>>(grants);
            is::<Box<mendgate_engine::Grants>>(repairer_grants);
            is::<serde_json::value::Value>(host);
            is::<bool>(by_attempt);
        }
        mendgate_engine::Event::Approved { triggers, diff, policies, decision, .. } => {
            is::<Vec<String>>(triggers);
            is::<String>(diff);
            is::<Vec<mendgate_engine::PolicyInfo>>(policies);
            is::<mendgate_engine::Decision>(decision);
        }
        mendgate_engine::Event::Rejected { decision, .. } => {
            is::<mendgate_engine::Decision>(decision);
        }
        mendgate_engine::Event::Renewed { terms, change, tests, void, seals, .. } => {
            is::<_>(terms);
            is::<Option<mendgate_engine::StoredChange>>(change);
            is::<Option<mendgate_engine::StoredChange>>(tests);
            is::<Vec<u64>>(void);
            is::<Vec<(u64, String)>>(seals);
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
        mendgate_engine::Event::ReadAgain { run, readers, reading, .. } => {
            is::<usize>(run);
            is::<Option<mendgate_engine::Readers>>(readers);
            is::<Option<Box<mendgate_engine::Reading>>>(reading);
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
        mendgate_engine::Event::Proposed { stage, iteration, change, reply, cost, repairer, .. } => {
            is::<mendgate_engine::Stage>(stage);
            is::<u32>(iteration);
            is::<mendgate_engine::StoredChange>(change);
            is::<Box<mendgate_engine::Reply>>(reply);
            is::<mendgate_engine::Cost>(cost);
            is::<Option<String>>(repairer);
        }
        mendgate_engine::Event::BudgetNoted { extra, .. } => {
            is::<Vec<mendgate_engine::Fact>>(extra);
        }
        mendgate_engine::Event::Declined { stage, reason, .. } => {
            is::<mendgate_engine::Stage>(stage);
            is::<String>(reason);
        }
        mendgate_engine::Event::Judged { iteration, judgement, .. } => {
            is::<u32>(iteration);
            is::<Box<mendgate_engine::Judgement>>(judgement);
        }
        mendgate_engine::Event::RivalBrought { name, change, .. } => {
            is::<String>(name);
            is::<mendgate_engine::StoredChange>(change);
        }
        mendgate_engine::Event::TurnedTo { candidate, .. } => {
            is::<u32>(candidate);
        }
        mendgate_engine::Event::LeftOut { candidate, why, .. } => {
            is::<u32>(candidate);
            is::<mendgate_engine::Outcome>(why);
        }
        mendgate_engine::Event::Compared { opinion, tested_fixes, .. } => {
            is::<Box<mendgate_engine::SecondOpinion>>(opinion);
            is::<Vec<mendgate_engine::TestedFix>>(tested_fixes);
        }
        mendgate_engine::Event::Chosen { candidate, by_person, decision, .. } => {
            is::<u32>(candidate);
            is::<bool>(by_person);
            is::<mendgate_engine::Decision>(decision);
        }
        mendgate_engine::Event::Finished { 0: _0 } => {
            is::<mendgate_engine::Outcome>(_0);
        }
        mendgate_engine::Event::Allowed { triggers, .. } => {
            is::<Vec<mendgate_engine::Trigger>>(triggers);
        }
        mendgate_engine::Event::Noted { findings, .. } => {
            is::<Vec<mendgate_engine::Finding>>(findings);
        }
        mendgate_engine::Event::Unknown => {}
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

fn mendgate_engine_Fact() {
    let _ = |value: &mendgate_engine::Fact| match value {
        mendgate_engine::Fact { key, value, .. } => {
            is::<String>(key);
            is::<String>(value);
        }
    };
    let _: fn(&str, &[mendgate_engine::Fact]) -> String = mendgate_engine::Fact::after;
    implements!(mendgate_engine::Fact: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::fmt::Display + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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
        mendgate_engine::Finding { code, message, path, line, point, blocking, extra, .. } => {
            is::<String>(code);
            is::<String>(message);
            is::<Option<String>>(path);
            is::<Option<u32>>(line);
            is::<Option<u8>>(point);
            is::<bool>(blocking);
            is::<Vec<mendgate_engine::Fact>>(extra);
        }
    };
    { fn call(a0: &str, a1: impl Into<String>) -> mendgate_engine::Finding { mendgate_engine::Finding::note(a0, a1) } }
    { fn call(a0: &str, a1: impl Into<String>) -> mendgate_engine::Finding { mendgate_engine::Finding::blocker(a0, a1) } }
    let _: fn(&mendgate_engine::Finding) -> Option<String> = mendgate_engine::Finding::place;
    implements!(mendgate_engine::Finding: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::fmt::Display + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Gate() {
    let _ = |value: &mendgate_engine::Gate| match value {
        mendgate_engine::Gate { name, run, tier, timeout, grants, reports, .. } => {
            is::<Option<String>>(name);
            is::<mendgate_engine::Command>(run);
            is::<Option<mendgate_engine::Tier>>(tier);
            is::<Option<u64>>(timeout);
            is::<mendgate_engine::Grants>(grants);
            is::<Vec<String>>(reports);
        }
    };
    const _: &str = mendgate_engine::Gate::TARGET;
    let _: for<'this> fn(&'this mendgate_engine::Gate) -> &'this str = mendgate_engine::Gate::name;
    let _: fn(&mendgate_engine::Gate) -> bool = mendgate_engine::Gate::is_target;
    { fn call(a0: &mendgate_engine::Gate) -> Result<impl Fn(&str) -> bool + use<>, mendgate_engine::ContractError> { mendgate_engine::Gate::report_filter(a0) } }
    { fn check<C, Checked: From<C>>() {}
      fn holds<C: Into<mendgate_engine::Command>>() { check::<C, mendgate_engine::Gate>() } }
    implements!(mendgate_engine::Gate: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_GateOrder() {
    let _ = |value: &mendgate_engine::GateOrder| match value {
        mendgate_engine::GateOrder { gate, change, setup, only, watch, probe_seed, timeout, lane, .. } => {
            is::<mendgate_engine::Gate>(gate);
            is::<mendgate_engine::Change>(change);
            is::<Vec<mendgate_engine::Gate>>(setup);
            is::<Vec<mendgate_engine::TestResult>>(only);
            is::<Vec<mendgate_engine::ChangedCode>>(watch);
            is::<Option<u32>>(probe_seed);
            is::<std::time::Duration>(timeout);
            is::<usize>(lane);
        }
    };
    { fn call(a0: impl Into<mendgate_engine::Gate>, a1: mendgate_engine::Change, a2: std::time::Duration) -> mendgate_engine::GateOrder { mendgate_engine::GateOrder::new(a0, a1, a2) } }
    let _: for<'a> fn(&'a mendgate_engine::GateOrder, &'a mendgate_engine::Cancel) -> mendgate_engine::GateRequest<'a> = mendgate_engine::GateOrder::request;
    implements!(mendgate_engine::GateOrder: Clone + From<&'static mendgate_engine::GateRequest<'static>> + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_GateRecord() {
    let _ = |value: &mendgate_engine::GateRecord| match value {
        mendgate_engine::GateRecord { id, gate, purpose, iteration, tree, selection, output, sources, readers, run, .. } => {
            is::<usize>(id);
            is::<String>(gate);
            is::<mendgate_engine::Purpose>(purpose);
            is::<u32>(iteration);
            is::<String>(tree);
            is::<Option<String>>(selection);
            is::<String>(output);
            is::<std::collections::BTreeMap<String, String>>(sources);
            is::<Option<mendgate_engine::Readers>>(readers);
            is::<mendgate_engine::GateRun>(run);
        }
    };
    implements!(mendgate_engine::GateRecord: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_GateReply() {
    let _ = |value: &mendgate_engine::GateReply| match value {
        mendgate_engine::GateReply { .. } => {}
    };
    implements!(mendgate_engine::GateReply: Clone + From<mendgate_engine::GateRun> + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
    implements!(mendgate_engine::GateRun: From<mendgate_engine::GateReply>);
}

fn mendgate_engine_GateRequest() {
    let _ = |value: &mendgate_engine::GateRequest| match value {
        mendgate_engine::GateRequest { gate, change, setup, only, watch, probe_seed, timeout, lane, cancel, .. } => {
            is::<&'_ mendgate_engine::Gate>(gate);
            is::<&'_ mendgate_engine::Change>(change);
            is::<&'_ [mendgate_engine::Gate]>(setup);
            is::<&'_ [mendgate_engine::TestResult]>(only);
            is::<&'_ [mendgate_engine::ChangedCode]>(watch);
            is::<Option<u32>>(probe_seed);
            is::<std::time::Duration>(timeout);
            is::<usize>(lane);
            is::<&'_ mendgate_engine::Cancel>(cancel);
        }
    };
    implements!(mendgate_engine::GateRequest<'static>: Clone + Copy + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
    implements!(mendgate_engine::GateOrder: From<&'static mendgate_engine::GateRequest<'static>>);
}

fn mendgate_engine_GateRun() {
    let _ = |value: &mendgate_engine::GateRun| match value {
        mendgate_engine::GateRun { exit_code, signal, limit, duration_ms, output, notes, reports, unread_reports, reading, runners, unrecorded, runs_tests, tests, complete, narrowed, altered, regenerated, overwritten, denial, lines, control_runs, whole_control_runs, .. } => {
            is::<Option<i32>>(exit_code);
            is::<Option<i32>>(signal);
            is::<Option<String>>(limit);
            is::<u64>(duration_ms);
            is::<String>(output);
            is::<String>(notes);
            is::<std::collections::BTreeMap<String, String>>(reports);
            is::<Vec<String>>(unread_reports);
            is::<Option<Box<mendgate_engine::Reading>>>(reading);
            is::<Vec<String>>(runners);
            is::<Vec<String>>(unrecorded);
            is::<bool>(runs_tests);
            is::<Vec<mendgate_engine::TestResult>>(tests);
            is::<bool>(complete);
            is::<bool>(narrowed);
            is::<Vec<String>>(altered);
            is::<Vec<String>>(regenerated);
            is::<std::collections::BTreeMap<String, Vec<String>>>(overwritten);
            is::<Option<String>>(denial);
            is::<Vec<mendgate_engine::WatchedFile>>(lines);
            is::<u32>(control_runs);
            is::<u32>(whole_control_runs);
        }
    };
    let _: for<'this> fn(&'this mendgate_engine::GateRun) -> Option<&'this mendgate_engine::Reading> = mendgate_engine::GateRun::read_failures;
    const _: &str = mendgate_engine::GateRun::TIME_LIMIT;
    { fn call(a0: i32, a1: impl Into<String>) -> mendgate_engine::GateRun { mendgate_engine::GateRun::exited(a0, a1) } }
    { fn call(a0: &str, a1: Vec<mendgate_engine::TestResult>, a2: impl Into<String>) -> mendgate_engine::GateRun { mendgate_engine::GateRun::with_tests(a0, a1, a2) } }
    let _: fn(&mendgate_engine::GateRun) -> bool = mendgate_engine::GateRun::is_green;
    { fn call<'this>(a0: &'this mendgate_engine::GateRun) -> impl Iterator<Item = &'this mendgate_engine::TestResult> { mendgate_engine::GateRun::failures(a0) } }
    let _: fn(&mendgate_engine::GateRun, mendgate_engine::TestOutcome) -> u32 = mendgate_engine::GateRun::count;
    let _: fn(&mendgate_engine::GateRun) -> String = mendgate_engine::GateRun::summary;
    implements!(mendgate_engine::GateRun: Clone + Default + From<mendgate_engine::GateReply> + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
    implements!(mendgate_engine::GateReply: From<mendgate_engine::GateRun>);
}

fn mendgate_engine_GateRunner() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::GateRunner for Required<()> {
        fn run(self: &Self, _: &mendgate_engine::GateRequest<'_>) -> Result<mendgate_engine::GateRun, mendgate_engine::Fault> { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::GateRunner for Every<()> {
        fn run(self: &Self, _: &mendgate_engine::GateRequest<'_>) -> Result<mendgate_engine::GateRun, mendgate_engine::Fault> { unreachable!() }
        fn overlap(self: &Self, _: &mendgate_engine::Gate, _: &mendgate_engine::Change) -> mendgate_engine::Overlap { unreachable!() }
        fn why_no_probes(self: &Self) -> Option<String> { unreachable!() }
    }
    fn supertraits<T: mendgate_engine::GateRunner>() { implements!(T: Send + Sync); }
    let _: &dyn mendgate_engine::GateRunner;
}

fn mendgate_engine_Grants() {
    let _ = |value: &mendgate_engine::Grants| match value {
        mendgate_engine::Grants { read, write, env, ports, sockets, hosts, network, .. } => {
            is::<Vec<String>>(read);
            is::<Vec<String>>(write);
            is::<Vec<String>>(env);
            is::<Vec<u16>>(ports);
            is::<Vec<String>>(sockets);
            is::<Vec<String>>(hosts);
            is::<Option<bool>>(network);
        }
    };
    let _: fn(&mut mendgate_engine::Grants, &mendgate_engine::Grants) = mendgate_engine::Grants::extend;
    let _: fn(&mendgate_engine::Grants) -> Vec<mendgate_engine::HostGrant> = mendgate_engine::Grants::listed_hosts;
    let _: fn(&mendgate_engine::Grants) -> bool = mendgate_engine::Grants::reaches_outside;
    let _: fn(&mendgate_engine::Grants) -> Vec<String> = mendgate_engine::Grants::describe;
    implements!(mendgate_engine::Grants: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_HostGrant() {
    let _ = |value: &mendgate_engine::HostGrant| match value {
        mendgate_engine::HostGrant { name, port, .. } => {
            is::<String>(name);
            is::<Option<u16>>(port);
        }
    };
    let _: fn(&str) -> Option<mendgate_engine::HostGrant> = mendgate_engine::HostGrant::parse;
    let _: for<'this> fn(&'this mendgate_engine::HostGrant) -> &'this [u16] = mendgate_engine::HostGrant::ports;
    let _: fn(&mendgate_engine::HostGrant) -> bool = mendgate_engine::HostGrant::is_loopback;
    let _: fn(&mendgate_engine::HostGrant, &[mendgate_engine::HostGrant]) -> bool = mendgate_engine::HostGrant::is_within;
    implements!(mendgate_engine::HostGrant: Clone + Eq + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::fmt::Display + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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
        fn mask_with(self: &Self, _: &mendgate_engine::Redactor) { unreachable!() }
        fn hear_activity(self: &Self, _: &str) { unreachable!() }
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
        mendgate_engine::Mode::Check => {}
        _ => {}
    };
    let _: fn(mendgate_engine::Mode) -> &'static str = mendgate_engine::Mode::as_str;
    let _: fn(mendgate_engine::Mode) -> bool = mendgate_engine::Mode::caller_holds_change;
    let _: fn(mendgate_engine::Mode) -> bool = mendgate_engine::Mode::has_one_attempt;
    implements!(mendgate_engine::Mode: Clone + Copy + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Outcome() {
    let _ = |value: &mendgate_engine::Outcome| match value {
        mendgate_engine::Outcome { status, triggers, allowed, findings, evidence, .. } => {
            is::<mendgate_engine::Status>(status);
            is::<Vec<mendgate_engine::Trigger>>(triggers);
            is::<Vec<String>>(allowed);
            is::<Vec<mendgate_engine::Finding>>(findings);
            is::<Vec<mendgate_engine::Evidence>>(evidence);
        }
    };
    let _: fn(mendgate_engine::Status, Vec<mendgate_engine::Finding>) -> mendgate_engine::Outcome = mendgate_engine::Outcome::new;
    let _: fn(&mendgate_engine::Outcome) -> Vec<String> = mendgate_engine::Outcome::trigger_names;
    implements!(mendgate_engine::Outcome: Clone + Eq + From<mendgate_engine::Fault> + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Overlap() {
    let _ = |value: &mendgate_engine::Overlap| match value {
        mendgate_engine::Overlap::Never => {}
        mendgate_engine::Overlap::OtherTrees => {}
        mendgate_engine::Overlap::Always => {}
        _ => {}
    };
    implements!(mendgate_engine::Overlap: Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_POINTS() {
    const _: [&str; 7] = mendgate_engine::POINTS;
}

fn mendgate_engine_Past() {
    struct Required<T>(fn() -> T);
    impl mendgate_engine::Past for Required<()> {
        fn runs(self: &Self, _: usize) -> Vec<mendgate_policy::PastRun> { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl mendgate_engine::Past for Every<()> {
        fn runs(self: &Self, _: usize) -> Vec<mendgate_policy::PastRun> { unreachable!() }
    }
    fn supertraits<T: mendgate_engine::Past>() { implements!(T: Send + Sync); }
    let _: &dyn mendgate_engine::Past;
}

fn mendgate_engine_PastRun() {
    let _ = |value: &mendgate_engine::PastRun| is::<mendgate_policy::PastRun>(value);
}

fn mendgate_engine_Policies() {
    let _ = |value: &mendgate_engine::Policies| match value {
        mendgate_engine::Policies { .. } => {}
    };
    let _: fn(&mendgate_engine::Runtime) -> Result<mendgate_engine::Policies, mendgate_engine::ContractError> = mendgate_engine::Policies::defaults;
    let _: fn(&mendgate_engine::Runtime, &mendgate_engine::Contract, &'_ mut dyn FnMut(&str) -> Result<Vec<u8>, String>) -> Result<mendgate_engine::Policies, mendgate_engine::ContractError> = mendgate_engine::Policies::load;
    let _: fn(&mendgate_engine::Runtime, &mendgate_engine::Contract, &dyn Fn(&mendgate_engine::PolicySpec) -> bool, &'_ mut dyn FnMut(&str) -> Result<Vec<u8>, String>) -> Result<mendgate_engine::Policies, mendgate_engine::ContractError> = mendgate_engine::Policies::load_all_but;
    let _: fn(&mendgate_engine::Runtime, &mendgate_engine::Contract, &'_ mut dyn FnMut(&str) -> Result<Vec<u8>, String>) -> Result<mendgate_engine::Policies, mendgate_engine::ContractError> = mendgate_engine::Policies::load_classifiers;
    let _: fn(&mendgate_engine::Runtime, &mendgate_engine::Contract, &'_ mut dyn FnMut(&str) -> Result<Vec<u8>, String>) -> Result<mendgate_engine::Policies, mendgate_engine::ContractError> = mendgate_engine::Policies::load_imposed;
    let _: fn(mendgate_engine::Policies, &std::collections::BTreeMap<String, String>) -> mendgate_engine::Policies = mendgate_engine::Policies::with_context;
    let _: fn(&mut mendgate_engine::Policies, &mendgate_engine::Policies) = mendgate_engine::Policies::impose;
    let _: fn(&mendgate_engine::Policies) -> Vec<mendgate_engine::PolicyInfo> = mendgate_engine::Policies::info;
    implements!(mendgate_engine::Policies: Clone + Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_engine_PolicyCall() {
    let _ = |value: &mendgate_engine::PolicyCall| match value {
        mendgate_engine::PolicyCall { policy, step, iteration, input, sources, missing, answer, summary, error, fuel, logs, .. } => {
            is::<mendgate_engine::PolicyInfo>(policy);
            is::<mendgate_engine::Step>(step);
            is::<u32>(iteration);
            is::<serde_json::value::Value>(input);
            is::<std::collections::BTreeMap<String, String>>(sources);
            is::<Vec<String>>(missing);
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
        mendgate_engine::PolicyChoices { classifier, budget, handoff, reader, .. } => {
            is::<Vec<mendgate_engine::PolicySpec>>(classifier);
            is::<Vec<mendgate_engine::PolicySpec>>(budget);
            is::<Vec<mendgate_engine::PolicySpec>>(handoff);
            is::<Vec<mendgate_engine::PolicySpec>>(reader);
        }
    };
    { fn call<'this>(a0: &'this mendgate_engine::PolicyChoices) -> impl Iterator<Item = (&'static str, &'this Vec<mendgate_engine::PolicySpec>)> { mendgate_engine::PolicyChoices::by_role(a0) } }
    { fn call<'this>(a0: &'this mut mendgate_engine::PolicyChoices) -> impl Iterator<Item = (&'static str, &'this mut Vec<mendgate_engine::PolicySpec>)> { mendgate_engine::PolicyChoices::by_role_mut(a0) } }
    { fn call<'this>(a0: &'this mut mendgate_engine::PolicyChoices) -> impl Iterator<Item = &'this mut mendgate_engine::PolicySpec> { mendgate_engine::PolicyChoices::files_mut(a0) } }
    { fn call<'this>(a0: &'this mendgate_engine::PolicyChoices) -> impl Iterator<Item = &'this mendgate_engine::PolicySpec> { mendgate_engine::PolicyChoices::in_registries(a0) } }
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
    let _: fn(&mendgate_engine::PolicyInfo) -> bool = mendgate_engine::PolicyInfo::is_pending;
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
    const _: &str = mendgate_engine::PolicySpec::REGISTRY;
    { fn call(a0: impl Into<String>) -> mendgate_engine::PolicySpec { mendgate_engine::PolicySpec::new(a0) } }
    let _: fn(&mendgate_engine::PolicySpec) -> bool = mendgate_engine::PolicySpec::is_in_registry;
    implements!(mendgate_engine::PolicySpec: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Price() {
    let _ = |value: &mendgate_engine::Price| match value {
        mendgate_engine::Price { input, output, cache_read, cache_write, .. } => {
            is::<f64>(input);
            is::<f64>(output);
            is::<Option<f64>>(cache_read);
            is::<Option<f64>>(cache_write);
        }
    };
    let _: fn(f64, f64) -> mendgate_engine::Price = mendgate_engine::Price::new;
    let _: fn(&mendgate_engine::Price, u64, u64, u64, u64) -> f64 = mendgate_engine::Price::of;
    let _: fn(&mendgate_engine::Price, mendgate_engine::Cost) -> mendgate_engine::Cost = mendgate_engine::Price::applied_to;
    implements!(mendgate_engine::Price: Clone + Copy + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::fmt::Display + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = &'static str>);
}

fn mendgate_engine_Proof() {
    let _ = |value: &mendgate_engine::Proof| match value {
        mendgate_engine::Proof { fix, dropped, unneeded, covering_tests, vacuous_tests, allowed, passes, checks, runs_from, facts, .. } => {
            is::<mendgate_engine::StoredChange>(fix);
            is::<mendgate_engine::StoredChange>(dropped);
            is::<Vec<mendgate_engine::HunkPlace>>(unneeded);
            is::<Vec<String>>(covering_tests);
            is::<Vec<String>>(vacuous_tests);
            is::<Vec<mendgate_engine::Trigger>>(allowed);
            is::<u32>(passes);
            is::<Vec<mendgate_engine::CheckMade>>(checks);
            is::<usize>(runs_from);
            is::<Option<String>>(facts);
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
    const _: u32 = mendgate_engine::ProofSettings::DEFAULT_REPEATS;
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
        mendgate_engine::Purpose::Compare => {}
        mendgate_engine::Purpose::Reorder => {}
        mendgate_engine::Purpose::Unknown => {}
        _ => {}
    };
    let _: fn(mendgate_engine::Purpose) -> &'static str = mendgate_engine::Purpose::as_str;
    implements!(mendgate_engine::Purpose: Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Readers() {
    let _ = |value: &mendgate_engine::Readers| match value {
        mendgate_engine::Readers { digest, .. } => {
            is::<String>(digest);
        }
    };
    implements!(mendgate_engine::Readers: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Reading() {
    let _ = |value: &mendgate_engine::Reading| match value {
        mendgate_engine::Reading { policy, digest, tool, tests, complete, extra, .. } => {
            is::<String>(policy);
            is::<String>(digest);
            is::<String>(tool);
            is::<Vec<mendgate_engine::TestResult>>(tests);
            is::<bool>(complete);
            is::<Vec<mendgate_engine::Fact>>(extra);
        }
    };
    { fn call<'this>(a0: &'this mendgate_engine::Reading) -> impl Iterator<Item = &'this mendgate_engine::TestResult> { mendgate_engine::Reading::failures(a0) } }
    implements!(mendgate_engine::Reading: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Record() {
    let _ = |value: &mendgate_engine::Record| match value {
        mendgate_engine::Record { schema, seq, elapsed_ms, event, time, .. } => {
            is::<u32>(schema);
            is::<u64>(seq);
            is::<u64>(elapsed_ms);
            is::<mendgate_engine::Event>(event);
            is::<Option<String>>(time);
        }
    };
    const _: u32 = mendgate_engine::Record::SCHEMA;
    implements!(mendgate_engine::Record: Clone + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Redactor() {
    let _ = |value: &mendgate_engine::Redactor| match value {
        mendgate_engine::Redactor { .. } => {}
    };
    { fn call<T: serde::ser::Serialize + serde::de::DeserializeOwned>(a0: &mendgate_engine::Redactor, a1: &mut T) -> Result<(), mendgate_engine::Fault> { mendgate_engine::Redactor::redact_fields(a0, a1) } }
    let _: fn(&mendgate_engine::Redactor, &mut serde_json::value::Value) -> bool = mendgate_engine::Redactor::redact_json;
    let _: fn(&mut mendgate_engine::Redactor, &mendgate_engine::RunState, &dyn mendgate_engine::Store) = mendgate_engine::Redactor::recall;
    { fn call(a0: impl IntoIterator<Item = String>) -> mendgate_engine::Redactor { mendgate_engine::Redactor::new(a0) } }
    let _: fn(&mut mendgate_engine::Redactor, &mendgate_engine::Redactor) = mendgate_engine::Redactor::add;
    let _: fn(&mendgate_engine::Redactor) -> bool = mendgate_engine::Redactor::has_secrets;
    let _: for<'a> fn(&mendgate_engine::Redactor, &'a str) -> std::borrow::Cow<'a, str> = mendgate_engine::Redactor::redact;
    let _: fn(&mendgate_engine::Redactor, &mendgate_engine::Change) -> mendgate_engine::Change = mendgate_engine::Redactor::redact_change;
    implements!(mendgate_engine::Redactor: Clone + Default + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_RepairRequest() {
    let _ = |value: &mendgate_engine::RepairRequest| match value {
        mendgate_engine::RepairRequest { schema, stage, iteration, candidate, candidates, repairer, objective, folder, target, gates, mutable_scope, protected_scope, context_sources, conditions, failing_command, failing_tests, reading, output, duration_ms, diagnosis, budget_extra, trigger_extra, earlier, declined, spec, issue, plan, time_limit_ms, cost_limit_usd, token_limit, unpriced_token_limit, prompt, .. } => {
            is::<u32>(schema);
            is::<mendgate_engine::Stage>(stage);
            is::<u32>(iteration);
            is::<u32>(candidate);
            is::<u32>(candidates);
            is::<usize>(repairer);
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
            is::<Option<mendgate_engine::Reading>>(reading);
            is::<String>(output);
            is::<u64>(duration_ms);
            is::<Option<mendgate_engine::Diagnosis>>(diagnosis);
            is::<Vec<mendgate_engine::Fact>>(budget_extra);
            is::<Vec<mendgate_engine::Fact>>(trigger_extra);
            is::<Vec<mendgate_engine::EarlierAttempt>>(earlier);
            is::<Vec<String>>(declined);
            is::<Option<String>>(spec);
            is::<Option<String>>(issue);
            is::<Option<mendgate_engine::DesignPlan>>(plan);
            is::<u64>(time_limit_ms);
            is::<Option<f64>>(cost_limit_usd);
            is::<Option<u64>>(token_limit);
            is::<Option<u64>>(unpriced_token_limit);
            is::<String>(prompt);
        }
    };
    let _: fn(&mendgate_engine::RepairRequest, mendgate_engine::Cost) -> Option<&'static str> = mendgate_engine::RepairRequest::limit_reached_by;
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
        fn can_work_side_by_side(self: &Self) -> bool { unreachable!() }
        fn follows_the_contract(self: &Self) -> bool { unreachable!() }
        fn repair(self: &Self, _: &mendgate_engine::RepairRequest, _: &mut dyn mendgate_engine::Bench) -> Result<mendgate_engine::Proposal, mendgate_engine::Fault> { unreachable!() }
    }
    fn supertraits<T: mendgate_engine::Repairer>() { implements!(T: Send + Sync); }
    let _: &dyn mendgate_engine::Repairer;
}

fn mendgate_engine_RepairerSettings() {
    let _ = |value: &mendgate_engine::RepairerSettings| match value {
        mendgate_engine::RepairerSettings { name, command, agent, model, endpoint, price, prompt, timeout, grants, .. } => {
            is::<Option<String>>(name);
            is::<Option<mendgate_engine::Command>>(command);
            is::<Option<String>>(agent);
            is::<Option<String>>(model);
            is::<Option<String>>(endpoint);
            is::<Option<mendgate_engine::Price>>(price);
            is::<Option<String>>(prompt);
            is::<Option<u64>>(timeout);
            is::<mendgate_engine::Grants>(grants);
        }
    };
    let _: fn(&mendgate_engine::RepairerSettings) -> bool = mendgate_engine::RepairerSettings::is_search;
    let _: fn(&mendgate_engine::RepairerSettings) -> Option<mendgate_engine::Command> = mendgate_engine::RepairerSettings::own_command;
    implements!(mendgate_engine::RepairerSettings: Clone + Default + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Replacement() {
    let _ = |value: &mendgate_engine::Replacement| match value {
        mendgate_engine::Replacement { own, fixed_files, combined, .. } => {
            is::<mendgate_engine::Change>(own);
            is::<Vec<String>>(fixed_files);
            is::<Result<mendgate_engine::Change, String>>(combined);
        }
    };
    implements!(mendgate_engine::Replacement: Clone + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Reply() {
    let _ = |value: &mendgate_engine::Reply| match value {
        mendgate_engine::Reply { root_cause, fix_summary, hypothesis, assumptions, inputs, escalation, plan, coverage, remarks, .. } => {
            is::<Option<String>>(root_cause);
            is::<Option<String>>(fix_summary);
            is::<Option<String>>(hypothesis);
            is::<Vec<String>>(assumptions);
            is::<Vec<String>>(inputs);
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
        mendgate_engine::ReviewRequest { schema, iteration, objective, issue, conditions, root_cause, evidence, diff, time_limit_ms, prompt, .. } => {
            is::<u32>(schema);
            is::<u32>(iteration);
            is::<String>(objective);
            is::<Option<String>>(issue);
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

fn mendgate_engine_Ruled() {
    let _ = |value: &mendgate_engine::Ruled| match value {
        mendgate_engine::Ruled::Plan => {}
        mendgate_engine::Ruled::Allowed { 0: _0 } => {
            is::<Vec<mendgate_engine::Trigger>>(_0);
        }
        mendgate_engine::Ruled::Chose { 0: _0 } => {
            is::<u32>(_0);
        }
        mendgate_engine::Ruled::Rejected => {}
        _ => {}
    };
    implements!(mendgate_engine::Ruled: Clone + Eq + PartialEq + Send + Sync + Unpin + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Run() {
    let _ = |value: &mendgate_engine::Run| match value {
        mendgate_engine::Run { .. } => {}
    };
    let _: fn(&mut mendgate_engine::Run, &str, &mendgate_engine::Change) -> Result<(), mendgate_engine::Fault> = mendgate_engine::Run::add_rival;
    let _: fn(&mut mendgate_engine::Run, mendgate_engine::Decision) = mendgate_engine::Run::note_decision;
    let _: fn(&mut mendgate_engine::Run) -> mendgate_engine::Outcome = mendgate_engine::Run::approve;
    let _: fn(&mut mendgate_engine::Run, mendgate_engine::Policies) -> mendgate_engine::Outcome = mendgate_engine::Run::approve_with;
    let _: fn(&mut mendgate_engine::Run, u32) -> mendgate_engine::Outcome = mendgate_engine::Run::choose;
    let _: fn(&mut mendgate_engine::Run, &mendgate_engine::Contract) -> mendgate_engine::Outcome = mendgate_engine::Run::reject;
    let _: fn(mendgate_engine::Task, mendgate_engine::World) -> Result<mendgate_engine::Run, mendgate_engine::Fault> = mendgate_engine::Run::new;
    let _: fn(&[mendgate_engine::Record], mendgate_engine::World) -> Result<mendgate_engine::Run, mendgate_engine::Fault> = mendgate_engine::Run::reopen;
    let _: for<'this> fn(&'this mendgate_engine::Run) -> &'this mendgate_engine::RunState = mendgate_engine::Run::state;
    let _: fn(&mut mendgate_engine::Run, serde_json::value::Value) = mendgate_engine::Run::note_host;
    let _: fn(&mut mendgate_engine::Run, Vec<mendgate_engine::Finding>) -> Result<(), mendgate_engine::Fault> = mendgate_engine::Run::add_notes;
    let _: fn(&mut mendgate_engine::Run) -> mendgate_engine::Outcome = mendgate_engine::Run::proceed;
    let _: fn(&mut mendgate_engine::Run, &mendgate_engine::Contract) -> mendgate_engine::Outcome = mendgate_engine::Run::resume;
    { fn call(a0: &mut mendgate_engine::Run, a1: impl Into<mendgate_engine::Proposal>) -> mendgate_engine::Outcome { mendgate_engine::Run::judge(a0, a1) } }
    { fn call(a0: &mut mendgate_engine::Run, a1: impl Into<mendgate_engine::Proposal>) -> mendgate_engine::Outcome { mendgate_engine::Run::judge_instead(a0, a1) } }
    implements!(mendgate_engine::Run: Send + Sync + Unpin + std::fmt::Debug);
}

fn mendgate_engine_RunState() {
    let _ = |value: &mendgate_engine::RunState| match value {
        mendgate_engine::RunState { run_id, task, policies, repairer, runs, baseline, diagnoses, attempts, design, tests, cost, unpriced_tokens, budget_extra, elapsed_ms, step_ms, outcome, decisions, .. } => {
            is::<Option<String>>(run_id);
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
            is::<u64>(unpriced_tokens);
            is::<Vec<mendgate_engine::Fact>>(budget_extra);
            is::<u64>(elapsed_ms);
            is::<std::collections::BTreeMap<mendgate_engine::Step, u64>>(step_ms);
            is::<Option<mendgate_engine::Outcome>>(outcome);
            is::<Vec<mendgate_engine::Decided>>(decisions);
        }
    };
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Vec<mendgate_engine::Candidate<'this>> = mendgate_engine::RunState::candidates;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Vec<&'this mendgate_engine::Attempt> = mendgate_engine::RunState::all_attempts;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::SecondOpinion> = mendgate_engine::RunState::second_opinion;
    let _: fn(&mendgate_engine::RunState) -> Option<u32> = mendgate_engine::RunState::chosen;
    let _: fn(&mendgate_engine::RunState) -> bool = mendgate_engine::RunState::awaits_choice;
    let _: fn(&mendgate_engine::RunState, Option<u32>) -> Result<(), mendgate_engine::Fault> = mendgate_engine::RunState::check_decision;
    let _: fn(&mendgate_engine::RunState, &mendgate_engine::Decision) -> Result<(), mendgate_engine::Fault> = mendgate_engine::RunState::check_rejection;
    let _: fn(&mendgate_engine::RunState) -> bool = mendgate_engine::RunState::is_ended_by_a_person;
    let _: fn(&mendgate_engine::RunState) -> bool = mendgate_engine::RunState::rejection_ends_the_run;
    let _: fn(&mendgate_engine::RunState, &str, &mendgate_engine::Redactor) -> Option<mendgate_policy::PastRun> = mendgate_engine::RunState::as_past_run;
    let _: fn(&mendgate_engine::RunState) -> u32 = mendgate_engine::RunState::attempts_made;
    let _: fn(&mendgate_engine::RunState, &dyn mendgate_engine::Store) -> Result<Option<mendgate_engine::Replacement>, mendgate_engine::Fault> = mendgate_engine::RunState::replacement;
    { fn call<'a>(a0: impl IntoIterator<Item = &'a mendgate_engine::Record>) -> Result<mendgate_engine::RunState, mendgate_engine::Fault> { mendgate_engine::RunState::fold(a0) } }
    let _: fn(&mendgate_engine::RunState) -> Option<mendgate_engine::Status> = mendgate_engine::RunState::status;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::Diagnosis> = mendgate_engine::RunState::diagnosis;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::Attempt> = mendgate_engine::RunState::checkpoint;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::Proof> = mendgate_engine::RunState::proof;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::DesignPlan> = mendgate_engine::RunState::design_plan;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::Attempt> = mendgate_engine::RunState::open_attempt;
    let _: fn(&mendgate_engine::RunState) -> usize = mendgate_engine::RunState::gate_runs;
    let _: for<'this> fn(&'this mendgate_engine::RunState, u32) -> Vec<&'this mendgate_engine::GateRecord> = mendgate_engine::RunState::checks;
    let _: fn(&mendgate_engine::RunState) -> Result<Vec<String>, mendgate_engine::Fault> = mendgate_engine::RunState::to_approve;
    let _: fn(&mendgate_engine::RunState) -> Vec<mendgate_engine::Gate> = mendgate_engine::RunState::gates;
    let _: for<'this> fn(&'this mendgate_engine::RunState) -> Option<&'this mendgate_engine::StoredChange> = mendgate_engine::RunState::change_in_question;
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

fn mendgate_engine_SecondOpinion() {
    let _ = |value: &mendgate_engine::SecondOpinion| match value {
        mendgate_engine::SecondOpinion { ranking, agreed_inputs, agreed_tests, disagreements, findings, .. } => {
            is::<Vec<u32>>(ranking);
            is::<u32>(agreed_inputs);
            is::<u32>(agreed_tests);
            is::<Vec<mendgate_engine::Disagreement>>(disagreements);
            is::<Vec<mendgate_engine::Finding>>(findings);
        }
    };
    implements!(mendgate_engine::SecondOpinion: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_SharedAnswer() {
    let _ = |value: &mendgate_engine::SharedAnswer| match value {
        mendgate_engine::SharedAnswer { answer, candidates, .. } => {
            is::<String>(answer);
            is::<Vec<u32>>(candidates);
        }
    };
    let _: fn(&mendgate_engine::SharedAnswer, usize) -> String = mendgate_engine::SharedAnswer::givers;
    implements!(mendgate_engine::SharedAnswer: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_Sight() {
    let _ = |value: &mendgate_engine::Sight| match value {
        mendgate_engine::Sight::Loaded => {}
        mendgate_engine::Sight::Unused => {}
        mendgate_engine::Sight::Unseen => {}
        mendgate_engine::Sight::Unsure => {}
        _ => {}
    };
    implements!(mendgate_engine::Sight: Clone + Copy + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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

fn mendgate_engine_Statement() {
    let _ = |value: &mendgate_engine::Statement| match value {
        mendgate_engine::Statement { start, end, lines, .. } => {
            is::<(u32, u32)>(start);
            is::<(u32, u32)>(end);
            is::<Vec<u32>>(lines);
        }
    };
    let _: fn((u32, u32), (u32, u32), Vec<u32>) -> mendgate_engine::Statement = mendgate_engine::Statement::new;
    implements!(mendgate_engine::Statement: Clone + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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
        mendgate_engine::Status::Passed => {}
        _ => {}
    };
    let _: fn(mendgate_engine::Status) -> &'static str = mendgate_engine::Status::as_str;
    let _: fn(mendgate_engine::Status) -> u8 = mendgate_engine::Status::exit_code;
    let _: fn(mendgate_engine::Status) -> bool = mendgate_engine::Status::checks_passed;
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
        mendgate_engine::Step::Compare => {}
        mendgate_engine::Step::Unknown => {}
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
        mendgate_engine::Task { mode, contract, folder, approved, widens_grants, allow, steering_files, spec, issue, prompt_template, prompt_templates, ceiling, context, gates_share_state, notes, suite_gaps, dropped_policies, host, .. } => {
            is::<mendgate_engine::Mode>(mode);
            is::<mendgate_engine::Contract>(contract);
            is::<String>(folder);
            is::<bool>(approved);
            is::<bool>(widens_grants);
            is::<Vec<String>>(allow);
            is::<Vec<String>>(steering_files);
            is::<Option<String>>(spec);
            is::<Option<String>>(issue);
            is::<Option<String>>(prompt_template);
            is::<Vec<Option<String>>>(prompt_templates);
            is::<mendgate_engine::Ceiling>(ceiling);
            is::<std::collections::BTreeMap<String, String>>(context);
            is::<bool>(gates_share_state);
            is::<Vec<String>>(notes);
            is::<Vec<String>>(suite_gaps);
            is::<Vec<String>>(dropped_policies);
            is::<serde_json::value::Value>(host);
        }
    };
    let _: fn(mendgate_engine::Mode, mendgate_engine::Contract) -> mendgate_engine::Task = mendgate_engine::Task::new;
    let _: fn(&mendgate_engine::Task) -> Result<(), mendgate_engine::ContractError> = mendgate_engine::Task::validate;
    let _: fn(&mendgate_engine::Task) -> bool = mendgate_engine::Task::has_ladder;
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
        mendgate_engine::TestResult { id, outcome, kind, name, file, line, message, failed_parts, skipped_parts, present_id, .. } => {
            is::<String>(id);
            is::<mendgate_engine::TestOutcome>(outcome);
            is::<mendgate_engine::TestKind>(kind);
            is::<String>(name);
            is::<Option<String>>(file);
            is::<Option<u32>>(line);
            is::<String>(message);
            is::<Vec<String>>(failed_parts);
            is::<Vec<String>>(skipped_parts);
            is::<Option<String>>(present_id);
        }
    };
    { fn call(a0: impl Into<String>, a1: mendgate_engine::TestOutcome) -> mendgate_engine::TestResult { mendgate_engine::TestResult::new(a0, a1) } }
    let _: fn(&mendgate_engine::TestResult) -> bool = mendgate_engine::TestResult::failed;
    let _: fn(&mendgate_engine::TestResult) -> bool = mendgate_engine::TestResult::passed;
    implements!(mendgate_engine::TestResult: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_engine_TestedFix() {
    let _ = |value: &mendgate_engine::TestedFix| match value {
        mendgate_engine::TestedFix { candidate, change, .. } => {
            is::<u32>(candidate);
            is::<mendgate_engine::StoredChange>(change);
        }
    };
    implements!(mendgate_engine::TestedFix: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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
        mendgate_engine::Trigger { name, reason, path, line, imposed, extra, .. } => {
            is::<String>(name);
            is::<String>(reason);
            is::<Option<String>>(path);
            is::<Option<u32>>(line);
            is::<bool>(imposed);
            is::<Vec<mendgate_engine::Fact>>(extra);
        }
    };
    const _: &str = mendgate_engine::Trigger::TEST_WEAKENED;
    const _: &str = mendgate_engine::Trigger::TEST_EDITED;
    const _: &str = mendgate_engine::Trigger::GAMING;
    const _: &str = mendgate_engine::Trigger::HIDDEN_FAILURE;
    const _: &str = mendgate_engine::Trigger::CI_CONFIG;
    const _: &str = mendgate_engine::Trigger::DAMAGED_CODE;
    const _: &str = mendgate_engine::Trigger::ENVIRONMENT;
    const _: &str = mendgate_engine::Trigger::FIXES_DISAGREE;
    const _: &str = mendgate_engine::Trigger::POLICY_FAILURE;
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

fn mendgate_engine_WatchedFile() {
    let _ = |value: &mendgate_engine::WatchedFile| match value {
        mendgate_engine::WatchedFile { path, sight, unrun, .. } => {
            is::<String>(path);
            is::<mendgate_engine::Sight>(sight);
            is::<Vec<u32>>(unrun);
        }
    };
    { fn call(a0: impl Into<String>, a1: mendgate_engine::Sight, a2: Vec<u32>) -> mendgate_engine::WatchedFile { mendgate_engine::WatchedFile::new(a0, a1, a2) } }
    implements!(mendgate_engine::WatchedFile: Clone + Eq + PartialEq + Send + Sync + Unpin + schemars::JsonSchema + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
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
        mendgate_engine::World { workspace, gates, clock, policies, store, repairer, reviewer, past, listeners, redactor, cancel, jobs, run_id, .. } => {
            is::<std::sync::Arc<dyn mendgate_engine::Workspace>>(workspace);
            is::<std::sync::Arc<dyn mendgate_engine::GateRunner>>(gates);
            is::<std::sync::Arc<dyn mendgate_engine::Clock>>(clock);
            is::<mendgate_engine::Policies>(policies);
            is::<std::sync::Arc<dyn mendgate_engine::Store>>(store);
            is::<Option<std::sync::Arc<dyn mendgate_engine::Repairer>>>(repairer);
            is::<Option<std::sync::Arc<dyn mendgate_engine::Reviewer>>>(reviewer);
            is::<Option<std::sync::Arc<dyn mendgate_engine::Past>>>(past);
            is::<Vec<std::sync::Arc<dyn mendgate_engine::Listener>>>(listeners);
            is::<mendgate_engine::Redactor>(redactor);
            is::<mendgate_engine::Cancel>(cancel);
            is::<std::num::NonZeroUsize>(jobs);
            is::<Option<String>>(run_id);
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

fn mendgate_engine_codes_ALLOWED_TRIGGER() {
    const _: &str = mendgate_engine::codes::ALLOWED_TRIGGER;
}

fn mendgate_engine_codes_ALREADY_FAILING() {
    const _: &str = mendgate_engine::codes::ALREADY_FAILING;
}

fn mendgate_engine_codes_AUDIT() {
    const _: &str = mendgate_engine::codes::AUDIT;
}

fn mendgate_engine_codes_BAD_ATTESTATION() {
    const _: &str = mendgate_engine::codes::BAD_ATTESTATION;
}

fn mendgate_engine_codes_BAD_CHOICE() {
    const _: &str = mendgate_engine::codes::BAD_CHOICE;
}

fn mendgate_engine_codes_BAD_CONTRACT() {
    const _: &str = mendgate_engine::codes::BAD_CONTRACT;
}

fn mendgate_engine_codes_BAD_DECISION() {
    const _: &str = mendgate_engine::codes::BAD_DECISION;
}

fn mendgate_engine_codes_BAD_ENDPOINT() {
    const _: &str = mendgate_engine::codes::BAD_ENDPOINT;
}

fn mendgate_engine_codes_BAD_FILE() {
    const _: &str = mendgate_engine::codes::BAD_FILE;
}

fn mendgate_engine_codes_BAD_FLAGS() {
    const _: &str = mendgate_engine::codes::BAD_FLAGS;
}

fn mendgate_engine_codes_BAD_FOLDER() {
    const _: &str = mendgate_engine::codes::BAD_FOLDER;
}

fn mendgate_engine_codes_BAD_GATE() {
    const _: &str = mendgate_engine::codes::BAD_GATE;
}

fn mendgate_engine_codes_BAD_GRANT() {
    const _: &str = mendgate_engine::codes::BAD_GRANT;
}

fn mendgate_engine_codes_BAD_KEY() {
    const _: &str = mendgate_engine::codes::BAD_KEY;
}

fn mendgate_engine_codes_BAD_MODEL() {
    const _: &str = mendgate_engine::codes::BAD_MODEL;
}

fn mendgate_engine_codes_BAD_PATCH() {
    const _: &str = mendgate_engine::codes::BAD_PATCH;
}

fn mendgate_engine_codes_BAD_PRESET() {
    const _: &str = mendgate_engine::codes::BAD_PRESET;
}

fn mendgate_engine_codes_BAD_PROJECT() {
    const _: &str = mendgate_engine::codes::BAD_PROJECT;
}

fn mendgate_engine_codes_BAD_RULES() {
    const _: &str = mendgate_engine::codes::BAD_RULES;
}

fn mendgate_engine_codes_BASELINE_GONE() {
    const _: &str = mendgate_engine::codes::BASELINE_GONE;
}

fn mendgate_engine_codes_BUDGET() {
    const _: &str = mendgate_engine::codes::BUDGET;
}

fn mendgate_engine_codes_CANCELLED() {
    const _: &str = mendgate_engine::codes::CANCELLED;
}

fn mendgate_engine_codes_CANNOT_COPY() {
    const _: &str = mendgate_engine::codes::CANNOT_COPY;
}

fn mendgate_engine_codes_CEILING() {
    const _: &str = mendgate_engine::codes::CEILING;
}

fn mendgate_engine_codes_CHANGED_FAILURE() {
    const _: &str = mendgate_engine::codes::CHANGED_FAILURE;
}

fn mendgate_engine_codes_CHECK_SKIPPED() {
    const _: &str = mendgate_engine::codes::CHECK_SKIPPED;
}

fn mendgate_engine_codes_DAMAGED_RUN() {
    const _: &str = mendgate_engine::codes::DAMAGED_RUN;
}

fn mendgate_engine_codes_EXISTS() {
    const _: &str = mendgate_engine::codes::EXISTS;
}

fn mendgate_engine_codes_EXIT_CODE_ONLY() {
    const _: &str = mendgate_engine::codes::EXIT_CODE_ONLY;
}

fn mendgate_engine_codes_FAILED_BEFORE() {
    const _: &str = mendgate_engine::codes::FAILED_BEFORE;
}

fn mendgate_engine_codes_FIXES_MAY_DIFFER() {
    const _: &str = mendgate_engine::codes::FIXES_MAY_DIFFER;
}

fn mendgate_engine_codes_FLAKY_FIX() {
    const _: &str = mendgate_engine::codes::FLAKY_FIX;
}

fn mendgate_engine_codes_FLAKY_TEST() {
    const _: &str = mendgate_engine::codes::FLAKY_TEST;
}

fn mendgate_engine_codes_GRANT_CEILING() {
    const _: &str = mendgate_engine::codes::GRANT_CEILING;
}

fn mendgate_engine_codes_HEAD_MOVED() {
    const _: &str = mendgate_engine::codes::HEAD_MOVED;
}

fn mendgate_engine_codes_IGNORED_FILE() {
    const _: &str = mendgate_engine::codes::IGNORED_FILE;
}

fn mendgate_engine_codes_IMPLEMENTATION_PLAN() {
    const _: &str = mendgate_engine::codes::IMPLEMENTATION_PLAN;
}

fn mendgate_engine_codes_INCOMPLETE_RUN() {
    const _: &str = mendgate_engine::codes::INCOMPLETE_RUN;
}

fn mendgate_engine_codes_INIT() {
    const _: &str = mendgate_engine::codes::INIT;
}

fn mendgate_engine_codes_INTERRUPTED() {
    const _: &str = mendgate_engine::codes::INTERRUPTED;
}

fn mendgate_engine_codes_IN_PLACE() {
    const _: &str = mendgate_engine::codes::IN_PLACE;
}

fn mendgate_engine_codes_LATER_RELEASE() {
    const _: &str = mendgate_engine::codes::LATER_RELEASE;
}

fn mendgate_engine_codes_LEAST_PROOF() {
    const _: &str = mendgate_engine::codes::LEAST_PROOF;
}

fn mendgate_engine_codes_LEFT_OUT() {
    const _: &str = mendgate_engine::codes::LEFT_OUT;
}

fn mendgate_engine_codes_LESS_THAN_REQUIRED() {
    const _: &str = mendgate_engine::codes::LESS_THAN_REQUIRED;
}

fn mendgate_engine_codes_LINKED_IN_COPY() {
    const _: &str = mendgate_engine::codes::LINKED_IN_COPY;
}

fn mendgate_engine_codes_MAY_HIDE_ERRORS() {
    const _: &str = mendgate_engine::codes::MAY_HIDE_ERRORS;
}

fn mendgate_engine_codes_MCP() {
    const _: &str = mendgate_engine::codes::MCP;
}

fn mendgate_engine_codes_MISSING_PART() {
    const _: &str = mendgate_engine::codes::MISSING_PART;
}

fn mendgate_engine_codes_NEW_BASE() {
    const _: &str = mendgate_engine::codes::NEW_BASE;
}

fn mendgate_engine_codes_NEW_FAILURE() {
    const _: &str = mendgate_engine::codes::NEW_FAILURE;
}

fn mendgate_engine_codes_NOTHING_TO_APPROVE() {
    const _: &str = mendgate_engine::codes::NOTHING_TO_APPROVE;
}

fn mendgate_engine_codes_NOT_AS_LOGGED() {
    const _: &str = mendgate_engine::codes::NOT_AS_LOGGED;
}

fn mendgate_engine_codes_NOT_COMPARED() {
    const _: &str = mendgate_engine::codes::NOT_COMPARED;
}

fn mendgate_engine_codes_NOT_CONFIRMED() {
    const _: &str = mendgate_engine::codes::NOT_CONFIRMED;
}

fn mendgate_engine_codes_NOT_INSTALLED() {
    const _: &str = mendgate_engine::codes::NOT_INSTALLED;
}

fn mendgate_engine_codes_NOT_IN_PLACE() {
    const _: &str = mendgate_engine::codes::NOT_IN_PLACE;
}

fn mendgate_engine_codes_NOT_PROVEN_AGAIN() {
    const _: &str = mendgate_engine::codes::NOT_PROVEN_AGAIN;
}

fn mendgate_engine_codes_NOT_REPLACED() {
    const _: &str = mendgate_engine::codes::NOT_REPLACED;
}

fn mendgate_engine_codes_NOT_REPRODUCED() {
    const _: &str = mendgate_engine::codes::NOT_REPRODUCED;
}

fn mendgate_engine_codes_NOT_RESTORED() {
    const _: &str = mendgate_engine::codes::NOT_RESTORED;
}

fn mendgate_engine_codes_NOT_RUN() {
    const _: &str = mendgate_engine::codes::NOT_RUN;
}

fn mendgate_engine_codes_NOT_SIGNABLE() {
    const _: &str = mendgate_engine::codes::NOT_SIGNABLE;
}

fn mendgate_engine_codes_NOT_TRIMMED() {
    const _: &str = mendgate_engine::codes::NOT_TRIMMED;
}

fn mendgate_engine_codes_NOT_VERIFIED() {
    const _: &str = mendgate_engine::codes::NOT_VERIFIED;
}

fn mendgate_engine_codes_NO_BASE() {
    const _: &str = mendgate_engine::codes::NO_BASE;
}

fn mendgate_engine_codes_NO_MODEL_CLIENT() {
    const _: &str = mendgate_engine::codes::NO_MODEL_CLIENT;
}

fn mendgate_engine_codes_NO_PROJECT() {
    const _: &str = mendgate_engine::codes::NO_PROJECT;
}

fn mendgate_engine_codes_NO_REGRESSION_TEST() {
    const _: &str = mendgate_engine::codes::NO_REGRESSION_TEST;
}

fn mendgate_engine_codes_NO_REPAIRER() {
    const _: &str = mendgate_engine::codes::NO_REPAIRER;
}

fn mendgate_engine_codes_NO_RUN() {
    const _: &str = mendgate_engine::codes::NO_RUN;
}

fn mendgate_engine_codes_NO_SUITE() {
    const _: &str = mendgate_engine::codes::NO_SUITE;
}

fn mendgate_engine_codes_NO_TARGET_IN_LOG() {
    const _: &str = mendgate_engine::codes::NO_TARGET_IN_LOG;
}

fn mendgate_engine_codes_NO_TEST_RAN() {
    const _: &str = mendgate_engine::codes::NO_TEST_RAN;
}

fn mendgate_engine_codes_NO_WAY_BACK() {
    const _: &str = mendgate_engine::codes::NO_WAY_BACK;
}

fn mendgate_engine_codes_OLD_TEST() {
    const _: &str = mendgate_engine::codes::OLD_TEST;
}

fn mendgate_engine_codes_ONE_AT_A_TIME() {
    const _: &str = mendgate_engine::codes::ONE_AT_A_TIME;
}

fn mendgate_engine_codes_OTHER_BASE() {
    const _: &str = mendgate_engine::codes::OTHER_BASE;
}

fn mendgate_engine_codes_OTHER_DIFF() {
    const _: &str = mendgate_engine::codes::OTHER_DIFF;
}

fn mendgate_engine_codes_OTHER_FOLDER() {
    const _: &str = mendgate_engine::codes::OTHER_FOLDER;
}

fn mendgate_engine_codes_OTHER_TREE() {
    const _: &str = mendgate_engine::codes::OTHER_TREE;
}

fn mendgate_engine_codes_OUT_OF_DATE() {
    const _: &str = mendgate_engine::codes::OUT_OF_DATE;
}

fn mendgate_engine_codes_OUT_OF_SCOPE() {
    const _: &str = mendgate_engine::codes::OUT_OF_SCOPE;
}

fn mendgate_engine_codes_PANIC() {
    const _: &str = mendgate_engine::codes::PANIC;
}

fn mendgate_engine_codes_PARTIAL_PROGRESS() {
    const _: &str = mendgate_engine::codes::PARTIAL_PROGRESS;
}

fn mendgate_engine_codes_PARTIAL_SUITE() {
    const _: &str = mendgate_engine::codes::PARTIAL_SUITE;
}

fn mendgate_engine_codes_PASSES_WITHOUT_FIX() {
    const _: &str = mendgate_engine::codes::PASSES_WITHOUT_FIX;
}

fn mendgate_engine_codes_PATH_RULES_ONLY() {
    const _: &str = mendgate_engine::codes::PATH_RULES_ONLY;
}

fn mendgate_engine_codes_PLAN() {
    const _: &str = mendgate_engine::codes::PLAN;
}

fn mendgate_engine_codes_POLICY() {
    const _: &str = mendgate_engine::codes::POLICY;
}

fn mendgate_engine_codes_POLICY_CHANGED() {
    const _: &str = mendgate_engine::codes::POLICY_CHANGED;
}

fn mendgate_engine_codes_POLICY_DROPPED() {
    const _: &str = mendgate_engine::codes::POLICY_DROPPED;
}

fn mendgate_engine_codes_PRINTED_RESULTS() {
    const _: &str = mendgate_engine::codes::PRINTED_RESULTS;
}

fn mendgate_engine_codes_PROGRESS_WITHHELD() {
    const _: &str = mendgate_engine::codes::PROGRESS_WITHHELD;
}

fn mendgate_engine_codes_PROJECT() {
    const _: &str = mendgate_engine::codes::PROJECT;
}

fn mendgate_engine_codes_PROJECT_MOVED() {
    const _: &str = mendgate_engine::codes::PROJECT_MOVED;
}

fn mendgate_engine_codes_READ_BY_POLICY() {
    const _: &str = mendgate_engine::codes::READ_BY_POLICY;
}

fn mendgate_engine_codes_READ_THE_TEST() {
    const _: &str = mendgate_engine::codes::READ_THE_TEST;
}

fn mendgate_engine_codes_REGISTRY() {
    const _: &str = mendgate_engine::codes::REGISTRY;
}

fn mendgate_engine_codes_REGRESSION() {
    const _: &str = mendgate_engine::codes::REGRESSION;
}

fn mendgate_engine_codes_REJECTED_BY_PERSON() {
    const _: &str = mendgate_engine::codes::REJECTED_BY_PERSON;
}

fn mendgate_engine_codes_REPAIRER() {
    const _: &str = mendgate_engine::codes::REPAIRER;
}

fn mendgate_engine_codes_REPAIRER_SETUP() {
    const _: &str = mendgate_engine::codes::REPAIRER_SETUP;
}

fn mendgate_engine_codes_REPORT() {
    const _: &str = mendgate_engine::codes::REPORT;
}

fn mendgate_engine_codes_REPORT_NOT_REPRODUCED() {
    const _: &str = mendgate_engine::codes::REPORT_NOT_REPRODUCED;
}

fn mendgate_engine_codes_RESCUED_FILE() {
    const _: &str = mendgate_engine::codes::RESCUED_FILE;
}

fn mendgate_engine_codes_RESIDUAL_FAILURE() {
    const _: &str = mendgate_engine::codes::RESIDUAL_FAILURE;
}

fn mendgate_engine_codes_REVIEWER() {
    const _: &str = mendgate_engine::codes::REVIEWER;
}

fn mendgate_engine_codes_RUNNING() {
    const _: &str = mendgate_engine::codes::RUNNING;
}

fn mendgate_engine_codes_RUNTIME() {
    const _: &str = mendgate_engine::codes::RUNTIME;
}

fn mendgate_engine_codes_RUN_BUSY() {
    const _: &str = mendgate_engine::codes::RUN_BUSY;
}

fn mendgate_engine_codes_RUN_OPEN() {
    const _: &str = mendgate_engine::codes::RUN_OPEN;
}

fn mendgate_engine_codes_SANDBOX() {
    const _: &str = mendgate_engine::codes::SANDBOX;
}

fn mendgate_engine_codes_SANDBOX_DENIAL() {
    const _: &str = mendgate_engine::codes::SANDBOX_DENIAL;
}

fn mendgate_engine_codes_SCRATCH() {
    const _: &str = mendgate_engine::codes::SCRATCH;
}

fn mendgate_engine_codes_SKIPPED_TEST() {
    const _: &str = mendgate_engine::codes::SKIPPED_TEST;
}

fn mendgate_engine_codes_STALLED() {
    const _: &str = mendgate_engine::codes::STALLED;
}

fn mendgate_engine_codes_STILL_FAILING() {
    const _: &str = mendgate_engine::codes::STILL_FAILING;
}

fn mendgate_engine_codes_STORE() {
    const _: &str = mendgate_engine::codes::STORE;
}

fn mendgate_engine_codes_SUITE_MISSES_TARGET() {
    const _: &str = mendgate_engine::codes::SUITE_MISSES_TARGET;
}

fn mendgate_engine_codes_SUITE_UNUSABLE() {
    const _: &str = mendgate_engine::codes::SUITE_UNUSABLE;
}

fn mendgate_engine_codes_TEST_ADAPTED() {
    const _: &str = mendgate_engine::codes::TEST_ADAPTED;
}

fn mendgate_engine_codes_TEST_DECLINED() {
    const _: &str = mendgate_engine::codes::TEST_DECLINED;
}

fn mendgate_engine_codes_THREAD() {
    const _: &str = mendgate_engine::codes::THREAD;
}

fn mendgate_engine_codes_TREE_MOVED() {
    const _: &str = mendgate_engine::codes::TREE_MOVED;
}

fn mendgate_engine_codes_UNCHANGED() {
    const _: &str = mendgate_engine::codes::UNCHANGED;
}

fn mendgate_engine_codes_UNCOMMITTED() {
    const _: &str = mendgate_engine::codes::UNCOMMITTED;
}

fn mendgate_engine_codes_UNCOMMITTED_BASE() {
    const _: &str = mendgate_engine::codes::UNCOMMITTED_BASE;
}

fn mendgate_engine_codes_UNINVERTED_TEST() {
    const _: &str = mendgate_engine::codes::UNINVERTED_TEST;
}

fn mendgate_engine_codes_UNJUDGED() {
    const _: &str = mendgate_engine::codes::UNJUDGED;
}

fn mendgate_engine_codes_UNNEEDED_HUNK() {
    const _: &str = mendgate_engine::codes::UNNEEDED_HUNK;
}

fn mendgate_engine_codes_UNREAD_REPORT() {
    const _: &str = mendgate_engine::codes::UNREAD_REPORT;
}

fn mendgate_engine_codes_UNSEALED_APPROVAL() {
    const _: &str = mendgate_engine::codes::UNSEALED_APPROVAL;
}

fn mendgate_engine_codes_UNTESTED_HUNK() {
    const _: &str = mendgate_engine::codes::UNTESTED_HUNK;
}

fn mendgate_engine_codes_UNTESTED_LINES() {
    const _: &str = mendgate_engine::codes::UNTESTED_LINES;
}

fn mendgate_engine_codes_UNWATCHED_LINES() {
    const _: &str = mendgate_engine::codes::UNWATCHED_LINES;
}

fn mendgate_engine_codes_USAGE_LIMIT() {
    const _: &str = mendgate_engine::codes::USAGE_LIMIT;
}

fn mendgate_engine_codes_VACUOUS_TEST() {
    const _: &str = mendgate_engine::codes::VACUOUS_TEST;
}

fn mendgate_engine_codes_WRONG_MODE() {
    const _: &str = mendgate_engine::codes::WRONG_MODE;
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
