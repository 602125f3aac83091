//! Budgets that pick among repairers, and the extra facts that policies answer.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use mendgate_policy as wit;

use super::host::{Sim, files, task};
use super::scripted::{Scripted, source};
use crate::policies::Loaded;
use crate::*;

/// The contract's three repairers. Each makes one edit whenever it is asked, and states the same cause.
struct Three {
    sim: Arc<Sim>,
    edits: [&'static str; 3],
    requests: Mutex<Vec<RepairRequest>>,
}

impl Repairer for Three {
    fn follows_the_contract(&self) -> bool {
        true
    }

    fn repair(&self, request: &RepairRequest, _: &mut dyn Bench) -> Result<Proposal, Fault> {
        self.requests.lock().unwrap().push(request.clone());
        let mut proposal = Proposal::from(self.sim.change(&files(self.edits[request.repairer])));
        proposal.reply.root_cause = Some("the sign is wrong".to_owned());
        Ok(proposal)
    }
}

impl Three {
    fn new(edits: [&'static str; 3]) -> Arc<Self> {
        Arc::new(Self { sim: Sim::new(files("t1=bad"), Vec::new(), 7), edits, requests: Mutex::default() })
    }

    /// `budgets` come before the default.
    fn world(self: &Arc<Self>, budgets: Vec<Loaded>) -> World {
        let mut world = self.sim.world();
        world.repairer = Some(self.clone());
        world.policies.budgets.splice(0..0, budgets);
        world
    }
}

fn ladder() -> Task {
    let mut task = task(Mode::Fix);
    let yaml = b"repairers: [{}, {model: cheap}, {agent: claude, name: dear, timeout: 77}]";
    task.contract.repairers = Contract::from_yaml("loop.yaml", yaml).unwrap().repairers;
    task
}

/// Who made each attempt, and the status.
fn told(mut run: Run) -> String {
    let status = run.proceed().status.as_str();
    let makers = run.state().all_attempts().into_iter().map(|attempt| attempt.repairer.as_deref().unwrap());
    Vec::from_iter(makers.chain([status])).join(" ")
}

fn says(facts: &'static [(&str, &str)]) -> Loaded {
    let extra = || facts.iter().map(|(key, value)| wit::Fact::new(*key, *value)).collect();
    Scripted::Budget(Box::new(move |_, _| Ok(wit::BudgetDecision { extra: extra(), ..Default::default() })))
        .named(&format!("{}.wasm", facts[0].1))
}

const ONLY_THE_LAST: [&str; 3] = ["", "t1=worse", "t1=good"];

#[test]
fn the_default_climbs_past_a_search_that_finds_nothing_and_a_model_that_repeats_itself() {
    let three = Three::new(ONLY_THE_LAST);
    assert_eq!(told(Run::new(ladder(), three.world(vec![])).unwrap()), "search cheap cheap dear verified");
    let last = three.requests.lock().unwrap().pop().unwrap();
    assert_eq!((last.time_limit_ms, last.earlier.len(), last.budget_extra.len()), (77_000, 3, 0));

    // With nobody left to turn to, a repeated cause is for a person.
    let stuck = Three::new(["", "t1=worse", "t1=awful"]);
    assert_eq!(
        told(Run::new(ladder(), stuck.world(vec![])).unwrap()),
        "search cheap cheap dear dear handoff"
    );

    let mut capped = ladder();
    capped.ceiling.iterations = 2;
    assert_eq!(
        told(Run::new(capped, Three::new(ONLY_THE_LAST).world(vec![])).unwrap()),
        "search cheap exhausted"
    );
}

#[test]
fn a_run_that_is_killed_goes_on_at_its_rung() {
    let whole = Three::new(ONLY_THE_LAST);
    told(Run::new(ladder(), whole.world(vec![])).unwrap());
    for events in 1..whole.sim.store.records().len() as u64 {
        let three = Three::new(ONLY_THE_LAST);
        three.sim.killed_at.store(events, Ordering::SeqCst);
        Run::new(ladder(), three.world(vec![])).unwrap().proceed();
        three.sim.killed_at.store(u64::MAX, Ordering::SeqCst);
        let run = Run::reopen(&three.sim.store.records(), three.world(vec![])).unwrap();
        assert_eq!(told(run), "search cheap cheap dear verified", "after {events}");
    }
}

#[test]
fn the_first_pick_stands_and_the_default_still_stops_it() {
    let with = |budgets| told(Run::new(ladder(), Three::new(ONLY_THE_LAST).world(budgets)).unwrap());
    let (cheap, dear) = (says(&[("repairer", "cheap")]), says(&[("repairer", "dear")]));
    assert_eq!(with(vec![dear.clone(), cheap.clone()]), "dear verified");
    assert_eq!(with(vec![cheap, dear]), "cheap cheap stalled");
}

#[test]
fn of_two_defaults_the_less_patient_one_climbs() {
    let yaml = b"policies: {budget: [{use: default, settings: {stall_after: 3}}]}";
    let (rules, runtime) = (Contract::from_yaml("rules.yaml", yaml).unwrap(), Runtime::new(None).unwrap());
    let patient = Policies::load_imposed(&runtime, &rules, &mut |_| Err(String::new())).unwrap().budgets;
    let with = |edits| told(Run::new(ladder(), Three::new(edits).world(patient.clone())).unwrap());
    assert_eq!(with(ONLY_THE_LAST), "search cheap cheap dear verified");
    assert_eq!(with(["", "t1=worse", "t1=awful"]), "search cheap cheap dear dear handoff");
}

#[test]
fn a_pick_of_an_unknown_name_is_the_policys_failure() {
    let three = Three::new(ONLY_THE_LAST);
    let mut run = Run::new(ladder(), three.world(vec![says(&[("repairer", "opus")])])).unwrap();
    let trigger = run.proceed().triggers.remove(0);
    assert_eq!((trigger.name.as_str(), run.state().attempts.len()), (Trigger::POLICY_FAILURE, 0));
    let expected = "budget `opus.wasm` picked the repairer `opus`, and at step `repair` can pick only `search`, `cheap`, `dear`";
    assert!(trigger.reason.starts_with(expected), "{}", trigger.reason);
}

#[test]
fn candidates_keep_their_own_repairers_whatever_a_budget_picks() {
    let (three, mut task) = (Three::new(["t1=good"; 3]), ladder());
    task.contract.candidates = Some(4);
    let run = Run::new(task, three.world(vec![says(&[("repairer", "dear")])])).unwrap();
    assert_eq!(told(run), "search cheap dear search verified");
}

#[test]
fn an_embedders_own_repairer_is_no_ladder() {
    let sim = Sim::new(files("t1=bad"), Vec::new(), 7);
    assert_eq!(told(Run::new(ladder(), sim.world()).unwrap()), "custom custom stalled");
}

#[test]
fn the_search_is_not_asked_to_write_tests() {
    let (three, mut task) = (Three::new([""; 3]), ladder());
    task.issue = Some("`t2` gives 3, and should give 4".to_owned());
    let mut world = three.world(vec![]);
    let mended = Sim::new(files("t1=good"), Vec::new(), 7);
    (world.workspace, world.gates) = (mended.clone(), mended);
    Run::new(task, world).unwrap().proceed();
    let first = &three.requests.lock().unwrap()[0];
    assert_eq!((first.stage, first.repairer), (Stage::Tests, 1));
}

#[test]
fn extra_facts_reach_later_policies_the_repairer_and_the_outcome_with_no_secret() {
    let three = Three::new(["t1=good"; 3]);
    let world = || {
        let mut world = three.world(vec![says(&[("tier", "gold swordfish"), ("cost-limit-usd", "1")])]);
        world.redactor = Redactor::new(["swordfish".to_owned()]);
        let classify = Scripted::Classifier(Box::new(|_, _| {
            let extra = vec![wit::Fact::new("ticket", "FLAKE-12\n```\nswordfish")];
            Ok(Some(wit::Diagnosis { nature: "defect".to_owned(), extra, ..Default::default() }))
        }));
        let review = Scripted::Handoff(Box::new(|request, asker| {
            let ask = |diagnosis: &wit::Diagnosis| {
                assert!(source(asker, "latest-diagnosis").contains("FLAKE-12"));
                let extra =
                    vec![wit::Fact::new("approver", format!("@pay, for {:.8}", diagnosis.extra[0].value))];
                wit::Trigger {
                    name: "owner".to_owned(),
                    reason: "ask".to_owned(),
                    extra,
                    ..Default::default()
                }
            };
            Ok(Vec::from_iter(request.diagnosis.as_ref().map(ask)))
        }));
        (world.policies.classifiers, world.policies.handoffs) =
            (vec![classify.named("c")], vec![review.named("h")]);
        world
    };
    let waits = Run::new(task(Mode::Fix), world()).unwrap().proceed();
    assert_eq!(waits.findings[0].to_string(), "ask (approver: @pay, for FLAKE-12)");

    let mut run = Run::reopen(&three.sim.store.records(), world()).unwrap();
    assert_eq!(run.approve().status, Status::Verified);
    let facts =
        "````\nticket: FLAKE-12 ``` [redacted]\ntier: gold [redacted]\napprover: @pay, for FLAKE-12\n````";
    let prompt = three.requests.lock().unwrap().remove(0).prompt;
    assert!(prompt.contains(facts), "{prompt}");
    assert_eq!(Fact::after("", &run.state().budget_extra), " (tier: gold [redacted])");
    let records = three.sim.store.records();
    assert_eq!(records.iter().filter(|record| matches!(record.event, Event::BudgetNoted { .. })).count(), 1);
    assert_eq!(audit::result(run.state(), &three.sim.store), []);
}
