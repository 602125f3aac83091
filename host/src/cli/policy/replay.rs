//! `policy replay`.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use mendgate_runtime::{Policy, Role, Runtime, Sources};
use serde::Serialize;
use serde_json::{Value, json};

use super::ask::{LimitFlags, PolicyFile, ask, explained, shown};
use super::case::{Case, MAX_CASE_BYTES};
use super::folder::{self, CASES};
use super::recorded::{self, Recorded, Recording};
use super::{Context, Report, progress};
use crate::registry::are_releases_of_one;

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// A policy's folder, file or oci:// reference
    #[arg(default_value = ".")]
    policy: PathBuf,
    /// A stored run's name or folder [default: all of the project's]
    #[arg(long = "run", value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// The recorded policy that it replaces: `default`, or a path as the run named it
    #[arg(long, value_name = "NAME")]
    instead_of: Option<String>,
    /// Its settings [default: those recorded for the same file, or none]
    #[arg(long, value_name = "JSON")]
    settings: Option<String>,
    /// Also list the decisions that stay the same
    #[arg(long)]
    all: bool,
    /// Exit 1 if a decision would change
    #[arg(long)]
    check: bool,
    /// Save a question as a test case: its id in the list, `changed` or `all`
    #[arg(long, value_name = "ID")]
    save: Vec<String>,
    /// Where to save cases [default: `cases` beside the policy]
    #[arg(long, value_name = "FOLDER")]
    cases: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Serialize)]
pub(super) struct Replayed {
    changed: usize,
    /// Calls in which the policy trapped, ran out or answered badly.
    failed: usize,
    decisions: Vec<Decision>,
    #[serde(skip)]
    show_all: bool,
    #[serde(skip)]
    check: bool,
}

#[derive(Serialize)]
struct Decision {
    id: String,
    step: &'static str,
    iteration: u32,
    changed: bool,
    recorded: Answered,
    replayed: Answered,
    saved: Option<String>,
}

#[derive(Serialize)]
struct Answered {
    policy: String,
    /// The part of the answer that steers a run.
    decision: String,
    answer: Value,
    error: Option<String>,
    fuel: u64,
    logs: Vec<String>,
}

pub(super) fn run(arguments: &Arguments, context: &Context) -> Result<Replayed> {
    let file = PolicyFile::read_fresh(&arguments.policy, context)?;
    let runs = recorded::find_runs(&arguments.runs, context)?;
    let mut replayer =
        Replayer { arguments, context, file, runtime: context.runtime()?, by_settings: HashMap::new() };
    let mut decisions = Vec::new();
    for run in &runs {
        let recording = match Recording::open(run) {
            // One old run should not stand in the way of the rest.
            Err(error) if arguments.runs.is_empty() && !arguments.check => {
                progress(format_args!("warning: left out: {error}"));
                continue;
            }
            recording => recording?,
        };
        for question in replayer.questions(&recording) {
            let sources = recording
                .sources(&question.call)
                .with_context(|| format!("cannot replay {}", question.id))?;
            decisions.push(replayer.replay(question, &sources)?);
        }
    }
    let asked = arguments.instead_of.as_ref().map(|name| format!(" named `{name}`")).unwrap_or_default();
    let role = replayer.file.inspection.role;
    ensure!(!decisions.is_empty(), "no stored run asked a {role}{asked}, so there is nothing to replay");
    let is_known =
        |id: &str| matches!(id, "all" | "changed") || decisions.iter().any(|decision| decision.id == id);
    if let Some(id) = arguments.save.iter().find(|id| !is_known(id)) {
        bail!("no question has the id `{id}`\nhint: `--all` lists them; the first is `{}`", decisions[0].id);
    }
    Ok(Replayed {
        changed: decisions.iter().filter(|decision| decision.changed).count(),
        failed: decisions.iter().filter(|decision| decision.replayed.error.is_some()).count(),
        decisions,
        show_all: arguments.all,
        check: arguments.check,
    })
}

struct Replayer<'a> {
    arguments: &'a Arguments,
    context: &'a Context,
    file: PolicyFile,
    runtime: Runtime,
    by_settings: HashMap<String, Policy>,
}

impl Replayer<'_> {
    /// What the run asked of the policy that this one replaces: the one named, or an earlier build of the same
    /// file, or else each of its role.
    fn questions(&self, run: &Recording) -> Vec<Recorded> {
        let mut questions = run.questions(self.file.inspection.role);
        if let Some(name) = &self.arguments.instead_of {
            questions.retain(|question| question.call.policy.name == *name);
        } else if questions.iter().any(|question| self.was_asked(question)) {
            questions.retain(|question| self.was_asked(question));
        }
        questions
    }

    fn was_asked(&self, question: &Recorded) -> bool {
        let policy = &question.call.policy;
        // The recorded name is relative to where the run began. This command may be run from a folder below
        // that, so each folder above is tried.
        let mut places =
            self.context.dir.ancestors().filter_map(|dir| dir.join(&policy.name).canonicalize().ok());
        let is_same_file = |ours: PathBuf| places.any(|theirs| theirs == ours);
        policy.digest == self.file.inspection.digest
            || are_releases_of_one(&policy.name, &self.file.name)
            || self.file.path.canonicalize().is_ok_and(is_same_file)
    }

    fn replay(&mut self, question: Recorded, sources: &Sources) -> Result<Decision> {
        let role = self.file.inspection.role;
        let recorded_settings = self.was_asked(&question).then(|| question.call.policy.settings.clone());
        let settings = self.arguments.settings.clone().or(recorded_settings).unwrap_or_else(|| "{}".into());
        if !self.by_settings.contains_key(&settings) {
            let policy = self.file.load(&self.runtime, role, &settings, self.arguments.limits.limits());
            self.by_settings.insert(settings.clone(), policy.map_err(explained)?);
        }
        let Recorded { id, call: old } = question;
        let new = ask(&self.by_settings[&settings], &old.input, sources)?;
        let new_answer = new.answer.map_err(|error| error.to_string());
        let recorded =
            Answered::new(role, old.policy.name, old.error.map_or(Ok(old.answer), Err), old.fuel, old.logs);
        let replayed = Answered::new(role, self.file.name.clone(), new_answer, new.fuel, new.logs);
        let changed = recorded.decision != replayed.decision;
        let mut decision = Decision {
            id,
            step: old.step.as_str(),
            iteration: old.iteration,
            changed,
            recorded,
            replayed,
            saved: None,
        };
        if self
            .arguments
            .save
            .iter()
            .any(|id| *id == decision.id || id == "all" || (id == "changed" && changed))
        {
            decision.saved = Some(self.save(&decision, &settings, old.input, sources)?);
        }
        Ok(decision)
    }

    /// Saves a question as a test case that expects the policy's present answer. If the policy fails on it,
    /// the case expects the recorded answer, or else the mildest one, and so fails until the policy is
    /// mended.
    fn save(&self, decision: &Decision, settings: &str, input: Value, sources: &Sources) -> Result<String> {
        let sound = [&decision.replayed, &decision.recorded].into_iter().find(|side| side.error.is_none());
        let expect = sound.map_or_else(|| mildest(self.file.inspection.role), |side| side.answer.clone());
        let description = format!("Recorded at `{}` in attempt {}.", decision.step, decision.iteration);
        let text =
            serde_json::to_string_pretty(&Case::new(description, settings, input, sources, expect))? + "\n";
        ensure!(text.len() <= MAX_CASE_BYTES, "{} is too large for a case", decision.id);

        let cases = self.arguments.cases.as_ref().map(|cases| self.context.dir.join(cases));
        let cases = cases.unwrap_or_else(|| self.file.path.with_file_name(CASES));
        let path = cases.join(format!("{}.json", decision.id.replace(':', "-")));
        let name = shown(path.strip_prefix(&self.context.dir).unwrap_or(&path));
        if !path.exists() {
            folder::write(self.context.boundary(), &path, text.as_bytes())?;
        } else if folder::read(self.context.boundary(), &path, MAX_CASE_BYTES)? != text.as_bytes() {
            bail!(
                "{name} already exists, and differs\nhint: rename or remove it to save this question again"
            );
        }
        Ok(name)
    }
}

fn mildest(role: Role) -> Value {
    match role {
        Role::Classifier | Role::Reader => Value::Null,
        Role::Budget => json!({"action": "proceed"}),
        Role::Handoff => json!([]),
    }
}

impl Answered {
    fn new(role: Role, policy: String, answer: Result<Value, String>, fuel: u64, logs: Vec<String>) -> Self {
        let decision = answer.as_ref().map_or_else(|_| "fails".into(), |answer| decision(role, answer));
        Self {
            policy,
            decision,
            error: answer.as_ref().err().cloned(),
            answer: answer.unwrap_or_default(),
            fuel,
            logs,
        }
    }
}

/// Leaves out what is only wording or order, so that a rephrased reason is not a change.
fn decision(role: Role, answer: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or("unknown").to_owned();
    match role {
        Role::Classifier | Role::Reader if answer.is_null() => "no answer".into(),
        Role::Classifier => format!("{} ({})", text(&answer["class"]), text(&answer["nature"])),
        Role::Reader => text(&answer["tool"]),
        Role::Budget => text(&answer["action"]),
        Role::Handoff => {
            let describe = |trigger: &Value| match trigger["path"].as_str() {
                Some(path) => format!("{} in {path}", text(&trigger["name"])),
                None => text(&trigger["name"]),
            };
            let mut triggers: Vec<String> = answer.as_array().into_iter().flatten().map(describe).collect();
            triggers.sort();
            triggers.dedup();
            if triggers.is_empty() { "no trigger".into() } else { triggers.join(", ") }
        }
    }
}

impl Report for Replayed {
    fn succeeded(&self) -> bool {
        self.failed == 0 && !(self.check && self.changed > 0)
    }
}

impl fmt::Display for Replayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Decision { id, step, iteration, changed, recorded, replayed, saved } in &self.decisions {
            if !(self.show_all || *changed || saved.is_some() || replayed.error.is_some()) {
                continue;
            }
            writeln!(
                f,
                "{} {id} ({step}, attempt {iteration})",
                if *changed { "changed" } else { "same   " }
            )?;
            writeln!(f, "  was: {} [{}]", recorded.decision, recorded.policy)?;
            writeln!(f, "  now: {}", replayed.error.as_ref().unwrap_or(&replayed.decision))?;
            saved.iter().try_for_each(|case| writeln!(f, "  saved as {case}"))?;
        }
        writeln!(f, "{} of {} decisions would change", self.changed, self.decisions.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wording_and_order_are_not_part_of_a_decision() {
        let first =
            json!([{"name": "auth", "path": "a.py", "reason": "x"}, {"name": "billing", "path": null}]);
        let second = json!([{"name": "billing"}, {"name": "auth", "path": "a.py", "reason": "y"}]);
        assert_eq!(
            [&first, &second].map(|answer| decision(Role::Handoff, answer)),
            ["auth in a.py, billing"; 2]
        );
        assert_eq!(decision(Role::Classifier, &json!({"class": null, "nature": "flaky"})), "unknown (flaky)");
    }
}
