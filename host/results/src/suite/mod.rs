//! Finds the command that runs a project's whole suite.

mod files;
mod gaps;
mod selection;
mod widen;

use self::files::from_files;
pub use self::gaps::suite_gaps;
use self::widen::widen;
use crate::Lookup;
use crate::command::{is_assignment, script_text, shell_text, simple_commands};
use crate::paths::join;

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
        if let Some(suite) = widen(words, &|path| read(&join(&folder, path))) {
            // Other packages depend on the one that the target enters.
            let is_package = !folder.is_empty() && read(&join(&folder, "package.json")).is_some();
            if is_package
                && is_node_workspace(read)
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

/// The working folder and those above it, nearest first. Outside the project, nothing can be read.
fn above() -> impl Iterator<Item = String> {
    const LEVELS: usize = 8;
    (0..LEVELS).map(|up| vec![".."; up].join("/"))
}

/// Whether the nearest workspace has members. A package that opts out of one above it has an empty one.
fn is_cargo_workspace(read: Lookup<'_>) -> bool {
    let mut manifests = above().filter_map(|folder| read(&join(&folder, "Cargo.toml")));
    manifests
        .find(|manifest| manifest.contains("[workspace]"))
        .is_some_and(|manifest| manifest.contains("members"))
}

fn is_node_workspace(read: Lookup<'_>) -> bool {
    read("pnpm-workspace.yaml").is_some()
        || read("package.json").is_some_and(|text| text.contains("\"workspaces\""))
}

/// Whether a `package.json` has a test script other than the one that `npm init` writes.
fn test_script(manifest: &str) -> bool {
    script_text(manifest, "test").is_some_and(|script| !script.contains("no test specified"))
}

/// Joins words into shell text. With `expands`, they came from shell text, and a `$` or `~` keeps its meaning.
fn quote(words: &[String], expands: bool) -> String {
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
