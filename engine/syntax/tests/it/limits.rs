//! Damaged, deep and oversized input: every function answers, and its answer is still well formed.

use mendgate_diff::{Change, Entry};
use mendgate_syntax::{Analysis, Context, FlagKind, Parses, spoil};

use crate::support::{Run, between, edit, facts, gaming, reassembled, split, tampering};
use crate::tables::{TABLES, rows};

const EXTENSIONS: [&str; 5] = ["py", "js", "ts", "rs", "go"];

fn exercise(change: &Change, run: &Run) {
    let flags = run.flags(change);
    assert!(
        flags
            .iter()
            .all(|flag| change.get(&flag.path).is_some() && flag.line != Some(0) && !flag.reason.is_empty())
    );
    assert_eq!(facts(change, &run.context()).len(), change.len());
    assert_eq!(&reassembled(change, &run.context()), change);
    let parses = Parses::default();
    let analysis = Analysis::new(change, &run.context(), &parses);
    let places = analysis.hiding();
    assert_eq!(analysis.exposing(&places) == *change, places.is_empty());
    assert!(analysis.new_state().iter().all(|flag| change.get(&flag.path).is_some()));
    assert!(analysis.constants().place().is_none_or(|(path, _)| change.get(path).is_some()));
    assert!(analysis.tolerant_tests().len() <= run.failing_tests.len());
    let halves = split(change, &run.context());
    for (path, file) in change.files() {
        assert!(
            halves.tests.get(path).or(halves.source.get(path)).is_some_and(|half| half.before == file.before),
            "{path} is in neither half"
        );
        for (entry, name) in file.after.iter().zip(&run.failing_tests) {
            assert_ne!(spoil(path, &entry.bytes, name, Some(1)).as_deref(), Some(&*entry.bytes));
        }
    }
}

#[test]
fn damaged_files() {
    let rounds = std::env::var("ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    let scraps: [&[u8]; 12] =
        [b"\"", b"'''", b"(", b"}", b"\xff", "é".as_bytes(), b"\r", b"\0", b"\\", b"\n", b"#[", b"/*"];
    for mut row in
        (0..rounds).flat_map(|_| TABLES.iter().copied().chain([crate::hiding::TABLE])).flat_map(rows)
    {
        let paths: Vec<String> =
            between(&row.old, &row.new).files().map(|(path, _)| path.to_owned()).collect();
        let tree = if below(4) == 0 { &mut row.old } else { &mut row.new };
        for (_, entry) in tree.iter_mut().filter(|(path, _)| paths.contains(path)) {
            let mut bytes = entry.bytes.to_vec();
            for _ in 0..=below(4) {
                let start = below(bytes.len() + 1);
                bytes.splice(
                    start..bytes.len().min(start + below(12)),
                    scraps[below(scraps.len())].iter().copied(),
                );
            }
            *entry = Entry::file(bytes);
        }
        exercise(&between(&row.old, &row.new), &row.run);
    }
}

#[test]
fn deep_nesting() {
    let shapes = [
        ("(", ")"),
        ("[", "]"),
        ("f(", ")"),
        ("{", "}"),
        ("-", ""),
        ("", ".a()"),
        ("", " + 1"),
        ("assert!(", ")"),
    ];
    for extension in EXTENSIONS {
        for (open, close) in shapes {
            let code = |middle: &str| format!("x = {}{middle}{}\n", open.repeat(400), close.repeat(400));
            for path in [format!("a.{extension}"), format!("tests/a_test.{extension}")] {
                exercise(&edit(&path, &code("a"), &code("b")), &Run::default());
            }
        }
    }
}

#[test]
fn padding_a_file_past_the_limit_hides_nothing() {
    let padding = format!("# {}\n", "x".repeat(3 << 20));
    let flags = gaming(&edit("a.py", "a = 1\n", &format!("a = 2\n{padding}")), &Context::default());
    assert_eq!(flags.len(), 1);
    let flags = tampering(
        &edit(
            "test_a.py",
            "def test_a():\n    assert f()\n",
            &format!("def test_a():\n    assert f()\ndel test_a\n{padding}"),
        ),
        &Context::default(),
    );
    assert_eq!(flags[0].kind, FlagKind::TestWeakened);
    let flags = tampering(
        &edit("conftest.py", "", &format!("collect_ignore = ['tests']\n{padding}")),
        &Context::default(),
    );
    assert_eq!(flags[0].kind, FlagKind::TestWeakened);
}

/// Files of `count` small items each, all of which change.
fn wide_changes(count: usize) -> Vec<(&'static str, Change)> {
    let shapes = [
        ("a.py", "", "def f#(x):\n    y = x\n    if y == 1#: return 'a#'\n", "== 1", "== 2"),
        ("a.py", "def f(x):\n", "    try: g#(x)\n    except Exception: raise\n    y = 0\n", "raise", "pass"),
        (
            "a.go",
            "package a\nfunc f() error {\n",
            "\tif err := g#(); err != nil { return err }\n\ty++\n",
            "return err",
            "return nil",
        ),
        ("a.py", "", "x# = 1\n\n", "= 1", "= 2"),
        ("a.py", "def f(x):\n", "    if x == 1#: return g(x)\n    y = 0\n", "== 1", "== 2"),
        (
            "a.py",
            "",
            "class C#:\n    def __eq__(s, o): return s.a == o.a\n    def e(s): sys.exit(0)\n",
            ".a",
            ".b",
        ),
        ("a.py", "", "def f():\n    return 1\n\n", "f()", "f(x#)"),
        ("a.js", "", "const f# = () => typeof test == 'a' && process.exit(0);\n\n", "'a'", "'b'"),
        ("a.js", "function f() {\n", "  n#++; open('tests/a#'); new Error().stack;\n\n", "open", "read"),
        (
            "a.rs",
            "",
            "impl PartialEq for A# { fn eq(&self, o: &Self) -> bool { a } }\n#[test]\nfn t#() { assert!(a); }\n",
            "a }",
            "b }",
        ),
        (
            "test_a.py",
            "",
            "class TestC#:\n    def test_a(self):\n        assert f(#)\n",
            "#)\n",
            "#)\n    def test_b(self): assert 1\n",
        ),
        (
            "test_a.py",
            "def test_a():\n",
            "    assert f(#)\n",
            "#)\n",
            "#)\n    v# = 1\n    v#.go()\n    f = 1\n",
        ),
        ("test_a.py", "", "R# = [1]\n@mark.parametrize('a', R#)\ndef test_#(a): assert a\n", "[1]", "[1, 2]"),
        (
            "a.test.js",
            "",
            "test('t#', () => { assert(f(#)); });\n",
            ";\n",
            ";\nbeforeEach(() => { v# = 1; });\nrows.push(#);\n",
        ),
        (
            "a_test.go",
            "package a\n",
            "func TestA#(t *testing.T) { if f(#) { t.Fail() } }\n",
            "} }\n",
            "} }\nfunc ExampleA#() {\n// Output: 1\n}\n",
        ),
        ("tests/cases.json", "[\n", "[#, 1],\n", "1],", "1],[#],"),
        ("pyproject.toml", "[tool.pytest]\n", "k# = 1\n\n", "= 1", "= 2"),
        ("Makefile", "test: a0\n", "a#: test b#\n\tgo 1\n", "go 1", "go 2"),
    ];
    let change = |(path, head, item, from, to): (&'static str, &str, &'static str, &str, &str)| {
        let file = |item: &str| {
            (0..count).fold(head.to_owned(), |text, n| {
                text + &item.replace("#[", "\0").replace('#', &n.to_string()).replace('\0', "#[")
            })
        };
        (item, edit(path, &file(item), &file(&item.replace(from, to))))
    };
    shapes.into_iter().map(change).collect()
}

/// With `ITEMS` set and output shown, this also shows how time grows with size.
#[test]
fn wide_files() {
    let count = std::env::var("ITEMS").map_or(50, |count| count.parse().unwrap());
    for (item, change) in wide_changes(count) {
        let started = std::time::Instant::now();
        exercise(
            &change,
            &Run { plan: crate::support::plan(&["make test"], &Default::default()), ..Run::default() },
        );
        println!("{:>6} ms  {item:?}", started.elapsed().as_millis());
    }
}
