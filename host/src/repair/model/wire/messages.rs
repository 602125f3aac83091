//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{End, Reply, cache_mark, call, items, string, text_of};
use crate::repair::model::conversation::{Conversation, Message};
use crate::repair::model::dialect::Dialect;

pub(super) fn request(conversation: &Conversation, dialect: &Dialect) -> Value {
    let mut messages = Vec::from_iter(conversation.messages.iter().map(|message| match message {
        Message::User(said) => ("user", vec![text(said)]),
        Message::Model(reply) => ("assistant", assistant(reply)),
        Message::Results(results) => ("user", results.iter().map(result).collect()),
    }));
    // The last mark writes the cache. The one before it finds the previous request's entry, for which the server
    // would look back only 20 blocks.
    let ours = messages.iter_mut().filter(|(role, _)| *role == "user" && dialect.takes("cache_control"));
    for block in ours.rev().take(2).filter_map(|(_, blocks)| blocks.last_mut()) {
        block["cache_control"] = cache_mark();
    }
    let messages = messages.into_iter().map(|(role, blocks)| json!({"role": role, "content": blocks}));
    json!({
        "system": conversation.system,
        "messages": Vec::from_iter(messages),
        "tools": Vec::from_iter(conversation.tools.iter().map(|tool| tool.declare("input_schema"))),
        "max_tokens": dialect.reply_tokens,
    })
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn result((id, text): &(String, String)) -> Value {
    json!({"type": "tool_result", "tool_use_id": id, "content": text})
}

fn assistant(reply: &Reply) -> Vec<Value> {
    let Some(own) = &reply.own_form else { return vec![text(&reply.text)] };
    let goes_back = |block: &&Value| match block["type"].as_str() {
        Some("thinking" | "redacted_thinking") => !reply.is_stale,
        // The server refuses a blank one, even its own.
        Some("text") => !string(&block["text"]).trim().is_empty(),
        _ => true,
    };
    items(own).filter(goes_back).cloned().collect()
}

pub(super) fn reply(body: &Value) -> Option<Reply> {
    let blocks = body["content"].as_array()?;
    let calls = blocks.iter().filter(|block| block["type"] == "tool_use");
    Some(Reply {
        text: text_of(blocks.iter(), "text"),
        calls: calls.map(|block| (string(&block["id"]), call(&block["name"], &block["input"]))).collect(),
        end: match body["stop_reason"].as_str() {
            Some("max_tokens" | "model_context_window_exceeded") => End::CutOff,
            Some("refusal") => End::Declined,
            _ => End::Whole,
        },
        own_form: Some(body["content"].clone()),
        is_stale: false,
    })
}
