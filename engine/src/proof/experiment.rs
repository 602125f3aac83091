//! A gate run that is wanted, as a value that any worker can take.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::stored::InlineChange;
use crate::text::digest_of_lines;
use crate::{Change, Gate, GateRecord, Purpose, TestResult};

/// The baseline plus a change, with the digest that names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "InlineChange", into = "InlineChange")]
pub(crate) struct Tree {
    pub change: Arc<Change>,
    pub digest: String,
}

impl From<Change> for Tree {
    fn from(change: Change) -> Self {
        Self { digest: change.digest(), change: Arc::new(change) }
    }
}

impl From<InlineChange> for Tree {
    fn from(change: InlineChange) -> Self {
        Change::from(change).into()
    }
}

impl From<Tree> for InlineChange {
    fn from(tree: Tree) -> Self {
        Self::from(&*tree.change)
    }
}

impl Tree {
    pub fn baseline() -> Self {
        Change::default().into()
    }
}

/// One gate to run on one tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Experiment {
    pub gate: Gate,
    pub tree: Tree,
    /// If not empty, only these tests matter.
    pub only: Vec<TestResult>,
    pub purpose: Purpose,
    pub timeout: Duration,
}

impl Experiment {
    /// Narrowed to `tests`, where the runner allows.
    pub fn only(self, tests: &[TestResult]) -> Self {
        Self { only: tests.to_vec(), ..self }
    }

    /// Ended after `limit`, if that is less than the gate's own time.
    pub fn within(self, limit: Option<Duration>) -> Self {
        Self { timeout: limit.map_or(self.timeout, |limit| limit.min(self.timeout)), ..self }
    }

    /// Names the tests that it asks for; `None` if it asks for all.
    pub fn selection(&self) -> Option<String> {
        (!self.only.is_empty()).then(|| digest_of_lines(self.only.iter().map(|test| &test.id)))
    }

    /// The latest of `records` that is a run of just this experiment.
    pub fn find_in<'a>(&self, records: &[&'a GateRecord]) -> Option<&'a GateRecord> {
        let selection = self.selection();
        records
            .iter()
            .copied()
            .rfind(|record| record.purpose == self.purpose && record.selection == selection)
    }
}

/// The experiments that must be recorded before a question can be answered. None depends on another's result,
/// so they may run side by side; their results are recorded in this order.
#[derive(Debug)]
pub(crate) struct Needs(pub Vec<Experiment>);

impl From<Experiment> for Needs {
    fn from(experiment: Experiment) -> Self {
        Self(vec![experiment])
    }
}

impl Needs {
    /// So many runs of one experiment.
    pub fn times(count: usize, experiment: Experiment) -> Self {
        Self(vec![experiment; count.max(1)])
    }

    /// Every answer, or else all that the questions need, as one batch.
    pub fn all<T>(answers: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let (mut known, mut batch) = (Vec::new(), Vec::new());
        for answer in answers {
            match answer {
                Ok(value) => known.push(value),
                Err(Self(experiments)) => {
                    for experiment in experiments {
                        if !batch.contains(&experiment) {
                            batch.push(experiment);
                        }
                    }
                }
            }
        }
        if batch.is_empty() { Ok(known) } else { Err(Self(batch)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Entry, FileMode, TestOutcome};

    #[test]
    fn an_experiment_can_be_sent_whole() {
        let mut change = Change::default();
        change.set(
            "run",
            Some(Entry::file("old")),
            Some(Entry { mode: FileMode::Executable, ..Entry::file([0, 255]) }),
        );
        change.set("gone", Some(Entry::file("text")), None);
        let sent = Experiment {
            gate: Gate { name: Some("suite".to_owned()), ..Gate::from("pytest -q") },
            tree: change.into(),
            only: vec![TestResult::new("test_add", TestOutcome::Failed)],
            purpose: Purpose::Repeat,
            timeout: Duration::from_secs(7),
        };
        assert_eq!(serde_json::from_str::<Experiment>(&serde_json::to_string(&sent).unwrap()).unwrap(), sent);
    }
}
