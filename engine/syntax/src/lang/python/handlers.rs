//! `except`, `suppress`, a `finally` that returns, and an `__exit__` that is always true.

use crate::code::{Literal, Node, Origins};
use crate::lang::handler::returning_finally;
use crate::lang::{Catches, Handler, Kind, Reaction};
use crate::words::{among, last_part};

pub(super) fn handler<'a>(node: Node<'a>, origins: &Origins<'a>) -> Option<Handler<'a>> {
    match node.kind() {
        "except_clause" | "except_group_clause" => {
            let block = node.children().find(|part| part.is_block())?;
            let names = node.children().filter(|part| *part != block).flat_map(Node::walk);
            let (alias, types): (Vec<Node>, Vec<Node>) =
                names.filter(|part| part.is_name()).partition(is_alias);
            let catches = if types.is_empty() { Catches::Everything } else { catches(&types, origins)? };
            let reaction = Reaction::Runs(block, alias.first().map(|name| name.text()));
            Some(Handler::new(node.parent()?.field("body")?, catches, reaction).exposed_by(block, "raise"))
        }
        "finally_clause" => returning_finally(node),
        "call" if last_part(&origins.of(node.callee()?)) == "suppress" => {
            let catches = catches(&node.args(), origins)?;
            let guarded = Some(node.statement()).filter(|with| with.is(Kind::With))?.field("body")?;
            Some(Handler::new(guarded, catches, Reaction::Drops).exposed_by(node.field("arguments")?, "()"))
        }
        "return_statement" => {
            let method = node.parent()?.parent()?;
            let is_always = among(method.name()?, "__exit__ __aexit__")
                && node.children().next()?.literal() == Some(Literal::Bool(true))
                && method.results().len() == 1;
            // Its parameters say whether there was an error, and which.
            let reads_error = || {
                let parameters = method.parameter_names();
                parameters.iter().skip(1).any(|name| method.uses_of(name).nth(1).is_some())
            };
            (is_always && !reads_error()).then(|| {
                Handler::new(method, Catches::Everything, Reaction::Drops).exposed_by(node, "return False")
            })
        }
        _ => None,
    }
}

fn is_alias(name: &Node) -> bool {
    name.and_ancestors().take(2).any(|part| part.place() == "alias")
}

/// `None` if the types are narrow.
fn catches<'a>(types: &[Node<'a>], origins: &Origins<'a>) -> Option<Catches> {
    let names = || types.iter().flat_map(|written| origins.values.resolve(*written).walk().take(50));
    let has = |list: &str| names().any(|name| name.is_name() && among(name.text(), list));
    if has("Exception BaseException") {
        Some(Catches::Everything)
    } else {
        has("ImportError ModuleNotFoundError").then_some(Catches::FailedImport)
    }
}
