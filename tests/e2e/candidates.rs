//! Several fixes, compared with real runners. The engine's simulation has the rest of the cases.

use serde_json::json;

use crate::support::{Project, text};

const UNITTEST: &str = "python3 -m unittest";
const TESTS: &str = "\
import unittest

from gap import gap


class Gap(unittest.TestCase):
    def test_gap(self):
        self.assertEqual(gap(5, 3), 2)
        self.assertEqual(gap(4, 4), 0)
        self.assertEqual(gap(9, 1), 8)
";

fn project() -> Project {
    Project::new(&[
        ("gap.py", "def gap(a, b):\n    return 0\n"),
        ("test_gap.py", TESTS),
        (".gitignore", "__pycache__/\n"),
    ])
}

/// Takes the uncommitted change out of the project, and gives the flag that makes it a rival.
fn as_rival(project: &Project, name: &str) -> String {
    project.write(project.outside.join(name), project.git(&["diff"]));
    project.git(&["checkout", "-q", "."]);
    format!("--rival={}", project.outside.join(name).display())
}

#[test]
fn a_rival_that_answers_otherwise_is_shown_chosen_and_applied() {
    let project = project();
    let rivals = [("right.patch", "abs(a - b)"), ("wrong.patch", "1")].map(|(name, result)| {
        project.replace("gap.py", "0", result);
        as_rival(&project, name)
    });
    project.replace("gap.py", "0", "a - b");
    // Saved in the project, a rival is no part of the change.
    std::fs::rename(project.outside.join("right.patch"), project.dir.join("right.patch")).unwrap();
    let asked = project
        .run(&["verify", "--repeats=1", "--rival=right.patch", &rivals[1], "--", UNITTEST])
        .is("handoff");
    let asked = asked.finds("left-out", "wrong.patch");
    assert_eq!(asked.json["fix_summary"], "gap.py (+1 -1)");
    assert_eq!(asked.json["triggers"], json!(["fixes-disagree"]));
    assert!(asked.json["next"].as_str().unwrap().contains("approve --choose N"));
    let found = &asked.json["comparison"]["disagreements"][0];
    let [input, own, other] =
        [&found["input"], &found["answers"][0]["answer"], &found["answers"][1]["answer"]]
            .map(|field| field.as_str().unwrap());
    assert_eq!((own, &found["answers"][1]["candidates"]), (format!("-{other}").as_str(), &json!([2])));
    for page in [asked.file("handoff.md"), asked.file("report.html"), text(&project.output(&["show"]).stdout)]
    {
        assert!(page.contains(input) && page.contains("candidate 2 (1 of 2)"), "{page}");
    }
    assert!(asked.file("candidates/2.patch").contains("+    return abs(a - b)"));
    assert_eq!(project.run(&["audit", "result"]).code, 1);

    project.run(&["approve"]).is("invalid").finds("bad-choice", "--choose N");
    project.run(&["approve", "--choose=3"]).is("invalid").finds("bad-choice", "no proven candidate 3");
    let chosen = project.run(&["approve", "--choose=2"]).is("verified");
    assert!(chosen.json["next"].as_str().unwrap().contains("mendgate apply"));
    assert_eq!(project.run(&["audit", "result"]).code, 0);
    project.run(&["apply"]).is("verified");
    assert!(project.read("gap.py").contains("abs(a - b)") && project.dir.join("right.patch").exists());
    assert!(project.read("test_gap.py").contains(&format!("{input} == {other}")));
}

/// A project with one wrong fix in its tree, and the flag for a rival that is right.
fn contested() -> (Project, String) {
    let project = project();
    project.write("README.md", "hello\n");
    project.commit();
    project.replace("gap.py", "0", "abs(a - b)");
    let rival = as_rival(&project, "right.patch");
    project.replace("gap.py", "0", "a - b");
    (project, rival)
}

#[test]
fn a_chosen_rival_replaces_only_the_fix_and_the_rest_is_kept_unproven() {
    let (project, rival) = contested();
    project.write("gap.py", "from minus import minus\n\n\ndef gap(a, b):\n    return minus(a, b)\n");
    project.write("minus.py", "def minus(a, b):\n    return a - b\n");
    let own_test = "\n    def test_mine(self):\n        self.assertEqual(gap(9, 4), 5)\n";
    project.write("test_gap.py", format!("{TESTS}{own_test}"));
    project.write("README.md", "hello\nmy docs\n");
    project.write("notes.txt", "my notes\n");
    project.run(&["verify", "--repeats=1", &rival, "--", UNITTEST]).is("handoff");
    project.run(&["approve", "--choose=2"]).is("verified");

    project.write("notes.txt", "my notes\nand more\n");
    project.replace("minus.py", "a - b", "a - b  # later");
    let before = project.snapshot();
    let refused = project.run(&["apply"]).finds("project-moved", "began: minus.py;");
    assert_eq!((&refused.json["applied"], project.snapshot()), (&json!(false), before));
    project.replace("minus.py", "  # later", "");

    let applied = project.run(&["apply"]).finds("tree-moved", "without your work in README.md, notes.txt");
    assert_eq!(applied.json["checks_passed"], false);
    assert_eq!(
        applied.json["applied_files"],
        json!({"written": ["gap.py", "test_gap.py"], "reverted": [], "deleted": ["minus.py"],
               "kept": ["README.md", "notes.txt", "test_gap.py"], "own_change": "candidates/1.patch"})
    );
    assert!(applied.file("candidates/1.patch").contains("+def minus"));
    assert_eq!(project.read("gap.py"), "def gap(a, b):\n    return abs(a - b)\n");
    assert_eq!(
        [project.read("README.md"), project.read("notes.txt")],
        ["hello\nmy docs\n", "my notes\nand more\n"]
    );
    assert_eq!(project.read("test_gap.py").matches(own_test).count(), 1);
    let again = text(&project.output(&["apply"]).stdout);
    assert!(["had it", "unproven", "candidates/1.patch"].iter().all(|it| again.contains(it)), "{again}");
}

#[test]
fn a_chosen_rival_is_not_written_over_work_that_is_committed_or_untrimmed() {
    for (flag, why) in [("--base=HEAD~1", "gap.py is committed"), ("--keep-all", "`--keep-all`")] {
        let (project, rival) = contested();
        project.write("feature.py", "def feature():\n    return 1\n");
        if flag.starts_with("--base") {
            project.commit();
        }
        project.run(&["verify", "--repeats=1", flag, &rival, "--", UNITTEST]).is("handoff");
        let before = project.git(&["status", "--short"]) + &project.git(&["diff"]);
        let refused = project.run(&["approve", "--choose=2", "--apply"]).finds("not-replaced", why);
        assert_eq!(refused.finds("not-replaced", "candidates/1.patch").json["applied"], false);
        assert_eq!(project.git(&["status", "--short"]) + &project.git(&["diff"]), before);
    }
}

#[test]
fn candidates_that_agree_end_with_the_smallest_diff() {
    let project = project();
    let repairer = project.script(
        "repair.sh",
        r#"if grep -Eq '"candidate": ?1' "$MENDGATE_REQUEST"
then printf 'def gap(a, b):\n    low, high = sorted((a, b))\n    return high - low\n' > gap.py
else sed -i 's/0/abs(a - b)/' gap.py
fi
echo '{"root_cause": "a stub", "inputs": ["gap(70, 1000)"]}'"#,
    );
    let args =
        ["fix", "--yes", "--repeats=1", "--candidates=2", "--apply", "--repairer", &repairer, "--", UNITTEST];
    let fixed = project.run(&args).is("verified");
    assert!(project.read("gap.py").contains("abs(a - b)"));
    let comparison = &fixed.json["comparison"];
    assert_eq!((&comparison["chosen"], &comparison["disagreements"]), (&json!(2), &json!([])));
    assert!(
        fixed.file("pr-summary.md").contains(&format!("agree on {} inputs", comparison["agreed_inputs"]))
    );
    assert!(fixed.events().iter().any(|event| event["reply"]["inputs"] == json!(["gap(70, 1000)"])));
}

#[test]
fn a_rust_test_beside_its_source_is_run_on_the_rival() {
    let source = "pub fn gap(a: i32, b: i32) -> i32 {\n    a * b\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    \
                  fn down() {\n        assert_eq!(super::gap(5, 3), 2);\n    }\n}\n";
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[package]\nname = \"gap\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n",
        ),
        ("src/lib.rs", source),
        (".gitignore", "target/\nCargo.lock\n"),
    ]);
    project.replace("src/lib.rs", "a * b", "(a - b).abs()");
    let test = "    }\n\n    #[test]\n    fn up() {\n        assert!(super::gap(3, 5) == 2, \"a gap has no sign\");\n    }\n}";
    project.replace("src/lib.rs", "    }\n}", test);
    let rival = as_rival(&project, "rival.patch");
    project.replace("src/lib.rs", "a * b", "a - b");
    let asked = project.run(&["verify", "--repeats=1", &rival, "--", "cargo test"]).is("handoff");
    asked.finds("fixes-disagree", "`fails: a gap has no sign` from candidate 1");
}

#[test]
fn bad_rivals_and_counts_are_refused_before_anything_runs() {
    let project = project();
    project.replace("gap.py", "0", "a - b");
    let rival = as_rival(&project, "rival.patch");
    project.write(
        project.outside.join("stale.patch"),
        "--- a/gap.py\n+++ b/gap.py\n@@ -1 +1 @@\n-other\n+text\n",
    );
    project.replace("gap.py", "0", "a - b");
    let stale = rival.replace("rival.patch", "stale.patch");
    let verify =
        |flags: &[&str]| project.run(&[&["verify"], flags, &["--", UNITTEST]].concat()).is("invalid");
    verify(&[&stale]).finds("bad-patch", "stale.patch");
    verify(&["--rival=missing.patch"]).finds("bad-file", "missing.patch");
    verify(&["--rival=-", "--patch=-"]).finds("bad-file", "standard input");
    verify(&[rival.as_str(); 8]).finds("bad-contract", "takes 7");
    project.write("loop.yaml", "candidates: 9\n");
    project.run(&["fix", "--yes", "--", UNITTEST]).is("invalid").finds("bad-contract", "from 1 to 8");
    assert!(!project.dir.join(".mendgate/runs").exists());
}
