//! The statements of a test that lead up to one of its assertions.

use std::collections::HashSet;

use crate::code::Node;
use crate::lang::{Kind, TestHook};
use crate::words::among;

/// A longer scenario is no input that a person can judge at a glance.
const MOST_STEPS: usize = 12;

/// The variable that a node names. A field of the test's own object counts as one.
pub(super) fn variable(node: Node<'_>) -> Option<&str> {
    let is_own_field = node.member().is_some_and(|(object, _)| among(object.text(), "self this"));
    (is_own_field || node.is_reference()).then(|| node.text())
}

pub(super) fn variables(node: Node<'_>) -> impl Iterator<Item = &str> {
    node.walk().filter_map(variable)
}

/// The variables to which a statement gives a value.
pub(super) fn targets(statement: Node<'_>) -> Vec<String> {
    let field = statement.assignment().and_then(|(target, _)| variable(target));
    statement.bound_names().into_iter().map(|(name, _)| name).chain(field.map(str::to_owned)).collect()
}

/// The statements that `observed` depends on, in order; `None` if there are too many.
pub(super) fn steps<'a>(check: Node<'a>, observed: Node<'a>) -> Option<Vec<Node<'a>>> {
    let test = check.ancestors().find(|node| node.is_test());
    let outermost = test.or_else(|| check.enclosing_function())?;
    let blocks = check.ancestors().take_while(|node| *node != outermost).filter(|node| node.is_block());
    let before = |block: Node<'a>| {
        let earlier = block.children().take_while(|statement| !statement.contains(check));
        earlier.collect::<Vec<_>>().into_iter().rev()
    };
    let in_test = blocks.flat_map(before).map(|statement| (statement, true));
    let in_hooks = set_up(outermost).into_iter().map(|statement| (statement, false));

    let mut needed: HashSet<&str> = variables(observed).collect();
    let mut steps = Vec::new();
    for (statement, is_in_test) in in_test.chain(in_hooks).filter(|(statement, _)| is_step(*statement)) {
        let targets = targets(statement);
        let is_wanted = match targets.as_slice() {
            // What a hook does to anything else has been done already.
            [] => is_in_test || acts_on(statement).any(|object| needed.contains(object) && object != "self"),
            _ if is_in_test && is_compound(statement) => true,
            _ => targets.iter().any(|target| needed.contains(target.as_str())),
        };
        if is_wanted {
            let replaces = !is_compound(statement) && statement.lang().probing()?.declares(statement);
            needed.retain(|name| !replaces || targets.iter().all(|target| target != name));
            needed.extend(sources(statement));
            steps.push(statement);
        }
    }
    steps.reverse();
    (steps.len() <= MOST_STEPS).then_some(steps)
}

/// The variables that a statement reads.
fn sources(statement: Node<'_>) -> impl Iterator<Item = &str> {
    let is_declared = |node: Node| {
        let mut holders = node.parent().into_iter().filter(|holder| !holder.is(Kind::CompoundAssign));
        holders.any(|holder| holder.assignment().is_some_and(|(target, _)| target == node))
            && (variable(node).is_some() || !node.pattern_names().is_empty())
    };
    statement.walk_outside(is_declared).filter_map(variable)
}

fn acts_on(statement: Node<'_>) -> impl Iterator<Item = &str> {
    let start = statement.assignment().map_or(statement, |(target, _)| target);
    std::iter::successors(Some(start), |link| link.inward()).filter_map(variable)
}

fn is_compound(statement: Node) -> bool {
    statement.is_any(&[Kind::Loop, Kind::With, Kind::If])
}

fn is_step(statement: Node) -> bool {
    let is_call = statement.unwrapped().is_call();
    let talks_to_runner = is_call && among(statement.chain_root().text(), "t st done print console");
    let is_simple =
        is_call || statement.assignment().is_some() || statement.is_any(&[Kind::Variables, Kind::Import]);
    // A block is indented anew wherever it is put, and that would change a string of several lines.
    let is_fixed = |node: Node| node.is_return() || (node.is_string() && node.text().contains('\n'));
    (is_simple || (is_compound(statement) && !statement.walk().any(is_fixed)))
        && !talks_to_runner
        && !statement.walk().any(|node| node.is_assertion() || node.is_test() || node.is(Kind::Yield))
}

/// The statements of the hooks that run before `test`, last first.
fn set_up(test: Node<'_>) -> Vec<Node<'_>> {
    let runs_before = |hook: &Node| {
        let name = hook.name().unwrap_or_else(|| hook.method());
        hook.hook() == Some(TestHook::Setup) && among(name, "setUp setup setup_method asyncSetUp beforeEach")
    };
    let around = test.ancestors().filter(|node| node.is_block());
    let hooks = around.flat_map(|block| block.children().filter(runs_before));
    let bodies = hooks.filter_map(Node::test_body).filter(|body| body.is_block());
    bodies.flat_map(|body| body.children().collect::<Vec<_>>().into_iter().rev()).collect()
}
