//! One stretch of a run on this worker: from its start, a person's decision or a dead worker's last batch, to its next stop.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use mendgate::engine::{RunState, codes};
use mendgate::{Cancel, Fault, Reports, Request, RunResult, Source, Status};
use temporalio_sdk::activities::ActivityContext;

use super::Activities;
use super::caps::{Admitted, OVER_CAP, admission, has_uncounted_attempt};
use crate::config::Tenant;
use crate::job::{Job, Mode};
use crate::standing::{Stage, Standing, failure_in_words};
use crate::store::{FAILURE, RESULT, RunLog};
use crate::workflows::repair::{Ruling, Step, Stepped, Verdict};

/// How often a step is tried before its `error` stands.
const TRIES: u32 = 4;
const NOT_ALLOWED: &str = "not-allowed";
const CHECKOUT: &str = "checkout";

/// What the stored run needs now.
enum Due<'a> {
    Begin,
    Decide(&'a Ruling),
    Resume,
    /// It has stopped, and only Temporal has not heard.
    Nothing,
}

impl Activities {
    /// An `Err` has the step tried again.
    pub(super) async fn take(&self, ctx: &ActivityContext, step: &Step, cancel: &Cancel) -> Result<Stepped> {
        if step.job.validate().is_err() || ctx.info().workflow_id != Some(step.job.id()) {
            let (status, code) = (Stage::Run(Status::Invalid), Some(NOT_ALLOWED.to_owned()));
            return Ok(Stepped::Stopped {
                standing: Standing { status, code, ..Standing::default() }.into(),
                is_in_ledger: false,
            });
        }
        let log = Arc::new(RunLog::claim(&self.bucket, &step.job, step.claim).await?);
        let tenant = self.tenant_of(&step.job);
        let caps = tenant.as_ref().ok().and_then(|tenant| tenant.caps);
        let result = match (tenant, self.due(&log, step)?) {
            (Err(refusal), _) => Some(refusal.into()),
            (_, Due::Nothing) => None,
            (Ok(tenant), due) => match admission(ctx, step, caps, cancel).await? {
                Admitted::Later => return Ok(Stepped::NoRoom),
                Admitted::Never(refusal) => Some(refusal.into()),
                Admitted::Now => Some(self.drive(&step.job, tenant, due, &log, cancel).await),
            },
        };
        if let Some(failed) =
            result.as_ref().filter(|result| result.status == Status::Error && !cancel.is_cancelled())
        {
            let cause = failed.findings.first().map(ToString::to_string).unwrap_or_default();
            ensure!(step.claim.attempt >= TRIES, cause);
        }
        let has_uncounted = has_uncounted_attempt(&log.records());
        let mut standing = Box::new(self.publish(step, log, result).await?);
        if let Some(caps) = caps.filter(|_| has_uncounted) {
            standing.charged_usd = standing.charged_usd.max(caps.usd_for_a_run);
        }
        tracing::info!("{}", standing.status.as_str());
        Ok(match standing.status {
            Stage::Run(Status::Error) if cancel.is_cancelled() => Stepped::Interrupted(standing),
            _ => Stepped::Stopped { standing, is_in_ledger: caps.is_some() },
        })
    }

    fn tenant_of(&self, job: &Job) -> Result<&Tenant, Fault> {
        let why = match self.config.tenants.get(&job.tenant) {
            Some(tenant) if tenant.may_use(&job.repository) => return Ok(tenant),
            Some(_) => {
                format!("{} is not among the `repositories` of the tenant `{}`", job.repository, job.tenant)
            }
            None => format!("the worker has no tenant `{}`", job.tenant),
        };
        Err(Fault::invalid(
            NOT_ALLOWED,
            format!("{why}; mend the job or the workers' file, and submit it again"),
        ))
    }

    fn due<'a>(&self, log: &RunLog, step: &'a Step) -> Result<Due<'a>> {
        let records = log.records();
        if records.is_empty() {
            return Ok(Due::Begin);
        }
        let status = RunState::fold(&records)?.status().filter(|_| log.has_ended());
        Ok(match (&step.ruling, status) {
            // No earlier worker can write any more, so a later event can only be this decision, recorded already.
            (Some(ruling), _) if records.len() as u64 == ruling.events => Due::Decide(ruling),
            (_, None | Some(Status::Error)) => Due::Resume,
            // The signature died with the worker that made it, and this one signs only what it has seen itself.
            (_, Some(status)) if status.checks_passed() && self.config.key.is_some() => Due::Resume,
            _ => Due::Nothing,
        })
    }

    async fn drive(
        &self,
        job: &Job,
        tenant: &Tenant,
        due: Due<'_>,
        log: &Arc<RunLog>,
        cancel: &Cancel,
    ) -> RunResult {
        let clone = tokio::select! {
            clone = self.work.check_out(job) => clone,
            () = cancel.cancelled() => return Fault::cancelled().into(),
        };
        let clone = match clone {
            Ok(clone) => clone,
            Err(error) => {
                return Fault::new(CHECKOUT, format!("cannot check out {}: {error:#}", job.repository))
                    .into();
            }
        };
        let mut request = request(job, tenant, due, clone.path()).with_variables(tenant.variables.clone());
        (request.rules, request.run_id) = (tenant.rules.clone(), Some(job.id()));
        (request.parts.records, request.parts.cancel) = (log.records(), cancel.clone());
        request.parts.store = Some(log.clone());
        request.context.insert("tenant".to_owned(), job.tenant.clone());
        request.context.insert("repository".to_owned(), job.repository.clone());
        if let Some(key) = &self.config.key {
            request = request.signed_with(key.clone());
        }
        let result = self.host.run(request).await;
        drop(tokio::task::spawn_blocking(move || drop(clone)).await);
        result
    }

    /// Stores the result and the pages. With no `result`, the stored run's own stands.
    async fn publish(&self, step: &Step, log: Arc<RunLog>, result: Option<RunResult>) -> Result<Standing> {
        let records = log.records();
        let (events, state) = (records.len(), RunState::fold(&records).unwrap_or_default());
        let reports = tokio::task::spawn_blocking(move || {
            (events > 0).then(|| Reports::new(&records, &*log)).transpose()
        })
        .await??;
        let (stored, mut files) =
            reports.map_or((None, BTreeMap::new()), |reports| (Some(reports.result), reports.files));
        // A decision that the run refused changed nothing, so the run still waits.
        let is_refused = |result: &RunResult| {
            let is_of_decision =
                |code: &str| [codes::BAD_DECISION, codes::BAD_CHOICE, codes::OTHER_DIFF].contains(&code);
            result.findings.first().is_some_and(|first| is_of_decision(&first.code))
        };
        let result = result
            .filter(|result| !is_refused(result))
            .or(stored)
            .unwrap_or_else(|| Fault::cancelled().into());
        files.insert(RESULT.to_owned(), serde_json::to_vec_pretty(&result)?);
        files.extend(
            result.envelope.clone().map(|envelope| ("attestation.json".to_owned(), envelope.into_bytes())),
        );
        files.extend(failure_in_words(&state).map(|words| (FAILURE.to_owned(), words.into_bytes())));
        let mut standing = Standing::of(&result, &state, events);
        standing.reports = Some(self.bucket.put_reports(&step.job, step.claim, files).await?);
        if standing.code.as_deref() == Some(OVER_CAP) && result.status == Status::Invalid {
            standing.status = Stage::OverCap;
        }
        Ok(standing)
    }
}

fn request(job: &Job, tenant: &Tenant, due: Due<'_>, dir: &Path) -> Request {
    match due {
        Due::Begin => {
            let since = Source::Since(job.base.clone().unwrap_or_else(|| "HEAD^".to_owned()));
            let mut request = match job.mode {
                Mode::Fix => Request::fix(dir, ""),
                Mode::Verify => Request::verify(dir, "", since),
                Mode::Check => Request::check(dir, since),
            };
            request.settings = tenant.settings.clone();
            request.settings.target = job.command.clone().map(Into::into).or(request.settings.target);
            request.approved()
        }
        Due::Decide(Ruling { verdict: Verdict::Reject, decision, .. }) => {
            Request::reject(dir, decision.clone())
        }
        Due::Decide(Ruling { verdict: Verdict::Approve { choose }, decision, .. }) => {
            let mut request = Request::approve(dir);
            (request.choose, request.decision) = (*choose, decision.clone());
            request
        }
        Due::Resume | Due::Nothing => Request::resume(dir),
    }
}
