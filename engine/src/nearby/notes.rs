//! What the probes of one run noted. The code under test could have written any of it.

use std::collections::BTreeMap;

use mendgate_syntax::Value;
use serde::Deserialize;

use crate::Redactor;

/// One line.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Note {
    /// The values in the holes of a site.
    Row(usize, Vec<Value>),
    Answer(usize, Given),
}

/// How a question ended.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Given {
    Value(Value),
    /// With an error of this type, which the code raised on purpose.
    Refused(String),
    /// With one that the language raised, as for an index out of range.
    Crashed(String),
    /// It ran out of time, stack or memory.
    Endless,
}

impl Given {
    /// Any two errors are alike, since neither tree has an answer.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value(one), Self::Value(two)) => one.is_like(two),
            (Self::Value(_), _) | (_, Self::Value(_)) => false,
            _ => true,
        }
    }
}

#[derive(Default)]
pub(crate) struct Notes {
    /// By site, without repeats.
    pub rows: BTreeMap<usize, Vec<Vec<Value>>>,
    /// By question, each time that it was asked.
    pub answers: BTreeMap<usize, Vec<Given>>,
}

impl Notes {
    /// Secrets are masked now, since no redactor would know one after a step. A line that a timeout cut off is passed over.
    pub fn read(text: &str, redactor: &Redactor) -> Self {
        let mask = |value: &mut Value| value.edit_texts(&|text| redactor.scrub(text));
        const ROWS_A_SITE: usize = 500;
        let mut notes = Self::default();
        for note in text.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match note {
                Note::Row(site, mut values) => {
                    values.iter_mut().for_each(mask);
                    let rows = notes.rows.entry(site).or_default();
                    if rows.len() < ROWS_A_SITE && !rows.contains(&values) {
                        rows.push(values);
                    }
                }
                Note::Answer(question, mut given) => {
                    if let Given::Value(value) = &mut given {
                        mask(value);
                    }
                    notes.answers.entry(question).or_default().push(given);
                }
            }
        }
        notes
    }
}
