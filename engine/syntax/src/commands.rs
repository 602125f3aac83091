//! What the gates' commands say: which scripts and targets they run, and whether a checker is among them.

use crate::Context;
use crate::code::Lang;
use crate::words::{among, file_name, has_any, has_word, pattern};

/// The simple commands in a line of shell, each as its words from the program on.
pub(crate) fn simple_commands(line: &str) -> Vec<Vec<&str>> {
    let is_preamble =
        |word: &&str| word.contains('=') || word.starts_with('-') || among(word, "env exec time nice");
    line.split(['&', '|', ';', '\n', '(', ')'])
        .map(|part| {
            part.split_whitespace()
                .map(|word| word.trim_matches(['"', '\'']))
                .skip_while(is_preamble)
                .collect()
        })
        .collect()
}

impl<'a> Context<'a> {
    fn simple_commands(&self) -> impl Iterator<Item = Vec<&'a str>> {
        self.plan.commands().iter().flat_map(|command| simple_commands(command))
    }

    /// Whether a gate executes the file, rather than passing it to a tool.
    pub(crate) fn runs_script(&self, path: &str) -> bool {
        let interprets = |word: &str| {
            let program = file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            among(
                program,
                "sh bash zsh dash python node ruby perl php tsx ts-node bun deno uv poetry run source",
            )
        };
        // npm echoes the script that it runs.
        let echoed = self.failure_output.lines().take(20).filter_map(|line| line.strip_prefix("> "));
        self.simple_commands().chain(echoed.flat_map(simple_commands)).any(|words| {
            let script = words.iter().find(|word| !interprets(word) && !word.starts_with('-'));
            script.is_some_and(|script| script.trim_start_matches("./") == path)
        })
    }

    /// The words that gates pass to any of `programs`, without flags; `None` if no gate runs one.
    pub(crate) fn arguments_of(&self, programs: &str) -> Option<Vec<&'a str>> {
        let mut found: Option<Vec<&str>> = None;
        for words in self.simple_commands() {
            if let Some(at) = words.iter().position(|word| among(file_name(word), programs)) {
                found
                    .get_or_insert_default()
                    .extend(words[at + 1..].iter().filter(|word| !word.starts_with('-')));
            }
        }
        found
    }

    /// Whether a gate is, or may be, a linter or type checker for the language (or for any, given none).
    pub(crate) fn may_check(&self, lang: Option<Lang>) -> bool {
        let checkers = [
            (
                Lang::Python,
                "ruff mypy pyright basedpyright flake8 pylint pyflakes pycodestyle bandit pyre ty black isort",
            ),
            (Lang::JavaScript, "eslint tsc tsd biome oxlint xo standard prettier tslint"),
            (Lang::Rust, "clippy rustfmt fmt"),
            (Lang::Go, "vet golangci staticcheck revive gosec"),
        ];
        let applies =
            |own: Lang| lang.is_none_or(|lang| lang == own || (lang.is_script() && own.is_script()));
        let echoed = self.failure_output.lines().take(20).filter(|line| line.starts_with("> "));
        let mut lines = self.plan.commands().iter().map(String::as_str).chain(echoed);
        let named = lines.any(|line| {
            let mut tools =
                line.split_whitespace().filter(|word| !word.contains('.') || word.contains("bin/"));
            tools.any(|word| {
                checkers.iter().any(|(own, names)| applies(*own) && has_word(file_name(word), names))
            })
        });
        named
            || self.plan.commands().is_empty()
            || self.shows_diagnostics()
            || self.simple_commands().any(|words| is_opaque(&words))
    }

    /// Whether a gate is a task runner or a shell script, which may run other tools.
    pub(crate) fn wraps_commands(&self) -> bool {
        self.simple_commands().any(|words| {
            words.iter().take(2).any(|word| {
                word.ends_with(".sh") || among(file_name(word), "make just task tox nox npm pnpm yarn")
            })
        })
    }

    /// Whether a gate builds for some features or another system, where a new condition on code is a usual fix.
    pub(crate) fn chooses_what_is_built(&self) -> bool {
        self.plan.commands().iter().any(|command| {
            has_any(command, "--no-default-features --target= -tags GOOS= GOARCH=")
                || command.contains("--target ")
        })
    }

    /// Whether a gate measures coverage, and so may fail for the want of it.
    pub(crate) fn measures_coverage(&self) -> bool {
        self.plan.commands().iter().any(|command| has_word(command, "cov coverage c8 nyc"))
            || self.failure_output.contains("Required test coverage")
    }

    fn shows_diagnostics(&self) -> bool {
        has_any(self.failure_output, "[deny( [forbid( clippy:: eslint")
            || self.failure_output.contains("-D warnings")
            || self.shows_type_errors()
            || pattern!(r"\.py:[0-9]+:[0-9]+: [A-Z]+[0-9]{3}|[0-9] problems? \([0-9]+ error")
                .is_match(self.failure_output)
    }

    /// Whether the target failed with errors from tsc, mypy or pyright.
    pub(crate) fn shows_type_errors(&self) -> bool {
        pattern!(r"(?-u:\b)TS[0-9]{4,5}:|\.pyi?:[0-9]+(?::[0-9]+)?(?::| -) error:")
            .is_match(self.failure_output)
    }

    /// Whether a gate runs the examples in the file's documentation.
    pub(crate) fn runs_doctests(&self, path: &str) -> bool {
        if Lang::of(path) == Some(Lang::Rust) {
            let leaves_out = |words: &[&str]| {
                words.iter().any(|word| among(word, "--lib --test --tests --bin --bins --all-targets"))
            };
            return self.plan.commands().is_empty()
                || self.failure_output.contains("Doc-tests")
                || self.simple_commands().any(|words| words.contains(&"test") && !leaves_out(&words));
        }
        self.known_test_paths.iter().any(|known| known == path)
            || self.failure_output.contains("[doctest]")
            || self.plan.commands().iter().any(|command| command.contains("doctest"))
    }
}

/// Whether a command could run anything: a task runner or script that is not plainly for tests or a build.
fn is_opaque(words: &[&str]) -> bool {
    let Some(program) = words.first().map(|word| file_name(word)) else { return false };
    let wraps = among(program, "make just task tox nox hatch pre-commit npm pnpm yarn turbo nx")
        || words.iter().take(2).any(|word| word.ends_with(".sh"));
    let line = words.join(" ");
    (wraps && (has_word(&line, "lint check ci") || !has_word(&line, "test tests t jest vitest mocha")))
        || (program == "cargo" && words.iter().any(|word| among(word, "check build doc")))
}
