//! A request that failed, and what the server's words say of the cause.

use std::time::Duration;

use reqwest::header::HeaderMap;

pub(super) struct FailedRequest {
    pub status: Option<u16>,
    pub said: String,
    pub retry_after: Option<Duration>,
    pub tries: u32,
}

impl FailedRequest {
    /// A failure with no status to blame, such as a broken connection.
    pub fn passing(said: String) -> Self {
        Self { status: None, said, retry_after: None, tries: 0 }
    }

    pub fn refused(status: u16, headers: &HeaderMap, said: String) -> Self {
        Self { status: Some(status), said, retry_after: retry_after(headers), tries: 0 }
    }

    /// Whether the same request may succeed later.
    pub fn may_pass(&self) -> bool {
        let is_lasting = self.is_too_long() || self.refuses_tools() || self.is_malformed_call();
        matches!(self.status, None | Some(408 | 409 | 429 | 500..))
            && !is_lasting
            && !self.says(&["insufficient quota"])
    }

    pub fn is_invalid(&self) -> bool {
        matches!(self.status, Some(400 | 422))
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self.status, Some(404 | 405))
    }

    pub fn is_too_long(&self) -> bool {
        let phrases = [
            "context length",
            "context size",
            "context window",
            "context limit",
            "is too long",
            "input length",
            "input token count",
            "token limit",
            "max tokens",
            "max completion tokens",
            "max output tokens",
        ];
        self.status == Some(413) || matches!(self.status, Some(400 | 422 | 500)) && self.says(&phrases)
    }

    pub fn refuses_tools(&self) -> bool {
        let phrases =
            ["support tool", "tools param", "tool choice", "tools is not", "tools are not", "param: tools"];
        matches!(self.status, Some(400 | 404 | 422 | 500 | 501)) && self.says(&phrases)
    }

    /// Groq, Ollama and llama.cpp answer with an error when the model writes a call that does not parse.
    pub fn is_malformed_call(&self) -> bool {
        matches!(self.status, Some(400 | 500))
            && self.says(&["tool use failed", "error parsing tool call", "failed to parse tool call"])
    }

    /// Whether it refuses earlier reasoning, as Anthropic does once a result before it has been cut.
    pub fn refuses_thoughts(&self) -> bool {
        let phrases = ["`thinking` block", "thinking block", "encrypted content", "items are not persisted"];
        matches!(self.status, Some(400 | 404)) && self.says(&phrases)
    }

    /// Whether the model, or the key, is for the other of OpenAI's two APIs.
    pub fn wants_another_api(&self) -> bool {
        let phrases = [
            "/responses",
            "responses api",
            "api.responses",
            "not a chat model",
            "chatcompletion operation",
            "unsupported api for model",
        ];
        matches!(self.status, Some(400..=404)) && self.says(&phrases)
    }

    pub fn wants_no_reasoning(&self) -> bool {
        self.is_invalid() && self.says(&["tools with reasoning effort"])
    }

    /// To name a field is not enough: a server may name one that is missing.
    pub fn refuses_field(&self, field: &str) -> bool {
        let phrases = [
            "unsupported",
            "not supported",
            "unknown",
            "unrecognized",
            "unexpected",
            "not permitted",
            "not allowed",
        ];
        self.is_invalid() && self.names(field) && self.says(&phrases)
    }

    pub fn names(&self, field: &str) -> bool {
        self.said.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == field)
    }

    fn says(&self, phrases: &[&str]) -> bool {
        let said = self.said.to_lowercase().replace('_', " ");
        phrases.iter().any(|phrase| said.contains(phrase))
    }
}

/// The wait that a server's headers ask for, whether in milliseconds, in seconds or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name: &str| header(name)?.parse::<f64>().ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::parse(header("retry-after")?).ok()?;
        Some(date.timestamp().duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let seconds =
        number("retry-after-ms").map(|ms| ms / 1000.0).or(number("retry-after")).or_else(until_date)?;
    Some(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_each_form() {
        let read = |name: &'static str, value: &str| {
            retry_after(&HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]))
        };
        assert_eq!(read("retry-after", "7"), Some(Duration::from_secs(7)));
        assert_eq!(read("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert_eq!(read("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"), Some(Duration::ZERO));
        assert!(read("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT") > Some(Duration::from_secs(86_400)));
        assert_eq!(read("retry-after", "1e400"), Some(Duration::MAX));
        assert_eq!(read("retry-after", "soon"), None);
    }
}
