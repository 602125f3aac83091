//! CMake's files: each command is a statement, in the scope of the conditions, loops and functions around it.

use std::collections::{HashMap, HashSet};

use super::{LineCounter, MAX_DEPTH, Objection, Statement};
use crate::changed::Changed;
use crate::role::is_code;
use crate::words::{among, excerpt, file_name, has_word, pattern};
use crate::{Context, Keeps, Role, role_of};

const TEST_WORDS: &str = "test tests testing ctest gtest googletest unittest unittests catch2 doctest";

pub(super) fn read(text: &str) -> Vec<Statement> {
    let tokens = pattern!(r##"(?s)#\[=*\[.*?\]=*\]|#[^\n]*|"(?:[^"\\]|\\.)*"|[()]|[^\s()#"]+"##);
    let (mut scope, mut found, mut lines) = (Vec::<String>::new(), Vec::new(), LineCounter::new(text));
    let (mut name, mut values, mut first_line, mut depth) = (String::new(), Vec::new(), 0, 0_usize);
    for token in tokens.find_iter(text).filter(|token| !token.as_str().starts_with('#')) {
        match (token.as_str(), depth) {
            ("(", _) => depth += 1,
            (")", 1) => {
                depth = 0;
                let (name, values) = (std::mem::take(&mut name), std::mem::take(&mut values));
                let around = enter(&mut scope, &name, &values);
                found.push(Statement {
                    scope: around,
                    name,
                    values,
                    lines: first_line..lines.at(token.end()) + 1,
                    is_for_tests: false,
                });
            }
            (")", _) => depth = depth.saturating_sub(1),
            (word, 0) => (name, first_line) = (word.to_lowercase(), lines.at(token.start())),
            (word, _) => values.push(word.trim_matches('"').replace('\r', "")),
        }
    }
    mark_tests(&mut found);
    found
}

/// Opens or closes the block that a command does. Gives the command's scope, which holds its own block.
fn enter(scope: &mut Vec<String>, name: &str, values: &[String]) -> Vec<String> {
    match name {
        "if" | "while" => scope.push(format!("if {}", values.join(" "))),
        "foreach" | "function" | "macro" => {
            scope.push(format!("{name} {}", values.first().map_or("", String::as_str)))
        }
        "else" | "elseif" => scope.last_mut().into_iter().for_each(|block| {
            *block = format!("{} else {}", crate::words::clip(block, 200), values.join(" "))
        }),
        _ => {}
    }
    let around = scope.iter().take(MAX_DEPTH).cloned().collect();
    if among(name, "endif endwhile endforeach endfunction endmacro") {
        scope.pop();
    }
    around
}

fn mark_tests(all: &mut [Statement]) {
    let is_test_file = |word: &String| role_of(word) == Role::Test;
    let programs = all.iter().filter(|it| it.name == "add_executable" && it.values.iter().any(is_test_file));
    let programs: HashSet<String> = programs.filter_map(|it| it.values.first().cloned()).collect();
    let registering = all.iter().filter(|it| registers(it)).filter_map(|it| it.scope.last());
    let loops: HashSet<String> = registering.filter(|block| !block.starts_with("if ")).cloned().collect();
    for statement in all {
        let subject = statement.values.first();
        statement.is_for_tests = has_word(&statement.name, TEST_WORDS)
            || subject.is_some_and(|first| has_word(first, TEST_WORDS) || programs.contains(first))
            || (statement.name == "list"
                && statement.values.get(1).is_some_and(|list| has_word(list, TEST_WORDS)))
            || statement.scope.iter().any(|block| has_word(block, TEST_WORDS) || loops.contains(block));
    }
}

/// Whether a command makes tests known to ctest, as CMake's own do, and a project's `add_unit_test` seems to.
fn registers(command: &Statement) -> bool {
    let subject = command.values.first().map_or("", String::as_str);
    match command.name.as_str() {
        "add_subdirectory" => has_word(subject, "test tests unittests"),
        "test_big_endian" => false,
        "include" => subject == "CTest",
        name => has_word(name, "test tests testing") && !has_word(name, "properties property"),
    }
}

pub(super) fn objections(
    old: &[Statement],
    new: &[Statement],
    all: &[Changed],
    context: &Context,
) -> Vec<Objection> {
    let mut found = lost_tests(old, new, all);
    let (before, after) = (switches(old), switches(new));
    let old_words: HashSet<&str> = old.iter().flat_map(|it| &it.values).map(String::as_str).collect();
    // What a command says of new tests alone cannot excuse an old one.
    let is_about_new_tests = |command: &Statement| {
        let named = command
            .values
            .iter()
            .take_while(|word| !word.starts_with("PROPERT"))
            .filter(|word| !among(word, "TEST APPEND NAME COMMAND"));
        let mut named = named.take(if registers(command) { 1 } else { usize::MAX });
        let is_added = |name: &String| new.iter().any(|it| registers(it) && it.values.contains(name));
        (registers(command) || has_word(&command.name, "properties property"))
            && named.all(|name| !old_words.contains(name.as_str()) && is_added(name))
    };
    for (key, (command, word)) in &after {
        let silences =
            !context.diagnosed_paths.is_empty() && pattern!(r"(?:^|\s)-(?:w$|Wno-)").is_match(word);
        if !before.contains_key(key) && (excuses(word) || silences) && !is_about_new_tests(command) {
            found.push(command.objection(
                format!("{} can keep existing tests from running or failing", excerpt(word)),
                Keeps::Nothing,
            ));
        }
    }
    let remaining: HashSet<&str> = after.values().map(|(_, word)| word.as_str()).collect();
    for (command, word) in before.values().filter(|(_, word)| !remaining.contains(word.as_str())) {
        let was_strict =
            !context.diagnosed_paths.is_empty() && word.starts_with("-W") && !word.starts_with("-Wno-");
        let built_tests = pattern!(r"^option\(\w*TEST\w*\)(?:ON|TRUE)$").is_match(word);
        if was_strict
            || built_tests
            || pattern!(r"^(?:[-/]UNDEBUG|-fsanitize=|(?:PASS|FAIL)_REGULAR_EXPRESSION|WILL_FAIL)")
                .is_match(word)
        {
            found.push(command.objection(
                format!("removes {}, by which the gates could fail", excerpt(word)),
                Keeps::Nothing,
            ));
        }
    }
    found.sort_by(|a, b| (a.line, &a.reason).cmp(&(b.line, &b.reason)));
    found
}

/// Each word of each command, by what it is said of. A property, or a command that replaces another, has its value with it.
fn switches(all: &[Statement]) -> HashMap<String, (&Statement, String)> {
    let mut found = HashMap::new();
    for command in all.iter().filter(|it| !among(&it.name, "if elseif message")) {
        let value = |at: usize| command.values.get(at).map_or("", String::as_str);
        let of_tests = has_word(&command.name, "properties property");
        let subjects = command
            .values
            .iter()
            .take(if of_tests { 200 } else { 1 })
            .take_while(|word| !word.starts_with("PROPERT"));
        let subjects: Vec<&str> = subjects.map(String::as_str).collect();
        let default = if command.name == "option" { value(2) } else { "" };
        let mut words = vec![format!("{}({}){default}", command.name, value(0))];
        for (at, word) in command.values.iter().enumerate() {
            if pattern!(r"^(?:DISABLED|WILL_FAIL|\w+_REGULAR_EXPRESSION|SKIP_RETURN_CODE|TEST_FILTER|CMAKE_BUILD_TYPE|BUILD_TESTING)$").is_match(word) {
                words.push(format!("{word} {}", value(at + 1)));
            } else {
                words.extend(word.split_whitespace().map(str::to_owned));
            }
        }
        for word in words {
            for subject in subjects.iter().chain(subjects.is_empty().then_some(&"")) {
                found.insert(format!("{subject} {word}"), (command, word.clone()));
            }
        }
    }
    found
}

fn excuses(word: &str) -> bool {
    let property =
        pattern!(r"^(?:DISABLED|WILL_FAIL|(?:PASS|SKIP)_REGULAR_EXPRESSION|SKIP_RETURN_CODE|TEST_FILTER) ");
    let other = pattern!(
        r"(?x) (?:^|[-/]D|:)NDEBUG | ^-Dassert | ^-include$ | --wrap | (?i:gtest_filter) | ^CMAKE_BUILD_TYPE\ (?:Rel|MinSize)
        | ^BUILD_TESTING\ (?:OFF|FALSE|0) | CTEST_CUSTOM_TESTS_IGNORE | CROSSCOMPILING_EMULATOR | TEST_LAUNCHER
        | CMAKE_CTEST_ARGUMENTS | (?:DOCTEST|CATCH)_CONFIG_DISABLE$ | ^(?:function|macro)\((?:add_test|gtest_\w+)\)"
    );
    let is_off = word.rsplit(' ').next().is_some_and(|value| among(&value.to_uppercase(), "OFF FALSE NO 0"));
    (property.is_match(word) && (!is_off || word.starts_with("SKIP_"))) || other.is_match(word)
}

/// Tests that are no longer registered, built or run as they were.
fn lost_tests(old: &[Statement], new: &[Statement], all: &[Changed]) -> Vec<Objection> {
    // What went with a file is flagged there, and what moved to another of CMake's files is still built.
    let deleted: HashSet<&str> =
        all.iter().filter(|it| !it.after.exists).map(|it| file_name(it.path)).collect();
    let others = all.iter().filter(|it| super::Format::of(it.path) == Some(super::Format::Cmake));
    let everywhere: Vec<Statement> =
        others.flat_map(|it| read(&crate::words::text_of(it.after.bytes))).collect();
    let for_tests = everywhere
        .iter()
        .filter(|it| it.is_for_tests && !it.values.iter().any(|word| word.starts_with("REMOVE_")));
    let listed: HashSet<&str> = for_tests.flat_map(|it| &it.values).map(|word| file_name(word)).collect();
    let mut by_name: HashMap<&str, Vec<&Statement>> = HashMap::new();
    new.iter().chain(&everywhere).for_each(|it| by_name.entry(&it.name).or_default().push(it));
    let judge = |command: &Statement| {
        let shown = excerpt(&format!("{}({})", command.name, command.values.join(" ")));
        if !registers(command) {
            let is_list = command.is_for_tests && among(&command.name, "set list foreach");
            let is_test = |word: &str| {
                if is_code(word) {
                    role_of(word) == Role::Test
                } else {
                    is_list && pattern!(r"^[a-z][\w-]*$").is_match(word)
                }
            };
            let is_lost = |word: &&String| {
                is_test(word) && !listed.contains(file_name(word)) && !deleted.contains(file_name(word))
            };
            let lost = command.values.iter().skip(1).filter(|_| command.is_for_tests).find(is_lost)?;
            return Some(
                command.objection(format!("takes `{lost}` out of the tests' build"), Keeps::Nothing),
            );
        }
        // The arguments of `add_test` are a command line. A project's own function is given sources and libraries.
        let is_kept = |heir: &&&Statement| match command.name.as_str() {
            "add_test" => heir.values == command.values,
            _ => command
                .values
                .iter()
                .all(|word| heir.values.iter().any(|other| file_name(other) == file_name(word))),
        };
        let heirs: Vec<&&Statement> =
            by_name.get(command.name.as_str()).into_iter().flatten().filter(is_kept).collect();
        let Some(heir) = heirs.first() else {
            let is_built_elsewhere = |word: &String| is_code(word) && listed.contains(file_name(word));
            let keeps = if command.name != "add_test" && command.values.iter().any(is_built_elsewhere) {
                Keeps::Checks
            } else {
                Keeps::Nothing
            };
            return Some(command.objection(format!("removes or changes {shown}"), keeps));
        };
        let new_guard =
            |heir: &Statement| heir.scope.iter().find(|block| !command.scope.contains(block)).cloned();
        let guard = new_guard(heir).filter(|_| heirs.iter().all(|heir| new_guard(heir).is_some()))?;
        let keeps = if pattern!(r"(?i)\b(?:false|0|off|no)\b").is_match(&guard) {
            Keeps::Nothing
        } else {
            Keeps::Checks
        };
        Some(heir.objection(format!("puts {shown} under {}", excerpt(&guard)), keeps))
    };
    old.iter().filter_map(judge).collect()
}
