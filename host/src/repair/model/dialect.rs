//! What a server takes, as far as its replies and refusals have shown. A model's name says little of that: any model
//! may stand behind any name.

use serde_json::Value;

use super::failure::FailedRequest;
use super::provider::{Address, Protocol};
use super::wire::THOUGHTS;

const REPLY_TOKENS: u32 = 8192;
const MOST_REPLY_TOKENS: u32 = 32_000;
const FEWEST_REPLY_TOKENS: u32 = 1024;
/// Fields that a request can do without.
const HINTS: [&str; 3] = ["prompt_cache_key", "cache_control", "include"];

pub(super) struct Dialect {
    pub protocol: Protocol,
    /// The limit on a reply's length.
    pub reply_tokens: Option<u32>,
    /// The server takes tools only with reasoning switched off.
    pub must_not_reason: bool,
    pub has_reasoning_content: bool,
    /// It reports dollars, as OpenRouter does, which caches for Anthropic's models only when asked to.
    pub is_router: bool,
    refused: Vec<&'static str>,
    search: Search,
}

/// How far the search for the server's API has come.
#[derive(Clone, Copy)]
enum Search {
    Open,
    /// A second is being tried, after this one was refused.
    Left(Protocol),
    Settled,
}

impl Dialect {
    pub fn new(address: &Address) -> Self {
        Self {
            protocol: address.protocol,
            // Anthropic requires a limit. Other servers than OpenAI's get one since a local model that repeats itself
            // would otherwise fill its context.
            reply_tokens: match (address.is_providers_own(), address.protocol) {
                (false, _) => Some(REPLY_TOKENS),
                (true, Protocol::Messages) => Some(MOST_REPLY_TOKENS),
                (true, _) => None,
            },
            must_not_reason: false,
            has_reasoning_content: false,
            is_router: false,
            refused: Vec::new(),
            search: Search::Open,
        }
    }

    pub fn takes(&self, field: &str) -> bool {
        !self.refused.contains(&field)
    }

    pub fn note_reply(&mut self, body: &Value) {
        self.search = Search::Settled;
        self.has_reasoning_content |= body["choices"][0]["message"]["reasoning_content"].is_string();
        self.is_router |= body["usage"]["cost"].is_number();
    }

    /// Changes what `failed` objects to by name. False if it names nothing that is left to change.
    pub fn adapt(&mut self, failed: &FailedRequest, address: &Address) -> bool {
        if self.change_api(failed, address) {
            return true;
        }
        let is_chat = self.protocol == Protocol::Chat;
        if is_chat && failed.wants_no_reasoning() && !self.must_not_reason {
            self.must_not_reason = true;
            return true;
        }
        let renamed = (is_chat && failed.names("max_completion_tokens")).then_some("max_tokens");
        let optional = HINTS.into_iter().chain(THOUGHTS).chain(renamed);
        self.refuse(optional.filter(|field| failed.refuses_field(field)))
    }

    /// For a refusal that names nothing, as some servers' are. False if the hints are left out already.
    pub fn drop_hints(&mut self) -> bool {
        self.refuse(HINTS.into_iter())
    }

    /// Halves the limit on a reply, or gives false if it cannot.
    pub fn shorten_replies(&mut self) -> bool {
        let tokens = self.reply_tokens.as_mut().filter(|tokens| **tokens > FEWEST_REPLY_TOKENS);
        tokens.map(|tokens| *tokens /= 2).is_some()
    }

    pub fn lengthen_replies(&mut self) {
        self.reply_tokens = self.reply_tokens.map(|tokens| MOST_REPLY_TOKENS.min(tokens * 2));
    }

    fn refuse(&mut self, fields: impl Iterator<Item = &'static str>) -> bool {
        let new: Vec<_> = fields.filter(|field| self.takes(field)).collect();
        self.refused.extend(&new);
        !new.is_empty()
    }

    /// If the second API is not there, the first is asked again: its refusal has the remedy, or is the one to show.
    fn change_api(&mut self, failed: &FailedRequest, address: &Address) -> bool {
        let here = self.protocol;
        let (protocol, search) = match (self.search, here) {
            (Search::Left(first), _) if failed.is_not_found() => (first, Search::Settled),
            (Search::Open, Protocol::Chat) if failed.wants_another_api() => {
                (Protocol::Responses, Search::Left(here))
            }
            (Search::Open, Protocol::Responses) if failed.wants_another_api() => {
                (Protocol::Chat, Search::Left(here))
            }
            // A gateway may serve Anthropic's models by Chat Completions alone.
            (Search::Open, Protocol::Messages) if failed.is_not_found() && !address.is_providers_own() => {
                (Protocol::Chat, Search::Left(here))
            }
            _ => return false,
        };
        (self.protocol, self.search) = (protocol, search);
        true
    }
}
