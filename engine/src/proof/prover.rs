//! Going through the checks, and ruling on their answers. This is the one place where approvals count.

use super::case::Memo;
use super::checks::{self, Answer, Check, Conclusion, Failure, Phase, inversion, repeats};
use super::gate_results::Standing;
use super::reproduction::Shown;
use super::{Case, Facts, History, Need, Tree};
use crate::scope::Scope;
use crate::text::{digest_of_lines, name_some};
use crate::{
    Baseline, CheckMade, Evidence, Finding, HunkPlace, Judgement, Mode, Outcome, RunState, Trigger, Verdict,
};

/// How the proof of one candidate ended.
pub(crate) enum Ruling {
    Proven(Box<Proven>),
    /// A check failed.
    Failed(Box<Judgement>),
    /// The run stops with no judgement: a person must decide, or its results are void.
    Stops(Outcome),
    /// The proof has to start again, with this as the failure to mend.
    Shown(Shown),
}

/// A judgement that lacks only its stored [`Proof`](crate::Proof), and what that is made from.
pub(crate) struct Proven {
    pub judgement: Judgement,
    pub fix: Tree,
    pub unneeded: Vec<HunkPlace>,
    pub covering_tests: Vec<String>,
    pub vacuous_tests: Vec<String>,
    pub allowed: Vec<Trigger>,
    pub passes: u32,
    pub checks: Vec<CheckMade>,
}

/// The proof of one candidate, as far as it has come.
pub(crate) struct Prover {
    pub candidate: Tree,
    pub tests: Tree,
    pub facts: Facts,
    failing_tree: Tree,
    pass: Pass,
}

/// One pass through the list.
#[derive(Default)]
struct Pass {
    /// How many runs there were when it began.
    began_at: Option<usize>,
    concluded: Vec<(&'static Check, Conclusion)>,
    memo: Memo,
}

impl Prover {
    pub fn new(candidate: Tree, tests: Tree, failing_tree: Tree, facts: Facts) -> Self {
        Self { candidate, tests, facts, failing_tree, pass: Pass::default() }
    }

    /// Goes on until there is a ruling, or a check needs something.
    ///
    /// A run made for a later check can overturn an earlier one, as when a repeat breaks another test. So a
    /// candidate is proven only by a pass that needed no run, which is also all that the audit does.
    pub fn advance(
        &mut self,
        history: History<'_>,
        baseline: &Baseline,
        scope: &Scope,
    ) -> Result<Ruling, (Phase, Need)> {
        let runs = history.state.runs.len();
        loop {
            let began_at = *self.pass.began_at.get_or_insert(runs);
            let Pass { concluded, memo, .. } = &mut self.pass;
            let (candidate, tests, failing_tree, facts) =
                (&self.candidate, &self.tests, &self.failing_tree, &self.facts);
            let case = Case { history, baseline, scope, candidate, tests, failing_tree, facts, memo };
            for check in checks::in_order(history.state.task.mode, baseline).skip(concluded.len()) {
                // What a gate does outside its tree cannot be reverted, so a person is asked before it runs.
                let is_first_to_run =
                    check.phase > Phase::Read && concluded.iter().all(|(done, _)| done.phase == Phase::Read);
                if is_first_to_run
                    && facts.gates_reach_outside
                    && let Some(outcome) = handoff(&case, concluded)
                {
                    return Ok(Ruling::Stops(outcome));
                }
                let conclusion = (check.run)(&case).map_err(|need| (check.phase, need))?;
                let ends_the_pass =
                    matches!(conclusion.answer, Answer::Fails(_) | Answer::Voids(_) | Answer::Shows(_));
                concluded.push((check, conclusion));
                if ends_the_pass {
                    return rule(&case, concluded).map_err(|need| (check.phase, need));
                }
            }
            if began_at == runs {
                return rule(&case, concluded).map_err(|need| (Phase::Confirm, need));
            }
            self.pass = Pass::default();
        }
    }

    /// The judgement of a candidate that is the checkpoint over again.
    pub fn unchanged(state: &RunState, baseline: &Baseline, finding: Finding) -> Judgement {
        judgement(Verdict::Unchanged, Standing::at_checkpoint(state, baseline), vec![finding], Vec::new())
    }

    /// The judgement of a candidate that a person rejected. Only the reason tells it from another such.
    pub fn turned_down(state: &RunState, baseline: &Baseline, finding: Finding) -> Judgement {
        let fingerprint = digest_of_lines([&finding.message]);
        Judgement { verdict: Verdict::Refused, fingerprint, ..Self::unchanged(state, baseline, finding) }
    }
}

type Concluded = [(&'static Check, Conclusion)];

fn rule(case: &Case<'_>, concluded: &Concluded) -> Result<Ruling, Need> {
    let state = case.history.state;
    let last = concluded.last().map(|(_, conclusion)| &conclusion.answer);
    match last {
        Some(Answer::Voids(outcome)) => return Ok(Ruling::Stops(outcome.clone())),
        Some(Answer::Shows(shown)) => return Ok(Ruling::Shown(shown.clone())),
        _ => {}
    }
    // A person also hears of a repairer's tampering that did not work. A pull request that fails goes back to its author.
    let goes_back = state.task.mode == Mode::Check && matches!(last, Some(Answer::Fails(_)));
    if let Some(outcome) = handoff(case, concluded).filter(|_| !goes_back) {
        return Ok(Ruling::Stops(outcome));
    }
    let gate_results = case.memo.gate_results.get();
    let mut standing =
        gate_results.map_or_else(|| Standing::at_checkpoint(state, case.baseline), |ran| ran.standing(case));
    let (mut findings, mut evidence) = (findings(concluded), evidence(case, concluded));
    if let Some(Answer::Fails(Failure { verdict, findings: reasons, failing_run })) = last {
        if *verdict == Verdict::Refused && gate_results.is_some() {
            // No test fails, so only the reason tells this refusal from another.
            standing.fingerprint = digest_of_lines(reasons.iter().map(|reason| &reason.message));
        }
        findings.extend(waiting(state, concluded).iter().map(|trigger| trigger.finding(false)));
        standing.failing_run = failing_run.or(standing.failing_run);
        return Ok(Ruling::Failed(Box::new(judgement(*verdict, standing, findings, evidence))));
    }

    let allowed = asked(concluded);
    findings.extend(allowed.iter().map(|trigger| trigger.finding(true)));
    let text = match state.allowed_names(&allowed).as_slice() {
        [] => "No trigger fired.".to_owned(),
        names => format!("A person allowed {}.", name_some(names)),
    };
    evidence.push(Evidence { point: checks::Point::Approved as u8, text });
    let (trimmed, mends) = (case.trimmed()?, case.baseline.has_failure());
    let inverted = if mends { inversion::invert(case)? } else { Default::default() };
    Ok(Ruling::Proven(Box::new(Proven {
        judgement: judgement(Verdict::Proven, standing, findings, evidence),
        fix: trimmed.fix.clone(),
        unneeded: trimmed.unneeded.clone(),
        covering_tests: inversion::ids(&inverted.covering),
        vacuous_tests: inversion::ids(&inverted.vacuous),
        allowed,
        passes: if mends { repeats::required_passes(case) } else { 0 },
        checks: concluded.iter().map(|(check, conclusion)| made(check, &conclusion.answer)).collect(),
    })))
}

fn made(check: &Check, answer: &Answer) -> CheckMade {
    let answer = match answer {
        Answer::Asks(_) => "allowed",
        Answer::Skipped(_) => "skipped",
        _ => "held",
    };
    CheckMade { name: check.name.to_owned(), point: check.point as u8, answer: answer.to_owned() }
}

fn judgement(
    verdict: Verdict,
    standing: Standing,
    findings: Vec<Finding>,
    evidence: Vec<Evidence>,
) -> Judgement {
    let Standing { passing, failing, fingerprint, failing_run } = standing;
    Judgement { verdict, findings, evidence, passing, failing, fingerprint, failing_run, proof: None }
}

/// Every reason that a check gave for asking a person, once.
fn asked(concluded: &Concluded) -> Vec<Trigger> {
    let mut seen = std::collections::HashSet::new();
    let all = concluded.iter().flat_map(|(_, conclusion)| match &conclusion.answer {
        Answer::Asks(triggers) => triggers.as_slice(),
        _ => &[],
    });
    all.filter(|trigger| seen.insert((&trigger.name, &trigger.reason, &trigger.path, trigger.line)))
        .cloned()
        .collect()
}

/// Those of them that no person has allowed.
fn waiting(state: &RunState, concluded: &Concluded) -> Vec<Trigger> {
    asked(concluded).into_iter().filter(|trigger| !state.allows(trigger)).collect()
}

/// Stops for the reasons that no person has allowed, if there are any, with all else that was found.
fn handoff(case: &Case<'_>, concluded: &Concluded) -> Option<Outcome> {
    let waiting = waiting(case.history.state, concluded);
    (!waiting.is_empty()).then(|| {
        let mut outcome = Outcome::handoff(waiting);
        outcome.findings.extend(findings(concluded));
        outcome.evidence = evidence(case, concluded);
        outcome
    })
}

/// Why a check failed, then the notes. Each bears on its check's point, unless it names another.
fn findings(concluded: &Concluded) -> Vec<Finding> {
    let mut all = Vec::new();
    for (check, conclusion) in concluded {
        let of_answer = match &conclusion.answer {
            Answer::Fails(failure) => failure.findings.as_slice(),
            Answer::Skipped(why) => std::slice::from_ref(why),
            _ => &[],
        };
        let place = |finding: &Finding| Finding {
            point: finding.point.or(Some(check.point as u8)),
            ..finding.clone()
        };
        all.extend(of_answer.iter().chain(&conclusion.notes).map(place));
    }
    all.sort_by_key(|finding| !finding.blocking);
    all
}

/// What the checks that held saw, in the list's order. A point with a check that failed or was not reached has none.
fn evidence(case: &Case<'_>, concluded: &Concluded) -> Vec<Evidence> {
    let listed = || checks::listed(case.task().mode, case.baseline);
    let answer_of = |check: &Check| {
        concluded.iter().find(|(done, _)| done.name == check.name).map(|(_, conclusion)| &conclusion.answer)
    };
    let is_settled = |point| {
        let mut of_point = listed().filter(|check| check.point == point);
        of_point.all(|check| !matches!(answer_of(check), None | Some(Answer::Fails(_))))
    };
    let mut all = Vec::new();
    for check in listed().filter(|check| is_settled(check.point)) {
        if let Some(Answer::Holds(seen)) = answer_of(check) {
            all.extend(seen.iter().map(|text| Evidence { point: check.point as u8, text: text.clone() }));
        }
    }
    all
}
