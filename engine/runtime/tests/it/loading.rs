//! What loads as a policy, and what is said of the rest.

use mendgate_runtime::types::{BudgetAction, BudgetRequest};
use mendgate_runtime::{Fault, MAX_WASM_BYTES, Role, Sources, digest, inspect, to_component};

use crate::guest::{LIMITS, load, module, policy, policy_module, runtime, stores};

#[test]
fn a_core_module_loads_like_a_component() {
    let body = format!("(call $log (i32.const 1024) (i32.const 2)) {}", stores(&[(0, 2)]));
    let module = policy_module(Role::Budget, r#"(data (i32.const 1024) "hi")"#, &body);
    let component = to_component(&module).unwrap();
    let ask = |bytes| load(Role::Budget, bytes).unwrap().decide(&BudgetRequest::default(), &Sources::new());
    let call = ask(&module);
    assert_eq!(call, ask(&component));
    assert_eq!((call.answer.unwrap().action, call.logs), (BudgetAction::Stalled, vec!["hi".to_owned()]));
    assert!(inspect(&module).unwrap().core_module && !inspect(&component).unwrap().core_module);
    assert_eq!(load(Role::Budget, &module).unwrap().digest(), digest(&module));
}

#[test]
fn inspection_gives_the_role_the_version_and_the_imports() {
    let bytes = policy(Role::Handoff, "", "(drop (call $random))");
    let found = inspect(&bytes).unwrap();
    assert_eq!((found.role, found.interface_version.as_deref()), (Role::Handoff, Some("1.0.0")));
    assert_eq!(found.imports, ["wasi:random/random@0.2.0", "mendgate:policy/types@1.0.0"]);
    assert_eq!(found.size, bytes.len());
    assert_eq!(digest(b"abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

#[test]
fn a_file_that_is_no_policy_says_what_was_expected() {
    let text = |text: &str| wat::parse_str(text).unwrap();
    let good = policy(Role::Budget, "", "");
    let mut newer = good.clone();
    let at = newer.windows(11).position(|window| window == b"types@1.0.0").unwrap();
    newer[at + 6] = b'2';
    let mistyped = text(
        r#"(component
            (core module $m (func (export "f")))
            (core instance $i (instantiate $m))
            (func (export "validate") (canon lift (core func $i "f")))
            (func (export "decide") (canon lift (core func $i "f"))))"#,
    );
    let preview_1 = text(
        r#"(module (import "wasi_snapshot_preview1" "sched_yield" (func (result i32)))
            (func (export "validate")) (func (export "decide")))"#,
    );
    for (bytes, why) in [
        (Vec::new(), "it is empty"),
        (b"def decide(): pass".to_vec(), "it is not a WebAssembly binary"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "it is a Git LFS pointer"),
        (good[..good.len() - 1].to_vec(), "it is damaged"),
        (include_bytes!("../fixtures/1.0.0/budget.wasm")[..30_000].to_vec(), "it is damaged"),
        (text("(component)"), "it exports none of `classify`, `decide`, `review` and `parse`"),
        (module(r#"(func (export "_start"))"#), "it exports none of"),
        (module(r#"(func (export "decide"))"#), "it does not export `validate`"),
        (module(r#"(func (export "decide")) (func (export "review"))"#), "more than one role"),
        (module(r#"(func (export "decide")) (func (export "validate"))"#), "type mismatch"),
        (preview_1, "it uses WASI preview 1"),
        (newer, "it was built against version 2.0.0"),
        (mistyped, "`validate` has another type"),
    ] {
        let message = load(Role::Budget, &bytes).unwrap_err().to_string();
        assert!(
            message.starts_with("budget `p.wasm` is not a policy: ") && message.contains(why),
            "{why}: {message}"
        );
        assert!(message.ends_with("built against mendgate:policy@1.0.0 or 1.1.0"), "{message}");
    }
}

#[test]
fn a_policy_of_another_role_is_refused() {
    let error = load(Role::Handoff, &policy(Role::Budget, "", "")).unwrap_err();
    assert_eq!(
        error.to_string(),
        "handoff `p.wasm` is a budget policy; expected a handoff, which exports `review`"
    );
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let mut bytes = policy(Role::Budget, "", "");
    bytes.resize(MAX_WASM_BYTES + 1, 0);
    assert_eq!(load(Role::Budget, &bytes).unwrap_err().fault, Fault::TooLarge(MAX_WASM_BYTES + 1));
}

#[test]
fn settings_are_a_map_or_nothing() {
    let (runtime, bytes) = (runtime(), policy(Role::Budget, "", ""));
    let load = |settings| runtime.load("p.wasm", &bytes, Role::Budget, settings, LIMITS).map(drop);
    assert_eq!([load(""), load("null"), load(r#"{"a": 1}"#)], [Ok(()), Ok(()), Ok(())]);
    for settings in ["[1]", "{a: 1}"] {
        assert!(matches!(load(settings).unwrap_err().fault, Fault::Settings(_)), "{settings}");
    }
}

#[test]
fn no_cut_or_changed_byte_causes_a_panic() {
    let good = policy(Role::Budget, "", "");
    let mut refused = 0;
    for at in 0..good.len() {
        let mut changed = good.clone();
        changed[at] ^= 0xa5;
        refused += usize::from(inspect(&good[..at]).is_err()) + usize::from(inspect(&changed).is_err());
    }
    assert!(refused > good.len(), "{refused}");
}
