//! Works out which recipes one run of `make` runs, and which definitions decide that.

mod just;
mod read;
mod variables;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use just::as_makefile;
use read::{Item, Kind, Rule, read};
use variables::Variables;
pub(crate) use variables::stem;

use crate::definitions::Definition;

const MAX_DEPTH: usize = 32;
const MAX_TARGETS: usize = 2000;
const MAX_MAKEFILES: usize = 64;

/// The name of the definitions that bear on every goal.
pub(crate) const EVERY_GOAL: &str = "a directive";
pub(crate) const DEFAULT_GOAL: &str = ".DEFAULT_GOAL";
/// Variables that change how every recipe runs, without being named or exported.
#[rustfmt::skip]
const AMBIENT: &[&str] = &[
    "SHELL", "MAKE", "MAKEFLAGS", "GNUMAKEFLAGS", "MAKEFILES", "VPATH", "PATH", "HOME", "PYTHONPATH",
    "PYTEST_ADDOPTS", "NODE_OPTIONS", "GOFLAGS", "RUSTFLAGS",
];

/// The makefiles of one run of `make`, read into one.
#[derive(Default)]
pub(crate) struct Makefile {
    variables: Variables,
    rules: Vec<Rule>,
    default_goal: Option<String>,
    loaded: usize,
    pub definitions: Vec<Definition>,
    /// The heads of conditionals that ask the shell or the file system, expanded.
    pub questions: Vec<String>,
    /// The files whose presence a conditional asks about.
    pub probed: Vec<String>,
}

/// Gives the text of each makefile that a name, perhaps with wildcards, stands for.
pub(crate) type Includer<'a> = &'a mut dyn FnMut(&str) -> Vec<(String, String)>;

/// What making some goals does.
#[derive(Default)]
pub(crate) struct Build {
    /// Shell text, in order. Each item has its own shell.
    pub commands: Vec<String>,
    /// What the commands are when conditionals go another way.
    pub alternatives: Vec<String>,
    /// The goals and all their prerequisites.
    pub targets: BTreeSet<String>,
    /// The targets whose recipes a file of the same name would keep from running.
    pub file_targets: Vec<String>,
    pub lacks_a_rule: bool,
    pub is_whole: bool,
}

impl Makefile {
    /// `folder` is the absolute path that make runs in, and `overrides` are the `NAME=value` of its command.
    pub fn new(folder: &str, overrides: &[(&str, &str)]) -> Self {
        let mut makefile = Self::default();
        for (name, value) in
            [("MAKE", "make"), ("CC", "cc"), ("RM", "rm -f"), ("SHELL", "sh"), ("CURDIR", folder)]
        {
            makefile.variables.set(name, value);
        }
        overrides.iter().for_each(|(name, value)| makefile.variables.fix(name, value));
        makefile
    }

    pub fn load(&mut self, name: &str, include: Includer<'_>) {
        for (name, text) in include(name) {
            self.loaded += 1;
            if self.loaded > MAX_MAKEFILES {
                return self.variables.lost_something.set(true);
            }
            let items = read(&text);
            self.definitions.extend(describe(&items));
            for Item { kind, condition, .. } in items {
                self.variables.set("MAKEFILE_LIST", &name);
                self.take(kind, !condition.is_empty(), include);
            }
        }
    }

    fn take(&mut self, kind: Kind, is_optional: bool, include: Includer<'_>) {
        match kind {
            Kind::Variable(variable) => {
                self.variables.lost_something.update(|lost| lost || variable.name == ".RECIPEPREFIX");
                self.variables.assign(&variable, is_optional);
            }
            Kind::TargetVariable { variable, .. } => self.variables.assign(&variable, true),
            Kind::Rule(rule) => {
                if self.default_goal.is_none() {
                    self.default_goal =
                        self.variables.words(&rule.targets).into_iter().find(|name| is_goal(name));
                }
                self.rules.push(rule);
            }
            Kind::Include(names) => {
                for name in self.variables.words(&names) {
                    self.load(&name, include);
                }
            }
            Kind::Condition(text) | Kind::Other(text) => {
                for files in text.split("$(wildcard ").skip(1).filter_map(|rest| rest.split(')').next()) {
                    self.probed.extend(self.variables.words(files));
                }
                let expansions = self.variables.expansions(&text, &[]);
                self.questions.extend(expansions.into_iter().filter(|text| text.contains("$(")));
            }
        }
    }

    pub fn build(&self, goals: &[&str]) -> Build {
        let mut builder = Builder { makefile: self, by_target: BTreeMap::new(), build: Build::default() };
        builder.build.is_whole = true;
        for (at, rule) in self.rules.iter().enumerate() {
            for target in self.variables.words(&rule.targets) {
                builder.build.is_whole &= !target.contains('$') || rule.recipe.is_empty();
                builder.by_target.entry(target).or_default().push(at);
            }
        }
        let chosen = self.variables.words("$(.DEFAULT_GOAL)").into_iter().find(|goal| !goal.contains('$'));
        let default = chosen.or(self.default_goal.clone()).unwrap_or_default();
        for goal in if goals.is_empty() { vec![default.as_str()] } else { goals.to_vec() } {
            builder.build.lacks_a_rule |= builder.rules_for(goal).is_empty();
            builder.visit(goal, 0);
        }
        let phony = builder.rules_for(".PHONY");
        let phony: BTreeSet<String> =
            phony.iter().flat_map(|(rule, _)| self.variables.words(&rule.prerequisites)).collect();
        let mut build = builder.build;
        build.file_targets.retain(|target| !phony.contains(target));
        build.is_whole &= !self.variables.lost_something.get();
        build
    }
}

struct Builder<'a> {
    makefile: &'a Makefile,
    /// The indices of each target's or pattern's rules.
    by_target: BTreeMap<String, Vec<usize>>,
    build: Build,
}

impl<'a> Builder<'a> {
    /// A target's rules, each with what its `%` stands for.
    fn rules_for(&self, target: &str) -> Vec<(&'a Rule, String)> {
        let rules = &self.makefile.rules;
        let own = self.by_target.get(target).into_iter().flatten();
        let mut found: Vec<_> = own.map(|at| (&rules[*at], String::new())).collect();
        if !target.starts_with('.') && found.iter().all(|(rule, _)| rule.recipe.is_empty()) {
            let matches =
                self.by_target.iter().filter_map(|(pattern, at)| Some((stem(pattern, target)?, at)));
            // make prefers the pattern that leaves the least to its `%`.
            if let Some((stem, indices)) = matches.min_by_key(|(stem, _)| stem.len()) {
                found.extend(indices.iter().map(|at| (&rules[*at], stem.to_owned())));
            }
        }
        found
    }

    fn visit(&mut self, target: &str, depth: usize) {
        if depth == MAX_DEPTH || self.build.targets.len() == MAX_TARGETS || target.contains('$') {
            self.build.is_whole = false;
            return;
        }
        if !self.build.targets.insert(target.to_owned()) {
            return;
        }
        let variables = &self.makefile.variables;
        let mut recipes = Vec::new();
        for (rule, own_stem) in self.rules_for(target) {
            // `targets: pattern: prerequisites`
            let colon = read::outside_references(&rule.prerequisites).find(|(_, c)| *c == ':');
            let (pattern, listed) = rule.prerequisites.split_at(colon.map_or(0, |(at, _)| at));
            let stem = stem(pattern.trim(), target).map_or(own_stem, str::to_owned);
            let listed = variables.words(listed.trim_start_matches(':'));
            let listed: Vec<String> =
                listed.iter().filter(|word| *word != "|").map(|word| word.replacen('%', &stem, 1)).collect();
            listed.iter().for_each(|prerequisite| self.visit(prerequisite, depth + 1));
            let first = listed.first().cloned().unwrap_or_default();
            let automatic = [("@", target.to_owned()), ("<", first), ("^", listed.join(" ")), ("*", stem)];
            recipes.push((rule, automatic.map(|(name, value)| (name.to_owned(), value))));
        }
        for (rule, automatic) in recipes.into_iter().filter(|(rule, _)| !rule.recipe.is_empty()) {
            self.build.file_targets.push(target.to_owned());
            let mut lines: Vec<String> = rule.recipe.iter().map(|(line, _)| line.clone()).collect();
            if self.by_target.contains_key(".ONESHELL") {
                lines = vec![lines.join("\n")];
            }
            for line in lines {
                let mut commands = variables.expansions(&line, &automatic).into_iter().map(without_prefixes);
                self.build.commands.extend(commands.next());
                self.build.alternatives.extend(commands);
            }
        }
    }
}

/// Drops the `@`, `-` and `+` that start each command.
fn without_prefixes(text: String) -> String {
    let mut commands = String::new();
    for line in text.split_inclusive('\n') {
        let continues = commands.ends_with("\\\n");
        commands.push_str(if continues { line } else { line.trim_start_matches(['@', '-', '+', ' ', '\t']) });
    }
    commands
}

fn is_goal(target: &str) -> bool {
    !target.starts_with('.') && !target.contains('%')
}

/// The rules, variables and directives of a makefile.
pub(crate) fn definitions(text: &str) -> Vec<Definition> {
    describe(&read(text))
}

fn describe(items: &[Item]) -> Vec<Definition> {
    let mut found = Vec::new();
    let mut has_goal = false;
    for Item { line, condition, kind } in items {
        let define = |name: &str, text: &str, is_global: bool| Definition {
            is_global: is_global || name.contains('$'),
            is_ordered: !matches!(kind, Kind::Rule(_)),
            ..Definition::new(name, &format!("{condition} {text}"), *line)
        };
        let assigned = |variable: &read::Variable| {
            format!("{} {} {}", variable.modifiers, variable.operator, variable.value)
        };
        match kind {
            Kind::Variable(variable) => {
                let name = variable.name.as_str();
                let runs_at_once = variable.operator == "!="
                    || (variable.operator != "="
                        && ["shell", "eval", "file"].iter().any(|function| {
                            variable.value.contains(&format!("({function} "))
                                || variable.value.contains(&format!("{{{function} "))
                        }));
                let is_special = AMBIENT.contains(&name) || (name.starts_with('.') && name != DEFAULT_GOAL);
                let is_global = runs_at_once || is_special || variable.modifiers.contains("export");
                found.push(define(name, &assigned(variable), is_global));
            }
            Kind::TargetVariable { targets, variable } => {
                let text = format!("{} {}", variable.name, assigned(variable));
                found.extend(names(targets).map(|target| define(target, &text, false)));
            }
            Kind::Rule(rule) if rule.targets == ".PHONY" => {
                let mark = |target| Definition { is_safe_to_add: true, ..define(target, ".PHONY", false) };
                found.extend(names(&rule.prerequisites).map(mark));
            }
            Kind::Rule(rule) => {
                let recipe = rule.recipe.iter().map(|(line, condition)| format!("\n{condition} {line}"));
                let text = rule.prerequisites.clone() + &recipe.collect::<String>();
                for target in names(&rule.targets) {
                    let is_special = target
                        .strip_prefix('.')
                        .is_some_and(|rest| rest.chars().all(|c| c.is_ascii_uppercase() || c == '_'));
                    // `.c.o` is the old way to write `%.o: %.c`.
                    let is_suffix_rule =
                        target.starts_with('.') && target.matches('.').count() == 2 && !target.contains('/');
                    found.push(define(target, &text, is_special || is_suffix_rule));
                    if is_goal(target) && !std::mem::replace(&mut has_goal, true) {
                        found.push(define(DEFAULT_GOAL, target, false));
                    }
                }
            }
            Kind::Include(names) => found.push(define("include", names, true)),
            // A condition is part of each definition inside it. Alone, it matters only if it runs something.
            Kind::Condition(text) if !text.contains("shell") && !text.contains("eval") => {}
            Kind::Condition(text) | Kind::Other(text) => found.push(define(EVERY_GOAL, text, true)),
        }
    }
    found
}

/// The names in a list. A list that is computed, or very long, counts as one name.
fn names(list: &str) -> impl Iterator<Item = &str> {
    const MAX_NAMES: usize = 200;
    let is_one = list.contains('$') || list.split_whitespace().count() > MAX_NAMES;
    list.split(move |c: char| !is_one && c.is_whitespace()).filter(|name| !name.is_empty())
}
