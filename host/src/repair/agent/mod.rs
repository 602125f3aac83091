//! A repairer that is a coding agent's program, started and understood as its preset says.

mod access;
mod acp;
mod conversation;
mod custody;
pub(super) mod endpoint;
mod hidden;
#[cfg(feature = "cli")]
mod installed;
mod launch;
mod login;
mod output;
mod preset;

use std::sync::Arc;

use globset::GlobSet;
use mendgate_engine::{
    Bench, Change, Cost, Fault, Price, Proposal, Redactor, RepairRequest, Repairer, RepairerSettings, codes,
};
use mendgate_files::Folder;

use self::access::{Access, Secret};
use self::acp::Ending;
use self::endpoint::{Endpoint, check_model_name, fault_code, is_worth_judging, own_variables};
#[cfg(feature = "cli")]
pub(crate) use self::installed::installed_agents;
use self::launch::{Launch, Places};
use self::output::AgentReport;
use self::preset::Preset;
use super::command::{answer, repairer_command, setup_fault, take_edit};
use super::network::{KeyRoute, StandIn, Traffic};
use super::{Chosen, RepairContext, reply};
use crate::exec::{AgentOutput, Exchange, Session};
use crate::grants::secrets;

const PROMPT: &str = "prompt.md";
const LOG: &str = "log.jsonl";
/// The shell's code for a program that is not there.
const NOT_FOUND: i32 = 127;

struct Agent {
    name: String,
    preset: Preset,
    litter: GlobSet,
    model: Option<String>,
    price: Option<Price>,
    endpoint: Option<Endpoint>,
    access: Access,
    session: Arc<Session>,
    /// The values of its credential, and of the variables that it alone is granted.
    keys: Vec<String>,
}

/// How the program ended.
struct AgentRun {
    output: AgentOutput,
    /// What came of the conversation, if it speaks ACP.
    ending: Option<Ending>,
    /// The secrets to mask. They include tokens refreshed during this attempt, which the run's redactor does
    /// not know.
    keys: Vec<String>,
    /// Says that refreshed tokens were lost.
    warning: Option<String>,
    traffic: Traffic,
}

pub(super) fn choose(name: &str, context: &RepairContext<'_>) -> Result<Chosen, Fault> {
    let contract = &context.task.contract;
    let preset = Preset::of(&contract.repairer)?;
    contract.repairer.model.as_deref().map(check_model_name).transpose()?;
    let endpoint = contract.repairer.endpoint.as_deref().map(Endpoint::parse).transpose()?;
    let access = Access::new(&preset, endpoint.as_ref(), context)?;
    let held = access.secrets();
    let agent = Agent {
        name: name.to_owned(),
        litter: preset.litter().map_err(|cause| Fault::invalid(codes::BAD_PRESET, cause))?,
        model: contract.repairer.model.clone(),
        price: contract.repairer.price,
        session: context.session()?,
        keys: [held.clone(), secrets(context.variables, &own_variables(contract))].concat(),
        preset,
        endpoint,
        access,
    };
    // What the preset cannot do is refused before any gate runs.
    let blank = |route: &KeyRoute| StandIn { key: String::new(), endpoint: route.endpoint.clone() };
    Launch::new(
        &agent,
        &RepairRequest::default(),
        &Places::default(),
        agent.key_route().map(blank).as_ref(),
    )?;
    Ok(Chosen { repairer: Arc::new(agent), secrets: held })
}

/// The variables that may hold this agent's key.
pub(super) fn key_names(settings: &RepairerSettings) -> Result<Vec<String>, Fault> {
    Ok(Preset::of(settings)?.credentials.into_iter().filter_map(|credential| credential.env).collect())
}

impl Agent {
    fn is_sandboxed(&self) -> bool {
        self.access.network.is_sandboxed
    }

    fn key_route(&self) -> Option<&KeyRoute> {
        self.access.proxied().map(|proxied| &proxied.route)
    }

    /// The model, if it is chosen through the protocol and not by the preset's section.
    fn model_to_choose(&self) -> Option<&str> {
        self.model.as_deref().filter(|_| self.preset.acp.is_some() && self.preset.model.is_none())
    }

    fn run(
        &self,
        request: &RepairRequest,
        bench: &dyn Bench,
        exchange: &Exchange,
    ) -> Result<AgentRun, Fault> {
        let cannot = |error: std::io::Error| {
            Fault::new(
                codes::REPAIRER_SETUP,
                format!("cannot make a home for the agent `{}`: {error}", self.name),
            )
        };
        let scratch = self.session.temp_dir()?;
        let home = Folder::open(scratch.path()).map_err(cannot)?;
        let places = Places {
            home: scratch.path().display().to_string(),
            prompt_file: exchange.path(PROMPT),
            log_file: exchange.path(LOG),
        };
        let proxies = self.access.network.open(self.key_route())?;
        let stand_in = proxies.stand_in.as_ref();
        let (mut launch, prompt) = (Launch::new(self, request, &places, stand_in)?, launch::prompt(request));
        self.hide(&mut launch, &request.folder, bench)?;
        launch.write_files(&home).map_err(cannot)?;
        exchange.write(PROMPT, prompt.as_bytes())?;
        let mut command = repairer_command(launch.argv, exchange, request, &prompt)?;
        self.access.network.connect(&mut command, &proxies);
        command.env.extend(launch.env);
        command.home = Some(scratch.path().to_owned());

        let keys: Vec<String> =
            self.keys.iter().chain(stand_in.map(|stand_in| &stand_in.key)).cloned().collect();
        let run = || match &self.preset.acp {
            Some(settings) => self.converse(settings, command, request, bench, &keys, &proxies),
            None => Ok((self.session.run_agent(bench.checkpoint(), command)?, None)),
        };
        let Some(Secret::Login(login)) = &self.access.secret else {
            let (output, ending) = run()?;
            return Ok(AgentRun { output, ending, keys, warning: None, traffic: proxies.close() });
        };
        let mut shared = login.lend(&home).map_err(cannot)?;
        let (output, ending) = shared.during(run)?;
        let warning = shared.failure.map(|error| {
            format!(
                "Its refreshed login could not be saved to {} ({error}); log in again.",
                login.path.display()
            )
        });
        let keys = [shared.secrets, keys].concat();
        Ok(AgentRun { output, ending, keys, warning, traffic: proxies.close() })
    }

    /// What an attempt costs, by the agent's report and the key proxy's count of the same requests.
    fn counted(&self, reported: Cost, proxied_tokens: u64) -> Cost {
        // The proxy also sees what the agent's commands spend, and the agent may know of replies with no usage.
        Cost::new(reported.tokens.max(proxied_tokens), reported.usd.filter(|_| self.access.is_billed))
    }

    /// Drops the agent's own settings and scratch files from `edit`. Gives the files of the project whose
    /// changes were dropped with them.
    fn drop_own_files(&self, edit: &mut Change, request: &RepairRequest) -> Vec<String> {
        self.drop_hidden(edit, &request.folder);
        let litter = edit.files().filter(|(path, _)| self.litter.is_match(path));
        let litter: Vec<_> = litter.map(|(path, file)| (path.to_owned(), file.before.is_some())).collect();
        litter.iter().for_each(|(path, _)| edit.set(path, None, None));
        litter.into_iter().filter_map(|(path, existed)| existed.then_some(path)).collect()
    }

    /// Why the agent could not start or reach its model, if so. An agent that tried and failed to mend the
    /// code gives `None`.
    fn failure(&self, output: &mut AgentOutput, report: AgentReport, proposal: &Proposal) -> Option<Fault> {
        let is_idle = output.edit.as_ref().is_ok_and(Change::is_empty);
        let gave_up = !output.finished.success() && is_idle && proposal.reply.escalation.is_none();
        let shows_breakage = self.preset.output.iter().any(|format| format.shows_breakage(&output.stdout));
        let is_broken = is_idle && !self.is_sandboxed() && shows_breakage;
        if output.finished.limit.is_some() || report.finished.unwrap_or(!gave_up) && !is_broken {
            return None;
        }
        if let Some(error) = report.error {
            output.stdout = error;
            output.stderr = String::new();
            output.denial = None;
        } else {
            output.denial = self.how_to_install(output).or(output.denial.take());
        }
        let fault = setup_fault(&format!("the agent `{}`", self.name), output);
        Some(Fault::new(fault_code(&fault.message), fault.message))
    }

    /// The next step, if its program was not found.
    fn how_to_install(&self, output: &AgentOutput) -> Option<String> {
        let how = self.preset.install.as_ref().map(|command| format!(" (`{command}`)")).unwrap_or_default();
        let hint = match self.preset.command {
            Some(_) => {
                output.denial.clone().unwrap_or("put its program on PATH, then `mendgate resume`".to_owned())
            }
            None => format!("put `{}` on PATH{how}, then `mendgate resume`", self.preset.program),
        };
        (output.finished.exit.shell_code() == NOT_FOUND).then_some(hint)
    }
}

impl Repairer for Agent {
    fn describe(&self) -> String {
        let mut facts = vec![match &self.preset.file {
            Some(file) => format!("the agent `{}` ({})", self.name, file.display()),
            None => format!("the agent `{}`", self.name),
        }];
        facts.extend(self.model.iter().map(|model| format!("model `{model}`")));
        facts.extend(self.endpoint.iter().map(|endpoint| format!("at {endpoint}")));
        let safer = match (&self.endpoint, self.key_route()) {
            (Some(endpoint), _) => format!("--repairer-host {}", endpoint.host_and_port()),
            (None, Some(_)) => "--repairer-network private".to_owned(),
            (None, None) => "--repairer-host NAME".to_owned(),
        };
        facts.push(self.access.network.in_words(&safer));
        format!("{}; it gets {}", facts.join(", "), self.access.in_words(&self.preset).join(", "))
    }

    fn can_work_side_by_side(&self) -> bool {
        // Copies of a login that start together find the same token expired, and each spends the one refresh token.
        // All but the first then fail, and a provider may take that for theft and end the login.
        self.session.has_a_tree_for_each_agent && !matches!(self.access.secret, Some(Secret::Login(_)))
    }

    fn repair(&self, request: &RepairRequest, bench: &mut dyn Bench) -> Result<Proposal, Fault> {
        if let Some(ways) = &self.access.lacks {
            let message =
                format!("the agent `{}` has no credential\nhint: {ways}; then `mendgate resume`", self.name);
            return Err(Fault::new(codes::REPAIRER_SETUP, message));
        }
        let exchange = self.session.exchange()?;
        let AgentRun { mut output, ending, keys, warning, traffic } = self.run(request, bench, &exchange)?;
        let dropped = output.edit.as_mut().map(|edit| self.drop_own_files(edit, request)).unwrap_or_default();

        let redactor = Redactor::new(keys.clone());
        let redact = |text: &str| redactor.redact(text).into_owned();
        let log = exchange.read(LOG).unwrap_or_default();
        let mut report = match (&ending, &self.preset.output) {
            (Some(ending), _) => AgentReport { cost: ending.cost, ..AgentReport::default() },
            (None, Some(format)) => format.read(&output.stdout, &String::from_utf8_lossy(&log)),
            (None, None) => AgentReport::default(),
        };
        output.stdout = redact(&output.stdout);
        output.stderr = redact(&output.stderr);
        report.error = report.error.as_deref().map(redact);
        let mut proposal =
            reply::read(&redact(&report.answer.take().unwrap_or_else(|| answer(&exchange, &output))));
        // The cost that the program reports wins over any that the model claims in its reply.
        if report.cost != Default::default() || traffic.tokens > 0 {
            proposal.cost = report.cost;
        }
        proposal.cost = self.counted(proposal.cost, traffic.tokens);

        output.denial = self.access.network.reworded(output.denial.take());
        let (failure, told) = match ending {
            Some(Ending { trouble, remarks, .. }) => {
                (trouble.and_then(|trouble| self.failure_in(trouble, &output, &redactor)), remarks)
            }
            None => (self.failure(&mut output, report, &proposal), Vec::new()),
        };
        take_edit(&mut proposal, output, &keys);
        let told = told.into_iter().chain(traffic.remark()).map(|remark| redact(&remark));
        let mut remarks = Vec::from_iter(warning.into_iter().chain(told));
        if let Some(mut fault) = failure {
            if !is_worth_judging(&proposal.change, bench) {
                fault.message.extend(remarks.iter().map(|remark| format!("\n{remark}")));
                return Err(fault);
            }
            remarks.push("It was cut short, and its edits pass the target.".to_owned());
        }
        if !dropped.is_empty() {
            remarks.push(format!("Its changes to its own settings were dropped: {}.", dropped.join(", ")));
        }
        remarks.extend(proposal.reply.remarks.take());
        proposal.reply.remarks = Some(remarks.join(" "));
        Ok(proposal)
    }
}
