//! `deno test`.

use std::collections::HashMap;

use mendgate_tools::{GatePlan, Step, Tool};

use super::Runner;
use super::shared::runtimes;
use crate::inject::Injection;
use crate::records::UNFINISHED;
use crate::run::Run;
use crate::suite::{Options, Project, Suite};
use crate::text::Reader;
use crate::text::scan::{Outline, indent, leading_number, place, take, tally};
use crate::{Outcome, Request, TestResult};

const SETTINGS_FILES: &[&str] = &["deno.json", "deno.jsonc"];
const FAIL_FAST: &str = "--fail-fast";
/// The id of an error that keeps every test from running, since deno loads and checks all modules first.
const MODULES: &str = "deno test";

pub(super) struct Deno;

impl Runner for Deno {
    /// A package for Node may have a `deno.json` too, in order to be published.
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        let has_script = runtimes::has_test_script(project);
        if !runtimes::is_used(project, "deno", if has_script { &[] } else { SETTINGS_FILES }) {
            return None;
        }
        // The file may have comments, and its key `test` holds settings.
        let has_task = SETTINGS_FILES.iter().filter_map(|file| (project.read)(file)).any(|text| {
            let compact: String = text.split_whitespace().collect();
            ["\"", "{\"command\"", "{\"description\"", "{\"dependencies\""]
                .iter()
                .any(|start| compact.contains(&format!("\"test\":{start}")))
        });
        let arguments =
            if has_task { "task test" } else { runtimes::has_test_files(project).then_some("test -A")? };
        Some(runtimes::suite(project, "deno", arguments))
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "--filter",
            narrowing: FAIL_FAST,
            valued: "-c --config --import-map --preload --require --cert --conditions --ext --location --lock \
                     --seed --reporter --junit-path --minimum-dependency-age -L --log-level",
            ..Options::default()
        })
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        runtimes::inject(injection, Tool::Deno, "deno");
        // What it prints does not show that it left later files out, so any red run may have.
        if injection.steps.iter().any(|step| step.tool == Some(Tool::Deno) || step.program == "deno")
            && may_fail_fast(injection.request)
        {
            injection.add_reporters(&[("broke-off", "")]);
        }
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader { all: Run::new(Tool::Deno), listing: Listing::new(), module_error: None }))
    }

    /// `deno check` and `deno run` print a module's errors in the same words.
    fn assign_printed(&self, runs: &mut Vec<Run>, steps: &[Step]) {
        let is_run = steps.iter().any(|step| step.tool == Some(Tool::Deno));
        runs.retain(|run| {
            run.tool != Tool::Deno || is_run || run.results.iter().any(|test| test.id != MODULES)
        });
        runtimes::identify(runs, steps, Tool::Deno);
    }
}

/// The tasks of a `deno.jsonc` are not followed, so any of them may be the one that runs.
fn may_fail_fast(request: &Request<'_>) -> bool {
    let plan = GatePlan::new(&[request.argv.to_vec()], "", &[], request.read);
    let tasks = plan.runs("deno task").then(|| (request.read)("deno.jsonc")).flatten();
    plan.commands().iter().flatten().chain(&tasks).any(|text| text.contains(FAIL_FAST))
}

struct TextReader {
    all: Run,
    listing: Listing,
    /// An error about a module, whose place is still to come.
    module_error: Option<String>,
}

/// What one run has printed so far.
struct Listing {
    run: Run,
    /// Empty until the run is seen.
    file: String,
    /// The tests and steps that have begun.
    outline: Outline,
    running: Option<String>,
    /// How many frames around a test's own output are open.
    frames: usize,
    /// How many tests were announced and have no result yet.
    due: u64,
    passes: u64,
    /// The index of each failure, by its id.
    failures: HashMap<String, usize>,
    /// After the results: the failure that is being explained.
    explained: Option<usize>,
    in_errors: bool,
}

impl Listing {
    fn new() -> Self {
        Self {
            run: runtimes::begin(Tool::Deno),
            file: String::new(),
            outline: Outline::default(),
            running: None,
            frames: 0,
            due: 0,
            passes: 0,
            failures: HashMap::new(),
            explained: None,
            in_errors: false,
        }
    }

    /// Says whether the line is a test's own output, or a part of the frame around that.
    fn is_quoted(&mut self, line: &str) -> bool {
        let was_inside = self.frames > 0;
        if line.starts_with("------- ") && line.ends_with("output -------") {
            self.frames += 1;
        } else if line.ends_with("output end -----") {
            self.frames = self.frames.saturating_sub(1);
        }
        was_inside || self.frames > 0
    }

    fn line(&mut self, line: &str) {
        if self.in_errors {
            self.explanation(line);
        } else if let Some((count, rest)) = line.strip_prefix("running ").and_then(leading_number)
            && let Some(file) = rest.strip_prefix("tests from ").or_else(|| rest.strip_prefix("test from "))
        {
            self.file = file_of(file);
            self.due = self.due.saturating_add(count);
        } else if let Some(file) =
            line.strip_prefix("Uncaught error from ").and_then(|rest| rest.strip_suffix(" FAILED"))
        {
            self.file = file_of(file);
            self.push(TestResult::build(&self.file, ""));
        } else if let Some((title, outcome)) = result(line) {
            self.test(indent(line), title, outcome);
        } else if let Some(title) = line.trim_start().strip_suffix(" ...").filter(|_| !self.file.is_empty()) {
            self.outline.enter(indent(line), title);
            self.running =
                self.running.take().filter(|_| indent(line) > 0).or_else(|| Some(title.to_owned()));
        } else {
            self.in_errors = !self.file.is_empty() && matches!(line.trim_start(), "ERRORS" | "FAILURES");
        }
    }

    /// With `--parallel`, each line has the file and the titles of the steps around.
    fn test(&mut self, depth: usize, title: &str, outcome: Outcome) {
        let in_parallel =
            title.split_once(" => ").filter(|(file, _)| file.starts_with("./") || file.starts_with("../"));
        if let Some((file, _)) = in_parallel {
            self.file = file_of(file);
        }
        if self.file.is_empty() {
            return;
        }
        let title = in_parallel.map_or(title, |(_, title)| title);
        if depth == 0 && !(in_parallel.is_some() && title.contains(" ... ")) {
            self.running = None;
            self.due = self.due.saturating_sub(1);
            self.passes += u64::from(outcome == Outcome::Passed);
        }
        self.outline.leave(depth);
        let name = title.rsplit(" ... ").next().unwrap_or(title);
        self.push(TestResult::test(id(&self.file, &self.outline.path_to(title)), name, outcome));
    }

    fn push(&mut self, result: TestResult) {
        let index = self.run.results.len();
        if let Some(failure) = self.run.push(result.in_file(&self.file)).filter(|result| result.failed()) {
            self.failures.insert(failure.id.clone(), index);
        }
    }

    fn explanation(&mut self, line: &str) {
        if let Some(file) = line.strip_suffix(" (uncaught error)") {
            self.explained = self.failures.get(&file_of(file)).copied();
        } else if let Some((title, (file, _))) =
            line.rsplit_once(" => ").and_then(|(title, at)| Some((title, place(at)?)))
        {
            self.explained = self.failures.get(&id(&file_of(file), title)).copied();
        } else if let Some(failure) = self.explained.and_then(|index| self.run.results.get_mut(index)) {
            let own = frame(line)
                .filter(|(path, _)| failure.file.as_ref().is_some_and(|file| path.ends_with(file)));
            failure.line = failure.line.or(own.map(|(_, line)| line));
            if let Some(message) = line.strip_prefix("error: ").filter(|_| failure.message.is_empty()) {
                failure.say(message);
            }
        }
    }
}

/// A doc test's module is named for its file and its lines: `./a.ts$3-7.ts`.
fn file_of(module: &str) -> String {
    let is_lines = |rest: &str| rest.split_once('-').is_some_and(|(first, _)| first.parse::<u32>().is_ok());
    let file =
        module.rsplit_once(['$', '#']).filter(|(_, rest)| is_lines(rest)).map_or(module, |(file, _)| file);
    file.trim_start_matches("./").to_owned()
}

fn id(file: &str, title: &str) -> String {
    let title = if title.starts_with("file:///") { "doc test" } else { title };
    format!("{file}::{}", title.replace(" ... ", " > "))
}

/// `TITLE ... ok (3ms)`.
fn result(line: &str) -> Option<(&str, Outcome)> {
    let (title, end) = line.strip_suffix(')')?.trim_start().rsplit_once(" ... ")?;
    match end.split_once(" (")?.0 {
        "ok" => Some((title, Outcome::Passed)),
        "ignored" => Some((title, Outcome::Skipped)),
        "FAILED" | "cancelled" | "INCOMPLETE" => Some((title, Outcome::Failed)),
        _ => None,
    }
}

/// The absolute path and the line in `at file:///a.ts:1:7`.
fn frame(line: &str) -> Option<(&str, u32)> {
    place(line.trim_start().strip_prefix("at ")?.split_once("file://")?.1.trim_end_matches(')'))
}

impl TextReader {
    fn close(&mut self) {
        let Listing { mut run, file, running, due, .. } =
            std::mem::replace(&mut self.listing, Listing::new());
        if let Some(title) = running {
            run.push(
                TestResult::test(id(&file, &title), title, Outcome::Failed).in_file(&file).saying(UNFINISHED),
            );
        }
        run.cut_short |= due > 0 || run.ends == 0;
        if !file.is_empty() {
            self.all.absorb(run);
        }
    }

    fn module_error(&mut self, line: &str) {
        let text = line.strip_prefix("error: ").unwrap_or(line);
        let starts = ["SyntaxError: ", "Module not found ", "The module's source code could not be parsed"];
        let is_type_error = text.starts_with("TS") && text.contains(" [ERROR]: ");
        if is_type_error || (text != line && starts.iter().any(|start| text.starts_with(start))) {
            self.module_error = Some(text.to_owned());
        } else if let Some((file, line)) = frame(line)
            && let Some(message) = self.module_error.take()
        {
            self.all
                .push(TestResult { line: Some(line), ..TestResult::build(MODULES, &message).in_file(file) });
            (self.all.cut_short, self.all.names_passes) = (true, true);
        }
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        if self.listing.is_quoted(line) {
            return;
        }
        let summary = line.strip_prefix("ok | ").or_else(|| line.strip_prefix("FAILED | "));
        if let Some(counts) = summary.filter(|_| self.is_open()).and_then(tally) {
            runtimes::end(&mut self.listing.run, self.listing.passes, counts);
            return self.close();
        }
        if !self.is_open() {
            self.module_error(line);
        }
        self.listing.line(line);
    }

    fn is_open(&self) -> bool {
        !self.listing.file.is_empty()
    }

    fn finish(&mut self) -> Vec<Run> {
        self.close();
        runtimes::number_tests(&mut self.all);
        vec![take(&mut self.all)]
    }
}
