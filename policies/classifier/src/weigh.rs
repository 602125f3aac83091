//! Which of the faults in the output ended the command.
//!
//! A fault counts for more the surer its witness, and for less the more the command went on to do after it.

use std::cmp::Reverse;

use crate::fault::{Fault, Kind, Witness};
use crate::read::Reading;

/// What is lost when some work ends well after the fault.
const SURVIVED: i32 = 5;
/// After this many ordinary lines, a stray line may be about something else than the exit.
const LAST_WORDS: u32 = 12;

impl<'a> Reading<'a> {
    pub fn weight(&self, fault: &Fault<'_>) -> i32 {
        let is_known = fault.kind != Kind::Unknown;
        let trust = match fault.witness {
            Witness::Service => return 200,
            Witness::Runner => return 100,
            Witness::Recap => return 23,
            Witness::Report => 22,
            Witness::Checker if fault.kind.class().is_some() => 17,
            Witness::Checker => 11,
            Witness::Trace if is_known => 10,
            Witness::Shell if is_known => 8,
            Witness::Mention if is_known => 6,
            Witness::Trace | Witness::Shell => 5,
            Witness::Mention => 2,
        };
        let doublings = (self.lines_after(fault) / 4 + 1).ilog2().cast_signed();
        trust - doublings - if self.was_survived(fault) { SURVIVED } else { 0 }
    }

    /// A runner goes on to other tests after one has failed, so only what it reports stands.
    pub fn was_survived(&self, fault: &Fault<'_>) -> bool {
        fault.witness < Witness::Recap && fault.line() < self.last_success
    }

    /// Heaviest first, and in the order of the output among equals.
    pub fn ranked(&self) -> Vec<&Fault<'a>> {
        let mut faults: Vec<&Fault<'a>> = self.faults.iter().collect();
        faults.sort_by_cached_key(|fault| Reverse(self.weight(fault)));
        faults
    }

    /// Whether the command surely ended for this fault. A report says so; a stray line must have the last word.
    pub fn is_decisive(&self, fault: &Fault<'_>) -> bool {
        let is_rival = |other: &Fault<'_>| {
            (other.line() > fault.line() || !other.test.is_empty())
                && !fault.evidence.contains(&other.line())
                && other.witness >= Witness::Shell
                && !matches!(other.kind, Kind::Missing(_))
        };
        match fault.witness {
            Witness::Mention => false,
            Witness::Shell | Witness::Trace => {
                self.lines_after(fault) <= LAST_WORDS
                    && !self.was_survived(fault)
                    && !self.faults.iter().any(is_rival)
            }
            _ => !self.was_survived(fault),
        }
    }

    fn lines_after(&self, fault: &Fault<'_>) -> u32 {
        let before = self.ordinary.partition_point(|&line| line <= fault.line());
        u32::try_from(self.ordinary.len() - before).unwrap_or(u32::MAX)
    }
}
