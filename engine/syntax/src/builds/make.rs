//! Makefiles that compile: which edits only build more, and which lines serve the tests.

use std::collections::{HashMap, HashSet};

use super::{Format, Statement};
use crate::Role;
use crate::changed::Changed;
use crate::words::{among, extension, file_name, has_word, pattern, stem, text_of};

const COMPILED: &str = "c cc cpp cxx h hh hpp o lo a";

/// Whether a change has a new test that a makefile may have to build.
pub(super) fn adds_a_test(all: &[Changed]) -> bool {
    all.iter()
        .any(|file| !file.before.exists && file.role == Role::Test && among(extension(file.path), COMPILED))
}

/// Each line is a statement, named by the rule or variable that it belongs to.
pub(super) fn read(text: &str) -> Vec<Statement> {
    let (mut name, mut continues, mut found) = ("", false, Vec::new());
    for (at, line) in
        text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'))
    {
        if !continues && !line.starts_with('\t') {
            name = line.split([':', '=']).next().unwrap_or(line);
        }
        continues = line.trim_end().ends_with('\\');
        let is_for_tests = has_word(name, "test tests check");
        found.push(Statement {
            scope: Vec::new(),
            name: name.to_owned(),
            values: vec![line.to_owned()],
            lines: at..at + 1,
            is_for_tests,
        });
    }
    found
}

/// The names of the programs that could be made of a change's new files.
fn new_programs<'a>(all: &[Changed<'a>]) -> HashSet<&'a str> {
    let added = all.iter().filter(|file| !file.before.exists && among(extension(file.path), COMPILED));
    added.map(|file| stem(file.path)).collect()
}

/// Whether each rule and variable of a makefile [only builds more](only_builds_more), or is new and for a new program.
pub(crate) fn is_makefile_that_builds_more(file: &Changed, all: &[Changed]) -> bool {
    if Format::of(file.path) != Some(Format::Make) {
        return false;
    }
    let by_name = |bytes: &[u8]| {
        let mut texts: HashMap<String, String> = HashMap::new();
        for line in read(&text_of(bytes)) {
            let text = line.values.concat();
            let text = text
                .trim_end()
                .strip_suffix('\\')
                .map_or_else(|| format!("{text}\n"), |start| format!("{start} "));
            texts.entry(line.name.trim_end_matches([' ', '+']).to_owned()).or_default().push_str(&text);
        }
        texts
    };
    let (old, new, programs) = (by_name(file.before.bytes), by_name(file.after.bytes), new_programs(all));
    // Automake's variables for a program are named as `a_SOURCES` is.
    let is_for_new_program = |name: &str| {
        programs.contains(stem(name))
            || name.rsplit_once('_').is_some_and(|(program, _)| programs.contains(program))
    };
    old.keys().all(|name| new.contains_key(name))
        && new.iter().all(|(name, text)| {
            old.get(name).map_or(is_for_new_program(name), |was| {
                was == text || (!has_word(name, "xfail skip") && only_builds_more(was, text, all))
            })
        })
}

/// Whether a rule or variable keeps every word, and gains only sources, libraries, warnings and the programs that are
/// made of the change's new files.
pub(crate) fn only_builds_more(old: &str, new: &str, all: &[Changed]) -> bool {
    let programs = new_programs(all);
    let is_new_program = |word: &str| programs.contains(stem(word)) || programs.contains(file_name(word));
    let is_harmless = |word: &str| {
        is_new_program(word)
            || (among(extension(word), COMPILED) && !word.starts_with('-'))
            || pattern!(r"^(?:-[lLI].+|-W[a-km-z].*|-std=.*|-g|-pthread|-pedantic|-fPIC|-fsanitize=.*)$")
                .is_match(word)
                && !word.starts_with("-Wno-")
    };
    let grows = |old: &str, new: &str, is_command: bool| {
        let mut kept = old.split_whitespace().peekable();
        let mut previous = "";
        // A word after `-o` or `-include`, or before the program, would change what an old command means.
        let mut fits = |word| {
            let is_operand = !(among(previous, "-o -include && ; ||") || is_command && previous.is_empty());
            previous = word;
            kept.next_if_eq(&word).is_some() || (is_operand && is_harmless(word))
        };
        new.split_whitespace().all(&mut fits) && kept.next().is_none()
    };
    let is_new_step = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().map(|word| word.trim_start_matches('@')).collect();
        let makes_new_program = words.windows(2).any(|pair| pair[0] == "-o" && is_new_program(pair[1]));
        let appends = words.get(1) == Some(&"+=") && words[2..].iter().all(|word| is_harmless(word));
        !line.contains([';', '|', '&', '>', '`'])
            && (makes_new_program || appends || words.first().is_some_and(|first| is_new_program(first)))
    };
    let mut kept = old.lines().peekable();
    new.lines()
        .enumerate()
        .all(|(at, line)| kept.next_if(|old| grows(old, line, at > 0)).is_some() || is_new_step(line))
        && kept.next().is_none()
}
