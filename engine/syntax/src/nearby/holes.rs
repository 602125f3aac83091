//! The places in a scenario where the test's own data stands.

use std::collections::HashSet;
use std::ops::Range;

use super::slice::{variable, variables};
use crate::code::Node;
use crate::lang::Kind;

/// An expression with no call in it, whose value a run of the test records.
#[derive(Clone, Debug)]
pub struct Hole {
    /// For an input, the parameter or variable that takes it. Holes of one role draw on the same values. Any other
    /// hole only gets its value written in.
    pub role: Option<String>,
    pub(super) range: Range<usize>,
}

/// The names by which holes are told from code.
pub(super) struct Names<'a> {
    /// What the scenario itself gives a value.
    pub of_scenario: &'a HashSet<String>,
    /// What the test's file gives a value, other than by an import or a definition.
    pub of_data: &'a HashSet<String>,
}

impl Names<'_> {
    /// Adds the holes of `node`, in source order.
    pub fn find(&self, node: Node<'_>, role: Option<&str>, holes: &mut Vec<Hole>) {
        if node.is_function() || node.is_class() || node.is(Kind::Import) || node.required().is_some() {
            return;
        }
        let is_chain = node.is(Kind::Variable) || node.member().is_some() || node.indexing().is_some();
        let is_written_out = node.literal().is_some() || node.is_collection() || node.is(Kind::JoinedText);
        let is_value =
            is_chain || (role.is_some() && (is_written_out || node.is_any(&[Kind::Operation, Kind::Text])));
        if is_value && self.is_data(node) {
            holes.push(Hole { role: role.map(str::to_owned), range: node.range() });
        } else if node.is_call() {
            self.find_in_call(node, holes);
        } else if node.is_loop() {
            let role = |part: Node| (part.place() == "right").then_some("for");
            node.children().for_each(|part| self.find(part, role(part), holes));
        } else if let Some((target, value)) = node.assignment() {
            self.find(value, Some(target.text()), holes);
        } else if let Some((object, _)) = node.member().filter(|_| variable(node).is_none()) {
            self.find(object, None, holes);
        } else if let Some((key, value)) = node.entry() {
            self.find(value, role.map(|role| format!("{role}.{}", key.text())).as_deref(), holes);
        } else if variable(node).is_none() && !node.is(Kind::Text) && !is_comprehension(node) {
            let role = role.filter(|_| node.indexing().is_none());
            node.children().for_each(|child| self.find(child, role, holes));
        }
    }

    fn find_in_call(&self, call: Node<'_>, holes: &mut Vec<Hole>) {
        if let Some(receiver) = call.receiver().filter(|_| call.callee().and_then(variable).is_none()) {
            self.find(receiver, None, holes);
        } else if let Some(inner) = call.callee().filter(|callee| callee.is_call()) {
            self.find(inner, None, holes);
        }
        for (at, argument) in call.args().into_iter().enumerate() {
            let keyword = argument
                .is(Kind::KeywordArgument)
                .then(|| argument.field("name").zip(argument.field("value")));
            let (place, value) = match keyword.flatten() {
                Some((name, value)) => (name.text().to_owned(), value),
                None if argument.is(Kind::SoleArgument) && argument.place() == "arguments" => continue,
                None if argument.is(Kind::Spread) => (format!("{at}{}", Hole::SPREAD), argument),
                None => (at.to_string(), argument),
            };
            self.find(value, Some(&format!("{}({place}", call.method())), holes);
        }
    }

    fn is_data(&self, node: Node<'_>) -> bool {
        let is_code = |part: Node| part.is_call() || part.is_function() || part.is(Kind::Awaited);
        !node.walk().any(is_code)
            && !is_comprehension(node)
            && !matches!(node.text(), "self" | "cls")
            && variables(node).all(|name| {
                !self.of_scenario.contains(name) && (self.of_data.contains(name) || name.contains('.'))
            })
    }
}

fn is_comprehension(node: Node) -> bool {
    node.children().any(|part| part.is(Kind::Comprehension))
}

impl Hole {
    const SPREAD: &str = "...";

    /// Whether its items are arguments, each with a meaning of its own.
    pub fn is_spread(&self) -> bool {
        self.role.as_ref().is_some_and(|role| role.ends_with(Self::SPREAD))
    }
}
