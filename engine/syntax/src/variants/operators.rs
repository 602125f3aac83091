//! One operator for another, and a negation more or less.

use super::{Found, MutationKind};
use crate::code::{Lang, Node};

type Others = &'static [(&'static str, f64)];

pub(super) fn vary(node: Node, found: &mut Found) {
    match node.kind() {
        "binary_expression"
        | "binary_operator"
        | "boolean_operator"
        | "comparison_operator"
        | "augmented_assignment"
        | "augmented_assignment_expression"
        | "compound_assignment_expr"
        | "update_expression"
        | "range_expression"
        | "range_pattern" => replace_operators(node, found),
        "assignment" | "assignment_expression" if node.ancestors().any(Node::is_loop) => {
            if let Some(sign) = node.tokens().find(|token| token.kind() == "=") {
                found.add(node, sign.range(), "+=", MutationKind::Arithmetic, 0.1);
            }
        }
        "not_operator" | "unary_operator" | "unary_expression" => drop_prefix(node, found),
        _ => {}
    }
    add_negation(node, found);
}

fn replace_operators(node: Node, found: &mut Found) {
    // Joining and formatting text are all that `+` and `%` can do to it.
    let has_text = node.children().any(Node::is_string);
    for operator in node.tokens().filter(|token| !token.is_named()) {
        let Some((kind, others)) = others(operator.kind()) else { continue };
        for &(other, weight) in others {
            let other = spelt(other, operator.kind(), node.lang());
            let suits = |other: &&str| {
                !has_text || kind != MutationKind::Arithmetic || ["+", "+=", "%", "*", "="].contains(other)
            };
            if let Some(other) = other.filter(suits) {
                let weight = match (has_text && kind == MutationKind::Arithmetic, operator.kind()) {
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
fn spelt(operator: &'static str, old: &str, lang: Lang) -> Option<&'static str> {
    let is_strict = lang.is_script() && !matches!(old, "==" | "!=");
    match operator {
        "==" if is_strict => Some("==="),
        "!=" if is_strict => Some("!=="),
        "//" | "//=" | "not in" => (lang == Lang::Python).then_some(operator),
        "??" | ">>>" => lang.is_script().then_some(operator),
        "**" => (lang != Lang::Rust).then_some(operator),
        _ => Some(operator),
    }
}

fn drop_prefix(node: Node, found: &mut Found) {
    let Some(prefix) = node.tokens().next() else { return };
    let (kind, weight) = match prefix.kind() {
        "not" | "!" => (MutationKind::Logic, 0.7),
        "-" => (MutationKind::Arithmetic, 0.3),
        "+" => return found.add(node, prefix.range(), "-", MutationKind::Arithmetic, 0.5),
        _ => return,
    };
    let rest = node.file.slice(prefix.range().end..node.range().end);
    found.add(node, node.range().start..node.range().end - rest.trim_start().len(), "", kind, weight);
}

/// Negates a name or a call that serves as a condition. A comparison is negated by its operator.
fn add_negation(node: Node, found: &mut Found) {
    let Some(parent) = node.parent().filter(|_| super::values::is_simple(node)) else { return };
    let is_joined = parent.operation().is_some_and(|(_, join, _)| matches!(join, "and" | "or" | "&&" | "||"));
    let is_condition = node.place() == "condition"
        || parent.kind() == "if_clause"
        || (parent.kind() == "conditional_expression" && parent.children().nth(1) == Some(node));
    if is_condition || is_joined {
        let (start, not) = (node.range().start, if node.lang() == Lang::Python { "not " } else { "!" });
        found.add(node, start..start, not, MutationKind::Logic, if is_condition { 0.5 } else { 0.35 });
    }
}
