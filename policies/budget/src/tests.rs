//! The default budget's decisions, natively.

use mendgate_policy::{Allowance, Attempt, Spending};

use super::*;

/// A request after attempts written as `OUTCOME FAILURES DIFF`.
fn after(attempts: &[&str]) -> BudgetRequest {
    let attempt = |(text, iteration): (&&str, u32)| {
        let words: Vec<_> = text.split(' ').collect();
        Attempt {
            iteration,
            outcome: words[0].into(),
            failing: words[1].len() as u32,
            failure_fingerprint: words[1].into(),
            diff_fingerprint: words[2].into(),
            ..Attempt::default()
        }
    };
    BudgetRequest {
        baseline_failing: 3,
        baseline_fingerprint: "abc".into(),
        attempts: attempts.iter().zip(1..).map(attempt).collect(),
        ..BudgetRequest::default()
    }
}

fn decide(step: &str, request: &BudgetRequest) -> BudgetDecision {
    DefaultBudget::decide(&Settings::default(), &BudgetRequest { step: step.into(), ..request.clone() })
}

fn told(step: &str, request: &BudgetRequest) -> String {
    let decision = decide(step, request);
    format!("{:?}: {}", decision.action, decision.reason)
}

#[test]
fn allows_three_attempts_and_judges_the_third() {
    assert_eq!(told("repair", &after(&["checkpoint ab 1", "regressed abd 2"])), "Proceed: 90 min left");
    let three = after(&["checkpoint ab 1", "regressed abd 2", "checkpoint a 3"]);
    assert_eq!(told("repair", &three), "Exhausted: iterations are spent: 3 of 3");
    assert_eq!(told("prove", &three), "Proceed: 90 min left");
}

#[test]
fn the_baseline_is_not_an_attempt() {
    assert_eq!(told("repair", &after(&["no-progress abc 1"])), "Proceed: 90 min left");
    assert_eq!(
        told("repair", &after(&["no-progress abc 1", "no-progress abc 2"])),
        "Stalled: 2 attempts in a row ended with the same failures"
    );
}

#[test]
fn notices_circles() {
    assert_eq!(
        told("repair", &after(&["regressed abd 1", "regressed abe 2", "regressed abd 3"])),
        "Stalled: going in circles: attempt 3 came back to the failures of attempt 1"
    );
    assert_eq!(
        told("draft", &after(&["refused abc 1", "regressed abe 2", "refused abc 1"])),
        "Stalled: going in circles: attempt 3 came back to the diff of attempt 1"
    );
}

#[test]
fn a_refused_candidate_does_not_make_a_circle() {
    let mut request = after(&["refused abc 1", "regressed abe 2", "no-progress abc 3"]);
    request.allowance.max_iterations = Some(9);
    assert_eq!(decide("repair", &request).action, BudgetAction::Proceed);
}

#[test]
fn patience_is_a_setting() {
    let request =
        BudgetRequest { step: "repair".into(), ..after(&["no-progress abc 1", "no-progress abc 2"]) };
    assert_eq!(DefaultBudget::decide(&Settings { stall_after: 3 }, &request).action, BudgetAction::Proceed);
    assert!(DefaultBudget::validate(&Settings { stall_after: 1 }).is_err());
}

#[test]
fn a_candidate_that_was_paid_for_is_still_judged() {
    let costly =
        BudgetRequest { spent: Spending { cost_usd: Some(5.25), ..Spending::default() }, ..after(&[]) };
    assert_eq!(told("repair", &costly), "Exhausted: the money is spent: $5.25 of $5.00");
    let wordy = BudgetRequest {
        spent: Spending { tokens: 900, ..Spending::default() },
        allowance: Allowance { max_tokens: Some(800), ..Allowance::default() },
        ..after(&[])
    };
    assert_eq!(told("tests", &wordy), "Exhausted: tokens are spent: 900 of 800");
    for step in ["check", "prove", "trim", "review"] {
        assert_eq!(decide(step, &costly).action, BudgetAction::Proceed, "{step}");
        assert_eq!(decide(step, &wordy).action, BudgetAction::Proceed, "{step}");
    }
}

#[test]
fn gate_runs_stop_whatever_needs_a_gate() {
    let request = BudgetRequest {
        spent: Spending { gate_runs: 10, ..Spending::default() },
        allowance: Allowance { max_gate_runs: Some(10), ..Allowance::default() },
        ..after(&[])
    };
    for step in ["repair", "trial", "check", "prove", "trim"] {
        assert_eq!(told(step, &request), "Exhausted: gate runs are spent: 10 of 10", "{step}");
    }
    assert_eq!(decide("review", &request).action, BudgetAction::Proceed);
}

#[test]
fn keeps_back_the_time_for_the_proof() {
    let at = |minutes: u64| BudgetRequest {
        spent: Spending { elapsed_ms: minutes * 60_000, ..Spending::default() },
        proof_estimate_ms: 600_000,
        ..after(&[])
    };
    assert_eq!(decide("repair", &at(60)).time_limit_ms, Some(20 * 60_000));
    assert_eq!(told("repair", &at(85)), "Exhausted: 5 min left, and proving a fix takes about 10 min");
    assert_eq!(decide("prove", &at(85)).time_limit_ms, Some(5 * 60_000));
    assert_eq!(told("prove", &at(91)), "Exhausted: the time is spent: 91 min of 90 min");
}
