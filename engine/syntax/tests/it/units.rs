//! Which edits trimming keeps or drops together.

use crate::support::{edit, units};

/// For each unit, the candidate's lines (from 1) at which its edits start.
fn starts(path: &str, before: &str, after: &str) -> Vec<Vec<usize>> {
    units(&edit(path, before, after))
        .iter()
        .map(|unit| unit.iter().map(|edit| edit.new.start + 1).collect())
        .collect()
}

#[test]
fn a_rename_around_the_fix_is_one_unit_and_the_fix_another() {
    let before =
        "def f(xs):\n    n = len(xs)\n    log(xs)\n    top = max(xs) - 1\n    log(top)\n    return top / n\n";
    let after = before.replace("n = ", "count = ").replace("/ n", "/ count").replace(" - 1", "");
    assert_eq!(starts("a.py", before, &after), [vec![2, 6], vec![4]]);
}

#[test]
fn a_rename_is_one_unit_across_files() {
    let mut change = edit("a.js", "function tidy() {}\n", "function clean() {}\n");
    change = change.then(&edit("b.js", "tidy();\n\nlet a = 1;\n", "clean();\n\nlet a = 2;\n"));
    let paths: Vec<Vec<String>> =
        units(&change).into_iter().map(|unit| unit.into_iter().map(|edit| edit.path).collect()).collect();
    assert_eq!(paths, [vec!["a.js", "b.js"], vec!["b.js"]]);
}

#[test]
fn a_refactor_in_the_function_of_the_fix_is_apart() {
    let before = "function f(a, b) {\n  const s = a + ':' + b;\n  log(s);\n  return a < b;\n}\n";
    let after = before.replace("a + ':' + b", "`${a}:${b}`").replace("a < b", "a <= b");
    assert_eq!(starts("a.ts", before, &after), [[2], [4]]);
}

#[test]
fn the_ends_of_a_new_block_stay_together() {
    let body = "    step();\n".repeat(10);
    let after = format!("fn f() {{\n    if ready {{\n{body}    }}\n}}\n");
    assert_eq!(starts("a.rs", &format!("fn f() {{\n{body}}}\n"), &after), [[2, 13]]);
}

#[test]
fn neighbours_that_bring_in_one_name_stay_together() {
    let after = "def f():\n    lock.acquire()\n    work()\n    lock.release()\n";
    assert_eq!(starts("a.py", "def f():\n    work()\n", after), [[2, 4]]);
}

#[test]
fn an_import_goes_with_its_only_user() {
    let before = "package a\n\nimport (\n\t\"os\"\n)\n\nfunc f() string {\n\treturn os.Args[0]\n}\n\nfunc g() int {\n\treturn 1\n}\n";
    let after = before
        .replace("\"os\"\n", "\"os\"\n\t\"strings\"\n")
        .replace("os.Args[0]", "strings.Clone(os.Args[0])")
        .replace("return 1", "return 2");
    assert_eq!(starts("a.go", before, &after), [vec![5, 9], vec![13]]);
}

#[test]
fn a_comment_goes_with_the_code_below_it() {
    let before = "def f():\n    return 1\n\n\ndef g():\n    return 1\n";
    let after = "def f():\n    return 2\n\n\n# Three now.\ndef g():\n    return 3\n";
    assert_eq!(starts("a.py", before, after), [vec![2], vec![5, 7]]);
}
