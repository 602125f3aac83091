//! A budget that grows while failures fall: each attempt that reaches a new low earns another.
//!
//! Use it beside the default, which still watches time, money and `budget.max_iterations`.

use mendgate_policy::{Budget, BudgetAction, BudgetDecision, BudgetRequest, log};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// The attempts that a run starts with.
    start: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { start: 2 }
    }
}

struct EarnedAttempts;

mendgate_policy::export!(budget: EarnedAttempts);

impl Budget for EarnedAttempts {
    type Settings = Settings;

    fn validate(settings: &Settings) -> Result<(), String> {
        if settings.start == 0 { Err("`start` must be 1 or more".into()) } else { Ok(()) }
    }

    fn decide(settings: &Settings, request: &BudgetRequest) -> BudgetDecision {
        // An attempt that was made is always checked and proven.
        if !matches!(request.step.as_str(), "repair" | "draft") {
            return BudgetDecision::default();
        }
        let (used, earned) = (request.attempts.len(), new_lows(request));
        log(format!("{earned} earned, {used} used"));
        let allowed = settings.start.saturating_add(earned);
        let action = if used < allowed { BudgetAction::Proceed } else { BudgetAction::Exhausted };
        let reason = format!("{used} of {allowed} attempts are used, {earned} earned by progress");
        BudgetDecision { action, reason, ..BudgetDecision::default() }
    }
}

/// Only checkpoints count: an attempt that broke a passing test was undone, whatever else it fixed.
fn new_lows(request: &BudgetRequest) -> usize {
    let (mut lowest, mut lows) = (request.baseline_failing, 0);
    for attempt in &request.attempts {
        if attempt.outcome == "checkpoint" && attempt.failing < lowest {
            (lowest, lows) = (attempt.failing, lows + 1);
        }
    }
    lows
}
