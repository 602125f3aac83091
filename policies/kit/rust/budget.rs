//! A budget: allows a fixed number of attempts.

use mendgate_policy::{Budget, BudgetAction, BudgetDecision, BudgetRequest};
use serde::Deserialize;

/// This policy's `settings` in `loop.yaml`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    attempts: Option<usize>,
}

struct Policy;

mendgate_policy::export!(budget: Policy);

impl Budget for Policy {
    type Settings = Settings;

    /// Called before each step that spends time or money.
    fn decide(settings: &Settings, request: &BudgetRequest) -> BudgetDecision {
        let allowed = settings.attempts.unwrap_or(2);
        if matches!(request.step.as_str(), "repair" | "draft") && request.attempts.len() >= allowed {
            let reason = format!("the limit on attempts is {allowed}");
            return BudgetDecision { action: BudgetAction::Exhausted, reason, ..BudgetDecision::default() };
        }
        BudgetDecision { action: BudgetAction::Proceed, ..BudgetDecision::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allows_the_first_attempt() {
        let request = BudgetRequest { step: "repair".into(), ..BudgetRequest::default() };
        assert_eq!(Policy::decide(&Settings::default(), &request).action, BudgetAction::Proceed);
    }
}
