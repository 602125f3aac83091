//! unittest, and Django's `manage.py test`.

use mendgate_tools::Tool;

use super::Runner;
use super::shared::python;
use crate::inject::{Injection, reporters};
use crate::paths::join;
use crate::rerun::{Checkout, command, each_once, identifiers};
use crate::run::Run;
use crate::suite::{Options, Project, Suite, has_word};
use crate::text::Reader;
use crate::text::scan::{explain_last, leading_number, number, take};
use crate::{Counts, Kind, Lookup, Outcome, TestResult};

pub(super) struct Unittest;

impl Runner for Unittest {
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        if project.has("manage.py") {
            return Some(python::suite(project, "manage.py test"));
        }
        let folder = python::test_files(project).filter(|files| !files.need_pytest)?.folder;
        Some(if folder.is_empty() || project.has(&join(folder, "__init__.py")) {
            python::suite(project, "-m unittest")
        } else {
            python::suite(project, &format!("-m unittest discover -s {folder}"))
        })
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "-k --tag",
            narrowing: "-f --failfast",
            valued: "-s -t --start-directory --top-level-directory --settings --pythonpath --parallel \
                     --exclude-tag --verbosity --testrunner --durations --shuffle --configuration",
            subcommands: "discover",
            file_patterns: "-p --pattern",
            switches: "fvqcb",
            ..Options::default()
        })
    }

    fn select_all(&self, suite: &[String], paths: &[&str], read: Lookup<'_>) -> Vec<String> {
        if has_word(suite, &["discover"]) {
            return paths.iter().map(|path| (*path).to_owned()).collect();
        }
        let top = paths.first().and_then(|path| path.trim_end_matches(".py").split_once(['.', '/']));
        // Discovery does not enter a folder that is no package.
        let is_missed = |folder: &&str| {
            has_word(suite, &["unittest"])
                && folder.starts_with("test")
                && read(&format!("{folder}.py")).or(read(&format!("{folder}/__init__.py"))).is_none()
        };
        match top.map(|(folder, _)| folder).filter(is_missed) {
            Some(folder) if suite.last().is_some_and(|word| word == "unittest") => {
                ["discover", "-s", folder].map(str::to_owned).into()
            }
            Some(folder) => vec![format!("{folder}/test*.py")],
            None => Vec::new(),
        }
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        python::inject(injection, Tool::Unittest, reporters!["mendgate_unittest.py"]);
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        let found: Vec<_> =
            failures.iter().map(|failure| locate(failure, checkout)).collect::<Option<_>>()?;
        let folder = found.first()?.0;
        if found.iter().any(|(other, _)| *other != folder) {
            return None;
        }
        let names = found.into_iter().map(|(_, name)| name.to_owned());
        let python = |arguments: &str| python::suite(&checkout.project, arguments).command;
        Some(match folder {
            "" if checkout.project.has("manage.py") => command(&python("manage.py test"), names),
            "" => command(&python("-m unittest"), names),
            _ => {
                let patterns: String = each_once(names).iter().map(|name| format!(" -k {name}")).collect();
                command(&python(&format!("-m unittest discover -s {folder}{patterns}")), [])
            }
        })
    }
}

/// The folder in which discovery found a failure's module, and the dotted name that selects the failure.
///
/// unittest imports and calls whatever a name leads to. So the module must be a test file of the project, and the
/// rest of the name must be a class and its test.
fn locate<'a>(failure: &'a TestResult, checkout: &mut Checkout<'_>) -> Option<(&'static str, &'a str)> {
    let id = identifiers(&failure.id, ".")?;
    let parent = |name: &'a str| name.rsplit_once('.').map(|(parent, _)| parent);
    let module = match failure.name.as_str() {
        _ if failure.kind == Kind::Build => id,
        "setUpModule" | "tearDownModule" => parent(id)?,
        _ => parent(parent(id)?)?,
    };
    let file = format!("{}.py", module.replace('.', "/"));
    let holds_it = |folder: &&str| checkout.project.has(&join(folder, &file));
    let folder = ["", "tests", "test"].into_iter().find(holds_it).unwrap_or_default();
    let file = checkout.test_file(&join(folder, &file))?;
    let mut names = id[module.len()..].split('.').skip(1);
    let is_here = names.next().is_none_or(|class| checkout.may_have_class(&file, class))
        && names.all(|name| checkout.may_define(&file, name));
    Some((folder, if failure.name.starts_with("test") && is_here { id } else { module }))
}

/// Reads the report of unittest's text runner.
struct TextReader {
    run: Run,
    /// The test whose outcome has not been printed yet.
    waiting: Option<TestResult>,
    /// Whether the `...` that comes before its outcome was printed. Other tools also print `word (a.b)` and `FAIL`.
    after_dots: bool,
    after_rule: bool,
    in_traceback: bool,
    /// The number in `Ran N tests`, until the verdict follows.
    ran: Option<u64>,
}

impl TextReader {
    fn new() -> Self {
        Self {
            run: Run::new(Tool::Unittest),
            waiting: None,
            after_dots: false,
            after_rule: false,
            in_traceback: false,
            ran: None,
        }
    }

    /// Reads `OK (skipped=2)` or `FAILED (failures=1, errors=1)`.
    fn verdict(&mut self, ran: u64, line: &str) {
        let mut counts = Counts::default();
        let details = line.split_once('(').map_or("", |(_, details)| details.trim_end_matches(')'));
        for (label, count) in details.split(", ").filter_map(|part| part.split_once('=')) {
            let is_skip = matches!(label, "skipped" | "expected failures");
            counts.add(if is_skip { Outcome::Skipped } else { Outcome::Failed }, number(count).unwrap_or(0));
        }
        counts.passed = ran.saturating_sub(counts.total());
        // The text does not show whether --failfast left tests out.
        self.run.cut_short |= counts.failed > 0;
        self.run.end(counts);
        self.ran = None;
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        let after_rule = std::mem::replace(
            &mut self.after_rule,
            line.len() == 70 && line.bytes().all(|byte| byte == b'='),
        );
        if let Some((ran, rest)) = line.strip_prefix("Ran ").and_then(leading_number) {
            self.ran = (rest.starts_with("test in ") || rest.starts_with("tests in ")).then_some(ran);
        } else if let Some(ran) = self
            .ran
            .filter(|_| ["OK", "FAILED (", "NO TESTS RAN"].iter().any(|start| line.starts_with(start)))
        {
            self.verdict(ran, line);
        } else if after_rule
            && let Some(("FAIL" | "ERROR" | "UNEXPECTED SUCCESS", rest)) = line.split_once(": ")
        {
            if let Some(test) = identify(rest) {
                self.run.push(TestResult { outcome: Outcome::Failed, ..test });
            }
        } else if line == "Traceback (most recent call last):" {
            self.in_traceback = true;
        } else if self.in_traceback && !line.starts_with(' ') {
            self.in_traceback = false;
            explain_last(&mut self.run, line);
        } else {
            if let Some(test) = identify(line) {
                (self.waiting, self.after_dots) = (Some(test), false);
            }
            self.after_dots |= self.waiting.is_some() && line.contains(" ...");
            if self.after_dots
                && let Some(outcome) = outcome(line.rsplit_once(" ... ").map_or(line, |(_, word)| word))
                && let Some(test) = self.waiting.take()
            {
                self.run.names_passes = true;
                self.run.push(TestResult {
                    outcome: if test.failed() { Outcome::Failed } else { outcome },
                    ..test
                });
            }
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        let named = Counts::of(&self.run.results).passed;
        self.run.cut_short |=
            self.run.names_passes && self.run.counts.is_none_or(|counts| counts.passed > named);
        vec![take(&mut self.run)]
    }
}

fn outcome(word: &str) -> Option<Outcome> {
    match word {
        "ok" => Some(Outcome::Passed),
        "FAIL" | "ERROR" | "unexpected success" => Some(Outcome::Failed),
        _ => (word == "expected failure" || word.starts_with("skipped ")).then_some(Outcome::Skipped),
    }
}

/// Reads `name (module.Class.name)`. Before Python 3.11 the brackets lack the name.
fn identify(text: &str) -> Option<TestResult> {
    let (name, rest) = text.split_once(' ')?;
    let (dotted, _) = rest.strip_prefix('(')?.split_once(')')?;
    if name.is_empty() || name.contains('\t') || !dotted.contains('.') || dotted.contains([' ', '/', ':']) {
        return None;
    }
    if dotted.starts_with("unittest.loader._FailedTest") {
        return Some(TestResult::build(name, ""));
    }
    let class = dotted.strip_suffix(name).and_then(|rest| rest.strip_suffix('.')).unwrap_or(dotted);
    Some(TestResult::test(format!("{class}.{name}"), name, Outcome::Passed))
}
