//! The verdict in words: its name, what it means, and what a reviewer should do.

use mendgate_engine::{RunState, Status, TestKind, Trigger, codes};

use super::{ReportContext, counted};
use crate::facts::{CHOOSE, Tried, apply_choice, subject, tried};
use crate::origin::Origin;
use crate::own_change::replaced_change;

/// The status as a heading, and what it means in any run.
pub(super) fn headline(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Verified => (
            "Verified",
            "A test that fails without the change passes with it, and nothing that was run breaks.",
        ),
        Status::Passed => {
            ("Passed", "No test shows what this change does, and it breaks nothing that was run.")
        }
        Status::Started => ("Started", "The failure is reproduced, and no attempt has been judged yet."),
        Status::Rejected => ("Rejected", "The change does not pass its checks."),
        Status::Exhausted => ("Exhausted", "The budget was spent before a fix was proven."),
        Status::Stalled => ("Stalled", "The attempts stopped making progress."),
        Status::Invalid => ("Invalid", "The flags, contract, patch or a policy could not be used."),
        Status::Handoff => ("Handoff", "A trigger fired, and a person must decide."),
        Status::AwaitingApproval => ("Awaiting approval", "A person must approve the plan."),
        Status::NotReproduced => ("Not reproduced", "The target passes, so there was nothing to mend."),
        _ => ("Error", "mendgate could not do its job."),
    }
}

pub(super) fn title(context: &ReportContext<'_>) -> String {
    let name = headline(context.result.status).0;
    // It may name a file, and a secret in that name would not be recognised once it is escaped.
    match context.redactor.redact(&subject(context.state)).into_owned() {
        subject if subject.is_empty() => name.to_owned(),
        subject => format!("{name}: {subject}"),
    }
}

/// What the status means in this run.
pub(super) fn meaning(context: &ReportContext<'_>) -> String {
    let ReportContext { state, result, .. } = *context;
    let allowed = match result.allowed_triggers.as_slice() {
        [] => String::new(),
        names => format!(" A person allowed `{}`.", names.join("`, `")),
    };
    match result.status {
        Status::Verified => format!("{}, and nothing that was run breaks.{allowed}", what_is_mended(state)),
        Status::Passed => format!("{}{allowed}", headline(Status::Passed).1),
        Status::Rejected if result.findings.iter().any(|found| found.code == codes::REGRESSION) => {
            "The change breaks something that passed without it.".to_owned()
        }
        Status::Handoff => {
            let asked = format!("A person must decide on `{}`.", result.triggers.join("`, `"));
            tried(state)
                .map_or_else(|| asked.clone(), |tried| format!("{asked} {}", how_it_did(state, tried)))
        }
        Status::NotReproduced if state.task.issue.is_some() => {
            "No test was seen to fail as the bug report says, so nothing was mended.".to_owned()
        }
        status => headline(status).1.to_owned(),
    }
}

fn what_is_mended(state: &RunState) -> String {
    let failing = state.baseline.as_ref().map_or(&[][..], |baseline| &baseline.failing);
    match failing.len() {
        0 => "The command fails without this change and passes with it".to_owned(),
        errors if failing.iter().any(|failure| failure.kind != TestKind::Test) => {
            format!("This change clears {}", counted(errors, "error"))
        }
        1 => "1 test fails without this change and passes with it".to_owned(),
        tests => format!("{tests} tests fail without this change and pass with it"),
    }
}

/// How the change that waits for a person did when it was run, or why it was not.
pub(crate) fn how_it_did(state: &RunState, tried: Tried) -> &'static str {
    let last = state.attempts.last();
    let is_red =
        last.is_some_and(|last| state.checks(last.iteration).iter().any(|record| !record.run.is_green()));
    match tried {
        Tried::Holds if is_red => "The tests pass with the change, apart from those that failed before it.",
        Tried::Holds => "The tests pass with the change.",
        Tried::Fails if last.is_some_and(|last| last.judgement.is_some()) => {
            "The last attempt is not proven."
        }
        Tried::Fails if is_red => "The tests fail with the change.",
        Tried::Fails => "The change also fails a check.",
        Tried::NotRun if was_unsafe_to_run(state) => {
            "The change has not been run: a gate is granted something through which it can have effects outside \
             its tree, so a person is asked first."
        }
        Tried::NotRun => "The change has not been through its gates: the run stopped before that.",
    }
}

fn was_unsafe_to_run(state: &RunState) -> bool {
    let mut waiting = state.outcome.iter().flat_map(|outcome| &outcome.triggers);
    let stopped_earlier = state.baseline.is_none()
        || state.attempts.last().is_some_and(|attempt| attempt.reply.escalation.is_some())
        || waiting.any(|trigger| [Trigger::ENVIRONMENT, Trigger::POLICY_FAILURE].contains(&&*trigger.name));
    let gates = state.gates();
    !stopped_earlier
        && gates.iter().chain(&state.task.contract.setup).any(|gate| gate.grants.reaches_outside())
}

/// What the reader of the summary should do. The result's `next` is for the caller, and often points to this page.
pub(super) fn advice<'a>(context: &ReportContext<'a>) -> &'a str {
    let ReportContext { state, result, .. } = *context;
    let is_about_a_change = !result
        .triggers
        .iter()
        .any(|name| [Trigger::ENVIRONMENT, Trigger::POLICY_FAILURE].contains(&name.as_str()));
    let is_final = state.task.mode.has_one_attempt();
    let is_replay = Origin::of(&state.task).is_ok_and(|origin| origin.replayed.is_some());
    match result.status {
        _ if is_replay => &result.next,
        Status::Handoff if state.awaits_choice() => CHOOSE,
        Status::Verified if replaced_change(state).is_some() && !result.applied => apply_choice(state),
        Status::Verified | Status::Passed => "Review it as usual; nothing here stands in the way of merging.",
        Status::Rejected if is_final => "Do not merge it: mend what is listed below.",
        Status::Handoff if is_final && is_about_a_change && tried(state) == Some(Tried::Fails) => {
            "Do not merge it: mend the failure first, since no approval allows that."
        }
        Status::Handoff if is_about_a_change => "If you accept each reason below, run `mendgate approve`.",
        _ => &result.next,
    }
}
