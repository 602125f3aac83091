//! The built-in repairer. It needs no model: it tries the tools' own suggestions, then small edits near the code that the failure points to.

mod clues;
mod fix_mode;
mod nearness;
mod rustc;
mod small_edits;
mod sources;
mod suggestions;
mod trace;
mod trials;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mendgate_engine::{Bench, Change, Fault, Mode, Proposal, RepairRequest, Repairer, codes};

use self::clues::Clues;
use self::fix_mode::FixMode;
use self::sources::Sources;
use self::trials::Trials;
use super::{Chosen, RepairContext};
use crate::sync::lock;

const ADVICE: &str = "Bring an agent with `--agent claude`, `--model NAME` or `--repairer CMD`";
/// How long one attempt searches, unless `repairer.timeout` says otherwise.
const TIME_LIMIT: Duration = Duration::from_secs(300);

struct Search {
    fix_mode: Option<FixMode>,
    time_limit: Duration,
    memory: Mutex<Memory>,
}

/// What the run's earlier attempts learnt.
#[derive(Default)]
struct Memory {
    /// The digests of the trees that need no other trial.
    tried: HashSet<String>,
    /// The checkpoint on which nothing was found, and what was said of it.
    gave_up: Option<(String, String)>,
}

/// An edit to the checkpoint, and what to say of it if it works.
#[derive(Clone)]
struct Candidate {
    edit: Change,
    cause: String,
    /// What it does, as a clause.
    summary: String,
}

pub(super) fn choose(context: &RepairContext<'_>) -> Result<Chosen, Fault> {
    if context.task.mode == Mode::Generate {
        let message =
            format!("the built-in repairer only makes small edits, and cannot write a feature. {ADVICE}");
        return Err(Fault::invalid(codes::NO_REPAIRER, message));
    }
    if context.task.issue.is_some() {
        let message = format!(
            "the built-in repairer only makes small edits, and cannot write the test for a bug report. {ADVICE}"
        );
        return Err(Fault::invalid(codes::NO_REPAIRER, message));
    }
    let search = Search {
        fix_mode: FixMode::new(context),
        time_limit: context.task.contract.repairer.timeout.map_or(TIME_LIMIT, Duration::from_secs),
        memory: Mutex::default(),
    };
    Ok(Chosen { repairer: Arc::new(search), secrets: Vec::new() })
}

impl Repairer for Search {
    fn describe(&self) -> String {
        "the built-in search for a small edit, with no model".to_owned()
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        let Memory { tried, gave_up } = &mut *lock(&self.memory);
        let checkpoint = bench.checkpoint().digest();
        let mut proposal = Proposal::default();
        if let Some((_, remarks)) = gave_up.as_ref().filter(|(on, _)| *on == checkpoint) {
            proposal.reply.remarks = Some(remarks.clone());
            return Ok(proposal);
        }
        let time_limit = self.time_limit.min(Duration::from_millis(request.time_limit_ms));
        let mut trials = Trials::new(request, bench, tried, time_limit);
        self.search(request, &mut trials)?;
        let effort = trials.effort();
        match trials.into_best() {
            Some(Candidate { edit, cause, summary }) => {
                proposal.change = edit;
                proposal.reply.root_cause = Some(cause);
                proposal.reply.fix_summary =
                    Some(format!("Found by search, with no model ({effort}): {summary}."));
                // The handoff policy stops attempts that repeat a cause with no new hypothesis. The cause may
                // well repeat here, so the edit, which never does, is given as the hypothesis.
                proposal.reply.hypothesis = Some(summary);
            }
            None => {
                let remarks =
                    format!("The built-in search found no small edit that helps ({effort}). {ADVICE}.");
                *gave_up = Some((checkpoint, remarks.clone()));
                proposal.reply.remarks = Some(remarks);
            }
        }
        Ok(proposal)
    }
}

impl Search {
    fn search(&self, request: &RepairRequest, trials: &mut Trials<'_>) -> Result<(), Fault> {
        let sources = Sources::read(request, trials.bench())?;
        if let Some(fix_mode) = &self.fix_mode {
            fix_mode.search(request, trials)?;
        }
        suggestions::search(request, &sources, trials)?;
        if trials.is_over() {
            return Ok(());
        }
        let clues = Clues::of(request, &sources);
        small_edits::search(&sources, &clues, trials)
    }
}
