//! Servers that refuse what a provider refuses. Each was written from the provider's SDK or from reports of its errors.

use super::server::Heard;
use super::*;

type Served = Result<Value, (u16, String)>;

/// The calls of a repair, and then its answer. The first has no arguments, which some servers write as `""`.
fn next_call(results: usize) -> Option<(&'static str, String)> {
    let edit = json!({"path": "calc.py", "old": "a - b", "new": "a + b"});
    [("run_target", String::new()), ("edit_file", edit.to_string())].into_iter().nth(results)
}

const ANSWER: &str = r#"{"root_cause": "add subtracts"}"#;

fn require(holds: bool, otherwise: impl Into<String>) -> Result<(), (u16, String)> {
    if holds { Ok(()) } else { Err((400, otherwise.into())) }
}

fn those<'a>(list: &'a Value, key: &str, value: &str) -> Vec<&'a Value> {
    list.as_array().into_iter().flatten().filter(|item| item[key] == value).collect()
}

/// Refuses the first field that is not in `known`, in these words.
fn only(object: &Value, known: &str, words: &str) -> Result<(), (u16, String)> {
    let mut names = object.as_object().unwrap().keys();
    let unknown = names.find(|name| known.split(' ').all(|known| known != *name));
    require(unknown.is_none(), words.replace("{}", unknown.map_or("", String::as_str)))
}

fn route(request: &Heard, route: &str) -> Result<(), (u16, String)> {
    request.head.starts_with(&format!("post /v1/{route} ")).then_some(()).ok_or((404, "Not Found".to_owned()))
}

/// Chat Completions, with `thoughts` added to the reply's message and `signature` to its call.
fn chat(request: &Heard, thoughts: &Value, signature: &Value) -> Served {
    route(request, "chat/completions")?;
    let messages = &request.body["messages"];
    let calls = those(messages, "role", "assistant")
        .into_iter()
        .flat_map(|one| those(&one["tool_calls"], "type", "function"));
    let (calls, results) = (Vec::from_iter(calls), those(messages, "role", "tool"));
    require(
        calls.iter().map(|call| &call["id"]).eq(results.iter().map(|one| &one["tool_call_id"])),
        "a call has no result",
    )?;
    for call in calls {
        let arguments = serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap());
        require(arguments.is_ok(), "Expecting value: line 1 column 1 (char 0)")?;
    }
    let mut message =
        with(json!({"role": "assistant", "content": null, "refusal": null, "annotations": []}), thoughts);
    match next_call(results.len()) {
        Some((name, arguments)) => {
            let function = json!({"name": name, "arguments": arguments});
            let call = json!({"index": 0, "id": name, "type": "function", "function": function});
            message["tool_calls"] = json!([with(call, signature)]);
        }
        None => message["content"] = ANSWER.into(),
    }
    Ok(json!({"choices": [{"message": message}], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}))
}

fn with(mut object: Value, more: &Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    object
}

fn plain_chat(request: &Heard) -> Served {
    chat(request, &Value::Null, &Value::Null)
}

fn replies(request: &Heard) -> Vec<&Value> {
    those(&request.body["messages"], "role", "assistant")
}

fn responses(request: &Heard) -> Served {
    route(request, "responses")?;
    let (body, input) = (&request.body, &request.body["input"]);
    let known = "model input instructions tools max_output_tokens store include prompt_cache_key";
    only(body, known, "Unknown parameter: '{}'.")?;
    let tools = those(&body["tools"], "type", "function");
    require(
        tools.iter().all(|tool| tool["name"].is_string() && tool["strict"] == false),
        "Invalid schema for function",
    )?;
    let (thoughts, results) =
        (those(input, "type", "reasoning"), those(input, "type", "function_call_output"));
    require(thoughts.iter().all(|one| one["encrypted_content"] == "gAAA"), "Item with id 'rs_1' not found.")?;
    let calls = those(input, "type", "function_call");
    require(
        calls.iter().filter(|call| call["id"].is_string()).count() == thoughts.len(),
        "provided without its required 'reasoning' item",
    )?;
    require(
        calls.iter().map(|call| &call["call_id"]).eq(results.iter().map(|one| &one["call_id"])),
        "No tool call found",
    )?;
    let item = match next_call(results.len()) {
        Some((name, arguments)) => {
            json!({"type": "function_call", "id": format!("fc_{name}"), "call_id": name, "name": name, "arguments": arguments})
        }
        None => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]})
        }
    };
    let thought = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAA"});
    let usage =
        json!({"input_tokens": 100, "output_tokens": 20, "input_tokens_details": {"cached_tokens": 80}});
    Ok(json!({"status": "completed", "output": [thought, item], "usage": usage}))
}

fn anthropic(request: &Heard) -> Served {
    route(request, "messages")?;
    let body = &request.body;
    only(body, "model system messages tools max_tokens", "{}: Extra inputs are not permitted")?;
    require(body["max_tokens"].is_u64() && request.head.contains("anthropic-version: "), "Field required")?;
    require(
        body.to_string().matches("cache_control").count() <= 4,
        "A maximum of 4 blocks with cache_control",
    )?;
    let blocks = |kind| {
        Vec::from_iter(replies(request).into_iter().flat_map(|one| those(&one["content"], "type", kind)))
    };
    require(blocks("text").iter().all(|block| block["text"] != ""), "text content blocks must be non-empty")?;
    let last = match next_call(blocks("tool_use").len()) {
        Some((name, arguments)) => {
            json!({"type": "tool_use", "id": name, "name": name, "input": arguments.parse().unwrap_or(json!({}))})
        }
        None => json!({"type": "text", "text": ANSWER}),
    };
    let content = json!([thinking(), {"type": "redacted_thinking", "data": "ZGF0YQ"}, {"type": "text", "text": ""}, last]);
    Ok(
        json!({"content": content, "usage": {"input_tokens": 20, "cache_read_input_tokens": 80, "output_tokens": 20}}),
    )
}

fn thinking() -> Value {
    json!({"type": "thinking", "thinking": "", "signature": "c2ln"})
}

/// Repairs with `model`, and gives the body of the last request. `refusals` is how many requests may be turned down.
#[track_caller]
fn repair(model: &str, refusals: usize, mut serve: impl FnMut(&Heard) -> Served + Send + 'static) -> Value {
    let server = Server::answering(move |request| match serve(request) {
        Ok(body) => Step::Raw(200, String::new(), body.to_string()),
        Err((code, message)) => status(code, "", &message),
    });
    let answer =
        Answer::of(&mut fix(&Project::calculator(), &server, model, &["--repeats", "1"])).is("verified");
    let heard = server.heard();
    assert_eq!((heard.len(), cost(&answer).0), (3 + refusals, 3 * TOKENS), "{answer:?}");
    assert_eq!(answer.json["root_cause"], "add subtracts");
    assert!(heard.iter().all(|request| request.body["model"] == model));
    heard.last().unwrap().body.clone()
}

const NO_TOOLS_WITH_REASONING: &str = "Function tools with reasoning_effort are not supported for gpt-5.6-terra in \
    /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";

#[test]
fn a_model_that_needs_the_responses_api_gets_it_and_its_reasoning_back() {
    for (code, words) in [
        (400, NO_TOOLS_WITH_REASONING),
        (404, "This is not a chat model and thus not supported in the v1/chat/completions endpoint."),
        (400, "The chatCompletion operation does not work with the specified model, gpt-5-codex."),
    ] {
        let last = repair("team-max", 1, move |request| {
            route(request, "responses").map_err(|_| (code, words.to_owned()))?;
            responses(request)
        });
        assert_eq!((&last["store"], those(&last["input"], "type", "reasoning").len()), (&false.into(), 2));
        assert!(last["prompt_cache_key"].is_string());
    }
}

#[test]
fn a_gateway_with_chat_completions_alone_is_asked_by_that() {
    repair("gpt-5.6-terra", 3, |request| {
        route(request, "chat/completions")?;
        require(request.body["reasoning_effort"] == "none", NO_TOOLS_WITH_REASONING)?;
        plain_chat(request)
    });
    repair("claude-x", 1, plain_chat);
}

#[test]
fn a_deployment_that_refuses_max_tokens_gets_the_limit_by_its_other_name() {
    let last = repair("team-reasoner", 1, |request| {
        let words = "Unsupported parameter: '{}' is not supported with this model. Use 'max_completion_tokens' instead.";
        only(&request.body, "model messages tools max_completion_tokens prompt_cache_key", words)?;
        plain_chat(request)
    });
    assert!(last["max_completion_tokens"] == 8192 && last["prompt_cache_key"].is_string());
}

#[test]
fn gemini_gets_its_signatures_back_and_no_field_that_it_does_not_know() {
    repair("gemini-3-pro-preview", 1, |request| {
        only(
            &request.body,
            "model messages tools max_tokens",
            "Invalid JSON payload received. Unknown name \"{}\"",
        )?;
        let signature = json!({"extra_content": {"google": {"thought_signature": "c2ln"}}});
        let is_signed =
            |reply: &&Value| reply["tool_calls"][0]["extra_content"] == signature["extra_content"];
        require(replies(request).iter().all(is_signed), "Function call is missing a thought_signature")?;
        let usage = json!({"usage": {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": TOKENS}});
        Ok(with(chat(request, &Value::Null, &signature)?, &usage))
    });
}

#[test]
fn reasoning_goes_back_under_its_own_name_unless_the_server_refuses_that() {
    for (known, refusals, kept) in
        [("role content tool_calls reasoning", 0, json!("Hm.")), ("role content tool_calls", 1, Value::Null)]
    {
        let last = repair("gpt-oss-120b", refusals, move |request| {
            for reply in replies(request) {
                only(reply, known, "property 'messages.2.assistant.{}' is unsupported")?;
            }
            chat(request, &json!({"reasoning": "Hm."}), &Value::Null)
        });
        assert_eq!(last["messages"][2]["reasoning"], kept);
    }
}

#[test]
fn a_thinking_model_has_reasoning_content_in_every_reply_and_room_to_think() {
    let server = Server::answering(|request| {
        let has_it =
            |reply: &&Value| reply["reasoning_content"].as_str().is_some_and(|text| !text.is_empty());
        if !replies(request).iter().all(has_it) {
            return status(
                400,
                "",
                "The `reasoning_content` in the thinking mode must be passed back to the API.",
            );
        }
        let thoughts = json!({"reasoning_content": "Hm."});
        let body = match request.body["max_tokens"].as_u64().unwrap() {
            ..16_000 => json!({"choices": [{"finish_reason": "length", "message": thoughts}]}),
            _ => chat(request, &thoughts, &Value::Null).unwrap(),
        };
        Step::Raw(200, String::new(), body.to_string())
    });
    let answer = Answer::of(&mut fix(&Project::calculator(), &server, "kimi", &[])).is("verified");
    assert_eq!(server.transcript().matches(r#""reasoning_content":"Hm.""#).count(), 2);
    assert!(cost(&answer).0 > 4 * TOKENS, "the reply with no usage is estimated");
}

#[test]
fn a_router_gets_its_reasoning_details_back_and_is_asked_to_cache() {
    let details = json!({"reasoning_details": [{"type": "reasoning.encrypted", "data": "c2ln"}]});
    let thoughts = details.clone();
    let last = repair("anthropic/claude-x", 0, move |request| {
        let mut body = chat(request, &thoughts, &Value::Null)?;
        body["usage"]["cost"] = 0.01.into();
        Ok(body)
    });
    assert_eq!(last["messages"][2]["reasoning_details"], details["reasoning_details"]);
    assert_eq!(last["cache_control"]["type"], "ephemeral");
}

#[test]
fn a_refusal_that_names_nothing_is_answered_with_a_plainer_request() {
    repair("qwen3-max", 1, |request| {
        only(&request.body, "model messages tools max_tokens", "Invalid API parameter")?;
        plain_chat(request)
    });
}

#[test]
fn anthropic_gets_its_thinking_back_and_is_asked_to_cache() {
    let last = repair("claude-x", 0, anthropic);
    let messages = last["messages"].as_array().unwrap();
    assert_eq!(
        (&messages[1]["content"][0], &messages[3]["content"][1]["data"]),
        (&thinking(), &"ZGF0YQ".into())
    );
    let marks = messages.iter().map(|message| message.to_string().contains("cache_control"));
    assert_eq!(Vec::from_iter(marks), [false, false, true, false, true]);
}

#[test]
fn reasoning_that_the_server_no_longer_takes_is_left_out() {
    repair("claude-x", 2, |request| {
        let words =
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
        require(!request.body.to_string().contains("thinking"), words)?;
        anthropic(request)
    });
    repair("gpt-x", 3, |request| {
        route(request, "responses")
            .map_err(|_| (404, "This model is only supported in v1/responses".to_owned()))?;
        require(
            !request.body.to_string().contains("gAAA"),
            "The encrypted content gAAA could not be verified.",
        )?;
        responses(request)
    });
}
