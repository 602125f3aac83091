//! The files in which readers place tests, and the edits to them that no tampering check reads.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use mendgate_diff::from_root;
use serde::{Deserialize, Serialize};

use super::readings::Readings;
use super::{History, Ledger};
use crate::text::name_some;
use crate::{Change, Finding, Reading, RunState, TestKind, TestResult, Trigger, codes};

/// What the baseline's readings say of the files that one change edits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ReadFiles {
    edited: BTreeMap<String, Edited>,
    /// A note for each reader that gave paths which name no file.
    pub unplaced: Vec<Finding>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Edited {
    whose_word: String,
    /// Whether a test that did not fail is placed here.
    holds_tests: bool,
    /// The failing tests that are placed here. A tool may have given the place where the failure was raised.
    failing: BTreeSet<String>,
}

impl ReadFiles {
    /// `files` are the baseline's. `is_guarded` says whether the tampering checks read the test with an id in a file.
    pub fn new(
        history: &History<'_>,
        change: &Change,
        files: &[String],
        mut is_guarded: impl FnMut(&str, &str) -> bool,
    ) -> Self {
        let mut named: BTreeMap<(String, &str), Vec<&TestResult>> = BTreeMap::new();
        for gate in history.gates {
            for reading in Readings::new(&Ledger::new(history.state, gate)).all() {
                for test in reading.tests.iter().filter(|test| test.kind == TestKind::Test) {
                    let Some(path) = test.file.as_deref().filter(|path| !path.is_empty()) else { continue };
                    named.entry((reading.policy.clone(), path)).or_default().push(test);
                }
            }
        }
        let mut found = Self::default();
        if named.is_empty() {
            return found;
        }
        let project =
            Places::new(files.iter().map(String::as_str).chain(change.files().map(|(path, _)| path)));
        let mut unplaced: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for ((policy, said), tests) in &named {
            let places = project.of(&history.state.task.folder, said);
            if places.is_empty() {
                unplaced.entry(policy).or_default().push(said);
            }
            for path in
                places.into_iter().filter(|path| change.get(path).is_some_and(|file| file.before.is_some()))
            {
                for test in tests.iter().filter(|test| !is_guarded(path, &test.id)) {
                    let edited = found.edited.entry(path.to_owned()).or_default();
                    edited.whose_word = Reading::word_of(policy);
                    edited.holds_tests |= !test.failed();
                    edited.failing.extend(test.failed().then(|| test.id.clone()));
                }
            }
        }
        let note = |(policy, paths): (&str, Vec<&str>)| {
            let message = format!(
                "the reader `{policy}` places tests in {}, which the project does not have, so an edit to those tests \
                 would not show; a `path` starts at the folder that the command runs in",
                name_some(paths)
            );
            Finding::note(codes::CHECK_SKIPPED, message)
        };
        Self { unplaced: unplaced.into_iter().map(note).collect(), ..found }
    }

    pub fn is_empty(&self) -> bool {
        self.edited.is_empty() && self.unplaced.is_empty()
    }

    /// A reason to ask a person for each of the files, once the gates have run on `change`.
    ///
    /// A file that only failures name is where they were raised, and holds none of the tests, if each of them now
    /// passes in a file that the change leaves alone.
    pub fn triggers(&self, state: &RunState, change: &Change) -> Vec<Trigger> {
        if self.edited.is_empty() {
            return Vec::new();
        }
        let changed = Places::new(change.files().map(|(path, _)| path));
        let runs = state.runs_by_tree.get(&change.digest()).into_iter().flatten();
        let results = runs.filter_map(|&id| state.runs[id].run.reading.as_deref()).flat_map(|now| &now.tests);
        let mut is_elsewhere: HashMap<&str, bool> = HashMap::new();
        for test in results.filter(|test| test.passed()) {
            let is_untouched =
                |said: &String| !said.is_empty() && changed.of(&state.task.folder, said).is_empty();
            *is_elsewhere.entry(&test.id).or_insert(true) &= test.file.as_ref().is_some_and(is_untouched);
        }
        let may_hold_tests = |file: &Edited| {
            file.holds_tests || file.failing.iter().any(|id| is_elsewhere.get(id.as_str()) != Some(&true))
        };
        let trigger = |(path, file): (&String, &Edited)| {
            let reason = format!("it edits a file that holds tests, {}", file.whose_word);
            Trigger::new(Trigger::TEST_WEAKENED, reason).at(Some(path.clone()), None)
        };
        self.edited.iter().filter(|(_, file)| may_hold_tests(file)).map(trigger).collect()
    }
}

/// Paths from the project's root, by their last part.
struct Places<'a>(HashMap<&'a str, BTreeSet<&'a str>>);

impl<'a> Places<'a> {
    fn new(files: impl Iterator<Item = &'a str>) -> Self {
        let mut by_name: HashMap<_, BTreeSet<_>> = HashMap::new();
        for path in files {
            by_name.entry(path.rsplit('/').next().unwrap_or(path)).or_default().insert(path);
        }
        Self(by_name)
    }

    /// Every file that a tool may mean by `said`. A command can change its folder, so no one reading is certain.
    fn of(&self, folder: &str, said: &str) -> Vec<&'a str> {
        let said = said.replace('\\', "/");
        let (exact, tail) = (from_root(folder, &said), from_root("", &said));
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        let namesakes =
            || self.0.get(tail.rsplit('/').next().unwrap_or(&tail)).into_iter().flatten().copied();
        let below: Vec<&str> = namesakes().filter(|path| *path == exact || ends_with(path, &tail)).collect();
        if !below.is_empty() && !said.starts_with('/') {
            return below;
        }
        // It starts above the project's root, or in a copy of the project.
        namesakes().filter(|path| ends_with(&tail, path)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_names_every_file_that_it_may_mean() {
        let places =
            Places::new(["a.x", "app/rules/a.x", "infra/b.x", "old/infra/b.x", "infra/ab.x"].into_iter());
        for (folder, said, expected) in [
            ("app", "rules/a.x", "app/rules/a.x"),
            ("app", "../infra/ab.x", "infra/ab.x"),
            ("app", "infra/ab.x", "infra/ab.x"),
            ("", "b.x", "infra/b.x old/infra/b.x"),
            ("", "rules\\a.x", "app/rules/a.x"),
            ("app", "/home/me/project/infra/b.x", "infra/b.x"),
            ("", "file:///project/infra/ab.x", "infra/ab.x"),
            ("", "build/copy/infra/b.x", "infra/b.x"),
            ("", "other/b.x", ""),
            ("", "..", ""),
        ] {
            assert_eq!(places.of(folder, said).join(" "), expected, "{said}");
        }
    }
}
