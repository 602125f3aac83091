//! One repair: run it, wait for a person if it must, and run it on.

use std::time::{Duration, SystemTime};

use mendgate::{Decision, Status};
use serde::{Deserialize, Serialize};
use temporalio_client::Priority;
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityCancellationType, ActivityOptions, ApplicationFailure, MemoValue, SignalWorkflowOptions,
    SyncWorkflowContext, WorkflowCancellationToken, WorkflowContext, WorkflowContextView, WorkflowResult,
    WorkflowTermination,
};

use super::spending::{Settlement, SpendingWorkflow, ledger_id};
use crate::job::Job;
use crate::standing::{Repair, Stage, Standing};
use crate::store::Claim;
use crate::temporal::{MEMO, search_attributes};
use crate::worker::Activities;

/// A run's own ceiling on time ends it long before this.
const LONGEST_STEP: Duration = Duration::from_secs(7 * 24 * 3600);
/// A step that kills every worker which takes it must not go round for ever.
const MOST_WORKERS: u32 = 20;
/// The code of a repair that has had to wait for its tenant's other runs.
const HELD_BY_CAP: &str = "held-by-cap";
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submitted {
    pub job: Job,
    pub takeover_after_seconds: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve { choose: Option<u32> },
    Reject,
}

impl Verdict {
    pub fn choice(self) -> Option<u32> {
        match self {
            Self::Approve { choose } => choose,
            Self::Reject => None,
        }
    }
}

/// A person's word.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ruling {
    pub verdict: Verdict,
    pub decision: Decision,
    /// How many events the run had when they read it.
    pub events: u64,
}

/// One stretch of a run, up to its end or its next wait.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub job: Job,
    /// The worker adds its attempt.
    pub claim: Claim,
    pub ruling: Option<Ruling>,
    /// The tenant's ledger for the day on which the repair was submitted.
    pub ledger: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stepped {
    Stopped {
        standing: Box<Standing>,
        is_in_ledger: bool,
    },
    /// The tenant has no room now, and may have once another of its runs ends.
    NoRoom,
    /// The run was cancelled, by a person or because its worker is stopping.
    Interrupted(Box<Standing>),
}

#[workflow]
pub struct RepairWorkflow {
    repair: Repair,
    takeover_after: Duration,
    ruling: Option<Ruling>,
}

#[workflow_methods]
impl RepairWorkflow {
    #[init]
    fn new(_: &WorkflowContextView, submitted: Submitted) -> Self {
        Self {
            repair: Repair { job: submitted.job, standing: Standing::default() },
            takeover_after: Duration::from_secs(submitted.takeover_after_seconds.into()),
            ruling: None,
        }
    }

    /// It fails unless the run reached a verdict, since Temporal lets only a workflow that failed be started again.
    #[run(name = "mendgate-repair")]
    pub async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<Standing> {
        let began = ctx.workflow_time().unwrap_or(SystemTime::UNIX_EPOCH);
        let job = ctx.state(|own| own.repair.job.clone());
        let mut step =
            Step { ledger: ledger_id(&job.tenant, began), job, claim: Claim::first(began), ruling: None };
        loop {
            let standing = take(ctx, &mut step).await?;
            show(ctx, standing.clone())?;
            match standing.status {
                status if status.waits() => {}
                Stage::Cancelled => return Err(WorkflowTermination::cancelled()),
                status @ (Stage::OverCap | Stage::Run(Status::Error | Status::Invalid)) => {
                    let said =
                        format!("{}; `mendgate-fleet show {}` says why", status.as_str(), ctx.workflow_id());
                    return Err(ApplicationFailure::non_retryable(said).into());
                }
                _ => return Ok(standing),
            }
            if ctx.wait_condition(|own| own.ruling.is_some()).await.is_err() {
                show(ctx, Standing { status: Stage::Cancelled, triggers: Vec::new(), ..standing })?;
                return Err(WorkflowTermination::cancelled());
            }
            step.ruling = ctx.state_mut(|own| own.ruling.take());
            show(ctx, Standing { status: Stage::Running, code: None, triggers: Vec::new(), ..standing })?;
        }
    }

    #[update_validator(decide)]
    fn check(
        &self,
        _: &WorkflowContextView,
        ruling: &Ruling,
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        match self.ruling {
            Some(_) => Err("another decision came first".into()),
            None => Ok(ruling.check(&self.repair.standing)?),
        }
    }

    #[update]
    pub fn decide(&mut self, _: &mut SyncWorkflowContext<Self>, ruling: Ruling) {
        self.ruling = Some(ruling);
    }
}

impl Ruling {
    /// Whether it answers just what `standing` waits for. The run checks it again, against its own record.
    pub fn check(&self, standing: &Standing) -> Result<(), String> {
        let Decision { digest, triggers, reason, .. } = &self.decision;
        self.decision.validate().map_err(|fault| fault.message)?;
        let choices =
            Vec::from_iter(standing.choices.iter().map(|(candidate, _)| candidate.to_string())).join(", ");
        let is_offered = |choose| standing.choices.iter().any(|(candidate, _)| Some(*candidate) == choose);
        let expected = standing.digest_for(self.verdict.choice());
        Err(match self.verdict {
            _ if !standing.status.waits() => format!("the repair is {}, and waits for nobody", standing.status.as_str()),
            Verdict::Approve { choose: Some(_) } if choices.is_empty() => "there are no fixes to choose among".to_owned(),
            Verdict::Approve { choose } if !choices.is_empty() && !is_offered(choose) => {
                format!("the proven fixes disagree; `--choose` one of {choices}")
            }
            _ if digest.is_none() && expected.is_some() => {
                "a diff waits, so name it with `--digest`; `mendgate-fleet show` has the diff and its digest".to_owned()
            }
            _ if digest.as_ref() != expected => {
                "the diff that waits does not have that digest; `mendgate-fleet show` has the diff and its digest".to_owned()
            }
            _ if self.events != standing.events => "the repair has gone on since it was read; read it again".to_owned(),
            _ if !triggers.iter().all(|name| standing.triggers.contains(name)) => {
                format!("the repair waits only for: {}", standing.triggers.join(", "))
            }
            Verdict::Reject if reason.as_ref().is_none_or(|reason| reason.trim().is_empty()) => {
                "a rejection needs a reason, which the next attempt is told".to_owned()
            }
            _ => return Ok(()),
        })
    }
}

/// Has a worker take `step`, and tells the tenant's ledger what the run has cost.
async fn take(ctx: &WorkflowContext<RepairWorkflow>, step: &mut Step) -> WorkflowResult<Standing> {
    let (mut known, mut pause) = (ctx.state(|own| own.repair.standing.clone()), FIRST_PAUSE);
    let (standing, charged_usd) = loop {
        step.claim.step += 1;
        let stepped = ctx.execute_activity(Activities::step, step.clone(), options(ctx, step)).await;
        let is_cancelled = ctx.cancellation_token().is_cancelled();
        match stepped {
            Ok(Stepped::Stopped { standing, is_in_ledger: false }) => return Ok(*standing),
            Ok(Stepped::Stopped { standing, .. }) => break (*standing.clone(), Some(standing.charged_usd)),
            Ok(Stepped::Interrupted(standing)) if is_cancelled => {
                break (
                    Standing { status: Stage::Cancelled, ..*standing.clone() },
                    Some(standing.charged_usd),
                );
            }
            Ok(Stepped::Interrupted(standing)) => known = *standing,
            Ok(Stepped::NoRoom) => {
                if pause == FIRST_PAUSE {
                    show(
                        ctx,
                        Standing {
                            status: Stage::Running,
                            code: Some(HELD_BY_CAP.to_owned()),
                            ..known.clone()
                        },
                    )?;
                }
                ctx.timer(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
            Err(_) if is_cancelled => break (Standing { status: Stage::Cancelled, ..known }, None),
            Err(_) => {
                let code = Some("no-worker-finished".to_owned());
                break (Standing { status: Stage::Run(Status::Error), code, reports: None, ..known }, None);
            }
        }
    };
    let settlement = Settlement { run: step.job.id(), charged_usd };
    let even_if_cancelled =
        SignalWorkflowOptions::builder().cancellation_token(WorkflowCancellationToken::new()).build();
    // There is no ledger if the tenant has no caps, or if the day is long over.
    drop(
        ctx.external_workflow(&step.ledger, None)
            .signal(SpendingWorkflow::settle, settlement, even_if_cancelled)
            .await,
    );
    Ok(standing)
}

fn options(ctx: &WorkflowContext<RepairWorkflow>, step: &Step) -> ActivityOptions {
    let retries = RetryPolicy::builder().initial_interval(FIRST_PAUSE).maximum_interval(LONGEST_PAUSE);
    ActivityOptions::with_start_to_close_timeout(LONGEST_STEP)
        .heartbeat_timeout(ctx.state(|own| own.takeover_after))
        .retry_policy(retries.maximum_attempts(MOST_WORKERS).build())
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .priority(Priority::builder().fairness_key(step.job.tenant.clone()).build())
        .build()
}

fn show(ctx: &WorkflowContext<RepairWorkflow>, standing: Standing) -> WorkflowResult<()> {
    let repair = ctx.state_mut(|own| {
        own.repair.standing = standing;
        own.repair.clone()
    });
    ctx.upsert_search_attributes(search_attributes(&repair));
    Ok(ctx.upsert_memo([(MEMO, Some(MemoValue::new(repair)))])?)
}
