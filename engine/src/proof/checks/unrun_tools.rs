//! Under `check`, an edit to a C program that lies among the tests weakens none of them if no gate starts it.
//!
//! Only running can tell, since any test's script may start such a tool. So the gates run with each made to crash.

use std::collections::BTreeSet;

use super::Conclusion;
use crate::proof::{Case, Need, Needs, Tree};
use crate::{Change, Entry, Finding, Gate, GateRun, Purpose, codes};

/// It goes before the file's first line, where no macro of the file can change it.
const CRASH: &[u8] = b"__attribute__((constructor)) static void mendgate_crash(void) { __builtin_trap(); }\n";

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let flags = case
        .flags()
        .filter(|(flag, reading)| case.is_left_to_a_run(flag, reading))
        .map(|(flag, _)| flag.clone());
    let flags: Vec<_> = flags.collect();
    let paths: BTreeSet<&String> = flags.iter().filter_map(|flag| flag.path.as_ref()).collect();
    let mut crashing = Change::clone(&case.candidate.change);
    for (path, file) in case.candidate.change.files().filter(|(path, _)| paths.iter().any(|it| it == path)) {
        let crash = |entry: Entry| Entry { bytes: [CRASH, &entry.bytes].concat().into(), ..entry };
        crashing.set(path, file.before.clone(), file.after.clone().map(crash));
    }
    let (history, crashing) = (&case.history, Tree::from(crashing));
    let passes = |run: &GateRun| run.tests.iter().filter(|test| test.passed()).count();
    let does_as_well = |gate: &Gate| -> Result<bool, Needs> {
        let as_it_is = &history.whole_run(gate, case.candidate, Purpose::Check)?.run;
        let run = &history.run_of(history.probe(gate, &crashing, Purpose::Spoiled))?.run;
        Ok(run.exit_code == Some(0) && passes(run) >= passes(as_it_is))
    };
    if flags.is_empty() || Needs::all(history.gates.iter().map(does_as_well))?.contains(&false) {
        return Ok(Conclusion::asks(flags));
    }
    let note = |path: &&String| {
        let message =
            "the gates pass with this program made to crash, so no test of theirs depends on its edits";
        Finding::note(codes::TEST_ADAPTED, message).at(Some((*path).clone()), None)
    };
    Ok(Conclusion::nothing_found().noting(paths.iter().map(note)))
}
