//! Turning a test's assertions into questions that can be put to the code again, with other inputs.
//!
//! A [`Site`] is what one assertion looks at, with the statements that lead up to it. A copy of the test file records
//! the values in its [holes](Hole), and another copy asks [questions](Question) with other values written in.

mod constants;
mod holes;
mod probes;
mod question;
mod regression;
mod slice;
mod value;
mod watched;

use std::collections::HashSet;

pub use constants::constants_in_change;
pub use holes::Hole;
pub use question::Question;
pub use value::Value;
pub(crate) use watched::Watched;

use crate::code::{File, Node};
use crate::lang::{Insertion, Kind, Lang, Probing};

/// What one assertion looks at.
pub struct Site {
    /// The assertion's line.
    pub line: u32,
    /// In source order.
    pub holes: Vec<Hole>,
    // These are the ids of nodes.
    check: usize,
    steps: Vec<usize>,
    observed: usize,
    is_truth: bool,
}

/// A file of tests, with its sites.
pub struct ProbedFile {
    /// In source order.
    pub sites: Vec<Site>,
    source: Vec<u8>,
    file: File,
    probing: &'static dyn Probing,
}

impl ProbedFile {
    /// Whether tests in the language of `path` can be probed.
    pub fn can_probe(path: &str) -> bool {
        Lang::of(path).is_some_and(|lang| lang.probing().is_some())
    }

    /// `None` if the file is too large, or its language cannot be probed.
    pub fn new(path: &str, source: &[u8]) -> Option<Self> {
        let probing = Lang::of(path)?.probing()?;
        let file = File::parse(path, source)?;
        let of_data = data_names(&file);
        let mut sites = Vec::new();
        for check in file.root().assertions() {
            let (check, watched) = probing.watched(check);
            for watched in watched {
                let (candidates, is_truth) = match watched {
                    Watched::Value(candidates) => (candidates, false),
                    Watched::Truth(condition) => (vec![condition], true),
                };
                sites.extend(
                    candidates.into_iter().find_map(|observed| site(check, observed, is_truth, &of_data)),
                );
            }
        }
        Some(Self { sites, source: source.to_vec(), file, probing })
    }

    fn node(&self, id: usize) -> Node<'_> {
        Node { file: &self.file, id }
    }

    /// A value as this file's language writes it.
    pub fn spell(&self, value: &Value) -> String {
        self.probing.spell(value)
    }

    fn with_insertions(&self, mut insertions: Vec<Insertion>) -> Vec<u8> {
        insertions.sort_by_key(|insertion| insertion.at);
        let (mut copy, mut from) = (Vec::new(), 0);
        for Insertion { at, text } in insertions {
            copy.extend(self.source[from..at].iter().chain(text.as_bytes()));
            from = at;
        }
        copy.extend(&self.source[from..]);
        copy
    }
}

fn site<'a>(check: Node<'a>, observed: Node<'a>, is_truth: bool, of_data: &HashSet<String>) -> Option<Site> {
    let steps = slice::steps(check, observed)?;
    let nodes = || steps.iter().copied().chain([observed]);
    let can_wait = check.enclosing_function()?.has_token("async");
    if !nodes().flat_map(Node::walk).any(Node::is_call) || (nodes().any(awaits) && !can_wait) {
        return None;
    }
    let of_scenario = steps.iter().flat_map(|step| slice::targets(*step)).collect();
    let mut holes = Vec::new();
    nodes().for_each(|node| holes::Names { of_scenario: &of_scenario, of_data }.find(node, None, &mut holes));
    let steps = steps.iter().map(|step| step.id).collect();
    Some(Site { line: check.line(), holes, check: check.id, steps, observed: observed.id, is_truth })
}

fn awaits(node: Node) -> bool {
    node.walk_outside(Node::is_function).any(|part| part.is(Kind::Awaited))
}

fn data_names(file: &File) -> HashSet<String> {
    let mut names = HashSet::new();
    for node in file.root().walk() {
        let assigned = node.lang().bound_target(node).map(Node::pattern_names);
        names.extend(assigned.into_iter().flatten().map(|name| name.text().to_owned()));
        names.extend(
            node.is_function().then(|| node.parameter_names()).into_iter().flatten().map(str::to_owned),
        );
    }
    names
}

/// The white space at the start of a node's line.
pub(crate) fn indent_of(node: Node<'_>) -> &str {
    let before = node.file.slice(0..node.range().start);
    let line = before.rsplit(['\n', '\r']).next().unwrap_or("");
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
