//! What the WIT's types cannot say about an answer: that evidence is real, and names are well formed.

use std::cell::LazyCell;

use mendgate_policy::{Diagnosis, Failure, Trigger};

use crate::error::one_line;
use crate::{Fault, Sources};

const NATURES: [&str; 4] = ["defect", "flaky", "environment", "ambiguous"];
/// Each line may cost a search of the whole output.
const MAX_EVIDENCE_LINES: usize = 200;

pub(crate) fn check_diagnosis(
    diagnosis: &Diagnosis,
    failure: &Failure,
    sources: &Sources,
) -> Result<(), Fault> {
    if diagnosis.evidence.len() > MAX_EVIDENCE_LINES {
        return Err(Fault::BadAnswer(format!("it quotes more than {MAX_EVIDENCE_LINES} lines of evidence")));
    }
    let whole = LazyCell::new(|| String::from_utf8_lossy(sources.get("output").map_or(&[], |bytes| bytes)));
    let invented = |line: &&String| !failure.output.contains(line.as_str()) && !whole.contains(line.as_str());
    if let Some(line) = diagnosis.evidence.iter().find(invented) {
        return Err(Fault::BadAnswer(format!("its evidence `{}` is not in the output", one_line(line, 120))));
    }
    if !NATURES.contains(&diagnosis.nature.as_str()) {
        let nature = one_line(&diagnosis.nature, 40);
        return Err(Fault::BadAnswer(format!("the nature `{nature}` is none of {}", NATURES.join(", "))));
    }
    Ok(())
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
