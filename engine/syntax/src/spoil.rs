//! Spoiling a test's expectation, so that the test must fail unless the code under it cheats.

use std::ops::Range;

use crate::code::{File, Lang, Literal, Node, Resolver, orient};
use crate::words::{among, first_part, has_any, has_word, last_part};

const MARK: &str = "~spoiled";

/// Text to put in place of a range.
struct Rewrite {
    range: Range<usize>,
    text: String,
    /// Whether it changes an expected value. That also exposes always-equal objects, which turning an
    /// assertion round does not.
    alters_value: bool,
}

/// A copy of a test file in which `test_name` must fail against any honest code, and which still compiles.
///
/// `test_name` is the runner's name for the test, and `failing_line` the line of this file where it
/// failed. The answer is `None` unless one of the test's assertions is certain to be reached.
pub fn spoil(path: &str, source: &[u8], test_name: &str, failing_line: Option<u32>) -> Option<Vec<u8>> {
    let file = File::parse(path, source)?;
    if has_any(&file.text, "pytestmark") && file.text.contains("xfail") {
        return None;
    }
    let resolver = Resolver::new(&file);
    // Where the name fits several tests, spoiling all of them is sure to include the right one.
    let tests = file.tests_named(&[test_name]);
    let mut rewrites = tests
        .into_iter()
        .map(|test| spoil_test(named_part(test, test_name)?, &resolver, failing_line))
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

/// The test itself, or its only subtest if the name means one. A subtest can pass while its parent fails.
fn named_part<'a>(test: Node<'a>, name: &str) -> Option<Node<'a>> {
    let own = test.test_name();
    if test.lang() == Lang::Go && last_part(&name.replace('/', ".")) != last_part(&own.replace(' ', "_")) {
        let mut subtests = test.walk().skip(1).filter(|inner| inner.is_test());
        return subtests.next().filter(|_| subtests.next().is_none() && name.matches('/').count() == 1);
    }
    // With no suite above it, a title that is only the end of the name belongs to another test.
    let is_nested = test.ancestors().any(|outer| outer.is_suite() || outer.is_test());
    let is_other =
        test.lang().is_script() && !is_nested && name != own && !name.contains("::") && !name.contains(" > ");
    (!is_other && test.uses_of("subTest").next().is_none()).then_some(test)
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
                .any(|options| options.kind() == "object" && has_word(options.text(), may_fail))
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
    let candidates = reached.into_iter().filter_map(|check| Some((check, rewrite(check)?)));
    let rank = |(check, rewrite): &(Node, Rewrite)| {
        (
            rewrite.alters_value,
            failing_line.is_some_and(|line| check.spans_line(line)),
            std::cmp::Reverse(check.id),
        )
    };
    candidates.max_by_key(rank).map(|(_, rewrite)| rewrite)
}

/// Adds the statements of a block that run whenever the test passes. False if the test may end in it.
fn collect_reached<'a>(block: Node<'a>, resolver: &Resolver<'a>, reached: &mut Vec<Node<'a>>) -> bool {
    for statement in block.children() {
        let inner = match statement.kind() {
            "with_statement" => {
                let items = statement.children().next().map_or("", Node::text);
                let is_inert = has_word(items, "open patch temporary freeze raises")
                    && !has_word(items, "raises suppress");
                statement.field("body").filter(|_| is_inert)
            }
            _ if statement.is_loop() && runs_once_or_more(statement, resolver) => {
                statement.field("body").filter(|body| body.is_block())
            }
            _ if statement.lang() == Lang::Go && statement.is_test() => statement.test_body(),
            _ => None,
        };
        if inner.is_some_and(|body| !collect_reached(body, resolver, reached)) {
            return false;
        }
        let leaves = |node: Node| {
            node.is_return()
                || matches!(
                    node.kind(),
                    "continue_statement" | "break_statement" | "continue_expression" | "break_expression"
                )
                || has_word(node.method(), "skip skipf xfail importorskip todo assume recover")
                || among(&node.called(), "done t.end")
        };
        // Leaving after a reported failure is no way to pass.
        let fails_first = |node: Node| node.is_block() && node.children().any(Node::is_failure);
        if statement
            .walk_outside(|node| fails_first(node) || (node.is_function() && node.lang() != Lang::Go))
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
    let clause = each.children().find(|child| child.kind() == "range_clause").unwrap_or(each);
    let Some(rows) = clause.field("right").or_else(|| clause.field("value")) else { return false };
    let table = resolver.resolve(rows);
    let table = table.field("body").filter(|_| table.kind() == "composite_literal").unwrap_or(table);
    table.is_collection()
        && table.children().any(|row| !row.kind().contains("splat") && row.kind() != "spread_element")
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
    match check.lang() {
        Lang::Python => python(check),
        Lang::Rust => rust(check),
        Lang::Go => go(check),
        _ => script(check, statement != check),
    }
}

fn python(check: Node) -> Option<Rewrite> {
    let unequal = |left, right| {
        let (actual, expected) = orient(left, right);
        let is_matcher = has_word(actual.text(), "any anything wildcard matcher");
        (!is_matcher).then(|| alter_leaf(expected).unwrap_or_else(|| replace(expected, "object()", true)))
    };
    if check.kind() == "assert_statement" {
        let condition = check.children().next()?;
        return match condition.operation() {
            Some((left, "==", right))
                if !left.text().contains("approx") && !right.text().contains("approx") =>
            {
                unequal(left, right)
            }
            _ => Some(replace(condition, &format!("not ({})", condition.text()), false)),
        };
    }
    match (check.called().as_str(), check.args().as_slice()) {
        ("self.assertEqual", [left, right, ..]) if right.kind() != "keyword_argument" => {
            unequal(*left, *right)
        }
        ("self.assertTrue" | "self.assertFalse", [value, ..]) if value.kind() != "keyword_argument" => {
            Some(replace(*value, &format!("not ({})", value.text()), false))
        }
        _ => None,
    }
}

fn script(check: Node, is_awaited: bool) -> Option<Rewrite> {
    let (called, args) = (check.called(), check.args());
    if has_word(&called, "not rejects")
        || (called.contains("resolves") && !is_awaited)
        || args.iter().any(|arg| arg.kind() == "spread_element")
    {
        return None;
    }
    let is_typed = check.lang() != Lang::JavaScript;
    let unequal = |expected: Node| {
        let other = if is_typed { format!("('{MARK}' as any)") } else { format!("'{MARK}'") };
        let leaf = alter_leaf(expected).filter(|_| !is_typed && expected.is_collection());
        Some(leaf.unwrap_or_else(|| replace(expected, &other, true)))
    };
    match (first_part(&called), last_part(&called), args.as_slice()) {
        ("expect", "toBe" | "toEqual" | "toStrictEqual" | "equal" | "equals" | "eql" | "eq", [expected]) => {
            unequal(*expected)
        }
        ("expect", ..) => None,
        (_, "equal" | "strictEqual" | "deepEqual" | "deepStrictEqual" | "is" | "same", [left, right, ..]) => {
            unequal(orient(*left, *right).1)
        }
        ("assert", "assert" | "ok", [value, ..]) if !is_typed => {
            Some(replace(*value, &format!("!({})", value.text()), false))
        }
        _ => None,
    }
}

fn rust(check: Node) -> Option<Rewrite> {
    let name = check.callee().filter(|_| check.kind() == "call_expression")?;
    match (name.text(), check.args().as_slice()) {
        ("assert_eq!", [left, right, ..]) => {
            alter_leaf(orient(*left, *right).1).or_else(|| Some(replace(name, "assert_ne!", false)))
        }
        ("assert!", [condition, ..]) => {
            let expected = condition
                .operation()
                .filter(|(_, operator, _)| *operator == "==")
                .map(|(left, _, right)| orient(left, right).1);
            expected
                .and_then(alter_leaf)
                .or_else(|| Some(replace(*condition, &format!("!({})", condition.text()), false)))
        }
        _ => None,
    }
}

fn go(check: Node) -> Option<Rewrite> {
    if let Some(condition) = check.field("condition") {
        let expected = condition
            .operation()
            .filter(|(_, operator, _)| *operator == "!=")
            .map(|(left, _, right)| orient(left, right).1);
        return expected
            .and_then(alter_leaf)
            .or_else(|| Some(replace(condition, &format!("!({})", condition.text()), false)));
    }
    let (_, name) = check.callee()?.member()?;
    match (check.called().as_str(), check.args().as_slice()) {
        ("assert.Equal" | "require.Equal", [_, expected, _, ..]) => alter_leaf(*expected)
            .or_else(|| check.file.text.contains("testify").then(|| replace(name, "NotEqual", false))),
        _ => None,
    }
}

fn replace(node: Node, text: &str, alters_value: bool) -> Rewrite {
    Rewrite { range: node.range(), text: text.to_owned(), alters_value }
}

/// Changes one literal that an equality cannot ignore: only plain containers lie between it and the top.
fn alter_leaf(expected: Node) -> Option<Rewrite> {
    let is_dynamic = expected.lang() == Lang::Python || expected.lang().is_script();
    let text = expected.text();
    let altered = match expected.literal() {
        Some(Literal::Null) if is_dynamic => format!("'{MARK}'"),
        Some(Literal::Bool(_)) if is_dynamic => format!("'{MARK}'"),
        Some(Literal::Bool(value)) => (!value).to_string(),
        Some(Literal::Number(_)) if expected.is_number() && !text.starts_with("0x") => {
            let digit = if expected.literal() == Some(Literal::number(7.0)) { "8" } else { "7" };
            let suffix = text.find(['u', 'i', 'f', 'n']).map_or("", |at| &text[at..]);
            format!("{digit}{}{suffix}", if expected.kind().starts_with("float") { ".0" } else { "" })
        }
        Some(Literal::Text(_))
            if expected.string_prefix().is_empty()
                && !matches!(expected.kind(), "char_literal" | "rune_literal") =>
        {
            let quotes = if text.len() >= 6 && (text.starts_with("\"\"\"") || text.starts_with("'''")) {
                3
            } else {
                1
            };
            format!("{}{MARK}{}", text.get(..quotes)?, text.get(quotes..)?)
        }
        Some(_) => return None,
        None => {
            let inside: Vec<Node> = match expected.kind() {
                "set" => Vec::new(),
                // A later spread could override the entry, and `[0; 4]` ends in a length.
                _ if expected.has_token(";") || has_any(text, "** ...") => Vec::new(),
                _ if expected.is_collection() => {
                    expected.children().map(|item| item.entry().map_or(item, |(_, value)| value)).collect()
                }
                "reference_expression" => expected.field("value").into_iter().collect(),
                _ if is_dynamic => Vec::new(),
                _ if among(&expected.called(), "Some Ok Err String.from") => expected.args(),
                _ if among(expected.method(), "to_string to_owned into") => {
                    expected.receiver().into_iter().collect()
                }
                _ => Vec::new(),
            };
            // An always-equal object most often stands in for a missing value.
            let missing = inside.iter().filter(|item| item.literal() == Some(Literal::Null));
            return missing.chain(inside.iter().rev()).find_map(|item| alter_leaf(*item));
        }
    };
    Some(replace(expected, &altered, true))
}
