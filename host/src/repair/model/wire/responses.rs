//! OpenAI's Responses API. The server is asked to store nothing, so each request holds the whole conversation.

use serde_json::{Value, json};

use super::{End, Reply, call, items, string, text_of};
use crate::repair::model::conversation::{Conversation, Message};
use crate::repair::model::dialect::Dialect;
use crate::repair::model::tools::Spec;

pub(super) fn request(conversation: &Conversation, dialect: &Dialect) -> Value {
    let input = conversation.messages.iter().flat_map(|message| match message {
        Message::User(text) => vec![json!({"role": "user", "content": text})],
        Message::Model(reply) => assistant(reply),
        Message::Results(results) => results
            .iter()
            .map(|(id, text)| json!({"type": "function_call_output", "call_id": id, "output": text}))
            .collect(),
    });
    json!({
        "instructions": conversation.system,
        "input": Vec::from_iter(input),
        "tools": Vec::from_iter(conversation.tools.iter().copied().map(tool)),
        "max_output_tokens": dialect.reply_tokens,
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": conversation.cache_key,
    })
}

fn tool(spec: &Spec) -> Value {
    let mut tool = spec.declare("parameters");
    tool["type"] = "function".into();
    // A strict tool has no optional parameters.
    tool["strict"] = false.into();
    tool
}

fn assistant(reply: &Reply) -> Vec<Value> {
    let Some(own) = &reply.own_form else {
        return vec![json!({"type": "message", "role": "assistant", "content": reply.text})];
    };
    let mut output: Vec<Value> = items(own).cloned().collect();
    if reply.is_stale {
        output.retain(|item| item["type"] != "reasoning");
        // By its id, an item would be held to the reasoning that came before it.
        output.iter_mut().filter_map(Value::as_object_mut).for_each(|item| drop(item.remove("id")));
    }
    output
}

pub(super) fn reply(body: &Value) -> Option<Reply> {
    let output = body["output"].as_array().filter(|_| body["status"] != "failed")?;
    let parts =
        || output.iter().filter(|item| item["type"] == "message").flat_map(|item| items(&item["content"]));
    let is_filtered = body["incomplete_details"]["reason"] == "content_filter";
    let end = match body["status"].as_str() {
        _ if is_filtered || parts().any(|part| part["type"] == "refusal") => End::Declined,
        Some("incomplete") => End::CutOff,
        _ => End::Whole,
    };
    let calls = output.iter().filter(|item| item["type"] == "function_call");
    Some(Reply {
        text: text_of(parts(), "output_text"),
        calls: calls
            .map(|item| (string(&item["call_id"]), call(&item["name"], &item["arguments"])))
            .collect(),
        end,
        own_form: Some(body["output"].clone()),
        is_stale: false,
    })
}
