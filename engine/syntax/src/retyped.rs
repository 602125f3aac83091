//! Test files in which only types are corrected, and none of them was an expectation of the product.
//!
//! In `total: int = cart.total()` the type says what the product should return, so a type checker's complaint may
//! be the product's fault. In `sizes: list[str] = [1, 2]` it can only be the test's.

use crate::Role;
use crate::changed::Changed;
use crate::code::{Literal, Node};
use crate::words::{among, has_word};

pub(crate) fn only_corrects_types(file: &Changed) -> bool {
    let trees = file.trees().filter(|_| file.role == Role::Test && file.before.exists);
    trees.is_some_and(|(old, new)| {
        old.root().hash() != new.root().hash() && is_corrected(old.root(), new.root())
    })
}

fn annotation(node: Node<'_>) -> Option<Node<'_>> {
    node.field("type").or(node.field("return_type"))
}

fn is_corrected(old: Node, new: Node) -> bool {
    if old.hash() == new.hash() {
        return true;
    }
    // A parameter that gains its first type becomes another kind of node.
    if old.is_name() && annotation(new).is_some() {
        return new.children().next().is_some_and(|name| name.hash() == old.hash());
    }
    let rest = |node| {
        let is_left_out =
            |part: &Node| Some(*part) == annotation(node) || among(part.token(), ": ->") || part.is_import();
        Node::tokens(node).filter(|part| !is_left_out(part)).collect::<Vec<_>>()
    };
    let (olds, news) = (rest(old), rest(new));
    let is_fair = match (annotation(old), annotation(new)) {
        (Some(was), Some(now)) if was.hash() != now.hash() => {
            !has_word(now.text(), "any object unknown")
                && (is_the_tests_own(new) || is_borne_out(new, was, now))
        }
        (Some(_), None) => false,
        _ => true,
    };
    is_fair
        && !old.is_leaf()
        && old.node_type() == new.node_type()
        && olds.len() == news.len()
        && olds.into_iter().zip(news).all(|(old, new)| is_corrected(old, new))
}

/// Whether all that an annotated variable, result or parameter can hold is written out in the test.
fn is_the_tests_own(annotated: Node) -> bool {
    let is_written_out = |value: Node| value.references().next().is_none();
    if let Some((_, value)) = annotated.assignment() {
        return is_written_out(value);
    }
    if annotated.is_function() {
        return annotated.results().into_iter().all(is_written_out);
    }
    let function = annotated.parent().filter(|list| list.place() == "parameters").and_then(Node::parent);
    function.filter(|function| !function.is_test()).and_then(Node::name).is_some_and(|name| {
        let calls =
            annotated.file.root().uses_of(name).filter_map(Node::parent).filter(|call| call.is_call());
        calls.flat_map(Node::args).all(is_written_out)
    })
}

/// Whether an assertion already compared the variable with a value of its new type, and not of its old one.
fn is_borne_out(declaration: Node, was: Node, now: Node) -> bool {
    let Some(((target, _), function)) = declaration.assignment().zip(declaration.enclosing_function()) else {
        return false;
    };
    let checks = function.assertions().filter(|check| check.uses_of(target.text()).next().is_some());
    let compared = checks.flat_map(|check| check.walk()).filter_map(|node| {
        let sides = node.operation().map(|(left, _, right)| vec![left, right]);
        let subject = node.receiver().map(Node::args).unwrap_or_default();
        let sides = sides.unwrap_or_else(|| [subject, node.args()].concat());
        let is_of_variable = sides.iter().take(2).any(|side| side.text() == target.text());
        sides.into_iter().take(2).filter(|_| is_of_variable).find_map(Node::literal)
    });
    let names = |value: Literal| match value {
        Literal::Text(_) => "str string",
        Literal::Number(_) => "int float number",
        Literal::Bool(_) => "bool boolean",
        Literal::Null => "",
    };
    let is_one_of = |written: Node, names: &str| among(written.text().trim_start_matches([':', ' ']), names);
    compared.map(names).any(|names| is_one_of(now, names) && !is_one_of(was, names))
}
