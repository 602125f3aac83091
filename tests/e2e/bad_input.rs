//! Bad input is `invalid` with its cause, and nothing runs. Input as people save it is as good as clean input.

use crate::support::{ADD_TEST, Answer, Project};

const PATCH: &str =
    "--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n";

fn refused(project: &Project, args: &[&str]) -> Answer {
    let answer = project.run(args).is("invalid");
    assert!(!project.dir.join(".mendgate").exists(), "a run was begun");
    answer
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_broken_contract_is_shown_with_its_place_and_a_suggestion() {
    let project = Project::calculator();
    project.write("loop.yaml", "name: x\nprotected_scpoe: [db]\n");
    let answer = refused(&project, &["fix", "--yes", "--", ADD_TEST]).finds("bad-contract", "loop.yaml:2:1");
    assert!(answer.stderr.contains("did you mean `protected_scope`?"));
    project.write("loop.yaml", "triggers: {off: [migraton]}\n");
    refused(&project, &["fix", "--yes", "--", ADD_TEST]).finds("bad-contract", "migration");
}

#[test]
fn a_bad_patch_names_its_file_and_hunk() {
    let project = Project::calculator();
    for (patch, cause) in [
        (PATCH.replace("a - b", "b - a"), "hunk 1"),
        (PATCH.replace("a - b", "b - a"), "calc.py"),
        ("--- /dev/null\n+++ b/../escape.py\n@@ -0,0 +1 @@\n+x\n".to_owned(), "../escape.py"),
        ("--- /dev/null\n+++ b/.git/hooks/pre-commit\n@@ -0,0 +1 @@\n+x\n".to_owned(), ".git"),
        ("I fixed it!\n".to_owned(), "bad.patch: "),
    ] {
        project.write("../bad.patch", patch);
        refused(&project, &["verify", "--patch", "../bad.patch", "--", ADD_TEST]).finds("bad-patch", cause);
    }
    refused(&project, &["verify", "--patch", "none.patch", "--junit", "../junit.xml", "--", ADD_TEST])
        .finds("bad-file", "none.patch");
    assert!(project.read("../junit.xml").contains("none.patch"));
}

#[test]
fn a_file_that_is_no_policy_says_what_was_expected() {
    let project = Project::calculator();
    refused(&project, &["fix", "--yes", "--budget", "calc.py", "--", ADD_TEST])
        .finds("bad-contract", "expected a WebAssembly component");
    let handoff = crate::support::repository("policies/built/handoff.wasm");
    refused(&project, &["fix", "--yes", "--budget", handoff.to_str().unwrap(), "--", ADD_TEST])
        .finds("bad-contract", "expected a budget");
}

#[test]
fn bad_flags_are_invalid_in_json_too() {
    let project = Project::calculator();
    refused(&project, &["fix", "--max-iteration", "2", "--", ADD_TEST])
        .finds("bad-flags", "--max-iterations");
    refused(&project, &["fix", "--yes"]).finds("bad-contract", "after `--`");
    refused(&project, &["fix", "--allow", "policy-failure", "--", ADD_TEST]);
    refused(&project, &["-C", "nowhere", "verify", "--", ADD_TEST]).finds("bad-folder", "nowhere");
    refused(&project, &["fix", "--write", "/no/such/folder", "--", ADD_TEST])
        .finds("bad-grant", "/no/such/folder");
    refused(&Project::plain(&[]), &["verify", "--", ADD_TEST]);
}

#[test]
fn files_saved_by_powershell_work() {
    let project = Project::calculator();
    project.write(
        "loop.yaml",
        utf16(&format!(
            "target: {ADD_TEST}\nmutable_scope: calc.py\nmetrics: {{a: 1}}\nstop_conditions: it looks odd\n"
        )),
    );
    project.write("../fix.patch", utf16(PATCH));
    let answer = project.run(&["verify", "--patch", "../fix.patch"]).is("verified");
    assert!(
        answer.file("plan.md").contains("`metrics` in loop.yaml has no effect")
            && answer.file("pr-summary.md").contains("it looks odd")
    );

    let log = project.output(&["gate", "--", &format!("{ADD_TEST} 2>&1")]).stdout;
    let stamped: String = crate::support::text(&log)
        .lines()
        .map(|line| format!("2026-01-02T03:04:05.6789012Z {line}\n"))
        .collect();
    project.write("../clean.log", &log);
    project.write("../saved.log", utf16(&stamped));
    let clean = project.run(&["classify", "--exit-code", "1", "../clean.log"]).json;
    assert_eq!(
        (&clean["class"], &clean["tests"]),
        (&"SEMANTIC_LOGIC_ERROR".into(), &serde_json::json!({"passed": 0, "failed": 1}))
    );
    assert_eq!(project.run(&["classify", "--exit-code", "1", "../saved.log"]).json, clean);
}
