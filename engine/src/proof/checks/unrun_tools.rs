//! Under `check`, an edit to a C program that lies among the tests weakens none of them if no gate starts it.
//!
//! Only running can tell, since any test's script may start such a tool. So the gates run on the baseline
//! with each made to stop as it starts.

use std::collections::BTreeSet;

use super::Conclusion;
use crate::proof::{Case, Need, Needs, Tree};
use crate::{Change, Entry, Finding, Gate, GateRun, Purpose, codes};

/// What the programs do first, in turn. A crash is seen at once, and a hang even by a test that ignores how they end.
const STOPS: [&str; 2] = ["__builtin_trap();", "for (volatile int stays = 1; stays;) {}"];

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let flags = case
        .flags()
        .filter(|(flag, reading)| case.is_left_to_a_run(flag, reading))
        .map(|(flag, _)| flag.clone());
    let flags: Vec<_> = flags.collect();
    let paths: BTreeSet<&String> = flags.iter().filter_map(|flag| flag.path.as_ref()).collect();
    if flags.is_empty() {
        return Ok(Conclusion::nothing_found());
    }
    let history = &case.history;
    let passes = |run: &GateRun| run.tests.iter().filter(|test| test.passed()).count();
    for stop in STOPS {
        let stopped = stopping(&case.candidate.change, &paths, stop);
        let does_as_well = |gate: &Gate| -> Result<bool, Needs> {
            let as_it_is = &history.whole_run(gate, &Tree::baseline(), Purpose::Baseline)?.run;
            let run = &history.run_of(history.probe(gate, &stopped, Purpose::Spoiled))?.run;
            Ok(run.exit_code == Some(0) && passes(run) >= passes(as_it_is))
        };
        if Needs::all(history.gates.iter().map(does_as_well))?.contains(&false) {
            return Ok(Conclusion::asks(flags));
        }
    }
    let note = |path: &&String| {
        let message = "no gate starts this program, so its edits weaken none of their tests";
        Finding::note(codes::TEST_ADAPTED, message).at(Some((*path).clone()), None)
    };
    Ok(Conclusion::nothing_found().noting(paths.iter().map(note)))
}

/// The baseline, with `stop` run at the start of each of `paths`, which `change` edits.
fn stopping(change: &Change, paths: &BTreeSet<&String>, stop: &str) -> Tree {
    // It goes before the file's first line, where no macro of the file can change it.
    let first = format!("__attribute__((constructor)) static void mendgate_stop(void) {{ {stop} }}\n");
    let mut stopped = Change::default();
    for (path, old) in paths.iter().filter_map(|path| Some((path, change.get(path)?.before.clone()?))) {
        let bytes = [first.as_bytes(), &old.bytes].concat().into();
        stopped.set(*path, Some(old.clone()), Some(Entry { bytes, ..old }));
    }
    stopped.into()
}
