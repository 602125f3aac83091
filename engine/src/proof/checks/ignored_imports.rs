//! Points out ignored files that the change imports. The gates saw them, and another checkout will not.

use super::Conclusion;
use crate::proof::{Case, Need};
use crate::{Finding, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let message =
        "the change imports this file, which git ignores: it is not in the diff, and nothing checked it";
    let note = |path: &String| Finding::note(codes::IGNORED_FILE, message).at(Some(path.clone()), None);
    Ok(Conclusion::nothing_found().noting(case.facts.analysis.ignored_imports.iter().map(note)))
}
