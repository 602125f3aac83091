//! `policy eval`: asks classifiers about labelled logs, as `classify` would.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use mendgate_engine::{Contract, Policies, PolicySpec};
use mendgate_runtime::{Role, Runtime};
use serde_json::Value;

use super::Context;
use super::ask::{LimitFlags, PolicyFile};
use super::labels::{Contents, Label, LabelledLogs};
use super::scores::{Answer, Evaluated, Marked};
use crate::cli::saved_log::SavedLog;

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// A classifier's folder, file or oci:// reference, or `default`
    policy: PathBuf,
    /// A folder of logs with an index.jsonl that labels them, or the index itself
    folder: PathBuf,
    /// What stands after it in the list; repeat for several [default: `default`]
    #[arg(long, value_name = "POLICY")]
    then: Vec<PathBuf>,
    /// Put nothing after it
    #[arg(long, conflicts_with = "then")]
    alone: bool,
    /// Compare it with this one in its place [default: `default`]
    #[arg(long, value_name = "POLICY")]
    against: Option<PathBuf>,
    /// Its settings, as in loop.yaml
    #[arg(long, value_name = "JSON")]
    settings: Option<String>,
    /// Exit 1 if the class is right for a smaller share of the logs
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_accuracy: Option<f64>,
    /// Exit 1 if it loses a class or a cause that the other policy gets right
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    limits: LimitFlags,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    // A share such as 0.9 would pass nearly anything.
    let is_percent = |number: &f64| *number == 0.0 || (1.0..=100.0).contains(number);
    number.filter(is_percent).ok_or("expected a percentage from 1 to 100, such as 90")
}

/// A classifier, and those that stand after it.
struct Lineup {
    /// Their names, its own first.
    names: Vec<String>,
    policies: Policies,
}

pub(super) fn run(arguments: &Arguments, context: &Context) -> Result<Evaluated> {
    let logs = LabelledLogs::open(&arguments.folder, context)?;
    let settings = arguments.settings.as_deref().map(serde_json::from_str::<serde_json::Map<_, _>>);
    let settings = settings.transpose().context("`--settings` must be a JSON object")?.map(Value::Object);
    let (runtime, default) = (context.runtime()?, Path::new(PolicySpec::DEFAULT));
    let own = Lineup::load(&arguments.policy, settings, arguments, &runtime, context)?;
    let other = arguments.against.as_deref().or((!is_default(&arguments.policy)).then_some(default));
    ensure!(
        other.is_some() || !arguments.check,
        "`--check` needs another policy\nhint: name it with `--against`"
    );
    let other = other.map(|policy| Lineup::load(policy, None, arguments, &runtime, context)).transpose()?;

    let mut marked = Vec::new();
    for label in &logs.labels {
        let contents = logs.read(label)?;
        let log = SavedLog::read(contents.bytes.as_slice(), Path::new(&label.file), label.exit_code)
            .map_err(|fault| anyhow!("{}: {}", logs.place_of(label), fault.message))?;
        marked.push(Marked {
            file: label.file.clone(),
            label: label.class.clone(),
            also: label.also.clone(),
            cause_lines: label.cause_lines.clone(),
            answer: own.answer(&log, label, &contents),
            other: other.as_ref().map(|other| other.answer(&log, label, &contents)),
        });
    }
    let other = other.and_then(|other| other.names.into_iter().next());
    Ok(Evaluated::new(own.names, other, marked).held_to(arguments.min_accuracy, arguments.check))
}

fn is_default(policy: &Path) -> bool {
    policy.as_os_str() == PolicySpec::DEFAULT
}

impl Lineup {
    fn load(
        policy: &Path,
        mut settings: Option<Value>,
        arguments: &Arguments,
        runtime: &Runtime,
        context: &Context,
    ) -> Result<Self> {
        let by_default = arguments.then.is_empty() && !arguments.alone && !is_default(policy);
        let later = arguments.then.iter().map(PathBuf::as_path);
        let list =
            [policy].into_iter().chain(later).chain(by_default.then_some(Path::new(PolicySpec::DEFAULT)));
        let (mut contract, mut files) = (Contract::default(), HashMap::new());
        for typed in list {
            let mut spec = PolicySpec::new(PolicySpec::DEFAULT);
            if !is_default(typed) {
                let file = PolicyFile::read_fresh(typed, context)?;
                let (name, role) = (&file.name, file.inspection.role);
                ensure!(
                    role == Role::Classifier,
                    "{name} is a {role} policy, and only a classifier can be scored on logs\nhint: `mendgate policy replay` tries any policy on stored runs"
                );
                file.announce_compiling(runtime);
                spec.source = if name == PolicySpec::DEFAULT { format!("./{name}") } else { file.name };
                files.insert(spec.source.clone(), file.bytes);
            }
            let limits = arguments.limits.limits();
            (spec.fuel, spec.memory_mb) = (Some(limits.fuel), Some(limits.memory_bytes >> 20));
            spec.settings = settings.take();
            // Answers are told apart by name, and a policy that gave none would give none again.
            if contract.policies.classifier.iter().all(|listed| listed.source != spec.source) {
                contract.policies.classifier.push(spec);
            }
        }
        let mut read = |name: &str| files.get(name).cloned().ok_or_else(String::new);
        let policies =
            Policies::load_classifiers(runtime, &contract, &mut read).map_err(mendgate_engine::Fault::from);
        let policies = policies.map_err(|fault| anyhow!(fault.message))?;
        Ok(Self {
            names: contract.policies.classifier.into_iter().map(|spec| spec.source).collect(),
            policies,
        })
    }

    fn answer(&self, log: &SavedLog, label: &Label, contents: &Contents) -> Answer {
        match log.diagnose(&self.policies) {
            Ok(said) => Answer {
                class_is_right: label.accepts(&said.class),
                cause_is_quoted: contents.cause_is_in(&said.evidence),
                class: said.class,
                classifier: said.classifier,
                summary: said.summary,
                error: None,
            },
            Err(fault) => Answer {
                cause_is_quoted: contents.cause_is_in(&[]),
                error: Some(fault.message),
                ..Answer::default()
            },
        }
    }
}
