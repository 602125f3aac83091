//! Signed verdicts and the merge gate, with keys from openssl and a second opinion from cosign.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::decisions::{fix, guarded_calculator, of_kind, rev};
use crate::support::{ADD_TEST, Answer, MEND, Project, tool, with_new_digests};

struct Keys {
    private: String,
    public: String,
}

fn keys(project: &Project, name: &str, algorithm: &[&str]) -> Keys {
    let [private, public] =
        ["pem", "pub"].map(|end| project.outside.join(format!("{name}.{end}")).display().to_string());
    tool(Command::new("test-openssl").args(["genpkey", "-out", &private, "-algorithm"]).args(algorithm));
    tool(Command::new("test-openssl").args(["pkey", "-in", &private, "-pubout", "-out", &public]));
    Keys { private, public }
}

fn ed25519(project: &Project) -> Keys {
    keys(project, "key", &["ed25519"])
}

fn audit(project: &Project, signed: &Answer, key: &str, flags: &[&str]) -> Answer {
    let file = signed.json["attestation"].as_str().unwrap_or_else(|| panic!("not signed: {signed:?}"));
    let answer = project.run(&[&["audit", "attestation", file, "--key", key], flags].concat());
    assert_eq!(answer.code, i32::from(answer.json["ok"] != true), "{answer:?}");
    answer
}

fn codes(answer: &Answer) -> Vec<&str> {
    answer.json["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["code"].as_str().unwrap())
        .collect()
}

fn commit_fix_on_a_branch(project: &Project) {
    project.git(&["checkout", "-q", "-B", "fix"]);
    project.run(&["apply"]).is("verified");
    project.commit();
}

/// Edits a run's events as a forger would, with their digests made again.
fn forge(run: &Path, edit: impl FnOnce(&mut Vec<Value>)) {
    let path = run.join("events.jsonl");
    let mut events: Vec<Value> = std::fs::read_to_string(&path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    edit(&mut events);
    let mut text = String::new();
    for (seq, mut event) in events.into_iter().enumerate() {
        event["seq"] = seq.into();
        // The digest has to be the last field, and an edit may have added one.
        event.as_object_mut().unwrap().shift_remove("chain");
        event["chain"] = "".into();
        text += &format!("{event}\n");
    }
    std::fs::write(path, with_new_digests(&text)).unwrap();
}

#[test]
fn cosign_verifies_the_envelope_of_either_kind_of_key() {
    let project = Project::calculator();
    let both = [ed25519(&project), keys(&project, "p256", &["EC", "-pkeyopt", "ec_paramgen_curve:P-256"])];
    for (key, other) in [(&both[0], &both[1]), (&both[1], &both[0])] {
        let signed = fix(&project, MEND, &["--sign-key", &key.private]).is("verified");
        let cosign = |public: &str, blob: &str| {
            let mut command = Command::new("cosign");
            command.env("HOME", &project.outside).current_dir(signed.run_dir());
            command.args(["verify-blob-attestation", "--key", public, "--signature", "attestation.json"]);
            command.args([
                "--type",
                "urn:mendgate:verdict:v1",
                "--insecure-ignore-tlog",
                "--new-bundle-format=false",
                blob,
            ]);
            command
        };
        tool(&mut cosign(&key.public, "fix.patch"));
        assert!(!cosign(&other.public, "fix.patch").output().unwrap().status.success());
        assert!(!cosign(&key.public, "plan.md").output().unwrap().status.success());
        assert_eq!(codes(&audit(&project, &signed, &key.public, &[])), ["other-tree"]);
    }
}

#[test]
fn the_gate_admits_the_proven_tree_and_no_other_tree_key_or_base() {
    let project = guarded_calculator();
    let (key, base) = (ed25519(&project), rev(&project, "HEAD"));
    assert_eq!(
        fix(&project, MEND, &["--sign-key", &key.private]).is("handoff").json["attestation"],
        Value::Null
    );
    let signed = project.run(&["approve", "--by", "ada", "--sign-key", &key.private]).is("verified");
    commit_fix_on_a_branch(&project);
    let admitted = audit(&project, &signed, &key.public, &["--commit", "fix"]);
    assert_eq!(codes(&admitted), [""; 0]);
    let (statement, verdict) = (&admitted.json["statement"], &admitted.json["statement"]["predicate"]);
    assert_eq!(statement["subject"][0]["digest"]["gitTree"], rev(&project, "fix^{tree}"));
    assert_eq!((&verdict["base"]["commit"], &verdict["sandbox"]), (&json!(base), &json!("full")));
    assert_eq!(
        (&verdict["decisions"][0]["by"], &verdict["gates"][0]["run"]),
        (&json!("ada"), &json!(ADD_TEST))
    );
    assert!(
        verdict["checks"]
            .as_array()
            .unwrap()
            .contains(&json!({"name": "triggers", "point": 7, "answer": "allowed"}))
    );
    assert_eq!(verdict["policies"][0]["digest"].as_str().unwrap().len(), 64);

    assert_eq!(
        codes(&audit(&project, &signed, &keys(&project, "other", &["ed25519"]).public, &[])),
        ["bad-attestation"]
    );
    project.write("more.py", "");
    project.commit();
    assert_eq!(codes(&audit(&project, &signed, &key.public, &[])), ["other-tree"]);

    // The proven tree on top of a later main would undo that main's work.
    project.git(&["branch", "-f", "main", "HEAD"]);
    project.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(codes(&audit(&project, &signed, &key.public, &[])), ["other-base"]);
    assert_eq!(codes(&audit(&project, &signed, &key.public, &["--commit", "main~1"])), [""; 0]);

    let envelope = signed.file("attestation.json");
    let saved_on_windows = format!("\u{feff}{}", envelope.replace('\n', "\r\n"));
    for (text, expected) in [
        (saved_on_windows, &[][..]),
        (envelope.replacen("eyJ", "eyK", 1), &["bad-attestation"]),
        ("[]".into(), &["bad-attestation"]),
    ] {
        project.write(signed.run_dir().join("attestation.json"), text);
        assert_eq!(codes(&audit(&project, &signed, &key.public, &["--commit", "main~1"])), expected);
    }
}

#[test]
fn work_that_came_before_the_baseline_is_not_admitted_with_the_fix() {
    for is_committed in [true, false] {
        let project = Project::calculator();
        let key = ed25519(&project);
        project.git(&["checkout", "-q", "-b", "fix"]);
        project.replace("test_calc.py", "self.assertEqual(double(4), 8)", "pass");
        if is_committed {
            project.commit();
        }
        let signed = fix(&project, MEND, &["--sign-key", &key.private]).is("verified");
        assert_eq!(codes(&signed).contains(&"uncommitted-base"), !is_committed);
        commit_fix_on_a_branch(&project);
        assert_eq!(codes(&audit(&project, &signed, &key.public, &[])), ["other-base"]);
        assert_eq!(audit(&project, &signed, &key.public, &["--base", "HEAD~1"]).json["ok"], is_committed);
    }
}

#[test]
fn the_gate_refuses_less_than_its_rules_require() {
    let project = Project::calculator();
    let (key, rules) = (ed25519(&project), project.outside.join("rules.yaml").display().to_string());
    let imposed = "triggers: {paths: {billing: billing.py}}";
    project.write(&rules, imposed);
    let flags = [
        "--sign-key",
        &key.private,
        "--sandbox",
        "reduced",
        "--repeats",
        "2",
        "--allow",
        "auth",
        "--env",
        "TZ",
        "--rules",
        &rules,
    ];
    let signed = fix(&project, MEND, &flags).is("verified");
    commit_fix_on_a_branch(&project);
    for (required, lacks) in [
        (imposed, None),
        ("{least_sandbox: reduced, proof: {repeats: 2}, ceiling: {iterations: 1}}", None),
        ("least_sandbox: full", Some("the `full` sandbox")),
        ("proof: {repeats: 3}", Some("3 repeats")),
        ("proof: {gates: [ruff check]}", Some("the gate `ruff check`")),
        ("proof: {strict: true}", Some("a strict proof")),
        ("proof: {detected_suite: true}", Some("the detected suite")),
        ("proof: {triggers: [auth]}", Some("approval if `auth` fires")),
        ("proof: {triggers: [migration]}", Some("`migration` as a trigger")),
        ("triggers: {paths: {billing: calc.py}}", Some("policies and triggers")),
        ("grants: none", Some("granted too much")),
    ] {
        project.write(&rules, required);
        let answer = audit(&project, &signed, &key.public, &["--rules", &rules]);
        assert_eq!(answer.json["ok"], lacks.is_none(), "{required}: {answer:?}");
        lacks.map(|text| answer.finds("less-than-required", text));
    }
}

#[test]
fn a_branch_that_only_passes_is_signed_as_that() {
    let project = Project::calculator();
    let key = ed25519(&project);
    project.git(&["checkout", "-q", "-b", "docs"]);
    project.write("docs/README.md", "Sums.\n");
    project.commit();
    let signed =
        project.run(&["check", "--sign-key", &key.private, "--", "python3 -m unittest"]).is("passed");
    assert_eq!(codes(&audit(&project, &signed, &key.public, &[])), [""; 0]);
    assert_eq!(codes(&audit(&project, &signed, &key.public, &["--only-verified"])), ["less-than-required"]);
}

#[test]
fn a_verdict_from_one_folder_does_not_pass_the_gate_of_another() {
    let project = Project::calculator();
    let key = ed25519(&project);
    project.write(
        "sub/test_it.py",
        "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        pass\n",
    );
    project.commit();
    project.git(&["checkout", "-q", "-b", "breaks"]);
    project.replace("calc.py", "a * 2", "a * 3");
    project.commit();
    let signed = project
        .run(&["-C", "sub", "check", "--sign-key", &key.private, "--", "python3 -m unittest"])
        .is("passed");
    assert_eq!(codes(&audit(&project, &signed, &key.public, &[])), ["other-folder"]);
    assert_eq!(codes(&audit(&project, &signed, &key.public, &["-C", "sub"])), [""; 0]);
}

#[test]
fn a_second_proof_that_fails_pays_no_repairer_and_loses_nothing() {
    let project = Project::calculator();
    let (key, target) = (ed25519(&project), format!("{ADD_TEST} && test -n \"$TOKEN\""));
    let run = |args: &[&str], token: &str| {
        Answer::of(
            project
                .command()
                .env("TOKEN", token)
                .args(["--json", args[0], "--sign-key", &key.private])
                .args(&args[1..]),
        )
    };
    let signed = run(&["fix", "--yes", "--env", "TOKEN", "--repairer", MEND, "--", &target], "swordfish")
        .is("verified");
    let (patch, envelope) = (signed.file("fix.patch"), signed.file("attestation.json"));
    let failed = run(&["resume"], "").is("rejected").finds("not-proven-again", "");
    assert_eq!(
        (failed.file("superseded/fix.patch"), failed.file("superseded/attestation.json")),
        (patch, envelope)
    );
    assert_eq!(run(&["resume"], "swordfish").is("verified").json["iterations"], 1);
}

#[test]
fn a_signer_reads_what_the_project_protects_again() {
    let project = Project::calculator();
    let key = ed25519(&project);
    project.write("loop.yaml", "protected_scope: calc.py");
    project.commit();
    let refused = fix(&project, MEND, &["--max-iterations", "1"]).is("exhausted");
    forge(&refused.run_dir(), |events| {
        events[0]["task"]["contract"]["protected_scope"] = json!([]);
        events.truncate(events.iter().position(|event| event["event"] == "proposed").unwrap() + 1);
    });
    project.run(&["resume", "--sign-key", &key.private]).is("rejected").finds("out-of-scope", "");
}

#[test]
fn a_seal_follows_a_fix_to_a_new_base_and_to_no_other_place() {
    let project = guarded_calculator();
    let key = ed25519(&project);
    let with_key = |args: &[&str]| project.run(&[args, &["--sign-key", &key.private]].concat());
    let first = fix(&project, MEND, &[]).is("handoff");
    with_key(&["approve", "--by", "ada", "--trigger", "billing"]).is("handoff");
    project.replace("calc.py", "def add", "# Sums.\ndef add");
    project.commit();
    with_key(&["approve", "--by", "bo"]).is("verified").finds("new-base", "");
    assert_eq!(with_key(&["resume"]).is("verified").json["decisions"].as_array().unwrap().len(), 2);

    // The same lines in a file that is not the one which anybody saw, under the first run's id and approval.
    project.replace("calc.py", "# Sums.", "# Other sums.");
    project.commit();
    let other = fix(&project, MEND, &[]).is("handoff");
    project.run(&["approve"]).is("verified");
    let sealed = first.events().into_iter().find(|event| event["event"] == "approved").unwrap();
    forge(&other.run_dir(), |events| {
        events[0]["run_id"] = first.json["run_id"].clone();
        let approved = events.iter_mut().find(|event| event["event"] == "approved").unwrap();
        (approved["decision"], approved["triggers"]) =
            (sealed["decision"].clone(), sealed["triggers"].clone());
    });
    assert_eq!(with_key(&["resume"]).is("handoff").json["triggers"], json!(["audit", "billing"]));
}

#[test]
fn a_choice_among_fixes_is_signed_only_if_it_was_made_with_the_key() {
    let project = Project::calculator();
    let key = ed25519(&project);
    let repairer = "if [ $MENDGATE_CANDIDATE = 1 ]; then sed -i 's/a - b/a + b/' calc.py; else sed -i 's/a - b/a * b - 1/' calc.py; fi";
    fix(&project, repairer, &["--candidates", "2"]).is("handoff");
    project.run(&["approve", "--choose", "1", "--by", "eve"]).is("verified");
    project
        .run(&["resume", "--sign-key", &key.private])
        .is("invalid")
        .finds("unsealed-approval", "eve chose");

    fix(&project, repairer, &["--candidates", "2"]).is("handoff");
    project.run(&["approve", "--choose", "1", "--by", "ada", "--sign-key", &key.private]).is("verified");
    let again = project.run(&["resume", "--sign-key", &key.private]).is("verified");
    assert_eq!(
        (&again.json["decisions"][0]["by"], again.json["attestation"].is_string()),
        (&json!("ada"), true)
    );
}

#[test]
fn no_command_of_a_run_can_read_its_key() {
    let project = Project::calculator();
    let key = ed25519(&project);
    let outside = project.outside.display().to_string();
    for flags in [&["--no-sandbox"][..], &["--read", &outside], &["--write", &key.private]] {
        let refused = fix(&project, MEND, &[&["--sign-key", &key.private], flags].concat());
        assert_eq!(refused.is("invalid").finds("bad-key", "could read").json["run_dir"], Value::Null);
    }
    // The sandbox shows a script that a command names, so a project could name the key as one.
    for level in ["full", "reduced"] {
        for gate in [
            format!("sh {}", key.private),
            format!("cat {}", key.private),
            "cat ../outside/key.pem".to_owned(),
        ] {
            let answer =
                fix(&project, MEND, &["--sign-key", &key.private, "--sandbox", level, "--suite", &gate]);
            let blobs = tool(Command::new("sh").args(["-c", "cat blobs/*"]).current_dir(answer.run_dir()));
            assert!(!blobs.contains("BEGIN") && !blobs.contains("MC4CAQ"), "{gate}: {answer:?}");
        }
    }
    project.write("ignored.pem", project.read(&key.private));
    fix(&project, MEND, &["--sign-key", "ignored.pem"]).is("invalid").finds("bad-key", "could read");
    fix(&project, MEND, &["--sign-key", &key.public]).is("invalid").finds("bad-key", "openssl genpkey");
    fix(&Project::plain(&[]), MEND, &["--sign-key", &key.private])
        .is("invalid")
        .finds("not-signable", "no commit");
}

#[test]
fn a_stored_verdict_is_signed_only_if_its_gates_bear_it_out_again() {
    let project = Project::calculator();
    let key = ed25519(&project);
    let honest = fix(&project, MEND, &[]).is("verified");
    let count = |answer: &Answer, kind: &str| of_kind(answer, kind).len();
    let gates = count(&honest, "gate_finished");
    let signed = project.run(&["resume", "--sign-key", &key.private]).is("verified");
    assert_eq!((count(&signed, "gate_finished"), count(&signed, "proposed")), (2 * gates, 1));
    assert!(signed.run_dir().join("attestation.json").exists());

    // The record now claims that the same results came from a command which no fix can make pass.
    let forged = fix(&project, MEND, &["--max-iterations", "1"]).is("verified");
    forge(&forged.run_dir(), |events| {
        events[0]["task"]["contract"]["target"] = json!(format!("{ADD_TEST} && false"))
    });
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);
    let again = project.run(&["resume", "--sign-key", &key.private]);
    assert!(
        again.json["checks_passed"] == false && !forged.run_dir().join("attestation.json").exists(),
        "{again:?}"
    );
}

#[test]
fn an_approval_counts_towards_a_signature_only_as_it_was_given_with_the_key() {
    let project = guarded_calculator();
    let key = ed25519(&project);
    let with_key = |args: &[&str]| project.run(&[args, &["--sign-key", &key.private]].concat());
    let people = |answer: &Answer| {
        Vec::from_iter(answer.json["decisions"].as_array().unwrap().iter().map(|made| made["by"].clone()))
    };

    fix(&project, MEND, &[]).is("handoff");
    project.run(&["approve", "--by", "the agent"]).is("verified");
    with_key(&["resume"]).is("handoff").finds("unsealed-approval", "the agent allowed");
    with_key(&["approve", "--by", "ada", "--trigger", "billing"]).is("handoff");
    let signed = with_key(&["approve", "--by", "bo"]).is("verified");
    assert_eq!(people(&signed), ["ada", "bo"]);
    assert_eq!(people(&with_key(&["resume"]).is("verified")), ["ada", "bo"]);

    forge(&signed.run_dir(), |events| {
        events.iter_mut().rfind(|event| event["event"] == "approved").unwrap()["decision"]["by"] =
            json!("the boss");
    });
    let asked_again = with_key(&["resume"]).is("handoff");
    assert_eq!(
        (people(&asked_again), &asked_again.json["triggers"]),
        (vec![json!("ada")], &json!(["audit"]))
    );
    assert!(!signed.run_dir().join("attestation.json").exists());
}
