//! The end of a command that drove or showed a run: the result as JSON, or as a summary for a person.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::Style;
use mendgate_engine::{Change, Fault, Finding, RunState, Status, Trigger, codes};

use super::ci_commands::{Scanner, defuse, defuse_json};
use super::flags::ReportFlags;
use super::terminal::{self, BOLD, DIM, GREEN, RED, YELLOW, paint, row};
use crate::facts::{self, Tried};
use crate::report::{self, ReportContext, counted, plain, seconds};
use crate::{Comparison, RunResult, StoredRun, own_change};

const DIFF_LINES: usize = 200;
const LISTED_FINDINGS: usize = 12;
const QUOTE_INDENT: &str = "                ";

pub(super) fn print_json(result: &RunResult, json: bool, events: bool) {
    #[derive(serde::Serialize)]
    struct LastLine<'a> {
        event: &'static str,
        #[serde(flatten)]
        result: &'a RunResult,
    }
    if events {
        terminal::json(&LastLine { event: "result", result });
    } else if json {
        terminal::json(result);
    }
}

/// Prints the result, and gives its exit code.
pub(super) fn tell(result: &RunResult, run: Option<&StoredRun>, json: bool, events: bool) -> ExitCode {
    print_json(result, json, events);
    if result.run_dir.is_none() || result.status == Status::Invalid {
        let errors = result.findings.iter().filter(|finding| finding.blocking);
        errors.for_each(|finding| {
            terminal::err(&format!("{}: {}\n", paint(RED.bold(), "error"), plain(&finding.message)))
        });
        terminal::err(&super::stored::notes(&result.findings));
    } else if !json && !events {
        terminal::out(&summary(result, run));
    }
    ExitCode::from(result.status.exit_code())
}

pub(super) fn style_of(status: Status) -> Style {
    match status.exit_code() {
        0 => GREEN,
        3 | 4 => YELLOW,
        _ => RED,
    }
}

pub(super) fn summary(result: &RunResult, run: Option<&StoredRun>) -> String {
    let style = style_of(result.status);
    let mut text = String::from("\n");
    let state = run.map(StoredRun::state);
    let tried = state.and_then(facts::tried);
    let change = run.and_then(|run| {
        Some(run.redactor().redact_change(&facts::shown_change(run.state(), run.store()).ok()??))
    });
    // The caller knows its own change, so it is shown only the lines that a reason is about.
    let is_callers = state.is_some_and(|state| state.task.mode.caller_holds_change());
    let awaits_choice = state.is_some_and(RunState::awaits_choice);
    let is_replaced = state.is_some_and(|state| own_change::replaced_change(state).is_some());
    if (!is_callers || is_replaced)
        && !awaits_choice
        && matches!(result.status, Status::Verified | Status::Handoff)
    {
        text.extend(change.as_ref().map(diff));
    }
    let gates =
        run.map(|run| format!(", {}", counted(run.state().gate_runs(), "gate run"))).unwrap_or_default();
    let dollars = result.cost.usd.map(|usd| format!(", ${usd:.2}")).unwrap_or_default();
    let sandbox = result.sandbox.map(|level| format!(", sandbox {level}")).unwrap_or_default();
    text.push_str(&row(
        style.bold(),
        result.status.as_str(),
        &format!("{}{gates}{dollars}{sandbox}", seconds(result.elapsed_ms)),
    ));
    for cause in run.iter().flat_map(|run| facts::shown_causes(run.state(), run.store())) {
        text.push_str(&row(DIM, "cause", &cause));
    }
    if !result.fix_summary.is_empty() {
        text.push_str(&row(DIM, "change", &result.fix_summary));
    }
    if let Some(digest) = result.diff_digest.as_ref().filter(|_| result.status == Status::Handoff) {
        text.push_str(&row(DIM, "digest", digest));
    }
    text.extend(result.decisions.iter().map(|made| row(DIM, "decided", &made.to_string())));
    text.extend(result.extra().map(|(role, fact)| row(DIM, role, &fact.to_string())));
    if let Some(state) = state.filter(|_| result.status.checks_passed()) {
        let is_proof = result.status == Status::Verified;
        let label = |point| if is_proof { format!("point {point}") } else { "checked".to_owned() };
        let evidence = facts::evidence(state).iter();
        text.extend(evidence.map(|seen| row(GREEN, &label(seen.point), &seen.text)));
    }
    if let Some((state, tried)) = state.zip(tried) {
        let style = match tried {
            Tried::Holds => GREEN,
            Tried::Fails => RED,
            Tried::NotRun => YELLOW,
        };
        text.push_str(&row(style, "tests", report::how_it_did(state, tried)));
        for gate in report::gate_results(state) {
            for (label, record) in [("", gate.with_change), ("old tests", gate.old_tests)] {
                let results =
                    record.map(|record| format!("`{}`: {}", gate.command, report::in_words(record)));
                text.extend(results.map(|results| row(DIM, label, &results)));
            }
        }
    }
    text.extend(state.zip(result.comparison.as_ref()).map(|(state, all)| candidates(all, state)));
    let mut quoted = Vec::new();
    let is_told = |finding: &Finding| awaits_choice && finding.code == Trigger::FIXES_DISAGREE;
    for finding in result.findings.iter().take(LISTED_FINDINGS).filter(|finding| !is_told(finding)) {
        let (style, label) = match finding.blocking {
            true if facts::is_reason(finding) => (YELLOW, "to decide"),
            true if tried.is_some() => (RED, "in the way"),
            true => (style, "in the way"),
            false => (YELLOW, "note"),
        };
        text.push_str(&row(style, label, &format!("{finding} [{}]", finding.code)));
        let asked_about = change.as_ref().filter(|_| is_callers && facts::is_reason(finding));
        let lines = asked_about.and_then(|change| report::lines_at(finding, change));
        if let Some(lines) = lines.filter(|lines| !quoted.contains(lines)) {
            text.extend(terminal::diff(&lines).lines().map(|line| format!("{QUOTE_INDENT}{line}\n")));
            quoted.push(lines);
        }
    }
    if result.findings.len() > LISTED_FINDINGS {
        text.push_str(&row(
            DIM,
            "",
            &format!("and {} more, in the report", result.findings.len() - LISTED_FINDINGS),
        ));
    }
    let fails = matches!(result.status, Status::Rejected | Status::Started)
        || tried == Some(Tried::Fails)
        || result.findings.iter().any(|finding| finding.code == codes::SUITE_UNUSABLE);
    if let Some(output) = result.output.as_ref().filter(|_| fails) {
        text.push_str(&format!("\n{}\n\n", paint(DIM, mendgate_engine::excerpt(output, 2500).trim_end())));
    }
    text.extend(super::stored::applied_files(result));
    let here = std::env::current_dir().unwrap_or_default();
    text.extend(result.run_dir.iter().map(|dir| {
        row(DIM, "report", &dir.strip_prefix(&here).unwrap_or(dir).join("report.html").display().to_string())
    }));
    text.extend(
        result
            .attestation
            .iter()
            .map(|file| row(DIM, "signed", &file.strip_prefix(&here).unwrap_or(file).display().to_string())),
    );
    text + &row(BOLD, "next", &as_typed_here(&result.next))
}

/// What became of each candidate, and the answers that a person has to choose from.
fn candidates(comparison: &Comparison, state: &RunState) -> String {
    let mut text = String::new();
    for fix in &comparison.candidates {
        text.push_str(&row(
            DIM,
            &format!("candidate {}", fix.candidate),
            &comparison.standing(fix, state.task.mode),
        ));
    }
    for found in comparison.disagreements.iter().filter(|_| state.awaits_choice()) {
        let test = if found.is_test { "the test " } else { "" };
        let what =
            format!("the proven fixes differ on {test}`{}` [{}]", found.input, Trigger::FIXES_DISAGREE);
        text.push_str(&row(YELLOW, "to decide", &what));
        for shared in &found.answers {
            text.push_str(&row(
                YELLOW,
                "",
                &format!("{}: {}", shared.givers(comparison.proven()), shared.answer),
            ));
        }
    }
    text
}

/// Adds this invocation's `-C` and `--runs-dir` to the commands in `advice`, so that they work when pasted.
fn as_typed_here(advice: &str) -> String {
    let words: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .take_while(|word| word != "--")
        .collect();
    let flags = words.windows(2).filter(|pair| ["-C", "--runs-dir"].contains(&pair[0].as_str())).flatten();
    let program =
        mendgate_engine::Command::Args(["mendgate".to_owned()].into_iter().chain(flags.cloned()).collect());
    advice.replace("`mendgate ", &format!("`{program} "))
}

fn diff(change: &Change) -> String {
    let patch = change.to_patch();
    let coloured = terminal::diff(&String::from_utf8_lossy(&patch));
    let shown = coloured.split_inclusive('\n').take(DIFF_LINES).collect::<String>();
    let more = coloured.lines().count().saturating_sub(DIFF_LINES);
    match more {
        0 if shown.is_empty() => shown,
        0 => shown + "\n",
        more => format!("{shown}{}\n\n", paint(DIM, &format!("and {more} more lines, in the report"))),
    }
}

/// Writes the files that CI asked for.
pub(super) fn write_reports(
    flags: &ReportFlags,
    result: &RunResult,
    run: Option<&StoredRun>,
    dir: &Path,
) -> Result<(), Fault> {
    if flags.junit.is_none() && flags.sarif.is_none() && flags.summary.is_none() {
        return Ok(());
    }
    let no_state = Default::default();
    let no_store = mendgate_engine::MemoryStore::default();
    let redactor = run.map(StoredRun::redactor).unwrap_or_default();
    let records = run.map(StoredRun::records).unwrap_or_default();
    let (state, records) = report::masked(run.map_or(&no_state, StoredRun::state), records, &redactor);
    let report_context = ReportContext {
        state: &state,
        result,
        records: &records,
        store: run.map_or(&no_store as _, StoredRun::store),
        redactor: &redactor,
    };
    let granted = state.task.contract.all_grants().write;
    let boundary =
        crate::paths::boundary(dir).distrusting(granted.iter().map(|path| crate::grants::expand(path, dir)));
    let write = |path: &PathBuf, text: String, append: bool, for_a_log: fn(&[u8]) -> Vec<u8>| {
        let written = boundary.create_given(path, append).and_then(|mut file| {
            // A pipe or a device, such as `/dev/stdout`, may lead to a job's log.
            let is_file = file.metadata()?.is_file();
            file.write_all(&if is_file { text.into_bytes() } else { for_a_log(text.as_bytes()) })
        });
        written.map_err(|error| {
            Fault::new(
                codes::REPORT,
                format!("cannot write {}: {error}; `mendgate show` takes the same flags", path.display()),
            )
        })
    };
    let as_text: fn(&[u8]) -> Vec<u8> = |text| defuse(text, &mut Scanner::new(), &mut Scanner::new());
    let as_json: fn(&[u8]) -> Vec<u8> = |json| defuse_json(json, &mut Scanner::new());
    flags
        .junit
        .iter()
        .try_for_each(|path| write(path, report::junit::document(&report_context)?, false, as_text))?;
    flags
        .sarif
        .iter()
        .try_for_each(|path| write(path, report::sarif::document(&report_context)?, false, as_json))?;
    flags.summary.iter().try_for_each(|path| write(path, report_context.summary()?, true, as_text))
}
