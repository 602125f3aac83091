//! The built-in repairer, with real compilers, linters and runners.

use std::collections::BTreeMap;
use std::sync::Arc;

use mendgate::engine::{
    Entry, GateRequest, GateRun, GateRunner, MemoryStore, TestOutcome, TestResult, Workspace,
};
use mendgate::{Fault, Host, Request, Status};

use crate::support::{ADD_TEST, Answer, CALC, Project, repository, text, tool};

const UNITTEST: &str = "python3 -m unittest";
const MANIFEST: (&str, &str) =
    ("Cargo.toml", "[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");

fn fix(project: &Project, flags: &[&str], target: &str) -> Answer {
    project.run(&[&["fix", "--yes", "--apply"], flags, &["--", target]].concat())
}

fn said(answer: &Answer, field: &str) -> String {
    answer.json[field].as_str().expect("a string").to_owned()
}

fn trials(answer: &Answer) -> usize {
    answer.events().iter().filter(|event| event["purpose"] == "trial" && event["run"].is_object()).count()
}

/// A project with `code` in `m.py`, and a test of each `(expression, value)`.
fn python(code: &str, cases: &[(&str, &str)]) -> Project {
    let mut tests = "import unittest\n\nfrom m import *\n\n\nclass M(unittest.TestCase):\n".to_owned();
    for (at, (actual, expected)) in cases.iter().enumerate() {
        tests += &format!("    def test_{at}(self):\n        self.assertEqual({actual}, {expected})\n");
    }
    Project::new(&[("m.py", code), ("test_m.py", &tests), (".gitignore", "__pycache__/\n")])
}

fn rust(code: &str) -> Project {
    let project = Project::plain(&[MANIFEST, ("src/lib.rs", code), (".gitignore", "/target\n")]);
    tool(
        std::process::Command::new("cargo")
            .args(["generate-lockfile", "--offline"])
            .current_dir(&project.dir),
    );
    project.committed()
}

#[test]
fn the_readmes_first_command_repairs_the_demo() {
    let project = Project::plain(&[("Cargo.toml", "[workspace]\nexclude = [\"examples\"]\n")]);
    for path in
        ["Cargo.toml", "Cargo.lock", ".gitignore", "src/lib.rs"].map(|file| format!("examples/demo/{file}"))
    {
        project.write(&path, std::fs::read(repository(&path)).unwrap());
    }
    let project = project.committed();
    let answer = project.run(&["-C", "examples/demo", "fix", "--yes", "--", "cargo", "test"]).is("verified");
    assert!(answer.file("fix.patch").contains("+    if subtotal >= FREE_SHIPPING_FROM {"));
    assert!(said(&answer, "fix_summary").contains("Found by search"));
    assert!(
        said(&answer, "root_cause")
            .starts_with("a wrong comparison in `shipping` at examples/demo/src/lib.rs:21")
    );
    assert!(trials(&answer) <= 5, "{answer:?}");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn code_that_the_failing_test_does_not_run_comes_last() {
    let unrun = |indent: &str, line: &str| format!("{indent}{line}\n").repeat(30);
    let code =
        format!("def f(a):\r\n    if a is None:\n{}    return a - 7\n", unrun("        ", "a = a + a"));
    let in_python = python(&code, &[("f(20)", "27")]);
    let code = format!(
        "exports.f = (a) => {{\n  if (!a) {{\n{}  }}\n  return a - 7;\n}};\n",
        unrun("    ", "a = a + a;")
    );
    let test = "require('node:test')('f', () => require('node:assert').equal(require('./m').f(20), 27));\n";
    let in_node = Project::new(&[("m.js", &code), ("m.test.js", test)]);
    let test = "#[test]\nfn adds() {\n    assert_eq!(f(20, false), 27);\n}\n";
    let body = unrun("        ", "a = a + a;");
    let in_rust = rust(&format!(
        "pub fn f(mut a: u32, b: bool) -> u32 {{\n    if b {{\n{body}    }}\n    a - 7\n}}\n{test}"
    ));
    for (project, target) in [(in_python, UNITTEST), (in_node, "node --test"), (in_rust, "cargo test --lib")]
    {
        let answer = fix(&project, &["--suite", target], target).is("verified");
        assert!(said(&answer, "root_cause").contains("a + 7"), "{answer:?}");
        assert!(trials(&answer) <= 5, "{answer:?}");
    }
}

#[test]
fn an_edit_that_breaks_another_test_is_passed_over() {
    // `a + b` is tried first, and suits the failing test alone.
    let project =
        python("def f(a, b):\n    return a - b\n", &[("f(2, 2)", "4"), ("f(3, 0) * f(0, 3) <= 0", "True")]);
    let answer = fix(&project, &["--suite", UNITTEST], "python3 -m unittest test_m.M.test_0").is("verified");
    assert_eq!(answer.verdicts(), ["proven"]);
    assert_eq!(project.read("m.py"), "def f(a, b):\n    return a * b\n");
}

#[test]
fn two_faults_are_mended_one_checkpoint_at_a_time() {
    let project =
        python("def f():\n    return 4\n\n\ndef g():\n    return False\n", &[("f()", "5"), ("g()", "True")]);
    assert_eq!(fix(&project, &[], UNITTEST).is("verified").verdicts(), ["checkpoint", "proven"]);
    assert_eq!(project.read("m.py"), "def f():\n    return 5\n\n\ndef g():\n    return True\n");
}

#[test]
fn an_edit_that_never_ends_is_cut_short() {
    let code = "def f(n):\n    while n:\n        n -= 1\n    return 4\n";
    let project = python(code, &[("f(3)", "5")]);
    let answer = fix(&project, &[], UNITTEST).is("verified");
    assert!(answer.events().iter().any(|event| event["run"]["limit"] == "time"), "{answer:?}");
}

#[test]
fn a_name_that_the_error_complains_of_is_replaced() {
    let project = python("def f(price, count):\n    return price * n\n", &[("f(3, 5)", "15")]);
    fix(&project, &[], UNITTEST).is("verified");
    assert_eq!(project.read("m.py"), "def f(price, count):\n    return price * count\n");
}

#[test]
fn a_refused_edit_is_not_offered_again() {
    let project = python("def f(a, b):\n    return a - b\n", &[("f(2, 2)", "4")]);
    let reviewer =
        "if grep -q 'a + b' m.py; then echo 'REJECT: an area is a product'; exit 1; fi; echo APPROVE";
    let answer = fix(&project, &["--reviewer", reviewer, "--max-iterations", "1"], UNITTEST).is("exhausted");
    assert_eq!(answer.verdicts(), ["refused"]);
    let answer = project.run(&["resume", "--max-iterations", "2"]).is("verified");
    assert!(answer.file("fix.patch").contains("+    return a * b"));
}

#[test]
fn with_nothing_found_it_stalls_and_says_how_to_bring_an_agent() {
    // Only an edit to the test would make it pass.
    let project = python("def f():\n    return 7\n", &[("f()", "3 - 4")]);
    let before = project.read("test_m.py");
    let answer = fix(&project, &[], UNITTEST).is("stalled");
    let answer = answer.finds("unchanged", "`--agent claude`, `--model NAME` or `--repairer CMD`");
    assert_eq!(answer.verdicts(), ["unchanged", "unchanged"]);
    assert!(answer.events().iter().all(|event| event["purpose"] != "trial" || event["iteration"] != 2));
    assert!(trials(&answer) > 0);
    assert_eq!(project.read("test_m.py"), before);
}

#[test]
fn it_keeps_to_the_scope_and_the_budget() {
    let project = Project::calculator();
    project.write("loop.yaml", "protected_scope: [calc.py]\n");
    assert_eq!(trials(&fix(&project, &[], ADD_TEST).is("stalled")), 0);

    let project = python("def f(a):\n    return a * 2 + a * 3 + a * 4\n", &[("f(1)", "1000")]);
    project.write("loop.yaml", "budget: {max_gate_runs: 8}\n");
    let answer =
        fix(&project, &[], UNITTEST).is("exhausted").finds("unchanged", "all that the budget allows");
    assert!(trials(&answer) <= 5);
}

#[test]
fn a_script_of_checks_is_not_edited() {
    let check = "import sys\nfrom m import f\n\nif f() != 70:\n    sys.exit('wrong')\n";
    let project = Project::new(&[("m.py", "def f():\n    return 7\n"), ("check.py", check)]);
    fix(&project, &[], "python3 -B check.py").is("stalled");
}

#[test]
fn generate_needs_an_agent() {
    let project = Project::calculator();
    project.write("spec.md", "Add `triple`.\n");
    let answer = project.run(&["generate", "--yes", "--spec", "spec.md", "--", UNITTEST]);
    answer.is("invalid").finds("no-repairer", "--agent claude");
}

#[test]
fn rustcs_suggestions_are_applied() {
    let right = "\
pub fn count(words: &[String]) -> usize {
\tlet mut total = 0;
\tfor word in words {
\t\ttotal += size(word);
\t}
\ttotal
}

fn size(word: &str) -> usize {
\tlet seen: HashSet<char> = word.chars().collect();
\tseen.len()
}

#[test]
fn counts() {
\tassert_eq!(count(&[\"aab\".to_owned()]), 2);
}
";
    let wrong = right.replace("let mut", "let").replace("\ttotal\n", "\ttotla\n").replace("len()", "len();");
    let project = rust(&wrong.replace("collect();", "collect()"));
    let answer = fix(&project, &["--suite", "cargo test --lib"], "cargo test --lib").is("verified");
    assert!(said(&answer, "fix_summary").contains("own suggestion"), "{answer:?}");
    assert_eq!(project.read("src/lib.rs"), format!("use std::collections::HashSet;\n{right}"));
}

#[test]
fn tscs_suggestion_is_applied() {
    let code = "export function size(text: string): number {\n  return text.lenth;\n}\n";
    let config =
        r#"{"compilerOptions": {"noEmit": true, "lib": ["es5"], "types": [], "skipLibCheck": true}}"#;
    let project = Project::new(&[("a.ts", code), ("tsconfig.json", config)]);
    fix(&project, &[], "tsc").is("verified");
    assert_eq!(project.read("a.ts"), code.replace("lenth", "length"));
}

#[test]
fn pythons_suggestion_is_applied() {
    let project = Project::new(&[
        ("m.py", "def f(a):\n    return a.uppr()\n"),
        ("test_m.py", "from m import f\n\nassert f('a') == 'A'\n"),
    ]);
    fix(&project, &["--suite", "python3 -B test_m.py"], "python3 -B test_m.py").is("verified");
    assert_eq!(project.read("m.py"), "def f(a):\n    return a.upper()\n");
}

#[test]
fn a_linters_fix_mode_is_run_and_kept_from_the_tests() {
    let project =
        Project::new(&[("a.py", "import os\n\nX = 1\n"), ("Makefile", "lint:\n\truff check --no-cache\n")]);
    fix(&project, &[], "make lint").is("verified");
    assert_eq!(project.read("a.py").trim(), "X = 1");

    let project = Project::new(&[("test_a.py", "import os\n")]);
    fix(&project, &[], "ruff check --no-cache").is("stalled");

    let config = "module.exports = [{ rules: { 'prefer-const': 'error' } }];\n";
    let project = Project::new(&[("a.js", "let a = 1;\nconsole.log(a);\n"), ("eslint.config.cjs", config)]);
    fix(&project, &[], "eslint a.js").is("verified");
    assert_eq!(project.read("a.js"), "const a = 1;\nconsole.log(a);\n");

    let project = rust("pub fn none(items: &[u8]) -> bool {\n    return items.len() == 0;\n}\n");
    let clippy = "cargo clippy -- -D warnings";
    fix(&project, &["--suite", clippy], clippy).is("verified");
    assert_eq!(project.read("src/lib.rs"), "pub fn none(items: &[u8]) -> bool {\n    items.is_empty()\n}\n");
}

/// A project that is only in memory, whose one test passes once `calc.py` adds.
struct InMemory(BTreeMap<String, Entry>);

impl Workspace for InMemory {
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        Ok(self.0.get(path).cloned())
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        Ok(self.0.keys().cloned().collect())
    }
}

impl GateRunner for InMemory {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let edited = request.change.get("calc.py").and_then(|file| file.after.as_ref());
        let adds = edited.is_some_and(|entry| text(&entry.bytes).contains("return a + b"));
        let outcome = if adds { TestOutcome::Passed } else { TestOutcome::Failed };
        Ok(GateRun::with_tests("own", vec![TestResult::new("test_add", outcome)], ""))
    }
}

#[test]
fn it_needs_no_folder() {
    let project = Arc::new(InMemory([("calc.py".to_owned(), Entry::file(CALC))].into()));
    let mut request = Request::fix("", "check").approved();
    request.parts.workspace = Some(project.clone());
    request.parts.gates = Some(project);
    request.parts.store = Some(Arc::new(MemoryStore::default()));
    let result = Host::new().unwrap().run_blocking(request);
    assert_eq!(result.status, Status::Verified, "{result:#?}");
    assert!(result.root_cause.contains("`return a - b` should be `return a + b`"));
}
