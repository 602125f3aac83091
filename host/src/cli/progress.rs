//! The plan and live progress, on standard error.

use mendgate_engine::{
    Event, GateRecord, Listener, Mode, Purpose, Record, Redactor, RunState, Stage, Status, Step, Verdict,
};

use super::status_line::{StatusLine, Update};
use super::terminal::{self, BOLD, CYAN, DIM, GREEN, RED, YELLOW, row};
use crate::origin::Origin;
use crate::report::{counted, fate, plan_rows, seconds};

pub(super) struct Progress {
    status: StatusLine,
    /// Whether the plan is on the screen already, because this process asked for its approval.
    has_shown_plan: bool,
}

impl Progress {
    pub fn new(has_shown_plan: bool) -> Self {
        Self { status: StatusLine::new(), has_shown_plan }
    }

    /// Clears the ticking line, so that other text can follow.
    pub fn finish(&self) {
        self.status.finish();
    }

    pub fn say(&self, label: &str, text: &str) {
        self.status.show(Update::Print(row(CYAN, label, text)));
    }
}

impl Listener for Progress {
    fn mask_with(&self, redactor: &Redactor) {
        terminal::mask_with(redactor);
    }

    fn hear_activity(&self, activity: &str) {
        self.status.show(Update::Print(row(DIM, "agent", activity)));
    }

    fn hear(&self, record: &Record, state: &RunState) {
        match &record.event {
            Event::GateFinished(_) => self.status.show(Update::GateEnded),
            Event::StepStarted { .. } | Event::Proposed { .. } => self.status.show(Update::AgentEnded),
            _ => {}
        }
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
            Event::StepStarted { step, iteration, .. } if asks_an_agent(*step) => {
                return self.status.show(Update::Agent(format!("{} {}", step.as_str(), iteration.max(&1))));
            }
            Event::GateStarted { gate, purpose, .. } => {
                return self.status.show(Update::Gate(running(gate, *purpose, state)));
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
        self.status.show(Update::Print(lines));
    }
}

fn asks_an_agent(step: Step) -> bool {
    matches!(step, Step::Repair | Step::Draft | Step::Tests | Step::Review)
}

/// Such as ``baseline, run 4: suite `pytest -q` ``. The command comes last, since a narrow terminal cuts it.
fn running(name: &str, purpose: Purpose, state: &RunState) -> String {
    let gate = state.task.contract.gates().into_iter().find(|gate| gate.name() == name);
    let command = gate.map(|gate| format!(" `{}`", gate.run)).unwrap_or_default();
    format!("{}, run {}: {name}{command}", purpose.as_str(), state.runs.len() + 1)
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
