//! Tests, suites and assertions, as the common frameworks write them.

use super::{File, Node};
use crate::lang::{Declarers, Kind, TestCalls, TestHook};
use crate::words::{among, first_part, has_word, last_part};

impl<'a> Node<'a> {
    /// The title of a `test(...)`, `describe(...)` or `t.Run(...)` call.
    pub fn title(self) -> Option<String> {
        let first = *(self.is_test_call() || self.is_suite()).then(|| self.test_arguments())?.first()?;
        let written = if first.is_function() { first.name().unwrap_or("") } else { first.text() };
        Some(first.string_value().unwrap_or_else(|| written.to_owned()))
    }

    /// The title, options and function of such a call, also where one object holds them, as Deno allows.
    pub fn test_arguments(self) -> Vec<Self> {
        let args = self.args();
        let Some(object) = args.first().filter(|first| first.is(Kind::Options)) else { return args };
        let value = |member: Self| {
            member.entry().filter(|(key, _)| among(key.text(), "name fn")).map_or(member, |(_, value)| value)
        };
        let mut members: Vec<Self> = object.children().collect();
        members.sort_by_key(|member| member.entry().is_none_or(|(key, _)| key.text() != "name"));
        members.into_iter().map(value).chain(args[1..].iter().copied()).collect()
    }

    /// Whether this is the last call of a chain that declares a test or a suite, with a title or a body.
    fn declares(self, which: fn(&'static TestCalls) -> &'static Declarers) -> bool {
        let is_whole_call = self.is_call() && self.place() != "function";
        let Some(calls) = self.library().test_calls.as_ref().filter(|_| is_whole_call) else { return false };
        let Declarers { functions, methods } = which(calls);
        let called = self.called();
        let by_root = among(first_part(&called), functions)
            && called.split('.').skip(1).all(|part| among(part, calls.modifiers));
        let by_method = called.contains('.') && among(last_part(&called), methods);
        (by_root || by_method) && {
            let args = self.test_arguments();
            let has_body = args.iter().any(|arg| arg.is_function());
            if by_root {
                has_body || args.first().is_some_and(|title| title.is_string())
            } else {
                has_body && args.len() > 1
            }
        }
    }

    fn is_test_call(self) -> bool {
        self.declares(|calls| &calls.tests)
    }

    /// A `describe(...)` call or its like.
    pub fn is_suite(self) -> bool {
        self.declares(|calls| &calls.suites)
    }

    /// Whether the node defines a test.
    pub fn is_test(self) -> bool {
        self.lang().is_test_function(self) || self.is_test_call()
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
        let function = if self.is_call() {
            self.test_arguments().into_iter().rfind(|arg| arg.is_function())?
        } else {
            self
        };
        function.field("body")
    }

    /// Whether the node itself checks something.
    pub fn is_assertion(self) -> bool {
        if self.is(Kind::If) {
            let fails = |then: Self| then.is_failure() || then.children().any(Node::is_failure);
            return self.field("consequence").is_some_and(fails);
        }
        self.is(Kind::Assert) || (self.is_call() && self.is_failure()) || self.lang().is_check(self)
    }

    /// Whether the node fails a test outright.
    pub fn is_failure(self) -> bool {
        self.lang().is_failure(self)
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

    /// Whether the node is an item of a product file that exists only when tests run.
    pub fn is_test_item(self) -> bool {
        self.lang().is_test_item(self)
    }

    /// What kind of hook the node is, if a runner calls it for tests that do not ask for it.
    pub fn hook(self) -> Option<TestHook> {
        self.lang().hook(self)
    }

    pub fn is_hook(self) -> bool {
        self.hook().is_some()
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
    let matches = test.lang().is_name_of_test(name, own);
    let parents = test.ancestors().filter_map(|node| node.title().or_else(|| node.name().map(str::to_owned)));
    let parents = parents.chain(test.receiver_type().map(str::to_owned));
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
