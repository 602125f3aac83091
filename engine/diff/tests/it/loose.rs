//! Patches that git would refuse, and whose meaning is still plain.

use crate::support::{patched, tree};

const OLD: &str = "def add(a, b):\n    return a - b\n\n\ndef neg(a):\n    return a\n";
const NEW: &str = "def add(a, b):\n    return a + b\n\n\ndef neg(a):\n    return -a\n";
const HEAD: &str = "--- a/m.py\n+++ b/m.py\n";
const FIRST: &str = " def add(a, b):\n-    return a - b\n+    return a + b\n \n";
const SECOND: &str = " def neg(a):\n-    return a\n+    return -a\n";

#[track_caller]
fn check(old: &str, patch: impl AsRef<[u8]>, new: &str) {
    assert_eq!(patched(&tree(&[("m.py", old)]), patch), Ok(tree(&[("m.py", new)])));
}

fn clean() -> String {
    format!("diff --git a/m.py b/m.py\n{HEAD}@@ -1,3 +1,3 @@\n{FIRST}@@ -5,2 +5,2 @@\n{SECOND}")
}

#[test]
fn counts_and_line_numbers_may_be_wrong_or_missing() {
    for (first, second) in [
        ("@@ -1,9 +1,9 @@", "@@ -5,7 +5,8 @@"),
        ("@@ -1 +1 @@", "@@ -5,1 +5,1 @@ def neg"),
        ("@@ -40,3 +40,3 @@", "@@ -2,2 +2,2 @@"),
        ("@@", "@@ ... @@"),
        ("@@ -99999999999999999999999,3 +1,3 @@", "@@ -0,0 +0,0 @@"),
    ] {
        check(OLD, format!("{HEAD}{first}\n{FIRST}{second}\n{SECOND}"), NEW);
        check(OLD, format!("{HEAD}{second}\n{SECOND}{first}\n{FIRST}"), NEW);
    }
}

#[test]
fn too_large_a_count_does_not_swallow_the_next_file() {
    let patch = "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n-1\n+2\n--- a/y\n+++ b/y\n@@ -1 +1 @@\n-3\n+4\n";
    assert_eq!(patched(&tree(&[("x", "1\n"), ("y", "3\n")]), patch), Ok(tree(&[("x", "2\n"), ("y", "4\n")])));
}

#[test]
fn prose_and_fences_are_passed_over() {
    check(OLD, format!("Here is the fix:\n\n```diff\n{}```\n\n- it adds\n+ and negates\n", clean()), NEW);
    check(OLD, format!("{}\nThis should do it:\n- it adds\n", clean()), NEW);
    check(OLD, format!("```\n{HEAD}@@ -1 +1 @@\n{FIRST}```\nAnd:\n```\n@@ -5 +5 @@\n{SECOND}```"), NEW);
    let indented: String = clean().lines().map(|line| format!("    {line}\n")).collect();
    check(OLD, format!("1. Apply:\n\n{indented}"), NEW);
}

#[test]
fn blanks_may_be_stripped_or_added() {
    check(OLD, clean().replace("\n \n", "\n\n"), NEW);
    check(OLD, clean().trim_end(), NEW);
    check(OLD, clean() + "\n\n", NEW);
    check(&OLD.replace("b):", "b):  "), clean(), &NEW.replace("b):", "b):  "));
    check(
        OLD,
        clean().replace("m.py\n+++ b/m.py", "m.py  2024-05-06 07:08:09\n+++ b/m.py  2024-05-06 07:08:10"),
        NEW,
    );
}

#[test]
fn lines_past_the_counts_are_part_of_the_hunk_if_the_file_has_them() {
    // The context tells which `x` is meant, since the line number is wrong.
    check("1\nx\n2\n3\nx\n4\n", format!("{HEAD}@@ -1 +1 @@\n-x\n+y\n 4\n"), "1\nx\n2\n3\ny\n4\n");
    check("a\n b\n--\nc\n", format!("{HEAD}@@ -1 +1 @@\n-a\n+A\n- b\n---\n"), "A\nc\n");
    check("a\nb\n", format!("{HEAD}@@ -1 +1 @@\n-a\n+A\n+more\n"), "A\nmore\nb\n");
}

#[test]
fn any_encoding_and_line_end_gives_the_same_result() {
    for text in [clean(), clean().replace('\n', "\r\n")] {
        let wide = |mark: &str, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
            format!("{mark}{text}").encode_utf16().flat_map(order).collect()
        };
        let marked = format!("\u{feff}{text}").into_bytes();
        let (little, big) = (u16::to_le_bytes, u16::to_be_bytes);
        for patch in [
            text.clone().into_bytes(),
            marked,
            wide("\u{feff}", little),
            wide("\u{feff}", big),
            wide("", little),
        ] {
            check(OLD, &patch, NEW);
            check(&OLD.replace('\n', "\r\n"), &patch, &NEW.replace('\n', "\r\n"));
        }
    }
}

#[test]
fn a_files_mark_and_missing_last_newline_need_not_be_shown() {
    check("\u{feff}a\nb\n", format!("{HEAD}@@ -1,2 +1,2 @@\n-a\n+c\n b\n"), "\u{feff}c\nb\n");
    check("\u{feff}a\n", format!("{HEAD}@@ -1 +1,2 @@\n+c\n a\n"), "\u{feff}c\na\n");
    check("a\nb", format!("{HEAD}@@ -1,2 +1,3 @@\n a\n b\n+c\n"), "a\nb\nc\n");
    check("a\nb", format!("{HEAD}@@ -1,2 +1,2 @@\n-a\n+c\n b\n"), "c\nb");
}

#[test]
fn a_repeated_passage_is_patched_nearest_its_line_number() {
    check("x\n1\nx\n2\n3\n4\nx\n", format!("{HEAD}@@ -6 +6 @@\n-x\n+y\n"), "x\n1\nx\n2\n3\n4\ny\n");
}

#[test]
fn two_files_swap_names() {
    let rename = |from, to| format!("diff --git a/{from} b/{to}\nrename from {from}\nrename to {to}\n");
    let swapped = patched(&tree(&[("x", "1"), ("y", "2")]), rename("x", "y") + &rename("y", "x"));
    assert_eq!(swapped, Ok(tree(&[("x", "2"), ("y", "1")])));
}
