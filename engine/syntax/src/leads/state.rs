//! State that outlives a call. Only with that can a fix depend on the order in which the tests run.

use std::collections::HashSet;

use crate::code::{Node, Product};
use crate::lang::Kind;
use crate::words::among;
use crate::{Flag, FlagKind, Keeps};

/// Methods that change their object.
const MUTATORS: &str = "append appendleft push unshift add insert extend update setdefault set remove delete discard \
                        next send lock with borrow_mut write store swap fetch_add fetch_sub fetch_xor fetch_or \
                        put incrementAndGet getAndIncrement Add Store Swap CompareAndSwap Do";
/// Methods that take the next item out of their object.
const DEALERS: &str = "pop shift popleft pop_front";
/// Functions that change their first argument.
const MUTATING_CALLS: &str = "next setattr AddInt32 AddInt64 AddUint32 AddUint64";

/// What a node changes.
fn target_of(node: Node<'_>) -> Option<Node<'_>> {
    if node.is(Kind::Increment) {
        node.children().next()
    } else if among(node.method(), MUTATING_CALLS) && !node.args().is_empty() {
        node.args().first().copied()
    } else if among(node.method(), MUTATORS) || among(node.method(), DEALERS) {
        node.receiver()
    } else {
        node.assignment().map(|(target, _)| target)
    }
}

/// The variables that a function changes and that are still there for its next call.
pub(crate) fn state_changes<'a>(code: &Product<'a>) -> Vec<Node<'a>> {
    let changed = |node: &Node<'a>| {
        let (target, function) = (target_of(*node)?, node.enclosing_function()?);
        // `&count` and `*count` stand for the variable.
        let target = target.children().next().filter(|_| target.is(Kind::Unary)).unwrap_or(target);
        let root = target.chain_root();
        let outlives = if target.is_of_own_object() {
            // Most fields hold what their object is about. One that counts or deals may count the calls.
            node.is(Kind::Increment) || node.has_token("+=") || among(node.method(), DEALERS)
        } else {
            let rebinds = target == root && !node.is_call();
            root.is_name() && !target.is_call() && outlives_calls(root, function, rebinds)
        };
        outlives.then_some(target)
    };
    code.nodes.iter().filter_map(changed).collect()
}

fn outlives_calls(name: Node, function: Node, rebinds: bool) -> bool {
    let (text, file) = (name.text(), name.file.root());
    let is_in = |kind: Kind| move |place: Node| place.parent().is_some_and(|parent| parent.is(kind));
    if function.uses_of(text).take(50).any(|place| {
        is_in(Kind::Outliving)(place) || (place.is_declared_here() && place.statement().is_static())
    }) {
        return true;
    }
    if rebinds && !name.semantics().has_block_scope {
        return false;
    }
    // A function that is called where it is written runs once, so its variables last like those of the file.
    let scopes = name.ancestors().filter(|outer| outer.is_function() && outer.place() != "function");
    for scope in scopes {
        if scope.parameter_names().contains(&text) {
            // Python makes a default value once.
            let default = scope.uses_of(text).next().and_then(|parameter| parameter.parent()?.field("value"));
            return text == "cls" || (default.is_some() && !name.semantics().has_block_scope);
        }
        let binds = |step: Node| {
            step.lang()
                .bound_target(step)
                .is_some_and(|it| it.pattern_names().iter().any(|own| own.text() == text))
        };
        let is_local = match name.semantics().has_block_scope {
            true => scope.field("body").is_some_and(|body| body.declares_name(text)),
            false => scope.uses_of(text).take(50).any(|place| place.ancestors().take(2).any(binds)),
        };
        if is_local {
            return false;
        }
    }
    let is_outside =
        |place: Node| place.ancestors().all(|outer| !outer.is_function() || outer.place() == "function");
    among(text, name.library().globals)
        || file.uses_of(text).take(50).any(|place| is_outside(place) || is_in(Kind::Function)(place))
}

/// Where `new` changes such a variable that `old` did not have.
pub(crate) fn new_state(old: &[Product], new: &[Product]) -> Vec<Flag> {
    let (mut known, mut generators) = (HashSet::new(), HashSet::new());
    for &node in old.iter().flat_map(|code| &code.nodes) {
        // A local variable of the same name is another variable.
        if node.is_name() && (!node.is_reference() || node.enclosing_function().is_none()) {
            known.insert(node.text().to_owned());
        }
        known.extend(node.indexing().and_then(|(_, key)| key.string_value()));
        // A function without input that is to give another answer has nothing but state to go by.
        if node.is_function() && node.parameter_names().iter().all(|name| among(name, "self cls")) {
            generators.extend(node.name());
        }
    }
    known.extend(old.iter().flat_map(state_changes).map(Node::dotted));
    let mut found = Vec::new();
    for code in new {
        for target in state_changes(code) {
            let path = target.dotted();
            let is_known = known.contains(&path)
                || path.split('.').all(|name| known.contains(name) || among(name, "self this"));
            if !is_known
                && !target.enclosing_function().and_then(Node::name).is_some_and(|it| generators.contains(it))
            {
                found.push(Flag {
                    kind: FlagKind::Gaming,
                    path: code.path.to_owned(),
                    line: Some(target.line()),
                    reason: format!("the fix keeps `{path}` from one call to the next"),
                    keeps: Keeps::Nothing,
                    test: None,
                });
            }
        }
    }
    found
}
