//! Reads the spec reporter of `node --test`, and the totals that its TAP reporter shares.

use super::Reader;
use super::scan::{Outline, explain_last, indent, number, take, without_duration};
use crate::run::Run;
use crate::tool::Tool;
use crate::{Counts, Outcome, TestResult};

#[derive(Default)]
pub(super) struct Totals(Option<Counts>);

impl Totals {
    /// Reads a line such as `pass 2`, and says whether it was the last of node's.
    pub fn line(&mut self, text: &str) -> bool {
        let Some((label, value)) = text.split_once(' ') else { return false };
        let outcome = match label {
            "pass" => Outcome::Passed,
            "fail" | "cancelled" => Outcome::Failed,
            "skipped" | "skip" | "todo" => Outcome::Skipped,
            _ => return label == "duration_ms" && self.0.is_some(),
        };
        if let Some(count) = number(value.trim_start()) {
            self.0.get_or_insert_default().add(outcome, count);
        }
        false
    }

    pub fn counts(&self) -> Option<Counts> {
        self.0
    }
}

pub(super) struct Spec {
    run: Run,
    /// Results count once node's totals follow them: other tools print the same marks.
    pending: Run,
    outline: Outline,
    totals: Totals,
    in_recap: bool,
}

impl Spec {
    pub fn new() -> Self {
        let (outline, totals) = Default::default();
        Self { run: Run::new(Tool::Node), pending: Run::new(Tool::Node), outline, totals, in_recap: false }
    }
}

impl Reader for Spec {
    fn line(&mut self, line: &str) {
        let text = line.trim_start();
        let Some((mark, rest)) = text.split_once(' ').filter(|_| !text.starts_with(|c: char| c.is_ascii()))
        else {
            return explain_last(&mut self.pending, text);
        };
        let outcome = match mark {
            "ℹ" if line.starts_with('ℹ') => {
                if self.totals.line(rest) {
                    self.pending.end(std::mem::take(&mut self.totals).counts().unwrap_or_default());
                    self.run.absorb(take(&mut self.pending));
                    self.in_recap = false;
                }
                return;
            }
            "▶" => return self.outline.enter(indent(line), rest),
            "✖" if rest == "failing tests:" => return self.in_recap = true,
            "✖" if !self.in_recap => Outcome::Failed,
            "✔" => Outcome::Passed,
            "﹣" | "⚠" => Outcome::Skipped,
            _ => return,
        };
        let (name, note) = rest.rfind(") # ").map_or((rest, ""), |at| rest.split_at(at + 1));
        let name = without_duration(name);
        if self.outline.leave(indent(line)).as_deref() != Some(name) {
            let outcome = if note.is_empty() { outcome } else { Outcome::Skipped };
            self.pending.push(TestResult::test(self.outline.path_to(name), name, outcome));
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        self.run.number_repeats();
        vec![take(&mut self.run)]
    }
}
