//! Tests, helpers and data that moved, told from those that went.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::effects::turns_off;
use super::kept::Fates;
use crate::Role;
use crate::changed::Changed;
use crate::code::{Node, hash_of};
use crate::lang::Kind;
use crate::role::is_named_as_test;
use crate::words::{file_name, has_word};

/// What the candidate's test code holds, so that a move is not taken for a removal.
#[derive(Default)]
pub(super) struct Survivors<'a> {
    changed: &'a [Changed<'a>],
    fates: OnceCell<Fates>,
    /// For each test and its surroundings: how many more the candidate has than the baseline.
    tests: HashMap<u64, isize>,
    helpers: HashSet<u64>,
    files: HashSet<u64>,
}

impl<'a> Survivors<'a> {
    pub fn new(files: &'a [Changed<'a>]) -> Self {
        let mut found = Survivors { changed: files, ..Survivors::default() };
        for file in files {
            if file.role.is_test_side() && !file.before.exists {
                found.files.insert(hash_of((file_name(file.path), file.after.bytes)));
            }
            let Some((old, new)) =
                file.trees().filter(|_| matches!(file.role, Role::Test | Role::Source | Role::RunnerConfig))
            else {
                continue;
            };
            if file.role != Role::Source
                || !file.inline_tests(new).is_empty()
                || !file.inline_tests(old).is_empty()
            {
                for (tree, step) in [(old, -1), (new, 1)] {
                    tree.tests()
                        .for_each(|test| *found.tests.entry(placement(test, file.path)).or_default() += step);
                }
                found.helpers.extend(
                    new.root()
                        .walk()
                        .filter(|node| node.parent().is_some_and(Node::is_block))
                        .map(Node::hash),
                );
            }
        }
        found
    }

    pub fn files(&self) -> &'a [Changed<'a>] {
        self.changed
    }

    /// What became of the tests that were edited. Most changes edit none, so it is worked out on first use.
    pub fn fates(&self) -> &Fates {
        self.fates.get_or_init(|| Fates::new(self.changed))
    }

    /// Whether a test of the baseline still runs, in this file or another.
    pub fn has_test(&self, test: Node, path: &str) -> bool {
        self.tests.get(&placement(test, path)).is_some_and(|more| *more >= 0)
    }

    pub fn has_helper(&self, helper: Node) -> bool {
        self.helpers.contains(&helper.hash())
    }

    /// Whether a deleted file is in another folder now.
    pub fn has_file(&self, file: &Changed) -> bool {
        !file.after.exists && self.files.contains(&hash_of((file_name(file.path), file.before.bytes)))
    }
}

/// A test with everything around it that decides whether it runs.
fn placement(test: Node, path: &str) -> u64 {
    let mut guards = Vec::new();
    for outer in test.ancestors() {
        guards.extend(
            outer.decorators().filter(|decorator| test.lang().guards_tests(*decorator)).map(Node::hash),
        );
        let is_suite_part = outer.and_ancestors().take(3).any(Node::is_suite)
            && (outer.is_function() || outer.place() == "arguments");
        let is_neutral = outer.is_block()
            || is_suite_part
            || outer.is(Kind::Module)
            || (outer.is_suite() && !turns_off(&outer.called()))
            || is_collected(outer);
        guards.extend(
            (!is_neutral).then(|| hash_of((outer.node_type(), outer.field("condition").map(Node::hash)))),
        );
    }
    let is_for_other_system = has_word(file_name(path), test.library().other_systems);
    let is_found = test.semantics().tests.are_attributed() || is_named_as_test(path);
    hash_of((test.hash(), guards, is_found, is_for_other_system))
}

/// Whether a runner looks for tests in a class.
pub(super) fn is_collected(class: Node) -> bool {
    class.is_class() && (class.semantics().collects)(class)
}
