//! Which policies a run has: those that flags replace or add, and those that it keeps through an upgrade.

use std::os::unix::fs::MetadataExt;

use mendgate::engine::digest;
use serde_json::json;

use crate::registry::{component, guarding, mended, set_mode};
use crate::support::{Answer, Project};

fn verify(project: &Project, flags: &[&str]) -> Answer {
    project.run(&[&["verify", "--repeats=1"], flags, &["--", "grep -q 2 app"]].concat())
}

#[test]
fn a_flag_says_what_it_drops_and_project_keeps_it() {
    let project = mended(&guarding("default", "billing"));
    project.write("../outside/org.wasm", component("handoff", 1));
    let flag = "--handoff=../outside/org.wasm";
    let replaced = verify(&project, &[flag]).is("verified").finds("policy-dropped", "the built-in triggers");
    for page in ["plan.md", "pr-summary.md"] {
        assert!(replaced.file(page).contains("--handoff project"), "{}", replaced.file(page));
    }
    assert_eq!(project.run(&["audit", "result"]).code, 0);

    // A new file of that name is no policy, and is judged like any other.
    project.write("project", "new\n");
    let added = verify(&project, &[flag, "--handoff=project"]).is("handoff").finds("billing", "");
    assert!(!added.json.to_string().contains("policy-dropped"));
    assert!(added.file("iterations/iter-01/diff.patch").contains("+new"));
}

#[test]
fn runs_share_one_copy_of_a_policy_that_outlasts_its_file_and_the_other_runs() {
    let project = mended(&guarding("ignored/org.wasm", "billing"));
    project.write(".git/info/exclude", "ignored/\n");
    let (handoff, budget) = (component("handoff", 1), component("budget", 1));
    project.write("ignored/org.wasm", &handoff);
    project.write("../outside/budget.wasm", &budget);
    let begin = || verify(&project, &["--budget=../outside/budget.wasm"]).is("handoff").run_dir();
    let runs = [begin(), begin()];
    let links =
        |run: usize, policy: &[u8]| runs[run].join("blobs").join(digest(policy)).metadata().unwrap().nlink();
    assert_eq!((links(0, &handoff), links(1, &budget)), (2, 2));

    project.write("ignored/org.wasm", component("handoff", 2));
    std::fs::remove_file(project.outside.join("budget.wasm")).unwrap();
    project.run(&["clean", runs[0].to_str().unwrap()]);
    assert_eq!(links(1, &handoff), 1);
    project.run(&["approve"]).is("verified");
}

#[test]
fn a_projects_policy_outside_it_is_read_only_if_approved_or_public_and_under_the_ceiling() {
    let project = mended(&guarding("../outside/org.wasm", "billing"));
    let is_refused =
        |flags: &[&str]| verify(&project, flags).is("invalid").finds("bad-contract", "outside the project");
    project.write("../outside/org.wasm", "not WebAssembly");
    is_refused(&["--yes"]);
    project.write("../outside/org.wasm", component("handoff", 1));
    let (file, top) = (project.outside.join("org.wasm"), project.outside.parent().unwrap());
    set_mode(top, 0o755);
    set_mode(&project.outside, 0o755);
    set_mode(&file, 0o644);
    verify(&project, &[]).is("handoff").finds("billing", "");
    is_refused(&["--grant-ceiling=none"]);
    set_mode(&file, 0o640);
    is_refused(&[]);
    set_mode(&file, 0o644);
    set_mode(top, 0o700);
    is_refused(&[]);
    is_refused(&["--yes", "--grant-ceiling=none"]);
    verify(&project, &["--yes", "--grant-ceiling={read: ../outside}"]).is("handoff").finds("billing", "");

    std::os::unix::fs::symlink("../outside/org.wasm", project.dir.join("link.wasm")).unwrap();
    project.write(".git/org.wasm", component("handoff", 1));
    for path in ["link.wasm", ".git/org.wasm"] {
        project.write("loop.yaml", guarding(path, "billing"));
        project.commit();
        verify(&project, &["--yes"]).is("invalid").finds("bad-contract", path);
    }
}

#[test]
fn a_policy_of_the_baseline_is_not_copied_nor_taken_from_the_run() {
    let project = Project::new(&[("app", "1\n"), ("loop.yaml", &guarding("org.wasm", "billing"))]);
    project.write("org.wasm", component("handoff", 1));
    project.commit();
    project.write("app", "2\n");
    let run = verify(&project, &[]).is("handoff").run_dir();
    assert!(!run.join("blobs").join(digest(&component("handoff", 1))).exists());
    project.run(&["approve"]).is("verified");
}

#[test]
fn the_present_rules_classifier_is_asked_before_the_one_that_a_run_kept() {
    let project = mended("");
    let impose = |name: &str| {
        project.write(project.outside.join(name), component("classifier", 1));
        project.write("../outside/rules.yaml", format!("policies: {{classifier: {name}}}"));
        "--rules=../outside/rules.yaml"
    };
    let failing = "echo \"NameError: name 'x' is not defined\"; false";
    project.run(&["start", impose("old.wasm"), "--", failing]).is("awaiting_approval");
    let events = project.run(&["approve", impose("new.wasm")]).is("started").events();
    let first = events.iter().find(|event| event["policy"]["role"] == "classifier").unwrap();
    assert!(first["policy"]["name"].as_str().unwrap().ends_with("new.wasm"), "{first}");
}

#[test]
fn a_choice_among_proven_fixes_outlasts_an_upgrade_of_the_rules_and_is_judged_by_them() {
    let tests = "import unittest\nfrom calc import half\n\n\nclass Calc(unittest.TestCase):\n    \
                 def test_half(self):\n        self.assertEqual(half(4), 2)\n";
    let project = Project::new(&[
        ("calc.py", "def half(n):\n    return n * 2\n"),
        ("test_calc.py", tests),
        (".gitignore", "__pycache__/\n"),
    ]);
    project.replace("calc.py", "n * 2", "n / 2");
    project.write("../outside/rival.patch", project.git(&["diff"]));
    project.replace("calc.py", "n / 2", "n // 2");
    let impose = |more: &str| {
        project.write("../outside/rules.yaml", format!("proof: {{repeats: 1}}\n{more}"));
        "--rules=../outside/rules.yaml"
    };
    let rival = "--rival=../outside/rival.patch";
    let asked = project.run(&["verify", "--repeats=1", impose(""), rival, "--", "python3 -m unittest"]);
    assert_eq!(asked.is("handoff").json["triggers"], json!(["fixes-disagree"]));
    let upgraded = impose("triggers: {paths: {billing: calc.py}}");
    project.run(&["approve", "--choose=1", upgraded]).is("handoff").finds("billing", "");
    project.run(&["approve", upgraded]).is("verified");
}
