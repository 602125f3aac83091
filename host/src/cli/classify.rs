//! `mendgate classify`: the classifier alone, on a saved log.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::process::ExitCode;

use mendgate_engine::{Contract, Diagnosis, Fault, Policies, codes};
use schemars::JsonSchema;
use serde::Serialize;

use super::args::Classify;
use super::flags::policy_specs;
use super::terminal::{self, BOLD, DIM, row};
use super::{Context, unreadable};
use crate::Host;
use crate::exec::to_gate_run;
use crate::plan::policies::{check_registry, is_projects_registry};
use crate::plan::policy_flags::{lay_over, replaces};
use crate::plan::{CONTRACT_NAMES, opened_by};

/// What kind of failure a log shows.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Classified {
    schema: u32,
    #[serde(flatten)]
    diagnosis: Diagnosis,
    /// The runner's own totals, where it gives any.
    tests: Option<Counts>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Counts {
    passed: u64,
    failed: u64,
}

pub(super) fn run(flags: &Classify, context: &Context) -> Result<ExitCode, Fault> {
    let mut settings = Contract::default();
    settings.policies.classifier = policy_specs(&flags.classifier);
    let is_replaced = replaces(&settings.policies.classifier);
    let contract =
        contract_on_disk(context).or_else(|fault| is_replaced.then(Contract::default).ok_or(fault))?;
    if !contract.policies.classifier.is_empty() {
        lay_over(&mut contract.clone(), &settings)
            .iter()
            .for_each(|said| terminal::err(&row(DIM, "dropped", said)));
    }
    let policies = classifiers(&context.host(None)?, &contract, &settings, flags.yes, context)?;
    let found = classify(&policies, context.open(&flags.log, "log")?, &flags.log, flags.exit_code)?;
    if context.json {
        terminal::json(&found);
        return Ok(ExitCode::SUCCESS);
    }
    let diagnosis = &found.diagnosis;
    let counts =
        found.tests.as_ref().map(|tests| format!("{} passed, {} failed", tests.passed, tests.failed));
    let rows = [
        ("summary", diagnosis.summary.clone()),
        ("location", diagnosis.location.clone().unwrap_or_default()),
        ("tests", counts.unwrap_or_default()),
        ("evidence", diagnosis.evidence.join("\n")),
        ("strategy", diagnosis.strategy.clone()),
        ("extra", Vec::from_iter(diagnosis.extra.iter().map(ToString::to_string)).join("\n")),
    ];
    let rest: String =
        rows.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| row(DIM, label, text)).collect();
    terminal::out(
        &(row(
            BOLD,
            "class",
            &format!("{} ({})", diagnosis.class.as_deref().unwrap_or("unknown"), diagnosis.nature),
        ) + &rest),
    );
    Ok(ExitCode::SUCCESS)
}

/// The working folder's `loop.yaml` as it is now, or an empty contract.
pub(super) fn contract_on_disk(context: &Context) -> Result<Contract, Fault> {
    for name in CONTRACT_NAMES {
        match context.boundary().read(name, 1 << 20) {
            Ok(bytes) => return Ok(Contract::from_yaml(name, &bytes)?),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(unreadable(Path::new(name), "contract", &error)),
        }
    }
    Ok(Contract::default())
}

/// The classifiers that the rules impose, and then those that a person's `settings` name, or else the project's.
/// A registry that the project names is asked only if that is `approved`.
pub(super) fn classifiers(
    host: &Host,
    project: &Contract,
    settings: &Contract,
    approved: bool,
    context: &Context,
) -> Result<Policies, Fault> {
    let mut named = project.clone();
    lay_over(&mut named, settings);
    let mut fetched = BTreeMap::new();
    for spec in named.policies.classifier.iter().filter(|spec| spec.is_in_registry()) {
        let reference = check_registry(&host.0, spec)?;
        let policy = match approved || !is_projects_registry(spec, settings) {
            true => context.fetch(&reference)?,
            false => host.0.registries.cached(&reference).ok_or_else(|| {
                let message = format!(
                    "loop.yaml names the classifier `{reference}`, and a registry counts as a grant\n\
                     hint: if you trust the project, `mendgate classify --yes LOG` fetches it"
                );
                Fault::invalid(codes::REGISTRY, message)
            })?,
        };
        fetched.insert(spec.source.as_str(), policy);
    }
    let boundary = opened_by(settings, context.boundary().clone(), &context.dir);
    let mut read = |name: &str| match fetched.get(name) {
        Some(policy) => Ok(policy.clone()),
        None => boundary.read(name, mendgate_runtime::MAX_WASM_BYTES).map_err(|error| error.to_string()),
    };
    let mut policies = Policies::load_classifiers(host.runtime(), &named, &mut read)?;
    host.0.rules.impose_on(&mut policies);
    Ok(policies)
}

pub(super) fn classify(
    policies: &Policies,
    log: impl Read,
    name: &Path,
    exit_code: Option<i32>,
) -> Result<Classified, Fault> {
    let (report, output) =
        mendgate_results::read_log(log).map_err(|error| unreadable(name, "log", &error))?;
    let tests = report.counts.map(|counts| Counts { passed: counts.passed, failed: counts.failed });
    let mut run = to_gate_run((report, output));
    run.exit_code = exit_code;
    Ok(Classified { schema: 1, diagnosis: mendgate_engine::classify(policies, "", &run)?, tests })
}
