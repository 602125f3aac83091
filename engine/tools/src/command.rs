//! Works out which tools a command will start, as far as its text and the project's scripts tell.
//!
//! Results never come from here. The steps say which printed text to believe, and whether a red command had
//! more to do.

use crate::Lookup;
use crate::make;
use crate::paths::{file_name, join};
use crate::shell::{is_assignment, simple_commands};
use crate::tool::Tool;

const MAX_DEPTH: usize = 8;
const MAX_EXPANSIONS: usize = 2000;

/// Commands that neither check anything nor start anything that does.
const INERT: &[&str] = &[
    ":", ".", "[", "[[", "}", "cat", "cp", "done", "echo", "esac", "exit", "export", "fi", "for", "grep",
    "head", "mkdir", "mv", "printf", "rm", "set", "source", "tail", "tee", "test", "touch", "trap", "true",
    "unset",
];
/// Before a tool these decide whether it runs. After one they may be a check of their own.
const CHECKS: &[&str] = &["[", "[[", "grep", "test"];
/// Programs and keywords that run the command that follows their own options.
const LAUNCHERS: &[&str] = &[
    "{",
    "bunx",
    "c8",
    "command",
    "coverage",
    "cross-env",
    "do",
    "else",
    "env",
    "exec",
    "hatch",
    "if",
    "nice",
    "node",
    "npm",
    "npx",
    "nyc",
    "pdm",
    "pipenv",
    "pnpm",
    "poetry",
    "then",
    "time",
    "timeout",
    "uv",
    "uvx",
    "xvfb-run",
    "yarn",
];

/// One simple command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// `None` for a program that is not known, and so may start anything.
    pub tool: Option<Tool>,
    /// The first word.
    pub program: String,
    /// Whether it may hold coverage to a threshold, which a part of the tests would miss.
    pub measures_coverage: bool,
    /// Where it runs, from the working folder.
    pub folder: String,
}

/// The steps of a command, in order.
pub fn steps(argv: &[String], read: Lookup<'_>) -> Vec<Step> {
    let mut expander = Expander { read, steps: Vec::new(), expansions: 0 };
    expander.command(argv, &mut String::new(), 0);
    expander.steps
}

/// The text of `sh -c TEXT`.
pub fn shell_text(words: &[String]) -> Option<&str> {
    match words {
        [shell, flags @ .., text] if is_shell(shell) => {
            flags.last().filter(|flag| flag.starts_with('-') && flag.ends_with('c')).map(|_| text.as_str())
        }
        _ => None,
    }
}

fn is_shell(program: &str) -> bool {
    matches!(file_name(program), "sh" | "bash" | "dash" | "zsh")
}

fn is_coverage(word: &str) -> bool {
    matches!(file_name(word), "c8" | "nyc" | "coverage" | "llvm-cov") || word.starts_with("--test-coverage")
}

fn is_python(program: &str) -> bool {
    matches!(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), "python" | "pypy" | "py")
}

/// The tool that a simple command runs, and the index of the first of the tool's own arguments.
pub fn find_tool(words: &[String]) -> Option<(Tool, usize)> {
    let start = words.iter().position(|word| !is_assignment(word))?;
    let program = file_name(&words[start]);
    let end = if LAUNCHERS.contains(&program) || is_python(program) { words.len() } else { start + 1 };
    (start..end).find_map(|at| {
        let rest = &words[at + 1..];
        // The word that names a subcommand, and the index after it.
        let is_value =
            |index: usize| matches!(words[at + index].as_str(), "-C" | "-Z" | "--config" | "--color");
        let verb = (0..rest.len()).find(|&index| !rest[index].starts_with(['-', '+']) && !is_value(index));
        let (verb, after_verb) = verb.map_or(("", 0), |index| (rest[index].as_str(), at + index + 2));
        let program = file_name(&words[at]);
        let program =
            [".js", ".cjs", ".mjs"].iter().find_map(|end| program.strip_suffix(end)).unwrap_or(program);
        if at > start && matches!(words[at - 1].as_str(), "install" | "add" | "--with") {
            return None;
        }
        Some(match (program, verb) {
            ("cargo", "test" | "t") => (Tool::Cargo, after_verb),
            ("cargo", "nextest") => (Tool::Nextest, (after_verb + 1).min(words.len())),
            ("cargo", "clippy") => (Tool::Clippy, after_verb),
            ("cargo", "build" | "b" | "check" | "c") => (Tool::Rustc, after_verb),
            ("go", "test") => (Tool::Go, after_verb),
            ("manage.py" | "django-admin" | "django", "test") => (Tool::Unittest, after_verb),
            ("react-scripts", "test") => (Tool::Jest, after_verb),
            ("node" | "tsx", _) if rest.iter().any(|word| word == "--test") => (Tool::Node, at + 1),
            ("py.test", _) => (Tool::Pytest, at + 1),
            ("_mocha", _) => (Tool::Mocha, at + 1),
            ("vue-tsc", _) => (Tool::Tsc, at + 1),
            ("tap" | "junit" | "nextest" | "clippy", _) => return None,
            (name, _) => (Tool::named(name)?, at + 1),
        })
    })
}

/// The name of the package script that a simple command runs, and the arguments that follow it.
pub fn package_script(words: &[String]) -> Option<(&str, &[String])> {
    let (manager, rest) = words.split_first()?;
    let is_quiet = |word: &&String| matches!(word.as_str(), "-s" | "--silent" | "run" | "run-script");
    let (name, arguments) = rest[rest.iter().take_while(is_quiet).count()..].split_first()?;
    let mut own = arguments.iter().take_while(|word| *word != "--");
    let leaves_folder =
        own.any(|word| ["-w", "--workspace", "--prefix"].iter().any(|flag| word.starts_with(flag)));
    (matches!(file_name(manager), "npm" | "pnpm" | "yarn") && !name.starts_with('-') && !leaves_folder)
        .then(|| (if name == "t" { "test" } else { name.as_str() }, arguments))
}

/// The text of a script in a `package.json`.
pub fn script_text(manifest: &str, name: &str) -> Option<String> {
    let manifest: serde_json::Value = serde_json::from_str(manifest.trim_start_matches('\u{feff}')).ok()?;
    Some(manifest.get("scripts")?.get(name)?.as_str()?.to_owned())
}

struct Expander<'a> {
    read: Lookup<'a>,
    steps: Vec<Step>,
    expansions: usize,
}

impl Expander<'_> {
    fn script(&mut self, text: &str, folder: &str, depth: usize) {
        let mut folder = folder.to_owned();
        for words in simple_commands(text) {
            self.command(&words, &mut folder, depth + 1);
        }
    }

    fn command(&mut self, words: &[String], folder: &mut String, depth: usize) {
        let words = &words[words.iter().take_while(|word| is_assignment(word)).count()..];
        let Some(program) = words.first() else { return };
        self.expansions += 1;
        let after_a_tool = self.steps.iter().any(|step| step.tool.is_some());
        if program == "cd" {
            *folder =
                join(folder, words.get(1).filter(|to| !to.contains(['$', '`'])).map_or("", String::as_str));
        } else if !INERT.contains(&program.as_str()) || (CHECKS.contains(&program.as_str()) && after_a_tool) {
            let may_expand = depth < MAX_DEPTH && self.expansions < MAX_EXPANSIONS;
            match may_expand.then(|| self.scripts_behind(words, folder)).flatten() {
                Some((scripts, folder)) => scripts.iter().for_each(|text| self.script(text, &folder, depth)),
                None => self.steps.push(Step {
                    tool: find_tool(words).map(|(tool, _)| tool),
                    program: program.clone(),
                    measures_coverage: words.iter().any(|word| is_coverage(word)),
                    folder: folder.clone(),
                }),
            }
        }
    }

    /// The shell scripts that a command stands for, and where they run.
    fn scripts_behind(&self, words: &[String], folder: &str) -> Option<(Vec<String>, String)> {
        let read = |path: &str| (self.read)(&join(folder, path));
        let scripts = if let Some(text) = shell_text(words) {
            vec![text.to_owned()]
        } else if let Some((name, _)) = package_script(words) {
            let manifest = read("package.json")?;
            script_text(&manifest, name)?;
            ["pre", "", "post"]
                .iter()
                .filter_map(|stage| script_text(&manifest, &format!("{stage}{name}")))
                .collect()
        } else if matches!(file_name(&words[0]), "make" | "gmake") {
            return make::recipes(&words[1..], folder, self.read);
        } else if is_shell(&words[0]) {
            vec![read(words[1..].iter().find(|word| !word.starts_with('-'))?)?]
        } else if words[0].contains('/') && find_tool(words).is_none() {
            let is_script =
                |text: &String| text.lines().next().is_some_and(|first| first.split(' ').any(is_shell));
            vec![read(&words[0]).filter(is_script)?]
        } else {
            return None;
        };
        Some((scripts, folder.to_owned()))
    }
}
