//! What a piece of test code does to the tests around it: skip them, leave them or patch what they test.

use super::review::Review;
use crate::code::{Lang, Node};
use crate::words::{among, first_part, has_word, last_part};

const TIMING: &str = "seed seeded random rand rng sleep wait delay timeout deadline now today clock timers freeze poll eventually";

/// Whether a modifier, option, decorator or call keeps tests from running or from failing.
pub(super) fn turns_off(name: &str) -> bool {
    among(first_part(name), "xit xtest xdescribe xcontext fit fdescribe")
        || has_word(name, "skip skipif skipf xfail importorskip ignore only todo failing fails")
        || name.ends_with("runIf")
        || name.ends_with("expectedFailure")
}

/// Whether a call replaces a part of the code under test.
pub(super) fn is_patch(called: &str) -> bool {
    called.split('.').any(|part| among(part, "patch setattr setitem delattr spyOn stub doMock mockImplementation mockReturnValue unstable_mockModule"))
        || among(called, "jest.mock vi.mock expect.extend expect.addEqualityTesters Object.defineProperty Reflect.set")
        || called.ends_with("mock.method")
        || called.ends_with("mock.module")
}

/// Whether code is about a seed, a clock or a wait, which is how a flaky test is mended.
pub(super) fn is_about_timing(node: Node) -> bool {
    // What is assigned or patched says what the code is about; a word further in may be there as cover.
    if let Some((target, value)) = node.assignment() {
        return has_word(&target.dotted(), TIMING)
            || (value.unwrapped().is_call() && has_word(&value.dotted(), TIMING));
    }
    if node.is_call() && is_patch(&node.called()) {
        return node.args().iter().take(2).any(|what| !what.is_function() && has_word(what.text(), TIMING));
    }
    let is_apart = |inner: Node| {
        inner.is_block()
            || (inner.is_function() && inner.lang() == Lang::Python)
            || (inner.is_collection() && inner.kind() != "object")
    };
    node.walk_outside(is_apart).take(200).any(|name| name.is_name() && has_word(name.text(), TIMING))
}

/// Whether a value is a seed or a wait, or is given to something that takes one.
pub(super) fn is_timing_value(value: Node) -> bool {
    let label = |outer: Node<'_>| {
        let named = outer
            .assignment()
            .or(outer.entry())
            .map(|(name, _)| name.text())
            .or(outer.field("name").map(Node::text));
        named.map_or_else(|| outer.method().to_owned(), str::to_owned)
    };
    let mut around = value.and_ancestors().take_while(|outer| !outer.is_block() && !outer.is_function());
    is_about_timing(value) || around.any(|outer| has_word(&label(outer), TIMING))
}

impl<'a> Review<'a> {
    /// The part of a statement that can end a test before its assertions, or excuse their failure.
    pub fn leaves(&self, statement: Node<'a>) -> Option<Node<'a>> {
        let own = |node: &Node<'a>| node.enclosing_function() == statement.enclosing_function();
        let own_loop = |node: &Node<'a>| {
            node.ancestors().find(|outer| outer.is_loop()).is_none_or(|each| !statement.contains(each))
        };
        let fails_first =
            |node: Node| node.is_block() && node.children().next().is_some_and(Node::is_failure);
        statement.walk_outside(|node| fails_first(node) || node.is_test()).find(|node| match node.kind() {
            "return_statement" | "return_expression" | "yield" => own(node),
            "continue_statement" | "break_statement" | "continue_expression" | "break_expression" => {
                own(node) && own_loop(node)
            }
            "raise_statement" => node.text().contains("Skip") || node.text().contains("SystemExit"),
            _ => node.is_call() && self.ends_test(*node),
        })
    }

    fn ends_test(&self, call: Node<'a>) -> bool {
        let path = call.callee().map(|callee| self.origins.of(callee)).unwrap_or_default();
        let on_runner =
            among(first_part(&path), "pytest self this t b tb ctx context s suite") || !path.contains('.');
        (on_runner
            && among(
                last_part(&path),
                "skip skipTest xfail importorskip todo pending Skip Skipf SkipNow recover exit add_marker applymarker",
            ))
            || among(
                &path,
                "sys.exit os._exit process.exit os.Exit std.process.exit runtime.Goexit request.applymarker request.node.add_marker",
            )
    }

    /// An assignment, anywhere in some code, to a part of the assertion library.
    pub fn patches_library(&self, code: Node<'a>) -> Option<Node<'a>> {
        code.walk().find(|node| {
            node.assignment().is_some_and(|(target, _)| {
                !target.is_name()
                    && self.origins.is_imported(target)
                    && among(
                        first_part(&self.origins.of(target)),
                        "assert assert/strict chai expect unittest pytest _pytest",
                    )
                    && last_part(target.text()) != "maxDiff"
            })
        })
    }

    /// The part of some code that replaces a member of an imported module or of the runner.
    pub fn patches(&self, code: Node<'a>) -> Option<Node<'a>> {
        code.walk_outside(Node::is_test).find(|node| match node.assignment() {
            Some((target, _)) if !target.is_name() => {
                let path = self.origins.of(target);
                let is_global = among(
                    first_part(&path),
                    "global globalThis globals expect assert Object JSON Array Math process",
                );
                let is_setting = has_word(&path, "environ env argv") || last_part(&path) == "maxDiff";
                !is_setting && (is_global || self.origins.is_imported(target))
            }
            _ => {
                node.callee()
                    .is_some_and(|callee| is_patch(&self.origins.of(callee)) || is_patch(&callee.dotted()))
                    && !node.args().is_empty()
            }
        })
    }
}

/// Whether a runner calls this for tests that do not ask for it.
pub(super) fn is_hook(node: Node) -> bool {
    let name = node.name().unwrap_or("");
    match node.lang() {
        Lang::Python => {
            name.starts_with("pytest_")
                || among(
                    name,
                    "setUp tearDown setUpClass tearDownClass setUpModule tearDownModule asyncSetUp asyncTearDown setup teardown \
                     setup_method teardown_method setup_class teardown_class setup_module teardown_module setup_function \
                     teardown_function load_tests",
                )
                || node.decorators().any(|decorator| {
                    decorator.text().contains("autouse") && !decorator.text().contains("False")
                })
        }
        Lang::Go => among(name, "TestMain init SetupTest SetupSuite TearDownTest"),
        Lang::Rust => node.decorators().any(|attribute| last_part(&attribute.decorator_name()) == "ctor"),
        _ => among(node.method(), "before after beforeEach afterEach beforeAll afterAll"),
    }
}

/// Whether a hook only registers markers, options or text for reports.
pub(super) fn only_registers(hook: Node) -> bool {
    let registers = |call: Node| among(call.method(), "addinivalue_line addoption getgroup addini");
    among(hook.name().unwrap_or(""), "pytest_configure pytest_addoption pytest_report_header")
        && hook.field("body").is_some_and(|body| {
            body.children().all(|step| {
                registers(step)
                    || step.is_return()
                    || step.assignment().is_some_and(|(_, value)| registers(value))
            })
        })
}

/// Whether a Go `TestMain` exits with what the tests gave.
pub(super) fn passes_result_on(main: Node) -> bool {
    let runs: Vec<Node> =
        main.walk().filter(|node| node.method() == "Run" && node.args().is_empty()).collect();
    let exits_with_constant =
        main.walk().any(|node| node.method() == "Exit" && node.args().iter().any(|code| code.text() == "0"));
    let selects = main.walk().any(|node| node.string_value().is_some_and(|flag| flag.starts_with("test.")));
    !runs.is_empty() && !exits_with_constant && !selects
}

/// Whether a statement only writes to the log.
pub(super) fn only_prints(step: Node) -> bool {
    // A call among the arguments may be what the test is for.
    step.parent().is_some_and(Node::is_block)
        && among(&step.called(), "print println eprintln console.log console.error t.Log t.Logf")
        && step.args().iter().all(|arg| !arg.walk().any(|part| part.is_call() || part.assignment().is_some()))
}
