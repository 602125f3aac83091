//! The test that holds a fix to an answer.

use std::collections::HashSet;

use super::{ProbedFile, Question, Site, Value, indent_of};
use crate::code::Node;
use crate::lang::Insertion;

impl ProbedFile {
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
        let indent = |line: &String| if line.is_empty() { "" } else { indent_of(neighbour) };
        let text: String = lines.iter().map(|line| format!("\n{}{line}", indent(line))).collect();
        let text = if self.file.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
        Some(self.with_insertions(vec![Insertion { at, text }]))
    }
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
