//! Submitting, deciding and reading, with workers that stay alive.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};

use mendgate::{Host, MergeGate, PublicKey};
use serde_json::{Value, json};

use crate::support::{CALC, Fleet, MEND, TESTS, git, text, tool, until};

const SECRET: &str = "swordfish-of-the-shop";
const GUARDED: &str = "triggers: {paths: {billing: calc.py}}";

fn id(repair: &Value) -> &str {
    repair["id"].as_str().unwrap()
}

/// A workflow's events, in the form that the SDK replays.
#[tokio::main]
async fn history(fleet: &Fleet, workflow: &str) -> Vec<u8> {
    use temporalio_client::{Client, ClientOptions, ConnectionOptions, UntypedWorkflow, Url};
    let server =
        ConnectionOptions::new(Url::parse(&format!("http://127.0.0.1:{}", fleet.port)).unwrap()).build();
    let client = Client::connect(server, ClientOptions::new("default").build()).await.unwrap();
    client
        .get_workflow_handle::<UntypedWorkflow>(workflow)
        .fetch_history(Default::default())
        .to_json()
        .await
        .unwrap()
}

/// Gives its URL, and all that is posted to it.
fn collector() -> (String, Arc<Mutex<Vec<u8>>>) {
    let (listener, posted) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
    let (url, keep) = (format!("http://{}", listener.local_addr().unwrap()), posted.clone());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let head: Vec<String> =
                stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            assert!(head[0].starts_with("POST /v1/traces "), "{head:?}");
            let length =
                head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
            stream.by_ref().take(length).read_to_end(&mut keep.lock().unwrap()).unwrap();
            stream
                .get_mut()
                .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")
                .unwrap();
        }
    });
    (url, posted)
}

#[test]
fn a_repair_is_rejected_then_approved_and_its_signed_verdict_passes_the_merge_gate() {
    let fleet = Fleet::start();
    let repository = fleet.calculator("cart", GUARDED);
    let [key, public] = ["key.pem", "key.pub"].map(|name| fleet.path(name).display().to_string());
    tool(Command::new("test-openssl").args(["genpkey", "-algorithm", "ed25519", "-out", &key]));
    tool(Command::new("test-openssl").args(["pkey", "-in", &key, "-pubout", "-out", &public]));
    let mut shop = fleet.tenant(&format!(
        "test -n \"$API_KEY\" || exit 1; if grep -q 'put b first'; then sed -i 's/a - b/b + a/' calc.py; else {MEND}; fi; \
         echo '{{\"cost_usd\": 0.25, \"root_cause\": \"'$API_KEY$MENDGATE_ITERATION'\"}}'"
    ));
    (shop["variables"], shop["usd_per_day"]) = (json!({"API_KEY": "SHOP_KEY"}), json!(10));
    let (collector, spans) = collector();
    let mut worker = fleet.worker(&json!({"sign_key": key, "tenants": {"shop": shop}}), 2);
    let mut worker =
        fleet.launch(worker.env("SHOP_KEY", SECRET).env("OTEL_EXPORTER_OTLP_ENDPOINT", collector));

    let submit = |url: &str| fleet.json(3, &["submit", "--wait", "--tenant", "shop", url, "--", TESTS]);
    let first = submit(&repository);
    let (id, first_digest) = (id(&first), first["diff_digest"].as_str().unwrap());
    assert_eq!(
        (&first["triggers"], &first["commit"]),
        (&json!(["billing"]), &json!(git(&repository, &["rev-parse", "HEAD"])))
    );
    assert_eq!((submit(&format!("{repository}/"))["id"].as_str(), fleet.paid()), (Some(id), 1));
    let query = format!(
        "MendgateStatus = 'handoff' AND MendgateTriggers = 'billing' AND MendgateRepository = '{repository}'"
    );
    until("the search to find it", || {
        tool(&mut fleet.temporal(&["workflow", "list", "--query", &query])).contains(id).then_some(())
    });
    assert!(text(&fleet.output(&["show", id]).stdout).contains("+    return a + b"));

    assert!(fleet.refusal(&["approve", id]).contains("--digest"));
    let second = fleet.json(
        3,
        &["reject", id, "--wait", "--digest", first_digest, "--by", "ada", "--reason", "put b first"],
    );
    assert!(second["result"]["diff"].as_str().unwrap().contains("b + a"));
    assert!(fleet.refusal(&["approve", id, "--digest", first_digest]).contains("does not have that digest"));
    // The workflow refuses it by itself too, whoever sends it.
    let stale =
        json!({"verdict": {"approve": {}}, "decision": {"digest": first_digest}, "events": second["events"]})
            .to_string();
    let sent = fleet
        .temporal(&["workflow", "update", "execute", "-w", id, "--name", "decide", "--input", &stale])
        .output()
        .unwrap();
    assert!(!sent.status.success() && text(&sent.stderr).contains("does not have that digest"), "{sent:?}");

    let verified = fleet.json(
        0,
        &["approve", id, "--wait", "--by", "bo", "--digest", &second["diff_digest"].as_str().unwrap()[..12]],
    );
    assert_eq!(
        (&verified["status"], &verified["cost"]["usd"], fleet.paid()),
        (&json!("verified"), &json!(0.5), 2)
    );
    assert_eq!(
        fleet.json(0, &["submit", "--tenant", "shop", &repository, "--", TESTS])["repairs"][0]["duplicate"],
        true
    );

    fleet.json(0, &["show", id, "--save", fleet.path("saved").to_str().unwrap()]);
    git(&repository, &["checkout", "-q", "-b", "fix"]);
    git(&repository, &["apply", fleet.path("saved/fix.patch").to_str().unwrap()]);
    git(&repository, &["commit", "-q", "-a", "-m", "fix"]);
    let gate = MergeGate::new(&repository, "fix", PublicKey::from_file(public).unwrap());
    let audited = Host::new()
        .unwrap()
        .audit_attestation(&gate, fleet.read("saved/attestation.json").as_bytes())
        .unwrap();
    assert_eq!(audited.problems, []);
    assert_eq!(
        Vec::from_iter(audited.decisions.iter().map(ToString::to_string)),
        ["ada rejected what waited: put b first", "bo allowed billing"]
    );

    if let Some(folder) = std::env::var_os("KEEP_HISTORIES") {
        let ledger = format!("spending.shop.{}", jiff::Timestamp::now().strftime("%F"));
        for (name, workflow) in [("repair.json", id), ("spending.json", &ledger)] {
            std::fs::write(std::path::Path::new(&folder).join(name), history(&fleet, workflow)).unwrap();
        }
    }
    worker.signal("TERM");
    assert!(worker.0.wait().unwrap().success());
    let spans = text(&spans.lock().unwrap());
    // In protobuf, field 5 of a span is its name: `*`, a length, and the text.
    for name in ["repair", "run", "step", "gate", "policy"] {
        assert!(spans.contains(&format!("*{}{name}", name.len() as u8 as char)), "no span `{name}`");
    }
    assert!(!spans.contains(SECRET));
    let holds = |text: &str, folder: &str| {
        Command::new("sh")
            .args(["-c", &format!("grep -raq -e '{text}' {folder}")])
            .current_dir(fleet.path(""))
            .status()
            .unwrap()
            .success()
    };
    assert!(
        holds("put b first", "temporal.db*")
            && holds("-1 != 5", "store")
            && !holds("-1 != 5", "temporal.db*")
    );
    assert!(!holds(SECRET, "temporal.db* store saved workers.log"));
}

#[test]
fn a_file_of_jobs_is_summed_up_with_each_failure_once() {
    let fleet = Fleet::start();
    let [one, two] = [("one", ""), ("two", GUARDED)].map(|(name, contract)| fleet.calculator(name, contract));
    fleet.commit(
        "two",
        &[("test_calc.py", &format!("\n\n{}", crate::support::CALC_TESTS.replace("test_add", "test_sum")))],
    );
    fleet.calculator("fixed", "");
    let fixed = fleet.commit("fixed", &[("calc.py", &CALC.replace('-', "+"))]);
    git(&fixed, &["tag", "-a", "-m", "release", "v1"]);
    let greedy = fleet.calculator("greedy", "grants: {read: /etc}");
    let elsewhere = fleet.path("repositories/../elsewhere");
    git(fleet.path(""), &["clone", "-q", &one, elsewhere.to_str().unwrap()]);
    let _worker = fleet.launch(&mut fleet.worker(&json!({"tenants": {"default": fleet.tenant(MEND)}}), 2));

    let marked_up = "python3 -m unittest # <script>alert(1)</script>\u{1b}[2J";
    let mut jobs = json!({"version": 1, "jobs": [
        {"repository": one, "command": marked_up},
        {"repository": two, "command": ["python3", "-m", "unittest"], "commit": "main"},
        {"repository": fixed, "command": TESTS, "commit": "v1", "mode": "check"},
        {"repository": fixed, "command": TESTS},
        {"repository": greedy, "command": TESTS},
        {"repository": "elsewhere", "command": TESTS},
        {"repository": one, "command": TESTS, "tenant": "nobody"},
        {"repository": one, "commit": "no-such-branch"},
    ]});
    let file = fleet.write("jobs.yaml", jobs.to_string());
    assert!(fleet.refusal(&["submit", "--file", &file]).contains("jobs.yaml: job 8"));
    assert_eq!(fleet.json(0, &["list"])["repairs"], json!([]));
    jobs["jobs"].as_array_mut().unwrap().pop();
    fleet.write("jobs.yaml", format!("\u{feff}{jobs:#}").replace('\n', "\r\n"));
    let ended = fleet.json(4, &["submit", "--wait", "--file", &file])["repairs"].as_array().unwrap().clone();
    let statuses: Vec<_> = ended.iter().map(|repair| repair["status"].as_str().unwrap()).collect();
    assert_eq!(
        statuses,
        ["verified", "handoff", "verified", "not_reproduced", "invalid", "invalid", "invalid"]
    );
    let code = |at: usize| fleet.json(0, &["show", id(&ended[at])])["result"]["findings"][0]["code"].clone();
    assert_eq!([4, 5, 6].map(code), ["grant-ceiling", "not-allowed", "not-allowed"]);
    assert!(!fleet.read("workers.log").contains("tried again"));

    let expected = json!({"verified": 2, "handoff": 1, "not_reproduced": 1, "invalid": 3});
    let listed =
        until("the list", || Some(fleet.json(0, &["list"])).filter(|listed| listed["statuses"] == expected));
    let [same] = &listed["same_failures"].as_array().unwrap()[..] else { panic!("{listed:#}") };
    assert_eq!(
        (&same["failure"], &same["repositories"]),
        (&json!("SEMANTIC_LOGIC_ERROR: AssertionError: -1 != 5"), &json!(2))
    );
    let for_a_person = text(&fleet.output(&["list"]).stdout);
    assert!(
        for_a_person.split_once("Waiting for a person").unwrap().1.contains(id(&ended[1])),
        "{for_a_person}"
    );
    assert_eq!(fleet.json(0, &["list", "--tenant", "nobody"])["statuses"], json!({"invalid": 1}));
    assert!(!text(&fleet.output(&["show", id(&ended[0])]).stdout).contains('\u{1b}'));

    fleet.json(0, &["night", fleet.path("night").to_str().unwrap()]);
    let page = fleet.read("night/index.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    for repair in &ended[..4] {
        let link = format!("reports/{}.html", id(repair));
        assert!(
            page.contains(&format!("href=\"{link}\""))
                && fleet.read(&format!("night/{link}")).contains("</html>")
        );
    }
}

#[test]
fn a_tenant_stops_at_its_caps_and_only_an_error_is_tried_again() {
    let fleet = Fleet::start();
    let spends = format!("{MEND}; echo '{{\"cost_usd\": 3}}'");
    let fails_once = format!(
        "[ $(wc -l <{}) -gt 1 ] || {{ echo 'not logged in'; exit 1; }}; {MEND}",
        fleet.path("paid/calls").display()
    );
    let [mut flaky, mut dear] = [fails_once, spends].map(|script| fleet.tenant(&script));
    (flaky["runs_per_day"], flaky["usd_per_day"], dear["usd_per_day"]) = (json!(1), json!(10), json!(9));
    let mut rules: Value = serde_json::from_str(&fleet.read("rules.yaml")).unwrap();
    rules["ceiling"] = json!({"cost_usd": 5});
    dear["rules"] = json!(fleet.write("dear.yaml", rules.to_string()));
    let _worker = fleet.launch(&mut fleet.worker(&json!({"tenants": {"flaky": flaky, "dear": dear}}), 3));
    let repositories = ["a", "b", "c"].map(|name| fleet.calculator(name, ""));
    // The caps are for a day, so this test would see two if it ran past midnight.
    until("midnight to pass", || (jiff::Timestamp::now().as_second() % 86_400 < 86_400 - 200).then_some(()));

    let submit = |exit_code, at: usize| {
        fleet.json(exit_code, &["submit", "--wait", "--tenant", "flaky", &repositories[at], "--", TESTS])
    };
    let retried = submit(0, 0);
    // Nobody knows what the attempt that failed cost, so the run is charged its whole share.
    assert_eq!(
        (&retried["status"], &retried["charged_usd"], fleet.paid()),
        (&json!("verified"), &json!(1.0), 2)
    );
    assert_eq!((&submit(1, 1)["status"], fleet.paid()), (&json!("over_cap"), 2));

    // Each run is held to $5, so one at a time fits into $9, and after two have spent $3 each, none does.
    let jobs = repositories.iter().map(|repository| json!({"repository": repository, "command": TESTS}));
    let file = fleet.write("jobs.json", json!({"jobs": Vec::from_iter(jobs)}).to_string());
    fleet.json(1, &["submit", "--wait", "--tenant", "dear", "--file", &file]);
    let expected = json!({"verified": 2, "over_cap": 1});
    let listed = until("the list", || {
        Some(fleet.json(0, &["list", "--tenant", "dear"])).filter(|listed| listed["statuses"] == expected)
    });
    assert_eq!((&listed["cost"]["usd"], fleet.paid()), (&json!(6.0), 4));
}

#[test]
fn a_person_chooses_among_fixes_by_the_digest_of_the_one_that_they_read() {
    let fleet = Fleet::start();
    let repository = fleet.calculator("cart", "candidates: 2");
    let submit = |exit_code, flags: &[&str]| {
        fleet.json(exit_code, &[&["submit", &repository], flags, &["--", TESTS]].concat())
    };
    let lost = fleet.output(&["submit", "--queue", "mendgat", &repository, "--", TESTS]);
    assert!(text(&lost.stderr).contains("no worker takes from the queue `mendgat`"));
    fleet.json(0, &["cancel", id(&submit(0, &[])["repairs"][0])]);

    let two_ways =
        format!("if [ $MENDGATE_CANDIDATE = 1 ]; then {MEND}; else sed -i 's/a - b/a * b - 1/' calc.py; fi");
    let _worker =
        fleet.launch(&mut fleet.worker(&json!({"tenants": {"default": fleet.tenant(&two_ways)}}), 1));
    let waiting = submit(3, &["--wait"]);
    let [first, second] = [0, 1].map(|at| waiting["choices"][at][1].as_str().unwrap());
    let shown = text(&fleet.output(&["show", id(&waiting)]).stdout);
    assert!(shown.split_once(&second[..12]).unwrap().1.contains("+    return a * b - 1"), "{shown}");
    assert!(
        fleet.refusal(&["approve", id(&waiting), "--choose", "2", "--digest", first]).contains("that digest")
    );
    let chosen = fleet.json(0, &["approve", id(&waiting), "--wait", "--choose", "2", "--digest", second]);
    assert_eq!(chosen["result"]["decisions"][0]["diff_digest"], second);
    assert_eq!(submit(0, &["--again", "mended"])["repairs"][0]["duplicate"], false);
}

#[test]
fn dev_is_a_whole_fleet_in_one_command() {
    let fleet = Fleet::stopped();
    assert!(text(&fleet.output(&["list"]).stderr).contains("`mendgate-fleet dev` starts one"));
    let mut dev = fleet.command(&["dev", "--headless", "--port", &fleet.port.to_string(), "--data"]);
    let mut dev = Stopping(fleet.launch(dev.arg(fleet.path("data"))));
    fleet.wait_for_server();
    assert!(fleet.refusal(&["submit", "https://me:swordfish@example.com/a"]).contains("credential helper"));
    let verified =
        fleet.json(0, &["submit", "--wait", &fleet.calculator("cart", "proof: {repeats: 1}"), "--", TESTS]);
    assert!(verified["result"]["fix_summary"].as_str().unwrap().contains("Found by search"));
    dev.stop();
    assert!(!fleet.output(&["list"]).status.success());
}

/// `dev` has to be asked to stop, or its server would outlive it.
struct Stopping(crate::support::Process);

impl Stopping {
    fn stop(&mut self) {
        if self.0.0.try_wait().unwrap().is_none() {
            self.0.signal("INT");
            self.0.0.wait().unwrap();
        }
    }
}

impl Drop for Stopping {
    fn drop(&mut self) {
        self.stop();
    }
}
