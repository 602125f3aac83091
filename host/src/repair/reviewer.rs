//! A reviewer that is a command. It sees the fixed tree, read-only, and says APPROVE or REJECT.

use std::sync::Arc;
use std::time::Duration;

use mendgate_engine::{Change, Fault, Gate, Review, ReviewRequest, Reviewer, excerpt};
use serde_json::Value;

use super::command::{agent_command, answer, setup_fault};
use super::{RepairContext, reply};
use crate::exec::Session;

const REASON_BYTES: usize = 1500;

struct CommandReviewer {
    gate: Gate,
    session: Arc<Session>,
    grants: mendgate_sandbox::Grants,
}

pub(super) fn choose(gate: &Gate, context: &RepairContext<'_>) -> Result<Arc<dyn Reviewer>, Fault> {
    let session = context.session()?;
    let grants = session.granted_paths.resolve(&gate.grants, context.has_network(&gate.grants));
    Ok(Arc::new(CommandReviewer { gate: gate.clone(), session, grants }))
}

impl Reviewer for CommandReviewer {
    fn review(&self, request: &ReviewRequest, change: &Change) -> Result<Review, Fault> {
        let exchange = self.session.exchange()?;
        let mut command = agent_command(
            self.gate.run.argv(),
            &exchange,
            ("review", request.iteration),
            request,
            &request.prompt,
        )?;
        command.timeout = Duration::from_millis(request.time_limit_ms)
            .min(self.gate.timeout.map_or(Duration::MAX, Duration::from_secs));
        command.grants = self.grants.clone();
        command.read_only = true;
        let output = self.session.run_agent(change, command)?;
        let said = answer(&exchange, &output);
        let could_not_run = output.finished.limit.is_some() || output.finished.exit.shell_code() >= 126;
        match stated(&said) {
            Some(Review::Reject(reason)) => Ok(Review::Reject(reason)),
            _ if output.finished.success() => Ok(Review::Approve),
            _ if could_not_run => Err(setup_fault(&format!("the reviewer `{}`", self.gate.run), &output)),
            _ => Ok(Review::Reject(excerpt(
                format!("it exited {}: {said} {}", output.finished.exit.shell_code(), output.stderr).trim(),
                REASON_BYTES,
            ))),
        }
    }
}

/// The verdict that `said` ends with, as JSON or as a line that starts with the word.
fn stated(said: &str) -> Option<Review> {
    let verdict =
        |word: &str, reason: &str| match word.trim_start_matches(|c: char| !c.is_alphabetic()).to_uppercase()
        {
            word if word.starts_with("APPROVE") => Some(Review::Approve),
            word if word.starts_with("REJECT") => Some(Review::Reject(excerpt(reason.trim(), REASON_BYTES))),
            _ => None,
        };
    if let Some(object) = reply::last_object(said, &["verdict"]) {
        let field = |key: &str| object.get(key).and_then(Value::as_str);
        return verdict(field("verdict")?, field("reason").unwrap_or(said));
    }
    let unlabelled = |line: &'_ str| {
        line.split_once(':')
            .filter(|(label, _)| label.to_lowercase().contains("verdict"))
            .map_or(line, |(_, rest)| rest)
            .to_owned()
    };
    said.lines().rev().find_map(|line| verdict(&unlabelled(line), said))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_stated_verdict_counts() {
        let rejects = |said| matches!(stated(said), Some(Review::Reject(_)));
        assert!(rejects("APPROVE?\n**REJECT**: it hides the error") && rejects("Verdict: rejected"));
        assert_eq!(
            stated(r#"{"verdict": "REJECT", "reason": "too wide"}"#),
            Some(Review::Reject("too wide".to_owned()))
        );
        assert_eq!(stated("I would not reject this.\nAPPROVE"), Some(Review::Approve));
        assert_eq!(stated("fine by me"), None);
    }
}
