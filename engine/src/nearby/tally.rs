//! The trees' answers, gathered over several runs.

use std::collections::{BTreeMap, HashSet};

use mendgate_syntax::Value;

use super::domain::Fit;
use super::inputs::Inputs;
use super::notes::{Given, Notes};
use super::{Answer, Asked, Difference, Survey};
use crate::Redactor;
use crate::redact::MARK;
use crate::text::clip;

const ANSWER_BYTES: usize = 600;

pub(crate) struct Tally {
    /// By tree and question, every answer that was given.
    given: Vec<BTreeMap<usize, Vec<Given>>>,
    rounds: u32,
}

impl Tally {
    pub fn new(trees: usize) -> Self {
        Self { given: vec![BTreeMap::new(); trees], rounds: 0 }
    }

    /// Gives the number, from 1, of a round in which each tree is asked once.
    pub fn begin_round(&mut self) -> u32 {
        self.rounds += 1;
        self.rounds
    }

    pub fn add(&mut self, tree: usize, notes: Notes) {
        for (number, answers) in notes.answers {
            let known = self.given[tree].entry(number).or_default();
            known.extend(answers);
            // A busy machine can make any question late.
            if known.iter().any(|answer| *answer != Given::Endless) {
                known.retain(|answer| *answer != Given::Endless);
            }
        }
    }

    /// The inputs on which some tree's answer is not the first tree's, or is missing.
    pub fn unlike(&self) -> Vec<usize> {
        let numbers = self.given.iter().take(1).flat_map(BTreeMap::keys).copied();
        numbers.filter(|number| self.answers(*number).is_none_or(|answers| differ(&answers))).collect()
    }

    /// The inputs on which the trees differ as far as is known, the weightiest and smallest first.
    pub fn differing(&self, inputs: &Inputs<'_>) -> Vec<usize> {
        let weighed = self.steady(inputs).map(|number| (self.difference(inputs, number), number));
        let mut found: Vec<_> = weighed.filter(|(difference, _)| *difference >= Difference::Doubt).collect();
        found
            .sort_by_key(|(difference, number)| (std::cmp::Reverse(*difference), inputs.all[*number].size()));
        found.into_iter().map(|(_, number)| number).collect()
    }

    /// `mended` are the tests' own inputs whose answer the fix changes. A difference counts only for the inputs in
    /// `confirmed`, which were asked about again.
    pub fn survey(
        &self,
        inputs: &Inputs<'_>,
        mended: &[usize],
        confirmed: &[usize],
        redactor: &Redactor,
    ) -> Survey {
        let mut numbers: Vec<usize> = self.steady(inputs).collect();
        numbers.sort_by_key(|number| inputs.all[*number].size());
        let shown = |text: &str| clip(&redactor.redact(text), ANSWER_BYTES);
        let is_masked = |text: &str| redactor.redact(text).contains(MARK);
        let asked = |number: usize| {
            let (input, given) = (&inputs.all[number], self.answers(number)?);
            let file = &inputs.files[input.file];
            let difference = match self.difference(inputs, number) {
                Difference::Disagreement | Difference::Doubt if !confirmed.contains(&number) => {
                    Difference::Unconfirmed
                }
                difference => difference,
            };
            let spell = |given: &Given| match given {
                Given::Value(value) => Answer::Value(shown(&file.probed.spell(value))),
                Given::Refused(error) | Given::Crashed(error) => Answer::Raised(shown(error)),
                Given::Endless => Answer::Endless,
            };
            // Answers that are alike read alike.
            let answers =
                given.iter().map(|one| spell(given.iter().find(|first| first.is_like(one)).unwrap_or(one)));
            let value = |given: &&Given| match given {
                Given::Value(value) if !is_masked(&file.probed.spell(value)) => Some(value.clone()),
                _ => None,
            };
            let text = input.question.to_string();
            let needs_test = difference == Difference::Disagreement && !is_masked(&text);
            Some(Asked {
                text: redactor.redact(&text).into_owned(),
                path: file.path.clone(),
                line: file.probed.sites[input.site].line,
                answers: answers.collect(),
                difference,
                reaches_fix: mended.contains(&input.origin),
                for_test: needs_test.then(|| (input.question.clone(), given.iter().map(value).collect())),
            })
        };
        let mut survey = Survey { inputs: numbers.into_iter().filter_map(asked).collect(), why_none: None };
        let why = "no probed assertion has a steady answer that the fix changes";
        survey.why_none = (survey.agreements() == 0).then(|| why.to_owned());
        survey
    }

    fn answers(&self, number: usize) -> Option<Vec<&Given>> {
        self.given.iter().map(|of_tree| of_tree.get(&number)?.first()).collect()
    }

    /// The inputs that every tree answered, and to which some tree gave a value.
    fn steady(&self, inputs: &Inputs<'_>) -> impl Iterator<Item = usize> {
        let has_value = |answers: &[&Given]| answers.iter().any(|answer| matches!(answer, Given::Value(_)));
        self.steady_answers(inputs).filter(move |(_, answers)| has_value(answers)).map(|(number, _)| number)
    }

    /// The inputs that every tree answered with something to see, each with those answers.
    ///
    /// Time, chance, an address or the order of a set can give the same answer twice. So once one answer has changed,
    /// none of its site counts.
    pub(super) fn steady_answers(&self, inputs: &Inputs<'_>) -> impl Iterator<Item = (usize, Vec<&Given>)> {
        let place = |number: usize| inputs.all.get(number).map(|input| (input.file, input.site));
        let changes = |answers: &[Given]| answers.iter().any(|answer| !answer.is_like(&answers[0]));
        let all = self.given.iter().flatten();
        let unsteady: HashSet<_> =
            all.filter(|(_, answers)| changes(answers)).map(|(number, _)| place(*number)).collect();
        let numbers = (0..inputs.all.len()).filter(move |number| !unsteady.contains(&place(*number)));
        let answered = numbers.filter_map(|number| Some((number, self.answers(number)?)));
        answered.filter(|(_, answers)| {
            !answers.iter().any(|answer| matches!(answer, Given::Value(Value::Opaque)))
        })
    }

    fn difference(&self, inputs: &Inputs<'_>, number: usize) -> Difference {
        let input = &inputs.all[number];
        let answers = self.answers(number).unwrap_or_default();
        if !differ(&answers) {
            return Difference::None;
        }
        let Some(own) = self.answers(input.origin).filter(|own| !differ(own)) else {
            return Difference::AsOnOwnInput;
        };
        // A tree that refuses an input says that it is outside the domain, unless the test is about what is refused.
        let is_refusal = |answer: &&Given| matches!(answer, Given::Refused(_));
        let is_in_dispute = (answers.iter().any(is_refusal) && !own.iter().all(is_refusal))
            || answers.contains(&&Given::Endless);
        let values = Vec::from_iter(answers.into_iter().filter(|answer| matches!(answer, Given::Value(_))));
        match input.fit == Fit::Inside && (!is_in_dispute || differ(&values)) {
            true => Difference::Disagreement,
            false => Difference::Doubt,
        }
    }
}

fn differ(answers: &[&Given]) -> bool {
    answers.iter().any(|answer| !answer.is_like(answers[0]))
}
