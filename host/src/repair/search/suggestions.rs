//! The edits that a compiler, linter or interpreter proposes in its output.

use std::collections::BTreeMap;
use std::ops::Range;

use mendgate_engine::{Change, Fault, RepairRequest};

use super::clues::{self, Place};
use super::sources::{Sources, splice};
use super::trials::Trials;
use super::{Candidate, rustc};

/// How many times a suggestion may bring more errors to light, with suggestions of their own.
const MAX_ROUNDS: usize = 8;
const MAX_SINGLE_TRIALS: usize = 20;
/// How many "did you mean" lines of one output are followed. Each parses a file.
const MAX_RENAMES: usize = 50;

/// One way to answer one complaint.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Suggestion {
    pub file: usize,
    pub line: u32,
    /// In order, and apart.
    pub edits: Vec<(Range<usize>, String)>,
    pub complaint: String,
    /// Whether the tool offered another way first.
    pub is_alternative: bool,
}

/// The files as suggestions have left them so far.
#[derive(Clone)]
pub(super) struct Draft<'a> {
    pub sources: &'a Sources,
    edited: BTreeMap<usize, Vec<u8>>,
    taken: Vec<Suggestion>,
}

pub(super) fn search(
    request: &RepairRequest,
    sources: &Sources,
    trials: &mut Trials<'_>,
) -> Result<(), Fault> {
    let start = Draft { sources, edited: BTreeMap::new(), taken: Vec::new() };
    let first = start.suggestions(&request.output);
    let mut draft = start.clone();
    let mut offered = first.clone();
    for _ in 0..MAX_ROUNDS {
        offered.retain(|suggestion| !suggestion.is_alternative);
        if offered.is_empty() {
            break;
        }
        draft.take(offered);
        let Some(trial) = trials.attempt(draft.candidate())?.filter(|_| !trials.is_over()) else { break };
        offered = draft.suggestions(&trial.run.output);
    }
    for suggestion in first.into_iter().take(MAX_SINGLE_TRIALS) {
        let mut draft = start.clone();
        draft.take(vec![suggestion]);
        trials.attempt(draft.candidate())?;
    }
    Ok(())
}

impl Draft<'_> {
    pub fn bytes(&self, file: usize) -> &[u8] {
        self.edited.get(&file).map_or(&self.sources.files[file].entry.bytes, Vec::as_slice)
    }

    fn suggestions(&self, output: &str) -> Vec<Suggestion> {
        let mut found = rustc::suggestions(output, self);
        let mut places = Vec::new();
        let mut renames = 0;
        for line in output.lines() {
            places.extend(clues::printed_places(line, 0.0));
            if let Some((wrong, right)) = did_you_mean(line).filter(|_| renames < MAX_RENAMES) {
                renames += 1;
                // The complaint names its place, or ends the traceback that does.
                let nearest =
                    places.iter().rev().take(3).find_map(|place| self.rename(place, wrong, right, line));
                found.extend(nearest);
            }
        }
        found.retain(|suggestion| self.sources.files[suggestion.file].may_change);
        found
    }

    fn rename(&self, place: &Place<'_>, wrong: &str, right: &str, complaint: &str) -> Option<Suggestion> {
        let (file, line) = self.sources.find(place.path).zip(place.line)?;
        let program = mendgate_syntax::Program::parse(&self.sources.files[file].path, self.bytes(file))?;
        let on_line = program.places_of(wrong).into_iter().filter(|(_, at)| *at == line);
        let edits: Vec<_> = on_line.map(|(range, _)| (range, right.to_owned())).collect();
        let complaint = complaint.split_once(": error").map_or(complaint, |(_, said)| said);
        let complaint = complaint.trim_start_matches([':', ' ']).to_owned();
        (!edits.is_empty()).then_some(Suggestion { file, line, edits, complaint, is_alternative: false })
    }

    /// Applies the suggestions, but for those that touch an earlier one.
    fn take(&mut self, suggestions: Vec<Suggestion>) {
        let mut edits: Vec<(usize, Range<usize>, String)> = Vec::new();
        for suggestion in suggestions {
            let touches = |(file, taken, _): &(usize, Range<usize>, String)| {
                let mut ranges = suggestion.edits.iter().map(|(range, _)| range);
                *file == suggestion.file
                    && ranges.any(|range| range.start <= taken.end && taken.start <= range.end)
            };
            if !edits.iter().any(touches) {
                edits.extend(
                    suggestion.edits.iter().cloned().map(|(range, text)| (suggestion.file, range, text)),
                );
                self.taken.push(suggestion);
            }
        }
        edits.sort_by_key(|(_, range, _)| range.start);
        for (file, range, text) in edits.iter().rev() {
            self.edited.insert(*file, splice(self.bytes(*file), range, text));
        }
    }

    fn candidate(&self) -> Candidate {
        let changes = self.edited.iter().map(|(&file, bytes)| self.sources.files[file].becomes(&bytes[..]));
        let place = |taken: &Suggestion| format!("{}:{}", self.sources.files[taken.file].path, taken.line);
        let places: Vec<String> = self.taken.iter().map(place).collect();
        let first = self.taken.first().map(|first| format!("{}: {}", place(first), first.complaint));
        let more = if places.len() > 1 { format!(" (and {} more)", places.len() - 1) } else { String::new() };
        Candidate {
            edit: changes.fold(Change::default(), |all, next| all.then(&next)),
            cause: first.unwrap_or_default() + &more,
            summary: format!("applied the tool's own suggestion at {}", places.join(", ")),
        }
    }
}

/// The wrong name and the right one, as Python, tsc and mypy give them.
fn did_you_mean(line: &str) -> Option<(&str, &str)> {
    fn quoted(text: &str) -> impl Iterator<Item = &str> {
        text.split(['\'', '"']).skip(1).step_by(2).filter(|name| clues::words(name).next() == Some(name))
    }
    let (complaint, offer) =
        ["Did you mean", "did you mean", "; maybe "].iter().find_map(|phrase| line.split_once(phrase))?;
    let right = quoted(offer).next()?;
    let unlike = |name: &&str| {
        let missing = |a: &str, b: &str| a.chars().filter(|&c| !b.contains(c)).count();
        missing(name, right) + missing(right, name) + name.len().abs_diff(right.len())
    };
    Some((quoted(complaint).filter(|name| *name != right).min_by_key(unlike)?, right))
}

#[cfg(test)]
mod tests {
    use super::did_you_mean;

    #[test]
    fn the_misspelt_name_is_told_from_the_others_that_are_quoted() {
        let lines = [
            "NameError: name 'totl' is not defined. Did you mean: 'total'?",
            "AttributeError: 'Cart' object has no attribute 'totl'. Did you mean: 'total'?",
            "a.ts(2,9): error TS2551: Property 'totl' does not exist on type 'Cart'. Did you mean 'total'?",
            "a.py:2: error: \"Cart\" has no attribute \"totl\"; maybe \"total\"?  [attr-defined]",
        ];
        for line in lines {
            assert_eq!(did_you_mean(line), Some(("totl", "total")), "{line}");
        }
        assert_eq!(did_you_mean("SyntaxError: invalid syntax. Did you mean print(...)?"), None);
    }
}
