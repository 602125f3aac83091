//! What Maven and Gradle have in common: their wrappers, javac's errors, and the classes that a run is narrowed to.

use std::collections::BTreeSet;

use mendgate_tools::{Tool, is_assignment, shell_text};

use crate::TestResult;
use crate::inject::{Injection, fit_in_arguments};
use crate::paths::file_name;
use crate::run::Run;
use crate::suite::{Project, Suite};
use crate::text::scan::place;

/// The endings of the sources that these tools build.
const ENDINGS: &[&str] = &["java", "kt", "groovy", "scala"];

/// A build tool's program, which a project may also have as a script of its own, named with a `w`.
pub(crate) struct BuildTool {
    pub tool: Tool,
    pub program: &'static str,
    /// Any of these marks a project that the tool builds.
    pub files: &'static [&'static str],
}

impl BuildTool {
    pub fn detect(&self, project: &Project<'_>) -> Option<Suite> {
        self.files.iter().find(|file| project.has(file))?;
        let wrapper = format!("./{}w", self.program);
        let program = if project.has(&wrapper[2..]) { &wrapper } else { self.program };
        let fits_target = project.target_names(&[self.program, "java"]) || project.concerns(ENDINGS);
        Some(Suite { command: format!("{program} test"), fits_target })
    }

    /// Has the reporter `script` start the tool, and says whether the command may start it at all.
    /// The script's first argument is the program.
    pub fn start_through(&self, script: &str, injection: &mut Injection<'_>) -> bool {
        let runs = |tool| injection.steps.iter().any(|step| step.tool == tool);
        let is_built_by_it = || self.files.iter().any(|file| (injection.request.read)(file).is_some());
        if !(runs(Some(self.tool)) || runs(None) && is_built_by_it()) {
            return false;
        }
        let script = format!("{}/{script}", injection.scratch);
        let is_program = |word: &str| {
            file_name(word).strip_prefix(self.program).is_some_and(|rest| matches!(rest, "" | "w"))
        };
        let is_shell = shell_text(&injection.argv).is_some();
        match injection.argv.as_mut_slice() {
            [program, ..] if is_program(program) => {
                injection.argv.splice(..0, ["sh".to_owned(), script]);
                return true;
            }
            // `PATH` cannot stand in for a program that is named by its path.
            [.., text] if is_shell => {
                *text = before_programs(text, &format!("sh {script} "), |word| {
                    word.contains('/') && is_program(word)
                });
            }
            _ => {}
        }
        injection.stand_in(self.program, format!("{script} {}", self.program));
        true
    }
}

/// `words`, with each of these options and its value, however they were written, replaced by what `rewrite` gives.
/// An option is its short name and its long one, and `rewrite` gets the short one.
pub(crate) fn rewrite_options(
    words: &[String],
    options: &[(&str, &str)],
    rewrite: impl Fn(&str, &str) -> Vec<String>,
) -> Vec<String> {
    let (mut rewritten, mut rest) = (Vec::new(), words.iter());
    while let Some(word) = rest.next() {
        // These switches of Maven's start like its `-f`.
        let is_switch = matches!(word.as_str(), "-fae" | "-ff" | "-fn");
        let found = options.iter().filter(|_| !is_switch).find_map(|(short, long)| {
            let after_long =
                word.strip_prefix(long).filter(|value| value.is_empty() || value.starts_with('='));
            Some((*short, after_long.or(word.strip_prefix(short))?.trim_start_matches('=')))
        });
        match found {
            Some((name, "")) => rewritten.extend(rewrite(name, rest.next().map_or("", String::as_str))),
            Some((name, value)) => rewritten.extend(rewrite(name, value)),
            None => rewritten.push(word.clone()),
        }
    }
    rewritten
}

/// The option that sets a property, unless the property's name suggests that it selects tests.
pub(crate) fn unless_selecting(option: &str, property: &str) -> Vec<String> {
    let key = property.split('=').next().unwrap_or_default().to_ascii_lowercase();
    let last = key.rsplit('.').next().unwrap_or_default();
    let selects = matches!(last, "test" | "tests" | "groups" | "tags" | "features" | "suitexmlfiles")
        || last.starts_with("include")
        || key.contains("filter");
    Vec::from_iter((!selects).then(|| format!("{option}{property}")))
}

/// `folder` and those above it in the working folder, nearest first.
pub(crate) fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::path::Path::new(folder).ancestors().filter_map(|folder| folder.to_str())
}

/// Shell text with `added` before each program that `is_wanted`.
fn before_programs(text: &str, added: &str, is_wanted: impl Fn(&str) -> bool) -> String {
    let mut changed = String::new();
    for command in text.split_inclusive([';', '&', '|', '(', '\n']) {
        let mut has_program = false;
        for word in command.split_inclusive(' ') {
            if !has_program && !word.trim().is_empty() && !is_assignment(word) {
                has_program = true;
                changed += if is_wanted(word.trim()) { added } else { "" };
            }
            changed += word;
        }
    }
    changed
}

/// The classes of those of `only` that are Java's, with the top-level class around each. Empty if all must run.
pub(crate) fn classes(only: &[TestResult]) -> Vec<&str> {
    let is_own = |test: &&TestResult| {
        test.file
            .as_ref()
            .and_then(|file| file.rsplit_once('.'))
            .is_none_or(|(_, end)| ENDINGS.contains(&end))
    };
    let is_class = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
    let named: Option<Vec<&str>> =
        only.iter().filter(is_own).map(|test| class_of(test).filter(is_class)).collect();
    let named = named.into_iter().flatten().flat_map(|class| [top_level(class), class]);
    let classes = Vec::from_iter(named.collect::<BTreeSet<_>>());
    if fit_in_arguments(&classes) { classes } else { Vec::new() }
}

/// The class in an id of the form `module::class::method`.
fn class_of(test: &TestResult) -> Option<&str> {
    let (path, _) = test.id.split_once(&format!("::{}", test.name))?;
    path.rsplit("::").next()
}

pub(crate) fn top_level(class: &str) -> &str {
    class.split('$').next().unwrap_or(class)
}

/// Reads one of javac's errors, as it prints them or as Maven does. Each file's first error stands for the file.
pub(crate) fn read_compile_error(line: &str, run: &mut Run) {
    let by_javac = || {
        let (at, message) = line.split_once(": error: ")?;
        place(at).map(|(file, line)| (file, line, message))
    };
    let by_maven = || {
        let (file, rest) = line.split_once(":[")?;
        let (position, message) = rest.split_once("] ")?;
        Some((file, position.split(',').next()?.parse().ok()?, message.trim_start_matches("error: ")))
    };
    let Some((file, line, message)) = by_javac().or_else(by_maven) else { return };
    let is_new = || !run.results.iter().any(|error| error.file.as_deref() == Some(file));
    // javac stops at 100 errors, so more files than that are not its own.
    if file.ends_with(".java") && !file.starts_with(' ') && run.results.len() < 100 && is_new() {
        let error = TestResult::build(file_name(file), message).in_file(file);
        run.push(TestResult { line: Some(line), ..error });
    }
}

/// Adds what only the text shows to a run's record.
pub(crate) fn supplement(record: &mut Run, printed: Run) {
    record.cut_short |= printed.cut_short;
    record.add_build_errors(printed);
}
