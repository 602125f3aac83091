//! Whether a signed verdict admits a commit. Nothing is run, and no file of the project is read.

use std::path::{Path, PathBuf};

use mendgate_engine::{Contract, Fault, Finding, Mode, PolicyChoices, Status, Task, codes};
use mendgate_tree::{Commits, Project, Revision, default_branch};

use super::envelope;
use super::statement::{Statement, Verdict};
use crate::exec::tree_fault;
use crate::keys::PublicKey;
use crate::paths::existing_folder;
use crate::result::DecisionMade;
use crate::rules::{InForce, Role, Rules};

/// What a commit is held to before it is merged. [`Host::audit_attestation`](crate::Host::audit_attestation) adds
/// the host's rules.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MergeGate {
    /// The folder of the repository in which the gates must have run.
    pub dir: PathBuf,
    /// The commit to merge.
    pub commit: String,
    /// Any of these may have signed.
    pub keys: Vec<PublicKey>,
    /// The branch that it is merged into; by default the repository's default branch.
    pub base: Option<String>,
    /// Refuses `passed`, where no test shows the change.
    pub only_verified: bool,
    /// The branch that a CI service says the pull request is for.
    pub(crate) merges_into: Option<String>,
}

/// What a merge gate made of a signed verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attestation {
    /// Why the commit is refused. Empty means that it is admitted.
    pub problems: Vec<Finding>,
    /// The in-toto statement, if one of the keys signed it.
    pub statement: Option<serde_json::Value>,
    /// What people decided, by that statement.
    pub decisions: Vec<DecisionMade>,
}

impl MergeGate {
    /// A gate for `commit` that trusts one key.
    pub fn new(dir: impl Into<PathBuf>, commit: impl Into<String>, key: PublicKey) -> Self {
        Self {
            dir: dir.into(),
            commit: commit.into(),
            keys: vec![key],
            base: None,
            only_verified: false,
            merges_into: None,
        }
    }

    pub(crate) fn check(&self, rules: &InForce, envelope: &[u8]) -> Result<Attestation, Fault> {
        let dir = existing_folder(&self.dir)?;
        let commits = Commits::around(&dir).map_err(tree_fault)?;
        let commit = commits.resolve(&self.commit).map_err(tree_fault)?;
        let read = envelope::open(envelope, &self.keys).and_then(|payload| {
            let json = serde_json::from_slice(&payload)
                .map_err(|error| format!("its statement is not JSON ({error})"))?;
            Ok((Statement::read(&json)?, json))
        });
        let (statement, json) = match read {
            Ok(read) => read,
            Err(why) => {
                let problem = Finding::blocker(
                    codes::BAD_ATTESTATION,
                    format!("the attestation does not count: {why}"),
                );
                return Ok(Attestation { problems: vec![problem], statement: None, decisions: Vec::new() });
            }
        };
        let verdict = &statement.predicate;
        let other_tree = (!statement.trees().contains(&commit.tree.as_str())).then(|| {
            let message = format!(
                "`{}` has the tree {}, and the tree that was proven is {}; commit the proven change and nothing else \
                 on top of {:.12}, or prove this commit",
                self.commit, commit.tree, statement.trees().join(" or "), verdict.base.commit
            );
            Finding::blocker(codes::OTHER_TREE, message)
        });
        let other_base = match other_tree {
            Some(_) => None,
            None => self.unjudged_changes(&dir, &commits, &commit, verdict)?,
        };
        // The same command tests other code in another folder, while the signature is of the whole tree.
        let root = Project::find_root(&dir).map_err(tree_fault)?;
        let other_folder = (root.join(&verdict.folder) != dir.canonicalize().unwrap_or_default()).then(|| {
            let place = if verdict.folder.is_empty() { "the root".to_owned() } else { format!("`{}`", verdict.folder) };
            let message = format!(
                "the gates ran in {place}, and this check runs in another folder; if the tests there are all that the \
                 commit needs, run the check there too"
            );
            Finding::blocker(codes::OTHER_FOLDER, message)
        });
        let mut lacks: Vec<String> = rules
            .each()
            .flat_map(|kept| {
                let lacked = shortfalls(&kept.rules, verdict).into_iter();
                lacked.map(|lacked| {
                    format!("the rules of {} require {lacked}, which the verdict lacks", kept.given)
                })
            })
            .collect();
        let commands = verdict.gates.iter().chain(&verdict.setup);
        let beyond = commands.filter_map(|gate| rules.check_grants(Role::Gate, &gate.grants, &dir).err());
        lacks.extend(beyond.take(1).map(|fault| format!("a gate was granted too much: {}", fault.message)));
        if !verdict.status.checks_passed() || (self.only_verified && verdict.status != Status::Verified) {
            lacks.push(format!("the verdict is `{}`, and `verified` is required", verdict.status.as_str()));
        }
        let lacks = lacks.into_iter().map(|message| Finding::blocker(codes::LESS_THAN_REQUIRED, message));
        Ok(Attestation {
            problems: other_tree.into_iter().chain(other_base).chain(other_folder).chain(lacks).collect(),
            statement: Some(json),
            decisions: statement.predicate.decisions,
        })
    }

    /// A proof compares two trees. If the merge brings more than their difference, such as an earlier commit that
    /// deletes a test, the rest was never judged.
    fn unjudged_changes(
        &self,
        dir: &Path,
        commits: &Commits,
        commit: &Revision,
        verdict: &Verdict,
    ) -> Result<Option<Finding>, Fault> {
        let named = self.merges_into.as_deref();
        let target = match &self.base {
            Some(base) => Some(base.clone()),
            None => default_branch(dir, named).map_err(tree_fault)?,
        };
        let Some(target) = target else {
            let message =
                "the branch that the commit is merged into was not found; fetch it, or name it with `--base`";
            return Err(Fault::invalid(codes::NO_BASE, message));
        };
        let forks = commits
            .resolve(&target)
            .and_then(|target| commits.merge_bases(commit, &target))
            .map_err(tree_fault)?;
        let proven_on = verdict.base.tree.as_deref().unwrap_or_default();
        let is_all_judged = match &forks[..] {
            // The commit is merged already, so only its own history can say what it began from.
            [only] if only == commit => commits.ever_had(commit, proven_on).map_err(tree_fault)?,
            forks => !forks.is_empty() && forks.iter().all(|fork| fork.tree == proven_on),
        };
        Ok((!is_all_judged).then(|| {
            let message = format!(
                "the proof began from the tree {proven_on} at {:.12}, which is not where `{}` leaves `{target}`, so the \
                 merge would bring changes that were never judged; prove them all with `mendgate check`, or name the \
                 right branch with `--base`",
                verdict.base.commit, self.commit
            );
            Finding::blocker(codes::OTHER_BASE, message)
        }))
    }
}

/// What `rules` require of a proof, and `verdict` does not show. Limits on cost say nothing of a proof, and do not count.
fn shortfalls(rules: &Rules, verdict: &Verdict) -> Vec<String> {
    let mut contract = Contract::default();
    (contract.quality_gates, contract.proof) = (verdict.gates.clone(), verdict.proof.clone());
    let mut task = Task::new(Mode::Check, contract);
    task.allow.clone_from(&verdict.allowed_in_advance);
    let mut lacked = rules.proof.raise(&mut task, &|_| Vec::new());

    let least = rules.least_sandbox.filter(|least| verdict.sandbox.is_none_or(|level| level < *least));
    lacked.extend(least.map(|least| format!("the `{least}` sandbox")));
    lacked.extend(
        (rules.never_in_place && verdict.in_place).then(|| "gates that do not run in place".to_owned()),
    );

    // These show only in how the run went, so the signer must have been under the same.
    let was_under = |holds: &dyn Fn(&Rules) -> bool| verdict.rules.iter().any(|kept| holds(&kept.rules));
    if rules.proof.detected_suite && !was_under(&|theirs| theirs.proof.detected_suite) {
        lacked.push("the detected suite".to_owned());
    }
    let unlocked =
        rules.proof.triggers.iter().filter(|name| !was_under(&|theirs| theirs.proof.triggers.contains(name)));
    lacked.extend(unlocked.map(|name| format!("`{name}` as a trigger that no project can switch off")));
    let judges_alike = |theirs: &Rules| {
        by_digest(&theirs.policies) == by_digest(&rules.policies)
            && theirs.triggers == rules.triggers
            && theirs.context == rules.context
    };
    let imposes_any = rules.triggers.is_some() || by_digest(&rules.policies) != PolicyChoices::default();
    if imposes_any && !was_under(&judges_alike) {
        lacked.push("their own policies and triggers, with their settings and context".to_owned());
    }
    lacked
}

/// The policies that bear on a verdict, known by their bytes and not by where one machine keeps them.
fn by_digest(policies: &PolicyChoices) -> PolicyChoices {
    let mut policies = policies.clone();
    policies.budget.clear();
    for spec in policies.by_role_mut().flat_map(|(_, specs)| specs).filter(|spec| spec.sha256.is_some()) {
        spec.source.clear();
    }
    policies
}
