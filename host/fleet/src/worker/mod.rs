//! The process that takes repairs from the queue.

mod caps;
mod checkout;
mod step;

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use mendgate::{Cancel, Host, Rules};
use temporalio_client::Client;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};
use tracing::Instrument;

use self::checkout::WorkFolder;
use crate::args::{self, Common};
use crate::commands::{BadInput, bad_input};
use crate::config::Config;
use crate::signals::Signals;
use crate::store::Bucket;
use crate::temporal;
use crate::workflows::repair::{RepairWorkflow, Step, Stepped};
use crate::workflows::spending::{self, SpendingWorkflow};

/// A cancellation reaches a worker only in the answer to a heartbeat.
const HEARTBEAT: Duration = Duration::from_secs(1);
const WORKFLOW_TASKS: usize = 50;

pub struct Activities {
    host: Host,
    config: Config,
    bucket: Bucket,
    work: WorkFolder,
}

#[activities]
impl Activities {
    #[activity(name = "mendgate-step")]
    pub async fn step(
        self: Arc<Self>,
        ctx: ActivityContext,
        mut step: Step,
    ) -> Result<Stepped, ActivityError> {
        step.claim.attempt = ctx.info().attempt;
        let span = tracing::info_span!("repair", id = step.job.id(), attempt = step.claim.attempt);
        let cancel = Cancel::default();
        let heartbeats = async {
            loop {
                drop(ctx.record_heartbeat(()).await);
                tokio::time::sleep(HEARTBEAT).await;
                if ctx.is_cancelled() {
                    cancel.cancel();
                }
            }
        };
        let stepped = tokio::select! {
            stepped = self.take(&ctx, &step, &cancel).instrument(span.clone()) => stepped,
            never = heartbeats => never,
        };
        // The cause could quote a path or a server's answer, so Temporal is told only where to find it.
        stepped.map_err(|error| {
            tracing::warn!(parent: &span, "to be tried again: {}", crate::terminal::in_a_line(&format!("{error:#}")));
            anyhow::anyhow!("the step ended in an error; the worker's log has the cause").into()
        })
    }
}

pub async fn run(flags: args::Worker, common: Common) -> Result<ExitCode> {
    let missing =
        |flag: &str| BadInput(format!("a worker needs `{flag}`; `mendgate-fleet dev` does without"));
    let config =
        Config::read(flags.config.as_ref().ok_or_else(|| missing("--config FILE"))?).map_err(bad_input)?;
    let activities =
        Activities::new(&flags, config, common.store.as_ref().ok_or_else(|| missing("--store URL"))?).await?;
    serve(activities, temporal::connect(&common).await?, Signals::listen()?, &flags, &common).await
}

impl Activities {
    pub async fn new(flags: &args::Worker, config: Config, store: &str) -> Result<Self> {
        let bucket = Bucket::open(store).map_err(bad_input)?;
        bucket.check().await?;
        let of_tenants: Vec<Vec<Rules>> =
            config.tenants.values().map(|tenant| tenant.rules.clone()).collect();
        let host = tokio::task::spawn_blocking(move || {
            // A tenant's policy that cannot load should stop the worker now, and not each of its repairs tonight.
            of_tenants.into_iter().try_for_each(|rules| Host::with_all_rules(rules).map(drop))?;
            Host::with_all_rules(Rules::of_this_machine()?)
        });
        let work =
            WorkFolder::new(&flags.work_dir.clone().unwrap_or_else(std::env::temp_dir)).map_err(bad_input)?;
        Ok(Self { host: host.await?.map_err(|fault| bad_input(fault.into()))?, config, bucket, work })
    }
}

/// Works until a signal comes. The runs that it has then are cancelled, and go on with another worker.
pub async fn serve(
    activities: Activities,
    client: Client,
    mut signals: Signals,
    flags: &args::Worker,
    common: &Common,
) -> Result<ExitCode> {
    temporal::register_search_attributes(&client).await?;
    let runs = flags.runs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let slots = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(runs))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_TASKS))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
    // The SDK would otherwise read and hash this whole program.
    let release = || WorkerDeploymentOptions::from_build_id(env!("CARGO_PKG_VERSION").to_owned());
    let for_ledgers = WorkerOptions::new(spending::QUEUE)
        .register_workflow::<SpendingWorkflow>()?
        .deployment_options(release());
    let options = WorkerOptions::new(&common.queue)
        .register_workflow::<RepairWorkflow>()?
        .register_activities(activities)
        .tuner(slots.build())
        .deployment_options(release())
        .max_heartbeat_throttle_interval(2 * HEARTBEAT)
        .graceful_shutdown_period(Duration::ZERO)
        .build();
    let runtime = Runtime::from_current_tokio(Default::default())?;
    let mut keeper =
        Worker::new(&runtime, client.clone(), for_ledgers.build()).context("cannot start the worker")?;
    let mut worker = Worker::new(&runtime, client, options).context("cannot start the worker")?;
    let shut_down = (worker.shutdown_handle(), keeper.shutdown_handle());
    let on_signal = async {
        signals.next().await;
        tracing::info!("stopping; open runs go on with another worker");
        shut_down.0();
        shut_down.1();
        // A second signal does not wait for a server that may be gone.
        signals.next().await;
    };
    tracing::info!("taking repairs from the queue `{}`, {runs} at once", common.queue);
    tokio::select! {
        ended = async { tokio::try_join!(worker.run(), keeper.run()) } => ended.map(drop)?,
        () = on_signal => {}
    }
    Ok(ExitCode::SUCCESS)
}
