//! Servers that fail, and models that reply badly.

use std::process::Stdio;
use std::time::Duration;

use super::*;
use crate::support::tool;

#[test]
fn passing_failures_are_retried_no_sooner_than_the_server_asks() {
    let server = Server::new([
        status(429, "retry-after: 2\r\n", "slow down"),
        status(529, "retry-after-ms: 1\r\n", "overloaded"),
        mend(),
        Step::HangUp,
        status(200, "", "the router lost its provider"),
        done(),
    ]);
    let answer = Answer::of(&mut fix(&Project::calculator(), &server, "local", &[])).is("verified");
    let heard = server.heard();
    assert!(heard[1].at - heard[0].at >= Duration::from_secs(2));
    assert_eq!(
        (heard.len(), &answer.json["root_cause"], cost(&answer).0),
        (6, &"add subtracts".into(), 2 * TOKENS)
    );
}

#[test]
fn a_lasting_failure_spends_no_attempt_and_is_resumed() {
    let (project, elsewhere) = (Project::calculator(), Server::new([]));
    let failures = [
        (vec![status(401, "", &format!("bad key {KEY}"))], "repairer-setup", "bad key [redacted]"),
        (vec![status(429, "retry-after: 7200\r\n", "come back later")], "usage-limit", "7200 s"),
        (vec![status(429, "", "insufficient_quota")], "usage-limit", "insufficient_quota"),
        (vec![status(307, &format!("location: {}\r\n", elsewhere.url()), "")], "repairer-setup", "redirect"),
        (vec![status(503, "retry-after: 0\r\n", "down"); 5], "repairer-setup", "failed 5 times"),
        (vec![status(400, "", "prompt is too long"); 4], "repairer-setup", "larger context"),
    ];
    let server = Server::new(failures.iter().flat_map(|(steps, ..)| steps.clone()).chain([mend(), done()]));
    let mut command = fix(&project, &server, "claude-x", &["--repairer-env", "MY_KEY"]);
    for (_, code, words) in failures {
        let answer = Answer::of(command.env("MY_KEY", KEY)).is("error").finds(code, words);
        assert_eq!(answer.json["iterations"], 0);
        assert_kept_secret(&answer, KEY);
        command = alone(&project);
        command.arg("resume");
    }
    assert_eq!(Answer::of(&mut command).is("verified").json["iterations"], 1);
    assert!(elsewhere.heard().is_empty());
}

#[test]
fn a_fix_that_was_finished_before_the_failure_is_judged() {
    let server = Server::new([mend(), status(429, "", "insufficient_quota")]);
    let answer = Answer::of(&mut fix(&Project::calculator(), &server, "local", &[])).is("verified");
    assert_eq!(cost(&answer).0, TOKENS);
}

#[test]
fn cut_off_and_malformed_replies_do_nothing_and_are_counted() {
    let half = || Step::CutOff("write_file", json!({"path": "calc.py", "content": "def add("}));
    let broken = call("edit_file", json!("{\"path\": \"calc"));
    for (model, slip) in [("local", broken), ("claude-x", Step::Say(String::new()))] {
        let server = Server::new([half(), slip, mend(), done()]);
        let answer = Answer::of(&mut fix(&Project::calculator(), &server, model, &[])).is("verified");
        assert_eq!(cost(&answer).0, 4 * TOKENS);
        assert!(server.transcript().contains("cut off") && server.transcript().contains("not valid JSON"));
    }
    let server = Server::new([half(), half(), half()]);
    let answer = Answer::of(&mut fix(&Project::calculator(), &server, "local", &["--max-iterations", "1"]));
    answer.is("exhausted").finds("unchanged", "cut off or malformed");
}

#[test]
fn a_call_that_the_server_could_not_parse_is_the_models_slip() {
    let server = Server::new([
        status(400, "", "tool_use_failed: failed_generation: 'the context length is too long'"),
        status(500, "", "error parsing tool call: raw='{'"),
        mend(),
        done(),
    ]);
    Answer::of(&mut fix(&Project::calculator(), &server, "local", &[])).is("verified");
    assert_eq!(server.transcript().matches("not valid JSON").count(), 2);
}

#[test]
fn nothing_is_carried_out_of_a_reply_in_which_the_model_declines() {
    let edit = json!({"path": "calc.py", "old": "a - b", "new": "a + b"});
    let call = json!({"type": "tool_use", "id": "1", "name": "edit_file", "input": edit});
    let body = json!({"content": [call], "stop_reason": "refusal"});
    let server = Server::new([Step::Raw(200, String::new(), body.to_string())]);
    let answer =
        Answer::of(&mut fix(&Project::calculator(), &server, "claude-x", &["--max-iterations", "1"]));
    answer.is("exhausted").finds("unchanged", "declined");
}

#[test]
fn a_server_without_tools_is_served_in_plain_text() {
    let edit = json!({"name": "edit_file", "arguments": {"path": "calc.py", "old": "a - b", "new": "a + b"}});
    let server = Server::new([
        status(400, "", "local does not support tools"),
        Step::Say("Change the minus to a plus.".to_owned()),
        Step::Say(format!("Like so:\n```json\n{edit:#}\n```")),
        done(),
    ]);
    Answer::of(&mut fix(&Project::calculator(), &server, "local", &[])).is("verified");
    assert!(
        server.transcript().contains("No file has changed")
            && server.transcript().contains("Result of edit_file")
    );
    let second = &server.heard()[1].body;
    assert!(
        second["tools"].is_null() && second["messages"][0].to_string().contains("edit_file(path, old, new)")
    );
}

#[test]
fn a_full_context_is_shortened() {
    let project = Project::calculator();
    project.write("big.txt", "a line of filler\n".repeat(900));
    let full = vec![status(400, "", "the request exceeds the available context size"); 4];
    let server = Server::new(
        [vec![call("read_file", json!({"path": "big.txt"}))], full, vec![mend(), done()]].concat(),
    );
    Answer::of(&mut fix(&project, &server, "local", &[])).is("verified");
    let transcript = server.transcript();
    assert!(
        transcript.contains("dropped to make room")
            && transcript.contains(ADD_TEST)
            && transcript.len() < 8000
    );
}

#[test]
fn a_model_that_never_ends_is_stopped_by_turns_or_tokens() {
    for (flags, requests) in [(["--max-iterations", "1"], 40), (["--max-tokens", "300"], 3)] {
        let server = Server::new(vec![call("list_files", json!({})); 50]);
        Answer::of(&mut fix(&Project::calculator(), &server, "local", &flags)).is("exhausted");
        assert_eq!(server.heard().len(), requests);
    }
}

#[test]
fn a_silent_server_is_left_at_the_time_limit_or_on_a_signal() {
    let (project, server) = (Project::calculator(), Server::new([Step::Silence]));
    let mut command = fix(&project, &server, "local", &["--repairer-timeout", "1"]);
    Answer::of(&mut command).is("error").finds("repairer-setup", "did not reply within 1 s");

    let server = Server::new([Step::Silence]);
    let mut run =
        fix(&project, &server, "local", &[]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    while server.heard().is_empty() && run.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    tool(Command::new("sh").args(["-c", &format!("kill -TERM {}", run.id())]));
    Answer::from(run.wait_with_output().unwrap()).is("error").finds("cancelled", "resume");
    assert_eq!(server.heard().len(), 1);
}
