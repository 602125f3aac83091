//! The failures that the host has parsed, from a runner's recap, a report file or a reader policy.
//!
//! They lack the stack and the tool's codes, so they speak where the output has no fuller report.

use mendgate_policy::TestResult;

use super::python_error::{Exception, split};
use super::{any_runner, javascript};
use crate::fault::{Fault, Kind, Witness};
use crate::frame::Frame;
use crate::meaning;
use crate::text::{clip, has_any};

const MAX_FAILURES: usize = 1000;
/// Each search for a failure's line reads the whole output.
const MAX_SEARCHES: usize = 4;

pub fn faults<'a>(failures: &'a [TestResult], lines: &[&str]) -> Vec<Fault<'a>> {
    let mut faults: Vec<Fault<'a>> = failures.iter().take(MAX_FAILURES).filter_map(fault).collect();
    let mut searched = Vec::new();
    for fault in &mut faults {
        // Any kind may lead, so each gets its evidence first.
        let is_new = !searched.contains(&fault.kind.class());
        if is_new || searched.len() < MAX_SEARCHES {
            searched.push(fault.kind.class());
            fault.evidence.extend(lines.iter().rposition(|line| has_any(line, &[clip(fault.message, 100)])));
        }
    }
    faults
}

fn fault(failure: &TestResult) -> Option<Fault<'_>> {
    let said = failure.message.lines().map(str::trim);
    let headline = said.clone().next().filter(|text| !javascript::blames_a_child(text.trim_matches('\'')))?;
    let path = failure.path.as_deref().unwrap_or_default();
    let (kind, witness) = match failure.kind.as_str() {
        "diagnostic" => (meaning::of_error(headline).unwrap_or(Kind::Lint), Witness::Shell),
        _ if path.ends_with(".py") || failure.id.contains(".py") => (python(headline)?, Witness::Recap),
        "test" => match any_runner::telling_kind(said) {
            Some(kind) => (kind, Witness::Recap),
            None => (Kind::Assertion, Witness::Shell),
        },
        _ => (meaning::of_error(headline).unwrap_or(Kind::Unknown), Witness::Shell),
    };
    let frames = failure.line.filter(|_| !path.is_empty()).map(|line| Frame { path, line, function: "" });
    let test = if failure.kind == "diagnostic" { "" } else { &failure.id };
    Some(Fault {
        kind,
        witness,
        message: headline,
        test,
        evidence: Vec::new(),
        frames: Vec::from_iter(frames),
    })
}

/// pytest cuts its recap to the terminal's width, which may take the exception's name or the comparison.
fn python(headline: &str) -> Option<Kind<'_>> {
    let (is_cut, asserts) = (headline.ends_with("..."), headline.starts_with("assert "));
    let is_named = split(headline).is_some() && (!is_cut || headline.contains(':'));
    let kind = Exception { headline, details: &[], source: "", frames: &[] }.kind();
    let may_compare = is_cut && kind == Kind::Assertion && headline.contains("assert ");
    ((asserts || is_named) && !may_compare).then_some(kind)
}
