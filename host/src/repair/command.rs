//! A repairer that is a command: it gets the prompt on standard input, and edits files in the project folder.

use std::sync::Arc;
use std::time::Duration;

use mendgate_engine::{
    Bench, Change, Command, Entry, Fault, FileChange, Proposal, RepairRequest, Repairer, codes, excerpt,
};

use super::network::RepairerNetwork;
use super::{Chosen, RepairContext, reply};
use crate::exec::{AgentCommand, AgentOutput, Exchange, Session};
use crate::grants::secrets;

const REQUEST: &str = "request.json";
const REPLY: &str = "reply.json";
const QUOTED_BYTES: usize = 2000;

struct CommandRepairer {
    command: Command,
    session: Arc<Session>,
    network: RepairerNetwork,
    /// The values of the variables that it alone is granted.
    keys: Vec<String>,
}

pub(super) fn choose(command: &Command, context: &RepairContext<'_>) -> Result<Chosen, Fault> {
    let session = context.session()?;
    let contract = &context.task.contract;
    let asked = &contract.repairer.grants;
    let own: Vec<String> =
        asked.env.iter().filter(|name| !contract.grants.env.contains(name)).cloned().collect();
    let network = RepairerNetwork::new(asked, context)?;
    Ok(Chosen {
        repairer: Arc::new(CommandRepairer {
            command: command.clone(),
            session,
            network,
            keys: secrets(context.variables, &own),
        }),
        secrets: Vec::new(),
    })
}

/// A command with the prompt on standard input, and the variables that every repairer and reviewer gets.
pub(super) fn agent_command<'a>(
    argv: Vec<String>,
    exchange: &'a Exchange,
    (stage, iteration): (&str, u32),
    request: &impl serde::Serialize,
    prompt: &str,
) -> Result<AgentCommand<'a>, Fault> {
    exchange.write(
        REQUEST,
        &serde_json::to_vec_pretty(request).map_err(|error| Fault::new(codes::REPAIRER_SETUP, error))?,
    )?;
    let env = [
        ("MENDGATE_STAGE", stage.to_owned()),
        ("MENDGATE_ITERATION", iteration.to_string()),
        ("MENDGATE_REQUEST", exchange.path(REQUEST)),
        ("MENDGATE_REPLY", exchange.path(REPLY)),
    ];
    Ok(AgentCommand {
        argv,
        stdin: prompt.as_bytes().to_vec(),
        env: env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        grants: mendgate_sandbox::Grants::default(),
        timeout: Duration::ZERO,
        exchange,
        home: None,
        read_only: false,
    })
}

/// The same for an attempt at `request`.
pub(super) fn repairer_command<'a>(
    argv: Vec<String>,
    exchange: &'a Exchange,
    request: &RepairRequest,
    prompt: &str,
) -> Result<AgentCommand<'a>, Fault> {
    let mut command =
        agent_command(argv, exchange, (request.stage.as_str(), request.iteration), request, prompt)?;
    command.env.push(("MENDGATE_CANDIDATE".to_owned(), request.candidate.to_string()));
    command.timeout = Duration::from_millis(request.time_limit_ms);
    Ok(command)
}

/// The reply file, or else standard output.
pub(super) fn answer(exchange: &Exchange, output: &AgentOutput) -> String {
    let written = exchange.read(REPLY).map(|bytes| mendgate_diff::decode_text(&bytes).to_string());
    written.filter(|text| !text.trim().is_empty()).unwrap_or_else(|| output.stdout.clone())
}

/// Says that `who` could not do its work, in its own words. This costs no attempt.
pub(super) fn setup_fault(who: &str, output: &AgentOutput) -> Fault {
    fault_in_own_words(
        &format!("{who} {} without doing its work", how_it_ended(output)),
        &format!("{}\n{}", output.stdout.trim(), output.stderr.trim()),
        output.denial.as_deref().unwrap_or("mend that, then `mendgate resume`"),
    )
}

/// Says `what` went wrong, with an excerpt of what the command `said`.
pub(super) fn fault_in_own_words(what: &str, said: &str, hint: &str) -> Fault {
    let said = excerpt(said.trim(), QUOTED_BYTES);
    let colon = if said.is_empty() { "" } else { ":\n" };
    Fault::new(codes::REPAIRER_SETUP, format!("{what}{colon}{said}\nhint: {hint}"))
}

pub(super) fn how_it_ended(output: &AgentOutput) -> String {
    output.finished.limit.map_or_else(
        || format!("exited {}", output.finished.exit.shell_code()),
        |limit| format!("hit the {limit} limit"),
    )
}

/// Puts what a command did to the tree into `proposal`, unless that cannot be a change or holds one of `keys`.
pub(super) fn take_edit(proposal: &mut Proposal, output: AgentOutput, keys: &[String]) {
    let edit = output.edit.and_then(|edit| {
        leaked_key(&edit, keys).map_or(Ok(edit), |path| Err(format!("`{path}` holds the repairer's key")))
    });
    let remark = match edit {
        Ok(edit) => {
            proposal.change = edit;
            output.finished.limit.map(|limit| format!("It hit the {limit} limit."))
        }
        Err(why) => Some(format!("Its edits were thrown away: {why}.")),
    };
    if let Some(remark) = remark {
        add_remark(proposal, &remark);
    }
}

fn add_remark(proposal: &mut Proposal, remark: &str) {
    proposal.reply.remarks = Some(format!("{remark} {}", proposal.reply.remarks.take().unwrap_or_default()));
}

fn leaked_key(edit: &Change, keys: &[String]) -> Option<String> {
    let leaks = |file: &FileChange| keys.iter().any(|key| adds_key(&file.before, &file.after, key));
    edit.files().find(|(_, file)| leaks(file)).map(|(path, _)| path.to_owned())
}

/// Whether an edit writes `key` into a file. From there it would reach the gates and the run folder.
pub(super) fn adds_key(before: &Option<Entry>, after: &Option<Entry>, key: &str) -> bool {
    const SHORTEST_KEY: usize = 8;
    let holds = |side: &Option<Entry>| {
        side.as_ref().is_some_and(|entry| mendgate_diff::decode_text(&entry.bytes).contains(key))
    };
    key.len() >= SHORTEST_KEY && holds(after) && !holds(before)
}

impl Repairer for CommandRepairer {
    fn describe(&self) -> String {
        format!("`{}`, {}", self.command, self.network.in_words("--repairer-host NAME"))
    }

    fn can_work_side_by_side(&self) -> bool {
        self.session.has_a_tree_for_each_agent
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        let exchange = self.session.exchange()?;
        let mut command = repairer_command(self.command.argv(), &exchange, request, &request.prompt)?;
        let proxies = self.network.open(None)?;
        self.network.connect(&mut command, &proxies);
        let mut output = self.session.run_agent(bench.checkpoint(), command)?;
        let refused = proxies.close().remark();
        let mut proposal = reply::read(&answer(&exchange, &output));
        let did_nothing =
            output.edit.as_ref().is_ok_and(Change::is_empty) && proposal.reply.escalation.is_none();
        if did_nothing && !output.finished.success() && output.finished.limit.is_none() {
            output.denial = self.network.reworded(output.denial.take());
            let mut fault = setup_fault(&format!("the repairer `{}`", self.command), &output);
            fault.message.extend(refused.map(|remark| format!("\n{remark}")));
            return Err(fault);
        }
        take_edit(&mut proposal, output, &self.keys);
        if let Some(remark) = refused {
            add_remark(&mut proposal, &remark);
        }
        Ok(proposal)
    }
}
