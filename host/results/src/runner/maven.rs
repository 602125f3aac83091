//! Maven, with Surefire and Failsafe.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;

use mendgate_tools::Tool;

use super::Runner;
use super::shared::java::{self, BuildTool};
use crate::inject::{Injection, reporters};
use crate::paths::{Root, file_name, join};
use crate::records::UNFINISHED;
use crate::run::Run;
use crate::suite::{Options, Project, Suite, above, has_word};
use crate::text::Reader;
use crate::text::scan::{number, take};
use crate::{Counts, Kind, Lookup, Outcome, TestResult, junit};

const MAVEN: BuildTool = BuildTool { tool: Tool::Maven, program: "mvn", files: &["pom.xml"] };
/// The phases that include `test`.
const TEST_PHASES: &[&str] = &["test", "package", "integration-test", "verify", "install"];
const MAX_LIST_BYTES: u64 = 16 << 20;

pub(super) struct Maven;

impl Runner for Maven {
    fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        MAVEN.detect(project)
    }

    fn options(&self) -> Option<Options> {
        Some(Options {
            respell: Some(respell),
            selecting: "-Dsurefire.skipAfterFailureCount",
            narrowing: "-am --also-make -amd --also-make-dependents -N --non-recursive -ff --fail-fast \
                        -DskipTests -DskipITs -Dmaven.test.skip",
            valued: "-f -s --settings -gs --global-settings -t --toolchains -gt --global-toolchains \
                     -P --activate-profiles -T --threads -b --builder -l --log-file --color",
            ..Options::default()
        })
    }

    /// `goals` are the target's.
    fn select_all(&self, suite: &[String], goals: &[&str], read: Lookup<'_>) -> Vec<String> {
        let poms = above().skip(1).map(|folder| join(&folder, "pom.xml"));
        let top = poms.take_while(|pom| read(pom).is_some_and(|text| text.contains("<module>"))).last();
        let top = top.filter(|_| !has_word(suite, &["-f"]));
        let goals = if goals.iter().any(|goal| TEST_PHASES.contains(goal)) { goals } else { &["test"] };
        let top = top.into_iter().flat_map(|pom| ["-f".to_owned(), pom]);
        top.chain(goals.iter().map(|goal| (*goal).to_owned())).collect()
    }

    fn inject(&self, injection: &mut Injection<'_>) {
        if MAVEN.start_through("maven.sh", injection) {
            injection.add_reporters(reporters!["maven.sh"]);
            injection.tell_scripts("maven_tests", "");
        }
    }

    fn narrow(&self, only: &[TestResult], injection: &mut Injection<'_>) {
        // `-Dtest` would have Surefire run Failsafe's tests, without what the build sets up for them.
        if !only.iter().any(|test| test.id.contains("failsafe::")) {
            injection.tell_scripts("maven_tests", &java::classes(only).join(","));
        }
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(TextReader::new()))
    }

    fn read_written(&self, written: &[(String, PathBuf)], root: &Root) -> Option<Run> {
        let reports = written.iter().filter(|(path, _)| ReportFolder::of(path).is_some());
        let mut sources = None;
        let mut run = junit::read_reports(Tool::Maven, reports, |path, run, log| {
            let sources = sources.get_or_insert_with(|| test_sources(written, root));
            let Some(folder) = ReportFolder::of(path) else { return };
            run.results.iter_mut().for_each(|test| folder.identify(test, sources, log));
        })?;
        run.ends = 1;
        Some(run)
    }

    fn supplement(&self, record: &mut Run, printed: Run) {
        record.ends = record.ends.max(printed.ends);
        java::supplement(record, printed);
    }
}

/// Drops what selects tests or modules, and leads `-f` to the POM that has the named one among its modules.
fn respell(words: &[String], read: Lookup<'_>) -> Vec<String> {
    let options = [("-D", "--define"), ("-pl", "--projects"), ("-rf", "--resume-from"), ("-f", "--file")];
    java::rewrite_options(words, &options, |option, value| match option {
        "-D" => java::unless_selecting(option, value),
        "-f" => {
            let poms = java::upwards(value).map(|folder| join(folder, "pom.xml"));
            let top = poms.filter(|pom| read(pom).is_some_and(|text| text.contains("<module>"))).last();
            vec![option.to_owned(), top.unwrap_or_else(|| value.to_owned())]
        }
        _ => Vec::new(),
    })
}

/// A folder such as `core/target/surefire-reports`.
struct ReportFolder<'a> {
    module: &'a str,
    is_failsafe: bool,
}

impl<'a> ReportFolder<'a> {
    fn of(report: &'a str) -> Option<Self> {
        let mut parts = report.rsplitn(4, '/').skip(1);
        let is_failsafe = match parts.next()? {
            "surefire-reports" => false,
            "failsafe-reports" => true,
            _ => return None,
        };
        Some(Self { module: parts.nth(1).unwrap_or_default(), is_failsafe })
    }

    /// Gives a test from a report in this folder its id, name and place. `log` has the report's stack traces.
    fn identify(&self, test: &mut TestResult, sources: &Sources, log: &str) {
        // The report's id is `suite::class::name`, or `class::name` where the two are the same.
        let mut parts = test.id.splitn(3, "::");
        let (Some(suite), Some(second)) = (parts.next(), parts.next()) else { return };
        let (class, title) = parts.next().map_or((suite, second), |title| (second, title));
        let is_set_up = test.failed() && (title.is_empty() || title == class);
        let plugin = if self.is_failsafe { "failsafe" } else { "" };
        let id = [self.module, plugin, class, if is_set_up { "" } else { title }];
        let id = id.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("::");

        let file = self.source_of(java::top_level(class), sources);
        let name = if is_set_up { class } else { title.split(['(', '[', '{']).next().unwrap_or(title) };
        if test.failed() {
            let frame = format!("{class}.{name}({}:", file_name(&file));
            test.line = log.split_once(&frame).and_then(|(_, rest)| rest.split(')').next()?.parse().ok());
        }
        test.name = name.to_owned();
        test.kind = if is_set_up { Kind::Build } else { test.kind };
        test.file = Some(file);
        test.id = id;
    }

    fn source_of(&self, class: &str, sources: &Sources) -> String {
        let ending = format!("{}.java", class.replace('.', "/"));
        let namesakes = sources.get(file_name(&ending)).into_iter().flatten();
        let mut fitting = namesakes.filter(|file| file.starts_with(self.module) && file.ends_with(&ending));
        let usual = join(self.module, &format!("src/test/java/{ending}"));
        if fitting.clone().any(|file| *file == usual) {
            usual
        } else {
            fitting.next().cloned().unwrap_or(usual)
        }
    }
}

/// The paths of the tests' sources, by their file names.
type Sources = BTreeMap<String, Vec<String>>;

/// The compiler plugin lists what it compiled, which shows where a project keeps its tests.
fn test_sources(written: &[(String, PathBuf)], root: &Root) -> Sources {
    let is_list = |path: &str| path.contains("/testCompile/") && path.ends_with("/inputFiles.lst");
    let (mut text, mut sources) = (String::new(), Sources::new());
    for (_, list) in written.iter().filter(|(path, _)| is_list(path)) {
        let room = MAX_LIST_BYTES.saturating_sub(text.len() as u64);
        // A list that cannot be read leaves its tests in the usual place.
        let _ = mendgate_files::open_regular(list).and_then(|file| file.take(room).read_to_string(&mut text));
        text.push('\n');
    }
    for file in text.lines().filter(|line| !line.is_empty()) {
        sources.entry(file_name(file).to_owned()).or_default().push(root.relative("", file));
    }
    sources
}

/// Reads what Maven prints: totals, compile errors, and whether the build came to its end.
struct TextReader {
    run: Run,
    /// Whether the next line names a class that was running when its JVM ended.
    names_crashed: bool,
    has_stopped: bool,
}

impl TextReader {
    fn new() -> Self {
        Self { run: Run::new(Tool::Maven), names_crashed: false, has_stopped: false }
    }
}

impl Reader for TextReader {
    fn line(&mut self, line: &str) {
        let Some((level, text)) = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")) else {
            // Only the first line of a message has its level.
            self.has_stopped |= self.run.counts.is_some() && is_about_a_lost_fork(line);
            return;
        };
        if !matches!(level, "INFO" | "WARNING" | "ERROR") {
            return;
        }
        if std::mem::replace(&mut self.names_crashed, text == "Crashed tests:") {
            self.run.push(TestResult::build(text, UNFINISHED));
        } else if let Some(counts) = totals(text) {
            *self.run.counts.get_or_insert_default() += counts;
        } else if matches!(text, "BUILD SUCCESS" | "BUILD FAILURE") {
            self.run.ends += 1;
            self.has_stopped |= text == "BUILD FAILURE";
        } else if level == "ERROR" {
            // A goal that fails ends its module's build, and those of the modules that depend on it.
            self.has_stopped |= text.starts_with("Failed to execute goal") || is_about_a_lost_fork(text);
            java::read_compile_error(text, &mut self.run);
        }
    }

    fn finish(&mut self) -> Vec<Run> {
        let mut run = take(&mut self.run);
        // A build that ran no tests and compiled is judged by its exit code.
        if run.counts.is_none() && run.results.is_empty() && !self.has_stopped {
            return Vec::new();
        }
        run.cut_short |= self.has_stopped;
        vec![run]
    }
}

fn is_about_a_lost_fork(text: &str) -> bool {
    [
        "The forked VM terminated without",
        "There was a timeout or other error in the fork",
        "There was a timeout in the fork",
        "There was an error in the forked process",
    ]
    .iter()
    .any(|words| text.contains(words))
}

/// Reads a module's `Tests run: 7, Failures: 3, Errors: 1, Skipped: 1`. A class's line goes on with its time.
fn totals(text: &str) -> Option<Counts> {
    if !text.starts_with("Tests run: ") {
        return None;
    }
    let (mut counts, mut all) = (Counts::default(), 0);
    for part in text.split(", ") {
        let (what, count) = part.split_once(": ")?;
        match what {
            "Tests run" => all = number(count)?,
            "Failures" | "Errors" | "Flakes" => counts.add(Outcome::Failed, number(count)?),
            "Skipped" => counts.add(Outcome::Skipped, number(count)?),
            _ => return None,
        }
    }
    counts.passed = all.saturating_sub(counts.total());
    Some(counts)
}
