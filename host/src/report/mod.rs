//! What people read of a run. Everything here is made from its events.

mod candidates;
mod check;
mod gate_results;
mod gates_log;
mod generate;
mod html;
#[cfg(feature = "cli")]
pub(crate) mod junit;
mod markdown;
mod plan;
mod points;
mod reasons;
#[cfg(feature = "cli")]
pub(crate) mod sarif;
mod state;
mod summary;
mod text;
mod verdict;
mod verifier;

use std::borrow::Cow;

pub(crate) use check::check_pages;
use mendgate_engine::{Change, Fault, Mode, Record, Redactor, RunState, Status, Store, codes};
pub(crate) use text::plain;
#[cfg(feature = "cli")]
pub(crate) use text::seconds;
#[cfg(feature = "cli")]
pub(crate) use {
    gate_results::{gate_results, in_words},
    plan::rows as plan_rows,
    reasons::lines_at,
    verdict::how_it_did,
    verifier::fate,
};

pub(crate) use crate::facts::counted;
use crate::facts::way_back;
use crate::result::RunResult;
use crate::store::{ATTESTATION, FIX_PATCH, RunFolder};

const RESULT: &str = "result.json";

/// A run with all that a report may draw on.
#[derive(Clone, Copy)]
pub(crate) struct ReportContext<'a> {
    pub state: &'a RunState,
    pub result: &'a RunResult,
    pub records: &'a [Record],
    pub store: &'a dyn Store,
    /// Gate output is redacted already. Diffs and commands are not, and pass through this before they are shown.
    pub redactor: &'a Redactor,
}

impl ReportContext<'_> {
    /// A diff as reports show it. The `.patch` files alone keep its exact bytes.
    pub fn shown(&self, change: &Change) -> String {
        String::from_utf8_lossy(&self.redactor.redact_change(change).to_patch()).into_owned()
    }

    /// Whether a person has to take the run over.
    fn needs_person(&self) -> bool {
        matches!(self.result.status, Status::Handoff | Status::Exhausted | Status::Stalled)
    }

    /// What a person can paste into a pull request or a CI summary.
    #[cfg(feature = "cli")]
    pub fn summary(&self) -> Result<String, Fault> {
        Ok(self.redactor.redact(&summary::page(self)?).into_owned())
    }
}

/// A run's state and records as reports may quote them. They are masked before a page escapes or cuts their text,
/// after which a secret might no longer be recognised.
pub(crate) fn masked<'a>(
    state: &'a RunState,
    mut records: Vec<Record>,
    redactor: &Redactor,
) -> (Cow<'a, RunState>, Vec<Record>) {
    if !redactor.has_secrets() {
        return (Cow::Borrowed(state), records);
    }
    // A record that would no longer parse stays as it is, and is masked with the finished page.
    records.iter_mut().for_each(|record| drop(redactor.redact_fields(record)));
    (RunState::fold(&records).map_or(Cow::Borrowed(state), Cow::Owned), records)
}

pub(crate) fn write_all(
    folder: &RunFolder,
    state: &RunState,
    result: &RunResult,
    redactor: &Redactor,
) -> Result<(), Fault> {
    write_pages(folder, folder.records(), folder, state, result, redactor)
}

/// Where a run's pages go.
pub(crate) trait Pages {
    /// The page as it was last written.
    fn earlier(&self, name: &str) -> Option<Vec<u8>>;

    /// Writes a page, or with `None` removes one that no longer applies.
    fn set(&self, name: &str, bytes: Option<&[u8]>) -> Result<(), Fault>;
}

impl Pages for RunFolder {
    fn earlier(&self, name: &str) -> Option<Vec<u8>> {
        self.read(name).ok()
    }

    fn set(&self, name: &str, bytes: Option<&[u8]>) -> Result<(), Fault> {
        match bytes {
            Some(bytes) => self.write(name, bytes)?,
            None => self.remove(name),
        }
        Ok(())
    }
}

pub(crate) fn write_pages(
    pages: &dyn Pages,
    records: Vec<Record>,
    store: &dyn Store,
    state: &RunState,
    result: &RunResult,
    redactor: &Redactor,
) -> Result<(), Fault> {
    let (state, records) = masked(state, records, redactor);
    let state = &*state;
    let context = ReportContext { state, result, records: &records, store, redactor };
    let text = |name: &str, text: &str| pages.set(name, Some(redactor.redact(text).as_bytes()));
    let optional = |name: &str, bytes: Option<Vec<u8>>| pages.set(name, bytes.as_deref());
    let page = |name: &str, page: Option<String>| {
        optional(name, page.map(|page| redactor.redact(&page).as_bytes().to_vec()))
    };

    text("loop.yaml", &state.task.contract.to_yaml()?)?;
    text("plan.md", &plan::page(state)?)?;
    text("state.md", &state::page(&context))?;
    let attempts = state.all_attempts();
    let last = attempts.last().map_or(1, |attempt| attempt.iteration);
    for iteration in 1..=last {
        let name = |file: &str| format!("iterations/iter-{iteration:02}/{file}");
        let attempt = attempts.iter().find(|attempt| attempt.iteration == iteration);
        // An attempt's pages no longer change once two later attempts exist, so a long run does not write
        // them all again.
        if iteration + 1 < last
            && result.comparison.is_none()
            && pages.earlier(&name("verifier.md")).is_some_and(|page| verifier::is_final(&page))
        {
            continue;
        }
        // An attempt that a renewal set aside keeps the pages that it had.
        if attempt.is_none() && iteration > 1 {
            continue;
        }
        if !state.runs.is_empty() {
            text(&name("gates.log"), &gates_log::log(&context, iteration)?)?;
        }
        if let Some(attempt) = attempt {
            pages.set(&name("diff.patch"), Some(&attempt.change.load(store)?.to_patch()))?;
            text(&name("verifier.md"), &verifier::page(&context, attempt))?;
        }
    }
    for candidate in state.candidates() {
        let fix = candidate.fix.map(|fix| fix.load(store)).transpose()?;
        optional(&crate::comparison::patch_name(candidate.number), fix.map(|fix| fix.to_patch()))?;
    }
    let proof = state.proof();
    // A run can lose its proof, as when that is run again for a signature. What it had proven is kept aside.
    for name in [FIX_PATCH, ATTESTATION].into_iter().filter(|_| proof.is_none()) {
        if let Some(earlier) = pages.earlier(name) {
            pages.set(&format!("superseded/{name}"), Some(&earlier))?;
            pages.set(name, None)?;
        }
    }
    optional(FIX_PATCH, proof.map(|proof| proof.fix.load(store)).transpose()?.map(|fix| fix.to_patch()))?;
    optional(
        "dropped.patch",
        proof.map(|proof| proof.dropped.load(store)).transpose()?.map(|dropped| dropped.to_patch()),
    )?;
    optional("revert.patch", way_back(state, store)?.map(|way| way.to_patch()))?;
    let summary = summary::page(&context)?;
    text("pr-summary.md", &summary)?;
    page("handoff.md", context.needs_person().then_some(summary))?;
    if state.task.mode == Mode::Generate {
        page("implementation_plan.md", generate::plan(state))?;
        page("walkthrough.md", proof.map(|_| generate::walkthrough(&context)))?;
    }
    pages.set("report.html", Some(html::page(&context)?.as_bytes()))?;
    write_result(pages, result)
}

pub(crate) fn write_result(pages: &dyn Pages, result: &RunResult) -> Result<(), Fault> {
    pages.set(
        RESULT,
        Some(&serde_json::to_vec_pretty(result).map_err(|error| Fault::new(codes::STORE, error))?),
    )
}

#[cfg(test)]
mod tests {
    use mendgate_engine::{Fact, MemoryStore};
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_policys_extra_facts_stay_text() {
        let facts = |key: &str| -> Vec<Fact> {
            let said = "<img src=x>\x1b[31m\u{202e}\n# heading\n[link](y) {0} @team";
            serde_json::from_value(json!([{"key": format!("<{key}>"), "value": said}])).unwrap()
        };
        let mut result = RunResult::from(Fault::new(codes::PLAN, "ask them"));
        result.findings[0].extra = facts("trigger");
        (result.diagnosis_extra, result.budget_extra) = (facts("diagnosis"), facts("budget"));
        let asked = json!({
            "schema": 1, "seq": 0, "elapsed_ms": 0, "event": "policy_asked", "step": "repair", "iteration": 0,
            "policy": {"role": "budget", "name": "b.wasm", "digest": "", "settings": "{}"},
            "input": null, "sources": {}, "answer": null, "summary": "proceed", "fuel": 0, "logs": [],
        });
        let context = ReportContext {
            state: &RunState::default(),
            result: &result,
            records: &[serde_json::from_value(asked).unwrap()],
            store: &MemoryStore::default(),
            redactor: &Redactor::default(),
        };
        let (page, summary) = (html::page(&context).unwrap(), context.summary().unwrap());
        for markup in [&page, &summary] {
            let is_shown = |key: &str| markup.contains(&format!("&lt;{key}&gt;: &lt;img src=x&gt;"));
            assert!(["trigger", "diagnosis", "budget"].into_iter().all(is_shown), "{markup}");
            assert!(!markup.contains("<img") && !markup.contains(['\x1b', '\u{202e}']), "{markup}");
        }
        assert!(["\n# heading", "[link](", "@team"].iter().all(|live| !summary.contains(live)), "{summary}");

        let log: Value = serde_json::from_str(&sarif::document(&context).unwrap()).unwrap();
        assert_eq!(
            log["runs"][0]["results"][0]["message"]["text"],
            "ask them (<trigger>: <img src=x>\u{fffd}[31m\u{fffd} # heading [link] (y) {{0}} @team)"
        );
        assert_eq!(log["runs"][0]["properties"]["budget_extra"][0]["key"], "<budget>");
    }
}
