//! Finds the suite of a CMake project, or of a googletest binary. It always builds before it tests.

use std::collections::BTreeSet;

use mendgate_tools::{BuildRole, build_folder, is_assignment};

use crate::paths::{file_name, join};
use crate::suite::{Project, Suite, quote};

const ENDINGS: &[&str] = &["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "cmake"];
/// ctest's options that choose tests by the word that follows.
#[rustfmt::skip]
const SELECTING: &[&str] = &[
    "-R", "--tests-regex", "-L", "--label-regex", "-I", "--tests-information", "--tests-from-file",
];
#[rustfmt::skip]
const NARROWING: &[&str] = &[
    "--stop-on-failure", "--rerun-failed", "-U", "--union", "-F", "-Q", "--quiet",
    "--gtest_filter", "--gtest_fail_fast", "--gtest_break_on_failure", "GTEST_FILTER", "GTEST_FAIL_FAST", "ARGS",
];
/// With its name, the words that the option which turns on a project's tests is made of.
const SWITCH_WORDS: &[&str] = &["BUILD", "ENABLE", "WITH", "UNIT"];
const TEST_WORDS: &[&str] = &["TEST", "TESTS", "TESTING", "UNITTESTS"];

pub(super) fn detect(project: &Project<'_>) -> Option<Suite> {
    if let Some(command) = widen(project) {
        return Some(Suite { command, fits_target: true });
    }
    let lists = (project.read)("CMakeLists.txt").filter(|_| has_tests(project))?;
    let options: String = test_switches(&lists).iter().map(|name| format!(" -D{name}=ON")).collect();
    Some(Suite {
        command: format!(
            "cmake -S . -B build{options} && cmake --build build -j 4 && ctest --test-dir build"
        ),
        fits_target: project.concerns(ENDINGS)
            || project.target_names(&["cmake"])
            || project.target.iter().any(|words| names_googletest(words)),
    })
}

/// ctest finds tests only if the top folder has enabled them.
fn has_tests(project: &Project<'_>) -> bool {
    (project.read)("CMakeLists.txt").is_some_and(|lists| {
        calls(&lists, "enable_testing").next().is_some()
            || calls(&lists, "include").any(|arguments| arguments.starts_with("CTest)"))
    })
}

/// What follows the bracket, for each line that calls this command of CMake's.
fn calls<'a>(lists: &'a str, command: &'a str) -> impl Iterator<Item = String> {
    let lines = lists.lines().filter_map(|line| line.trim_start_matches('\u{feff}').split_once('('));
    let calls = lines.filter(move |(name, _)| name.trim().eq_ignore_ascii_case(command));
    calls.map(|(_, arguments)| arguments.trim().replace(" )", ")"))
}

/// The options and conditions such as `CART_BUILD_TESTS` that are not on by default.
fn test_switches(lists: &str) -> BTreeSet<String> {
    let first_word = |text: &str| text.split([' ', '\t', ')']).next().unwrap_or_default().to_owned();
    let project = calls(lists, "project").next().map(|it| first_word(&it).to_uppercase().replace('-', "_"));
    let is_switch = |name: &String| {
        let own = project.as_ref().and_then(|project| name.strip_prefix(project)?.strip_prefix('_'));
        let verb = SWITCH_WORDS.iter().find_map(|word| name.find(&format!("{word}_")));
        let mut words = own.or(verb.map(|at| &name[at..])).unwrap_or(name).rsplit('_');
        words.next().is_some_and(|last| TEST_WORDS.contains(&last))
            && words.all(|word| SWITCH_WORDS.contains(&word))
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let is_on = |arguments: &String| arguments.ends_with(" ON)");
    let on: BTreeSet<String> = calls(lists, "option").filter(is_on).map(|it| first_word(&it)).collect();
    let names = calls(lists, "option").chain(calls(lists, "if")).map(|arguments| first_word(&arguments));
    names.filter(|name| is_switch(name) && !on.contains(name)).collect()
}

/// The target up to its tests, without what selects some of them. A target that builds with CMake and runs no
/// ctest is given one. `None` for any other target.
fn widen(project: &Project<'_>) -> Option<String> {
    let mut suite: Vec<Vec<String>> = Vec::new();
    // The build's folder is as seen from `folder`, which `cd` has led to.
    let (mut folder, mut built) = (String::new(), None);
    for words in project.target {
        let program = words.iter().find(|word| !is_assignment(word)).map_or("", |word| file_name(word));
        let named = build_folder(words);
        // A makefile of the project's own may have a goal `test` too.
        let is_cmakes = matches!(program, "cmake" | "ctest")
            || (matches!(program, "make" | "gmake" | "ninja")
                && project.has("CMakeLists.txt")
                && !project.has(&join(&join(&folder, named), "Makefile")));
        match BuildRole::of(words) {
            Some(BuildRole::Tests(_) | BuildRole::BuildsAndTests) if is_cmakes => {
                return Some(chain(suite, at_top(without_selection(words), program, &folder, project)));
            }
            Some(BuildRole::Builds | BuildRole::BuildsPart) if is_cmakes => {
                built = Some(named.to_owned()).filter(|named| !named.starts_with('-'));
                // A target that is named may be one that a whole build leaves out, so both are built.
                let whole = without_goals(words);
                suite.extend((whole != *words).then(|| words.clone()));
                suite.push(whole);
            }
            Some(BuildRole::Runs(_)) if names_googletest(words) && !has_tests(project) => {
                return Some(chain(suite, without_selection(words)));
            }
            Some(BuildRole::Runs(_)) if built.is_some() => break,
            _ => {
                if let ("cd", [_, to]) = (program, words.as_slice()) {
                    folder = join(&folder, to);
                    built = built.filter(|build| build == to).map(|_| ".".to_owned());
                }
                suite.push(words.clone());
            }
        }
    }
    let build = built.filter(|_| has_tests(project))?;
    Some(chain(suite, vec!["ctest".to_owned(), "--test-dir".to_owned(), build]))
}

fn chain(first: Vec<Vec<String>>, last: Vec<String>) -> String {
    first.into_iter().chain([last]).map(|words| quote(&words, true)).collect::<Vec<_>>().join(" && ")
}

/// A command that runs the tests of a part of a build, such as `build/tests/cart`, moved to the top of that build.
/// A part is known by its end, which is a folder of the project with a `CMakeLists.txt`.
fn at_top(mut words: Vec<String>, program: &str, folder: &str, project: &Project<'_>) -> Vec<String> {
    let named = build_folder(&words).to_owned();
    let path = join(folder, &named);
    let mut ends = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    let part = ends.find(|end| project.has(&join(end, "CMakeLists.txt"))).filter(|_| has_tests(project));
    let Some(part) = part else { return words };
    let top = join(&named, &"../".repeat(part.split('/').count()));
    let top = if top.is_empty() { "." } else { &top };
    match words.iter_mut().rfind(|word| named != "." && word.ends_with(&named)) {
        Some(word) => word.replace_range(word.len() - named.len().., top),
        None => words.extend([if program == "ctest" { "--test-dir" } else { "-C" }, top].map(str::to_owned)),
    }
    words
}

fn names_googletest(words: &[String]) -> bool {
    words.iter().any(|word| word.starts_with("--gtest_") || word.starts_with("GTEST_"))
}

/// The command that builds everything, for one of `cmake --build`, make or ninja.
fn without_goals(words: &[String]) -> Vec<String> {
    let is_cmake = words.iter().any(|word| word == "--build");
    let (mut whole, mut in_targets) = (Vec::<String>::new(), false);
    for word in words {
        in_targets = matches!(word.as_str(), "--target" | "-t") || (in_targets && !word.starts_with('-'));
        let is_value = whole.last().is_some_and(|last| matches!(last.as_str(), "-C" | "-f"));
        let is_goal = match is_cmake {
            true => in_targets || word.starts_with("--target="),
            false if is_value || whole.iter().all(|word| is_assignment(word)) => false,
            false => word.starts_with(char::is_alphabetic) && !is_assignment(word) && word != "all",
        };
        whole.extend((!is_goal).then(|| word.clone()));
    }
    whole
}

fn without_selection(words: &[String]) -> Vec<String> {
    let is_ctest = words.iter().any(|word| file_name(word) == "ctest");
    let (mut kept, mut rest) = (Vec::new(), words.iter());
    while let Some(word) = rest.next() {
        let flag = word.split('=').next().unwrap_or_default();
        let has_joined_value =
            |flag: &&str| flag.len() == 2 && word.starts_with(flag) && !word.starts_with("-LE");
        if is_ctest && SELECTING.contains(&word.as_str()) {
            rest.next();
        } else if !NARROWING.contains(&flag)
            && !(is_ctest && (SELECTING.contains(&flag) || SELECTING.iter().any(has_joined_value)))
        {
            kept.push(word.clone());
        }
    }
    kept
}
