//! The named parts of files that define tasks, and which of them a change touches.
//!
//! A makefile or `package.json` also holds much that no gate runs, so it is compared part by part.

use std::collections::{BTreeMap, BTreeSet};

use crate::paths::file_name;
use crate::{make, package};

/// A kind of file that defines tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Make,
    Just,
    Package,
}

impl Format {
    pub fn by_name(path: &str) -> Option<Self> {
        match file_name(path) {
            "package.json" => Some(Self::Package),
            "Makefile" | "makefile" | "GNUmakefile" => Some(Self::Make),
            "justfile" | "Justfile" | ".justfile" => Some(Self::Just),
            name => name.ends_with(".mk").then_some(Self::Make),
        }
    }

    pub fn definitions(self, text: &str) -> Vec<Definition> {
        match self {
            Self::Make => make::definitions(text),
            Self::Just => make::definitions(&make::as_makefile(text)),
            Self::Package => package::definitions(text),
        }
    }
}

/// A script, rule, variable or directive. Several can have one name.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub name: String,
    /// With single spaces, and without empty lines.
    pub text: String,
    /// From 0.
    pub line: usize,
    /// Whether it bears on every task, named or not.
    pub is_global: bool,
    /// Whether its place among the others matters, as a variable's does.
    pub is_ordered: bool,
    /// Whether it can only make more run, as `.PHONY` does.
    pub is_safe_to_add: bool,
}

impl Definition {
    pub fn new(name: &str, text: &str, line: usize) -> Self {
        // The shell ends a comment at a newline even after a backslash.
        let text = if text.contains('#') { text.to_owned() } else { text.replace("\\\n", " ") };
        let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        let text = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        Self { name: name.to_owned(), text, line, is_global: false, is_ordered: false, is_safe_to_add: false }
    }

    fn is_among(&self, names: &BTreeSet<String>) -> bool {
        self.is_global
            || names.contains(EVERYTHING)
            || names.contains(&self.name)
            || (self.name.contains(['%', ' ']) && names.iter().any(|name| self.may_define(name)))
    }

    /// Whether a pattern, or a long list of names, takes in `name`.
    fn may_define(&self, name: &str) -> bool {
        self.name.split(' ').any(|own| own == name || make::stem(own, name).is_some())
    }
}

/// A longer name is a list of names.
const MAX_NAME_BYTES: usize = 400;
/// Stands among the names that a gate uses when any definition may be used.
const EVERYTHING: &str = "*";

/// `wanted`, and every word that their definitions hold, and so on. A word counts whether or not anything
/// defines it, since a change may.
pub(crate) fn reach(definitions: &[Definition], mut wanted: Vec<String>) -> BTreeSet<String> {
    let mut by_name: BTreeMap<&str, Vec<&Definition>> = BTreeMap::new();
    for definition in definitions {
        // It would cost too much to match each word against each pattern, or each long list of names, so those
        // count as used.
        let is_used =
            definition.is_global || definition.name.contains('%') || definition.name.len() > MAX_NAME_BYTES;
        by_name.entry(if is_used { "" } else { &definition.name }).or_default().push(definition);
    }
    wanted.push(String::new());
    let mut reached = BTreeSet::new();
    while let Some(name) = wanted.pop() {
        for Definition { name, text, .. } in by_name.remove(name.as_str()).unwrap_or_default() {
            let computes_a_name = ["$($", "${$", "_$(", "$(eval "].iter().any(|sign| text.contains(sign));
            let exports_all =
                name == ".EXPORT_ALL_VARIABLES" || (name == make::EVERY_GOAL && text == "export");
            wanted.extend((computes_a_name || exports_all).then(|| EVERYTHING.to_owned()));
            let computed_name = if name.contains('$') { name.as_str() } else { "" };
            let separates = |c: char| c.is_whitespace() || "\"'`$(){};&|,=".contains(c);
            for word in
                text.split(separates).chain(computed_name.split(separates)).filter(|word| *word != EVERYTHING)
            {
                // `$(SOURCES:.c=.o)` uses `SOURCES`, and `test:unit` is one script's name.
                wanted.extend([word, word.split(':').next().unwrap_or(word)].map(str::to_owned));
            }
        }
        reached.insert(name);
    }
    reached.remove("");
    reached
}

/// A script, rule or variable that a gate uses and that a change adds, edits or removes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedTask {
    /// Its name.
    pub name: String,
    /// Its text before the change.
    pub before: Option<String>,
    /// Its text after the change.
    pub after: Option<String>,
    /// The index of its first line after the change.
    pub line: Option<usize>,
}

pub(crate) fn compare(old: &[Definition], new: &[Definition], names: &BTreeSet<String>) -> Vec<ChangedTask> {
    let old: Vec<&Definition> = old.iter().filter(|definition| definition.is_among(names)).collect();
    let new: Vec<&Definition> = new.iter().filter(|definition| definition.is_among(names)).collect();
    let (old_texts, new_texts) = (texts(&old), texts(&new));
    let mut changed: BTreeSet<&str> = old_texts
        .keys()
        .chain(new_texts.keys())
        .copied()
        .filter(|name| old_texts.get(name) != new_texts.get(name))
        .collect();

    let kept: BTreeSet<&str> = new.iter().filter(|it| it.is_safe_to_add).map(|it| it.name.as_str()).collect();
    let marks = old.iter().filter(|it| it.is_safe_to_add).map(|it| it.name.as_str());
    changed.extend(marks.filter(|name| !kept.contains(name) && !name.contains('$')));

    if changed.is_empty() {
        let mut pairs = old.iter().filter(|it| it.is_ordered).zip(new.iter().filter(|it| it.is_ordered));
        changed.extend(pairs.find(|(old, new)| old.name != new.name).map(|(_, new)| new.name.as_str()));
    }
    let lines: BTreeMap<&str, usize> =
        new.iter().rev().filter(|it| !it.is_safe_to_add).map(|it| (it.name.as_str(), it.line)).collect();
    let describe = |name: &str| ChangedTask {
        name: name.to_owned(),
        before: old_texts.get(name).map(|texts| texts.join("\n")),
        after: new_texts.get(name).map(|texts| texts.join("\n")),
        line: lines.get(name).copied(),
    };
    changed.into_iter().map(describe).collect()
}

fn texts<'a>(definitions: &[&'a Definition]) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut texts: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for definition in definitions.iter().filter(|definition| !definition.is_safe_to_add) {
        texts.entry(&definition.name).or_default().push(&definition.text);
    }
    texts
}
