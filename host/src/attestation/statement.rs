//! What is signed: an in-toto Statement v1, with a predicate of mendgate's own.

use std::collections::BTreeMap;

use mendgate_engine::{
    Change, CheckMade, Evidence, Fault, Finding, Gate, Mode, PolicyInfo, ProofSettings, Redactor, RunState,
    Status, Store, codes, digest,
};
use serde::{Deserialize, Serialize};

use crate::base::Base;
use crate::exec::{SandboxedProject, tree_fault};
use crate::facts;
use crate::level::SandboxLevel;
use crate::origin::Origin;
use crate::result::DecisionMade;
use crate::rules::Kept;
use crate::store::FIX_PATCH;

const STATEMENT: &str = "https://in-toto.io/Statement/v1";
/// Names the format and its version. Fields may be added; any other change needs a new name.
const PREDICATE: &str = "urn:mendgate:verdict:v1";
const GIT_TREE: &str = "gitTree";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: Vec<Subject>,
    predicate_type: String,
    pub predicate: Verdict,
}

#[derive(Serialize, Deserialize)]
struct Subject {
    name: String,
    digest: BTreeMap<String, String>,
}

impl Subject {
    fn new(name: &str, algorithm: &str, digest: String) -> Self {
        Self { name: name.to_owned(), digest: [(algorithm.to_owned(), digest)].into() }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Verdict {
    pub release: String,
    pub run_id: Option<String>,
    pub time: String,
    pub status: Status,
    pub mode: Mode,
    pub base: Base,
    pub diff_digest: String,
    /// The folder that the gates ran in, from the project's root.
    pub folder: String,
    pub gates: Vec<Gate>,
    pub setup: Vec<Gate>,
    pub proof: ProofSettings,
    pub mutable_scope: Vec<String>,
    pub protected_scope: Vec<String>,
    pub checks: Vec<CheckMade>,
    pub evidence: Vec<Evidence>,
    /// Residual risks, and why a check was skipped.
    pub findings: Vec<Finding>,
    pub rules: Vec<Kept>,
    pub policies: Vec<PolicyInfo>,
    /// Null if the embedder ran the gates itself.
    pub sandbox: Option<SandboxLevel>,
    pub in_place: bool,
    pub unenforced: Vec<String>,
    pub allowed_in_advance: Vec<String>,
    pub decisions: Vec<DecisionMade>,
}

impl Statement {
    pub fn of(
        state: &RunState,
        store: &dyn Store,
        sandboxed: &SandboxedProject,
        policies: &[PolicyInfo],
        redactor: &Redactor,
    ) -> Result<Self, Fault> {
        let unsignable =
            |why: &str| Fault::new(codes::NOT_SIGNABLE, format!("the verdict was not signed: {why}"));
        let (Some(outcome), Some(proof), Some(shipped)) =
            (&state.outcome, state.proof(), facts::shown_diff(state))
        else {
            return Err(unsignable("the run has no proof"));
        };
        let (origin, fix) = (Origin::of(&state.task)?, proof.fix.load(store)?);
        let trees = sandboxed
            .project()
            .tree_ids([&Change::default(), &shipped.load(store)?, &fix])
            .map_err(tree_fault)?;
        let [base_tree, Some(tree), Some(trimmed_tree)] = trees else {
            return Err(unsignable("git has no tree for the change, as when it edits a submodule"));
        };
        let base = origin.base.filter(|base| base.tree == base_tree);
        let base = base.ok_or_else(|| unsignable("the project changed as the run ended; start a new run"))?;
        // A caller's change is proven whole and trimmed, and either may be merged.
        let trimmed = (trimmed_tree != tree).then(|| Subject::new("trimmed tree", GIT_TREE, trimmed_tree));
        let patch = Subject::new(FIX_PATCH, "sha256", digest(&fix.to_patch()));
        let contract = &state.task.contract;
        let mut predicate = Verdict {
            release: env!("CARGO_PKG_VERSION").to_owned(),
            run_id: state.run_id.clone(),
            time: format!("{:.3}", jiff::Timestamp::now()),
            status: outcome.status,
            mode: state.task.mode,
            base,
            diff_digest: shipped.digest().to_owned(),
            folder: state.task.folder.clone(),
            gates: contract.gates(),
            setup: contract.setup.clone(),
            proof: contract.proof.clone(),
            mutable_scope: contract.mutable_scope.clone(),
            protected_scope: contract.protected_scope.clone(),
            checks: proof.checks.clone(),
            evidence: facts::evidence(state).to_vec(),
            findings: outcome.findings.clone(),
            rules: origin.rules,
            policies: policies.to_vec(),
            sandbox: origin.sandbox,
            in_place: origin.in_place.is_some(),
            unenforced: origin.unenforced,
            allowed_in_advance: state.task.allow.clone(),
            decisions: state.decisions.iter().map(DecisionMade::from).collect(),
        };
        redactor.redact_fields(&mut predicate)?;
        Ok(Self {
            kind: STATEMENT.to_owned(),
            subject: [Subject::new("tree", GIT_TREE, tree)]
                .into_iter()
                .chain(trimmed)
                .chain([patch])
                .collect(),
            predicate_type: PREDICATE.to_owned(),
            predicate,
        })
    }

    /// Reads a statement whose signature is checked. The same key may sign other things, so its kind is checked too.
    pub fn read(json: &serde_json::Value) -> Result<Self, String> {
        if json["_type"] != STATEMENT || json["predicateType"] != PREDICATE {
            return Err(format!(
                "its statement is not of the type `{PREDICATE}`; if a later mendgate made it, upgrade"
            ));
        }
        Self::deserialize(json)
            .map_err(|error| format!("its statement cannot be read ({error}); upgrade mendgate"))
    }

    /// The trees that were proven.
    pub fn trees(&self) -> Vec<&str> {
        self.subject.iter().filter_map(|subject| Some(subject.digest.get(GIT_TREE)?.as_str())).collect()
    }
}
