//! Comparing candidates on inputs near those of the tests.

use super::compare::{Entrant, Seen};
use crate::Disagreement;
use crate::nearby::Asked;
use crate::proof::Tree;
use crate::run::{Flow, Run};
use crate::text::count;

impl Run {
    pub(super) fn try_near_inputs(&mut self, entrants: &mut [Entrant], seen: &mut Seen) -> Flow {
        // Candidates with the same source give the same answers, so one is asked for all of them.
        let (mut asked_for, mut places): (Vec<&Entrant>, Vec<(u32, usize)>) = Default::default();
        for entrant in &*entrants {
            let twin = asked_for.iter().position(|other| other.source == entrant.source);
            places.push((entrant.number, twin.unwrap_or(asked_for.len())));
            asked_for.extend(twin.is_none().then_some(entrant));
        }
        let trees: Vec<&Tree> = asked_for.iter().map(|entrant| &entrant.fix).collect();
        let attempts = entrants.iter().flat_map(|entrant| self.state.attempts_of(entrant.number));
        let proposed: Vec<String> = attempts.flat_map(|attempt| attempt.reply.inputs.clone()).collect();
        let survey = self.ask_nearby(&trees, &proposed)?;

        let difference = |asked: &Asked| {
            let answers =
                places.iter().filter_map(|(number, at)| Some((*number, asked.answers.get(*at)?.to_string())));
            let (path, line) = (Some(asked.path.clone()), Some(asked.line));
            Disagreement { path, line, ..Disagreement::new(asked.text.clone(), answers) }
        };
        seen.agreed = count(survey.agreements());
        seen.doubts = survey.doubts().map(difference).collect();
        seen.why_none = survey.why_none.clone();
        for asked in survey.disagreements() {
            if !seen.keep_if_new(difference(asked)) {
                continue;
            }
            for (entrant, (_, at)) in entrants.iter_mut().zip(&places) {
                let so_far = entrant.tested.as_ref().unwrap_or(&entrant.fix);
                entrant.tested = self.with_regression_test(so_far, asked, *at)?.or(entrant.tested.take());
            }
        }
        Ok(())
    }
}
