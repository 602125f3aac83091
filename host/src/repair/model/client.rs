//! One request to a model, through genai: its time limit, cancellation and retries.

use std::pin::pin;
use std::time::{Duration, Instant};

use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatResponse};
use genai::resolver::AuthData;
use genai::{ModelIden, ServiceTarget, webc};
use mendgate_engine::{Cancel, Cost, Fault, Redactor, codes};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::provider::{Address, Protocol};
use crate::http::{causes, client_for};
use crate::repair::agent::endpoint::{Key, fault_code};

const TRIES: u32 = 5;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// The longest wait before a retry. A server that asks for a longer one has hit a usage limit, which is
/// reported and not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_millis(50);
const QUOTED_CHARS: usize = 1000;
const ANTHROPIC_VERSION: &str = "2023-06-01";

/// Why there is no reply to act on.
pub(super) enum NoReply {
    /// The model wrote a tool call that does not parse.
    Malformed {
        cut_off: bool,
    },
    /// The conversation does not fit the model's context.
    TooLong(Fault),
    /// The server takes no tools.
    NoTools(Fault),
    /// The attempt's time is over.
    OutOfTime,
    Cancelled,
    Failed(Fault),
}

pub(super) struct Client<'a> {
    address: &'a Address,
    target: ServiceTarget,
    has_key: bool,
    /// A server's error may repeat the key. It is masked before the text is shortened, since half a key would
    /// not be recognised.
    redactor: Redactor,
    genai: genai::Client,
    /// Always there until the client is dropped.
    runtime: Option<tokio::runtime::Runtime>,
    cancel: &'a Cancel,
    deadline: Instant,
    pub cost: Cost,
}

impl<'a> Client<'a> {
    pub fn new(
        address: &'a Address,
        key: Option<&Key>,
        cancel: &'a Cancel,
        time: Duration,
    ) -> Result<Self, Fault> {
        let cannot = |error: &dyn std::error::Error| {
            Fault::new(codes::REPAIRER_SETUP, format!("cannot start the model's client: {}", causes(error)))
        };
        let http = client_for(&address.endpoint.origin, address.endpoint.is_loopback())
            .timeout(REQUEST_TIMEOUT)
            // No connection is reused: the runtime is idle between requests, and would not notice that the
            // server had closed one.
            .pool_max_idle_per_host(0)
            .build()
            .map_err(|error| cannot(&error))?;
        let key = key.map(|key| key.value.as_str());
        let (adapter, headers) = match address.protocol {
            Protocol::OpenAi => (
                AdapterKind::OpenAI,
                Vec::from_iter(key.map(|key| ("authorization", format!("Bearer {key}")))),
            ),
            Protocol::Anthropic => {
                let headers = key.map(|key| ("x-api-key", key)).into_iter();
                let headers = headers.chain([("anthropic-version", ANTHROPIC_VERSION)]);
                (AdapterKind::Anthropic, headers.map(|(name, value)| (name, value.to_owned())).collect())
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self {
            address,
            target: ServiceTarget {
                endpoint: genai::resolver::Endpoint::from_owned(format!("{}/", address.endpoint.origin)),
                // So that genai looks for no key itself, and sends no header where there is none.
                auth: AuthData::RequestOverride {
                    url: address.endpoint.to_string(),
                    headers: headers.into(),
                },
                model: ModelIden::new(adapter, address.model.as_str()),
            },
            has_key: key.is_some(),
            redactor: Redactor::new(key.map(str::to_owned)),
            genai: genai::Client::builder().with_reqwest(http).build().map_err(|error| cannot(&error))?,
            runtime: Some(runtime.map_err(|error| cannot(&error))?),
            cancel,
            deadline: Instant::now() + time.min(Duration::from_secs(u32::MAX.into())),
            cost: Cost::default(),
        })
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn ask(&mut self, chat: &ChatRequest, max_tokens: Option<u32>) -> Result<ChatResponse, NoReply> {
        let mut options =
            ChatOptions::default().with_capture_raw_body(true).with_normalize_reasoning_content(true);
        options.max_tokens = max_tokens;
        let mut tries = 0;
        loop {
            tries += 1;
            let call = self.genai.exec_chat(self.target.clone(), chat.clone(), Some(&options));
            let failed = match self.wait_for(call)? {
                Ok(mut response) => {
                    let body = response.captured_raw_body.take().unwrap_or_default();
                    if is_reply(&body) {
                        self.cost.add(cost_of(&body));
                        return Ok(response);
                    }
                    FailedRequest::passing(format!("its answer is no chat reply: {body}"))
                }
                Err(genai::Error::ChatResponseGeneration { response_body: body, .. }) if is_reply(&body) => {
                    self.cost.add(cost_of(&body));
                    return Err(NoReply::Malformed {
                        cut_off: body["choices"][0]["finish_reason"] == "length",
                    });
                }
                Err(error) => FailedRequest::of(error),
            };
            let wait = failed.retry_after.unwrap_or(FIRST_WAIT * 2u32.pow(tries - 1));
            let is_lasting = failed.is_too_long() || failed.refuses_tools() || !failed.may_pass();
            if is_lasting || tries == TRIES || wait > LONGEST_WAIT.min(self.time_left()) {
                return Err(self.give_up(&failed, tries));
            }
            self.wait_for(async { tokio::time::sleep(wait).await })?;
        }
    }

    fn wait_for<T: Send>(&self, work: impl Future<Output = T> + Send) -> Result<T, NoReply> {
        let (Some(runtime), cancel, deadline) = (&self.runtime, self.cancel, self.deadline) else {
            return Err(NoReply::Cancelled);
        };
        let watched = async move {
            let mut work = pin!(work);
            while !cancel.is_cancelled() {
                if Instant::now() >= deadline {
                    return Err(NoReply::OutOfTime);
                }
                if let Ok(done) = tokio::time::timeout(POLL, &mut work).await {
                    return Ok(done);
                }
            }
            Err(NoReply::Cancelled)
        };
        // A host may call from inside a runtime of its own, where another cannot be entered.
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, || runtime.block_on(watched));
            let thread = thread.map_err(|error| NoReply::Failed(Fault::new(codes::THREAD, error)))?;
            thread.join().unwrap_or_else(|_| {
                Err(NoReply::Failed(Fault::new(codes::PANIC, "the model's client panicked")))
            })
        })
    }

    fn give_up(&self, failed: &FailedRequest, tries: u32) -> NoReply {
        let hint = match (failed.status, failed.retry_after) {
            (_, Some(wait)) if !wait.is_zero() => format!("it asks for a wait of {} s", wait.as_secs()),
            (Some(401 | 403), _) if !self.has_key => {
                "no key was sent; one must be set, and named with `--repairer-env NAME` when the run begins"
                    .to_owned()
            }
            (Some(401 | 403), _) => "check the key".to_owned(),
            (Some(300..=399), _) => {
                "a redirect is not followed; name the final URL with `--endpoint`".to_owned()
            }
            (Some(404), _) => "check `--model` and `--endpoint`".to_owned(),
            _ if failed.is_too_long() => "give the model a larger context".to_owned(),
            _ => "check the server".to_owned(),
        };
        let message = format!(
            "the model at {} failed{}: {}{}\nhint: {hint}; `mendgate resume` goes on from here",
            self.address.endpoint,
            if tries > 1 { format!(" {tries} times") } else { String::new() },
            failed.status.map(|status| format!("HTTP {status}: ")).unwrap_or_default(),
            self.redactor.redact(failed.said.trim()).chars().take(QUOTED_CHARS).collect::<String>(),
        );
        let code = if failed.status == Some(429) { codes::USAGE_LIMIT } else { fault_code(&failed.said) };
        let fault = Fault::new(code, message);
        match (failed.is_too_long(), failed.refuses_tools()) {
            (true, _) => NoReply::TooLong(fault),
            (_, true) => NoReply::NoTools(fault),
            _ => NoReply::Failed(fault),
        }
    }
}

impl Drop for Client<'_> {
    /// Dropping a runtime waits for a name lookup that hangs, and panics inside another runtime.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}

/// A request that failed.
struct FailedRequest {
    status: Option<u16>,
    said: String,
    retry_after: Option<Duration>,
}

impl FailedRequest {
    fn passing(said: String) -> Self {
        Self { status: None, said, retry_after: None }
    }

    /// Takes the status and the server's words from `error`, whose own message would quote the whole request.
    fn of(error: genai::Error) -> Self {
        Self::passing(match error {
            genai::Error::WebModelCall { webc_error, .. } => match webc_error {
                webc::Error::ResponseFailedStatus { status, body, headers } => {
                    return Self {
                        status: Some(status.as_u16()),
                        said: body,
                        retry_after: retry_after(&headers),
                    };
                }
                webc::Error::Reqwest(error) => causes(&error.without_url()),
                other => other.to_string(),
            },
            genai::Error::ChatResponseGeneration { response_body, .. } => {
                format!("its answer is no chat reply: {response_body}")
            }
            other => other.to_string(),
        })
    }

    fn says(&self, phrases: &[&str]) -> bool {
        let said = self.said.to_lowercase().replace('_', " ");
        phrases.iter().any(|phrase| said.contains(phrase))
    }

    fn may_pass(&self) -> bool {
        matches!(self.status, None | Some(408 | 409 | 429 | 500..)) && !self.says(&["insufficient quota"])
    }

    fn is_too_long(&self) -> bool {
        let phrases = [
            "context length",
            "context size",
            "context window",
            "context limit",
            "is too long",
            "max tokens",
        ];
        self.status == Some(413) || matches!(self.status, Some(400 | 422 | 500)) && self.says(&phrases)
    }

    fn refuses_tools(&self) -> bool {
        let phrases =
            ["support tool", "tools param", "tool choice", "tools is not", "tools are not", "param: tools"];
        matches!(self.status, Some(400 | 404 | 422 | 500 | 501)) && self.says(&phrases)
    }
}

fn is_reply(body: &Value) -> bool {
    body["choices"][0]["message"].is_object() || body["content"].is_array()
}

/// The usage is read from the raw body, because a reply that genai cannot parse is billed too. Routers also
/// give a price in dollars there.
fn cost_of(body: &Value) -> Cost {
    let (usage, sum) = (&body["usage"], |usage: &Value, names: &[&str]| {
        names.iter().filter_map(|name| usage[name].as_u64()).fold(0, u64::saturating_add)
    });
    let anthropic =
        ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let openai = sum(usage, &["prompt_tokens", "completion_tokens"]);
    Cost::new(openai.max(sum(usage, &anthropic)), usage["cost"].as_f64())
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
        assert!(read("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT") > Some(LONGEST_WAIT));
        assert_eq!(read("retry-after", "1e400"), Some(Duration::MAX));
        assert_eq!(read("retry-after", "soon"), None);
    }
}
