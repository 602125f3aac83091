//! `bun test`.

use mendgate_tools::{Step, Tool};

use super::Runner;
use super::shared::{javascript, runtimes};
use crate::inject::Injection;
use crate::run::Run;
use crate::suite::{Options, Project, Suite};
use crate::text::Reader;
use crate::text::scan::{leading_number, number, place, take};
use crate::{Counts, Outcome, TestResult};

/// How each result starts, without colour and with it.
const MARKS: &[(&str, &str, Outcome)] = &[
    ("(pass) ", "✓ ", Outcome::Passed),
    ("(fail) ", "✗ ", Outcome::Failed),
    ("(skip) ", "» ", Outcome::Skipped),
    ("(todo) ", "✎ ", Outcome::Skipped),
];
const MAX_ERROR_BYTES: usize = 1000;

pub(super) struct Bun;

impl Runner for Bun {
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        if !runtimes::is_used(project, "bun", &["bun.lock", "bun.lockb", "bunfig.toml"]) {
            return None;
        }
        let has_script = runtimes::has_test_script(project);
        let arguments =
            if has_script { "run test" } else { runtimes::has_test_files(project).then_some("test")? };
        Some(runtimes::suite(project, "bun", arguments))
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "-t --test-name-pattern --grep --shard --files-from",
            narrowing: "--bail --only --changed --dots --only-failures",
            valued: "-r --preload --require --timeout --rerun-each --retry --seed --coverage-reporter \
                     --coverage-dir --reporter --reporter-outfile --max-concurrency --path-ignore-patterns \
                     --env-file --cwd --conditions --tsconfig-override -d --define -l --loader --environment \
                     --globals --timings --parallel-delay --reporter-junit-suites",
            ..Options::default()
        })
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        runtimes::inject(injection, Tool::Bun, "bun");
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader { all: Run::new(Tool::Bun), open: None }))
    }

    fn assign_printed(&self, runs: &mut Vec<Run>, steps: &[Step]) {
        runtimes::identify(runs, steps, Tool::Bun);
    }
}

struct TextReader {
    all: Run,
    open: Option<Listing>,
}

/// What one run has printed so far.
struct Listing {
    run: Run,
    file: String,
    /// How many runs that tests started are printing too.
    nested: usize,
    after_blank: bool,
    /// Whether the results that follow were listed before.
    in_recap: bool,
    /// Whether the error that is being shown belongs to the file, and to none of its tests.
    in_file_error: bool,
    /// An error is shown before the result that it explains.
    error: String,
    error_line: Option<u32>,
    passes: u64,
    counts: Option<Counts>,
}

impl Listing {
    fn new() -> Self {
        Self {
            run: runtimes::begin(Tool::Bun),
            file: String::new(),
            nested: 0,
            after_blank: true,
            in_recap: false,
            in_file_error: false,
            error: String::new(),
            error_line: None,
            passes: 0,
            counts: None,
        }
    }

    fn line(&mut self, line: &str) {
        let after_blank = std::mem::replace(&mut self.after_blank, line.is_empty() || line == "::endgroup::");
        if let Some((outcome, title)) = result(line) {
            self.test(outcome, title);
        } else if let Some(file) = file_heading(line).filter(|_| after_blank) {
            file.clone_into(&mut self.file);
            self.in_recap = false;
        } else if line == "# Unhandled error between tests" {
            self.error.clear();
            self.in_file_error =
                self.run.push(TestResult::build(&self.file, "").in_file(&self.file)).is_some();
        } else if let Some((count, word)) = leading_number(line.trim_start()) {
            self.total(count, word, after_blank);
        } else {
            self.explanation(line);
        }
    }

    fn test(&mut self, outcome: Outcome, title: &str) {
        if self.in_recap {
            return;
        }
        self.passes += u64::from(outcome == Outcome::Passed);
        (self.counts, self.in_file_error) = (None, false);
        let title = without_suffix(title, " [", &["ms]", "s]"]);
        let once = without_suffix(title, " (attempt ", &[")"]);
        let (id, name) = (format!("{}::{once}", self.file), once.rsplit(" > ").next().unwrap_or(once));
        let result = match outcome {
            // A hook failed, and the tests that needed it are not listed.
            Outcome::Failed if name == "(unnamed)" => TestResult::build(&id, ""),
            _ => TestResult::test(id, name, if once == title { outcome } else { Outcome::Failed }),
        };
        let line = self.error_line.take().filter(|_| result.failed());
        self.run
            .push(TestResult { line, ..result }.in_file(&self.file).saying(&std::mem::take(&mut self.error)));
    }

    fn total(&mut self, count: u64, word: &str, after_blank: bool) {
        match word {
            "tests failed:" | "tests skipped:" | "tests todo:" => self.in_recap |= after_blank,
            "pass" => self.counts = Some(Counts { passed: count, ..Counts::default() }),
            "fail" => self.counts.iter_mut().for_each(|counts| counts.add(Outcome::Failed, count)),
            "skip" | "todo" => self.counts.iter_mut().for_each(|counts| counts.add(Outcome::Skipped, count)),
            _ => {}
        }
    }

    fn explanation(&mut self, line: &str) {
        let starts_error =
            line.split_once(": ").is_some_and(|(kind, _)| kind == "error" || kind.ends_with("Error"));
        if let Some(frame) = line.trim_start().strip_prefix("at ") {
            let own = place(frame.trim_end_matches(')')).filter(|(path, _)| path.ends_with(&self.file));
            self.error_line = self.error_line.or(own.map(|(_, line)| line));
        } else if starts_error {
            (self.error, self.error_line) = (line.to_owned(), None);
            if let Some(build) =
                self.run.results.last_mut().filter(|_| std::mem::take(&mut self.in_file_error))
            {
                build.say(&std::mem::take(&mut self.error));
            }
        } else if (1..MAX_ERROR_BYTES).contains(&self.error.len()) && self.error_line.is_none() {
            self.error.extend(["\n", line]);
        }
    }
}

/// A result may follow what a test printed with no line end. A line of source that an error quotes is none.
fn result(line: &str) -> Option<(Outcome, &str)> {
    let is_source = || leading_number(line.trim_start()).is_some_and(|(_, rest)| rest.starts_with('|'));
    let starting = MARKS.iter().find_map(|(plain, coloured, outcome)| {
        Some((*outcome, line.strip_prefix(plain).or_else(|| line.strip_prefix(coloured))?))
    });
    starting.or_else(|| {
        let mut inside =
            MARKS.iter().filter_map(|(plain, _, outcome)| Some((*outcome, line.split_once(plain)?.1)));
        inside.next().filter(|_| !is_source())
    })
}

fn file_heading(line: &str) -> Option<&str> {
    let file = line.trim_start_matches("::group::").trim_start_matches("##[group]").strip_suffix(':')?;
    javascript::ENDINGS.contains(&file.rsplit_once('.')?.1).then_some(file)
}

/// A title without a number in brackets at its end, such as ` [0.52ms]`.
fn without_suffix<'a>(title: &'a str, open: &str, closes: &[&str]) -> &'a str {
    let is_number = |text: &str| text.split('.').all(|digits| number(digits).is_some());
    let split = title.rsplit_once(open);
    let split =
        split.filter(|(_, end)| closes.iter().any(|close| end.strip_suffix(close).is_some_and(is_number)));
    split.map_or(title, |(title, _)| title)
}

impl TextReader {
    /// With `--bail`, or after an exit in mid-run, there are no totals.
    fn close(&mut self) {
        let Some(Listing { mut run, passes, counts, .. }) = self.open.take() else { return };
        match counts {
            Some(counts) => runtimes::end(&mut run, passes, counts),
            None => run.cut_short = true,
        }
        self.all.absorb(run);
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        let is_start = line.starts_with("bun test v");
        let Some(listing) = &mut self.open else {
            self.all.cut_short |= self.all.was_seen() && line.starts_with("Bailed out after ");
            self.open = is_start.then(Listing::new);
            return;
        };
        let is_end = line
            .strip_prefix("Ran ")
            .and_then(leading_number)
            .is_some_and(|(_, rest)| rest.contains(" across "));
        match listing.nested {
            _ if is_start => listing.nested += 1,
            0 if is_end => self.close(),
            0 => listing.line(line),
            _ => listing.nested -= usize::from(is_end),
        }
    }

    fn is_open(&self) -> bool {
        self.open.is_some()
    }

    fn finish(&mut self) -> Vec<Run> {
        self.open.iter_mut().for_each(|listing| listing.counts = None);
        self.close();
        runtimes::number_tests(&mut self.all);
        vec![take(&mut self.all)]
    }
}
