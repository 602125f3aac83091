//! From a preset's sections to an agent's arguments, variables and home.

use std::hash::{BuildHasher, RandomState};
use std::io;

use mendgate_engine::{Fault, RepairRequest, codes};
use mendgate_files::Folder;

use super::Agent;
use super::access::{Secret, in_presets};
use super::preset::{Section, fill};
use crate::repair::network::StandIn;

/// Agents refuse to start with no key, even for a server that wants none.
const NO_KEY: &str = "no-key";
/// The smallest limit that is passed on, since agents refuse a limit of zero.
const LEAST_COST_LIMIT: f64 = 0.01;

/// The paths that a preset can name, as the agent sees them.
#[derive(Default)]
pub(super) struct Places {
    pub home: String,
    pub prompt_file: String,
    pub log_file: String,
}

pub(super) struct Launch {
    pub argv: Vec<String>,
    pub env: Vec<(String, String)>,
    files: Vec<(String, String)>,
}

/// The prompt starts with the project's own words, and agents run a leading `/`, `!` or `$` as a command.
pub(super) fn prompt(request: &RepairRequest) -> String {
    let is_command = request.prompt.trim_start().starts_with(['/', '!', '$', '-']);
    format!("{}{}", if is_command { "Task: " } else { "" }, request.prompt)
}

impl Launch {
    pub fn new(
        agent: &Agent,
        request: &RepairRequest,
        places: &Places,
        stand_in: Option<&StandIn>,
    ) -> Result<Self, Fault> {
        let preset = &agent.preset;
        let refuse =
            |why: String| Fault::invalid(codes::BAD_PRESET, format!("the agent `{}` {why}", agent.name));
        let place = if preset.command.is_some() { "a preset for it" } else { "its preset" };
        let lacks =
            |flag: &str| refuse(format!("takes no `--{flag}`; leave it out, or add `{flag}` to {place}"));
        let cost_limit = request.cost_limit_usd.filter(|_| agent.access.is_billed);
        let mut sections: Vec<&Section> =
            vec![&preset.always, if agent.is_sandboxed() { &preset.sandboxed } else { &preset.unsandboxed }];
        if agent.model.is_some() && agent.model_to_choose().is_none() {
            sections.push(preset.model.as_ref().ok_or_else(|| lacks("model"))?);
        }
        let proxied = agent.access.proxied().zip(stand_in);
        let at = match proxied {
            Some((proxied, stand_in)) if proxied.url_variables.is_empty() => Some(&stand_in.endpoint),
            _ => agent.endpoint.as_ref(),
        };
        if at.is_some() {
            sections.push(preset.endpoint.as_ref().ok_or_else(|| lacks("endpoint"))?);
        }
        sections.extend(cost_limit.map(|_| &preset.cost_limit));
        sections.push(&preset.extra);

        let endpoint = at.map(|endpoint| endpoint.to_string());
        let root = endpoint.as_deref().map(|url| url.strip_suffix("/v1").unwrap_or(url));
        let has_path = at.is_some_and(|endpoint| !endpoint.path.is_empty());
        // The standard library seeds these from the system's randomness.
        let password = [0, 1].map(|half| format!("{:016x}", RandomState::new().hash_one(half))).concat();
        let value = |name: &str| match name {
            "prompt" => Some(prompt(request)),
            "prompt_file" => Some(places.prompt_file.clone()),
            "log_file" => Some(places.log_file.clone()),
            "home" => Some(places.home.clone()),
            "presets" => in_presets("{presets}", preset).ok(),
            "password" => Some(password.clone()),
            "model" => agent.model.clone(),
            "endpoint" => endpoint.clone().map(|url| if has_path { url } else { url + "/v1" }),
            "endpoint_root" => root.map(str::to_owned),
            "cost_limit" => cost_limit.map(|usd| format!("{:.2}", usd.max(LEAST_COST_LIMIT))),
            "key" => match (stand_in, &agent.access.secret) {
                (Some(stand_in), _) => Some(stand_in.key.clone()),
                (None, Some(Secret::Named(key))) => Some(key.value.clone()),
                _ => Some(NO_KEY.to_owned()),
            },
            _ => None,
        };
        let filled = |text: &String| {
            fill(text, &value).map_err(|name| match name.as_str() {
                "model" | "endpoint" => refuse(format!("needs `--{name}` here; name one")),
                _ => refuse(format!("has no value for `{{{name}}}` here; move it to the section that has")),
            })
        };

        let argv = match &preset.command {
            Some(command) => command.argv(),
            None => vec![in_presets(&preset.program, preset)?],
        };
        let mut launch = Self { argv, env: Vec::new(), files: Vec::new() };
        if let Some((proxied, stand_in)) = proxied {
            launch.env = proxied.variables(stand_in, &agent.access.network.grants.env);
        }
        for section in sections {
            for argument in &section.args {
                launch.argv.push(filled(argument)?);
            }
            for (pairs, all) in [(&section.env, &mut launch.env), (&section.files, &mut launch.files)] {
                for (name, text) in pairs {
                    all.push((name.clone(), filled(text)?));
                }
            }
        }
        if let Some(Secret::Variable(key, name)) = &agent.access.secret {
            launch.env.push((name.clone(), stand_in.map_or(&key.value, |stand_in| &stand_in.key).clone()));
        }
        Ok(launch)
    }

    pub fn write_files(&self, home: &Folder) -> io::Result<()> {
        self.files.iter().try_for_each(|(path, text)| home.write(path, text))
    }
}
