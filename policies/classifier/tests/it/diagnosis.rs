//! Nature, place and fingerprint, on small outputs.

use mendgate_policy::{Fact, Failure, Run};

use crate::{classify, failure};

fn python(error: &str) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"/p/main.py\", line 9, in <module>\n    run()\n  \
         File \"/p/src/kiln/fire.py\", line 3, in run\n    step()\n  \
         File \"/usr/lib/python3.11/thing.py\", line 70, in step\n    go()\n{error}\n"
    )
}

fn node(error: &str) -> String {
    format!("Error: {error}\n    at load (/p/lib/fire.js:3:9)\n")
}

fn in_project(output: &str) -> Failure {
    Failure {
        extra: vec![Fact::new("project-entries", "shelf\nsrc\nlib\ndata\nhelpers.py")],
        ..failure(output)
    }
}

#[test]
fn only_a_fault_of_the_machine_is_environment() {
    let module = |name| python(&format!("ModuleNotFoundError: No module named '{name}'"));
    let file = |path| python(&format!("FileNotFoundError: [Errno 2] No such file or directory: '{path}'"));
    let go = |path| format!("a.go:3:8: no required module provides package {path}; to add it:\n");
    for (output, nature) in [
        (module("yaml"), "environment"),
        (node("Cannot find module 'dayjs'"), "environment"),
        (go("example.org/uuid"), "environment"),
        (python("ConnectionRefusedError: [Errno 111] Connection refused"), "environment"),
        ("sh: 1: protoc: not found\n".into(), "environment"),
        (module("shelf"), "defect"),
        (module("shelf.rack"), "defect"),
        (module("helpres"), "defect"),
        (module("klin"), "defect"),
        (node("Cannot find module './rack'"), "defect"),
        (node("Cannot find module 'lib/rack'"), "defect"),
        (go("example.org/shop/shlef"), "defect"),
        (file("data/cones.csv"), "defect"),
        (file("/etc/kiln.ini"), "ambiguous"),
        (module("colections"), "ambiguous"),
        (module("yaml.loder"), "ambiguous"),
        (node("listen EADDRINUSE: address already in use 127.0.0.1:80"), "ambiguous"),
        (python("PermissionError: [Errno 13] Permission denied: '/tmp/pytest-1/a'"), "ambiguous"),
        (python("KeyError: 'Connection refused'"), "defect"),
    ] {
        assert_eq!(classify(&in_project(&output)).nature, nature, "{output}");
    }
}

#[test]
fn a_module_that_generate_has_yet_to_write_does_not_stop_the_run() {
    let run = Run { mode: "generate".into(), ..Run::default() };
    let output = python("ModuleNotFoundError: No module named 'glaze'");
    assert_eq!(classify(&Failure { run, ..in_project(&output) }).nature, "ambiguous");
}

#[test]
fn one_defect_among_environment_faults_is_worth_an_attempt() {
    let output =
        "FAILED a.py::t - ModuleNotFoundError: No module named 'yaml'\nFAILED a.py::u - assert 1 == 2\n";
    assert_eq!(classify(&failure(output)).nature, "defect");
}

#[test]
fn a_sandbox_denial_is_environment_and_names_the_grant() {
    let denied = |output: &str| {
        classify(&Failure {
            extra: vec![Fact::new("sandbox-denial", "pass --read /srv/cones")],
            ..failure(output)
        })
    };
    let diagnosis = denied(&python("FileNotFoundError: [Errno 2] No such file or directory: '/srv/cones'"));
    assert_eq!(diagnosis.nature, "environment");
    assert!(diagnosis.summary.contains("--read /srv/cones"));
    assert_eq!(denied("a.go:3:1: syntax error: unexpected }\n").nature, "defect");
}

#[test]
fn a_mix_of_passes_and_failures_is_flaky() {
    let output = python("ConnectionRefusedError: [Errno 111] Connection refused");
    let nature = |failed_runs| classify(&Failure { runs: 3, failed_runs, ..failure(&output) }).nature;
    assert_eq!([nature(1), nature(3)], ["flaky", "environment"]);
}

#[test]
fn a_limit_outranks_what_was_printed() {
    let class = |limit: &str| {
        classify(&Failure { limit: Some(limit.into()), ..failure(&python("KeyError: 1")) }).class
    };
    assert_eq!([class("time"), class("memory")], [Some("TIMEOUT_INFINITE_LOOP".into()), None]);
}

#[test]
fn error_words_alone_are_unknown() {
    for output in ["", "test_timeout TypeError IndexError\n", "    raise SyntaxError('x')\nsomething broke\n"]
    {
        let diagnosis = classify(&failure(output));
        assert_eq!((diagnosis.class, diagnosis.nature.as_str()), (None, "ambiguous"), "{output}");
    }
}

#[test]
fn the_place_is_the_innermost_frame_of_the_project() {
    let diagnosis = classify(&failure(&python("KeyError: 'cone'")));
    let place = diagnosis.location.expect("a place");
    assert_eq!(
        (&*place.path, place.line, place.function.as_deref()),
        ("/p/src/kiln/fire.py", Some(3), Some("run"))
    );
    let lines: Vec<_> = diagnosis.frames.iter().filter_map(|frame| frame.line).collect();
    assert_eq!(lines, [70, 3, 9]);
    assert_eq!(diagnosis.evidence, ["KeyError: 'cone'"]);
}

#[test]
fn a_fingerprint_follows_the_failure_and_not_the_run() {
    let print = |output: String| classify(&failure(&output)).fingerprint;
    let error = |text| python(&format!("RuntimeError: {text}"));
    for (one, other) in [
        ("<Kiln object at 0x7f3a1c>", "<Kiln object at 0x55e0b2>"),
        ("cannot use /tmp/tmpab3x/cone.txt", "cannot use /tmp/tmpq9zz/cone.txt"),
        ("late by 12ms at 10:04:08", "late by 341ms at 11:30:00"),
        ("no reply from 127.0.0.1:40113", "no reply from 127.0.0.1:3999"),
        ("left over: {'a', 'b'}", "left over: {'b', 'a'}"),
    ] {
        assert_eq!(print(error(one)), print(error(other)), "{one}");
    }
    assert_eq!(print(error("hot")), print(error("hot").replace("line 3", "line 31").replace("/p/", "/q/")));
    assert_ne!(print(error("cone 3")), print(error("cone 4")));
    assert_ne!(print(error("hot")), print(error("hot").replace("fire.py", "cool.py")));
}
