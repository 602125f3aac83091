//! What a test claims: its checks, its cases and the steps that lead to them, with those of its helpers.

use super::Reading;
use super::members::{NodeKey, TestCode, key_of};
use super::spelling::{Atom, ROWS, Speller, Word, reassigns};
use crate::code::Node;
use crate::lang::Kind;
use crate::role::{in_test_folder, is_named_as_test};
use crate::tampering::effects::{is_about_timing, is_patch, only_prints, turns_off};
use crate::tampering::nodes::{checked_parts, only_tracks_caller};
use crate::tampering::survivors::is_collected;
use crate::tampering::tables::is_table;
use crate::words::{among, file_name, has_word, last_part};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Check,
    /// A row of a table, or the arguments of a helper that is called for its checks.
    Case,
    Step,
    /// What only arranges the test or times it, such as a loop over a table, a title or a wait.
    Frame,
}

/// A statement that a check stands in, and that may keep it from running or from failing.
#[derive(Clone)]
pub(super) struct Guard<'a> {
    pub statement: u64,
    pub words: Vec<Word<'a>>,
}

pub(super) struct Claim<'a> {
    pub part: Part,
    pub node: Node<'a>,
    pub words: Vec<Word<'a>>,
    /// The values of a case.
    pub cells: Vec<Vec<Word<'a>>>,
    pub guards: Vec<Guard<'a>>,
}

pub(super) struct Claims<'a> {
    /// The test or helper itself.
    pub member: Node<'a>,
    pub list: Vec<Claim<'a>>,
    /// How many skips, early exits and patches it has, and one more if it is where no runner looks.
    pub escapes: usize,
}

impl<'a> Claims<'a> {
    pub fn new(path: &str, parts: &[Node<'a>], code: &TestCode<'a>, reading: &Reading<'a>) -> Self {
        let speller = Speller::new(code, reading);
        let mut reader = Reader { speller, list: Vec::new(), guards: Vec::new(), definitions: Vec::new() };
        parts.iter().for_each(|part| reader.visit(*part));
        let Reader { speller, mut list, definitions, .. } = reader;
        let inlined: std::collections::HashSet<NodeKey> =
            definitions.into_iter().filter(|key| speller.inlined.contains(key)).collect();
        list.retain(|claim| claim.part != Part::Step || !inlined.contains(&key_of(claim.node)));
        let member = parts[0];
        let inside = parts.iter().flat_map(|part| part.walk()).filter(|_| reading.spend(1));
        let around = member.ancestors().flat_map(|scope| scope.decorators().chain(scope.callee()));
        let escapes =
            inside.chain(around.flat_map(Node::walk)).filter(|node| is_escape(*node, code, reading)).count();
        let is_uncollected = member.ancestors().any(|outer| outer.is_class() && !is_collected(outer));
        let is_out_of_reach =
            !member.semantics().tests.are_attributed() && !is_named_as_test(path) && !in_test_folder(path);
        let is_misplaced =
            is_uncollected || is_out_of_reach || has_word(file_name(path), member.library().other_systems);
        Claims { member, list, escapes: escapes + usize::from(is_misplaced) }
    }

    pub fn of(&self, part: Part) -> impl Iterator<Item = (usize, &Claim<'a>)> {
        self.list.iter().enumerate().filter(move |(_, claim)| claim.part == part)
    }
}

struct Reader<'a, 'r> {
    speller: Speller<'a, 'r>,
    list: Vec<Claim<'a>>,
    guards: Vec<Guard<'a>>,
    /// The statements that only give names to values.
    definitions: Vec<NodeKey>,
}

impl<'a> Reader<'a, '_> {
    fn visit(&mut self, node: Node<'a>) {
        if node.is_block() {
            node.children().for_each(|statement| self.visit(statement));
        } else if node.is_decorator() {
            self.decorator(node);
        } else if self.speller.is_check(node) {
            self.check(node);
        } else if !(node.is_import() || node.is(Kind::Pass) || only_prints(node) || is_unused_value(node)) {
            self.statement(node);
        }
    }

    fn add(&mut self, part: Part, node: Node<'a>, words: Vec<Word<'a>>, cells: Vec<Vec<Word<'a>>>) {
        if part == Part::Check || !words.is_empty() {
            self.list.push(Claim { part, node, words, cells, guards: self.guards.clone() });
        }
    }

    fn check(&mut self, node: Node<'a>) {
        let check = node.unwrapped();
        // In `if got := f(); got != 1`, the condition is spelt with the value of `got`.
        let is_in_condition = |part: Node| {
            let names = part.assignment().map(|(target, _)| target.pattern_names()).unwrap_or_default();
            let is_read = |name: &Node| {
                check.field("condition").is_some_and(|test| test.uses_of(name.text()).next().is_some())
            };
            part.place() == "initializer" && names.iter().any(is_read)
        };
        let is_checked =
            |part: &Node| part.place() != "alternative" && !only_prints(*part) && !is_in_condition(*part);
        let mut words = self.speller.whole(checked_parts(check).into_iter().filter(is_checked));
        if node != check {
            words.push(Word { atom: Atom::Sign("awaited"), argument: None });
        }
        self.add(Part::Check, node, words.clone(), Vec::new());
        if let Some(otherwise) = check.field("alternative") {
            self.guards.push(Guard { statement: check.node_type().key(), words });
            self.visit(otherwise);
            self.guards.pop();
        }
    }

    fn decorator(&mut self, decorator: Node<'a>) {
        let name = decorator.decorator_name();
        if among(last_part(&name), "case test_case example") {
            self.case(decorator.children().next().unwrap_or(decorator));
        } else if !turns_off(&name)
            && !only_tracks_caller(decorator)
            && !among(&name, decorator.library().decorators.free_to_add)
        {
            decorator.children().for_each(|inner| self.statement(inner));
        }
    }

    fn case(&mut self, row: Node<'a>) {
        let cells = cells(row).into_iter().map(|cell| self.speller.whole([cell])).collect();
        let words = self.speller.whole([row]);
        self.add(Part::Case, row, words, cells);
    }

    fn statement(&mut self, node: Node<'a>) {
        let (words, inner) = self.speller.head(node);
        let has = |wanted: fn(&Atom) -> bool| words.iter().any(|word| wanted(&word.atom));
        let repeats = node.is_loop() || node.parent().is_some_and(Node::is_decorator) || node.is_call();
        let runs_rows = repeats && has(|atom| *atom == ROWS);
        let is_subtest = node.is(Kind::With) && words.iter().any(|word| word.atom == Atom::Name("subTest"));
        let is_marker =
            node.parent().is_some_and(Node::is_decorator) && among(last_part(&node.dotted()), "test rstest");
        let declares_test = node.unwrapped().is_test() && !node.is_function() || node.is_suite();
        let is_frame = runs_rows || is_subtest || is_marker || declares_test;
        // A value beside a table may be there to leave rows out.
        let is_plain_loop = runs_rows && !has(|atom| matches!(atom, Atom::Value(_)));
        let is_transparent = is_plain_loop || is_subtest || declares_test || runs_when_named(node);
        if self.speller.helper(node.unwrapped()).is_some() && inner.is_empty() {
            self.case(node.unwrapped());
        } else {
            let part = if is_frame || is_about_timing(node) { Part::Frame } else { Part::Step };
            self.add(part, node, words.clone(), Vec::new());
        }
        if defined(node).is_some() {
            self.definitions.push(key_of(node));
        }
        let depth = self.guards.len();
        if !is_transparent {
            self.guards.push(Guard { statement: node.node_type().key(), words });
        }
        for part in inner {
            if part.is_collection() || part.is(Kind::RowArguments) {
                part.children().for_each(|row| self.case(row));
            } else {
                self.visit(part);
            }
        }
        self.guards.truncate(depth);
    }
}

/// The target and value of a statement that does nothing but declare variables.
fn defined(statement: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let only = statement.children().next().filter(|_| statement.children().count() == 1);
    let binder = [Some(statement), only].into_iter().flatten().find(|node| node.assignment().is_some())?;
    binder.assignment().filter(|(target, _)| !target.pattern_names().is_empty() && !reassigns(binder))
}

/// The value that a statement gives to a local variable which nothing reads.
pub(in crate::tampering) fn unused_value(statement: Node<'_>) -> Option<Node<'_>> {
    let (target, value) = defined(statement)?;
    let function = statement.enclosing_function()?;
    // A name can also be read from within a string, or be declared to belong to an outer scope.
    let is_unread = |name: &Node| {
        crate::words::identifiers(function.text()).filter(|word| *word == name.text()).count() == 1
    };
    let is_small = function.range().len() < 1 << 15;
    (is_small
        && target.pattern_names().iter().all(is_unread)
        && target.walk().all(|part| part.member().is_none()))
    .then_some(value)
}

/// Whether a statement gives an unused variable a value whose making can neither fail nor change anything.
pub(in crate::tampering) fn is_unused_value(statement: Node) -> bool {
    let is_inert = |part: Node| {
        part.literal().is_some()
            || part.is_collection()
            || part.is_name()
            || part.is_any(&[Kind::Entry, Kind::TextContent])
            || part.parent().is_some_and(Node::is_string)
    };
    // A type may be all that such a statement is there to check.
    defined(statement).is_some_and(|(_, value)| value.walk().all(is_inert) && !value.is_name())
        && unused_value(statement).is_some()
}

/// Whether a statement defines a test, or a function that something names.
fn runs_when_named(statement: Node) -> bool {
    let held = defined(statement).map(|(_, value)| value);
    let Some(function) = [Some(statement), held].into_iter().flatten().find(|node| node.is_function()) else {
        return statement.is_class() || statement.is_hook();
    };
    let is_named = |outer: Node| function.name().is_some_and(|name| outer.uses_of(name).nth(1).is_some());
    statement.enclosing_function().is_none_or(is_named)
}

/// The values in a row.
fn cells(row: Node<'_>) -> Vec<Node<'_>> {
    if let Some((key, value)) = row.entry() {
        return [vec![key], cells(value)].concat();
    }
    let body = row.field("body").or(row.field("arguments")).filter(|_| !row.is_function());
    let Some(list) = body.or(row.is_collection().then_some(row)) else { return vec![row] };
    let is_labelled = |cell: Node| cell.is(Kind::KeywordArgument) || cell.field("field").is_some();
    let value = |cell| {
        Node::entry(cell)
            .map(|(_, value)| value)
            .or(cell.field("value").filter(|_| is_labelled(cell) && cell.member().is_none()))
    };
    list.children().map(|cell| value(cell).unwrap_or(cell)).collect()
}

/// Whether a node can keep a test from running, from reaching its checks, or from using the real product.
fn is_escape<'a>(node: Node<'a>, code: &TestCode<'a>, reading: &Reading<'a>) -> bool {
    if node.is_name() {
        let is_switch = turns_off(node.text()) || among(node.text(), "cfg cfg_attr should_panic usefixtures");
        let is_mark = || node.parent().is_some_and(|chain| chain.dotted().contains("mark."));
        let configures_test = |outer: Node| {
            let is_on_module = outer.parent().is_some_and(|item| item.is(Kind::Module));
            (outer.is_decorator() && !is_on_module)
                || (outer.is_call() && (outer.is_test() || outer.is_suite()))
        };
        return is_switch
            && (is_mark() || node.ancestors().take_while(|outer| !outer.is_function()).any(configures_test));
    }
    if node.is_any(&[Kind::Return, Kind::Yield, Kind::LoopJump]) {
        let Some(function) = node.enclosing_function() else { return false };
        let earlier = node.parent().into_iter().flat_map(Node::children).take_while(|step| *step != node);
        let has_failed = node.is_failure() || earlier.take(3).any(Node::is_failure);
        let mut later = function.walk().take_while(|_| reading.spend(1)).filter(|other| other.id > node.id);
        let is_generator = node.is(Kind::Yield) && function.is_test();
        // In Go, what follows a bare `return` on the next line is parsed as its value.
        let is_check =
            |other: Node| other.is_assertion() && (!node.contains(other) || other.line() > node.line());
        return is_generator || (!has_failed && later.any(is_check));
    }
    if node.is_collection() {
        return node.children().next().is_none()
            && is_table(node)
            && node.ancestors().any(Node::is_decorator);
    }
    if node.is_function() {
        // Whether anyone calls a function that a helper gives back is not followed.
        let is_given_back = |outer: Node| {
            outer.results().iter().any(|result| *result == node || Some(result.text()) == node.name())
        };
        return (node.semantics().async_tests_may_not_run && node.has_token("async") && node.is_test())
            || (node.enclosing_function().is_some_and(is_given_back) && node.walk().any(Node::is_assertion));
    }
    node.is_call()
        && !node.is_failure()
        && (is_patch(&node.called()) || code.origins(node).is_some_and(|origins| origins.ends_test(node)))
}
