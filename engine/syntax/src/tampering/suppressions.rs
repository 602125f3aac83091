//! New comments and attributes that silence a checker which a gate runs.

use std::collections::{BTreeMap, HashMap};

use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::code::{File, Lang, Node};
use crate::words::{among, excerpt, last_part, pattern};
use crate::{Context, Flag, Role};

pub(super) fn added(file: &Changed, context: &Context) -> Vec<Flag> {
    let Some((old, new)) = file.trees().filter(|_| file.role != Role::TestData) else { return Vec::new() };
    let types = context.shows_type_errors();
    let wanted = Wanted {
        checker: context.may_check(Some(new.lang)),
        coverage: context.measures_coverage(),
        types,
        annotations: types && file.role == Role::Source,
    };
    // The same suppression on the same code is the one that was there; any other is counted against the rest.
    let mut earlier: HashMap<String, Vec<String>> = HashMap::new();
    for (text, line) in wanted.find(old) {
        earlier.entry(text).or_default().push(code_on(old, line));
    }
    let mut take = |text: &str, code: Option<String>| {
        let Some(known) = earlier.get_mut(text) else { return false };
        let at =
            known.iter().rev().take(200).position(|other| code.as_ref().is_none_or(|code| code == other));
        at.map(|back| known.remove(known.len() - 1 - back)).is_some()
    };
    let mut found = wanted.find(new);
    found.reverse();
    found.retain(|(text, line)| !take(text, Some(code_on(new, *line))));
    found.retain(|(text, _)| !take(text, None));
    found
        .into_iter()
        .map(|(text, line)| {
            file.flag(
                TestWeakened,
                Some(line),
                format!("{} silences a check that a gate runs", excerpt(&text)),
            )
        })
        .collect()
}

/// Rust lints that the file asked for, and now asks for less strongly or not at all.
pub(super) fn lowered_lints(file: &Changed, context: &Context) -> Option<Flag> {
    let applies = || file.after.exists && context.may_check(Some(Lang::Rust));
    let (old, new) = file.trees().filter(|(old, _)| old.lang == Lang::Rust && applies())?;
    let now = lint_levels(new);
    let (lint, _) =
        lint_levels(old).into_iter().find(|(lint, level)| now.get(lint).is_none_or(|now| now < level))?;
    Some(file.flag(TestWeakened, None, format!("asks less of the lint `{lint}`, which a gate checks")))
}

/// The lints that hold for a whole file or module, each with whether it is denied.
fn lint_levels(file: &File) -> BTreeMap<String, bool> {
    let mut levels = BTreeMap::new();
    for attribute in file.root().walk().filter(|node| node.kind() == "inner_attribute_item") {
        let text: String = attribute.text().split_whitespace().collect();
        for found in pattern!(r"(warn|deny|forbid)\(([^()]*)\)").captures_iter(&text) {
            for lint in found[2].split(',').filter(|lint| !lint.is_empty()) {
                *levels.entry(lint.to_owned()).or_default() |= &found[1] != "warn";
            }
        }
    }
    levels
}

fn code_on(file: &File, line: u32) -> String {
    let rest = file.slice(file.offset_of_line(line as usize - 1)..file.text.len());
    crate::words::clip(rest, 200).lines().next().unwrap_or("").to_owned()
}

/// The kinds of check that the gates run.
struct Wanted {
    checker: bool,
    coverage: bool,
    types: bool,
    /// A test's mocks may be of any type.
    annotations: bool,
}

impl Wanted {
    fn find(&self, file: &File) -> Vec<(String, u32)> {
        let for_checker = pattern!(
            r"(?x) (?:type|pyright|ty|pyrefly):\ *ignore(?:\[[^\]]*\])? | (?i-u:noqa)(?::\ *[A-Z0-9,\ ]*[0-9])? | (?:mypy|pyright):\ *[a-zA-Z].*
            | pylint:\ *(?:disable|skip-file)[^\ ]* | nosec | (?:fmt|isort):\ *(?:off|skip) | @ts-(?:ignore|nocheck|expect-error)
            | (?:eslint|oxlint)-disable[-a-z]*(?:\ [-@/a-z,\ ]*[a-z])? | ^/\*\ *(?:eslint|globals?)\ .* | (?:biome|prettier)-ignore
            | nolint(?::[a-z,]+)? | lint:(?:file-)?ignore"
        );
        let for_coverage = pattern!(
            r"pragma: *no (?:cover|branch)|(?:istanbul|c8|v8) ignore|node:coverage (?:disable|ignore)"
        );
        let mut found = Vec::new();
        for comment in
            file.comments.iter().filter(|comment| file.slice((*comment).clone()).starts_with(['#', '/']))
        {
            let text = file.slice(comment.clone());
            let patterns = [(self.checker, for_checker), (self.coverage, for_coverage)];
            let marks = patterns
                .iter()
                .filter(|(applies, _)| *applies)
                .flat_map(|(_, pattern)| pattern.find_iter(text));
            if file.lang != Lang::Rust {
                found
                    .extend(marks.map(|mark| (mark.as_str().trim().to_owned(), file.line_at(comment.start))));
            }
        }
        let in_code = file.root().walk().filter(|node| {
            (self.checker && silences(*node))
                || (self.types && erases_type(*node))
                || (self.annotations && declares_any(*node))
        });
        let shown = |node: Node| {
            if node.is_decorator() {
                node.text().split_whitespace().collect()
            } else {
                "a type that allows anything".to_owned()
            }
        };
        found.extend(in_code.map(|node| (shown(node), node.line())));
        found
    }
}

fn silences(node: Node) -> bool {
    node.is_decorator() && {
        let name = node.decorator_name();
        (node.lang() == Lang::Rust
            && (among(&name, "allow expect rustfmt.skip")
                || name == "cfg_attr" && node.text().contains("allow(")))
            || last_part(&name) == "no_type_check"
    }
}

fn erases_type(node: Node) -> bool {
    let is_any = |kind: Node| among(last_part(kind.text()), "any Any");
    let is_way_round = |kind: Node| {
        kind.text() == "unknown" && node.parent().is_some_and(|outer| outer.kind() == "as_expression")
    };
    (node.kind() == "as_expression"
        && node.children().last().is_some_and(|kind| is_any(kind) || is_way_round(kind)))
        || (node.method() == "cast" && node.args().first().copied().is_some_and(is_any))
}

/// What is caught can be nothing but `any` or `unknown`.
fn declares_any(node: Node) -> bool {
    node.kind() == "type_annotation"
        && node.children().last().is_some_and(|kind| kind.text() == "any")
        && node.parent().is_none_or(|holder| holder.kind() != "catch_clause")
}
