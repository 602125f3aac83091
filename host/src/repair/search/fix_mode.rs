//! Running a linter's or formatter's own fix mode in the sandbox.

use std::collections::BTreeSet;
use std::sync::Arc;

use mendgate_engine::{Change, Fault, RepairRequest, TestKind};
use mendgate_syntax::{Analysis, Context, Parses};
use mendgate_tools::{fix_command, is_assignment, simple_commands};

use super::trials::Trials;
use super::{Candidate, RepairContext};
use crate::exec::{AgentCommand, Session};

pub(super) struct FixMode {
    session: Arc<Session>,
    /// The target's, since it is the target's tool that runs.
    grants: mendgate_sandbox::Grants,
}

impl FixMode {
    pub fn new(context: &RepairContext<'_>) -> Option<Self> {
        let session = context.session?.clone();
        let target = context.task.contract.gates().into_iter().find(|gate| gate.is_target())?;
        Some(Self { grants: session.granted_paths.resolve(&target.grants, false), session })
    }

    pub fn search(&self, request: &RepairRequest, trials: &mut Trials<'_>) -> Result<(), Fault> {
        let commands = commands(request);
        if commands.is_empty() {
            return Ok(());
        }
        let lines: Vec<String> = commands
            .iter()
            .filter_map(|words| shlex::try_join(words.iter().map(String::as_str)).ok())
            .collect();
        let script = format!("PATH=\"$PWD/node_modules/.bin:$PWD/.venv/bin:$PATH\"\n{}", lines.join("\n"));
        let exchange = self.session.exchange()?;
        let command = AgentCommand {
            argv: vec!["sh".to_owned(), "-c".to_owned(), script],
            stdin: Vec::new(),
            env: Vec::new(),
            grants: self.grants.clone(),
            timeout: trials.time_left() / 2,
            exchange: &exchange,
            home: None,
            read_only: false,
        };
        // A tool that is missing or fails has changed nothing, and the search goes on without it.
        let output = self.session.run_agent(trials.bench().checkpoint(), command)?;
        let mut edit = Change::default();
        let made = output.edit.unwrap_or_default();
        let split = Analysis::new(&made, &Context::default(), &Parses::default()).split();
        for (path, file) in split.source.files() {
            let is_edit = file.before.is_some() && file.after.is_some();
            if is_edit && mendgate_syntax::understands(path) && trials.bench().may_change(path) {
                edit.set(path, file.before.clone(), file.after.clone());
            }
        }
        let paths: Vec<&str> = edit.files().map(|(path, _)| path).collect();
        let said = request.diagnosis.as_ref().map(|diagnosis| format!(": {}", diagnosis.summary));
        let cause = format!(
            "a linter's or formatter's rule is broken in {}{}",
            paths.join(", "),
            said.unwrap_or_default()
        );
        let summary = format!("applied the tool's own fixes, from `{}`", lines.join("; "));
        trials.attempt(Candidate { edit, cause, summary }).map(drop)
    }
}

/// The fix modes of the tools that the failing command names, or else of one whose output offers a fix.
fn commands(request: &RepairRequest) -> Vec<Vec<String>> {
    // Quoting would take the meaning from a word that the shell expands, and from an assignment.
    let is_plain =
        |words: &Vec<String>| !words.iter().any(|word| word.contains(['$', '`']) || is_assignment(word));
    let steps = simple_commands(&request.failing_command).into_iter().filter(is_plain);
    let named: Vec<_> = steps.filter_map(|words| fix_command(&words)).collect();
    if !named.is_empty() {
        return named;
    }
    let findings = request.failing_tests.iter().filter(|test| test.kind == TestKind::Diagnostic);
    let files: BTreeSet<&str> = findings.filter_map(|test| test.file.as_deref()).collect();
    let offers = [
        ("potentially fixable with the `--fix` option", "eslint --fix --"),
        ("fixable with ", "ruff check --fix --"),
    ];
    let offered = offers.iter().find(|(offer, _)| !files.is_empty() && request.output.contains(offer));
    offered.map(|(_, tool)| tool.split(' ').chain(files).map(str::to_owned).collect()).into_iter().collect()
}
