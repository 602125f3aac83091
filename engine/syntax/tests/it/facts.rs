//! What policies are told about a change.

use mendgate_policy::{ChangedFile, Signature};
use mendgate_syntax::Context;

use crate::support::{edit, facts};

fn file(path: &str, before: &str, after: &str) -> ChangedFile {
    facts(&edit(path, before, after), &Context::default()).remove(0)
}

/// Each symbol as `kind name: before -> after`, where `+` marks a public signature and `?` an optional parameter.
fn symbols(path: &str, before: &str, after: &str) -> Vec<String> {
    let side = |signature: &Option<Signature>| {
        signature.as_ref().map_or("none".to_owned(), |signature| {
            let names: Vec<_> = signature
                .parameters
                .iter()
                .map(|one| format!("{}{}", one.name, if one.optional { "?" } else { "" }))
                .collect();
            format!("{}({})", if signature.public { "+" } else { "" }, names.join(" "))
        })
    };
    let all = file(path, before, after).symbols;
    all.iter()
        .map(|symbol| {
            format!("{} {}: {} -> {}", symbol.kind, symbol.name, side(&symbol.before), side(&symbol.after))
        })
        .collect()
}

#[test]
fn python_symbols() {
    let before = "class Desk:\n    def renew(self, a):\n        return 1\n    def same(self):\n        return 1\ndef gone(): pass\n";
    let after = "class Desk:\n    def renew(self, a, *, b=1):\n        return 1\n    def same(self):\n        return 2\n\ndef _new(x): pass\n";
    let expected =
        ["method Desk.renew: +(a) -> +(a b?)", "function gone: +() -> none", "function _new: none -> (x)"];
    assert_eq!(symbols("a.py", before, after), expected);
}

#[test]
fn javascript_symbols() {
    let before = "function a(x) {}\nconst b = (x) => x;\nmodule.exports = { a };\n";
    let after = "function a(w, x) {}\nconst b = (x, y = 1) => x;\nmodule.exports = { a };\n";
    assert_eq!(symbols("a.js", before, after), ["function a: +(x) -> +(w x)", "function b: (x) -> (x y?)"]);
    assert_eq!(
        symbols("a.js", before, &before.replace("{ a }", "{ b }")),
        ["function a: +(x) -> (x)", "function b: (x) -> +(x)"]
    );
}

#[test]
fn typescript_symbols() {
    let before = "export class A {\n  run(x: number) {}\n  private own(x: number) {}\n}\nexport interface B { a: string }\n";
    let after = before.replace("x: number", "x: number, y?: string").replace("a: string }", "a: number }");
    assert_eq!(
        symbols("a.ts", before, &after),
        ["method A.run: +(x) -> +(x y?)", "method A.own: (x) -> (x y?)", "field B.a: +() -> +()"]
    );
}

#[test]
fn rust_symbols() {
    let before = "pub struct A;\nimpl A {\n    pub fn f(&self, x: u8) {}\n    pub(crate) fn g(x: u8) {}\n}\npub enum E { One }\n";
    let after = before.replace("u8", "u16").replace("One", "One, Two") + "#[test]\nfn t() {}\n";
    assert_eq!(
        symbols("src/a.rs", before, &after),
        ["method A.f: +(x) -> +(x)", "method A.g: (x) -> (x)", "variant E.Two: none -> +()"]
    );
}

#[test]
fn go_symbols() {
    let before = "package a\nfunc (s *Shop) Buy(n int) {}\nfunc sell(n int) {}\n";
    assert_eq!(
        symbols("a.go", before, &before.replace("n int", "n, m int")),
        ["method Shop.Buy: +(n) -> +(n m)", "function sell: (n) -> (n m)"]
    );
}

#[test]
fn a_new_layout_or_value_is_no_change_of_signature() {
    assert!(
        symbols(
            "a.py",
            "LIMIT = 1\ndef f(a, b='x'): pass\n",
            "LIMIT = 2\ndef f(\n    a,\n    b=\"x\",\n): pass\n"
        )
        .is_empty()
    );
}

#[test]
fn hunks_know_their_scope_and_blank_comments() {
    let before = "fn f() {\n    a();\n}\n#[test]\nfn t() {\n    f();\n}\n";
    let facts =
        file("src/a.rs", before, &before.replace("a();", "b(); // DROP TABLE").replace("f();", "g();"));
    assert_eq!(
        (facts.status.as_str(), facts.role.as_str(), facts.language.as_deref()),
        ("modified", "source", Some("rust"))
    );
    let hunks: Vec<_> = facts
        .hunks
        .iter()
        .map(|hunk| (hunk.scope.as_str(), hunk.in_test, hunk.added[0].number, hunk.added[0].code.trim()))
        .collect();
    assert_eq!(hunks, [("f", false, 2, "b();"), ("t", true, 6, "g();")]);
    assert_eq!(file("a.sql", "", "SELECT '--'; -- DROP\n").hunks[0].added[0].code, "SELECT '--';");
}

#[test]
fn a_huge_file_is_cut_and_says_so() {
    let facts = file("a.txt", "", &"a line of text\n".repeat(60_000));
    assert_eq!(facts.extra[0].key, "truncated");
    assert!(facts.hunks[0].added.len() < 30_000);
}

#[test]
#[cfg(feature = "java")]
fn java_symbols() {
    let before =
        "public class A { public int n = 1; public void f(int a) {} public void f() {} void g() {} }";
    let after = "public class A { public long n = 1; public void f(final int a, String... b) {} public void f() {} \
                 public interface B { void h(); } }";
    let expected = [
        "class A.B: none -> +()",
        "method A.B.h: none -> +()",
        "method A.f: +(a) -> +(a b?)",
        "field A.n: +() -> +()",
        "method A.g: () -> none",
    ];
    assert_eq!(symbols("A.java", before, after), expected);
}
