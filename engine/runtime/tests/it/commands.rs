//! Gates that are WASI commands.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::time::Duration;

use mendgate_runtime::{Command, CommandEnd, Folder, Limits, Role, Stream};

use crate::guest::{LIMITS, component, module, policy, runtime, stores};

const NOT_PERMITTED: i32 = 63;
const BAD_DESCRIPTOR: i32 = 8;

/// A preview 1 command. `$print` writes to a descriptor; `$open` opens the path in `data` for reading or for
/// creating, and exits with the error's number if it cannot.
fn preview_1(data: &str, body: &str) -> Vec<u8> {
    let text = format!(
        r#"(module
        (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "args_get" (func $args (param i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "environ_get" (func $environment (param i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "path_open"
            (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
        (memory (export "memory") 1)
        (data (i32.const 1024) "{data}")
        (func $span (param $at i32) (param $length i32) (result i32)
            (i32.store (i32.const 0) (local.get $at)) (i32.store (i32.const 4) (local.get $length)) (i32.const 0))
        (func $print (param $fd i32) (param $at i32) (param $length i32)
            (drop (call $write (local.get $fd) (call $span (local.get $at) (local.get $length)) (i32.const 1) (i32.const 8))))
        (func $open (param $create i32) (result i32) (local $error i32)
            (local.set $error (call $path_open (i32.const 3) (i32.const 1) (i32.const 1024) (i32.const {length})
                (local.get $create) (select (i64.const 64) (i64.const 2) (local.get $create))
                (i64.const 0) (i32.const 0) (i32.const 12)))
            (if (local.get $error) (then (call $exit (local.get $error))))
            (i32.load (i32.const 12)))
        (func (export "_start") {body}))"#,
        length = data.len()
    );
    wat::parse_str(text).unwrap()
}

fn preview_2(items: &str, body: &str) -> Vec<u8> {
    component(
        "command",
        module(&format!(r#"{items} (func (export "wasi:cli/run@0.2.0#run") (result i32) {body})"#)),
    )
}

fn command() -> Command {
    Command { name: "check.wasm".into(), limits: LIMITS, ..Command::default() }
}

fn granted(folder: &Path, writable: bool) -> Command {
    Command { folders: vec![Folder { host: folder.into(), guest: ".".into(), writable }], ..command() }
}

/// How it ended, and what it wrote, with standard error in brackets.
fn run(bytes: &[u8], command: &Command) -> (CommandEnd, String) {
    let mut text = String::new();
    let output = |stream, bytes: &[u8]| match (stream, String::from_utf8_lossy(bytes)) {
        (Stream::Stdout, written) => text += &written,
        (Stream::Stderr, written) => text += &format!("[{written}]"),
    };
    (runtime().run_command(bytes, command, output, || false).unwrap(), text)
}

fn cat(path: &str) -> Vec<u8> {
    preview_1(
        path,
        "(drop (call $read (call $open (i32.const 0)) (call $span (i32.const 2048) (i32.const 99)) (i32.const 1) (i32.const 8)))
         (call $print (i32.const 1) (i32.const 2048) (i32.load (i32.const 8)))",
    )
}

/// Commands that never end: two compute, one keeps the host busy, and two sleep for an hour.
fn endless() -> [Vec<u8>; 5] {
    let sleep = "(i64.store (i32.const 280) (i64.const 3600000000000))
                 (drop (call $poll (i32.const 256) (i32.const 512) (i32.const 1) (i32.const 8)))";
    [
        preview_1("", "(loop (br 0))"),
        preview_2("", "(loop (br 0)) (i32.const 0)"),
        preview_1("", "(loop (drop (call $random (i32.const 0) (i32.const 65536))) (br 0))"),
        preview_1("", &format!("{} {sleep}", stores(&[(272, 1)]))),
        preview_2("", "(call $block (call $timer (i64.const 3600000000000))) (i32.const 0)"),
    ]
}

#[test]
fn passes_on_output_and_the_exit_code() {
    let body = "(call $print (i32.const 1) (i32.const 1024) (i32.const 3))
                (call $print (i32.const 2) (i32.const 1027) (i32.const 3))
                (call $exit (i32.const 7))";
    assert_eq!(run(&preview_1("outerr", body), &command()), (CommandEnd::Exited(7), "out[err]".into()));
    assert_eq!(run(&preview_1("", ""), &command()).0, CommandEnd::Exited(0));

    let hello = |end: &str| {
        let print = "(call $write (call $stdout) (i32.const 1024) (i32.const 2) (i32.const 0))";
        run(&preview_2(r#"(data (i32.const 1024) "hi")"#, &format!("{print} {end}")), &command())
    };
    assert_eq!(hello("(i32.const 0)"), (CommandEnd::Exited(0), "hi".into()));
    assert_eq!(hello("(i32.const 1)").0, CommandEnd::Exited(1));
    assert_eq!(hello("(call $exit (i32.const 1)) (i32.const 0)").0, CommandEnd::Exited(1));
}

#[test]
fn gets_its_arguments_and_only_its_variables() {
    let command = Command { args: vec!["a b".into()], env: vec![("CI".into(), "true".into())], ..command() };
    let dump = |list: &str| {
        let body = format!(
            "(drop (call {list} (i32.const 256) (i32.const 2048))) (call $print (i32.const 1) (i32.const 2048) (i32.const 99))"
        );
        run(&preview_1("", &body), &command).1.trim_end_matches('\0').to_owned()
    };
    assert_eq!([dump("$args"), dump("$environment")], ["check.wasm\0a b", "CI=true"]);
}

#[test]
#[cfg(unix)]
fn reads_only_inside_its_folders() {
    let outer = tempfile::tempdir().unwrap();
    let (project, beside) = (outer.path().join("project"), outer.path().join("beside"));
    fs::create_dir(&project).unwrap();
    fs::write(project.join("inside"), "granted").unwrap();
    fs::write(&beside, "not granted").unwrap();
    std::os::unix::fs::symlink("../beside", project.join("link")).unwrap();

    assert_eq!(run(&cat("inside"), &granted(&project, false)), (CommandEnd::Exited(0), "granted".into()));
    assert_eq!(run(&cat("inside"), &command()), (CommandEnd::Exited(BAD_DESCRIPTOR), String::new()));
    for path in ["../beside", "link", beside.to_str().unwrap()] {
        assert_eq!(
            run(&cat(path), &granted(&project, true)),
            (CommandEnd::Exited(NOT_PERMITTED), String::new())
        );
    }
}

#[test]
fn writes_only_where_it_may() {
    let folder = tempfile::tempdir().unwrap();
    let create = preview_1("new", "(call $print (call $open (i32.const 1)) (i32.const 1024) (i32.const 3))");
    assert_eq!(run(&create, &granted(folder.path(), false)).0, CommandEnd::Exited(NOT_PERMITTED));
    assert!(!folder.path().join("new").exists());
    assert_eq!(run(&create, &granted(folder.path(), true)).0, CommandEnd::Exited(0));
    assert_eq!(fs::read(folder.path().join("new")).unwrap(), b"new");
}

#[test]
fn preview_2_has_its_folders_and_no_sockets() {
    let folder = tempfile::tempdir().unwrap();
    let has_folder = preview_2("", "(call $folders (i32.const 0)) (i32.eqz (i32.load (i32.const 4)))");
    assert_eq!(run(&has_folder, &granted(folder.path(), false)).0, CommandEnd::Exited(0));
    assert_eq!(run(&has_folder, &command()).0, CommandEnd::Exited(1));
    let has_socket = preview_2("", "(call $socket (i32.const 0) (i32.const 0)) (i32.load8_u (i32.const 0))");
    assert_eq!(run(&has_socket, &command()).0, CommandEnd::Exited(1));
}

#[test]
fn says_which_limit_ended_it() {
    for (body, end) in [
        ("(loop (br 0))", CommandEnd::OutOfFuel),
        ("(drop (memory.grow (i32.const 2000)))", CommandEnd::OutOfMemory),
        ("(unreachable)", CommandEnd::Trapped("wasm trap: wasm `unreachable` instruction executed".into())),
    ] {
        assert_eq!(run(&preview_1("", body), &command()).0, end);
        assert_eq!(run(&preview_2("", &format!("{body} (i32.const 0)")), &command()).0, end);
    }
}

#[test]
fn a_timeout_or_the_caller_ends_it_whether_it_computes_or_sleeps() {
    let unlimited = Command { limits: Limits { fuel: u64::MAX, ..LIMITS }, ..command() };
    let timed = Command { timeout: Some(Duration::from_millis(50)), ..unlimited.clone() };
    for bytes in endless() {
        assert_eq!(run(&bytes, &timed).0, CommandEnd::TimedOut);
        let asked = Cell::new(0);
        let cancelled = || asked.replace(asked.get() + 1) > 3;
        assert_eq!(
            runtime().run_command(&bytes, &unlimited, |_, _| {}, cancelled),
            Ok(CommandEnd::Cancelled)
        );
    }
}

#[test]
fn one_that_prints_without_end_is_stopped_soon_after_the_caller_asks() {
    let flood = preview_1("", "(loop (call $print (i32.const 1) (i32.const 0) (i32.const 4096)) (br 0))");
    let printed = Cell::new(0);
    let output = |_, bytes: &[u8]| printed.set(printed.get() + bytes.len());
    let executor = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let end = executor
        .block_on(async { runtime().run_command(&flood, &command(), output, || printed.get() > 1 << 20) });
    assert_eq!(end, Ok(CommandEnd::Cancelled));
    assert!(printed.get() < 2 << 20, "{}", printed.get());
}

#[test]
fn what_cannot_run_is_an_error_that_names_it() {
    let error = |bytes: &[u8], command: &Command| {
        runtime().run_command(bytes, command, |_, _| {}, || false).unwrap_err().to_string()
    };
    for bytes in [b"#!/bin/sh\n".to_vec(), module(""), policy(Role::Budget, "", "")] {
        let message = error(&bytes, &command());
        assert!(message.starts_with("gate `check.wasm` is not a WASI command: "), "{message}");
    }
    let message = error(&preview_1("", ""), &granted(Path::new("no/such/folder"), false));
    assert!(message.contains("cannot open the folder no/such/folder"), "{message}");
}
