//! What the side that asks can do during a call.

use std::sync::Arc;

use mendgate_runtime::types::BudgetRequest;
use mendgate_runtime::{Asker, Fault, Limits, Role};

use crate::guest::{load, policy, policy_module, runtime};

/// Has no sources, and stops a call after a number of pauses.
struct Impatient {
    pauses_left: u32,
    asked: Vec<String>,
}

impl Asker for Impatient {
    fn source(&mut self, name: &str) -> Result<Option<Arc<[u8]>>, Fault> {
        self.asked.push(name.to_owned());
        Ok(None)
    }

    fn keep_going(&mut self) -> Result<(), Fault> {
        self.pauses_left = self.pauses_left.checked_sub(1).ok_or(Fault::Stopped("enough".into()))?;
        Ok(())
    }
}

#[test]
fn no_loop_escapes_its_asker_whatever_its_fuel() {
    for (body, asked) in [
        ("", 0),
        ("(call $log (i32.const 0) (i32.const 0))", 0),
        ("(call $size (i32.const 0) (i32.const 1) (i32.const 64))", 1),
        ("(call $read (i32.const 0) (i32.const 1) (i64.const 0) (i32.const 1) (i32.const 64))", 1),
        ("(drop (call $now))", 0),
    ] {
        let bytes = policy(Role::Budget, "", &format!("(loop {body} (br 0))"));
        let limits = Limits { fuel: u64::MAX, ..Limits::default() };
        let policy = runtime().load("p.wasm", &bytes, Role::Budget, "{}", limits).unwrap();
        let mut asker = Impatient { pauses_left: 1, asked: Vec::new() };
        let error = policy.decide(&BudgetRequest::default(), &mut asker).answer.unwrap_err();
        assert_eq!((&*error.to_string(), asker.asked.len()), ("budget `p.wasm` was stopped: enough", asked));
    }
}

#[test]
fn a_module_of_1_0_0_may_export_a_parse_of_its_own() {
    let module =
        policy_module(Role::Budget, r#"(func (export "parse"))"#, "(call $log (i32.const 0) (i32.const 0))");
    assert_eq!(load(Role::Budget, &module).unwrap().role(), Role::Budget);
}
