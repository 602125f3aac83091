//! The table of tools: how each is started, what it checks, and where its settings come from.

use Ecosystem::{C, Go, Java, JavaScript, Other, Python, Rust};
use Purpose::{Compiles, Lints, RunsTasks, RunsTests, Types};

/// The family of languages that a tool works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ecosystem {
    /// Python.
    Python,
    /// JavaScript and TypeScript.
    JavaScript,
    /// Rust.
    Rust,
    /// Go.
    Go,
    /// Java.
    Java,
    /// C and C++.
    C,
    /// Any other language, or none.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    RunsTests,
    /// Also formatters.
    Lints,
    Types,
    Compiles,
    /// Runs commands that are written in a format which is not followed.
    RunsTasks,
}

/// What is known of one tool.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub name: &'static str,
    pub purpose: Purpose,
    pub ecosystem: Ecosystem,
    /// The commands that start it, if not its name. Each is a program, then perhaps a subcommand or a flag.
    /// A final `_` stands for one more word that is not an argument, as `run` in `cargo nextest run`.
    commands: Option<&'static [&'static str]>,
    /// The flags whose value is a file of settings, beside [`SETTINGS_FLAGS`].
    pub settings_flags: &'static [&'static str],
    /// Where a task runner finds its commands.
    pub task_files: &'static [&'static str],
    /// Each subcommand that can mend what it finds (empty for none), with the flags that make it do so.
    pub fixes: &'static [(&'static str, &'static [&'static str])],
}

/// Flags that name a file of settings for any tool that has them.
pub(crate) const SETTINGS_FLAGS: &[&str] =
    &["--config", "--config-file", "--rcfile", "--env-file", "--ignore-path"];

/// Defines [`Tool`] with one variant for each row.
macro_rules! tools {
    ($($tool:ident => $row:expr,)*) => {
        /// A tool, or a format of results, that mendgate can read.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Tool {
            $(#[doc = stringify!($tool)] $tool,)*
        }

        const READ: &[(Tool, Row)] = &[$((Tool::$tool, $row),)*];
    };
}

tools! {
    Pytest => row("pytest", RunsTests, Python)
        .commands(&["pytest", "py.test"])
        .settings(&["-c", "-p", "--cov-config"]),
    Unittest => row("unittest", RunsTests, Python)
        .commands(&["unittest", "manage.py test", "django-admin test", "django test"])
        .settings(&["--testrunner"]),
    Cargo => row("cargo test", RunsTests, Rust).commands(&["cargo test", "cargo t"]),
    Nextest => row("nextest", RunsTests, Rust).commands(&["cargo nextest _"]),
    Go => row("go test", RunsTests, Go).settings(&["-exec", "-overlay"]),
    Node => row("node --test", RunsTests, JavaScript)
        .commands(&["node --test", "tsx --test"])
        .settings(&["-r", "--require", "--import", "--test-reporter", "--test-global-setup"]),
    Jest => row("jest", RunsTests, JavaScript)
        .commands(&["jest", "react-scripts test"])
        .settings(&["-c", "--setupFiles", "--setupFilesAfterEnv", "--globalSetup", "--filter"]),
    Vitest => row("vitest", RunsTests, JavaScript).settings(&["-c", "--workspace"]),
    Mocha => row("mocha", RunsTests, JavaScript)
        .commands(&["mocha", "_mocha"])
        .settings(&["-r", "--require", "--file", "--opts"]),
    Bun => row("bun test", RunsTests, JavaScript).settings(&["-c", "-r", "--preload", "--require"]),
    Deno => row("deno test", RunsTests, JavaScript).settings(&["-c", "--import-map", "--preload"]),
    Maven => row("maven", RunsTests, Java)
        .commands(&["mvn", "mvnw"])
        .settings(&["-f", "--file", "-s", "--settings"]),
    Gradle => row("gradle", RunsTests, Java)
        .commands(&["gradle", "gradlew"])
        .settings(&["-b", "--build-file", "-I", "--init-script"]),
    Ctest => row("ctest", RunsTests, C).settings(&["-S", "--script"]),
    Googletest => row("googletest", RunsTests, C).commands(&[]),
    Rspec => row("rspec", RunsTests, Other).settings(&["-O", "--options"]),
    Minitest => row("minitest", RunsTests, Other).commands(&["minitest", "rails test"]),
    Phpunit => row("phpunit", RunsTests, Other).settings(&["-c", "--configuration", "--bootstrap"]),
    Tap => row("tap", RunsTests, Other).commands(&[]),
    Junit => row("junit", RunsTests, Other).commands(&[]),
    Rustc => row("rustc", Compiles, Rust).commands(&["rustc", "cargo build", "cargo b", "cargo check", "cargo c"]),
    Clippy => row("clippy", Lints, Rust)
        .commands(&["cargo clippy"])
        .fixes(&[("", &["--fix", "--allow-dirty", "--allow-no-vcs"])]),
    Tsc => row("tsc", Types, JavaScript).commands(&["tsc", "tsgo", "vue-tsc"]).settings(&["-p", "--project", "-b", "--build"]),
    Mypy => row("mypy", Types, Python),
    Ruff => row("ruff", Lints, Python).fixes(&[("check", &["--fix"]), ("format", &[])]),
    Eslint => row("eslint", Lints, JavaScript).settings(&["-c"]).fixes(&[("", &["--fix"])]),
}

/// Tools that are judged by their exit code alone.
const UNREAD: &[Row] = &[
    row("ava", RunsTests, JavaScript),
    row("jasmine", RunsTests, JavaScript),
    row("playwright test", RunsTests, JavaScript).settings(&["-c"]),
    row("bats", RunsTests, Other),
    row("pyright", Types, Python).settings(&["-p", "--project"]),
    row("basedpyright", Types, Python).settings(&["-p", "--project"]),
    row("pyre", Types, Python),
    row("ty", Types, Python),
    row("flake8", Lints, Python).settings(&["--append-config"]),
    row("pylint", Lints, Python),
    row("pyflakes", Lints, Python),
    row("pycodestyle", Lints, Python),
    row("bandit", Lints, Python).settings(&["-c", "--configfile", "--ini", "-b", "--baseline"]),
    row("black", Lints, Python),
    row("isort", Lints, Python).settings(&["--settings-path", "--settings-file", "--sp"]),
    row("tsd", Types, JavaScript),
    row("biome", Lints, JavaScript).settings(&["--config-path"]),
    row("oxlint", Lints, JavaScript).settings(&["-c"]),
    row("xo", Lints, JavaScript),
    row("standard", Lints, JavaScript),
    row("prettier", Lints, JavaScript),
    row("tslint", Lints, JavaScript).settings(&["-c"]),
    row("rustfmt", Lints, Rust).settings(&["--config-path"]),
    row("cargo fmt", Lints, Rust).settings(&["--config-path"]).fixes(&[("", &[])]),
    row("cargo doc", Compiles, Rust),
    row("go vet", Lints, Go),
    row("golangci", Lints, Go).commands(&["golangci-lint"]).settings(&["-c"]),
    row("staticcheck", Lints, Go),
    row("revive", Lints, Go).settings(&["-config"]),
    row("gosec", Lints, Go).settings(&["-conf"]),
    row("shellcheck", Lints, Other),
    row("tox", RunsTasks, Python).settings(&["-c", "--conf"]).tasks(&[
        "tox.ini",
        "tox.toml",
        "pyproject.toml",
    ]),
    row("nox", RunsTasks, Python).settings(&["-f", "--noxfile"]).tasks(&["noxfile.py"]),
    row("hatch", RunsTasks, Python).tasks(&["hatch.toml", "pyproject.toml"]),
    row("poe", RunsTasks, Python).tasks(&["poe_tasks.toml", "pyproject.toml"]),
    row("pdm", RunsTasks, Python).commands(&["pdm run"]).tasks(&["pyproject.toml"]),
    row("invoke", RunsTasks, Python).tasks(&["tasks.py"]),
    row("pre-commit", RunsTasks, Other).settings(&["-c"]).tasks(&[".pre-commit-config.yaml"]),
    row("task", RunsTasks, Other).settings(&["-t", "--taskfile"]).tasks(&["Taskfile.yml", "Taskfile.yaml"]),
    row("rake", RunsTasks, Other).settings(&["-f", "--rakefile"]).tasks(&["Rakefile"]),
    row("deno task", RunsTasks, JavaScript).tasks(&["deno.json", "deno.jsonc"]),
    row("cargo make", RunsTasks, Rust).settings(&["--makefile"]).tasks(&["Makefile.toml"]),
    row("cargo xtask", RunsTasks, Rust).tasks(&["xtask/src/**"]),
];

const fn row(name: &'static str, purpose: Purpose, ecosystem: Ecosystem) -> Row {
    Row { name, purpose, ecosystem, commands: None, settings_flags: &[], task_files: &[], fixes: &[] }
}

impl Row {
    const fn commands(self, commands: &'static [&'static str]) -> Self {
        Self { commands: Some(commands), ..self }
    }

    const fn settings(self, settings_flags: &'static [&'static str]) -> Self {
        Self { settings_flags, ..self }
    }

    const fn tasks(self, task_files: &'static [&'static str]) -> Self {
        Self { task_files, ..self }
    }

    const fn fixes(self, fixes: &'static [(&'static str, &'static [&'static str])]) -> Self {
        Self { fixes, ..self }
    }

    pub fn started_by(&self) -> &[&'static str] {
        self.commands.unwrap_or(std::slice::from_ref(&self.name))
    }

    pub fn is_checker(&self) -> bool {
        matches!(self.purpose, Lints | Types | Compiles)
    }
}

/// Every row, with its [`Tool`] if its results can be read.
pub(crate) fn rows() -> impl Iterator<Item = (Option<Tool>, &'static Row)> {
    READ.iter().map(|(tool, row)| (Some(*tool), row)).chain(UNREAD.iter().map(|row| (None, row)))
}

fn row_named(name: &str) -> Option<&'static Row> {
    rows().map(|(_, row)| row).find(|row| row.name == name)
}

impl Tool {
    /// The name that reports use.
    pub fn name(self) -> &'static str {
        READ[self as usize].1.name
    }

    /// The tool of that name.
    pub fn named(name: &str) -> Option<Self> {
        READ.iter().find(|(_, row)| row.name == name).map(|(tool, _)| *tool)
    }

    /// Whether it gives diagnostics and runs no tests.
    pub fn is_checker(self) -> bool {
        READ[self as usize].1.is_checker()
    }
}

/// Whether a diagnostic's id, which starts with its tool's name and a colon, is a type checker's.
pub fn is_type_diagnostic(id: &str) -> bool {
    id.split_once(':').and_then(|(name, _)| row_named(name)).is_some_and(|row| row.purpose == Types)
}

/// What the linter, formatter or type checker of this name works on. `None` if it is not one.
pub fn checker_named(name: &str) -> Option<Ecosystem> {
    row_named(name).filter(|row| row.is_checker()).map(|row| row.ecosystem)
}

/// Whether this names a program that runs commands from its own settings, as tox does.
pub fn is_task_runner(name: &str) -> bool {
    row_named(name).is_some_and(|row| row.purpose == RunsTasks)
}
