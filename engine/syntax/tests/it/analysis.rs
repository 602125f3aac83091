//! What `Analysis` adds to the rules: one parse a version, layout, and what added lines import and set.

use mendgate_diff::{Change, Entry, Mode};
use mendgate_syntax::{Analysis, Context, Parses, Role, loaded_with_test, name_shows_tests, skips_that_name};

use crate::support::edit;

fn ask_everything(change: &Change, context: &Context, parses: &Parses) {
    let analysis = Analysis::new(change, context, parses);
    assert_eq!(analysis.role("test_calc.py"), Some(Role::Test));
    assert_eq!(analysis.split().tests.len(), 1);
    assert_eq!(analysis.tampering(), []);
    assert_eq!(analysis.gaming(), []);
    assert_eq!(analysis.facts().len(), 2);
    assert_eq!(analysis.units().len(), 1);
    assert!(!analysis.tests_change_only_layout());
}

#[test]
fn each_version_of_a_file_is_parsed_once() {
    let test = "def test_add():\n    assert add(2, 3) == 5\n";
    let change = edit("calc.py", "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n")
        .then(&edit("test_calc.py", test, &format!("{test}    assert add(0, 0) == 0\n")));
    let test_files = [("test_calc.py", test), ("conftest.py", "import calc\n")]
        .map(|(path, text)| (path.to_owned(), Entry::file(text).bytes));
    let context = Context { test_files: &test_files, ..Context::default() };
    let parses = Parses::default();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| ask_everything(&change, &context, &parses));
        }
    });
    // Two sides of two files, and conftest.py.
    assert_eq!(parses.count(), 5);
}

#[test]
fn units_leave_out_inline_tests_and_apply_on_top_of_them() {
    let before = "fn f() -> u8 {\n    1\n}\n";
    let after = "fn f() -> u8 {\n    2\n}\n\n#[test]\nfn t() {\n    assert_eq!(f(), 2);\n}\n";
    let change = edit("src/lib.rs", before, after);
    let parses = Parses::default();
    let analysis = Analysis::new(&change, &Context::default(), &parses);
    let units = analysis.units();
    assert_eq!(units.concat().iter().map(|edit| edit.new.start).collect::<Vec<_>>(), [1]);
    assert_eq!(analysis.split().tests.then(&analysis.source_on_tests().only(&units[0])), change);
}

fn is_layout(change: &Change) -> bool {
    Analysis::new(change, &Context::default(), &Parses::default()).tests_change_only_layout()
}

#[test]
fn what_a_formatter_does_is_layout() {
    let cases = [
        ("test_a.py", "x = f('a',b) #why\n", "x = f(\n    \"a\",\n    b,\n)  # why\n"),
        (
            "test_a.py",
            "def f():\n  ''' Doc. '''\n  return (1)\n",
            "def f():\n    \"\"\"Doc.\"\"\"\n    return 1\n",
        ),
        (
            "test_a.py",
            "def f():\n  '''\n  >>> f()\n  1\n  '''\n",
            "def f():\r\n    '''\r\n    >>> f()\r\n    1\r\n    '''\r\n",
        ),
        (
            "a.test.js",
            "{\n/*\n * a\n */\nf(x => 'a') // b \n}",
            "{\n  /*\n   * a\n   */\n  f((x) => \"a\"); // b\n}\n",
        ),
        ("tests/a.rs", "// a\nfn f(){g(1,2)}", "// a\nfn f() {\n    g(1, 2)\n}\n"),
    ];
    for (path, before, after) in cases {
        assert!(is_layout(&edit(path, before, after)), "{after}");
    }
}

#[test]
fn comments_docstrings_and_modes_are_not_layout() {
    let cases = [
        ("test_a.py", "'''\n>>> add(2, 3)\n5\n'''\n", "'''\n>>> add(2, 3)\n-1\n'''\n"),
        ("test_a.py", "'''\n>>> pad()\n'a  b'\n'''\n", "'''\n>>> pad()\n'a b'\n'''\n"),
        ("test_a.py", "'''\n>>> f()\n1\n'''\nimport a\n", "import a\n'''\n>>> f()\n1\n'''\n"),
        ("test_a.py", "import a\n", "import a  # noqa\n"),
        ("a_test.go", "// go:build never\n\npackage a\n", "//go:build never\n\npackage a\n"),
        ("a.test.js", "// a\nf();\n", "// @jest-environment node\nf();\n"),
        ("tests/a.rs", "", "\n"),
        ("tests/a.txt", "a\n", "a \n"),
    ];
    for (path, before, after) in cases {
        assert!(!is_layout(&edit(path, before, after)), "{after}");
    }
    let mut change = Change::default();
    let script = Entry::file("f()\n");
    change.set("test_a.py", Some(script.clone()), Some(Entry { mode: Mode::Symlink, ..script }));
    assert!(!is_layout(&change));
}

#[test]
fn added_lines_name_the_files_that_they_may_import() {
    let change = edit("app/a.py", "", "from pkg import local\n")
        .then(&edit("web/b.js", "let c;\n", "let c;\nconst d = require('../gen/d');\n"))
        .then(&edit("pkg.py", "", "x = 1\n"));
    let paths = Analysis::new(&change, &Context::default(), &Parses::default()).possible_imports("");
    for path in ["pkg/local.py", "app/pkg/__init__.py", "gen/d.js", "gen/d/index.ts"] {
        assert!(paths.contains(path), "{path}");
    }
    assert!(!paths.contains("pkg.py") && !paths.contains("web/c.js"));
}

#[test]
fn a_skip_can_name_a_constant_that_the_source_sets() {
    let change = edit("a.py", "", "READY: bool = False\ndef f(x=1):\n    local = 2\n").then(&edit(
        "test_b.py",
        "",
        "OWN = 1\n",
    ));
    let constants = Analysis::new(&change, &Context::default(), &Parses::default()).constants_set();
    let test = b"from a import READY\n@skipif(not READY)\n@skipif(local or OWN or x)\n";
    assert_eq!(skips_that_name(test, &constants), [(2, "READY".to_owned())]);
}

#[test]
fn a_path_shows_what_a_runner_does_with_it() {
    assert_eq!(loaded_with_test("a/b/test_c.py"), ["conftest.py", "a/conftest.py", "a/b/conftest.py"]);
    assert_eq!(loaded_with_test("a/b.test.js"), [""; 0]);
    assert!(name_shows_tests("a/test_b.py"));
    assert!(!["test_a/b.py", "tests/test_a.rs", "test_a.txt"].into_iter().any(name_shows_tests));
}
