//! What an agent tells of its turn: its words, its tool calls, its plan and its cost.

use std::collections::VecDeque;

use mendgate_engine::Cost;
use serde_json::Value;

use crate::exec::Tail;
use crate::json::items;

/// The most lines of progress in one turn.
pub(super) const MOST_SHOWN: usize = 1000;
/// How many unfinished tool calls are remembered.
const MOST_OPEN_CALLS: usize = 32;

/// What is known of a tool call. Each update names only the fields that change.
#[derive(Clone, Default)]
pub(super) struct ToolCall {
    id: String,
    pub title: String,
    pub kind: String,
    pub paths: Vec<String>,
    is_shown: bool,
}

#[derive(Default)]
pub(super) struct Turn {
    /// What it said to the user.
    pub words: Tail,
    last_words: String,
    open_calls: VecDeque<ToolCall>,
    /// The entry of its plan that was shown last.
    step: String,
    shown: usize,
    tokens: Option<u64>,
    /// The most tokens that its context held.
    context: u64,
    usd: Option<f64>,
    other_cost: Option<String>,
}

impl Turn {
    /// Updates of a kind that is not known here are passed over, since the protocol gains new ones.
    pub fn update(&mut self, update: &Value, show: &dyn Fn(&str)) {
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" => {
                if let Some(text) = update["content"]["text"].as_str() {
                    self.words.push(text.as_bytes());
                    self.last_words = text.to_owned();
                }
            }
            "tool_call" => {
                self.words.push(b"\n");
                self.last_words.clear();
                self.follow_call(update, show);
            }
            "tool_call_update" => self.follow_call(update, show),
            "plan" => self.follow_plan(&update["entries"], show),
            "usage_update" => self.follow_usage(update),
            _ => {}
        }
    }

    /// The call that `update` is about, with the update's fields in it.
    pub fn call_with(&self, update: &Value) -> ToolCall {
        let known = self.open_calls.iter().find(|call| update["toolCallId"] == call.id);
        let mut call = known.cloned().unwrap_or_default();
        for (field, key) in
            [(&mut call.id, "toolCallId"), (&mut call.title, "title"), (&mut call.kind, "kind")]
        {
            if let Some(text) = update[key].as_str() {
                text.clone_into(field);
            }
        }
        if let Some(locations) = update["locations"].as_array() {
            call.paths =
                locations.iter().filter_map(|place| Some(place["path"].as_str()?.to_owned())).collect();
        }
        call
    }

    /// A call is shown once it runs: while it is pending, its title may be no more than the tool's name.
    fn follow_call(&mut self, update: &Value, show: &dyn Fn(&str)) {
        let mut call = self.call_with(update);
        self.open_calls.retain(|open| open.id != call.id);
        match update["status"].as_str() {
            Some("failed") => self.say(&format!("failed: {}", call.title), show),
            Some("completed") => self.show_call(&mut call, show),
            status => {
                if status == Some("in_progress") {
                    self.show_call(&mut call, show);
                }
                self.open_calls.push_front(call);
                self.open_calls.truncate(MOST_OPEN_CALLS);
            }
        }
    }

    /// Notes that the call of `update` was allowed, and so runs now. Not every agent says so itself.
    pub fn start_call(&mut self, update: &Value, show: &dyn Fn(&str)) {
        let mut update = update.as_object().cloned().unwrap_or_default();
        update.insert("status".to_owned(), "in_progress".into());
        self.follow_call(&update.into(), show);
    }

    fn show_call(&mut self, call: &mut ToolCall, show: &dyn Fn(&str)) {
        if !std::mem::replace(&mut call.is_shown, true) {
            let kind = if ["", "other"].contains(&call.kind.as_str()) { "tool" } else { &call.kind };
            self.say(&format!("{kind}: {}", call.title), show);
        }
    }

    /// The whole plan comes with each change, so only the step at hand is shown.
    fn follow_plan(&mut self, entries: &Value, show: &dyn Fn(&str)) {
        let first = |status: &str| items(entries).zip(1..).find(|(entry, _)| entry["status"] == status);
        let Some((entry, number)) = first("in_progress").or_else(|| first("pending")) else { return };
        let (content, count) = (entry["content"].as_str().unwrap_or_default(), items(entries).count());
        if content != self.step {
            content.clone_into(&mut self.step);
            self.say(&format!("plan, step {number} of {count}: {content}"), show);
        }
    }

    fn follow_usage(&mut self, update: &Value) {
        self.context = self.context.max(update["used"].as_u64().unwrap_or(0));
        let Some(amount) = update["cost"]["amount"].as_f64().filter(|amount| *amount >= 0.0) else { return };
        // Each is the total of the session so far.
        match update["cost"]["currency"].as_str().unwrap_or_default() {
            unit if unit.eq_ignore_ascii_case("USD") => self.usd = Some(amount.max(self.usd.unwrap_or(0.0))),
            unit => self.other_cost = Some(format!("{amount} {unit}")),
        }
    }

    /// Takes the `usage` of the answer to the prompt. The protocol has not settled it, and agents send it already.
    pub fn count(&mut self, usage: &Value) {
        self.tokens = usage["totalTokens"].as_u64();
    }

    /// Without a count of tokens, it has used at least those that its context held.
    pub fn cost(&self) -> Cost {
        Cost::new(self.tokens.unwrap_or(self.context), self.usd)
    }

    pub fn uncounted_cost(&self) -> Option<String> {
        self.other_cost
            .as_ref()
            .map(|cost| format!("It reports a cost of {cost}, which is not counted as dollars."))
    }

    /// The last piece of its words, if no tool call followed.
    pub fn last_words(&self) -> &str {
        &self.last_words
    }

    pub fn say(&mut self, line: &str, show: &dyn Fn(&str)) {
        self.shown += 1;
        match self.shown {
            ..MOST_SHOWN => show(line),
            MOST_SHOWN => show("it goes on; no more is shown"),
            _ => {}
        }
    }
}
