//! What is shipped holds no placeholder in place of code, and no bytes that were turned into U+FFFD.

use super::Conclusion;
use crate::proof::{Case, Damage, Need};
use crate::{Finding, Trigger};

/// A file that was read in the wrong encoding is damaged on every such line.
const MAX_LISTED_A_FILE: usize = 5;

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let (mode, found) = (case.task().mode, &case.facts.analysis.damage);
    let dropped: &[usize] =
        if found.is_empty() || mode.caller_holds_change() { &[] } else { &case.trimmed()?.dropped };
    let remains =
        |damage: &&Damage| damage.units.is_empty() || damage.units.iter().any(|unit| !dropped.contains(unit));
    let left: Vec<&Trigger> = found.iter().filter(remains).map(|damage| &damage.trigger).collect();
    let by_file = left.chunk_by(|a, b| a.path == b.path && a.reason == b.reason);
    let listed: Vec<Trigger> =
        by_file.flat_map(|alike| alike.iter().take(MAX_LISTED_A_FILE)).copied().cloned().collect();
    // An agent can put it right. A change that a person brings is theirs to decide on.
    if listed.is_empty() || mode.has_one_attempt() {
        return Ok(Conclusion::asks(listed));
    }
    let objection =
        |damage: Trigger| Finding::blocker(&damage.name, damage.reason).at(damage.path, damage.line);
    Ok(Conclusion::refuses(listed.into_iter().map(objection).collect(), None))
}
