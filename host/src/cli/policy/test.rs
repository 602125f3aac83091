//! `policy test`.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use mendgate_runtime::{Call, Fault, Policy, PolicyError};
use serde::Serialize;
use serde_json::Value;

use super::ask::{LimitFlags, PolicyFile, ask, explained, shown};
use super::case::{Case, differences};
use super::folder::{self, CASES};
use super::{Context, Report};

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// A policy's folder, file or oci:// reference
    #[arg(default_value = ".")]
    policy: PathBuf,
    /// A case, or a folder of them [default: `cases` beside the policy]
    #[arg(long, value_name = "PATH")]
    cases: Option<PathBuf>,
    /// Also show the answer and the log of cases that pass
    #[arg(long)]
    answers: bool,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Serialize)]
pub(super) struct Tested {
    passed: usize,
    failed: usize,
    cases: Vec<Outcome>,
    #[serde(skip)]
    show_answers: bool,
}

#[derive(Serialize)]
struct Outcome {
    case: String,
    passed: bool,
    problems: Vec<String>,
    answer: Value,
    fuel: u64,
    logs: Vec<String>,
}

pub(super) fn run(arguments: &Arguments, context: &Context) -> Result<Tested> {
    let file = PolicyFile::read_fresh(&arguments.policy, context)?;
    let runtime = context.runtime()?;
    let role = file.inspection.role;
    let root = arguments
        .cases
        .as_ref()
        .map_or_else(|| file.path.with_file_name(CASES), |path| context.dir.join(path));
    let mut paths = find_cases(&root, context)?;
    ensure!(!paths.is_empty(), "there are no cases in {}\nhint: a case is a `.json` file", root.display());
    paths.sort();

    let mut by_settings: HashMap<String, Result<Policy, PolicyError>> = HashMap::new();
    let mut cases = Vec::new();
    for path in paths {
        let case = Case::read(context.boundary(), &path, role)?;
        let load = |settings: &String| file.load(&runtime, role, settings, arguments.limits.limits());
        let call =
            match (by_settings.entry(case.settings_json()).or_insert_with_key(load), case.question(role)) {
                (Ok(policy), Some((input, sources))) => ask(policy, &input, &sources)?,
                (Ok(_), None) => unasked(Ok(Value::Null)),
                (Err(error), _) if matches!(error.fault, Fault::NotAPolicy(_) | Fault::Import(_)) => {
                    return Err(explained(error.clone()));
                }
                (Err(error), _) => unasked(Err(error.clone())),
            };
        let problems = judge(&case, &call.answer);
        cases.push(Outcome {
            case: shown(path.strip_prefix(&context.dir).unwrap_or(&path)),
            passed: problems.is_empty(),
            problems,
            answer: call.answer.unwrap_or_default(),
            fuel: call.fuel,
            logs: call.logs,
        });
    }
    let passed = cases.iter().filter(|case| case.passed).count();
    Ok(Tested { passed, failed: cases.len() - passed, cases, show_answers: arguments.answers })
}

fn unasked(answer: Result<Value, PolicyError>) -> Call<Value> {
    Call { answer, fuel: 0, logs: Vec::new() }
}

/// `root` itself, or each `.json` file under it that is not hidden. Links to folders are not followed.
fn find_cases(root: &Path, context: &Context) -> Result<Vec<PathBuf>> {
    if !root.is_dir() {
        return Ok(Vec::from_iter(root.exists().then(|| root.to_owned())));
    }
    let mut found = folder::files(context.boundary(), root, &[])?;
    found.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")));
    Ok(found)
}

fn judge(case: &Case, answer: &Result<Value, PolicyError>) -> Vec<String> {
    match (answer, &case.expect_error) {
        (Ok(answer), None) => differences("answer", case.expect.as_ref().unwrap_or(&Value::Null), answer),
        (Ok(_), Some(text)) => vec![format!("expected an error with `{text}`, and there was none")],
        (Err(error), Some(text)) if error.fault.to_string().contains(text) => Vec::new(),
        (Err(error), Some(text)) => vec![format!("expected an error with `{text}`, got: {error}")],
        (Err(error), None) => vec![error.to_string()],
    }
}

impl Report for Tested {
    fn succeeded(&self) -> bool {
        self.failed == 0
    }
}

impl fmt::Display for Tested {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Outcome { case, passed, problems, answer, fuel, logs } in &self.cases {
            writeln!(f, "{} {case} (fuel {fuel})", if *passed { "ok  " } else { "FAIL" })?;
            problems.iter().try_for_each(|problem| writeln!(f, "     {problem}"))?;
            if self.show_answers {
                writeln!(f, "     answer: {answer}")?;
            }
            if self.show_answers || !passed {
                logs.iter().try_for_each(|line| writeln!(f, "     log: {line}"))?;
            }
        }
        writeln!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}
