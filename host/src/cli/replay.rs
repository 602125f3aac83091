//! `mendgate replay`: what `check` would have said of a branch's last commits, and at what cost.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use mendgate_engine::{Command, Fault, Finding, Gate, Status, codes};
use mendgate_tree::{Commit, History};
use serde::Serialize;

use super::args::Replay;
use super::terminal::{self, BOLD, DIM, YELLOW, paint, row};
use super::{Context, cancel_on_signal, closing};
use crate::exec::{IN_PLACE_ADVICE, tree_fault};
use crate::report::{plain, seconds};
use crate::request::Waiting;
use crate::{Host, Request, Source, StoredRun};

const HEADING: &str = "commit   status    whole  gates         time  subject";
const DEEPEN: &str = "this is a shallow clone; `git fetch --deepen N` brings N more commits";
const NEVER_IN_PLACE: &str = "`replay` never writes your tree, so it cannot work in place";

/// The verdict on one commit.
#[derive(Debug, Serialize)]
struct Replayed {
    commit: String,
    subject: String,
    status: Status,
    triggers: Vec<String>,
    /// Those that block.
    findings: Vec<Finding>,
    /// Whether any gate ran with the change.
    change_ran: bool,
    #[serde(flatten)]
    cost: Cost,
    run_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
struct Cost {
    /// Runs of the suite with no test left out.
    whole_runs: usize,
    gate_runs: usize,
    elapsed_ms: u64,
}

#[derive(Debug, Default, Serialize)]
struct Totals {
    commits: usize,
    checks_passed: usize,
    statuses: BTreeMap<&'static str, usize>,
    triggers: BTreeMap<String, usize>,
    #[serde(flatten)]
    cost: Cost,
}

#[derive(Debug, Serialize)]
struct Report {
    schema: u32,
    commits: Vec<Replayed>,
    totals: Totals,
    /// Why there are fewer commits than were asked for.
    findings: Vec<Finding>,
}

pub(super) fn run(flags: &Replay, context: &Context) -> Result<ExitCode, Fault> {
    let host = context.host(Some(&flags.sandbox.ceilings))?;
    let request = request(flags, context)?;
    let History { commits, is_cut_short } =
        mendgate_tree::history(&context.dir, flags.last as usize).map_err(tree_fault)?;
    if commits.is_empty() {
        let advice = if is_cut_short { DEEPEN } else { "`mendgate check` judges uncommitted work" };
        let message = format!("HEAD has no parent here, so there is no commit to replay: {advice}");
        return Err(Fault::invalid(codes::NO_BASE, message));
    }

    // With `--json` the table is progress.
    let print = if context.json { terminal::err } else { terminal::out };
    print(&format!("{}\n", paint(BOLD, HEADING)));
    let cancel = &request.parts.cancel;
    let mut done = Vec::new();
    for commit in &commits {
        let replayed = while_showing(done.len() + 1, commits.len(), || judge(&host, &request, commit));
        // A run that was cut off says nothing about its commit.
        if cancel.is_cancelled() {
            break;
        }
        print(&replayed.lines());
        done.push(replayed);
    }

    let mut findings = Vec::from_iter(is_cut_short.then(|| Finding::note(codes::NO_BASE, DEEPEN)));
    let code = if done.len() < commits.len() {
        let message = format!("the replay was cancelled after {} of {} commits", done.len(), commits.len());
        findings.insert(0, Finding::blocker(codes::CANCELLED, message));
        Status::Error.exit_code()
    } else if done.iter().any(Replayed::has_verdict) {
        0
    } else {
        done.first().map_or(0, |first| first.status.exit_code())
    };
    let report = Report { schema: 1, totals: Totals::of(&done), commits: done, findings };
    match context.json {
        true => terminal::json(&report),
        false => terminal::out(&report.closing()),
    }
    Ok(ExitCode::from(code))
}

/// All that the commits' requests have in common.
fn request(flags: &Replay, context: &Context) -> Result<Request, Fault> {
    if flags.sandbox.in_place {
        return Err(Fault::invalid(codes::BAD_FLAGS, format!("{NEVER_IN_PLACE}; leave out `--in-place`")));
    }
    let mut request = Request::check(&context.dir, Source::default());
    request.settings = flags.contract.settings();
    request.settings.target =
        (!flags.command.is_empty()).then(|| Command::from_words(flags.command.clone()).into());
    request.settings.validate()?;
    request.approved = flags.yes;
    request.allow.clone_from(&flags.allow);
    request.jobs = flags.parallel.jobs;
    request.sandbox = flags.sandbox.level();
    request.runs_dir.clone_from(&context.runs_dir);
    request.waiting = Some(Waiting(Arc::new(|what| terminal::err(&row(DIM, "wait", what)))));
    request.parts.cancel = cancel_on_signal();
    Ok(request)
}

/// On a terminal, says which commit `work` is for until it ends.
fn while_showing(number: usize, of: usize, work: impl FnOnce() -> Replayed) -> Replayed {
    if !terminal::is_live() {
        return work();
    }
    terminal::err(&paint(DIM, &format!("judging commit {number} of {of} ")));
    let replayed = work();
    terminal::erase_line();
    replayed
}

fn judge(host: &Host, request: &Request, commit: &Commit) -> Replayed {
    let started = Instant::now();
    let mut result = host.run_blocking(Request { replayed: Some(commit.clone()), ..request.clone() });
    let elapsed_ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
    let stored = result.run_dir.as_ref().and_then(|dir| StoredRun::open(dir).ok());
    stored.iter().for_each(|run| terminal::mask_with(&run.redactor()));
    let runs = stored.as_ref().map_or(&[][..], |run| &run.state().runs);
    let of_suite = runs.iter().filter(|record| record.gate == Gate::TARGET && !record.run.narrowed);
    let whole_runs = of_suite.map(|record| 1 + record.run.whole_control_runs as usize).sum();
    let gate_runs = stored.as_ref().map_or(0, |run| run.state().gate_runs());
    result.findings.retain(|finding| finding.blocking);
    for finding in &mut result.findings {
        if let Some(why) = finding.message.strip_suffix(IN_PLACE_ADVICE) {
            finding.message = format!("{why}; {NEVER_IN_PLACE}, and needs the `full` sandbox here");
        }
    }
    Replayed {
        commit: commit.id.clone(),
        subject: commit.subject.clone(),
        status: result.status,
        triggers: result.triggers,
        findings: result.findings,
        change_ran: runs.iter().any(|record| record.iteration > 0),
        cost: Cost { whole_runs, gate_runs, elapsed_ms },
        run_dir: result.run_dir,
    }
}

impl Replayed {
    fn has_verdict(&self) -> bool {
        self.status.checks_passed() || matches!(self.status, Status::Rejected | Status::Handoff)
    }

    /// Its row of the table, and below that what stopped it.
    fn lines(&self) -> String {
        let style = closing::style_of(self.status);
        let Cost { whole_runs, gate_runs, elapsed_ms } = self.cost;
        let room = terminal::width().map_or(usize::MAX, |width| width.saturating_sub(HEADING.len()) + 6);
        let subject: String = plain(&terminal::masked(&self.subject)).chars().take(room.max(20)).collect();
        let mut text = format!(
            "{:.7}  {}  {whole_runs:>5}  {gate_runs:>5}  {:>11}  {subject}\n",
            self.commit,
            paint(style.bold(), &format!("{:8}", self.status.as_str())),
            seconds(elapsed_ms),
        );
        if !self.triggers.is_empty() {
            text.push_str(&row(DIM, "triggers", &self.triggers.join(", ")));
        }
        if let Some(finding) = self.findings.first() {
            let first_line = finding.to_string().lines().next().unwrap_or_default().to_owned();
            text.push_str(&row(DIM, "because", &format!("{first_line} [{}]", finding.code)));
        }
        text
    }
}

impl Totals {
    fn of(commits: &[Replayed]) -> Self {
        let mut totals = Self { commits: commits.len(), ..Self::default() };
        for replayed in commits {
            totals.checks_passed += usize::from(replayed.status.checks_passed());
            *totals.statuses.entry(replayed.status.as_str()).or_default() += 1;
            for trigger in &replayed.triggers {
                *totals.triggers.entry(trigger.clone()).or_default() += 1;
            }
            totals.cost.whole_runs += replayed.cost.whole_runs;
            totals.cost.gate_runs += replayed.cost.gate_runs;
            totals.cost.elapsed_ms += replayed.cost.elapsed_ms;
        }
        totals
    }
}

impl Report {
    /// What follows the table.
    fn closing(&self) -> String {
        let Totals { commits, checks_passed, statuses, triggers, cost } = &self.totals;
        let mut text = String::from("\n");
        if let Some(percent) = (100 * checks_passed).checked_div(*commits) {
            text.push_str(&row(BOLD, "exit 0", &format!("{checks_passed} of {commits} ({percent}%)")));
            text.push_str(&row(DIM, "verdicts", &counts(statuses)));
            text.push_str(&row(DIM, "triggers", &counts(triggers)));
            let (whole, all, time) = (cost.whole_runs, cost.gate_runs, seconds(cost.elapsed_ms));
            text.push_str(&row(
                DIM,
                "cost",
                &format!("{whole} whole-suite runs, {all} gate runs in all, {time}"),
            ));
        }
        text.extend(self.findings.iter().map(|finding| row(YELLOW, "note", &finding.message)));
        let stored = || self.commits.iter().filter(|replayed| replayed.run_dir.is_some());
        let example = stored().find(|replayed| !replayed.status.checks_passed()).or_else(|| stored().next());
        if let Some(run) = example.and_then(|replayed| replayed.run_dir.as_deref()) {
            let here = std::env::current_dir().unwrap_or_default();
            let path = run.strip_prefix(&here).unwrap_or(run).display().to_string();
            let show = Command::Args(vec!["mendgate".to_owned(), "show".to_owned(), path]);
            text.push_str(&row(BOLD, "next", &format!("`{show}` explains one; the others are beside it.")));
        }
        text
    }
}

fn counts(by_name: &BTreeMap<impl std::fmt::Display, usize>) -> String {
    let each: Vec<_> = by_name.iter().map(|(name, count)| format!("{count} {name}")).collect();
    if each.is_empty() { "none".to_owned() } else { each.join(", ") }
}
