//! Pairs of bounds that leave room for about one value, as those in `52 < n < 54` and `range(53, 54)` do.

use std::collections::{HashMap, HashSet};

use crate::code::{Literal, Node, Product};
use crate::lang::Kind;
use crate::words::among;

/// Open bounds that are so far apart have one whole number between them.
const WIDEST: f64 = 2.0;

/// The numbers with which a function bounds one thing twice at nearly the same place.
pub(super) fn closing_in(code: &Product) -> HashSet<Literal> {
    let mut by_subject: HashMap<_, Vec<f64>> = HashMap::new();
    for &node in &code.nodes {
        for (subject, bound) in bounds(node) {
            if let Some(number) = code.origins.values.resolve(bound).literal().and_then(|it| it.as_number()) {
                let function = node.enclosing_function().map(|it| it.id);
                by_subject.entry((function, subject.hash())).or_default().push(number);
            }
        }
    }
    let mut found = HashSet::new();
    for mut numbers in by_subject.into_values() {
        numbers.sort_by(f64::total_cmp);
        let close = numbers.windows(2).filter(|pair| pair[1] - pair[0] <= WIDEST);
        found.extend(close.flatten().copied().map(Literal::number));
    }
    found
}

/// Each thing that `node` may bound, with its bound. A range stands for whatever is looked for in it.
fn bounds(node: Node<'_>) -> Vec<(Node<'_>, Node<'_>)> {
    if among(node.method(), "range inRange between") {
        return node.args().into_iter().take(3).map(|bound| (node, bound)).collect();
    }
    if !node.is(Kind::Operation) || !["<", "<=", ">", ">="].iter().any(|order| node.has_token(order)) {
        return Vec::new();
    }
    let sides: Vec<Node> = node.children().collect();
    sides.windows(2).flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])]).collect()
}
