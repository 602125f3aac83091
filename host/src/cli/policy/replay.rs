//! `policy replay`.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use mendgate_runtime::{Call, Policy, Role, Runtime, Sources, context};
use serde::Serialize;
use serde_json::Value;

use super::ask::{LimitFlags, PolicyFile, ask, explained, shown};
use super::case::{Case, MAX_CASE_BYTES};
use super::decision::{Choice, combined, decision, first_answer_wins, mildest};
use super::folder::{self, CASES};
use super::later::Later;
use super::recorded::{self, Recorded, Recording, Round};
use super::supplier::Supplier;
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
    /// The recorded policy that it replaces: `default`, or a path as the run named it [default: an earlier build
    /// of the same file; with none, it joins the others]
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
    /// The sources that it read and that the run had not recorded, which were worked out from what is here now.
    unrecorded: BTreeSet<String>,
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
    let mut replayer = Replayer {
        arguments,
        context,
        file,
        runtime: context.runtime()?,
        by_settings: HashMap::new(),
        later: Later::default(),
    };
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
        decisions.extend(replayer.replay_run(&recording)?);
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
    later: Later,
}

impl Replayer<'_> {
    /// Replays a run's questions. This policy takes the place of the one that is named, or of an earlier build of
    /// the same file. If there is neither, it joins the others of its role.
    fn replay_run(&mut self, run: &Recording) -> Result<Vec<Decision>> {
        let rounds = run.rounds(self.file.inspection.role);
        let is_replaced = |asked: &Recorded| match &self.arguments.instead_of {
            Some(name) => asked.call.policy.name == *name,
            None => self.was_asked(asked),
        };
        let mut questions: Vec<(&Round, Option<usize>)> = Vec::new();
        for round in &rounds {
            let places = (0..round.asked.len()).filter(|&place| is_replaced(&round.asked[place]));
            questions.extend(places.map(|place| (round, Some(place))));
        }
        if questions.is_empty() && self.arguments.instead_of.is_none() {
            questions.extend(rounds.iter().map(|round| (round, None)));
        }
        questions.into_iter().map(|(round, replaced)| self.replay(run, round, replaced)).collect()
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

    fn replay(&mut self, run: &Recording, round: &Round, replaced: Option<usize>) -> Result<Decision> {
        let role = self.file.inspection.role;
        let question = &round.asked[replaced.unwrap_or(0)];
        let Recorded { id, call: old } = question;
        let recorded_settings = self.was_asked(question).then(|| old.policy.settings.clone());
        let settings = self.arguments.settings.clone().or(recorded_settings).unwrap_or_else(|| "{}".into());
        if !self.by_settings.contains_key(&settings) {
            let policy = self.file.load(&self.runtime, role, &settings, self.arguments.limits.limits());
            self.by_settings.insert(settings.clone(), policy.map_err(explained)?);
        }
        let sources = run.sources(round).with_context(|| format!("cannot replay {id}"))?;
        let mut supplier = Supplier::new(run, round, sources, self.context);
        let beside = match replaced {
            None => &round.asked[..],
            Some(place) if first_answer_wins(role) => &round.asked[place + 1..],
            Some(_) => &[],
        };
        let mut others = combined(role, beside.iter().map(|asked| &asked.call.answer));
        if replaced.is_some() && (role == Role::Budget || (role == Role::Classifier && beside.is_empty())) {
            let later = self.later.answer(&old.policy, &old.input, &mut supplier, &self.runtime);
            others = later.with_context(|| format!("cannot replay {id}"))?;
        }
        if role == Role::Classifier {
            supplier.sources.insert(context::NEXT_DIAGNOSIS.to_owned(), context::encode(&others));
        }
        let new = ask(&self.by_settings[&settings], &old.input, &mut supplier)?;
        let choice = Choice::new(&old.input, &supplier.sources);
        let error = match &new.answer {
            Ok(answer) => choice.refusal(answer),
            Err(error) => Some(error.to_string()),
        };
        let answered = |policy: String, call: Call<Value>, error: Option<String>, others: &Value| {
            let answer = call.answer.unwrap_or_default();
            let together = combined(role, [&answer, others]);
            let decision = if error.is_some() { "fails".into() } else { decision(role, &together, &choice) };
            Answered { policy, decision, answer, error, fuel: call.fuel, logs: call.logs }
        };
        let replayed = answered(self.file.name.clone(), new, error, &others);
        let recorded = match replaced {
            Some(_) => {
                let call = Call { answer: Ok(old.answer.clone()), fuel: old.fuel, logs: old.logs.clone() };
                answered(old.policy.name.clone(), call, old.error.clone(), &others)
            }
            None => {
                let calls = || round.asked.iter().map(|asked| &asked.call);
                let call = Call {
                    answer: Ok(others),
                    fuel: calls().fold(0, |fuel, call| call.fuel.saturating_add(fuel)),
                    logs: calls().flat_map(|call| call.logs.clone()).collect(),
                };
                let names: Vec<_> = calls().map(|call| call.policy.name.as_str()).collect();
                answered(names.join(", "), call, calls().find_map(|call| call.error.clone()), &mildest(role))
            }
        };
        let changed = recorded.decision != replayed.decision;
        let mut decision = Decision {
            id: id.clone(),
            step: old.step.as_str(),
            iteration: old.iteration,
            changed,
            recorded,
            replayed,
            unrecorded: supplier.unrecorded,
            saved: None,
        };
        if self
            .arguments
            .save
            .iter()
            .any(|id| *id == decision.id || id == "all" || (id == "changed" && changed))
        {
            decision.saved = Some(self.save(&decision, &settings, old.input.clone(), &supplier.sources)?);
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

impl Report for Replayed {
    fn succeeded(&self) -> bool {
        self.failed == 0 && !(self.check && self.changed > 0)
    }
}

impl fmt::Display for Replayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Decision { id, step, iteration, changed, recorded, replayed, saved, .. } in &self.decisions {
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
        let unrecorded: BTreeSet<&str> =
            self.decisions.iter().flat_map(|decision| &decision.unrecorded).map(String::as_str).collect();
        if !unrecorded.is_empty() {
            let names = Vec::from_iter(unrecorded).join(", ");
            writeln!(f, "not recorded by the runs, so taken from what is here now: {names}")?;
        }
        writeln!(f, "{} of {} decisions would change", self.changed, self.decisions.len())
    }
}
