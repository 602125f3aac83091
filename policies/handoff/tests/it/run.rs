//! Triggers that need no diff.

use mendgate_policy::{Attempt, Diagnosis, Escalation, Fact, HandoffRequest, Run};

use crate::{names, review};

fn fires_at_plan(command: &str) -> bool {
    let request =
        HandoffRequest { step: "plan".into(), commands: vec![command.into()], ..HandoffRequest::default() };
    names(&review(&request)) == ["destructive-command"]
}

#[test]
fn destructive_commands_in_the_contract() {
    let missed: Vec<_> = [
        "rm -rf data && pytest",
        "rm -rf /",
        "rm -fr ~",
        "rm -r -f build ../sibling",
        "rm -rf build/../src",
        "rm --recursive --force \"$DIR\"",
        "rm -rf $HOME/.cache",
        "rm -rf *",
        "rm -rf .git",
        "sudo -n /bin/rm -Rf /var/lib/app",
        "CI=1 timeout 60 bash -c 'make; rm -rf uploads'",
        "ls | xargs rm -rf",
        "find . -name '*.csv' -delete",
        "npx rimraf src",
        "git push --force origin main",
        "git -C repo push -uf origin main",
        "git push origin +main",
        "git push --force-with-lease",
        "git reset --hard HEAD~1",
        "git clean -fdx",
        "psql -c 'DROP TABLE users'",
        "psql $URL -c \"truncate orders\"",
        "echo 'drop database shop;' | mysql",
        "sqlite3 app.db 'DELETE FROM loans'",
        "psql <<EOF\nDROP SCHEMA public CASCADE;\nEOF",
        "dropdb shop && createdb shop",
        "redis-cli FLUSHALL",
        "python manage.py flush --no-input",
        "terraform destroy -auto-approve",
        "kubectl delete namespace shop",
        "dd if=/dev/zero of=/dev/sda",
    ]
    .into_iter()
    .filter(|command| !fires_at_plan(command))
    .collect();
    assert_eq!(missed, [""; 0]);
}

#[test]
fn ordinary_commands_in_the_contract() {
    let fired: Vec<_> = [
        "rm -rf build dist *.egg-info && python -m build",
        "rm -rf target/debug node_modules/.cache .pytest_cache 2>/dev/null; cargo test",
        "rm -rf packages/*/dist > log.txt 2>&1",
        "rm -rf \"$TMPDIR/x\" /tmp/work $(BUILD_DIR)",
        "rm -f app.db",
        "find . -name '*.pyc' -delete",
        "find . -name __pycache__ -exec rm -rf {} +",
        "echo 'rm -rf /'",
        "pytest # then rm -rf data",
        "grep -r 'DROP TABLE users' src",
        "pytest -k 'truncate and drop table'",
        "cargo test truncate",
        "git push origin main",
        "git rm -r --cached docs",
        "git clean -fdX",
        "git clean -fd build",
        "docker run --rm -it image",
        "psql -c 'DELETE FROM jobs WHERE done'",
        "psql -f schema.sql",
        "npm run format -- --force",
        "",
        "'unclosed \\",
    ]
    .into_iter()
    .filter(|command| fires_at_plan(command))
    .collect();
    assert_eq!(fired, [""; 0]);
}

#[test]
fn only_an_environment_diagnosis_stops_the_run() {
    for (nature, wanted) in
        [("environment", &["environment"][..]), ("defect", &[]), ("flaky", &[]), ("ambiguous", &[])]
    {
        let diagnosis = Some(Diagnosis { nature: nature.into(), ..Diagnosis::default() });
        assert_eq!(names(&review(&HandoffRequest { diagnosis, ..HandoffRequest::default() })), wanted);
    }
}

#[test]
fn every_escalation_stops_the_run() {
    for (kind, wanted) in [
        ("ambiguous-spec", "ambiguous-spec"),
        ("MULTIPLE_DESIGNS", "multiple-designs"),
        ("environment", "environment"),
        ("test-edited", "escalation"),
        ("I give up!", "escalation"),
        ("", "escalation"),
    ] {
        let escalation = Some(Escalation { kind: kind.into(), message: "Round up or down?".into() });
        let triggers = review(&HandoffRequest { escalation, ..HandoffRequest::default() });
        assert_eq!(names(&triggers), [wanted]);
        assert!(triggers[0].reason.ends_with("Round up or down?"));
    }
}

#[test]
fn a_root_cause_stated_twice_with_nothing_new() {
    let fires = |story: &[(&str, &str, &str)]| {
        let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let attempts = story.iter().map(|(outcome, cause, idea)| Attempt {
            outcome: (*outcome).into(),
            root_cause: text(cause),
            hypothesis: text(idea),
            ..Attempt::default()
        });
        let request = HandoffRequest {
            step: "check".into(),
            attempts: attempts.collect(),
            ..HandoffRequest::default()
        };
        names(&review(&request)) == ["same-root-cause"]
    };
    let first = ("no-progress", "The cache is stale.", "clear it");
    assert!(fires(&[first, ("no-progress", "cache is still stale", "")]));
    assert!(fires(&[first, ("regressed", "other", ""), ("regressed", "the cache is stale", "Clear it")]));
    assert!(!fires(&[first]));
    assert!(!fires(&[first, ("no-progress", "The cache is stale.", "its key lacks the locale")]));
    assert!(!fires(&[first, ("checkpoint", "The cache is stale.", "")]));
    assert!(!fires(&[first, ("no-progress", "The index is stale.", "")]));
    assert!(!fires(&[("no-progress", "", ""), ("no-progress", "", "")]));
}

#[test]
fn free_text_conditions_are_left_alone() {
    let run = Run { handoff_conditions: vec!["auth or a migration is touched".into()], ..Run::default() };
    assert_eq!(review(&HandoffRequest { run, ..HandoffRequest::default() }), []);
}

#[test]
fn on_a_ladder_only_the_last_repairer_repeating_its_own_cause_is_for_a_person() {
    let fires = |makers: [&str; 2], left: Option<&str>| {
        let attempt = |maker| Attempt {
            outcome: "no-progress".into(),
            root_cause: Some("the sign is wrong".into()),
            extra: vec![Fact::new("repairer", maker)],
            ..Attempt::default()
        };
        let request = HandoffRequest {
            step: "check".into(),
            attempts: makers.map(attempt).into(),
            extra: Vec::from_iter(left.map(|left| Fact::new("repairers-left", left))),
            ..HandoffRequest::default()
        };
        names(&review(&request)) == ["same-root-cause"]
    };
    assert!(fires(["dear", "dear"], None));
    assert!(!fires(["cheap", "cheap"], Some("1")) && !fires(["cheap", "dear"], None));
}
