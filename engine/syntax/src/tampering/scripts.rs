//! The package.json scripts and the make or just recipes that the gates run, directly or through others.

use std::collections::{BTreeMap, BTreeSet};

use crate::FlagKind::TestWeakened;
use crate::changed::{Changed, Side};
use crate::words::{among, excerpt, extension, file_name, has_word, line_number, pattern, squeeze, text_of};
use crate::{Context, Flag};

/// Each script, recipe or variable with its text.
type Recipes = BTreeMap<String, String>;

pub(super) fn changed(file: &Changed, context: &Context) -> Vec<Flag> {
    let name = file_name(file.path);
    let is_package = name == "package.json";
    let programs = match name {
        "package.json" if file.before.exists => "npm pnpm yarn bun turbo nx lerna",
        _ if among(name, "Makefile makefile GNUmakefile") || extension(name) == "mk" => "make gmake",
        _ if among(name, "justfile Justfile .justfile") => "just",
        _ => return Vec::new(),
    };
    let read = |side: &Side| if is_package { package_scripts(side) } else { recipes(side) };
    let (old, new) = (read(&file.before), read(&file.after));
    let mut wanted: Vec<String> = match context.arguments_of(programs) {
        Some(words) => words
            .into_iter()
            .map(|word| if among(word, "t tst") { "test" } else { word }.to_owned())
            .collect(),
        // A gate that wraps others may run them, and their names say which are checks.
        None if context.plan.commands().is_empty() || context.wraps_commands() => {
            old.keys().filter(|name| has_word(name, "test tests check lint")).cloned().collect()
        }
        None => return Vec::new(),
    };
    if !is_package {
        wanted.extend(
            [".IGNORE", ".ONESHELL", "SHELL", ".SHELLFLAGS", "MAKEFLAGS", "export", "include"]
                .map(str::to_owned),
        );
        wanted.extend(
            context
                .arguments_of(programs)
                .is_some_and(|goals| goals.is_empty())
                .then(|| ".DEFAULT_GOAL".to_owned()),
        );
    }
    let mut reached = BTreeSet::new();
    while let Some(name) = wanted.pop() {
        if reached.contains(&name) || !(old.contains_key(&name) || new.contains_key(&name)) {
            continue;
        }
        let text = old.get(&name).map_or("", String::as_str);
        for word in text
            .split(|c: char| c.is_whitespace() || "\"'$(){};&|".contains(c))
            .filter(|word| !word.is_empty())
        {
            match word.strip_suffix('*').filter(|_| is_package).map(|start| start.trim_end_matches('*')) {
                Some(start) if !start.is_empty() => {
                    wanted.extend(old.keys().filter(|name| name.starts_with(start)).cloned())
                }
                _ => wanted.push(word.trim_start_matches("npm:").to_owned()),
            }
        }
        wanted.extend(["pre", "post"].iter().filter(|_| is_package).map(|when| format!("{when}{name}")));
        reached.insert(name);
    }
    let text = text_of(file.after.bytes);
    let differing = reached.into_iter().filter(|name| match (old.get(name), new.get(name)) {
        (Some(old), Some(new)) => old != new && !adds_test_files(old, new),
        _ => true,
    });
    let flag = |name: String| {
        let defines = |line: &str| {
            line.trim_start_matches([' ', '\t', '"'])
                .strip_prefix(&name)
                .is_some_and(|rest| rest.starts_with(['"', ':', ' ', '=']))
        };
        let now = new.get(&name).map_or("nothing".to_owned(), |text| excerpt(text));
        file.flag(
            TestWeakened,
            text.lines().position(defines).map(line_number),
            format!("`{name}`, which a gate runs, is now {now}"),
        )
    };
    differing.take(crate::MAX_FLAGS_A_FILE).map(flag).collect()
}

/// Whether a command that lists its test files only lists more of them.
fn adds_test_files(old: &str, new: &str) -> bool {
    let is_test = |word: &&str| crate::role_of(word) == crate::Role::Test && !word.starts_with('-');
    let others = |text: &str| text.split(' ').filter(|word| !is_test(word)).collect::<Vec<_>>().join(" ");
    let listed: BTreeSet<&str> = new.split(' ').collect();
    old.split(' ').any(|word| is_test(&word))
        && !has_word(old, "ignore exclude deselect")
        && others(old) == others(new)
        && old.split(' ').all(|word| listed.contains(word))
}

fn package_scripts(side: &Side) -> Recipes {
    let settings = super::settings::read("package.json", side).unwrap_or_default();
    settings
        .into_iter()
        .filter_map(|(key, text)| Some((key.strip_prefix("scripts.")?.to_owned(), text.join(" "))))
        .collect()
}

fn recipes(side: &Side) -> Recipes {
    let text = crate::code::blank_comments("Makefile", &text_of(side.bytes))
        .replace("\\\r\n", " ")
        .replace("\\\n", " ");
    let mut found = Recipes::new();
    let mut current: Vec<String> = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let mut body = line;
        if !line.starts_with([' ', '\t']) {
            let head = pattern!(r"^-?(export|include) |^([^:=]+?) *(?:[:?+!]*=|:)").captures(line);
            let names = head.as_ref().and_then(|head| head.get(1).or(head.get(2)));
            current = names
                .map(|names| names.as_str().split_whitespace().take(20).map(str::to_owned).collect())
                .unwrap_or(current);
            body = &line[names.map_or(0, |names| names.end())..];
            let is_goal = body.starts_with(':') && !body.starts_with(":=") && !line.starts_with('.');
            if let Some(first) = current.first().filter(|_| is_goal) {
                found.entry(".DEFAULT_GOAL".to_owned()).or_insert_with(|| first.clone());
            }
        }
        for name in &current {
            let recipe = found.entry(name.clone()).or_default();
            recipe.push_str(&squeeze(body.trim_start_matches(':')));
            recipe.push('\n');
        }
    }
    found
}
