//! Finds the command that runs a project's whole suite.

mod environments;
mod files;
mod widen;

use mendgate_tools::{Step, is_assignment, shell_text, simple_commands, steps};

pub use self::files::detect_suites;
use self::files::from_files;
pub(crate) use self::files::{Project, Suite};
pub(crate) use self::widen::Options;
use self::widen::widen;
use crate::Lookup;
use crate::paths::join;
use crate::runner;
use crate::runner::shared::javascript;

/// Gives the names in one of the project's folders, by its relative path.
pub type Listing<'a> = &'a dyn Fn(&str) -> Vec<String>;

/// The shell command for the whole suite that fits `target`, or else the project's files.
///
/// A target that runs tests keeps its interpreter, runner, variables and configuration, and loses what selects
/// tests or stops at a failure.
pub fn detect_suite(target: &[String], read: Lookup<'_>, list: Listing<'_>) -> Option<String> {
    let commands = shell_text(target).map_or_else(|| vec![target.to_vec()], simple_commands);
    let is_shell = shell_text(target).is_some();
    let (mut folder, mut preamble) = (String::new(), Vec::new());
    for words in &commands {
        if let Some(suite) =
            widen(words, &|path| read(&join(&folder, path)), &|path| list(&join(&folder, path)))
        {
            // Other packages depend on the one that the target enters.
            let is_package = !folder.is_empty() && read(&join(&folder, "package.json")).is_some();
            if is_package
                && javascript::is_workspace(read)
                && let Some(whole) = from_files(&[vec!["npm".to_owned()]], read, list)
            {
                return Some(whole);
            }
            preamble.push(quote(&suite, is_shell));
            return Some(preamble.join(" && "));
        }
        match words.as_slice() {
            [cd, to] if cd == "cd" => folder = join(&folder, to),
            [program, ..] if matches!(program.as_str(), "export" | "." | "source") => {}
            _ => continue,
        }
        preamble.push(quote(words, is_shell));
    }
    from_files(&commands, read, list)
}

/// What `suite` does not test, and how to test it, unless one of the other `gates` may.
pub fn suite_gaps(suite: &[String], gates: &[Vec<String>], read: Lookup<'_>) -> Vec<String> {
    let other_environments = environments::gap(suite);
    let suite = steps(suite, read);
    let gates: Vec<Step> = gates.iter().flat_map(|gate| steps(gate, read)).collect();
    runner::all().filter_map(|runner| runner.gap(&suite, &gates, read)).chain(other_environments).collect()
}

/// The working folder and those above it, nearest first. Outside the project, nothing can be read.
pub(crate) fn above() -> impl Iterator<Item = String> {
    const LEVELS: usize = 8;
    (0..LEVELS).map(|up| vec![".."; up].join("/"))
}

pub(crate) fn has_word(command: &[String], any_of: &[&str]) -> bool {
    command.iter().any(|word| any_of.contains(&word.as_str()))
}

/// Joins words into shell text. With `expands`, they came from shell text, and a `$` or `~` keeps its meaning.
pub(crate) fn quote(words: &[String], expands: bool) -> String {
    let quote_word = |word: &str| {
        if !word.is_empty()
            && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,+@%*".contains(c) || (expands && c == '~'))
        {
            word.to_owned()
        } else if expands && word.contains('$') && !word.contains(['"', '\\']) {
            format!("\"{word}\"")
        } else {
            format!("'{}'", word.replace('\'', "'\\''"))
        }
    };
    let follows_pattern_flag =
        |at: usize| at > 0 && matches!(words[at - 1].as_str(), "-p" | "--pattern" | "--ignore-glob");
    let quoted = words.iter().enumerate().map(|(at, word)| {
        match word.split_once('=').filter(|_| is_assignment(word)) {
            Some((name, value)) => format!("{name}={}", quote_word(value)),
            // The runner matches this pattern, not the shell.
            None if follows_pattern_flag(at) && word.contains('*') => {
                format!("'{}'", word.replace('\'', "'\\''"))
            }
            None => quote_word(word),
        }
    });
    quoted.collect::<Vec<_>>().join(" ")
}
