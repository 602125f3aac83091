//! Tables of cases, where a new row is a new test. In any other list a new item is a new expectation.

use std::collections::HashSet;

use super::comparison::FileComparison;
use super::matching::unmatched;
use crate::FlagKind::TestWeakened;
use crate::code::{File, Node};
use crate::lang::Kind;
use crate::words::{among, contrast, has_word, last_part, mentions};

const TABLE_WORDS: &str = "cases tests examples vectors";

/// Whether each item of a collection is run as a case.
pub(super) fn is_table(rows: Node) -> bool {
    (rows.is_collection() && lists_tests(rows))
        || ((rows.is_collection() || rows.is(Kind::Template) || is_row_list(rows)) && feeds_cases(rows, 2))
}

/// Whether a list hands the file's tests to a runner, as C has to.
fn lists_tests(rows: Node) -> bool {
    let defines_test = |name: Node| name.place() == "name" && name.parent().is_some_and(Node::is_test);
    let is_test =
        |name: Node| name.is_reference() && rows.file.root().uses_of(name.text()).take(5).any(defines_test);
    rows.children().next().is_some_and(|first| first.walk().take(10).any(is_test))
}

/// `@data(a, b)` and its like take their rows as arguments.
fn is_row_list(arguments: Node) -> bool {
    let takes_rows = |call: Node| among(call.method(), "data parameters named_parameters of asList Values");
    let holds_the_list = || arguments.children().all(|only| only.is(Kind::TypedCollection));
    arguments.is(Kind::RowArguments) && arguments.parent().is_some_and(takes_rows) && !holds_the_list()
}

/// Whether a runner calls a function for the rows of a table.
fn provides_cases(function: Node) -> bool {
    let Some(name) = function.name() else { return false };
    let asks_for_it = |test: Node| {
        let mut sources = test.decorators().filter(|it| last_part(&it.decorator_name()) == "MethodSource");
        sources.any(|source| mentions(source.text(), name) || test.name() == Some(name))
    };
    function.decorators().any(|it| among(last_part(&it.decorator_name()), "Parameters DataProvider"))
        || function.parent().is_some_and(|class| class.children().any(asks_for_it))
}

/// Whether `indexing` is in a loop that checks each row, and whose end is no written number.
fn is_counted_through(indexing: Node) -> bool {
    let ends_with_table = |each: Node| {
        each.field("condition")
            .is_some_and(|end| end.operation().is_some_and(|(.., bound)| !bound.is_number()))
    };
    let each = indexing.ancestors().find(|outer| outer.is_loop());
    each.is_some_and(|each| ends_with_table(each) && each.assertions().next().is_some())
}

fn feeds_cases(value: Node, hops: usize) -> bool {
    let mut inner = value;
    for outer in value.ancestors() {
        let checks = |body: Node| body.walk().any(|node| node.is_assertion() || node.is_test());
        let is_loop = outer.is_loop() || outer.is(Kind::RangeClause);
        if is_loop {
            return among(inner.place(), "right value")
                && checks(if outer.is_loop() { outer } else { outer.parent().unwrap_or(outer) });
        }
        if outer.is_decorator() {
            let name = outer.decorator_name();
            return has_word(&name, "parametrize parameterized parameters fixture expand data")
                || among(last_part(&name), "CsvSource ValueSource");
        }
        if outer.is_return() {
            return outer.enclosing_function().is_some_and(provides_cases);
        }
        if outer.method().starts_with("INSTANTIATE_") {
            return true;
        }
        if outer.indexing().is_some_and(|(table, _)| table == value && has_word(table.text(), TABLE_WORDS)) {
            return is_counted_through(outer);
        }
        if among(outer.method(), "each for") && inner.place() == "arguments" {
            return true;
        }
        if among(outer.method(), "forEach for_each map") && inner.place() == "function" && checks(outer) {
            return true;
        }
        if let Some((target, _)) = outer.assignment().filter(|_| hops > 0) {
            return is_table_name(last_part(target.text()), outer, hops - 1);
        }
        if outer.is_collection()
            || is_row_list(outer)
            || outer.is_block()
            || outer.is_assertion()
            || outer.entry().is_some()
            || outer.indexing().is_some()
        {
            return false;
        }
        inner = outer;
    }
    false
}

fn is_table_name(name: &str, declaration: Node, hops: usize) -> bool {
    let scope = declaration.enclosing_function().unwrap_or(declaration.file.root());
    let mut uses = scope.uses_of(name).filter(|node| !declaration.contains(*node)).take(20).peekable();
    if uses.peek().is_none() {
        return has_word(name, TABLE_WORDS);
    }
    uses.any(|node| feeds_cases(node, hops))
}

/// Whether a statement appends to a table that the baseline has.
pub(super) fn adds_row(statement: Node, old: &File) -> bool {
    let appended = statement.receiver().filter(|_| among(statement.method(), "append extend push"));
    let grown = statement.assignment().filter(|_| statement.has_token("+=")).map(|(target, _)| target);
    appended.or(grown).is_some_and(|table| {
        old.root()
            .uses_of(table.text())
            .take(1)
            .filter_map(|name| name.parent()?.assignment())
            .any(|(_, rows)| is_table(rows))
    })
}

/// Whether a macro that declares tests only gained lines, none of which turns a test off.
pub(super) fn adds_macro_rows(old: Node, new: Node) -> bool {
    if !old.is(Kind::Macro) || old.enclosing_function().is_some() {
        return false;
    }
    let mut kept = old.text().lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    let mut added = new.text().lines().map(str::trim).filter(|line| kept.next_if_eq(line).is_none());
    !added.any(|line| {
        !line.starts_with("//") && (has_word(line, "ignore panic cfg return assume") || line.contains("/*"))
    }) && kept.next().is_none()
}

impl<'a> FileComparison<'a> {
    pub fn rows(&mut self, old: Node<'a>, new: Node<'a>) {
        if old.is(Kind::Template) {
            let cells = |row: &'a str| row.split([',', '|']).map(str::trim).collect::<Vec<_>>();
            let rows = |table: Node<'a>| {
                table.text().trim_matches(['`', '"']).lines().map(cells).collect::<HashSet<_>>()
            };
            if !rows(old).is_subset(&rows(new)) {
                self.flag(TestWeakened, new, "changes or removes a row of a table of cases".to_owned());
            }
            return;
        }
        let (gone, added) = unmatched(old.children().collect(), new.children().collect());
        let keys: HashSet<u64> = old.children().filter_map(Node::entry).map(|(key, _)| key.hash()).collect();
        let twin = added.iter().find(|row| row.entry().is_some_and(|(key, _)| keys.contains(&key.hash())));
        // Taking `xfail` or `skip` off a row leaves its values as they were.
        let values =
            |row: Node<'a>| if row.method() == "param" { row.args() } else { row.children().collect() };
        let plain = |row: Node<'a>| {
            values(row)
                .into_iter()
                .filter(|value| !value.is(Kind::KeywordArgument))
                .map(Node::hash)
                .collect::<Vec<_>>()
        };
        let is_marked = |row: &Node| row.method() == "param" && row.text().contains("marks");
        let is_unmarked = |row: &Node<'a>| {
            is_marked(row)
                && added.iter().take(200).any(|other| !is_marked(other) && plain(*other) == plain(*row))
        };
        if let Some(row) = gone.iter().find(|row| !is_unmarked(row)) {
            // A row that is gone is shown from where it differs from the one most like it.
            let shared = |other: &Node| {
                row.text().bytes().zip(other.text().bytes()).take_while(|(a, b)| a == b).count()
            };
            let successor = added.iter().take(200).copied().max_by_key(shared);
            let reason = match successor.map(|new| contrast(row.text(), new.text())) {
                Some((old, new)) => {
                    format!("changes or removes the case {old}; the nearest new one is {new}")
                }
                None => format!("changes or removes the case {}", row.excerpt()),
            };
            self.flag_edit(TestWeakened, successor.unwrap_or(*row), reason);
        } else if let Some(row) = twin {
            self.flag(TestWeakened, *row, format!("{} replaces an existing case", row.excerpt()));
        }
    }
}
