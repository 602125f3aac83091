//! Makes small guests from WebAssembly text.

use mendgate_runtime::{Limits, Policy, PolicyError, Role, Runtime};
use wit_component::{ComponentEncoder, StringEncoding};

/// Small, so that a guest which loops ends soon.
pub const LIMITS: Limits = Limits { fuel: 20_000_000, memory_bytes: 64 << 20 };

/// A guest imports each of these that its text names.
const IMPORTS: [(&str, &str, &str, &str); 14] = [
    ("$log", "mendgate:policy/host@1.0.0", "log", "(param i32 i32)"),
    ("$size", "mendgate:policy/host@1.0.0", "size", "(param i32 i32 i32)"),
    ("$read", "mendgate:policy/host@1.0.0", "read", "(param i32 i32 i64 i32 i32)"),
    ("$environment", "wasi:cli/environment@0.2.0", "get-environment", "(param i32)"),
    ("$exit", "wasi:cli/exit@0.2.0", "exit", "(param i32)"),
    ("$stdout", "wasi:cli/stdout@0.2.0", "get-stdout", "(result i32)"),
    ("$write", "wasi:io/streams@0.2.0", "[method]output-stream.write", "(param i32 i32 i32 i32)"),
    ("$now", "wasi:clocks/monotonic-clock@0.2.0", "now", "(result i64)"),
    ("$timer", "wasi:clocks/monotonic-clock@0.2.0", "subscribe-duration", "(param i64) (result i32)"),
    ("$block", "wasi:io/poll@0.2.0", "[method]pollable.block", "(param i32)"),
    ("$folders", "wasi:filesystem/preopens@0.2.0", "get-directories", "(param i32)"),
    ("$http", "wasi:http/outgoing-handler@0.2.0", "handle", ""),
    ("$random", "wasi:random/random@0.2.0", "get-random-u64", "(result i64)"),
    ("$socket", "wasi:sockets/tcp-create-socket@0.2.0", "create-tcp-socket", "(param i32 i32)"),
];

/// A core module with 2 MiB of memory, of which the second is the heap.
pub fn module(items: &str) -> Vec<u8> {
    let used = IMPORTS.iter().filter(|(id, ..)| items.contains(id));
    let imports: String = used
        .map(|(id, from, name, signature)| format!(r#"(import "{from}" "{name}" (func {id} {signature}))"#))
        .collect();
    let text = format!(
        r#"(module {imports}
            (memory (export "memory") 32)
            (global $heap (mut i32) (i32.const 0x100000))
            (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
                (global.get $heap)
                (global.set $heap (i32.and (i32.add (global.get $heap) (i32.add (local.get 3) (i32.const 7))) (i32.const -8))))
            {items})"#
    );
    wat::parse_str(text).unwrap()
}

/// A policy that runs `body`, then answers with what is at address 0. Zeros there are a role's mildest answer.
/// `items` go beside its functions.
pub fn policy_module(role: Role, items: &str, body: &str) -> Vec<u8> {
    let function = match role {
        Role::Classifier => "classify",
        Role::Budget => "decide",
        Role::Handoff => "review",
        Role::Reader => "parse",
    };
    module(&format!(
        r#"{items}
        (func (export "validate") (param i32 i32) (result i32) (i32.const 512))
        (func (export "{function}") (param i32) (result i32) (local $i i32) {body} (i32.const 0))"#
    ))
}

/// [`policy_module`] as a component.
pub fn policy(role: Role, items: &str, body: &str) -> Vec<u8> {
    component(role.name(), policy_module(role, items, body))
}

/// Wraps a module in a world of `wasi.wit`.
pub fn component(world: &str, mut module: Vec<u8>) -> Vec<u8> {
    let mut resolve = wit_parser::Resolve::default();
    resolve.push_str("policy.wit", include_str!("../../wit/1.0.0/policy.wit")).unwrap();
    let package = resolve.push_str("wasi.wit", include_str!("../fixtures/wasi.wit")).unwrap();
    let world = resolve.select_world(&[package], Some(world)).unwrap();
    wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
    ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
}

/// Instructions that store each value at its address.
pub fn stores(words: &[(u32, u32)]) -> String {
    words
        .iter()
        .map(|(address, value)| format!("(i32.store (i32.const {address}) (i32.const {value}))"))
        .collect()
}

pub fn runtime() -> Runtime {
    Runtime::new(None).unwrap()
}

/// Loads a policy named `p.wasm`, with no settings.
pub fn load(role: Role, bytes: &[u8]) -> Result<Policy, PolicyError> {
    runtime().load("p.wasm", bytes, role, "{}", LIMITS)
}
