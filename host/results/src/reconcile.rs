//! Decides which source to believe about each tool, and whether the command as a whole ran to its end.

use std::collections::HashSet;

use mendgate_tools::{BuildRole, Step, Tool};

use crate::paths::Root;
use crate::run::{self, Run};
use crate::text::Printed;
use crate::{Counts, Kind, Report, TestResult, runner};

/// What was learnt of a run, from the most trusted source to the least.
pub(crate) struct Sources<'a> {
    pub recorded: Vec<Run>,
    pub printed: Printed,
    pub junit: &'a dyn Fn() -> Option<Run>,
}

pub(crate) fn report(sources: Sources<'_>, steps: &[Step], root: &Root, exit_code: Option<i32>) -> Report {
    let Sources { recorded: mut runs, printed, junit } = sources;
    let is_green = exit_code == Some(0);
    let is_step = |tool| steps.iter().any(|step| step.tool == Some(tool));
    let recorded: Vec<Tool> = runs.iter().map(|run| run.tool).collect();
    let unknown_steps = steps.iter().filter(|step| step.tool.is_none()).count();
    // A recorded runner that no step names was started by an unknown step, and accounts for it.
    let accounted = recorded.iter().filter(|tool| !tool.is_checker() && !is_step(**tool)).count();
    let has_unread_step = unknown_steps > accounted;
    let has_recorded_tests = recorded.iter().any(|tool| !tool.is_checker());
    let is_printed_by_recorded =
        |format| recorded.iter().any(|tool| runner::of(*tool).prints_format() == Some(format));

    let mut failures_left_out = false;
    let mut unnamed_counts = None;
    let mut unnamed_runner = false;
    for mut run in printed.runs {
        let runner = runner::of(run.tool);
        locate(&mut run, steps, root);
        if let Some(record) = runs.iter_mut().find(|record| record.tool == run.tool) {
            if run.tool.is_checker() && record.cut_short && record.results.is_empty() && run.has_failures() {
                // The listener saw it fail and heard no reason, as where a native program does the work.
                run.ends = record.ends;
                run.is_from_text = true;
                *record = run;
            } else {
                runner.supplement(record, run);
            }
        } else if has_recorded_tests && !is_step(run.tool) && !has_unread_step {
            // No step explains this text, so most likely a test printed it, and it gives no results. But an
            // unknown step may have run the tool, and then the report lacks any failures that it shows.
            failures_left_out |= unknown_steps > 0 && run.has_failures() && !runner.is_always_recorded();
        } else if !run.is_complete() && is_printed_by_recorded(run.tool) {
            // The runner was killed before it printed the summary that shows the text to be its own.
        } else if run.names_passes
            || (run.results.is_empty() && run.counts.is_some_and(|counts| counts.total() == 0))
        {
            run.is_from_text =
                runner.has_recorder() && run.results.iter().any(|test| test.kind != Kind::Build);
            runs.push(run);
        } else {
            // This text names only failures, so a test that was mended could not be told from one that is gone.
            failures_left_out |= run.has_failures();
            unnamed_runner = true;
            unnamed_counts = run.counts.or(unnamed_counts);
        }
    }

    let has_tests = runs.iter().any(|run| !run.tool.is_checker());
    if (!has_tests || has_unread_step || unnamed_runner)
        && let Some(mut run) = junit()
    {
        let known: HashSet<&str> =
            runs.iter().flat_map(|run| &run.results).map(|test| test.name.as_str()).collect();
        let is_known = |name: &str| {
            known.contains(name)
                || name.rsplit([' ', ':', '.']).next().is_some_and(|last| known.contains(last))
        };
        if known.is_empty() || !run.results.iter().all(|test| is_known(&test.name)) {
            run.move_files(|file| root.relative("", file));
            failures_left_out &= !run.has_failures();
            runs.push(run);
        }
    }

    if is_green {
        add_silent_checkers(&mut runs, steps);
    }
    if !is_green && runs.iter().all(|run| run.tool.is_checker() && run.results.is_empty()) {
        // Something else failed, such as the program that was compiled.
        runs.clear();
    }
    // Missed coverage needs a result of its own, or a test that already failed would seem to explain the exit code.
    if let Some(line) = printed.missed_coverage.filter(|_| !is_green)
        && let Some(run) = runs.iter_mut().find(|run| !run.tool.is_checker())
    {
        run.push(TestResult {
            id: "coverage threshold".to_owned(),
            ..TestResult::diagnostic("coverage", "", None, &line)
        });
    }
    let stopped = !is_green && (printed.gave_up || failures_left_out || !reached_last_step(&runs, steps));
    let mut report = run::report(runs);
    let is_unexplained =
        !is_green && !report.tests.iter().any(|test| test.failed()) && !report.ran_no_tests();
    report.complete &= exit_code.is_some() && !stopped && !is_unexplained;
    let has_counts = report.tests.iter().any(|test| test.kind != Kind::Diagnostic) || report.ran_no_tests();
    report.counts = if has_counts { Some(Counts::of(&report.tests)) } else { unnamed_counts };
    report
}

/// Printed paths start at the folder of the step that printed them.
fn locate(run: &mut Run, steps: &[Step], root: &Root) {
    let mut folders =
        steps.iter().filter(|step| step.tool == Some(run.tool)).map(|step| step.folder.as_str());
    let folder = folders.next().filter(|first| folders.all(|other| other == *first)).unwrap_or_default();
    let runner = runner::of(run.tool);
    run.move_files(|file| runner.locate(root, folder, file));
}

/// A checker may print nothing when it finds nothing.
fn add_silent_checkers(runs: &mut Vec<Run>, steps: &[Step]) {
    for tool in steps.iter().filter_map(|step| step.tool).filter(|tool| tool.is_checker()) {
        if !runs.iter().any(|run| run.tool == tool) {
            runs.push(Run::clean(tool));
        }
    }
}

/// Whether a red command is known to have come to its last step, since a failure usually ends a chain.
fn reached_last_step(runs: &[Run], steps: &[Step]) -> bool {
    let Some((last, earlier)) = steps.split_last().filter(|(_, earlier)| !earlier.is_empty()) else {
        return true;
    };
    let runs_of = |tool: Tool| runs.iter().filter(move |run| run.tool == tool);
    match last.tool {
        Some(tool) => {
            let starts = steps.iter().filter(|step| step.tool == last.tool).count();
            runs_of(tool).map(|run| run.ends).sum::<usize>() >= starts
        }
        None => {
            // A build runs no tests, so those that no step names are the last step's.
            let is_named = |run: &Run| earlier.iter().any(|step| step.tool == Some(run.tool));
            let last_ran_tests =
                runs.iter().any(|run| run.ends > 0 && !run.tool.is_checker() && !is_named(run));
            earlier.iter().all(|step| match step.tool {
                Some(tool) => !runs_of(tool).any(Run::has_failures),
                None => last_ran_tests && step.build_role.as_ref().is_some_and(BuildRole::only_prepares),
            })
        }
    }
}
