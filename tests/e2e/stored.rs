//! Runs that released binaries stored still open, audit as they did, and go on.
//!
//! `tests/fixtures/runs` holds them, with their projects; its `make.py` says how each came about. They are
//! never made again, so a failure here is mended in the product.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{Answer, Project, repository, tool, with_new_digests};

const FIRST_RELEASE: &str = "tests/fixtures/runs/0.1.0";
const RELEASES: [&str; 2] = [FIRST_RELEASE, "tests/fixtures/runs/0.1.1"];
const VERIFIED: [&str; 3] = ["verified", "approved", "allowed"];
const NOT_VERIFIED: [&str; 8] = [
    "rejected",
    "exhausted",
    "not-reproduced",
    "awaiting-approval",
    "handoff",
    "handoff-new-expectation",
    "killed",
    "killed-after-approval",
];

/// A copy of a stored run, beside a copy of its project.
struct Stored {
    project: Project,
    folder: PathBuf,
    /// What the release that stored it printed for `show` and `audit`.
    expected: Value,
    events: String,
}

impl Stored {
    /// The run with this name that each release stored.
    fn each(name: &str) -> impl Iterator<Item = Self> {
        RELEASES.into_iter().map(move |release| Self::new(release, name))
    }

    fn new(release: &str, name: &str) -> Self {
        let project = Project::copy_of(repository(release).join("project"));
        tool(Command::new("cp").arg("-R").arg(repository(release).join(name)).arg(&project.outside));
        let folder = project.outside.join(name);
        let expected = serde_json::from_str(&project.read(folder.join("expected.json"))).unwrap();
        let events = project.read(folder.join("events.jsonl"));
        Self { project, folder, expected, events }
    }

    fn run(&self, args: &[&str]) -> Answer {
        self.project.run(&[args, &[self.folder.to_str().unwrap()]].concat())
    }

    /// Checks that `command` takes the run to `verified`, with a sound record and a fix that works.
    #[track_caller]
    fn verifies_after(&self, command: &str) -> Answer {
        let answer = self.run(&[command]).is("verified");
        assert!(answer.file("events.jsonl").starts_with(&self.events), "the old events were rewritten");
        assert_eq!(answer.verdicts(), ["proven"], "{answer:?}");
        for report in ["report.html", "pr-summary.md"] {
            assert!(answer.file(report).contains("calc.py"), "{report}: {answer:?}");
        }
        let audit = self.run(&["audit", "result"]);
        assert_eq!(audit.code, 0, "{audit:?}");
        self.run(&["apply"]).is("verified");
        tool(Command::new("python3").args(["-m", "unittest"]).current_dir(&self.project.dir));
        answer
    }
}

fn named(names: impl IntoIterator<Item = &'static str>) -> impl Iterator<Item = (&'static str, Stored)> {
    names.into_iter().flat_map(|name| Stored::each(name).map(move |stored| (name, stored)))
}

/// Whether `found` has all that `expected` has. A later release may add fields.
fn includes(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().all(|(key, value)| found.get(key).is_some_and(|found| includes(found, value)))
        }
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| includes(a, b))
        }
        _ => found == expected,
    }
}

#[test]
fn each_run_shows_and_audits_as_its_release_did() {
    for (name, stored) in named(VERIFIED.into_iter().chain(NOT_VERIFIED)) {
        let shown = stored.run(&["show"]);
        let expected = &stored.expected["show"];
        assert!(shown.code == 0 && includes(&shown.json, expected), "{name}: {expected:#}\n{shown:?}");
        for part in ["plan", "check", "result"] {
            let audit = stored.run(&["audit", part]);
            assert_eq!(stored.expected["audit"][part], audit.code == 0, "{name}, {part}: {audit:?}");
        }
    }
}

#[test]
fn each_run_gives_its_reports_and_only_a_verified_one_reads_as_clean() {
    for (name, stored) in named(VERIFIED.into_iter().chain(NOT_VERIFIED)) {
        let shown = stored.run(&["show", "--junit=junit.xml", "--sarif=sarif.json", "--summary=summary.md"]);
        assert_eq!(shown.code, 0, "{name}: {shown:?}");
        let is_verified = VERIFIED.contains(&name);

        let junit = stored.project.read("junit.xml");
        assert!(junit.contains("<testcase"), "{name}: {junit}");
        assert_eq!(junit.contains("<failure") || junit.contains("<error"), !is_verified, "{name}: {junit}");

        let sarif: Value = serde_json::from_str(&stored.project.read("sarif.json")).unwrap();
        let results = sarif["runs"][0]["results"].as_array().unwrap();
        assert_eq!(
            results.iter().any(|result| result["level"] == "error"),
            !is_verified,
            "{name}: {sarif:#}"
        );

        let summary = stored.project.read("summary.md");
        let target = if name == "not-reproduced" { "true" } else { "test_add" };
        assert!(summary.contains(target), "{name}: {summary}");
    }
}

#[test]
fn a_verified_run_applies_and_is_not_proven_again() {
    for (name, stored) in named(VERIFIED) {
        let patch = stored.project.read(stored.folder.join("fix.patch"));
        let answer = stored.verifies_after("resume");
        assert_eq!(answer.file("events.jsonl"), stored.events, "{name}");
        assert_eq!(answer.file("fix.patch"), patch, "{name}");
    }
}

#[test]
fn a_run_that_is_not_verified_does_not_apply() {
    for (_, stored) in named(NOT_VERIFIED) {
        stored.run(&["apply"]).is("invalid").finds("not-verified", "");
    }
}

#[test]
fn a_waiting_plan_is_approved() {
    for stored in Stored::each("awaiting-approval") {
        stored.run(&["resume"]).is("awaiting_approval");
        stored.verifies_after("approve");
    }
}

#[test]
fn a_waiting_handoff_is_approved() {
    for stored in Stored::each("handoff") {
        stored.verifies_after("approve").finds("allowed-trigger", "test-weakened");
    }
}

/// The page on disk cannot be told from a forged one, so the person reads it once more, as it is laid out now.
#[test]
fn a_waiting_handoff_with_pages_in_an_earlier_layout_is_approved_at_the_second_try() {
    let stored = Stored::new(FIRST_RELEASE, "handoff");
    let page = stored.folder.join("handoff.md");
    std::fs::copy(repository(FIRST_RELEASE).join("handoff-page.md"), &page).unwrap();
    stored.run(&["approve"]).is("invalid").finds("damaged-run", "another release");
    assert_eq!(stored.project.read(stored.folder.join("events.jsonl")), stored.events);
    let remade = stored.project.read(page);
    assert!(
        remade.contains("has not been through its gates") && remade.contains("+        self.assertTrue("),
        "{remade}"
    );
    stored.verifies_after("approve");
}

/// The release stopped before it ran the original tests, which fail on this change. The person was not
/// shown that, so it may be a reason to ask once more.
#[test]
fn a_waiting_handoff_whose_original_tests_fail_needs_at_most_two_approvals() {
    let stored = Stored::new(FIRST_RELEASE, "handoff-new-expectation");
    let asks_again = stored.run(&["approve"]).json["status"] == "handoff";
    stored
        .verifies_after(if asks_again { "approve" } else { "resume" })
        .finds("allowed-trigger", "test-weakened");
}

#[test]
fn a_waiting_handoff_is_not_passed_by_resuming() {
    for stored in Stored::each("handoff") {
        stored.run(&["resume"]).is("handoff").finds("test-weakened", "");
    }
}

#[test]
fn a_run_killed_in_its_proof_resumes() {
    for stored in Stored::each("killed") {
        assert!(stored.verifies_after("resume").file("fix.patch").contains("test_add_one"));
    }
}

#[test]
fn an_approval_given_before_a_kill_still_holds() {
    for stored in Stored::each("killed-after-approval") {
        stored.verifies_after("resume").finds("allowed-trigger", "test-weakened");
    }
}

/// The origin holds the baseline's identity and the operator's ceiling, so a run must not go on without it.
#[test]
fn a_run_whose_origin_cannot_be_read_is_damaged() {
    let stored = Stored::new(FIRST_RELEASE, "handoff");
    let edited = stored.events.replacen(r#""least_sandbox":null"#, r#""least_sandbox":7"#, 1);
    // Each line's digest is made again, so that the origin is all that is wrong.
    stored.project.write(stored.folder.join("events.jsonl"), with_new_digests(&edited));

    stored.run(&["approve"]).is("error").finds("damaged-run", "cannot be read");
    stored.run(&["show"]).finds("damaged-run", "cannot be read");
    assert_eq!(stored.run(&["audit", "check"]).finds("audit", "cannot be read").code, 1);
}

#[test]
fn a_run_stored_in_format_1_opens_and_goes_on() {
    let fixture = repository("tests/fixtures/runs/1");
    let project = Project::copy_of(fixture.join("project"));
    tool(Command::new("cp").arg("-R").arg(fixture.join("run")).arg(&project.outside));
    assert_eq!(project.run(&["show", "../outside/run"]).json["triggers"][0], "migration");
    assert_eq!(project.run(&["audit", "check", "../outside/run"]).code, 0);
    let answer = project.run(&["approve", "--apply", "../outside/run"]).is("verified");
    assert_eq!(answer.verdicts(), ["no-progress", "proven"]);
    assert!(project.read("migrations/0002_total.sql").contains("total"));

    project.write("loop.yaml", std::fs::read(fixture.join("run/loop.yaml")).unwrap());
    project.run(&["fix", "--yes"]).is("not_reproduced");
}
