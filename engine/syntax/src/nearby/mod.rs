//! Turning a test's assertions into questions that can be put to the code again, with other inputs.
//!
//! A [`Site`] is what one assertion looks at, with the statements that lead up to it. A copy of the test file records
//! the values in its [holes](Hole), and another copy asks [questions](Question) with other values written in.

mod holes;
mod slice;
mod value;
mod watched;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

pub use holes::Hole;
pub use value::Value;
pub(crate) use watched::Watched;

use crate::code::{File, Node, free_names};
use crate::lang::{Insertion, Kind, Lang, Probing};

/// Code that can run by itself in a test's file, and gives one value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Question {
    /// The statements that come first.
    pub steps: Vec<String>,
    /// The expression whose value is the answer.
    pub observed: String,
    /// Whether any of it awaits.
    pub is_async: bool,
    /// The names that it takes from the file or the test.
    pub needs: BTreeSet<String>,
}

impl std::fmt::Display for Question {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.steps.iter().try_for_each(|step| write!(f, "{step}; "))?;
        f.write_str(&self.observed)
    }
}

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

    /// A copy of the file that records the values in each site's holes. The sites are numbered from `first`.
    pub fn recording(&self, first: usize) -> Vec<u8> {
        let record = |(site, number): (&Site, usize)| {
            let holes: Vec<&str> =
                site.holes.iter().map(|hole| self.file.slice(hole.range.clone())).collect();
            self.probing.before(self.node(site.check), &self.probing.record(number, &holes))
        };
        self.with_probes(self.sites.iter().zip(first..).flat_map(record).collect())
    }

    /// The question that a site asks with these values in its holes. One that is no literal leaves its hole as it is.
    pub fn question(&self, site: usize, values: &[Value]) -> Question {
        let site = &self.sites[site];
        let filled: Vec<(&Hole, &Value)> =
            site.holes.iter().zip(values).filter(|(_, value)| value.is_literal()).collect();
        let fill = |node: Node| {
            let (mut text, mut from) = (String::new(), node.range().start);
            for (hole, value) in filled.iter().filter(|(hole, _)| node.range().contains(&hole.range.start)) {
                text += self.file.slice(from..hole.range.start);
                // A number or a map cannot start a chain as it stands.
                let is_bare = hole.role.is_some() || matches!(value, Value::Text(_) | Value::List(_));
                text += &if is_bare { self.spell(value) } else { format!("({})", self.spell(value)) };
                from = hole.range.end;
            }
            text += self.file.slice(from..node.range().end).trim_end_matches(';');
            text.replace("\r\n", "\n")
        };
        let nodes = || site.steps.iter().chain([&site.observed]).map(|id| self.node(*id));
        let (mut needs, mut bound) = (BTreeSet::new(), HashSet::new());
        for node in nodes() {
            let is_filled =
                |part: &Node| filled.iter().any(|(hole, _)| hole.range.contains(&part.range().start));
            let (free, targets) = (free_names(node), slice::targets(node));
            let declares = node.parent().is_some_and(Node::is_block) && self.probing.declares(node);
            bound.extend(targets.into_iter().filter(|_| declares));
            let read = node.walk().filter(|part| part.is_reference() && !is_filled(part)).map(Node::text);
            needs
                .extend(read.filter(|name| free.contains(name) && !bound.contains(*name)).map(str::to_owned));
        }
        let observed = fill(self.node(site.observed));
        Question {
            steps: site.steps.iter().map(|id| fill(self.node(*id))).collect(),
            observed: if site.is_truth { self.probing.truth(&observed) } else { observed },
            is_async: nodes().any(awaits),
            needs,
        }
    }

    /// `call` as a question, with the site at which to ask it. It must call, on literals, what a site calls.
    pub fn proposed(&self, call: &str) -> Option<(usize, Question)> {
        let parsed = File::parse_as(self.file.lang, call.trim().as_bytes())?;
        let call = parsed.root().children().next().filter(|call| call.text() == parsed.text)?;
        let is_literal = |node: Node| {
            node.literal().is_some()
                || node.is_collection()
                || node.entry().is_some()
                || node.is_any(&[Kind::KeywordArgument, Kind::Null])
                || (node.is_name() && !node.is_reference())
        };
        let is_in_literal = |node: Node| node.parent().is_some_and(|parent| parent.literal().is_some());
        let args = call.args();
        if !call.is_call() || !args.iter().flat_map(|arg| arg.walk_outside(is_in_literal)).all(is_literal) {
            return None;
        }
        self.sites.iter().enumerate().find_map(|(at, site)| {
            let is_same = |other: &Node| !other.method().is_empty() && other.method() == call.method();
            let own = self.node(site.observed).walk().find(is_same).filter(|_| site.steps.is_empty())?;
            let args: Vec<&str> = args.iter().map(|arg| arg.text()).collect();
            let callee = own.callee().filter(|callee| !callee.walk().any(Node::is_call))?;
            let observed = format!("{}({})", callee.text(), args.join(", "));
            let needs = callee.references().map(str::to_owned).collect();
            Some((at, Question { steps: Vec::new(), observed, is_async: false, needs }))
        })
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

    /// A copy of the file with a new test that expects `answer`, or the error of that name, of `question`. It goes
    /// beside the site nearest to `line` that has all the names it needs.
    pub fn with_test(&self, line: u32, question: &Question, answer: Result<&Value, &str>) -> Option<Vec<u8>> {
        let knows = |site: &&Site| {
            let nodes = site.steps.iter().chain([&site.observed]).map(|id| self.node(*id));
            let names: HashSet<&str> = nodes.flat_map(Node::references).collect();
            question.needs.iter().all(|name| names.contains(name.as_str()))
        };
        let check =
            self.node(self.sites.iter().filter(knows).min_by_key(|site| site.line.abs_diff(line))?.check);
        let holds_tests = |block: Node| {
            block.parent().is_none_or(|holder| {
                holder.is_class() || holder.parent().and_then(Node::parent).is_some_and(Node::is_suite)
            })
        };
        let neighbour = check
            .and_ancestors()
            .find(|node| node.parent().is_some_and(|it| it.is_block() && holds_tests(it)))?;
        let inside = check.ancestors().take_while(|node| neighbour.contains(*node));
        let locals: HashSet<String> =
            inside.flat_map(local_names).filter(|name| question.needs.contains(name)).collect();
        let model = check.ancestors().find(|node| node.is_test());
        let model = model.or_else(|| neighbour.parent()?.walk().find(|node| node.is_test()))?;
        if answer.is_ok_and(|value| !value.is_literal()) {
            return None;
        }
        let lines = self.probing.test(model, check, &locals, question, answer)?;
        let end = neighbour.range().end;
        let rest = self.file.slice(end..self.file.text.len());
        let at = end + rest.find(['\r', '\n']).unwrap_or(rest.len());
        let text: String =
            lines
                .iter()
                .map(|line| {
                    if line.is_empty() {
                        "\n".to_owned()
                    } else {
                        format!("\n{}{line}", indent_of(neighbour))
                    }
                })
                .collect();
        let text = if self.file.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
        Some(self.with_insertions(vec![Insertion { at, text }]))
    }

    fn with_probes(&self, probes: Vec<Insertion>) -> Vec<u8> {
        self.with_insertions(self.probing.loader(&self.file).into_iter().chain(probes).collect())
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

/// The names that a function or a loop binds for the code in it.
fn local_names(scope: Node) -> Vec<String> {
    let bound = |node: Node| node.bound_names().into_iter().map(|(name, _)| name).collect::<Vec<_>>();
    if scope.is_function() {
        let parameters = scope.parameter_names().into_iter().map(str::to_owned);
        parameters.chain(scope.field("body").map(bound).unwrap_or_default()).collect()
    } else if scope.is_loop() {
        bound(scope)
    } else {
        Vec::new()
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

/// The white space at the start of a node's line.
pub(crate) fn indent_of(node: Node<'_>) -> &str {
    let before = node.file.slice(0..node.range().start);
    let line = before.rsplit(['\n', '\r']).next().unwrap_or("");
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
