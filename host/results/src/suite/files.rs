//! The suite that a project's files suggest, for a change, or for a target that runs no tests.

use std::collections::BTreeSet;

use super::Listing;
use crate::paths::file_name;
use crate::{Lookup, runner};

/// What a runner may look at to tell whether a project uses it.
pub(crate) struct Project<'a> {
    /// The words of each of the target's simple commands.
    pub target: &'a [Vec<String>],
    /// With no target: the endings of the files that are to be tested.
    pub endings: &'a [&'a str],
    pub read: Lookup<'a>,
    pub list: Listing<'a>,
}

/// A command that would run all of a project's tests in one language.
pub(crate) struct Suite {
    /// Shell text.
    pub command: String,
    /// Whether the target or the change is in the same language. In a project of several languages, such a suite is chosen.
    pub fits_target: bool,
}

impl Project<'_> {
    pub fn has(&self, file: &str) -> bool {
        (self.read)(file).is_some()
    }

    pub fn target_words(&self) -> impl Iterator<Item = &String> {
        self.target.iter().flatten()
    }

    /// Whether a file that is to be tested has one of these endings.
    pub fn concerns(&self, endings: &[&str]) -> bool {
        self.endings.iter().any(|ending| endings.contains(ending))
    }

    /// Whether the target has a word that starts like one of these programs, as `python3.12` does like `python`.
    pub fn target_names(&self, programs: &[&str]) -> bool {
        self.target_words().any(|word| programs.iter().any(|program| file_name(word).starts_with(program)))
    }
}

pub(super) fn from_files(target: &[Vec<String>], read: Lookup<'_>, list: Listing<'_>) -> Option<String> {
    best(&Project { target, endings: &[], read, list }).map(|suite| suite.command)
}

/// The shell command of the suite for each language of the `changed` files, or else of the project's first suite.
pub fn detect_suites(changed: &[&str], read: Lookup<'_>, list: Listing<'_>) -> Vec<String> {
    let best_for = |endings: &[&str]| best(&Project { target: &[], endings, read, list });
    let endings: BTreeSet<&str> = changed.iter().copied().filter_map(ending).collect();
    let fitting =
        endings.into_iter().filter_map(|ending| best_for(&[ending])).filter(|suite| suite.fits_target);
    let commands: BTreeSet<String> = fitting.map(|suite| suite.command).collect();
    if !commands.is_empty() {
        return Vec::from_iter(commands);
    }
    let at_top = list("");
    let at_top: Vec<&str> = at_top.iter().filter_map(|name| ending(name)).collect();
    Vec::from_iter(best_for(&[]).or_else(|| best_for(&at_top)).map(|suite| suite.command))
}

fn ending(path: &str) -> Option<&str> {
    Some(file_name(path).rsplit_once('.')?.1)
}

fn best(project: &Project<'_>) -> Option<Suite> {
    let suites = runner::all().filter_map(|runner| runner.detect(project)).chain(make_goal(project));
    suites.min_by_key(|suite| !suite.fits_target)
}

fn make_goal(project: &Project<'_>) -> Option<Suite> {
    let makefile = (project.read)("Makefile")?;
    let has_rule = |goal: &&str| makefile.lines().any(|line| line.starts_with(&format!("{goal}:")));
    let goal = ["test", "check"].into_iter().find(has_rule)?;
    Some(Suite { command: format!("make {goal}"), fits_target: project.target_names(&["make"]) })
}
