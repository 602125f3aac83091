//! A fix that may single out a test's input changes the answers near that input too, or has a reason not to.

use super::Conclusion;
use crate::codes;
use crate::proof::{Case, Need, Reach};
use crate::text::plural;

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    if !case.facts.analysis.may_single_out {
        return Ok(Conclusion::nothing_found());
    }
    let fix = &case.trimmed()?.fix;
    Ok(match case.facts.reaches.get(&fix.digest).ok_or_else(|| Need::Reach(fix.clone()))? {
        Reach::NotInDoubt => Conclusion::nothing_found(),
        Reach::Unknown(why) => Conclusion::skipped(
            codes::CHECK_SKIPPED,
            format!(
                "no input near the tests' was tried, so a fix that singles out theirs may not show: {why}"
            ),
        ),
        Reach::Tried { singled_out, .. } if !singled_out.is_empty() => Conclusion::asks(singled_out.clone()),
        Reach::Tried { inputs, changed, .. } => Conclusion::holds(format!(
            "It changes the answer to {changed} of {} near the mended tests' own, and singles out none of theirs without a reason.",
            plural(*inputs, "input")
        )),
    })
}
