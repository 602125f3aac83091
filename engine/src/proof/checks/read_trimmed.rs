//! Trimming goes by exit codes, so it may drop a hunk that only a reader shows a test to need. The trimmed fix is held
//! to [`read_results`](super::read_results) as the candidate was.

use super::{Answer, Conclusion, read_results};
use crate::proof::{Case, Need};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let fix = &case.trimmed()?.fix;
    if fix.digest == case.candidate.digest {
        return Ok(Conclusion::nothing_found());
    }
    Ok(match read_results::of(case, fix)?.answer {
        Answer::Holds(_) => Conclusion::nothing_found(),
        objection => objection.into(),
    })
}
