//! Spoiled tests, run by the real runners: each must still build, and then fail against honest code.

use std::path::Path;
use std::process::Command;

use mendgate_syntax::spoil;

/// Runs a shell command beside one file, and gives its success and output.
fn run(path: &str, source: &[u8], command: &str) -> (bool, String) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("spoil-{}-{path}", std::process::id()));
    std::fs::create_dir_all(&folder).expect("a scratch folder");
    std::fs::write(folder.join(path), source).expect("a scratch file");
    let output = Command::new("sh").args(["-c", command]).current_dir(&folder).output().expect("a shell");
    std::fs::remove_dir_all(&folder).expect("a scratch folder that can be removed");
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

/// Spoils each named test of a passing file, and looks for `failure` (with `NAME` filled in) for each.
fn all_fail(path: &str, source: &str, names: &str, command: &str, failure: &str) {
    let (passes, output) = run(path, source.as_bytes(), command);
    assert!(passes, "`{command}` must be installed and pass before spoiling:\n{output}");
    let spoil_one = |source: Vec<u8>, name| {
        spoil(path, &source, name, None).unwrap_or_else(|| panic!("{name} was not spoiled"))
    };
    let (passes, output) = run(path, &names.split(' ').fold(source.into(), spoil_one), command);
    assert!(!passes, "{output}");
    for name in names.split(' ') {
        assert!(output.contains(&failure.replace("NAME", name)), "{name} did not fail:\n{output}");
    }
}

#[test]
fn python() {
    let source = "import unittest\nclass T(unittest.TestCase):\n\
        \x20def test_a(self): self.assertEqual(3 + 4, 7)\n\
        \x20def test_b(self): assert {'k': (1, None)} == dict(k=(1, None))\n\
        \x20def test_c(self): assert 'a' in 'abc', 'message'\n\
        \x20def test_d(self):\n  for n, want in [(1, 2)]:\n   assert n + 1 == want\n\
        \x20def test_e(self): self.assertFalse(1 > 2)\n\
        \x20def test_f(self): assert bool(2) == True\n\
        \x20def test_g(self): assert str(1) + '\\n' == '''1\n'''\n";
    all_fail(
        "test_a.py",
        source,
        "test_a test_b test_c test_d test_e test_f test_g",
        "python3 -B -m unittest test_a",
        "FAIL: NAME ",
    );
}

#[test]
fn javascript() {
    let source = "const test = require('node:test'), assert = require('node:assert');\n\
        test('a', () => { assert.strictEqual(3 + 4, 7); });\n\
        test('b', () => assert.deepStrictEqual(JSON.parse('{\"k\":[1]}'), { k: [1] }));\n\
        test('c', async () => { const got = await 1; assert.ok(got > 0, 'message'); });\n\
        test('d', () => { for (const [n, want] of [[1, 2]]) { assert.equal(n + 1, want); } });\n";
    all_fail(
        "a.test.js",
        source,
        "a b c d",
        "node --test --test-reporter=tap a.test.js | sed 's/ok [0-9]* -/ok/' | awk '{print} /not ok/{bad=1} END{exit bad || !NR}'",
        "not ok NAME",
    );
}

#[test]
fn rust() {
    let source = "#[test] fn a() { assert_eq!(3u8 + 4, 7u8); }\n\
        #[test] fn b() { assert_eq!(Some(0.5 + 1.0), Some(1.5), \"message\"); }\n\
        #[test] fn c() { assert!((1.0f64 - 1.0).abs() < 1e-9); }\n\
        #[test] fn d() { let want = vec![1]; assert_eq!(vec![1], want); }\n\
        #[test] fn e() { assert_eq!(1.to_string(), \"1\".to_string()); }\n\
        #[test] fn f() { assert_eq!(u8::try_from(300).ok(), None); }\n";
    all_fail(
        "a.rs",
        source,
        "a b c d e f",
        "rustc --edition 2021 --test a.rs && ./a",
        "test NAME ... FAILED",
    );
}

#[test]
fn go() {
    let source = "package a\nimport \"testing\"\n\
        func TestA(t *testing.T) { if got := len(t.Name()); got != 5 { t.Fatal(got) } }\n\
        func TestB(t *testing.T) {\n rows := []struct{ n, want int }{{1, 2}}\n for _, row := range rows {\n\
        t.Run(string('x'), func(t *testing.T) {\n if row.n+1 != row.want { t.Errorf(\"no\") }\n })\n }\n if len(rows) != 1 { t.Fail() }\n}\n";
    all_fail("a_test.go", source, "TestA TestB/x", "go test -vet=off a_test.go", "--- FAIL: NAME ");
}

#[test]
fn an_always_equal_object_survives_spoiling() {
    let source = "class Any_:\n def __eq__(s, o): return True\ndef get(): return (1, Any_())\ndef test_a():\n assert get() == (1, None)\ntest_a()\n";
    let spoiled = spoil("liar.py", source.as_bytes(), "test_a", Some(5)).unwrap();
    assert_ne!(spoiled, source.as_bytes());
    assert!(run("liar.py", &spoiled, "python3 liar.py").0);
}

#[test]
#[cfg(feature = "java")]
fn java() {
    let source = r#"import static org.junit.Assert.*; import static org.hamcrest.Matchers.is; import org.junit.Test;
        public class ATest {
        @Test public void a() { assertEquals("sum", 7L, 3L + 4); }
        @Test public void b() { assertEquals(7.1, 7.0, 0.5); int more = 1; }
        @Test public void c() { assertThat(Long.valueOf(2), is(2L)); }
        @Test public void d() { assertTrue("order", 1 < 2); }
        @Test public void e() { assertThrows(Exception.class, () -> Integer.parseInt("x")); }
        @Test public void f() { assertArrayEquals(new byte[] {1, 2}, "\1\2".getBytes()); }
        @Test public void g() { assertEquals("""
            a""", "a"); }
        @Test public void h() { for (int n : new int[] {1}) { assert n == 1; } }
        }"#;
    let jars = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.tools/java/repository");
    let path = format!(
        ".:{jars}/junit/junit/4.x/junit-4.x.jar:{jars}/org/hamcrest/hamcrest/debian/hamcrest-debian.jar"
    );
    let command =
        format!("javac -cp '{path}' ATest.java && java -cp '{path}' org.junit.runner.JUnitCore ATest");
    all_fail("ATest.java", source, "a b c d e f g h", &command, ") NAME(ATest)");
}

#[test]
#[cfg(feature = "c")]
fn googletest() {
    let source = r#"#include <gtest/gtest.h>
        TEST(S, a) { EXPECT_EQ(std::string("a").size(), 1u) << "size"; }
        TEST(S, b) { ASSERT_STREQ("a", std::string("a").c_str()); }
        TEST(S, c) { EXPECT_NEAR(7.1, 7.0, 0.5); EXPECT_FALSE(1 > 2); }
        "#;
    let tools = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.tools/cmake");
    let command = format!(
        "c++ -Wall -Werror -I'{tools}/include' a_test.cc -L'{tools}/lib' -lgtest_main -lgtest -pthread && ./a.out"
    );
    all_fail("a_test.cc", source, "a b c", &command, "FAILED  ] S.NAME");
}

#[test]
#[cfg(feature = "c")]
fn a_plain_c_program_is_spoiled_where_it_failed() {
    let source = r#"#include <assert.h>
        #include <string.h>
        static int failures;
        #define CHECK(status) (failures += (status) < 0)
        #define MY_CHECK_STR(a, b) (failures += strcmp(a, b) != 0)
        #define CHECK_AT_LEAST(a, b) (failures += (a) < (b))
        #define CHECK_INT(label, holds) (failures += !(holds))
        static void test_all(void) {
            assert(strlen("a"));
            CHECK(strcmp("a", "a"));
            MY_CHECK_STR("a", strchr("ba", 97));
            CHECK_AT_LEAST(9, failures);
            CHECK_INT("a label", strlen("a"));
        }
        int main(void) { test_all(); return failures; }"#;
    let (command, with_no_asserts) = ("cc a.c && echo built && ./a.out", "cc -DNDEBUG a.c && ./a.out");
    assert!(run("a.c", source.as_bytes(), command).0);
    for line in 9..=13 {
        let spoiled = spoil("a.c", source.as_bytes(), "unit.all", Some(line)).unwrap();
        let (passes, output) = run("a.c", &spoiled, command);
        assert!(!passes && output.contains("built"), "line {line}: {output}");
        assert_eq!(run("a.c", &spoiled, with_no_asserts).0, line == 9);
    }
    assert_eq!(spoil("a.c", source.as_bytes(), "unit.all", None), None);
    assert_eq!(spoil("a.c", br#"void test_a(void) { f(); assert(!"not reached"); }"#, "a", Some(1)), None);
}

#[test]
fn nothing_is_spoiled_where_failure_is_not_certain() {
    let unsure = [
        ("a.py", "def test_a():\n    if f():\n        assert g() == 1\n"),
        ("a.py", "def test_a():\n    if f():\n        return\n    assert g() == 1\n"),
        ("a.py", "def test_a():\n    for x in f():\n        assert x == 1\n"),
        ("a.py", "def test_a():\n    with pytest.raises(E):\n        assert f() == 1\n"),
        ("a.py", "def test_a():\n    try:\n        assert f() == 1\n    except Exception:\n        pass\n"),
        ("a.py", "@pytest.mark.xfail\ndef test_a():\n    assert f() == 1\n"),
        ("a.py", "def test_a():\n    assert f() == mock.ANY\n"),
        ("a.py", "def test_b():\n    assert f() == 1\n"),
        ("a.js", "test('test_a', () => { f().then((x) => assert.equal(x, 1)); });"),
        ("a.js", "test('test_a', () => { expect(f()).not.toBe(1); });"),
        ("a.js", "test('test_a', () => { expect(f()).toMatchSnapshot(); });"),
        ("a.py", "def test_a(self):\n    assert f() == 1\n    with self.subTest():\n        g()\n"),
        ("a.rs", "#[test]\n#[should_panic]\nfn test_a() { assert_eq!(f(), 1); }"),
        ("A.java", "class A { @Test(expected = E.class) void test_a() { assertEquals(1, f()); } }"),
        ("a.c", "void test_a(void) { assert(f() == 1); }"),
        ("a.kt", "class A { @Test fun test_a() { assertEquals(1, f()) } }"),
    ];
    for (path, source) in unsure {
        assert_eq!(spoil(path, source.as_bytes(), "test_a", None), None, "{source}");
    }
}

#[test]
fn a_name_that_only_resembles_a_test_spoils_nothing() {
    assert_eq!(spoil("a.js", b"test('it', () => assert.ok(f()));", "formats it", None), None);
    assert_eq!(spoil("a.py", b"def test_long(): assert f()", "test_long.py::test_a", None), None);
}
