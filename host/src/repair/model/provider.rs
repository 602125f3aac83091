//! From a model's name and an endpoint to a protocol, a URL and the key that may go there.

use mendgate_engine::{Fault, Grants};

use crate::grants::check_ceiling;
use crate::repair::RepairContext;
use crate::repair::agent::endpoint::{Endpoint, Key, check_model_name, named_key};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    Chat,
    Responses,
    Messages,
}

pub(super) struct Provider {
    pub key_name: &'static str,
    /// Its own API: the only origin that gets its key without an explicit grant.
    origin: &'static str,
    prefix: &'static str,
    /// What its own API is asked by. Some of OpenAI's models take tools only by Responses.
    own: Protocol,
    /// What a server that imitates it is asked by.
    elsewhere: Protocol,
}

const OPENAI: Provider = Provider {
    key_name: "OPENAI_API_KEY",
    origin: "https://api.openai.com",
    prefix: "openai::",
    own: Protocol::Responses,
    elsewhere: Protocol::Chat,
};
const ANTHROPIC: Provider = Provider {
    key_name: "ANTHROPIC_API_KEY",
    origin: "https://api.anthropic.com",
    prefix: "anthropic::",
    own: Protocol::Messages,
    elsewhere: Protocol::Messages,
};
pub(super) const PROVIDERS: [&Provider; 2] = [&OPENAI, &ANTHROPIC];

impl Protocol {
    const ALL: [Self; 3] = [Self::Chat, Self::Responses, Self::Messages];

    fn provider(self) -> &'static Provider {
        match self {
            Self::Chat | Self::Responses => &OPENAI,
            Self::Messages => &ANTHROPIC,
        }
    }

    fn route(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/messages",
        }
    }
}

/// Where a model is, and how to speak to it.
#[derive(Debug)]
pub(super) struct Address {
    /// The one to try first.
    pub protocol: Protocol,
    pub model: String,
    /// The URL without a protocol's route.
    pub base: Endpoint,
}

impl Address {
    fn new(name: &str, endpoint: Option<&str>) -> Result<Self, Fault> {
        let endpoint = endpoint.map(Endpoint::parse).transpose()?;
        let (origin, path) = endpoint.as_ref().map_or(("", ""), |at| (at.origin.as_str(), at.path.as_str()));
        let prefixed = PROVIDERS.into_iter().find_map(|one| Some((one, name.strip_prefix(one.prefix)?)));
        let routed = Protocol::ALL.into_iter().find(|one| path.ends_with(one.route()));
        let by_url =
            routed.map(Protocol::provider).or(PROVIDERS.into_iter().find(|one| one.origin == origin));
        let by_name = if name.starts_with("claude") { &ANTHROPIC } else { &OPENAI };
        let (provider, model) = prefixed.unwrap_or((by_url.unwrap_or(by_name), name));
        check_model_name(model)?;
        let mut base = endpoint.map_or_else(|| Endpoint::parse(provider.origin), Ok)?;
        let usual = if base.origin == provider.origin { provider.own } else { provider.elsewhere };
        let protocol = routed.filter(|one| one.provider().origin == provider.origin).unwrap_or(usual);
        if let Some(routed) = routed {
            base.path.truncate(base.path.len() - routed.route().len());
        } else if base.path.is_empty() || protocol == Protocol::Messages && !base.path.ends_with("/v1") {
            // Anthropic's base URLs are written without the version, and OpenAI's with it.
            base.path.push_str("/v1");
        }
        Ok(Self { protocol, model: model.to_owned(), base })
    }

    fn endpoint(&self, protocol: Protocol) -> Endpoint {
        let mut endpoint = self.base.clone();
        endpoint.path.push_str(protocol.route());
        endpoint
    }

    pub fn url(&self, protocol: Protocol) -> String {
        self.endpoint(protocol).to_string()
    }

    pub fn provider(&self) -> &'static Provider {
        self.protocol.provider()
    }

    pub fn is_providers_own(&self) -> bool {
        self.base.origin == self.provider().origin
    }
}

pub(super) fn resolve(name: &str, context: &RepairContext<'_>) -> Result<(Address, Option<Key>), Fault> {
    let contract = &context.task.contract;
    let address = Address::new(name, contract.repairer.endpoint.as_deref())?;
    address.endpoint(address.protocol).grants(context)?;
    let usual =
        Key::among(context.variables, address.provider().key_name).filter(|_| address.is_providers_own());
    let key = match usual {
        Some(key) => Some(key),
        // A key that was granted for one provider must not be sent to the other.
        None => named_key(context)?.filter(|key| {
            !(address.is_providers_own() && PROVIDERS.iter().any(|one| one.key_name == key.name))
        }),
    };
    let mut asked = Grants::default();
    asked.env.extend(key.iter().map(|key| key.name.clone()));
    check_ceiling(&asked, &context.ceilings, "/".as_ref())?;
    Ok((address, key))
}

#[cfg(test)]
mod tests {
    use super::Protocol::{Chat, Messages, Responses};
    use super::*;

    #[test]
    fn the_protocol_and_the_url_follow_from_the_name_and_the_endpoint() {
        for (name, endpoint, protocol, url, is_own) in [
            ("gpt-5", None, Responses, "https://api.openai.com/v1/responses", true),
            ("openai::claude-x", None, Responses, "https://api.openai.com/v1/responses", true),
            (
                "x",
                Some("https://api.openai.com/v1/chat/completions"),
                Chat,
                "https://api.openai.com/v1/chat/completions",
                true,
            ),
            (
                "claude-x",
                Some("http://h/openai/v1/responses"),
                Responses,
                "http://h/openai/v1/responses",
                false,
            ),
            ("x", Some("http://h/chat/completions"), Chat, "http://h/chat/completions", false),
            ("claude-x", None, Messages, "https://api.anthropic.com/v1/messages", true),
            (
                "x",
                Some("https://api.anthropic.com/"),
                Messages,
                "https://api.anthropic.com/v1/messages",
                true,
            ),
            ("x", Some("http://api.openai.com"), Chat, "http://api.openai.com/v1/chat/completions", false),
            (
                "x",
                Some("https://api.openai.com.example"),
                Chat,
                "https://api.openai.com.example/v1/chat/completions",
                false,
            ),
            ("anthropic/claude-x", Some("http://h/api/v1"), Chat, "http://h/api/v1/chat/completions", false),
            ("openai::claude-x", Some("http://h"), Chat, "http://h/v1/chat/completions", false),
            ("anthropic::x", Some("http://h/a"), Messages, "http://h/a/v1/messages", false),
            ("x", Some("http://h/v1/messages"), Messages, "http://h/v1/messages", false),
        ] {
            let address = Address::new(name, endpoint).unwrap();
            assert_eq!(
                (address.protocol, &*address.url(protocol), address.is_providers_own()),
                (protocol, url, is_own)
            );
        }
    }
}
