//! `approve`, `reject` and `cancel`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use mendgate::Decision;
use serde_json::json;
use temporalio_client::errors::WorkflowUpdateError;

use super::repairs::Repairs;
use super::{BadInput, show};
use crate::args::{Common, Decide};
use crate::standing::Stage;
use crate::terminal::{self, row};
use crate::workflows::repair::{RepairWorkflow, Ruling, Verdict};

const SHORTEST_DIGEST: usize = 12;
/// A workflow's start, and the scheduling of its first task.
const EVENTS_BEFORE_A_WORKER: usize = 2;

pub async fn run(flags: Decide, verdict: Verdict, triggers: Vec<String>, common: Common) -> Result<ExitCode> {
    let repairs = Repairs::connect(&common).await?;
    let standing = repairs.one(&flags.id).await?.repair.standing;
    let in_full = |typed: String| {
        let is_its_start =
            |whole: &String| typed.len() >= SHORTEST_DIGEST && whole.starts_with(&typed.to_lowercase());
        standing.digest_for(verdict.choice()).cloned().filter(is_its_start).unwrap_or(typed)
    };
    let mut decision = Decision::default();
    (decision.by, decision.reason) = (flags.by.or_else(|| whoami::username().ok()), flags.reason);
    (decision.digest, decision.triggers) = (flags.digest.map(in_full), triggers);
    let ruling = Ruling { verdict, decision, events: standing.events };
    let refused = |why: &str| BadInput(format!("nothing was decided: {why}"));
    // The workflow checks this too, but only once a worker is there, and not at all once it has ended.
    ruling.check(&standing).map_err(|why| refused(&why))?;
    let workflow = repairs.client.get_workflow_handle::<RepairWorkflow>(&flags.id);
    match workflow.execute_update(RepairWorkflow::decide, ruling, Default::default()).await {
        Err(WorkflowUpdateError::Failed(failure)) => return Err(refused(&failure.message).into()),
        taken => taken.context("no worker took the decision; see that one is running, and try again")?,
    }
    if flags.wait {
        return show::when_stopped(&repairs, &flags.id, &common).await;
    }
    say(if matches!(verdict, Verdict::Reject) { "rejected" } else { "approved" }, &flags.id, &common)
}

pub async fn cancel(id: &str, common: Common) -> Result<ExitCode> {
    let repairs = Repairs::connect(&common).await?;
    let status = repairs.one(id).await?.repair.standing.status;
    if status != Stage::Running && !status.waits() {
        return Err(BadInput(format!("the repair has ended already, as {}", status.as_str())).into());
    }
    let workflow = repairs.client.get_workflow_handle::<RepairWorkflow>(id);
    // Only a worker can heed a cancellation, and a queue with a mistyped name will never have one.
    match workflow.describe(Default::default()).await?.history_length() <= EVENTS_BEFORE_A_WORKER {
        true => workflow.terminate(Default::default()).await?,
        false => workflow.cancel(Default::default()).await?,
    }
    say("cancelling", id, &common)
}

fn say(done: &str, id: &str, common: &Common) -> Result<ExitCode> {
    match common.json {
        true => terminal::json(&json!({"schema": 1, "id": id, "done": done})),
        false => terminal::out(&row(done, id)),
    }
    Ok(ExitCode::SUCCESS)
}
