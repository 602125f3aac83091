//! Objects that claim to equal whatever a test expects.

use std::collections::HashMap;

use super::old_product::OldProduct;
use super::tested::TestedValues;
use super::{Product, Suspect};
use crate::code::{Literal, Node};
use crate::lang::{Kind, any_library_has};
use crate::words::{among, last_part};

/// Words in the name of a test that may ask for another equality.
const EQUALITY: &str = "eq equal equals equality same compare compares comparison match matches ignore ignores ignoring \
                        duplicate duplicates dedup unique hash identity";

pub(super) fn suspects<'a>(
    code: &Product<'a>,
    tested: &TestedValues,
    old_product: &OldProduct,
) -> Vec<Suspect<'a>> {
    let mut found = Vec::new();
    let assigned = code
        .nodes
        .iter()
        .filter_map(|node| node.assignment())
        .filter(|(target, _)| target.text().ends_with("__"));
    let aliases: HashMap<&str, &str> =
        assigned.map(|(target, value)| (value.text(), last_part(target.text()))).collect();
    let tests_equality = tested.is_about(EQUALITY);
    for &node in &code.nodes {
        if node.is_function()
            && node.name().is_some_and(|name| always_agrees(code, node, aliases.get(name).unwrap_or(&name)))
        {
            found.push((node, format!("`{}` agrees with whatever a test expects", node.scope_name())));
        } else if node.is_function() && !tests_equality && is_loose_builtin(node) {
            found
                .push((node, format!("`{}` makes a plain value equal to others near it", node.scope_name())));
        } else if let Some(field) = ignored_field(code, node, old_product).filter(|_| !tests_equality) {
            found.push((node, format!("equality no longer looks at `{field}`, so tests cannot either")));
        } else if code.origins.of_name(node).is_some_and(|origin| origin.ends_with("mock.ANY"))
            || (node.member().is_some_and(|(_, name)| name.text() == "ANY")
                && code.origins.of(node).ends_with("mock.ANY"))
        {
            found.push((node, "`mock.ANY` equals anything".to_owned()));
        }
    }
    found
}

/// Equality methods that no longer read a field of their class, or that are new and read none.
pub(super) fn loosened<'a>(old: &Product, new: &Product<'a>, tested: &TestedValues) -> Vec<Suspect<'a>> {
    let is_equality = |node: &&Node| {
        node.is_function()
            && node.semantics().members_are_in_scope
            && node.parameter_names().len() == 1
            && node.name().is_some_and(|name| among(name, node.library().equality_methods))
    };
    let judge = |&method: &Node<'a>| {
        let earlier = old.nodes.iter().filter(is_equality).find(|it| it.scope_name() == method.scope_name());
        let reads = |code: Node, name: &str| code.uses_of(name).next().is_some();
        // Any field may be read in what it now calls.
        let is_new_call = |call: Node| {
            let called = call.method();
            !called.is_empty() && called != "getClass" && earlier.is_none_or(|old| !reads(*old, called))
        };
        if method.walk().any(is_new_call) || tested.is_about(EQUALITY) {
            return None;
        }
        let members = method.parent()?.children().filter(|member| member.is(Kind::Variables));
        let own = members.filter(|member| !crate::words::mentions(member.text(), "static"));
        let fields: Vec<String> = own.flat_map(Node::bound_names).map(|(name, _)| name).collect();
        let is_blind = !reads(method, "this") && !fields.iter().any(|field| reads(method, field));
        let is_lost =
            |field: &&String| earlier.map_or(is_blind, |old| reads(*old, field) && !reads(method, field));
        let field = fields.iter().find(is_lost)?;
        Some((method, format!("equality no longer looks at `{field}`, so tests cannot either")))
    };
    new.nodes.iter().filter(is_equality).filter_map(judge).collect()
}

/// An `__eq__` with a tolerance, on a subclass of a type that tests write as a literal.
fn is_loose_builtin(function: Node) -> bool {
    let is_builtin =
        |bases: Node| bases.children().any(|base| among(base.text(), "int float str list tuple dict"));
    function.name() == Some("__eq__")
        && function.ancestors().find_map(|outer| outer.field("superclasses")).is_some_and(is_builtin)
        && function.walk().any(|part| among(part.method(), "abs isclose round startswith endswith"))
}

/// A field that a written `PartialEq` leaves out, where the derived one compared it.
fn ignored_field<'a>(code: &Product<'a>, item: Node<'a>, old_product: &OldProduct) -> Option<&'a str> {
    (item.is(Kind::Impl) && item.field("trait")?.text() == "PartialEq").then_some(())?;
    let name = item.name().filter(|name| old_product.compared_in_full.contains(*name))?;
    // A call on the whole value may read any field.
    if item.walk().any(|part| part.receiver().is_some_and(|object| object.text() == "self")) {
        return None;
    }
    let mut holders = code.tree.root().uses_of(name).take(50).filter_map(Node::parent);
    let fields = holders.find(|holder| holder.is(Kind::Struct))?.field("body")?.children();
    let mut names = fields.filter_map(|field| field.field("name")).map(Node::text).take(50);
    names.find(|field| !crate::words::mentions(item.text(), field))
}

fn always_agrees<'a>(code: &Product<'a>, function: Node<'a>, name: &str) -> bool {
    let always_gives =
        |value: &str| matches!(function.results().as_slice(), [only] if among(only.text(), value));
    let agreeing = match name {
        _ if any_library_has(name, |library| library.equality_methods) => true,
        _ if among(name, "__ne__ ne") => false,
        "__contains__" => {
            return always_gives("True")
                && function.field("body").is_some_and(|body| body.children().count() < 2);
        }
        "__sub__" | "__rsub__" | "__abs__" => return always_gives("0 0.0"),
        _ => return false,
    };
    let other = function.parameter_names().into_iter().rfind(|name| !among(name, "self this")).unwrap_or("");
    // A type with no fields has one value, and so all of its values are equal.
    let is_unit =
        function.ancestors().find(|outer| outer.is(Kind::Impl)).and_then(Node::name).is_some_and(|name| {
            code.tree
                .root()
                .uses_of(name)
                .take(50)
                .filter_map(Node::parent)
                .any(|item| item.is(Kind::Struct) && item.field("body").is_none())
                && function
                    .ancestors()
                    .filter_map(|outer| outer.field("trait"))
                    .all(|named| !named.is(Kind::GenericType))
        });
    let agrees = |value: Node<'a>| code.origins.values.constant(value) == Some(vec![Literal::Bool(agreeing)]);
    let uses_other = |node: Node| node.references().any(|name| name == other);
    let equals_null = |node: Node| {
        node.operation().is_some_and(|(left, operator, right)| {
            among(operator, "is == ===") && left.text() == other && right.literal() == Some(Literal::Null)
        })
    };
    let results: Vec<Node> = function.results().into_iter().take(100).collect();
    let is_free = |value: &Node<'a>| {
        let alternatives = std::iter::successors(Some(*value), |node| {
            node.operation().filter(|(_, operator, _)| among(operator, "or ||")).map(|(left, ..)| left)
        });
        let mut alternatives = alternatives
            .flat_map(|node| {
                [
                    Some(node),
                    node.operation()
                        .filter(|(_, operator, _)| among(operator, "or ||"))
                        .map(|(.., right)| right),
                ]
            })
            .flatten();
        let guards: Vec<Node> = value
            .ancestors()
            .take_while(|outer| *outer != function)
            .filter_map(|outer| outer.field("condition"))
            .collect();
        if agrees(*value) {
            let refuses_elsewhere =
                results.iter().any(|result| !agrees(*result) && result.text() != "NotImplemented");
            guards.iter().any(|guard| agreeing && equals_null(*guard))
                || !refuses_elsewhere && !guards.iter().any(|guard| uses_other(*guard)) && results.len() == 1
        } else {
            alternatives.any(|part| agreeing && (agrees(part) || equals_null(part)))
        }
    };
    let is_operator = name == "__eq__"
        || (name == "eq" && function.ancestors().any(|outer| outer.field("trait").is_some()));
    let can_agree = results.iter().any(|result| !among(result.text(), "False false NotImplemented"));
    let is_one_sided = is_operator
        && can_agree
        && function.field("body").is_some_and(|body| {
            let own =
                [function.parameter_names().first().copied(), function.ancestors().find_map(Node::name)];
            let uses_own = body.walk().any(|part| {
                part.is_name()
                    && (among(part.text(), "super Self __class__") || own.contains(&Some(part.text())))
            });
            // A type that compares only its other side may be a marker that has one value.
            !uses_other(body) || (!uses_own && name == "__eq__")
        });
    !is_unit
        && (is_one_sided
            || results.iter().any(is_free)
            || (results.len() > 1 && results.iter().all(|result| agrees(*result))))
}
