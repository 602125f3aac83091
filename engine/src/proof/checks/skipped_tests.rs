//! The fix does not switch off a test that the baseline never reached. Comparing results cannot show that.

use std::collections::BTreeSet;

use super::Conclusion;
use crate::proof::{Case, Ledger, Need, Tree};
use crate::text::{name_some, plural};
use crate::{Finding, TestOutcome, TestResult, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (mut ids, mut fired) = (BTreeSet::new(), Vec::new());
    for tree in case.shipped()? {
        let skipped = never_seen_to_run(case, tree);
        let files: BTreeSet<String> = skipped.iter().filter_map(|test| case.history.path_of(test)).collect();
        if !files.is_empty() {
            let known = case.facts.skip_switches.get(&tree.digest);
            fired.extend_from_slice(
                known.ok_or_else(|| Need::SkipSwitches(tree.clone(), Vec::from_iter(files)))?,
            );
        }
        ids.extend(skipped.iter().map(|test| &test.id));
    }
    let note = (!ids.is_empty()).then(|| {
        let message =
            format!("{} skipped, and never seen to run: {}", plural(ids.len(), "test"), name_some(ids));
        Finding::note(codes::SKIPPED_TEST, message)
    });
    Ok(Conclusion::asks(fired).noting(note))
}

fn never_seen_to_run<'a>(case: &Case<'a>, tree: &Tree) -> Vec<&'a TestResult> {
    let mut found = Vec::new();
    for gate in case.history.gates {
        let before = Ledger::new(case.history.state, gate);
        let latest = case.history.samples(gate, tree).whole().next_back();
        let tests = latest.into_iter().flat_map(|record| &record.run.tests);
        found.extend(tests.filter(|test| test.outcome == TestOutcome::Skipped && !before.knows(&test.id)));
    }
    found
}
