//! Policies that misbehave. Each is stopped by a count, not by a clock, and the message names it.

use mendgate_runtime::types::{BudgetRequest, Failure, HandoffRequest};
use mendgate_runtime::{Limits, Role, Sources};

use crate::guest::{LIMITS, load, module, policy, runtime, stores};

/// What is said of a budget with this body. It is asked twice, to show that the host and the policy live on.
fn stopped(items: &str, body: &str) -> String {
    let policy = load(Role::Budget, &policy(Role::Budget, items, body)).unwrap();
    let sources = Sources::from([("diff".to_owned(), vec![b'x'; 4 << 20].into())]);
    let ask = || policy.decide(&BudgetRequest::default(), &sources);
    let (first, second) = (ask(), ask());
    assert_eq!(first, second);
    let message = first.answer.unwrap_err().to_string();
    message.strip_prefix("budget `p.wasm` ").unwrap_or_else(|| panic!("not named: {message}")).to_owned()
}

const OUT_OF_FUEL: &str = "ran out of fuel (limit 20000000)";
const OUT_OF_MEMORY: &str = "ran out of memory (limit 64 MiB)";
const TOO_TALKATIVE: &str = "logged or printed more than 1 MiB, which a policy may not do";
const TOO_LARGE: &str = "returned or passed more than 4 MiB at once, which a policy may not do";

#[test]
fn loops() {
    assert_eq!(stopped("", "(loop (br 0))"), OUT_OF_FUEL);
    assert_eq!(stopped("", "(drop (call $now)) (loop (br 0))"), OUT_OF_FUEL);
}

#[test]
fn loops_over_work_that_is_one_instruction() {
    let diff = r#"(data (i32.const 1024) "diff")"#;
    for (items, work) in [
        ("", "(memory.fill (i32.const 0) (i32.const 0) (i32.const 0x200000))"),
        ("", "(drop (memory.grow (i32.const 0)))"),
        (diff, "(call $size (i32.const 1024) (i32.const 4) (i32.const 256))"),
        (
            diff,
            "(global.set $heap (i32.const 0x100000))
             (call $read (i32.const 1024) (i32.const 4) (i64.const 0) (i32.const -1) (i32.const 256))",
        ),
    ] {
        assert_eq!(stopped(items, &format!("(loop {work} (br 0))")), OUT_OF_FUEL, "{work}");
    }
}

#[test]
fn waits_for_the_clock_to_move() {
    let message = stopped("", "(loop (br_if 0 (i64.eqz (call $now))))");
    assert_eq!(message, "made more than 100,000 WASI calls, which a policy may not do");
}

#[test]
fn sleeps() {
    let message = stopped("", "(call $block (call $timer (i64.const 3600000000000)))");
    assert_eq!(message, "tried to sleep or wait, which a policy may not do");
}

#[test]
fn recurses() {
    let deeper = "(func $deeper (call $deeper))";
    assert_eq!(stopped(deeper, "(call $deeper)"), "overflowed its stack");
    assert_eq!(stopped(deeper, "(drop (call $now)) (call $deeper)"), "overflowed its stack");
}

#[test]
fn grows_memory_or_a_table() {
    assert_eq!(stopped("", "(loop (drop (memory.grow (i32.const 16))) (br 0))"), OUT_OF_MEMORY);
    assert_eq!(stopped("", "(drop (memory.grow (i32.const 60000)))"), OUT_OF_MEMORY);
    let grow = "(drop (table.grow (ref.null func) (i32.const 10000000)))";
    assert_eq!(stopped("(table 1 funcref)", grow), OUT_OF_MEMORY);
}

#[test]
fn starts_with_too_much_memory_in_all() {
    let error = load(Role::Budget, &policy(Role::Budget, "(memory 600) (memory 600)", "")).unwrap_err();
    assert_eq!(error.to_string(), format!("budget `p.wasm` {OUT_OF_MEMORY}"));
}

#[test]
fn loops_before_it_is_asked() {
    let spin = "(func $spin (loop (br 0)))";
    let in_validate = module(
        r#"(func (export "validate") (param i32 i32) (result i32) (loop (br 0)) (i32.const 0))
           (func (export "decide") (param i32) (result i32) (i32.const 0))"#,
    );
    for bytes in [policy(Role::Budget, &format!("{spin} (start $spin)"), ""), in_validate] {
        assert_eq!(
            load(Role::Budget, &bytes).unwrap_err().to_string(),
            format!("budget `p.wasm` {OUT_OF_FUEL}")
        );
    }
}

#[test]
fn traps_or_exits() {
    assert_eq!(stopped("", "(unreachable)"), "crashed: wasm trap: wasm `unreachable` instruction executed");
    assert_eq!(stopped("", "(call $exit (i32.const 0))"), "crashed: Exited with i32 exit status 0");
    let words = r#"(data (i32.const 1024) "no \1b[2Jowner")"#;
    let message = stopped(words, "(call $log (i32.const 1024) (i32.const 12)) (unreachable)");
    assert!(message.starts_with("crashed: no  [2Jowner (wasm trap"), "{message}");
}

#[test]
fn prints_or_logs_without_end() {
    let print = "(call $write (local.get $i) (i32.const 0) (i32.const 4096) (i32.const 8192))";
    assert_eq!(stopped("", &format!("(local.set $i (call $stdout)) (loop {print} (br 0))")), TOO_TALKATIVE);
    assert_eq!(stopped("", "(loop (call $log (i32.const 0) (i32.const 4096)) (br 0))"), TOO_TALKATIVE);
}

#[test]
fn returns_or_logs_a_gigabyte() {
    let gigabyte = 1 << 30;
    let limits = Limits { memory_bytes: 2 << 30, ..LIMITS };
    for deed in
        [stores(&[(4, 1024), (8, gigabyte)]), format!("(call $log (i32.const 0) (i32.const {gigabyte}))")]
    {
        let bytes = policy(Role::Budget, "", &format!("(drop (memory.grow (i32.const 16384))) {deed}"));
        let policy = runtime().load("p.wasm", &bytes, Role::Budget, "{}", limits).unwrap();
        let error = policy.decide(&BudgetRequest::default(), &Sources::new()).answer.unwrap_err();
        assert_eq!(error.to_string(), format!("budget `p.wasm` {TOO_LARGE}"));
    }
}

#[test]
fn returns_the_same_megabyte_thousands_of_times() {
    // 8,000 triggers of 44 bytes, each with the first megabyte of memory as its reason.
    let body = format!(
        "(loop (i32.store offset=1036 (local.get $i) (i32.const 0x100000))
               (local.set $i (i32.add (local.get $i) (i32.const 44)))
               (br_if 0 (i32.lt_u (local.get $i) (i32.const 352000))))
         {}",
        stores(&[(0, 1024), (4, 8000)])
    );
    let policy = load(Role::Handoff, &policy(Role::Handoff, "", &body)).unwrap();
    let error = policy.review(&HandoffRequest::default(), &Sources::new()).answer.unwrap_err();
    assert_eq!(error.to_string(), format!("handoff `p.wasm` {TOO_LARGE}"));
}

#[test]
fn returns_what_is_no_value() {
    assert!(stopped("", &stores(&[(0, 7)])).starts_with("crashed: "), "an action that does not exist");
    assert!(
        stopped("", &stores(&[(4, 1 << 30), (8, 4)])).starts_with("crashed: "),
        "a string outside memory"
    );
}

#[test]
fn reaches_for_the_network() {
    let message = stopped("", "(call $socket (i32.const 0) (i32.const 256))");
    assert_eq!(message, "tried to use the network, which a policy may not do");
    let error = load(Role::Budget, &policy(Role::Budget, "", "(call $http)")).unwrap_err();
    assert_eq!(
        error.to_string(),
        "budget `p.wasm` imports `wasi:http/outgoing-handler@0.2.0`, which policies are not given"
    );
}

/// Asking is no fault, since every language's runtime asks as it starts.
#[test]
fn finds_no_folder_and_no_variable() {
    for list in ["$folders", "$environment"] {
        let body = format!(
            "{} (call {list} (i32.const 256)) (if (i32.eqz (i32.load (i32.const 260))) (then (unreachable)))",
            stores(&[(260, 1)])
        );
        assert!(stopped("", &body).contains("`unreachable`"), "{list}");
    }
}

#[test]
fn quotes_evidence_that_is_not_there() {
    let data = r#"(data (i32.const 1024) "defect") (data (i32.const 1040) "disk full")"#;
    let diagnosis = stores(&[(0, 1), (16, 1024), (20, 6), (48, 256), (52, 1), (256, 1040), (260, 9)]);
    let policy = load(Role::Classifier, &policy(Role::Classifier, data, &diagnosis)).unwrap();
    let ask = |excerpt: &str, whole: &str| {
        let sources = Sources::from([("output".to_owned(), whole.as_bytes().into())]);
        policy.classify(&Failure { output: excerpt.into(), ..Failure::default() }, &sources).answer
    };
    assert_eq!(ask("error: disk full", "").unwrap().unwrap().evidence, ["disk full"]);
    assert_eq!(ask("[cut]", "error: disk full").unwrap().unwrap().evidence, ["disk full"]);
    assert_eq!(
        ask("1 failed", "1 failed").unwrap_err().to_string(),
        "classifier `p.wasm` gave a bad answer: its evidence `disk full` is not in the output"
    );
}

#[test]
fn invents_a_nature_or_names_a_trigger_badly() {
    let data = r#"(data (i32.const 1024) "Bad Name")"#;
    let classifier = policy(Role::Classifier, data, &stores(&[(0, 1), (16, 1024), (20, 8)]));
    let call = load(Role::Classifier, &classifier).unwrap().classify(&Failure::default(), &Sources::new());
    assert!(call.answer.unwrap_err().to_string().contains("the nature `Bad Name` is none of defect, "));

    let handoff = policy(Role::Handoff, data, &stores(&[(0, 256), (4, 1), (256, 1024), (260, 8)]));
    let call = load(Role::Handoff, &handoff).unwrap().review(&HandoffRequest::default(), &Sources::new());
    assert!(call.answer.unwrap_err().to_string().contains("the trigger's name `Bad Name` is not lower-case"));
}
