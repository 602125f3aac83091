//! New comments and attributes that silence a checker which a gate runs.

use std::collections::HashMap;

use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::code::{File, Node};
use crate::lang::{CommentEffect, Silencer};
use crate::words::excerpt;
use crate::{Context, Flag, Keeps, Role};

pub(super) fn added(file: &Changed, context: &Context) -> Vec<Flag> {
    let Some((old, new)) = file.trees().filter(|_| file.role != Role::TestData) else { return Vec::new() };
    let types = context.shows_type_errors();
    let checks = ActiveChecks {
        checker: context.may_check(Some(new.lang)),
        coverage: context.measures_coverage(),
        types,
        annotations: types && file.role == Role::Source,
    };
    // The same suppression on the same code is the one that was there; any other is counted against the rest.
    let mut earlier: HashMap<String, Vec<String>> = HashMap::new();
    for (text, line) in checks.find(old) {
        earlier.entry(text).or_default().push(code_on(old, line));
    }
    let mut take = |text: &str, code: Option<String>| {
        let Some(known) = earlier.get_mut(text) else { return false };
        let at =
            known.iter().rev().take(200).position(|other| code.as_ref().is_none_or(|code| code == other));
        at.map(|back| known.remove(known.len() - 1 - back)).is_some()
    };
    let mut found = checks.find(new);
    found.reverse();
    found.retain(|(text, line)| !take(text, Some(code_on(new, *line))));
    found.retain(|(text, _)| !take(text, None));
    found
        .into_iter()
        .map(|(text, line)| {
            let reason = format!("{} silences a check that a gate runs", excerpt(&text));
            // It is written on the line that it excuses, and leaves every test as it was.
            Flag { keeps: Keeps::Everything, ..file.flag(TestWeakened, Some(line), reason) }
        })
        .collect()
}

fn code_on(file: &File, line: u32) -> String {
    let rest = file.slice(file.offset_of_line(line as usize - 1)..file.text.len());
    crate::words::clip(rest, 200).lines().next().unwrap_or("").to_owned()
}

/// The kinds of check that the gates run.
struct ActiveChecks {
    checker: bool,
    coverage: bool,
    types: bool,
    /// A test's mocks may be of any type.
    annotations: bool,
}

impl ActiveChecks {
    fn find(&self, file: &File) -> Vec<(String, u32)> {
        let effects = [
            (self.checker, CommentEffect::SilencesChecker),
            (self.coverage, CommentEffect::SilencesCoverage),
        ];
        let active = effects.into_iter().filter(|(applies, _)| *applies);
        let patterns: Vec<_> = active.filter_map(|(_, effect)| file.lang.comment_pattern(effect)).collect();
        let mut found = Vec::new();
        for comment in
            file.comments.iter().filter(|comment| file.slice((*comment).clone()).starts_with(['#', '/']))
        {
            let text = file.slice(comment.clone());
            let marks = patterns.iter().flat_map(|pattern| pattern.find_iter(text));
            found.extend(marks.map(|mark| (mark.as_str().trim().to_owned(), file.line_at(comment.start))));
        }
        let in_code = file.root().walk().filter(|node| match file.lang.silencer(*node) {
            Some(Silencer::Decorator) => self.checker,
            Some(Silencer::Cast) => self.types,
            Some(Silencer::Annotation) => self.annotations,
            None => false,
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
