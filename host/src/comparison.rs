//! A run's several fixes, as its result and its reports give them.

use mendgate_engine::{Disagreement, Mode, RunState, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::files_in_a_line;

/// The folder of a run that holds each proven candidate's patch.
pub(crate) const CANDIDATES: &str = "candidates";

/// The fixes of a run with several candidates, and what comparing them showed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// Every candidate, in order.
    pub candidates: Vec<ComparedFix>,
    /// On how many inputs near the tests' all proven candidates gave the same answer.
    pub agreed_inputs: u32,
    /// How many of their new tests passed on all of them.
    pub agreed_tests: u32,
    /// Where they differ; the smallest input comes first. That there is none does not mean that they agree.
    pub disagreements: Vec<Disagreement>,
    /// The candidate that the run went on with.
    pub chosen: Option<u32>,
}

/// One candidate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ComparedFix {
    /// What `approve --choose` takes. In `verify` the caller's own change is 1.
    pub candidate: u32,
    /// A rival's name.
    pub name: Option<String>,
    /// Its diff, relative to the run's folder; null unless it is proven.
    pub patch: Option<String>,
    /// That diff's digest, for `approve --choose N --digest`.
    #[serde(default)]
    pub diff_digest: Option<String>,
    /// The files that it changes; empty unless it is proven.
    pub files: String,
    /// Why it is not proven, once the run has given it up.
    pub left_out: Option<String>,
}

impl Comparison {
    pub(crate) fn of(state: &RunState, store: &dyn Store) -> Option<Self> {
        let describe = |it: mendgate_engine::Candidate<'_>| ComparedFix {
            candidate: it.number,
            name: it.name.map(str::to_owned),
            patch: it.fix.map(|_| patch_name(it.number)),
            diff_digest: it.fix.map(|fix| fix.digest().to_owned()),
            files: it
                .fix
                .and_then(|fix| fix.load(store).ok())
                .as_ref()
                .map(files_in_a_line)
                .unwrap_or_default(),
            left_out: it.left_out,
        };
        let candidates: Vec<ComparedFix> = state.candidates().into_iter().map(describe).collect();
        let opinion = state.second_opinion().cloned().unwrap_or_default();
        (!candidates.is_empty()).then(|| Self {
            candidates,
            agreed_inputs: opinion.agreed_inputs,
            agreed_tests: opinion.agreed_tests,
            disagreements: opinion.disagreements,
            chosen: state.chosen(),
        })
    }

    /// How many candidates are proven.
    pub(crate) fn proven(&self) -> usize {
        self.candidates.iter().filter(|fix| fix.patch.is_some()).count()
    }

    /// What became of `fix`, in a line.
    pub(crate) fn standing(&self, fix: &ComparedFix, mode: Mode) -> String {
        let own = (mode == Mode::Verify && fix.candidate == 1).then_some("your change");
        let name = fix.name.as_deref().or(own).map(|name| format!("{name}: ")).unwrap_or_default();
        match (&fix.patch, &fix.left_out) {
            (Some(patch), _) => {
                let chosen = if self.chosen == Some(fix.candidate) { " and chosen" } else { "" };
                format!("{name}proven{chosen}, {}, in `{patch}`", fix.files)
            }
            (None, Some(_)) => format!("{name}not proven"),
            (None, None) => format!("{name}no verdict yet"),
        }
    }
}

pub(crate) fn patch_name(candidate: u32) -> String {
    format!("{CANDIDATES}/{candidate}.patch")
}
