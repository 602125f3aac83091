//! The plan and live progress, on standard error.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use mendgate_engine::{
    Event, GateRecord, Listener, Mode, Purpose, Record, Redactor, RunState, Stage, Status, Step, Verdict,
};

use super::terminal::{self, BOLD, CYAN, DIM, GREEN, RED, YELLOW, row};
use crate::origin::Origin;
use crate::report::{counted, fate, plain, plan_rows, seconds};
use crate::sync::lock;

const REDRAW: Duration = Duration::from_millis(250);

enum Update {
    /// Lines that stay.
    Print(String),
    /// Lines that stay, while what was under way goes on.
    Aside(String),
    /// What is under way, shown until the next update.
    Busy(String),
}

pub(super) struct Progress {
    /// On a terminal, the thread that keeps the last line ticking.
    live: Mutex<Option<(Sender<Update>, std::thread::JoinHandle<()>)>>,
    /// Whether the plan is on the screen already, because this process asked for its approval.
    has_shown_plan: bool,
}

impl Progress {
    pub fn new(has_shown_plan: bool) -> Self {
        let spawn = || {
            let (send, updates) = mpsc::channel();
            Some((send, std::thread::Builder::new().spawn(move || draw(&updates)).ok()?))
        };
        Self { live: Mutex::new(terminal::is_live().then(spawn).flatten()), has_shown_plan }
    }

    /// Clears the ticking line, so that other text can follow.
    pub fn finish(&self) {
        if let Some((send, thread)) = lock(&self.live).take() {
            drop(send);
            drop(thread.join());
        }
    }

    pub fn say(&self, label: &str, text: &str) {
        self.show(Update::Print(row(CYAN, label, text)));
    }

    fn show(&self, update: Update) {
        match (&*lock(&self.live), update) {
            (Some((send, _)), update) => drop(send.send(update)),
            (None, Update::Print(text) | Update::Aside(text)) => terminal::err(&text),
            (None, Update::Busy(_)) => {}
        }
    }
}

fn draw(updates: &mpsc::Receiver<Update>) {
    let mut busy: Option<(String, Instant)> = None;
    loop {
        let update = updates.recv_timeout(REDRAW);
        if busy.is_some() {
            terminal::erase_line();
        }
        match update {
            Ok(Update::Print(text)) => {
                terminal::err(&text);
                busy = None;
            }
            Ok(Update::Aside(text)) => terminal::err(&text),
            Ok(Update::Busy(what)) => busy = Some((what, Instant::now())),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if let Some((what, since)) = &busy {
            let line = format!(
                "{:>10} s  {}",
                since.elapsed().as_secs(),
                plain(&terminal::masked(what)).replace('\n', " ")
            );
            // The line must not wrap. A character outside ASCII may take two columns, so such a line gets
            // half the room.
            let room = terminal::width().unwrap_or(80) / if line.is_ascii() { 1 } else { 2 } - 1;
            terminal::err(&terminal::paint(DIM, &line.chars().take(room).collect::<String>()));
        }
    }
}

impl Listener for Progress {
    fn mask_with(&self, redactor: &Redactor) {
        terminal::mask_with(redactor);
    }

    fn hear_activity(&self, activity: &str) {
        self.show(Update::Aside(row(DIM, "agent", activity)));
    }

    fn hear(&self, record: &Record, state: &RunState) {
        let several = state.attempts.last().filter(|_| !state.candidates().is_empty());
        let whose = several.map(|attempt| format!("candidate {}", attempt.candidate)).unwrap_or_default();
        let lines = match &record.event {
            Event::Planned { .. } | Event::Resumed { by_attempt: false, .. } if !self.has_shown_plan => {
                let rows: String = match Origin::of(&state.task) {
                    Ok(origin) => {
                        plan_rows(state, &origin).iter().map(|(label, text)| row(DIM, label, text)).collect()
                    }
                    Err(fault) => row(DIM, "problem", &fault.message),
                };
                format!("{}{rows}\n", row(BOLD, "plan", state.task.mode.as_str()))
            }
            Event::StepStarted {
                step: step @ (Step::Repair | Step::Draft | Step::Tests | Step::Review),
                iteration,
                ..
            } => {
                return self.show(Update::Busy(format!("{} {}", step.as_str(), iteration.max(&1))));
            }
            Event::GateStarted { gate, purpose, .. } => {
                return self.show(Update::Busy(format!(
                    "{}: {gate}, run {}",
                    purpose.as_str(),
                    state.runs.len() + 1
                )));
            }
            Event::GateFinished(gate) if is_news(gate, state) => {
                let text =
                    format!("{}: {} in {}", gate.gate, gate.run.summary(), seconds(gate.run.duration_ms));
                row(CYAN, gate.purpose.as_str().trim_end_matches("-tests"), &text)
            }
            Event::Reproduced(baseline) if state.task.mode == Mode::Check && baseline.has_failure() => {
                let what = match baseline.failing.len() {
                    0 => "the suite's exit code".to_owned(),
                    tests => counted(tests, "test"),
                };
                row(CYAN, "shown by", &format!("{what}, red without the change and green with it"))
            }
            Event::Reproduced(baseline) if baseline.has_failure() => {
                let flaky = if baseline.is_flaky() { ", so it is flaky" } else { "" };
                row(
                    CYAN,
                    "reproduced",
                    &format!("the target failed {} of {} runs{flaky}", baseline.failed_runs, baseline.runs),
                )
            }
            Event::Diagnosed { diagnosis, .. } => row(
                CYAN,
                "diagnose",
                &format!("{}: {}", diagnosis.class.as_deref().unwrap_or("unknown"), diagnosis.summary),
            ),
            Event::Proposed { stage, iteration, change, repairer, .. } => {
                let paths: Vec<&str> = change.paths().collect();
                let files = match paths.as_slice() {
                    [] => "no file".to_owned(),
                    [_] | [_, _] | [_, _, _] => paths.join(", "),
                    [first, rest @ ..] => format!("{first} and {} more files", rest.len()),
                };
                match state.task.mode {
                    _ if !whose.is_empty() && matches!(stage, Stage::Repair | Stage::Draft) => {
                        row(BOLD, &whose, &format!("attempt {iteration} changes {files}"))
                    }
                    mode if mode.has_one_attempt() => row(BOLD, "change", &files),
                    Mode::Attempt => row(BOLD, &format!("attempt {iteration}"), &format!("changes {files}")),
                    _ => {
                        let who = repairer.as_ref().filter(|_| state.task.has_ladder());
                        let who = who.map(|name| format!("`{name}` ")).unwrap_or_default();
                        row(
                            BOLD,
                            &format!("{} {iteration}", stage.as_str()),
                            &format!("{who}changes {files}"),
                        )
                    }
                }
            }
            Event::Renewed { .. } => {
                row(CYAN, "again", "the earlier results are set aside, and every gate runs again")
            }
            Event::Declined { reason, .. } => row(YELLOW, "declined", reason),
            // A rival's verdict has its line already.
            Event::LeftOut { candidate, why, .. } if why.status != Status::Rejected => {
                row(YELLOW, &format!("candidate {candidate}"), &format!("left out: {}", why.status.as_str()))
            }
            Event::StepStarted { step: Step::Compare, .. } => {
                let proven = state.candidates().iter().filter(|candidate| candidate.fix.is_some()).count();
                row(CYAN, "compare", &format!("{proven} proven fixes"))
            }
            // With one attempt, the closing lines come next and give the verdict.
            Event::Judged { iteration, judgement, .. }
                if !state.task.mode.has_one_attempt() || several.is_some() =>
            {
                let style = match judgement.verdict {
                    Verdict::Proven => GREEN,
                    Verdict::Checkpoint => YELLOW,
                    _ => RED,
                };
                // The caller gets the reasons in the closing lines.
                let blocker = judgement.findings.iter().find(|finding| finding.blocking);
                let why = blocker.filter(|_| !state.task.mode.caller_holds_change());
                let why = why.map(|finding| format!(": {finding}")).unwrap_or_default();
                row(
                    style,
                    &if several.is_some() { whose } else { format!("attempt {iteration}") },
                    &format!("{}{why}", fate(state, judgement.verdict)),
                )
            }
            _ => return,
        };
        self.show(Update::Print(lines));
    }
}

/// Whether a gate run gets a line of progress. Repeats, trials and the like are too many to list.
fn is_news(gate: &GateRecord, state: &RunState) -> bool {
    match gate.purpose {
        Purpose::Reproduce => state.runs[..gate.id].iter().all(|earlier| earlier.tree != gate.tree),
        purpose => matches!(
            purpose,
            Purpose::Baseline | Purpose::Check | Purpose::Inversion | Purpose::OriginalTests
        ),
    }
}
