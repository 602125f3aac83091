use mendgate_diff::{Entry, MAX_PATCH_BYTES, Mode, Patch, PatchError};

use crate::support::{patched, tree};

#[track_caller]
fn refused(patch: impl AsRef<[u8]>, why: &str) {
    let mut files = tree(&[("m.py", "a\nb\nc\nb\n"), ("src/x", "x\n")]);
    files.insert("out".into(), Entry { bytes: b"../elsewhere"[..].into(), mode: Mode::Symlink });
    let message = patched(&files, patch).expect_err(why).to_string();
    assert!(message.contains(why), "{message}");
}

fn adding(path: &str) -> String {
    format!("--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n")
}

const HEAD: &str = "--- a/m.py\n+++ b/m.py\n";

#[test]
fn a_hunk_that_does_not_fit_is_named() {
    let first = format!("{HEAD}@@ -1 +1 @@\n-a\n+A\n");
    refused(
        format!("{first}@@ -3 +3 @@\n-z\n+Z\n"),
        "hunk 2 of `m.py` (line 6 of the patch) does not apply: the file has no line \"z\"",
    );
    refused(format!("{HEAD}@@ -1,2 +1 @@\n a\n-c\n"), "it expects \"c\" at line 2, which is \"b\"");
    refused(format!("{first}@@ -1 +1 @@\n-a\n+B\n"), "it overlaps an earlier hunk");
    refused(format!("{HEAD}@@\n-b\n+B\n"), "fits at both line 2 and line 4");
    refused(format!("{HEAD}@@ -9,0 +10 @@\n+z\n"), "its line number is not in the file");
    refused(first.replace("m.py", "n.py"), "`n.py`: there is no such file");
    refused(adding("b/m.py"), "already there");
    refused("--- a/m.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "has lines that the patch does not");
}

#[test]
fn a_path_may_not_leave_the_project() {
    for (path, why) in [
        ("../x", "through `..`"),
        ("src/../../x", "through `..`"),
        ("..\\x", "through `..`"),
        ("/abs/x", "absolute"),
        (".git/hooks/pre-commit", "inside `.git`"),
        ("sub/.GIT/config", "inside `.git`"),
        (".mendgate/x", "inside `.mendgate`"),
        ("out/x", "`out` is a link"),
        ("m.py/x", "`m.py` is a file"),
    ] {
        refused(adding(path), why);
        refused(adding(&format!("b/{path}")), why);
        refused(format!("diff --git a/{path} b/{path}\nnew file mode 100644\n"), why);
        refused(format!("diff --git a/ok b/ok\nnew file mode 100644\n{}", adding(&format!("b/{path}"))), why);
        refused(format!("diff --git a/src/x b/{path}\nrename from src/x\nrename to {path}\n"), why);
    }
    refused(adding("\"b/\\056\\056/x\""), "through `..`");
    refused("diff --git a/y b/z\ncopy from ../y\ncopy to z\n", "through `..`");
    let link = format!("diff --git a/l b/l\nnew file mode 120000\n{}", adding("b/l"));
    refused(format!("{link}{}", adding("b/l/x")), "`l` is a link");
    refused(format!("{}{link}", adding("b/l/x")), "`l` is a link");
}

#[test]
fn no_edit_is_dropped_in_silence() {
    refused(
        format!("{HEAD}@@ -1,3 +1,3 @@\n-a\n+A\nb\n-c\n+C\n"),
        "line 6 of the patch: a line in a hunk must start",
    );
    refused(format!("{HEAD}@@ -1 +1 @@\n-a\n+A\n z\n+new\n"), "the file has no line \"z\"");
    refused(format!("{HEAD}@@ -1 +1 @@\n-a\n+A\n-    z\n"), "the file has no line \"    z\"");
    refused(format!("{HEAD}@@ -1,4 +1,9 @@\n a\n+ne"), "ends in the middle of a hunk");
    refused(format!("{}diff --git a/m.py b/m.py\nindex 12..34\n", adding("n")), "no hunk below it");
    refused(format!("{HEAD}-a\n+b\n{}", adding("n")), "no `@@` line follows");
    refused("@@ -1 +1 @@\n-a\n+b\n", "a hunk has no file");
    refused("diff --git a/s b/s\nindex 1..2 160000\n", "submodule");
    refused("diff --cc m.py\n", "merge");
    refused("*** Begin Patch\n*** Update File: m.py\n", "not a unified diff");
    refused("I could not fix it.\n", "no patch found");
    refused("", "no patch found");
}

#[test]
fn sizes_have_limits() {
    assert!(matches!(Patch::parse(&vec![0; MAX_PATCH_BYTES + 1]), Err(PatchError::TooLarge(_))));
    refused(vec![b'\n'; 4_000_001], "more than 4000000 lines");
    refused("diff --git a/b b/b\nGIT binary patch\nliteral 999999999999\n", "larger than 64 MiB");
    refused(adding(&"d/".repeat(3000)), "not a plain path");
    refused(adding(&"n".repeat(300)), "longer than");

    let large = tree(&[("big", &"x".repeat(60 << 20))]);
    let copies: String =
        (0..99).map(|n| format!("diff --git a/big b/c{n}\ncopy from big\ncopy to c{n}\n")).collect();
    assert!(matches!(patched(&large, copies), Err(PatchError::TooLarge(_))));

    let repeats = tree(&[("m.py", &"x\n".repeat(3000))]);
    let message =
        patched(&repeats, format!("{HEAD}@@\n{}-x\n", " x\n".repeat(1500))).unwrap_err().to_string();
    assert!(message.contains("repeats itself too much"), "{message}");
}
