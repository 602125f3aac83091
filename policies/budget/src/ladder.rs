//! Picks among the contract's repairers: each in its turn, until it is stuck or its attempts are spent.

use mendgate_policy::{Attempt, BudgetAction, BudgetDecision, BudgetRequest, Fact, Repairer};

use crate::{DEFAULT_ITERATIONS, progress, stop};

pub(crate) const REPAIRER: &str = "repairer";

/// Who makes the next attempt, and why if that is news.
#[derive(Default)]
pub(crate) struct Pick {
    pub name: Option<String>,
    pub why: Option<String>,
}

/// The repairer for the next attempt, or else the decision that ends the run.
pub(crate) fn pick(
    request: &BudgetRequest,
    ladder: &[Repairer],
    patience: usize,
) -> Result<Pick, BudgetDecision> {
    let allowed = request.allowance.max_iterations.unwrap_or(DEFAULT_ITERATIONS) as usize;
    if ladder.len() < 2 {
        return end_of(&request.attempts, allowed, patience).map_or(Ok(Pick::default()), Err);
    }
    let named_in = |facts: &[Fact]| {
        let name = Fact::find(facts, REPAIRER)?;
        ladder.iter().position(|rung| rung.name == name)
    };
    // An attempt from before there were ladders was the first repairer's.
    let maker = |attempt: &Attempt| named_in(&attempt.extra).unwrap_or(0);
    let end_at = |rung: usize, may_climb: bool| {
        let own: Vec<Attempt> = request.attempts.iter().filter(|made| maker(made) == rung).cloned().collect();
        // The search would try the same edits again.
        let found_nothing = ladder[rung].kind == "search"
            && request.attempts.last().is_some_and(|last| maker(last) == rung && last.outcome == "unchanged");
        let end = match found_nothing && may_climb {
            true => stop(BudgetAction::Stalled, "it found nothing".into()),
            false => end_of(&own, allowed, patience)?,
        };
        Some(BudgetDecision { reason: format!("with `{}`, {}", ladder[rung].name, end.reason), ..end })
    };
    // An earlier budget has picked, and its pick stands. What is left to say is whether that repairer may go on.
    if let Some(rung) = named_in(&request.extra) {
        return end_at(rung, false).map_or(Ok(Pick::default()), Err);
    }
    let (mut rung, mut why) = (request.attempts.last().map_or(0, maker), None);
    while let Some(end) = end_at(rung, rung + 1 < ladder.len()) {
        rung += 1;
        if rung == ladder.len() {
            return Err(end);
        }
        why = Some(end.reason);
    }
    Ok(Pick { name: Some(ladder[rung].name.clone()), why })
}

/// Why the repairer that made `attempts` gets no more.
fn end_of(attempts: &[Attempt], allowed: usize, patience: usize) -> Option<BudgetDecision> {
    // A stall comes first: it tells the user that a larger budget would not help.
    if let Some(reason) = progress::stall(attempts, patience) {
        return Some(stop(BudgetAction::Stalled, reason));
    }
    let used = attempts.len();
    (used >= allowed)
        .then(|| stop(BudgetAction::Exhausted, format!("iterations are spent: {used} of {allowed}")))
}
