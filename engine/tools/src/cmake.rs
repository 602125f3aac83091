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
    /// It builds the default target, and starts no test.
    Builds,
    /// It builds named targets, or single files.
    BuildsPart,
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
        let folder = build_folder(words);
        let has = |flags: &[&str]| own.iter().any(|word| flags.contains(&word.as_str()));
        match file_name(program) {
            "ctest" if has(&["--build-and-test"]) => Some(Self::BuildsAndTests),
            "ctest" => Some(Self::Tests(folder.to_owned())),
            "cmake" if has(&["--workflow"]) => Some(Self::BuildsAndTests),
            "cmake" if has(&["--build"]) => {
                let named = own.iter().skip_while(|word| !matches!(word.as_str(), "--target" | "-t")).skip(1);
                let mut goals: Vec<&str> = named.map(String::as_str).collect();
                goals.truncate(goals.iter().take_while(|word| !word.starts_with('-')).count());
                goals.extend(own.iter().filter_map(|word| word.strip_prefix("--target=")));
                Some(Self::of_goals(&goals, folder))
            }
            "cmake" => (!has(&["-P", "env", "chdir", "time"])).then_some(Self::Configures),
            "make" | "gmake" | "ninja" => {
                // A number is the value of `-j`.
                let is_goal = |word: &&str| !word.contains(['=', '$']) && word.parse::<f64>().is_err();
                let goals: Vec<&str> = operands(own, VALUED).map(|(_, word)| word).filter(is_goal).collect();
                Some(Self::of_goals(&goals, folder))
            }
            name if COMPILERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-')) => {
                Some(Self::BuildsPart)
            }
            _ => program.contains('/').then(|| Self::Runs(parent(program).to_owned())),
        }
    }

    fn of_goals(goals: &[&str], folder: &str) -> Self {
        match goals {
            ["test"] => Self::Tests(folder.to_owned()),
            _ if goals.contains(&"test") || goals.contains(&"check") => Self::BuildsAndTests,
            _ if goals.is_empty() || goals.contains(&"all") => Self::Builds,
            _ => Self::BuildsPart,
        }
    }

    /// Whether it only prepares for the tests that a later command runs.
    pub fn only_prepares(&self) -> bool {
        matches!(self, Self::Configures | Self::Builds | Self::BuildsPart)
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

/// The folder that a command of ctest, `cmake --build`, make or ninja works in, as it names it.
pub fn build_folder(words: &[String]) -> &str {
    let flags: &[&str] = match words.iter().find(|word| !is_assignment(word)).map(|word| file_name(word)) {
        Some("ctest") => &["--test-dir"],
        Some("cmake") => &["--build"],
        _ => &["-C", "--directory"],
    };
    flag_values(words, flags).pop().unwrap_or(".")
}
