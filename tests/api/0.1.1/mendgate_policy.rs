// The released API of `mendgate_policy`, as generate.py wrote it. Do not edit.

fn mendgate_policy_Allowance() {
    let _ = |value: &mendgate_policy::Allowance| match value {
        mendgate_policy::Allowance { max_iterations, max_wall_time_ms, max_cost_usd, max_tokens, max_gate_runs } => {
            is::<Option<u32>>(max_iterations);
            is::<Option<u64>>(max_wall_time_ms);
            is::<Option<f64>>(max_cost_usd);
            is::<Option<u64>>(max_tokens);
            is::<Option<u32>>(max_gate_runs);
        }
    };
    implements!(mendgate_policy::Allowance: Clone + Default + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Attempt() {
    let _ = |value: &mendgate_policy::Attempt| match value {
        mendgate_policy::Attempt { iteration, outcome, failing, failure_fingerprint, diff_fingerprint, root_cause, hypothesis, extra } => {
            is::<u32>(iteration);
            is::<String>(outcome);
            is::<u32>(failing);
            is::<String>(failure_fingerprint);
            is::<String>(diff_fingerprint);
            is::<Option<String>>(root_cause);
            is::<Option<String>>(hypothesis);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::Attempt: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Budget() {
    struct Required<T>(fn() -> T);
    impl<Settings: serde::de::DeserializeOwned> mendgate_policy::Budget for Required<(Settings,)> {
        type Settings = Settings;
        fn decide(_: &Self::Settings, _: &mendgate_policy::BudgetRequest) -> mendgate_policy::BudgetDecision { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl<Settings: serde::de::DeserializeOwned> mendgate_policy::Budget for Every<(Settings,)> {
        type Settings = Settings;
        fn validate(_: &Self::Settings) -> Result<(), String> { unreachable!() }
        fn decide(_: &Self::Settings, _: &mendgate_policy::BudgetRequest) -> mendgate_policy::BudgetDecision { unreachable!() }
    }
}

fn mendgate_policy_BudgetAction() {
    let _ = |value: &mendgate_policy::BudgetAction| match value {
        mendgate_policy::BudgetAction::Proceed => {}
        mendgate_policy::BudgetAction::Exhausted => {}
        mendgate_policy::BudgetAction::Stalled => {}
    };
    implements!(mendgate_policy::BudgetAction: Clone + Copy + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_BudgetDecision() {
    let _ = |value: &mendgate_policy::BudgetDecision| match value {
        mendgate_policy::BudgetDecision { action, reason, time_limit_ms, extra } => {
            is::<mendgate_policy::BudgetAction>(action);
            is::<String>(reason);
            is::<Option<u64>>(time_limit_ms);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::BudgetDecision: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_BudgetRequest() {
    let _ = |value: &mendgate_policy::BudgetRequest| match value {
        mendgate_policy::BudgetRequest { run, step, allowance, spent, baseline_failing, baseline_fingerprint, proof_estimate_ms, attempts, extra } => {
            is::<mendgate_policy::Run>(run);
            is::<String>(step);
            is::<mendgate_policy::Allowance>(allowance);
            is::<mendgate_policy::Spending>(spent);
            is::<u32>(baseline_failing);
            is::<String>(baseline_fingerprint);
            is::<u64>(proof_estimate_ms);
            is::<Vec<mendgate_policy::Attempt>>(attempts);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::BudgetRequest: Clone + Default + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_ChangedFile() {
    let _ = |value: &mendgate_policy::ChangedFile| match value {
        mendgate_policy::ChangedFile { path, status, role, language, binary, hunks, symbols, extra } => {
            is::<String>(path);
            is::<String>(status);
            is::<String>(role);
            is::<Option<String>>(language);
            is::<bool>(binary);
            is::<Vec<mendgate_policy::Hunk>>(hunks);
            is::<Vec<mendgate_policy::Symbol>>(symbols);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::ChangedFile: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Classifier() {
    struct Required<T>(fn() -> T);
    impl<Settings: serde::de::DeserializeOwned> mendgate_policy::Classifier for Required<(Settings,)> {
        type Settings = Settings;
        fn classify(_: &Self::Settings, _: &mendgate_policy::Failure) -> Option<mendgate_policy::Diagnosis> { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl<Settings: serde::de::DeserializeOwned> mendgate_policy::Classifier for Every<(Settings,)> {
        type Settings = Settings;
        fn validate(_: &Self::Settings) -> Result<(), String> { unreachable!() }
        fn classify(_: &Self::Settings, _: &mendgate_policy::Failure) -> Option<mendgate_policy::Diagnosis> { unreachable!() }
    }
}

fn mendgate_policy_Diagnosis() {
    let _ = |value: &mendgate_policy::Diagnosis| match value {
        mendgate_policy::Diagnosis { class, nature, summary, strategy, fingerprint, evidence, location, frames, extra } => {
            is::<Option<String>>(class);
            is::<String>(nature);
            is::<String>(summary);
            is::<String>(strategy);
            is::<String>(fingerprint);
            is::<Vec<String>>(evidence);
            is::<Option<mendgate_policy::Location>>(location);
            is::<Vec<mendgate_policy::Location>>(frames);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::Diagnosis: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Escalation() {
    let _ = |value: &mendgate_policy::Escalation| match value {
        mendgate_policy::Escalation { kind, message } => {
            is::<String>(kind);
            is::<String>(message);
        }
    };
    implements!(mendgate_policy::Escalation: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Fact() {
    let _ = |value: &mendgate_policy::Fact| match value {
        mendgate_policy::Fact { key, value } => {
            is::<String>(key);
            is::<String>(value);
        }
    };
    { fn call(a0: impl Into<String>, a1: impl Into<String>) -> mendgate_policy::Fact { mendgate_policy::Fact::new(a0, a1) } }
    let _: for<'a> fn(&'a [mendgate_policy::Fact], &str) -> Option<&'a str> = mendgate_policy::Fact::find;
    implements!(mendgate_policy::Fact: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Failure() {
    let _ = |value: &mendgate_policy::Failure| match value {
        mendgate_policy::Failure { run, command, exit_code, signal, limit, output, tests, failing_tests, runs, failed_runs, extra } => {
            is::<mendgate_policy::Run>(run);
            is::<String>(command);
            is::<Option<i32>>(exit_code);
            is::<Option<i32>>(signal);
            is::<Option<String>>(limit);
            is::<String>(output);
            is::<Option<mendgate_policy::TestCounts>>(tests);
            is::<Vec<String>>(failing_tests);
            is::<u32>(runs);
            is::<u32>(failed_runs);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::Failure: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_GateOutput() {
    let _ = |value: &mendgate_policy::GateOutput| match value {
        mendgate_policy::GateOutput { run, command, exit_code, output, reports, extra } => {
            is::<mendgate_policy::Run>(run);
            is::<String>(command);
            is::<Option<i32>>(exit_code);
            is::<String>(output);
            is::<Vec<String>>(reports);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::GateOutput: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Handoff() {
    struct Required<T>(fn() -> T);
    impl<Settings: serde::de::DeserializeOwned> mendgate_policy::Handoff for Required<(Settings,)> {
        type Settings = Settings;
        fn review(_: &Self::Settings, _: &mendgate_policy::HandoffRequest) -> Vec<mendgate_policy::Trigger> { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl<Settings: serde::de::DeserializeOwned> mendgate_policy::Handoff for Every<(Settings,)> {
        type Settings = Settings;
        fn validate(_: &Self::Settings) -> Result<(), String> { unreachable!() }
        fn review(_: &Self::Settings, _: &mendgate_policy::HandoffRequest) -> Vec<mendgate_policy::Trigger> { unreachable!() }
    }
}

fn mendgate_policy_HandoffRequest() {
    let _ = |value: &mendgate_policy::HandoffRequest| match value {
        mendgate_policy::HandoffRequest { run, step, commands, diagnosis, files, attempts, escalation, extra } => {
            is::<mendgate_policy::Run>(run);
            is::<String>(step);
            is::<Vec<String>>(commands);
            is::<Option<mendgate_policy::Diagnosis>>(diagnosis);
            is::<Vec<mendgate_policy::ChangedFile>>(files);
            is::<Vec<mendgate_policy::Attempt>>(attempts);
            is::<Option<mendgate_policy::Escalation>>(escalation);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::HandoffRequest: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Hunk() {
    let _ = |value: &mendgate_policy::Hunk| match value {
        mendgate_policy::Hunk { scope, in_test, removed, added } => {
            is::<String>(scope);
            is::<bool>(in_test);
            is::<Vec<mendgate_policy::Line>>(removed);
            is::<Vec<mendgate_policy::Line>>(added);
        }
    };
    implements!(mendgate_policy::Hunk: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Line() {
    let _ = |value: &mendgate_policy::Line| match value {
        mendgate_policy::Line { number, text, code } => {
            is::<u32>(number);
            is::<String>(text);
            is::<String>(code);
        }
    };
    implements!(mendgate_policy::Line: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Location() {
    let _ = |value: &mendgate_policy::Location| match value {
        mendgate_policy::Location { path, line, function } => {
            is::<String>(path);
            is::<Option<u32>>(line);
            is::<Option<String>>(function);
        }
    };
    implements!(mendgate_policy::Location: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_MAX_READ_BYTES() {
    const _: u32 = mendgate_policy::MAX_READ_BYTES;
}

fn mendgate_policy_NoSettings() {
    let _ = |value: &mendgate_policy::NoSettings| match value {
        mendgate_policy::NoSettings {  } => {}
    };
    implements!(mendgate_policy::NoSettings: Clone + Copy + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Parameter() {
    let _ = |value: &mendgate_policy::Parameter| match value {
        mendgate_policy::Parameter { name, kind, annotation, optional } => {
            is::<String>(name);
            is::<String>(kind);
            is::<Option<String>>(annotation);
            is::<bool>(optional);
        }
    };
    implements!(mendgate_policy::Parameter: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_PastRun() {
    let _ = |value: &mendgate_policy::PastRun| match value {
        mendgate_policy::PastRun { id, mode, command, status, class, nature, fingerprint, failing_tests, flipped_tests, triggers, extra } => {
            is::<String>(id);
            is::<String>(mode);
            is::<String>(command);
            is::<String>(status);
            is::<Option<String>>(class);
            is::<Option<String>>(nature);
            is::<Option<String>>(fingerprint);
            is::<Vec<String>>(failing_tests);
            is::<Vec<String>>(flipped_tests);
            is::<Vec<String>>(triggers);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::PastRun: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Reader() {
    struct Required<T>(fn() -> T);
    impl<Settings: serde::de::DeserializeOwned> mendgate_policy::Reader for Required<(Settings,)> {
        type Settings = Settings;
        fn parse(_: &Self::Settings, _: &mendgate_policy::GateOutput) -> Option<mendgate_policy::Reading> { unreachable!() }
    }
    struct Every<T>(fn() -> T);
    impl<Settings: serde::de::DeserializeOwned> mendgate_policy::Reader for Every<(Settings,)> {
        type Settings = Settings;
        fn validate(_: &Self::Settings) -> Result<(), String> { unreachable!() }
        fn parse(_: &Self::Settings, _: &mendgate_policy::GateOutput) -> Option<mendgate_policy::Reading> { unreachable!() }
    }
}

fn mendgate_policy_Reading() {
    let _ = |value: &mendgate_policy::Reading| match value {
        mendgate_policy::Reading { tool, tests, complete, extra } => {
            is::<String>(tool);
            is::<Vec<mendgate_policy::TestResult>>(tests);
            is::<bool>(complete);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::Reading: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Repairer() {
    let _ = |value: &mendgate_policy::Repairer| match value {
        mendgate_policy::Repairer { name, kind, extra } => {
            is::<String>(name);
            is::<String>(kind);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::Repairer: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Run() {
    let _ = |value: &mendgate_policy::Run| match value {
        mendgate_policy::Run { mode, objective, iteration, stop_conditions, handoff_conditions, context } => {
            is::<String>(mode);
            is::<String>(objective);
            is::<u32>(iteration);
            is::<Vec<String>>(stop_conditions);
            is::<Vec<String>>(handoff_conditions);
            is::<Vec<mendgate_policy::Fact>>(context);
        }
    };
    implements!(mendgate_policy::Run: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Signature() {
    let _ = |value: &mendgate_policy::Signature| match value {
        mendgate_policy::Signature { text, public, parameters, returns } => {
            is::<String>(text);
            is::<bool>(public);
            is::<Vec<mendgate_policy::Parameter>>(parameters);
            is::<Option<String>>(returns);
        }
    };
    implements!(mendgate_policy::Signature: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Spending() {
    let _ = |value: &mendgate_policy::Spending| match value {
        mendgate_policy::Spending { elapsed_ms, gate_runs, tokens, cost_usd } => {
            is::<u64>(elapsed_ms);
            is::<u32>(gate_runs);
            is::<u64>(tokens);
            is::<Option<f64>>(cost_usd);
        }
    };
    implements!(mendgate_policy::Spending: Clone + Default + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Symbol() {
    let _ = |value: &mendgate_policy::Symbol| match value {
        mendgate_policy::Symbol { name, kind, line, before, after } => {
            is::<String>(name);
            is::<String>(kind);
            is::<u32>(line);
            is::<Option<mendgate_policy::Signature>>(before);
            is::<Option<mendgate_policy::Signature>>(after);
        }
    };
    implements!(mendgate_policy::Symbol: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_TestCounts() {
    let _ = |value: &mendgate_policy::TestCounts| match value {
        mendgate_policy::TestCounts { passed, failed, skipped } => {
            is::<u32>(passed);
            is::<u32>(failed);
            is::<u32>(skipped);
        }
    };
    implements!(mendgate_policy::TestCounts: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_TestResult() {
    let _ = |value: &mendgate_policy::TestResult| match value {
        mendgate_policy::TestResult { id, kind, outcome, path, line, message, extra } => {
            is::<String>(id);
            is::<String>(kind);
            is::<String>(outcome);
            is::<Option<String>>(path);
            is::<Option<u32>>(line);
            is::<String>(message);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::TestResult: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_Trigger() {
    let _ = |value: &mendgate_policy::Trigger| match value {
        mendgate_policy::Trigger { name, reason, path, line, extra } => {
            is::<String>(name);
            is::<String>(reason);
            is::<Option<String>>(path);
            is::<Option<u32>>(line);
            is::<Vec<mendgate_policy::Fact>>(extra);
        }
    };
    implements!(mendgate_policy::Trigger: Clone + Default + Eq + PartialEq + Send + Sync + Unpin + serde::de::Deserialize<'static> + serde::ser::Serialize + std::fmt::Debug + std::panic::RefUnwindSafe + std::panic::UnwindSafe);
}

fn mendgate_policy_context_failures() {
    let _: fn() -> Vec<mendgate_policy::TestResult> = mendgate_policy::context::failures;
}

fn mendgate_policy_context_history() {
    let _: fn() -> Vec<mendgate_policy::PastRun> = mendgate_policy::context::history;
}

fn mendgate_policy_context_latest_diagnosis() {
    let _: fn() -> Option<mendgate_policy::Diagnosis> = mendgate_policy::context::latest_diagnosis;
}

fn mendgate_policy_context_next_diagnosis() {
    let _: fn() -> Option<mendgate_policy::Diagnosis> = mendgate_policy::context::next_diagnosis;
}

fn mendgate_policy_context_repairers() {
    let _: fn() -> Vec<mendgate_policy::Repairer> = mendgate_policy::context::repairers;
}

fn mendgate_policy_export() {
    use mendgate_policy::export as _;
}

fn mendgate_policy_log() {
    { fn call(a0: impl AsRef<str>) { mendgate_policy::log(a0) } }
}

fn mendgate_policy_read() {
    let _: fn(&str, u64, u32) -> Vec<u8> = mendgate_policy::read;
}

fn mendgate_policy_read_text() {
    let _: fn(&str) -> Option<String> = mendgate_policy::read_text;
}

fn mendgate_policy_size() {
    let _: fn(&str) -> Option<u64> = mendgate_policy::size;
}

fn mendgate_policy_testing_clear_sources() {
    let _: fn() = mendgate_policy::testing::clear_sources;
}

fn mendgate_policy_testing_set_source() {
    { fn call(a0: impl Into<String>, a1: impl Into<Vec<u8>>) { mendgate_policy::testing::set_source(a0, a1) } }
}

fn mendgate_policy_testing_take_logs() {
    let _: fn() -> Vec<String> = mendgate_policy::testing::take_logs;
}
