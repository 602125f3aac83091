//! Reading repairs from Temporal, and their files from the store.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::TryStreamExt;
use mendgate::Status;
use serde::Serialize;
use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{Client, Memo, UntypedWorkflow, WorkflowExecutionStatus};

use super::{BadInput, bad_input};
use crate::args::{Common, Filter};
use crate::standing::{Repair, ReportsPlace, Stage};
use crate::store::Bucket;
use crate::temporal::{self, MEMO, TENANT};

#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub id: String,
    pub queue: String,
    #[serde(flatten)]
    pub repair: Repair,
}

impl Entry {
    /// `None` for a workflow that is no repair. One that was ended from outside had no time to say so in its memo.
    fn new(id: &str, queue: &str, memo: &Memo, execution: WorkflowExecutionStatus) -> Option<Self> {
        let mut repair: Repair = memo.get(MEMO).ok()??;
        let status = &mut repair.standing.status;
        if execution != WorkflowExecutionStatus::Running && (status.waits() || *status == Stage::Running) {
            let is_by_hand =
                matches!(execution, WorkflowExecutionStatus::Canceled | WorkflowExecutionStatus::Terminated);
            *status = if is_by_hand { Stage::Cancelled } else { Stage::Run(Status::Error) };
        }
        Some(Self { id: id.to_owned(), queue: queue.to_owned(), repair })
    }
}

pub struct Repairs {
    pub client: Client,
    store: Option<String>,
    buckets: Mutex<HashMap<String, Bucket>>,
}

impl Repairs {
    pub async fn connect(common: &Common) -> Result<Self> {
        Ok(Self {
            client: temporal::connect(common).await?,
            store: common.store.clone(),
            buckets: Mutex::default(),
        })
    }

    pub async fn one(&self, id: &str) -> Result<Entry> {
        let unknown = || BadInput(format!("there is no repair `{id}`; `mendgate-fleet list` has their ids"));
        match self.client.get_workflow_handle::<UntypedWorkflow>(id).describe(Default::default()).await {
            Ok(found) => {
                Ok(Entry::new(id, found.task_queue(), &found.memo(), found.status()).ok_or_else(unknown)?)
            }
            Err(WorkflowInteractionError::NotFound(_)) => Err(unknown().into()),
            Err(error) => Err(error).context("Temporal did not answer"),
        }
    }

    /// The repair once it has ended or waits for a person.
    pub async fn when_stopped(&self, id: &str) -> Result<Entry> {
        let mut pause = Duration::from_millis(50);
        loop {
            let entry = self.one(id).await?;
            if entry.repair.standing.status != Stage::Running {
                return Ok(entry);
            }
            tokio::time::sleep(pause).await;
            pause = (pause + pause / 8).min(Duration::from_secs(2));
        }
    }

    /// In the order of their ids. Of one that was submitted again, only the latest.
    pub async fn all(&self, filter: &Filter) -> Result<Vec<Entry>> {
        let since = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(filter.hours.into());
        let mut query = format!(
            "WorkflowType = 'mendgate-repair' AND (StartTime > '{since}' OR ExecutionStatus = 'Running')"
        );
        if let Some(tenant) = &filter.tenant {
            crate::job::check_tenant(tenant).map_err(bad_input)?;
            temporal::register_search_attributes(&self.client).await?;
            query += &format!(" AND {TENANT} = '{tenant}'");
        }
        let listed = self.client.list_workflows(query, Default::default()).try_collect::<Vec<_>>().await;
        let mut listed = listed.context("Temporal did not answer")?;
        listed.sort_by_key(|workflow| workflow.start_time());
        let latest: BTreeMap<_, _> = listed.iter().map(|workflow| (workflow.id(), workflow)).collect();
        Ok(latest
            .into_values()
            .filter_map(|one| Entry::new(one.id(), one.task_queue(), &one.memo(), one.status()))
            .collect())
    }

    pub fn bucket(&self, place: &ReportsPlace) -> Result<Bucket> {
        let url = self.store.as_ref().unwrap_or(&place.store);
        let mut buckets = self.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        if !buckets.contains_key(url) {
            let bucket =
                Bucket::open(url).context("`--store` says where this machine finds the workers' store")?;
            buckets.insert(url.clone(), bucket);
        }
        Ok(buckets[url].clone())
    }

    /// One of its files, such as `result.json`, if a worker has written that.
    pub async fn file(&self, entry: &Entry, name: &str) -> Result<Option<Vec<u8>>> {
        match &entry.repair.standing.reports {
            Some(place) => self.bucket(place)?.report(place, name).await,
            None => Ok(None),
        }
    }
}
