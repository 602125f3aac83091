//! A client of the Agent Client Protocol, version 1, that has an agent take one turn.
//!
//! It does no I/O and reads no clock: the sandbox hands it the agent's output and the time, and writes what it has to
//! say. It offers the agent no files and no terminal, so every tool runs in the agent's own process tree.

mod lines;
mod permission;
mod trouble;
mod turn;

use std::path::{Path, PathBuf};
use std::time::Duration;

use mendgate_engine::Cost;
use mendgate_sandbox::{Dialogue, Moment, Stream};
use serde::Deserialize;
use serde_json::{Value, json};

use self::lines::Lines;
pub(super) use self::trouble::Trouble;
use self::turn::Turn;
use crate::exec::{Conversation, Tail};
use crate::json::items;

const VERSION: u64 = 1;
/// How long an agent may take over each request before the prompt, or leave its input unread.
const PATIENCE: Duration = Duration::from_secs(120);
/// How long it gets to end its turn after `session/cancel`.
const CANCEL_GRACE: Duration = Duration::from_secs(3);
/// How long it gets to exit once its input is closed.
const EXIT_GRACE: Duration = Duration::from_secs(2);
/// How much may wait to be sent, besides the prompt.
const MOST_UNSENT_BYTES: usize = 4 << 20;
const METHOD_NOT_FOUND: i64 = -32601;
const AUTHENTICATION_REQUIRED: i64 = -32000;

/// The key `acp` of a preset.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct AcpSettings {
    /// The id of a way to sign in, for an agent that wants `authenticate` although it has its key.
    authenticate: Option<String>,
    /// How the last thing that it says begins, if that is its API's error and not the model's answer.
    error_prefix: Option<String>,
}

/// What a [`Client`] is to do.
pub(super) struct Orders<'a> {
    pub settings: &'a AcpSettings,
    /// The model to choose among those that the agent offers.
    pub model: Option<&'a str>,
    pub is_sandboxed: bool,
    /// Names the limit that a turn which has cost this much has passed.
    pub passed_limit: &'a dyn Fn(Cost) -> Option<&'static str>,
    /// Takes a line of progress, with no secret masked yet.
    pub show: &'a dyn Fn(&str),
}

/// The requests of this client, in their order. Each is sent once at most, so its number is its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Request {
    Initialize,
    Authenticate,
    NewSession,
    ChooseModel,
    Prompt,
}

impl Request {
    fn method(self) -> &'static str {
        match self {
            Self::Initialize => "initialize",
            Self::Authenticate => "authenticate",
            Self::NewSession => "session/new",
            Self::ChooseModel => "session/set_config_option",
            Self::Prompt => "session/prompt",
        }
    }
}

enum State {
    Awaiting(Request),
    /// `session/cancel` was sent, and the answer to the prompt is awaited.
    Cancelling,
    /// The turn is over, and the agent's input is closed.
    Leaving,
    Broken(Trouble),
}

/// What came of a conversation.
pub(super) struct Ending {
    pub cost: Cost,
    /// Why the agent could not take its turn.
    pub trouble: Option<Trouble>,
    pub remarks: Vec<String>,
}

pub(super) struct Client<'a> {
    orders: Orders<'a>,
    state: State,
    /// When `state` began.
    since: Duration,
    now: Moment,
    folder: PathBuf,
    prompt: String,
    session: Value,
    /// The names of the agent's ways to sign in.
    sign_ins: Vec<String>,
    lines: Lines,
    unsent: Vec<u8>,
    most_unsent: usize,
    turn: Turn,
    errors: Tail,
    remarks: Vec<String>,
}

impl<'a> Client<'a> {
    pub fn new(orders: Orders<'a>) -> Self {
        Self {
            orders,
            state: State::Awaiting(Request::Initialize),
            since: Duration::ZERO,
            now: Moment::default(),
            folder: PathBuf::new(),
            prompt: String::new(),
            session: Value::Null,
            sign_ins: Vec::new(),
            lines: Lines::default(),
            unsent: Vec::new(),
            most_unsent: MOST_UNSENT_BYTES,
            turn: Turn::default(),
            errors: Tail::default(),
            remarks: Vec::new(),
        }
    }

    /// Called once the agent's process has ended.
    pub fn end(mut self) -> Ending {
        let trouble = match self.state {
            State::Awaiting(request) => Some(Trouble::Ended { request, junk: self.lines.first_junk }),
            State::Broken(trouble) => Some(trouble),
            State::Cancelling | State::Leaving => None,
        };
        self.remarks.extend(self.turn.uncounted_cost());
        Ending { cost: self.turn.cost(), trouble, remarks: self.remarks }
    }

    fn enter(&mut self, state: State) {
        (self.state, self.since) = (state, self.now.elapsed);
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.unsent.extend(format!("{message}\n").bytes());
    }

    fn ask(&mut self, request: Request, params: Value) {
        self.send(json!({"id": request as u64, "method": request.method(), "params": params}));
        self.most_unsent = self.unsent.len() + MOST_UNSENT_BYTES;
        self.enter(State::Awaiting(request));
    }

    fn take(&mut self, message: &Value) -> Result<(), Trouble> {
        let awaited = match self.state {
            State::Awaiting(request) => Some(request),
            State::Cancelling => Some(Request::Prompt),
            State::Leaving | State::Broken(_) => None,
        };
        match (message["method"].as_str(), message.get("id"), awaited) {
            (Some(method), Some(id), Some(_)) => self.answer(id, method, &message["params"]),
            (Some("session/update"), None, _) => self.follow(&message["params"]),
            // An error with a null id says that the request could not be read.
            (None, Some(id), Some(request)) if *id == request as u64 || id.is_null() => {
                return match message.get("error").filter(|error| !error.is_null()) {
                    Some(error) => self.take_error(request, error),
                    None => self.take_result(request, &message["result"]),
                };
            }
            _ => {}
        }
        Ok(())
    }

    fn follow(&mut self, params: &Value) {
        // What comes before the prompt is a greeting, and another session is that of an agent's own helper.
        let has_begun =
            matches!(self.state, State::Awaiting(Request::Prompt) | State::Cancelling | State::Leaving);
        if has_begun && params["sessionId"] == self.session {
            self.turn.update(&params["update"], self.orders.show);
        }
    }

    fn answer(&mut self, id: &Value, method: &str, params: &Value) {
        if method != "session/request_permission" {
            let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
            return self.send(json!({"id": id, "error": error}));
        }
        let call = self.turn.call_with(&params["toolCall"]);
        let is_allowed = self.orders.is_sandboxed || permission::stays_in(&call, &self.folder);
        let is_cancelled = matches!(self.state, State::Cancelling);
        let option = permission::option(&params["options"], is_allowed).filter(|_| !is_cancelled);
        if !is_allowed {
            self.turn.say(&format!("refused, since there is no sandbox: {}", call.title), self.orders.show);
        } else if option.is_some() {
            self.turn.start_call(&params["toolCall"], self.orders.show);
        }
        let outcome = match option {
            Some(option) => json!({"outcome": "selected", "optionId": option}),
            None => json!({"outcome": "cancelled"}),
        };
        self.send(json!({"id": id, "result": {"outcome": outcome}}));
    }

    fn take_error(&mut self, request: Request, error: &Value) -> Result<(), Trouble> {
        if matches!(self.state, State::Cancelling) {
            // It should have answered `cancelled`, but it has stopped as it was told.
            self.enter(State::Leaving);
            return Ok(());
        }
        let said = trouble::in_words(error);
        Err(match error["code"].as_i64() {
            Some(AUTHENTICATION_REQUIRED) => Trouble::SignIn { said, ways: self.sign_ins.clone() },
            Some(METHOD_NOT_FOUND) if request == Request::Initialize => Trouble::NotAcp(said),
            _ => Trouble::Refused { request, said },
        })
    }

    fn take_result(&mut self, request: Request, result: &Value) -> Result<(), Trouble> {
        let lacks = |field| Trouble::NotAcp(format!("its answer to `{}` has no `{field}`", request.method()));
        match request {
            Request::Initialize => {
                let version = result.get("protocolVersion").ok_or_else(|| lacks("protocolVersion"))?;
                if *version != VERSION {
                    return Err(Trouble::Version(version.to_string()));
                }
                let ways = items(&result["authMethods"]);
                self.sign_ins = ways.filter_map(|way| Some(way["id"].as_str()?.to_owned())).collect();
                match &self.orders.settings.authenticate {
                    Some(way) => self.ask(Request::Authenticate, json!({"methodId": way})),
                    None => self.open_session(),
                }
            }
            Request::Authenticate => self.open_session(),
            Request::NewSession => {
                self.session = result["sessionId"].as_str().ok_or_else(|| lacks("sessionId"))?.into();
                match self.orders.model {
                    Some(model) => self.choose_model(model, &result["configOptions"])?,
                    None => self.send_prompt(),
                }
            }
            Request::ChooseModel => self.send_prompt(),
            Request::Prompt => {
                self.turn.count(&result["usage"]);
                self.end_turn(result["stopReason"].as_str().ok_or_else(|| lacks("stopReason"))?)?;
            }
        }
        Ok(())
    }

    fn open_session(&mut self) {
        self.ask(Request::NewSession, json!({"cwd": self.folder.to_string_lossy(), "mcpServers": []}));
    }

    /// An agent that does not offer `model` is stopped, since it would send the project to another.
    fn choose_model(&mut self, model: &str, settings: &Value) -> Result<(), Trouble> {
        let setting = items(settings).find(|setting| setting["category"] == "model").unwrap_or(&Value::Null);
        let ungrouped = items(&setting["options"]).flat_map(|entry| items(&entry["options"]).chain([entry]));
        let offered: Vec<&str> = ungrouped.filter_map(|option| option["value"].as_str()).collect();
        let with_provider: Vec<_> = offered
            .iter()
            .filter(|value| value.split_once('/').is_some_and(|(_, name)| name == model))
            .collect();
        let value = match with_provider.as_slice() {
            _ if offered.contains(&model) => model,
            [only] => only,
            _ => {
                let offered = offered.into_iter().map(str::to_owned).collect();
                return Err(Trouble::NoSuchModel { model: model.to_owned(), offered });
            }
        };
        self.ask(
            Request::ChooseModel,
            json!({"sessionId": self.session, "configId": setting["id"], "value": value}),
        );
        Ok(())
    }

    fn send_prompt(&mut self) {
        let prompt = [json!({"type": "text", "text": self.prompt})];
        self.ask(Request::Prompt, json!({"sessionId": self.session, "prompt": prompt}));
    }

    fn end_turn(&mut self, reason: &str) -> Result<(), Trouble> {
        if !matches!(self.state, State::Cancelling) {
            let last = self.turn.last_words();
            if self.orders.settings.error_prefix.as_ref().is_some_and(|prefix| last.starts_with(prefix)) {
                return Err(Trouble::Refused { request: Request::Prompt, said: last.to_owned() });
            }
            self.remarks
                .extend((reason != "end_turn").then(|| format!("It stopped for the reason `{reason}`.")));
        }
        self.enter(State::Leaving);
        Ok(())
    }

    fn cancel(&mut self) {
        self.send(json!({"method": "session/cancel", "params": {"sessionId": self.session}}));
        self.enter(State::Cancelling);
    }

    /// Acts on the time and the limits while `request` is unanswered.
    fn keep_watch(&mut self, request: Request) -> Result<(), Trouble> {
        let Moment { elapsed, unread_for, must_end } = self.now;
        if request != Request::Prompt {
            let is_late = must_end || elapsed - self.since >= PATIENCE;
            let silent = || Trouble::Silent {
                request,
                waited: elapsed - self.since,
                junk: self.lines.first_junk.clone(),
            };
            return if is_late { Err(silent()) } else { Ok(()) };
        }
        // An agent that reads at all does so well within the time that it would get to cancel.
        let patience = if must_end { CANCEL_GRACE } else { PATIENCE };
        if unread_for >= patience {
            return Err(Trouble::StoppedReading);
        }
        if must_end {
            self.cancel();
        } else if let Some(limit) = (self.orders.passed_limit)(self.turn.cost()) {
            self.remarks.push(format!("It hit the {limit} limit."));
            self.cancel();
        }
        Ok(())
    }

    fn read(&mut self, bytes: &[u8]) -> Result<(), Trouble> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if let Some(message) = self.lines.add(piece)? {
                self.take(&message)?;
            }
            if self.unsent.len() > self.most_unsent {
                return Err(Trouble::StoppedReading);
            }
        }
        Ok(())
    }
}

impl Conversation for Client<'_> {
    fn begin(&mut self, folder: &Path, input: &[u8]) {
        (self.folder, self.prompt) = (folder.to_owned(), String::from_utf8_lossy(input).into_owned());
        let params = json!({
            "protocolVersion": VERSION,
            "clientCapabilities": {"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false},
            "clientInfo": {"name": "mendgate", "version": env!("CARGO_PKG_VERSION")},
        });
        self.ask(Request::Initialize, params);
    }

    fn take_output(&mut self) -> [Tail; 2] {
        // Its last line may lack an end.
        self.hear(Stream::Stdout, b"\n");
        [std::mem::take(&mut self.turn.words), std::mem::take(&mut self.errors)]
    }
}

impl Dialogue for Client<'_> {
    fn hear(&mut self, stream: Stream, bytes: &[u8]) {
        match (stream, &self.state) {
            (Stream::Stderr, _) => self.errors.push(bytes),
            (_, State::Broken(_)) => {}
            // Nothing that it prints after it was told to stop, or after its turn, undoes that turn.
            _ => match (self.read(bytes), &self.state) {
                (Err(trouble), State::Awaiting(_)) => self.enter(State::Broken(trouble)),
                (Err(_), State::Cancelling) => self.enter(State::Leaving),
                _ => {}
            },
        }
    }

    fn unsent(&self) -> Option<&[u8]> {
        matches!(self.state, State::Awaiting(_) | State::Cancelling).then_some(&self.unsent)
    }

    fn sent(&mut self, count: usize) {
        self.unsent.drain(..count);
    }

    fn goes_on(&mut self, moment: Moment) -> bool {
        self.now = moment;
        if let State::Awaiting(request) = self.state
            && let Err(trouble) = self.keep_watch(request)
        {
            self.enter(State::Broken(trouble));
        }
        let waited = moment.elapsed - self.since;
        match self.state {
            State::Awaiting(_) => true,
            State::Cancelling => waited < CANCEL_GRACE,
            State::Leaving => waited < EXIT_GRACE,
            State::Broken(_) => false,
        }
    }
}

#[cfg(test)]
mod tests;
