//! What a policy can ask for while it answers, and what stops it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use mendgate_policy as wit;
use mendgate_runtime::{Asker, Fault as PolicyFault, context};

use super::host::{Sim, files, task};
use crate::policies::{Answer, Decider, Loaded};
use crate::*;

type Said = Result<Option<wit::Diagnosis>, PolicyFault>;

/// A classifier that is a function of what it can ask.
struct Scripted<F>(F);

impl<F: Fn(&mut dyn Asker) -> Said + Send + Sync> Decider for Scripted<F> {
    fn classify(&self, _: &wit::Failure, asker: &mut dyn Asker) -> Answer<Option<wit::Diagnosis>> {
        Answer { answer: self.0(asker).map_err(|fault| fault.to_string()), fuel: 0, logs: Vec::new() }
    }

    fn decide(&self, _: &wit::BudgetRequest, _: &mut dyn Asker) -> Answer<wit::BudgetDecision> {
        unreachable!()
    }

    fn review(&self, _: &wit::HandoffRequest, _: &mut dyn Asker) -> Answer<Vec<wit::Trigger>> {
        unreachable!()
    }
}

fn put_first(world: &mut World, name: &str, script: impl Fn(&mut dyn Asker) -> Said + Send + Sync + 'static) {
    let info = PolicyInfo { name: name.to_owned(), ..world.policies.classifiers[0].info.clone() };
    world.policies.classifiers.insert(0, Loaded::new(info, Arc::new(Scripted(script))));
}

fn next(asker: &mut dyn Asker) -> Said {
    Ok(serde_json::from_slice(&asker.source(context::NEXT_DIAGNOSIS)?.unwrap()).unwrap())
}

fn sim() -> Arc<Sim> {
    Sim::new(files("t1=bad s1=good OWNERS.txt=hunter2hunter2"), vec![files("t1=good")], 7)
}

fn classifier_calls(sim: &Sim) -> Vec<PolicyCall> {
    let calls = sim.store.records().into_iter().filter_map(|record| match record.event {
        Event::PolicyAsked(call) if call.policy.role == "classifier" => Some(*call),
        _ => None,
    });
    calls.collect()
}

#[test]
fn a_classifier_refines_the_next_and_nobody_is_asked_twice() {
    let sim = sim();
    let mut world = sim.world();
    put_first(&mut world, "looks", |asker| next(asker).map(|_| None));
    put_first(&mut world, "refines", |asker| {
        Ok(next(asker)?.map(|usual| wit::Diagnosis { strategy: "ours".to_owned(), ..usual }))
    });
    let mut run = Run::new(task(Mode::Fix), world).unwrap();
    assert_eq!(run.proceed().status, Status::Verified);

    let calls = classifier_calls(&sim);
    let names: Vec<_> = calls.iter().map(|call| &*call.policy.name).collect();
    assert_eq!(names, ["default", "looks", "refines"]);
    let diagnosis = run.state().diagnosis().unwrap();
    assert_eq!(
        (&*diagnosis.strategy, &*diagnosis.summary),
        ("ours", calls[0].answer["summary"].as_str().unwrap())
    );
}

#[test]
fn a_later_classifier_that_fails_stops_the_run_under_its_own_name() {
    let mut world = sim().world();
    put_first(&mut world, "broken", |_| Err(PolicyFault::StackOverflow));
    put_first(&mut world, "refines", next);
    let outcome = Run::new(task(Mode::Fix), world).unwrap().proceed();
    assert_eq!(outcome.trigger_names(), [Trigger::POLICY_FAILURE]);
    assert_eq!(outcome.triggers[0].reason, "overflowed its stack");

    let mut world = sim().world();
    (0..9).for_each(|number| put_first(&mut world, &number.to_string(), next));
    let outcome = Run::new(task(Mode::Fix), world).unwrap().proceed();
    assert_eq!(outcome.triggers[0].reason, "more than 8 classifiers wait for the next one's answer");
}

#[test]
fn what_a_policy_read_is_masked_and_recorded_and_nothing_else_is() {
    let sim = sim();
    let mut world = sim.world();
    world.redactor = Redactor::new(["hunter2hunter2".to_owned()]);
    put_first(&mut world, "reads", |asker| {
        for name in ["before:OWNERS.txt", "before:../OWNERS.txt", "before:none", "after:OWNERS.txt"] {
            asker.source(name)?;
        }
        Ok(None)
    });
    Run::new(task(Mode::Fix), world).unwrap().proceed();
    let call = &classifier_calls(&sim)[0];
    assert_eq!(Vec::from_iter(call.sources.keys()), ["before:OWNERS.txt", "failures", "output"]);
    assert_eq!(call.missing, ["after:OWNERS.txt", "before:../OWNERS.txt", "before:none"]);
    assert_eq!(sim.store.get(&call.sources["before:OWNERS.txt"]).unwrap(), b"[redacted]_OWNERS_txt");
    let failures: Vec<wit::TestResult> =
        serde_json::from_slice(&sim.store.get(&call.sources["failures"]).unwrap()).unwrap();
    assert_eq!(Vec::from_iter(failures.iter().map(|test| (&*test.id, &*test.kind))), [("t1", "test")]);
}

#[test]
fn a_secret_is_masked_in_utf_16_and_in_what_a_policy_answers() {
    let redactor = Redactor::new(["hunter2hunter2".to_owned()]);
    let saved: Vec<u8> = "\u{feff}key=hunter2hunter2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(*redactor.redact_entry(&Entry::file(saved)).bytes, *b"key=[redacted]\r\n");
    let with_nul = Entry::file(format!("\0 ghp_{}", "a1B2".repeat(9)));
    assert_eq!(*redactor.redact_entry(&with_nul).bytes, *b"\0 [redacted]");

    let sim = sim();
    let mut world = sim.world();
    world.redactor = redactor;
    put_first(&mut world, "decodes", |_| {
        Ok(Some(wit::Diagnosis { summary: "hunter2hunter2".to_owned(), ..Default::default() }))
    });
    Run::new(task(Mode::Fix), world).unwrap().proceed();
    let recorded = serde_json::to_string(&sim.store.records()).unwrap();
    assert!(recorded.contains("[redacted]") && !recorded.contains("hunter2"), "{recorded}");
}

#[test]
fn history_has_the_tests_that_flipped_by_chance_alone() {
    let past = |baseline: &str| {
        let mut run = Run::new(task(Mode::Fix), Sim::new(files(baseline), Vec::new(), 7).world()).unwrap();
        assert_eq!(run.state().as_past_run("r", &Redactor::default()), None);
        let status = run.proceed().status;
        let past = run.state().as_past_run("r", &Redactor::default()).unwrap();
        assert_eq!((&*past.status, &*past.command), (status.as_str(), "target"));
        past.flipped_tests
    };
    assert_eq!(past("t1=flaky s1=good"), ["t1"]);
    assert_eq!(past("t1=bad t2=sociable"), [""; 0]);
}

#[test]
fn a_policy_is_stopped_by_the_time_limit_or_a_signal() {
    // With no limit in the contract, the default budget's counts.
    for (minutes, is_signalled, seconds, code) in [
        (Some(2.0), false, 120, codes::BUDGET),
        (None, false, 90 * 60, codes::BUDGET),
        (None, true, 60, codes::CANCELLED),
    ] {
        let sim = sim();
        let mut world = sim.world();
        let (clock, cancel) = (sim.clone(), world.cancel.clone());
        put_first(&mut world, "spins", move |asker| {
            loop {
                if clock.millis.fetch_add(1000, Ordering::SeqCst) >= 59_000 && is_signalled {
                    cancel.cancel();
                }
                asker.keep_going()?;
            }
        });
        let mut task = task(Mode::Fix);
        task.contract.budget.max_wall_time_minutes = minutes;
        let outcome = Run::new(task, world).unwrap().proceed();
        assert_eq!((&*outcome.findings[0].code, sim.millis.load(Ordering::SeqCst) / 1000), (code, seconds));
    }
}
