//! What an agent gets of the machine: one credential, its preset's settings and paths, and the network, all
//! under the operator's ceiling.

use std::path::Path;

use mendgate_engine::{Fault, Grants, codes};

use super::custody::{Proxied, Reason};
use super::endpoint::{Endpoint, Key, named_key, own_variables};
use super::login::Login;
use super::preset::{Credential, Preset, fill};
use crate::grants::{GrantedPaths, check_ceiling};
use crate::repair::RepairContext;
use crate::repair::network::RepairerNetwork;

pub(super) enum Secret {
    /// With the name under which the agent gets it.
    Variable(Key, String),
    Login(Login),
    /// The key that was named for an endpoint.
    Named(Key),
}

pub(super) struct Access {
    pub secret: Option<Secret>,
    /// `None` unless `secret` is a key.
    custody: Option<Result<Proxied, Reason>>,
    /// Whether the dollars that the agent reports are charged.
    pub is_billed: bool,
    /// What the preset adds to the contract's grants, besides the credential.
    pub added: Grants,
    pub network: RepairerNetwork,
    /// What to set, if it has nothing to sign in with.
    pub lacks: Option<String>,
}

impl Access {
    pub fn new(
        preset: &Preset,
        endpoint: Option<&Endpoint>,
        context: &RepairContext<'_>,
    ) -> Result<Self, Fault> {
        let session = context.session()?;
        let contract = &context.task.contract;
        let root = session.sandboxed.project().root();
        let dir = root.join(&context.task.folder);
        let mut added = Grants::default();
        for path in &preset.read {
            added.read.push(in_presets(path, preset)?);
        }
        let (secret, custody, is_billed, asked) = match endpoint {
            // The provider's key, and the user's login, are for the provider alone.
            Some(endpoint) => {
                let (key, asked) = (named_key(context)?, endpoint.grants(context)?);
                let custody =
                    key.as_ref().map(|key| Proxied::for_endpoint(preset, key, endpoint, &asked, context));
                (key.clone().map(Secret::Named), custody, key.is_some(), asked)
            }
            None => {
                added.env = preset
                    .pass
                    .iter()
                    .filter(|name| Key::among(context.variables, name).is_some())
                    .cloned()
                    .collect();
                let found = credential(preset, context, &dir)?;
                let is_billed = found.as_ref().is_none_or(|(credential, _)| !credential.subscription);
                let custody = match &found {
                    Some((credential, Secret::Variable(key, _))) => {
                        Some(Proxied::for_provider(preset, key, credential, context))
                    }
                    _ => None,
                };
                (found.map(|(_, secret)| secret), custody, is_billed, contract.repairer.grants.clone())
            }
        };
        check_ceiling(&added, &context.ceilings, &dir)?;
        let mut network = RepairerNetwork::new(&asked, context)?;
        let grants = &mut network.grants;
        grants.read.extend(GrantedPaths::new(&added, &dir, root)?.resolve(&added, false).read);
        grants.env.extend_from_slice(&added.env);

        // A variable or a path that was granted by hand may be another way to sign in.
        let has_other = endpoint.is_some() || !own_variables(contract).is_empty();
        let ways: Vec<String> = suitable(preset, context).map(way_to_give).collect();
        let lacks = (secret.is_none() && !has_other && !ways.is_empty()).then(|| ways.join(", or "));
        Ok(Self { secret, custody, is_billed, added, network, lacks })
    }

    pub fn proxied(&self) -> Option<&Proxied> {
        self.custody.as_ref()?.as_ref().ok()
    }

    pub fn secrets(&self) -> Vec<String> {
        match &self.secret {
            Some(Secret::Variable(key, _) | Secret::Named(key)) => vec![key.value.clone()],
            Some(Secret::Login(login)) => login.secrets(),
            None => Vec::new(),
        }
    }

    /// For the plan.
    pub fn in_words(&self, preset: &Preset) -> Vec<String> {
        let key = match &self.secret {
            Some(Secret::Variable(key, _) | Secret::Named(key)) => Some(&key.name),
            _ => None,
        };
        let secret = match (&self.secret, key.zip(self.custody.as_ref())) {
            (_, Some((_, Ok(proxied)))) => Some(proxied.in_words(self.network.is_sandboxed)),
            (_, Some((name, Err(reason)))) => {
                Some(format!("the key in {name} (it holds that itself, since {reason})"))
            }
            (Some(Secret::Login(login)), _) => {
                Some(format!("a copy of the login in {} (it holds that itself)", login.path.display()))
            }
            _ => None,
        };
        // The proxy serves one key. Another that was granted by hand is passed on as it is.
        let others =
            preset.credentials.iter().filter_map(|credential| credential.env.as_ref()).filter(|name| {
                let is_replaced = self.proxied().is_some_and(|proxied| proxied.is_key_in(name));
                self.network.grants.env.contains(name) && Some(*name) != key && !is_replaced
            });
        let others =
            others.map(|name| format!("the key in {name} (it holds that itself, since it was granted)"));
        let mut words: Vec<String> = secret.into_iter().chain(others).collect();
        if words.is_empty() {
            words.push("no credential".to_owned());
        }
        words.extend(self.added.describe());
        words
    }
}

/// `text` with `{presets}` made the folder of the preset's file.
pub(super) fn in_presets(text: &str, preset: &Preset) -> Result<String, Fault> {
    let folder = preset.file.as_deref().and_then(Path::parent).map(|folder| folder.display().to_string());
    fill(text, &|name| folder.clone().filter(|_| name == "presets")).map_err(|name| {
        Fault::invalid(
            codes::BAD_PRESET,
            format!("`{{{name}}}` has no value in `{text}`; only `{{presets}}` has there"),
        )
    })
}

fn suitable<'a>(preset: &'a Preset, context: &RepairContext<'a>) -> impl Iterator<Item = &'a Credential> {
    let model = context.task.contract.repairer.model.as_ref();
    preset.credentials.iter().filter(move |credential| {
        let is_for = |model: &String| credential.models.iter().any(|start| model.starts_with(start));
        credential.models.is_empty() || model.is_none_or(is_for)
    })
}

fn way_to_give(credential: &Credential) -> String {
    credential
        .env
        .as_ref()
        .map_or_else(|| "log in with the agent itself".to_owned(), |name| format!("set {name}"))
}

/// The first credential that is there and that the ceiling allows.
fn credential<'a>(
    preset: &'a Preset,
    context: &RepairContext<'a>,
    dir: &Path,
) -> Result<Option<(&'a Credential, Secret)>, Fault> {
    let mut refusal = None;
    for credential in suitable(preset, context) {
        let mut asked = Grants::default();
        let secret = if let Some(key) =
            credential.env.as_deref().and_then(|name| Key::among(context.variables, name))
        {
            asked.env.push(key.name.clone());
            let name = credential.renamed.as_ref().unwrap_or(&key.name).clone();
            Secret::Variable(key, name)
        } else if let Some(login) = credential.login.as_ref().and_then(|login| login.find()) {
            asked.write.push(login.path.display().to_string());
            Secret::Login(login)
        } else {
            continue;
        };
        match check_ceiling(&asked, &context.ceilings, dir) {
            Ok(()) => return Ok(Some((credential, secret))),
            Err(fault) => refusal = refusal.or(Some(fault)),
        }
    }
    refusal.map_or(Ok(None), Err)
}
