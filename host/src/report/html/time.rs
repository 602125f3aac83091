//! When each step ran, and where the run's time went.

use std::collections::BTreeMap;

use mendgate_engine::{Event, Purpose, RunState, Step};

use super::markup::Html;
use crate::report::ReportContext;
use crate::report::counted;
use crate::report::text::seconds;
use crate::report::verifier::fate;

/// With more steps than this, the timeline has a row for each attempt.
const STEPS: usize = 40;
const MILESTONES: usize = 6;

/// Who the run was waiting for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worker {
    Gates,
    Repairer,
    Reviewer,
    Mendgate,
}

impl Worker {
    /// Also the class that gives its colour.
    fn name(self) -> &'static str {
        match self {
            Self::Gates => "gates",
            Self::Repairer => "repairer",
            Self::Reviewer => "reviewer",
            Self::Mendgate => "mendgate",
        }
    }
}

#[derive(Clone, Default)]
struct Shares(BTreeMap<Worker, u64>);

impl Shares {
    fn spend(&mut self, worker: Worker, ms: u64) {
        if ms > 0 {
            *self.0.entry(worker).or_default() += ms;
        }
    }

    fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(&worker, &ms)| self.spend(worker, ms));
    }

    fn total(&self) -> u64 {
        self.0.values().sum()
    }

    fn parts(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.0.iter().map(|(worker, ms)| (worker.name(), *ms))
    }
}

/// An unbroken stretch of one step.
struct Span {
    step: Step,
    iteration: u32,
    start: u64,
    shares: Shares,
    milestones: Vec<String>,
}

impl Span {
    fn new(step: Step, iteration: u32, start: u64) -> Self {
        Self { step, iteration, start, shares: Shares::default(), milestones: Vec::new() }
    }
}

/// A run's time, with each millisecond between two events given to one step and one worker.
pub(super) struct Times {
    spans: Vec<Span>,
    whole: Shares,
    /// How many gates ran for each purpose, and for how long.
    purposes: BTreeMap<Purpose, (usize, u64)>,
}

impl Times {
    pub fn of(context: &ReportContext<'_>) -> Self {
        let task = &context.state.task;
        let (mut spans, mut purposes) = (Vec::new(), BTreeMap::<Purpose, (usize, u64)>::new());
        let mut span = Span::new(Step::Plan, 0, 0);
        let mut now = 0;
        let mut worker = Worker::Mendgate;
        let mut in_gate = false;
        for record in context.records {
            let ms = record.elapsed_ms.saturating_sub(now);
            now += ms;
            match &record.event {
                // Time beyond the command's own went to the sandbox and the tree, and counts as mendgate's.
                // Setup commands are not timed apart, so with them it all counts as the gate's.
                Event::GateFinished(gate) => {
                    let own = if task.contract.setup.is_empty() { gate.run.duration_ms.min(ms) } else { ms };
                    span.shares.spend(Worker::Gates, own);
                    span.shares.spend(Worker::Mendgate, ms - own);
                    let (runs, spent) = purposes.entry(gate.purpose).or_default();
                    *runs += 1;
                    *spent += own;
                }
                Event::Proposed { .. } if !task.mode.caller_holds_change() => {
                    span.shares.spend(Worker::Repairer, ms)
                }
                _ => span.shares.spend(if in_gate { Worker::Gates } else { worker }, ms),
            }
            in_gate = matches!(record.event, Event::GateStarted { .. });
            span.milestones.extend(milestone(context.state, &record.event));
            match record.event {
                Event::StepStarted { step, iteration, .. } => {
                    worker = match step {
                        Step::Repair | Step::Draft => Worker::Repairer,
                        Step::Review => Worker::Reviewer,
                        _ => Worker::Mendgate,
                    };
                    if (step, iteration) != (span.step, span.iteration) {
                        spans.push(std::mem::replace(&mut span, Span::new(step, iteration, now)));
                    }
                }
                Event::Proposed { .. } | Event::Judged { .. } | Event::Finished(_) => {
                    worker = Worker::Mendgate
                }
                _ => {}
            }
        }
        spans.push(span);
        let mut whole = Shares::default();
        spans.iter().for_each(|span| whole.add(&span.shares));
        Self { spans, whole, purposes }
    }

    pub fn timeline(&self, html: &mut Html<'_>) {
        html.tag("p class=legend", |html| {
            for (worker, _) in self.whole.parts() {
                html.markup("<i class=").markup(worker).markup("></i>").markup(worker).markup(" ");
            }
        });
        let by_attempt = self.spans.len() > STEPS;
        for spans in self.spans.chunk_by(|a, b| by_attempt && a.iteration == b.iteration) {
            let first = &spans[0];
            let mut shares = Shares::default();
            spans.iter().for_each(|span| shares.add(&span.shares));
            let label = match (first.iteration, by_attempt) {
                (0, true) => "Baseline".to_owned(),
                (0, false) => first.step.as_str().to_owned(),
                (iteration, true) => format!("Attempt {iteration}"),
                (iteration, false) => format!("{} {iteration}", first.step.as_str()),
            };
            let milestones: Vec<&str> =
                spans.iter().flat_map(|span| &span.milestones).map(String::as_str).collect();
            html.tag("div class=row", |html| {
                html.text("span", &label).bar(self.whole.total(), first.start, shares.parts());
                html.text("span", &seconds(shares.total()));
                if !milestones.is_empty() {
                    html.text(
                        "small",
                        &milestones[milestones.len().saturating_sub(MILESTONES)..].join(" → "),
                    );
                }
            });
        }
        html.markup("<p class=quiet>Time spent waiting for a person or a caller is left out.</p>");
    }

    pub fn breakdown(&self, html: &mut Html<'_>) {
        let whole = self.whole.total();
        let row = |html: &mut Html<'_>, label: &str, shares: &Shares| {
            let percent = 100.0 * shares.total() as f64 / whole.max(1) as f64;
            html.tag("div class=row", |html| {
                html.text("span", label).bar(whole, 0, shares.parts());
                html.text("span", &format!("{} · {percent:.0}%", seconds(shares.total())));
            });
        };
        html.markup("<div id=workers><h3>Who spent it</h3>");
        for (&worker, &ms) in &self.whole.0 {
            row(html, worker.name(), &Shares([(worker, ms)].into()));
        }
        html.markup("</div><div id=steps><h3>By step</h3>");
        let mut steps = BTreeMap::<Step, Shares>::new();
        self.spans.iter().for_each(|span| steps.entry(span.step).or_default().add(&span.shares));
        for (step, shares) in &steps {
            row(html, step.as_str(), shares);
        }
        html.markup("</div>");
        if !self.purposes.is_empty() {
            html.markup("<div id=purposes><h3>Gates, by why they ran</h3>");
            for (purpose, &(runs, ms)) in &self.purposes {
                let label = format!("{}, {}", purpose.as_str(), counted(runs, "run"));
                row(html, &label, &Shares([(Worker::Gates, ms)].into()));
            }
            html.markup("</div>");
        }
    }
}

fn milestone(state: &RunState, event: &Event) -> Option<String> {
    Some(match event {
        Event::Reproduced(baseline) if baseline.has_failure() => {
            format!("failed {} of {} runs", baseline.failed_runs, baseline.runs)
        }
        Event::Approved { triggers, decision, .. } if triggers.is_empty() => {
            format!("{} approved", decision.person())
        }
        Event::Approved { triggers, decision, .. } => {
            format!("{} allowed {}", decision.person(), triggers.join(", "))
        }
        Event::Rejected { decision, .. } => format!("{} rejected it", decision.person()),
        Event::Renewed { .. } => "earlier results set aside".to_owned(),
        Event::Resumed { by_attempt: false, .. } => "resumed".to_owned(),
        Event::Declined { reason, .. } => format!("declined: {reason}"),
        Event::Judged { judgement, .. } => fate(state, judgement.verdict).to_owned(),
        Event::Finished(outcome) => outcome.status.as_str().replace('_', " "),
        _ => return None,
    })
}
