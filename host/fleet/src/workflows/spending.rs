//! One tenant's runs and dollars on one day. A workflow takes its messages one at a time, so workers cannot race.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::workflows::select;
use temporalio_sdk::{SyncWorkflowContext, WorkflowContext, WorkflowContextView, WorkflowResult};

/// How long a day's ledger stays open with no message, for repairs that queue or wait past midnight.
const LINGERS: Duration = Duration::from_secs(7 * 24 * 3600);

const NAMED_HOLDERS: usize = 10;

/// Every worker takes tasks from it, since a tenant's repairs may be in several queues.
pub const QUEUE: &str = "mendgate-spending";

pub fn ledger_id(tenant: &str, at: SystemTime) -> String {
    let day = jiff::Timestamp::try_from(at).unwrap_or_default().strftime("%F");
    format!("spending.{tenant}.{day}")
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Caps {
    pub runs: Option<u32>,
    pub at_once: Option<u32>,
    pub usd: Option<f64>,
    /// What is held for a run while it is at work, which is also its ceiling.
    pub usd_for_a_run: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Asked {
    pub run: String,
    pub caps: Caps,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Admission {
    Go,
    /// Runs that are at work hold what it needs. These are some of them.
    Wait(Vec<String>),
    OutOfRuns,
    OutOfDollars,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settlement {
    pub run: String,
    /// All that the run has cost so far; `None` if no worker lived to tell.
    pub charged_usd: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// By run. Each message names its run, so one that comes twice counts once.
    spent: BTreeMap<String, f64>,
    /// The most that each run which is at work may come to.
    held: BTreeMap<String, f64>,
}

impl Ledger {
    fn admit(&mut self, Asked { run, caps }: Asked) -> Admission {
        if self.held.contains_key(&run) {
            return Admission::Go;
        }
        let of_others = || self.spent.iter().filter(|(other, _)| **other != run);
        let spent: f64 = of_others().map(|(_, usd)| usd).sum();
        let promised: f64 =
            of_others().map(|(other, usd)| self.held.get(other).map_or(*usd, |held| held.max(*usd))).sum();
        // Sums of cents are not exact in binary.
        let has_no_share = |taken: f64| caps.usd.is_some_and(|most| taken + caps.usd_for_a_run > most + 1e-9);
        if caps.runs.is_some_and(|most| of_others().count() >= most as usize) {
            Admission::OutOfRuns
        } else if has_no_share(spent) {
            Admission::OutOfDollars
        } else if has_no_share(promised) || caps.at_once.is_some_and(|most| self.held.len() >= most as usize)
        {
            Admission::Wait(self.held.keys().take(NAMED_HOLDERS).cloned().collect())
        } else {
            self.spent.entry(run.clone()).or_default();
            self.held.insert(run, caps.usd_for_a_run);
            Admission::Go
        }
    }

    fn settle(&mut self, Settlement { run, charged_usd }: Settlement) {
        let held = self.held.remove(&run);
        if let Some(spent) = self.spent.get_mut(&run) {
            *spent = charged_usd.or(held).unwrap_or(0.0).max(*spent);
        }
    }
}

#[workflow]
pub struct SpendingWorkflow {
    ledger: Ledger,
    messages: u32,
}

#[workflow_methods]
impl SpendingWorkflow {
    #[init]
    fn new(_: &WorkflowContextView, ledger: Ledger) -> Self {
        Self { ledger, messages: 0 }
    }

    #[run(name = "mendgate-spending")]
    pub async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<()> {
        /// Keeps a history short, and far below Temporal's 2,000 updates.
        const MESSAGES: u32 = 500;
        loop {
            let before = ctx.state(|own| own.messages);
            select! {
                is_full = ctx.wait_condition(|own| own.messages >= MESSAGES) => {
                    is_full?;
                    ctx.continue_as_new(ctx.state(|own| own.ledger.clone()), Default::default())?;
                }
                _ = ctx.timer(LINGERS) => {}
            }
            if ctx.state(|own| own.messages) == before {
                return Ok(());
            }
        }
    }

    #[update]
    pub fn admit(&mut self, _: &mut SyncWorkflowContext<Self>, asked: Asked) -> Admission {
        self.messages += 1;
        self.ledger.admit(asked)
    }

    #[signal]
    pub fn settle(&mut self, _: &mut SyncWorkflowContext<Self>, settlement: Settlement) {
        self.messages += 1;
        self.ledger.settle(settlement);
    }
}

#[cfg(test)]
mod tests {
    use super::Admission::{Go, OutOfDollars, OutOfRuns, Wait};
    use super::*;

    const WAIT: Admission = Wait(Vec::new());

    fn admit(ledger: &mut Ledger, run: &str, caps: Caps) -> Admission {
        match ledger.admit(Asked { run: run.to_owned(), caps }) {
            Wait(holders) => holders.first().map(|_| WAIT).unwrap(),
            other => other,
        }
    }

    fn settle(ledger: &mut Ledger, run: &str, charged_usd: Option<f64>) {
        ledger.settle(Settlement { run: run.to_owned(), charged_usd });
    }

    #[test]
    fn runs_at_work_cannot_together_pass_the_days_dollars() {
        let (ledger, caps) =
            (&mut Ledger::default(), Caps { usd: Some(5.0), usd_for_a_run: 2.0, ..Caps::default() });
        assert_eq!(["a", "b", "a", "c"].map(|run| admit(ledger, run, caps)), [Go, Go, Go, WAIT]);
        settle(ledger, "a", Some(0.5));
        settle(ledger, "a", Some(0.5));
        assert_eq!(admit(ledger, "c", caps), Go);
        settle(ledger, "b", None);
        assert_eq!(admit(ledger, "d", caps), WAIT);
        settle(ledger, "c", Some(0.6));
        assert_eq!(admit(ledger, "d", caps), OutOfDollars);
    }

    #[test]
    fn a_run_counts_once_however_often_it_goes_on() {
        let (ledger, caps) =
            (&mut Ledger::default(), Caps { runs: Some(2), at_once: Some(1), ..Caps::default() });
        assert_eq!(["a", "b"].map(|run| admit(ledger, run, caps)), [Go, WAIT]);
        settle(ledger, "a", Some(0.0));
        settle(ledger, "never admitted", Some(0.0));
        assert_eq!(["b", "c"].map(|run| admit(ledger, run, caps)), [Go, OutOfRuns]);
        settle(ledger, "b", Some(0.0));
        assert_eq!(admit(ledger, "a", caps), Go);
    }
}
