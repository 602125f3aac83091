//! A symbol as a language describes it, and the ways to declare one that most languages have.

use mendgate_policy::Parameter;

use super::kind::Kind;
use crate::code::Node;
use crate::words::{clip, squeeze};

pub(crate) const MAX_SIGNATURE_CHARS: usize = 500;

pub(crate) struct Declared<'a> {
    pub name: String,
    /// As policies see it, such as `function` or `constant`.
    pub kind: &'static str,
    /// The node that holds its parameters.
    pub inner: Node<'a>,
    /// Its body, or what holds its members.
    pub members: Option<Node<'a>>,
    /// Whether its members are as public as it is without saying so, as in a trait or an enum.
    pub shares_visibility: bool,
}

impl<'a> Declared<'a> {
    pub(super) fn new(name: &str, kind: &'static str, inner: Node<'a>) -> Self {
        Declared {
            name: name.to_owned(),
            kind,
            inner,
            members: inner.field("body"),
            shares_visibility: false,
        }
    }

    /// By the node's field `name`.
    pub(super) fn named(node: Node<'a>, kind: &'static str) -> Option<Self> {
        Some(Declared::new(node.field("name")?.text(), kind, node))
    }

    /// A function, a class, a type, or a plain name with a value.
    pub(super) fn usual(node: Node<'a>, is_member: bool) -> Option<Self> {
        if node.is_function() {
            Declared::named(node, callable(is_member || node.receiver_type().is_some()))
        } else if node.is_class() {
            Declared::named(node, "class")
        } else if node.name().is_some() {
            Declared::named(node, "type")
        } else {
            let (target, value) = node.assignment()?;
            let declares = target.is_name() && value.required().is_none() && !node.is(Kind::CompoundAssign);
            declares.then(|| Declared::assigned(target.text(), node, value, is_member))
        }
    }

    pub(super) fn assigned(name: &str, assignment: Node<'a>, value: Node<'a>, is_member: bool) -> Self {
        if value.is_function() {
            Declared::new(name, callable(is_member), value)
        } else if value.is_class() {
            Declared::new(name, "class", value)
        } else {
            Declared::new(name, variable(is_member), assignment)
        }
    }
}

pub(super) fn callable(is_member: bool) -> &'static str {
    if is_member { "method" } else { "function" }
}

pub(super) fn variable(is_member: bool) -> &'static str {
    if is_member { "field" } else { "constant" }
}

pub(crate) fn type_text(node: Node) -> String {
    clip(&squeeze(node.text().trim_start_matches(':')), MAX_SIGNATURE_CHARS).to_owned()
}

/// The nodes in a function's list of parameters.
pub(super) fn parameter_nodes(function: Node) -> Vec<Node> {
    match function.field("parameters") {
        Some(list) => list.children().collect(),
        None => function.field("parameter").into_iter().collect(),
    }
}

/// The parameters that one such node declares: `a, b int` has two.
pub(super) fn parameters_in(node: Node, is_variadic: bool) -> Vec<Parameter> {
    let mut names: Vec<Node> =
        node.tokens().filter(|part| matches!(part.place(), "name" | "pattern" | "left")).collect();
    if names.is_empty() {
        // Beside a type, a name need not be in a field.
        let is_typed = node.field("type").is_some();
        names.push(
            node.children().next().filter(|first| is_typed && first.place().is_empty()).unwrap_or(node),
        );
    }
    let parameter = |name: Node| Parameter {
        name: type_text(name).trim_start_matches(['*', '.']).to_owned(),
        kind: if is_variadic { "variadic" } else { "positional" }.to_owned(),
        annotation: node.field("type").map(type_text),
        optional: is_variadic || node.field("value").is_some(),
    };
    names.into_iter().map(parameter).collect()
}
