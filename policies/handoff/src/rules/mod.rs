//! The triggers that a diff can fire, one module each.

mod api;
mod auth;
mod dependency;
mod destructive;
mod guard;
mod migration;
mod production;
mod security;
mod shape;
mod signature;
mod switch;

use mendgate_policy::{ChangedFile, Trigger};

use crate::Settings;
use crate::file::{File, Room, Row, cost};
use crate::source::Source;

/// A rule sees all files, since what left one may have moved to another.
type Rule = fn(&[File<'_>]) -> Vec<Finding>;

const RULES: &[(&str, Rule)] = &[
    ("migration", |files| each(files, migration::find)),
    ("api-contract", api::find),
    ("auth", |files| each(files, auth::find)),
    ("dependency", |files| each(files, dependency::find)),
    ("production-config", |files| each(files, production::find)),
    ("security-control", security::find),
    ("destructive-command", |files| each(files, destructive::find)),
];

/// For a pull request, which has an author and a reviewer: only what its tests cannot vouch for, and a
/// maintainer would be sorry to have missed.
const RULES_OF_CHECK: &[(&str, Rule)] = &[
    ("migration", |files| each(files, migration::find)),
    ("api-contract", api::find_in_exports),
    ("auth", |files| each(files, auth::find_decision)),
    ("dependency", |files| each(files, dependency::find_new)),
    ("production-config", |files| each(files, production::find_named)),
    ("security-control", security::find),
    ("destructive-command", |files| each(files, destructive::find)),
];

struct Finding {
    path: String,
    line: Option<u32>,
    reason: String,
}

impl Finding {
    fn new(file: &File<'_>, line: Option<u32>, reason: impl Into<String>) -> Self {
        Self { path: file.facts.path.clone(), line, reason: reason.into() }
    }

    /// `what`, followed by the row's code.
    fn at(file: &File<'_>, row: &Row<'_>, what: &str) -> Self {
        Self::new(file, Some(row.number), format!("{what}: {}", row.quote()))
    }

    fn trigger(self, name: &str) -> Trigger {
        Trigger {
            name: name.into(),
            reason: self.reason,
            path: Some(self.path),
            line: self.line,
            extra: Vec::new(),
        }
    }
}

fn each(files: &[File<'_>], find: fn(&File<'_>) -> Option<Finding>) -> Vec<Finding> {
    files.iter().filter_map(find).collect()
}

pub fn triggers<'a>(
    changed: impl Iterator<Item = &'a ChangedFile>,
    settings: &Settings,
    is_check: bool,
) -> Vec<Trigger> {
    let sides = |file: &'a ChangedFile| (file, ["before", "after"].map(|side| Source::new(side, &file.path)));
    let mut changed: Vec<_> = changed.map(sides).collect();
    // Small files first, so that large ones cannot crowd them out.
    changed.sort_by_cached_key(|(facts, _)| cost(facts));
    let (mut files, mut triggers, mut room) = (Vec::new(), Vec::new(), Room::FULL);
    for (facts, sides) in &changed {
        let (file, is_whole) = File::new(facts, sides, &mut room);
        if !is_whole {
            let reason = "the change is too large to check in full for the other triggers";
            triggers.push(Finding::new(&file, None, reason).trigger("oversized-change"));
        }
        files.push(file);
    }
    let rules = if is_check { RULES_OF_CHECK } else { RULES };
    for (name, rule) in rules.iter().filter(|(name, _)| !settings.is_off(name)) {
        triggers.extend(rule(&files).into_iter().map(|finding| finding.trigger(name)));
    }
    triggers
}
