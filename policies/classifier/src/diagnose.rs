//! From the faults in the output, and how the command ended, to one diagnosis.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use mendgate_policy::{Diagnosis, Fact, Failure, Location, context, read_text, size};

use crate::evidence::{MAX_BYTES, Quotes};
use crate::fault::{Class, Fault, Kind, Need, Witness};
use crate::frame::{self, Frame};
use crate::need::Project;
use crate::output::Output;
use crate::read::Reading;
use crate::text::{clip, has_any};
use crate::{fingerprint, read, strategy};

const MAX_FAULTS: usize = 1000;
/// A little more than the host keeps, and about what the default fuel can read.
const MAX_OUTPUT_BYTES: u64 = 9 << 18;
const MAX_FRAMES: usize = 20;
const MAX_SUMMARY_BYTES: usize = 200;

pub fn diagnose(failure: &Failure) -> Diagnosis {
    // The question holds an excerpt of long output, which may lack a report's structure or the last error in it.
    let is_cut =
        size("output").is_some_and(|size| size > failure.output.len() as u64 && size <= MAX_OUTPUT_BYTES);
    let whole = is_cut.then(|| read_text("output")).flatten();
    let output = Output::new(whole.as_deref().unwrap_or(&failure.output));
    let failures = context::failures();
    let lines = output.lines();
    let mut reading = read::read(&lines, &failures);
    let all_passed = failure.tests.as_ref().is_some_and(|tests| tests.failed == 0 && tests.passed > 0);
    if all_passed && failure.exit_code.is_none() && failure.signal.is_none() {
        reading.faults.retain(|fault| fault.witness >= Witness::Checker && fault.witness != Witness::Report);
    }
    let faults = trusted(&reading);
    let quotes = &Quotes { output: &output, lines: &lines, reading: &reading };
    let project = &Project::of(failure);
    // No grant mends code that does not parse or type-check.
    let is_broken = !faults.is_empty()
        && faults.iter().all(|fault| {
            matches!(fault.kind, Kind::Syntax | Kind::Lint)
                || fault.kind == Kind::Type && fault.witness == Witness::Checker
        });
    let denial = Fact::find(&failure.extra, "sandbox-denial").filter(|_| !is_broken);
    let mut diagnosis = match (denial, ending(failure), lead(&faults, project)) {
        (Some(denial), ..) => denied(denial, &faults, quotes),
        (_, Some(ending), _) => ending,
        (.., Some(lead)) => explain(lead, &faults, project, quotes),
        (.., None) => unexplained(failure, quotes),
    };
    if 0 < failure.failed_runs && failure.failed_runs < failure.runs {
        diagnosis.nature = "flaky".into();
        diagnosis.summary += &format!("; failed {} of {} runs", failure.failed_runs, failure.runs);
        diagnosis.strategy = strategy::FLAKY.into();
    }
    diagnosis
}

/// The distinct faults that are of a kind with the heaviest one. None if that is a stray one that was survived,
/// or a line of no known meaning.
fn trusted<'a>(reading: &Reading<'a>) -> Vec<Fault<'a>> {
    let Some(&best) = reading.ranked().first() else { return Vec::new() };
    let is_stray = best.witness <= Witness::Trace;
    if is_stray && reading.was_survived(best) || best.witness < Witness::Trace && best.kind == Kind::Unknown {
        return Vec::new();
    }
    let least = reading.weight(best);
    let mut seen = BTreeSet::new();
    let alike = reading.faults.iter().filter(|fault| {
        fault.witness == best.witness
            && if is_stray {
                reading.weight(fault) == least
                    && (fault.kind == Kind::Unknown) == (best.kind == Kind::Unknown)
            } else {
                !reading.was_survived(fault) || reading.was_survived(best)
            }
            && seen.insert((
                fault.test,
                fault.message,
                fault.frames.first().map(|frame| (frame.path, frame.line)),
            ))
    });
    alike.cloned().collect()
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
    // Of stray lines, the first is the cause of the rest, but the machine's own word is surer than a tool's guess.
    if faults.first()?.witness < Witness::Trace {
        return faults.iter().find(|fault| fault.kind == Kind::Missing(Need::Machine)).or(faults.first());
    }
    let mut counts = [0_usize; Class::Environment as usize + 1];
    let slot = |fault: &Fault<'_>| fault.kind.class().map(|class| class as usize);
    for slot in faults.iter().filter_map(slot) {
        counts[slot] += 1;
    }
    let rank = |fault: &Fault<'_>| slot(fault).map(|slot| (counts[slot], nature(fault, project) == "defect"));
    faults.iter().take(MAX_FAULTS).min_by_key(|fault| Reverse(rank(fault)))
}

fn nature(fault: &Fault<'_>, project: &Project<'_>) -> &'static str {
    match fault.kind {
        Kind::Missing(need) => project.nature(need, fault),
        Kind::Unknown => "ambiguous",
        _ => "defect",
    }
}

fn explain(lead: &Fault<'_>, faults: &[Fault<'_>], project: &Project<'_>, quotes: &Quotes<'_>) -> Diagnosis {
    // `environment` stops the run, so one failure that a repair could mend is enough to withhold it.
    let nature = match nature(lead, project) {
        "environment" if faults.iter().take(MAX_FAULTS).any(|fault| nature(fault, project) == "defect") => {
            "ambiguous"
        }
        "environment" if !quotes.reading.is_decisive(lead) => "ambiguous",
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
        evidence: quotes.of(lead, faults),
        location: place.map(location),
        frames: frames.iter().take(MAX_FRAMES).map(location).collect(),
        extra: Vec::new(),
    }
}

fn location(frame: &Frame<'_>) -> Location {
    let function = (!frame.function.is_empty()).then(|| frame.function.into());
    Location { path: frame.path.into(), line: Some(frame.line), function }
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

fn denied(denial: &str, faults: &[Fault<'_>], quotes: &Quotes<'_>) -> Diagnosis {
    let summary = format!("the sandbox withheld something: {}", denial.lines().next().unwrap_or_default());
    let strategy =
        format!("Do not edit the code. If the command should have it, grant it and run again: {denial}");
    let fault = faults.iter().find(|fault| matches!(fault.kind, Kind::Missing(_)));
    Diagnosis {
        evidence: fault.map(|fault| quotes.of(fault, &[])).unwrap_or_default(),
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
fn unexplained(failure: &Failure, quotes: &Quotes<'_>) -> Diagnosis {
    const NO_TESTS: &[&str] =
        &["no tests ran", "no tests found", "no test files", "no tests to run", " deselected in "];
    const SIGFPE: i32 = 8;
    const SIGSEGV: i32 = 11;
    const ACCESS_VIOLATION: i32 = 0xC000_0005_u32.cast_signed();
    // A shell adds 128 to the signal, and Python negates it.
    let signal = failure.signal.or(match failure.exit_code {
        Some(ACCESS_VIOLATION) => Some(SIGSEGV),
        Some(code @ 129..) => Some(code - 128),
        Some(code @ -64..0) => Some(-code),
        _ => None,
    });
    let evidence = quotes.of_exit();
    if let Some(SIGFPE | SIGSEGV) = signal {
        let summary = if signal == Some(SIGFPE) {
            "arithmetic fault (SIGFPE)"
        } else {
            "invalid memory access (SIGSEGV)"
        };
        return Diagnosis {
            evidence,
            ..plain(Kind::EdgeCase, "defect", summary, strategy::of(Kind::EdgeCase))
        };
    }
    let last_lines = || quotes.output.printed.iter().rev().copied().filter(|line| !line.is_empty()).take(40);
    let says = |line: &str, words| has_any(&clip(line, MAX_BYTES).to_ascii_lowercase(), words);
    if let Some(line) = last_lines().take(5).find(|line| says(line, NO_TESTS)) {
        let diagnosis = plain(Kind::Unknown, "ambiguous", "no test ran", strategy::NO_TESTS);
        return Diagnosis { evidence: vec![clip(line, MAX_BYTES).to_owned()], ..diagnosis };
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
    // These are a shell's codes for a command that it cannot run or find.
    let kind =
        if let Some(126 | 127) = failure.exit_code { Kind::Missing(Need::Either) } else { Kind::Unknown };
    let failing_tests = failure.failing_tests.iter().map(String::as_str);
    Diagnosis {
        fingerprint: fingerprint::of_lines(&summary, telling.into_iter().chain(failing_tests)),
        evidence,
        ..plain(kind, "ambiguous", &summary, strategy::of(kind))
    }
}
