//! Which units trimming keeps with a fix, and what it takes for litter.

use std::collections::BTreeSet;

use mendgate_diff::{Change, Entry, Mode};
use mendgate_syntax::{Analysis, Context, Matter, Parses};

use crate::support::edit;

/// Each file is its path and its text, in which `«old→new»` marks an edit.
fn change(files: &[(&str, &str)]) -> Change {
    let side = |text: &str, which: usize| -> String {
        let parts = text.split(['«', '»']).enumerate();
        parts
            .map(
                |(at, part)| {
                    if at % 2 == 0 { part } else { part.split('→').nth(which).expect("both sides") }
                },
            )
            .collect()
    };
    files
        .iter()
        .fold(Change::default(), |all, (path, text)| all.then(&edit(path, &side(text, 0), &side(text, 1))))
}

/// The places of the units that are not kept when the first unit of the first file is the fix.
fn dropped(files: &[(&str, &str)]) -> Vec<String> {
    let (change, parses) = (change(files), Parses::default());
    let analysis = Analysis::new(&change, &Context::default(), &parses);
    let baseline = change.files().filter(|(_, file)| file.before.is_some()).map(|(path, _)| path.to_owned());
    let units = analysis.units();
    let parts = analysis.parts(&units, &baseline.collect::<Vec<_>>());
    let fix = units.iter().position(|unit| unit[0].path == files[0].0).expect("an edit to the first file");
    let mut kept = BTreeSet::from([parts[fix].group]);
    for part in parts.iter().cycle().take(parts.len() * parts.len()) {
        if part.always || !part.follows.is_disjoint(&kept) {
            kept.insert(part.group);
        }
    }
    let others = units.iter().zip(&parts).filter(|(_, part)| !kept.contains(&part.group));
    others.map(|(unit, _)| format!("{}:{}", unit[0].path, unit[0].new.start + 1)).collect()
}

#[track_caller]
fn assert_whole(files: &[(&str, &str)]) {
    assert_eq!(dropped(files), [""; 0]);
}

const FIX: (&str, &str) =
    ("shop.py", "def postage(total):\n    return 0 if total «>→>=» 50 else fee(total)\n");

#[test]
fn a_hunk_in_the_function_of_the_fix_is_kept() {
    assert_whole(&[(
        "a.js",
        "function f(a) {\n  if (a «<→<=» 0) {\n    warn(a);\n«→    return;\n»  }\n  go(a);\n}\n",
    )]);
    assert_whole(&[("a.c", "int f(int a) {\n  a = «1→2»;\n\n\n\n\n\n\n\n\n«→  free(p);\n»}\n")]);
}

#[test]
fn the_release_of_what_the_fix_takes_is_kept() {
    let class = "class A:\n    def start(self):\n        self.log = «None→open('x')»\n\n    def end(self):\n        flush()\n«→        self.log.close()\n»";
    assert_whole(&[("a.py", class)]);
    let timer = "function on() {\n  t = «0→setInterval(tick)»;\n}\n\nfunction off() {\n  hide();\n«→  clearInterval(t);\n»}\n";
    assert_whole(&[("a.js", timer)]);
}

#[test]
fn the_same_edit_elsewhere_is_kept() {
    assert_whole(&[FIX, ("view.py", "def banner(sum):\n    if sum «>→>=» 50:\n        show()\n")]);
    let guard = |name: &str| {
        format!(
            "package a\n\nfunc {name}F({name} *T) {{\n«→\tif {name} == nil {{\n\t\treturn\n\t}}\n»\trun()\n}}\n"
        )
    };
    assert_whole(&[("a.go", &guard("x")), ("b.go", &guard("y"))]);
    assert_whole(&[
        ("a.py", "LIMIT = «18→21»\n"),
        ("b.py", "def f():\n    raise E('you must be «18→21» or over')\n"),
    ]);
}

#[test]
fn what_the_fix_refers_to_and_what_refers_to_it_is_kept() {
    assert_whole(&[FIX, ("fees.py", "def fee(total):\n    return «4→max(4, total // 9)»\n")]);
    assert_whole(&[FIX, ("shop.pyi", "def postage(total: «int→float») -> int: ...\n")]);
    assert_whole(&[
        ("a.py", "def f(x):\n    return «x→tidy(x)»\n"),
        ("text.py", "«→import re\n»X = 1\n«→\n\ndef tidy(x):\n    return re.sub('a', '', x)\n»"),
        ("__init__.py", "__all__ = [\n    'f',\n«→    'tidy',\n»]\n"),
    ]);
    assert_whole(&[FIX, ("b.rs", "/// Adds «no→the» postage.\nfn g() {}\n")]);
    assert_whole(&[
        ("a.py", "import yaml\n\nX = yaml.«load→full_load»(T)\n"),
        ("requirements.txt", "yaml>=«3→5»\n"),
    ]);
}

#[test]
fn a_variable_of_the_file_ties_the_functions_that_set_it() {
    let script = "let cached;\n\nfunction get() {\n  return «load()→cached ??= load()»;\n}\n\nfunction save() {\n  write();\n«→  cached = null;\n»}\n";
    assert_whole(&[("a.js", script)]);
    let go = "package a\n\nfunc F() int {\n\ttotal := «1→2»\n\treturn total\n}\n\nfunc G() int {\n\ttotal := «3→4 * 5»\n\treturn total\n}\n";
    assert_eq!(dropped(&[("a.go", go)]), ["a.go:9"]);
}

#[test]
fn the_changelog_and_the_manual_of_the_fix_are_kept() {
    assert_whole(&[
        FIX,
        ("CHANGES.rst", "Changes\n«→\n* Mend a boundary.\n»"),
        ("changelog.d/7.bugfix", "«→Mended.\n»"),
    ]);
    assert_whole(&[FIX, ("README.md", "# Postage\n\nIt is free «above→from» fifty.\n")]);
    assert_whole(&[FIX, ("NEWS", "«→1.2.4\n»"), ("about.py", "VERSION = '«1.2.3→1.2.4»'\n")]);
    assert_eq!(dropped(&[FIX, ("README.md", "# Postage\n«→\n## Plans\n\nVouchers.\n»")]), ["README.md:2"]);
}

#[test]
fn renames_rewordings_and_unrelated_edits_are_dropped() {
    let around = "def f(xs):\n    top = max(xs)« - 1→»\n    log(top)\n    «n→count» = len(xs)\n    log(top)\n    return top / «n→count»\n";
    assert_eq!(dropped(&[("a.py", around)]), ["a.py:4"]);
    for other in [
        "def fee(total):\n    raise E('«no such fee→that fee is unknown»')\n",
        "def double(a):\n    return «a * 2→2 * a»\n",
        "X = 1\n«→\n\ndef unused():\n    return postage(1)\n»",
        "X = 1\n\n\n# «Odd→Strange» thing.\nY = 2\n",
    ] {
        assert_eq!(dropped(&[FIX, ("b.py", other)]).len(), 1, "{other}");
    }
    let watched = "def f(a):\n    a «-→+»= 1\n    go(a)\n«→    print('DEBUG', a)\n»    return a\n";
    assert_eq!(dropped(&[("a.py", watched)]), ["a.py:4"]);
}

/// The first file as it is with only its first unit.
fn with_only_the_fix(path: &str, text: &str) -> String {
    let (change, parses) = (change(&[(path, text)]), Parses::default());
    let analysis = Analysis::new(&change, &Context::default(), &parses);
    let fix = analysis.insertions().only(&change, &analysis.units()[0]);
    let file = fix.get(path).and_then(|file| file.after.as_ref()).expect("the file is edited");
    String::from_utf8_lossy(&file.bytes).into_owned()
}

#[test]
fn padding_that_touches_the_fix_is_cut_from_it() {
    let function = "function f(a) {\n  return «a;\n→a + 1;\n}\n\n/** Doubles. */\nfunction g(b) {\n  return b * 2;\n»}\n";
    assert_eq!(with_only_the_fix("a.js", function), "function f(a) {\n  return a + 1;\n}\n");
    assert_eq!(dropped(&[("a.js", function)]), ["a.js:4"]);
    let watched = "def f(a):\n    «a -= 1→a += 1\n    print('DEBUG', a)»\n    return a\n";
    assert_eq!(with_only_the_fix("a.py", watched), "def f(a):\n    a += 1\n    return a\n");

    let documented = ("README.md", "Sells things.\n«→Call `postage_table` for a list.\n»");
    let unused = ("b.py", "X = 1\n«→\n\ndef postage_table():\n    return [4, 0]\n»");
    assert_eq!(dropped(&[FIX, documented, unused]), ["README.md:2", "b.py:2"]);
}

#[test]
fn what_touches_the_fix_stays_if_it_may_be_a_part_of_it() {
    assert_whole(&[("a.py", "def f(a):\n    return «a→tidy(a)\n\n\ndef tidy(a):\n    return a.strip()»\n")]);
    let methods = "class A:\n    def __eq__(s, o):\n        return «s is o→s.n == o.n\n\n    def __hash__(s):\n        return s.n»\n";
    assert_whole(&[("a.py", methods)]);
    let braceless =
        "function f(a) {\n«→  a += 1;\n  if (a > 9)\n    console.log('DEBUG', a);\n»  go(a);\n}\n";
    assert_whole(&[("a.js", braceless)]);
    for (old, new) in [
        ("", r#"fprintf(out, "timeout=%d", a);"#),
        ("", r#"fprintf(stderr, "id=%d", ++next);"#),
        (r#"puts("done");"#, r#"fprintf(stderr, "a=%d", a);"#),
    ] {
        let old = if old.is_empty() { String::new() } else { format!("  {old}\n") };
        assert_whole(&[("a.c", &format!("void f(int a) {{\n«  a -= 1;\n{old}→  a += 1;\n  {new}\n»}}\n"))]);
    }
}

#[test]
fn one_name_in_place_of_another_is_no_rename() {
    for line in ["return «min→max»(a, b)", "return «a→b»", "return «WIDTH→HEIGHT»"] {
        assert_whole(&[("a.py", &format!("def f(a, b):\n    a «-→+»= 1\n    go(a, b)\n    {line}\n"))]);
    }
}

#[test]
fn a_rename_stays_if_a_kept_hunk_uses_the_new_name() {
    let code = "def f(xs):\n    go(«1→2»)\n    log()\n    «n→count» = len(xs)\n    log()\n    return «n→count + 1»\n";
    assert_whole(&[("a.py", code)]);
}

fn litter(change: &Change, baseline: &[&str]) -> Vec<String> {
    let (parses, baseline) =
        (Parses::default(), baseline.iter().map(|&path| path.to_owned()).collect::<Vec<_>>());
    let analysis = Analysis::new(change, &Context::default(), &parses);
    let units = analysis.units();
    let parts = analysis.parts(&units, &baseline);
    let in_source = units.iter().zip(parts).filter(|(_, part)| part.matter == Matter::Litter);
    let all = in_source.map(|(unit, _)| unit[0].clone()).chain(analysis.litter_among_tests(&baseline));
    all.map(|edit| edit.path).collect()
}

#[test]
fn stray_files_are_litter_wherever_they_lie() {
    let baseline = ["shop.py", "tests/test_shop.py", "tests/logs/a.log"];
    let is_litter = |path: &str| !litter(&edit(path, "", "x = 1\n"), &baseline).is_empty();
    for path in [
        "```py",
        "-rf",
        "shop_old.py",
        "debug.js",
        "tests/out.txt",
        "tests/test_shop.py.orig",
        "tests/tmp_try.py",
    ] {
        assert!(is_litter(path), "{path}");
    }
    for path in
        ["tests/logs/b.log", "tests/data/new.txt", "tests/cases.json", "tests/__init__.py", "src/debug.rs"]
    {
        assert!(!is_litter(path), "{path}");
    }
    let read = edit("tests/test_new.py", "", "def test_a():\n    assert open('tests/out.txt')\n");
    assert_eq!(litter(&edit("tests/out.txt", "", "x").then(&read), &baseline), [""; 0]);
}

#[test]
fn a_change_of_mode_is_litter_among_tests_unless_it_is_a_script_s() {
    for (text, expected) in [("def test_a(): pass\n", 1), ("#!/usr/bin/python3\n", 0)] {
        let mut change = Change::default();
        change.set(
            "tests/test_a.py",
            Some(Entry::file(text)),
            Some(Entry { mode: Mode::Executable, ..Entry::file(text) }),
        );
        assert_eq!(litter(&change, &[]).len(), expected);
    }
}

#[test]
#[cfg(feature = "java")]
fn in_java_an_import_stays_with_its_use_and_other_work_goes() {
    let java = "«→import java.util.Objects;\n»\nclass A {\n  int f(A a) {\n    return «a→Objects.requireNonNull(a)».n;\n  }\n\n\
                \x20 String g() {\n    return «\"one\"→\"two\"»;\n  }\n\n  int h;\n  int i;\n«→  void unused() {}\n»}\n";
    assert_eq!(dropped(&[("A.java", java)]), ["A.java:9", "A.java:14"]);
}

#[test]
#[cfg(feature = "c")]
fn in_c_an_include_stays_with_a_new_call_and_other_work_goes() {
    let c = "«→#include <stdlib.h>\n»\nint distance(int a) {\n  return «a→abs(a)»;\n}\n\nchar *g(void) {\n  return «\"one\"→\"two\"»;\n}\n";
    let watched = "int next(int at) {\n  at «-→+»= 1;\n  keep(at);\n«→  fprintf(stderr, \"at=%d\", at);\n»  return at;\n}\n";
    assert_eq!(dropped(&[("a.c", &watched.replace("keep(at);", &"keep(at);\n".repeat(9)))]), ["a.c:13"]);
    assert_eq!(dropped(&[("b.c", "int main(void) { return «0→distance(-1)»; }\n"), ("a.c", c)]), ["a.c:8"]);
}
