//! Inputs near those of the tests, and what several trees answer to them. `run/nearby.rs` makes the runs.

mod domain;
mod inputs;
mod notes;
pub(crate) mod reach;
mod steps;
mod tally;

use mendgate_syntax::{Question, Value};

pub(crate) use inputs::{Inputs, TestFile};
pub(crate) use notes::Notes;
pub(crate) use tally::Tally;

/// What some trees answered. It holds no secret.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Survey {
    /// Those that every tree answered steadily, smallest first.
    pub inputs: Vec<Asked>,
    /// Why they agree on none.
    pub why_none: Option<String>,
}

/// One input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Asked {
    /// As source text, such as `area(3, 4)`.
    pub text: String,
    /// Where the assertion is that it was made from.
    pub path: String,
    pub line: u32,
    /// One for each tree. Those that are alike are equal.
    pub answers: Vec<Answer>,
    pub difference: Difference,
    /// Whether the fix changes the answer to the test's own input that it was made from.
    pub reaches_fix: bool,
    /// What a regression test is written from: the question, and each answer that is a value.
    pub for_test: Option<(Question, Vec<Option<Value>>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    /// As source text.
    Value(String),
    /// The type of the error.
    Raised(String),
    /// It ran out of time, stack or memory.
    Endless,
}

/// How the answers to an input differ, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Difference {
    None,
    /// They differ on the test's own input too. If all the trees pass that test, it leaves this much open.
    AsOnOwnInput,
    /// Enough others were found that this one was not asked about again.
    Unconfirmed,
    /// The input is at the edge of what the tests show, or the only difference is that some trees refuse it or do not end.
    Doubt,
    Disagreement,
}

impl Survey {
    pub fn none(why: impl Into<String>) -> Self {
        Self { inputs: Vec::new(), why_none: Some(why.into()) }
    }

    /// The grounds for asking a person which tree is right, smallest first.
    pub fn disagreements(&self) -> impl Iterator<Item = &Asked> {
        self.inputs.iter().filter(|asked| asked.difference == Difference::Disagreement)
    }

    /// Differences that are worth a note and no more, smallest first.
    pub fn doubts(&self) -> impl Iterator<Item = &Asked> {
        self.inputs.iter().filter(|asked| asked.difference == Difference::Doubt)
    }

    /// On how many inputs all the trees gave the same answer. Those that may never reach the fix say nothing for it.
    pub fn agreements(&self) -> usize {
        self.inputs.iter().filter(|asked| asked.reaches_fix && asked.difference == Difference::None).count()
    }
}

impl std::fmt::Display for Answer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Value(value) => f.write_str(value),
            Self::Raised(error) => write!(f, "raises {error}"),
            Self::Endless => f.write_str("does not end"),
        }
    }
}
