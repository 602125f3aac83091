//! Putting the fix that a person chose in the place of the caller's own, with the rest of the caller's work kept.

use super::merge::{alone, changed_lines, merged};
use crate::proof::Facts;
use crate::text::name_some;
use crate::{Change, Fault, FileChange, RunState, Store};

/// What a person's choice means for a tree that holds the caller's change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replacement {
    /// The caller's whole change, against the baseline.
    pub own: Change,
    /// The files in which the caller's trimmed fix edits source. A rival takes the place of those edits only.
    pub fixed_files: Vec<String>,
    /// The chosen fix and what stays of the caller's change, against the baseline; or why they cannot be put together.
    /// It is proven only if it is the chosen fix and no more.
    pub combined: Result<Change, String>,
}

impl RunState {
    /// `None` unless a choice has put another diff on offer than the one that the caller brought.
    pub fn replacement(&self, store: &dyn Store) -> Result<Option<Replacement>, Fault> {
        let own = self.proven_attempt(1).filter(|_| self.task.mode.has_one_attempt());
        let offered = self.chosen().and(self.attempts.last());
        let Some((own, offered)) = own.zip(offered).filter(|(own, offered)| own.change != offered.change)
        else {
            return Ok(None);
        };
        let proof = own.judgement.as_ref().and_then(|judgement| judgement.proof.as_ref());
        let Some((proof, facts)) = proof.and_then(|proof| Some((proof, proof.facts.as_ref()?))) else {
            return Err(crate::stored::damaged("the proof of your own change is missing".to_owned()));
        };
        let (own, chosen) = (own.change.load(store)?, offered.change.load(store)?);
        let (fix, tests) = (proof.fix.load(store)?, Facts::test_side(facts, store)?);
        let combined = if self.chosen() == Some(1) {
            Ok(chosen)
        } else if self.task.contract.proof.keep_all {
            Err("with `--keep-all`, the run did not find out which of your hunks are the fix".to_owned())
        } else if proof.dropped.is_empty() && !proof.unneeded.is_empty() {
            Err("your fix cannot be parted from your other hunks without firing a trigger".to_owned())
        } else {
            combine(&own, &fix, &tests, &chosen).map_err(|paths| {
                format!("it overlaps work of yours that is to stay, in {}", name_some(paths))
            })
        };
        let source = between(&tests, &fix);
        let fixed = fix.files().filter(|(path, _)| source.is_empty() || source.get(path).is_some());
        let fixed_files = fixed.map(|(path, _)| path.to_owned()).collect();
        Ok(Some(Replacement { own, fixed_files, combined }))
    }
}

/// `own` with `rival` in place of the source side of `fix`, or the files in which that is not clear. All are against
/// the baseline: `fix` is `own` trimmed, and `tests` is its test side.
fn combine(own: &Change, fix: &Change, tests: &Change, rival: &Change) -> Result<Change, Vec<String>> {
    let kept = fix.then(&side_by_side(&between(fix, own), &between(fix, tests))?);
    // A rival may have been given the caller's tests, which must not be added a second time.
    let mut lacking = Change::default();
    for (path, file) in tests.files() {
        if !rival.get(path).is_some_and(|theirs| includes(path, theirs, file)) {
            lacking.set(path, file.before.clone(), file.after.clone());
        }
    }
    // Tests that both add at one place, as at the end of a file, can follow one another.
    let tested = merged(&lacking, rival).ok_or_else(|| clashes(&lacking, rival, |_, _| false))?;
    Ok(tests.then(&side_by_side(&between(tests, &kept), &between(tests, &tested))?))
}

/// From the tree that one change makes to the tree that another does.
fn between(from: &Change, to: &Change) -> Change {
    from.reversed().then(to)
}

/// Whether `whole` makes every edit of `part`: then going by way of `part` changes no more lines than going straight.
fn includes(path: &str, whole: &FileChange, part: &FileChange) -> bool {
    let (whole, part) = (alone(path, whole), alone(path, part));
    let rest = between(&part, &whole);
    changed_lines(&part) > 0
        && rest.edits().iter().all(|edit| !edit.whole)
        && changed_lines(&part) + changed_lines(&rest) == changed_lines(&whole)
}

/// Both changes in one. Where both add lines at one place their order would be a guess, so that is a clash too.
fn side_by_side(first: &Change, second: &Change) -> Result<Change, Vec<String>> {
    let add_at_one_place = |ours: &Change, theirs: &Change| {
        let theirs = theirs.edits();
        ours.edits().iter().any(|edit| edit.old.is_empty() && theirs.iter().any(|it| it.old == edit.old))
    };
    let paths = clashes(first, second, add_at_one_place);
    merged(first, second).filter(|_| paths.is_empty()).ok_or(paths)
}

/// The files that both change, in ways that do not merge or that are `unclear`.
fn clashes(first: &Change, second: &Change, unclear: impl Fn(&Change, &Change) -> bool) -> Vec<String> {
    let clash = |(path, ours): (&str, &FileChange)| {
        let (ours, theirs) = (alone(path, ours), alone(path, second.get(path)?));
        (ours != theirs && (merged(&ours, &theirs).is_none() || unclear(&ours, &theirs)))
            .then(|| path.to_owned())
    };
    first.files().filter_map(clash).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Entry;

    /// Each letter is a line of one file, which begins as `abcde`.
    fn combined(versions: [&str; 4]) -> Option<String> {
        let file = |text: &str| Some(Entry::file(String::from_iter(text.chars().flat_map(|it| [it, '\n']))));
        let [own, fix, tests, rival] =
            versions.map(|text| alone("f", &FileChange { before: file("abcde"), after: file(text) }));
        let all = combine(&own, &fix, &tests, &rival).ok()?;
        Some(String::from_utf8_lossy(&all.get("f")?.after.as_ref()?.bytes).replace('\n', ""))
    }

    #[test]
    fn only_the_fix_gives_way_in_a_file_that_has_other_hunks_and_tests() {
        assert_eq!(combined(["FbUdeT", "FbcdeT", "abcdeT", "Rbcde"]).unwrap(), "RbUdeT");
        assert_eq!(combined(["FbUdeT", "FbcdeT", "abcdeT", "RbcdeN"]).unwrap(), "RbUdeTN");
        assert_eq!(combined(["FbUdeT", "FbcdeT", "abcdeT", "RbcdeTN"]).unwrap(), "RbUdeTN");
        assert_eq!(combined(["FbUde", "Fbcde", "abcde", "abcdR"]).unwrap(), "abUdR");
    }

    #[test]
    fn overlapping_work_is_not_guessed_at() {
        assert_eq!(combined(["FbUde", "Fbcde", "abcde", "RbSde"]), None);
        assert_eq!(combined(["FbcUde", "Fbcde", "abcde", "RbcSde"]), None);
        assert_eq!(combined(["FbcdT", "FbcdT", "abcdT", "RbcdN"]), None);
    }
}
