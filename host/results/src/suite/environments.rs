//! The suite of a target that runs its tests through tox or nox.

use mendgate_tools::{shell_text, simple_commands};

use crate::paths::file_name;

/// The command without what it passes on to the tests. `None` if it is neither tox nor nox, or chooses only
/// environments that are not named as tests are, such as `lint`.
pub(super) fn widen(words: &[String]) -> Option<Vec<String>> {
    let own = words.split(|word| word == "--").next()?;
    let chosen = chosen(own)?;
    let holds_tests = |name: &&str| is_version(name) || name.contains("test") || name.contains("unit");
    (chosen.is_empty() || chosen.iter().any(holds_tests)).then(|| own.to_vec())
}

/// The gap in a suite that chooses environments by name. Those of other versions of Python run the same tests.
pub(super) fn gap(suite: &[String]) -> Option<String> {
    let words = shell_text(suite).map_or_else(|| Some(suite.to_vec()), |text| simple_commands(text).pop())?;
    let chosen = chosen(&words).filter(|chosen| !chosen.iter().copied().all(is_version))?;
    Some(format!(
        "the suite runs only `{}`, so a regression in the tests of another environment would not show; name a wider suite with `--suite`",
        chosen.join(",")
    ))
}

/// The names, labels and tags by which tox or nox is told what to run. `None` for any other command.
fn chosen(words: &[String]) -> Option<Vec<&str>> {
    let at = words.iter().rposition(|word| matches!(file_name(word), "tox" | "nox"))?;
    if words[..at].iter().any(|word| word == "install") {
        return None;
    }
    let flags: &[&str] = match file_name(&words[at]) {
        "tox" => &["-e", "-m", "-f"],
        _ => &["-s", "-e", "-k", "-t", "--sessions", "--session", "--keywords", "--tags"],
    };
    let values = words.iter().enumerate().skip(at).filter_map(|(at, word)| {
        match flags.iter().find_map(|flag| word.strip_prefix(flag))? {
            "" => words.get(at + 1).map(String::as_str),
            joined => Some(joined.trim_start_matches('=')),
        }
    });
    Some(values.flat_map(|names| names.split(',')).collect())
}

/// Such as `py`, `py312-django5` and `3.13`.
fn is_version(name: &str) -> bool {
    !name.trim_start_matches("py").starts_with(char::is_alphabetic)
}
