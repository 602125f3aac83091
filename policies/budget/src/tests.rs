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
fn tokens_stand_in_for_dollars_that_were_not_counted() {
    let left = |unpriced: u64, max_cost_usd, max_tokens| {
        let request = BudgetRequest {
            spent: Spending { tokens: 9_000_000, cost_usd: Some(0.0), ..Spending::default() },
            allowance: Allowance { max_cost_usd, max_tokens, ..Allowance::default() },
            extra: vec![Fact::new("unpriced-tokens", unpriced.to_string())],
            ..after(&[])
        };
        let decision = decide("repair", &request);
        (decision.action, Fact::find(&decision.extra, "unpriced-token-limit").map(str::to_owned))
    };
    assert_eq!(left(1_000_000, None, None), (BudgetAction::Proceed, Some("4000000".into())));
    assert_eq!(left(0, Some(0.0), None), (BudgetAction::Proceed, Some("250000".into())));
    assert_eq!(left(500_000, Some(0.5), None), (BudgetAction::Exhausted, None));
    assert_eq!(left(9_000_000, Some(0.5), Some(10_000_000)), (BudgetAction::Proceed, None));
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

/// The decision on a ladder of the search, `cheap` and `dear`, after attempts written as `REPAIRER OUTCOME FAILURES DIFF`.
fn on_a_ladder(attempts: &[&str], picked: Option<&str>) -> String {
    let rungs = [("search", "search"), ("cheap", "model"), ("dear", "agent")]
        .map(|(name, kind)| format!(r#"{{"name": "{name}", "kind": "{kind}", "extra": []}}"#));
    mendgate_policy::testing::set_source("repairers", format!("[{}]", rungs.join(",")));
    let (makers, rest): (Vec<_>, Vec<_>) = attempts.iter().map(|text| text.split_once(' ').unwrap()).unzip();
    let mut request = after(&rest);
    for (attempt, maker) in request.attempts.iter_mut().zip(makers) {
        attempt.extra.push(Fact::new("repairer", maker));
    }
    request.extra.extend(picked.map(|name| Fact::new("repairer", name)));
    let decision = decide("repair", &request);
    format!(
        "{:?} {}: {}",
        decision.action,
        Fact::find(&decision.extra, "repairer").unwrap_or("-"),
        decision.reason
    )
}

#[test]
fn climbs_when_a_repairer_finds_nothing_stalls_or_has_had_its_attempts() {
    let starts = |attempts: &[&str], expected: &str| {
        let said = on_a_ladder(attempts, None);
        assert!(said.starts_with(expected), "{attempts:?}: {said}");
    };
    starts(&[], "Proceed search: `search` is next");
    starts(&["search checkpoint ab 1"], "Proceed search");
    let mut made = vec!["search unchanged abc 0"];
    starts(&made, "Proceed cheap: with `search`, it found nothing, so `cheap` is next");
    // The search's failures are the same, and are not held against the model.
    made.push("cheap no-progress abc 1");
    starts(&made, "Proceed cheap");
    made.push("cheap no-progress abc 2");
    starts(&made, "Proceed dear: with `cheap`, 2 attempts in a row ended with the same failures");
    made.extend(["dear no-progress abc 2", "dear checkpoint ab 3"]);
    starts(&made, "Proceed dear");
    made.push("dear checkpoint a 4");
    starts(&made, "Exhausted -: with `dear`, iterations are spent: 3 of 3");
    starts(&["cheap checkpoint abc 1", "cheap checkpoint ab 2", "cheap checkpoint a 3"], "Proceed dear");
    starts(&["dear no-progress abc 1", "dear no-progress abc 2"], "Stalled -: with `dear`");
}

#[test]
fn an_earlier_budgets_pick_is_held_to_its_own_attempts() {
    let stuck = ["cheap no-progress abc 1", "cheap no-progress abc 2"];
    assert_eq!(on_a_ladder(&stuck, Some("search")), "Proceed -: 90 min left");
    assert!(on_a_ladder(&stuck, Some("cheap")).starts_with("Stalled -: with `cheap`"));
}
