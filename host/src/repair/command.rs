//! A repairer that is a command: it gets the prompt on standard input, and edits files in the project folder.

use std::sync::Arc;
use std::time::Duration;

use mendgate_engine::{
    Bench, Change, Command, Entry, Fault, FileChange, Proposal, RepairRequest, Repairer, excerpt,
};

use super::{Chosen, Setting, reply};
use crate::plan::secrets;
use crate::site::{Confined, Done, Errand, Exchange};

const REQUEST: &str = "request.json";
const REPLY: &str = "reply.json";
const QUOTED_BYTES: usize = 2000;

struct CommandRepairer {
    command: Command,
    confined: Arc<Confined>,
    grants: mendgate_sandbox::Grants,
    /// The values of the variables that it alone is granted.
    keys: Vec<String>,
}

pub(super) fn choose(command: &Command, setting: &Setting<'_>) -> Result<Chosen, Fault> {
    let (confined, contract) = (setting.confined()?, &setting.task.contract);
    let asked = &contract.repairer.grants;
    let own: Vec<String> =
        asked.env.iter().filter(|name| !contract.grants.env.contains(name)).cloned().collect();
    let grants = confined.reach.of(asked, setting.has_network(asked));
    Ok(Chosen {
        repairer: Arc::new(CommandRepairer {
            command: command.clone(),
            confined,
            grants,
            keys: secrets(&own),
        }),
        secrets: Vec::new(),
    })
}

/// How a plan tells of a command's network.
pub(super) fn network_in_words(grants: &mendgate_sandbox::Grants) -> &'static str {
    if grants.network == mendgate_sandbox::Network::Host {
        "with the host's network"
    } else {
        "without the host's network"
    }
}

/// An errand with the prompt on standard input, and the variables that every repairer and reviewer gets.
pub(super) fn errand<'a>(
    argv: Vec<String>,
    exchange: &'a Exchange,
    (stage, iteration): (&str, u32),
    request: &impl serde::Serialize,
    prompt: &str,
) -> Result<Errand<'a>, Fault> {
    exchange.write(
        REQUEST,
        &serde_json::to_vec_pretty(request).map_err(|error| Fault::new("repairer-setup", error))?,
    )?;
    let env = [
        ("MENDGATE_STAGE", stage.to_owned()),
        ("MENDGATE_ITERATION", iteration.to_string()),
        ("MENDGATE_REQUEST", exchange.path(REQUEST)),
        ("MENDGATE_REPLY", exchange.path(REPLY)),
    ];
    Ok(Errand {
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

/// The reply file, or else standard output.
pub(super) fn answer(exchange: &Exchange, done: &Done) -> String {
    let written = exchange.read(REPLY).map(|bytes| mendgate_diff::decode_text(&bytes).to_string());
    written.filter(|text| !text.trim().is_empty()).unwrap_or_else(|| done.stdout.clone())
}

/// Says that `who` could not do its work, in its own words. This costs no attempt.
pub(super) fn setup_fault(who: &str, done: &Done) -> Fault {
    let said = excerpt(format!("{}\n{}", done.stdout.trim(), done.stderr.trim()).trim(), QUOTED_BYTES);
    let ended = done.finished.limit.map_or_else(
        || format!("exited {}", done.finished.exit.shell_code()),
        |limit| format!("hit the {limit} limit"),
    );
    let hint = done.denial.as_deref().unwrap_or("mend that, then `mendgate resume`");
    Fault::new(
        "repairer-setup",
        format!(
            "{who} {ended} without doing its work{}{said}\nhint: {hint}",
            if said.is_empty() { "" } else { ":\n" }
        ),
    )
}

/// Puts what a command did to the tree into `proposal`, unless that cannot be a change or holds one of `keys`.
pub(super) fn take_edit(proposal: &mut Proposal, done: Done, keys: &[String]) {
    let edit = done.edit.and_then(|edit| {
        leaked_key(&edit, keys).map_or(Ok(edit), |path| Err(format!("`{path}` holds the repairer's key")))
    });
    let remark = match edit {
        Ok(edit) => {
            proposal.change = edit;
            done.finished.limit.map(|limit| format!("It hit the {limit} limit."))
        }
        Err(why) => Some(format!("Its edits were thrown away: {why}.")),
    };
    if let Some(remark) = remark {
        proposal.reply.remarks =
            Some(format!("{remark} {}", proposal.reply.remarks.take().unwrap_or_default()));
    }
}

fn leaked_key(edit: &Change, keys: &[String]) -> Option<String> {
    let leaks = |file: &FileChange| keys.iter().any(|key| adds_key(&file.before, &file.after, key));
    edit.files().find(|(_, file)| leaks(file)).map(|(path, _)| path.to_owned())
}

/// A key written into the source would reach the gates, and the run folder.
pub(super) fn adds_key(before: &Option<Entry>, after: &Option<Entry>, key: &str) -> bool {
    const SHORTEST_KEY: usize = 8;
    let holds = |side: &Option<Entry>| {
        side.as_ref().is_some_and(|entry| mendgate_diff::decode_text(&entry.bytes).contains(key))
    };
    key.len() >= SHORTEST_KEY && holds(after) && !holds(before)
}

impl Repairer for CommandRepairer {
    fn describe(&self) -> String {
        format!("`{}`, {}", self.command, network_in_words(&self.grants))
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        let exchange = self.confined.exchange()?;
        let mut errand = errand(
            self.command.argv(),
            &exchange,
            (request.stage.as_str(), request.iteration),
            request,
            &request.prompt,
        )?;
        (errand.grants, errand.timeout) = (self.grants.clone(), Duration::from_millis(request.time_limit_ms));
        let done = self.confined.run_errand(bench.checkpoint(), errand)?;
        let mut proposal = reply::read(&answer(&exchange, &done));
        let did_nothing =
            done.edit.as_ref().is_ok_and(Change::is_empty) && proposal.reply.escalation.is_none();
        if did_nothing && !done.finished.success() && done.finished.limit.is_none() {
            return Err(setup_fault(&format!("the repairer `{}`", self.command), &done));
        }
        take_edit(&mut proposal, done, &self.keys);
        Ok(proposal)
    }
}
