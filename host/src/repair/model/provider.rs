//! From a model's name and an endpoint to a protocol, a URL and the key that may go there.

use mendgate_engine::{Fault, Grants};

use crate::grants::check_ceiling;
use crate::repair::RepairContext;
use crate::repair::agent::endpoint::{Endpoint, Key, check_model_name, named_key};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    OpenAi,
    Anthropic,
}

impl Protocol {
    pub const ALL: [Self; 2] = [Self::OpenAi, Self::Anthropic];

    pub fn key_name(self) -> &'static str {
        match self {
            Self::OpenAi => "OPENAI_API_KEY",
            Self::Anthropic => "ANTHROPIC_API_KEY",
        }
    }

    /// The provider's own API: the only origin that gets the provider's key without an explicit grant.
    fn origin(self) -> &'static str {
        match self {
            Self::OpenAi => "https://api.openai.com",
            Self::Anthropic => "https://api.anthropic.com",
        }
    }

    fn route(self) -> &'static str {
        match self {
            Self::OpenAi => "/chat/completions",
            Self::Anthropic => "/messages",
        }
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::OpenAi => "openai::",
            Self::Anthropic => "anthropic::",
        }
    }
}

/// Where a model is, and how to speak to it.
#[derive(Debug)]
pub(super) struct Address {
    pub protocol: Protocol,
    pub model: String,
    /// The whole URL of a request.
    pub endpoint: Endpoint,
}

impl Address {
    fn new(name: &str, endpoint: Option<&str>) -> Result<Self, Fault> {
        let endpoint = endpoint.map(Endpoint::parse).transpose()?;
        let prefixed =
            Protocol::ALL.into_iter().find_map(|one| Some((one, name.strip_prefix(one.prefix())?)));
        let by_url = Protocol::ALL.into_iter().find(|one| {
            endpoint.as_ref().is_some_and(|at| at.path.ends_with(one.route()) || at.origin == one.origin())
        });
        let by_name = if name.starts_with("claude") { Protocol::Anthropic } else { Protocol::OpenAi };
        let (protocol, model) = prefixed.unwrap_or((by_url.unwrap_or(by_name), name));
        check_model_name(model)?;
        let mut endpoint = endpoint.map_or_else(|| Endpoint::parse(protocol.origin()), Ok)?;
        if !endpoint.path.ends_with(protocol.route()) {
            // Anthropic's base URLs are written without the version, and OpenAI's with it.
            if endpoint.path.is_empty() || protocol == Protocol::Anthropic && !endpoint.path.ends_with("/v1")
            {
                endpoint.path.push_str("/v1");
            }
            endpoint.path.push_str(protocol.route());
        }
        Ok(Self { protocol, model: model.to_owned(), endpoint })
    }

    pub fn is_providers_own(&self) -> bool {
        self.endpoint.origin == self.protocol.origin()
    }
}

pub(super) fn resolve(name: &str, context: &RepairContext<'_>) -> Result<(Address, Option<Key>), Fault> {
    let contract = &context.task.contract;
    let address = Address::new(name, contract.repairer.endpoint.as_deref())?;
    address.endpoint.grants(context)?;
    let usual = Key::from_env(address.protocol.key_name()).filter(|_| address.is_providers_own());
    let key = match usual {
        Some(key) => Some(key),
        // A key that was granted for one provider must not be sent to the other.
        None => named_key(contract)?.filter(|key| {
            !(address.is_providers_own() && Protocol::ALL.iter().any(|one| one.key_name() == key.name))
        }),
    };
    let mut asked = Grants::default();
    asked.env.extend(key.iter().map(|key| key.name.clone()));
    check_ceiling(&asked, &context.ceilings, "/".as_ref())?;
    Ok((address, key))
}

#[cfg(test)]
mod tests {
    use super::Protocol::{Anthropic, OpenAi};
    use super::*;

    #[test]
    fn the_protocol_and_the_url_follow_from_the_name_and_the_endpoint() {
        for (name, endpoint, protocol, url, is_own) in [
            ("gpt-5", None, OpenAi, "https://api.openai.com/v1/chat/completions", true),
            ("claude-x", None, Anthropic, "https://api.anthropic.com/v1/messages", true),
            (
                "x",
                Some("https://api.anthropic.com/"),
                Anthropic,
                "https://api.anthropic.com/v1/messages",
                true,
            ),
            ("x", Some("http://api.openai.com"), OpenAi, "http://api.openai.com/v1/chat/completions", false),
            (
                "x",
                Some("https://api.openai.com.example"),
                OpenAi,
                "https://api.openai.com.example/v1/chat/completions",
                false,
            ),
            (
                "anthropic/claude-x",
                Some("http://h/api/v1"),
                OpenAi,
                "http://h/api/v1/chat/completions",
                false,
            ),
            ("openai::claude-x", Some("http://h"), OpenAi, "http://h/v1/chat/completions", false),
            ("anthropic::x", Some("http://h/a"), Anthropic, "http://h/a/v1/messages", false),
            ("x", Some("http://h/v1/messages"), Anthropic, "http://h/v1/messages", false),
        ] {
            let address = Address::new(name, endpoint).unwrap();
            assert_eq!(
                (address.protocol, &*address.endpoint.to_string(), address.is_providers_own()),
                (protocol, url, is_own)
            );
        }
    }
}
