//! Points out the changed lines that no gate ran. It asks for no run, and decides nothing.

use std::collections::BTreeMap;

use super::Conclusion;
use crate::proof::{Case, Need};
use crate::text::{name_some, plural};
use crate::{Finding, GateRun, Sight, WatchedFile, codes};

const MOST_FILES: usize = 20;
const MOST_RANGES: usize = 12;

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let first_run =
        |gate| case.history.samples(gate, case.candidate).whole().next().map(|record| &record.run);
    let runs: Vec<&GateRun> = case.history.gates.iter().filter_map(first_run).collect();
    Ok(Conclusion::nothing_found().noting(notes(&runs)))
}

fn notes(runs: &[&GateRun]) -> Vec<Finding> {
    let mut files: BTreeMap<&str, Vec<&WatchedFile>> = BTreeMap::new();
    for file in runs.iter().flat_map(|run| &run.lines) {
        files.entry(&file.path).or_default().push(file);
    }
    // A run that stopped early may have left out the very test that runs a line.
    let ran_to_the_end = runs.iter().all(|run| run.complete || run.is_green());
    let (mut notes, mut unwatched) = (Vec::new(), Vec::new());
    for (path, answers) in files {
        let any = |sight| answers.iter().any(|file| file.sight == sight);
        let sure = || answers.iter().filter(|file| file.sight != Sight::Unsure);
        let mut unrun = sure().next().map(|file| file.unrun.clone());
        if let Some(lines) = &mut unrun {
            lines.retain(|line| sure().all(|file| file.unrun.binary_search(line).is_ok()));
        }
        let is_known = ran_to_the_end
            && answers.len() == runs.len()
            && !any(Sight::Unsure)
            && (any(Sight::Loaded) || any(Sight::Unused));
        match unrun {
            Some(lines) if lines.is_empty() => {}
            Some(lines) if is_known => notes.push(untested(path, &lines, any(Sight::Loaded))),
            _ => unwatched.push(path),
        }
    }
    if notes.len() > MOST_FILES {
        let rest = notes.split_off(MOST_FILES);
        let names = name_some(rest.iter().filter_map(|note| note.path.as_ref()));
        notes.push(Finding::note(
            codes::UNTESTED_LINES,
            format!("no test runs some changed lines of {names}"),
        ));
    }
    if !unwatched.is_empty() {
        let message = format!(
            "it is not known whether a test runs the changed lines of {}: no test was seen to load them, or they could not be watched",
            name_some(unwatched)
        );
        notes.push(Finding::note(codes::UNWATCHED_LINES, message));
    }
    notes
}

fn untested(path: &str, lines: &[u32], was_loaded: bool) -> Finding {
    let ranges: Vec<&[u32]> = lines.chunk_by(|a, b| a.checked_add(1) == Some(*b)).collect();
    let spell = |range: &&[u32]| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    };
    let mut listed = ranges.iter().take(MOST_RANGES).map(spell).collect::<Vec<_>>().join(", ");
    let more: usize = ranges.iter().skip(MOST_RANGES).map(|range| range.len()).sum();
    if more > 0 {
        listed += &format!(" and {more} more");
    }
    let cause = if was_loaded { "" } else { "; no test loads this file" };
    let message = format!("no test runs {}: {listed}{cause}", plural(lines.len(), "changed line"));
    Finding::note(codes::UNTESTED_LINES, message).at(Some(path.to_owned()), lines.first().copied())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saw(sight: Sight, unrun: &[u32]) -> GateRun {
        GateRun { lines: vec![WatchedFile::new("a.py", sight, unrun.to_vec())], ..GateRun::exited(0, "") }
    }

    fn codes_of(runs: &[&GateRun]) -> Vec<String> {
        notes(runs).into_iter().map(|note| note.code).collect()
    }

    #[test]
    fn a_line_is_untested_if_no_gate_ran_it() {
        let (target, suite) = (saw(Sight::Loaded, &[2, 3, 4, 6, 9]), saw(Sight::Loaded, &[3, 4, 7, 9]));
        let found = notes(&[&target, &suite, &saw(Sight::Unseen, &[2, 3, 4, 6, 7, 9])]);
        assert_eq!(
            found,
            [Finding::note(codes::UNTESTED_LINES, "no test runs 3 changed lines: 3-4, 9")
                .at(Some("a.py".to_owned()), Some(3))]
        );
        let unused = notes(&[&saw(Sight::Unused, &[1])]);
        assert_eq!(unused[0].message, "no test runs 1 changed line: 1; no test loads this file");
    }

    #[test]
    fn no_line_is_listed_that_may_have_run() {
        let missed = saw(Sight::Loaded, &[3]);
        let stopped = GateRun { exit_code: Some(1), ..missed.clone() };
        for other in [saw(Sight::Unsure, &[]), GateRun::exited(0, ""), stopped] {
            assert_eq!(codes_of(&[&missed, &other]), [codes::UNWATCHED_LINES]);
        }
        assert_eq!(codes_of(&[&saw(Sight::Unseen, &[3])]), [codes::UNWATCHED_LINES]);
        assert!(codes_of(&[&saw(Sight::Loaded, &[]), &saw(Sight::Unsure, &[])]).is_empty());
    }
}
