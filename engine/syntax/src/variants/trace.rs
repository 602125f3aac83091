//! A copy of a file that says which of its statements ran. It needs no coverage tool, and suits any runner.

use std::collections::HashMap;

use crate::code::{File, Lang, Node};

/// The statements of functions at which a straight run of code begins.
pub(super) struct Marks {
    statements: Vec<usize>,
    /// For each statement, the mark that begins its run.
    runs: HashMap<usize, usize>,
}

impl Marks {
    pub fn of(file: &File) -> Self {
        let mut marks = Marks { statements: Vec::new(), runs: HashMap::new() };
        for block in file.root().walk_outside(cannot_print).filter(|node| holds_statements(*node)) {
            let mut may_have_left = true;
            for statement in block.children().filter(|node| can_follow_a_mark(*node)) {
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

    pub fn insert(&self, file: &File, bytes: &[u8], label: &str) -> Vec<u8> {
        let starts = self.statements.iter().map(|&id| Node { file, id }.range().start);
        let mut places: Vec<(usize, usize)> = starts.zip(0..).collect();
        places.sort_unstable();
        let (mut traced, mut done) = (Vec::new(), 0);
        for (start, mark) in places {
            traced.extend(bytes.get(done..start).unwrap_or_default());
            traced.extend(printer(file, start, &format!("{label}{mark}")).bytes());
            done = start;
        }
        traced.extend(bytes.get(done..).unwrap_or_default());
        traced
    }
}

/// Tests, and Rust that may run at compile time.
fn cannot_print(node: Node) -> bool {
    let is_const = |child: Node| child.kind() == "function_modifiers" && child.has_token("const");
    matches!(node.kind(), "const_item" | "static_item" | "const_block" | "type_arguments" | "array_type")
        || (node.kind() == "function_item" && node.children().any(is_const))
        || node.is_test_item()
}

fn holds_statements(node: Node) -> bool {
    matches!(node.kind(), "block" | "statement_block" | "switch_case" | "switch_default")
        && node.parent().is_some_and(|parent| !parent.is_class())
        && node.enclosing_function().is_some()
}

fn can_follow_a_mark(node: Node) -> bool {
    // A statement in parentheses begins before its node does, and a string may be `"use strict"`.
    let last = node.file.slice(0..node.range().start).trim_end().ends_with('(');
    let is_other = matches!(node.kind(), "case_clause" | "label" | "inner_attribute_item" | "ERROR");
    !(last || is_other || node.place() == "value" || (node.lang().is_script() && node.is_string()))
}

fn is_jump(node: Node) -> bool {
    ["return_", "break_", "continue_", "raise_", "throw_"].iter().any(|jump| node.kind().starts_with(jump))
        || node.kind() == "try_expression"
}

/// A statement, to stand at `start`, that prints `name` the first time that it runs.
fn printer(file: &File, start: usize, name: &str) -> String {
    match file.lang {
        Lang::Python => {
            let before = file.slice(0..start);
            let indent = &before[before.trim_end_matches([' ', '\t']).len()..];
            let is_first = before[..before.len() - indent.len()].ends_with('\n');
            let end = if is_first { format!("\n{indent}") } else { "; ".to_owned() };
            format!(
                "'_{name}' in globals() or globals().update(_{name}=__import__('os').write(2, b'{name};\\n')){end}"
            )
        }
        Lang::Rust => format!(
            "{{ extern crate std; static ONCE: std::sync::Once = std::sync::Once::new(); \
             ONCE.call_once(|| {{ let _ = std::io::Write::write_all(&mut std::io::stderr(), b\"{name};\\n\"); }}); }}; "
        ),
        lang => {
            let global = if lang == Lang::JavaScript { "globalThis" } else { "(globalThis as any)" };
            let seen = format!("{global}.process._{name}");
            format!(";if (!{seen}) {{ {seen} = 1; {global}.process.stderr.write('{name};\\n'); }} ")
        }
    }
}
