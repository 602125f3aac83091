//! Expands make's variables and functions into text for the shell.
//!
//! What only running could tell is left for the shell to find unknown: `$(shell ls)` becomes `$(ls)`, and a
//! variable that no makefile sets becomes `${NAME}`.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use super::read::{Variable, outside_references};
use crate::paths::{file_name, parent};
use crate::walk::UNKNOWN;

const MAX_DEPTH: usize = 16;
const MAX_TEXT_BYTES: usize = 64 << 10;
/// The bytes that one run of make may expand in all.
const MAX_WORK: usize = 4 << 20;
/// How many values a variable can have, from the branches of conditionals.
const MAX_CHOICES: usize = 4;

#[derive(Default)]
pub(super) struct Variables {
    /// Each variable's possible values.
    values: BTreeMap<String, Vec<String>>,
    /// Those given on the command line, which a makefile cannot change without `override`.
    fixed: BTreeSet<String>,
    work: Cell<usize>,
    /// Whether a limit was reached, or a variable had more values than are kept.
    pub lost_something: Cell<bool>,
}

/// `$@`, `$1` and the variable of a `foreach`, with their expanded values.
pub(super) type Locals<'a> = &'a [(String, String)];

impl Variables {
    pub fn set(&mut self, name: &str, value: &str) {
        self.values.insert(name.to_owned(), vec![value.to_owned()]);
    }

    pub fn fix(&mut self, name: &str, value: &str) {
        self.set(name, value);
        self.fixed.insert(name.to_owned());
    }

    /// An assignment that `is_optional` may not take place, so the earlier values stay possible.
    pub fn assign(&mut self, variable: &Variable, is_optional: bool) {
        let Variable { name, operator, value, modifiers } = variable;
        if self.fixed.contains(name) && !modifiers.contains("override") {
            return;
        }
        let value = match operator.as_str() {
            "!=" => format!("$(shell {value})"),
            // Every value is expanded when it is used, so one that refers to its earlier self is expanded now.
            ":=" | "::=" if value.contains(&format!("$({name})")) || value.contains("MAKEFILE_LIST") => {
                self.expand(value, &[], 0).replace('$', "$$")
            }
            _ => value.clone(),
        };
        let values = self.values.entry(name.clone()).or_default();
        match operator.as_str() {
            "+=" if !values.is_empty() => values.iter_mut().for_each(|earlier| earlier.extend([" ", &value])),
            "?=" if !values.is_empty() && !is_optional => {}
            _ if !is_optional => *values = vec![value],
            _ if values.len() < MAX_CHOICES => values.push(value),
            _ => self.lost_something.set(true),
        }
    }

    /// Each different thing that the text may expand to.
    pub fn expansions(&self, text: &str, locals: Locals<'_>) -> Vec<String> {
        let mut found = Vec::new();
        for choice in 0..MAX_CHOICES {
            let expanded = self.expand(text, locals, choice);
            if !found.contains(&expanded) {
                found.push(expanded);
            }
        }
        found
    }

    /// The words of every expansion.
    pub fn words(&self, text: &str) -> Vec<String> {
        let mut seen = BTreeSet::new();
        let expansions = self.expansions(text, &[]);
        let words = expansions.iter().flat_map(|text| text.split_whitespace());
        words.filter(|word| seen.insert(*word)).map(str::to_owned).collect()
    }

    fn expand(&self, text: &str, locals: Locals<'_>, choice: usize) -> String {
        Expansion { variables: self, locals, choice, depth: 0 }.text(text)
    }
}

#[derive(Clone, Copy)]
struct Expansion<'a> {
    variables: &'a Variables,
    locals: Locals<'a>,
    /// Which of its values each variable takes.
    choice: usize,
    depth: usize,
}

impl Expansion<'_> {
    fn text(self, text: &str) -> String {
        let inner = Self { depth: self.depth + 1, ..self };
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            if !self.may_spend(text.len() - after.len(), expanded.len()) {
                return UNKNOWN.to_owned();
            }
            let (reference, after) = split_reference(after);
            expanded.push_str(&if reference == "$" { "$".to_owned() } else { inner.reference(reference) });
            rest = after;
        }
        if self.may_spend(text.len(), expanded.len() + rest.len()) {
            expanded + rest
        } else {
            UNKNOWN.to_owned()
        }
    }

    fn may_spend(self, read: usize, written: usize) -> bool {
        let work = &self.variables.work;
        work.set(work.get().saturating_add(read + written + 1));
        let fits = self.depth < MAX_DEPTH && written < MAX_TEXT_BYTES && work.get() < MAX_WORK;
        self.variables.lost_something.update(|lost| lost || !fits);
        fits
    }

    fn reference(self, reference: &str) -> String {
        if let Some((function, arguments)) = reference.split_once([' ', '\t'])
            && function.chars().all(|c| c.is_ascii_lowercase() || c == '-')
        {
            return self.function(function, arguments.trim_start());
        }
        let reference = self.text(reference);
        let substitution =
            reference.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?)));
        match substitution {
            Some((name, (from, to))) if from.contains('%') => substitute(from, to, &self.variable(name)),
            Some((name, (from, to))) => {
                substitute(&format!("%{from}"), &format!("%{to}"), &self.variable(name))
            }
            None => self.variable(&reference),
        }
    }

    fn variable(self, name: &str) -> String {
        if let Some((_, value)) = self.locals.iter().rfind(|(local, _)| local == name) {
            return value.clone();
        }
        match self.variables.values.get(name).and_then(|values| values.get(self.choice).or(values.last())) {
            Some(value) => self.text(value),
            None if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => format!("${{{name}}}"),
            None => UNKNOWN.to_owned(),
        }
    }

    fn function(self, function: &str, text: &str) -> String {
        let mut starts = vec![0];
        starts.extend(outside_references(text).filter(|(_, c)| *c == ',').map(|(at, _)| at + 1));
        let raw = |at: usize| match (starts.get(at), starts.get(at + 1)) {
            (Some(start), next) => &text[*start..next.map_or(text.len(), |next| next - 1)],
            (None, _) => "",
        };
        let argument = |at: usize| self.text(raw(at));
        let with = |more: Vec<(String, String)>| [self.locals, &more].concat();
        match function {
            "shell" => format!("$({})", self.text(text)),
            "file" if text.starts_with('<') => format!("$(cat {})", self.text(&text[1..])),
            "wildcard" | "strip" | "sort" | "abspath" | "realpath" => self.text(text),
            "info" | "warning" | "error" => String::new(),
            "firstword" => self.text(text).split_whitespace().next().unwrap_or_default().to_owned(),
            "lastword" => self.text(text).split_whitespace().last().unwrap_or_default().to_owned(),
            "dir" => each(&self.text(text), |path| {
                if path.contains('/') { format!("{}/", parent(path)) } else { "./".to_owned() }
            }),
            "notdir" => each(&self.text(text), |path| file_name(path).to_owned()),
            "addprefix" => substitute("%", &format!("{}%", argument(0)), &argument(1)),
            "addsuffix" => substitute("%", &format!("%{}", argument(0)), &argument(1)),
            "patsubst" => substitute(&argument(0), &argument(1), &argument(2)),
            // Keeping every word names at least the files that make would.
            "filter" | "filter-out" => argument(1),
            "if" => argument(1 + self.choice % 2),
            "or" => argument(self.choice % starts.len()),
            "foreach" => each(&argument(1), |word| {
                let locals = with(vec![(raw(0).trim().to_owned(), word.to_owned())]);
                Expansion { locals: &locals, ..self }.text(starts.get(2).map_or("", |start| &text[*start..]))
            }),
            "call" => {
                let locals = with((1..starts.len()).map(|at| (at.to_string(), argument(at))).collect());
                Expansion { locals: &locals, ..self }.variable(argument(0).trim())
            }
            _ => {
                self.variables.lost_something.update(|lost| lost || function == "eval");
                UNKNOWN.to_owned()
            }
        }
    }
}

/// The reference at the start of the text that follows a `$`, without its brackets, and the text after it.
fn split_reference(text: &str) -> (&str, &str) {
    let (open, close) = match text.chars().next() {
        Some('(') => ('(', ')'),
        Some('{') => ('{', '}'),
        other => return text.split_at(other.map_or(0, char::len_utf8)),
    };
    let mut depth = 0_usize;
    let end = text.find(|c: char| {
        depth = (depth + usize::from(c == open)).saturating_sub(usize::from(c == close));
        depth == 0
    });
    end.map_or((&text[1..], ""), |end| (&text[1..end], &text[end + 1..]))
}

/// What the `%` of a pattern stands for in a word.
pub(crate) fn stem<'a>(pattern: &str, word: &'a str) -> Option<&'a str> {
    let (start, end) = pattern.split_once('%')?;
    word.strip_prefix(start)?.strip_suffix(end)
}

fn substitute(from: &str, to: &str, words: &str) -> String {
    each(words, |word| stem(from, word).map_or_else(|| word.to_owned(), |stem| to.replacen('%', stem, 1)))
}

/// Maps each word. It stops just past the limit on size, which the caller then finds exceeded.
fn each(words: &str, map: impl Fn(&str) -> String) -> String {
    let mut mapped = String::new();
    for word in words.split_whitespace() {
        if mapped.len() > MAX_TEXT_BYTES {
            break;
        }
        mapped.extend([if mapped.is_empty() { "" } else { " " }, &map(word)]);
    }
    mapped
}
