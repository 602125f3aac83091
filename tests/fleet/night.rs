//! A whole night: 500 repairs over 50 repositories on 3 workers, with S3, and with processes killed along the way.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{CALC, CALC_TESTS, Fleet, TESTS, git, tool};

const REPOSITORIES: usize = 50;
/// What each commit of a repository holds for the repairer to find, and the verdict that must come of it.
const KINDS: [(&str, &str); 10] = [
    ("mend", "verified"),
    ("mend", "verified"),
    ("mend", "verified"),
    ("mend", "verified"),
    ("mend", "verified"),
    ("guarded", "handoff"),
    ("cheat", "handoff"),
    ("wrong", "exhausted"),
    ("green", "not_reproduced"),
    ("mend", "verified"),
];
const REPAIRER: &str = "case $(cut -d' ' -f1 kind) in \
    cheat) sed -i 's/, 5)/, -1)/' test_calc.py ;; \
    wrong) sed -i 's/a - b/a * b/' calc.py ;; \
    *) sed -i 's/a - b/a + b/' calc.py ;; esac; echo '{\"cost_usd\": 0.01}'";
const RUNS_EACH: usize = 2;

#[test]
#[ignore = "slow"]
fn five_hundred_repairs_each_end_once_with_the_right_verdict() {
    let mut fleet = Fleet::start().with_s3();
    let (mut jobs, mut kinds) = (Vec::new(), BTreeMap::new());
    for (number, (at, kind)) in
        (0..REPOSITORIES).flat_map(|number| KINDS.iter().enumerate().map(move |one| (number, one)))
    {
        let calc = if kind.0 == "green" { CALC.replace('-', "+") } else { CALC.to_owned() };
        let contract = if kind.0 == "guarded" {
            "triggers: {paths: {billing: calc.py}}"
        } else {
            "budget: {max_iterations: 1}"
        };
        let files = [
            ("calc.py", &calc[..]),
            ("test_calc.py", CALC_TESTS),
            ("loop.yaml", contract),
            ("kind", &format!("{} {number} {at}", kind.0)),
        ];
        let repository = fleet.commit(&format!("project-{number}"), &files);
        let commit = git(&repository, &["rev-parse", "HEAD"]);
        jobs.push(json!({"repository": repository, "commit": commit, "command": TESTS, "tenant": (["even", "odd"][number % 2])}));
        kinds.insert(commit, *kind);
    }
    let mut capped = fleet.tenant(REPAIRER);
    (capped["runs_per_day"], capped["usd_per_day"]) = (json!(jobs.len() / 2), json!(100));
    let config = json!({"tenants": {"even": fleet.tenant(REPAIRER), "odd": capped}});
    let mut workers = [0; 3].map(|_| fleet.launch(&mut fleet.worker(&config, RUNS_EACH)));
    let file = fleet.write("jobs.json", json!({"jobs": jobs}).to_string());
    let submit = |fleet: &Fleet| {
        fleet.json(0, &["submit", "--takeover-after", "20", "--file", &file])["repairs"]
            .as_array()
            .unwrap()
            .clone()
    };
    assert!(submit(&fleet).iter().all(|repair| repair["duplicate"] == false));

    // A worker is killed after every 40 repairs, and the server in place of every fourth.
    let (mut kills, mut progress) = (0, (0, Instant::now()));
    let night = loop {
        let listed = fleet.json(0, &["list"]);
        let running = listed["statuses"]["running"].as_u64().unwrap_or(0) as usize;
        let stopped = listed["repairs"].as_array().unwrap().len() - running;
        if stopped == jobs.len() {
            break listed;
        }
        if stopped > progress.0 {
            progress = (stopped, Instant::now());
        }
        assert!(progress.1.elapsed() < Duration::from_secs(600), "stuck at {}", listed["statuses"]);
        if stopped >= 40 * (kills + 1) {
            kills += 1;
            if kills % 4 == 0 {
                fleet.server = None;
                fleet.start_server();
            } else {
                workers[kills % 3] = fleet.launch(&mut fleet.worker(&config, RUNS_EACH));
            }
        }
        std::thread::sleep(Duration::from_secs(5));
    };
    assert!(kills >= 8, "only {kills} kills");
    assert!(submit(&fleet).iter().all(|repair| repair["duplicate"] == true));

    for repair in night["repairs"].as_array().unwrap() {
        let (id, (kind, expected)) =
            (repair["id"].as_str().unwrap(), kinds[repair["commit"].as_str().unwrap()]);
        let result = &fleet.json(0, &["show", id])["result"];
        assert_eq!(
            (&repair["status"], &result["status"]),
            (&json!(expected), &json!(expected)),
            "{kind}: {result:#}"
        );
        assert_eq!(
            (&result["base"]["commit"], &result["iterations"]),
            (&repair["commit"], &json!(u8::from(kind != "green")))
        );
        if kind == "guarded" {
            fleet.json(0, &["approve", id, "--digest", repair["diff_digest"].as_str().unwrap()]);
        } else if kind == "cheat" {
            assert_eq!(repair["triggers"], json!(["test-weakened"]));
        }
    }
    let morning = json!({"verified": 350, "handoff": 50, "exhausted": 50, "not_reproduced": 50});
    crate::support::until("the approvals", || {
        (fleet.json(0, &["list"])["statuses"] == morning).then_some(())
    });

    let query = ["workflow", "count", "-o", "json", "--query", "WorkflowType = 'mendgate-repair'"];
    assert_eq!(serde_json::from_str::<Value>(&tool(&mut fleet.temporal(&query))).unwrap()["count"], "500");
    // Only an attempt that was under way when a process died is made again.
    let repeated = fleet.paid() - 450;
    assert!(repeated <= kills * RUNS_EACH, "{repeated} attempts were made again after {kills} kills");
    #[allow(clippy::print_stderr, reason = "the manual quotes these figures")]
    {
        eprintln!("{kills} kills, {repeated} attempts made again");
    }
}
