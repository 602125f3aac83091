//! What a run keeps of the log that `fix --log` took its target from, and what it then tells a person.

use mendgate_engine::{Finding, RunState, Status, codes};
use serde::{Deserialize, Serialize};

use crate::names::name_up_to;

const NAMED_TESTS: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FromLog {
    /// The plan's line on how the target was chosen.
    pub choice: String,
    /// Whether only a person at a terminal may approve the target.
    pub needs_confirmation: bool,
    /// The bare names of the log's failed tests that the target is to run.
    pub tests: Vec<String>,
}

impl FromLog {
    /// What to do next, where the usual advice would mislead.
    pub fn next_step(&self, status: Status) -> Option<&'static str> {
        match status {
            Status::AwaitingApproval if self.needs_confirmation => Some(
                "`--yes` does not cover this target, since a log is untrusted. A person reads it, and runs `mendgate approve` at a terminal, or types it after `--`.",
            ),
            Status::NotReproduced => Some(
                "Nothing was edited: the log's failure does not show here. Check out the commit that the log is of, or name after `--` a command with the job's own options and variables. The failure may also be flaky, or come from that machine.",
            ),
            _ => None,
        }
    }

    /// Names the log's tests that did not fail here although the target did. The verdict says nothing of their fault.
    pub fn unseen_failures(&self, state: &RunState) -> Option<Finding> {
        let run = &state.runs.get(state.baseline.as_ref()?.failing_run)?.run;
        // A log also counts a suite around a failed test as failed, and may give only the end of a title.
        let fails = |name: &str| {
            let as_suite = format!("{name} > ");
            run.failures()
                .any(|test| test.name == name || test.id.ends_with(name) || test.id.contains(&as_suite))
        };
        let unseen: Vec<String> =
            self.tests.iter().filter(|name| !fails(name)).map(|name| format!("`{name}`")).collect();
        let names = name_up_to(NAMED_TESTS, &unseen);
        let message = format!(
            "the log shows {names} failing, which was not seen here, so this run says nothing of that"
        );
        (!unseen.is_empty() && !run.tests.is_empty()).then(|| Finding::note(codes::NOT_AS_LOGGED, message))
    }
}
