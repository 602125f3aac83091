//! No gate rewrites a test or its data on the candidate or the trimmed fix, unless it does so on the baseline too.

use std::collections::BTreeSet;

use mendgate_syntax::role_of;

use super::Conclusion;
use crate::Trigger;
use crate::proof::{Case, Ledger, Need};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (trees, mut fired) = ([case.candidate, &case.trimmed()?.fix], Vec::new());
    for gate in case.history.gates {
        let usual: BTreeSet<&String> =
            Ledger::new(case.history.state, gate).runs().flat_map(|run| &run.altered).collect();
        // Every run counts: a file that the first run rewrote needs no rewriting in the second.
        let runs = trees.iter().flat_map(|tree| case.history.samples(gate, tree).runs);
        let altered: BTreeSet<&String> = runs.flat_map(|record| &record.run.altered).collect();
        let reason = format!(
            "running `{}` on this change rewrites this file, which it does not on the baseline",
            gate.run
        );
        let rewritten = altered.difference(&usual).filter(|path| role_of(path).is_test_side());
        fired.extend(
            rewritten.map(|&path| Trigger::new(Trigger::GAMING, &reason).at(Some(path.clone()), None)),
        );
    }
    Ok(Conclusion::asks(fired))
}
