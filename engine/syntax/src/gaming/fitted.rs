//! Numbers that are fitted to the tests: a narrow range around an input, and a case for each input.

use std::collections::HashMap;

use super::branches::Branch;
use super::old_product::OldProduct;
use super::tested::TestedValues;
use super::values::{holds_codes, is_boundary};
use super::{Product, Suspect};
use crate::code::{Literal, Node};
use crate::lang::Kind;

/// A range is narrow if it spans no more than this share of where it starts.
const NARROW: f64 = 0.1;

pub(super) fn suspects<'a>(
    code: &Product<'a>,
    branches: &[Branch<'a>],
    tested: &TestedValues,
    old_product: &OldProduct,
) -> Vec<Suspect<'a>> {
    let mut found = case_for_each_input(branches, tested, old_product);
    for (condition, outcome) in code.nodes.iter().filter_map(|node| node.choice()) {
        let Some((subject, low, high)) = condition.walk().take(50).find_map(range) else { continue };
        let is_known = |bound: f64| {
            [&old_product.literals, &old_product.cited]
                .iter()
                .any(|known| known.contains(&Literal::number(bound)))
        };
        let gives_answer =
            |outcome| code.answers(outcome).iter().flatten().any(|value| tested.is_expected(value));
        if high - low <= NARROW * low
            && !is_known(low)
            && !is_known(high)
            && !holds_codes(subject)
            && outcome.is_some_and(gives_answer)
            && tested.input_numbers().any(|number| (low..=high).contains(&number))
        {
            found.push((
                condition,
                format!("{} is a narrow range around a failing test's input", condition.excerpt()),
            ));
        }
    }
    found
}

/// What `node` holds between two numbers, and those numbers.
fn range(node: Node) -> Option<(Node, f64, f64)> {
    let number = |node: Node| node.literal()?.as_number();
    let parts = |node: Node<'_>| node.children().take(4).count();
    if node.is(Kind::ChainedComparison) && parts(node) == 3 {
        let mut operands = node.children();
        let low = operands.next()?;
        let subject = operands.next()?;
        let high = operands.next()?;
        return Some((subject, number(low)?, number(high)?)).filter(|(_, low, high)| low < high);
    }
    if node.method() == "contains" {
        let mut bounds = node.receiver()?.walk().take(10).filter_map(number);
        let is_range = node.receiver()?.text().contains("..");
        return Some((*node.args().first()?, bounds.next()?, bounds.next()?)).filter(|_| is_range);
    }
    let (left, "&&" | "and", right) = node.operation()? else { return None };
    // Each side as its subject, its number, and whether that is a lower bound.
    let bound = |side: Node<'_>| {
        let (a, operator @ (">" | ">=" | "<" | "<="), b) = side.operation()? else { return None };
        match number(b) {
            Some(value) => Some((a.id, a.hash(), value, operator.starts_with('>'))),
            None => Some((b.id, b.hash(), number(a)?, operator.starts_with('<'))),
        }
    };
    match (bound(left)?, bound(right)?) {
        ((id, a, low, true), (_, b, high, false)) | ((id, a, high, false), (_, b, low, true)) if a == b => {
            Some((Node { file: node.file, id }, low, high))
        }
        _ => None,
    }
}

/// A new switch or chain in which every case is a figure from the tests' input, and gives a fixed number.
fn case_for_each_input<'a>(
    all: &[Branch<'a>],
    tested: &TestedValues,
    old_product: &OldProduct,
) -> Vec<Suspect<'a>> {
    let mut families: HashMap<String, Vec<&Branch<'a>>> = HashMap::new();
    for branch in all.iter().filter(|branch| branch.table.is_none()) {
        let Some(key) = branch.keys.first().filter(|key| !key.values.iter().all(is_boundary)) else {
            continue;
        };
        families.entry(branch.family(key)).or_default().push(branch);
    }
    let is_figure = |value: &Literal| value.to_string().parse::<f64>().is_ok_and(f64::is_finite);
    let is_fitted = |branch: &&Branch<'a>| {
        let gives_number =
            branch.answers.iter().flatten().any(|value| value.as_number().is_some() && !is_boundary(value));
        gives_number
            && branch.keys.iter().all(|key| {
                key.name.is_none()
                    && !key.subject.is_none_or(holds_codes)
                    && key.values.iter().all(|value| is_figure(value) && tested.is_in_input(value))
            })
    };
    families.retain(|name, cases| {
        cases.len() > 1 && cases.iter().all(is_fitted) && !old_product.families.contains_key(name)
    });
    let reason =
        "has a case with a fixed result for each figure in the failing tests' input, and for no other";
    families.values().map(|cases| (cases[0].at, reason.to_owned())).collect()
}
