//! OpenAI's Chat Completions, which most other servers speak too.

use serde_json::{Map, Value, json};

use super::{End, Reply, cache_mark, call, is_empty, items, text_of};
use crate::repair::model::conversation::{Conversation, Message};
use crate::repair::model::dialect::Dialect;

/// Where servers put a model's reasoning or its signature: DeepSeek and Kimi; Cerebras, Ollama and vLLM; OpenRouter;
/// Gemini; LiteLLM. Each goes back under the name that it came with.
pub(in crate::repair::model) const THOUGHTS: [&str; 5] =
    ["reasoning_content", "reasoning", "reasoning_details", "extra_content", "thinking_blocks"];
const SIGNED: [&str; 2] = ["reasoning_details", "thinking_blocks"];

pub(super) fn request(conversation: &Conversation, dialect: &Dialect) -> Value {
    let mut messages = vec![json!({"role": "system", "content": conversation.system})];
    for message in &conversation.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Model(reply) => messages.push(assistant(reply, dialect)),
            Message::Results(results) => messages.extend(
                results.iter().map(|(id, text)| json!({"role": "tool", "tool_call_id": id, "content": text})),
            ),
        }
    }
    let tools = conversation
        .tools
        .iter()
        .map(|tool| json!({"type": "function", "function": tool.declare("parameters")}));
    let limit = if dialect.takes("max_tokens") { "max_tokens" } else { "max_completion_tokens" };
    json!({
        "messages": messages,
        "tools": Vec::from_iter(tools),
        limit: dialect.reply_tokens,
        "reasoning_effort": dialect.must_not_reason.then_some("none"),
        "prompt_cache_key": conversation.cache_key,
        "cache_control": dialect.is_router.then(cache_mark),
    })
}

fn assistant(reply: &Reply, dialect: &Dialect) -> Value {
    let own = reply.own_form.as_ref().and_then(Value::as_object).cloned();
    let mut message =
        own.unwrap_or_else(|| Map::from_iter([("content".to_owned(), reply.text.as_str().into())]));
    message.insert("role".to_owned(), "assistant".into());
    // DeepSeek and Kimi, once they reason, refuse an assistant's message without it, and Kimi an empty one.
    if dialect.has_reasoning_content && message.get("reasoning_content").is_none_or(|text| text == "") {
        message.insert("reasoning_content".to_owned(), " ".into());
    }
    message.retain(|name, _| dialect.takes(name) && !(reply.is_stale && SIGNED.contains(&name.as_str())));
    message.into()
}

pub(super) fn reply(body: &Value) -> Option<Reply> {
    // Gemini leaves the message out of a reply that ended before its first word.
    let choice = body["choices"].get(0)?;
    let message = &choice["message"];
    let end = match choice["finish_reason"].as_str() {
        Some("error") => return None,
        Some("length" | "model_length") => End::CutOff,
        Some("content_filter") => End::Declined,
        _ => End::Whole,
    };
    let content = &message["content"];
    let text = content.as_str().map_or_else(|| text_of(items(content), "text"), str::to_owned);
    let (mut calls, mut own_calls) = (Vec::new(), Vec::new());
    for (index, written) in items(&message["tool_calls"]).enumerate() {
        let id = written["id"].as_str().filter(|id| !id.is_empty());
        let id = id.map_or_else(|| format!("call_{index}"), str::to_owned);
        let call = call(&written["function"]["name"], &written["function"]["arguments"]);
        let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
        own_calls.push(with_thoughts(json!({"id": id, "type": "function", "function": function}), written));
        calls.push((id, call));
    }
    let mut own = with_thoughts(json!({"content": content}), message);
    if !own_calls.is_empty() {
        own["tool_calls"] = own_calls.into();
    }
    Some(Reply { text: after_thinking(&text).to_owned(), calls, end, own_form: Some(own), is_stale: false })
}

fn with_thoughts(mut ours: Value, theirs: &Value) -> Value {
    for name in THOUGHTS.into_iter().filter(|name| !is_empty(&theirs[name])) {
        ours[name] = theirs[name].clone();
    }
    ours
}

/// A server with no parser for a model's reasoning leaves it in the text, where a call that the model only thought
/// of must not be carried out. Some templates write the opening tag themselves.
fn after_thinking(text: &str) -> &str {
    let is_opened = text.trim_start().starts_with("<think>");
    match text.split_once("</think>") {
        Some((before, answer)) if is_opened || before.ends_with('\n') => answer.trim_start(),
        None if is_opened => "",
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_in_the_text_is_no_part_of_the_answer() {
        let quoted = r#"{"name": "search", "arguments": {"pattern": "<think>.*</think>"}}"#;
        for (text, answer) in
            [("<think>a</think>\n\nb", "b"), ("a\n</think>\nb", "b"), (" <think>a", ""), (quoted, quoted)]
        {
            assert_eq!(after_thinking(text), answer);
        }
    }
}
