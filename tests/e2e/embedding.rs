//! The library, as a host that serves many tenants sees it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use mendgate::engine::{
    AsyncBench, Bench, Change, Command, Entry, Event, GateOrder, GateReply, GateRequest, GateRun, GateRunner,
    MemoryStore, Proposal, Record, RepairRequest, Repairer, Review, ReviewRequest, Reviewer, RunState,
};
use mendgate::{
    AsyncRepairer, Cancel, Fault, Host, Reports, Request, Rules, RunResult, SandboxRunner, Status, StoredRun,
};

use crate::library::rules;
use crate::support::{ADD_TEST, CALC, MEND, Project};

fn host() -> Host {
    Host::with_rules(rules()).unwrap()
}

fn fix(project: &Project) -> Request {
    let mut request = Request::fix(&project.dir, ADD_TEST).approved();
    request.settings.proof.repeats = Some(1);
    request
}

fn by_command(project: &Project, command: &str) -> Request {
    let mut request = fix(project);
    request.settings.repairer.command = Some(Command::from_words(vec![command.to_owned()]));
    request
}

fn mended() -> Change {
    let mut change = Change::default();
    change.set("calc.py", Some(Entry::file(CALC)), Some(Entry::file(CALC.replace("a - b", "a + b"))));
    change
}

#[track_caller]
fn ends(result: &RunResult, status: Status, code: &str) {
    assert!(result.status == status && result.findings.iter().any(|found| found.code == code), "{result:#?}");
}

struct Does<F>(F);

impl<F: Fn(&RepairRequest, &mut dyn Bench) -> Result<Proposal, Fault> + Send + Sync> Repairer for Does<F> {
    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        self.0(request, bench)
    }
}

fn repairer(
    work: impl Fn(&RepairRequest, &mut dyn Bench) -> Result<Proposal, Fault> + Send + Sync,
) -> impl Repairer {
    Does(work)
}

struct Runs<F>(F);

impl<F: Fn(&GateRequest<'_>) -> Result<GateRun, Fault> + Send + Sync> GateRunner for Runs<F> {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        self.0(request)
    }
}

fn runner(work: impl Fn(&GateRequest<'_>) -> Result<GateRun, Fault> + Send + Sync) -> impl GateRunner {
    Runs(work)
}

/// Waits for the run to be cancelled if it has a `hangs` to say so on, and otherwise mends the calculator.
#[derive(Clone, Default)]
struct Awaited {
    hangs: Option<tokio::sync::mpsc::UnboundedSender<&'static str>>,
}

impl AsyncRepairer for Awaited {
    async fn repair(&self, _: RepairRequest, bench: AsyncBench) -> Result<Proposal, Fault> {
        if let Some(tell) = &self.hangs {
            tell.send("at work").unwrap();
            bench.cancel().cancelled().await;
            tell.send("stopped").unwrap();
            std::future::pending::<()>().await;
        }
        // Tokio's timers panic outside its runtime.
        tokio::time::sleep(Duration::from_millis(1)).await;
        assert_eq!(bench.read("calc.py").await?, Some(Entry::file(CALC)));
        assert!(bench.try_target(&mended(), None).await?.unwrap().is_green());
        Ok(mended().into())
    }
}

#[tokio::test]
async fn an_async_repairer_runs_on_the_callers_executor_and_hears_of_a_cancellation() {
    let (host, project) = (host(), Project::calculator());
    let (tell, mut told) = tokio::sync::mpsc::unbounded_channel();
    let request = fix(&project).with_async_repairer(Awaited { hangs: Some(tell) });
    let (cancel, run) = (request.parts.cancel.clone(), tokio::spawn(host.run(request)));
    assert_eq!(told.recv().await, Some("at work"));
    cancel.cancel();
    assert_eq!(told.recv().await, Some("stopped"));
    ends(&run.await.unwrap(), Status::Error, "cancelled");

    let result = host.run(Request::resume(&project.dir).with_async_repairer(Awaited::default())).await;
    assert_eq!((result.status, result.iterations), (Status::Verified, 1));
}

#[tokio::test]
async fn a_retry_of_a_request_whose_future_was_dropped_is_not_cancelled() {
    let (host, project) = (host(), Project::calculator());
    let (tell, mut told) = tokio::sync::mpsc::unbounded_channel();
    let request = fix(&project);
    let first = tokio::spawn(host.run(request.clone().with_async_repairer(Awaited { hangs: Some(tell) })));
    told.recv().await;
    first.abort();
    assert!(first.await.is_err());
    assert_eq!(host.run(request.with_async_repairer(Awaited::default())).await.status, Status::Verified);
}

#[test]
fn a_repairer_that_outstays_its_time_is_told_to_stop_and_left_behind() {
    let project = Project::calculator();
    let ((tell, told), (_release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let released = Mutex::new(released);
    let mut request = fix(&project).with_repairer(repairer(move |_, bench| {
        while !bench.cancel().is_cancelled() {
            std::thread::sleep(Duration::from_millis(10));
        }
        tell.send(bench.try_target(&mended(), None)).unwrap();
        let _ = released.lock().unwrap().recv();
        Ok(mended().into())
    }));
    (request.settings.repairer.timeout, request.settings.budget.max_iterations) = (Some(1), Some(1));
    let result = host().run_blocking(request);
    ends(&result, Status::Exhausted, "unchanged");
    assert_eq!(told.recv(), Ok(Ok(None)));
}

#[test]
fn time_spent_waiting_for_another_runs_gate_is_not_charged() {
    const QUEUED: Duration = Duration::from_millis(1500);
    let mut rules = rules();
    rules.parallel_gates = Some(1);
    let (host, first, second) =
        (Host::with_rules(rules).unwrap(), Project::calculator(), Project::calculator());
    let ((holds, held), (queues, queued)) = (mpsc::channel(), mpsc::channel());
    let (queued, times) = (Mutex::new(queued), Arc::new(Mutex::new(Vec::new())));
    let mut blocker = fix(&first);
    blocker.parts.gates = Some(Arc::new(runner(move |_| {
        holds.send(()).unwrap();
        queued.lock().unwrap().recv().unwrap();
        std::thread::sleep(QUEUED);
        Err(Fault::cancelled())
    })));
    let noted = times.clone();
    let mut waiter = fix(&second).with_listener(move |record: &Record, _: &RunState| {
        if matches!(record.event, Event::GateStarted { .. } | Event::Finished(_)) {
            noted.lock().unwrap().push((record.elapsed_ms, std::time::Instant::now()));
            let _ = queues.send(());
        }
    });
    waiter.parts.gates = Some(Arc::new(runner(|_| Err(Fault::cancelled()))));
    std::thread::scope(|scope| {
        scope.spawn(|| host.run_blocking(blocker));
        held.recv().unwrap();
        host.run_blocking(waiter);
    });
    let [(charged_before, before), (charged_after, after)] = times.lock().unwrap()[..] else { panic!() };
    let uncharged = (after - before).saturating_sub(Duration::from_millis(charged_after - charged_before));
    assert!(uncharged > QUEUED / 2, "{uncharged:?}");
}

struct Approves;

impl Reviewer for Approves {
    fn review(&self, _: &ReviewRequest, _: &Change) -> Result<Review, Fault> {
        Ok(Review::Approve)
    }
}

#[test]
fn a_panic_leaves_a_run_that_goes_on_only_with_the_parts_that_it_began_with() {
    let (host, project) = (host(), Project::calculator());
    let mut request = fix(&project).with_repairer(repairer(|_, _| panic!("out of ideas")));
    request.parts.reviewer = Some(Arc::new(Approves));
    let result = host.run_blocking(request);
    ends(&result, Status::Error, "panic");
    assert!(result.findings[0].message.contains("out of ideas"));
    assert_eq!(StoredRun::list(&project.dir, None).unwrap(), [result.run_dir.clone().unwrap()]);

    let mut resume = Request::resume(&project.dir);
    resume.run = result.run_id.map(Into::into);
    ends(&host.run_blocking(resume.clone()), Status::Error, "missing-part");
    let mut resume = resume.with_repairer(repairer(|_, _| Ok(mended().into())));
    ends(&host.run_blocking(resume.clone()), Status::Error, "missing-part");
    resume.parts.reviewer = Some(Arc::new(Approves));
    let panicked = host.run_blocking(resume.clone().wrapping_gates(|_| runner(|_| panic!("no gates"))));
    ends(&panicked, Status::Error, "panic");
    assert_eq!(panicked.run_dir, result.run_dir);
    assert_eq!(host.run_blocking(resume).status, Status::Verified);
}

#[test]
fn the_built_in_repairer_and_the_sandbox_can_be_wrapped() {
    let (project, attempts, gates) =
        (Project::calculator(), Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let (count_attempts, count_gates) = (attempts.clone(), gates.clone());
    let request = fix(&project)
        .wrapping_repairer(move |search| {
            let count = count_attempts.clone();
            repairer(move |request, bench| {
                count.fetch_add(1, Ordering::SeqCst);
                search.repair(request, bench)
            })
        })
        .wrapping_gates(move |sandbox| {
            let count = count_gates.clone();
            runner(move |request| {
                count.fetch_add(1, Ordering::SeqCst);
                sandbox.run(request)
            })
        });
    let result = host().run_blocking(request);
    assert_eq!((result.status, attempts.load(Ordering::SeqCst)), (Status::Verified, 1));
    assert_eq!(
        gates.load(Ordering::SeqCst),
        StoredRun::open(result.run_dir.unwrap()).unwrap().state().gate_runs()
    );
}

#[test]
fn gates_can_be_sent_to_a_sandbox_in_another_clone() {
    let (project, clone) = (Project::calculator(), Project::calculator());
    let far: Arc<SandboxRunner> = Arc::new(host().open_sandbox(&Request::resume(&clone.dir)).unwrap());
    let sandbox = far.clone();
    let mut request = by_command(&project, MEND);
    request.parts.gates = Some(Arc::new(runner(move |request| {
        let order: GateOrder =
            serde_json::from_str(&serde_json::to_string(&GateOrder::from(request)).unwrap()).unwrap();
        let reply =
            serde_json::to_string(&GateReply::from(sandbox.run(&order.request(request.cancel))?)).unwrap();
        Ok(serde_json::from_str::<GateReply>(&reply).unwrap().into())
    })));
    let result = host().run_blocking(request);
    assert_eq!(result.status, Status::Verified, "{result:#?}");
    assert!(result.root_cause.contains("-1 != 5"), "{}", result.root_cause);

    let mut greedy = GateOrder::new("env", Change::default(), Duration::from_secs(60));
    greedy.gate.grants.env.push("HOME".to_owned());
    assert_eq!(far.run(&greedy.request(&Cancel::default())).unwrap_err().code, "grant-ceiling");
}

#[test]
fn each_request_has_its_own_rules_and_values_and_its_reports_come_from_its_store() {
    const SECRET: &str = "swordfish-of-acme";
    let (host, project, store) = (host(), Project::calculator(), Arc::new(MemoryStore::default()));
    let mut tenant = Rules::default();
    tenant.triggers = Some(serde_json::json!({"paths": {"billing": ["calc.py"]}}));
    // Cargo sets this variable for the test, so the host has a value for it too.
    let repairer = format!(
        "test -z \"$CARGO_PKG_NAME\" && test -n \"$TOKEN\" && {MEND} && echo \"# $TOKEN\" && sed -i \"s/a + b/a + b  # $SHARED/\" calc.py"
    );
    let mut request = by_command(&project, &repairer).with_variables(BTreeMap::from(
        ["TOKEN", "SHARED"].map(|name| (name.to_owned(), format!("{SECRET}-{name}"))),
    ));
    request.settings.repairer.grants.env =
        vec!["TOKEN".to_owned(), "SHARED".to_owned(), "CARGO_PKG_NAME".to_owned()];
    request.settings.grants.env = vec!["SHARED".to_owned()];
    (request.rules, request.run_id) = (vec![tenant], Some("acme.1".to_owned()));
    request.parts.store = Some(store.clone());
    let result = host.run_blocking(request);
    assert_eq!(
        (&result.triggers[..], result.run_id.as_deref()),
        (&["billing".to_owned()][..], Some("acme.1")),
        "{result:#?}"
    );
    assert!(result.diff.as_ref().unwrap().contains("a + b  # [redacted]"));

    let reports = Reports::new(&store.records(), &*store).unwrap();
    assert_eq!(reports.result, result);
    assert!(
        ["report.html", "handoff.md", "result.json"].iter().all(|name| reports.files.contains_key(*name))
    );
    for (name, bytes) in reports.files.iter().filter(|(name, _)| !name.ends_with(".patch")) {
        assert!(!String::from_utf8_lossy(bytes).contains(SECRET), "{name}");
    }
    assert_eq!(host.run_blocking(by_command(&project, MEND)).status, Status::Verified);
}
