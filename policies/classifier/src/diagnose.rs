//! From the faults in the output, and how the command ended, to one diagnosis.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use mendgate_policy::{Diagnosis, Fact, Failure, Location};

use crate::fault::{Class, Fault, Kind, Need, Witness};
use crate::frame::{self, Frame};
use crate::need::Project;
use crate::output::Output;
use crate::text::{clip, has_any};
use crate::{fingerprint, read, strategy};

const MAX_EVIDENCE_LINES: usize = 8;
const MAX_EVIDENCE_BYTES: usize = 1000;
const MAX_FAULTS: usize = 1000;
const MAX_FRAMES: usize = 20;
const MAX_SUMMARY_BYTES: usize = 200;

pub fn diagnose(failure: &Failure) -> Diagnosis {
    let output = Output::new(&failure.output);
    let lines = output.lines();
    let faults = trusted(read::faults(&lines), failure);
    let project = &Project::of(failure);
    // No grant mends code that does not parse or type-check.
    let is_broken = !faults.is_empty()
        && faults.iter().all(|fault| {
            matches!(fault.kind, Kind::Syntax | Kind::Lint)
                || fault.kind == Kind::Type && fault.witness == Witness::Checker
        });
    let denial = Fact::find(&failure.extra, "sandbox-denial").filter(|_| !is_broken);
    let mut diagnosis = match (denial, ending(failure), lead(&faults, project)) {
        (Some(denial), ..) => denied(denial, &faults, &output),
        (_, Some(ending), _) => ending,
        (.., Some(lead)) => explain(lead, &faults, project, &output),
        (.., None) => unexplained(failure, &output),
    };
    if 0 < failure.failed_runs && failure.failed_runs < failure.runs {
        diagnosis.nature = "flaky".into();
        diagnosis.summary += &format!("; failed {} of {} runs", failure.failed_runs, failure.runs);
        diagnosis.strategy = strategy::FLAKY.into();
    }
    diagnosis
}

/// The distinct faults of the most trusted witness.
fn trusted<'a>(mut faults: Vec<Fault<'a>>, failure: &Failure) -> Vec<Fault<'a>> {
    let all_passed = failure.tests.as_ref().is_some_and(|tests| tests.failed == 0 && tests.passed > 0);
    if all_passed && failure.exit_code.is_none() && failure.signal.is_none() {
        faults.retain(|fault| fault.witness >= Witness::Checker);
    }
    let best = faults.iter().map(|fault| fault.witness).max();
    let mut seen = BTreeSet::new();
    faults.retain(|fault| {
        Some(fault.witness) == best
            && seen.insert((
                fault.test,
                fault.message,
                fault.frames.first().map(|frame| (frame.path, frame.line)),
            ))
    });
    faults
}

/// The fault that speaks for the run.
fn lead<'a, 'b>(faults: &'b [Fault<'a>], project: &Project<'_>) -> Option<&'b Fault<'a>> {
    let first = |class| faults.iter().find(|fault| fault.kind.class() == Some(class));
    // Code that does not parse, or an import that does not resolve, causes the checker's other errors.
    let is_checker = faults.first()?.witness == Witness::Checker;
    if let Some(cause) = first(Class::Syntax).or_else(|| first(Class::Environment)).filter(|_| is_checker) {
        return Some(cause);
    }
    // Of the traces that a program printed, the last is the one that ended it.
    if faults.first()?.witness == Witness::Trace {
        return faults.last();
    }
    let mut counts = [0_usize; Class::Environment as usize + 1];
    let slot = |fault: &Fault<'_>| fault.kind.class().map(|class| class as usize);
    for slot in faults.iter().filter_map(slot) {
        counts[slot] += 1;
    }
    let rank =
        |fault: &Fault<'_>| slot(fault).map(|slot| (nature(fault, project) != "environment", counts[slot]));
    faults.iter().take(MAX_FAULTS).min_by_key(|fault| Reverse(rank(fault)))
}

fn nature(fault: &Fault<'_>, project: &Project<'_>) -> &'static str {
    match fault.kind {
        Kind::Missing(need) => project.nature(need, fault),
        Kind::Unknown => "ambiguous",
        _ => "defect",
    }
}

fn explain(lead: &Fault<'_>, faults: &[Fault<'_>], project: &Project<'_>, output: &Output<'_>) -> Diagnosis {
    // `environment` stops the run, so one failure that a repair could mend is enough to withhold it.
    let nature = match nature(lead, project) {
        "environment" if faults.iter().take(MAX_FAULTS).any(|fault| nature(fault, project) == "defect") => {
            "ambiguous"
        }
        nature => nature,
    };
    let place = frame::own(&lead.frames);
    let message = if lead.message.is_empty() { "a failure with no message" } else { lead.message };
    let mut summary = clip(message, MAX_SUMMARY_BYTES).to_owned();
    if let Some(Frame { path, line, .. }) = place {
        summary += &format!(" at {}:{line}", clip(path, MAX_SUMMARY_BYTES));
    }
    if faults.len() > 1 {
        summary += &format!(" (and {} more)", faults.len() - 1);
    }
    let mut frames = lead.frames.clone();
    frames.dedup();
    Diagnosis {
        class: lead.kind.class().map(|class| class.name().into()),
        nature: nature.into(),
        summary,
        strategy: if nature == "environment" { strategy::ENVIRONMENT } else { strategy::of(lead.kind) }
            .into(),
        fingerprint: fingerprint::of_faults(faults),
        evidence: evidence(lead, output),
        location: place.map(location),
        frames: frames.iter().take(MAX_FRAMES).map(location).collect(),
        extra: Vec::new(),
    }
}

fn location(frame: &Frame<'_>) -> Location {
    let function = (!frame.function.is_empty()).then(|| frame.function.into());
    Location { path: frame.path.into(), line: Some(frame.line), function }
}

fn evidence(fault: &Fault<'_>, output: &Output<'_>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let indexes = fault.evidence.iter().filter(|&&index| seen.insert(index));
    quote(indexes.filter_map(|&index| output.printed.get(index).copied()))
}

fn quote<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let lines = lines.filter(|line| !line.is_empty()).take(MAX_EVIDENCE_LINES);
    lines.map(|line| clip(line, MAX_EVIDENCE_BYTES).to_owned()).collect()
}

/// A diagnosis that rests on no line of the output.
fn plain(kind: Kind<'_>, nature: &str, summary: &str, strategy: &str) -> Diagnosis {
    Diagnosis {
        class: kind.class().map(|class| class.name().into()),
        nature: nature.into(),
        summary: summary.into(),
        strategy: strategy.into(),
        fingerprint: fingerprint::of_lines(summary, [].into_iter()),
        ..Diagnosis::default()
    }
}

fn denied(denial: &str, faults: &[Fault<'_>], output: &Output<'_>) -> Diagnosis {
    let summary = format!("the sandbox withheld something: {}", denial.lines().next().unwrap_or_default());
    let strategy =
        format!("Do not edit the code. If the command should have it, grant it and run again: {denial}");
    let fault = faults.iter().find(|fault| matches!(fault.kind, Kind::Missing(_)));
    Diagnosis {
        evidence: fault.map(|fault| evidence(fault, output)).unwrap_or_default(),
        location: fault.and_then(|fault| frame::own(&fault.frames)).map(location),
        ..plain(Kind::Missing(Need::Machine), "environment", &summary, &strategy)
    }
}

/// What the way the command ended settles, whatever it had printed by then.
fn ending(failure: &Failure) -> Option<Diagnosis> {
    const TIMEOUT_COMMAND: i32 = 124;
    let timeout = |summary| plain(Kind::Timeout, "defect", summary, strategy::of(Kind::Timeout));
    let tests_failed = failure.tests.as_ref().is_some_and(|tests| tests.failed > 0);
    Some(match (failure.limit.as_deref(), failure.exit_code) {
        (Some("time"), _) => timeout("the command did not end within its time limit"),
        (Some("fuel"), _) => timeout("the command ran out of fuel"),
        (Some(limit), _) => plain(
            Kind::Unknown,
            "ambiguous",
            &format!("the command reached its {limit} limit"),
            strategy::RESOURCE,
        ),
        (None, Some(0)) if !tests_failed => {
            plain(Kind::Unknown, "ambiguous", "nothing failed", strategy::NO_TESTS)
        }
        (None, Some(TIMEOUT_COMMAND)) if !tests_failed => timeout("the command timed out (exit code 124)"),
        _ => return None,
    })
}

/// No reader found a fault.
fn unexplained(failure: &Failure, output: &Output<'_>) -> Diagnosis {
    const NO_TESTS: &[&str] =
        &["no tests ran", "no tests found", "no test files", "no tests to run", " deselected in "];
    const SIGFPE: i32 = 8;
    const SIGSEGV: i32 = 11;
    // A shell adds 128 to the signal, and Python negates it.
    let signal = failure.signal.or(match failure.exit_code {
        Some(code @ 129..) => Some(code - 128),
        Some(code @ -64..0) => Some(-code),
        _ => None,
    });
    let last_lines = || output.printed.iter().rev().copied().filter(|line| !line.is_empty()).take(40);
    let says = |line: &str, words| has_any(&clip(line, MAX_EVIDENCE_BYTES).to_ascii_lowercase(), words);
    if let Some(SIGFPE | SIGSEGV) = signal {
        let summary = if signal == Some(SIGFPE) {
            "arithmetic fault (SIGFPE)"
        } else {
            "invalid memory access (SIGSEGV)"
        };
        return plain(Kind::EdgeCase, "defect", summary, strategy::of(Kind::EdgeCase));
    }
    if let Some(line) = last_lines().take(5).find(|line| says(line, NO_TESTS)) {
        let diagnosis = plain(Kind::Unknown, "ambiguous", "no test ran", strategy::NO_TESTS);
        return Diagnosis { evidence: quote([line].into_iter()), ..diagnosis };
    }
    let summary = match (failure.exit_code, signal) {
        (Some(code), _) => {
            format!("the command exited with code {code}, and its output shows no known failure")
        }
        (None, Some(signal)) => format!("the command was killed by signal {signal}"),
        (None, None) => "the output shows no known failure".into(),
    };
    let mut telling: Vec<&str> =
        last_lines().filter(|line| says(line, &["error", "fail", "fatal"])).collect();
    if telling.is_empty() {
        telling.extend(last_lines().take(1));
    }
    let failing_tests = failure.failing_tests.iter().map(String::as_str);
    Diagnosis {
        fingerprint: fingerprint::of_lines(&summary, telling.iter().copied().chain(failing_tests)),
        evidence: quote(telling.into_iter().rev()),
        ..plain(Kind::Unknown, "ambiguous", &summary, strategy::of(Kind::Unknown))
    }
}
