//! Numbers and bounds that are off by one, the other truth value, and values in the wrong order.

use super::{MutationKind, VariantList};
use crate::code::Node;
use crate::lang::Kind;
use crate::words::among;

/// A call with more arguments has too many orders to try.
const MAX_ARGUMENTS: usize = 5;

pub(super) fn vary(node: Node, found: &mut VariantList) {
    let truths = [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")];
    if node.is(Kind::Bool) {
        for (_, other) in truths.iter().filter(|(own, _)| *own == node.text()) {
            found.replace(node, *other, MutationKind::Logic, 0.7);
        }
    } else if node.is_number() {
        step_number(node, found);
    } else if is_simple(node) && is_bound(node) {
        let end = node.range().end;
        found.add(node, end..end, " - 1", MutationKind::OffByOne, 0.15);
        found.add(node, end..end, " + 1", MutationKind::OffByOne, 0.15);
    }
    if node.is_call() {
        swap_arguments(node, found);
    } else if let Some((left, "-" | "/" | "//" | "%", right)) = node.operation()
        && is_simple(left)
        && is_simple(right)
    {
        swap(node, left, right, 0.15, found);
    }
}

/// Whether an operator can be put beside the node without parentheses.
pub(super) fn is_simple(node: Node) -> bool {
    node.is_name() || node.is_call() || node.member().is_some() || node.indexing().is_some()
}

/// An index, an end of a range or slice, or a length that is no part of a sum.
fn is_bound(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    let name = node.member().map_or_else(|| node.method(), |(_, name)| name.text());
    let is_length = among(name, "len length size") && node.place() != "function" && parent.member().is_none();
    let in_sum = parent.operation().is_some_and(|(_, sign, _)| among(sign, "+ - * / // % **"));
    let takes_bounds = |call: Node| among(call.method(), "range slice substring splice take skip");
    (is_length && !in_sum)
        || parent.is(Kind::Bounds)
        || parent.indexing().is_some_and(|(_, index)| index == node)
        || (parent.place() == "arguments" && parent.parent().is_some_and(takes_bounds))
}

fn step_number(node: Node, found: &mut VariantList) {
    let text = node.text();
    let (prefix, radix) = match text.get(..2) {
        Some(prefix @ ("0x" | "0X")) => (prefix, 16),
        Some(prefix @ "0o") => (prefix, 8),
        Some(prefix @ "0b") => (prefix, 2),
        _ => ("", 10),
    };
    let rest = &text[prefix.len()..];
    let digits = rest[..rest.find(|c: char| !c.is_digit(radix) && c != '_').unwrap_or(rest.len())]
        .trim_end_matches('_');
    let Ok(value) = u64::from_str_radix(&digits.replace('_', ""), radix) else { return };
    let suffix = &rest[digits.len()..];
    // `x + 0` is no way to write `x`.
    let sum = node.parent().filter(|sum| {
        value == 1 && sum.operation().is_some_and(|(_, sign, right)| right == node && among(sign, "+ -"))
    });
    let sum = sum.and_then(|sum| Some((sum, sum.tokens().find(|token| !token.is_named())?)));
    let weight = if value <= 3 { 0.6 } else { 0.4 };
    for next in [value.checked_sub(1), value.checked_add(1)].into_iter().flatten() {
        if let Some((sum, sign)) = sum.filter(|_| next == 0) {
            let start =
                sum.range().start + node.file.slice(sum.range().start..sign.range().start).trim_end().len();
            found.add(sum, start..sum.range().end, "", MutationKind::OffByOne, weight);
            continue;
        }
        let width = digits.len();
        let written = match radix {
            16 if digits.contains(char::is_uppercase) => format!("{next:0width$X}"),
            16 => format!("{next:0width$x}"),
            8 => format!("{next:0width$o}"),
            2 => format!("{next:0width$b}"),
            _ => next.to_string(),
        };
        found.replace(node, format!("{prefix}{written}{suffix}"), MutationKind::OffByOne, weight);
    }
    let is_index = node.parent().and_then(Node::indexing).is_some_and(|(_, index)| index == node);
    if text == "0"
        && if is_index { found.mutations.minus_one_as_index } else { found.mutations.minus_one_elsewhere }
    {
        found.replace(node, "-1", MutationKind::OffByOne, 0.2);
    }
}

fn swap_arguments(call: Node, found: &mut VariantList) {
    let is_fixed = |arg: &Node| {
        arg.is_any(&[Kind::KeywordArgument, Kind::Spread, Kind::Function])
            || (found.mutations.has_format_strings && arg.is_string() && arg.text().contains('{'))
    };
    let args: Vec<Node> = call.args().into_iter().filter(|arg| !is_fixed(arg)).collect();
    if args.len() > MAX_ARGUMENTS || call.is(Kind::Macro) || among(call.method(), "min max") {
        return;
    }
    for (at, &first) in args.iter().enumerate() {
        for (gap, &second) in args[at + 1..].iter().enumerate() {
            let are_alike = first.node_type() == second.node_type();
            let weight = if are_alike { 0.4 } else { 0.15 } / (1 + 2 * gap) as f64;
            swap(call, first, second, weight, found);
        }
    }
}

fn swap(at: Node, first: Node, second: Node, weight: f64, found: &mut VariantList) {
    if first.hash() != second.hash() {
        let between = at.file.slice(first.range().end..second.range().start);
        let text = format!("{}{between}{}", second.text(), first.text());
        found.add(at, first.range().start..second.range().end, text, MutationKind::Swap, weight);
    }
}
