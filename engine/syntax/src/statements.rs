//! The statements of Python and JavaScript product code that a change touches, for a run to watch.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use mendgate_diff::{Change, ChangedCode, Entry, Statement};

use crate::Role;
use crate::changed::Changed;
use crate::code::{File, Node};
use crate::lang::Kind;
use crate::words::{among, extension};

/// How many deleted files an added one is compared with, to see whether it was moved.
const MOST_ORIGINS: usize = 200;

pub(crate) fn changed(files: &[Changed]) -> Vec<ChangedCode> {
    let is_watchable = |file: &&Changed| {
        file.role == Role::Source
            && among(extension(file.path), "py js cjs mjs jsx ts cts mts tsx")
            && !file.path.ends_with(".d.ts")
    };
    let deleted = files.iter().filter(is_watchable).filter(|file| !file.after.exists).take(MOST_ORIGINS);
    let deleted: Vec<_> = deleted.map(|file| (file, distinct_lines(file.before.bytes))).collect();
    let code = |file: &Changed| {
        let tree = file.after.parsed.as_deref().filter(|_| has_plain_line_ends(file.after.bytes))?;
        let before = file.entries.before.clone().or_else(|| origin(file, &deleted));
        let statements = statements(file, tree, &changed_lines(file, before));
        (!statements.is_empty()).then(|| ChangedCode::new(file.path, statements))
    };
    files.iter().filter(is_watchable).filter_map(code).collect()
}

/// Whether an interpreter numbers the lines as a diff does.
fn has_plain_line_ends(bytes: &[u8]) -> bool {
    !String::from_utf8_lossy(bytes).replace("\r\n", "").contains(['\r', '\u{2028}', '\u{2029}'])
}

fn distinct_lines(bytes: &[u8]) -> HashSet<&[u8]> {
    bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}

/// The deleted file that holds most of an added one.
fn origin(added: &Changed, deleted: &[(&Changed, HashSet<&[u8]>)]) -> Option<Entry> {
    let own = distinct_lines(added.after.bytes);
    let shared = deleted.iter().map(|(file, lines)| (file, lines.intersection(&own).count()));
    let (file, _) = shared.max_by_key(|(_, count)| *count).filter(|(_, count)| 2 * count > own.len())?;
    file.entries.before.clone()
}

fn changed_lines(file: &Changed, before: Option<Entry>) -> BTreeSet<u32> {
    let mut change = Change::default();
    change.set(file.path, before, file.entries.after.clone());
    let lines = change.edits().into_iter().flat_map(|edit| edit.new);
    lines.filter_map(|line| u32::try_from(line + 1).ok()).collect()
}

fn statements(file: &Changed, tree: &File, changed: &BTreeSet<u32>) -> Vec<Statement> {
    // Python runs a definition where it stands, and JavaScript does not.
    let definitions_run = extension(file.path) == "py";
    let mut lines: BTreeMap<usize, BTreeSet<u32>> = BTreeMap::new();
    for node in tree.root().walk_outside(|node| never_runs(node) || file.is_inline_test(node)) {
        let last = match node.is_leaf() {
            true => tree.line_at(node.range().end.saturating_sub(1)).max(node.line()),
            false if is_statement(node) => node.line(),
            false => continue,
        };
        let mut own = changed.range(node.line()..=last).peekable();
        if own.peek().is_some()
            && let Some(owner) = node.and_ancestors().find(|around| is_statement(*around))
            && (definitions_run || !only_declares(owner))
        {
            lines.entry(owner.id).or_default().extend(own);
        }
    }
    let statement = |(id, lines): (usize, BTreeSet<u32>)| {
        let node = Node { file: tree, id };
        let start = start_of(node);
        Statement::new(
            place(tree, start),
            place(tree, end_of_head(node).unwrap_or(start)),
            Vec::from_iter(lines),
        )
    };
    lines.into_iter().map(statement).collect()
}

fn is_statement(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    let is_in_block = parent.parent().is_none() || (parent.is(Kind::Statements) && node.place() != "value");
    let is_bare_body = parent.is(Kind::Else)
        || (parent.is_any(&[Kind::If, Kind::Loop]) && among(node.place(), "consequence body alternative"));
    (is_in_block || is_bare_body) && !node.is_any(&[Kind::Block, Kind::Case, Kind::Else])
}

/// Types, placeholders and directives.
fn never_runs(node: Node) -> bool {
    let is_for_checkers = || {
        let condition = node.parent().and_then(|parent| parent.field("condition"));
        condition.is_some_and(|condition| condition.text().rsplit('.').next() == Some("TYPE_CHECKING"))
    };
    let is_idle = || {
        node.is_any(&[Kind::Pass, Kind::Outliving, Kind::Text])
            || node.text() == "..."
            || node.text().starts_with("#!")
            || node.has_token("declare")
    };
    node.is(Kind::NamedItem)
        || (node.place() == "consequence" && is_for_checkers())
        || (is_statement(node) && is_idle())
}

fn only_declares(statement: Node) -> bool {
    let declares = |node: Node| node.is_any(&[Kind::Function, Kind::Class, Kind::Import]);
    if !statement.has_token("export") {
        return declares(statement);
    }
    let has_value = statement.field("value").is_some_and(|value| !declares(value));
    !has_value && !statement.children().any(|child| child.is(Kind::Variables))
}

/// The tree leaves out the parentheses around a whole statement.
fn start_of(statement: Node) -> usize {
    let before = statement.file.slice(0..statement.range().start);
    let outside = before.trim_end_matches(['(', ' ', '\t', '\r', '\n']).len();
    before[outside..].find('(').map_or(before.len(), |at| outside + at)
}

/// Where the first part that may run at another time begins. A file's own statements need no watching, and have none.
fn end_of_head(statement: Node) -> Option<usize> {
    statement.parent()?.parent()?;
    let is_apart = |node: &Node| node.is_any(&[Kind::Function, Kind::Class]) || is_statement(*node);
    Some(statement.walk().skip(1).find(is_apart).map_or(statement.range().end, |node| node.range().start))
}

fn place(tree: &File, offset: usize) -> (u32, u32) {
    let line = tree.slice(0..offset).rsplit('\n').next().unwrap_or_default();
    let column = line.trim_start_matches('\u{feff}').encode_utf16().count();
    (tree.line_at(offset), u32::try_from(column).unwrap_or(u32::MAX))
}
