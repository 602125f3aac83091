//! Triggers that come from how the run is going, not from a diff.

use std::collections::BTreeSet;

use mendgate_policy::{Attempt, Diagnosis, Escalation, Fact, HandoffRequest, Trigger};

use crate::settings::OWN_TRIGGERS;
use crate::shell;
use crate::text::clip;

const MAX_QUOTE_BYTES: usize = 1000;

pub fn triggers(request: &HandoffRequest) -> Vec<Trigger> {
    // A repairer that repeats itself is no matter for a person while the budget has another to turn to.
    let is_last_hope = Fact::find(&request.extra, "repairers-left").is_none();
    let repeated =
        (request.step == "check" && is_last_hope).then(|| same_root_cause(&request.attempts)).flatten();
    // Under `check` nothing is repaired, so the cause of a failure stops nothing.
    let environment =
        request.diagnosis.as_ref().filter(|_| request.run.mode != "check").and_then(environment);
    let others = [environment, request.escalation.as_ref().map(escalation), repeated];
    request
        .commands
        .iter()
        .filter_map(|command| destructive(command))
        .chain(others.into_iter().flatten())
        .collect()
}

fn destructive(command: &str) -> Option<Trigger> {
    let harm = shell::harm(command)?;
    Some(trigger("destructive-command", &format!("a command of the contract {harm}"), command))
}

fn trigger(name: &str, reason: &str, quote: &str) -> Trigger {
    let quote = clip(quote.trim(), MAX_QUOTE_BYTES);
    let reason = if quote.is_empty() { reason.into() } else { format!("{reason}: {quote}") };
    Trigger { name: name.into(), reason, ..Trigger::default() }
}

fn environment(diagnosis: &Diagnosis) -> Option<Trigger> {
    let place = diagnosis.location.as_ref();
    (diagnosis.nature == "environment").then(|| Trigger {
        path: place.map(|place| place.path.clone()),
        line: place.and_then(|place| place.line),
        ..trigger("environment", "the cause is outside the code", &diagnosis.summary)
    })
}

/// A repairer is untrusted, so it picks among our names and cannot make one up.
fn escalation(escalation: &Escalation) -> Trigger {
    let kind = escalation.kind.trim().to_ascii_lowercase().replace(['_', ' '], "-");
    let name = OWN_TRIGGERS.iter().find(|name| **name == kind).unwrap_or(&"escalation");
    trigger(name, "the repairer asks for a person", &escalation.message)
}

fn same_root_cause(attempts: &[Attempt]) -> Option<Trigger> {
    let (last, earlier) = attempts.split_last().filter(|(last, _)| last.outcome != "checkpoint")?;
    let cause = last.root_cause.as_deref()?;
    // Another repairer may well see the same cause, and do better with it.
    let is_its_own =
        |attempt: &&Attempt| Fact::find(&attempt.extra, "repairer") == Fact::find(&last.extra, "repairer");
    let earlier: Vec<&Attempt> = earlier.iter().filter(is_its_own).collect();
    let said = |text: &str, other: &Option<String>| other.as_deref().is_some_and(|other| alike(text, other));
    let first = earlier.iter().find(|attempt| said(cause, &attempt.root_cause))?;
    let has_new_idea = last.hypothesis.as_deref().is_some_and(|idea| {
        !gist(idea).is_empty() && !earlier.iter().any(|attempt| said(idea, &attempt.hypothesis))
    });
    let reason = format!(
        "attempts {} and {} state the same root cause, with no progress and no new hypothesis",
        first.iteration, last.iteration
    );
    (!has_new_idea).then(|| trigger("same-root-cause", &reason, cause))
}

/// Whether two statements use the same words. One other word may be another function, so none may differ.
fn alike(a: &str, b: &str) -> bool {
    let words = gist(a);
    !words.is_empty() && words == gist(b)
}

fn gist(statement: &str) -> BTreeSet<String> {
    let is_filler = |word: &String| {
        matches!(word.as_str(), "" | "a" | "an" | "the" | "is" | "are" | "was" | "that" | "still" | "again")
    };
    let words = statement.split(|c: char| c.is_whitespace() || ".,;:`'\"()".contains(c)).take(500);
    words.map(str::to_ascii_lowercase).filter(|word| !is_filler(word)).collect()
}
