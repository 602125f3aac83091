//! Who holds an agent's key: the host's proxy wherever the preset allows it, and otherwise the agent.

use mendgate_engine::Grants;

use super::endpoint::{Endpoint, Key};
use super::preset::{Credential, Preset};
use crate::repair::network::{KeyRoute, StandIn, Way};
use crate::repair::{RepairContext, proxy};
use crate::variables::Variables;

/// A key that is shorter may be part of another value by chance.
const SHORTEST_EMBEDDED_KEY: usize = 8;

/// A key that the agent does not get.
pub(super) struct Proxied {
    pub route: KeyRoute,
    values: Variables,
    /// The variables that give the agent the proxy's URL. With none, the preset's `endpoint` section does.
    pub url_variables: Vec<String>,
}

/// Why the agent holds its key itself, in words that follow "since".
pub(super) type Reason = String;

impl Proxied {
    /// For a key that was named for `endpoint`, which `grants` let the repairer reach.
    pub fn for_endpoint(
        preset: &Preset,
        key: &Key,
        endpoint: &Endpoint,
        grants: &Grants,
        context: &RepairContext<'_>,
    ) -> Result<Self, Reason> {
        let way = if grants.hosts.is_empty() || endpoint.is_loopback() { Way::Direct } else { Way::ByHosts };
        Self::new(preset, KeyRoute { key: key.clone(), endpoint: endpoint.clone(), way }, &[], context)
    }

    /// For a provider's key. It goes to the API that the preset names, or to the one that the user's own
    /// variables would have had the agent use. A project can choose neither.
    pub fn for_provider(
        preset: &Preset,
        key: &Key,
        credential: &Credential,
        context: &RepairContext<'_>,
    ) -> Result<Self, Reason> {
        let api = credential.api.as_ref().ok_or("its preset does not say which `api` the key is for")?;
        let granted = &context.task.contract.repairer.grants.env;
        let mut passed =
            credential.api_env.iter().filter(|name| preset.pass.contains(name) || granted.contains(name));
        let (source, url) = match passed.find_map(|name| Key::among(context.variables, name)) {
            Some(variable) => (variable.name, variable.value),
            None => ("its `api`".to_owned(), api.clone()),
        };
        let endpoint = Endpoint::parse(&url).map_err(|_| format!("{source} is not a plain URL"))?;
        let way = if endpoint.is_under(&context.ceilings) { Way::Direct } else { Way::Barred };
        Self::new(preset, KeyRoute { key: key.clone(), endpoint, way }, &credential.api_env, context)
    }

    fn new(
        preset: &Preset,
        route: KeyRoute,
        url_variables: &[String],
        context: &RepairContext<'_>,
    ) -> Result<Self, Reason> {
        if !proxy::IS_BUILT {
            return Err("this build lacks the feature `proxy`".to_owned());
        }
        if preset.holds_key {
            return Err("its preset says `holds_key`".to_owned());
        }
        if url_variables.is_empty() && !preset.takes_base_url() {
            return Err("its preset has no place for a base URL".to_owned());
        }
        Ok(Self { route, url_variables: url_variables.to_vec(), values: context.variables.clone() })
    }

    /// Whether the variable `name` has the key in it, and would hand it over if it were passed on as it is.
    pub fn is_key_in(&self, name: &str) -> bool {
        let key = &self.route.key.value;
        Key::among(&self.values, name).is_some_and(|variable| {
            variable.value == *key || key.len() >= SHORTEST_EMBEDDED_KEY && variable.value.contains(key)
        })
    }

    /// The variables that lead to the proxy, and each of `granted` that has the key, with the stand-in there.
    pub fn variables(&self, stand_in: &StandIn, granted: &[String]) -> Vec<(String, String)> {
        let urls = self.url_variables.iter().map(|name| (name.clone(), stand_in.endpoint.to_string()));
        let copies = granted
            .iter()
            .filter(|name| self.is_key_in(name))
            .filter_map(|name| Key::among(&self.values, name));
        let copies = copies.map(|copy| (copy.name, copy.value.replace(&self.route.key.value, &stand_in.key)));
        copies.chain(urls).collect()
    }

    /// For the plan.
    pub fn in_words(&self, is_sandboxed: bool) -> String {
        let KeyRoute { key, endpoint, way } = &self.route;
        let caveats = [
            (endpoint.is_exposed(), "unencrypted"),
            (*way == Way::Barred, "which the operator's ceiling does not allow"),
            (!is_sandboxed, "though with no sandbox the agent can find it"),
        ];
        let caveats = caveats.iter().filter(|(applies, _)| *applies).flat_map(|(_, words)| [", ", words]);
        format!(
            "a stand-in for the key in {} (the key goes only to {endpoint}{})",
            key.name,
            caveats.collect::<String>()
        )
    }
}
