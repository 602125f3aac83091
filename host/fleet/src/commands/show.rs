//! `show`: one repair, with what a person needs in order to decide on it.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use mendgate::{RunResult, Status};
use serde_json::json;

use super::BadInput;
use super::list::dollars;
use super::repairs::{Entry, Repairs};
use crate::args::{Common, Show};
use crate::standing::Stage;
use crate::store::RESULT;
use crate::terminal::{self, row};

const HINTS_IN_A_FLEET: &str =
    "mendgate's flags are keys of the tenant's `settings`, and `submit --again LABEL` starts a new run";

pub async fn run(flags: Show, common: Common) -> Result<ExitCode> {
    let repairs = Repairs::connect(&common).await?;
    let entry = repairs.one(&flags.id).await?;
    if let Some(dir) = &flags.save {
        save(&repairs, &entry, dir).await?;
    }
    tell(&repairs, &entry, &common).await?;
    Ok(ExitCode::SUCCESS)
}

/// Shows a repair once it has stopped, and gives its exit code.
pub async fn when_stopped(repairs: &Repairs, id: &str, common: &Common) -> Result<ExitCode> {
    let entry = repairs.when_stopped(id).await?;
    tell(repairs, &entry, common).await?;
    Ok(entry.repair.standing.status.exit_code().into())
}

async fn tell(repairs: &Repairs, entry: &Entry, common: &Common) -> Result<()> {
    let (job, standing) = (&entry.repair.job, &entry.repair.standing);
    // While it is at work, the stored result is that of its last stop.
    let stored = if standing.status == Stage::Running { None } else { repairs.file(entry, RESULT).await? };
    let result: Option<RunResult> =
        stored.map(|json| serde_json::from_slice(&json)).transpose().context("cannot read its result")?;
    if common.json {
        let mut all = json!(entry);
        (all["schema"], all["result"]) = (json!(1), json!(result));
        terminal::json(&all);
        return Ok(());
    }
    let page = match standing.status {
        Stage::Run(Status::AwaitingApproval) => repairs.file(entry, "plan.md").await?,
        Stage::Run(Status::Verified) => repairs.file(entry, "fix.patch").await?,
        _ => result.as_ref().and_then(|result| result.diff.clone()).map(String::into_bytes),
    };
    let mut text = page.map(|page| format!("{}\n", String::from_utf8_lossy(&page))).unwrap_or_default();
    for (candidate, digest) in standing.choices.iter().filter(|_| standing.status.waits()) {
        let patch = repairs.file(entry, &format!("candidates/{candidate}.patch")).await?.unwrap_or_default();
        text += &format!("candidate {candidate}, digest {digest:.12}\n{}\n", String::from_utf8_lossy(&patch));
    }
    text += &row(standing.status.as_str(), &entry.id);
    text += &row("repository", &format!("{} at {:.12}", job.repository, job.commit));
    text.extend(job.command.iter().map(|command| row("command", &command.to_string())));
    text.extend((standing.status == Stage::Running).then(|| row("queue", &entry.queue)));
    text += &row("cost", &dollars(standing.cost));
    match &result {
        Some(result) => {
            text.extend(
                Some(&result.root_cause).filter(|cause| !cause.is_empty()).map(|cause| row("cause", cause)),
            );
            text.extend(result.decisions.iter().map(|made| row("decided", &made.to_string())));
            for finding in &result.findings {
                let label = match finding.blocking {
                    true if result.triggers.contains(&finding.code) => "to decide",
                    true => "in the way",
                    false => "note",
                };
                text += &row(label, &format!("{finding} [{}]", finding.code));
            }
            if result.findings.iter().any(|found| {
                ["`--", "`mendgate ", "start a new"].iter().any(|hint| found.message.contains(hint))
            }) {
                text += &row("in a fleet", HINTS_IN_A_FLEET);
            }
        }
        None => text.extend(standing.code.iter().map(|code| row("in the way", code))),
    }
    text.extend(next_step(entry).map(|next| row("next", &next)));
    terminal::out(&text);
    Ok(())
}

pub fn next_step(Entry { id, repair, .. }: &Entry) -> Option<String> {
    let standing = &repair.standing;
    let digest =
        standing.diff_digest.as_ref().map(|digest| format!(" --digest {digest:.12}")).unwrap_or_default();
    let choice = if standing.choices.is_empty() { "" } else { " --choose N --digest DIGEST" };
    match standing.status {
        status if status.waits() => {
            Some(format!("`mendgate-fleet approve {id}{digest}{choice}`, or `reject` with a `--reason`"))
        }
        Stage::Run(Status::Verified | Status::Passed) => {
            Some(format!("`mendgate-fleet show {id} --save DIR` writes its patch and its reports"))
        }
        Stage::Cancelled | Stage::Run(Status::Error) => {
            Some("submitting it again goes on from here".to_owned())
        }
        Stage::Run(Status::Exhausted | Status::Stalled) => {
            Some("`mendgate-fleet submit --again LABEL` begins a new repair of it".to_owned())
        }
        _ => None,
    }
}

async fn save(repairs: &Repairs, entry: &Entry, dir: &Path) -> Result<()> {
    let place = entry.repair.standing.reports.as_ref();
    let place = place
        .ok_or_else(|| BadInput(format!("{} has no files yet; try again once it has stopped", entry.id)))?;
    // An earlier fix.patch or attestation.json could pass for this repair's.
    if dir.read_dir().is_ok_and(|mut inside| inside.next().is_some()) {
        return Err(BadInput(format!("{} is not empty; name a new folder", dir.display())).into());
    }
    let bucket = repairs.bucket(place)?;
    for name in bucket.report_names(place).await? {
        write(&dir.join(&name), &bucket.report(place, &name).await?.unwrap_or_default())?;
    }
    Ok(())
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written =
        path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, bytes));
    written.with_context(|| format!("cannot write {}", path.display()))
}
