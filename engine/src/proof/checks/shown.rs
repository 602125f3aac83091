//! Whether any test shows the change. If one does, the proof starts again as that of a fix.

use super::{Answer, Conclusion};
use crate::proof::reproduction::Search;
use crate::proof::{Case, Need};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (history, candidate, tests) = (case.history, case.candidate, case.tests);
    let search = Search {
        history,
        candidate,
        tests,
        tools: &case.facts.analysis.tools,
        passes: case.baseline.required_passes,
    };
    Ok(match search.run()? {
        Some(shown) => Answer::Shows(shown).into(),
        None => Conclusion::holds("No test was seen to fail without the change and pass with it."),
    })
}
