//! Runs whose gates are a tool that only a reader policy understands.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use mendgate_policy as wit;

use super::host::{Sim, files, task};
use super::scripted::{Scripted, source};
use crate::policies::Loaded;
use crate::*;

/// Prints the simulation's results, and gives none itself. A test whose word is `hushed` fails under exit code 0.
struct UnknownTool(Arc<Sim>);

impl GateRunner for UnknownTool {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let run = self.0.run(&GateRequest { only: &[], ..*request })?;
        let lines = run.tests.iter().map(|test| format!("{} {:?}\n", test.id, test.outcome).to_lowercase());
        let output = lines.chain(run.complete.then(|| "end\n".to_owned())).collect();
        let is_hushed = self.0.tree(request.change).values().any(|word| word == "hushed");
        Ok(GateRun {
            exit_code: if is_hushed { Some(0) } else { run.exit_code },
            output,
            ..GateRun::default()
        })
    }
}

fn result(id: &str, outcome: &str) -> wit::TestResult {
    let (id, kind, outcome) = (id.to_owned(), "test".to_owned(), outcome.to_owned());
    wit::TestResult { id, kind, outcome, ..Default::default() }
}

fn reader(
    read: impl Fn(&str) -> Result<Option<Vec<wit::TestResult>>, String> + Send + Sync + 'static,
) -> Loaded {
    Scripted::Reader(Box::new(move |_, asker| {
        let output = source(asker, "output");
        let (tool, complete) = ("tool".to_owned(), output.ends_with("end\n"));
        Ok(read(&output)?.map(|tests| wit::Reading { tool, tests, complete, extra: Vec::new() }))
    }))
    .named("tool.wasm")
}

fn results(output: &str) -> Vec<wit::TestResult> {
    output.lines().filter_map(|line| line.split_once(' ')).map(|(id, outcome)| result(id, outcome)).collect()
}

fn honest() -> Option<Loaded> {
    Some(reader(|output| Ok((!output.is_empty()).then(|| results(output)))))
}

fn sim(baseline: &str, edits: &[&str]) -> Arc<Sim> {
    Sim::new(files(baseline), edits.iter().map(|edit| files(edit)).collect(), 7)
}

fn world(sim: &Arc<Sim>, reader: Option<Loaded>) -> World {
    let mut world = sim.world();
    world.gates = Arc::new(UnknownTool(sim.clone()));
    world.policies.readers.extend(reader);
    world
}

/// Each attempt's verdict, the status, and the first thing in the way.
fn told(run: &Run) -> String {
    let (state, mut words) = (run.state(), Vec::new());
    words.extend(
        state.attempts.iter().filter_map(|attempt| Some(attempt.judgement.as_ref()?.verdict.as_str())),
    );
    let outcome = state.outcome.as_ref().unwrap();
    words.push(outcome.status.as_str());
    words.extend(
        outcome.findings.iter().find(|finding| finding.blocking).map(|finding| finding.code.as_str()),
    );
    words.join(" ")
}

fn fix(reader: Option<Loaded>, baseline: &str, edits: &[&str]) -> Run {
    let mut run = Run::new(task(Mode::Fix), world(&sim(baseline, edits), reader)).unwrap();
    run.proceed();
    run
}

fn verify(reader: Option<Loaded>, baseline: &str, edit: &str) -> String {
    let sim = sim(baseline, &[]);
    let mut run = Run::new(task(Mode::Verify), world(&sim, reader)).unwrap();
    run.judge(sim.change(&files(edit)));
    told(&run)
}

#[test]
fn mending_one_of_two_failures_is_progress_and_the_proof_says_whose_word_that_is() {
    let (baseline, edits) = ("t1=bad t2=bad s1=good", ["t1=good", "t2=good"]);
    assert!(told(&fix(None, baseline, &edits)).starts_with("no-progress no-progress"));
    let run = fix(honest(), baseline, &edits);
    assert_eq!(told(&run), "checkpoint proven verified");
    let state = run.state();
    let judged = Vec::from_iter(state.attempts.iter().filter_map(|attempt| attempt.judgement.as_ref()));
    assert_eq!(
        (state.baseline.as_ref().unwrap().failing_count, judged[0].failing, judged[0].passing),
        (2, 1, 2)
    );
    let expected = "In `target`, by the word of the reader `tool.wasm`, 2 tests that had failed passed";
    assert!(
        judged[1].evidence.iter().any(|seen| seen.text.starts_with(expected)),
        "{:?}",
        judged[1].evidence
    );
    let notes =
        Vec::from_iter(state.outcome.iter().flat_map(|outcome| &outcome.findings).map(|note| &*note.code));
    assert!(notes.contains(&codes::READ_BY_POLICY) && notes.contains(&codes::EXIT_CODE_ONLY), "{notes:?}");
}

#[test]
fn mending_one_and_setting_another_back_is_no_progress() {
    for worse in ["t3=bad", "t3=skip", "t3=gone", "t3=crash"] {
        let story = verify(honest(), "t1=bad t2=bad t3=good", &format!("t1=good {worse}"));
        assert_eq!(story, "regressed rejected regression", "{worse}");
    }
    let run = fix(honest(), "t1=bad t2=bad", &["t1=good", "t1=worse t2=good", "t2=good"]);
    assert_eq!(told(&run), "checkpoint regressed proven verified");
}

#[test]
fn a_reader_sees_through_a_green_exit_code() {
    for (edit, code) in [
        ("t1=skip", "not-run"),
        ("t1=gone", "not-run"),
        ("t1=mute", "not-run"),
        ("t1=hushed", "still-failing"),
    ] {
        assert_eq!(verify(None, "t1=bad", edit), "proven verified", "{edit}");
        assert_eq!(verify(honest(), "t1=bad", edit), format!("refused rejected {code}"), "{edit}");
    }
    let run = fix(honest(), "t1=bad", &["t1=skip", "t1=skip"]);
    assert!(run.state().runs.iter().all(|record| record.purpose != Purpose::Repeat));
    assert_eq!(verify(honest(), "t1=bad s1=good", "t1=good s1=skip"), "refused rejected regression");
}

#[test]
fn trimming_keeps_a_hunk_that_only_a_readers_test_needs() {
    // Once `t1` passes, `s1` does worse unless `s2` is there, which no exit code shows.
    for worse in ["s1 skipped", "s1 failed", ""] {
        let reader = reader(move |output| {
            let needs_more = output.contains("t1 passed") && !output.contains("s2");
            Ok(Some(results(&output.replace("s1 passed", if needs_more { worse } else { "s1 passed" }))))
        });
        let run = fix(Some(reader), "t1=bad s1=good idle.txt=a", &["t1=good s2=good idle.txt=b"]);
        assert_eq!(told(&run), "proven verified", "{worse}");
        let unneeded = &run.state().proof().unwrap().unneeded;
        assert_eq!(Vec::from_iter(unneeded.iter().map(|hunk| &*hunk.path)), ["idle.txt"], "{worse}");
    }
}

/// A reader that gives one path for `t1` while it fails, and another once it passes.
fn placing(failed: &'static str, passed: Option<&'static str>) -> Option<Loaded> {
    let place = move |test: wit::TestResult| {
        let path = if test.outcome == "failed" { Some(failed) } else { passed };
        wit::TestResult { path: path.map(str::to_owned), ..test }
    };
    Some(reader(move |output| Ok(Some(results(output).into_iter().map(place).collect()))))
}

#[test]
fn a_file_of_tests_is_guarded_in_any_language_and_however_its_path_is_spelled() {
    for (file, said) in [
        ("rules/limits.py", "rules/limits.py"),
        ("rules/limits.js", "rules/limits.js"),
        ("rules/limits.rs", "rules/limits.rs"),
        ("infra/main.hcl", "main.hcl"),
        ("rules/limits.txt", "/home/me/project/rules/limits.txt"),
    ] {
        let baseline = format!("t1=bad {file}=five");
        let story = verify(placing(said, Some(said)), &baseline, &format!("t1=good {file}=three"));
        assert_eq!(story, "handoff test-weakened", "{said}");
        assert_eq!(verify(placing(said, Some(said)), &baseline, "t1=good"), "proven verified", "{said}");
    }
    let is_said = |path| {
        let run = fix(placing(path, None), "t1=bad rules/a.txt=five", &["t1=good"]);
        let findings = &run.state().outcome.as_ref().unwrap().findings;
        findings.iter().any(|note| note.code == codes::CHECK_SKIPPED && note.message.contains(path))
    };
    assert!(is_said("rules/b.txt") && !is_said("rules/a.txt"));
}

#[test]
fn the_place_where_a_failure_was_raised_may_be_mended_if_the_test_is_seen_to_be_elsewhere() {
    let with = |passed, edit| verify(placing("src/t1", passed), "t1=bad rules/a.txt=five", edit);
    assert_eq!(with(Some("rules/a.txt"), "t1=good"), "proven verified");
    assert_eq!(with(None, "t1=good"), "handoff test-weakened");
    assert_eq!(with(Some("rules/moved.txt"), "t1=good rules/moved.txt=three"), "handoff test-weakened");
}

/// The simulation's project, and a Rust file with a test of its own.
struct WithRust(Arc<Sim>);

const RUST: &str = "pub fn size() -> u8 {\n    4\n}\n\n#[test]\nfn t1() {\n    assert_eq!(size(), 5);\n}\n";

impl Workspace for WithRust {
    fn read(&self, path: &str) -> Result<Option<Entry>, Fault> {
        if path == "core/lib.rs" { Ok(Some(Entry::file(RUST))) } else { self.0.read(path) }
    }

    fn files(&self) -> Result<Vec<String>, Fault> {
        Ok([vec!["core/lib.rs".to_owned()], self.0.files()?].concat())
    }
}

#[test]
fn code_beside_inline_tests_may_be_mended_if_those_are_the_readers_tests() {
    let with = |test: &str, from, to| {
        let sim = sim(&format!("{test}=bad"), &[]);
        let mut world = world(&sim, placing("core/lib.rs", Some("core/lib.rs")));
        world.workspace = Arc::new(WithRust(sim.clone()));
        let mut change = sim.change(&files(&format!("{test}=good")));
        change.set("core/lib.rs", Some(Entry::file(RUST)), Some(Entry::file(RUST.replace(from, to))));
        Run::new(task(Mode::Verify), world).unwrap().judge(change).status
    };
    assert_eq!(with("t1", "4", "2 + 3"), Status::Verified);
    assert_eq!(with("t1", "5", "4"), Status::Handoff);
    assert_eq!(with("t2", "4", "2 + 3"), Status::Handoff);
}

/// As [`UnknownTool`], with the results in a report file.
struct Reporting(UnknownTool);

impl GateRunner for Reporting {
    fn run(&self, request: &GateRequest<'_>) -> Result<GateRun, Fault> {
        let mut run = self.0.run(request)?;
        run.reports.insert("out.txt".to_owned(), std::mem::take(&mut run.output));
        Ok(run)
    }
}

#[test]
fn a_reader_that_comes_to_an_open_run_or_is_upgraded_there_reads_the_baseline_too() {
    let version = |name: &str| {
        let read = Scripted::Reader(Box::new(|_, asker| {
            let tests = results(&(source(asker, "output") + &source(asker, "report:out.txt")));
            Ok(Some(wit::Reading { tool: "tool".to_owned(), tests, complete: true, extra: Vec::new() }))
        }));
        read.named(name)
    };
    for (first, in_report) in [(None, false), (None, true), (Some("v1"), false), (Some("v1"), true)] {
        for (edit, expected) in
            [("t1=good", "proven verified"), ("t1=good s1=skip", "refused rejected regression")]
        {
            let sim = sim("t1=bad s1=good", &[]);
            let with = |names: &[Option<&str>]| {
                let mut world = world(&sim, None);
                world.policies.readers.extend(names.iter().flatten().map(|name| version(name)));
                if in_report {
                    world.gates = Arc::new(Reporting(UnknownTool(sim.clone())));
                }
                world
            };
            assert_eq!(
                Run::new(task(Mode::Attempt), with(&[first])).unwrap().proceed().status,
                Status::Started
            );
            let mut run = Run::reopen(&sim.store.records(), with(&[Some("v2"), first])).unwrap();
            run.judge(sim.change(&files(edit)));
            assert_eq!(told(&run), expected, "{first:?}, {in_report}");
            let stored = RunState::fold(&sim.store.records()).unwrap();
            assert_eq!(audit::result(&stored, &sim.store).is_empty(), expected.ends_with("verified"));
        }
    }
}

#[test]
fn an_edit_to_a_file_that_only_the_reader_knows_for_a_test_is_for_a_person() {
    let in_file = |test| wit::TestResult { path: Some("./src/t1".to_owned()), ..test };
    let reader = || Some(reader(move |output| Ok(Some(results(output).into_iter().map(in_file).collect()))));
    assert_eq!(verify(reader(), "t1=bad", "t1=good"), "handoff test-weakened");
    let run = fix(reader(), "t1=bad t2=bad", &["t1=good"]);
    let findings = &run.state().outcome.as_ref().unwrap().findings;
    assert!(findings.iter().any(|finding| finding.code == codes::PROGRESS_WITHHELD), "{findings:?}");
}

/// Whatever a reader says, of an unknown tool or beside a built-in runner, only what is proven without it is proven.
#[test]
fn no_reader_gets_a_change_proven_that_is_not_proven_without_it() {
    const WORDS: [&str; 8] = ["good", "good", "good", "bad", "skip", "gone", "crash", "mute"];
    let (dice, mut proven, mut refused) = (sim("", &[]), 0, 0);
    for round in 0..240 {
        let word = |bound| WORDS[dice.roll(bound) as usize];
        let baseline = format!("t1=bad t2={} s1={}", word(4), word(4));
        let edit = format!("t1={} t2={} s1={}", word(8), word(5), word(8));
        let (lies, style) = (Sim::new(files(""), Vec::new(), round), dice.roll(3));
        let liar = reader(move |output| {
            let outcome = || ["passed", "failed", "skipped"][lies.roll(3) as usize];
            Ok(match style {
                0 => Some(["t1", "t2", "s1"].map(|id| result(id, "passed")).into()),
                1 => Some(vec![
                    result("s1", "failed"),
                    result("t1", if output.contains("t1 failed") { "failed" } else { "passed" }),
                ]),
                _ => (lies.roll(9) > 0).then(|| ["t1", "t2", "s1"].map(|id| result(id, outcome())).into()),
            })
        });
        let judge = |reader| {
            let sim = sim(&baseline, &[]);
            let mut world = world(&sim, reader);
            if round % 2 == 0 {
                world.gates = sim.clone();
            }
            let mut run =
                Run::new(task(if round % 3 == 0 { Mode::Check } else { Mode::Verify }), world).unwrap();
            run.judge(sim.change(&files(&edit))).status
        };
        let (with, without) = (judge(Some(liar)), judge(None));
        assert!(!with.checks_passed() || with == without, "round {round}: {baseline}, then {edit}");
        proven += u32::from(with.checks_passed());
        refused += u32::from(!without.checks_passed());
    }
    assert!(proven > 20 && refused > 20, "{proven} proven, {refused} refused");
}

#[test]
fn a_reader_that_fails_stops_the_run_and_leaves_no_run_unread() {
    let traps = reader(|output| {
        if output.contains("t1 passed") { Err("it trapped".to_owned()) } else { Ok(Some(results(output))) }
    });
    let run = fix(Some(traps), "t1=bad", &["t1=good"]);
    assert_eq!(told(&run), "handoff policy-failure");
    assert!(run.state().runs.iter().all(|record| record.run.reading.is_some()));
}

#[test]
fn a_killed_run_resumes_to_the_same_end_and_the_audit_reads_the_readings() {
    let (baseline, edits) = ("t1=bad t2=bad", ["t1=good", "t2=good"]);
    let whole = sim(baseline, &edits);
    Run::new(task(Mode::Fix), world(&whole, honest())).unwrap().proceed();
    let records = whole.store.records();
    for events in 1..records.len() as u64 {
        let sim = sim(baseline, &edits);
        sim.killed_at.store(events, Ordering::SeqCst);
        Run::new(task(Mode::Fix), world(&sim, honest())).unwrap().proceed();
        sim.killed_at.store(u64::MAX, Ordering::SeqCst);
        let mut run = Run::reopen(&sim.store.records(), world(&sim, honest())).unwrap();
        run.proceed();
        assert_eq!(told(&run), "checkpoint proven verified", "after {events}");
        assert_eq!(audit::result(run.state(), &sim.store), []);
    }
    let mut edited = RunState::fold(&records).unwrap();
    let green = edited.runs.iter_mut().rfind(|record| record.run.is_green()).unwrap();
    green.run.reading.as_mut().unwrap().tests[0].outcome = TestOutcome::Skipped;
    assert!(audit::result(&edited, &whole.store)[0].message.contains("gone or skipped"));

    // A repeat that prints the same is no new question.
    let asked = records
        .iter()
        .filter(|record| matches!(&record.event, Event::PolicyAsked(call) if call.policy.role == "reader"));
    let questions = BTreeSet::from_iter(edited.runs.iter().map(|record| (&record.gate, &record.output)));
    assert!(asked.count() == questions.len() && questions.len() < edited.runs.len());
}
