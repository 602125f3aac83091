//! The audit of a run with several candidates: the fix that it ends with is one that it was free to choose.

use super::problem;
use crate::{Finding, Mode, RunState};

pub(super) fn audit(state: &RunState) -> Option<Finding> {
    if !state.has_several_candidates() && state.second_opinion().is_none() {
        return None;
    }
    let (Some(opinion), Some(choice)) = (state.second_opinion(), state.contest.choice) else {
        return Some(problem("the run has several candidates, and no comparison that ended in a choice"));
    };
    let mut compared = opinion.ranking.clone();
    compared.sort_unstable();
    let is_settled = match choice.by_person {
        true => state.contest.was_shown,
        false => opinion.triggers().iter().all(|trigger| state.task.waives(trigger)),
    };
    let by_default = if state.task.mode == Mode::Verify { Some(&1) } else { opinion.ranking.first() };
    let is_the_chosen_fix = state.attempts.last().is_some_and(|last| match choice.by_person {
        true => state.forms_of_choice(choice.candidate).contains(&&last.change),
        false => by_default == Some(&choice.candidate) && state.attempts.len() == choice.attempts,
    });
    let wrong = if compared != state.proven_candidates() {
        "the candidates that were compared are not those that were proven"
    } else if !is_settled {
        "the proven fixes disagree, and no person chose one or allowed `fixes-disagree`"
    } else if !is_the_chosen_fix || state.candidate() != choice.candidate {
        "the fix is not the candidate that was chosen"
    } else {
        return None;
    };
    Some(problem(wrong))
}
