//! `night`: one static page, and beside it each repair's report, so that the folder can be served or sent as it is.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::list::{SameFailure, Summary, dollars, dollars_if_any, in_words, reason};
use super::repairs::{Entry, Repairs};
use super::show::write;
use crate::args::{Common, Night};
use crate::store::AT_ONCE;
use crate::terminal::{self, in_a_line, row};

const HEAD: &str = r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>A night of repairs</title>
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .3rem .8rem .3rem 0; border-bottom: 1px solid #8884; }
td:not(:first-child) { overflow-wrap: anywhere; }
td:last-child { white-space: nowrap; }
code { font-size: 13px; }
.exit-0 { color: light-dark(#17692f, #5fd37f); } .exit-3, .exit-4 { color: light-dark(#855c00, #e5b94e); }
.exit-1, .exit-2, .exit-5 { color: light-dark(#b3261e, #ff8a80); }
</style></head><body><main>
<h1>A night of repairs</h1>
"#;

pub async fn run(Night { dir, filter }: Night, common: Common) -> Result<ExitCode> {
    let repairs = Repairs::connect(&common).await?;
    let summary = Summary::of(&repairs, &filter).await?;
    // The id comes from Temporal, and is used as a file's name only if it is the job's own.
    let is_sound = |entry: &&Entry| entry.repair.job.validate().is_ok() && entry.id == entry.repair.job.id();
    let copies = stream::iter(summary.repairs.iter().filter(is_sound)).map(|entry| async {
        let report = repairs.file(entry, "report.html").await?;
        report.map(|report| write(&dir.join(link(&entry.id)), &report).map(|()| &entry.id[..])).transpose()
    });
    let copied: Vec<Option<&str>> = copies.buffer_unordered(AT_ONCE).try_collect().await?;
    let (index, page) =
        (dir.join("index.html"), page(&summary, &copied.into_iter().flatten().collect(), filter.hours));
    write(&index, page.as_bytes())?;
    match common.json {
        true => terminal::json(&json!({"schema": 1, "page": index})),
        false => {
            terminal::out(&format!("{}\n{}", summary.headline(), row("wrote", &index.display().to_string())))
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn link(id: &str) -> String {
    format!("reports/{id}.html")
}

fn text(said: &str) -> String {
    quick_xml::escape::escape(in_a_line(said)).into_owned()
}

/// Nothing if there are no rows.
fn table<const N: usize>(heading: &str, heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: String = rows.map(|cells| format!("<tr><td>{}</td></tr>\n", cells.join("</td><td>"))).collect();
    match rows.is_empty() {
        true => rows,
        false => format!(
            "<h2>{heading}</h2>\n<table><tr><th>{}</th></tr>\n{rows}</table>\n",
            heads.join("</th><th>")
        ),
    }
}

fn page(summary: &Summary, with_reports: &BTreeSet<&str>, hours: u32) -> String {
    let named = |id: &str| match with_reports.contains(id) {
        true => format!("<a href=\"{}\"><code>{}</code></a>", text(&link(id)), text(id)),
        false => format!("<code>{}</code>", text(id)),
    };
    let repair = |entry: &Entry| {
        let (job, standing) = (&entry.repair.job, &entry.repair.standing);
        let command =
            job.command.iter().map(|command| format!("<br><code>{}</code>", text(&command.to_string())));
        let cost = dollars_if_any(standing.cost);
        [
            format!("<b class=\"exit-{}\">{}</b>", standing.status.exit_code(), standing.status.as_str()),
            named(&entry.id),
            text(&job.repository) + &command.collect::<String>(),
            text(&reason(entry)),
            cost,
        ]
    };
    let same = |same: &SameFailure| {
        let ids = Vec::from_iter(same.ids.iter().map(|id| named(id))).join("<br>");
        let folded = format!("<details><summary>{}</summary>{ids}</details>", in_words(&same.statuses));
        [text(&same.failure), folded, same.repositories.to_string()]
    };
    let heads = |reason| ["Status", "Repair", "Repository", reason, "Cost"];
    let by_tenant = summary.cost_by_tenant.iter().map(|(tenant, cost)| [text(tenant), dollars(*cost)]);
    [
        HEAD.to_owned(),
        format!("<p><b>{}</b></p>\n", text(&summary.headline())),
        format!(
            "<p>Those submitted in the {hours} hours before {}, and all that have not ended.</p>\n",
            jiff::Timestamp::now().strftime("%F %R UTC")
        ),
        table("Waiting for a person", heads("To decide"), summary.waiting().map(repair)),
        table(
            "The same failure in several repositories",
            ["Failure", "Repairs", "Repositories"],
            summary.same_failures.iter().map(same),
        ),
        table("Cost", ["Tenant", "Cost"], by_tenant),
        table("The other repairs", heads("In the way"), summary.not_waiting().map(repair)),
        "</main></body></html>\n".to_owned(),
    ]
    .concat()
}
