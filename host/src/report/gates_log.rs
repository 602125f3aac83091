//! `gates.log`: every gate that ran for one attempt, with its output. The first opens with the reproduction.

use mendgate_engine::{Fault, Purpose, excerpt};

use super::text::seconds;
use super::{ReportContext, plain};

/// How much is shown of a run that only probed or repeated; its blob has the rest.
const BRIEF_BYTES: usize = 3000;

pub(super) fn log(context: &ReportContext<'_>, iteration: u32) -> Result<String, Fault> {
    let gates = context.state.gates();
    let mut log = String::new();
    for record in context.state.runs.iter().filter(|record| record.iteration.max(1) == iteration) {
        let command = gates
            .iter()
            .find(|gate| gate.name() == record.gate)
            .map(|gate| gate.run.to_string())
            .unwrap_or_default();
        let output = String::from_utf8_lossy(&context.store.get(&record.output)?).into_owned();
        let is_brief =
            matches!(record.purpose, Purpose::Trial | Purpose::Trim | Purpose::Repeat | Purpose::Flakiness);
        let run = &record.run;
        let purpose = record.purpose.as_str();
        log.push_str(&format!(
            "=== {purpose}: {} on tree {:.12}{}\n$ {command}\n",
            record.gate,
            record.tree,
            if run.narrowed { ", narrowed" } else { "" }
        ));
        log.push_str(&if is_brief { excerpt(&output, BRIEF_BYTES) } else { output });
        log.push_str(&format!("\n--- {} in {}\n", run.summary(), seconds(run.duration_ms)));
        log.extend(run.denial.iter().map(|denial| format!("--- the sandbox withheld something: {denial}\n")));
        log.push('\n');
    }
    let judgement = context
        .state
        .all_attempts()
        .into_iter()
        .find(|attempt| attempt.iteration == iteration)
        .and_then(|attempt| attempt.judgement.as_ref());
    if let Some(proof) = judgement.and_then(|judgement| judgement.proof.as_ref()) {
        log.extend(
            proof
                .covering_tests
                .iter()
                .map(|id| format!("inversion: {id} fails without the fix and passes with it\n")),
        );
        log.extend(proof.vacuous_tests.iter().map(|id| format!("inversion: {id} passes without the fix\n")));
    }
    Ok(plain(&log))
}
