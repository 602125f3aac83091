//! `pr-summary.md`, which is also `handoff.md`: the verdict and what to do, then why, then the details folded.

use mendgate_engine::{Change, Fault, Finding, GateRecord, Status, codes};

use super::gate_results::{GateResult, gate_results, in_words};
use super::markdown::{Page, coded, text};
use super::points::{Point, Standing, points};
use super::text::clipped;
use super::{ReportContext, counted, reasons, verdict};
use crate::facts::{self, Tried};
use crate::level::SandboxLevel;
use crate::origin::Origin;

/// These keep a usual page under the 65,536 characters of a comment on GitHub.
const DIFF_BYTES: usize = 30_000;
const TITLE_BYTES: usize = 300;
const ITEM_BYTES: usize = 600;
const OPEN_ITEMS: usize = 6;
const FOLDED_ITEMS: usize = 40;

/// Notes on how the run went, which say little of whether to merge the change.
const ROUTINE: &[&str] = &[
    codes::UNNEEDED_HUNK,
    codes::NOT_TRIMMED,
    codes::VACUOUS_TEST,
    codes::UNINVERTED_TEST,
    codes::PATH_RULES_ONLY,
    codes::UNWATCHED_LINES,
    codes::IN_PLACE,
    codes::LINKED_IN_COPY,
    codes::ONE_AT_A_TIME,
];

pub(super) fn page(context: &ReportContext<'_>) -> Result<String, Fault> {
    let ReportContext { state, result, store, .. } = *context;
    let change = facts::shown_change(state, store)?.unwrap_or_default();
    let (blockers, notes): (Vec<_>, Vec<_>) = result.findings.iter().partition(|finding| finding.blocking);
    let (asked, failures): (Vec<_>, Vec<_>) =
        blockers.into_iter().partition(|finding| facts::is_reason(finding));
    let (routine, notable): (Vec<_>, Vec<_>) =
        notes.into_iter().partition(|note| ROUTINE.contains(&note.code.as_str()));

    let mut page = Page::to_paste(&clipped(&verdict::title(context), TITLE_BYTES));
    let advice = Some(verdict::advice(context)).filter(|advice| !advice.is_empty());
    let advice = advice.map(|advice| format!(" **{}**", text(advice))).unwrap_or_default();
    page.paragraph(&format!("{}{advice}", text(&verdict::meaning(context))));
    section(&mut page, "In the way", failures.into_iter().map(coded).collect());
    let waiting = state.attempts.last().filter(|_| !asked.is_empty());
    let waiting = waiting.map(|attempt| attempt.change.load(store)).transpose()?.unwrap_or_default();
    if !state.awaits_choice() {
        reasons::write(&mut page, context, &asked, &waiting);
    }
    super::candidates::write(&mut page, context)?;
    section(&mut page, "Worth a look", notable.into_iter().map(coded).chain(left_open(context)).collect());
    section(&mut page, "Decisions", result.decisions.iter().map(ToString::to_string).collect());
    tests(&mut page, context);
    section(&mut page, "Root cause", facts::shown_causes(state, store));
    let said = result.extra().map(|(role, fact)| format!("{fact} (from the {role})"));
    section(&mut page, "What the policies add", said.collect());
    describe(&mut page, context, &change);
    details(&mut page, context, &change, &routine);
    Ok(page.finish())
}

/// A heading and a list whose tail is folded, or nothing if the list is empty.
fn section(page: &mut Page, heading: &str, items: Vec<String>) {
    let (open, rest) = items.split_at(items.len().min(OPEN_ITEMS));
    page.section(heading, open.iter().map(|item| clipped(item, ITEM_BYTES)));
    page.folded(&format!("{} more", rest.len()), |page| bounded_list(page, rest));
}

fn bounded_list(page: &mut Page, items: &[String]) {
    let more = items.len().saturating_sub(FOLDED_ITEMS);
    let more = (more > 0).then(|| format!("and {more} more, in the run's folder"));
    page.list(items.iter().take(FOLDED_ITEMS).map(|item| clipped(item, ITEM_BYTES)).chain(more));
}

/// Each gate's results side by side, and what the failing one printed.
fn tests(page: &mut Page, context: &ReportContext<'_>) {
    let ReportContext { state, result, .. } = *context;
    if state.runs.is_empty() {
        return;
    }
    let gates = gate_results(state);
    let column = |head, record: for<'a> fn(&GateResult<'a>) -> Option<&'a GateRecord>| {
        (head, gates.iter().map(record).collect::<Vec<_>>())
    };
    let if_run = |column: (_, Vec<Option<_>>)| column.1.iter().any(Option::is_some).then_some(column);
    let columns = [
        Some(column("Before", |gate| gate.on_baseline)),
        if_run(column("With its tests alone", |gate| gate.with_tests_alone)),
        Some(column("With the change", |gate| gate.with_change)),
        if_run(column("Old tests on the new code", |gate| gate.old_tests)),
    ];
    let (heads, columns): (Vec<&str>, Vec<_>) = columns.into_iter().flatten().unzip();
    let rows = gates.iter().enumerate().map(|(at, gate)| {
        let cells = columns.iter().map(|column| column[at].map_or_else(|| "not run".to_owned(), in_words));
        [format!("`{}`", clipped(&gate.command, TITLE_BYTES))].into_iter().chain(cells).collect::<Vec<_>>()
    });
    page.heading("Tests").table_of(&[&["Command"], &heads[..]].concat(), rows);

    let Some((record, output)) = facts::failing_run(state).zip(result.output.as_ref()) else { return };
    let shown = facts::shown_attempt(state).filter(|attempt| !attempt.change.is_empty());
    let is_of_shown = shown.is_some_and(|attempt| attempt.change.digest() == record.tree);
    let label = match record.iteration {
        _ if is_of_shown => "Failing output with the change".to_owned(),
        0 => "Failing output without the change".to_owned(),
        iteration => format!("Failing output of attempt {iteration}"),
    };
    if is_of_shown {
        let said = record.run.failures().filter(|test| !test.message.is_empty());
        // Old failures are residual risk, and are told as that.
        let is_named =
            |id: &str| result.findings.iter().any(|found| found.blocking && found.message.contains(id));
        let said = said.filter(|test| is_named(&test.id)).take(OPEN_ITEMS);
        let said: String =
            said.map(|test| format!("{}\n    {}\n", test.id, clipped(&test.message, ITEM_BYTES))).collect();
        if said.is_empty() {
            page.block("text", &mendgate_engine::excerpt(output, 2 * ITEM_BYTES));
        } else {
            page.block("text", &said);
        }
    }
    page.folded(&label, |page| {
        page.block("text", output);
    });
}

/// The change that will be merged: its commits, what was said of it, and its files.
fn describe(page: &mut Page, context: &ReportContext<'_>, change: &Change) {
    if change.is_empty() {
        return;
    }
    let origin = Origin::of(&context.state.task).unwrap_or_default();
    let is_partial =
        context.result.status != Status::Verified && !context.state.task.mode.caller_holds_change();
    page.heading(if is_partial { "Best diff" } else { "Change" });
    if origin.commits > 1 {
        let more = origin.commits.saturating_sub(origin.subjects.len());
        let more = (more > 0).then(|| format!("and {}", counted(more, "more commit")));
        page.list(origin.subjects.iter().cloned().chain(more));
    }
    let replies = facts::standing_replies(context.state, context.store);
    for said in facts::each_once(replies.into_iter().filter_map(|it| it.fix_summary.as_deref())) {
        page.paragraph(&text(said));
    }
    let files = facts::file_counts(&context.redactor.redact_change(change));
    if files.len() <= OPEN_ITEMS {
        page.paragraph(&text(&files.join(", ")));
    } else {
        page.folded(&counted(files.len(), "file"), |page| bounded_list(page, &files));
    }
}

fn details(page: &mut Page, context: &ReportContext<'_>, change: &Change, routine: &[&Finding]) {
    let ReportContext { state, result, .. } = *context;
    if context.needs_person() && !change.is_empty() && !state.awaits_choice() {
        page.folded("Diff", |page| {
            let diff = context.shown(change);
            page.block("diff", &diff[..diff.floor_char_boundary(DIFF_BYTES)]);
            if diff.len() > DIFF_BYTES {
                page.paragraph("That is its start; `iterations/` in the run's folder has it whole.");
            }
        });
    }
    let is_repairers = !state.task.mode.caller_holds_change();
    if context.needs_person() && facts::tried(state) != Some(Tried::Holds) {
        page.folded("Diagnosis", |page| diagnosis(page, context));
    }
    if state.all_attempts().len() > 1
        || (is_repairers && context.needs_person() && !state.attempts.is_empty())
    {
        page.folded("Attempts", |page| super::state::attempts(page, state));
    }
    if !facts::evidence(state).is_empty() {
        page.folded("Evidence", |page| evidence(page, context));
    }
    let notes: Vec<String> = routine.iter().copied().map(coded).collect();
    page.folded("Notes and limits", |page| {
        bounded_list(page, &limits(context).into_iter().chain(notes).collect::<Vec<_>>());
    });
    if result.checks_passed {
        page.folded("Rollback", |page| rollback(page, context));
    }
}

fn diagnosis(page: &mut Page, context: &ReportContext<'_>) {
    let state = context.state;
    let of_failure = facts::failing_run(state).and_then(|record| state.diagnoses.get(&record.id));
    let of_baseline = || state.diagnosis().filter(|_| !state.task.mode.caller_holds_change());
    let Some(diagnosis) = of_failure.or_else(of_baseline) else { return };
    let class = diagnosis.class.as_deref().unwrap_or("unknown class");
    let lines = [
        Some(format!("The classifier's guess is {class}, {}: {}", diagnosis.nature, diagnosis.summary)),
        diagnosis.location.as_ref().map(|place| format!("At `{place}`")),
        Some(diagnosis.strategy.clone()).filter(|said| !said.is_empty()),
    ];
    page.list(lines.into_iter().flatten());
}

fn rollback(page: &mut Page, context: &ReportContext<'_>) {
    let task = &context.state.task;
    match context.result.allowed_triggers.as_slice() {
        _ if !task.contract.rollback_policy.is_empty() => page.list(&task.contract.rollback_policy),
        // The caller's change is undone as any other is, which needs no saying.
        [] if task.mode.caller_holds_change() => page,
        [] => {
            page.paragraph("Revert this change. Before it is committed, `git apply -R fix.patch` does that.")
        }
        allowed => page.paragraph(&text(&format!(
            "Revert this change, and check what its effects under {} need undone.",
            allowed.join(", ")
        ))),
    };
}

pub(super) fn evidence(page: &mut Page, context: &ReportContext<'_>) {
    let row = |point: Point<'_>| {
        let standing = point.standing.word().to_owned();
        let seen = if point.standing == Standing::Fails { String::new() } else { point.evidence.join(" ") };
        [point.title.to_owned(), standing, seen]
    };
    page.table(["Check", "Result", "What was seen"], points(context).into_iter().map(row));
}

/// What only a person can check.
pub(super) fn left_open(context: &ReportContext<'_>) -> Vec<String> {
    let state = context.state;
    // Whoever takes over may be about to make the same assumptions as an attempt that was reverted.
    let others = state.design.iter().chain(&state.tests).chain(&state.attempts);
    let others = others.filter(|_| context.needs_person()).map(|attempt| &attempt.reply);
    let standing = facts::standing_replies(state, context.store);
    let assumed = standing.into_iter().chain(others).flat_map(|reply| &reply.assumptions);
    let assumed = facts::each_once(assumed.map(String::as_str)).into_iter();
    let conditions = state.task.contract.conditions();
    (assumed.map(|said| format!("Assumed: {said}")))
        .chain(
            conditions.map(|condition| format!("No default policy enforces this, so check it: {condition}")),
        )
        .collect()
}

/// What a verdict does not cover.
pub(super) fn limits(context: &ReportContext<'_>) -> Vec<String> {
    let result = context.result;
    let weak_sandbox = result.sandbox.filter(|level| *level != SandboxLevel::Full);
    let sandbox = weak_sandbox
        .map(|level| format!("The sandbox level was `{level}`: {}.", result.unenforced.join("; ")));
    let untested = result.checks_passed.then(|| "Behaviour that no test looks at is not checked.".to_owned());
    untested.into_iter().chain(sandbox).collect()
}
