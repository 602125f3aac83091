//! Turns a request, the project's `loop.yaml` and the host's rules into a task.

pub(crate) mod base;
mod dollars;
mod files;
mod imposed;
pub(crate) mod policies;
pub(crate) mod policy_flags;
mod reserved;
mod settings;

use std::path::Path;

pub(crate) use files::Files;
#[cfg(feature = "cli")]
pub(crate) use files::{CONTRACT_NAMES, opened_by};
pub(crate) use imposed::{check_proven_under, check_stored, rules_files};
use mendgate_engine::{Change, Contract, Fault, Gate, Mode, RepairerSettings, Task, codes};
pub(crate) use reserved::{check_reserved, reserved};
pub(crate) use settings::keep_to_their_own;

use crate::command_line::script;
use crate::grants;
use crate::level::SandboxLevel;
use crate::paths::from_root;
use crate::repair;
use crate::request::Request;
use crate::resources::Resources;

pub(crate) fn task(
    host: &Resources,
    request: &Request,
    mode: Mode,
    files: &Files<'_>,
    change: Option<&Change>,
) -> Result<Task, Fault> {
    let project = request.contract.clone().map_or_else(|| files.contract(), Ok)?;
    let mut notes: Vec<String> =
        project.unused_keys().iter().map(|key| format!("`{key}` in loop.yaml has no effect here.")).collect();
    let widens_grants = !grants::in_use(&project, mode).describe().is_empty()
        || project.reviewer.as_ref().is_some_and(|gate| gate.grants.network != Some(false));
    let mut contract = settings::merge(project, &request.settings, files.dir())?;
    if mode == Mode::Check && request.settings.suite.is_none() && request.settings.target.is_some() {
        contract.suite = contract.target.take();
    }
    let dropped_policies = policy_flags::lay_over(&mut contract, &request.settings);
    let widens_grants = widens_grants
        || contract
            .policies
            .in_registries()
            .any(|spec| policies::is_projects_registry(spec, &request.settings));
    contract.validate()?;
    files.check_modules(&contract, request)?;
    let mut suite_gaps = Vec::new();
    if contract.suite.is_none() {
        contract.suite = match change.filter(|_| mode == Mode::Check && contract.target.is_none()) {
            Some(change) => {
                let mut suites = suites_for(change, files).into_iter();
                let first = suites.next();
                contract.quality_gates.extend(suites);
                first
            }
            None => detected_suite(&contract, files),
        };
        notes.push(match &contract.suite {
            Some(suite) => format!("The suite was detected: `{}`. `--suite` names another.", suite.run),
            None => {
                "No suite was detected, so only the gates above can show a regression. `--suite` names one."
                    .to_owned()
            }
        });
        if let Some(suite) = &contract.suite {
            let gates: Vec<_> = contract.quality_gates.iter().map(|gate| gate.run.argv()).collect();
            suite_gaps = mendgate_results::suite_gaps(&suite.run.argv(), &gates, &|path| files.text(path));
            notes.extend(suite_gaps.iter().map(|gap| format!("Note that {gap}.")));
        }
    }
    if mode == Mode::Generate && contract.target.is_none() {
        contract.target = contract.suite.clone();
    }
    // The project's own target may never run a test that is written for a report.
    if mode == Mode::Check || (request.issue.is_some() && request.settings.target.is_none()) {
        make_suite_the_target(&mut contract)?;
    }

    for (path, patterns) in files.protections_above()? {
        notes.push(format!("Of {path}, only `protected_scope` applies in this folder."));
        contract.protected_scope.extend(patterns);
    }

    let mut task = Task::new(mode, contract);
    task.folder = files.folder().to_owned();
    task.approved = request.approved && !(widens_grants && request.distrusts_grants);
    task.widens_grants = widens_grants;
    task.allow = request.allow.clone();
    task.spec = request.spec.clone();
    task.issue = request.issue.clone();
    task.ceiling = host.rules.ceiling().unwrap_or_default();
    task.context = request.context.clone().into_iter().chain(host.rules.context()).collect();
    notes.extend(imposed::raise(host, &mut task, &request.settings, files));
    if !mode.caller_holds_change() && !request.parts.has_repairer() {
        notes.extend(repair::keep_keys_from_gates(&mut task.contract)?);
        notes.extend(repair::keep_keys_apart(&mut task.contract)?);
        notes.extend(reserved::keep_from_projects_choices(host, &mut task, &request.settings)?);
    }
    let taken = reserved::keep_from_others(&mut task.contract, &reserved(&request.settings), files.dir());
    notes.extend(taken.map(|taken| {
        format!(
            "No gate, set-up command or reviewer gets {taken}, which leads to what is the repairer's alone."
        )
    }));
    let template = |repairer: &RepairerSettings| {
        repairer.prompt.as_ref().map(|path| files.setting_text(path, "the prompt's template")).transpose()
    };
    task.prompt_template = template(&task.contract.repairer)?;
    task.prompt_templates = task.contract.repairers.iter().map(template).collect::<Result<_, _>>()?;
    task.steering_files = files.root().map(|root| steering_files(host, &task, root)).unwrap_or_default();
    task.gates_share_state = gates_share_state(&task.contract, files);
    if task.contract.conditions().next().is_some() {
        notes.push(
            "No default policy enforces the stop and handoff conditions; a person should check them."
                .to_owned(),
        );
    }
    if !request.parts.has_repairer() {
        notes.extend(repair::ask_before_sending_key(&mut task, &request.settings));
    }
    let (listed, asked) = (task.contract.repairers.len(), task.contract.candidates.unwrap_or(1));
    if listed > asked as usize && !task.has_ladder() && !mode.caller_holds_change() {
        notes.push(format!(
            "Not all of the {listed} repairers get a turn; `--candidates {listed}` gives each one."
        ));
    }
    notes.extend(dollars::drop_projects_prices(&mut task, &request.settings));
    notes.extend(dollars::notes(&task, &request.settings, request.parts.has_repairer()));
    task.notes = notes;
    task.suite_gaps = suite_gaps;
    task.dropped_policies = dropped_policies;
    task.validate()?;
    imposed::check_ceilings(host, &task, files.dir())?;
    Ok(task)
}

pub(crate) fn gates_share_state(contract: &Contract, files: &Files<'_>) -> bool {
    files.level().is_some_and(|level| level != SandboxLevel::Full)
        || contract.gates().iter().chain(&contract.setup).any(|gate| gate.grants.reaches_outside())
}

/// The project's own target stays as one more gate.
fn make_suite_the_target(contract: &mut Contract) -> Result<(), Fault> {
    let suite = contract.suite.clone().or(contract.target.clone()).ok_or_else(|| {
        let message = "no suite was detected; name the command that runs the tests after `--`, or as `suite` in loop.yaml";
        Fault::invalid(codes::NO_SUITE, message)
    })?;
    contract.quality_gates.extend(contract.target.replace(suite.clone()));
    contract.suite = Some(suite);
    Ok(())
}

fn suites_for(change: &Change, files: &Files<'_>) -> Vec<Gate> {
    let changed: Vec<&str> = change.files().map(|(path, _)| path).collect();
    let suites =
        mendgate_results::detect_suites(&changed, &|path| files.text(path), &|folder| files.names(folder));
    suites.into_iter().map(Gate::from).collect()
}

fn detected_suite(contract: &Contract, files: &Files<'_>) -> Option<Gate> {
    let target = contract.target.as_ref().map(|gate| gate.run.argv()).unwrap_or_default();
    mendgate_results::detect_suite(&target, &|path| files.text(path), &|folder| files.names(folder))
        .map(Gate::from)
}

/// The files in the project that steer `task`, by their paths from `root`: those that its contract names, and the rules'.
pub(crate) fn steering_files(host: &Resources, task: &Task, root: &Path) -> Vec<String> {
    let mut policies = task.contract.policies.clone();
    let sources = policies.files_mut().map(|spec| spec.source.clone());
    [paths_from_root(sources, &task.contract, &task.folder, root), rules_files(host, root)].concat()
}

/// The files in the project that a caller's settings name, by their paths from `root`.
pub(crate) fn given_files(settings: &Contract, folder: &str, root: &Path) -> Vec<String> {
    paths_from_root(policy_flags::given_files(&settings.policies).into_iter(), settings, folder, root)
}

fn paths_from_root(
    policies: impl Iterator<Item = String>,
    contract: &Contract,
    folder: &str,
    root: &Path,
) -> Vec<String> {
    let scripts = contract.reviewer.iter().filter_map(|gate| script(&gate.run));
    let paths = policies.chain(files::prompts(contract)).chain(files::modules(contract)).chain(scripts);
    paths.filter_map(|path| from_root(root, folder, &path)).collect()
}

/// A few words for the run folder's name.
pub(crate) fn topic(host: &Resources, task: &Task) -> String {
    const LONGEST: usize = 40;
    let target = task.contract.target.as_ref().map(|gate| gate.run.to_string()).unwrap_or_default();
    let target = crate::grants::redactor(&host.variables, &task.contract).redact(&target).into_owned();
    let last_word = target
        .split_whitespace()
        .rfind(|word| !word.starts_with('-'))
        .and_then(|word| word.rsplit(['/', ':']).find(|part| !part.is_empty()));
    let fallback = format!(
        "{} {}",
        task.mode.as_str(),
        if task.issue.is_some() {
            "issue"
        } else {
            last_word.filter(|_| task.mode != Mode::Generate).unwrap_or_default()
        }
    );
    let name = task.contract.name.as_ref().unwrap_or(&fallback).to_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let topic: String = words.join("-").chars().take(LONGEST).collect();
    if topic.is_empty() { "run".to_owned() } else { topic.trim_end_matches('-').to_owned() }
}
