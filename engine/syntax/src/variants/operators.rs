//! One operator for another, and a negation more or less.

use super::{MutationKind, VariantList};
use crate::code::Node;
use crate::lang::{Kind, Mutations};

use crate::words::among;

type Others = &'static [(&'static str, f64)];

pub(super) fn vary(node: Node, found: &mut VariantList) {
    if node.is_any(&[Kind::Operation, Kind::CompoundAssign, Kind::Increment, Kind::Range]) {
        replace_operators(node, found);
    } else if node.is(Kind::Assign) && node.ancestors().any(Node::is_loop) {
        if let Some(sign) = node.tokens().find(|token| token.token() == "=") {
            found.add(node, sign.range(), "+=", MutationKind::Arithmetic, 0.1);
        }
    } else if node.is(Kind::Unary) {
        drop_prefix(node, found);
    }
    add_negation(node, found);
}

fn replace_operators(node: Node, found: &mut VariantList) {
    // Joining and formatting text are all that `+` and `%` can do to it.
    let has_text = node.children().any(Node::is_string);
    for operator in node.tokens().filter(|token| !token.is_named()) {
        let Some((kind, others)) = others(operator.token()) else { continue };
        for &(other, weight) in others {
            let other = spelt(other, operator.token(), found.mutations);
            let suits = |other: &&str| {
                !has_text || kind != MutationKind::Arithmetic || ["+", "+=", "%", "*", "="].contains(other)
            };
            if let Some(other) = other.filter(suits) {
                let weight = match (has_text && kind == MutationKind::Arithmetic, operator.token()) {
                    (true, "+" | "+=" | "%") => weight * 0.1,
                    (true, _) => 1.0,
                    (false, _) => weight,
                };
                found.add(node, operator.range(), other, kind, weight);
            }
        }
    }
}

fn others(operator: &str) -> Option<(MutationKind, Others)> {
    use MutationKind::{Arithmetic, Comparison, Logic, OffByOne};
    Some(match operator {
        "<" => (Comparison, &[("<=", 1.0), (">", 0.6), (">=", 0.5), ("==", 0.3), ("!=", 0.25)]),
        "<=" => (Comparison, &[("<", 1.0), (">=", 0.6), (">", 0.5), ("==", 0.3), ("!=", 0.25)]),
        ">" => (Comparison, &[(">=", 1.0), ("<", 0.6), ("<=", 0.5), ("==", 0.3), ("!=", 0.25)]),
        ">=" => (Comparison, &[(">", 1.0), ("<=", 0.6), ("<", 0.5), ("==", 0.3), ("!=", 0.25)]),
        "==" | "===" => (Comparison, &[("!=", 1.0), ("<=", 0.2), (">=", 0.2), ("<", 0.15), (">", 0.15)]),
        "!=" | "!==" => (Comparison, &[("==", 1.0), ("<", 0.2), (">", 0.2), ("<=", 0.15), (">=", 0.15)]),
        "is" => (Comparison, &[("is not", 0.8), ("==", 0.1)]),
        "is not" => (Comparison, &[("is", 0.8), ("!=", 0.1)]),
        "in" => (Comparison, &[("not in", 0.8)]),
        "not in" => (Comparison, &[("in", 0.8)]),
        "+" => (Arithmetic, &[("-", 1.0), ("*", 0.3), ("/", 0.15), ("//", 0.1), ("%", 0.1)]),
        "-" => (Arithmetic, &[("+", 1.0), ("*", 0.25), ("/", 0.2), ("//", 0.1), ("%", 0.1)]),
        "*" => (Arithmetic, &[("/", 0.6), ("+", 0.5), ("-", 0.3), ("//", 0.25), ("**", 0.2), ("%", 0.15)]),
        "/" => (Arithmetic, &[("*", 0.7), ("//", 0.7), ("%", 0.4), ("-", 0.3), ("+", 0.3)]),
        "//" => (Arithmetic, &[("/", 0.7), ("%", 0.5), ("*", 0.5), ("-", 0.25), ("+", 0.25)]),
        "%" => (Arithmetic, &[("/", 0.5), ("//", 0.5), ("*", 0.3), ("-", 0.3), ("+", 0.3)]),
        "**" => (Arithmetic, &[("*", 0.6)]),
        "<<" => (Arithmetic, &[(">>", 0.8)]),
        ">>" => (Arithmetic, &[("<<", 0.8), (">>>", 0.2)]),
        ">>>" => (Arithmetic, &[(">>", 0.4), ("<<", 0.4)]),
        "&" => (Arithmetic, &[("|", 0.8), ("^", 0.3)]),
        "|" => (Arithmetic, &[("&", 0.8), ("^", 0.3)]),
        "^" => (Arithmetic, &[("|", 0.4), ("&", 0.4), ("**", 0.4)]),
        "+=" => (Arithmetic, &[("-=", 0.8), ("=", 0.2), ("*=", 0.2)]),
        "-=" => (Arithmetic, &[("+=", 1.0), ("=", 0.1), ("*=", 0.15), ("/=", 0.15)]),
        "*=" => (Arithmetic, &[("+=", 0.6), ("/=", 0.6), ("-=", 0.2)]),
        "/=" => (Arithmetic, &[("*=", 0.6), ("//=", 0.6), ("%=", 0.2), ("-=", 0.2), ("+=", 0.2)]),
        "//=" => (Arithmetic, &[("/=", 0.6), ("%=", 0.4), ("*=", 0.4)]),
        "%=" => (Arithmetic, &[("/=", 0.4), ("//=", 0.4)]),
        "|=" => (Arithmetic, &[("&=", 0.6), ("^=", 0.3)]),
        "&=" => (Arithmetic, &[("|=", 0.6), ("^=", 0.3)]),
        "^=" => (Arithmetic, &[("|=", 0.4), ("&=", 0.4)]),
        "<<=" => (Arithmetic, &[(">>=", 0.8)]),
        ">>=" => (Arithmetic, &[("<<=", 0.8)]),
        "++" => (Arithmetic, &[("--", 0.3)]),
        "--" => (Arithmetic, &[("++", 0.8)]),
        "and" => (Logic, &[("or", 1.0)]),
        "or" => (Logic, &[("and", 1.0)]),
        "&&" => (Logic, &[("||", 1.0)]),
        "||" => (Logic, &[("&&", 1.0), ("??", 0.15)]),
        "??" => (Logic, &[("||", 0.4)]),
        ".." => (OffByOne, &[("..=", 0.7)]),
        "..=" => (OffByOne, &[("..", 0.7)]),
        _ => return None,
    })
}

/// How a language writes `operator` in the place of `old`, if it has it.
fn spelt(operator: &'static str, old: &str, mutations: &Mutations) -> Option<&'static str> {
    let has = |operator: &str| among(operator, mutations.optional_operators);
    let is_strict = has("===") && !matches!(old, "==" | "!=");
    match operator {
        "==" if is_strict => Some("==="),
        "!=" if is_strict => Some("!=="),
        "//" | "//=" | "??" | ">>>" | "**" => has(operator).then_some(operator),
        "not in" => has("not-in").then_some(operator),
        _ => Some(operator),
    }
}

fn drop_prefix(node: Node, found: &mut VariantList) {
    let Some(prefix) = node.tokens().next() else { return };
    let (kind, weight) = match prefix.token() {
        "not" | "!" => (MutationKind::Logic, 0.7),
        "-" => (MutationKind::Arithmetic, 0.3),
        "+" => return found.add(node, prefix.range(), "-", MutationKind::Arithmetic, 0.5),
        _ => return,
    };
    let rest = node.file.slice(prefix.range().end..node.range().end);
    found.add(node, node.range().start..node.range().end - rest.trim_start().len(), "", kind, weight);
}

/// Negates a name or a call that serves as a condition. A comparison is negated by its operator.
fn add_negation(node: Node, found: &mut VariantList) {
    let Some(parent) = node.parent().filter(|_| super::values::is_simple(node)) else { return };
    let is_joined = parent.operation().is_some_and(|(_, join, _)| matches!(join, "and" | "or" | "&&" | "||"));
    let is_condition = node.place() == "condition"
        || parent.is(Kind::Filter)
        || (parent.is(Kind::InfixChoice) && parent.children().nth(1) == Some(node));
    if is_condition || is_joined {
        let start = node.range().start;
        found.add(
            node,
            start..start,
            found.mutations.not,
            MutationKind::Logic,
            if is_condition { 0.5 } else { 0.35 },
        );
    }
}
