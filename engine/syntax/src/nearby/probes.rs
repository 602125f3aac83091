//! Copies of a test file with probes in them.

use std::collections::BTreeMap;

use super::{ProbedFile, Question, Site};
use crate::code::Node;
use crate::lang::{Insertion, Kind, Probing};

impl ProbedFile {
    /// A copy of the file that records the values in each site's holes. The sites are numbered from `first`.
    pub fn recording(&self, first: usize) -> Vec<u8> {
        let record = |(site, number): (&Site, usize)| {
            let holes: Vec<&str> =
                site.holes.iter().map(|hole| self.file.slice(hole.range.clone())).collect();
            self.probing.before(self.node(site.check), &self.probing.record(number, &holes))
        };
        self.with_probes(self.sites.iter().zip(first..).flat_map(record).collect())
    }

    /// A copy of the file that asks each question, under its number, at its site.
    pub fn asking(&self, questions: &[(usize, usize, &Question)]) -> Vec<u8> {
        let mut by_place: BTreeMap<usize, Vec<(usize, &Question)>> = BTreeMap::new();
        for (number, site, question) in questions {
            let place = earliest_place(self.node(self.sites[*site].check), question, self.probing);
            by_place.entry(place.id).or_default().push((*number, question));
        }
        let ask = |(place, questions): (&usize, &Vec<_>)| {
            self.probing.before(self.node(*place), &self.probing.ask(questions))
        };
        self.with_probes(by_place.iter().flat_map(ask).collect())
    }

    fn with_probes(&self, probes: Vec<Insertion>) -> Vec<u8> {
        self.with_insertions(self.probing.loader(&self.file).into_iter().chain(probes).collect())
    }
}

/// Where a question can be asked. Where the test fails, only the start of its function is sure to be reached.
fn earliest_place<'a>(check: Node<'a>, question: &Question, probing: &dyn Probing) -> Node<'a> {
    let Some(body) = check.enclosing_function().and_then(|function| function.field("body")) else {
        return check;
    };
    let mut around = check.ancestors().take_while(|node| body.contains(*node));
    let has_setting = around.any(|node| node.is(Kind::With) && !probing.expects_error(node));
    let needs_local = body.bound_names().iter().any(|(name, _)| question.needs.contains(name));
    let first = body.children().next().filter(|_| body.is_block() && !has_setting && !needs_local);
    first.unwrap_or(check)
}
