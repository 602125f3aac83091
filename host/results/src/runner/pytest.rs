//! pytest.

use mendgate_tools::Tool;

use super::Runner;
use super::shared::python;
use crate::inject::{Injection, reporters};
use crate::paths::join;
use crate::rerun::{Checkout, command, each_once, identifiers};
use crate::run::Run;
use crate::suite::{Options, Project, Suite, above, has_word};
use crate::text::Reader;
use crate::text::scan::{heading, leading_number, take, tally};
use crate::{Counts, Lookup, Outcome, TestResult};

/// A command that named more would be too long to read, so it names their files.
const MAX_NAMED_TESTS: usize = 20;

pub(super) struct Pytest;

impl Runner for Pytest {
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        let has_own_file = ["pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"]
            .iter()
            .any(|name| project.has(name));
        let is_mentioned = |name: &&str| (project.read)(name).is_some_and(|text| text.contains("pytest"));
        let is_configured =
            has_own_file || ["pyproject.toml", "setup.cfg", "tox.ini"].iter().any(is_mentioned);
        let has_tests = || {
            !project.has("manage.py") && python::test_files(project).is_some_and(|files| files.need_pytest)
        };
        (is_configured || has_tests()).then(|| python::suite(project, "-m pytest"))
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            selecting: "-k -m --maxfail --deselect",
            narrowing: "-x --exitfirst --lf --last-failed --sw --stepwise --pyargs",
            valued: "-c -p -o -n -W -r --rootdir --confcutdir --import-mode --tb --color --timeout --dist \
                     --ignore --ignore-glob --cov --cov-report --cov-config --junitxml --junit-xml \
                     --durations --basetemp --ds --asyncio-mode --capture --config-file --override-ini \
                     --pythonwarnings --doctest-glob --log-file --log-disable --html --junit-prefix --rsyncdir",
            takes_only_paths: true,
            switches: "xvqsl",
            ..Options::default()
        })
    }

    fn select_all(&self, suite: &[String], paths: &[&str], read: Lookup<'_>) -> Vec<String> {
        if has_word(suite, &["-c", "--rootdir"]) { Vec::new() } else { pytest_folders(paths, read) }
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        python::inject(injection, Tool::Pytest, reporters!["mendgate_pytest.py"]);
    }

    fn has_recorder(&self) -> bool {
        true
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn rerun(&self, failures: &[&TestResult], checkout: &mut Checkout<'_>) -> Option<Vec<String>> {
        let node = |failure: &&TestResult| {
            let file = checkout.test_file(failure.file.as_deref()?).filter(|file| file.ends_with(".py"))?;
            // A table's ids may hold anything, and often differ between machines, so all of its rows are run.
            let path = failure.id.split_once("::").and_then(|(_, path)| path.split('[').next());
            let is_here = |path: &&str| path.split("::").all(|name| checkout.may_define(&file, name));
            Some(match path.and_then(|path| identifiers(path, "::")).filter(is_here) {
                Some(path) => format!("{file}::{path}"),
                None => file,
            })
        };
        let mut nodes = each_once(failures.iter().map(node).collect::<Option<Vec<_>>>()?);
        if nodes.len() > MAX_NAMED_TESTS {
            nodes.iter_mut().for_each(|node| node.truncate(node.find("::").unwrap_or(node.len())));
        }
        Some(command(&python::suite(&checkout.project, "-m pytest").command, nodes))
    }
}

/// pytest takes its settings from above its arguments, and with no argument runs only `testpaths`.
fn pytest_folders(paths: &[&str], read: Lookup<'_>) -> Vec<String> {
    let project = above().find_map(|folder| Some((pytest_settings(&folder, read)?, folder)));
    if let Some((settings, root)) = project.filter(|(_, root)| !root.is_empty()) {
        let listed: Vec<String> = test_paths(&settings).iter().map(|path| join(&root, path)).collect();
        return if listed.is_empty() { vec![root] } else { listed };
    }
    let Some(path) = paths.first().and_then(|path| path.split("::").next()) else { return Vec::new() };
    let path = join("", path);
    let folder = match path.ends_with(".py") {
        true => path.rsplit_once('/').map_or(".", |(folder, _)| folder),
        false => &path,
    };
    let Some(settings) = pytest_settings("", read) else {
        let mut holders = std::iter::successors(Some(folder), |below| Some(below.rsplit_once('/')?.0));
        let project = holders.find(|at| !matches!(*at, "" | ".") && pytest_settings(at, read).is_some());
        return Vec::from_iter(project.map(str::to_owned));
    };
    let mut listed = test_paths(&settings);
    let covers = |listed: &String| listed == "." || std::path::Path::new(&path).starts_with(listed);
    if listed.is_empty() || listed.iter().any(covers) || folder.is_empty() {
        return Vec::new();
    }
    // A file in the top folder is named alone: naming that folder would run all that `testpaths` leaves out.
    listed.push(if folder == "." { path.clone() } else { folder.to_owned() });
    listed
}

/// The text of the file in `folder` from which pytest takes its settings.
fn pytest_settings(folder: &str, read: Lookup<'_>) -> Option<String> {
    let files = [
        ("pytest.toml", ""),
        ("pytest.ini", ""),
        ("pyproject.toml", "[tool.pytest"),
        ("tox.ini", "[pytest]"),
        ("setup.cfg", "[tool:pytest]"),
    ];
    files.iter().find_map(|(name, section)| read(&join(folder, name)).filter(|text| text.contains(section)))
}

/// The value of `testpaths`, in INI or TOML.
fn test_paths(settings: &str) -> Vec<String> {
    let mut lines = settings.lines().skip_while(|line| !line.trim_start().starts_with("testpaths"));
    let first = lines.next().and_then(|line| line.split_once('=')).map(|(_, value)| value);
    let more = lines.take_while(|line| line.starts_with([' ', '\t', '"', '\'']) && !line.contains('='));
    let code = first.into_iter().chain(more).filter_map(|line| line.split(['#', ';']).next());
    let words = code.flat_map(|line| line.split([' ', '\t', ',', '[', ']', '"', '\'']));
    words.filter(|word| !word.is_empty()).map(|word| word.trim_start_matches("./").to_owned()).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Outside,
    Progress,
    Details,
    Summary,
}

/// Reads pytest's terminal report.
struct TextReader {
    run: Run,
    part: Part,
    /// Whether the session began with a heading. If so it ends with one; a quiet session has neither.
    has_heading: bool,
    /// How many sessions that tests started are open.
    nested: u32,
    /// The test whose outcome will follow its own output, under `-v -s`.
    waiting: Option<String>,
    /// Totals seen among the details. They stand unless more of the report follows, as it does after a quotation.
    tentative: Option<Counts>,
}

impl TextReader {
    fn new() -> Self {
        Self {
            run: Run::new(Tool::Pytest),
            part: Part::Outside,
            has_heading: false,
            nested: 0,
            waiting: None,
            tentative: None,
        }
    }

    fn add(&mut self, id: &str, outcome: Outcome, message: &str) {
        let result = match id.split_once("::") {
            Some((file, rest)) => {
                let name = rest.split('[').next().and_then(|path| path.rsplit("::").next()).unwrap_or(rest);
                TestResult::test(id, name, outcome).in_file(file).saying(message)
            }
            None if outcome == Outcome::Failed => TestResult::build(id, message).in_file(id),
            None => return,
        };
        self.run.push(result);
    }

    fn progress(&mut self, line: &str) {
        // xdist puts the outcome first: `[gw0] [ 50%] PASSED id`.
        let own = line
            .strip_prefix("[gw")
            .and_then(|rest| rest.split_once("%] ").or_else(|| rest.split_once("] ")));
        let found = if let Some((_, rest)) = own {
            rest.split_once(' ').and_then(|(word, id)| Some((id.to_owned(), outcome(word)?)))
        } else if line.split(' ').next().is_some_and(|first| first.contains("::")) {
            let (id, rest) = split_id(line);
            self.waiting = Some(id.to_owned());
            // Output of the test may come between the id and the outcome.
            status(rest).and_then(|outcome| Some((self.waiting.take()?, outcome)))
        } else {
            status(line).and_then(|outcome| Some((self.waiting.take()?, outcome)))
        };
        if let Some((id, outcome)) = found {
            self.run.names_passes = true;
            self.add(&id, outcome, "");
        }
    }

    fn end(&mut self, counts: Counts) {
        self.run.end(counts);
        self.part = Part::Outside;
        self.has_heading = false;
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        let title = heading(line, '=');
        if title == Some("test session starts") {
            if let Some(counts) = self.tentative.take().filter(|_| self.nested == 0) {
                self.end(counts);
            }
            match self.part {
                Part::Outside => {
                    self.part = Part::Progress;
                    self.has_heading = true;
                }
                _ => self.nested += 1,
            }
        } else if let Some(counts) =
            totals(title.unwrap_or(line), title.is_some() || self.part != Part::Outside)
        {
            match self.part {
                _ if title.is_none() && (self.has_heading || self.nested > 0) => {}
                _ if self.nested > 0 => self.nested -= 1,
                Part::Details => self.tentative = Some(counts),
                _ => self.end(counts),
            }
        } else if self.nested > 0 {
        } else if matches!(title, Some("FAILURES" | "ERRORS")) {
            self.part = Part::Details;
        } else if title == Some("short test summary info") {
            self.part = Part::Summary;
            self.tentative = None;
        } else if self.part == Part::Outside {
        } else if heading(line, '!').is_some() {
            self.run.cut_short = true;
        } else if self.part == Part::Progress {
            self.progress(line);
        } else if self.part == Part::Summary
            && let Some((word, rest)) = line.split_once(' ')
            && let Some(outcome) = outcome(word).filter(|_| !rest.starts_with('['))
        {
            let (id, rest) = split_id(rest);
            self.add(id, outcome, rest.trim_start_matches(['-', ' ']));
        }
    }

    fn is_open(&self) -> bool {
        self.part != Part::Outside && self.tentative.is_none()
    }

    fn finish(&mut self) -> Vec<Run> {
        if let Some(counts) = self.tentative.take() {
            self.end(counts);
        }
        self.run.cut_short |= self.part != Part::Outside;
        vec![take(&mut self.run)]
    }
}

fn outcome(word: &str) -> Option<Outcome> {
    match word {
        "PASSED" => Some(Outcome::Passed),
        "FAILED" | "ERROR" => Some(Outcome::Failed),
        "SKIPPED" | "XFAIL" | "XPASS" => Some(Outcome::Skipped),
        _ => None,
    }
}

/// The outcome in `PASSED [ 50%]` or `SKIPPED (why)`.
fn status(text: &str) -> Option<Outcome> {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    outcome(word).filter(|_| rest.is_empty() || rest.trim_start().starts_with(['[', '(']))
}

/// Splits off a node id, whose parameters may hold spaces and brackets.
fn split_id(text: &str) -> (&str, &str) {
    let mut depth = 0_usize;
    let end = text.find(|c| {
        depth = if c == '[' { depth + 1 } else { depth.saturating_sub(usize::from(c == ']')) };
        c == ' ' && depth == 0
    });
    end.map_or((text, ""), |end| (&text[..end], &text[end + 1..]))
}

/// The counts in `1 failed, 2 passed in 0.05s`.
fn totals(text: &str, is_expected: bool) -> Option<Counts> {
    if leading_number(text).is_none() && !text.starts_with("no tests ran") {
        return None;
    }
    let (counts, time) = text.rsplit_once(" in ")?;
    let seconds = time.split(' ').next()?;
    seconds.strip_suffix('s').or(time.ends_with(" seconds").then_some(seconds))?.parse::<f64>().ok()?;
    let is_exact = counts
        .split(", ")
        .all(|part| leading_number(part).is_some_and(|(_, words)| words.split(' ').count() <= 2));
    if counts == "no tests ran" {
        Some(Counts::default())
    } else {
        tally(counts).filter(|_| is_expected || is_exact)
    }
}
