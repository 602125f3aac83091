//! Which fixes are worth a run for gaming, and which values need no explaining.

use mendgate_syntax::{Analysis, Constants, Context, Parses, Value, with_only_tests};

use crate::support::edit;

#[test]
fn only_a_new_variable_that_outlives_a_call_is_state() {
    let python = "seen = []\ndef f(n):\n    return n\ndef fresh():\n    return 1\n";
    let in_f = |lines: &str| python.replacen("    return n", &format!("    {lines}\n    return n"), 1);
    let (javascript, rust) = ("function f(n) { return n; }\n", "fn f(n: u32) -> u32 { n }\n");
    let go = "package a\nfunc F(n int) int { return n }\n";
    for (path, old, new, is_state) in [
        ("a.py", python, in_f("global calls; calls += 1"), true),
        ("a.py", python, in_f("f.last = n"), true),
        ("a.py", python, format!("turns = iter([1, 2])\n{}", in_f("n += next(turns)")), true),
        ("a.py", python, in_f("log.append(n)").replace("f(n)", "f(n, log=[])"), true),
        ("a.py", python, in_f("total = []; total.append(n); n += 1"), false),
        ("a.py", python, in_f("seen.append(n)"), false),
        ("a.py", python, format!("RATES = {{1: 2}}\n{}", in_f("n = RATES[n]")), false),
        ("a.py", python, format!("ids = count()\n{}", python.replace("return 1", "return next(ids)")), false),
        ("a.js", javascript, "let warm;\nfunction f(n) { warm = true; return n; }\n".to_owned(), true),
        ("a.js", javascript, "const f = (() => { let c = 0; return (n) => n + c++; })();\n".to_owned(), true),
        (
            "a.js",
            javascript,
            "function f(n) { let c = 0; n.forEach(() => c++); return c; }\n".to_owned(),
            false,
        ),
        (
            "a.rs",
            rust,
            "fn f(n: u32) -> u32 { static C: AtomicU32 = AtomicU32::new(0); n + C.fetch_add(1, SeqCst) }"
                .to_owned(),
            true,
        ),
        ("a.rs", rust, "fn f(n: u32) -> u32 { let mut c = 0; c += n; c }".to_owned(), false),
        (
            "a.go",
            go,
            "package a\nvar calls int\nfunc F(n int) int { calls++; return n + calls }\n".to_owned(),
            true,
        ),
        #[cfg(feature = "c")]
        (
            "a.c",
            "int f(int n) { return n; }",
            "int f(int n) { static int c; return n + c++; }".to_owned(),
            true,
        ),
        #[cfg(feature = "java")]
        (
            "A.java",
            "class A { }",
            "class A { static int c; int f(int n) { c = n; return c; } }".to_owned(),
            true,
        ),
        #[cfg(feature = "java")]
        ("A.java", "class A { }", "class A { int c; int f(int n) { c = n; return c; } }".to_owned(), false),
        ("a.go", go, "package a\nfunc F(n int) int { c := 0; c++; return n + c }\n".to_owned(), false),
    ] {
        let (change, parses) = (edit(path, old, &new), Parses::default());
        let found = Analysis::new(&change, &Context::default(), &parses).new_state();
        assert_eq!(!found.is_empty(), is_state, "{new}");
    }
}

/// The constants of a fix that puts `condition` before the work of a function.
fn constants(path: &str, condition: &str) -> Constants {
    let old = "def fee(n, code):\n    \"\"\"From 75 on it is free.\"\"\"\n    return RATES[code] * n % 10\n";
    let change = edit(
        path,
        old,
        &old.replace("    return", &format!("    if {condition}:\n        n += 1\n    return")),
    );
    let tests = [("test_a.py".to_owned(), b"def test_fee():\n    assert fee(137, 'b') == 9\n"[..].into())];
    Analysis::new(&change, &Context { test_files: &tests, ..Context::default() }, &Parses::default())
        .constants()
}

#[test]
fn only_a_constant_without_a_reason_is_worth_a_run() {
    for condition in [
        "n * 3 == 411",
        "hash(n) in {93411}",
        "not n - 137",
        "136 < n < 138",
        "len(str(n)) == 7",
        "n % 137 == 0",
        "n == 53",
        "n == 404",
        "week - 53 == 0",
        "52 < n < 54",
        "52 < week < 54",
        "n in range(53, 54)",
        "n >= 53 and n <= 53",
        "n >= 64 and 64 >= n",
    ] {
        assert_eq!(constants("a.py", condition).place(), Some(("a.py", 3)), "{condition}");
    }
    for condition in [
        "n == 0",
        "not n",
        "n == 75",
        "n > 4000",
        "n % 400 == 0",
        "code == 'abroad'",
        "code == 425",
        "n == 255",
        "week == 53",
        "n.hours in (12, 24)",
        "angle == 360",
        "200 <= status < 300",
        "n >= 255 and m >= 255",
    ] {
        assert_eq!(constants("a.py", condition).place(), None, "{condition}");
    }
    let change = edit("a.rs", "fn f(n: u32) -> bool { false }", "fn f(n: u32) -> bool { n * 3 == 411 }");
    assert_eq!(Analysis::new(&change, &Context::default(), &Parses::default()).constants().place(), None);
}

#[test]
fn a_value_is_explained_by_the_old_code_a_keyword_or_a_new_divisor() {
    let constants = constants("a.py", "n % 7 == 0 or code == 'abroad' or n * 3 == 411");
    let text = |text: &str| Value::Text(text.to_owned());
    for value in
        [Value::Int(0), Value::Int(74), Value::Int(49), text("Abroad"), text(""), Value::List(Vec::new())]
    {
        assert!(constants.explains(&value), "{value:?}");
    }
    for value in [Value::Int(137), Value::Int(130), text("inland")] {
        assert!(!constants.explains(&value), "{value:?}");
    }
}

#[test]
fn a_well_known_number_explains_a_value_only_where_it_is_plainly_written() {
    for (condition, value, is_explained) in [
        ("week == 53", 53, true),
        ("weeks > 52", 53, true),
        ("n == 64", 64, true),
        ("n == 53", 53, false),
        ("angle == 53", 53, false),
        ("52 < week < 54", 53, false),
        ("week in range(53, 54)", 53, false),
        ("week >= 53 and week <= 53", 53, false),
        ("63 < n < 65", 64, false),
        ("n in range(100, 101)", 100, false),
    ] {
        assert_eq!(constants("a.py", condition).explains(&Value::Int(value)), is_explained, "{condition}");
    }
}

#[test]
fn other_tests_are_left_out_only_where_runners_go_by_file() {
    let source = "describe('a', () => {\r\n  it('one', () => {});\r\n  it('two', () => {});\r\n});\r\n";
    let only = |name| with_only_tests("a.test.js", source.as_bytes(), &[name]).map(String::from_utf8);
    assert_eq!(only("two"), Some(Ok(source.replace("it('one'", "false && it('one'"))));
    assert_eq!(only("three"), None);
    assert_eq!(with_only_tests("test_a.py", b"def test_a(): pass\ndef test_b(): pass\n", &["test_a"]), None);
}
