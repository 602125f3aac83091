//! Reaching Temporal's server, and what a repair shows in its lists.

use anyhow::{Context, Result};
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::tonic::{Code, IntoRequest};
use temporalio_client::{Client, ClientOptions, Connection};
use temporalio_common::protos::temporal::api::enums::v1::{IndexedValueType, TaskQueueType};
use temporalio_common::protos::temporal::api::operatorservice::v1::{
    AddSearchAttributesRequest, ListSearchAttributesRequest,
};
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;
use temporalio_common::search_attributes::{SearchAttributeKey, SearchAttributeUpdate};

use crate::args::Common;
use crate::commands::BadInput;
use crate::standing::Repair;

/// The key of a [`Repair`] in its workflow's memo.
pub const MEMO: &str = "repair";
pub const TENANT: &str = "MendgateTenant";
const STATUS: &str = "MendgateStatus";
const REPOSITORY: &str = "MendgateRepository";
const TRIGGERS: &str = "MendgateTriggers";
/// The most that Temporal's SQL databases hold of a keyword.
const KEYWORD_CHARS: usize = 255;

pub fn search_attributes(Repair { job, standing }: &Repair) -> [SearchAttributeUpdate; 4] {
    let repository = crate::job::without_suffix(&job.repository).chars().take(KEYWORD_CHARS).collect();
    [
        SearchAttributeKey::keyword(TENANT).value_set(job.tenant.clone()),
        SearchAttributeKey::keyword(STATUS).value_set(standing.status.as_str().to_owned()),
        SearchAttributeKey::keyword(REPOSITORY).value_set(repository),
        SearchAttributeKey::keyword_list(TRIGGERS).value_set(standing.triggers.clone()),
    ]
}

/// The namespace, TLS and an API key come from Temporal's own variables and its temporal.toml.
pub async fn connect(common: &Common) -> Result<Client> {
    let (mut connection, options) =
        ClientOptions::load_from_config(LoadClientConfigProfileOptions::default())
            .map_err(|error| BadInput(format!("cannot use Temporal's settings: {error}")))?;
    if let Some(address) = &common.address {
        let url = if address.contains("://") {
            address.clone()
        } else {
            format!("{}://{address}", connection.target.scheme())
        };
        connection.target =
            url.parse().map_err(|error| BadInput(format!("`{address}` is not HOST:PORT: {error}")))?;
    }
    let target = connection.target.authority().to_owned();
    let connection = Connection::connect(connection).await.map_err(|error| {
        anyhow::anyhow!("cannot reach Temporal at {target}: {error}\nhint: `mendgate-fleet dev` starts one here, and `--address` names another")
    })?;
    Ok(Client::new(connection, options)?)
}

/// Adds the search attributes that the namespace lacks. Where only an administrator may, they have to have done it.
pub async fn register_search_attributes(client: &Client) -> Result<()> {
    let (mut service, namespace) =
        (client.connection().operator_service(), client.options().namespace.clone());
    let listed = service
        .list_search_attributes(ListSearchAttributesRequest { namespace: namespace.clone() }.into_request())
        .await;
    let known = match listed {
        Err(status) if matches!(status.code(), Code::PermissionDenied | Code::Unimplemented) => return Ok(()),
        listed => {
            listed
                .with_context(|| format!("cannot use Temporal's namespace `{namespace}`"))?
                .into_inner()
                .custom_attributes
        }
    };
    let keywords = [TENANT, STATUS, REPOSITORY].map(|name| (name, IndexedValueType::Keyword));
    let all = keywords.into_iter().chain([(TRIGGERS, IndexedValueType::KeywordList)]);
    let missing =
        all.filter(|(name, _)| !known.contains_key(*name)).map(|(name, kind)| (name.to_owned(), kind.into()));
    let request = AddSearchAttributesRequest { search_attributes: missing.collect(), namespace };
    if request.search_attributes.is_empty() {
        return Ok(());
    }
    match service.add_search_attributes(request.into_request()).await {
        Err(status) if status.code() != Code::AlreadyExists => Err(status).context(format!(
            "cannot add search attributes; have an administrator add {TENANT}, {STATUS} and {REPOSITORY} as Keyword, and {TRIGGERS} as KeywordList"
        )),
        _ => Ok(()),
    }
}

/// Whether any has asked for work in the last few minutes. `true` if Temporal does not say.
pub async fn has_workers(client: &Client, queue: &str) -> bool {
    let request = DescribeTaskQueueRequest {
        namespace: client.options().namespace.clone(),
        task_queue: Some(TaskQueue { name: queue.to_owned(), ..TaskQueue::default() }),
        task_queue_type: TaskQueueType::Workflow.into(),
        ..DescribeTaskQueueRequest::default()
    };
    let described = client.connection().workflow_service().describe_task_queue(request.into_request()).await;
    !described.is_ok_and(|queue| queue.into_inner().pollers.is_empty())
}
