//! `mendgate classify`: the classifiers alone, on saved logs.

use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mendgate_engine::{Contract, Fault, Policies, codes};
use serde::Serialize;

use super::args::Classify;
use super::classified::Classified;
use super::flags::policy_specs;
use super::saved_log::SavedLog;
use super::terminal::{self, BOLD, DIM, RED, paint, row};
use super::{Context, unreadable};
use crate::plan::policies::{check_registry, is_projects_registry};
use crate::plan::policy_flags::{lay_over, replaces};
use crate::plan::{CONTRACT_NAMES, opened_by};
use crate::report::counted;
use crate::{Host, RunResult};

/// The endings of the files that are read from a folder.
const LOG_ENDINGS: [&str; 4] = ["log", "txt", "out", "xml"];

/// One of several logs, with what was found or why nothing was.
#[derive(Serialize)]
struct Entry {
    file: String,
    #[serde(flatten)]
    found: Option<Classified>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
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
    let classify = |path: &Path| {
        let log = SavedLog::read(context.open(path, "log")?, path, flags.exit_code)?;
        Classified::of(&log, &policies, context.boundary())
    };
    match flags.logs.as_slice() {
        [path] if !is_folder(path, context) => Ok(show_one(path, &classify(path)?, context)),
        named => Ok(show_many(&files(named, context)?, classify, context)),
    }
}

fn show_one(path: &Path, found: &Classified, context: &Context) -> ExitCode {
    if context.json {
        terminal::json(found);
        return ExitCode::SUCCESS;
    }
    let (file, mut text) = (path.display().to_string(), found.rows(false));
    if let Some((file, offer)) = shlex::try_quote(&file).ok().zip(found.offer()) {
        text += &row(DIM, "next", &format!("`mendgate fix --log {file}` {offer}."));
    }
    terminal::out(&text);
    ExitCode::SUCCESS
}

/// A log that cannot be read, or on which a policy fails, does not keep the others from being shown.
fn show_many(
    paths: &[PathBuf],
    classify: impl Fn(&Path) -> Result<Classified, Fault>,
    context: &Context,
) -> ExitCode {
    let (mut logs, mut exit_code) = (Vec::new(), 0);
    let mut first_with = HashMap::new();
    for path in paths {
        let (file, answer) = (path.display().to_string(), classify(path));
        let text = match &answer {
            Ok(found) => {
                let fingerprint = &found.diagnosis.fingerprint;
                let first = *first_with.entry(fingerprint.clone()).or_insert(path);
                let is_repeat = first != path && found.diagnosis.class.is_some() && !fingerprint.is_empty();
                let repeat = is_repeat.then(|| row(DIM, "same as", &first.display().to_string()));
                found.rows(true) + &repeat.unwrap_or_default()
            }
            Err(fault) => {
                exit_code = exit_code.max(RunResult::from(fault.clone()).status.exit_code());
                row(RED, "error", &fault.message)
            }
        };
        if !context.json {
            terminal::out(&format!("{}\n{text}\n", paint(BOLD, &file)));
        }
        let error = answer.as_ref().err().map(|fault| fault.message.clone());
        logs.push(Entry { file, found: answer.ok(), error });
    }
    if context.json {
        #[derive(Serialize)]
        struct Many {
            schema: u32,
            logs: Vec<Entry>,
        }
        terminal::json(&Many { schema: 1, logs });
    } else {
        terminal::out(&totals(&logs));
    }
    ExitCode::from(exit_code)
}

fn totals(logs: &[Entry]) -> String {
    let mut by_class: BTreeMap<&str, usize> = BTreeMap::new();
    for log in logs {
        *by_class.entry(log.found.as_ref().map_or("not classified", Classified::class)).or_default() += 1;
    }
    let counts: Vec<String> = by_class.iter().map(|(class, count)| format!("{count} {class}")).collect();
    row(BOLD, &counted(logs.len(), "log"), &counts.join(", "))
}

fn is_folder(path: &Path, context: &Context) -> bool {
    path != Path::new("-") && context.dir.join(path).is_dir()
}

/// The files that were `named`, with the logs directly in each folder in its place.
fn files(named: &[PathBuf], context: &Context) -> Result<Vec<PathBuf>, Fault> {
    if named.iter().filter(|path| *path == Path::new("-")).count() > 1 {
        return Err(Fault::invalid(
            codes::BAD_FILE,
            "standard input can hold only one log; put the others in files",
        ));
    }
    let mut files = Vec::new();
    for path in named {
        if !is_folder(path, context) {
            files.push(path.clone());
            continue;
        }
        let names = context.boundary().folder_given(path).and_then(|folder| folder.names());
        let is_log = |file: &PathBuf| {
            file.extension()
                .is_some_and(|ending| LOG_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
                && !is_folder(file, context)
        };
        let names = names.map_err(|error| unreadable(path, "folder", &error))?;
        let mut logs: Vec<PathBuf> = names.map(|name| path.join(name)).filter(is_log).collect();
        if logs.is_empty() {
            let message = format!(
                "{} has no .log, .txt, .out or .xml file\nhint: name the logs themselves",
                path.display()
            );
            return Err(Fault::invalid(codes::BAD_FILE, message));
        }
        logs.sort();
        files.append(&mut logs);
    }
    Ok(files)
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
