//! The library, as a host that embeds it sees it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mendgate::engine::{
    Bench, Change, Entry, Event, GateRequest, GateRun, GateRunner, MemoryStore, Proposal, Record,
    RepairRequest, Repairer, RunState, TestOutcome, TestResult, Workspace,
};
use mendgate::{Fault, Grants, Host, Request, Rules, SandboxLevel, Status, StoredRun};

use crate::support::{ADD_TEST, MEND, Project, cache};

pub fn rules() -> Rules {
    let mut rules = Rules::default();
    rules.cache_dir = Some(cache("policies"));
    rules
}

/// A project of one file whose test passes when the file says `right`. It counts the gates that run at once.
#[derive(Default)]
struct InMemory {
    running: AtomicUsize,
    most_at_once: AtomicUsize,
}

impl Workspace for InMemory {
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        Ok((path == "answer").then(|| Entry::file("wrong\n")))
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        Ok(vec!["answer".to_owned()])
    }
}

impl GateRunner for InMemory {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        self.most_at_once.fetch_max(self.running.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(std::time::Duration::from_millis(1));
        self.running.fetch_sub(1, Ordering::SeqCst);
        let is_right =
            request.change.get("answer").is_some_and(|file| file.after == Some(Entry::file("right\n")));
        Ok(GateRun::with_tests(
            "own",
            vec![TestResult::new("answer", if is_right { TestOutcome::Passed } else { TestOutcome::Failed })],
            "",
        ))
    }
}

struct Writes(&'static str);

impl Repairer for Writes {
    fn repair(&self, _: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        let mut change = Change::default();
        change.set("answer", bench.read("answer")?, Some(Entry::file(self.0)));
        Ok(change.into())
    }
}

fn in_memory(
    request: Request,
    project: &Arc<InMemory>,
    store: &Arc<MemoryStore>,
    writes: &'static str,
) -> Request {
    let mut request = request.with_repairer(Writes(writes));
    request.parts.workspace = Some(project.clone());
    request.parts.gates = Some(project.clone());
    request.parts.store = Some(store.clone());
    request.parts.records = store.records();
    request
}

#[tokio::test]
async fn hundreds_of_runs_share_one_host_and_one_executor_thread() {
    let mut rules = rules();
    rules.parallel_gates = Some(3);
    let (host, project) = (Host::with_rules(rules).unwrap(), Arc::<InMemory>::default());
    let spawn = |number: usize| {
        let request = in_memory(
            Request::fix("", "check").approved(),
            &project,
            &Arc::default(),
            ["right\n", "odd\n"][number % 2],
        );
        tokio::spawn(host.run(request))
    };
    for (number, run) in (0..200).map(spawn).collect::<Vec<_>>().into_iter().enumerate() {
        let result = run.await.unwrap();
        assert_eq!(
            (result.status, result.fix.is_some(), result.run_dir),
            ([Status::Verified, Status::Stalled][number % 2], number % 2 == 0, None)
        );
    }
    assert!((2..=3).contains(&project.most_at_once.load(Ordering::SeqCst)));
}

#[tokio::test]
async fn a_run_in_the_hosts_own_store_is_approved_from_its_records() {
    let (host, project, store) = (Host::with_rules(rules()).unwrap(), Arc::default(), Arc::default());
    assert_eq!(
        host.run(in_memory(Request::fix("", "check"), &project, &store, "right\n")).await.status,
        Status::AwaitingApproval
    );
    assert_eq!(
        host.run(in_memory(Request::approve(""), &project, &store, "right\n")).await.status,
        Status::Verified
    );
}

#[tokio::test]
async fn dropping_the_future_ends_the_gate_and_leaves_a_run_to_resume() {
    let (host, project) = (Host::with_rules(rules()).unwrap(), Project::calculator());
    let (send, mut events) = tokio::sync::mpsc::unbounded_channel();
    let request = Request::start(&project.dir, "sleep 600")
        .approved()
        .with_listener(move |record: &Record, _: &RunState| drop(send.send(record.event.clone())));
    let run = tokio::spawn(host.run(request));
    while !matches!(events.recv().await.unwrap(), Event::GateStarted { .. }) {}
    run.abort();
    assert!(
        matches!(events.recv().await.unwrap(), Event::Finished(outcome) if outcome.findings[0].code == "cancelled")
    );
}

#[test]
fn no_project_can_lift_what_the_host_imposes() {
    let mut rules = rules();
    rules.triggers = Some(serde_json::json!({"paths": {"auth": ["calc.py"]}}));
    (rules.grants, rules.least_sandbox, rules.ceiling.iterations) =
        (Some(Grants::default()), Some(SandboxLevel::Full), 1);
    rules.context.insert("tenant".to_owned(), "acme".to_owned());
    let (host, project) = (Host::with_rules(rules).unwrap(), Project::calculator());
    let run = |contract: &str, sandbox| {
        project.write("loop.yaml", contract);
        let mut request = Request::fix(&project.dir, ADD_TEST).approved();
        request.sandbox = sandbox;
        request.context.insert("tenant".to_owned(), "other".to_owned());
        host.run_blocking(request)
    };

    let result = run(&format!("triggers: {{off: [auth]}}\nrepairer: {{command: \"{MEND}\"}}"), None);
    assert_eq!(result.triggers, ["auth"]);
    let stored = StoredRun::open(result.run_dir.unwrap()).unwrap();
    assert!(stored.state().repairer.as_ref().unwrap().ends_with("without the host's network"));
    let told = |record: &Record| matches!(&record.event, Event::PolicyAsked(call) if call.input["run"]["context"][0]["value"] == "acme");
    assert!(stored.records().iter().any(told));

    let result = run("budget: {max_iterations: 9}\nrepairer: {command: 'echo >> calc.py'}", None);
    assert_eq!((result.status, result.iterations), (Status::Exhausted, 1));
    assert_eq!(run("setup: {run: 'true', grants: {network: true}}", None).findings[0].code, "grant-ceiling");
    assert_eq!(run("", Some(SandboxLevel::None)).findings[0].code, "sandbox");
}
