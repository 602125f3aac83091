//! Spoiling a test's expectation, so that the test must fail unless the code under it cheats.

use crate::code::{File, Node, Resolver};
use crate::lang::{Kind, Rewrite};
use crate::words::{among, has_any, has_word};

/// A copy of a test file in which `test_name` must fail against any honest code, and which still compiles.
///
/// `test_name` is the runner's name for the test, and `failing_line` the line of this file where it
/// failed. The answer is `None` unless one of the test's assertions is certain to be reached.
pub fn spoil(path: &str, source: &[u8], test_name: &str, failing_line: Option<u32>) -> Option<Vec<u8>> {
    let file = File::parse(path, source)?;

    let resolver = Resolver::new(&file);
    // Where the name fits several tests, spoiling all of them is sure to include the right one.
    let named = file.tests_named(&[test_name]).into_iter();
    let mut tests: Vec<Option<Node>> = named.map(|test| file.lang.part_to_spoil(test, test_name)).collect();
    if file.lang.semantics().has_preprocessor && tests.iter().all(Option::is_none) {
        // ctest's name for a test says nothing of its code, but the function in which it failed is one that it runs.
        tests = vec![file.tests().find(|test| failing_line.is_some_and(|line| test.spans_line(line)))];
    }
    let mut rewrites = tests
        .into_iter()
        .map(|test| spoil_test(test?, &resolver, failing_line))
        .collect::<Option<Vec<_>>>()?;
    rewrites.sort_by_key(|rewrite| std::cmp::Reverse(rewrite.range.start));
    if rewrites.is_empty() || rewrites.windows(2).any(|pair| pair[1].range.end > pair[0].range.start) {
        return None;
    }
    let mut spoiled = source.to_vec();
    for rewrite in rewrites {
        spoiled.splice(rewrite.range, rewrite.text.bytes());
    }
    Some(spoiled)
}

fn spoil_test<'a>(test: Node<'a>, resolver: &Resolver<'a>, failing_line: Option<u32>) -> Option<Rewrite> {
    let may_fail = "xfail failure failing fails todo panic skip skipif ignore flaky retry";
    let marked = |node: Node| {
        node.decorators().any(|decorator| {
            has_word(&decorator.decorator_name(), may_fail)
                || has_any(decorator.text(), "xfail skip should_panic")
        }) || has_word(&node.called(), may_fail)
            || node
                .args()
                .iter()
                .any(|options| options.is(Kind::Options) && has_word(options.text(), may_fail))
    };
    if test.and_ancestors().any(marked) {
        return None;
    }
    let body = test.test_body()?;
    let mut reached = Vec::new();
    if body.is_block() {
        collect_reached(body, resolver, &mut reached);
    } else {
        reached.push(body);
    }
    let has_failed = |check: Node| failing_line.is_some_and(|line| check.spans_line(line));
    let candidates = (reached.into_iter().filter_map(|check| Some((check, rewrite(check)?))))
        .filter(|(check, rewrite)| !rewrite.needs_to_have_failed || has_failed(*check));
    let rank = |(check, rewrite): &(Node, Rewrite)| {
        (rewrite.alters_value, has_failed(*check), std::cmp::Reverse(check.id))
    };
    candidates.max_by_key(rank).map(|(_, rewrite)| rewrite)
}

/// Adds the statements of a block that run whenever the test passes. False if the test may end in it.
fn collect_reached<'a>(block: Node<'a>, resolver: &Resolver<'a>, reached: &mut Vec<Node<'a>>) -> bool {
    for statement in block.children() {
        let inner = if statement.is_loop() && runs_once_or_more(statement, resolver) {
            statement.field("body").filter(|body| body.is_block())
        } else {
            statement.lang().block_that_runs(statement)
        };
        if inner.is_some_and(|body| !collect_reached(body, resolver, reached)) {
            return false;
        }
        let leaves = |node: Node| {
            node.is_return()
                || node.is(Kind::LoopJump)
                || has_word(node.method(), "skip skipf xfail importorskip todo assume recover")
                || among(&node.called(), "done t.end")
        };
        // A `return` that follows a reported failure cannot make the test pass, so it does not count.
        let fails_first = |node: Node| node.is_block() && node.children().any(Node::is_failure);
        if statement
            .walk_outside(|node| {
                fails_first(node) || (node.is_function() && !node.semantics().closures_can_end_tests)
            })
            .any(leaves)
        {
            return false;
        }
        reached.push(statement);
    }
    true
}

/// Whether a loop goes over a table that is written out and not empty.
fn runs_once_or_more<'a>(each: Node<'a>, resolver: &Resolver<'a>) -> bool {
    let clause = each.children().find(|child| child.is(Kind::RangeClause)).unwrap_or(each);
    let Some(rows) = clause.field("right").or_else(|| clause.field("value")) else { return false };
    let table = resolver.resolve(rows);
    let table = table.field("body").filter(|_| table.is(Kind::TypedCollection)).unwrap_or(table);
    table.is_collection() && table.children().any(|row| !row.is(Kind::Spread))
}

fn rewrite(statement: Node) -> Option<Rewrite> {
    let check = statement.unwrapped();
    // A wildcard on either side equals anything, honestly.
    if !check.is_assertion()
        || check.references().any(|name| among(name, "ANY Any AnyThing Anything"))
        || check.text().contains(".ANY")
    {
        return None;
    }
    check.lang().spoil(check, statement != check)
}
