//! A small agent over a model's API: it reads, searches and edits through the bench, and runs nothing itself.

mod client;
mod conversation;
mod executor;
mod provider;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use genai::chat::{ChatMessage, ChatResponse, StopReason, ToolResponse};
use mendgate_engine::{Bench, Cancel, Fault, Proposal, RepairRequest, Repairer, Stage, codes};

use self::client::{Client, NoReply};
use self::conversation::Conversation;
use self::executor::ToolExecutor;
use self::provider::{Address, Protocol};
use self::tools::Call;
use super::agent::endpoint::{Key, is_worth_judging};
use super::{Chosen, RepairContext, reply};

const MOST_TURNS: u32 = 40;
const MOST_CALLS_A_TURN: usize = 16;
/// How many replies in a row may be of no use.
const MOST_SLIPS: u32 = 3;
const REPLY_TOKENS: u32 = 8192;
const FEWEST_REPLY_TOKENS: u32 = 1024;

const CUT_OFF: &str = "Your reply was cut off at its length limit, and nothing in it was done. Say less, and edit in smaller steps.";
const MALFORMED: &str =
    "Your reply was empty, or a tool call in it was not valid JSON. Nothing was done. Try again.";
const NO_EDIT: &str = "No file has changed. Make your edit with the tools, or end with an escalation.";
const LAST_TURN: &str = "This is your last turn. Call no tool, and end with the JSON object.";

struct Model {
    address: Address,
    key: Option<Key>,
    cancel: Cancel,
    /// The run's whole allowance, which no single attempt may pass.
    most_tokens: Option<u64>,
}

pub(super) fn choose(name: &str, context: &RepairContext<'_>) -> Result<Chosen, Fault> {
    let (address, key) = provider::resolve(name, context)?;
    let secrets = key.iter().map(|key| key.value.clone()).collect();
    let most_tokens = context.task.contract.budget.max_tokens;
    Ok(Chosen {
        repairer: Arc::new(Model { address, key, cancel: context.cancel.clone(), most_tokens }),
        secrets,
    })
}

/// The variables that may hold a provider's key.
pub(super) fn key_names() -> Vec<String> {
    Protocol::ALL.map(|protocol| protocol.key_name().to_owned()).into()
}

impl Repairer for Model {
    fn describe(&self) -> String {
        let Address { model, endpoint, .. } = &self.address;
        let key =
            self.key.as_ref().map_or_else(|| "no key".to_owned(), |key| format!("the key in {}", key.name));
        format!(
            "the model `{model}` at {endpoint}; it gets {key} and the files that it reads{}",
            if endpoint.is_exposed() { ", unencrypted" } else { "" }
        )
    }

    /// Its edits are values until it answers, so it needs no tree.
    fn can_work_side_by_side(&self) -> bool {
        true
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        let is_own = self.address.is_providers_own();
        if is_own && self.key.is_none() {
            let message = format!(
                "there is no key for {}\nhint: set {}, then `mendgate resume`; `--endpoint` names another server",
                self.address.endpoint.origin,
                self.address.protocol.key_name()
            );
            return Err(Fault::new(codes::REPAIRER_SETUP, message));
        }
        let time = Duration::from_millis(request.time_limit_ms);
        let mut attempt = ModelLoop {
            model: self,
            request,
            client: Client::new(&self.address, self.key.as_ref(), &self.cancel, time)?,
            executor: ToolExecutor::new(bench, request, self.key.as_ref().map(|key| key.value.as_str()))?,
            conversation: Conversation::new(request),
            // A provider's own API limits a reply's length. Other servers are sent a limit, since a local
            // model that repeats itself would otherwise fill its context.
            reply_tokens: (!is_own).then_some(REPLY_TOKENS),
            was_urged: false,
        };
        let mut proposal = match attempt.converse() {
            Ok(proposal) => proposal,
            Err(_)
                if !self.cancel.is_cancelled()
                    && is_worth_judging(&attempt.executor.edit, attempt.executor.bench) =>
            {
                attempt.stopped("It was cut short, and its edits pass the target.")
            }
            Err(fault) => return Err(fault),
        };
        proposal.change = attempt.executor.edit;
        proposal.cost = attempt.client.cost;
        Ok(proposal)
    }
}

struct ModelLoop<'a> {
    model: &'a Model,
    request: &'a RepairRequest,
    client: Client<'a>,
    executor: ToolExecutor<'a>,
    conversation: Conversation,
    reply_tokens: Option<u32>,
    /// Whether it has been told that it edited nothing.
    was_urged: bool,
}

/// What one reply came to.
enum Turn {
    Worked,
    /// The reply could not be acted on. The text tells the model why.
    Slipped(&'static str),
    Answered(Box<Proposal>),
}

impl ModelLoop<'_> {
    fn converse(&mut self) -> Result<Proposal, Fault> {
        let mut slips = 0;
        for turn in 1..=MOST_TURNS {
            if turn == MOST_TURNS {
                self.conversation.add(ChatMessage::user(LAST_TURN));
            }
            let outcome = match self.ask() {
                Ok(response) => self.act_on(response),
                Err(NoReply::Malformed { cut_off }) => {
                    Turn::Slipped(if cut_off { CUT_OFF } else { MALFORMED })
                }
                Err(NoReply::OutOfTime) if turn > 1 => return Ok(self.stopped("It hit the time limit.")),
                Err(NoReply::OutOfTime) => return Err(self.silence()),
                Err(NoReply::Cancelled) => return Err(Fault::cancelled()),
                // The model has replied before, so the server works. This counts as a failed attempt, and not
                // as a fault of the set-up.
                Err(NoReply::TooLong(_)) if turn > 1 => {
                    return Ok(self.stopped("It filled the model's context."));
                }
                Err(NoReply::TooLong(fault) | NoReply::NoTools(fault) | NoReply::Failed(fault)) => {
                    return Err(fault);
                }
            };
            match outcome {
                Turn::Answered(proposal) => return Ok(*proposal),
                Turn::Worked => slips = 0,
                Turn::Slipped(_) if slips + 1 == MOST_SLIPS => {
                    return Ok(self.stopped("Its replies were cut off or malformed."));
                }
                Turn::Slipped(advice) => {
                    slips += 1;
                    // Some chat templates refuse two messages in a row from the user.
                    self.conversation.add(ChatMessage::assistant("[a reply that could not be used]"));
                    self.conversation.add(ChatMessage::user(advice));
                }
            }
            if self.is_spent() {
                return Ok(self.stopped("It hit the limit on tokens or dollars."));
            }
        }
        Ok(self.stopped("It hit the limit on turns."))
    }

    /// Asks the model. If the server refuses tools or the request's length, asks again with a plainer or
    /// shorter one.
    fn ask(&mut self) -> Result<ChatResponse, NoReply> {
        loop {
            match self.client.ask(&self.conversation.chat, self.reply_tokens) {
                Err(NoReply::NoTools(_)) if self.conversation.use_text_tools(self.request) => {}
                Err(NoReply::TooLong(_)) if self.make_room() => {}
                other => return other,
            }
        }
    }

    /// Makes the request smaller, or gives false if it cannot. The reply's allowance is halved first, since
    /// some servers count it against the context.
    fn make_room(&mut self) -> bool {
        let tokens = self.reply_tokens.as_mut().filter(|tokens| **tokens > FEWEST_REPLY_TOKENS);
        tokens.map(|tokens| *tokens /= 2).is_some() || self.conversation.shorten()
    }

    fn act_on(&mut self, response: ChatResponse) -> Turn {
        // The last call of a reply that was cut off may parse, and hold half a file.
        if response.stop_reason.as_ref().is_some_and(StopReason::is_max_tokens) {
            return Turn::Slipped(CUT_OFF);
        }
        let text = response.texts().join("\n");
        let calls: Vec<_> = response.tool_calls().into_iter().cloned().collect();
        if let Some(message) = response.into_assistant_message_for_tool_use() {
            self.conversation.add(message);
            let results = calls.into_iter().enumerate().map(|(index, call)| {
                let result =
                    self.carry_out(index, &Call { name: call.fn_name, arguments: call.fn_arguments });
                ToolResponse::new(call.call_id, result)
            });
            let results: Vec<ToolResponse> = results.collect();
            self.conversation.add(results);
            return Turn::Worked;
        }
        let calls = tools::calls_in(&text);
        let proposal = reply::read(&text);
        let is_idle = self.executor.edit.is_empty()
            && self.request.stage != Stage::Plan
            && proposal.reply.escalation.is_none();
        let next = if !calls.is_empty() {
            let results = calls.iter().enumerate();
            let results = results
                .map(|(index, call)| format!("Result of {}:\n{}", call.name, self.carry_out(index, call)));
            results.collect::<Vec<_>>().join("\n\n")
        } else if text.trim().is_empty() || text.contains("<tool_call>") {
            return Turn::Slipped(MALFORMED);
        } else if is_idle && !std::mem::replace(&mut self.was_urged, true) {
            // Some servers drop the tools in silence when the model's template has no place for them.
            format!("{NO_EDIT}\n{}", Conversation::tools_in_words(self.request))
        } else {
            return Turn::Answered(Box::new(proposal));
        };
        self.conversation.add(ChatMessage::assistant(text));
        self.conversation.add(ChatMessage::user(next));
        Turn::Worked
    }

    fn carry_out(&mut self, index: usize, call: &Call) -> String {
        if index >= MOST_CALLS_A_TURN {
            return format!("error: not done; make at most {MOST_CALLS_A_TURN} calls at once");
        }
        self.executor.carry_out(call, self.client.time_left())
    }

    /// The proposal for a model that was stopped before it answered. At the stage `plan` it has no remark,
    /// since that would be read as the plan.
    fn stopped(&self, why: &str) -> Proposal {
        let mut proposal = Proposal::default();
        proposal.reply.remarks = (self.request.stage != Stage::Plan).then(|| why.to_owned());
        proposal
    }

    fn is_spent(&self) -> bool {
        let cost = self.client.cost;
        self.model.most_tokens.is_some_and(|most| cost.tokens >= most)
            || cost.usd.zip(self.request.cost_limit_usd).is_some_and(|(usd, most)| usd > 0.0 && usd >= most)
    }

    fn silence(&self) -> Fault {
        let message = format!(
            "the model at {} did not reply within {} s\nhint: check the server, then `mendgate resume`",
            self.model.address.endpoint,
            self.request.time_limit_ms.div_ceil(1000)
        );
        Fault::new(codes::REPAIRER_SETUP, message)
    }
}
