//! `list`: a night in sum. `night` makes its page of the same.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use anyhow::Result;
use futures::{StreamExt, stream};
use mendgate::engine::Cost;
use serde::Serialize;
use serde_json::json;

use super::repairs::{Entry, Repairs};
use crate::args::{Common, Filter};
use crate::job::without_suffix;
use crate::store::{AT_ONCE, FAILURE};
use crate::terminal::{self, counted, in_a_line};

#[derive(Serialize)]
pub struct Summary {
    pub statuses: BTreeMap<&'static str, usize>,
    pub cost: Cost,
    pub cost_by_tenant: BTreeMap<String, Cost>,
    /// The most widespread first.
    pub same_failures: Vec<SameFailure>,
    pub repairs: Vec<Entry>,
}

/// A failure that repairs in several repositories began from.
#[derive(Serialize)]
pub struct SameFailure {
    pub failure: String,
    pub repositories: usize,
    pub statuses: BTreeMap<&'static str, usize>,
    pub ids: Vec<String>,
}

impl Summary {
    pub async fn of(repairs: &Repairs, filter: &Filter) -> Result<Self> {
        let all = repairs.all(filter).await?;
        let (mut cost, mut cost_by_tenant) = (Cost::default(), BTreeMap::<_, Cost>::new());
        let mut by_failure = BTreeMap::<_, Vec<&Entry>>::new();
        for entry in &all {
            let (job, standing) = (&entry.repair.job, &entry.repair.standing);
            cost.add(standing.cost);
            cost_by_tenant.entry(job.tenant.clone()).or_default().add(standing.cost);
            standing.failure.iter().for_each(|failure| by_failure.entry(failure).or_default().push(entry));
        }
        let shared = by_failure.into_iter().filter(|(_, alike)| repositories(alike) > 1);
        let described = stream::iter(shared).map(|(digest, alike)| async move {
            // A list is still of use on a machine that cannot read the store.
            let words = repairs.file(alike[0], FAILURE).await.ok().flatten();
            SameFailure {
                failure: words.map_or_else(
                    || format!("failure {digest}"),
                    |words| String::from_utf8_lossy(&words).into_owned(),
                ),
                repositories: repositories(&alike),
                statuses: statuses(alike.iter().copied()),
                ids: alike.iter().map(|entry| entry.id.clone()).collect(),
            }
        });
        let mut same_failures: Vec<_> = described.buffered(AT_ONCE).collect().await;
        same_failures.sort_by_key(|same| Reverse(same.repositories));
        Ok(Self { statuses: statuses(&all), cost, cost_by_tenant, same_failures, repairs: all })
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Entry> {
        self.repairs.iter().filter(|entry| entry.repair.standing.status.waits())
    }

    pub fn not_waiting(&self) -> impl Iterator<Item = &Entry> {
        self.repairs.iter().filter(|entry| !entry.repair.standing.status.waits())
    }

    pub fn headline(&self) -> String {
        format!(
            "{}: {}. Cost: {}.",
            counted(self.repairs.len(), "repair", "repairs"),
            in_words(&self.statuses),
            dollars(self.cost)
        )
    }
}

fn repositories(entries: &[&Entry]) -> usize {
    entries.iter().map(|entry| without_suffix(&entry.repair.job.repository)).collect::<BTreeSet<_>>().len()
}

fn statuses<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    entries
        .into_iter()
        .for_each(|entry| *counts.entry(entry.repair.standing.status.as_str()).or_default() += 1);
    counts
}

/// `7 verified, 2 handoff`.
pub fn in_words(statuses: &BTreeMap<&'static str, usize>) -> String {
    let mut counts: Vec<_> = statuses.iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(**count));
    Vec::from_iter(counts.into_iter().map(|(status, count)| format!("{count} {status}"))).join(", ")
}

pub fn dollars(cost: Cost) -> String {
    match (cost.usd, cost.tokens) {
        (None, 0) => "none reported".to_owned(),
        (None, tokens) => format!("{tokens} tokens"),
        (Some(_), _) => dollars_if_any(cost),
    }
}

/// Empty if none were reported.
pub fn dollars_if_any(cost: Cost) -> String {
    cost.usd.map(|usd| format!("${usd:.2}")).unwrap_or_default()
}

/// What a repair waits for, or what stood in its way.
pub fn reason(entry: &Entry) -> String {
    let standing = &entry.repair.standing;
    if standing.triggers.is_empty() {
        standing.code.clone().unwrap_or_default()
    } else {
        standing.triggers.join(", ")
    }
}

pub async fn run(filter: Filter, common: Common) -> Result<ExitCode> {
    let summary = Summary::of(&Repairs::connect(&common).await?, &filter).await?;
    if common.json {
        let mut all = json!(summary);
        all["schema"] = json!(1);
        terminal::json(&all);
    } else if summary.repairs.is_empty() {
        terminal::out(&format!(
            "No repairs in the last {} hours. `mendgate-fleet submit` queues one.\n",
            filter.hours
        ));
    } else {
        terminal::out(&text(&summary));
    }
    Ok(ExitCode::SUCCESS)
}

/// What needs a person comes last, where the terminal stops.
fn text(summary: &Summary) -> String {
    let widest = summary.repairs.iter().map(|entry| entry.id.len()).max().unwrap_or(0);
    let line = |entry: &Entry| {
        let standing = &entry.repair.standing;
        let cost = dollars_if_any(standing.cost);
        let line = format!(
            "  {:widest$}  {:17}  {cost:>7}  {}",
            in_a_line(&entry.id),
            standing.status.as_str(),
            in_a_line(&reason(entry))
        );
        format!("{}\n", line.trim_end())
    };
    let same = |same: &SameFailure| {
        format!(
            "  {}\n    in {} repositories: {}\n",
            in_a_line(&same.failure),
            same.repositories,
            in_words(&same.statuses)
        )
    };
    let by_tenant = summary.cost_by_tenant.iter().filter(|_| summary.cost_by_tenant.len() > 1);
    let sections: [(&str, String); 4] = [
        ("Repairs", summary.not_waiting().map(line).collect()),
        ("The same failure", summary.same_failures.iter().map(same).collect()),
        (
            "Cost by tenant",
            by_tenant
                .map(|(tenant, cost)| format!("  {}: {}\n", in_a_line(tenant), dollars(*cost)))
                .collect(),
        ),
        (
            "Waiting for a person; `mendgate-fleet show ID` has the diff",
            summary.waiting().map(line).collect(),
        ),
    ];
    let filled = sections.iter().filter(|(_, lines)| !lines.is_empty());
    filled.map(|(heading, lines)| format!("{heading}\n{lines}\n")).collect::<String>()
        + &summary.headline()
        + "\n"
}
