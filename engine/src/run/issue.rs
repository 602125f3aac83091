//! What `fix` asks of the tests that are written for a bug report.

use std::collections::HashSet;

use mendgate_diff::decode_text;

use super::{Flow, Run};
use crate::issue::{Likeness, Shown, missing_name, tells_of_a_limit};
use crate::proof::Tree;
use crate::text::{clip, excerpt, name_some, plural};
use crate::{
    Baseline, Diagnosis, Entry, Finding, Outcome, Purpose, Stage, Status, Step, TestKind, TestResult, codes,
    prompt,
};

const SEARCHED_OUTPUT_BYTES: usize = 256 << 10;
/// A shorter line of a test could be part of any line of output.
const SHORTEST_ECHO: usize = 8;
const MOST_ECHOES: usize = 2000;

impl Run {
    /// As much of the report as the repairer is shown, masked as the gates' output is.
    fn report(&self) -> String {
        let report = self.state.task.issue.as_deref().unwrap_or_default();
        clip(&self.world.redactor.redact(report), prompt::SPEC_BYTES)
    }

    /// The target has to pass in the end, so an older failure ends the run before a repairer is paid.
    pub(super) fn see_target_pass(&mut self) -> Flow {
        if self.state.baseline.is_some() || self.state.tests.is_some() {
            return Ok(());
        }
        self.step(Step::Reproduce, 0)?;
        self.ask_budget(Step::Reproduce)?;
        let id = self.target_without_tests()?;
        let run = &self.state.runs[id].run;
        // The target may name a test file that is yet to be written.
        let is_old = |test: &&TestResult| {
            let is_there = |path| self.project.files().is_ok_and(|files| files.contains(&path));
            test.kind == TestKind::Test || self.history().path_of(test).is_some_and(is_there)
        };
        let failing = name_some(run.failures().filter(is_old).map(|test| &test.id));
        if failing.is_empty() && !run.found_no_command() {
            return Ok(());
        }
        let diagnosis = self.diagnose(id)?;
        self.hand_off_diagnosis(&diagnosis)?;
        let message = format!(
            "`{}` fails before any test is written for the report: {}",
            self.target.run,
            if failing.is_empty() { &diagnosis.summary } else { &failing }
        );
        Err(Outcome::because(Status::NotReproduced, codes::ALREADY_FAILING, message))
    }

    fn target_without_tests(&mut self) -> Flow<usize> {
        self.settle(|history| Ok(history.whole_run(history.target, &Tree::baseline(), Purpose::Baseline)?.id))
    }

    /// Why the red run `id` of `tests` does not reproduce the report, if it does not.
    pub(super) fn unlike_report(&mut self, tests: &Tree, id: usize) -> Flow<Option<String>> {
        let (before, diagnosis) = (self.target_without_tests()?, self.diagnose(id)?);
        if !self.state.runs[before].run.is_green()
            && self.diagnose(before)?.fingerprint == diagnosis.fingerprint
        {
            self.hand_off_diagnosis(&diagnosis)?;
            return Ok(Some(format!("the target fails as it does without the tests: {}", diagnosis.summary)));
        }
        let (report, shown) = (self.report(), self.shown(tests, before, id)?);
        let (likeness, run) = (Likeness::of(&report, &shown), &self.state.runs[id].run);
        if let Some(limit) = &run.limit {
            let reason =
                format!("the tests hit the {limit} limit, and the report tells of nothing like that");
            return Ok((!tells_of_a_limit(&report)).then_some(reason));
        }
        if let Some(reason) = self.accident_of_run(tests, id, &diagnosis, &likeness) {
            return Ok(Some(reason));
        }
        // All of them are frozen and have to pass, so one that fails by accident spoils the rest.
        for test in run.failures() {
            let fault = if let Some(name) = missing_name(&test.message, &shown.source, &report) {
                format!("uses `{name}`, which is not there, and the report does not say so")
            } else if test.kind != TestKind::Test && !likeness.shows_message() {
                "does not load or build, and the report does not have that error".to_owned()
            } else if self.always_fails(tests, test) {
                "fails whatever the code does".to_owned()
            } else {
                continue;
            };
            return Ok(Some(format!("`{}` {fault}: {}", clip(&test.id, 200), first_line(&test.message))));
        }
        Ok(likeness.lacks().map(|named| {
            let failure = match run.failures().next() {
                Some(test) => format!("`{}` fails with: {}", clip(&test.id, 200), first_line(&test.message)),
                None => format!("The target fails with: {}", diagnosis.summary),
            };
            format!("the failure is not the one that the report describes ({named}). {failure}")
        }))
    }

    /// What the classifier says is wrong with the tests themselves, or with the machine.
    fn accident_of_run(
        &self,
        tests: &Tree,
        id: usize,
        diagnosis: &Diagnosis,
        like: &Likeness,
    ) -> Option<String> {
        let is_in_tests = diagnosis.location.as_ref().is_some_and(|place| {
            let file = place.rsplit_once(':').map_or(place.as_str(), |(file, _)| file);
            tests.change.files().any(|(path, _)| file.ends_with(path) || path.ends_with(file))
        });
        let run = &self.state.runs[id].run;
        // A test that runs has parsed, and its syntax error is about the text that it gave to the product.
        let has_run = run.failures().any(|test| test.kind == TestKind::Test);
        let class = diagnosis.class.as_deref();
        if class == Some("SYNTAX_ERROR") && !has_run && (is_in_tests || !like.shows_error()) {
            return Some(format!("the tests do not parse: {}", diagnosis.summary));
        }
        let lacks_something =
            diagnosis.nature == "environment" || (class == Some("ENVIRONMENT_OR_IO") && is_in_tests);
        (lacks_something && !like.shows_error()).then(|| {
            let lack = run.denial.as_ref().unwrap_or(&diagnosis.summary);
            format!("the tests fail for want of something that the report does not mention: {lack}")
        })
    }

    fn always_fails(&self, tests: &Tree, test: &TestResult) -> bool {
        let path = self.history().path_of(test);
        // Some runners give a file's name without its folder, or no file.
        let may_hold_it = |own: &str| {
            path.as_deref() == Some(own)
                || test.file.as_ref().is_none_or(|file| own.ends_with(&format!("/{file}")))
        };
        let files = tests.change.files().filter(|(own, _)| may_hold_it(own));
        files
            .filter_map(|(path, file)| Some((path, file.after.as_ref()?)))
            .any(|(path, entry)| mendgate_syntax::always_fails(path, &entry.bytes, &test.name, test.line))
    }

    fn shown(&self, tests: &Tree, before: usize, id: usize) -> Flow<Shown> {
        let text = |side: &Option<Entry>| side.as_ref().map(|entry| decode_text(&entry.bytes).into_owned());
        let mut source = String::new();
        for (_, file) in tests.change.files() {
            source.extend(new_lines(
                &text(&file.before).unwrap_or_default(),
                &text(&file.after).unwrap_or_default(),
            ));
        }
        let source = self.world.redactor.redact(&source).into_owned();
        let echoes = source.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_ECHO);
        let echoes: Vec<&str> = echoes.take(MOST_ECHOES).collect();
        let store = &*self.world.store;
        let printed = excerpt(&self.state.output(id, store)?, SEARCHED_OUTPUT_BYTES);
        let mut lines = new_lines(&self.state.output(before, store)?, &printed);
        lines.retain(|line| !echoes.iter().any(|echo| line.trim_end().ends_with(echo)));
        let output = lines.concat();
        let said: Vec<&str> = self.state.runs[id].run.failures().map(|test| test.message.as_str()).collect();
        let is_told = !said.is_empty() && !said.contains(&"");
        let messages = format!("{}\n{}", said.join("\n"), if is_told { "" } else { &output });
        Ok(Shown { messages, output, source })
    }

    /// Adds to `baseline` what its failure has in common with the report, and what is left to a person.
    pub(super) fn hold_against_report(&mut self, tests: &Tree, baseline: &mut Baseline) -> Flow {
        let before = self.target_without_tests()?;
        let likeness = Likeness::of(&self.report(), &self.shown(tests, before, baseline.failing_run)?);
        baseline.like_report = likeness.evidence();
        let test = self.state.runs[baseline.failing_run].run.failures().next();
        let path = test.and_then(|test| self.history().path_of(test));
        baseline.findings.extend(likeness.doubt().map(|doubt| {
            let message =
                format!("{doubt}, so a person should read the test and see that it is the reported bug");
            Finding::note(codes::READ_THE_TEST, message).at(path, test.and_then(|test| test.line)).on(1)
        }));
        Ok(())
    }

    /// The end of a run in which no round's tests were taken.
    pub(super) fn not_reproduced(&self) -> Outcome {
        let rounds = self.state.declined.iter().filter(|(stage, _)| *stage == Stage::Tests).zip(1..);
        let mut findings: Vec<Finding> = rounds
            .map(|((_, reason), round)| {
                Finding::note(codes::TEST_DECLINED, format!("round {round}: {reason}"))
            })
            .collect();
        let message =
            format!("no test failed for the report's reason in {}", plural(findings.len(), "round"));
        findings.insert(0, Finding::blocker(codes::REPORT_NOT_REPRODUCED, message));
        Outcome::new(Status::NotReproduced, findings)
    }
}

/// The lines of `now` that `before` lacks, each with its end.
fn new_lines(before: &str, now: &str) -> Vec<String> {
    let old: HashSet<&str> = before.lines().collect();
    now.lines().filter(|line| !old.contains(line)).map(|line| format!("{line}\n")).collect()
}

fn first_line(message: &str) -> String {
    clip(message.lines().next().unwrap_or("no message"), 300)
}
