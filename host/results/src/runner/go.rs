//! `go test`.

use std::collections::HashMap;

use mendgate_tools::{Step, Tool};
use serde::Deserialize;

use super::Runner;
use crate::inject::{Injection, fit_in_arguments, is_plain_name, reporters};
use crate::output::Lines;
use crate::paths::join;
use crate::records::{Records, UNFINISHED};
use crate::rerun::{Checkout, command, each_once, identifiers, is_plain_path};
use crate::run::Run;
use crate::suite::{Options, Project, Suite, above, has_word};
use crate::text::Reader;
use crate::text::scan::{place, take};
use crate::{Counts, Kind, Lookup, Outcome, TestResult};

const MAX_PENDING: usize = 200_000;
const MAX_PACKAGES: usize = 256;
const MAX_DECLARED: usize = 100_000;
/// Starts each line that the testing package itself prints.
const MARK: char = '\x16';

pub(super) struct Go;

impl Runner for Go {
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        let fits_target = project.target_words().any(|word| word == "go") || project.concerns(&["go"]);
        project.has("go.mod").then(|| Suite { command: "go test ./...".to_owned(), fits_target })
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "-run -skip -bench -benchtime -fuzz -fuzztime -fuzzminimizetime -list",
            narrowing: "-failfast",
            valued: "-C -asmflags -blockprofile -blockprofilerate -buildmode -compiler -count -covermode -coverpkg \
                     -coverprofile -cpu -cpuprofile -exec -gccgoflags -gcflags -installsuffix -ldflags -memprofile \
                     -memprofilerate -mod -modfile -mutexprofile -mutexprofilefraction -o -outputdir -overlay -p \
                     -parallel -pgo -pkgdir -shuffle -tags -timeout -toolexec -trace -vet",
            ..Options::default()
        })
    }

    fn select_all(&self, suite: &[String], _paths: &[&str], read: Lookup<'_>) -> Vec<String> {
        let module = above().find(|folder| read(&join(folder, "go.mod")).is_some());
        let module = module.filter(|folder| !folder.is_empty() && !has_word(suite, &["-C"]));
        vec![format!("{}/...", module.as_deref().unwrap_or("."))]
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        injection.add_reporters(reporters!["go.sh", "go-exec.sh"]);
        let Injection { request, steps, scratch, .. } = *injection;
        let is_module = || above().any(|folder| (request.read)(&join(&folder, "go.mod")).is_some());
        let may_find_on_path = |step: &Step| match step.tool {
            Some(tool) => tool == Tool::Go && step.program == "go",
            None => is_module(),
        };
        if steps.iter().any(may_find_on_path) {
            injection.stand_in("go", format!("{scratch}/go.sh"));
        } else if !injection.scripts_mention("GOFLAGS") {
            // This reaches a go that is started by its path. A script that uses the variable would hand these
            // flags to `go build`, which refuses them.
            injection.prepend("GOFLAGS", format!("-count=1 '-exec=sh {scratch}/go-exec.sh'"));
        }
    }

    fn narrow(&self, only: &[TestResult], injection: &mut Injection<'_>) {
        let own = only.iter().filter(|test| test.file.as_ref().is_none_or(|file| file.ends_with(".go")));
        let top_level = own.filter_map(|test| test.id.split_once("::")?.1.split('/').next());
        let names: Vec<&str> = top_level.filter(|name| is_plain_name(name)).collect();
        if fit_in_arguments(&names) {
            injection.tell_scripts("go_tests", &names.join("|"));
        }
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        checkout.needs("go.mod");
        let manifest = (checkout.project.read)("go.mod").unwrap_or_default();
        let module =
            manifest.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next());
        let mut folders = Vec::new();
        for failure in failures {
            let package = failure.id.split("::").next()?;
            let folder = module.and_then(|module| folder_of(package, module.trim_matches('"')));
            // go would take any other import path for a dependency, and run the tests of that.
            folders.push(folder.unwrap_or_else(|| {
                if !package.is_empty() {
                    checkout.absent.get_or_insert_with(|| package.to_owned());
                }
                "./...".to_owned()
            }));
        }
        if failures.iter().any(|failure| failure.kind == Kind::Build) {
            return Some(command("go test", folders));
        }
        let names = failures.iter().map(|failure| identifiers(&failure.name, "/").map(str::to_owned));
        let names = each_once(names.collect::<Option<Vec<_>>>()?);
        Some(command(&format!("go test -run ^({})$", names.join("|")), folders))
    }

    fn read_record(&self, kind: &str, name: &str, records: &mut Records<'_>) {
        if kind == "go" {
            read_package(name, records);
        }
    }

    /// A package that does not build has no binary to record.
    fn supplement(&self, record: &mut Run, printed: Run) {
        record.add_build_errors(printed);
    }
}

/// The folder of a package of `module`, as go is given it.
fn folder_of(package: &str, module: &str) -> Option<String> {
    match package.strip_prefix(module)? {
        "" => Some(".".to_owned()),
        below => below.strip_prefix('/').filter(|path| is_plain_path(path)).map(|path| format!("./{path}")),
    }
}

/// Reads what `go-exec.sh` records of one package's test binary.
fn read_package(name: &str, records: &mut Records<'_>) {
    let Records { folder, root, output: kept, runs, .. } = records;
    let (mut place, mut fails_fast, mut exit_code) = (String::new(), false, None);
    let mut files: HashMap<String, String> = HashMap::new();
    folder.lines(name, |line| match line.split_once(":func ") {
        Some((file, test)) if files.len() < MAX_DECLARED && line.len() < 1000 => {
            drop(files.insert(test.to_owned(), file.to_owned()))
        }
        _ => match line.split_once(' ') {
            Some(("folder", path)) => place = root.relative("", path),
            Some(("flags", flags)) => fails_fast = flags.contains("-test.failfast"),
            Some(("exit", code)) => exit_code = code.parse::<i32>().ok(),
            _ => {}
        },
    });

    let (mut package, mut unshown, mut ended) = (Package::new(), Lines::default(), false);
    folder.lines(&format!("{name}.log"), |line| {
        // A test's output that lacks a line end runs into the next mark.
        let (output, own) = line.split_once(MARK).map_or((line, None), |(output, own)| (output, Some(own)));
        package.output(output);
        match own {
            Some("PASS" | "FAIL") => ended = true,
            Some(own) => drop(package.status(own)),
            None => {}
        }
        if exit_code.is_none() {
            unshown.feed(format!("{line}\n").as_bytes(), &mut |line| kept.line(line));
        }
    });

    let crash = package.crash.clone();
    let mut tests = package.finish(&place, UNFINISHED);
    for test in &mut tests.results {
        let top = test.id.get(place.len() + 2..).and_then(|path| path.split('/').next()).unwrap_or_default();
        let declared = files.get(top);
        test.line = test.line.filter(|_| test.file.as_ref() == declared);
        test.file = declared.map(|file| root.relative(&place, file));
    }
    let failed = tests.has_failures();
    tests.cut_short |= !ended || exit_code.is_none() || (fails_fast && failed);
    if exit_code.is_some_and(|code| code != 0) && !failed {
        tests.cut_short = true;
        tests.push(TestResult::build(
            &place,
            if crash.is_empty() { "the test binary failed outside any test" } else { &crash },
        ));
    }
    let run = runs.of(Tool::Go);
    run.absorb(tests);
    run.ends = 1;
}

/// The tests of one package. Until its end, a result's id is the test's path.
struct Package {
    run: Run,
    /// Each test's place among the results, and whether it is still running.
    known: HashMap<String, (usize, bool)>,
    /// The test that output belongs to.
    current: Option<usize>,
    crash: String,
    counts: Counts,
}

impl Package {
    fn new() -> Self {
        let (known, crash, counts) = Default::default();
        Self { run: Run::new(Tool::Go), known, current: None, crash, counts }
    }

    /// Reads a line such as `=== RUN   TestA` or `--- PASS: TestA (0.00s)`, and says whether it was one.
    fn status(&mut self, line: &str) -> bool {
        let line = line.trim_start();
        let mut words = line
            .strip_prefix("=== ")
            .or_else(|| line.strip_prefix("--- "))
            .unwrap_or_default()
            .split_whitespace();
        let (Some(verb), path) = (words.next(), words.next().unwrap_or_default()) else { return false };
        let outcome = match verb {
            "PASS:" => Some(Outcome::Passed),
            "SKIP:" => Some(Outcome::Skipped),
            "FAIL:" => Some(Outcome::Failed),
            "RUN" | "CONT" | "NAME" | "PAUSE" => None,
            _ => return false,
        };
        self.run.names_passes |= verb == "RUN";
        if !self.known.contains_key(path) && !path.is_empty() {
            let name = path.split('/').next().unwrap_or(path);
            // Failed until shown otherwise, so that it can take a message.
            if self.known.len() < MAX_PENDING
                && self.run.push(TestResult::test(path, name, Outcome::Failed)).is_some()
            {
                self.known.insert(path.to_owned(), (self.run.results.len() - 1, true));
            } else {
                self.run.cut_short = true;
            }
        }
        self.current = self.known.get(path).map(|(index, _)| *index);
        if let Some(outcome) = outcome {
            self.counts.add(outcome, 1);
            if let Some((index, is_running)) = self.known.get_mut(path) {
                let test = &mut self.run.results[*index];
                test.outcome = if std::mem::take(is_running) { outcome } else { test.outcome.max(outcome) };
            }
        }
        true
    }

    /// Reads a line that a test or the runtime printed.
    fn output(&mut self, line: &str) {
        let test = self.current.and_then(|index| self.run.results.get_mut(index));
        if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            line[..line.floor_char_boundary(500)].clone_into(&mut self.crash);
            test.into_iter().for_each(|test| test.say(line));
        } else if let Some(test) = test.filter(|test| test.message.is_empty())
            && let Some((at, message)) =
                line.trim_start_matches(|c: char| c == ' ' || c.is_control()).split_once(": ")
            && let Some((file, line)) =
                place(at).filter(|(file, _)| file.ends_with(".go") && file.len() < 256)
        {
            test.file = Some(file.to_owned());
            test.line = Some(line);
            test.say(message);
        }
    }

    /// A test that is still running has failed, for the reason given.
    fn finish(mut self, package: &str, unfinished: &str) -> Run {
        for (index, _) in self.known.values().filter(|(_, is_running)| *is_running) {
            self.run.cut_short = true;
            self.run.results[*index].say(if self.crash.is_empty() { unfinished } else { &self.crash });
        }
        for test in &mut self.run.results {
            test.id = format!("{package}::{}", test.id);
            if !test.failed() {
                test.line = None;
                test.message = String::new();
            }
        }
        self.run.counts = (self.counts.total() > 0).then_some(self.counts);
        self.run
    }
}

/// A line of `go test -json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct JsonLine {
    #[serde(default)]
    package: String,
    output: String,
}

/// Reads what `go test` prints.
struct TextReader {
    run: Run,
    /// The packages that have not ended. Plain text has one at a time, whose name comes last.
    open: HashMap<String, Package>,
    /// The package whose compile errors are being printed, and the first error of each.
    compiling: String,
    errors: HashMap<String, TestResult>,
    /// Whether any package had tests that ran, or that seemed to.
    ran_tests: bool,
}

impl TextReader {
    fn new() -> Self {
        Self {
            run: Run::new(Tool::Go),
            open: HashMap::new(),
            compiling: String::new(),
            errors: HashMap::new(),
            ran_tests: false,
        }
    }

    fn text(&mut self, stream: &str, line: &str) {
        if let Some(rest) =
            ["ok  \t", "FAIL\t", "?   \t"].iter().find_map(|verdict| line.strip_prefix(verdict))
        {
            self.end_package(stream, rest, line.starts_with("FAIL"));
        } else if let Some(package) = line.strip_prefix("# ") {
            package
                .split(' ')
                .next()
                .unwrap_or_default()
                .trim_end_matches("_test")
                .clone_into(&mut self.compiling);
        } else if let Some(package) = self.open.get_mut(stream) {
            if !package.status(line) {
                package.output(line);
            }
        } else if line.starts_with("=== RUN ") || line.starts_with("--- ") {
            let mut package = Package::new();
            if package.status(line) && self.open.len() < MAX_PACKAGES {
                self.open.insert(stream.to_owned(), package);
            }
        } else if !self.compiling.is_empty()
            && let package = std::mem::take(&mut self.compiling)
            && let Some((at, message)) = line.split_once(": ")
            && let Some((file, line)) = place(at).filter(|_| self.errors.len() < MAX_PACKAGES)
        {
            let error = TestResult { line: Some(line), ..TestResult::build(&package, message).in_file(file) };
            self.errors.entry(package).or_insert(error);
        }
    }

    fn end_package(&mut self, stream: &str, rest: &str, failed: bool) {
        let name = rest.split(['\t', ' ']).next().unwrap_or_default();
        let package = self.open.remove(stream).unwrap_or_else(Package::new);
        self.run.cut_short |= failed && !package.crash.is_empty();
        let tests = package.finish(name, "");
        if rest.ends_with("[build failed]") || rest.ends_with("[setup failed]") {
            let error = self
                .errors
                .remove(name)
                .unwrap_or_else(|| TestResult::build(name, "the package did not build"));
            self.run.push(error);
        } else if rest.contains("\t(cached)") {
            // go printed an earlier result again, so these tests did not run now.
            self.run.cut_short = true;
            self.ran_tests = true;
        } else {
            self.ran_tests |= !rest.ends_with("[no test files]") && !rest.ends_with("[no tests to run]");
            self.run.cut_short |= failed && !tests.has_failures();
        }
        self.run.absorb(tests);
        self.run.ends = 1;
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        if !line.starts_with("{\"Time\":") && !line.starts_with("{\"ImportPath\":") {
            self.text("", line);
        } else if let Ok(JsonLine { package, output }) = serde_json::from_str(line) {
            self.text(&package, output.trim_end());
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        for (name, package) in self.open.drain() {
            self.run.cut_short = true;
            self.run.absorb(package.finish(&name, ""));
        }
        self.run.names_passes |= self.run.ends > 0 && !self.ran_tests;
        vec![take(&mut self.run)]
    }
}
