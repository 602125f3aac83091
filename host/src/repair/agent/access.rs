//! What an agent gets of the machine: one credential, its preset's settings and paths, and the network, all
//! under the operator's ceiling.

use std::path::Path;

use mendgate_engine::{Fault, Grants, codes};

use super::endpoint::{Endpoint, Key, named_key, own_variables};
use super::login::Login;
use super::preset::{Credential, Preset, fill};
use crate::grants::{GrantedPaths, check_ceiling};
use crate::repair::RepairContext;

pub(super) enum Secret {
    /// With the name under which the agent gets it.
    Variable(Key, String),
    Login(Login),
    /// The key that was named for an endpoint.
    Named(Key),
}

pub(super) struct Access {
    pub secret: Option<Secret>,
    /// Whether the dollars that the agent reports are charged.
    pub is_billed: bool,
    /// What the preset adds to the contract's grants, besides the credential.
    pub added: Grants,
    pub grants: mendgate_sandbox::Grants,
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
        let (secret, is_billed, asked) = match endpoint {
            // The provider's key, and the user's login, are for the provider alone.
            Some(endpoint) => {
                let key = named_key(contract)?;
                (key.clone().map(Secret::Named), key.is_some(), endpoint.grants(context)?)
            }
            None => {
                added.env =
                    preset.pass.iter().filter(|name| Key::from_env(name).is_some()).cloned().collect();
                let found = credential(preset, context, &dir)?;
                let is_billed = found.as_ref().is_none_or(|(credential, _)| !credential.subscription);
                (found.map(|(_, secret)| secret), is_billed, contract.repairer.grants.clone())
            }
        };
        check_ceiling(&added, &context.ceilings, &dir)?;
        let mut grants = session.granted_paths.resolve(&asked, context.has_network(&asked));
        grants.read.extend(GrantedPaths::new(&added, &dir, root)?.resolve(&added, false).read);
        grants.env.extend_from_slice(&added.env);

        // A variable or a path that was granted by hand may be another way to sign in.
        let has_other = endpoint.is_some() || !own_variables(contract).is_empty();
        let ways: Vec<String> = suitable(preset, context).map(way_to_give).collect();
        let lacks = (secret.is_none() && !has_other && !ways.is_empty()).then(|| ways.join(", or "));
        Ok(Self { secret, is_billed, added, grants, lacks })
    }

    pub fn secrets(&self) -> Vec<String> {
        match &self.secret {
            Some(Secret::Variable(key, _) | Secret::Named(key)) => vec![key.value.clone()],
            Some(Secret::Login(login)) => login.secrets(),
            None => Vec::new(),
        }
    }

    /// For the plan.
    pub fn in_words(&self) -> Vec<String> {
        let secret = match &self.secret {
            Some(Secret::Variable(key, _) | Secret::Named(key)) => format!("the key in {}", key.name),
            Some(Secret::Login(login)) => format!("a copy of the login in {}", login.path.display()),
            None => "no credential".to_owned(),
        };
        [secret].into_iter().chain(self.added.describe()).collect()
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
        let secret = if let Some(key) = credential.env.as_deref().and_then(Key::from_env) {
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
