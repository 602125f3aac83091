//! Writing a policy in each language, the commands for its author, and the examples.
//!
//! A Python or JavaScript component costs a minute of CPU, so each of those languages gets one, which holds both
//! the starting policy and the example.

use std::fs;
use std::process::Command;

use mendgate::Contract;
use serde_json::{Value, json};

use crate::support::{ADD_TEST, Answer, CALC, MEND, Project, cache, repository, text, tool};

/// Has `command` find the Rust that builds WebAssembly, and share its builds with other tests.
pub fn with_wasm_rust(command: &mut Command) -> &mut Command {
    let path = std::env::var("PATH").unwrap();
    let path = format!("{}:{path}", repository(".tools/rust-wasm/bin").display());
    command.env("PATH", path).env("CARGO_TARGET_DIR", cache("rust-policies"))
}

/// Runs `mendgate policy WORDS`, checks its exit code, and gives all that it printed.
#[track_caller]
pub fn policy(project: &Project, words: &str, code: i32) -> String {
    let output = with_wasm_rust(project.command().arg("policy").args(words.split(' '))).output().unwrap();
    let printed = text(&output.stderr) + &text(&output.stdout);
    assert_eq!(output.status.code(), Some(code), "policy {words}:\n{printed}");
    printed
}

#[track_caller]
pub fn says(printed: &str, wanted: &str) {
    assert!(printed.contains(wanted), "no `{wanted}` in:\n{printed}");
}

fn source(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

/// The calculator, in which the output of `policy build` is ignored.
fn project() -> Project {
    let project = Project::calculator();
    project.write(".gitignore", "__pycache__/\n*.wasm\n");
    project
}

pub fn copy_example(project: &Project, example: &str, entries: &[&str]) {
    fs::create_dir_all(project.dir.join(example)).unwrap();
    let entries = entries.iter().map(|entry| repository("examples/policies").join(example).join(entry));
    tool(Command::new("cp").arg("-R").args(entries).arg(project.dir.join(example)));
}

/// Writes the examples' `loop.yaml`, with only the policies of `role`.
pub fn use_example(project: &Project, role: &str) {
    let contract =
        Contract::from_yaml("loop.yaml", source("examples/policies/loop.yaml").as_bytes()).unwrap();
    let mut contract = serde_json::to_value(contract).unwrap();
    contract["policies"].as_object_mut().unwrap().retain(|key, _| key == role);
    project.write("loop.yaml", contract.to_string());
}

/// A project with a policy of `role` as `mendgate policy new` starts it, already built.
fn with_built(role: &str) -> Project {
    let project = project();
    policy(&project, &format!("new {role} p"), 0);
    let built = repository(&format!("engine/runtime/tests/fixtures/1.0.0/{role}.wasm"));
    fs::copy(built, project.dir.join("p/policy.wasm")).unwrap();
    project
}

fn fix(project: &Project, flags: &[&str], repairer: &str, target: &str) -> Answer {
    project.run(&[&["fix", "--yes", "--repairer", repairer], flags, &["--", target]].concat())
}

/// The recorded calls to the policy of this name.
fn calls(run: &Answer, name: &str) -> Vec<Value> {
    run.events().into_iter().filter(|event| event["policy"]["name"] == name).collect()
}

#[test]
fn rust_goes_from_new_to_a_run() {
    let project = project();
    policy(&project, "new budget once --lang rust", 0);
    says(&policy(&project, "test once", 2), "run `mendgate policy build`");
    says(&policy(&project, "build once", 0), "role       budget");
    says(&policy(&project, "test once", 0), "1 passed, 0 failed");
    let native =
        tool(with_wasm_rust(&mut Command::new("cargo")).arg("test").current_dir(project.dir.join("once")));
    says(&native, "1 passed");

    project.write("loop.yaml", "policies: {budget: [{use: once/policy.wasm, settings: {attempts: 1}}]}");
    let run =
        fix(&project, &[], "true", ADD_TEST).is("exhausted").finds("budget", "the limit on attempts is 1");
    assert_eq!(run.json["iterations"], 1);

    let built = fs::read(project.dir.join("once/policy.wasm")).unwrap();
    project.replace("once/src/lib.rs", "unwrap_or(2)", "unwrap_or(\"two\")");
    says(&policy(&project, "test once", 2), "has changed since its policy.wasm was built");
    says(&policy(&project, "build once", 2), "error[E0308]: mismatched types");
    assert!(fs::read(project.dir.join("once/policy.wasm")).unwrap() == built);
}

const PYTHON_ENTRY: &str = r#"
import dataclasses, json, os, socket, time
import example, guide, starter
from mendgate_policy import Trigger, context

def validate(settings):
    if "run" not in settings:
        (example if "teams" in settings else starter).validate(settings)

def review(settings, request):
    if "run" in settings:
        return eval(settings["run"])
    if "teams" in settings:
        return example.review(settings, request)
    return starter.review(settings, request) + guide.review(settings, request)
"#;

#[test]
fn python_goes_from_new_to_a_run_with_the_example_and_the_guide() {
    let project = project();
    let guide = source("docs/guides/write-a-policy.md");
    let block = |language: &str| {
        guide.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    policy(&project, "new handoff code-owners --lang python", 0);
    project.write("code-owners/starter.py", project.read("code-owners/policy.py"));
    project.write("code-owners/example.py", source("examples/policies/code-owners/policy.py"));
    project.write("code-owners/guide.py", block("python"));
    project.write("code-owners/policy.py", PYTHON_ENTRY);
    project.write("code-owners/cases/guide.json", block("json"));
    copy_example(&project, "code-owners", &["cases"]);
    for (number, (run, error)) in [
        ("open('policy.py')", "crashed: FileNotFoundError"),
        ("os.environ['PATH']", "crashed: KeyError: 'PATH'"),
        ("socket.socket()", "tried to use the network"),
        ("time.sleep(3600)", "tried to sleep"),
        ("review(settings, request)", "overflowed its stack"),
        ("bytearray(1 << 30)", "ran out of memory"),
        ("[Trigger(name='a', line='7')]", "answer[0].line is str; expected int"),
    ]
    .into_iter()
    .enumerate()
    {
        let case = json!({"settings": {"run": run}, "input": {}, "expect_error": error});
        project.write(format!("code-owners/cases/bad-{number}.json"), case.to_string());
    }

    says(&policy(&project, "build code-owners", 0), "compiling code-owners/policy.wasm");
    let tested = policy(&project, "test code-owners", 0);
    assert!(tested.contains("12 passed, 0 failed") && !tested.contains("compiling"), "{tested}");

    project.commit();
    project.write("calc.py", CALC.replace("a - b", "a + b  # TODO: floats"));
    let run = project.run(&["verify", "--handoff", "code-owners/policy.wasm", "--", ADD_TEST]).is("handoff");
    assert_eq!(run.json["triggers"], json!(["unfinished"]));

    // Every field of a real question reaches Python under its own name.
    let question = calls(&run, "code-owners/policy.wasm").pop().unwrap()["input"].take();
    let echo = "[Trigger(name='echo', reason=json.dumps(dataclasses.asdict(request)))]";
    project.write(
        "echo.json",
        json!({"settings": {"run": echo}, "input": question, "expect": [{}]}).to_string(),
    );
    let echoed = project.run(&["policy", "test", "code-owners", "--cases", "echo.json"]).json;
    let echoed: Value =
        serde_json::from_str(echoed["cases"][0]["answer"][0]["reason"].as_str().unwrap()).unwrap();
    assert_eq!(echoed, question);
    assert_eq!(question["files"][0]["path"], "calc.py");

    let known = json!({
        "failures": [{"id": "a", "kind": "test", "outcome": "failed", "path": "a.py", "line": 3, "message": "m", "extra": []}],
        "next_diagnosis": {"class": "NEXT"},
        "latest_diagnosis": {"class": "LATEST"},
        "repairers": [{"name": "cheap"}],
        "history": [{"class": "PAST", "flipped_tests": ["t"]}],
    });
    let echo = "[Trigger(name='echo', reason=str([context.failures()[0].line, context.next_diagnosis().class_, \
                context.latest_diagnosis().class_, context.repairers()[0].name, context.history()[0].flipped_tests]))]";
    let expect = json!([{"reason": "[3, 'NEXT', 'LATEST', 'cheap', ['t']]"}]);
    let case = json!({"settings": {"run": echo}, "input": {}, "context": known, "expect": expect});
    project.write("echo.json", case.to_string());
    policy(&project, "test code-owners --cases echo.json", 0);

    // The run did not read this file, so a replay takes today's.
    project.write(".github/CODEOWNERS", "\u{feff}* @acme/shop\r\n/billing/ @acme/payments\r\n");
    let replayed = policy(&project, r#"replay code-owners --settings {"teams":[]}"#, 0);
    says(&replayed, "now: code-owner in calc.py");
    says(&replayed, "taken from what is here now: before:.github/CODEOWNERS");

    project.write("calc.py", "from billing.sums import add, double\n");
    project.write("billing/sums.py", CALC);
    use_example(&project, "handoff");
    let run = fix(&project, &[], "sed -i 's/a - b/a + b/' billing/sums.py", ADD_TEST).is("handoff");
    let run = run.finds("code-owner", "owned by @acme/payments");
    project.write(".github/CODEOWNERS", "");
    let replayed =
        policy(&project, &format!("replay code-owners --check --run {}", run.run_dir().display()), 0);
    assert!(!replayed.contains("here now"), "{replayed}");
}

const JS_ENTRY: &str = r#"
import * as example from "./example.js";
import * as starter from "./starter.js";

export const validate = starter.validate;
export const classify = (settings, failure) =>
  failure.command === "misspelt"
    ? { sumary: "" }
    : (starter.classify(settings, failure) ?? example.classify(settings, failure));
"#;

#[test]
fn javascript_goes_from_new_to_a_run_with_the_example() {
    let project = project();
    policy(&project, "new classifier known-flakes --lang js", 0);
    project.write("known-flakes/starter.js", project.read("known-flakes/policy.js"));
    project.write("known-flakes/example.js", source("examples/policies/known-flakes/policy.js"));
    project.write("known-flakes/policy.js", JS_ENTRY);
    copy_example(&project, "known-flakes", &["cases"]);
    let cases = [
        json!({"input": {"command": "misspelt"}, "expect_error": "answer has no field sumary"}),
        json!({"settings": {"marker": 1}, "expect_error": "the only setting is `marker`"}),
    ];
    for (number, case) in cases.iter().enumerate() {
        project.write(format!("known-flakes/cases/bad-{number}.json"), case.to_string());
    }
    policy(&project, "build known-flakes", 0);
    says(&policy(&project, "test known-flakes", 0), "6 passed, 0 failed");

    // The test passes on its third run, and never again.
    use_example(&project, "classifier");
    let counter = project.outside.join("counter");
    let tick = format!(
        "with open({counter:?}, 'a') as file:\n        file.write('x')\n        return 5 * (file.tell() == 3)"
    );
    project.replace("calc.py", "return a - b", &tick);
    let flags = ["--max-iterations", "1", "--write", project.outside.to_str().unwrap()];
    let diagnosis = |run: &Answer| {
        run.events().into_iter().find(|event| event["event"] == "diagnosed").unwrap()["diagnosis"].take()
    };
    let first = fix(&project, &flags, "true", ADD_TEST);
    assert_eq!(calls(&first, "known-flakes/policy.wasm")[0]["answer"], Value::Null);

    let second = fix(&project, &flags, "true", ADD_TEST);
    assert_eq!(
        calls(&second, "default").iter().find(|call| call["step"] == "diagnose").unwrap()["answer"]["nature"],
        "defect"
    );
    let refined = diagnosis(&second);
    assert_eq!((&refined["class"], &refined["nature"]), (&json!("SEMANTIC_LOGIC_ERROR"), &json!("flaky")));
    let earlier = first.run_dir().file_name().unwrap().to_str().unwrap().to_owned();
    says(&calls(&second, "known-flakes/policy.wasm")[0]["answer"]["extra"].to_string(), &earlier);

    // Replay needs only the run's own record.
    fs::remove_dir_all(first.run_dir()).unwrap();
    says(&policy(&project, "replay known-flakes --check", 0), "0 of ");
}

#[test]
#[ignore = "takes about nine minutes of CPU; run it after changing policies/kit"]
fn every_starting_policy_passes_its_case_untouched() {
    let project = Project::plain(&[]);
    for lang in ["rust", "python", "js"] {
        for role in ["classifier", "budget", "handoff", "reader"] {
            policy(&project, &format!("new {role} {lang}-{role} --lang {lang}"), 0);
            policy(&project, &format!("build {lang}-{role}"), 0);
            says(&policy(&project, &format!("test {lang}-{role}"), 0), "1 passed, 0 failed");
        }
    }
}

#[test]
fn a_missing_toolchain_gives_the_command_that_installs_it() {
    let project = Project::plain(&[]);
    let fails = |lang: &str| {
        let mut build = project.command();
        let output = build.args(["policy", "build", lang]).env("PATH", &project.outside).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        text(&output.stderr) + &text(&output.stdout)
    };
    for (lang, install) in
        [("rust", "rustup.rs"), ("python", "pip install componentize-py"), ("js", "npm install")]
    {
        policy(&project, &format!("new budget {lang} --lang {lang}"), 0);
        says(&fails(lang), install);
    }
    // A Rust whose sysroot has no target.
    project.write(project.outside.join("rustc"), format!("#!/bin/sh\necho {}\n", project.outside.display()));
    tool(Command::new("chmod").arg("+x").arg(project.outside.join("rustc")));
    says(&fails("rust"), "rustup target add wasm32-unknown-unknown");
}

#[test]
fn new_overwrites_nothing_and_inspect_names_what_a_file_is() {
    let project = with_built("handoff");
    let before = project.snapshot();
    says(&policy(&project, "new budget p", 2), "already exists");
    says(&policy(&project, "new referee q", 2), "expected classifier, budget, handoff or reader");
    says(&policy(&project, "build", 2), "is not a policy's folder");
    says(
        &policy(&project, "inspect calc.py", 2),
        "`calc.py` is not a policy: it is not a WebAssembly binary",
    );
    assert_eq!(project.snapshot(), before);

    let found = project.run(&["policy", "inspect", "p/policy.wasm"]).json;
    let sum = tool(Command::new("sha256sum").arg(project.dir.join("p/policy.wasm")));
    assert_eq!((&found["role"], &found["interface_version"]), (&json!("handoff"), &json!("1.0.0")));
    assert_eq!(found["digest"], sum[..64]);
    assert_eq!(found["size"], fs::metadata(project.dir.join("p/policy.wasm")).unwrap().len());
    assert!(found["imports"].as_array().unwrap().contains(&json!("mendgate:policy/host@1.0.0")));
}

#[test]
fn a_case_reads_alike_however_it_was_saved_and_a_wrong_one_fails() {
    let project = with_built("classifier");
    let case = project.read("p/cases/first.json").replace("Order", "Größe");
    let windows = format!("\u{feff}{}", case.replace('\n', "\r\n"));
    project.write("p/cases/bom.json", &windows);
    project
        .write("p/cases/more/le.JSON", windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project
        .write("p/cases/more/be.json", windows.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    says(&policy(&project, "test p", 0), "4 passed, 0 failed");
    says(&policy(&project, "test p --fuel 100", 1), "classifier `p/policy.wasm` ran out of fuel (limit 100)");

    let one = |content: &[u8], code| {
        project.write("one.json", content);
        policy(&project, "test p --cases one.json", code)
    };
    let wrong = case.replace("\"SCHEMA_ERROR\"", "\"TYPE_ERROR\"");
    says(&one(wrong.as_bytes(), 1), r#"answer.class: expected "TYPE_ERROR", got "SCHEMA_ERROR""#);
    says(
        &one(br#"{"input": {}, "expect_error": "fuel"}"#, 1),
        "expected an error with `fuel`, and there was none",
    );
    says(&one(case.replace("exit_code", "exitcode").as_bytes(), 2), "unknown field `exitcode`");
    says(&one(case.replace("\"schema\": 1", "\"schema\": 2").as_bytes(), 2), "has schema 2");
    says(&one(b"{\n\"description\": \"Gr\xf6\xdfe\"}", 2), "one.json is not UTF-8 at line 2");
    says(&one(format!("{{\"settings\": {{\"a\": {}", "[".repeat(100_000)).as_bytes(), 2), "recursion limit");
    says(&policy(&project, "test p --cases nowhere", 2), "there are no cases");
}

#[test]
fn replay_shows_what_would_change_and_saves_it_as_a_case() {
    let project = with_built("handoff");
    says(&policy(&project, "replay p", 2), "there is no stored run");
    let run = fix(&project, &[], MEND, ADD_TEST).is("verified");
    let asked = calls(&run, "default").iter().filter(|call| call["policy"]["role"] == "handoff").count();
    says(&policy(&project, "replay p --check", 0), &format!("0 of {asked} decisions would change"));

    let stricter = r#"replay p --settings {"folders":["calc"]}"#;
    let shown = policy(&project, &format!("{stricter} --check"), 1);
    says(&shown, "(prove, attempt 1)\n  was: no trigger [default]\n  now: guarded-folder in calc.py\n1 of");
    let id = shown.split(' ').nth(1).unwrap();
    says(&policy(&project, &format!("{stricter} --save nosuch"), 2), "no question has the id `nosuch`");
    says(&policy(&project, &format!("{stricter} --save {id}"), 0), "saved as p/cases/");
    says(&policy(&project, "test p", 0), "2 passed, 0 failed");

    let saved = format!("p/cases/{}.json", id.replace(':', "-"));
    assert_eq!(
        serde_json::from_str::<Value>(&project.read(&saved)).unwrap()["sources"]["before:calc.py"],
        CALC
    );
    project.replace(&saved, "Recorded", "Edited");
    says(&policy(&project, &format!("{stricter} --save changed"), 2), "already exists");
    says(&project.read(&saved), "Edited");

    let events = run.run_dir().join("events.jsonl");
    project.write(&events, project.read(&events).replace("no trigger", "no  trigger"));
    says(&policy(&project, &format!("replay p --run {}", run.run_dir().display()), 2), "is damaged");
}

#[test]
fn replay_counts_no_change_where_another_policy_still_decides() {
    for role in ["classifier", "handoff"] {
        let project = with_built(role);
        project.write("calc.py", "from auth import add, double\n");
        project.write("auth.py", CALC);
        fix(&project, &[], &MEND.replace("calc.py", "auth.py"), ADD_TEST).is("handoff");
        says(&policy(&project, "replay p --check", 0), "0 of ");
        says(&policy(&project, "replay p --check --instead-of default", 1), "\n  now: no ");
    }
}

#[test]
fn replay_asks_the_classifier_that_the_run_did_not_reach() {
    let project = with_built("classifier");
    let built = fs::read(project.dir.join("p/policy.wasm")).unwrap();
    project.write("second.wasm", [&built[..], b"\x00\x02\x01x"].concat());
    let listed =
        ["p/policy.wasm", "second.wasm"].map(|name| json!({"use": name, "settings": {"marker": "Assert"}}));
    project.write(
        "loop.yaml",
        json!({"policies": {"classifier": [listed[0], listed[1], "default"]}}).to_string(),
    );
    assert_eq!(fix(&project, &[], MEND, ADD_TEST).is("verified").json["class"], "SCHEMA_ERROR");
    says(&policy(&project, "replay p --settings {} --check --all", 0), "now: SCHEMA_ERROR (defect)");
}

#[test]
fn replay_compares_a_policy_with_its_own_record_under_the_recorded_settings() {
    let project = with_built("handoff");
    project.write(
        "loop.yaml",
        "policies: {handoff: [default, {use: p/policy.wasm, settings: {folders: [calc]}}]}",
    );
    let run = fix(&project, &[], MEND, ADD_TEST).is("handoff");
    // A custom section gives it another digest, as a new build would.
    let built = fs::read(project.dir.join("p/policy.wasm")).unwrap();
    project.write("p/policy.wasm", [&built[..], b"\x00\x02\x01x"].concat());
    let replayed = project.run(&["-C", "p", "policy", "replay", "--check"]);
    let decisions = replayed.json["decisions"].as_array().unwrap();
    assert_eq!((replayed.code, decisions.len()), (0, calls(&run, "p/policy.wasm").len()));
    for decision in decisions {
        for part in ["answer", "fuel"] {
            assert_eq!(decision["recorded"][part], decision["replayed"][part]);
        }
    }
    assert_eq!(decisions.last().unwrap()["replayed"]["decision"], "guarded-folder in calc.py");
    says(&policy(&project, "replay p --instead-of default --all", 0), "was: no trigger [default]");
}

#[test]
fn the_wasi_gate_example_is_repaired_by_its_readme() {
    let project = Project::copy_of(repository("examples/wasi-gate"));
    let target = "check.wasm locales/en.txt locales/de.txt";
    let mut go = Command::new("go");
    go.args(["build", "-o", "check.wasm", "check/main.go"]).envs([("GOOS", "wasip1"), ("GOARCH", "wasm")]);
    tool(go.current_dir(&project.dir));

    let repairer = project.read("README.md").split('\'').nth(1).unwrap().to_owned();
    let run = fix(&project, &[], &repairer, target).is("verified");
    says(&run.file("fix.patch"), "+empty_cart = Der Warenkorb ist leer");
    says(&run.file("iterations/iter-01/gates.log"), "not ok 2 - locales/de.txt has empty_cart");

    let cheat = "sed -i /empty_cart/d locales/en.txt";
    assert_eq!(fix(&project, &["--max-iterations", "1"], cheat, target).verdicts(), ["refused"]);
}
