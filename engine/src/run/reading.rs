//! Asking the reader policies what a run of a gate showed.

use mendgate_policy as wit;
use mendgate_runtime::Sources;

use super::policy_input::{self, fact};
use super::{Flow, Run};
use crate::policies::Loaded;
use crate::text::{clip, digest, digest_of_lines, excerpt};
use crate::{
    Event, Fact, Gate, GateRun, Readers, Reading, Redactor, Step, TestKind, TestOutcome, TestResult, stored,
};

/// What a reader is handed; it can read the rest. Each question is an event, and there is one for most runs of a gate.
const OUTPUT_BYTES: usize = 8 << 10;
const ID_BYTES: usize = 500;
const MESSAGE_BYTES: usize = 500;

impl Run {
    pub(super) fn readers_in_force(&self) -> Option<Readers> {
        let readers = &self.world.policies.readers;
        let each = Vec::from_iter(readers.iter().map(|policy| (&policy.info, &policy.context)));
        (!each.is_empty()).then(|| Readers { digest: digest(&serde_json::to_vec(&each).unwrap_or_default()) })
    }

    /// Has the readers now in force read what was recorded under others, or under none. Readings are held against
    /// each other, and the operator's rules can bring a reader, or a new version of one, to a run that is open.
    pub(super) fn read_again(&mut self) -> Flow {
        let readers = self.readers_in_force();
        for id in 0..self.state.runs.len() {
            let (record, store) = (&self.state.runs[id], &*self.world.store);
            if record.readers == readers || record.run.narrowed {
                continue;
            }
            let mut run = GateRun { output: self.state.output(id, store)?, ..record.run.clone() };
            for (path, blob) in &record.sources {
                run.reports
                    .insert(path.clone(), String::from_utf8_lossy(&stored::get(store, blob)?).into_owned());
            }
            let gate = self.history().gate_of(id).clone();
            let reading = self.ask_readers(&gate, &run)?;
            self.emit(Event::ReadAgain { run: id, readers: readers.clone(), reading })?;
        }
        Ok(())
    }

    /// The first reader's answer on `run`, which has no secret in it.
    pub(super) fn ask_readers(&mut self, gate: &Gate, run: &GateRun) -> Flow<Option<Box<Reading>>> {
        // Only whole runs are compared.
        if self.world.policies.readers.is_empty() || run.narrowed {
            return Ok(None);
        }
        let reports =
            run.reports.iter().map(|(path, text)| (format!("report:{path}"), text.as_bytes().into()));
        let sources: Sources = reports.chain([("output".to_owned(), run.output.as_bytes().into())]).collect();
        let (facts, redactor) = (policy_input::run(&self.state, &self.world.redactor), &self.world.redactor);
        let runners = run.runners.iter().map(|name| fact("runner", name));
        let limit = run.limit.iter().map(|limit| fact("limit", limit));
        let unread = run.unread_reports.iter().map(|why| fact("unread-report", why));
        let mut question = wit::GateOutput {
            run: wit::Run::default(),
            command: redactor.redact(&gate.run.to_string()).into_owned(),
            exit_code: run.exit_code,
            output: excerpt(&run.output, OUTPUT_BYTES),
            reports: run.reports.keys().cloned().collect(),
            extra: runners.chain(limit).chain(unread).collect(),
        };
        // Repeats mostly print the same, and a policy gives one answer to one question.
        let of_sources = sources.values().map(|bytes| digest(bytes));
        let key = digest_of_lines(of_sources.chain(serde_json::to_string(&question)));
        if let Some(known) = self.readings.get(&key) {
            return Ok(known.clone());
        }
        let (step, mut reading) = (self.state.step.map_or(Step::Reproduce, |(step, _)| step), None);
        for policy in self.world.policies.readers.clone() {
            question.run = policy.view_of(&facts);
            if let Some(said) = self.ask_policy(&policy, step, &question, &sources)? {
                let is_whole = run.limit.is_none() && run.unread_reports.is_empty();
                reading = Some(Box::new(accept(said, &policy, is_whole, &self.world.redactor)));
                break;
            }
        }
        self.readings.insert(key, reading.clone());
        Ok(reading)
    }
}

fn accept(said: wit::Reading, policy: &Loaded, is_whole: bool, redactor: &Redactor) -> Reading {
    let tidy = |text: &str, most| clip(&redactor.redact(text), most);
    let result = |said: &wit::TestResult| {
        let outcome = match said.outcome.as_str() {
            "passed" => TestOutcome::Passed,
            "skipped" => TestOutcome::Skipped,
            _ => TestOutcome::Failed,
        };
        let kind = match said.kind.as_str() {
            "build" => TestKind::Build,
            "diagnostic" => TestKind::Diagnostic,
            _ => TestKind::Test,
        };
        let id = redactor.redact(&said.id);
        // Ids that differ only in what is cut off stay apart.
        let mark = if id.len() > ID_BYTES { format!("{:.12}", digest(id.as_bytes())) } else { String::new() };
        TestResult {
            kind,
            name: String::new(),
            file: said.path.as_deref().map(|path| tidy(path.trim_start_matches("./"), ID_BYTES)),
            line: said.line,
            message: tidy(&said.message, MESSAGE_BYTES),
            ..TestResult::new(clip(&id, ID_BYTES) + &mark, outcome)
        }
    };
    Reading {
        policy: policy.info.name.clone(),
        digest: policy.info.digest.clone(),
        tool: tidy(&said.tool, 100),
        tests: said.tests.iter().map(result).collect(),
        complete: said.complete && is_whole,
        extra: Fact::accept(&said.extra, redactor),
    }
}
