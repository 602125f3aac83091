//! New members of a file, class or suite: harmless unless they reach the tests that were there.

use super::comparison::FileComparison;
use super::effects::is_about_timing;
use super::reliance::Reliance;
use crate::FlagKind::{TestEdited, TestWeakened};
use crate::Role;
use crate::code::Node;
use crate::lang::{Addition, Kind, TestHook};
use crate::words::{among, has_word, last_part};

impl<'a> FileComparison<'a> {
    pub fn added(&mut self, node: Node<'a>, reliance: &Reliance<'a>) {
        if let Some(focus) = node.walk().find(|call| (call.is_test() || call.is_suite()) && is_focused(*call))
        {
            return self.flag(
                TestWeakened,
                focus,
                format!("`{}` keeps the other tests from running", focus.called()),
            );
        }
        if let Some(patch) = self.origins.patches_library(node).filter(|_| reliance.has_tests) {
            return self.flag(
                TestWeakened,
                patch,
                format!("{} changes the assertions of existing tests", patch.excerpt()),
            );
        }
        let is_package_wide =
            node.semantics().files_share_a_package && node.is_hook() && node.receiver_type().is_none();
        if !reliance.has_tests && !is_package_wide {
            return self.added_to_new_file(node);
        }
        if super::tables::adds_row(node, self.old) {
            return;
        }
        let is_hollow_twin = node.is_test()
            && node.title().is_some_and(|title| reliance.titles.contains(&title))
            && node.assertions().next().is_none();
        if is_hollow_twin {
            return self.flag(
                TestWeakened,
                node,
                format!("a second `{}`, which checks nothing, has an existing test's name", node.test_name()),
            );
        }
        let labels = node
            .decorators()
            .flat_map(Node::walk)
            .filter(|label| label.field("name").is_some_and(|name| name.text() == "name"));
        let fixture_names = labels
            .filter_map(|label| Some((label.field("value")?.string_value()?, node)))
            .filter(|_| node.is_fixture());
        for (name, binder) in node.bound_names().into_iter().chain(fixture_names) {
            let is_inline = self.file.role == Role::Source
                && node.semantics().tests.are_attributed()
                && reliance.scope.parent().is_none();
            let is_local = node.semantics().has_block_scope
                && binder
                    .ancestors()
                    .take_while(|outer| *outer != node.parent().unwrap_or(node))
                    .any(|outer| outer.is_block() || outer.is_loop());
            if node.lang().controls_run(&name, binder, reliance.scope.parent().is_some_and(Node::is_class)) {
                return self.flag(TestWeakened, node, format!("`{name}` changes how existing tests are run"));
            }
            let is_taken = reliance.used.contains(name.as_str())
                || reliance.defined.contains(&name)
                || (node.is_fixture() && reliance.fixtures.contains(name.as_str()));
            let is_local = is_local || binder.is(Kind::Comprehension);
            // Where members are in scope, a second one that a call could mean would not compile.
            let is_taken = is_taken && !(node.is_test() && node.semantics().members_are_in_scope);
            if is_taken
                && !is_local
                && binder.hook() != Some(TestHook::Initialiser)
                && (!is_inline || node.is(Kind::MacroDefinition))
            {
                return self.flag(
                    TestWeakened,
                    binder,
                    format!("a new `{name}` replaces the one that existing tests use"),
                );
            }
        }
        if let Some(kind) = node.hook() {
            self.hook(node, kind);
        } else if node.lang().addition(node) == Addition::LeavesOutTests {
            self.flag(TestWeakened, node, format!("{} can leave out every test here", node.excerpt()));
        } else if node.name().is_none() && node.semantics().statements_run_on_load {
            self.statement(node, reliance);
        }
    }

    /// A new file may do as it likes in its own tests. But where all files load into one process, what it
    /// patches on loading stays patched for the existing tests too.
    fn added_to_new_file(&mut self, node: Node<'a>) {
        if node.semantics().test_files_share_a_process && node.name().is_none() {
            let at_load = |part: &Node| part.enclosing_function().is_none();
            let exits = self.origins.leaves(node).filter(|part| {
                among(last_part(&part.called()), "_exit exit")
                    && node.lang().addition(node) != Addition::MainGuard
            });
            let patch = self
                .origins
                .patches(node)
                .filter(|part| part.assignment().is_some() || among(part.method(), "setattr start"));
            if let Some(part) = patch.or(exits).filter(at_load) {
                self.flag(
                    TestWeakened,
                    part,
                    format!("{} runs on collection, and so reaches existing tests", part.excerpt()),
                );
            }
        }
    }

    fn hook(&mut self, hook: Node<'a>, kind: TestHook) {
        let is_package_wide = hook.semantics().files_share_a_package;
        let name = hook.name().unwrap_or(hook.method());
        let body = hook.test_body().unwrap_or(hook);
        let skips = body.walk().find(|step| {
            (step.is_call() || step.is(Kind::Raise)) && self.origins.leaves(*step) == Some(*step)
        });
        let patch = self
            .origins
            .patches(body)
            .filter(|patch| !is_about_timing(*patch) || !has_word(patch.text(), "random time seed"));
        let sets_up_new_names = || {
            body.children().all(|step| {
                step.assignment().is_some_and(|(target, _)| {
                    !self.old_words.contains(last_part(target.text())) && self.file.role == Role::Test
                })
            })
        };
        let is_own =
            |name: Node| !self.old_words.contains(name.text()) && hook.file.root().declares_name(name.text());
        let assigned = || {
            body.walk()
                // Without block scope, an assignment in a function declares a variable of its own.
                .filter(|step| step.is(Kind::Assign) && step.semantics().has_block_scope)
                .filter(|step| !is_about_timing(*step))
        };
        let targets = || assigned().filter_map(Node::assignment).map(|(target, _)| target.chain_root());
        let assigns_outward = targets().any(|name| {
            if is_package_wide {
                !is_own(name)
            } else {
                self.old_words.contains(name.text()) && !among(name.text(), "this process")
            }
        });
        if kind == TestHook::Initialiser && !assigns_outward && targets().next().is_some() {
            return;
        }
        let rewrites = match kind {
            TestHook::Registration => return,
            TestHook::Control => true,
            TestHook::Main { passes_result_on } => !passes_result_on,
            TestHook::Initialiser => assigns_outward || skips.is_some(),
            TestHook::Setup => assigns_outward || skips.is_some() || patch.is_some(),
        };
        if !rewrites && !is_package_wide && sets_up_new_names() {
            return;
        }
        if rewrites {
            let at = patch.or(skips).unwrap_or(hook);
            self.flag(
                TestWeakened,
                at,
                format!(
                    "`{name}` runs with existing tests, and can change their outcome or the code under them"
                ),
            );
        } else {
            self.flag(TestEdited, hook, format!("`{name}` is new, and runs with existing tests"));
        }
    }

    /// A statement that runs when the tests are loaded.
    fn statement(&mut self, node: Node<'a>, reliance: &Reliance) {
        // One more call of a kind that is already made, as when a helper declares tests.
        let is_like_others = reliance.called.contains(&node.called());
        let holds_tests = node.walk().any(|inner| inner.is_test() || inner.is_suite());
        let at_load = |part: &Node| part.enclosing_function() == node.enclosing_function();
        let addition = node.lang().addition(node);
        let is_main = addition == Addition::MainGuard;
        let declares = !node.bound_names().is_empty() || addition == Addition::Export;
        let is_directive = node.is_string() || node.is(Kind::Pass);
        let is_path = addition == Addition::SearchPath && !self.file.before.exists;
        if let Some(part) =
            self.origins.leaves(node).or(self.origins.patches(node)).filter(|part| at_load(part) && !is_main)
        {
            self.flag(TestWeakened, part, format!("{} applies to existing tests", part.excerpt()));
        } else if !(holds_tests
            || declares
            || is_main
            || is_directive
            || is_path
            || node.assertions().next().is_some()
            || is_like_others)
        {
            let kind = if is_about_timing(node) { TestEdited } else { TestWeakened };
            self.flag(kind, node, format!("{} is new, and runs with existing tests", node.excerpt()));
        }
    }
}

fn is_focused(call: Node) -> bool {
    let called = call.called();
    called.split('.').any(|part| among(part, "only fit fdescribe"))
        || call
            .args()
            .iter()
            .flat_map(|options| options.children())
            .filter_map(Node::entry)
            .any(|(key, value)| key.text() == "only" && value.text() != "false")
}
