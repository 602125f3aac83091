//! The part that a command plays in building and testing C or C++.

use crate::command::{flag_values, operands};
use crate::paths::{file_name, parent};
use crate::shell::is_assignment;

const COMPILERS: &[&str] = &["cc", "c++", "gcc", "g++", "clang", "clang++", "ar", "ranlib"];
/// The options of make and ninja that take a word which is no goal.
const VALUED: &[&str] = &["-C", "--directory", "-f", "--file", "--makefile", "-I", "-o", "-W"];

/// The part that a command plays in a build with CMake, make or ninja.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BuildRole {
    /// It prepares a build folder.
    Configures,
    /// It compiles, and starts no test.
    Builds,
    /// It compiles, and goes on to the tests.
    BuildsAndTests,
    /// It runs the tests of this folder. If the folder is CMake's, it builds nothing first.
    Tests(String),
    /// It is a program in this folder, which a build may have put there.
    Runs(String),
}

impl BuildRole {
    /// The role of a simple command. A folder is as the command names it.
    pub fn of(words: &[String]) -> Option<Self> {
        let start = words.iter().position(|word| !is_assignment(word))?;
        let (program, own) = (&words[start], &words[start + 1..]);
        let value = |flags| flag_values(own, flags).pop().unwrap_or(".");
        let has = |flags: &[&str]| own.iter().any(|word| flags.contains(&word.as_str()));
        match file_name(program) {
            "ctest" if has(&["--build-and-test"]) => Some(Self::BuildsAndTests),
            "ctest" => Some(Self::Tests(value(&["--test-dir"]).to_owned())),
            "cmake" if has(&["--workflow"]) => Some(Self::BuildsAndTests),
            "cmake" if has(&["--build"]) => {
                let named = own.iter().skip_while(|word| !matches!(word.as_str(), "--target" | "-t")).skip(1);
                let mut goals: Vec<&str> = named.map(String::as_str).collect();
                goals.truncate(goals.iter().take_while(|word| !word.starts_with('-')).count());
                goals.extend(own.iter().filter_map(|word| word.strip_prefix("--target=")));
                Some(Self::of_goals(&goals, value(&["--build"])))
            }
            "cmake" => (!has(&["-P", "env", "chdir", "time"])).then_some(Self::Configures),
            "make" | "gmake" | "ninja" => {
                // A number is the value of `-j`.
                let is_goal = |word: &&str| !word.contains(['=', '$']) && word.parse::<f64>().is_err();
                let goals: Vec<&str> = operands(own, VALUED).map(|(_, word)| word).filter(is_goal).collect();
                Some(Self::of_goals(&goals, value(&["-C", "--directory"])))
            }
            name if COMPILERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-')) => {
                Some(Self::Builds)
            }
            _ => program.contains('/').then(|| Self::Runs(parent(program).to_owned())),
        }
    }

    fn of_goals(goals: &[&str], folder: &str) -> Self {
        match goals {
            ["test"] => Self::Tests(folder.to_owned()),
            _ if goals.contains(&"test") || goals.contains(&"check") => Self::BuildsAndTests,
            _ => Self::Builds,
        }
    }

    /// Whether it only prepares for the tests that a later command runs.
    pub fn only_prepares(&self) -> bool {
        matches!(self, Self::Configures | Self::Builds)
    }

    /// The same with its folder moved. `None` if `locate` cannot find the folder.
    pub(crate) fn located(self, locate: impl Fn(&str) -> Option<String>) -> Option<Self> {
        match self {
            Self::Tests(folder) => locate(&folder).map(Self::Tests),
            Self::Runs(folder) => locate(&folder).map(Self::Runs),
            role => Some(role),
        }
    }
}
