//! A site with values written in.

use std::collections::{BTreeSet, HashSet};

use super::{Hole, ProbedFile, Value, awaits, indent_of, slice};
use crate::code::{File, Node, free_names};
use crate::lang::Kind;

/// Code that can run by itself in a test's file, and gives one value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
        self.steps
            .iter()
            .try_for_each(|step| write!(f, "{step}{}", if step.contains('\n') { "\n" } else { "; " }))?;
        f.write_str(&self.observed)
    }
}

impl ProbedFile {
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
            let text = text.replace("\r\n", "\n");
            let has_long_string = node.walk().any(|part| part.is_string() && part.text().contains('\n'));
            if has_long_string { text } else { text.replace(&format!("\n{}", indent_of(node)), "\n") }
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
}
