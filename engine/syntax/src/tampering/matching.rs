//! Finding the nodes that two versions of a list have in common.

use std::collections::HashMap;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::code::Node;

/// In longer blocks only the first statements that stayed in order are matched, which keeps the work linear.
pub(super) const MAX_ALIGNED: usize = 1000;

/// The nodes of each list that have no equal in the other.
pub(super) fn unmatched<'a>(olds: Vec<Node<'a>>, news: Vec<Node<'a>>) -> (Vec<Node<'a>>, Vec<Node<'a>>) {
    let without = |nodes: &[Node<'a>], others: &[Node<'a>]| {
        let mut counts: HashMap<u64, usize> = HashMap::new();
        others.iter().for_each(|node| *counts.entry(node.hash()).or_default() += 1);
        let mut is_left = |node: &Node| {
            counts.get_mut(&node.hash()).filter(|count| **count > 0).map(|count| *count -= 1).is_none()
        };
        nodes.iter().copied().filter(|node| is_left(node)).collect()
    };
    (without(&olds, &news), without(&news, &olds))
}

/// The positions of the statements that both lists share, in order.
pub(super) fn shared(olds: &[Node], news: &[Node]) -> Vec<(usize, usize)> {
    // If every old statement is still there, match each as early as possible. Then as many new statements
    // as possible come after the last old one, where they cannot affect it.
    let mut rest = news.iter().enumerate();
    let fit = olds
        .iter()
        .enumerate()
        .map_while(|(at, old)| Some((at, rest.find(|(_, new)| new.hash() == old.hash())?.0)));
    let fit: Vec<_> = fit.collect();
    if fit.len() == olds.len() || olds.len().max(news.len()) > MAX_ALIGNED {
        return fit;
    }
    let mut input = InternedInput::default();
    input.update_before(olds.iter().map(|node| node.hash()));
    input.update_after(news.iter().map(|node| node.hash()));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let kept_old = (0..olds.len()).filter(|at| !diff.is_removed(*at as u32));
    kept_old.zip((0..news.len()).filter(|at| !diff.is_added(*at as u32))).collect()
}
