//! `node --test`.

use mendgate_tools::{Step, Tool};

use super::Runner;
use super::shared::javascript;
use crate::inject::{Injection, reporters};
use crate::rerun::{Checkout, command, title_pattern};
use crate::run::Run;
use crate::suite::{Options, Project, Suite};
use crate::text::Reader;
use crate::text::scan::{Outline, explain_last, indent, number, take, without_duration};
use crate::{Counts, Lookup, Outcome, TestResult};

pub(super) struct Node;

impl Runner for Node {
    /// A package's `test` script is the suite, whichever runner it starts.
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        javascript::detect(project)
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "--test-name-pattern --test-skip-pattern --test-shard",
            narrowing: "--test-only",
            valued: "-r --require --import --loader -C --conditions --test-reporter \
                     --test-reporter-destination --test-timeout --test-concurrency --env-file \
                     --test-global-setup --test-coverage-include --test-coverage-exclude --experimental-loader",
            takes_only_paths: true,
            prefers_package_script: true,
            ..Options::default()
        })
    }

    fn gap(&self, suite: &[Step], gates: &[Step], read: Lookup<'_>) -> Option<String> {
        javascript::untested_packages(suite, gates, read)
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        javascript::inject(injection, reporters!["node-test.cjs"]);
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(Spec::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        // A file that fails outside its tests is reported under its path.
        let is_file = |failure: &&TestResult| {
            let ending = failure.id.rsplit_once('.').map_or("", |(_, ending)| ending);
            !failure.id.contains(' ') && matches!(ending, "js" | "cjs" | "mjs" | "ts" | "cts" | "mts")
        };
        if failures.iter().any(is_file) {
            let files =
                failures.iter().map(|failure| checkout.test_file(&failure.id).filter(|_| is_file(failure)));
            return Some(command("node --test", files.collect::<Option<Vec<_>>>()?));
        }
        // A subtest runs only if the test around it does.
        let outermost =
            failures.iter().map(|test| test.id.split_once(" > ").map_or(&*test.name, |(top, _)| top));
        Some(command("node --test", [format!("--test-name-pattern=^{}", title_pattern(outermost)?)]))
    }

    fn is_always_recorded(&self) -> bool {
        true
    }

    fn prints_format(&self) -> Option<Tool> {
        Some(Tool::Tap)
    }
}

/// The totals with which both the spec and the TAP reporter end.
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

/// Reads the spec reporter of `node --test`.
struct Spec {
    run: Run,
    /// Results count once node's totals follow them: other tools print the same marks.
    pending: Run,
    outline: Outline,
    totals: Totals,
    in_recap: bool,
}

impl Spec {
    fn new() -> Self {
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
