//! Noticing when a candidate passes on old output that the user has in ignored files.
//!
//! Say `dist/` was built from good code, and the baseline's build overwrites it with broken code. A candidate
//! that only switches the build off starts from the user's `dist/` again, and would seem to mend the tests.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use mendgate_engine::GateRecord;

/// Which of the user's ignored files commands have overwritten.
#[derive(Default)]
pub(super) struct StaleOutput {
    /// By command, what it overwrote on the baseline.
    on_baseline: HashMap<String, BTreeSet<String>>,
    /// The part of that which no recorded run lists yet.
    unrecorded: BTreeMap<String, Vec<String>>,
    /// By lane, what is no longer the user's version in the tree that is set out.
    in_tree: HashMap<usize, BTreeSet<String>>,
}

impl StaleOutput {
    /// Starts from what an earlier process of the same run recorded, since the baseline is not run again.
    pub fn after(earlier: &[GateRecord]) -> Self {
        let mut known = Self::default();
        for (command, paths) in earlier.iter().flat_map(|record| &record.run.overwritten) {
            known.on_baseline.entry(command.clone()).or_default().extend(paths.iter().cloned());
        }
        known
    }

    /// What the next recorded run has to list.
    pub fn take_unrecorded(&mut self) -> BTreeMap<String, Vec<String>> {
        std::mem::take(&mut self.unrecorded)
    }

    pub fn start_tree(&mut self, lane: usize) {
        self.in_tree.remove(&lane);
    }

    pub fn note(&mut self, lane: usize, command: &str, is_baseline: bool, overwritten: &[String]) {
        self.in_tree.entry(lane).or_default().extend(overwritten.iter().cloned());
        if is_baseline {
            let known = self.on_baseline.entry(command.to_owned()).or_default();
            for path in overwritten.iter().filter(|&path| known.insert(path.clone())) {
                self.unrecorded.entry(command.to_owned()).or_default().push(path.clone());
            }
        }
    }

    /// The files to remove before `command` runs again, if it overwrote one on the baseline that it left as it
    /// was here. All of its output is given, because an incremental build would not notice one file go.
    pub fn take(&mut self, lane: usize, command: &str) -> Option<Vec<String>> {
        let in_tree = self.in_tree.entry(lane).or_default();
        let output = self.on_baseline.get(command).filter(|output| !output.is_subset(in_tree))?;
        in_tree.extend(output.iter().cloned());
        Some(output.iter().cloned().collect())
    }
}
