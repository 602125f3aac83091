//! Having several candidates make their first attempts at the same time.
//!
//! Only the repairer runs on other threads. What it asks of its bench is done on the run's thread, as it comes. The
//! answers are recorded in the order of the candidates, each as soon as those before it are.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use crate::async_bench::Job;
use crate::run::bench::RunBench;
use crate::run::budget::proof_estimate_ms;
use crate::run::{Flow, Run, repair};
use crate::text::count;
use crate::{AsyncBench, BenchCall, Change, Fault, Outcome, Proposal, RepairRequest, codes};

/// A repairer may parse a project's files.
const STACK_BYTES: usize = 8 << 20;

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
                let (repairer, calls, answers) = (&repairer, run.clone(), run.clone());
                let send = move |BenchCall { is_trial, make }| {
                    drop(calls.send(if is_trial { Message::Trial(at, make) } else { Message::Look(make) }));
                };
                let mut bench =
                    AsyncBench::new(start, &self.world.redactor, self.world.cancel.clone(), send).blocking();
                let work = move || {
                    let answer = catch_unwind(AssertUnwindSafe(|| repairer.repair(request, &mut bench)));
                    drop(answers.send(Message::Answer(at, Box::new(answer))));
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
