//! Asking whether a step may be taken: the hard ceiling, then each budget policy.

use mendgate_policy as wit;
use mendgate_runtime::{Sources, context};

use super::asking::policy_failure;
use super::{Flow, Run, policy_input};
use crate::extra::{COST_LIMIT, REPAIRER, UNPRICED_TOKEN_LIMIT, UNPRICED_TOKENS, steers};
use crate::text::count;
use crate::{Event, Fact, Outcome, RunState, Status, Step, codes};

/// What the budget policies said on letting a repairer be asked. They are asked again after a resume.
#[derive(Default)]
pub(super) struct Allowance {
    /// The most that the step may cost.
    pub cost_usd: Option<f64>,
    /// The most tokens that it may use if no dollars are counted for them.
    pub unpriced_tokens: Option<u64>,
    /// The first pick.
    pub repairer: Option<String>,
    /// Their other facts.
    pub extra: Vec<Fact>,
}

/// What the budgets said to one question.
struct Round {
    stop: Option<Outcome>,
    allowance: Allowance,
    /// Whether one picked another repairer than the one that stands.
    is_contested: bool,
}

impl Run {
    /// Stops the run, or sets the time by which `step` must end, what it may cost and who is asked.
    pub(super) fn ask_budget(&mut self, step: Step) -> Flow {
        let mut round = self.ask_each_budget(step, None)?;
        // One budget may find a repairer stuck while another, with more patience, still picks it. A later repairer
        // then gets its turn, if no budget stops it or picks another.
        if round.stop.as_ref().is_some_and(|stop| stop.status == Status::Stalled) {
            for later in self.repairers_after(round.allowance.repairer.as_deref(), step) {
                let next = self.ask_each_budget(step, Some(later))?;
                if next.stop.is_none() && !next.is_contested {
                    round = next;
                    break;
                }
            }
        }
        let Round { stop, allowance, .. } = round;
        let known = &self.state.budget_extra;
        if allowance.extra.iter().any(|fact| !known.contains(fact)) {
            self.emit(Event::BudgetNoted { extra: allowance.extra.clone() })?;
        }
        if step.asks_a_repairer() {
            self.allowance = allowance;
        }
        stop.map_or(Ok(()), Err)
    }

    /// `picked` stands as if a budget before the first had picked it.
    fn ask_each_budget(&mut self, step: Step, picked: Option<String>) -> Flow<Round> {
        self.world.cancel.check()?;
        let mut left_ms = time_under_ceiling(&self.state, self.stopwatch.elapsed_ms(), step)?;
        let facts = policy_input::run(&self.state, &self.world.redactor);
        let mut request = request(&self.state, facts.clone(), self.stopwatch.elapsed_ms(), step);
        let mut stop: Option<Outcome> = None;
        let mut dollars: Vec<f64> = Vec::new();
        request.extra.extend(picked.iter().map(|name| policy_input::fact(REPAIRER, name)));
        let (mut allowance, mut is_contested) =
            (Allowance { repairer: picked, ..Allowance::default() }, false);
        let offered = context::encode(&self.repairers_on_offer(step));
        let sources = Sources::from([(context::REPAIRERS.to_owned(), offered)]);
        for policy in self.world.policies.budgets.clone() {
            request.run = policy.view_of(&facts);
            let decision = self.ask_policy(&policy, step, &request, &sources)?;
            left_ms = left_ms.min(decision.time_limit_ms.unwrap_or(u64::MAX));
            // At once, since the time that one budget allows also bounds the call to the next.
            self.stopwatch.set_deadline(left_ms);
            let limits = decision.extra.iter().filter(|fact| fact.key == COST_LIMIT);
            dollars.extend(limits.filter_map(|fact| fact.value.parse::<f64>().ok()));
            let limits = decision.extra.iter().filter(|fact| fact.key == UNPRICED_TOKEN_LIMIT);
            let tokens = limits.filter_map(|fact| fact.value.parse().ok());
            allowance.unpriced_tokens = tokens.chain(allowance.unpriced_tokens).min();
            let others = decision.extra.iter().filter(|fact| !steers(fact));
            // Under one key, the word of the earlier policy stands.
            allowance.extra = Fact::updated(&Fact::accept(others, &self.world.redactor), &allowance.extra);
            let pick = self.pick_in(&decision, step);
            let pick = pick.map_err(|why| policy_failure(format!("budget `{}` {why}", policy.info.name)))?;
            is_contested |= pick.is_some() && allowance.repairer.is_some() && pick != allowance.repairer;
            if let (None, Some(name)) = (&allowance.repairer, pick) {
                request.extra.push(policy_input::fact(REPAIRER, &name));
                allowance.repairer = Some(name);
            }
            let (status, code) = match decision.action {
                wit::BudgetAction::Proceed => continue,
                wit::BudgetAction::Exhausted => (Status::Exhausted, codes::BUDGET),
                wit::BudgetAction::Stalled => (Status::Stalled, codes::STALLED),
            };
            stop.get_or_insert(Outcome::because(status, code, crate::text::clip(&decision.reason, 1000)));
        }
        self.stopwatch.set_deadline(left_ms);
        allowance.cost_usd = dollars.into_iter().filter(|usd| usd.is_finite()).reduce(f64::min);
        Ok(Round { stop, allowance, is_contested })
    }
}

fn time_under_ceiling(state: &RunState, elapsed_ms: u64, step: Step) -> Flow<u64> {
    let ceiling = &state.task.ceiling;
    let reached = |what: String| {
        Err(Outcome::because(
            Status::Exhausted,
            codes::CEILING,
            format!("the hard ceiling of {what} is reached"),
        ))
    };
    if matches!(step, Step::Repair | Step::Draft) && state.attempts_made() >= ceiling.iterations {
        return reached(format!("{} iterations", ceiling.iterations));
    }
    if let (Some(spent), Some(most)) = (state.cost.usd, ceiling.cost_usd)
        && step.asks_a_repairer()
        && spent >= most
    {
        return reached(format!("${most:.2}"));
    }
    if let Some(most) = ceiling.unpriced_tokens()
        && step.asks_a_repairer()
        && state.unpriced_tokens >= most
    {
        return reached(format!("{most} tokens for which no dollars are counted"));
    }
    match ceiling.minutes.saturating_mul(60_000).saturating_sub(elapsed_ms) {
        0 => reached(format!("{} minutes", ceiling.minutes)),
        left => Ok(left),
    }
}

fn request(state: &RunState, run: wit::Run, elapsed_ms: u64, step: Step) -> wit::BudgetRequest {
    let (budget, baseline) = (&state.task.contract.budget, state.baseline.as_ref());
    let mut attempts = policy_input::attempts(state);
    // A person chose to go on, so these must not look like a stall again.
    for attempt in attempts.iter_mut().take(state.stall_forgiven) {
        attempt.failure_fingerprint.push_str(&format!("-{}", attempt.iteration));
        attempt.diff_fingerprint.push_str(&format!("-{}", attempt.iteration));
    }
    // Comparing a second fix with the first takes about as long as proving it.
    let will_compare = state.has_several_candidates() && !state.proven_candidates().is_empty();
    let unpriced = Some(state.unpriced_tokens).filter(|tokens| *tokens > 0);
    wit::BudgetRequest {
        run,
        step: step.as_str().to_owned(),
        allowance: wit::Allowance {
            max_iterations: budget.max_iterations,
            max_wall_time_ms: budget.max_wall_time_ms(),
            max_cost_usd: budget.max_cost_usd,
            max_tokens: budget.max_tokens,
            max_gate_runs: budget.max_gate_runs,
        },
        spent: wit::Spending {
            elapsed_ms,
            gate_runs: count(state.gate_runs()),
            tokens: state.cost.tokens,
            cost_usd: state.cost.usd,
        },
        baseline_failing: baseline.map_or(0, |baseline| baseline.failing_count),
        baseline_fingerprint: baseline
            .map(|b| policy_input::fingerprint(state, &b.fingerprint, Some(b.failing_run)))
            .unwrap_or_default(),
        proof_estimate_ms: proof_estimate_ms(state).saturating_mul(if will_compare { 2 } else { 1 }),
        attempts,
        extra: Vec::from_iter(unpriced.map(|tokens| policy_input::fact(UNPRICED_TOKENS, tokens.to_string()))),
    }
}

/// Every gate for the candidate and for its trimmed form, the repeats, and a few probes.
pub(super) fn proof_estimate_ms(state: &RunState) -> u64 {
    const PROBES: u32 = 3;
    let Some(baseline) = &state.baseline else { return 0 };
    let took = |gate: &crate::Gate| {
        // A run that hung says nothing about how long a mended one takes.
        let before = state.runs.iter().filter(|record| record.iteration == 0);
        let ended = before.filter(|record| record.gate == gate.name() && record.run.limit.is_none());
        let times = if gate.is_target() { baseline.required_passes + PROBES } else { 2 };
        ended.map(|record| record.run.duration_ms).min().unwrap_or(0).saturating_mul(times.into())
    };
    state.gates().iter().map(took).fold(0, u64::saturating_add)
}
