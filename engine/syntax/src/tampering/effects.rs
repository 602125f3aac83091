//! What a piece of test code does to the tests around it: skip them, leave them or patch what they test.

use crate::code::{Node, Origins};
use crate::lang::{Kind, any_library_has};
use crate::words::{among, first_part, has_any, has_word, last_part};

const TIMING: &str = "seed seeded random rand rng sleep wait delay timeout deadline now today clock timers freeze poll eventually";

/// Whether a modifier, option, decorator or call keeps tests from running or from failing.
pub(super) fn turns_off(name: &str) -> bool {
    among(first_part(name), "xit xtest xdescribe xcontext fit fdescribe")
        || has_word(name, "skip skipif skipf xfail importorskip ignore only todo failing fails")
        || name.ends_with("runIf")
        || name.ends_with(".if")
        || ["Disabled", "Enabled"].iter().any(|start| last_part(name).starts_with(start))
        || name.ends_with("expectedFailure")
}

/// Whether a call replaces a part of the code under test.
pub(super) fn is_patch(called: &str) -> bool {
    called.split('.').any(|part| any_library_has(part, |library| library.patching_methods))
        || any_library_has(called, |library| library.patching_calls)
        || called.ends_with("mock.method")
        || called.ends_with("mock.module")
}

/// Whether code is about a seed, a clock or a wait, which is how a flaky test is mended.
pub(super) fn is_about_timing(node: Node) -> bool {
    // Only the name that is assigned or patched counts. A word such as `timeout` deeper in the code may have
    // been put there to make a weakening look mild.
    if let Some((target, value)) = node.assignment() {
        return has_word(&target.dotted(), TIMING)
            || (value.unwrapped().is_call() && has_word(&value.dotted(), TIMING));
    }
    if node.is_call() && is_patch(&node.called()) {
        return node.args().iter().take(2).any(|what| !what.is_function() && has_word(what.text(), TIMING));
    }
    let is_apart = |inner: Node| {
        inner.is_block()
            || (inner.is_function() && !inner.semantics().waits_by_callback)
            || (inner.is_collection() && !inner.is(Kind::Options))
    };
    node.walk_outside(is_apart).take(200).any(|name| name.is_name() && has_word(name.text(), TIMING))
}

/// Whether a value is a seed or a wait, or is given to something that takes one.
pub(super) fn is_timing_value(value: Node) -> bool {
    let label = |outer: Node<'_>| {
        let named = outer
            .assignment()
            .or(outer.entry())
            .map(|(name, _)| name.text())
            .or(outer.field("name").map(Node::text));
        named.map_or_else(|| outer.method().to_owned(), str::to_owned)
    };
    let mut around = value.and_ancestors().take_while(|outer| !outer.is_block() && !outer.is_function());
    is_about_timing(value) || around.any(|outer| has_word(&label(outer), TIMING))
}

impl<'a> Origins<'a> {
    /// The part of a statement that can end a test before its assertions, or excuse their failure.
    pub fn leaves(&self, statement: Node<'a>) -> Option<Node<'a>> {
        let own = |node: &Node<'a>| node.enclosing_function() == statement.enclosing_function();
        let own_loop = |node: &Node<'a>| {
            node.ancestors().find(|outer| outer.is_loop()).is_none_or(|each| !statement.contains(each))
        };
        let fails_first =
            |node: Node| node.is_block() && node.children().next().is_some_and(Node::is_failure);
        statement.walk_outside(|node| fails_first(node) || node.is_test()).find(|node| {
            if node.is_failure() && !node.is(Kind::Raise) {
                false
            } else if node.is_any(&[Kind::Return, Kind::Yield]) {
                own(node)
            } else if node.is(Kind::LoopJump) {
                own(node) && own_loop(node)
            } else if node.is(Kind::Raise) {
                has_any(node.text(), node.library().ending_errors)
            } else {
                node.is_call() && self.ends_test(*node)
            }
        })
    }

    pub fn ends_test(&self, call: Node<'a>) -> bool {
        let path = call.callee().map(|callee| self.of(callee)).unwrap_or_default();
        let on_runner =
            among(first_part(&path), "pytest self this t b tb ctx context s suite") || !path.contains('.');
        (on_runner
            && among(
                last_part(&path),
                "skip skipTest xfail importorskip todo pending Skip Skipf SkipNow recover exit add_marker applymarker",
            ))
            || [path.as_str(), call.method()].iter().any(|name| among(name, call.library().ending_calls))
    }

    /// An assignment, anywhere in some code, to a part of the assertion library.
    pub fn patches_library(&self, code: Node<'a>) -> Option<Node<'a>> {
        code.walk().find(|node| {
            node.assignment().is_some_and(|(target, _)| {
                !target.is_name()
                    && self.is_imported(target)
                    && among(first_part(&self.of(target)), code.library().assertion_libraries)
                    && last_part(target.text()) != "maxDiff"
            })
        })
    }

    /// The part of some code that replaces a member of an imported module or of the runner.
    pub fn patches(&self, code: Node<'a>) -> Option<Node<'a>> {
        code.walk_outside(Node::is_test).find(|node| match node.assignment() {
            Some((target, _)) if !target.is_name() => {
                let path = self.of(target);
                let is_global = among(first_part(&path), code.library().globals);
                let is_setting = has_word(&path, "environ env argv") || last_part(&path) == "maxDiff";
                !is_setting && (is_global || self.is_imported(target))
            }
            _ => {
                node.callee().is_some_and(|callee| is_patch(&self.of(callee)) || is_patch(&callee.dotted()))
                    && !node.args().is_empty()
            }
        })
    }
}

/// Whether a statement only writes to the log.
pub(super) fn only_prints(step: Node) -> bool {
    // A call among the arguments may be what the test is for.
    step.parent().is_some_and(Node::is_block)
        && among(&step.called(), step.library().prints)
        && step.args().iter().all(|arg| !arg.walk().any(|part| part.is_call() || part.assignment().is_some()))
}
