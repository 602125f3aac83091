//! The step that judges an attempt: it supplies what the checks need, and records their ruling.

use super::reader::{self, Reader};
use super::{Flow, Run};
use crate::proof::{Need, Proven, Prover, Ruling, Tree};
use crate::text::{clip, digest_of_lines};
use crate::{
    Attempt, Event, Finding, Judgement, Proof, Record, Review, ReviewRequest, Step, StoredChange, Verdict,
    codes, prompt,
};

impl Run {
    pub(super) fn judge_open_attempt(&mut self) -> Flow {
        let Some(attempt) = self.state.open_attempt().cloned() else { return Ok(()) };
        self.step(Step::Check, attempt.iteration)?;
        let mut judgement = match self.state.rejection_of_open_attempt(&*self.world.store) {
            Some(rejection) => {
                Prover::turned_down(&self.state, self.state.reproduced()?, rejection.finding())
            }
            None => self.judge_by_the_proof(&attempt)?,
        };
        self.parses = Default::default();
        // The proof stays exact, since the audit makes it again and compares.
        let proof = judgement.proof.take();
        self.world.redactor.redact_fields(&mut judgement)?;
        judgement.proof = proof;
        Ok(self.emit(Event::Judged { iteration: attempt.iteration, judgement: Box::new(judgement) })?)
    }

    fn judge_by_the_proof(&mut self, attempt: &Attempt) -> Flow<Judgement> {
        self.hand_off_reply(attempt)?;
        let mut judgement = self.prove(attempt)?;
        while self.measure_again(&judgement)? {
            judgement = self.prove(attempt)?;
        }
        Ok(judgement)
    }

    fn prove(&mut self, attempt: &Attempt) -> Flow<Judgement> {
        let baseline = self.state.reproduced()?.clone();
        let candidate = Tree::from(attempt.change.load(&*self.world.store)?);
        let is_unchanged = candidate.digest == self.state.starting_point(&*self.world.store)?.digest();
        if is_unchanged && baseline.has_failure() {
            let said = attempt
                .reply
                .remarks
                .as_ref()
                .map(|said| format!("; the repairer said: {}", clip(said, 600)));
            let finding =
                Finding::blocker(codes::UNCHANGED, format!("nothing changed{}", said.unwrap_or_default()));
            return Ok(Prover::unchanged(&self.state, &baseline, finding));
        }
        let reader = Reader::new(self)?;
        let mut prover = reader.begin_proof(self, candidate)?;
        let mut paid_for = None;
        loop {
            let (phase, need) = match prover.advance(self.history(), &baseline, &self.scope) {
                Ok(Ruling::Proven(proven)) => return self.accept(*proven, prover),
                Ok(Ruling::Failed(judgement)) => {
                    self.explain(&reader, &prover.candidate, &judgement)?;
                    return Ok(*judgement);
                }
                Ok(Ruling::Stops(outcome)) => return Err(outcome),
                Ok(Ruling::Shown(shown)) => {
                    let added_tests = StoredChange::save(&shown.tree.change, &*self.world.store)?;
                    self.emit(Event::Reproduced(Box::new(shown.as_baseline(&baseline, added_tests))))?;
                    return self.prove(attempt);
                }
                Err(needed) => needed,
            };
            if let Need::Experiments(_) | Need::Reach(_) = need {
                let step = phase.step();
                if self.state.step.map(|(current, _)| current) != Some(step) {
                    self.step(step, attempt.iteration)?;
                }
                // Nobody knows how many probes trimming will take, so each is asked for.
                if paid_for.replace(step) != Some(step) || step == Step::Trim {
                    self.ask_budget(step)?;
                }
            }
            self.supply(need, &reader, &mut prover)?;
        }
    }

    fn supply(&mut self, need: Need, reader: &Reader, prover: &mut Prover) -> Flow {
        let facts = &mut prover.facts;
        match need {
            Need::Experiments(batch) => {
                facts.moved = None;
                self.execute_batch(batch)?;
            }
            Need::Source(tree) => facts.set_source(&tree, reader.split(&tree.change).source.into()),
            Need::Spoiling(tree) => {
                facts.spoilings.insert(tree.digest.clone(), reader::spoil(self, &tree)?);
            }
            Need::Exposure(tree) => {
                facts.exposures.insert(tree.digest.clone(), reader.exposure(&tree.change));
            }
            Need::Reach(tree) => {
                facts.moved = None;
                facts.reaches.insert(tree.digest.clone(), self.reach_of(&tree, reader)?);
            }
            Need::Selection(tree, tests) => {
                facts.set_selection(&tree, &tests, reader::select(self, &tree, &tests)?)
            }
            Need::SkipSwitches(tree, files) => {
                facts.skip_switches.insert(tree.digest.clone(), reader.skip_switches(self, &tree, &files)?);
            }
            Need::EarlyTriggers => {
                facts.early_triggers =
                    Some(self.triggers_for_change(Step::Repair, reader, &prover.candidate.change)?);
            }
            Need::Triggers(tree) => {
                let fired = self.triggers_for_change(Step::Prove, reader, &tree.change)?;
                facts.triggers.insert(tree.digest, fired);
            }
            Need::Moved => facts.moved = Some(self.world.workspace.moved()?),
        }
        Ok(())
    }

    /// Classifies a candidate's failure. If the environment is to blame, that is for a person and costs no attempt.
    fn explain(&mut self, reader: &Reader, candidate: &Tree, judgement: &Judgement) -> Flow {
        let is_its_own =
            |id: &usize| self.state.runs[*id].iteration > 0 && !self.state.runs[*id].run.is_green();
        let Some(id) = judgement.failing_run.filter(is_its_own) else { return Ok(()) };
        let diagnosis = self.diagnose(id)?;
        if judgement.verdict == Verdict::Refused {
            return Ok(());
        }
        let history = self.history();
        let on_baseline = history.samples(history.gate_of(id), &Tree::baseline());
        let was_missing = on_baseline.whole().any(|record| record.run.found_no_command());
        if history.result(id).denial.is_some() || (was_missing && history.result(id).found_no_command()) {
            self.hand_off_diagnosis(&diagnosis)?;
        } else if diagnosis.nature == "environment" {
            // It may lack a package that the change adds, which only a person can let in.
            let fired = self.triggers_for_change(Step::Check, reader, &candidate.change)?;
            self.require_approval(fired)?;
        }
        Ok(())
    }

    /// Stores the proof, unless there is a reviewer and it objects.
    fn accept(&mut self, proven: Proven, prover: Prover) -> Flow<Judgement> {
        let Proven { mut judgement, fix, .. } = proven;
        let offered = if self.state.task.mode.caller_holds_change() { &prover.candidate } else { &fix };
        if let Some(reason) = self.ask_reviewer(offered, &judgement)? {
            let objection = Finding::blocker(codes::REVIEWER, format!("the reviewer rejected it: {reason}"));
            judgement.fingerprint = digest_of_lines([&objection.message]);
            judgement.findings.insert(0, objection);
            return Ok(Judgement { verdict: Verdict::Refused, ..judgement });
        }
        let store = &*self.world.store;
        let proof = Proof {
            fix: StoredChange::save(&fix.change, store)?,
            dropped: StoredChange::save(&fix.change.reversed().then(&prover.candidate.change), store)?,
            unneeded: proven.unneeded,
            covering_tests: proven.covering_tests,
            vacuous_tests: proven.vacuous_tests,
            allowed: proven.allowed,
            passes: proven.passes,
            checks: proven.checks,
            runs_from: self.state.fresh_from,
            facts: Some(prover.facts.save(&prover.tests, store)?),
        };
        Ok(Judgement { proof: Some(proof), ..judgement })
    }

    /// The reviewer's objection, if there is a reviewer and it has one.
    fn ask_reviewer(&mut self, offered: &Tree, judgement: &Judgement) -> Flow<Option<String>> {
        let Some(reviewer) = self.world.reviewer.clone() else { return Ok(None) };
        self.step(Step::Review, self.state.iteration())?;
        self.ask_budget(Step::Review)?;
        let (task, redactor) = (&self.state.task, &self.world.redactor);
        let mut request = ReviewRequest {
            schema: Record::SCHEMA,
            iteration: self.state.iteration(),
            objective: redactor.redact(&task.objective()).into_owned(),
            issue: task.issue.as_ref().map(|report| redactor.redact(report).into_owned()),
            conditions: task.contract.conditions().cloned().collect(),
            root_cause: self.state.attempts.last().and_then(|attempt| attempt.reply.root_cause.clone()),
            evidence: judgement
                .evidence
                .iter()
                .map(|seen| redactor.redact(&seen.text).into_owned())
                .collect(),
            diff: String::from_utf8_lossy(&redactor.redact_change(&offered.change).to_patch()).into_owned(),
            time_limit_ms: self.stopwatch.left_ms(),
            prompt: String::new(),
        };
        request.prompt = prompt::review(&request);
        Ok(match reviewer.review(&request, &offered.change)? {
            Review::Approve => None,
            Review::Reject(reason) => Some(clip(&redactor.redact(&reason), 2000)),
        })
    }
}
