//! `cargo test`. The recorder that it injects serves nextest too.

use std::collections::HashSet;
use std::path::Path;

use mendgate_tools::Tool;

use super::Runner;
use super::shared::panics::Panics;
use super::shared::{rust, rust_records};
use crate::inject::{Injection, reporters};
use crate::paths::{file_name, join};
use crate::records::Records;
use crate::rerun::{Checkout, command, identifiers};
use crate::run::Run;
use crate::suite::{Options, Project, Suite, quote};
use crate::text::Reader;
use crate::text::scan::{leading_number, number, take, tally};
use crate::{Counts, Kind, Lookup, Outcome, TestResult};

pub(super) struct Cargo;

impl Runner for Cargo {
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        project.has("Cargo.toml").then(|| {
            let mut suite = vec!["cargo".to_owned(), "test".to_owned()];
            suite.extend(rust::select_all(&[], project.read));
            let call = project.target.iter().find(|words| words.iter().any(|word| word == "cargo"));
            suite.extend(call.into_iter().flat_map(|words| features(words)));
            Suite {
                command: quote(&suite, false),
                fits_target: project.target_names(&["cargo"]) || project.concerns(&["rs"]),
            }
        })
    }

    fn options(&self) -> Option<Options> {
        Some(rust::options())
    }

    fn select_all(&self, suite: &[String], _paths: &[&str], read: Lookup<'_>) -> Vec<String> {
        rust::select_all(suite, read)
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        injection.add_reporters(reporters!["cargo.sh", "cargo-runner.sh"]);
        let scratch = injection.scratch;
        let runs = |tool| injection.steps.iter().any(|step| step.tool == tool);
        let may_start_cargo = runs(Some(Tool::Cargo))
            || runs(Some(Tool::Nextest))
            || (runs(None) && (injection.request.read)("Cargo.toml").is_some());
        if injection.argv.first().is_some_and(|program| program == "cargo") {
            injection.argv.splice(..1, ["sh".to_owned(), format!("{scratch}/cargo.sh")]);
        } else if may_start_cargo {
            injection.stand_in("cargo", format!("{scratch}/cargo.sh"));
        }
        if !has_own_runner(injection) {
            for name in runner_variables() {
                injection.prepend(&name, format!("sh {scratch}/cargo-runner.sh"));
            }
        }
    }

    fn narrow(&self, only: &[TestResult], injection: &mut Injection<'_>) {
        let Some(paths) = rust::test_paths(only) else { return };
        injection.tell_scripts("rust_tests", &paths.join(" "));
        if !only.iter().any(|test| test.id.contains(".rs - ")) {
            injection.tell_scripts("skip_doctests", "yes");
        }
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(Libtest::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        let cargo = rust::in_workspace("cargo test", checkout);
        if failures.iter().any(|failure| failure.kind == Kind::Build) {
            return Some(command(&cargo, []));
        }
        // A doctest's full name holds its line, so only a part of it can be given.
        let item = |failure: &TestResult| failure.id.split_once(" - ").map(|(_, item)| item.to_owned());
        let filter = |failure: &&TestResult| match item(failure) {
            Some(item) => (identifiers(&item, "::").or(identifiers(&failure.name, "::")).map(str::to_owned))
                .or_else(|| checkout.file(failure.file.as_deref()?)),
            None => {
                identifiers(failure.id.split_once("::")?.1.trim_start_matches(':'), "::").map(str::to_owned)
            }
        };
        let filters: Vec<String> = failures.iter().map(filter).collect::<Option<_>>()?;
        let options = match failures.iter().filter_map(|failure| item(failure)).count() {
            0 => "-- --exact",
            doctests if doctests == failures.len() => "--doc --",
            _ => "--",
        };
        Some(command(&format!("{cargo} {options}"), filters))
    }

    fn read_record(&self, kind: &str, name: &str, records: &mut Records<'_>) {
        if kind == "cargo" {
            rust_records::read(name, records);
        }
    }

    /// What recorded binaries printed never reached the readers: this is from rustc, rustdoc and cargo.
    fn supplement(&self, record: &mut Run, mut printed: Run) {
        printed.ends = 0;
        // A doctest can be read in no other way.
        record.is_from_text |=
            printed.results.iter().any(|test| test.kind == Kind::Test && !test.id.contains(" - "));
        record.absorb(printed);
    }

    fn compiler(&self) -> Option<Tool> {
        Some(Tool::Rustc)
    }
}

/// The words by which a cargo command turns features on, and so adds code that there is to test.
fn features(words: &[String]) -> Vec<String> {
    let chooses = |(at, word): &(usize, &String)| {
        ["--features", "-F", "--all-features"].iter().any(|flag| word.starts_with(flag))
            || (*at > 0 && matches!(words[at - 1].as_str(), "--features" | "-F"))
    };
    let own = words.iter().take_while(|word| *word != "--");
    own.enumerate().filter(chooses).map(|(_, word)| word.clone()).collect()
}

fn runner_variables() -> [String; 3] {
    let architecture = std::env::consts::ARCH.to_uppercase();
    ["UNKNOWN_LINUX_GNU", "UNKNOWN_LINUX_MUSL", "APPLE_DARWIN"]
        .map(|system| format!("CARGO_TARGET_{architecture}_{system}_RUNNER"))
}

/// Whether the project runs its test binaries through a program of its own, which ours would displace.
fn has_own_runner(injection: &Injection<'_>) -> bool {
    const MAX_CONFIG_BYTES: usize = 1 << 20;
    let Injection { request, steps, .. } = injection;
    let names = [".cargo/config.toml", ".cargo/config"];
    let folders =
        steps.iter().map(|step| step.folder.as_str()).filter(|folder| !folder.is_empty()).chain([""]);
    let inside = folders.flat_map(|folder| names.map(|name| (request.read)(&join(folder, name))));
    let above = request.cwd.ancestors().skip(1).flat_map(|folder| names.map(|name| folder.join(name)));
    let home = (request.env)("CARGO_HOME").map(|home| Path::new(&home).join("config.toml"));
    let outside = above
        .chain(home)
        .map(|path| String::from_utf8(mendgate_files::read_trusted(&path, MAX_CONFIG_BYTES).ok()?).ok());
    runner_variables().iter().any(|name| (request.env)(name).is_some())
        || inside.chain(outside).flatten().any(|text| sets_host_runner(&text))
}

/// Whether cargo's configuration has a `target.TARGET.runner` that may apply to this machine.
fn sets_host_runner(config: &str) -> bool {
    let config: toml::Table = config.parse().unwrap_or_default();
    let may_be_host = |target: &str| target.starts_with("cfg(") || target.contains(std::env::consts::ARCH);
    let mut targets = config.get("target").and_then(toml::Value::as_table).into_iter().flatten();
    targets.any(|(target, settings)| may_be_host(target) && settings.get("runner").is_some())
}

/// Reads what `cargo test` prints: the only source for doctests, and the fallback for the rest.
struct Libtest {
    run: Run,
    /// Doctests wait here to be numbered in the order of their lines.
    doctests: Run,
    /// What tells the current binary from others.
    binary: String,
    block: Option<Block>,
    /// Whether a binary failed and cargo has not said that it went on to the rest.
    may_have_stopped: bool,
}

/// From `running N tests` to `test result:`. Until its end, a result's id is the name as printed.
struct Block {
    planned: u64,
    tests: Run,
    panics: Panics,
    /// The test whose outcome will follow its own output.
    waiting: Option<String>,
    /// Whether the results are over, and the output of tests is being shown.
    in_details: bool,
    nested: u32,
}

impl Libtest {
    fn new() -> Self {
        let (run, doctests) = (Run::new(Tool::Cargo), Run::new(Tool::Cargo));
        Self { run, doctests, binary: String::new(), block: None, may_have_stopped: false }
    }

    /// Reads cargo's own lines, and says whether this was one.
    fn cargo_line(&mut self, line: &str) -> bool {
        if let Some(target) = line.strip_prefix("     Running ") {
            let (source, path) =
                target.trim_start_matches("unittests ").split_once(" (").unwrap_or(("", target));
            let name = file_name(path).rsplit_once('-').map_or("", |(name, _hash)| name);
            self.close(None);
            self.binary = format!("{name}:{source}");
        } else if line.starts_with("   Doc-tests ") {
            self.close(None);
        } else if line.starts_with("error: test failed, to rerun")
            || line.starts_with("error: doctest failed, to rerun")
        {
            self.close(None);
            self.may_have_stopped = true;
        } else if line
            .strip_prefix("error: ")
            .and_then(leading_number)
            .is_some_and(|(_, rest)| rest.starts_with("target"))
        {
            self.may_have_stopped = false;
        } else {
            return false;
        }
        true
    }

    fn close(&mut self, counts: Option<Counts>) {
        let Some(mut block) = self.block.take() else { return };
        if let Some(name) = block.waiting.take().filter(|_| counts.is_none()) {
            block.tests.push(TestResult::test(name, "", Outcome::Failed));
        }
        let named: HashSet<&str> = block.tests.results.iter().map(|test| test.id.as_str()).collect();
        self.run.cut_short |=
            block.tests.cut_short || counts.is_none() || named.len() as u64 != block.planned;
        self.run.names_passes |= block.tests.names_passes;
        for test in block.tests.results {
            let printed = test.id;
            let doctest = doctest(&printed, test.outcome);
            let is_doctest = doctest.is_some();
            let mut result = doctest.unwrap_or_else(|| {
                let name = printed.rsplit("::").next().unwrap_or_default();
                TestResult::test(format!("{}::{printed}", self.binary), name, test.outcome)
            });
            let own_line = result.line;
            block.panics.explain(&printed, &mut result);
            if is_doctest {
                self.doctests.push(TestResult { line: own_line, ..result });
            } else {
                self.run.push(result);
            }
        }
        if let Some(counts) = counts {
            self.run.end(counts);
        }
    }
}

impl Block {
    fn line(&mut self, line: &str) {
        self.panics.line(line);
        if line == "failures:" || line == "successes:" {
            self.in_details = true;
        } else if !self.in_details {
            let (name, word) = match line.strip_prefix("test ").and_then(|rest| rest.split_once(" ...")) {
                Some((name, word)) => (Some(name), word.trim_start()),
                // The terse format names only failures.
                None => line.strip_suffix(" --- FAILED").map_or((None, line), |name| (Some(name), "FAILED")),
            };
            if let Some(name) = name {
                self.tests.names_passes |= line.starts_with("test ");
                let mode = [" - should panic", " - compile fail", " - compile"]
                    .iter()
                    .find_map(|mode| name.strip_suffix(mode));
                self.waiting = Some(mode.unwrap_or(name).trim_end().to_owned());
            }
            let outcome = match word.split([',', ' ']).next() {
                Some("ok") if word == "ok" || word.starts_with("ok <") => Outcome::Passed,
                Some("ignored") => Outcome::Skipped,
                Some("FAILED") => Outcome::Failed,
                _ => return,
            };
            if let Some(name) = self.waiting.take() {
                self.tests.push(TestResult::test(name, "", outcome));
            }
        }
    }
}

/// Reads `src/lib.rs - item (line 3)`. The id leaves out the line, which any edit above it would change.
fn doctest(printed: &str, outcome: Outcome) -> Option<TestResult> {
    let (id, line) = printed.strip_suffix(')')?.rsplit_once("(line ")?;
    let (file, item) = id.split_once(" - ")?;
    let item = item.trim_end();
    let id = format!("{file} - {}", if item.is_empty() { "(crate)" } else { item });
    let name = item.rsplit("::").next().filter(|name| !name.is_empty()).unwrap_or(file);
    Some(TestResult {
        line: u32::try_from(number(line)?).ok(),
        ..TestResult::test(id, name, outcome).in_file(file)
    })
}

impl Reader for Libtest {
    fn line(&mut self, line: &str) {
        let planned = line
            .strip_prefix("running ")
            .and_then(leading_number)
            .filter(|(_, rest)| matches!(*rest, "test" | "tests"));
        let counts = line.strip_prefix("test result: ").and_then(tally);
        let is_quoted = self.block.as_ref().is_some_and(|block| block.in_details);
        if !is_quoted && self.cargo_line(line) {
            return;
        }
        match (&mut self.block, planned, counts) {
            (None, Some((planned, _)), _) => {
                let (tests, panics) = (Run::new(Tool::Cargo), Panics::default());
                self.block =
                    Some(Block { planned, tests, panics, waiting: None, in_details: false, nested: 0 });
            }
            (None, None, Some(counts)) => {
                self.run.cut_short = true;
                self.run.end(counts);
            }
            (Some(block), Some(_), _) => block.nested += 1,
            (Some(block), None, Some(_)) if block.nested > 0 => block.nested -= 1,
            (Some(_), None, Some(_)) => self.close(counts),
            (Some(block), None, None) if block.nested == 0 => block.line(line),
            _ => {}
        }
    }

    fn is_open(&self) -> bool {
        self.block.is_some()
    }

    fn finish(&mut self) -> Vec<Run> {
        self.close(None);
        self.run.cut_short |= self.may_have_stopped;
        self.run.ends = self.run.ends.min(1);
        self.doctests.results.sort_by_key(|test| test.line);
        self.doctests.number_repeats();
        self.doctests.results.iter_mut().filter(|test| !test.failed()).for_each(|test| test.line = None);
        vec![take(&mut self.run), take(&mut self.doctests)]
    }
}
