//! Whether a gate's command asks for tests that only the change brings.

use crate::proof::{History, Tree};
use crate::{Change, Gate};

/// Whether a word of the command names a file that `tests` adds, and nothing among the baseline's `files`.
pub(super) fn are_new(history: &History<'_>, gate: &Gate, tests: &Change, files: &[String]) -> bool {
    let started_a_runner =
        history.samples(gate, &Tree::baseline()).whole().all(|record| record.run.runs_tests);
    let added: Vec<&str> =
        tests.files().filter(|(_, file)| file.before.is_none()).map(|(path, _)| path).collect();
    let command = gate.run.to_string();
    let mut words = words_that_may_name_tests(&command, started_a_runner).into_iter();
    words
        .any(|word| added.iter().any(|path| names(word, path)) && !files.iter().any(|path| names(word, path)))
}

/// A bare word may as well be a make target or a package script. It counts only where a test runner is known to
/// have got it, or after cargo's `--test`.
fn words_that_may_name_tests(command: &str, started_a_runner: bool) -> Vec<&str> {
    let words: Vec<&str> = command.split(|c: char| c.is_whitespace() || "'\"=;&|()".contains(c)).collect();
    let pairs = words.iter().zip(words.iter().skip(1));
    let arguments =
        pairs.filter(|(before, word)| started_a_runner || **before == "--test" || word.contains(['/', '.']));
    let program = words.first().filter(|word| word.contains('/'));
    let all = program.into_iter().chain(arguments.map(|(_, word)| word));
    all.filter_map(|word| word.split("::").next())
        .map(|word| word.trim_start_matches("./").trim_end_matches('/'))
        .collect()
}

/// Whether `word` is the end of `path`, one of its folders, or its module with perhaps a class or test after it.
fn names(word: &str, path: &str) -> bool {
    let (path, module) =
        (format!("/{path}/"), format!("/{}", path.rsplit_once('.').map_or(path, |(stem, _)| stem)));
    let dotted = word.replace('.', "/");
    let mut modules = dotted.match_indices('/').map(|(end, _)| &dotted[..end]).chain([dotted.as_str()]);
    !word.is_empty()
        && (path.contains(&format!("/{word}/"))
            || (!word.contains('/') && modules.any(|name| module.ends_with(&format!("/{name}")))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_names_a_file_by_its_path_its_folder_or_its_module() {
        let named = |command, started_a_runner| {
            words_that_may_name_tests(command, started_a_runner)
                .iter()
                .any(|word| names(word, "app/tests/test_new.py"))
        };
        for command in [
            "pytest tests/test_new.py::test_a",
            "cd app && pytest ./tests/",
            "unittest tests.test_new.Case.test_a",
            "cargo test --test test_new",
        ] {
            assert!(named(command, false), "{command}");
        }
        assert!(named("unittest test_new", true));
        for command in ["make test_new", "pytest tests/test_new.txt", "pytest new.py", "pytest ."] {
            assert!(!named(command, false), "{command}");
        }
    }
}
