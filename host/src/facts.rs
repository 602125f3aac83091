//! The short answers about a run that its result and several reports give.

use mendgate_engine::{
    Attempt, Baseline, Change, Evidence, Fault, Finding, GateRecord, Mode, Outcome, Reply, RunState, Status,
    Store, StoredChange, Trigger, Verdict, codes,
};

use crate::origin::Origin;
use crate::own_change;

const NAMED_FILES: usize = 8;

pub(crate) const CHOOSE: &str = "A person decides which answer is right, and runs `mendgate approve --choose N` to go on with candidate N. Their patches are under candidates/ in the run's folder.";
const APPLY_RIVAL: &str = "What is proven is the chosen rival, not your change. `mendgate apply` puts it in the place of your fix, uncommitted, and keeps your tests and other work.";
const APPLY_TEST: &str = "What is proven is your change with a regression test. `mendgate apply` adds the test to your tree, uncommitted.";

// The points of the proof that reports treat apart.
pub(crate) const NO_REGRESSION: u8 = 3;
pub(crate) const TESTS_INTACT: u8 = 4;
pub(crate) const HUNKS_NEEDED: u8 = 6;
pub(crate) const NO_TRIGGER: u8 = 7;

/// The attempt that reports describe. Where the caller holds the change, that is the last: it is what will be
/// merged. Otherwise, and once the caller's loop has given up, it is the best.
pub(crate) fn shown_attempt(state: &RunState) -> Option<&Attempt> {
    let gave_up = matches!(state.status(), Some(Status::Exhausted | Status::Stalled));
    let last_stands = state.proof().is_some() || (state.task.mode.caller_holds_change() && !gave_up);
    state.open_attempt().or(state.checkpoint().filter(|_| !last_stands)).or(state.attempts.last())
}

/// Its change. Only a repairer's is trimmed, since the caller merges all of its own.
pub(crate) fn shown_diff(state: &RunState) -> Option<&StoredChange> {
    let trimmed = state.proof().filter(|_| !state.task.mode.caller_holds_change()).map(|proof| &proof.fix);
    trimmed.or(shown_attempt(state).map(|attempt| &attempt.change))
}

pub(crate) fn shown_change(state: &RunState, store: &dyn Store) -> Result<Option<Change>, Fault> {
    shown_diff(state).map(|change| change.load(store)).transpose()
}

/// What the checks that held saw of the last attempt.
pub(crate) fn evidence(state: &RunState) -> &[Evidence] {
    match (state.attempts.last().and_then(|attempt| attempt.judgement.as_ref()), &state.outcome) {
        (_, Some(outcome)) if !outcome.evidence.is_empty() => &outcome.evidence,
        (Some(judgement), _) => &judgement.evidence,
        (None, _) => &[],
    }
}

/// Whether it is a `check` in which no test shows the change. That has no failure, and nothing to prove.
pub(crate) fn mends_nothing(state: &RunState) -> bool {
    state.task.mode == Mode::Check && !state.baseline.as_ref().is_some_and(Baseline::has_failure)
}

/// Whether `finding` is a trigger that no person has allowed.
pub(crate) fn is_reason(finding: &Finding) -> bool {
    let is_about_tests = [Trigger::TEST_WEAKENED, Trigger::TEST_EDITED].contains(&finding.code.as_str());
    finding.blocking && (finding.point == Some(NO_TRIGGER) || is_about_tests)
}

/// What is known of the change that waits for a person, apart from the reasons for asking.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tried {
    /// Its gates and every other check hold.
    Holds,
    /// A gate or another check failed, which no approval mends.
    Fails,
    NotRun,
}

/// `None` unless the run was handed off with a change.
pub(crate) fn tried(state: &RunState) -> Option<Tried> {
    let outcome = state.outcome.as_ref().filter(|outcome| outcome.status == Status::Handoff)?;
    let attempt = state.attempts.last().filter(|attempt| !attempt.change.is_empty())?;
    let checks = state.checks(attempt.iteration);
    let is_blocked = outcome.findings.iter().any(|finding| finding.blocking && !is_reason(finding));
    // A proof that got as far as the gates has said whether a red one counts. Any other handoff has not.
    let gates_hold = outcome.evidence.iter().any(|seen| seen.point == NO_REGRESSION);
    Some(if is_blocked || (!gates_hold && checks.iter().any(|record| !record.run.is_green())) {
        Tried::Fails
    } else if gates_hold || (attempt.judgement.is_none() && checks.len() == state.gates().len()) {
        Tried::Holds
    } else {
        Tried::NotRun
    })
}

/// The run that best shows what is wrong now.
pub(crate) fn failing_run(state: &RunState) -> Option<&GateRecord> {
    let Some(attempt) = state.attempts.last() else { return first_failure(state) };
    let is_red = |record: &&GateRecord| record.tree == attempt.change.digest() && !record.run.is_green();
    match (&attempt.judgement, tried(state)) {
        // The judgement of a change that no gate saw points to the baseline, which under `check` need not fail.
        (Some(judgement), _) => state
            .runs
            .get(judgement.failing_run?)
            .filter(|record| record.iteration > 0 || !mends_nothing(state)),
        (None, Some(Tried::Holds)) => None,
        (None, Some(Tried::Fails)) => state.runs.iter().rfind(is_red),
        (None, _) => first_failure(state).or_else(|| state.runs.iter().rfind(is_red)),
    }
}

/// The run that shows the failure which was to be mended.
pub(crate) fn first_failure(state: &RunState) -> Option<&GateRecord> {
    state.runs.get(state.baseline.as_ref().filter(|baseline| baseline.has_failure())?.failing_run)
}

/// What was said of each attempt whose work the shown change holds, oldest first. What was said of a reverted
/// attempt was not confirmed, so it is passed over.
pub(crate) fn standing_replies<'a>(state: &'a RunState, store: &dyn Store) -> Vec<&'a Reply> {
    let (Some(shown), Ok(Some(whole))) = (shown_attempt(state), shown_change(state, store)) else {
        return Vec::new();
    };
    let is_kept = |attempt: &&Attempt| {
        let verdict = attempt.judgement.as_ref().map(|judgement| judgement.verdict);
        !matches!(
            verdict,
            Some(Verdict::NoProgress | Verdict::Regressed | Verdict::Unchanged | Verdict::Refused)
        )
    };
    let (mut replies, mut before) = (Vec::new(), Change::default());
    for attempt in state.attempts.iter().filter(is_kept) {
        let after = attempt.change.load(store).unwrap_or_default();
        let step = before.reversed().then(&after);
        let is_held =
            step.files().any(|(path, own)| whole.get(path).is_some_and(|file| file.after != own.before));
        if is_held || attempt.iteration == shown.iteration {
            replies.push(&attempt.reply);
        }
        before = after;
    }
    replies
}

/// The causes that `replies` state, each once.
pub(crate) fn stated_causes(replies: &[&Reply], origin: &Origin) -> Vec<String> {
    let stated = replies.iter().filter_map(|reply| reply.root_cause.as_deref());
    each_once(stated).into_iter().map(|cause| without_own_folder(cause, origin)).collect()
}

/// The stated causes in a line, or else the classifier's guess at the baseline's failure.
pub(crate) fn root_cause(state: &RunState, replies: &[&Reply], origin: &Origin) -> String {
    let stated = stated_causes(replies, origin);
    match state
        .diagnosis()
        .filter(|_| stated.is_empty() && !matches!(state.task.mode, Mode::Generate | Mode::Check))
    {
        Some(guess) => {
            format!(
                "hypothesis: {}",
                without_own_folder(guess.summary.lines().next().unwrap_or_default(), origin)
            )
        }
        None => stated.join("; "),
    }
}

/// The causes to show a person. The classifier saw only a failure, which says nothing of why the caller made
/// its change.
pub(crate) fn shown_causes(state: &RunState, store: &dyn Store) -> Vec<String> {
    let (replies, origin) = (standing_replies(state, store), Origin::of(&state.task).unwrap_or_default());
    let stated = stated_causes(&replies, &origin);
    if !stated.is_empty() || (state.task.mode.caller_holds_change() && !state.attempts.is_empty()) {
        return stated;
    }
    Some(root_cause(state, &replies, &origin)).into_iter().filter(|guess| !guess.is_empty()).collect()
}

/// A cause is pasted into pull requests, where this machine's absolute paths mean nothing.
fn without_own_folder(said: &str, origin: &Origin) -> String {
    match origin.dir.as_ref().filter(|dir| dir.parent().is_some()) {
        Some(dir) => said.replace(&dir.join("").display().to_string(), ""),
        None => said.to_owned(),
    }
}

/// `1 test`, `2 tests`.
pub(crate) fn counted(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

pub(crate) fn each_once<'a>(said: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    said.into_iter().filter(|text| seen.insert(*text)).collect()
}

/// What the change is, in its author's words if there are any.
pub(crate) fn subject(state: &RunState) -> String {
    let origin = Origin::of(&state.task).unwrap_or_default();
    let is_plain = state.task.contract.objective.is_some() || !state.task.mode.has_one_attempt();
    match (origin.subjects.first(), origin.commits.saturating_sub(1)) {
        (Some(first), 0) => first.clone(),
        (Some(first), more) => format!("{first} (and {})", counted(more, "more commit")),
        (None, _) if state.task.contract.objective.is_none() && state.task.issue.is_some() => {
            report_title(state)
        }
        (None, _) if is_plain || state.attempts.is_empty() => state.task.objective(),
        (None, _) => {
            let paths: Vec<&str> =
                state.attempts.last().into_iter().flat_map(|attempt| attempt.change.paths()).collect();
            match paths[..] {
                [] => "No change".to_owned(),
                [only] => format!("A change to {only}"),
                [first, ..] => format!("A change to {first} and {}", counted(paths.len() - 1, "more file")),
            }
        }
    }
}

/// The first line of the bug report; empty without one.
pub(crate) fn report_title(state: &RunState) -> String {
    const LONGEST: usize = 120;
    let lines = state.task.issue.iter().flat_map(|report| report.split(['\n', '\r']));
    let mut lines = lines.map(|line| line.trim_start().trim_start_matches('#').trim());
    let title = lines.find(|line| !line.is_empty()).unwrap_or_default();
    // It is cut between words, since part of a secret would not be masked.
    match title.char_indices().find(|(at, c)| *at >= LONGEST && *c == ' ') {
        Some((end, _)) => format!("{}…", &title[..end]),
        None => title.to_owned(),
    }
}

/// Each file of `change`, with how many lines it gains and loses.
pub(crate) fn file_counts(change: &Change) -> Vec<String> {
    let line = |edits: &[mendgate_diff::Edit]| {
        let added: usize = edits.iter().map(|edit| edit.new.len()).sum();
        let removed: usize = edits.iter().map(|edit| edit.old.len()).sum();
        format!("{} (+{added} -{removed})", edits[0].path)
    };
    change.edits().chunk_by(|a, b| a.path == b.path).map(line).collect()
}

/// The first few of those, in a line.
pub(crate) fn files_in_a_line(change: &Change) -> String {
    let mut files = file_counts(change);
    if files.len() > NAMED_FILES {
        let more = files.split_off(NAMED_FILES).len();
        files.push(format!("{more} more"));
    }
    files.join(", ")
}

pub(crate) fn fix_summary(state: &RunState, replies: &[&Reply], store: &dyn Store) -> String {
    let Some(change) = shown_change(state, store).ok().flatten().filter(|change| !change.is_empty()) else {
        return String::new();
    };
    match each_once(replies.iter().filter_map(|reply| reply.fix_summary.as_deref())).join("; ") {
        said if said.is_empty() => files_in_a_line(&change),
        said => format!("{}: {said}", files_in_a_line(&change)),
    }
}

/// The change that undoes the caller's last attempt, back to the checkpoint or else the baseline. `None`
/// unless that attempt was turned down.
pub(crate) fn way_back(state: &RunState, store: &dyn Store) -> Result<Option<Change>, Fault> {
    let was_turned_down =
        |verdict| matches!(verdict, Verdict::Regressed | Verdict::Refused | Verdict::NoProgress);
    let last = state.attempts.last().filter(|attempt| {
        attempt.judgement.as_ref().is_some_and(|judgement| was_turned_down(judgement.verdict))
    });
    let Some(last) = last.filter(|_| state.task.mode == Mode::Attempt) else { return Ok(None) };
    let checkpoint =
        state.checkpoint().map(|attempt| attempt.change.load(store)).transpose()?.unwrap_or_default();
    Ok(Some(last.change.load(store)?.reversed().then(&checkpoint)))
}

/// What to do once a choice has put another diff on offer than the caller's.
pub(crate) fn apply_choice(state: &RunState) -> &'static str {
    if state.chosen() == Some(1) { APPLY_TEST } else { APPLY_RIVAL }
}

pub(crate) fn next_step(outcome: &Outcome, state: &RunState) -> String {
    let mode = state.task.mode;
    let verdict = state
        .attempts
        .last()
        .and_then(|attempt| attempt.judgement.as_ref())
        .map(|judgement| judgement.verdict);
    let has = |code: &str| outcome.findings.iter().any(|finding| finding.blocking && finding.code == code);
    let advice = match outcome.status {
        Status::Verified if own_change::replaced_change(state).is_some() => apply_choice(state),
        Status::Handoff if state.awaits_choice() => CHOOSE,
        Status::Verified if mode.caller_holds_change() => {
            "The change is proven. pr-summary.md in the run's folder is ready to paste."
        }
        Status::Verified => "`mendgate apply` writes the fix to your tree, uncommitted.",
        Status::Passed => "Nothing stands in the way. pr-summary.md in the run's folder is ready to paste.",
        Status::Rejected if has(codes::NOT_PROVEN_AGAIN) => {
            "superseded/ in the run's folder has the earlier fix.patch. `mendgate resume --sign-key KEY` tries its proof again."
        }
        Status::Rejected if state.is_ended_by_a_person() => {
            "A person ended this run. Start a new one once their reason is met."
        }
        Status::Rejected if mode == Mode::Check => "Mend what stands in the way, and check again.",
        Status::Started => "Edit the project, then run `mendgate attempt`.",
        Status::Rejected if mode == Mode::Verify => "Mend what stands in the way, and verify again.",
        Status::Rejected if verdict == Some(Verdict::Regressed) => {
            "Mend the regression, or go back to the checkpoint with `mendgate apply --checkpoint`; then run `mendgate attempt`."
        }
        Status::Rejected => "Mend what stands in the way, then run `mendgate attempt`.",
        Status::Exhausted if has(codes::CEILING) => {
            "handoff.md has the best diff so far. No budget lifts the hard ceiling."
        }
        Status::Exhausted => {
            "handoff.md has the best diff so far. A person can raise the budget with flags to `mendgate resume`, such as `--max-iterations N`."
        }
        Status::Stalled => {
            "handoff.md says what was tried. A person can try another repairer, or go on with `mendgate resume`."
        }
        Status::Handoff if has(Trigger::POLICY_FAILURE) => {
            "Mend the policy and start a new run; `mendgate policy replay` shows it the same question."
        }
        Status::Handoff if has(Trigger::ENVIRONMENT) => {
            "Mend the environment or add the grant, then `mendgate resume`. To go on regardless, a person runs `mendgate approve`."
        }
        Status::Handoff if mode.has_one_attempt() && tried(state) == Some(Tried::Fails) => {
            "Mend what fails, and judge the change again. `mendgate approve` allows the reasons in handoff.md, and no failure."
        }
        Status::Handoff => {
            "A person reads handoff.md in the run's folder, and runs `mendgate approve` to allow these reasons for this exact diff, or `mendgate reject --reason TEXT`."
        }
        Status::AwaitingApproval if has(codes::IMPLEMENTATION_PLAN) => {
            "A person reads implementation_plan.md in the run's folder, and runs `mendgate approve`."
        }
        Status::AwaitingApproval => {
            "A person reads the plan and runs `mendgate approve`; `--yes` approves in advance."
        }
        Status::NotReproduced if has(codes::ALREADY_FAILING) => {
            "Nothing was edited. Mend that first with `mendgate fix`, or name after `--` a command that passes now and will run the new test."
        }
        Status::NotReproduced if state.task.issue.is_some() => {
            "Nothing was edited. Add to the report an example, what it gives and what it should, and start a new run."
        }
        Status::NotReproduced if mode == Mode::Fix && has(codes::NOT_REPRODUCED) => {
            "Nothing was edited. Check that this is the command that fails. For a bug that no test shows yet, use `mendgate fix --issue FILE`; for new behaviour, `mendgate generate --spec FILE`."
        }
        Status::NotReproduced => "Nothing was edited. Check that this is the command that fails.",
        Status::Error
            if has(codes::PROJECT_MOVED)
                || has(codes::DAMAGED_RUN)
                || has(codes::UNJUDGED)
                || has(codes::SUITE_UNUSABLE) =>
        {
            "Start a new run."
        }
        Status::Error => "Once the cause is mended, `mendgate resume` goes on from here.",
        _ => "",
    };
    match outcome.findings.iter().any(|finding| finding.code == codes::PARTIAL_PROGRESS) {
        true => format!(
            "{advice} `mendgate apply --checkpoint` writes the partial progress to your tree; it is not proven."
        ),
        false => advice.to_owned(),
    }
}
