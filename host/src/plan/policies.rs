//! Finding a run's policies: in the project, on disk, in a registry, or among what the run has kept.

use std::collections::BTreeMap;
use std::path::Path;

use mendgate_engine::{
    Contract, Fault, Grants, Policies, PolicyInfo, PolicySpec, RunState, Store, Task, codes, digest,
};

use super::Files;
use super::imposed::restore_defaults;
use crate::grants::check_ceiling;
use crate::registry::Reference;
use crate::request::Request;
use crate::resources::Resources;
use crate::rules::Role;

/// A policy larger than this takes seconds to compile, so the wait is announced.
const SLOW_TO_COMPILE: usize = 1 << 20;

pub(crate) struct Found {
    pub policies: Policies,
    /// The files that the run must keep, by digest. Those of the baseline are not among them, since a run goes on
    /// only from the same baseline.
    pub to_keep: BTreeMap<String, Vec<u8>>,
}

/// The policies of a new run. Those from a registry that the project names wait until the plan is approved.
pub(crate) fn for_new_run(
    host: &Resources,
    request: &Request,
    task: &Task,
    files: &Files<'_>,
) -> Result<Found, Fault> {
    let waits = |spec: &PolicySpec| !task.approved && is_projects_registry(spec, &request.settings);
    let mut fetched = BTreeMap::new();
    for spec in task.contract.policies.in_registries().filter(|spec| !waits(spec)) {
        fetched.insert(spec.source.as_str(), fetch(host, request, &spec.source)?);
    }
    // A person who approves in advance lets the project read whatever the ceiling allows, and so a policy there too.
    // One that is installed for every user of the machine is no secret, and needs no approval.
    let may_read = |path: &Path| {
        let mut asked = Grants::default();
        asked.read.extend(path.to_str().map(str::to_owned));
        let is_allowed = (task.approved && !request.distrusts_grants) || is_open_to_all(path);
        is_allowed
            && !asked.read.is_empty()
            && host.rules.check_grants(Role::Gate, &asked, files.dir()).is_ok()
    };
    let on_disk =
        |name: &str| files.policy(name).or_else(|why| files.policy_outside(name, may_read).ok_or(why));
    let mut to_keep = BTreeMap::new();
    let mut policies = load(host, request, &task.contract, &waits, &mut |name| {
        let bytes = fetched.get(name).map_or_else(|| on_disk(name), |bytes| Ok(bytes.clone()))?;
        if fetched.contains_key(name) || !files.is_in_baseline(name) {
            to_keep.insert(digest(&bytes), bytes.clone());
        }
        Ok(bytes)
    })?;
    host.rules.impose_on(&mut policies);
    Ok(Found { policies, to_keep })
}

/// The policies that a stored run began with, and those of the rules. A record may come from anywhere, so its word
/// that the plan was approved opens no connection: only a person who `approves_plan` now does.
pub(crate) fn for_stored_run(
    host: &Resources,
    request: &Request,
    (state, store): (&RunState, &dyn Store),
    files: &Files<'_>,
    approves_plan: bool,
) -> Result<Found, Fault> {
    let is_pending = |spec: &PolicySpec| {
        state.policies.iter().any(|policy| policy.name == spec.source && policy.is_pending())
    };
    let waits = |spec: &PolicySpec| !approves_plan && is_pending(spec);
    let (mut fetched, mut to_keep) = (BTreeMap::new(), BTreeMap::new());
    for spec in state.task.contract.policies.in_registries().filter(|spec| !waits(spec)) {
        let name = spec.source.as_str();
        let bytes = if is_pending(spec) {
            let bytes = fetch(host, request, name)?;
            to_keep.insert(digest(&bytes), bytes.clone());
            bytes
        } else {
            let reference = Reference::parse(name)?;
            let found = host.registries.cached(&reference).or_else(|| kept(name, &state.policies, store));
            found.ok_or_else(|| {
                let message = format!(
                    "the run's copy of the policy `{reference}` is gone or damaged\n\
                     hint: `mendgate policy inspect {reference}` fetches it again"
                );
                Fault::invalid(codes::POLICY_CHANGED, message)
            })?
        };
        fetched.insert(name, bytes);
    }
    let mut policies = load(host, request, &state.task.contract, &waits, &mut |name| {
        let copy = || (!files.is_in_baseline(name)).then(|| kept(name, &state.policies, store)).flatten();
        // A run of an earlier release kept no copy.
        fetched.get(name).cloned().or_else(copy).map_or_else(|| files.policy(name), Ok)
    })?;
    host.rules.impose_on(&mut policies);
    restore_defaults(host, &mut policies, state)?;
    // What only the record vouches for must not be asked before the rules' own.
    host.rules.impose_on(&mut policies);
    Ok(Found { policies, to_keep })
}

/// The run's copy of the policy that its contract names. An imposed one of the same name comes earlier in `recorded`.
fn kept(name: &str, recorded: &[PolicyInfo], store: &dyn Store) -> Option<Vec<u8>> {
    let policy = recorded.iter().rfind(|policy| policy.name == name)?;
    store.get(&policy.digest).ok().filter(|bytes| digest(bytes) == policy.digest)
}

fn load(
    host: &Resources,
    request: &Request,
    contract: &Contract,
    waits: &dyn Fn(&PolicySpec) -> bool,
    read: &mut dyn FnMut(&str) -> Result<Vec<u8>, String>,
) -> Result<Policies, Fault> {
    let mut announced = |name: &str| {
        let bytes = read(name)?;
        if bytes.len() > SLOW_TO_COMPILE && !host.runtime.is_compiled(&bytes) {
            request.tell_wait(&format!("compiling `{name}`; this is done once"));
        }
        Ok(bytes)
    };
    Ok(Policies::load_all_but(&host.runtime, contract, waits, &mut announced)?)
}

fn fetch(host: &Resources, request: &Request, name: &str) -> Result<Vec<u8>, Fault> {
    host.registries.fetch(&Reference::parse(name)?, &request.parts.cancel, &|what| request.tell_wait(what))
}

/// Whether `spec` is in a registry, and no person has `given` it.
pub(crate) fn is_projects_registry(spec: &PolicySpec, given: &Contract) -> bool {
    spec.is_in_registry() && given.policies.in_registries().all(|theirs| theirs.source != spec.source)
}

/// Fails unless the reference is well formed, and each ceiling on grants allows its registry as a host.
pub(crate) fn check_registry(host: &Resources, spec: &PolicySpec) -> Result<Reference, Fault> {
    let reference = Reference::parse(&spec.source)?;
    let mut asked = Grants::default();
    asked.hosts.push(reference.grant());
    check_ceiling(&asked, &host.rules.ceilings(Role::Gate), "".as_ref()).map_err(|_| {
        let message = format!(
            "the operator's ceiling does not allow the registry of the policy `{reference}`\n\
             hint: remove the policy, or ask the operator to list `{}` under `grants.hosts`",
            reference.grant()
        );
        Fault::invalid(codes::GRANT_CEILING, message)
    })?;
    Ok(reference)
}

/// Whether every user may read the file at `path`, which has no link in it.
#[cfg(unix)]
fn is_open_to_all(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    const READ: u32 = 0o044;
    const ENTER: u32 = 0o011;
    let allows = |path: &Path, bits| path.symlink_metadata().is_ok_and(|found| found.mode() & bits == bits);
    allows(path, READ) && path.ancestors().skip(1).all(|folder| allows(folder, ENTER))
}

#[cfg(not(unix))]
fn is_open_to_all(_: &Path) -> bool {
    false
}
