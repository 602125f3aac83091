//! What the proof knows of a candidate apart from gate runs: its analysis, and the world's answers about it.
//!
//! These are kept with a proof, since the audit has neither the project nor the policies, and the rules for reading
//! a diff change between releases.

use std::collections::BTreeMap;

use mendgate_diff::Insertions;
use mendgate_syntax::{Hides, UnitPart};
pub(super) use mendgate_syntax::{Keeps, Succession, TestName};
use serde::{Deserialize, Serialize};

use super::checks::CHECKS_VERSION;
use super::{ReadFiles, Tree};
use crate::text::digest_of_lines;
use crate::{Fault, RunState, Store, StoredChange, TestResult, Trigger, stored};

/// What reading one candidate shows. It is made once an attempt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Analysis {
    /// Edits to tests that are not additions, and product code that aims at a test.
    pub flags: Vec<Trigger>,
    /// What more is known of each of those.
    #[serde(default)]
    pub readings: Vec<Reading>,
    /// Under `check`, what became of the tests that it edits, moves or removes.
    #[serde(default)]
    pub successions: Vec<Succession>,
    /// The test files in which it only corrects types that say nothing of the product.
    #[serde(default)]
    pub retyped: Vec<String>,
    /// The C programs that it adds or edits among the tests, and that are not named as tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// Whether it edits test data that the baseline has, or any of a runner's settings that are not code.
    #[serde(default)]
    pub edits_old_data_or_settings: bool,
    /// Whether the test side changes nothing but layout.
    pub tests_change_only_layout: bool,
    /// Whether it holds test data or a runner's settings, and not only test code.
    pub edits_data_or_settings: bool,
    /// Whether a file of it may be loaded with other test files, even by a runner that gives each its own process.
    #[serde(default)]
    pub shares_test_files: bool,
    /// The gates that ask for a test file or folder which the change adds, and the baseline lacks.
    pub gates_naming_new_tests: Vec<String>,
    /// The lines of the source side that are edits by themselves.
    #[serde(default, skip_serializing_if = "Insertions::is_empty")]
    pub insertions: Insertions,
    /// The units of trimming, each as indices into the edits of the source side.
    pub units: Vec<Vec<usize>>,
    /// How each of those stands to the others.
    #[serde(default)]
    pub parts: Vec<UnitPart>,
    /// The test side's stray files, and its files whose change of mode is litter.
    #[serde(default)]
    pub litter_among_tests: Vec<String>,
    /// Where the change destroys what it was meant to leave alone.
    #[serde(default)]
    pub damage: Vec<Damage>,
    /// Where it adds a catch-all or a stub.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hiding: Vec<Trigger>,
    /// The units that hold those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hiding_units: Vec<usize>,
    /// Where it first keeps a new variable from one call to the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept_state: Option<Trigger>,
    /// Whether it has a constant that could pick out a test's input, in a language that can be probed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_single_out: bool,
    /// What readers say of the files that it edits.
    #[serde(default, skip_serializing_if = "ReadFiles::is_empty")]
    pub read_files: ReadFiles,
    /// Changed code in a language that is not parsed.
    pub unparsed: Vec<String>,
    /// Files that git ignores and that the change imports.
    pub ignored_imports: Vec<String>,
}

/// Code that gave way to a placeholder, or bytes that were lost.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub trigger: Trigger,
    /// The units without which it is undone; none if it is on the test side.
    pub units: Vec<usize>,
}

/// The parts of a [`mendgate_syntax::Flag`] that a trigger has no place for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub keeps: Keeps,
    pub test: Option<String>,
}

impl Reading {
    pub const NONE: Self = Self { keeps: Keeps::Nothing, test: None };
}

/// A copy of a tree in which mended tests expect something wrong.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Spoiling {
    #[serde(with = "by_digest")]
    pub tree: Tree,
    pub tests: Vec<SpoiledTest>,
}

/// One test function that was spoiled, with the result of each of its rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SpoiledTest {
    pub path: String,
    pub rows: Vec<TestResult>,
}

/// A copy of a fix in which its catch-alls and stubs let failures through.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Exposure {
    #[serde(with = "by_digest")]
    pub tree: Tree,
    pub places: Vec<(Trigger, Hides)>,
    /// The names of the failing tests that ask for an error to be tolerated.
    pub tolerant_tests: Vec<String>,
}

/// What a fix does to the answers for inputs near those of the mended tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reach {
    /// Trimming left nothing that could single out an input.
    NotInDoubt,
    /// No input could be tried, for this reason.
    Unknown(String),
    Tried {
        inputs: usize,
        changed: usize,
        singled_out: Vec<Trigger>,
    },
}

/// A tree whose test files hold only some of their tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Selected(#[serde(with = "by_digest")] pub Tree);

/// A change without its edits to tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SourceSide(#[serde(with = "by_digest")] pub Tree);

/// Each map is by the digest of the tree that was asked about, and is filled as checks ask.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub analysis: Analysis,
    /// Whether a gate is granted something through which it can have effects that no revert undoes.
    pub gates_reach_outside: bool,
    /// Whether anything but the diff may differ between the baseline's runs and the candidate's.
    pub surroundings_may_differ: bool,
    pub sources: BTreeMap<String, SourceSide>,
    pub spoilings: BTreeMap<String, Spoiling>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub exposures: BTreeMap<String, Exposure>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reaches: BTreeMap<String, Reach>,
    /// By [`Facts::selection_key`], the tree with no other tests in their files, where that takes an edit.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub selections: BTreeMap<String, Selected>,
    /// Where the tree sets a constant that decides whether a test is skipped.
    pub skip_switches: BTreeMap<String, Vec<Trigger>>,
    /// What the handoff policies said of the candidate before it ran.
    pub early_triggers: Option<Vec<Trigger>>,
    /// What they said of a tree whose gates hold.
    pub triggers: BTreeMap<String, Vec<Trigger>>,
    /// Files that someone else changed, as of the last gate run.
    pub moved: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
struct Version {
    checks: u32,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    checks: u32,
    tests: StoredChange,
    facts: Facts,
}

impl Facts {
    pub fn new(state: &RunState, analysis: Analysis) -> Self {
        let reproduced_earlier =
            state.baseline.as_ref().is_some_and(|baseline| baseline.failing_run < state.fresh_from);
        Self {
            analysis,
            gates_reach_outside: state.gates_reach_outside(),
            surroundings_may_differ: state.task.gates_share_state || reproduced_earlier,
            ..Self::default()
        }
    }

    pub fn selection_key(tree: &Tree, tests: &[TestResult]) -> String {
        digest_of_lines([&tree.digest].into_iter().chain(tests.iter().map(|test| &test.id)))
    }

    pub fn set_selection(&mut self, of: &Tree, tests: &[TestResult], selected: Tree) {
        self.selections.insert(Self::selection_key(of, tests), Selected(selected));
    }

    pub fn set_source(&mut self, of: &Tree, source: Tree) {
        self.sources.insert(of.digest.clone(), SourceSide(source));
    }

    /// Stores these with the candidate's test side, and gives the blob's name.
    pub fn save(self, tests: &Tree, store: &dyn Store) -> Result<String, Fault> {
        let saved =
            Saved { checks: CHECKS_VERSION, tests: StoredChange::save(&tests.change, store)?, facts: self };
        stored::put(
            store,
            &serde_json::to_vec(&saved).map_err(|error| Fault::new(crate::codes::STORE, error))?,
        )
    }

    /// The test side in that blob, whichever list of checks it was saved for.
    pub fn test_side(blob: &str, store: &dyn Store) -> Result<crate::Change, Fault> {
        #[derive(Deserialize)]
        struct TestSide {
            tests: StoredChange,
        }
        let damaged = |error| stored::damaged(format!("the facts of the proof cannot be read ({error})"));
        serde_json::from_slice::<TestSide>(&stored::get(store, blob)?).map_err(damaged)?.tests.load(store)
    }

    /// The facts and the test side in that blob; `None` if they were saved for another list of checks.
    pub fn load(blob: &str, store: &dyn Store) -> Result<Option<(Self, Tree)>, Fault> {
        let bytes = stored::get(store, blob)?;
        let damaged = |error| stored::damaged(format!("the facts of the proof cannot be read ({error})"));
        if serde_json::from_slice::<Version>(&bytes).map_err(damaged)?.checks != CHECKS_VERSION {
            return Ok(None);
        }
        let Saved { tests, facts, .. } = serde_json::from_slice(&bytes).map_err(damaged)?;
        Ok(Some((facts, tests.load(store)?.into())))
    }
}

/// Saves only a tree's digest, so that files which the change does not touch stay out of the run's folder. That is
/// enough for the audit, which looks up runs and makes none.
mod by_digest {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Tree;

    pub fn serialize<S: Serializer>(tree: &Tree, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&tree.digest)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Tree, D::Error> {
        Ok(Tree { digest: String::deserialize(from)?, ..Tree::baseline() })
    }
}
