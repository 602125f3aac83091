//! Finds the files that a log names among the project's own.

use super::workspace::after_workspace;
use crate::suite::Project;
use crate::{Lookup, TestResult};

const MAX_PATH_BYTES: usize = 1000;

/// The project in which a command is to run.
pub(crate) struct Checkout<'a> {
    pub project: Project<'a>,
    /// The first thing that the command needs and the project lacks.
    pub absent: Option<String>,
}

impl<'a> Checkout<'a> {
    pub(super) fn new(read: Lookup<'a>) -> Self {
        Self { project: Project { target: &[], endings: &[], read, list: &|_| Vec::new() }, absent: None }
    }

    /// Notes that the command cannot work without this file.
    pub fn needs(&mut self, file: &str) {
        if self.absent.is_none() && !self.project.has(file) {
            self.absent = Some(file.to_owned());
        }
    }

    /// The path from the working folder to a file that a log names, if it is safe as a word of a command.
    pub fn file(&mut self, printed: &str) -> Option<String> {
        let printed = (printed.len() <= MAX_PATH_BYTES).then(|| printed.replace('\\', "/"))?;
        let path = if printed.starts_with('/') || printed.get(1..3) == Some(":/") {
            let is_here = |path: &&str| is_plain_path(path) && self.project.has(path);
            let mut endings = printed.match_indices('/').map(|(at, _)| &printed[at + 1..]);
            let in_workspace = after_workspace(&printed).and_then(|rest| rest.strip_prefix('/'));
            in_workspace.filter(is_here).or_else(|| endings.find(is_here)).or(in_workspace)?
        } else {
            printed.trim_start_matches("./")
        };
        is_plain_path(path).then(|| {
            self.needs(path);
            path.to_owned()
        })
    }

    /// The same, for a runner that would run any file that it is given. A log must not make it start a deploy script.
    pub fn test_file(&mut self, printed: &str) -> Option<String> {
        self.file(printed).filter(|path| is_named_as_test(path))
    }

    /// False if `file` is here and does not mention `name`. The test may be inherited, or be new in the log's commit.
    /// Python's runners fail on a name that they cannot find, and that would pass for the failure to mend.
    pub fn may_define(&self, file: &str, name: &str) -> bool {
        let mentions =
            |text: String| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        (self.project.read)(file).is_none_or(mentions)
    }

    /// False if `file` is here and has no Python class of this name, which may then be a module that it imports.
    pub fn may_have_class(&self, file: &str, name: &str) -> bool {
        let opens_it = |line: &str| {
            let rest = line
                .trim_start()
                .strip_prefix("class ")
                .and_then(|rest| rest.trim_start().strip_prefix(name));
            rest.is_some_and(|rest| rest.trim_start().starts_with(['(', ':', '[']))
        };
        (self.project.read)(file).is_none_or(|text| text.lines().any(opens_it))
    }

    /// The files of `results`, if each has one.
    pub fn files_of(&mut self, results: &[&TestResult]) -> Option<Vec<String>> {
        results.iter().map(|result| self.file(result.file.as_deref()?)).collect()
    }
}

/// Whether `path` stays beneath the working folder, and cannot be read as an option, a file of arguments such as
/// pytest's `@file`, a pattern or shell syntax.
pub(crate) fn is_plain_path(path: &str) -> bool {
    let is_plain = |name: &str| {
        !matches!(name, "" | "." | "..") && name.chars().all(|c| c.is_alphanumeric() || "_-.@+".contains(c))
    };
    !path.starts_with(['-', '@', '+']) && path.split('/').all(is_plain)
}

/// Whether a runner that looks for tests by itself would be likely to load this file too.
fn is_named_as_test(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let mut words = name.split(|c: char| !c.is_alphabetic());
    // Node runs every file in such a folder. Python's runners go by the file's name alone.
    let is_in_test_folder = !name.ends_with(".py") && folders.split('/').any(|folder| folder == "test");
    is_in_test_folder || words.any(|word| matches!(&*word.to_lowercase(), "test" | "tests" | "spec"))
}
