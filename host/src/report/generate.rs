//! The two pages of `generate`: the plan before, and the walkthrough after.

use mendgate_engine::{Coverage, RunState, Tier};

use super::markdown::{Page, text};
use super::text::seconds;
use super::{ReportContext, summary};

pub(super) fn plan(state: &RunState) -> Option<String> {
    let (plan, mut page) = (state.design_plan()?, Page::new("Implementation plan"));
    for (heading, items) in plan.sections() {
        match (heading, items) {
            ("Notes", []) => continue,
            ("Notes", notes) => page.heading(heading).block("text", &notes.join("\n\n")),
            (_, []) => page.heading(heading).paragraph("None stated."),
            _ => page.section(heading, items),
        };
    }
    Some(page.finish())
}

pub(super) fn walkthrough(context: &ReportContext<'_>) -> String {
    let state = context.state;
    let result = context.result;
    let mut page = Page::new("Walkthrough");
    page.heading("Changes").paragraph(&text(&result.fix_summary));
    let invariants = state.design_plan().map_or(&[][..], |plan| &plan.invariants);
    if !invariants.is_empty() {
        let same = |a: &str, b: &str| {
            a.trim().trim_end_matches('.').eq_ignore_ascii_case(b.trim().trim_end_matches('.'))
        };
        let row = |invariant: &String| {
            [
                invariant.clone(),
                or_none(holders(state, |claim| {
                    claim.invariant.as_ref().is_some_and(|said| same(said, invariant))
                })),
            ]
        };
        page.heading("Invariants").paragraph(
            "The repairer said which test holds which; only tests that ran and passed are listed.",
        );
        page.table(["Invariant", "Held by"], invariants.iter().map(row));
    }
    page.heading("Tiers").table(
        ["Tier", "Gates and tests"],
        tiers(state).into_iter().map(|(tier, names)| [tier.as_str().to_owned(), or_none(names)]),
    );
    summary::evidence(page.heading("Evidence"), context);
    let dollars = result.cost.usd.map(|usd| format!(", ${usd:.2}")).unwrap_or_default();
    let attempts = result.iterations;
    let runs = state.runs.len();
    let tokens = result.cost.tokens;
    page.heading("Cost").paragraph(&text(&format!(
        "Attempts: {attempts}. Gate runs: {runs}. {}, {tokens} tokens{dollars}.",
        seconds(result.elapsed_ms)
    )));
    let risks = result.findings.iter().map(ToString::to_string);
    page.section("Residual risk", risks.chain(summary::left_open(context)).chain(summary::limits(context)))
        .finish()
}

/// Each tier with its gates and the tests that were written for it.
pub(super) fn tiers(state: &RunState) -> Vec<(Tier, Vec<String>)> {
    let gates = state.gates();
    let of_tier = |&tier: &Tier| {
        let commands = gates
            .iter()
            .filter(|gate| gate.tier.unwrap_or(Tier::Core) == tier)
            .map(|gate| gate.run.to_string());
        (tier, commands.chain(holders(state, |claim| claim.tier == Some(tier))).collect())
    };
    Tier::ALL.iter().map(of_tier).collect()
}

/// The tests and gates that the chosen claims name, as far as they passed in the last check.
fn holders(state: &RunState, chosen: impl Fn(&Coverage) -> bool) -> Vec<String> {
    let checks = state.attempts.last().map(|attempt| state.checks(attempt.iteration)).unwrap_or_default();
    let passed = |name: &String| {
        let is_test = |test: &mendgate_engine::TestResult| {
            test.passed() && (test.name == *name || test.id.ends_with(name.as_str()))
        };
        checks.iter().any(|record| {
            (record.gate == *name && record.run.is_green()) || record.run.tests.iter().any(is_test)
        })
    };
    let claims = state.tests.iter().flat_map(|tests| &tests.reply.coverage).filter(|claim| chosen(claim));
    claims.map(|claim| claim.test.clone()).filter(passed).collect()
}

fn or_none(names: Vec<String>) -> String {
    if names.is_empty() {
        "no test".to_owned()
    } else {
        names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
    }
}
