//! The WIT as wasmtime sees it, and the conversion to and from the SDK's types. Records are matched by their shape,
//! and 1.1.0 changes none of 1.0.0's, so these serve both.

use mendgate_policy as sdk;

mod generated {
    wasmtime::component::bindgen!({ path: "wit/1.1.0", interfaces: "import mendgate:policy/types@1.1.0;" });
}

pub(crate) use generated::mendgate::policy::types::*;

/// A copy of the same value on the other side of the boundary.
pub(crate) trait Convert<T> {
    fn convert(&self) -> T;
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Convert<$type> for $type {
            fn convert(&self) -> $type {
                self.clone()
            }
        }
    )*};
}

plain!(String, bool, i32, u32, u64, f64);

impl<A: Convert<B>, B> Convert<Option<B>> for Option<A> {
    fn convert(&self) -> Option<B> {
        self.as_ref().map(A::convert)
    }
}

impl<A: Convert<B>, B> Convert<Vec<B>> for Vec<A> {
    fn convert(&self) -> Vec<B> {
        self.iter().map(A::convert).collect()
    }
}

/// Both directions are struct literals, so a field that only one side has does not compile.
macro_rules! records {
    ($($record:ident { $($field:ident),* })*) => {$(
        impl Convert<$record> for sdk::$record {
            fn convert(&self) -> $record {
                $record { $($field: self.$field.convert()),* }
            }
        }

        impl Convert<sdk::$record> for $record {
            fn convert(&self) -> sdk::$record {
                sdk::$record { $($field: self.$field.convert()),* }
            }
        }
    )*};
}

records! {
    Fact { key, value }
    Run { mode, objective, iteration, stop_conditions, handoff_conditions, context }
    TestCounts { passed, failed, skipped }
    Failure {
        run, command, exit_code, signal, limit, output, tests, failing_tests, runs, failed_runs, extra
    }
    Location { path, line, function }
    Diagnosis { class, nature, summary, strategy, fingerprint, evidence, location, frames, extra }
    Attempt {
        iteration, outcome, failing, failure_fingerprint, diff_fingerprint, root_cause, hypothesis, extra
    }
    Spending { elapsed_ms, gate_runs, tokens, cost_usd }
    Allowance { max_iterations, max_wall_time_ms, max_cost_usd, max_tokens, max_gate_runs }
    BudgetRequest {
        run, step, allowance, spent, baseline_failing, baseline_fingerprint, proof_estimate_ms, attempts, extra
    }
    BudgetDecision { action, reason, time_limit_ms, extra }
    Line { number, text, code }
    Hunk { scope, in_test, removed, added }
    Parameter { name, kind, annotation, optional }
    Signature { text, public, parameters, returns }
    Symbol { name, kind, line, before, after }
    ChangedFile { path, status, role, language, binary, hunks, symbols, extra }
    Escalation { kind, message }
    HandoffRequest { run, step, commands, diagnosis, files, attempts, escalation, extra }
    Trigger { name, reason, path, line, extra }
    TestResult { id, kind, outcome, path, line, message, extra }
    GateOutput { run, command, exit_code, output, reports, extra }
    Reading { tool, tests, complete, extra }
    Repairer { name, kind, extra }
    PastRun { id, mode, command, status, class, nature, fingerprint, failing_tests, flipped_tests, triggers, extra }
}

impl Convert<BudgetAction> for sdk::BudgetAction {
    fn convert(&self) -> BudgetAction {
        match self {
            Self::Proceed => BudgetAction::Proceed,
            Self::Exhausted => BudgetAction::Exhausted,
            Self::Stalled => BudgetAction::Stalled,
        }
    }
}

impl Convert<sdk::BudgetAction> for BudgetAction {
    fn convert(&self) -> sdk::BudgetAction {
        match self {
            Self::Proceed => sdk::BudgetAction::Proceed,
            Self::Exhausted => sdk::BudgetAction::Exhausted,
            Self::Stalled => sdk::BudgetAction::Stalled,
        }
    }
}
