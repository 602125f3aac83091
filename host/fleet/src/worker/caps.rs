//! Asking a tenant's ledger whether a step may begin.

use std::time::Duration;

use anyhow::{Context, Result};
use mendgate::engine::{self, Event, Record};
use mendgate::{Cancel, Fault};
use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{
    Client, UntypedWorkflow, WorkflowExecutionStatus, WorkflowIdConflictPolicy,
    WorkflowUpdateWithStartOptions,
};
use temporalio_sdk::activities::ActivityContext;

use crate::workflows::repair::Step;
use crate::workflows::spending::{Admission, Asked, Caps, Ledger, QUEUE, Settlement, SpendingWorkflow};

pub const OVER_CAP: &str = "over-cap";
const ANSWERS_WITHIN: Duration = Duration::from_secs(60);

pub enum Admitted {
    Now,
    Later,
    Never(Fault),
}

/// No cap holds up a person's decision.
pub async fn admission(
    ctx: &ActivityContext,
    step: &Step,
    caps: Option<Caps>,
    cancel: &Cancel,
) -> Result<Admitted> {
    let Some(caps) = caps.filter(|_| step.ruling.is_none()) else { return Ok(Admitted::Now) };
    let client = ctx.client();
    tokio::select! {
        answer = tokio::time::timeout(ANSWERS_WITHIN, ask(&client, step, caps)) => answer.context("the tenant's ledger did not answer")?,
        () = cancel.cancelled() => Ok(Admitted::Never(Fault::cancelled())),
    }
}

async fn ask(client: &Client, step: &Step, caps: Caps) -> Result<Admitted> {
    let options =
        WorkflowUpdateWithStartOptions::new(QUEUE, &step.ledger, WorkflowIdConflictPolicy::UseExisting)
            .build();
    let (workflow, update, asked) =
        (SpendingWorkflow::run, SpendingWorkflow::admit, Asked { run: step.job.id(), caps });
    let why = match client
        .execute_update_with_start_workflow(workflow, Ledger::default(), update, asked, options)
        .await?
    {
        Admission::Go => return Ok(Admitted::Now),
        Admission::Wait(holders) => {
            return release_closed(client, &step.ledger, holders).await.map(|()| Admitted::Later);
        }
        Admission::OutOfRuns => {
            format!("has had its {} runs for the day (UTC); raise `runs_per_day`", caps.runs.unwrap_or(0))
        }
        Admission::OutOfDollars => format!(
            "has less than one run's ${:.2} left of its ${:.2} for the day (UTC); raise `usd_per_day`, lower `ceiling.cost_usd` in its rules",
            caps.usd_for_a_run,
            caps.usd.unwrap_or(0.0)
        ),
    };
    Ok(Admitted::Never(Fault::invalid(
        OVER_CAP,
        format!("the tenant `{}` {why}, or submit it again tomorrow", step.job.tenant),
    )))
}

/// A workflow that is terminated has no chance to give back what it holds.
async fn release_closed(client: &Client, ledger: &str, holders: Vec<String>) -> Result<()> {
    for run in holders {
        let is_open =
            match client.get_workflow_handle::<UntypedWorkflow>(&run).describe(Default::default()).await {
                Err(WorkflowInteractionError::NotFound(_)) => false,
                found => found?.status() == WorkflowExecutionStatus::Running,
            };
        if !is_open {
            let (ledger, settlement) = (
                client.get_workflow_handle::<SpendingWorkflow>(ledger),
                Settlement { run, charged_usd: None },
            );
            ledger.signal(SpendingWorkflow::settle, settlement, Default::default()).await?;
        }
    }
    Ok(())
}

/// Whether a repairer was at work when the run failed or was cancelled. What that cost is not on record.
pub fn has_uncounted_attempt(records: &[Record]) -> bool {
    let mut is_at_work = false;
    records.iter().any(|record| {
        match &record.event {
            Event::StepStarted {
                step: engine::Step::Repair | engine::Step::Draft | engine::Step::Tests,
                ..
            } => is_at_work = true,
            Event::Proposed { .. } => is_at_work = false,
            _ => {}
        }
        is_at_work && matches!(record.event, Event::Finished(_))
    })
}
