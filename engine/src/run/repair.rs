//! One attempt: what the repairer is told, and taking its answer.

use super::bench::RunBench;
use super::{Flow, Run};
use crate::text::{clip, excerpt_around};
use crate::{Attempt, EarlierAttempt, Fault, Proposal, Record, RepairRequest, Stage, Step, prompt};

const OUTPUT_BYTES: usize = 12_000;
const DIFF_BYTES: usize = 2_500;
const FAILING_TESTS: usize = 200;
const EARLIER_ATTEMPTS: usize = 5;

impl Run {
    /// The budget has allowed it.
    pub(super) fn repair(&mut self) -> Flow {
        let (step, iteration) = (self.attempt_step(), self.next_iteration());
        let stage = if step == Step::Draft { Stage::Draft } else { Stage::Repair };
        self.step(step, iteration)?;
        let proposal = self.ask_repairer(stage, iteration)?;
        self.record(stage, iteration, proposal)
    }

    /// The repairer's answer, with its change made one against the baseline.
    pub(super) fn ask_repairer(&mut self, stage: Stage, iteration: u32) -> Flow<Proposal> {
        let repairer = self
            .world
            .repairer
            .clone()
            .ok_or_else(|| Fault::invalid("no-repairer", "this run needs a repairer"))?;
        let (request, checkpoint) = (self.request(stage, iteration)?, self.checkpoint_change()?);
        let mut bench = RunBench::new(self, &checkpoint, &request.failing_tests);
        let answer = repairer.repair(&request, &mut bench);
        bench.finish()?;
        let mut proposal = answer.map_err(|mut fault| {
            self.world.redactor.scrub(&mut fault.message);
            fault
        })?;
        // A repairer may echo its prompt, or copy the example in it.
        let reply = &mut proposal.reply;
        for said in [&mut reply.root_cause, &mut reply.hypothesis, &mut reply.fix_summary] {
            said.take_if(|text| prompt::is_example(text));
        }
        // What the repairer says was there before counts for nothing: the proof reads both sides of the diff.
        let mut change = checkpoint;
        for (path, file) in proposal.change.files() {
            mendgate_diff::check_path(path).map_err(|problem| {
                Fault::new("repairer", format!("the repairer changed `{path}`: {problem}"))
            })?;
            change.set(path, self.world.workspace.read(path)?, file.after.clone());
        }
        proposal.change = change;
        Ok(proposal)
    }

    fn request(&self, stage: Stage, iteration: u32) -> Result<RepairRequest, Fault> {
        let (task, redact) =
            (&self.state.task, |text: String| self.world.redactor.redact(&text).into_owned());
        let contract = &task.contract;
        let caps = [contract.budget.max_cost_usd, task.ceiling.cost_usd].into_iter().flatten();
        let dollars_left =
            caps.map(|most| most - self.state.cost.usd.unwrap_or(0.0)).chain(self.cost_limit_usd);
        let left_ms = self.deadline_ms.saturating_sub(self.elapsed_ms());
        let judged = self.state.attempts.iter().filter(|attempt| attempt.judgement.is_some());
        let mut earlier: Vec<EarlierAttempt> = judged
            .rev()
            .take(EARLIER_ATTEMPTS)
            .map(|attempt| self.recall(attempt))
            .collect::<Result<_, _>>()?;
        earlier.reverse();
        let mut request = RepairRequest {
            schema: Record::SCHEMA,
            stage,
            iteration,
            objective: redact(task.objective()),
            folder: task.folder.clone(),
            target: redact(self.target.run.to_string()),
            gates: self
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
            declined: self
                .state
                .declined
                .iter()
                .filter(|(at, _)| *at == stage)
                .map(|(_, reason)| reason.clone())
                .collect(),
            spec: task.spec.clone().map(redact),
            plan: self.state.design_plan().cloned(),
            time_limit_ms: contract
                .repairer
                .timeout
                .map_or(left_ms, |seconds| seconds.saturating_mul(1000).min(left_ms)),
            cost_limit_usd: dollars_left.reduce(f64::min).map(|left| left.max(0.0)),
            ..RepairRequest::default()
        };
        if let Some(id) = self.failure_to_mend() {
            request.diagnosis = self.state.diagnoses.get(&id).cloned();
            let evidence = request.diagnosis.as_ref().map_or(&[][..], |diagnosis| &diagnosis.evidence);
            request.output = excerpt_around(&self.output(id)?, OUTPUT_BYTES, evidence);
            request.failing_command = self.command(id);
            request.failing_tests = self.result(id).failures().take(FAILING_TESTS).cloned().collect();
            request.duration_ms = self.result(id).duration_ms;
        }
        request.prompt = prompt::repair(&request, task.prompt_template.as_deref());
        Ok(request)
    }

    /// The run that shows what fails on the tree that the next attempt starts from.
    pub(super) fn failure_to_mend(&self) -> Option<usize> {
        let at_checkpoint =
            self.state.checkpoint().and_then(|attempt| attempt.judgement.as_ref()?.failing_run);
        at_checkpoint.or(self.state.baseline.as_ref().map(|baseline| baseline.failing_run))
    }

    fn recall(&self, attempt: &Attempt) -> Result<EarlierAttempt, Fault> {
        const REASONS: usize = 5;
        let judgement = attempt.judgement.as_ref();
        let diff = self.world.redactor.redact_change(&self.load(&attempt.change)?).to_patch();
        let findings = judgement.iter().flat_map(|judgement| &judgement.findings);
        let reasons =
            findings.filter(|finding| finding.blocking || finding.code == "unneeded-hunk").take(REASONS);
        let mut reasons: Vec<String> = reasons.map(|finding| clip(&finding.to_string(), 600)).collect();
        let diagnosis = judgement.and_then(|judgement| self.state.diagnoses.get(&judgement.failing_run?));
        reasons.extend(
            diagnosis
                .filter(|_| judgement.is_some_and(|j| j.verdict == crate::Verdict::Regressed))
                .map(|d| d.summary.clone()),
        );
        Ok(EarlierAttempt {
            iteration: attempt.iteration,
            verdict: judgement.map_or(crate::Verdict::Refused, |judgement| judgement.verdict),
            root_cause: attempt.reply.root_cause.clone(),
            diff: clip(&String::from_utf8_lossy(&diff), DIFF_BYTES),
            reasons,
        })
    }
}
