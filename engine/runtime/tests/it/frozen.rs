//! A released interface never changes, and what was built against it always loads.
//!
//! The components in `fixtures/1.0.0` are the Rust policies that `mendgate policy new` first wrote. `fixtures/1.1.0` has
//! its first reader, and the first default budget that used `context`. Never rebuild them.

use std::fs;

use mendgate_runtime::types::{
    Attempt, BudgetAction, BudgetRequest, ChangedFile, Failure, GateOutput, HandoffRequest,
};
use mendgate_runtime::{Policy, Role, Sources, context, digest};

use crate::guest::{LIMITS, runtime};

const CLASSIFIER: &[u8] = include_bytes!("../fixtures/1.0.0/classifier.wasm");
const BUDGET: &[u8] = include_bytes!("../fixtures/1.0.0/budget.wasm");
const HANDOFF: &[u8] = include_bytes!("../fixtures/1.0.0/handoff.wasm");

fn load(role: Role, bytes: &[u8], settings: &str) -> Policy {
    runtime().load("old.wasm", bytes, role, settings, LIMITS).unwrap()
}

#[test]
fn each_version_of_the_wit_is_as_it_was_released() {
    for (version, sum) in [
        ("1.0.0", "e62518228fbb7ec38272d201577bb87cee53c44be24bdc40b14ec9e87ac23ede"),
        ("1.1.0", "d79ccb0d9ba797e0e3923372c958d209a3c47f305fe75b30dbe910abe7ebbbc5"),
    ] {
        let folder = format!("{}/wit/{version}", env!("CARGO_MANIFEST_DIR"));
        let files: Vec<_> = fs::read_dir(folder)
            .unwrap()
            .map(|file| file.unwrap())
            .map(|file| format!("{} {}", file.file_name().display(), digest(&fs::read(file.path()).unwrap())))
            .collect();
        assert_eq!(
            files,
            [format!("policy.wit {sum}")],
            "policies/wit/{version} is frozen; put the change in a new version beside it"
        );
    }
}

#[test]
fn a_classifier_built_against_1_0_0_answers_alike_every_time() {
    let policy = load(Role::Classifier, CLASSIFIER, r#"{"marker": "E:"}"#);
    let failure = Failure { output: "ok\nE: naïve field\n".into(), ..Failure::default() };
    let call = policy.classify(&failure, &Sources::new());
    for _ in 0..20 {
        assert_eq!(policy.classify(&failure, &Sources::new()), call);
    }
    let diagnosis = call.answer.unwrap().unwrap();
    assert_eq!((diagnosis.class.as_deref(), &*diagnosis.summary), (Some("SCHEMA_ERROR"), "naïve field"));
}

#[test]
fn a_budget_built_against_1_0_0_answers_and_checks_its_settings() {
    let runtime = runtime();
    let load = |settings| runtime.load("old.wasm", BUDGET, Role::Budget, settings, LIMITS);
    let request =
        BudgetRequest { step: "repair".into(), attempts: vec![Attempt::default()], ..Default::default() };
    let action = |settings| load(settings).unwrap().decide(&request, &Sources::new()).answer.unwrap().action;
    assert_eq!(
        [action("{}"), action(r#"{"attempts": 1}"#)],
        [BudgetAction::Proceed, BudgetAction::Exhausted]
    );
    assert_eq!(
        load(r#"{"atempts": 1}"#).unwrap_err().to_string(),
        "budget `old.wasm` refused its settings: unknown field `atempts`, expected `attempts`"
    );
}

#[test]
fn a_handoff_built_against_1_0_0_answers() {
    let files = ["billing/tax.py", "search/index.py"]
        .map(|path| ChangedFile { path: path.into(), ..Default::default() });
    let request = HandoffRequest { files: files.into(), ..HandoffRequest::default() };
    let triggers = load(Role::Handoff, HANDOFF, "{}").review(&request, &Sources::new()).answer.unwrap();
    let found: Vec<_> = triggers.iter().map(|trigger| (&*trigger.name, trigger.path.as_deref())).collect();
    assert_eq!(found, [("guarded-folder", Some("billing/tax.py"))]);
}

#[test]
fn a_reader_built_against_1_1_0_answers_and_its_ids_must_differ() {
    let policy = load(Role::Reader, include_bytes!("../fixtures/1.1.0/reader.wasm"), "{}");
    let gate = GateOutput { command: "schemacheck".into(), ..GateOutput::default() };
    let read = |output: &str| {
        policy.parse(&gate, &Sources::from([("output".to_owned(), output.as_bytes().into())])).answer
    };
    let reading = read("GOOD a\nBAD b: why\nchecked 2\n").unwrap().unwrap();
    let found: Vec<_> = reading.tests.iter().map(|test| (&*test.id, &*test.outcome)).collect();
    assert_eq!((found, reading.complete), (vec![("a", "passed"), ("b", "failed")], true));
    assert_eq!(
        read("GOOD a\nBAD a\n").unwrap_err().to_string(),
        "reader `old.wasm` gave a bad answer: two results have the id `a`"
    );
}

#[test]
fn a_budget_built_against_1_1_0_gets_its_context() {
    let policy = load(Role::Budget, include_bytes!("../fixtures/1.1.0/budget.wasm"), "{}");
    let repairers = br#"[{"name": "cheap", "kind": "model"}, {"name": "dear", "kind": "model"}]"#;
    let sources = Sources::from([(context::REPAIRERS.to_owned(), repairers[..].into())]);
    let request = BudgetRequest { step: "repair".into(), ..Default::default() };
    let decision = policy.decide(&request, &sources).answer.unwrap();
    assert_eq!(mendgate_runtime::types::Fact::find(&decision.extra, "repairer"), Some("cheap"));
}
