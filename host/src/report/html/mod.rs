//! `report.html`: a whole run on one page, with no script and no request.

mod attempts;
mod candidates;
mod chart;
mod decisions;
mod diff;
mod markup;
mod points;
mod time;
mod verdict;

#[cfg(feature = "cli")]
pub(super) use markup::inert;
use markup::{Html, TEXT_BYTES};
use mendgate_engine::{Fault, GateRecord, Mode, POINTS, Status, excerpt};

use super::points::Point;
use super::text::seconds;
use super::{ReportContext, generate, plan};
use crate::facts::{failing_run, first_failure};
use crate::origin::Origin;

const OUTPUT_BYTES: usize = 12_000;

const HEAD: &str = concat!(
    "<!doctype html>\n<html lang=en><head><meta charset=utf-8>\n",
    "<meta http-equiv=Content-Security-Policy ",
    "content=\"default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n",
    "<meta name=viewport content='width=device-width, initial-scale=1'>\n<style>\n",
    include_str!("style.css"),
    "</style>\n",
);

pub(super) fn page(context: &ReportContext<'_>) -> Result<String, Fault> {
    let ReportContext { state, result, .. } = *context;
    let origin = Origin::of(&state.task)?;
    let mut html = Html::new(context.redactor);
    let title = super::verdict::title(context);
    html.markup(HEAD).long_text("title", &title, 200).markup("</head>\n<body><main>");
    let points = super::points::points(context);
    verdict::write(&mut html, context, &points);

    // The plan is what a run that waits for approval asks a person to read.
    let plan_leads = result.status == Status::AwaitingApproval;
    if plan_leads {
        plans(&mut html, context, &origin);
    }
    if let Some(comparison) = &result.comparison {
        html.section("candidates", "Candidates", |html| candidates::write(html, comparison, state.task.mode));
    }
    let heading = if points.len() == POINTS.len() { "The seven points" } else { "Checks" };
    html.section("proof", heading, |html| points::write(html, &points));
    other_findings(&mut html, context, &points);
    if !result.decisions.is_empty() {
        let said =
            result.decisions.iter().map(|made| (made.time.as_deref().unwrap_or_default(), made.to_string()));
        html.section("people", "What people decided", |html| html.facts(said));
    }
    if let Some(baseline) = &state.baseline {
        html.section("tests", "Tests by attempt", |html| chart::write(html, state, baseline));
    }
    if !state.all_attempts().is_empty() {
        let mut written = Ok(());
        html.section("attempts", "Attempts", |html| written = attempts::write(html, context));
        written?;
    }
    failures(&mut html, context)?;
    tiers(&mut html, context);
    let times = time::Times::of(context);
    html.section("timeline", "Timeline", |html| times.timeline(html));
    if !state.runs.is_empty() || state.design.is_some() {
        html.section("time", "Where the time went", |html| times.breakdown(html));
    }
    let calls = decisions::calls(context.records);
    if !calls.is_empty() {
        html.section("policies", "Policy decisions", |html| {
            html.facts(context.result.extra().map(|(role, fact)| (role, fact.to_string())));
            decisions::write(html, &calls);
        });
    }
    if !plan_leads {
        plans(&mut html, context, &origin);
    }
    sandbox_and_cost(&mut html, context);

    let began =
        origin.began.parse::<jiff::Timestamp>().map(|at| at.strftime(" Begun %F %R UTC.").to_string());
    let footer = format!(
        "mendgate {}.{} Behaviour that no test looks at is not checked.",
        origin.release,
        began.unwrap_or_default()
    );
    html.text("footer", &footer).markup("</main></body></html>\n");
    Ok(html.finish())
}

fn other_findings(html: &mut Html<'_>, context: &ReportContext<'_>, points: &[Point<'_>]) {
    let findings = super::points::other_findings(points, &context.result.findings);
    // A lone blocker is at the top of the page already.
    let is_told =
        matches!(findings[..], [only] if only.blocking && context.result.findings.first() == Some(only));
    if !findings.is_empty() && !is_told {
        html.section("findings", "Other findings", |html| html.findings(findings));
    }
}

/// What fails now, and what failed at the start.
fn failures(html: &mut Html<'_>, context: &ReportContext<'_>) -> Result<(), Fault> {
    let state = context.state;
    let first = first_failure(state);
    let latest = failing_run(state).filter(|latest| first.is_none_or(|first| first.id != latest.id));
    let read = |record| Ok((record, output(context, record)?));
    let shown: Vec<_> = latest.into_iter().chain(first).map(read).collect::<Result<_, Fault>>()?;
    if shown.is_empty() {
        return Ok(());
    }
    html.section("failure", "Failing output", |html| {
        for (at, (record, output)) in shown.iter().enumerate() {
            let is_open = at == 0 && context.result.output.is_some();
            html.tag(if is_open { "details open" } else { "details" }, |html| {
                failure(html, context, record, output);
            });
        }
    });
    Ok(())
}

fn output(context: &ReportContext<'_>, record: &GateRecord) -> Result<String, Fault> {
    Ok(excerpt(&String::from_utf8_lossy(&context.store.get(&record.output)?), OUTPUT_BYTES))
}

fn failure(html: &mut Html<'_>, context: &ReportContext<'_>, record: &GateRecord, output: &str) {
    html.tag("summary", |html| {
        let is_first = first_failure(context.state).is_some_and(|first| first.id == record.id);
        let tree = match record.iteration {
            iteration if iteration == 0 || is_first => "Baseline".to_owned(),
            iteration => format!("Attempt {iteration}"),
        };
        html.text("b", &tree).markup(" ");
        html.text("span class=quiet", &format!("{}: {}", record.gate, record.run.summary()));
    });
    if let Some(diagnosis) = context.state.diagnoses.get(&record.id) {
        let class = diagnosis.class.as_deref().unwrap_or("unknown");
        html.facts([
            ("Class", format!("`{class}`, {}", diagnosis.nature).as_str()),
            ("Diagnosis", &diagnosis.summary),
            ("At", diagnosis.location.as_deref().unwrap_or_default()),
            ("Strategy", &diagnosis.strategy),
            ("Withheld", record.run.denial.as_deref().unwrap_or_default()),
        ]);
        html.facts(diagnosis.extra.iter().map(|fact| (&fact.key, &fact.value)));
    }
    let read = record.run.read_failures().into_iter().flat_map(|reading| reading.failures());
    html.list(record.run.failures().chain(read), |html, test| {
        html.tag("li", |html| {
            html.text("code", &test.id).markup(" ").long_text("span class=quiet", &test.message, 300);
        });
    });
    match output.trim() {
        "" => html.markup("<p class=quiet>It printed nothing.</p>"),
        _ => html.long_text("pre", output.trim_end(), 2 * OUTPUT_BYTES),
    };
}

fn tiers(html: &mut Html<'_>, context: &ReportContext<'_>) {
    let state = context.state;
    if state.task.mode != Mode::Generate && state.gates().iter().all(|gate| gate.tier.is_none()) {
        return;
    }
    html.section("tiers", "Tiers", |html| {
        html.tag("dl", |html| {
            for (tier, names) in generate::tiers(state) {
                html.text("dt", tier.as_str());
                if names.is_empty() {
                    html.markup("<dd><b class='tag warn'>no test</b></dd>");
                } else {
                    html.prose("dd", &format!("`{}`", names.join("`, `")));
                }
            }
        });
    });
}

fn plans(html: &mut Html<'_>, context: &ReportContext<'_>, origin: &Origin) {
    if let Some(design) = context.state.design_plan() {
        html.section("design", "Implementation plan", |html| {
            for (heading, items) in design.sections().into_iter().filter(|(_, items)| !items.is_empty()) {
                html.text("h3", heading).sentences(items);
            }
        });
    }
    // The sandbox has a section of its own.
    let rows = plan::rows(context.state, origin).into_iter().filter(|(label, _)| label != "unenforced");
    html.section("plan", "Plan", |html| {
        html.tag("dl", |html| {
            for (label, text) in rows {
                html.text("dt", &label);
                // A person approves these commands, so they must show exactly. One with backticks of its own
                // is not read as Markdown, which would hide them.
                let is_plain =
                    label == "note" || (text.matches('`').count() <= 2 && text.len() <= TEXT_BYTES);
                if is_plain {
                    html.prose("dd", &text)
                } else {
                    html.long_text("dd", &text, OUTPUT_BYTES)
                };
            }
        });
    });
}

fn sandbox_and_cost(html: &mut Html<'_>, context: &ReportContext<'_>) {
    let result = context.result;
    html.section("sandbox", "Sandbox", |html| {
        match (result.sandbox, result.unenforced.is_empty()) {
            (None, _) => html.markup("<p>mendgate ran no command in a sandbox of its own.</p>"),
            (Some(level), true) => html.prose("p", &format!("Level `{level}`, with everything enforced.")),
            (Some(level), false) => html.prose("p", &format!("Level `{level}`. What it left unenforced:")),
        };
        html.sentences(&result.unenforced);
    });
    html.section("cost", "Cost", |html| {
        let unstated = || "The repairer stated none.".to_owned();
        let tokens = Some(result.cost.tokens).filter(|tokens| *tokens > 0);
        html.facts([
            ("Billed", result.cost.usd.map_or_else(unstated, verdict::dollars)),
            ("Tokens", tokens.map(|tokens| tokens.to_string()).unwrap_or_default()),
            ("Time at work", seconds(result.elapsed_ms)),
        ]);
    });
}
