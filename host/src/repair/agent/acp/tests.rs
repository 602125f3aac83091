//! The client against made-up output and a made-up clock. `tests/e2e/agents/acp.rs` has it talk to a process.

use std::cell::RefCell;

use super::*;

const HELLO: &str = r#"{"jsonrpc": "2.0", "id": 0, "result": {"protocolVersion": 1}}"#;
const SESSION: &str = r#"{"jsonrpc": "2.0", "id": 2, "result": {"sessionId": "s"}}"#;

/// Runs `story` on a client that has sent `initialize`. Gives what came of it, and the lines of progress.
fn converse(is_sandboxed: bool, story: impl FnOnce(&mut Client<'_>)) -> (Ending, Vec<String>) {
    let shown = RefCell::new(Vec::new());
    let show = |line: &str| shown.borrow_mut().push(line.to_owned());
    let settings = AcpSettings { authenticate: None, error_prefix: Some("Error: ".to_owned()) };
    let mut client = Client::new(Orders {
        settings: &settings,
        model: None,
        is_sandboxed,
        passed_limit: &|cost| (cost.usd > Some(1.0)).then_some("cost"),
        show: &show,
    });
    client.begin(Path::new("/project"), b"mend it");
    story(&mut client);
    (client.end(), shown.take())
}

/// The same once the prompt is sent.
fn in_turn(story: impl FnOnce(&mut Client<'_>)) -> (Ending, Vec<String>) {
    converse(true, |client| {
        reach_turn(client);
        story(client);
    })
}

fn reach_turn(client: &mut Client<'_>) {
    client.hear(Stream::Stdout, format!("{HELLO}\n{SESSION}\n").as_bytes());
    assert_eq!(sent(client).last().unwrap()["method"], "session/prompt");
}

fn sent(client: &mut Client<'_>) -> Vec<Value> {
    let text = String::from_utf8(client.unsent().unwrap().to_vec()).unwrap();
    client.sent(text.len());
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn tell(client: &mut Client<'_>, mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    client.hear(Stream::Stdout, format!("{message}\n").as_bytes());
}

fn update(client: &mut Client<'_>, kind: &str, mut fields: Value) {
    fields["sessionUpdate"] = kind.into();
    tell(client, json!({"method": "session/update", "params": {"sessionId": "s", "update": fields}}));
}

fn stop(client: &mut Client<'_>, reason: &str) {
    tell(client, json!({"id": Request::Prompt as u64, "result": {"stopReason": reason}}));
}

fn ask_permission(client: &mut Client<'_>, call: Value) -> Value {
    let options = ["allow_always", "reject_once"].map(|kind| json!({"optionId": kind, "kind": kind}));
    let params = json!({"sessionId": "s", "toolCall": call, "options": options});
    tell(client, json!({"id": 4, "method": "session/request_permission", "params": params}));
    sent(client).pop().unwrap()["result"]["outcome"].clone()
}

fn at(seconds: u64) -> Moment {
    Moment { elapsed: Duration::from_secs(seconds), ..Moment::default() }
}

#[test]
fn messages_are_read_however_they_are_spelt_and_cut() {
    let chunk = r#"{"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update":
        {"sessionUpdate": "agent_message_chunk", "content": {"text": "é \\ud83d \ud83d"}}}}"#;
    let end = r#"{"jsonrpc": "2.0", "id": 4, "result": {"stopReason": "end_turn"}}"#;
    let chunk = chunk.replace('\n', "");
    let output = format!("\u{feff}{HELLO}\r\n\nbanner\n{{\"level\": 1}}\n[]\n{SESSION}\r\n{chunk}\n{end}");
    for size in [1, 7, output.len()] {
        let (ending, _) = converse(true, |client| {
            output.as_bytes().chunks(size).for_each(|piece| client.hear(Stream::Stdout, piece));
            assert_eq!(client.take_output()[0].text(), "é \\ud83d \u{fffd}");
        });
        assert_eq!(ending.trouble, None);
    }
}

#[test]
fn a_torn_message_ends_the_turn_at_once() {
    let (ending, _) = in_turn(|client| {
        client.hear(Stream::Stdout, b"{\"jsonrpc\": \"2.0\", \"id\": 4, \"res\n");
        assert!(!client.goes_on(at(0)));
    });
    assert!(matches!(ending.trouble, Some(Trouble::Malformed(_))));
}

#[test]
fn each_request_before_the_prompt_has_two_minutes_and_the_turn_has_no_such_limit() {
    let (ending, _) = converse(true, |client| {
        assert!(client.goes_on(at(119)));
        client.hear(Stream::Stdout, format!("{HELLO}\n").as_bytes());
        assert!(client.goes_on(at(238)) && !client.goes_on(at(239)));
    });
    let silent = Trouble::Silent { request: Request::NewSession, waited: PATIENCE, junk: None };
    assert_eq!(ending.trouble, Some(silent));
    in_turn(|client| assert!(client.goes_on(at(100_000))));
}

#[test]
fn an_agent_that_leaves_its_input_unread_is_stopped() {
    for moment in [
        Moment { unread_for: PATIENCE, ..at(200) },
        Moment { unread_for: Duration::from_secs(10), must_end: true, ..at(10) },
    ] {
        let (ending, _) = in_turn(|client| assert!(!client.goes_on(moment)));
        assert_eq!(ending.trouble, Some(Trouble::StoppedReading));
    }
}

#[test]
fn a_cancelled_agent_gets_a_grace_and_no_more_permissions() {
    let (ending, _) = in_turn(|client| {
        let late = |seconds| Moment { must_end: true, ..at(seconds) };
        assert!(client.goes_on(late(10)) && client.goes_on(late(12)));
        let cancel = json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": "s"}});
        assert_eq!(sent(client), [cancel]);
        assert_eq!(ask_permission(client, json!({})), json!({"outcome": "cancelled"}));
        assert!(!client.goes_on(late(13)));
    });
    assert_eq!(ending.trouble, None);
}

#[test]
fn after_its_turn_an_agent_has_its_input_closed_and_a_moment_to_exit() {
    let (ending, _) = in_turn(|client| {
        stop(client, "max_tokens");
        client.hear(Stream::Stdout, "junk\n".repeat(2 * lines::MOST_JUNK_LINES).as_bytes());
        assert!(client.unsent().is_none() && client.goes_on(at(1)) && !client.goes_on(at(2)));
    });
    assert_eq!(
        (ending.trouble, ending.remarks),
        (None, vec!["It stopped for the reason `max_tokens`.".into()])
    );
}

#[test]
fn a_cost_is_a_running_total_and_counts_only_in_dollars() {
    let usage =
        |used, amount, currency| json!({"used": used, "cost": {"amount": amount, "currency": currency}});
    let (ending, _) = in_turn(|client| {
        for fields in
            [usage(70, 0.5, "USD"), usage(90, 0.75, "USD"), usage(20, -9.0, "USD"), usage(9, 4.0, "credits")]
        {
            update(client, "usage_update", fields);
        }
        assert!(client.goes_on(at(1)) && sent(client).is_empty());
        stop(client, "end_turn");
    });
    assert_eq!(ending.cost, Cost::new(90, Some(0.75)));
    assert_eq!(ending.remarks, ["It reports a cost of 4 credits, which is not counted as dollars."]);
}

#[test]
fn an_error_among_its_words_counts_only_if_it_comes_last() {
    let say = |client: &mut Client<'_>, text| {
        update(client, "agent_message_chunk", json!({"content": {"text": text}}))
    };
    for (words, is_failure) in
        [(["Looking.", "Error: 429"], true), (["Error: that is what it prints", "."], false)]
    {
        let (ending, _) = in_turn(|client| {
            words.iter().for_each(|text| say(client, *text));
            stop(client, "end_turn");
        });
        assert_eq!(ending.trouble.is_some(), is_failure, "{words:?}");
    }
}

#[test]
fn with_no_sandbox_only_tools_on_the_projects_files_are_allowed() {
    for (kind, paths, option) in [
        ("edit", &["/project/a.py", "src/b.py"][..], "allow_always"),
        ("edit", &["/project/a.py", "/project-2/a.py"], "reject_once"),
        ("read", &["/project/../secret"], "reject_once"),
        ("edit", &[], "reject_once"),
        ("execute", &["/project"], "reject_once"),
    ] {
        converse(false, |client| {
            reach_turn(client);
            let locations: Vec<_> = paths.iter().map(|path| json!({"path": path})).collect();
            let outcome = ask_permission(client, json!({"kind": kind, "locations": locations}));
            assert_eq!(outcome["optionId"], option, "{kind} {paths:?}");
        });
    }
}

#[test]
fn a_tool_call_is_shown_once_with_its_full_title_and_progress_has_an_end() {
    let (_, shown) = in_turn(|client| {
        update(client, "tool_call", json!({"toolCallId": "a", "title": "bash", "kind": "execute"}));
        for status in ["in_progress", "in_progress", "failed"] {
            update(client, "tool_call_update", json!({"toolCallId": "a", "title": "make", "status": status}));
        }
        update(client, "a_kind_of_the_future", json!({}));
        for _ in 0..2 * turn::MOST_SHOWN {
            update(client, "tool_call", json!({"toolCallId": "b", "title": "look", "status": "completed"}));
        }
    });
    assert_eq!(shown[..3], ["execute: make", "failed: make", "tool: look"]);
    assert_eq!(shown.len(), turn::MOST_SHOWN);
}
