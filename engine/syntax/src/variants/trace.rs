//! A copy of a file that says which of its statements ran. It needs no coverage tool, and suits any runner.

use std::collections::HashMap;

use crate::code::{File, Node};
use crate::lang::{Kind, Mutations};

/// The statements of functions at which a straight run of code begins.
pub(super) struct TraceMarks {
    statements: Vec<usize>,
    /// For each statement, the mark that begins its run.
    runs: HashMap<usize, usize>,
}

impl TraceMarks {
    pub fn of(file: &File, mutations: &Mutations) -> Self {
        let mut marks = TraceMarks { statements: Vec::new(), runs: HashMap::new() };
        let cannot_print = |node: Node| node.is_test_item() || (mutations.cannot_print)(node);
        for block in file.root().walk_outside(cannot_print).filter(|node| holds_statements(*node)) {
            let mut may_have_left = true;
            for statement in block.children().filter(|node| can_follow_a_mark(*node, mutations)) {
                if may_have_left {
                    marks.statements.push(statement.id);
                }
                marks.runs.insert(statement.id, marks.statements.len() - 1);
                may_have_left = statement.walk_outside(Node::is_function).any(is_jump);
            }
        }
        marks
    }

    /// The last mark that is passed on the way to `node`.
    pub fn before(&self, node: Node) -> Option<usize> {
        node.and_ancestors().find_map(|node| self.runs.get(&node.id).copied())
    }

    pub fn insert(&self, file: &File, mutations: &Mutations, bytes: &[u8], label: &str) -> Vec<u8> {
        let starts = self.statements.iter().map(|&id| Node { file, id }.range().start);
        let mut places: Vec<(usize, usize)> = starts.zip(0..).collect();
        places.sort_unstable();
        let mut traced = Vec::new();
        let mut done = 0;
        for (start, mark) in places {
            traced.extend(bytes.get(done..start).unwrap_or_default());
            traced.extend((mutations.printer)(file, start, &format!("{label}{mark}")).bytes());
            done = start;
        }
        traced.extend(bytes.get(done..).unwrap_or_default());
        traced
    }
}

fn holds_statements(node: Node) -> bool {
    node.is(Kind::Statements)
        && node.parent().is_some_and(|parent| !parent.is_class())
        && node.enclosing_function().is_some()
}

fn can_follow_a_mark(node: Node, mutations: &Mutations) -> bool {
    // A statement in parentheses begins before its node does.
    let is_in_parentheses = node.file.slice(0..node.range().start).trim_end().ends_with('(');
    !(is_in_parentheses
        || node.node_type().is_error()
        || node.place() == "value"
        || (mutations.takes_no_mark)(node))
}

fn is_jump(node: Node) -> bool {
    node.is_any(&[Kind::Return, Kind::LoopJump, Kind::Raise, Kind::ReturnsError])
}
