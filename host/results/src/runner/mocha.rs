//! mocha.

use mendgate_tools::Tool;

use super::Runner;
use super::shared::javascript;
use crate::inject::{Injection, reporters};
use crate::paths::file_name;
use crate::rerun::{Checkout, command, title_pattern};
use crate::run::Run;
use crate::suite::Options;
use crate::text::Reader;
use crate::text::scan::{explain_last, leading_number, number, take};
use crate::{Counts, Lookup, Outcome, TestResult};

const MAX_TITLES: usize = 32;

pub(super) struct Mocha;

impl Runner for Mocha {
    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "-g --grep -f --fgrep",
            narrowing: "-b --bail -i --invert",
            valued: "-r --require -R --reporter -t --timeout -u --ui --config --extension --file \
                     -n --node-option --ignore --exclude --package -j --jobs -s --slow -O --reporter-option",
            takes_only_paths: true,
            switches: "bi",
            prefers_package_script: true,
            ..Options::default()
        })
    }

    /// mocha looks only in `./test`, and not below it.
    fn select_all(&self, _suite: &[String], paths: &[&str], _read: Lookup<'_>) -> Vec<String> {
        let relative = || paths.iter().map(|path| path.trim_start_matches("./"));
        if relative().any(|path| !path.starts_with("test/")) {
            // One pattern that matches nothing costs only a warning.
            [with_siblings(paths), vec!["test".to_owned()]].concat()
        } else if relative().any(|path| path.matches('/').count() > 1) {
            vec!["--recursive".to_owned()]
        } else {
            Vec::new()
        }
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        javascript::inject(injection, reporters!["mocha.cjs"]);
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    /// Its log names no files.
    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        // A hook's title is mocha's own and selects nothing, so its outermost suite stands for it.
        let title =
            |failure: &&TestResult| match failure.name.starts_with('"') && failure.name.contains("\" hook") {
                true => failure.id.split_once(" > ").map(|(suite, _)| suite.to_owned()),
                false => Some(failure.name.clone()),
            };
        let titles: Vec<String> = failures.iter().map(title).collect::<Option<_>>()?;
        let pattern = title_pattern(titles.iter().map(String::as_str))?;
        Some(command(&javascript::launcher(Tool::Mocha, "mocha", checkout), [format!("--grep={pattern}")]))
    }
}

/// Each path as a pattern for the files beside it that end as it does: `spec/*.spec.js`.
fn with_siblings(paths: &[&str]) -> Vec<String> {
    let pattern = |path: &&str| {
        let name = file_name(path);
        let (folder, ending) = (&path[..path.len() - name.len()], name.find('.').map(|at| &name[at..]));
        // Elsewhere, `*.js` would also run the product's own files.
        let holds_tests = folder.contains("test") || folder.contains("spec");
        match ending.filter(|ending| holds_tests || ending.matches('.').count() > 1) {
            Some(ending) if !name.starts_with('.') => format!("{folder}*{ending}"),
            _ => (*path).to_owned(),
        }
    };
    let mut patterns: Vec<String> = paths.iter().map(pattern).collect();
    patterns.sort();
    patterns.dedup();
    patterns
}

/// Reads the totals and failures with which mocha's terminal reporters end.
struct TextReader {
    run: Run,
    after_passing: bool,
    /// How many failures are yet to be listed.
    unlisted: u64,
    /// The titles so far of the failure that is being named.
    titles: Vec<String>,
}

impl TextReader {
    fn new() -> Self {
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

impl Reader for TextReader {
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
                self.unlisted = count;
                self.run.cut_short = true;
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
