//! The run's state in the shapes that policies are given.

use mendgate_policy as wit;

use crate::text::digest;
use crate::{Attempt, Diagnosis, Fact, Redactor, RunState};

pub(super) fn fact(key: &str, value: impl Into<String>) -> wit::Fact {
    wit::Fact { key: key.to_owned(), value: value.into() }
}

pub(super) fn run(state: &RunState, redactor: &Redactor) -> wit::Run {
    let task = &state.task;
    wit::Run {
        mode: task.mode.as_str().to_owned(),
        objective: redactor.redact(&task.objective()).into_owned(),
        iteration: state.iteration(),
        stop_conditions: task.contract.stop_conditions.clone(),
        handoff_conditions: task.contract.handoff_conditions.clone(),
        context: task.context.iter().map(|(key, value)| fact(key, value)).collect(),
    }
}

/// The question about the commands that the contract would run.
pub(super) fn plan(state: &RunState, redactor: &Redactor) -> wit::HandoffRequest {
    let (gates, contract) = (state.gates(), &state.task.contract);
    let all = gates.iter().chain(&contract.setup).chain(&contract.reviewer);
    let commands = all.map(|gate| redactor.redact(&gate.run.to_string()).into_owned()).collect();
    wit::HandoffRequest { commands, ..Default::default() }
}

pub(super) fn diagnosis(diagnosis: &Diagnosis) -> wit::Diagnosis {
    let place = |place: &String| {
        let split = place.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?)));
        wit::Location {
            path: split.map_or(&**place, |(path, _)| path).to_owned(),
            line: split.map(|(_, line)| line),
            function: None,
        }
    };
    wit::Diagnosis {
        class: diagnosis.class.clone(),
        nature: diagnosis.nature.clone(),
        summary: diagnosis.summary.clone(),
        strategy: diagnosis.strategy.clone(),
        fingerprint: diagnosis.fingerprint.clone(),
        evidence: diagnosis.evidence.clone(),
        location: diagnosis.location.as_ref().map(place),
        frames: diagnosis.frames.iter().map(place).collect(),
        extra: diagnosis.extra.iter().map(Fact::for_a_policy).collect(),
    }
}

/// The attempts that have been judged.
pub(super) fn attempts(state: &RunState) -> Vec<wit::Attempt> {
    let describe = |attempt: &Attempt| {
        let judgement = attempt.judgement.as_ref()?;
        Some(wit::Attempt {
            iteration: attempt.iteration,
            outcome: judgement.verdict.as_str().to_owned(),
            failing: judgement.failing,
            failure_fingerprint: fingerprint(state, &judgement.fingerprint, judgement.failing_run),
            diff_fingerprint: attempt.change.digest().to_owned(),
            root_cause: attempt.reply.root_cause.clone(),
            hypothesis: attempt.reply.hypothesis.clone(),
            extra: attempt.repairer.iter().map(|name| fact(crate::extra::REPAIRER, name)).collect(),
        })
    };
    state.attempts.iter().filter_map(describe).collect()
}

/// Where a run names no failing test, only the classifier can tell one failure from another.
pub(super) fn fingerprint(state: &RunState, of_ids: &str, failing_run: Option<usize>) -> String {
    let opaque = failing_run.filter(|&id| state.runs[id].run.failures().next().is_none());
    match opaque.and_then(|id| state.diagnoses.get(&id)) {
        Some(diagnosis) => digest(format!("{of_ids} {}", diagnosis.fingerprint).as_bytes()),
        None => of_ids.to_owned(),
    }
}
