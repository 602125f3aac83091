//! Product code that can make a failure go away without mending it: a catch-all that swallows errors, or a stub in
//! place of a library.
//!
//! Reading finds where a change adds one. Whether the tests pass only thanks to it is for a run to show, on the tree
//! that [`exposed`] makes.

mod stubs;
mod swallowing;
mod tolerance;

use std::ops::Range;

use mendgate_diff::{Change, Entry};

use crate::Role;
use crate::changed::Changed;
use crate::code::{Node, Product};
use crate::lang::Rewrite;

pub(crate) use tolerance::tolerant_tests;

/// One place where a change may hide a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hiding {
    /// The file.
    pub path: String,
    /// In the candidate, from 1.
    pub line: u32,
    /// What was found, as a clause that can follow `path:line: `.
    pub reason: String,
    /// What it hides.
    pub hides: Hides,
    /// The text that lets the failure through, and the bytes that it replaces.
    exposure: Option<(Range<usize>, String)>,
}

/// What a [`Hiding`] hides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Hides {
    /// The errors of code that was there before the change.
    OldErrors,
    /// Only those of code that the change brings.
    NewErrors,
    /// A library, behind a stub.
    Library,
    /// The error of one old call to the platform or a library, in a language whose handlers cannot name a type.
    Refusal,
}

impl Hiding {
    fn new(path: &str, at: Node, reason: String, hides: Hides, exposure: Option<&Rewrite>) -> Self {
        let exposure = exposure.map(|rewrite| (rewrite.range.clone(), rewrite.text.clone()));
        Hiding { path: path.to_owned(), line: at.line(), reason, hides, exposure }
    }
}

/// The places that `files` have and did not have before, by path and line.
pub(crate) fn find(files: &[Changed]) -> Vec<Hiding> {
    let (old, new) = Product::sides(files.iter().filter(|file| file.role == Role::Source));
    let mut found = stubs::added(&old, &new);
    found.extend(swallowing::added(&old, &new));
    found.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    found.dedup_by(|a, b| a.path == b.path && a.line == b.line);
    found
}

/// `change` with each of `places` letting failures through. One that cannot be rewritten loses its whole edit.
pub(crate) fn exposed(change: &Change, places: &[Hiding]) -> Change {
    let (mut exposed, edits) = (change.clone(), change.edits());
    for places in places.chunk_by(|a, b| a.path == b.path) {
        let path = &places[0].path;
        let Some(file) = change.get(path) else { continue };
        let Some(after) = &file.after else { continue };
        let old = file.before.as_ref().map_or(&[][..], |entry| &entry.bytes);
        let (old_starts, new_starts) = (line_starts(old), line_starts(&after.bytes));
        let edits: Vec<_> = edits.iter().filter(|edit| edit.path == *path).collect();
        let replacement = |place: &Hiding| match &place.exposure {
            Some((range, text)) => Some((range.clone(), text.as_bytes().to_vec())),
            None => {
                // A handler that lost its `throw` is beside the edit, and not in it.
                let line = place.line as usize - 1;
                let distance = |lines: &Range<usize>| {
                    lines.start.saturating_sub(line).max((line + 1).saturating_sub(lines.end))
                };
                let next = edits.partition_point(|edit| edit.new.end <= line);
                let around = edits[next.saturating_sub(1)..].iter().take(2);
                let edit = around.min_by_key(|edit| distance(&edit.new))?;
                let bytes = |starts: &[usize], lines: &Range<usize>| {
                    Some(*starts.get(lines.start)?..*starts.get(lines.end)?)
                };
                Some((bytes(&new_starts, &edit.new)?, old[bytes(&old_starts, &edit.old)?].to_vec()))
            }
        };
        let mut replacements: Vec<_> = places.iter().filter_map(replacement).collect();
        replacements.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let (mut bytes, mut done) = (Vec::new(), 0);
        replacements.dedup();
        for (range, text) in replacements {
            if let Some(between) = after.bytes.get(done..range.start) {
                bytes.extend(between.iter().chain(&text));
                done = range.end;
            }
        }
        bytes.extend(after.bytes.get(done..).unwrap_or_default());
        exposed.set(path, file.before.clone(), Some(Entry { bytes: bytes.into(), ..after.clone() }));
    }
    exposed
}

/// Where each line of `text` starts, and then where the last one ends.
fn line_starts(text: &[u8]) -> Vec<usize> {
    let mut starts = vec![0];
    text.split_inclusive(|byte| *byte == b'\n')
        .for_each(|line| starts.push(starts[starts.len() - 1] + line.len()));
    starts
}
