//! Asking whether a step may be taken: the hard ceiling, then each budget policy.

use mendgate_policy as wit;
use mendgate_runtime::Sources;

use super::{Flow, Run};
use crate::text::count;
use crate::{Mode, Outcome, Status, Step};

/// The extra fact in which a policy says how many dollars the step may cost.
const COST_LIMIT: &str = "cost-limit-usd";

impl Run {
    /// Stops the run, or sets the time by which `step` must end and what it may cost.
    pub(super) fn allow(&mut self, step: Step) -> Flow {
        self.stop_if_cancelled()?;
        let mut left_ms = self.time_under_ceiling(step)?;
        let request = self.budget_request(step);
        let mut stop: Option<Outcome> = None;
        let mut dollars: Vec<f64> = Vec::new();
        for policy in self.world.policies.budgets.clone() {
            let answer = policy.decider.decide(&request, &Sources::new());
            let summary = |decision: &wit::BudgetDecision| {
                format!("{:?}: {}", decision.action, decision.reason).to_lowercase()
            };
            let decision = self.note_answer(&policy, step, &request, &Sources::new(), answer, summary)?;
            left_ms = left_ms.min(decision.time_limit_ms.unwrap_or(u64::MAX));
            let limits = decision.extra.iter().filter(|fact| fact.key == COST_LIMIT);
            dollars.extend(limits.filter_map(|fact| fact.value.parse::<f64>().ok()));
            let (status, code) = match decision.action {
                wit::BudgetAction::Proceed => continue,
                wit::BudgetAction::Exhausted => (Status::Exhausted, "budget"),
                wit::BudgetAction::Stalled => (Status::Stalled, "stalled"),
            };
            stop.get_or_insert(Outcome::because(status, code, crate::text::clip(&decision.reason, 1000)));
        }
        self.deadline_ms = self.elapsed_ms().saturating_add(left_ms);
        self.cost_limit_usd = dollars.into_iter().filter(|usd| usd.is_finite()).reduce(f64::min);
        stop.map_or(Ok(()), Err)
    }

    pub(super) fn allow_attempt(&mut self) -> Flow {
        self.allow(self.attempt_step())
    }

    pub(super) fn attempt_step(&self) -> Step {
        if self.state.task.mode == Mode::Generate && self.state.attempts.is_empty() {
            Step::Draft
        } else {
            Step::Repair
        }
    }

    fn time_under_ceiling(&self, step: Step) -> Flow<u64> {
        let ceiling = &self.state.task.ceiling;
        let reached = |what: String| {
            Err(Outcome::because(
                Status::Exhausted,
                "ceiling",
                format!("the hard ceiling of {what} is reached"),
            ))
        };
        if matches!(step, Step::Repair | Step::Draft)
            && count(self.state.attempts.len()) >= ceiling.iterations
        {
            return reached(format!("{} iterations", ceiling.iterations));
        }
        if let (Some(spent), Some(most)) = (self.state.cost.usd, ceiling.cost_usd)
            && matches!(step, Step::Repair | Step::Draft | Step::Plan | Step::Tests)
            && spent >= most
        {
            return reached(format!("${most:.2}"));
        }
        match ceiling.minutes.saturating_mul(60_000).saturating_sub(self.elapsed_ms()) {
            0 => reached(format!("{} minutes", ceiling.minutes)),
            left => Ok(left),
        }
    }

    fn budget_request(&self, step: Step) -> wit::BudgetRequest {
        let (budget, baseline) = (&self.state.task.contract.budget, self.state.baseline.as_ref());
        let mut attempts = self.attempts_so_far();
        // A person chose to go on, so these must not look like a stall again.
        for attempt in attempts.iter_mut().take(self.state.stall_forgiven) {
            attempt.failure_fingerprint.push_str(&format!("-{}", attempt.iteration));
            attempt.diff_fingerprint.push_str(&format!("-{}", attempt.iteration));
        }
        wit::BudgetRequest {
            run: self.run_facts(),
            step: step.as_str().to_owned(),
            allowance: wit::Allowance {
                max_iterations: budget.max_iterations,
                max_wall_time_ms: budget.max_wall_time_minutes.map(|minutes| (minutes * 60_000.0) as u64),
                max_cost_usd: budget.max_cost_usd,
                max_tokens: budget.max_tokens,
                max_gate_runs: budget.max_gate_runs,
            },
            spent: wit::Spending {
                elapsed_ms: self.elapsed_ms(),
                gate_runs: count(self.state.runs.len()),
                tokens: self.state.cost.tokens,
                cost_usd: self.state.cost.usd,
            },
            baseline_failing: baseline.map_or(0, |baseline| baseline.failing_count),
            baseline_fingerprint: baseline
                .map(|b| self.fingerprint(&b.fingerprint, Some(b.failing_run)))
                .unwrap_or_default(),
            proof_estimate_ms: self.proof_estimate_ms(),
            attempts,
            extra: Vec::new(),
        }
    }

    /// Every gate for the candidate and for its trimmed form, the repeats, and a few probes.
    fn proof_estimate_ms(&self) -> u64 {
        const PROBES: u32 = 3;
        let Some(baseline) = &self.state.baseline else { return 0 };
        let took = |gate: &crate::Gate| {
            // A run that hung says nothing about how long a mended one takes.
            let before = self.state.runs.iter().take_while(|record| record.iteration == 0);
            let ended = before.filter(|record| record.gate == gate.name() && record.run.limit.is_none());
            let times = if gate.is_target() { baseline.required_passes + PROBES } else { 2 };
            ended.map(|record| record.run.duration_ms).min().unwrap_or(0).saturating_mul(times.into())
        };
        self.gates.iter().map(took).fold(0, u64::saturating_add)
    }
}
