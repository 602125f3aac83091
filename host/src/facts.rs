//! The short answers about a run that its result and several reports give.

use mendgate_engine::{
    Change, Fault, GateRecord, Mode, Outcome, RunState, Status, Store, Trigger, Verdict, codes,
};

use crate::origin::Origin;

const NAMED_FILES: usize = 8;

/// The run that best shows what is wrong now.
pub(crate) fn failing_run(state: &RunState) -> Option<&GateRecord> {
    let judged = state
        .attempts
        .last()
        .and_then(|attempt| attempt.judgement.as_ref())
        .map(|judgement| judgement.failing_run);
    state.runs.get(judged.unwrap_or_else(|| state.baseline.as_ref().map(|baseline| baseline.failing_run))?)
}

pub(crate) fn root_cause(state: &RunState, origin: &Origin) -> String {
    // The cause that a reverted attempt stated was not confirmed, so it is passed over.
    let stands = |verdict| matches!(verdict, Verdict::Proven | Verdict::Checkpoint);
    let mut standing = state
        .attempts
        .iter()
        .rev()
        .filter(|attempt| attempt.judgement.as_ref().is_none_or(|judgement| stands(judgement.verdict)));
    let stated = standing.find_map(|attempt| attempt.reply.root_cause.clone());
    let guessed = || {
        state
            .diagnosis()
            .map(|diagnosis| format!("hypothesis: {}", diagnosis.summary.lines().next().unwrap_or_default()))
    };
    let cause =
        stated.or_else(|| guessed().filter(|_| state.task.mode != Mode::Generate)).unwrap_or_default();
    // The cause is pasted into pull requests, where this machine's absolute paths mean nothing.
    match origin.dir.as_ref().filter(|dir| dir.parent().is_some()) {
        Some(dir) => cause.replace(&dir.join("").display().to_string(), ""),
        None => cause,
    }
}

/// The proven fix, or else the diff that waits for a person, the checkpoint, or the last attempt.
pub(crate) fn best_change(state: &RunState, store: &dyn Store) -> Result<Option<Change>, Fault> {
    let attempt = || {
        state.open_attempt().or(state.checkpoint()).or(state.attempts.last()).map(|attempt| &attempt.change)
    };
    state.proof().map(|proof| &proof.fix).or_else(attempt).map(|change| change.load(store)).transpose()
}

pub(crate) fn fix_summary(state: &RunState, store: &dyn Store) -> String {
    let Some(change) = best_change(state, store).ok().flatten().filter(|change| !change.is_empty()) else {
        return String::new();
    };
    let edits = change.edits();
    let mut files: Vec<String> = (edits.chunk_by(|a, b| a.path == b.path).take(NAMED_FILES))
        .map(|edits| {
            let (added, removed) = edits
                .iter()
                .fold((0, 0), |(added, removed), edit| (added + edit.new.len(), removed + edit.old.len()));
            format!("{} (+{added} -{removed})", edits[0].path)
        })
        .collect();
    files.extend(
        change.len().checked_sub(NAMED_FILES).filter(|more| *more > 0).map(|more| format!("{more} more")),
    );
    let said = state.attempts.last().and_then(|attempt| attempt.reply.fix_summary.as_ref());
    format!("{}{}", files.join(", "), said.map(|said| format!(": {said}")).unwrap_or_default())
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

pub(crate) fn next_step(outcome: &Outcome, state: &RunState) -> String {
    let mode = state.task.mode;
    let verdict = state
        .attempts
        .last()
        .and_then(|attempt| attempt.judgement.as_ref())
        .map(|judgement| judgement.verdict);
    let has = |code: &str| outcome.findings.iter().any(|finding| finding.blocking && finding.code == code);
    match outcome.status {
        Status::Verified if mode.caller_holds_change() => "The change is proven. pr-summary.md in the run's folder is ready to paste.",
        Status::Verified => "`mendgate apply` writes the fix to your tree, uncommitted.",
        Status::Passed => "Nothing stands in the way. pr-summary.md in the run's folder is ready to paste.",
        Status::Started => "Edit the project, then run `mendgate attempt`.",
        Status::Rejected if mode == Mode::Check => "Mend what stands in the way, and check again.",
        Status::Rejected if mode == Mode::Verify => "Mend what stands in the way, and verify again.",
        Status::Rejected if verdict == Some(Verdict::Regressed) => {
            "Mend the regression, or go back to the checkpoint with `mendgate apply --checkpoint`; then run `mendgate attempt`."
        }
        Status::Rejected => "Mend what stands in the way, then run `mendgate attempt`.",
        Status::Exhausted if has(codes::CEILING) => "handoff.md has the best diff so far. No budget lifts the hard ceiling.",
        Status::Exhausted => "handoff.md has the best diff so far. A person can raise the budget with flags to `mendgate resume`, such as `--max-iterations N`.",
        Status::Stalled => "handoff.md says what was tried. A person can try another repairer, or go on with `mendgate resume`.",
        Status::Handoff if has(Trigger::POLICY_FAILURE) => "Mend the policy and start a new run; `mendgate policy replay` shows it the same question.",
        Status::Handoff if has(Trigger::ENVIRONMENT) => "Mend the environment or add the grant, then `mendgate resume`. To go on regardless, a person runs `mendgate approve`.",
        Status::Handoff => "A person reads handoff.md in the run's folder, and runs `mendgate approve` to allow these reasons for this exact diff.",
        Status::AwaitingApproval if has(codes::IMPLEMENTATION_PLAN) => "A person reads implementation_plan.md in the run's folder, and runs `mendgate approve`.",
        Status::AwaitingApproval => "A person reads the plan and runs `mendgate approve`; `--yes` approves in advance.",
        Status::NotReproduced => "Nothing was edited. Check that this is the command that fails.",
        Status::Error if has(codes::PROJECT_MOVED) || has(codes::DAMAGED_RUN) || has(codes::UNJUDGED) || has(codes::SUITE_UNUSABLE) => "Start a new run.",
        Status::Error => "Once the cause is mended, `mendgate resume` goes on from here.",
        _ => "",
    }
    .to_owned()
}
