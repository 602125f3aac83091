//! What the words of one simple command say, without reading any file.

use crate::paths::file_name;
use crate::shell::is_assignment;
use crate::tool::{Row, Tool, rows};

/// How far into a launcher's arguments the program that it starts is looked for.
const MAX_LAUNCHER_WORDS: usize = 100;

/// Commands that neither check anything nor start anything that does.
#[rustfmt::skip]
const INERT: &[&str] = &[
    ":", "break", "case", "cat", "continue", "cp", "echo", "exit", "head", "mkdir", "mv", "printf", "read",
    "return", "rm", "set", "tail", "tee", "touch", "trap", "true", "unset",
];
/// Before a tool these decide whether it runs. After one they may be a check of their own.
const CONDITIONS: &[&str] = &["[", "[[", "grep", "test"];
/// Programs that print the files that they are given, or a part of them.
const FILE_READERS: &[&str] =
    &["awk", "cat", "cut", "grep", "head", "jq", "paste", "sed", "sort", "tail", "tr", "uniq", "xargs"];
/// Programs that run no code of the project's.
#[rustfmt::skip]
const UTILITIES: &[&str] = &[
    "basename", "chmod", "cmp", "date", "diff", "dirname", "expr", "false", "git", "hash", "ln", "ls", "mktemp",
    "pwd", "readlink", "realpath", "seq", "sleep", "uname", "wc", "which",
];
/// Programs that run the command that follows their own options.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "bundle", "bunx", "c8", "command", "coverage", "cross-env", "env", "exec", "hatch", "nice", "node", "npm", "npx",
    "nyc", "pdm", "php", "pipenv", "pipx", "pnpm", "poetry", "time", "timeout", "uv", "uvx", "xvfb-run", "yarn",
];

pub(crate) fn is_inert(program: &str) -> bool {
    INERT.contains(&program) || is_condition(program)
}

pub(crate) fn is_condition(program: &str) -> bool {
    CONDITIONS.contains(&program)
}

pub(crate) fn reads_files(program: &str) -> bool {
    FILE_READERS.contains(&program)
}

/// Whether a program only works on text and files, and starts no other.
pub(crate) fn is_utility(program: &str) -> bool {
    is_inert(program) || UTILITIES.contains(&program) || (reads_files(program) && program != "xargs")
}

pub(crate) fn is_launcher(program: &str) -> bool {
    LAUNCHERS.contains(&file_name(program))
}

/// Whether a file of the project among the program's arguments is a command to run, and not data.
pub(crate) fn runs_its_arguments(program: &str) -> bool {
    is_launcher(program)
        || matches!(file_name(program), "sudo" | "nohup" | "setsid" | "stdbuf" | "flock" | "xargs" | "dotenv")
}

pub(crate) fn is_shell(program: &str) -> bool {
    matches!(file_name(program), "sh" | "bash" | "dash" | "zsh" | "ksh")
}

pub(crate) fn is_python(program: &str) -> bool {
    let name = file_name(program).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    matches!(name, "python" | "pypy" | "py")
}

/// Whether a program runs a script that is not written in shell.
pub(crate) fn is_interpreter(program: &str) -> bool {
    is_python(program)
        || matches!(file_name(program), "node" | "tsx" | "ts-node" | "bun" | "deno" | "ruby" | "perl" | "php")
}

pub(crate) fn is_coverage(word: &str) -> bool {
    matches!(file_name(word), "c8" | "nyc" | "coverage" | "llvm-cov") || word.starts_with("--test-coverage")
}

/// The text of `sh -c TEXT`.
pub fn shell_text(words: &[String]) -> Option<&str> {
    match words {
        [shell, flags @ .., text] if is_shell(shell) => {
            flags.last().filter(|flag| flag.starts_with('-') && flag.ends_with('c')).map(|_| text.as_str())
        }
        _ => None,
    }
}

/// The tool that a simple command runs, and the index of the first of the tool's own arguments.
pub fn find_tool(words: &[String]) -> Option<(Tool, usize)> {
    let (tool, _, arguments) = find_row(words, |tool, _| tool.is_some())?;
    Some((tool?, arguments))
}

/// The command that makes a linter or formatter mend what this one reports.
pub fn fix_command(words: &[String]) -> Option<Vec<String>> {
    let (_, row, arguments) = find_row(words, |_, row| !row.fixes.is_empty())?;
    let (after, flags) = row.fixes.iter().find_map(|(subcommand, flags)| match *subcommand {
        "" => Some((arguments, flags)),
        _ => (words.get(arguments)? == subcommand).then_some((arguments + 1, flags)),
    })?;
    let only_reports = |word: &&String| matches!(word.as_str(), "--check" | "--diff" | "--no-fix");
    let mut command = words[..after].to_vec();
    command.extend(flags.iter().map(|flag| (*flag).to_owned()));
    command.extend(words[after..].iter().filter(|word| !only_reports(word)).cloned());
    Some(command)
}

/// The first wanted tool that a command starts, itself or through a launcher, and where its arguments begin.
pub(crate) fn find_row(
    words: &[String],
    is_wanted: impl Fn(Option<Tool>, &Row) -> bool,
) -> Option<(Option<Tool>, &'static Row, usize)> {
    let start = words.iter().position(|word| !is_assignment(word))?;
    let end = if is_launcher(&words[start]) || is_python(&words[start]) { words.len() } else { start + 1 };
    let is_installed =
        |at: usize| at > start && matches!(words[at - 1].as_str(), "install" | "add" | "--with");
    (start..end).take(MAX_LAUNCHER_WORDS).filter(|at| !is_installed(*at)).find_map(|at| {
        let program = file_name(&words[at]);
        let program =
            [".js", ".cjs", ".mjs"].iter().find_map(|end| program.strip_suffix(end)).unwrap_or(program);
        rows().filter(|(tool, row)| is_wanted(*tool, row)).find_map(|(tool, row)| {
            let taken =
                row.started_by().iter().find_map(|command| words_taken(command, program, &words[at..]))?;
            Some((tool, row, at + taken))
        })
    })
}

/// How many of `words` come before the tool's arguments, if they start with a command of the table.
fn words_taken(command: &str, program: &str, words: &[String]) -> Option<usize> {
    let rest = command.strip_prefix(program).filter(|rest| rest.is_empty() || rest.starts_with(' '))?;
    let mut rest = rest.split_whitespace();
    match rest.next() {
        None => Some(1),
        Some(flag) if flag.starts_with('-') => words.iter().any(|word| word == flag).then_some(1),
        Some(subcommand) => {
            let is_value = |at: usize| matches!(words[at - 1].as_str(), "-C" | "-Z" | "--config" | "--color");
            let at = (1..words.len()).find(|&at| !words[at].starts_with(['-', '+']) && !is_value(at))?;
            (words[at] == subcommand).then(|| (at + 1 + rest.count()).min(words.len()))
        }
    }
}

/// The values given to any of `flags`, as `-c FILE`, `-cFILE` or `--config=FILE`.
pub(crate) fn flag_values<'a>(words: &'a [String], flags: &[&str]) -> Vec<&'a str> {
    let value = |at: usize, flag: &str| match words[at].strip_prefix(flag)? {
        "" => words.get(at + 1).map(String::as_str),
        rest => rest.strip_prefix('=').or((flag.len() == 2).then_some(rest)),
    };
    (0..words.len()).filter_map(|at| flags.iter().find_map(|flag| value(at, flag))).collect()
}

/// The words that are neither flags nor the values of `valued` flags, each with its index.
pub(crate) fn operands<'a>(
    words: &'a [String],
    valued: &'a [&str],
) -> impl Iterator<Item = (usize, &'a str)> {
    let is_value = move |at: usize| at > 0 && valued.contains(&words[at - 1].as_str());
    let words = words.iter().map(String::as_str).enumerate();
    words.filter(move |(at, word)| !word.starts_with('-') && !is_value(*at))
}

/// Whether any run of letters in `text` is one of `names`, in either case.
pub(crate) fn has_word(text: &str, names: &[&str]) -> bool {
    text.split(|c: char| !c.is_alphabetic())
        .any(|word| names.iter().any(|name| word.eq_ignore_ascii_case(name)))
}
