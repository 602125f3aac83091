//! Noticing when a candidate passes on old output that the user has in ignored files.
//!
//! Say `dist/` was built from good code, and the baseline's build overwrites it with broken code. A candidate
//! that only switches the build off starts from the user's `dist/` again, and would seem to mend the tests.
//!
//! A runner may also find its own output up to date, and then pass without running a test or writing a report.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use mendgate_engine::{GateRecord, GateRun};
use mendgate_tools::Tool;

/// Which of the user's ignored files commands have overwritten.
#[derive(Default)]
pub(super) struct StaleOutput {
    /// By command, what it overwrote on the baseline.
    on_baseline: HashMap<String, BTreeSet<String>>,
    /// The part of that which no recorded run lists yet.
    unrecorded: BTreeMap<String, Vec<String>>,
    /// By lane, what is no longer the user's version in the tree that is set out.
    in_tree: HashMap<usize, BTreeSet<String>>,
    /// The commands whose results have come from reports that they wrote.
    reporting: HashSet<String>,
    /// By lane, what the runners have done in the tree that is set out.
    runners: HashMap<usize, Runners>,
}

#[derive(Default)]
struct Runners {
    /// All that the reporting commands wrote, which holds whatever tells them that they are up to date.
    written: BTreeSet<String>,
    /// By command, the most results that a run gave.
    results: HashMap<String, usize>,
    has_run_maven: bool,
}

fn is_from_reports(run: &GateRun) -> bool {
    run.runners.iter().any(|name| name == Tool::Junit.name())
}

/// Where Maven compiles the modules among `files`. It goes by times, and keeps classes and resources whose sources are gone.
pub(super) fn maven_classes(files: &[&str]) -> Vec<String> {
    let modules = files.iter().filter_map(|file| file.strip_suffix("pom.xml"));
    let modules = modules.filter(|module| module.is_empty() || module.ends_with('/'));
    modules
        .flat_map(|module| {
            ["classes", "test-classes", "maven-status"].map(|name| format!("{module}target/{name}"))
        })
        .collect()
}

/// Whether CMake or ctest keeps this file for its own use. It stands in for no build, and a command that does not
/// configure could not make it again. A passing ctest, for one, leaves `LastTestsFailed.log` as it was.
fn is_cmakes_own(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    path.contains("Testing/Temporary/")
        || (path.contains("CMakeFiles/") && !name.ends_with(".o"))
        || matches!(name, "CMakeCache.txt" | "Makefile" | "build.ninja" | ".ninja_log" | ".ninja_deps")
        || name.ends_with(".cmake")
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
        self.runners.remove(&lane);
    }

    pub fn is_first_of_maven(&mut self, lane: usize) -> bool {
        !std::mem::replace(&mut self.runners.entry(lane).or_default().has_run_maven, true)
    }

    pub fn note_reports(
        &mut self,
        lane: usize,
        command: &str,
        run: &GateRun,
        written: impl Iterator<Item = String>,
    ) {
        if is_from_reports(run) {
            self.reporting.insert(command.to_owned());
            let runners = self.runners.entry(lane).or_default();
            runners.written.extend(written);
            let most = runners.results.entry(command.to_owned()).or_default();
            *most = run.tests.len().max(*most);
        }
    }

    /// The files to remove before `command` runs again, if `run` passed without reports that it has written before.
    pub fn take_if_skipped(&mut self, lane: usize, command: &str, run: &GateRun) -> Option<Vec<String>> {
        let runners = self.runners.get_mut(&lane)?;
        let has_fewer =
            !run.narrowed && runners.results.get(command).is_some_and(|most| run.tests.len() < *most);
        let has_none = self.reporting.contains(command) && !is_from_reports(run);
        (run.is_green() && (has_none || has_fewer))
            .then(|| Vec::from_iter(std::mem::take(&mut runners.written)))
    }

    pub fn note(&mut self, lane: usize, command: &str, is_baseline: bool, overwritten: &[String]) {
        self.in_tree.entry(lane).or_default().extend(overwritten.iter().cloned());
        if is_baseline {
            let known = self.on_baseline.entry(command.to_owned()).or_default();
            for path in overwritten.iter().filter(|&path| !is_cmakes_own(path) && known.insert(path.clone()))
            {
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
