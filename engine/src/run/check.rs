//! Checking a candidate: scope and tampering, then every gate, against the baseline and the checkpoint.

use std::collections::{BTreeMap, BTreeSet};

use super::gates::Tree;
use super::{Flow, Run};
use crate::proof::{Comparison, WHOLE, outcomes};
use crate::text::{count, digest, name_some, plural};
use crate::{
    Attempt, Change, Event, Finding, Gate, GateRun, Judgement, Purpose, Step, TestKind, TestOutcome, Trigger,
    Verdict,
};

/// Each gate that ran on a tree, with its results held against the baseline's.
pub(super) type Checked = Vec<(Gate, Comparison)>;

pub(super) fn fingerprint_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    digest(names.into_iter().map(|name| format!("{}\n", name.as_ref())).collect::<String>().as_bytes())
}

/// How one gate's results differ from the checkpoint's.
#[derive(Default)]
struct Movement {
    cleared: usize,
    undone: Vec<String>,
}

impl Run {
    pub(super) fn judge_open_attempt(&mut self) -> Flow {
        let Some(attempt) = self.state.open_attempt().cloned() else { return Ok(()) };
        self.step(Step::Check, attempt.iteration)?;
        self.review_reply(&attempt)?;
        let mut judgement = self.check(&attempt)?;
        while self.measure_again(&judgement)? {
            judgement = self.check(&attempt)?;
        }
        Ok(self.emit(Event::Judged { iteration: attempt.iteration, judgement: Box::new(judgement) })?)
    }

    fn check(&mut self, attempt: &Attempt) -> Flow<Judgement> {
        let candidate = Tree::from(self.load(&attempt.change)?);
        if candidate.digest == self.checkpoint_change()?.digest() {
            let said = attempt
                .reply
                .remarks
                .as_ref()
                .map(|remarks| format!("; the repairer said: {}", crate::text::clip(remarks, 600)));
            return self.not_run(
                Verdict::Unchanged,
                vec![Finding::blocker("unchanged", format!("nothing changed{}", said.unwrap_or_default()))],
            );
        }
        let objections = self.scope.objections(&candidate.change);
        if !objections.is_empty() {
            return self.not_run(Verdict::Refused, objections);
        }
        let mut allowed = self.allowed(self.static_triggers(&candidate.change)?)?;
        let fired = self.triggers_before_running(&candidate.change)?;
        self.allowed(fired)?;

        self.allow(Step::Check)?;
        let (checked, progress, undone) = self.run_gates(&candidate)?;
        let mut judgement = self.tally(&checked);
        let strict = self.state.task.contract.proof.strict;
        let lost: BTreeSet<&String> = checked.iter().flat_map(|(_, found)| &found.lost).collect();
        let edits_tests = !self.split(&candidate.change)?.tests.is_empty();
        let holds =
            checked.iter().all(|(_, found)| found.holds() && (!strict || found.old_failures.is_empty()));
        let mut regressed = checked.iter().any(|(_, found)| !found.broken.is_empty());
        if !lost.is_empty() {
            let reason = format!(
                "{} that had passed gone or skipped: {}",
                plural(lost.len(), "test"),
                name_some(lost)
            );
            let may_lose = edits_tests && self.state.allows(Trigger::TEST_WEAKENED);
            if holds && edits_tests {
                allowed.extend(self.allowed(vec![Trigger::new(Trigger::TEST_WEAKENED, reason)])?);
            } else if !regressed && !may_lose {
                judgement.findings.push(Finding::blocker("regression", reason).on(3));
                regressed = true;
            }
        }
        if holds && !regressed {
            allowed.extend(self.allowed(self.altered_tests(&checked))?);
            return self.prove(&candidate, &checked, judgement, allowed);
        }

        if !undone.is_empty() {
            let message = format!(
                "{} that passed at the checkpoint now failing: {}",
                plural(undone.len(), "test"),
                name_some(&undone)
            );
            judgement.findings.insert(0, Finding::blocker("regression", message).on(3));
        }
        let is_known = checked.iter().all(|(_, found)| found.unreached.is_empty());
        judgement.verdict = match (regressed || !undone.is_empty(), progress && is_known) {
            (true, _) => Verdict::Regressed,
            (false, true) => Verdict::Checkpoint,
            (false, false) => Verdict::NoProgress,
        };
        self.explain(&candidate, judgement.failing_run)?;
        Ok(judgement)
    }

    /// Runs the gates in order until the verdict is plain. Also says whether a failure was cleared, and which
    /// of the checkpoint's gains were undone.
    fn run_gates(&mut self, candidate: &Tree) -> Flow<(Checked, bool, Vec<String>)> {
        let (mut checked, mut progress, mut undone) = (Checked::new(), false, BTreeSet::new());
        for gate in self.gates.clone() {
            let failed_cheaper =
                checked.iter().any(|(cheaper, found)| !found.holds() && cheaper.rank() < gate.rank());
            if checked.iter().any(|(_, found)| !found.broken.is_empty()) || (failed_cheaper && !progress) {
                break;
            }
            let found = self.compare(&gate, candidate, Purpose::Check)?;
            let movement = self.movement(&gate, &found)?;
            progress |= movement.cleared > 0;
            undone.extend(movement.undone);
            checked.push((gate, found));
        }
        Ok((checked, progress, undone.into_iter().collect()))
    }

    fn movement(&self, gate: &Gate, found: &Comparison) -> Flow<Movement> {
        let at_checkpoint = self.state.checkpoint().map(|attempt| self.state.checks(attempt.iteration));
        let earlier = match at_checkpoint {
            Some(records) => records.into_iter().find(|record| record.gate == gate.name()),
            None if gate.is_target() => self.state.runs.get(self.baseline()?.failing_run),
            None => self.samples(gate, &Tree::baseline()).whole().next_back(),
        };
        let (Some(earlier), run) = (earlier.map(|record| &record.run), self.result(found.record)) else {
            return Ok(Movement::default());
        };
        let (before, now): (BTreeMap<_, _>, BTreeMap<_, _>) =
            (outcomes(earlier).collect(), outcomes(run).collect());
        // One error can hide others, so their absence is progress only if no new one stands in front of them.
        let masked = run
            .failures()
            .any(|test| test.kind != TestKind::Test && !before.contains_key(test.id.as_str()))
            && !earlier.failures().all(|test| test.kind == TestKind::Build && has_no(run, TestKind::Build));
        let is_cleared = |id: &str, kind| match now.get(id) {
            Some(outcome) => *outcome == TestOutcome::Passed,
            None => {
                kind != TestKind::Test && !masked && !run.runners.is_empty()
                    || kind != TestKind::Test && run.is_green()
            }
        };
        let ledger = crate::proof::Ledger::new(&self.state, gate);
        let wanted = ledger.wanted_ids();
        let counts = |id: &str| wanted.contains(id) || !ledger.flips(id);
        let own = (before.get(WHOLE) == Some(&TestOutcome::Failed)).then_some((WHOLE, TestKind::Build));
        let failures = earlier.failures().map(|test| (test.id.as_str(), test.kind)).chain(own);
        let undone = found.unfixed.iter().chain(&found.new_failures).chain(&found.old_failures);
        let undone = undone.filter(|id| {
            *id != WHOLE && before.get(id.as_str()) == Some(&TestOutcome::Passed) && !ledger.flips(id)
        });
        Ok(Movement {
            cleared: failures.filter(|&(id, kind)| counts(id) && is_cleared(id, kind)).count(),
            undone: undone.cloned().collect(),
        })
    }

    /// The counts and findings of `checked`, with the verdict still to be set.
    pub(super) fn tally(&self, checked: &Checked) -> Judgement {
        let (mut passing, mut failing, mut findings) =
            (BTreeSet::new(), BTreeSet::new(), Vec::<Finding>::new());
        let task = &self.state.task;
        for (gate, found) in checked {
            let record = &self.state.runs[found.record];
            // The suite holds the target's tests too, and they need not be named twice.
            let mut news = found.clone();
            news.unfixed.retain(|id| !failing.contains(id.as_str()));
            news.unrun.retain(|id| !failing.contains(id.as_str()));
            findings.extend(news.findings(gate, record, &task.folder, task.contract.proof.strict));
            passing.extend(record.run.tests.iter().filter(|test| test.passed()).map(|test| test.id.as_str()));
            failing.extend(found.failing().map(|id| if id == WHOLE { gate.name() } else { id.as_str() }));
        }
        let worst = checked
            .iter()
            .find(|(_, found)| !found.broken.is_empty())
            .or_else(|| checked.iter().find(|(_, found)| !found.holds()));
        Judgement {
            verdict: Verdict::Refused,
            findings,
            evidence: Vec::new(),
            passing: count(passing.difference(&failing).count()),
            failing: count(failing.len()),
            fingerprint: fingerprint_of(failing),
            failing_run: worst.map(|(_, found)| found.record),
            proof: None,
        }
    }

    /// A judgement of a candidate that no gate saw: the failures are still the checkpoint's.
    fn not_run(&self, verdict: Verdict, findings: Vec<Finding>) -> Flow<Judgement> {
        let baseline = self.baseline()?;
        let standing =
            self.state.checkpoint().and_then(|attempt| attempt.judgement.clone()).unwrap_or_else(|| {
                Judgement {
                    verdict,
                    findings: Vec::new(),
                    evidence: Vec::new(),
                    passing: baseline.passing_count,
                    failing: baseline.failing_count,
                    fingerprint: baseline.fingerprint.clone(),
                    failing_run: Some(baseline.failing_run),
                    proof: None,
                }
            });
        Ok(Judgement { verdict, findings, ..standing })
    }

    /// Classifies a candidate's failure. If the environment is to blame, that is for a person and costs no attempt.
    fn explain(&mut self, candidate: &Tree, failing_run: Option<usize>) -> Flow {
        let Some(id) = failing_run.filter(|&id| !self.result(id).is_green()) else { return Ok(()) };
        let diagnosis = self.diagnose(id)?;
        let on_baseline = self.samples(self.gate_of(Some(id)), &Tree::baseline());
        let was_missing = on_baseline.whole().any(|record| record.run.found_no_command());
        if self.result(id).denial.is_some() || (was_missing && self.result(id).found_no_command()) {
            self.review_diagnosis(&diagnosis)?;
        } else if diagnosis.nature == "environment" {
            // It may lack a package that the change adds, which only a person can let in.
            let fired = self.review_change(Step::Check, &candidate.change)?;
            self.allowed(fired)?;
        }
        Ok(())
    }

    /// Where running `change` can have effects that no revert undoes, the triggers have to see it first.
    pub(super) fn triggers_before_running(&mut self, change: &Change) -> Flow<Vec<Trigger>> {
        let mut commands = self.gates.iter().chain(&self.state.task.contract.setup);
        if commands.any(|gate| gate.grants.reaches_outside()) {
            self.review_change(Step::Repair, change)
        } else {
            Ok(Vec::new())
        }
    }

    /// What the next attempt starts from: the best attempt so far, or else the frozen tests, or else nothing.
    pub(super) fn checkpoint_change(&self) -> Flow<Change> {
        let best = self.state.checkpoint().or(self.state.tests.as_ref());
        Ok(best.map(|attempt| self.load(&attempt.change)).transpose()?.unwrap_or_default())
    }
}

fn has_no(run: &GateRun, kind: TestKind) -> bool {
    run.failures().all(|test| test.kind != kind)
}
