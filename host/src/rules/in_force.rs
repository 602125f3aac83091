//! Every set of rules that binds a run, with its policies compiled. All of them hold at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use mendgate_engine::{
    Cancel, Ceiling, Contract, ContractError, Fault, Limits, Policies, PolicyInfo, PolicySpec, Runtime,
    Store, codes, digest,
};
use mendgate_files::read_trusted;
use serde::{Deserialize, Serialize};

use super::{Given, LeastProof, Rules};
use crate::level::SandboxLevel;
use crate::registry::{Reference, Registries};

/// One set of rules as a run stores it: without what concerns only one machine, and with each policy's file pinned
/// to a blob of the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub given: Given,
    pub rules: Rules,
}

impl From<Rules> for Kept {
    fn from(mut rules: Rules) -> Self {
        let given = std::mem::take(&mut rules.given);
        Self { given, rules: Rules { version: None, parallel_gates: None, cache_dir: None, ..rules } }
    }
}

struct Compiled {
    kept: Kept,
    policies: Vec<Policies>,
    /// The policies' files, by digest.
    files: BTreeMap<String, Vec<u8>>,
}

impl Compiled {
    fn new(
        runtime: &Runtime,
        mut kept: Kept,
        read: &dyn Fn(&PolicySpec) -> Result<Vec<u8>, String>,
    ) -> Result<Self, ContractError> {
        let rules = &mut kept.rules;
        let by_path: BTreeMap<String, _> =
            components(rules).map(|spec| (spec.source.clone(), read(spec))).collect();
        let mut named = Contract::default();
        named.policies = rules.policies.clone();
        named.triggers = rules.triggers.clone();
        let mut locked = Contract::default();
        locked.triggers = rules.proof.handoff_settings();
        let mut policies = Vec::new();
        for contract in [named, locked].iter().filter(|contract| **contract != Contract::default()) {
            let mut file = |path: &str| by_path.get(path).cloned().unwrap_or_else(|| Err(String::new()));
            policies.push(Policies::load_imposed(runtime, contract, &mut file)?.with_context(&rules.context));
        }
        let mut files = BTreeMap::new();
        for spec in components(rules) {
            if let Some(Ok(bytes)) = by_path.get(&spec.source) {
                files.insert(spec.sha256.insert(digest(bytes)).clone(), bytes.clone());
            }
        }
        Ok(Self { kept, policies, files })
    }
}

/// The policies that are not built in.
fn components(rules: &mut Rules) -> impl Iterator<Item = &mut PolicySpec> {
    let all = rules.policies.by_role_mut().flat_map(|(_, specs)| specs);
    all.filter(|spec| spec.source != PolicySpec::DEFAULT)
}

impl std::fmt::Debug for Compiled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(&self.kept, f)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct InForce {
    /// The lowest of each limit.
    pub limits: Limits,
    /// The strongest level that any asks for.
    pub least_sandbox: Option<SandboxLevel>,
    /// Where only one can have its way, as with a key of `context`, the earliest does.
    all: Vec<Arc<Compiled>>,
    /// How many of the first came with a stored run.
    stored: usize,
    /// This host's own, which are among `all` or bind as one of them does.
    present: Vec<Arc<Compiled>>,
}

impl InForce {
    /// Reads or fetches the policies that `all` name, and compiles them. The operator's own registries need no grant.
    pub fn new(runtime: &Runtime, registries: &Registries, all: Vec<Rules>) -> Result<Self, Fault> {
        Self::of(Vec::new(), 0).and(runtime, registries, all)
    }

    /// A host's rules, and then `all`.
    pub fn and(&self, runtime: &Runtime, registries: &Registries, all: Vec<Rules>) -> Result<Self, Fault> {
        let mut compiled = self.all.clone();
        for rules in all {
            let given = rules.given.clone();
            rules.check_proof().map_err(|why| given.refuse(why))?;
            let mut fetched = BTreeMap::new();
            for spec in rules.policies.in_registries() {
                let policy = registries.fetch(&Reference::parse(&spec.source)?, &Cancel::default(), &|_| {});
                let policy = policy.map_err(|mut fault| {
                    fault.message.insert_str(0, &format!("the rules of {given}: "));
                    fault
                })?;
                fetched.insert(spec.source.clone(), policy);
            }
            let read = |spec: &PolicySpec| match fetched.get(&spec.source) {
                Some(policy) => Ok(policy.clone()),
                None => read_trusted(spec.source.as_ref(), mendgate_runtime::MAX_WASM_BYTES)
                    .map_err(|error| error.to_string()),
            };
            let one = Compiled::new(runtime, rules.into(), &read).map_err(|error| given.refuse(error))?;
            if !compiled.iter().any(|same| same.kept.binds_as(&one.kept)) {
                compiled.push(Arc::new(one));
            }
        }
        Ok(Self::of(compiled, 0))
    }

    /// For a command that asks no policy, and so should not wait for a runtime.
    #[cfg(feature = "cli")]
    pub fn without_policies(all: Vec<Rules>) -> Self {
        let bare =
            |rules: Rules| Compiled { kept: rules.into(), policies: Vec::new(), files: BTreeMap::new() };
        Self::of(all.into_iter().map(bare).map(Arc::new).collect(), 0)
    }

    /// The rules that a run has `stored`, and then those of these that are new to it. A stored policy is read from
    /// the run's blobs, never from the path that the record names.
    pub fn after(&self, runtime: &Runtime, stored: Vec<Kept>, store: &dyn Store) -> Result<Self, Fault> {
        let read = |spec: &PolicySpec| {
            store.get(spec.sha256.as_deref().unwrap_or_default()).map_err(|fault| fault.message)
        };
        let damaged = |error: ContractError| {
            let message = format!("the run's rules cannot be loaded: {}; start a new run", error.message);
            Fault::new(codes::DAMAGED_RUN, message)
        };
        let mut all = Vec::new();
        for kept in stored {
            all.push(Arc::new(Compiled::new(runtime, kept, &read).map_err(damaged)?));
        }
        let count = all.len();
        let is_new = |ours: &&Arc<Compiled>| !all.iter().any(|theirs| theirs.kept.binds_as(&ours.kept));
        let new: Vec<_> = self.all.iter().filter(is_new).cloned().collect();
        all.extend(new);
        Ok(Self { present: self.present.clone(), ..Self::of(all, count) })
    }

    fn of(all: Vec<Arc<Compiled>>, stored: usize) -> Self {
        let rules = || all.iter().map(|one| &one.kept.rules);
        let limits = rules().fold(Limits::default(), |lowest, rules| lowest.capped_by(&rules.limits));
        let least_sandbox = rules().filter_map(|rules| rules.least_sandbox).max();
        Self { limits, least_sandbox, present: all.clone(), all, stored }
    }

    pub fn each(&self) -> impl Iterator<Item = &Kept> {
        self.all.iter().map(|one| &one.kept)
    }

    /// Fails if any forbids working in the project itself.
    pub fn check_in_place(&self) -> Result<(), Fault> {
        self.each().find(|kept| kept.rules.never_in_place).map_or(Ok(()), |kept| {
            let message = format!(
                "the rules from {} forbid working in place; make the project work at any path, or use a machine that has the `full` sandbox",
                kept.given
            );
            Err(Fault::invalid(codes::NOT_IN_PLACE, message))
        })
    }

    /// Those that the run was not under until now.
    pub fn newcomers(&self) -> impl Iterator<Item = &Kept> {
        self.each().skip(self.stored)
    }

    /// Whether the [newcomers](Self::newcomers) ask for a least proof that the run was not under already.
    pub fn asks_new_proof(&self) -> bool {
        let is_known = |proof: &LeastProof| {
            *proof == LeastProof::default()
                || self.each().take(self.stored).any(|old| old.rules.proof == *proof)
        };
        !self.newcomers().all(|new| is_known(&new.rules.proof))
    }

    /// The handoff policies of the [newcomers](Self::newcomers).
    pub fn new_handoffs(&self) -> impl Iterator<Item = PolicyInfo> {
        let policies = self.all.iter().skip(self.stored).flat_map(|one| &one.policies);
        policies.flat_map(Policies::info).filter(|policy| policy.role == "handoff")
    }

    /// The lowest of each hard ceiling, unless none of the rules has one.
    pub fn ceiling(&self) -> Option<Ceiling> {
        let ceilings = self.each().filter(|kept| kept.caps_budget()).map(|kept| kept.rules.ceiling.clone());
        ceilings.reduce(|mut lowest, other| {
            lowest.iterations = lowest.iterations.min(other.iterations);
            lowest.minutes = lowest.minutes.min(other.minutes);
            lowest.cost_usd = lowest.cost_usd.into_iter().chain(other.cost_usd).reduce(f64::min);
            lowest
        })
    }

    pub fn context(&self) -> BTreeMap<String, String> {
        self.all.iter().rev().flat_map(|one| one.kept.rules.context.clone()).collect()
    }

    /// The paths of the rules files and of their policies.
    pub fn files(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for kept in self.each() {
            if let Given::File(path) = &kept.given {
                paths.push(path.clone());
                paths.extend(kept.rules.policies.clone().files_mut().map(|spec| spec.source.clone()));
            }
        }
        paths
    }

    /// Adds the imposed policies to a project's own. Where the first answer wins, this host's are asked before
    /// those that came with a run, which could otherwise answer in their place.
    pub fn impose_on(&self, policies: &mut Policies) {
        let in_order = self.present.iter().chain(&self.all[..self.stored]);
        in_order.rev().flat_map(|one| &one.policies).for_each(|imposed| policies.impose(imposed));
    }

    /// What a run stores of these rules. A host that imposes nothing leaves no entry.
    pub fn to_keep(&self) -> Vec<Kept> {
        let says_something = |kept: &&Kept| kept.given != Given::Host || kept.rules != Rules::default();
        self.each().filter(says_something).cloned().collect()
    }

    /// The policies' files that a run has yet to keep, by digest, so that it can go on where they are not at hand.
    pub fn files_to_keep(&self) -> impl Iterator<Item = (&String, &Vec<u8>)> {
        self.all.iter().skip(self.stored).flat_map(|one| &one.files)
    }
}

impl Kept {
    fn caps_budget(&self) -> bool {
        matches!(self.given, Given::Host | Given::File(_))
    }

    fn binds_as(&self, other: &Self) -> bool {
        self.rules == other.rules && self.caps_budget() == other.caps_budget()
    }
}
