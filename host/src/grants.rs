//! Grants as the machine sees them: their real paths, the operator's ceiling, and the secrets among them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mendgate_engine::{Contract, Fault, Grants, HostGrant, Mode, Redactor, RunState, Store, codes};
use mendgate_sandbox::Network;

use crate::variables::Variables;

/// Endings of the names of variables that hold settings. Masking those would only garble the output.
const SETTING_NAMES: [&str; 12] = [
    "PATH",
    "HOME",
    "DIR",
    "ROOT",
    "PREFIX",
    "LANG",
    "TZ",
    "FLAGS",
    "OPTIONS",
    "_ENV",
    "_MODULE",
    "TOOLCHAIN",
];

/// Where each granted path leads. They are looked up once, before any candidate could plant a link.
#[derive(Debug, Default)]
pub(crate) struct GrantedPaths(BTreeMap<String, PathBuf>);

impl GrantedPaths {
    pub fn new(all: &Grants, dir: &Path, root: &Path) -> Result<Self, Fault> {
        let mut paths = BTreeMap::new();
        for written in all.read.iter().chain(&all.write).chain(&all.sockets) {
            let path = expand(written, dir);
            let real = real_path(written, dir);
            // Anyone who can change the project could point that link elsewhere, and so redirect a grant that
            // a person has approved.
            if path.ancestors().any(|above| above.starts_with(root) && above.is_symlink()) {
                return Err(Fault::invalid(
                    codes::BAD_GRANT,
                    format!(
                        "the grant `{written}` goes through a link in the project; name {} instead",
                        real.display()
                    ),
                ));
            }
            if !all.read.contains(written) && !real.exists() {
                return Err(Fault::invalid(
                    codes::BAD_GRANT,
                    format!("the grant `{written}` names nothing that exists; create it first"),
                ));
            }
            paths.insert(written.clone(), if written.contains("..") { real } else { path });
        }
        Ok(Self(paths))
    }

    /// The sandbox's form of `grants`. `network` is the default, for grants that do not mention it.
    pub fn resolve(&self, grants: &Grants, network: bool) -> mendgate_sandbox::Grants {
        let paths = |written: &[String]| {
            written.iter().filter_map(|path| self.0.get(path).cloned()).collect::<Vec<_>>()
        };
        let network = match grants.network.unwrap_or(network) {
            true => Network::Host,
            false if grants.ports.is_empty() && grants.sockets.is_empty() => Network::Private,
            false => Network::Services { ports: grants.ports.clone(), sockets: paths(&grants.sockets) },
        };
        mendgate_sandbox::Grants {
            read: paths(&grants.read),
            write: paths(&grants.write),
            env: grants.env.clone(),
            network,
        }
    }
}

pub(crate) fn expand(written: &str, dir: &Path) -> PathBuf {
    match (Path::new(written).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => dir.join(written).components().collect(),
    }
}

pub(crate) fn real_path(written: &str, dir: &Path) -> PathBuf {
    let path = expand(written, dir);
    let real = |above: &Path| {
        Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?).components().collect())
    };
    path.ancestors().find_map(real).unwrap_or(path)
}

/// All that the commands of a run in this mode are granted.
pub(crate) fn in_use(contract: &Contract, mode: Mode) -> Grants {
    match mode.caller_holds_change() {
        true => contract.with_only(Default::default()).all_grants(),
        false => contract.all_grants(),
    }
}

pub(crate) fn allows_network(ceiling: &Grants) -> bool {
    ceiling.network == Some(true)
}

/// Fails unless each of `ceilings` allows all that is asked.
pub(crate) fn check_ceiling(asked: &Grants, ceilings: &[Grants], dir: &Path) -> Result<(), Fault> {
    ceilings.iter().try_for_each(|ceiling| check_under(asked, ceiling, dir))
}

fn check_under(asked: &Grants, ceiling: &Grants, dir: &Path) -> Result<(), Fault> {
    let is_under = |path: &String, roots: &[String]| {
        let path = real_path(path, dir);
        // Any `..` that remains comes after a folder that does not exist yet, so nobody can tell where the
        // path will lead.
        !path.components().any(|part| part == std::path::Component::ParentDir)
            && roots.iter().any(|root| path.starts_with(real_path(root, dir)))
    };
    let mut beyond = asked.clone();
    beyond.read.retain(|path| !is_under(path, &ceiling.read) && !is_under(path, &ceiling.write));
    beyond.write.retain(|path| !is_under(path, &ceiling.write));
    beyond.sockets.retain(|path| !is_under(path, &ceiling.sockets));
    beyond.env.retain(|name| !ceiling.env.contains(name));
    beyond.ports.retain(|port| !ceiling.ports.contains(port) && !allows_network(ceiling));
    let is_listed = |host: HostGrant| host.is_within(&ceiling.listed_hosts());
    beyond.hosts.retain(|host| !HostGrant::parse(host).is_some_and(is_listed) && !allows_network(ceiling));
    beyond.network = beyond.network.filter(|_| !allows_network(ceiling));
    match beyond.describe().as_slice() {
        [] => Ok(()),
        over => Err(Fault::invalid(
            codes::GRANT_CEILING,
            format!(
                "the operator's ceiling does not allow: {}; remove that, or ask the operator",
                over.join(", ")
            ),
        )),
    }
}

/// The values of these variables, except those that are plainly settings.
pub(crate) fn secrets(variables: &Variables, names: &[String]) -> Vec<String> {
    let may_be_secret = |name: &&String| {
        let says_so =
            ["PASS", "TOKEN", "SECRET", "KEY"].iter().any(|word| name.to_uppercase().contains(word));
        says_so || !SETTING_NAMES.iter().any(|ending| name.ends_with(ending))
    };
    names.iter().filter(may_be_secret).filter_map(|name| variables.get(name)).collect()
}

/// Masks the secrets that a contract's grants name.
pub(crate) fn redactor(variables: &Variables, contract: &Contract) -> Redactor {
    Redactor::new(secrets(variables, &contract.all_grants().env))
}

/// Masks a stored run's secrets, whether or not this process has its variables.
pub(crate) fn run_redactor(variables: &Variables, state: &RunState, store: &dyn Store) -> Redactor {
    let mut redactor = redactor(variables, &state.task.contract);
    redactor.recall(state, store);
    redactor
}
