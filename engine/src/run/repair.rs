//! One attempt: what the repairer is told, and taking its answer.

use std::sync::Arc;

use super::bench::RunBench;
use super::{Flow, Run};
use crate::text::{clip, count, excerpt_around};
use crate::{
    Attempt, Change, EarlierAttempt, Fact, Fault, Finding, Proposal, Reading, Record, RepairRequest,
    Repairer, Stage, codes, prompt,
};

const OUTPUT_BYTES: usize = 12_000;
const DIFF_BYTES: usize = 2_500;
const FAILING_TESTS: usize = 200;
const EARLIER_ATTEMPTS: usize = 5;

impl Run {
    /// The budget has allowed it.
    pub(super) fn repair(&mut self) -> Flow {
        let (stage, iteration) = (self.state.attempt_stage(), self.state.next_iteration());
        self.step(self.state.attempt_step(), iteration)?;
        match self.try_repairer(stage, count(self.state.attempts.len()) + 1)? {
            Ok(proposal) => self.record(stage, iteration, proposal),
            Err(fault) => self.repairer_failed(fault),
        }
    }

    /// The repairer's answer, with its change made one against the baseline.
    pub(super) fn ask_repairer(&mut self, stage: Stage, iteration: u32) -> Flow<Proposal> {
        Ok(self.try_repairer(stage, iteration)??)
    }

    pub(super) fn repairer(&self) -> Result<Arc<dyn Repairer>, Fault> {
        self.world
            .repairer
            .clone()
            .ok_or_else(|| Fault::invalid(codes::NO_REPAIRER, "this run needs a repairer"))
    }

    /// The inner fault is the repairer's own.
    fn try_repairer(&mut self, stage: Stage, iteration: u32) -> Flow<Result<Proposal, Fault>> {
        let repairer = self.repairer()?;
        let request = request(self, stage, iteration, self.state.candidate())?;
        let checkpoint = self.state.starting_point(&*self.world.store)?;
        let mut bench = RunBench::new(self, &checkpoint, &request.failing_tests);
        let answer = repairer.repair(&request, &mut bench);
        bench.finish()?;
        Ok(answer.and_then(|proposal| self.take_answer(&request, checkpoint, proposal)))
    }

    /// Takes in the answer to `request`: its change is made one against the baseline, and its tokens are priced.
    pub(super) fn take_answer(
        &self,
        request: &RepairRequest,
        checkpoint: Change,
        mut proposal: Proposal,
    ) -> Result<Proposal, Fault> {
        if let Some(price) = self.state.task.contract.each_repairer()[request.repairer].price {
            proposal.cost = price.applied_to(proposal.cost);
        }
        // A repairer may echo its prompt, or copy the example in it.
        let reply = &mut proposal.reply;
        for said in [&mut reply.root_cause, &mut reply.hypothesis, &mut reply.fix_summary] {
            said.take_if(|text| prompt::is_example(text));
        }
        proposal.change = self.project.on_top_of(checkpoint, &proposal.change).map_err(|fault| {
            Fault::new(if fault.bad_input { codes::REPAIRER } else { &fault.code }, &fault.message)
        })?;
        Ok(proposal)
    }
}

pub(super) fn request(
    run: &Run,
    stage: Stage,
    iteration: u32,
    candidate: u32,
) -> Result<RepairRequest, Fault> {
    let (task, redact) = (&run.state.task, |text: String| run.world.redactor.redact(&text).into_owned());
    let contract = &task.contract;
    let caps = [contract.budget.max_cost_usd, task.ceiling.cost_usd].into_iter().flatten();
    let dollars_left =
        caps.map(|most| most - run.state.cost.usd.unwrap_or(0.0)).chain(run.allowance.cost_usd);
    let under_ceiling =
        task.ceiling.unpriced_tokens().map(|most| most.saturating_sub(run.state.unpriced_tokens));
    let left_ms = run.stopwatch.left_ms();
    let judged = run.state.attempts.iter().filter(|attempt| attempt.judgement.is_some());
    let mut earlier: Vec<EarlierAttempt> =
        judged.rev().take(EARLIER_ATTEMPTS).map(|attempt| recall(run, attempt)).collect::<Result<_, _>>()?;
    earlier.reverse();
    let (repairer, state) = (run.repairer_at_work(candidate), &run.state);
    let allowed = state.allowed_on_the_way().into_iter();
    let mut request = RepairRequest {
        schema: Record::SCHEMA,
        stage,
        iteration,
        candidate,
        candidates: run.state.candidate_count(),
        repairer,
        budget_extra: run.allowance.extra.clone(),
        trigger_extra: allowed.fold(Vec::new(), |known, trigger| Fact::updated(&known, &trigger.extra)),
        objective: redact(task.objective()),
        folder: task.folder.clone(),
        target: redact(run.target.run.to_string()),
        gates: run
            .gates
            .iter()
            .filter(|gate| !gate.is_target())
            .map(|gate| redact(gate.run.to_string()))
            .collect(),
        mutable_scope: contract.mutable_scope.clone(),
        protected_scope: contract.protected_scope.clone(),
        context_sources: contract.context_sources.clone(),
        conditions: contract.conditions().cloned().collect(),
        earlier,
        declined: run
            .state
            .declined
            .iter()
            .filter(|(at, _)| *at == stage)
            .map(|(_, reason)| reason.clone())
            .collect(),
        spec: task.spec.clone().map(redact),
        issue: task.issue.clone().map(redact),
        plan: run.state.design_plan().cloned(),
        time_limit_ms: contract.each_repairer()[repairer]
            .timeout
            .map_or(left_ms, |seconds| seconds.saturating_mul(1000).min(left_ms)),
        cost_limit_usd: dollars_left.reduce(f64::min).map(|left| left.max(0.0)),
        token_limit: contract.budget.max_tokens.map(|most| most.saturating_sub(state.cost.tokens)),
        unpriced_token_limit: under_ceiling.into_iter().chain(run.allowance.unpriced_tokens).min(),
        ..RepairRequest::default()
    };
    if let Some(id) = run.state.failure_to_mend() {
        request.diagnosis = run.state.diagnoses.get(&id).cloned();
        let evidence = request.diagnosis.as_ref().map_or(&[][..], |diagnosis| &diagnosis.evidence);
        request.output = excerpt_around(&run.state.output(id, &*run.world.store)?, OUTPUT_BYTES, evidence);
        request.failing_command = redact(run.history().gate_of(id).run.to_string());
        request.failing_tests = run.history().result(id).failures().take(FAILING_TESTS).cloned().collect();
        request.reading = run.history().result(id).read_failures().map(|reading| Reading {
            tests: reading.failures().take(FAILING_TESTS).cloned().collect(),
            ..reading.clone()
        });
        request.duration_ms = run.history().result(id).duration_ms;
    }
    request.prompt = prompt::repair(&request, task.template_for(repairer));
    Ok(request)
}

/// A person's reason is told whole.
fn in_short(finding: &Finding) -> String {
    if finding.code == codes::REJECTED_BY_PERSON {
        finding.to_string()
    } else {
        clip(&finding.to_string(), 600)
    }
}

fn recall(run: &Run, attempt: &Attempt) -> Result<EarlierAttempt, Fault> {
    const REASONS: usize = 5;
    const ON_HUNKS: [&str; 2] = [codes::UNNEEDED_HUNK, codes::UNTESTED_HUNK];
    let judgement = attempt.judgement.as_ref();
    let diff = run.world.redactor.redact_change(&attempt.change.load(&*run.world.store)?).to_patch();
    let findings = judgement.iter().flat_map(|judgement| &judgement.findings);
    let reasons = findings
        .filter(|finding| finding.blocking || ON_HUNKS.contains(&finding.code.as_str()))
        .take(REASONS);
    let mut reasons: Vec<String> = reasons.map(in_short).collect();
    let diagnosis = judgement.and_then(|judgement| run.state.diagnoses.get(&judgement.failing_run?));
    reasons.extend(
        diagnosis
            .filter(|_| judgement.is_some_and(|j| j.verdict == crate::Verdict::Regressed))
            .map(|d| d.summary.clone()),
    );
    Ok(EarlierAttempt {
        iteration: count(run.state.attempts.iter().filter(|own| own.iteration <= attempt.iteration).count()),
        verdict: judgement.map_or(crate::Verdict::Refused, |judgement| judgement.verdict),
        root_cause: attempt.reply.root_cause.clone(),
        diff: clip(&String::from_utf8_lossy(&diff), DIFF_BYTES),
        reasons,
    })
}
