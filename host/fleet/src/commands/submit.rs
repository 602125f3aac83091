//! `submit`: pinning each job to a commit, and starting its workflow.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use mendgate::engine::Command;
use serde::Deserialize;
use serde_json::json;
use temporalio_client::errors::WorkflowStartError;
use temporalio_client::{Client, WorkflowIdReusePolicy, WorkflowStartOptions};
use temporalio_common::MemoValues;
use temporalio_common::search_attributes::SearchAttributes;

use super::repairs::Repairs;
use super::{bad_input, show};
use crate::args::{Common, Submit};
use crate::config::read_yaml;
use crate::git::git;
use crate::job::{Job, Mode, check_repository, is_commit_id, is_url};
use crate::standing::Repair;
use crate::store::AT_ONCE;
use crate::temporal::{self, MEMO};
use crate::terminal::{self, row};
use crate::workflows::repair::{RepairWorkflow, Submitted};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JobsFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    jobs: Vec<Asked>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Asked {
    repository: String,
    commit: Option<String>,
    command: Option<Command>,
    #[serde(default)]
    mode: Mode,
    base: Option<String>,
    tenant: Option<String>,
}

pub async fn run(flags: Submit, common: Common) -> Result<ExitCode> {
    let jobs = jobs(&flags).await.map_err(bad_input)?;
    let repairs = Repairs::connect(&common).await?;
    temporal::register_search_attributes(&repairs.client).await?;
    let start = |job: &Job| {
        start(
            &repairs.client,
            &common.queue,
            Submitted { job: job.clone(), takeover_after_seconds: flags.takeover_after },
        )
    };
    let are_new: Vec<bool> = stream::iter(&jobs).map(start).buffered(AT_ONCE).try_collect().await?;
    if are_new.contains(&true) && !temporal::has_workers(&repairs.client, &common.queue).await {
        terminal::err(&format!(
            "note: no worker takes from the queue `{}` now, so this waits until one does\n",
            common.queue
        ));
    }
    let ids: Vec<String> = jobs.iter().map(Job::id).collect();
    let said =
        ids.iter().zip(&are_new).map(|(id, is_new)| row(if *is_new { "submitted" } else { "duplicate" }, id));
    if !common.json {
        terminal::out(&said.collect::<String>());
    }
    if let (true, None, [id]) = (flags.wait, &flags.file, &ids[..]) {
        return show::when_stopped(&repairs, id, &common).await;
    }
    let (mut all, mut exit_code) = (Vec::new(), 0);
    for (id, is_new) in ids.iter().zip(are_new) {
        let mut said = json!({"id": id, "duplicate": !is_new});
        if flags.wait {
            let status = repairs.when_stopped(id).await?.repair.standing.status;
            (said["status"], exit_code) = (json!(status), exit_code.max(status.exit_code()));
            if !common.json {
                terminal::out(&row(status.as_str(), id));
            }
        }
        all.push(said);
    }
    if common.json {
        terminal::json(&json!({"schema": 1, "repairs": all}));
    }
    Ok(exit_code.into())
}

/// Gives `false` for a duplicate.
async fn start(client: &Client, queue: &str, submitted: Submitted) -> Result<bool> {
    let (id, repair) = (submitted.job.id(), Repair { job: submitted.job.clone(), ..Repair::default() });
    let (attributes, mut memo) =
        (SearchAttributes::new(temporal::search_attributes(&repair)), MemoValues::new());
    memo.insert(MEMO, repair);
    let options = WorkflowStartOptions::new(queue, &id)
        .id_reuse_policy(WorkflowIdReusePolicy::AllowDuplicateFailedOnly);
    match client
        .start_workflow(
            RepairWorkflow::run,
            submitted,
            options.search_attributes(attributes).memo(memo).build(),
        )
        .await
    {
        Ok(_) => Ok(true),
        Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(false),
        Err(error) => Err(anyhow!(
            "cannot submit {id}: {error}\nhint: submit again; what is queued already is not queued twice"
        )),
    }
}

/// All of them are checked before any is submitted.
async fn jobs(flags: &Submit) -> Result<Vec<Job>> {
    let mut asked = match &flags.file {
        Some(file) => read_yaml::<JobsFile>(file)?.jobs,
        None => vec![Asked {
            repository: flags.repository.clone().unwrap_or_default(),
            commit: flags.commit.clone(),
            command: (!flags.command.is_empty()).then(|| Command::from_words(flags.command.clone())),
            mode: flags.mode,
            base: flags.base.clone(),
            tenant: None,
        }],
    };
    let place = |at: usize| {
        flags.file.as_ref().map_or("the job".to_owned(), |file| format!("{}: job {}", file.display(), at + 1))
    };
    let from = flags.file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
    for (at, one) in asked.iter_mut().enumerate() {
        one.repository = whole(&one.repository, from).with_context(|| place(at))?;
        one.commit.get_or_insert_with(|| "HEAD".to_owned());
    }
    let names = asked
        .iter()
        .flat_map(|one| one.commit.iter().chain(&one.base).map(|name| (&one.repository[..], &name[..])));
    let pinned = stream::iter(names.collect::<BTreeSet<_>>())
        .map(|(url, name)| async move { ((url, name), pin(url, name).await) });
    let pinned: HashMap<_, _> = pinned.buffer_unordered(AT_ONCE).collect().await;
    let job = |one: &Asked| {
        let id = |name: &String| {
            pinned[&(&one.repository[..], &name[..])].as_ref().cloned().map_err(|error| anyhow!("{error:#}"))
        };
        let job = Job {
            tenant: one.tenant.as_ref().unwrap_or(&flags.tenant).clone(),
            repository: one.repository.clone(),
            commit: one.commit.as_ref().map(id).transpose()?.unwrap_or_default(),
            mode: one.mode,
            base: one.base.as_ref().map(id).transpose()?,
            command: one.command.clone(),
            again: flags.again.clone(),
        };
        job.validate().map(|()| job)
    };
    asked.iter().enumerate().map(|(at, one)| job(one).with_context(|| place(at))).collect()
}

/// The URL, or the whole path of a folder.
fn whole(repository: &str, from: &Path) -> Result<String> {
    let whole = match is_url(repository) {
        true => repository.to_owned(),
        false => {
            let found = from.join(repository).canonicalize();
            found
                .with_context(|| {
                    format!("there is no folder {repository}; give a git URL, or check the path")
                })?
                .display()
                .to_string()
        }
    };
    let is_a_root = |folder: &Path| folder.join(".git").exists() || folder.join("HEAD").is_file();
    ensure!(
        is_url(&whole) || is_a_root(whole.as_ref()),
        "{whole} is not the root of a git repository; name that, and `cd` in the command"
    );
    check_repository(&whole).map(|()| whole)
}

/// The commit that `name` is at now.
async fn pin(repository: &str, name: &str) -> Result<String> {
    if is_commit_id(&name.to_lowercase()) {
        return Ok(name.to_lowercase());
    }
    let listed = git(Path::new("/"), &["ls-remote", "--", repository, name, &format!("{name}^{{}}")]).await?;
    let refs: HashMap<&str, &str> =
        listed.lines().filter_map(|line| line.split_once('\t')).map(|(id, name)| (name, id)).collect();
    // In git's order. An annotated tag is listed twice, and the line with `^{}` has its commit.
    let meanings = ["", "refs/", "refs/tags/", "refs/heads/"]
        .map(|start| [format!("{start}{name}^{{}}"), format!("{start}{name}")]);
    let id = meanings.iter().flatten().find_map(|full| refs.get(&full[..]));
    Ok(id
        .with_context(|| format!("{repository} has no branch or tag `{name}`; a commit needs its whole id"))?
        .to_string())
}
