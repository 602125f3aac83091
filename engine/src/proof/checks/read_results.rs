//! No reader's results speak against the change. The other checks go by exit codes where no built-in runner gives
//! results, so this one can only add objections: a test that is switched off, or that fails under a green exit code.

use std::collections::BTreeSet;

use super::{Answer, Conclusion};
use crate::proof::readings::{Readings, runs_that_count};
use crate::proof::{Case, Ledger, Need};
use crate::text::{clip, name_many, plural};
use crate::{Finding, Gate, GateRecord, Mode, Purpose, Reading, Trigger, codes};

#[derive(Default)]
struct Found {
    evidence: Vec<String>,
    findings: Vec<Finding>,
    asked: Vec<Trigger>,
    failing_run: Option<usize>,
}

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let files = &case.facts.analysis.read_files;
    let asked = files.triggers(case.history.state, &case.candidate.change);
    let mut found = Found { asked, ..Found::default() };
    for gate in case.history.gates {
        found.look_at(case, gate)?;
    }
    found.findings.extend(files.unplaced.clone());
    let mut seen = BTreeSet::new();
    found.findings.retain(|finding| seen.insert(finding.message.clone()));
    let (blockers, notes): (Vec<_>, Vec<_>) =
        found.findings.into_iter().partition(|finding| finding.blocking);
    let conclusion = match (blockers.is_empty(), found.asked.is_empty()) {
        (false, _) => Conclusion::refuses(blockers, found.failing_run),
        (true, false) => Conclusion::asks(found.asked),
        (true, true) => Answer::Holds(found.evidence).into(),
    };
    Ok(conclusion.noting(notes))
}

impl Found {
    fn look_at(&mut self, case: &Case<'_>, gate: &Gate) -> Result<(), Need> {
        let before = Readings::new(&Ledger::new(case.history.state, gate));
        let runs = runs_that_count(&case.history.samples(gate, case.candidate));
        if runs.is_empty() && before.all().next().is_some() {
            return Err(case.history.experiment(gate, case.candidate, Purpose::Check).into());
        }
        let command = clip(&gate.run.to_string(), 200);
        let known = self.findings.len() + self.asked.len();
        runs.iter().for_each(|record| self.compare(case, &command, &before, record));
        if known < self.findings.len() + self.asked.len() {
            return Ok(());
        }
        match (before.all().next(), runs.last().and_then(|record| record.run.reading.as_deref())) {
            (Some(was), Some(now)) if was.has_reader_of(now) => {
                let mended = match before.wanted.len() {
                    0 => String::new(),
                    n => format!("{} that had failed passed, and ", plural(n, "test")),
                };
                let word = now.whose_word();
                self.evidence
                    .push(format!("In `{command}`, {word}, {mended}no test that had passed is lost."));
            }
            (None, None) => {}
            (Some(only), _) | (None, Some(only)) => {
                let message = format!(
                    "the reader `{}` did not read `{command}` both with and without the change, so a test that no \
                     longer runs would not show",
                    only.policy
                );
                self.findings.push(Finding::note(codes::CHECK_SKIPPED, message));
            }
        }
        Ok(())
    }

    fn compare(&mut self, case: &Case<'_>, command: &str, before: &Readings<'_>, record: &GateRecord) {
        let (was, now) = (before.all().next(), record.run.reading.as_deref());
        let Some(either) = was.or(now) else { return };
        let say = |ids: &[&str], what: &str, reading: &Reading| {
            let (tests, word) = (plural(ids.len(), "test"), reading.whose_word());
            (!ids.is_empty()).then(|| format!("{tests} {what} in `{command}`, {word}: {}", name_many(ids)))
        };
        let fail = now.map(Reading::failing).unwrap_or_default();
        let same_reader = now.filter(|now| now.has_reader_of(either));
        let pass = same_reader.map(Reading::passing).unwrap_or_default();
        let is_absent = |id: &&str| !pass.contains(id) && !fail.contains(id);
        let (failed, passed) = (before.failing(), before.passing());
        let (old, failing): (Vec<&str>, Vec<&str>) =
            fail.iter().partition(|id| failed.contains(*id) && !before.wanted.contains(*id));
        let unrun: Vec<&str> = before.wanted.iter().copied().filter(is_absent).collect();
        let lost: Vec<&str> =
            passed.into_iter().filter(|id| is_absent(id) && !before.wanted.contains(id)).collect();

        let mut lost = say(&lost, "that had passed gone or skipped", either);
        // As with a built-in runner, whether a test may go is a person's decision where the change edits tests.
        let edits_tests = !case.tests.change.is_empty() || !self.asked.is_empty();
        if edits_tests || case.task().mode == Mode::Check {
            self.asked.extend(lost.take().map(|reason| Trigger::new(Trigger::TEST_WEAKENED, reason)));
        }
        let stopped = same_reader.filter(|now| !now.complete && before.all().any(|was| was.complete));
        let stopped = stopped.map(|now| format!("`{command}` stopped before its end, {}", now.whose_word()));
        let objections = [
            (codes::STILL_FAILING, say(&failing, "failing", now.unwrap_or(either))),
            (codes::NOT_RUN, say(&unrun, "that had to pass gone or skipped", either)),
            (codes::REGRESSION, lost),
            (codes::INCOMPLETE_RUN, stopped),
        ];
        for (code, message) in objections {
            self.failing_run = self.failing_run.or(message.as_ref().map(|_| record.id));
            self.findings.extend(message.map(|message| Finding::blocker(code, message)));
        }
        let (old, blocking) =
            (say(&old, "failing as on the baseline", either), case.task().contract.proof.strict);
        self.findings
            .extend(old.map(|said| Finding { blocking, ..Finding::note(codes::RESIDUAL_FAILURE, said) }));
    }
}
