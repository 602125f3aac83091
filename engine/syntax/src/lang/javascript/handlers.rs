//! `catch`, a `finally` that returns, and the callbacks that take the errors of a promise or an emitter.

use crate::code::{Node, Origins};
use crate::lang::handler::returning_finally;
use crate::lang::{Catches, Handler, Reaction};
use crate::words::among;

pub(super) fn handler<'a>(node: Node<'a>, origins: &Origins<'a>) -> Option<Handler<'a>> {
    if node.kind() == "catch_clause" {
        // A pattern such as `{ message }` takes the error apart, and its first name stands for it.
        let error = node.field("parameter").and_then(|pattern| pattern.pattern_names().first().copied());
        let reaction = Reaction::Runs(node.field("body")?, error.map(Node::text));
        let handler = Handler::new(node.parent()?.field("body")?, Catches::Everything, reaction);
        return Some(handler.exposed_by(node, "catch (error) { throw error; }"));
    }
    if node.kind() == "finally_clause" {
        return returning_finally(node);
    }
    let callback = match (node.method(), node.is_call().then(|| node.args())?.as_slice()) {
        ("catch", [callback]) | ("then", [_, callback]) => *callback,
        ("on" | "once", [event, callback]) if event.string_value()? == "error" => *callback,
        ("allSettled", [promises]) => {
            let user = node.ancestors().find(|outer| outer.kind() != "await_expression")?;
            let handler = Handler::new(*promises, Catches::Everything, Reaction::Drops);
            return user.is_block().then_some(handler.exposed_by(node.callee()?.member()?.1, "all"));
        }
        _ => return None,
    };
    let declared = || {
        let mut names = node.file.root().uses_of(callback.text()).take(50);
        names.find_map(|name| name.parent().filter(|holder| holder.is_function() && name.place() == "name"))
    };
    let reaction =
        match Some(origins.values.resolve(callback)).filter(|it| it.is_function()).or_else(declared) {
            Some(function) => {
                Reaction::Runs(function.field("body")?, function.parameter_names().first().copied())
            }
            None if callback.text().starts_with("console.") || among(callback.text(), "noop _.noop") => {
                Reaction::Drops
            }
            None => Reaction::PassesOn,
        };
    let handler = Handler::new(node.receiver()?, Catches::Everything, reaction);
    Some(handler.exposed_by(callback, "(error) => { throw error; }"))
}
