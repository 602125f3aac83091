//! Runs with several fixes.
//!
//! The source is one line of `key=value` words, and a test expects a key to have a value. So fixes that all mend the
//! key `a` can differ in other keys, and bring tests of those.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};

use mendgate_policy as wit;
use mendgate_runtime::Asker;

use super::host::{Sim, task};
use crate::policies::{Answer, Decider};
use crate::*;

const SOURCE: &str = "src/values";
const TESTS: &str = "tests/test_values.py";

fn tests_of(words: &str) -> String {
    let test = |(key, value)| format!("\n\ndef test_{key}():\n    assert value(\"{key}\") == \"{value}\"\n");
    words.split_whitespace().filter_map(|word| word.split_once('=')).map(test).collect()
}

struct Project {
    baseline: BTreeMap<String, String>,
    /// Each candidate's attempts, as [`Self::change`] reads them; `fault` and `ask` are no change.
    attempts: Vec<Vec<&'static str>>,
    requests: Mutex<Vec<RepairRequest>>,
    /// How often the value `wavers` was looked at.
    looks: AtomicUsize,
}

impl Project {
    fn new(source: &str, attempts: &[&[&'static str]]) -> Arc<Self> {
        let baseline =
            [(SOURCE, format!("{source}\n")), (TESTS, format!("import values\n{}", tests_of("a=1 z=1")))];
        Arc::new(Self {
            baseline: baseline.into_iter().map(|(path, text)| (path.to_owned(), text)).collect(),
            attempts: attempts.iter().map(|own| own.to_vec()).collect(),
            requests: Mutex::default(),
            looks: 0.into(),
        })
    }

    /// Reads `SOURCE | NEW TESTS | ANOTHER FILE`.
    fn change(&self, words: &str) -> Change {
        let (mut parts, mut change) = (words.split('|').map(str::trim), Change::default());
        let mut set = |path: &str, text: String| {
            change.set(path, self.baseline.get(path).map(Entry::file), Some(Entry::file(text)));
        };
        set(SOURCE, format!("{}\n", parts.next().unwrap()));
        set(TESTS, format!("{}{}", self.baseline[TESTS], tests_of(parts.next().unwrap_or_default())));
        parts.for_each(|path| set(path, "new\n".to_owned()));
        change
    }

    fn text(&self, change: &Change, path: &str) -> String {
        let changed = change.get(path).and_then(|file| file.after.as_ref());
        changed
            .map_or_else(|| self.baseline[path].clone(), |it| String::from_utf8_lossy(&it.bytes).into_owned())
    }
}

impl Workspace for Project {
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        Ok(self.baseline.get(path).map(Entry::file))
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        Ok(self.baseline.keys().cloned().collect())
    }
}

impl GateRunner for Project {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let (source, tests) = (self.text(request.change, SOURCE), self.text(request.change, TESTS));
        if source.contains("breaks-the-host") {
            return Err(Fault::new("sandbox", "the tree cannot be made"));
        }
        let values: BTreeMap<_, _> =
            source.split_whitespace().filter_map(|word| word.split_once('=')).collect();
        let result = |line: &str| {
            let quoted: Vec<&str> = line.trim().strip_prefix("assert value(")?.split('"').collect();
            let (key, expected) = (quoted[1], *quoted.get(3).unwrap_or(&""));
            let message = match values.get(key).copied() {
                None => format!("NameError: name '{key}' is not defined"),
                Some("raises") => "ValueError: no value".to_owned(),
                Some("wavers") if self.looks.fetch_add(1, Ordering::SeqCst) > 0 => String::new(),
                Some(value) if value == expected => String::new(),
                Some(value) => format!("assert {value} == {expected}"),
            };
            let outcome = if message.is_empty() { TestOutcome::Passed } else { TestOutcome::Failed };
            Some(TestResult {
                file: Some(TESTS.to_owned()),
                message,
                ..TestResult::new(format!("test_{key}"), outcome)
            })
        };
        let is_asked = |test: &TestResult| {
            request.only.is_empty()
                || request.only.iter().any(|it| it.id == test.id || it.kind == TestKind::Build)
        };
        let results = tests.lines().filter_map(result).filter(is_asked).collect();
        Ok(GateRun {
            narrowed: !request.only.is_empty(),
            ..GateRun::with_tests("sim", results, "AssertionError\n")
        })
    }
}

impl Repairer for Project {
    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        self.requests.lock().unwrap().push(request.clone());
        let mut proposal = Proposal { cost: Cost::new(0, Some(0.25)), ..Proposal::default() };
        match self.attempts[request.candidate as usize - 1].get(request.iteration as usize - 1).copied() {
            Some("fault") => return Err(Fault::new("repairer-setup", "no login")),
            Some("ask") => proposal.reply.escalation = Some(Escalation::new("ambiguous-spec", "which?")),
            Some(words) => proposal.change = bench.checkpoint().reversed().then(&self.change(words)),
            None => {}
        }
        Ok(proposal)
    }
}

/// A run, which is reopened from its record for each thing that is asked of it.
struct Story {
    project: Arc<Project>,
    sim: Arc<Sim>,
    repairer: Arc<dyn Repairer>,
    cancel: Cancel,
    /// If set, [`Guards`] this path in place of the default policies.
    guarded: Option<&'static str>,
}

impl Story {
    fn of(project: Arc<Project>) -> Self {
        let sim = Sim::new(BTreeMap::new(), Vec::new(), 0);
        Self { repairer: project.clone(), project, sim, cancel: Cancel::default(), guarded: None }
    }

    fn new(attempts: &[&[&'static str]]) -> Self {
        Self::of(Project::new("a=0 z=1", attempts))
    }

    fn world(&self) -> World {
        let mut world = self.sim.world();
        (world.workspace, world.gates) = (self.project.clone(), self.project.clone());
        (world.repairer, world.cancel) = (Some(self.repairer.clone()), self.cancel.clone());
        if let Some(path) = self.guarded {
            let Policies { classifiers, budgets, handoffs, .. } = &mut world.policies;
            let all = classifiers.iter_mut().chain(budgets).chain(handoffs);
            all.for_each(|policy| policy.decider = Arc::new(Guards(path)));
        }
        world
    }

    fn fix(&self, set: impl FnOnce(&mut Task)) -> Outcome {
        let mut task = task(Mode::Fix);
        task.contract.candidates = Some(self.project.attempts.len() as u32);
        set(&mut task);
        Run::new(task, self.world()).unwrap().proceed()
    }

    fn verify(&self, changes: &[&str], set: impl FnOnce(&mut Task)) -> Outcome {
        let mut task = task(Mode::Verify);
        set(&mut task);
        let mut run = Run::new(task, self.world()).unwrap();
        changes[1..].iter().for_each(|words| run.add_rival("rival", &self.project.change(words)).unwrap());
        run.judge(self.project.change(changes[0]))
    }

    fn reopened(&self) -> Run {
        Run::reopen(&self.sim.store.records(), self.world()).unwrap()
    }

    fn state(&self) -> RunState {
        RunState::fold(&self.sim.store.records()).unwrap()
    }

    /// Checks that the run is verified with this fix, and passes the audit.
    #[track_caller]
    fn ends_with(&self, words: &str) {
        let state = self.state();
        assert_eq!(audit::result(&state, &self.sim.store), [], "{:?}", state.outcome);
        let fix = state.proof().unwrap().fix.load(&self.sim.store).unwrap();
        let text = |change: &Change| [SOURCE, TESTS].map(|path| self.project.text(change, path));
        assert_eq!(text(&fix), text(&self.project.change(words)));
    }
}

fn said(outcome: &Outcome, code: &str) -> Vec<String> {
    outcome.findings.iter().filter(|found| found.code == code).map(|found| found.message.clone()).collect()
}

fn agreement(outcome: &Outcome) -> Option<&str> {
    outcome.evidence.iter().map(|seen| seen.text.as_str()).find(|text| text.contains("agree on"))
}

fn allow(task: &mut Task) {
    task.allow.push(Trigger::FIXES_DISAGREE.to_owned());
}

/// For the tests that make many runs.
fn briefly(task: &mut Task) {
    (task.contract.suite, task.contract.proof.repeats) = (None, Some(1));
}

/// The first brings a test that the second fails and the third passes.
const AT_ODDS: [&str; 3] = ["a=1 z=1 b=22 c=0 | b=22", "a=1 z=1 b=3", "a=1 z=1 b=22"];

fn at_odds() -> Story {
    Story::new(&[&AT_ODDS[..1], &AT_ODDS[1..2], &AT_ODDS[2..]])
}

#[test]
fn each_candidate_has_its_own_attempts_and_sees_no_other() {
    let story = Story::new(&[
        &["a=7 z=1", "a=1 z=0", "a=1 z=1 b=2 long=1 | b=2"],
        &["a=7 z=1", "a=1 z=0", "a=1 z=1 b=2"],
        &["a=8 z=1", "a=1 z=1 b=2 longer=1"],
    ]);
    let outcome = story.fix(|_| {});
    story.ends_with("a=1 z=1 b=2");
    assert_eq!(agreement(&outcome), Some("3 of 3 candidates are proven, and agree on 1 new test of theirs."));
    let requests = story.project.requests.lock().unwrap();
    let asked: Vec<_> = requests.iter().map(|it| (it.candidate, it.iteration, it.earlier.len())).collect();
    assert_eq!(
        asked,
        [(1, 1, 0), (1, 2, 1), (1, 3, 2), (2, 1, 0), (2, 2, 1), (2, 3, 2), (3, 1, 0), (3, 2, 1)]
    );
    assert!(requests[0].prompt == requests[6].prompt && requests[0].prompt.contains("\"inputs\""));
    assert!(requests[7].prompt.contains("a=8") && !requests[7].prompt.contains("a=7"));
}

#[test]
fn a_checkpoint_is_its_own_candidates() {
    let story = Story::of(Project::new("a=0 z=0", &[&["a=1 z=0"], &["a=0 z=1", "a=1 z=1"]]));
    story.fix(|_| {});
    story.ends_with("a=1 z=1");
    let requests = story.project.requests.lock().unwrap();
    let second: Vec<_> =
        requests.iter().filter(|it| it.candidate == 2).map(|it| it.failing_tests.len()).collect();
    assert_eq!(second, [2, 1]);
}

#[test]
fn candidates_that_come_to_nothing_lose_no_other() {
    let story = Story::new(&[&[], &["ask"], &["fault"], &["a=1 z=1"], &["a=1 z=1 breaks-the-host"]]);
    let outcome = story.fix(|_| {});
    story.ends_with("a=1 z=1");
    let left_out = said(&outcome, codes::LEFT_OUT);
    assert_eq!(left_out.len(), 4);
    for (message, why) in left_out.iter().zip(["in a row", "`ambiguous-spec`", "no login", "cannot be made"])
    {
        assert!(message.contains(why), "{message}");
    }
    assert!(said(&outcome, codes::NOT_COMPARED)[0].starts_with("1 of 5 candidates is proven"));
    assert_eq!(agreement(&outcome), None);
}

#[test]
fn with_no_proven_candidate_the_run_ends_with_the_most_promising_and_can_go_on() {
    let story = Story::new(&[&[], &["ask", "a=1 z=1"]]);
    assert_eq!(story.fix(|_| {}).trigger_names(), ["ambiguous-spec"]);
    story.reopened().approve();
    story.ends_with("a=1 z=1");

    let story = Story::of(Project::new("a=0 z=0", &[&["a=2 z=0", "a=1 z=1"], &["a=1 z=0", "a=1 z=1"]]));
    let outcome = story.fix(|task| task.contract.budget.max_iterations = Some(1));
    assert_eq!((outcome.status, said(&outcome, codes::PARTIAL_PROGRESS).len()), (Status::Exhausted, 1));
    let mut more = Contract::default();
    more.budget.max_iterations = Some(2);
    story.reopened().resume(&more);
    story.ends_with("a=1 z=1");
    assert_eq!(story.state().second_opinion().unwrap().ranking, [1, 2]);
}

#[test]
fn the_same_diff_is_a_vote_and_is_not_run_again() {
    let runs_of = |attempts: &[&[&'static str]]| {
        let story = Story::new(attempts);
        let outcome = story.fix(|_| {});
        story.ends_with("a=1 z=1");
        assert_eq!(agreement(&outcome), None);
        story.state().runs.len()
    };
    assert_eq!(runs_of(&[&["a=1 z=1"], &["a=1 z=1"], &["a=1 z=1"]]), runs_of(&[&["a=1 z=1"]]));

    let story = Story::new(&[&["a=1 z=1 b=2 | b=2"], &["a=1 z=1 b=333"], &["a=1 z=1 b=333"]]);
    assert_eq!(story.fix(allow).allowed, [Trigger::FIXES_DISAGREE]);
    story.ends_with("a=1 z=1 b=333");
}

#[test]
fn a_disagreement_waits_for_a_choice() {
    let story = at_odds();
    let outcome = story.fix(|_| {});
    assert_eq!(
        outcome.triggers[0].reason,
        "the proven fixes differ on the test `test_b`: `passes` from candidates 1 and 3 (2 of 3); \
         `fails: assert 3 == 22` from candidate 2 (1 of 3)"
    );
    let events = story.sim.store.records().len();
    for refused in [story.reopened().approve(), story.reopened().choose(4), story.reopened().choose(0)] {
        assert!(said(&refused, codes::BAD_CHOICE)[0].contains("--choose N"), "{refused:?}");
    }
    assert_eq!(story.sim.store.records().len(), events);
    assert_eq!(story.reopened().proceed().triggers, outcome.triggers);
    story.reopened().choose(1);
    assert_eq!(story.reopened().choose(2).status, Status::Invalid);
    story.ends_with(AT_ODDS[0]);
}

#[test]
fn the_chosen_fix_gains_the_test_that_it_passes_or_a_finding() {
    for (choice, fix, notes) in [(1, AT_ODDS[0], 0), (2, AT_ODDS[1], 1), (3, "a=1 z=1 b=22 | b=22", 0)] {
        let story = at_odds();
        story.fix(|_| {});
        let outcome = story.reopened().choose(choice);
        story.ends_with(fix);
        assert_eq!(said(&outcome, codes::NO_REGRESSION_TEST).len(), notes);
    }
}

#[test]
fn a_fix_that_is_not_proven_with_its_test_is_proven_without() {
    struct Picky;
    impl Reviewer for Picky {
        fn review(&self, request: &ReviewRequest, _: &Change) -> Result<Review, Fault> {
            Ok(if request.diff.contains("test_b") {
                Review::Reject("no".to_owned())
            } else {
                Review::Approve
            })
        }
    }
    let story = at_odds();
    story.fix(|_| {});
    let world = World { reviewer: Some(Arc::new(Picky)), ..story.world() };
    let outcome = Run::reopen(&story.sim.store.records(), world).unwrap().choose(3);
    story.ends_with(AT_ODDS[2]);
    assert!(said(&outcome, codes::NO_REGRESSION_TEST)[0].contains("the reviewer rejected it"));
}

#[test]
fn allowing_it_takes_the_smallest_of_the_majority_or_the_callers_own() {
    let story = at_odds();
    story.fix(allow);
    story.ends_with(AT_ODDS[2]);
    let story = at_odds();
    story.verify(&[AT_ODDS[1], AT_ODDS[0], AT_ODDS[2]], allow);
    story.ends_with(AT_ODDS[1]);
}

/// Asks a person about any diff that touches this path.
struct Guards(&'static str);

fn answer<T>(answer: T) -> Answer<T> {
    Answer { answer: Ok(answer), fuel: 0, logs: Vec::new() }
}

impl Decider for Guards {
    fn classify(&self, _: &wit::Failure, _: &mut dyn Asker) -> Answer<Option<wit::Diagnosis>> {
        answer(None)
    }

    fn decide(&self, _: &wit::BudgetRequest, _: &mut dyn Asker) -> Answer<wit::BudgetDecision> {
        answer(wit::BudgetDecision { action: wit::BudgetAction::Proceed, ..Default::default() })
    }

    fn review(&self, request: &wit::HandoffRequest, _: &mut dyn Asker) -> Answer<Vec<wit::Trigger>> {
        let is_touched = request.files.iter().any(|file| file.path == self.0);
        answer(Vec::from_iter(
            is_touched.then(|| wit::Trigger { name: "guarded".to_owned(), ..Default::default() }),
        ))
    }
}

#[test]
fn a_choice_approves_no_other_trigger_and_keeps_those_that_were() {
    // The third gains a test of the first, and with it a reason that was allowed only for the first.
    let story = Story { guarded: Some(TESTS), ..at_odds() };
    assert_eq!(story.verify(&AT_ODDS, |_| {}).trigger_names(), ["guarded"]);
    assert_eq!(story.reopened().approve().trigger_names(), [Trigger::FIXES_DISAGREE]);
    assert_eq!(story.reopened().choose(3).trigger_names(), ["guarded"]);
    story.reopened().approve();
    story.ends_with("a=1 z=1 b=22 | b=22");

    let story = Story { guarded: Some("src/more"), ..at_odds() };
    let outcome = story.verify(&["a=1 z=1 b=22 | | src/more", AT_ODDS[0], AT_ODDS[1]], |_| {});
    assert_eq!(outcome.trigger_names(), ["guarded"]);
    story.reopened().approve();
    story.reopened().choose(1);
    story.ends_with("a=1 z=1 b=22 | b=22");
}

#[test]
fn only_a_steady_failed_assertion_is_a_disagreement() {
    for (rival, doubts) in [("a=1 z=1", 0), ("a=1 z=1 b=raises", 1), ("a=1 z=1 b=wavers", 1)] {
        let story = Story::new(&[]);
        let outcome = story.verify(&["a=1 z=1 b=2 | b=2", rival], |_| {});
        story.ends_with("a=1 z=1 b=2 | b=2");
        let counts = [codes::FIXES_MAY_DIFFER, codes::NOT_COMPARED].map(|code| said(&outcome, code).len());
        assert_eq!((counts, agreement(&outcome)), ([doubts, 1], None), "{rival}");
    }
}

#[test]
fn a_rival_that_is_not_proven_stops_nothing() {
    let rivals =
        ["a=1 z=1", "a=2 z=1", "a=1 z=0", "a=0 z=1", "a=1 z=1 | | vendor/x", "a=1 z=1 | | migrations/1.sql"];
    let story = Story::new(&[]);
    let outcome = story.verify(&rivals, |_| {});
    story.ends_with(rivals[0]);
    assert_eq!(said(&outcome, codes::LEFT_OUT).len(), 5);

    let story = Story::new(&[]);
    story.verify(&rivals, |task| task.allow.push("migration".to_owned()));
    assert_eq!(story.state().second_opinion().unwrap().ranking, [1, 6]);

    let story = Story::new(&[]);
    assert_eq!(story.verify(&[rivals[1], rivals[0]], |_| {}).status, Status::Rejected);
    assert_eq!(story.state().all_attempts().len(), 1);
}

#[test]
fn a_rival_gets_the_tests_that_show_the_failure() {
    let story = Story::of(Project::new("a=1 z=1 b=0", &[]));
    let changes =
        ["a=1 z=1 b=2 c=1 | b=2", "a=1 z=1 b=2 c=3 | c=3", "a=1 z=1 b=2 c=1 d=1 | b=2 d=1", "a=1 z=1 b=5"];
    let outcome = story.verify(&changes, |_| {});
    assert_eq!(story.state().second_opinion().unwrap().ranking, [1, 3, 2]);
    assert!(outcome.triggers[0].reason.contains("`test_c`"), "{outcome:?}");
    story.reopened().choose(2);
    story.ends_with("a=1 z=1 b=2 c=3 | c=3 b=2");
}

#[test]
fn a_kill_between_any_two_steps_changes_nothing() {
    let play = |is_verify: bool, killed_at: u64| {
        let story = Story::new(&[&["a=5 z=1", AT_ODDS[0]], &["fault"], &AT_ODDS[1..2], &AT_ODDS[2..]]);
        let story = Story { guarded: Some("src/more"), ..story };
        story.sim.killed_at.store(killed_at, Ordering::SeqCst);
        let changes = [AT_ODDS[0], "a=1 z=1 | | src/more", AT_ODDS[1], AT_ODDS[2]];
        let mut outcome = if is_verify { story.verify(&changes, briefly) } else { story.fix(briefly) };
        for _ in 0..4 {
            outcome = match outcome.status {
                Status::Handoff => story.reopened().choose(4),
                Status::Error => {
                    story.sim.killed_at.store(u64::MAX, Ordering::SeqCst);
                    story.reopened().proceed()
                }
                _ => break,
            };
        }
        story.ends_with("a=1 z=1 b=22 | b=22");
        assert!(story.project.requests.lock().unwrap().len() <= 6, "a recorded attempt was paid for again");
        story.sim.store.records()
    };
    // A run of `verify` exists once it has stored its changes.
    for (is_verify, first) in [(false, 1), (true, 5)] {
        // These leave the state as it was, or the same proof under way, whose kills `properties` tries.
        let is_idle = |event: &Event| match event {
            Event::GateFinished(gate) => gate.purpose != Purpose::Compare,
            Event::StepStarted { step, .. } => matches!(step, Step::Trim | Step::Prove),
            _ => matches!(event, Event::GateStarted { .. } | Event::PolicyAsked(_) | Event::Diagnosed { .. }),
        };
        for last in play(is_verify, u64::MAX).iter().skip(first - 1).filter(|last| !is_idle(&last.event)) {
            play(is_verify, last.seq + 1);
        }
    }
}

#[test]
fn a_budget_that_ends_anywhere_loses_no_proven_fix_and_claims_no_agreement() {
    let mut ends = Vec::new();
    for most in 1..28 {
        let story = Story::new(&[&AT_ODDS[..1], &AT_ODDS[1..2]]);
        let outcome = story.fix(|task| {
            briefly(task);
            task.contract.budget.max_gate_runs = Some(most);
        });
        let proven = story.state().proven_candidates().len();
        if outcome.status == Status::Verified {
            assert_eq!(audit::result(&story.state(), &story.sim.store), []);
            assert!(said(&outcome, codes::NOT_COMPARED)[0].starts_with(&format!("{proven} of 2")));
            assert_eq!(agreement(&outcome), None);
        }
        ends.push((outcome.status, proven));
    }
    ends.dedup();
    assert_eq!(
        ends,
        [(Status::Exhausted, 0), (Status::Verified, 1), (Status::Verified, 2), (Status::Handoff, 2)]
    );
}

#[test]
fn the_audit_passes_no_disagreement_that_was_not_settled() {
    let problems = |story: &Story, edit: fn(&mut Event)| {
        let mut records = story.sim.store.records();
        records.iter_mut().for_each(|record| edit(&mut record.event));
        let problems = audit::result(&RunState::fold(&records).unwrap(), &story.sim.store);
        Vec::from_iter(problems.into_iter().map(|problem| problem.message)).join("; ")
    };
    let allowed = at_odds();
    allowed.fix(allow);
    type Edit = fn(&mut Event);
    let edits: [(Edit, &str); 4] = [
        (
            |event| {
                if let Event::Planned { task, .. } = event {
                    task.allow.clear()
                }
            },
            "disagree",
        ),
        (
            |event| {
                if let Event::Chosen { by_person, .. } = event {
                    *by_person = true
                }
            },
            "disagree",
        ),
        (
            |event| {
                if let Event::Chosen { candidate, .. } = event {
                    *candidate = 2
                }
            },
            "not the candidate",
        ),
        (
            |event| {
                if let Event::Compared { opinion, .. } = event {
                    opinion.ranking.truncate(2)
                }
            },
            "compared",
        ),
    ];
    for (edit, expected) in edits {
        assert!(problems(&allowed, edit).contains(expected), "{expected}");
    }
    let waiting = at_odds();
    waiting.fix(|_| {});
    let passed_off = |event: &mut Event| {
        if let Event::Finished(outcome) = event {
            outcome.status = Status::Verified;
        }
    };
    assert!(problems(&waiting, passed_off).contains("no comparison that ended in a choice"));
}

/// Makes all first attempts at once, and tries each on the bench.
struct Together {
    project: Arc<Project>,
    all_began: Barrier,
    /// Set by the first candidate, which then gives up, once the others have had their trials.
    cancels: Option<Cancel>,
}

impl Repairer for Together {
    fn can_work_side_by_side(&self) -> bool {
        true
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        let proposal = self.project.repair(request, bench)?;
        if request.iteration == 1 {
            assert!(bench.read(SOURCE)?.is_some() && bench.may_change(SOURCE) && bench.files()?.len() == 2);
            assert!(bench.try_target(&proposal.change, None)?.is_some());
            self.all_began.wait();
        }
        if request.candidate == 1 {
            std::thread::sleep(std::time::Duration::from_millis(30));
            self.cancels.iter().try_for_each(|cancel| {
                cancel.cancel();
                Err(Fault::cancelled())
            })?;
        }
        Ok(proposal)
    }
}

fn together(cancels: bool) -> Story {
    let story = Story::new(&[&["a=5 z=1", "a=1 z=1 b=1"], &["a=1 z=1"], &["a=1 z=1 b=22"]]);
    let cancels = cancels.then(|| story.cancel.clone());
    let repairer = Together { project: story.project.clone(), all_began: Barrier::new(3), cancels };
    Story { repairer: Arc::new(repairer), ..story }
}

#[test]
fn first_attempts_run_at_once_share_the_money_and_are_recorded_in_order() {
    let story = together(false);
    story.fix(|task| task.contract.budget.max_cost_usd = Some(3.0));
    story.ends_with("a=1 z=1");
    let state = story.state();
    let attempts: Vec<_> = state.all_attempts().iter().map(|it| (it.iteration, it.candidate)).collect();
    assert_eq!(attempts, [(1, 1), (2, 2), (3, 3), (4, 1)]);
    let limits: Vec<_> = story.project.requests.lock().unwrap().iter().map(|it| it.cost_limit_usd).collect();
    assert_eq!(limits, [1.0, 1.0, 1.0, 2.25].map(Some));
    let mut trials: Vec<_> =
        state.runs.iter().filter(|it| it.purpose == Purpose::Trial).map(|it| it.iteration).collect();
    trials.sort_unstable();
    assert_eq!(trials, [1, 2, 3]);
}

#[test]
fn attempts_that_finish_are_kept_when_the_run_is_cancelled() {
    let story = together(true);
    assert_eq!(said(&story.fix(|_| {}), codes::CANCELLED).len(), 1);
    assert_eq!(story.state().cost.usd, Some(0.5));
    story.project.requests.lock().unwrap().clear();
    let story = Story { repairer: story.project.clone(), cancel: Cancel::default(), ..story };
    story.reopened().proceed();
    story.ends_with("a=1 z=1");
    assert!(story.project.requests.lock().unwrap().iter().all(|request| request.candidate == 1));
}
