//! Why an agent could not take its turn, and what to do about it.

use std::time::Duration;

use serde_json::Value;

use super::lines::{MOST_JUNK_LINES, MOST_LINE_MIB};
use super::{Request, VERSION};

const START_IT_RIGHT: &str = "start the agent in its ACP mode, often `--acp` or `acp`; a program that just reads a prompt is a `--repairer`";
const RESUME: &str = "mend that, then `mendgate resume`";
const REPORT: &str = "that is a fault in the agent; `mendgate resume` tries again";

#[derive(Debug, PartialEq)]
pub(in crate::repair::agent) enum Trouble {
    /// Its process ended with `request` unanswered. `junk` is the first line that was no message.
    Ended {
        request: Request,
        junk: Option<String>,
    },
    Silent {
        request: Request,
        waited: Duration,
        junk: Option<String>,
    },
    /// It speaks JSON-RPC, and another protocol over that.
    NotAcp(String),
    Version(String),
    SignIn {
        said: String,
        ways: Vec<String>,
    },
    NoSuchModel {
        model: String,
        offered: Vec<String>,
    },
    Refused {
        request: Request,
        said: String,
    },
    StoppedReading,
    LongLine,
    Malformed(String),
    Junk(String),
}

/// The parts of a message. Only `said` may be long.
pub(in crate::repair::agent) struct Explanation {
    /// Follows the agent's name.
    pub what: String,
    /// The agent's own words.
    pub said: String,
    /// Whether its standard error may hold the cause.
    pub wants_log: bool,
    pub hint: &'static str,
}

impl Trouble {
    pub fn is_end_in_turn(&self) -> bool {
        matches!(self, Self::Ended { request: Request::Prompt, .. })
    }

    /// `ended` is how its process did, such as `exited 1`.
    pub fn explain(self, ended: &str) -> Explanation {
        let wants_log = matches!(self, Self::Ended { .. } | Self::Silent { .. } | Self::StoppedReading);
        let unanswered = |request: Request| match request {
            Request::Initialize => ("`initialize`, so it may not speak ACP".to_owned(), START_IT_RIGHT),
            other => (format!("`{}`", other.method()), RESUME),
        };
        let (what, said, hint) = match self {
            Self::Ended { request: Request::Prompt, .. } => {
                (format!("{ended} in the middle of its turn"), String::new(), RESUME)
            }
            Self::Ended { request, junk } => {
                let (request, hint) = unanswered(request);
                (format!("{ended} without answering {request}"), junk.unwrap_or_default(), hint)
            }
            Self::Silent { request, waited, junk } => {
                let (request, hint) = unanswered(request);
                let what = format!("went {} s without answering {request}", waited.as_secs());
                (what, junk.unwrap_or_default(), hint)
            }
            Self::NotAcp(said) => ("does not speak ACP".to_owned(), said, START_IT_RIGHT),
            Self::Version(version) => (
                format!("speaks another version of ACP than {VERSION}"),
                format!("it offers version {version}"),
                "use a release of the agent that speaks this version",
            ),
            Self::SignIn { said, ways } => (
                "is not signed in".to_owned(),
                if ways.is_empty() {
                    said
                } else {
                    format!("{said}\nits ways to sign in: {}", ways.join(", "))
                },
                "its home is empty, so pass its key with `--repairer-env NAME`, or write a preset with its `login` \
                 or `acp.authenticate`; then `mendgate resume`",
            ),
            Self::NoSuchModel { offered, .. } if offered.is_empty() => (
                "offers no choice of model".to_owned(),
                String::new(),
                "leave out `--model`, and name the model in the agent's own command",
            ),
            Self::NoSuchModel { model, offered } => (
                format!("does not offer the model `{model}`"),
                format!("it offers {}", offered.join(", ")),
                "start a new run with one of those as `--model`",
            ),
            Self::Refused { request: Request::Prompt, said } => {
                ("failed in its turn".to_owned(), said, RESUME)
            }
            Self::Refused { request, said } => (format!("refused `{}`", request.method()), said, RESUME),
            Self::StoppedReading => ("stopped reading its input".to_owned(), String::new(), REPORT),
            Self::LongLine => {
                (format!("printed a line of more than {MOST_LINE_MIB} MiB"), String::new(), REPORT)
            }
            Self::Malformed(why) => ("sent a message that is not valid JSON".to_owned(), why, REPORT),
            Self::Junk(first) => (
                format!("printed more than {MOST_JUNK_LINES} lines that are no ACP messages, first"),
                first,
                START_IT_RIGHT,
            ),
        };
        Explanation { what, said, wants_log, hint }
    }
}

/// A JSON-RPC error. Agents put the cause in `data` as often as in `message`, and some an HTTP status in `code`.
pub(super) fn in_words(error: &Value) -> String {
    let words = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let data = error.get("data").filter(|data| !data.is_null()).map(|data| format!(" {}", words(data)));
    format!("{} ({}){}", words(&error["message"]), error["code"], data.unwrap_or_default())
}
