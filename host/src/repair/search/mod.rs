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

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mendgate_engine::{
    Bench, Change, Clock, Contract, Fault, Mode, Proposal, RepairRequest, Repairer, RepairerSettings, codes,
};

use self::clues::Clues;
use self::fix_mode::FixMode;
use self::sources::Sources;
use self::trials::{Remembered, Trials};
use super::RepairContext;
use crate::sync::lock;

const ADVICE: &str = "Bring an agent with `--agent claude`, `--model NAME` or `--repairer CMD`";
/// How long one attempt searches, unless `repairer.timeout` says otherwise.
const TIME_LIMIT: Duration = Duration::from_secs(300);

struct Search {
    fix_mode: Option<FixMode>,
    /// It says which candidates are the search's, and the time that each has.
    contract: Contract,
    /// Whether the budget can pick another repairer in its place.
    has_company: bool,
    clock: Arc<dyn Clock>,
    memory: Mutex<Memory>,
}

/// What the run's earlier attempts learnt.
#[derive(Default)]
struct Memory {
    trials: Remembered,
    /// The candidates that have had an answer.
    served: HashSet<u32>,
    /// By checkpoint: the candidates that got an edit which passes there, one for each such edit.
    solved: HashMap<String, Vec<u32>>,
    /// The checkpoints on which nothing more was found, and what that search took.
    gave_up: HashMap<String, String>,
}

/// An edit to the checkpoint, and what to say of it if it works.
#[derive(Clone)]
struct Candidate {
    edit: Change,
    cause: String,
    /// What it does, as a clause.
    summary: String,
}

pub(super) fn choose(context: &RepairContext<'_>) -> Result<Arc<dyn Repairer>, Fault> {
    let contract = context.task.contract.clone();
    // On a ladder, what the search cannot write is left to the others.
    let has_company =
        context.task.has_ladder() && !contract.repairers.iter().all(RepairerSettings::is_search);
    if context.task.mode == Mode::Generate && !has_company {
        let message =
            format!("the built-in repairer only makes small edits, and cannot write a feature. {ADVICE}");
        return Err(Fault::invalid(codes::NO_REPAIRER, message));
    }
    // The first repairer writes the test.
    if context.task.issue.is_some() && contract.each_repairer()[0].is_search() && !has_company {
        let message = format!(
            "the built-in repairer only makes small edits, and cannot write the test for a bug report. {ADVICE}"
        );
        return Err(Fault::invalid(codes::NO_REPAIRER, message));
    }
    Ok(Arc::new(Search {
        fix_mode: FixMode::new(context),
        contract,
        has_company,
        clock: context.clock.clone(),
        memory: Mutex::default(),
    }))
}

impl Repairer for Search {
    fn describe(&self) -> String {
        "the built-in search for a small edit, with no model".to_owned()
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        let memory = &mut *lock(&self.memory);
        let mut time_left = self.time_for(request);
        // After a resume, the edits that earlier candidates got have to be found again to be passed over.
        let is_ours = |earlier: &u32| self.settings_for(*earlier).is_search();
        for earlier in (1..request.candidate).filter(is_ours) {
            if request.iteration == 1 && memory.served.insert(earlier) {
                let began = self.clock.now();
                self.next_edit(earlier, request, bench, memory, time_left)?;
                time_left = time_left.saturating_sub(self.clock.now() - began);
            }
        }
        memory.served.insert(request.candidate);
        let (found, effort) = self.next_edit(request.candidate, request, bench, memory, time_left)?;
        let mut proposal = Proposal::default();
        match found {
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
                let given = memory.solved_for_others(&bench.checkpoint().digest(), request.candidate);
                proposal.reply.remarks = Some(match given {
                    0 if self.has_company => {
                        format!("The built-in search found no small edit that helps ({effort}).")
                    }
                    0 => format!("The built-in search found no small edit that helps ({effort}). {ADVICE}."),
                    _ => format!(
                        "The built-in search has no more edits that pass, beyond the {given} that other candidates \
                         have ({effort})."
                    ),
                });
            }
        }
        Ok(proposal)
    }
}

impl Memory {
    fn solved_for_others(&self, checkpoint: &str, candidate: u32) -> usize {
        self.solved.get(checkpoint).into_iter().flatten().filter(|other| **other != candidate).count()
    }
}

impl Search {
    fn settings_for(&self, candidate: u32) -> &RepairerSettings {
        &self.contract.each_repairer()[self.contract.turn_of(candidate)]
    }

    fn time_for(&self, request: &RepairRequest) -> Duration {
        let own =
            self.contract.each_repairer()[request.repairer].timeout.map_or(TIME_LIMIT, Duration::from_secs);
        own.min(Duration::from_millis(request.time_limit_ms))
    }

    /// The best edit that has not been offered yet, and what the search for it took.
    fn next_edit(
        &self,
        candidate: u32,
        request: &RepairRequest,
        bench: &mut dyn Bench,
        memory: &mut Memory,
        time_limit: Duration,
    ) -> Result<(Option<Candidate>, String), Fault> {
        let checkpoint = bench.checkpoint().digest();
        if let Some(effort) = memory.gave_up.get(&checkpoint) {
            return Ok((None, effort.clone()));
        }
        // Where one edit mends it all, a chain of edits that each mend a part is no second opinion worth having.
        let takes_partial = memory.solved_for_others(&checkpoint, candidate) == 0;
        let mut trials =
            Trials::new(request, bench, &mut memory.trials, &*self.clock, time_limit, takes_partial);
        self.search(request, &mut trials)?;
        let (effort, is_solved) = (trials.effort(), trials.is_solved());
        let best = trials.into_best();
        if is_solved {
            memory.solved.entry(checkpoint).or_default().push(candidate);
        } else if best.is_none() {
            memory.gave_up.insert(checkpoint, effort.clone());
        }
        Ok((best, effort))
    }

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
