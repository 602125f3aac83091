use super::{Program, Vocabulary};

fn variants(path: &str, text: &str) -> Vec<String> {
    let program = Program::parse(path, text.as_bytes()).unwrap();
    let mut vocabulary = Vocabulary::default();
    vocabulary.count(text);
    let all = (0..program.parts().len()).flat_map(|part| program.variants(part, &vocabulary));
    all.map(|edit| format!("{}{}{}", &text[..edit.range.start], edit.text, &text[edit.range.end..])).collect()
}

#[test]
fn each_mistake_has_the_edit_that_mends_it() {
    let python = "def f(a, b, items):\n    return @\n";
    let script = "function f(a, b, items) { return @; }";
    let rust = "fn f(a: u8, b: u8, items: &[u8]) -> u8 { @ }";
    let cases = [
        ("a.py", python, "a < b", "a <= b"),
        ("a.py", python, "0 < a < b", "0 < a <= b"),
        ("a.py", python, "a not in items", "a in items"),
        ("a.py", python, "a is not None", "a is None"),
        ("a.py", python, "a / b", "a // b"),
        ("a.py", python, "'x' - a", "'x' + a"),
        ("a.py", python, "not (a or b)", "(a or b)"),
        ("a.py", python, "a if b else 0", "a if not b else 0"),
        ("a.py", python, "(a * b) + 1", "(a * b)"),
        ("a.py", python, "range(len(items))", "range(len(items) - 1)"),
        ("a.py", python, "items[0]", "items[-1]"),
        ("a.py", python, "g(b, a, key=1)", "g(a, b, key=1)"),
        ("a.py", python, "min(a, b)", "max(a, b)"),
        ("a.py", python, "a + a", "a + b"),
        ("a.py", python, "itmes", "items"),
        ("a.py", python, "'no itms'", "'no items'"),
        ("a.js", script, "a === b", "a !== b"),
        ("a.js", script, "a == b", "a != b"),
        ("a.js", script, "a < b", "a === b"),
        ("a.ts", script, "a || b", "a ?? b"),
        ("a.ts", script, "a && b", "a && !b"),
        ("a.js", script, "items.slice(a)", "items.slice(a + 1)"),
        ("a.js", script, "true", "false"),
        #[cfg(feature = "java")]
        ("A.java", "class A { int f(int a, int b) { return @; } }", "Math.min(a, b)", "Math.max(a, b)"),
        #[cfg(feature = "java")]
        ("A.java", "class A { int f(int a, int b) { return @; } }", "this.g(b, a) + 1L", "this.g(a, b) + 1L"),
        #[cfg(feature = "java")]
        ("A.java", "class A { int f(List<A> a) { return @; } }", "g(a.size())", "g(a.size() - 1)"),
        ("a.rs", rust, "(a..b).sum()", "(a..=b).sum()"),
        ("a.rs", rust, "a & 0x0F_u8", "a & 0x10_u8"),
        ("a.rs", rust, "b - a", "a - b"),
        ("a.rs", rust, "format!(\"{}\", a - 2)", "format!(\"{}\", a + 2)"),
        ("a.rs", rust, "false", "true"),
    ];
    for (path, frame, wrong, right) in cases {
        for (start, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
            let [wrong, right] = [wrong, right]
                .map(|code| format!("{start}{}", frame.replace('@', code).replace('\n', newline)));
            let found = variants(path, &wrong);
            assert!(found.contains(&right), "{right:?} is not among {found:#?}");
            assert!(!found.contains(&wrong), "{wrong:?} is its own variant");
        }
    }
}

#[test]
fn tests_assertions_and_comments_have_no_edits() {
    let files = [
        ("a.py", "def test_sum():\n    x = 1 + 2\n"),
        ("a.py", "def f(a):\n    \"\"\">>> f(1 + 2)\"\"\"\n    assert a > 0  # 1 < 2\n"),
        ("a.js", "describe('f', () => { const n = 1 + 2; it('adds', () => n < 3); });"),
        ("a.rs", "#[cfg(test)]\nmod tests { fn helper() -> u8 { 1 + 2 } }"),
        ("a.ts", "if (import.meta.vitest) { const n = 1 + 2; }"),
        ("a.rs", "fn f(a: u8) { debug_assert!(a > 0); }"),
    ];
    for (path, text) in files {
        assert_eq!(variants(path, text), [""; 0], "{text}");
    }
}

#[test]
fn an_edit_knows_the_mark_that_shows_whether_it_ran() {
    let text = "def f(a):\n    if a: return 7\n    return 9\n";
    let program = Program::parse("a.py", text.as_bytes()).unwrap();
    let traced = String::from_utf8(program.traced(text.as_bytes(), "m")).unwrap();
    let edits = program.variants(program.part_at(2), &Vocabulary::default());
    for (edit, statement) in [("8", "; return 7"), ("10", "\n    return 9")] {
        let mark = edits.iter().find(|variant| variant.text == edit).unwrap().mark.unwrap();
        assert!(traced.contains(&format!("b'm{mark};\\n')){statement}")), "{traced}");
    }
}
