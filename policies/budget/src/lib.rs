//! The default budget: stops a run that has spent its allowance, stands still or goes in circles, and keeps
//! back the time that the proof will need. Of several repairers, it turns to the next before it stops.

mod ladder;
mod progress;
#[cfg(test)]
mod tests;

use mendgate_policy::{Budget, BudgetAction, BudgetDecision, BudgetRequest, Fact, context};
use serde::Deserialize;

const DEFAULT_ITERATIONS: u32 = 3;
const DEFAULT_WALL_TIME_MS: u64 = 90 * 60 * 1000;
const DEFAULT_COST_USD: f64 = 5.0;
/// Where no dollars are counted, tokens stand in for them. The floor lets a free model work on an allowance of $0.
const TOKENS_FOR_A_DOLLAR: f64 = 1e6;
const FEWEST_UNPRICED_TOKENS: u64 = 250_000;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// How many attempts in a row must fail alike for the run to be stalled.
    stall_after: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { stall_after: 2 }
    }
}

struct DefaultBudget;

mendgate_policy::export!(budget: DefaultBudget);

impl Budget for DefaultBudget {
    type Settings = Settings;

    fn validate(settings: &Settings) -> Result<(), String> {
        if settings.stall_after < 2 {
            return Err("`stall_after` must be 2 or more: one attempt cannot repeat itself".into());
        }
        Ok(())
    }

    fn decide(settings: &Settings, request: &BudgetRequest) -> BudgetDecision {
        let step = request.step.as_str();
        let starts_attempt = matches!(step, "repair" | "draft");
        let pays_repairer = starts_attempt || matches!(step, "plan" | "tests");
        let runs_gates = !matches!(step, "plan" | "review");

        let pick = starts_attempt.then(|| ladder::pick(request, &context::repairers(), settings.stall_after));
        let pick = match pick.transpose() {
            Ok(pick) => pick.unwrap_or_default(),
            Err(end) => return end,
        };
        // Money stops only new work, so that a candidate that was paid for is still judged.
        let spent = pays_repairer
            .then(|| money_spent(request))
            .flatten()
            .or_else(|| runs_gates.then(|| gate_runs_spent(request)).flatten());
        if let Some(reason) = spent {
            return stop(BudgetAction::Exhausted, reason);
        }
        let proof_follows = pays_repairer || step == "trial";
        let mut decision = share_time(request, if proof_follows { request.proof_estimate_ms } else { 0 });
        if pays_repairer {
            let left = dollars_allowed(request) - request.spent.cost_usd.unwrap_or(0.0);
            decision.extra.push(Fact { key: "cost-limit-usd".into(), value: format!("{left:.2}") });
            if let Some((used, allowed)) = unpriced_tokens(request) {
                decision
                    .extra
                    .push(Fact::new("unpriced-token-limit", allowed.saturating_sub(used).to_string()));
            }
        }
        if let Some(name) = pick.name.filter(|_| decision.action == BudgetAction::Proceed) {
            let why = pick.why.map(|why| format!("{why}, so ")).unwrap_or_default();
            decision.reason = format!("{why}`{name}` is next; {}", decision.reason);
            decision.extra.push(Fact::new(ladder::REPAIRER, name));
        }
        decision
    }
}

fn dollars_allowed(request: &BudgetRequest) -> f64 {
    request.allowance.max_cost_usd.unwrap_or(DEFAULT_COST_USD)
}

/// How many tokens were used for which no dollars were counted, and how many may be. `max_tokens` replaces this bound.
fn unpriced_tokens(request: &BudgetRequest) -> Option<(u64, u64)> {
    let used = Fact::find(&request.extra, "unpriced-tokens").and_then(|used| used.parse().ok()).unwrap_or(0);
    let allowed = ((dollars_allowed(request) * TOKENS_FOR_A_DOLLAR) as u64).max(FEWEST_UNPRICED_TOKENS);
    request.allowance.max_tokens.is_none().then_some((used, allowed))
}

fn money_spent(request: &BudgetRequest) -> Option<String> {
    let dollars = dollars_allowed(request);
    // A repairer that costs nothing is within any allowance, even one of nothing.
    if let Some(cost) = request.spent.cost_usd.filter(|&cost| cost > 0.0 && cost >= dollars) {
        return Some(format!("the money is spent: ${cost:.2} of ${dollars:.2}"));
    }
    if let Some((used, allowed)) = unpriced_tokens(request).filter(|(used, allowed)| used >= allowed) {
        return Some(format!(
            "tokens are spent: {used} of {allowed}, for which no dollars were counted; `max_tokens` allows more"
        ));
    }
    let (used, allowed) = (request.spent.tokens, request.allowance.max_tokens?);
    (used > 0 && used >= allowed).then(|| format!("tokens are spent: {used} of {allowed}"))
}

fn gate_runs_spent(request: &BudgetRequest) -> Option<String> {
    let (used, allowed) = (request.spent.gate_runs, request.allowance.max_gate_runs?);
    (used >= allowed).then(|| format!("gate runs are spent: {used} of {allowed}"))
}

/// Gives the step the time that is left, less `reserve_ms`.
fn share_time(request: &BudgetRequest, reserve_ms: u64) -> BudgetDecision {
    let allowed = request.allowance.max_wall_time_ms.unwrap_or(DEFAULT_WALL_TIME_MS);
    let elapsed = request.spent.elapsed_ms;
    let left = allowed.saturating_sub(elapsed);
    if left == 0 {
        let reason = format!("the time is spent: {} of {}", duration(elapsed), duration(allowed));
        return stop(BudgetAction::Exhausted, reason);
    }
    if left <= reserve_ms {
        let (left, reserve) = (duration(left), duration(reserve_ms));
        return stop(
            BudgetAction::Exhausted,
            format!("{left} left, and proving a fix takes about {reserve}"),
        );
    }
    let reason = match reserve_ms {
        0 => format!("{} left", duration(left)),
        _ => format!("{} left, with {} kept back for the proof", duration(left), duration(reserve_ms)),
    };
    BudgetDecision { reason, time_limit_ms: Some(left - reserve_ms), ..BudgetDecision::default() }
}

fn stop(action: BudgetAction, reason: String) -> BudgetDecision {
    BudgetDecision { action, reason, ..BudgetDecision::default() }
}

fn duration(ms: u64) -> String {
    match ms {
        0..1_000 => format!("{ms} ms"),
        1_000..120_000 => format!("{} s", ms / 1_000),
        _ => format!("{} min", ms / 60_000),
    }
}
