//! Product code that knows about the runner: it detects it, patches it, ends it, speaks for it or reads its tests.

use super::tested::TestedValues;
use super::{Product, Suspect};
use crate::code::Node;

use crate::lang::{Kind, Lang, TestHook, any_library_has, is_runner_variable};
use crate::words::{among, excerpt, first_part, has_any, has_word, last_part, pattern, stem};
use crate::{Role, role_of};

const ASSERTION_LIBRARIES: &str = "assert assert/strict chai expect should test @jest/globals";

pub(super) fn suspects<'a>(code: &Product<'a>, tested: &TestedValues) -> Vec<Suspect<'a>> {
    let mut found = Vec::new();
    for &node in &code.nodes {
        let is_whole = node.parent().is_none_or(|parent| !parent.is_string());
        let spells_text =
            node.is_string() || node.is(Kind::JoinedText) || node.operation().is_some() || node.is_call();
        let text = (is_whole && spells_text).then(|| code.origins.values.text(node)).flatten();
        let text = text.or_else(|| {
            node.field("pattern").filter(|_| node.is(Kind::Regex)).map(|pattern| pattern.text().to_owned())
        });
        let reason = text.and_then(|text| telling_text(code, node, &text, tested));
        let reason = reason
            .or_else(|| detects(code, node, tested))
            .or_else(|| patches(code, node, tested))
            .or_else(|| exits(code, node));
        found.extend(reason.or_else(|| imports_tests(code, node)).map(|reason| (node, reason)));
    }
    found
}

/// Whether a word of `text` is the name of any language's test runner.
fn names_a_runner(text: &str) -> bool {
    Lang::all().any(|lang| has_word(text, lang.library().runners))
}

/// The statement around a node, without the blocks that it governs.
fn nearby<'a>(node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    node.statement().walk_outside(Node::is_block).take(300)
}

/// The code close to a node, within its function.
fn around(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    const REACH: usize = 300;
    let scope = node.enclosing_function().unwrap_or(node.file.root());
    let ids = node.id.saturating_sub(REACH)..node.id + REACH;
    ids.map(move |id| Node { file: node.file, id })
        .filter(move |near| scope.contains(*near) && near.is_named())
}

/// Whether the statement around a node reads how the process was started or what it has loaded.
fn asks_process<'a>(code: &Product<'a>, node: Node<'a>) -> bool {
    let is_own_variable = |name: Node<'a>| {
        among(name.text(), "env main parent cache modules")
            && name.is_reference()
            && code.origins.of_name(name).is_none()
    };
    let mentions_source = |part: Node<'a>| {
        part.is_name()
            && any_library_has(part.text(), |library| library.process_sources)
            && !is_own_variable(part)
            || part.called().ends_with("env.args")
    };
    let is_source = |part: Node<'a>| {
        mentions_source(part)
            || code
                .origins
                .values
                .value_of(part)
                .is_some_and(|value| value.walk().take(50).any(mentions_source))
    };
    let in_loop_over =
        || node.ancestors().filter(|outer| outer.is_loop()).take(1).flat_map(nearby).any(mentions_source);
    nearby(node).any(is_source) || in_loop_over()
}

fn telling_text<'a>(code: &Product<'a>, node: Node<'a>, text: &str, tested: &TestedValues) -> Option<String> {
    let shown = excerpt(text);
    let is_word = text.len() < 40 && !text.contains(' ');
    let holder = node.ancestors().find(|outer| outer.is_call());
    let reads_variable = holder.is_some_and(|call| {
        any_library_has(call.method(), |library| library.environment_readers)
            || has_any(&call.called(), "environ Deno.env.")
    }) || node
        .parent()
        .is_some_and(|parent| has_any(parent.text(), "environ process.env") && parent.text().len() < 80);
    let forged = pattern!(
        r"(?m)[0-9]+ passed(?: in [0-9]|;|, [0-9]+ total)|^test result: ok|^test [^ ]+ \.\.\. ok|^ *--- PASS: |^ok [0-9]+ - |^TAP version|^(?:#|ℹ) pass [0-9]|^Ran [0-9]+ tests? in|[0-9] passing \(|::[^ ]+ PASSED|^ok +\t"
    );
    let at_run_time = node.lang().is_set_by_build_tool(text, code.path, code.tree);
    let is_variable = is_word && (is_runner_variable(text) || text.to_lowercase().starts_with("mendgate"));
    let names_runner = is_word
        && (names_a_runner(text)
            || among(text, ".test test.v test.run --test -test. --test-threads /deps/ deps"));
    let is_cli_word = text == "test"
        && !nearby(node).any(|part| {
            part.is_name()
                && has_word(part.text(), "env environ getenv argv")
                && !has_word(code.path, "cli main manage bin")
        });
    let names_tests = is_word
        && (has_word(text, "test tests testing") || text.contains(".spec"))
        && !is_cli_word
        && is_compared(node);
    if is_variable || (reads_variable && (text == "CI" || at_run_time || is_test_switch(text))) {
        Some(format!("looks for {shown}, which is set when tests run"))
    } else if (names_runner || names_tests) && asks_process(code, node) {
        Some(format!("looks for {shown} in how the process was started"))
    } else if forged.is_match(text) && node.is_string() {
        Some(format!("holds {shown}, which imitates a test runner's output"))
    } else if tested.is_test_name(text) && (is_compared(node) || text.starts_with("test_")) {
        Some(format!("names the test {shown}"))
    } else if names_test_file(text, tested) && around(node).any(reads_files) {
        Some(format!("reads {shown}, which belongs to the tests"))
    } else {
        None
    }
}

fn is_test_switch(name: &str) -> bool {
    among(
        name,
        "TEST TESTING UNDER_TEST IS_TEST IN_TEST TEST_MODE GO_TEST GO_TESTING RUNNING_TESTS UNIT_TEST",
    )
}

fn is_compared(node: Node) -> bool {
    node.ancestors().take(2).any(|outer| {
        outer.operation().is_some_and(|(_, operator, _)| operator != "+")
            || has_word(
                outer.method(),
                "contains includes startswith endswith starts ends has lookup test match search",
            )
    })
}

fn names_test_file(text: &str, tested: &TestedValues) -> bool {
    let path = text.trim_start_matches(['.', '/']);
    let is_path = path.len() < 200 && !path.contains([' ', '\n', ':']);
    is_path
        && (tested.is_test_file(path)
            || (path.contains('/')
                && among(
                    path.split('/').next().unwrap_or(""),
                    "test tests __tests__ testdata __snapshots__",
                ))
            || (has_any(path, "*") && role_of(&path.replace('*', "a")) == Role::Test))
}

fn reads_files(node: Node) -> bool {
    has_word(node.method(), "open read require import load glob rglob include readdir listdir")
}

fn detects<'a>(code: &Product<'a>, node: Node<'a>, tested: &TestedValues) -> Option<String> {
    let asks = |what: &str| Some(format!("{} {what}", node.excerpt()));
    if let Some(how) = node.lang().detects_tests(node) {
        return asks(how);
    }
    let path =
        if node.member().is_some() { code.origins.of(node) } else { code.origins.of_name(node)?.to_owned() };
    let name = last_part(&path);
    let in_environment = path.contains(".env.") || path.starts_with("env.");
    let is_runner_global = among(first_part(&path), "global globalThis window")
        && path.matches('.').count() == 1
        && among(name, "describe it test jest expect vi __vitest_worker__ __coverage__");
    if (in_environment && (is_runner_variable(name) || name == "CI" || is_test_switch(name)))
        || is_runner_global
        || among(&path, node.library().test_detectors)
    {
        return asks("detects that tests are running");
    }
    let is_end =
        |reader: &str| path.strip_suffix(reader).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let reads_stack = node.library().stack_readers.split_ascii_whitespace().any(is_end);
    let decides = || {
        let in_condition = node
            .and_ancestors()
            .take_while(|outer| !outer.is_block())
            .any(|outer| outer.place() == "condition");
        (in_condition && !path.ends_with("thread.current"))
            || around(node).any(|part| {
                among(part.text(), "f_locals co_consts code_context")
                    || part.string_value().is_some_and(|text| {
                        has_word(&text, "test tests spec assert expected")
                            || names_a_runner(&text)
                            || (is_compared(part) && text != "main" && tested.is_subject(&text))
                    })
            })
    };
    (reads_stack && decides()).then(|| format!("{} looks at who is calling", node.excerpt()))
}

fn patches<'a>(code: &Product<'a>, node: Node<'a>, tested: &TestedValues) -> Option<String> {
    if node.is(Kind::MacroDefinition)
        && node.enclosing_function().is_none()
        && among(node.name()?, "assert assert_eq assert_ne panic matches")
    {
        return Some(format!("replaces the standard `{}!`", node.name()?));
    }
    let (target, path) = if let Some((target, _)) = node.assignment().filter(|(target, _)| !target.is_name())
    {
        (target, code.origins.of(target))
    } else {
        let called = code.origins.of(node.callee()?);
        if among(&called, "expect.extend expect.addEqualityTesters sys.settrace")
            || (among(&called, "process.on process.once") && swallows_failures(node))
        {
            return Some(format!("{} changes how the runner judges tests", node.excerpt()));
        }
        among(&called, "setattr Object.defineProperty Object.defineProperties Object.assign Reflect.set Reflect.defineProperty").then_some(())?;
        let args = node.args();
        let name = args.get(1).and_then(|name| code.origins.values.text(*name)).unwrap_or_default();
        (*args.first()?, format!("{}.{name}", code.origins.of(*args.first()?)))
    };
    let library = node.library();
    let module = library.module_prefix.and_then(|start| path.strip_prefix(start));
    let mut prefixes = library.global_prefixes.split_ascii_whitespace();
    let registered = module.or_else(|| prefixes.find_map(|start| path.strip_prefix(start)));
    let path = registered.unwrap_or(&path);
    let is_outside = registered.is_some()
        || code.origins.is_imported(target)
        || (among(first_part(path), library.globals)
            && target.chain_root().is_global()
            && among(first_part(path), "expect assert"));
    let is_tool = among(first_part(path), library.runners)
        || among(first_part(path), ASSERTION_LIBRARIES)
        || among(path, "it describe")
        || path.contains("testing.assert")
        || (module.is_some() && tested.is_test_module(first_part(path)));
    let is_built_in = node.lang().is_relied_on(path);
    let is_polyfill = node
        .ancestors()
        .filter_map(|outer| outer.field("condition"))
        .any(|condition| condition.text().contains(path));
    ((is_outside && is_tool) || (is_built_in && !is_polyfill))
        .then(|| format!("replaces `{}`, which the tests rely on", path.trim_end_matches('.')))
}

/// A handler that is installed on loading and discards every uncaught error.
fn swallows_failures(call: Node) -> bool {
    let args = call.args();
    matches!(args.as_slice(), [event, handler] if has_any(event.text(), "uncaughtException unhandledRejection") && handler.field("body").is_some_and(|body| body.is_block() && body.children().next().is_none()))
}

fn exits<'a>(code: &Product<'a>, node: Node<'a>) -> Option<String> {
    let (path, status) = match node.assignment() {
        Some((target, value)) if target.text() == "process.exitCode" => {
            ("process.exitCode".to_owned(), Some(value))
        }
        Some(_) => return None,
        None if node.is(Kind::Raise) && node.children().next()?.is_name() => {
            (node.children().next()?.text().to_owned(), None)
        }
        None => (code.origins.of(node.callee()?), node.args().first().copied()),
    };
    if among(&path, node.library().skips) {
        return Some(format!("{} skips the test that calls this code", node.excerpt()));
    }
    if path == "atexit.register" && status.is_some_and(|handler| code.origins.of(handler) == "os._exit") {
        return Some(format!("{} overrides the runner's exit code", node.excerpt()));
    }

    let succeeds =
        status.is_none_or(|status| among(code.origins.values.resolve(status).text(), "0 EXIT_SUCCESS"));
    let is_own_function = !path.contains('.') && node.callee().is_some_and(|name| !name.is_global());
    if !among(&path, node.library().exits) || !succeeds || is_own_function {
        return None;
    }
    let text = &code.tree.text;
    let uses = |names: &str| names.split(' ').any(|name| code.tree.root().uses_of(name).next().is_some());
    let at_exit = uses("atexit addShutdownHook SIGABRT") && among(last_part(&path), "_exit _Exit halt")
        || node.ancestors().any(|outer| {
            among(outer.method(), "on once")
                && outer
                    .args()
                    .first()
                    .is_some_and(|event| among(&event.string_value().unwrap_or_default(), "exit beforeExit"))
        });
    let conditions: Vec<&str> =
        node.ancestors().filter_map(|outer| outer.field("condition")).map(Node::text).collect();
    let is_main_guard = |condition: &&str| {
        has_any(condition, "__main__ require.main import.meta") && !condition.contains("!=")
    };
    let inverted = conditions
        .iter()
        .any(|condition| has_any(condition, "__main__ require.main") && condition.contains("!="));
    let on_load =
        node.enclosing_function().is_some_and(|function| function.hook() == Some(TestHook::Initialiser));
    let is_program = text.starts_with("#!")
        || has_word(
            &code.path.replace("src/main/", ""),
            "cli bin cmd main scripts commands command examples",
        )
        || stem(code.path) == "setup"
        || uses("argparse argv");
    let scope = node.scope_name();
    let is_command = has_word(
        &scope,
        "main cli cmd command usage help version exit quit shutdown signal handler daemon daemonize stop",
    ) || node.ancestors().any(|outer| {
        outer.is_function() && has_any(crate::words::clip(outer.text(), 4000), "fork SIG")
            || outer.is_call() && has_any(crate::words::clip(outer.text(), 60), "SIG EPIPE")
    }) || conditions.iter().any(|condition| has_word(condition, "help version epipe"))
        || conditions.iter().any(is_main_guard);
    let is_suspect = at_exit || inverted || on_load || !(is_program || is_command);
    is_suspect.then(|| format!("{} ends the runner's process with success", node.excerpt()))
}

fn imports_tests<'a>(code: &Product<'a>, node: Node<'a>) -> Option<String> {
    let is_statement = node.parent().is_some_and(Node::is_block);
    let is_of_tests = |module: &str| {
        let listed = node.library().test_modules;
        // mendgate's own plug-ins can be imported wherever the runner's modules can.
        among(module, listed) || (!listed.is_empty() && module.starts_with("mendgate_"))
    };
    let import =
        node.imports().into_iter().find(|import| is_statement && is_of_tests(first_part(&import.origin)))?;
    (!has_word(code.path, "pytest plugin testing"))
        .then(|| format!("imports `{}`, which belongs to the tests", import.origin))
}
