//! Code that meets an error, whatever each language calls it.

use super::Rewrite;
use crate::code::Node;

/// A place where an error is caught, checked or dropped.
pub(crate) struct Handler<'a> {
    /// The code whose errors it meets.
    pub guarded: Node<'a>,
    pub catches: Catches,
    pub reaction: Reaction<'a>,
    /// An edit after which the errors get through, and that still compiles.
    pub exposure: Option<Rewrite>,
    /// Whether it gives a value for one call that a library refuses, as narrowly as a language without typed handlers can.
    pub answers_a_refusal: bool,
}

/// Which errors a handler meets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Catches {
    /// Any that is thrown.
    Everything,
    /// That of a module which cannot be loaded.
    FailedImport,
    /// The one that the guarded call returns. Without types, only code that once passed it on shows that there is one.
    Returned,
}

/// What a handler does with the error.
pub(crate) enum Reaction<'a> {
    Drops,
    PassesOn,
    /// Runs this code, in which the error may have a name.
    Runs(Node<'a>, Option<&'a str>),
}

impl<'a> Handler<'a> {
    pub(super) fn new(guarded: Node<'a>, catches: Catches, reaction: Reaction<'a>) -> Self {
        Handler { guarded, catches, reaction, exposure: None, answers_a_refusal: false }
    }

    pub(super) fn exposed_by(self, node: Node, text: &str) -> Self {
        Handler { exposure: Some(super::rewrite::replace(node, text, false)), ..self }
    }
}

/// A `finally` block that returns, which discards the error that was on its way.
pub(super) fn returning_finally(clause: Node<'_>) -> Option<Handler<'_>> {
    let block = clause.children().find(|part| part.is_block())?;
    let guarded = clause.parent()?.field("body")?;
    block.children().any(Node::is_return).then(|| Handler::new(guarded, Catches::Everything, Reaction::Drops))
}
