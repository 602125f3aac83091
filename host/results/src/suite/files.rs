//! The suite that a project's files suggest, for a target that runs no tests.

use super::Listing;
use crate::paths::file_name;
use crate::{Lookup, runner};

/// What a runner may look at to tell whether a project uses it.
pub(crate) struct Project<'a> {
    /// The words of each of the target's simple commands.
    pub target: &'a [Vec<String>],
    pub read: Lookup<'a>,
    pub list: Listing<'a>,
}

/// A command that would run all of a project's tests in one language.
pub(crate) struct Suite {
    /// Shell text.
    pub command: String,
    /// Whether the target is in the same language. In a project of several languages, such a suite is chosen.
    pub fits_target: bool,
}

impl Project<'_> {
    pub fn has(&self, file: &str) -> bool {
        (self.read)(file).is_some()
    }

    pub fn target_words(&self) -> impl Iterator<Item = &String> {
        self.target.iter().flatten()
    }

    /// Whether the target has a word that starts like one of these programs, as `python3.12` does like `python`.
    pub fn target_names(&self, programs: &[&str]) -> bool {
        self.target_words().any(|word| programs.iter().any(|program| file_name(word).starts_with(program)))
    }
}

pub(super) fn from_files(target: &[Vec<String>], read: Lookup<'_>, list: Listing<'_>) -> Option<String> {
    let project = Project { target, read, list };
    let suites = runner::all().filter_map(|runner| runner.detect(&project)).chain(make_goal(&project));
    suites.min_by_key(|suite| !suite.fits_target).map(|suite| suite.command)
}

fn make_goal(project: &Project<'_>) -> Option<Suite> {
    let makefile = (project.read)("Makefile")?;
    let has_rule = |goal: &&str| makefile.lines().any(|line| line.starts_with(&format!("{goal}:")));
    let goal = ["test", "check"].into_iter().find(has_rule)?;
    Some(Suite { command: format!("make {goal}"), fits_target: project.target_names(&["make"]) })
}
