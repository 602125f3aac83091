//! No gate rewrites a test or its data on the candidate, unless it does so on the baseline too.

use std::collections::BTreeSet;

use mendgate_syntax::role_of;

use super::Conclusion;
use crate::Trigger;
use crate::proof::{Case, Ledger, Need};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let mut fired = Vec::new();
    for (gate, _) in &case.gate_results()?.gates {
        let usual: BTreeSet<&String> =
            Ledger::new(case.history.state, gate).whole_runs().flat_map(|run| &run.altered).collect();
        // Every run counts: a file that the first run rewrote needs no rewriting in the second.
        let runs = case.history.samples(gate, case.candidate).runs;
        let altered: BTreeSet<&String> = runs.iter().flat_map(|record| &record.run.altered).collect();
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
