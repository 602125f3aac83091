//! The part of an assertion that the code under test works out.

use crate::code::{Node, orient};
use crate::lang::Kind;
use crate::words::among;

/// What an assertion looks at.
pub(crate) enum Watched<'a> {
    /// A value. It is the first of these that comes from a call.
    Value(Vec<Node<'a>>),
    /// Only whether this is true.
    Truth(Node<'a>),
}

impl<'a> Watched<'a> {
    /// The actual side of a comparison, or failing that the other.
    pub fn either(left: Node<'a>, right: Node<'a>) -> Self {
        let (actual, expected) = orient(left, right);
        // As in `abs(area(2) - 12.56) < 0.01`.
        let distance = (actual.method() == "abs").then(|| actual.args().first()?.operation()).flatten();
        match distance {
            Some((left, "-", right)) => Self::either(left, right),
            _ => {
                Self::Value([actual, expected].into_iter().filter(|side| side.method() != "approx").collect())
            }
        }
    }

    /// What a condition looks at.
    pub fn in_condition(condition: Node<'a>) -> Vec<Self> {
        let is_negation =
            condition.is(Kind::Unary) && (condition.has_token("not") || condition.has_token("!"));
        if let Some(negated) = condition.children().next().filter(|_| is_negation) {
            return Self::in_condition(negated);
        }
        match (condition.operation(), condition.args().as_slice()) {
            (Some((left, "and" | "&&", right)), _) => {
                [left, right].into_iter().flat_map(Self::in_condition).collect()
            }
            (Some((left, operator, right)), _) if among(operator, "== === is < <= > >=") => {
                vec![Self::either(left, right)]
            }
            (_, [left, right, ..]) if condition.method() == "isclose" => vec![Self::either(*left, *right)],
            _ => vec![Self::Truth(condition)],
        }
    }
}
