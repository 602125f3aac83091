//! `catch`, a `finally` that returns, and the callbacks that take the errors of a promise or an emitter.

use crate::code::{Node, Origins};
use crate::lang::handler::returning_finally;
use crate::lang::{Catches, Handler, Kind, Reaction};
use crate::words::among;

/// The platform's names under which a call throws on purpose, or wraps one that does.
const PLATFORM: &str = "URL URLSearchParams JSON RegExp BigInt Intl Date Temporal TextDecoder Buffer Boolean Number String \
                        Object Array WebAssembly atob btoa decodeURI decodeURIComponent encodeURI encodeURIComponent \
                        structuredClone fetch crypto localStorage sessionStorage";
/// Methods of any text, which prepare an argument and run none of the project's code.
const OF_TEXT: &str =
    "trim trimStart trimEnd toString toLowerCase toUpperCase slice substring split replace replaceAll";
/// A statement with more nodes than this is not one call's worth.
const MOST_NODES: usize = 100;

pub(super) fn handler<'a>(node: Node<'a>, origins: &Origins<'a>) -> Option<Handler<'a>> {
    if node.kind() == "catch_clause" {
        // A pattern such as `{ message }` takes the error apart, and its first name stands for it.
        let error = node.field("parameter").and_then(|pattern| pattern.pattern_names().first().copied());
        let reaction = Reaction::Runs(node.field("body")?, error.map(Node::text));
        let mut handler = Handler::new(node.parent()?.field("body")?, Catches::Everything, reaction);
        handler.answers_a_refusal = node.field("body")?.children().last().is_some_and(returns_a_value)
            && only_asks_a_library(handler.guarded, origins);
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
    let declared = || declared_function(callback);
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

fn returns_a_value(statement: Node) -> bool {
    statement.is_return() && statement.children().next().is_some()
}

/// Whether `block` is one statement that calls the platform or a library, and none of the project's code. It may go on
/// to return a plain value, as `new URL(text); return true` does.
fn only_asks_a_library<'a>(block: Node<'a>, origins: &Origins<'a>) -> bool {
    let gives_a_value =
        |step: Node| step.is_return() && step.children().all(|it| it.is_name() || it.literal().is_some());
    let steps: Vec<Node> = block.children().take(3).collect();
    let statement = match steps[..] {
        [only] => only,
        [first, last] if gives_a_value(last) => first,
        _ => return false,
    };
    let parts: Vec<Node> = statement.walk().take(MOST_NODES + 1).collect();
    let is_of_a_library = |call: Node<'a>| match origins.is_imported(call) {
        true => is_package(&origins.of(call)),
        false => among(call.chain_root().text(), PLATFORM) && call.chain_root().is_global(),
    };
    let may_run_own_code = |part: Node<'a>| {
        part.is_block()
            || part.is(Kind::Raise)
            || origins.values.resolve(part).is_function()
            || origins.of_name(part).is_some_and(|origin| !is_package(origin))
            || (part.is_reference() && declared_function(part).is_some())
            || (part.is_call() && !is_of_a_library(part) && !among(part.method(), OF_TEXT))
    };
    parts.len() <= MOST_NODES
        && parts.iter().any(|part| part.is_call() && is_of_a_library(*part))
        && !parts.iter().any(|part| may_run_own_code(*part))
}

/// Whether an import is neither a path nor one of the usual aliases for the project's own folders.
fn is_package(origin: &str) -> bool {
    ![".", "/", "#", "~", "$", "@/", "src/", "lib/", "app/"].iter().any(|start| origin.starts_with(start))
}

fn declared_function(name: Node<'_>) -> Option<Node<'_>> {
    let mut uses = name.file.root().uses_of(name.text()).take(50);
    uses.find_map(|it| it.parent().filter(|holder| holder.is_function() && it.place() == "name"))
}
