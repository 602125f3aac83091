//! One request to a model: its time limit, cancellation, retries and cost.

use std::pin::pin;
use std::time::{Duration, Instant};

use mendgate_engine::{Cost, Fault, Redactor, codes};
use serde_json::Value;

use super::conversation::Conversation;
use super::dialect::Dialect;
use super::failure::FailedRequest;
use super::provider::Protocol;
use super::wire::{self, Reply};
use super::{Model, usage};
use crate::http::{causes, client_for};
use crate::repair::agent::endpoint::fault_code;

const TRIES: u32 = 5;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// The longest wait before a retry. A server that asks for a longer one has hit a usage limit, which is
/// reported and not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_millis(50);
const QUOTED_CHARS: usize = 1000;
const ANTHROPIC_VERSION: &str = "2023-06-01";
const MOST_REPLY_BYTES: usize = 32 << 20;

/// Why there is no reply to act on.
pub(super) enum NoReply {
    Refused(FailedRequest),
    /// The attempt's time is over.
    OutOfTime,
    Cancelled,
    Failed(Fault),
}

pub(super) struct Client<'a> {
    model: &'a Model,
    /// A server's error may repeat the key. It is masked before the text is shortened, since half a key would
    /// not be recognised.
    redactor: Redactor,
    http: reqwest::Client,
    /// Always there until the client is dropped.
    runtime: Option<tokio::runtime::Runtime>,
    deadline: Instant,
    pub cost: Cost,
}

impl<'a> Client<'a> {
    pub fn new(model: &'a Model, time: Duration) -> Result<Self, Fault> {
        let cannot = |error: &dyn std::error::Error| {
            Fault::new(codes::REPAIRER_SETUP, format!("cannot start the model's client: {}", causes(error)))
        };
        let base = &model.address.base;
        let http = client_for(&base.origin, base.is_loopback())
            .user_agent(concat!("mendgate/", env!("CARGO_PKG_VERSION")))
            .timeout(REQUEST_TIMEOUT)
            // No connection is reused: the runtime is idle between requests, and would not notice that the
            // server had closed one.
            .pool_max_idle_per_host(0)
            .build()
            .map_err(|error| cannot(&error))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self {
            model,
            redactor: Redactor::new(model.key.iter().map(|key| key.value.clone())),
            http,
            runtime: Some(runtime.map_err(|error| cannot(&error))?),
            deadline: Instant::now() + time.min(Duration::from_secs(u32::MAX.into())),
            cost: Cost::default(),
        })
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn ask(&mut self, conversation: &Conversation, dialect: &mut Dialect) -> Result<Reply, NoReply> {
        let request = wire::request(&self.model.address.model, conversation, dialect).to_string();
        let mut tries = 0;
        loop {
            tries += 1;
            let answer = self.wait_for(send(self.post(dialect.protocol).body(request.clone())))?;
            let failed = match answer.and_then(|answer| self.read(answer, request.len(), dialect)) {
                Ok(reply) => return Ok(reply),
                Err(failed) => FailedRequest { tries, ..failed },
            };
            let wait = failed.retry_after.unwrap_or(FIRST_WAIT * 2u32.pow(tries - 1));
            if !failed.may_pass() || tries == TRIES || wait > LONGEST_WAIT.min(self.time_left()) {
                return Err(NoReply::Refused(failed));
            }
            self.wait_for(async { tokio::time::sleep(wait).await })?;
        }
    }

    fn post(&self, protocol: Protocol) -> reqwest::RequestBuilder {
        let mut post =
            self.http.post(self.model.address.url(protocol)).header("content-type", "application/json");
        if protocol == Protocol::Messages {
            post = post.header("anthropic-version", ANTHROPIC_VERSION);
        }
        match (&self.model.key, protocol) {
            (None, _) => post,
            (Some(key), Protocol::Messages) => post.header("x-api-key", &key.value),
            (Some(key), _) => post.bearer_auth(&key.value),
        }
    }

    fn read(&mut self, answer: String, sent: usize, dialect: &mut Dialect) -> Result<Reply, FailedRequest> {
        let body: Value = serde_json::from_str(&answer).unwrap_or_default();
        let reply = wire::reply(dialect.protocol, &body);
        // A reply that failed halfway is billed too.
        if reply.is_some() || body["usage"].is_object() {
            self.cost.add(usage::cost(
                dialect.protocol,
                &body["usage"],
                self.model.price,
                sent,
                answer.len(),
            ));
        }
        let reply =
            reply.ok_or_else(|| FailedRequest::passing(format!("its answer is no chat reply: {answer}")))?;
        dialect.note_reply(&body);
        Ok(reply)
    }

    fn wait_for<T: Send>(&self, work: impl Future<Output = T> + Send) -> Result<T, NoReply> {
        let (Some(runtime), cancel, deadline) = (&self.runtime, &self.model.cancel, self.deadline) else {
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

    pub fn fault(&self, failed: &FailedRequest, protocol: Protocol) -> Fault {
        let hint = match (failed.status, failed.retry_after) {
            (_, Some(wait)) if !wait.is_zero() => format!("it asks for a wait of {} s", wait.as_secs()),
            (Some(401 | 403), _) if self.model.key.is_none() => {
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
            self.model.address.url(protocol),
            if failed.tries > 1 { format!(" {} times", failed.tries) } else { String::new() },
            failed.status.map(|status| format!("HTTP {status}: ")).unwrap_or_default(),
            self.redactor.redact(failed.said.trim()).chars().take(QUOTED_CHARS).collect::<String>(),
        );
        let code = if failed.status == Some(429) { codes::USAGE_LIMIT } else { fault_code(&failed.said) };
        Fault::new(code, message)
    }
}

impl Drop for Client<'_> {
    /// Dropping a runtime waits for a name lookup that hangs, and panics inside another runtime.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}

/// The body of a successful answer.
async fn send(request: reqwest::RequestBuilder) -> Result<String, FailedRequest> {
    let broken = |error: reqwest::Error| FailedRequest::passing(causes(&error.without_url()));
    let mut response = request.send().await.map_err(broken)?;
    let mut body = Vec::new();
    while let Some(piece) = response.chunk().await.map_err(broken)? {
        body.extend_from_slice(&piece);
        if body.len() > MOST_REPLY_BYTES {
            return Err(FailedRequest::passing(format!("its answer is over {} MiB", MOST_REPLY_BYTES >> 20)));
        }
    }
    let body = String::from_utf8_lossy(&body).into_owned();
    match response.status() {
        status if status.is_success() => Ok(body),
        status => Err(FailedRequest::refused(status.as_u16(), response.headers(), body)),
    }
}
