//! A small agent over a model's API: it reads, searches and edits through the bench, and runs nothing itself.

mod client;
mod conversation;
mod dialect;
mod executor;
mod failure;
mod provider;
mod tools;
mod usage;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use mendgate_engine::{Bench, Cancel, Fault, Price, Proposal, RepairRequest, Repairer, Stage, codes};

use self::client::{Client, NoReply};
use self::conversation::{Conversation, Message};
use self::dialect::Dialect;
use self::executor::ToolExecutor;
use self::failure::FailedRequest;
use self::provider::{Address, PROVIDERS};
use self::tools::Call;
use self::wire::{End, Reply};
use super::agent::endpoint::{Key, is_worth_judging};
use super::{Chosen, RepairContext, reply};

const MOST_TURNS: u32 = 40;
const MOST_CALLS_A_TURN: usize = 16;
/// How many replies in a row may be of no use.
const MOST_SLIPS: u32 = 3;

const CUT_OFF: &str = "Your reply was cut off at its length limit, and nothing in it was done. Say less, and edit in smaller steps.";
const MALFORMED: &str =
    "Your reply was empty, or a tool call in it was not valid JSON. Nothing was done. Try again.";
const NO_EDIT: &str = "No file has changed. Make your edit with the tools, or end with an escalation.";
const LAST_TURN: &str = "This is your last turn. Call no tool, and end with the JSON object.";

struct Model {
    address: Address,
    key: Option<Key>,
    cancel: Cancel,
    price: Option<Price>,
}

pub(super) fn choose(name: &str, context: &RepairContext<'_>) -> Result<Chosen, Fault> {
    let (address, key) = provider::resolve(name, context)?;
    let secrets = key.iter().map(|key| key.value.clone()).collect();
    let price = context.task.contract.repairer.price;
    Ok(Chosen { repairer: Arc::new(Model { address, key, cancel: context.cancel.clone(), price }), secrets })
}

/// The variables that may hold a provider's key.
pub(super) fn key_names() -> Vec<String> {
    PROVIDERS.map(|provider| provider.key_name.to_owned()).into()
}

impl Repairer for Model {
    fn describe(&self) -> String {
        let Address { model, base, protocol } = &self.address;
        let endpoint = self.address.url(*protocol);
        let key =
            self.key.as_ref().map_or_else(|| "no key".to_owned(), |key| format!("the key in {}", key.name));
        format!(
            "the model `{model}` at {endpoint}; it gets {key} and the files that it reads{}",
            if base.is_exposed() { ", unencrypted" } else { "" }
        )
    }

    /// Its edits are values until it answers, so it needs no tree.
    fn can_work_side_by_side(&self) -> bool {
        true
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        if self.address.is_providers_own() && self.key.is_none() {
            let message = format!(
                "there is no key for {}\nhint: set {}, then `mendgate resume`; `--endpoint` names another server",
                self.address.base.origin,
                self.address.provider().key_name
            );
            return Err(Fault::new(codes::REPAIRER_SETUP, message));
        }
        let time = Duration::from_millis(request.time_limit_ms);
        let mut attempt = ModelLoop {
            model: self,
            request,
            client: Client::new(self, time)?,
            executor: ToolExecutor::new(bench, request, self.key.as_ref().map(|key| key.value.as_str()))?,
            conversation: Conversation::new(request),
            dialect: Dialect::new(&self.address),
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
    dialect: Dialect,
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
                self.conversation.append(LAST_TURN);
            }
            let outcome = match self.ask() {
                Ok(reply) => self.act_on(reply),
                Err(NoReply::OutOfTime) if turn > 1 => return Ok(self.stopped("It hit the time limit.")),
                Err(NoReply::OutOfTime) => return Err(self.silence()),
                Err(NoReply::Cancelled) => return Err(Fault::cancelled()),
                Err(NoReply::Refused(failed)) if failed.is_malformed_call() => Turn::Slipped(MALFORMED),
                // The model has replied before, so the server works. This counts as a failed attempt, and not
                // as a fault of the set-up.
                Err(NoReply::Refused(failed)) if failed.is_too_long() && turn > 1 => {
                    return Ok(self.stopped("It filled the model's context."));
                }
                Err(NoReply::Refused(failed)) => {
                    return Err(self.client.fault(&failed, self.dialect.protocol));
                }
                Err(NoReply::Failed(fault)) => return Err(fault),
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
                    let stand_in = Reply::plain("[a reply that could not be used]");
                    self.conversation.add(stand_in, Message::User(advice.to_owned()));
                }
            }
            if self.is_spent() {
                return Ok(self.stopped("It hit the limit on tokens or dollars."));
            }
        }
        Ok(self.stopped("It hit the limit on turns."))
    }

    /// Asks the model, and again for as long as a refusal has a remedy.
    fn ask(&mut self) -> Result<Reply, NoReply> {
        loop {
            match self.client.ask(&self.conversation, &mut self.dialect) {
                Err(NoReply::Refused(failed)) if self.remedy(&failed) => {}
                other => return other,
            }
        }
    }

    /// Changes the request as `failed` calls for, or gives false. Each change can be made only so often.
    fn remedy(&mut self, failed: &FailedRequest) -> bool {
        // The server quotes the model's words here, and those must not pass for its own.
        if failed.is_malformed_call() {
            return false;
        }
        let (dialect, conversation) = (&mut self.dialect, &mut self.conversation);
        if dialect.adapt(failed, &self.model.address)
            || failed.refuses_thoughts() && conversation.forget_thoughts()
        {
            true
        } else if failed.is_too_long() {
            // The reply's allowance goes first, since some servers count it against the context.
            dialect.shorten_replies() || conversation.shorten()
        } else if failed.refuses_tools() {
            conversation.use_text_tools(self.request)
        } else {
            failed.is_invalid() && dialect.drop_hints()
        }
    }

    fn act_on(&mut self, reply: Reply) -> Turn {
        match reply.end {
            End::Declined => Turn::Answered(Box::new(self.stopped("The model declined the task."))),
            // The last call of a reply that was cut off may parse, and hold half a file.
            End::CutOff => {
                // With nothing said, it was reasoning that used up the allowance.
                if reply.calls.is_empty() && reply.text.trim().is_empty() {
                    self.dialect.lengthen_replies();
                }
                Turn::Slipped(CUT_OFF)
            }
            End::Whole if reply.calls.is_empty() => self.act_on_text(reply),
            End::Whole if reply.calls.iter().any(|(_, call)| call.arguments.is_null()) => {
                Turn::Slipped(MALFORMED)
            }
            End::Whole => {
                let calls = reply.calls.iter().enumerate();
                let results =
                    calls.map(|(index, (id, call))| (id.clone(), self.carry_out(index, call))).collect();
                self.conversation.add(reply, Message::Results(results));
                Turn::Worked
            }
        }
    }

    fn act_on_text(&mut self, reply: Reply) -> Turn {
        let text = &reply.text;
        let calls = tools::calls_in(text);
        let proposal = reply::read(text);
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
        self.conversation.add(reply, Message::User(next));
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
        self.request.limit_reached_by(self.client.cost).is_some()
    }

    fn silence(&self) -> Fault {
        let message = format!(
            "the model at {} did not reply within {} s\nhint: check the server, then `mendgate resume`",
            self.model.address.url(self.dialect.protocol),
            self.request.time_limit_ms.div_ceil(1000)
        );
        Fault::new(codes::REPAIRER_SETUP, message)
    }
}
