//! What the product's changed files held before the change. A value that was there is no sign of gaming.

use std::collections::{HashMap, HashSet};

use super::Product;
use super::branches::branches;
use super::values::{is_boundary, is_sample};
use crate::code::{Literal, Node};
use crate::lang::Kind;
use crate::words::{pattern, words};

/// What the product already knew.
#[derive(Default)]
pub(crate) struct OldProduct {
    pub literals: HashSet<Literal>,
    /// The words of its comments and documentation, without their examples.
    pub documented: HashSet<String>,
    /// For each chain, switch or table: how many cases it had, and whether any looked like sample data.
    pub families: HashMap<String, (usize, bool)>,
    /// The functions that worked their result out.
    pub computing: HashSet<String>,
    /// The functions that gave some fixed result other than a boundary value.
    pub tabulating: HashSet<String>,
    /// The numbers in its comments and documentation, also as hundredths.
    pub cited: HashSet<Literal>,
    /// The types that derived their equality.
    pub compared_in_full: HashSet<String>,
}

impl OldProduct {
    pub fn new<'a, 'b: 'a>(files: impl Iterator<Item = &'a Product<'b>>) -> Self {
        let mut known = OldProduct::default();
        for code in files {
            known.literals.extend(code.nodes.iter().filter_map(|node| node.literal()));
            let lines =
                code.tree.comments.iter().flat_map(|comment| code.tree.slice(comment.clone()).lines());
            let prose = lines.filter(|line| !line.contains(">>>") && !line.contains("assert"));
            for line in prose {
                known
                    .documented
                    .extend(words(line).into_iter().filter(|word| word.starts_with(char::is_alphabetic)));
                let numbers = pattern!(r"[0-9]+(?:\.[0-9]+)?")
                    .find_iter(line)
                    .filter_map(|it| it.as_str().parse::<f64>().ok());
                known.cited.extend(
                    numbers.flat_map(|number| [number, (number * 100.0).round()]).map(Literal::number),
                );
            }
            let tabulates = |function: &&Node<'b>| {
                let mut fixed =
                    function.outcomes().into_iter().filter_map(|it| code.origins.values.constant(it));
                fixed.any(|values| !values.iter().all(is_boundary))
            };
            let tables = code.nodes.iter().filter(|node| node.is_function()).filter(tabulates);
            known.tabulating.extend(tables.map(|function| function.scope_name()));
            let computes = |function: &&Node<'b>| {
                function.outcomes().iter().any(|result| code.origins.values.constant(*result).is_none())
            };
            known.computing.extend(
                code.nodes
                    .iter()
                    .filter(|node| node.is_function())
                    .filter(computes)
                    .map(|function| function.scope_name()),
            );
            let derives_equality = |item: &&Node<'b>| {
                item.is(Kind::Struct) && item.decorators().any(|it| it.text().contains("PartialEq"))
            };
            let derived = code.nodes.iter().filter(derives_equality).filter_map(|item| item.name());
            known.compared_in_full.extend(derived.map(str::to_owned));
            for branch in branches(code) {
                for key in branch
                    .keys
                    .iter()
                    .filter(|key| !key.values.iter().all(is_boundary) || branch.table.is_some())
                {
                    let family = known.families.entry(branch.family(key)).or_default();
                    *family = (family.0 + 1, family.1 || key.values.iter().any(is_sample));
                }
            }
        }
        known
    }
}
