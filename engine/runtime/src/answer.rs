//! What the WIT's types cannot say about an answer: that evidence is real, and names are well formed.

use std::cell::LazyCell;
use std::collections::HashSet;

use mendgate_policy::{Diagnosis, Failure, Reading, Trigger};

use crate::Fault;
use crate::error::one_line;

const NATURES: [&str; 4] = ["defect", "flaky", "environment", "ambiguous"];
/// Each line may cost a search of the whole output.
const MAX_EVIDENCE_LINES: usize = 200;

pub(crate) fn check_diagnosis(diagnosis: &Diagnosis, failure: &Failure, output: &[u8]) -> Result<(), Fault> {
    if diagnosis.evidence.len() > MAX_EVIDENCE_LINES {
        return Err(Fault::BadAnswer(format!("it quotes more than {MAX_EVIDENCE_LINES} lines of evidence")));
    }
    let whole = LazyCell::new(|| String::from_utf8_lossy(output));
    let invented = |line: &&String| !failure.output.contains(line.as_str()) && !whole.contains(line.as_str());
    if let Some(line) = diagnosis.evidence.iter().find(invented) {
        return Err(Fault::BadAnswer(format!("its evidence `{}` is not in the output", one_line(line, 120))));
    }
    one_of("nature", &diagnosis.nature, &NATURES)
}

/// Results are compared by id from one run to the next, so each needs its own.
pub(crate) fn check_reading(reading: &Reading) -> Result<(), Fault> {
    if reading.tool.trim().is_empty() {
        return Err(Fault::BadAnswer("it names no tool".into()));
    }
    let mut ids = HashSet::new();
    for test in &reading.tests {
        if test.id.trim().is_empty() {
            return Err(Fault::BadAnswer("a result has no id".into()));
        }
        if !ids.insert(&test.id) {
            return Err(Fault::BadAnswer(format!("two results have the id `{}`", one_line(&test.id, 120))));
        }
        one_of("kind", &test.kind, &["test", "build", "diagnostic"])?;
        one_of("outcome", &test.outcome, &["passed", "failed", "skipped"])?;
    }
    Ok(())
}

fn one_of(field: &str, word: &str, words: &[&str]) -> Result<(), Fault> {
    if words.contains(&word) {
        return Ok(());
    }
    Err(Fault::BadAnswer(format!("the {field} `{}` is none of {}", one_line(word, 40), words.join(", "))))
}

/// A trigger's name is typed after `--allow`, so it must be easy to type.
pub(crate) fn check_triggers(triggers: &[Trigger]) -> Result<(), Fault> {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    match triggers.iter().find(|trigger| !trigger.name.split('-').all(is_word)) {
        None => Ok(()),
        Some(trigger) => Err(Fault::BadAnswer(format!(
            "the trigger's name `{}` is not lower-case words joined by hyphens",
            one_line(&trigger.name, 60)
        ))),
    }
}
