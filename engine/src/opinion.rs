//! What comparing a run's proven fixes showed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::plural;
use crate::{Finding, StoredChange, Trigger};

/// What running the proven fixes against each other showed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct SecondOpinion {
    /// The proven candidates. Unless a person chooses, the run goes on with the first.
    pub ranking: Vec<u32>,
    /// On how many inputs near the tests' they all gave the same answer.
    pub agreed_inputs: u32,
    /// How many of their new tests passed on all of them.
    pub agreed_tests: u32,
    /// For each two that differ, the smallest input and the first test that tell them apart.
    pub disagreements: Vec<Disagreement>,
    /// Weaker differences, and what could not be compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

/// An input or a test on which proven fixes differ.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Disagreement {
    /// The input as source text, such as `area(0, 5)`, or the id of the test.
    pub input: String,
    /// Whether it is a test that one of the candidates brought.
    pub is_test: bool,
    /// The file of the test that it comes from, relative to the project's root.
    pub path: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
    /// Each answer; that which most give comes first.
    pub answers: Vec<SharedAnswer>,
}

/// One answer, and who gives it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct SharedAnswer {
    /// Such as `12` or `raises ValueError`; for a test, `passes`, or `fails` and why.
    pub answer: String,
    /// The candidates that give it.
    pub candidates: Vec<u32>,
}

/// A candidate's diff with a test that holds it to its answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TestedFix {
    /// From 1.
    pub candidate: u32,
    /// The fix and the test, against the baseline.
    pub change: StoredChange,
}

impl SecondOpinion {
    /// The reasons to stop for a person.
    pub(crate) fn triggers(&self) -> Vec<Trigger> {
        let trigger = |found: &Disagreement| {
            let reason = format!("the proven fixes differ on {}", found.in_words(self.ranking.len()));
            Trigger::new(Trigger::FIXES_DISAGREE, reason).at(found.path.clone(), found.line)
        };
        self.disagreements.iter().map(trigger).collect()
    }

    /// On what the fixes agree, in a sentence. `None` if they disagree, or nothing shows that they agree.
    pub(crate) fn agreement(&self, candidates: u32) -> Option<String> {
        let inputs = format!("{} near the tests'", plural(self.agreed_inputs as usize, "input"));
        let tests = format!("{} of theirs", plural(self.agreed_tests as usize, "new test"));
        let on = match (self.agreed_inputs, self.agreed_tests) {
            _ if !self.disagreements.is_empty() => return None,
            (0, 0) => return None,
            (_, 0) => inputs,
            (0, _) => tests,
            _ => format!("{inputs} and {tests}"),
        };
        Some(format!("{} of {candidates} candidates are proven, and agree on {on}.", self.ranking.len()))
    }
}

impl Disagreement {
    /// Groups the candidates by their answers.
    pub(crate) fn new(input: String, answers: impl IntoIterator<Item = (u32, String)>) -> Self {
        let mut answers = Vec::from_iter(answers);
        answers.sort();
        let mut shared: Vec<SharedAnswer> = Vec::new();
        for (candidate, answer) in answers {
            match shared.iter_mut().find(|known| known.answer == answer) {
                Some(known) => known.candidates.push(candidate),
                None => shared.push(SharedAnswer { answer, candidates: vec![candidate] }),
            }
        }
        shared.sort_by_key(|answer| std::cmp::Reverse(answer.candidates.len()));
        Self { input, answers: shared, ..Self::default() }
    }

    /// How many give the answer that `candidate` gives; none if it gave none.
    pub(crate) fn votes_for(&self, candidate: u32) -> usize {
        let own = self.answers.iter().find(|answer| answer.candidates.contains(&candidate));
        own.map_or(0, |answer| answer.candidates.len())
    }

    pub(crate) fn in_words(&self, compared: usize) -> String {
        let answers =
            self.answers.iter().map(|shared| format!("`{}` from {}", shared.answer, shared.givers(compared)));
        let test = if self.is_test { "the test " } else { "" };
        format!("{test}`{}`: {}", self.input, Vec::from_iter(answers).join("; "))
    }
}

impl SharedAnswer {
    /// Such as `candidates 1 and 3 (2 of 3)`, where `compared` is 3.
    pub fn givers(&self, compared: usize) -> String {
        let numbers: Vec<String> = self.candidates.iter().map(u32::to_string).collect();
        let named = match numbers.as_slice() {
            [rest @ .., last] if !rest.is_empty() => format!("candidates {} and {last}", rest.join(", ")),
            _ => format!("candidate {}", numbers.concat()),
        };
        format!("{named} ({} of {compared})", numbers.len())
    }
}
