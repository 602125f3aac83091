//! Asking the classifiers what kind of failure a run shows.

use std::collections::BTreeSet;

use mendgate_policy as wit;
use mendgate_runtime::{Sources, context};

use super::asking::{Chain, reason_for};
use super::policy_input::{self, fact};
use super::{Flow, Run};
use crate::policies::Loaded;
use crate::text::{clip, excerpt};
use crate::{
    Diagnosis, Event, Fact, Fault, GateRun, Mode, Policies, Redactor, Step, TestKind, TestOutcome, TestResult,
};

/// What a classifier is handed; it can read the rest.
const OUTPUT_BYTES: usize = 256 << 10;
const NAMES: usize = 500;

/// Classifies one failure outside any run. `command` may be empty.
pub fn classify(policies: &Policies, command: &str, run: &GateRun) -> Result<Diagnosis, Fault> {
    let (failure, sources) = classifier_input(command, run);
    let said = Chain::new(&policies.classifiers, &failure, &sources).first_answer(None);
    let said = said.map_err(|outcome| Fault::new(crate::Trigger::POLICY_FAILURE, reason_for(&outcome)))?;
    Ok(said.map_or_else(unknown, |said| accept(said, &Redactor::default())))
}

/// What a classifier is told of a failure outside any run.
pub fn classifier_input(command: &str, run: &GateRun) -> (wit::Failure, Sources) {
    let facts = wit::Run { mode: "classify".to_owned(), ..wit::Run::default() };
    question(facts, command, run, &run.output, &Redactor::default())
}

fn question(
    facts: wit::Run,
    command: &str,
    run: &GateRun,
    output: &str,
    redactor: &Redactor,
) -> (wit::Failure, Sources) {
    let output = &*redactor.redact(output);
    let counts = wit::TestCounts {
        passed: run.count(TestOutcome::Passed),
        failed: run.count(TestOutcome::Failed),
        skipped: run.count(TestOutcome::Skipped),
    };
    let failure = wit::Failure {
        run: facts,
        command: redactor.redact(command).into_owned(),
        exit_code: run.exit_code,
        signal: run.signal,
        limit: run.limit.clone(),
        output: excerpt(output, OUTPUT_BYTES),
        tests: (!run.runners.is_empty()).then_some(counts),
        failing_tests: run.failures().take(NAMES).map(|test| test.id.clone()).collect(),
        runs: 1,
        failed_runs: 1,
        extra: run.denial.iter().map(|denial| fact("sandbox-denial", denial)).collect(),
    };
    let failures: Vec<_> = run.failures().take(NAMES).map(|test| parsed_failure(test, redactor)).collect();
    let sources = [
        ("output".to_owned(), output.as_bytes().into()),
        (context::FAILURES.to_owned(), context::encode(&failures)),
    ];
    (failure, sources.into())
}

fn parsed_failure(test: &TestResult, redactor: &Redactor) -> wit::TestResult {
    let kind = match test.kind {
        TestKind::Test => "test",
        TestKind::Build => "build",
        TestKind::Diagnostic => "diagnostic",
    };
    wit::TestResult {
        id: test.id.clone(),
        kind: kind.to_owned(),
        outcome: "failed".to_owned(),
        path: test.file.clone(),
        line: test.line,
        message: redactor.redact(&test.message).into_owned(),
        extra: Vec::new(),
    }
}

fn accept((said, by): (wit::Diagnosis, &Loaded), redactor: &Redactor) -> Diagnosis {
    const ITEMS: usize = 30;
    let place = |at: &wit::Location| {
        clip(&at.line.map_or_else(|| at.path.clone(), |line| format!("{}:{line}", at.path)), 1000)
    };
    Diagnosis {
        class: said.class.map(|class| clip(&class, 100)),
        nature: clip(&said.nature, 100),
        summary: clip(&said.summary, 1000),
        strategy: clip(&said.strategy, 2000),
        fingerprint: clip(&said.fingerprint, 200),
        evidence: said
            .evidence
            .iter()
            .take(ITEMS)
            .map(|line| line[..line.floor_char_boundary(1000)].to_owned())
            .collect(),
        location: said.location.as_ref().map(place),
        frames: said.frames.iter().take(ITEMS).map(place).collect(),
        extra: Fact::accept(&said.extra, redactor),
        classifier: Some(by.info.name.clone()),
    }
}

fn unknown() -> Diagnosis {
    Diagnosis {
        nature: "ambiguous".to_owned(),
        summary: "no classifier recognised the failure".to_owned(),
        ..Diagnosis::default()
    }
}

impl Run {
    pub(super) fn diagnose_baseline(&mut self) -> Flow {
        let (mode, attempts) = (self.state.task.mode, self.state.all_attempts());
        if attempts
            .first()
            .is_some_and(|first| mode != Mode::Verify || first.judgement.is_some() || attempts.len() > 1)
        {
            return Ok(());
        }
        self.step(Step::Diagnose, 0)?;
        let id = self.state.reproduced()?.failing_run;
        let diagnosis = self.diagnose(id)?;
        // New tests import what does not exist yet, which looks like a missing package.
        if mode == Mode::Generate && self.state.runs[id].run.denial.is_none() {
            Ok(())
        } else {
            self.hand_off_diagnosis(&diagnosis)
        }
    }

    /// The diagnosis of the run with this id, made now unless there is one.
    pub(super) fn diagnose(&mut self, id: usize) -> Flow<Diagnosis> {
        if let Some(known) = self.state.diagnoses.get(&id) {
            return Ok(known.clone());
        }
        let (history, redactor) = (self.history(), &self.world.redactor);
        let command = history.gate_of(id).run.to_string();
        let output = self.state.output(id, &*self.world.store)?;
        let facts = policy_input::run(&self.state, redactor);
        let (run, read) = (history.result(id), history.result(id).read_failures());
        let as_read = read.map(|read| GateRun {
            runners: vec![read.tool.clone()],
            tests: read.tests.clone(),
            ..run.clone()
        });
        let (mut failure, sources) =
            question(facts, &command, as_read.as_ref().unwrap_or(run), &output, redactor);
        failure.extra.extend(read.map(|read| fact("read-by", &read.policy)));
        if let Some(baseline) = self.state.baseline.as_ref().filter(|baseline| baseline.failing_run == id) {
            failure.runs = baseline.runs;
            failure.failed_runs = baseline.failed_runs;
        }
        failure
            .extra
            .push(fact("project-entries", project_entries(self.project.files()?, &self.state.task.folder)));
        let classifiers = self.world.policies.classifiers.clone();
        let said = Chain::new(&classifiers, &failure, &sources).first_answer(Some(self))?;
        let diagnosis = said.map_or_else(unknown, |said| accept(said, &self.world.redactor));
        self.emit(Event::Diagnosed { run: id, diagnosis: diagnosis.clone() })?;
        Ok(diagnosis)
    }
}

/// The names by which the project's own code can be imported, so that a missing one is no missing package.
fn project_entries(files: &[String], folder: &str) -> String {
    let inside = files.iter().filter_map(|path| {
        if folder.is_empty() { Some(&**path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
    });
    let roots =
        inside.flat_map(|path| [Some(path), path.strip_prefix("src/"), path.strip_prefix("lib/")]).flatten();
    let mut names = BTreeSet::new();
    // One at a time, since there are few names and may be very many paths.
    names.extend(roots.filter_map(|path| path.split('/').next()));
    names.into_iter().take(NAMES).collect::<Vec<_>>().join("\n")
}
