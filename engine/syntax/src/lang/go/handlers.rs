//! `recover()`, and what becomes of the error that a call returns.

use crate::code::Node;
use crate::lang::{Catches, Handler, Kind, Reaction};
use crate::words::has_word;

pub(super) fn handler(call: Node<'_>) -> Option<Handler<'_>> {
    let holder = call.parent().filter(|_| call.is_call())?;
    let last_target = holder.assignment().filter(|(_, value)| *value == call).map(|(targets, _)| {
        targets.children().last().filter(|_| targets.is(Kind::ExpressionList)).unwrap_or(targets).text()
    });
    if call.callee()?.text() == "recover" {
        let deferred = call.enclosing_function()?;
        let guarded = deferred.enclosing_function().unwrap_or(deferred).field("body")?;
        let handler =
            Handler::new(guarded, Catches::Everything, Reaction::Runs(deferred.field("body")?, last_target));
        return Some(handler.exposed_by(call, "func() interface{} { return nil }()"));
    }
    let reaction = match last_target {
        Some("_") => Reaction::Drops,
        Some(error) if has_word(error, "err error") => reaction_after(holder, error),
        None if holder.is_block() => Reaction::Drops,
        None if holder.is_return()
            && call.enclosing_function()?.field("result")?.text().contains("error") =>
        {
            Reaction::PassesOn
        }
        _ => return None,
    };
    Some(Handler::new(call, Catches::Returned, reaction))
}

/// What the statement after `assignment` does with the variable `error`.
fn reaction_after<'a>(assignment: Node<'a>, error: &'a str) -> Reaction<'a> {
    let next = match assignment.place() {
        "initializer" => assignment.parent(),
        _ => assignment.file.node_from(assignment.range().end),
    };
    let Some(next) = next else { return Reaction::PassesOn };
    if next.assignment().is_some_and(|(target, value)| target.text() == "_" && value.text() == error) {
        return Reaction::Drops;
    }
    let test = next.choice().and_then(|(condition, then)| condition.operation().zip(then));
    let is_used_later = || {
        let mut uses = next.enclosing_function().into_iter().flat_map(|function| function.uses_of(error));
        uses.any(|name| name.range().start >= next.range().end)
    };
    match test.filter(|((left, _, right), _)| left.text() == error && right.text() == "nil") {
        Some(((_, "!=", _), then)) => Reaction::Runs(then, Some(error)),
        Some(((_, "==", _), _)) => match next.field("alternative") {
            Some(otherwise) => Reaction::Runs(otherwise, Some(error)),
            None if is_used_later() => Reaction::PassesOn,
            None => Reaction::Drops,
        },
        _ => Reaction::PassesOn,
    }
}
