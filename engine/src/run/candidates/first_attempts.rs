//! Having several candidates make their first attempts at the same time.
//!
//! Only the repairer runs on other threads. What it asks of its bench is done on the run's thread, as it comes. The
//! answers are recorded in the order of the candidates, each as soon as those before it are.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use crate::run::bench::{RunBench, activity_line};
use crate::run::budget::proof_estimate_ms;
use crate::run::{Flow, Run, repair};
use crate::text::count;
use crate::{Bench, Change, Entry, Fault, GateRun, Outcome, Proposal, Redactor, RepairRequest, codes};

/// A repairer may parse a project's files.
const STACK_BYTES: usize = 8 << 20;

type Job = Box<dyn FnOnce(&mut dyn Bench) + Send>;

/// What a repairer's thread sends, with the place of its candidate among those at work.
enum Message {
    Look(Job),
    Trial(usize, Job),
    Answer(usize, Box<thread::Result<Result<Proposal, Fault>>>),
}

/// The attempts under way.
struct Round<'a> {
    requests: &'a [RepairRequest],
    start: &'a Change,
    /// The number of the first one's attempt. The others' follow it.
    iteration: u32,
    /// Why the run must end once they all have.
    stop: Option<Outcome>,
    /// Those that were refused a trial because of that, whose answers are not their best.
    cut_short: Vec<usize>,
}

impl Run {
    /// The candidates that can make their first attempts now, at the same time.
    pub(super) fn beginning_together(&self) -> Vec<u32> {
        let is_able = self.world.repairer.as_ref().is_some_and(|repairer| repairer.can_work_side_by_side());
        let room =
            (self.state.task.ceiling.iterations as usize).saturating_sub(self.state.all_attempts().len());
        let fresh = super::undecided(&self.state).filter(|&number| self.state.attempts_of(number).is_empty());
        fresh.take(if is_able && self.state.attempts.is_empty() { room } else { 0 }).collect()
    }

    /// The budget has allowed an attempt, and they share what it may cost.
    pub(super) fn make_first_attempts(&mut self, candidates: &[u32]) -> Flow {
        let (repairer, iteration) = (self.repairer()?, self.state.next_iteration());
        self.step(self.state.attempt_step(), iteration)?;
        let shares = count(candidates.len());
        // The budget kept back the time for one proof. The others' come out of up to half of the rest.
        let left_ms = self.stopwatch.left_ms();
        let for_proofs = proof_estimate_ms(&self.state).saturating_mul(shares.into()).min(left_ms / 2);
        let mut requests = Vec::new();
        for &candidate in candidates {
            let mut request = repair::request(self, self.state.attempt_stage(), 1, candidate)?;
            request.cost_limit_usd = request.cost_limit_usd.map(|usd| usd / f64::from(shares));
            for tokens in request.token_limit.iter_mut().chain(&mut request.unpriced_token_limit) {
                *tokens /= u64::from(shares);
            }
            request.time_limit_ms = request.time_limit_ms.min(left_ms - for_proofs);
            requests.push(request);
        }
        let start = &self.state.starting_point(&*self.world.store)?;
        thread::scope(|scope| {
            let (run, messages) = channel();
            for (at, request) in requests.iter().enumerate() {
                let mut bench =
                    FarBench { at, start, redactor: self.world.redactor.clone(), run: run.clone() };
                let repairer = &repairer;
                let work = move || {
                    let answer = catch_unwind(AssertUnwindSafe(|| repairer.repair(request, &mut bench)));
                    drop(bench.run.send(Message::Answer(at, Box::new(answer))));
                };
                let builder =
                    thread::Builder::new().name("mendgate-repairer".to_owned()).stack_size(STACK_BYTES);
                if let Err(error) = builder.spawn_scoped(scope, work) {
                    let fault =
                        Fault::new(codes::THREAD, format!("cannot start a thread for a repairer: {error}"));
                    drop(run.send(Message::Answer(at, Box::new(Ok(Err(fault))))));
                }
            }
            drop(run);
            self.serve(
                Round { requests: &requests, start, iteration, stop: None, cut_short: Vec::new() },
                messages,
            )
        })
    }

    /// Whatever goes wrong with one attempt, those of the others that finish are recorded.
    fn serve(&mut self, mut round: Round<'_>, messages: Receiver<Message>) -> Flow {
        let (mut answers, mut due, mut panic) = (BTreeMap::new(), 0, None);
        for message in messages {
            match message {
                Message::Look(job) => job(&mut RunBench::new(self, round.start, &[])),
                Message::Trial(at, job) => {
                    if round.stop.is_none() {
                        round.stop = self.serve_trial(&round, at, job).err();
                    }
                    round.cut_short.extend(round.stop.is_some().then_some(at));
                }
                Message::Answer(at, answer) => drop(answers.insert(at, *answer)),
            }
            while let Some(answer) = answers.remove(&due) {
                match answer {
                    Ok(_) if round.cut_short.contains(&due) => {}
                    Ok(answer) => {
                        let failed = self.record_first_attempt(&round, due, answer).err();
                        round.stop = round.stop.take().or(failed);
                    }
                    Err(payload) => panic = Some(payload),
                }
                due += 1;
            }
        }
        if let Some(payload) = panic {
            resume_unwind(payload);
        }
        round.stop.map_or(Ok(()), Err)
    }

    fn serve_trial(&mut self, round: &Round<'_>, at: usize, job: Job) -> Flow {
        let (request, iteration) = (&round.requests[at], round.iteration + count(at));
        if let Some((step, _)) = self.state.step.filter(|(_, current)| *current != iteration) {
            self.step(step, iteration)?;
        }
        let mut bench = RunBench::new(self, round.start, &request.failing_tests);
        job(&mut bench);
        bench.finish()
    }

    fn record_first_attempt(
        &mut self,
        round: &Round<'_>,
        at: usize,
        answer: Result<Proposal, Fault>,
    ) -> Flow {
        let request = &round.requests[at];
        self.turn_to(request.candidate)?;
        match answer.and_then(|proposal| self.take_answer(request, round.start.clone(), proposal)) {
            Ok(proposal) => self.record(request.stage, round.iteration + count(at), proposal),
            Err(fault) => self.repairer_failed(fault),
        }
    }
}

/// A bench on a repairer's own thread.
struct FarBench<'a> {
    at: usize,
    start: &'a Change,
    redactor: Redactor,
    run: Sender<Message>,
}

impl FarBench<'_> {
    /// `None` if the run does not answer, since it is ending.
    fn ask<T: Send + 'static>(
        &self,
        message: impl FnOnce(Job) -> Message,
        question: impl FnOnce(&mut dyn Bench) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = channel();
        self.run.send(message(Box::new(move |bench| drop(reply.send(question(bench)))))).ok()?;
        answer.recv().ok()
    }
}

impl Bench for FarBench<'_> {
    fn checkpoint(&self) -> &Change {
        self.start
    }

    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        let path = path.to_owned();
        self.ask(Message::Look, move |bench| bench.read(&path)).ok_or_else(Fault::cancelled)?
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        self.ask(Message::Look, |bench| bench.files()).ok_or_else(Fault::cancelled)?
    }

    fn may_change(&self, path: &str) -> bool {
        let path = path.to_owned();
        self.ask(Message::Look, move |bench| bench.may_change(&path)).unwrap_or(false)
    }

    fn try_target(&mut self, edit: &Change, timeout: Option<Duration>) -> Result<Option<GateRun>, Fault> {
        let edit = edit.clone();
        self.ask(|job| Message::Trial(self.at, job), move |bench| bench.try_target(&edit, timeout))
            .unwrap_or(Ok(None))
    }

    fn breaks_nothing(&mut self, edit: &Change) -> Result<Option<bool>, Fault> {
        let edit = edit.clone();
        self.ask(|job| Message::Trial(self.at, job), move |bench| bench.breaks_nothing(&edit))
            .unwrap_or(Ok(None))
    }

    fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    fn show(&self, activity: &str) {
        // No answer is awaited: the run's thread may be busy with another candidate's trial.
        let activity = activity_line(&self.redactor, activity);
        drop(self.run.send(Message::Look(Box::new(move |bench| bench.show(&activity)))));
    }
}
