//! The three APIs: writing a request, and reading a reply. A reply keeps the server's own form of itself, since
//! servers want their signatures and reasoning back as they gave them.

mod chat;
mod messages;
mod responses;

use serde_json::{Value, json};

use super::conversation::Conversation;
use super::dialect::Dialect;
use super::provider::Protocol;
use super::tools::Call;
use crate::json::items;

pub(super) use self::chat::THOUGHTS;

#[derive(Default)]
pub(super) struct Reply {
    pub text: String,
    /// Each with its id. A call whose arguments are no JSON object has null for them.
    pub calls: Vec<(String, Call)>,
    pub end: End,
    /// What goes back to the server in later requests. `None` sends the text alone.
    pub own_form: Option<Value>,
    /// Whether the server no longer takes the reasoning in it.
    pub is_stale: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum End {
    #[default]
    Whole,
    CutOff,
    /// The model, or a filter in front of it, refused the task.
    Declined,
}

impl Reply {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }
}

pub(super) fn request(model: &str, conversation: &Conversation, dialect: &Dialect) -> Value {
    let mut body = match dialect.protocol {
        Protocol::Chat => chat::request(conversation, dialect),
        Protocol::Responses => responses::request(conversation, dialect),
        Protocol::Messages => messages::request(conversation, dialect),
    };
    body["model"] = model.into();
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|name, value| !is_empty(value) && dialect.takes(name));
    }
    body
}

/// `None` if `body` is no reply of this API.
pub(super) fn reply(protocol: Protocol, body: &Value) -> Option<Reply> {
    match protocol {
        Protocol::Chat => chat::reply(body),
        Protocol::Responses => responses::reply(body),
        Protocol::Messages => messages::reply(body),
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// The text of those `parts` that are of this type.
fn text_of<'a>(parts: impl Iterator<Item = &'a Value>, kind: &str) -> String {
    let texts = parts.filter(|part| part["type"] == kind).filter_map(|part| part["text"].as_str());
    texts.collect::<Vec<_>>().join("\n")
}

/// Servers write arguments as an object or as its JSON, and none as `{}`, `""` or null.
fn call(name: &Value, arguments: &Value) -> Call {
    let arguments = match arguments {
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).unwrap_or(Value::Bool(false)),
        other => other.clone(),
    };
    let arguments = match arguments {
        Value::Null => json!({}),
        Value::Object(_) => arguments,
        _ => Value::Null,
    };
    Call { name: string(name), arguments }
}

fn cache_mark() -> Value {
    json!({"type": "ephemeral"})
}
