//! Picks the lines of the output that a diagnosis quotes.

use std::collections::BTreeSet;

use crate::fault::{Fault, Witness};
use crate::frame::Frame;
use crate::output::Output;
use crate::read::Reading;
use crate::text::clip;
use crate::tone::{self, Tone};

const MAX_LINES: usize = 8;
pub const MAX_BYTES: usize = 1000;
/// The leading fault leaves room for others, and the complaints leave room for the last lines.
const MAX_LEADING_LINES: usize = 5;
/// How far below the heaviest fault another may be and still be quoted.
const WEIGHT_RANGE: i32 = 8;
const MAX_LAST_LINES: usize = 200;

pub struct Quotes<'a> {
    pub output: &'a Output<'a>,
    pub lines: &'a [&'a str],
    pub reading: &'a Reading<'a>,
}

impl Quotes<'_> {
    /// The leading fault's lines, then one line of each other fault.
    pub fn of(&self, lead: &Fault<'_>, others: &[Fault<'_>]) -> Vec<String> {
        let own = lead.evidence.iter().copied();
        let first = own
            .clone()
            .take(MAX_LEADING_LINES)
            .chain(others.first().into_iter().chain(others.last()).chain(others).map(Fault::line))
            .chain(own);
        // A stray line may not be the whole story.
        let is_stray = lead.witness < Witness::Trace || lead.kind.class().is_none();
        let last = if is_stray { self.last_words() } else { Vec::new() };
        // Where the lead is in doubt, a long list of its like leaves room for the last complaint.
        let first: Vec<usize> = self.distinct(first).collect();
        let (first, rest) = first.split_at(first.len().min(MAX_LINES - if is_stray { 2 } else { 0 }));
        let stray = self
            .reading
            .faults
            .iter()
            .rev()
            .filter(|fault| is_stray && fault.witness == Witness::Shell)
            .take(1);
        let more = stray.map(Fault::line).chain(self.heaviest()).chain(rest.iter().copied()).chain(last);
        self.quote(first.iter().copied().chain(more))
    }

    /// Where no fault has a known meaning: the heaviest complaints, and the last things that the command said.
    pub fn of_exit(&self) -> Vec<String> {
        let ranked = self.reading.ranked();
        let lead = ranked.first().map(|fault| fault.evidence.as_slice()).unwrap_or_default();
        let complaints = self.distinct(lead.iter().copied().chain(self.heaviest())).take(MAX_LEADING_LINES);
        let quoted = self.quote(complaints.chain(self.last_words()));
        if quoted.is_empty() { self.quote((0..self.lines.len()).rev().take(MAX_LAST_LINES)) } else { quoted }
    }

    fn heaviest(&self) -> impl Iterator<Item = usize> {
        let ranked = self.reading.ranked();
        let least = ranked.first().map_or(0, |fault| self.reading.weight(fault)) - WEIGHT_RANGE;
        ranked.into_iter().take_while(move |fault| self.reading.weight(fault) >= least).map(Fault::line)
    }

    /// From the end backwards, without the lines that only pass a failure on.
    fn last_words(&self) -> Vec<usize> {
        let says_something = |&at: &usize| {
            let (_, text) = tone::untagged(self.lines[at]);
            text.contains(char::is_alphabetic)
                && !Frame::is_in_stack(text)
                && tone::of(text) != Tone::Aftermath
        };
        (0..self.lines.len()).rev().take(MAX_LAST_LINES).filter(says_something).take(MAX_LINES).collect()
    }

    fn distinct(&self, indexes: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
        let mut seen = BTreeSet::new();
        indexes.filter(move |&at| {
            self.output.printed.get(at).is_some_and(|line| !line.is_empty() && seen.insert(line.trim_start()))
        })
    }

    fn quote(&self, indexes: impl Iterator<Item = usize>) -> Vec<String> {
        self.distinct(indexes)
            .take(MAX_LINES)
            .map(|at| clip(self.output.printed[at], MAX_BYTES).to_owned())
            .collect()
    }
}
