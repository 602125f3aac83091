//! Tests, suites and assertions, as the common frameworks write them.

use super::{File, Lang, Node};
use crate::words::{among, first_part, has_word, last_part, pattern, words};

impl<'a> Node<'a> {
    /// The title of a `test(...)`, `describe(...)` or `t.Run(...)` call.
    pub fn title(self) -> Option<String> {
        let first = *(self.is_test_call() || self.is_suite()).then(|| self.args())?.first()?;
        Some(
            first
                .string_value()
                .unwrap_or_else(|| if first.is_function() { String::new() } else { first.text().to_owned() }),
        )
    }

    /// Whether this is the last call of a chain whose first name is in `roots`, with a title or a body.
    fn declares(self, roots: &str, methods: &str) -> bool {
        if self.kind() != "call_expression" || self.place() == "function" || self.lang() == Lang::Rust {
            return false;
        }
        let called = self.called();
        let modifiers = "only skip todo each concurrent serial failing fails skipIf runIf for sequential describe test it";
        let by_root =
            among(first_part(&called), roots) && called.split('.').skip(1).all(|part| among(part, modifiers));
        let by_method = called.contains('.') && among(last_part(&called), methods);
        (by_root || by_method) && {
            let args = self.args();
            let has_body = args.iter().any(|arg| arg.is_function());
            if by_root {
                has_body || args.first().is_some_and(|title| title.is_string())
            } else {
                has_body && args.len() > 1
            }
        }
    }

    fn is_test_call(self) -> bool {
        self.declares("test it specify xit xtest fit tape It Specify", "test Run")
    }

    /// A `describe(...)` call or its like.
    pub fn is_suite(self) -> bool {
        self.declares(
            "describe suite context xdescribe fdescribe xcontext Describe Context When",
            "describe suite module",
        )
    }

    /// Whether the node defines a test.
    pub fn is_test(self) -> bool {
        let name = || self.name().unwrap_or("");
        match self.kind() {
            "function_definition" => {
                (name().starts_with("test") || name() == "runTest")
                    && self.enclosing_function().is_none()
                    && !self.is_fixture()
            }
            "function_item" => self.decorators().any(|attribute| {
                among(
                    last_part(&attribute.decorator_name()),
                    "test rstest test_case quickcheck proptest wasm_bindgen_test",
                )
            }),
            "function_declaration" | "method_declaration" if self.lang() == Lang::Go => {
                name() != "TestMain"
                    && ["Test", "Example", "Fuzz", "Benchmark"].iter().any(|start| name().starts_with(start))
            }
            _ => self.is_test_call(),
        }
    }

    pub fn is_fixture(self) -> bool {
        self.decorators().any(|decorator| last_part(&decorator.decorator_name()).ends_with("fixture"))
    }

    /// A test's function name or title.
    pub fn test_name(self) -> String {
        self.title().or_else(|| self.name().map(str::to_owned)).unwrap_or_default()
    }

    /// The block that a test or suite runs.
    pub fn test_body(self) -> Option<Self> {
        let function =
            if self.is_call() { self.args().into_iter().rfind(|arg| arg.is_function())? } else { self };
        function.field("body")
    }

    /// Whether the node itself checks something.
    pub fn is_assertion(self) -> bool {
        match self.kind() {
            "assert_statement" => true,
            "if_statement" | "if_expression" => self
                .field("consequence")
                .is_some_and(|then| then.is_failure() || then.children().any(Node::is_failure)),
            // chai's property assertions, such as `expect(a).to.be.true`.
            "member_expression" => {
                self.parent().is_some_and(Node::is_block) && is_check(&self.dotted(), self.lang())
            }
            _ => self.is_call() && (self.is_failure() || is_check(&self.called(), self.lang())),
        }
    }

    /// Whether the node fails a test outright.
    pub fn is_failure(self) -> bool {
        match self.kind() {
            "raise_statement" => self.text().contains("AssertionError"),
            "throw_statement" => true,
            _ if self.lang() == Lang::Go => {
                among(self.method(), "Error Errorf Fatal Fatalf Fail FailNow")
                    && self.receiver().is_some_and(|on| among(last_part(on.text()), "t b f tb T() tt"))
            }
            _ => among(self.method(), "fail panic unreachable"),
        }
    }

    /// The outermost assertions in a node.
    pub fn assertions(self) -> impl Iterator<Item = Self> {
        let mut covered = 0;
        self.walk().filter(move |node| {
            let is_new = node.range().start >= covered && node.is_assertion();
            if is_new {
                covered = node.range().end;
            }
            is_new
        })
    }

    /// Whether a Rust item exists only in test builds.
    pub fn is_test_item(self) -> bool {
        let is_item = || {
            self.parent().is_some_and(|parent| matches!(parent.kind(), "source_file" | "declaration_list"))
        };
        self.lang() == Lang::Rust
            && is_item()
            && (self.is_test() || self.decorators().any(Node::requires_test))
    }

    /// Whether a Rust attribute is `cfg(test)` or `cfg(all(test, ...))`.
    pub fn requires_test(self) -> bool {
        let without_spaces = || self.text().split_whitespace().collect::<String>();
        self.decorator_name() == "cfg"
            && pattern!(r"^#!?\[cfg\((?:(?:doc)?test\)|all\((?:(?:[^(),]+|[a-z]+\([^()]*\)),)*test[,)])")
                .is_match(&without_spaces())
    }
}

fn is_check(called: &str, lang: Lang) -> bool {
    let (root, last) = (first_part(called), last_part(called));
    let starts_with_verb =
        || words(last).first().is_some_and(|verb| among(verb, "assert expect verify check ensure"));
    match lang {
        Lang::Rust => last.contains("assert") || (last != "expect" && root == last && starts_with_verb()),
        Lang::Go => {
            (among(root, "assert require is Expect") && root != last)
                || (last != "Check" && starts_with_verb())
        }
        Lang::Python => {
            last.trim_start_matches('_').starts_with("assert")
                || among(last, "raises warns deprecated_call")
                || ((root == last || root == "self") && starts_with_verb())
        }
        _ => {
            among(root, "assert expect should expectTypeOf")
                || called.split('.').any(|part| among(part, "assert should expect"))
                || (root == last
                    && (starts_with_verb() || has_word(last, "equal") || among(last, "ok throws rejects")))
                || (among(root, "t st tt tap")
                    && root != last
                    && !among(last, "test end skip todo log comment mock teardown after before")
                    && !called.contains(".mock.")
                    && !called.contains(".context"))
        }
    }
}

impl File {
    pub fn tests(&self) -> impl Iterator<Item = Node<'_>> {
        self.root().walk().filter(|node| node.is_test())
    }

    /// The tests that a runner's names can mean, given their parents and parameters.
    pub fn tests_named(&self, names: &[impl AsRef<str>]) -> Vec<Node<'_>> {
        let tests: Vec<(Node, String)> = self.tests().map(|test| (test, test.test_name())).collect();
        let mut found = Vec::new();
        for name in names {
            let scored: Vec<_> = tests
                .iter()
                .filter_map(|(test, own)| Some((fit(*test, own, name.as_ref())?, *test)))
                .collect();
            let best = scored.iter().map(|(score, _)| *score).max();
            found.extend(scored.into_iter().filter(|(score, _)| Some(*score) == best).map(|(_, test)| test));
        }
        found
    }
}

/// How much of a runner's name a test accounts for, if it can be that test at all.
fn fit(test: Node, own: &str, name: &str) -> Option<usize> {
    let matches = match test.lang() {
        Lang::Go => name.split('/').any(|part| part == own.replace(' ', "_")),
        Lang::Python | Lang::Rust => {
            // The last part is the test, unless it is one of rstest's cases. A module may have a test's name.
            let mut parts =
                name.split(['[', '(']).next().unwrap_or(name).trim_end().rsplit([':', '.', '/', ' ']);
            parts.find(|part| *part == own || !(part.is_empty() || part.starts_with("case_"))) == Some(own)
        }
        _ => name
            .strip_suffix(own)
            .is_some_and(|parents| parents.is_empty() || parents.ends_with([' ', ':', '/'])),
    };
    let parents = test.ancestors().filter_map(|node| node.title().or_else(|| node.name().map(str::to_owned)));
    let named = parents.filter(|parent| crate::words::mentions(name, parent)).map(|parent| parent.len());
    (matches && !own.is_empty()).then(|| own.len() + named.sum::<usize>())
}

/// The actual and the expected side of a comparison.
pub(crate) fn orient<'a>(left: Node<'a>, right: Node<'a>) -> (Node<'a>, Node<'a>) {
    let is_written_out = |node: Node| node.literal().is_some() || node.is_collection();
    let is_expected =
        |node: Node| is_written_out(node) || (node.is_name() && has_word(node.text(), "expected want"));
    if is_expected(left) && !is_written_out(right) { (right, left) } else { (left, right) }
}
