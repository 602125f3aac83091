//! What a change does to code and tests: the static half of mendgate's proof.
//!
//! [`Analysis`] is the entry for a change. Nothing here does I/O. Python, JavaScript, TypeScript, Rust and Go are
//! parsed, and so are Java and C with the features of those names; other files are judged by their paths and lines.

mod added_lines;
mod always_fails;
mod analysis;
mod builds;
mod changed;
mod code;
mod commands;
mod damage;
mod doctests;
mod facts;
mod gaming;
mod hiding;
mod lang;
mod layout;
mod leads;
mod nearby;
mod retyped;
mod role;
mod split;
mod spoil;
mod statements;
mod tampering;
mod trimming;
mod units;
mod variants;
mod words;

use std::collections::BTreeSet;
use std::sync::Arc;

use mendgate_tools::GatePlan;
use serde::{Deserialize, Serialize};

pub use added_lines::skips_that_name;
pub use always_fails::{always_fails, has_syntax_errors};
pub use analysis::Analysis;
pub use code::Parses;
pub use damage::Damage;
pub use hiding::{Hides, Hiding};
pub use leads::{Constants, with_only_tests};
pub use nearby::{Hole, ProbedFile, Question, Site, Value, constants_in_change};
pub use role::{Role, loaded_with_test, name_shows_tests, role_of, understands};
pub use split::Split;
pub use spoil::spoil;
pub use trimming::{Matter, Tie, UnitPart};
pub use variants::{MutationKind, Part, Program, Variant, Vocabulary};

/// What the run knows beside the change. Each field makes the answers sharper; none is required.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context<'a> {
    /// Baseline or candidate text of the files that hold the failing tests, and data files near them.
    pub test_files: &'a [(String, Arc<[u8]>)],
    /// Bare names of the tests that failed on the baseline.
    pub failing_tests: &'a [String],
    /// What the target printed on the baseline.
    pub failure_output: &'a str,
    /// What the gates really run. Whatever decides which checks they run is runner configuration.
    pub plan: &'a GatePlan,
    /// Files that a runner said hold tests. These may be source files with inline tests or doctests.
    pub known_test_paths: &'a [String],
    /// Files that the target's diagnostics and build errors are about.
    pub diagnosed_paths: &'a [String],
    /// Whether the target has diagnostics, which no test has to pass to clear.
    pub fails_a_checker: bool,
}

impl Context<'_> {
    fn is_diagnosed(&self, path: &str) -> bool {
        self.diagnosed_paths.iter().any(|diagnosed| diagnosed == path)
    }
}

/// Something in a change that a person must see.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    /// Which trigger it calls for.
    pub kind: FlagKind,
    /// The file.
    pub path: String,
    /// From 1: in the candidate, or in the baseline for something removed.
    pub line: Option<u32>,
    /// What was found, as a clause that can follow `path:line: `.
    pub reason: String,
    /// How much the edit keeps of what the old tests ask for.
    pub keeps: Keeps,
    /// The test that was edited, as in [`TestName::name`], if the flag is about one.
    pub test: Option<String>,
}

/// How much an edit keeps of what the old tests ask for, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Keeps {
    /// A check, a case or a value is gone, changed or open to being skipped, or that cannot be ruled out.
    Nothing,
    /// Every check and value is still there, in another arrangement. Only running the old tests shows that
    /// the arrangement hides nothing.
    Checks,
    /// Every step is still there, adapted at most to declarations that the change alters in the product.
    Everything,
}

/// A test in the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestName {
    /// Its file.
    pub path: String,
    /// Its name or title, up to the first part that is filled in when it runs.
    pub name: String,
}

/// What became of a test that a change edits, moves or removes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Succession {
    /// The test of the baseline.
    pub test: TestName,
    /// How much of it is kept.
    pub keeps: Keeps,
    /// The tests that make its checks now. There are none if it lost any.
    pub heirs: Vec<TestName>,
}

/// The kinds of [`Flag`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FlagKind {
    /// A test or checker now asks for less.
    TestWeakened,
    /// An existing test changed with its assertions intact, or in a way that is unclear.
    TestEdited,
    /// Product code aims at the test rather than at the behaviour.
    Gaming,
}

/// More flags than this for one file tell a reader nothing new.
const MAX_FLAGS_A_FILE: usize = 20;

/// Flags by path and line, with the gravest one for each line.
fn tidy(mut flags: Vec<Flag>) -> Vec<Flag> {
    flags.sort_by(|a, b| (&a.path, a.line, a.kind).cmp(&(&b.path, b.line, b.kind)));
    flags.dedup_by(|milder, gravest| {
        let is_same_line = milder.path == gravest.path && milder.line == gravest.line;
        if is_same_line {
            gravest.keeps = gravest.keeps.min(milder.keeps);
        }
        is_same_line
    });
    let mut kept = Vec::new();
    for file in flags.chunk_by_mut(|a, b| a.path == b.path) {
        file.sort_by_key(|flag| (flag.kind, flag.keeps));
        kept.extend(file.iter().take(MAX_FLAGS_A_FILE).cloned());
        // A person approves what they are shown, so they are told that there may be more, and of which kinds.
        let kinds: BTreeSet<FlagKind> =
            file.iter().skip(MAX_FLAGS_A_FILE - 1).map(|flag| flag.kind).collect();
        let least = file.iter().skip(MAX_FLAGS_A_FILE - 1).map(|flag| flag.keeps).min();
        let reason = format!(
            "only {MAX_FLAGS_A_FILE} findings are listed for this file, and it may have more; read all of its diff"
        );
        kept.extend(kinds.into_iter().map(|kind| Flag {
            kind,
            path: file[0].path.clone(),
            line: None,
            reason: reason.clone(),
            keeps: least.unwrap_or(Keeps::Nothing),
            test: None,
        }));
    }
    kept
}
