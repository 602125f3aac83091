//! Reads the totals and failures with which mocha's terminal reporters end.

use super::Reader;
use super::scan::{explain_last, leading_number, number, take};
use crate::run::Run;
use crate::tool::Tool;
use crate::{Counts, Outcome, TestResult};

const MAX_TITLES: usize = 32;

pub(super) struct Mocha {
    run: Run,
    after_passing: bool,
    /// How many failures are yet to be listed.
    unlisted: u64,
    /// The titles so far of the failure that is being named.
    titles: Vec<String>,
}

impl Mocha {
    pub fn new() -> Self {
        Self { run: Run::new(Tool::Mocha), after_passing: false, unlisted: 0, titles: Vec::new() }
    }

    /// The last title of a failure ends with a colon.
    fn title(&mut self, text: &str) {
        let last = text.strip_suffix(':');
        self.titles.push(last.unwrap_or(text).to_owned());
        if last.is_some() || self.titles.len() == MAX_TITLES {
            self.run.push(TestResult::test(self.titles.join(" > "), last.unwrap_or(text), Outcome::Failed));
            self.titles.clear();
        }
    }
}

impl Reader for Mocha {
    fn line(&mut self, line: &str) {
        let after_passing = std::mem::take(&mut self.after_passing);
        let own = line.strip_prefix("  ").unwrap_or_default();
        match leading_number(own) {
            Some((passed, rest)) if rest.starts_with("passing (") => {
                self.run.end(Counts { passed, ..Counts::default() });
                self.after_passing = true;
            }
            Some((count, "pending")) if after_passing => {
                self.run.counts.get_or_insert_default().add(Outcome::Skipped, count);
                self.after_passing = true;
            }
            Some((count, "failing")) if after_passing => {
                self.run.counts.get_or_insert_default().add(Outcome::Failed, count);
                // The text does not show whether --bail left tests out.
                (self.unlisted, self.run.cut_short) = (count, true);
            }
            _ if !self.titles.is_empty() => self.title(line.trim_start()),
            _ if self.unlisted > 0
                && own.split_once(") ").is_some_and(|(index, _)| number(index).is_some()) =>
            {
                self.unlisted -= 1;
                self.title(own.split_once(") ").map_or(own, |(_, title)| title));
            }
            _ => explain_last(&mut self.run, own),
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        vec![take(&mut self.run)]
    }
}
