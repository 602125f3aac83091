//! What a run's gates really run.

use std::collections::{BTreeMap, BTreeSet};

use globset::GlobMatcher;

use crate::Lookup;
use crate::cmake::BuildRole;
use crate::command::has_word;
use crate::definitions::{ChangedTask, Format, compare, reach};
use crate::paths::upwards;
use crate::tool::{Ecosystem, Tool};
use crate::walk::Walker;

/// What some commands really run: their tools, and the scripts, recipes and settings on the way to them.
///
/// Paths are from the project's root. Every branch of a script counts as taken. Where a command cannot be
/// followed, the plan has [gaps](Self::gaps), and what it says is then only a part of what may run.
#[derive(Clone, Debug, Default)]
pub struct GatePlan {
    pub(crate) has_gates: bool,
    pub(crate) commands: Vec<Vec<String>>,
    pub(crate) tools: BTreeSet<&'static str>,
    pub(crate) checked: BTreeSet<Ecosystem>,
    pub(crate) may_hide_a_checker: bool,
    pub(crate) files: BTreeMap<String, FileUse>,
    /// For files that a change adds.
    pub(crate) wildcards: Vec<(GlobMatcher, FileUse)>,
    /// The paths whose presence decides what runs, and whether each is there.
    pub(crate) probed: BTreeMap<String, bool>,
    /// The makefiles and manifests, with the names of what the gates use in each.
    pub(crate) tasks: BTreeMap<String, (Format, BTreeSet<String>)>,
    pub(crate) gaps: BTreeSet<String>,
}

/// What the gates do with a file. A file with several uses has the last of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileUse {
    /// It is run as the program under test: something else examines what it prints or answers.
    UnderTest,
    /// It is run, and its exit status counts towards the gate's.
    Run,
    /// It decides which checks run, or how.
    Settings,
}

/// One simple command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// `None` for a program that is not known, and so may start anything.
    pub tool: Option<Tool>,
    /// The first word.
    pub program: String,
    /// Whether it may hold coverage to a threshold, which a part of the tests would miss.
    pub measures_coverage: bool,
    /// Where it runs, from the working folder.
    pub folder: String,
    /// Its part in a build of C or C++. A folder in it starts at the working folder.
    pub build_role: Option<BuildRole>,
}

/// The steps of one command, in order. `read` takes a path from the command's working folder.
///
/// Results never come from here. The steps say which printed text to believe, and whether a red command had
/// more to do. A command whose order of work is not certain, such as one for a whole workspace, is one step.
pub fn steps(argv: &[String], read: Lookup<'_>) -> Vec<Step> {
    let mut walker = Walker::new(&[], read);
    walker.gate(argv, "");
    walker.steps
}

impl Default for &GatePlan {
    fn default() -> Self {
        static EMPTY: std::sync::LazyLock<GatePlan> = std::sync::LazyLock::new(GatePlan::default);
        &EMPTY
    }
}

impl GatePlan {
    /// Follows `commands`, which start in `folder`, through a project whose paths are `files`.
    pub fn new(commands: &[Vec<String>], folder: &str, files: &[String], read: Lookup<'_>) -> Self {
        let mut walker = Walker::new(files, read);
        commands.iter().for_each(|argv| walker.gate(argv, folder));
        walker.finish()
    }

    /// The words of each command that is run and not followed further, after its assignments.
    pub fn commands(&self) -> &[Vec<String>] {
        &self.commands
    }

    /// What could not be followed, each as a phrase.
    pub fn gaps(&self) -> impl Iterator<Item = &str> {
        self.gaps.iter().map(String::as_str)
    }

    /// Whether the gates may run more than the plan says: it has gaps, or was made from no commands.
    pub fn is_partial(&self) -> bool {
        !self.has_gates || !self.gaps.is_empty()
    }

    /// Whether a gate is known to run the tool of this name.
    pub fn runs(&self, tool: &str) -> bool {
        self.tools.contains(tool)
    }

    /// Whether a gate may run a linter, compiler or type checker for the ecosystem, or for any, given none.
    pub fn may_check(&self, ecosystem: Option<Ecosystem>) -> bool {
        let is_named = ecosystem.map_or(!self.checked.is_empty(), |wanted| self.checked.contains(&wanted));
        is_named || self.may_hide_a_checker || self.is_partial()
    }

    /// What the gates do with a file, or would do if it were there.
    pub fn use_of(&self, path: &str) -> Option<FileUse> {
        let matching = self.wildcards.iter().filter(|(pattern, _)| pattern.is_match(path));
        let matching = matching.filter(|_| !self.tasks.contains_key(path));
        self.files.get(path).copied().or_else(|| matching.map(|(_, used)| *used).max())
    }

    /// Whether adding or deleting this file changes what runs: a makefile that make would prefer or include,
    /// a file or folder with the name of a make target, or a file that a script looks for to skip its checks.
    pub fn depends_on_presence_of(&self, path: &str) -> bool {
        self.probed.contains_key(path) || upwards(path).any(|folder| self.probed.get(folder) == Some(&false))
    }

    /// What the gates use in a makefile, justfile or `package.json` that differs between two of its versions.
    /// A partial plan also counts the tasks that are named as checks.
    pub fn changed_tasks(&self, path: &str, before: &str, after: &str) -> Vec<ChangedTask> {
        let known = self.tasks.get(path);
        let guessed = || Format::by_name(path).filter(|_| self.is_partial() && !before.is_empty());
        let Some(format) = known.map(|(format, _)| *format).or_else(guessed) else { return Vec::new() };
        let (old, new) = (format.definitions(before), format.definitions(after));
        let mut names = known.map(|(_, names)| names.clone()).unwrap_or_default();
        if self.is_partial() {
            let is_check =
                |name: &&String| has_word(name, &["test", "tests", "check", "lint", "ci", "verify"]);
            let checks = old.iter().map(|definition| &definition.name).filter(is_check);
            let with_hooks =
                checks.flat_map(|name| ["pre", "", "post"].map(|stage| format!("{stage}{name}")));
            names.extend(reach(&old, with_hooks.collect()));
        }
        compare(&old, &new, &names)
    }
}
