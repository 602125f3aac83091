//! What a well-behaved policy can count on.

use mendgate_runtime::types::{BudgetDecision, BudgetRequest, Failure};
use mendgate_runtime::{Call, Policy, Role, Sources};

use crate::guest::{load, policy, stores};

fn budget(items: &str, body: &str) -> Policy {
    load(Role::Budget, &policy(Role::Budget, items, body)).unwrap()
}

fn ask(policy: &Policy) -> Call<BudgetDecision> {
    policy.decide(&BudgetRequest::default(), &Sources::new())
}

/// A body that answers with this `i64` as its time limit.
fn answers(value: &str) -> String {
    format!("{} (i64.store (i32.const 24) {value})", stores(&[(16, 1)]))
}

#[test]
fn nothing_is_left_from_the_call_before() {
    let count = "(global.set $calls (i64.add (global.get $calls) (i64.const 1)))";
    let in_memory = "(i64.add (i64.load (i32.const 24)) (global.get $calls))";
    let policy =
        budget("(global $calls (mut i64) (i64.const 0))", &format!("{count} {}", answers(in_memory)));
    for _ in 0..3 {
        assert_eq!(ask(&policy).answer.unwrap().time_limit_ms, Some(1));
    }
}

#[test]
fn the_clock_and_randomness_are_the_same_in_every_runtime() {
    assert_eq!(ask(&budget("", &answers("(call $now)"))).answer.unwrap().time_limit_ms, Some(0));
    // The fuel depends on the number drawn.
    let spin = "(local.set $i (i32.add (i32.const 1) (i32.load16_u (i32.const 24))))
                (loop (br_if 0 (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))";
    let body = format!("{} {spin}", answers("(call $random)"));
    let first = ask(&budget("", &body));
    assert!(first.answer.is_ok() && first.fuel > 0, "{first:?}");
    assert_eq!(first, ask(&budget("", &body)));
}

#[test]
fn calls_at_once_and_inside_an_executor_agree() {
    let policy = budget("", &answers("(call $random)"));
    let expected = ask(&policy);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let executor = tokio::runtime::Builder::new_current_thread().build().unwrap();
                assert_eq!(executor.block_on(async { ask(&policy) }), expected);
            });
        }
    });
}

#[test]
fn reads_a_range_of_a_source() {
    let sources = Sources::from([("diff".to_owned(), b"0123456789".repeat(200_000).into())]);
    let read = |name_length: u32, offset: i64, length: i32| {
        // The list that `read` returns becomes the reason.
        let body = format!(
            "(drop (memory.grow (i32.const 16)))
             (call $read (i32.const 1024) (i32.const {name_length}) (i64.const {offset}) (i32.const {length}) (i32.const 4))"
        );
        let policy = budget(r#"(data (i32.const 1024) "diff")"#, &body);
        policy.decide(&BudgetRequest::default(), &sources).answer.unwrap().reason
    };
    assert_eq!(read(4, 3, 4), "3456");
    assert_eq!(read(4, 1_999_998, 100), "89");
    assert_eq!(read(4, 0, -1).len(), 1 << 20);
    assert_eq!(read(4, -1, 100), "");
    assert_eq!(read(3, 0, 100), "", "there is no source `dif`");
}

#[test]
fn what_is_logged_and_printed_is_kept_in_order() {
    let body = "(call $write (call $stdout) (i32.const 1024) (i32.const 7) (i32.const 256))
                (call $log (i32.const 1031) (i32.const 6))";
    assert_eq!(ask(&budget(r#"(data (i32.const 1024) "printedlogged")"#, body)).logs, ["printed", "logged"]);
}

#[test]
fn a_long_log_keeps_its_two_ends() {
    let body = "(call $log (i32.const 1024) (i32.const 1))
                (loop (call $log (i32.const 1025) (i32.const 1))
                      (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 498))))
                (call $log (i32.const 1026) (i32.const 1))";
    let logs = ask(&budget(r#"(data (i32.const 1024) "a-z")"#, body)).logs;
    assert_eq!((logs.len(), &*logs[0], &*logs[50], &*logs[100]), (101, "a", "[400 lines left out]", "z"));
}

#[test]
fn a_question_for_another_role_is_an_error() {
    let error = budget("", "").classify(&Failure::default(), &Sources::new()).answer.unwrap_err();
    assert_eq!(
        error.to_string(),
        "budget `p.wasm` is a budget policy; expected a classifier, which exports `classify`"
    );
}
