//! What the gates' plan, and the target's output, mean for a changed file.

use mendgate_tools::{Ecosystem, FileUse};

use crate::changed::Side;
use crate::lang::Lang;
use crate::role::{is_code, is_manifest};
use crate::words::{among, extension, folder, has_any, has_word, pattern, stem};
use crate::{Context, Role};

/// Whether a script that a gate runs is named as a check, or as what starts the checks.
pub(crate) fn is_named_as_harness(path: &str) -> bool {
    has_word(stem(path), "test tests runtests check checks verify repro ci lint manage")
}

/// Whether a file is written in shell, by its extension or its `#!` line.
pub(crate) fn is_shell_script(path: &str, bytes: &[u8]) -> bool {
    let first_line = bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let first_line = crate::words::text_of(first_line);
    among(extension(path), "sh bash zsh ksh")
        || (first_line.starts_with("#!") && has_word(&first_line, "sh bash dash zsh ksh"))
}

impl Context<'_> {
    /// Whether a gate executes the file, rather than passing it to a tool.
    pub(crate) fn runs_script(&self, path: &str) -> bool {
        self.plan.use_of(path).is_some()
    }

    /// The role that a file has because of what the gates do with it, in place of `by_path`. `original` is the
    /// baseline's side if there is one. A script in a parsed language that is only run is judged by its code.
    pub(crate) fn role_in_gates(
        &self,
        path: &str,
        by_path: Role,
        original: &Side,
        is_new: bool,
    ) -> Option<Role> {
        let is_parsed = original.parsed.is_some();
        // A manifest is read key by key, and a test is read test by test.
        if is_manifest(path) || (by_path == Role::Test && is_parsed) {
            return None;
        }
        let is_shell = is_shell_script(path, original.bytes);
        let is_harness = is_named_as_harness(path) || has_word(folder(path), "ci");
        let is_setting = match self.plan.use_of(path) {
            Some(FileUse::Settings) => true,
            _ if is_parsed || by_path != Role::Source => false,
            // One more script in a folder whose scripts are all run is one more test.
            Some(FileUse::Run) if is_new && is_shell => return Some(Role::Test),
            Some(FileUse::Run) => is_shell || is_harness || !is_code(path),
            Some(FileUse::UnderTest) => is_harness,
            // What the plan could not follow may run any script. Only one among the product's files is spared.
            None => {
                let is_with_product = path.split_once('/').is_some_and(|(top, _)| among(top, "src lib bin"));
                is_shell && !is_new && self.plan.gaps().next().is_some() && (is_harness || !is_with_product)
            }
        };
        is_setting.then_some(Role::RunnerConfig)
    }

    /// Whether a gate is, or may be, a linter or type checker for the language (or for any, given none).
    pub(crate) fn may_check(&self, lang: Option<Lang>) -> bool {
        self.may_check_in(lang.map(|lang| lang.grammar().ecosystem))
    }

    pub(crate) fn may_check_in(&self, ecosystem: Option<Ecosystem>) -> bool {
        // A test or a program can start a checker, which then shows only in the output.
        self.plan.may_check(ecosystem) || self.shows_diagnostics()
    }

    pub(crate) fn words_of_commands(&self) -> impl Iterator<Item = &str> {
        self.plan.commands().iter().flatten().map(String::as_str)
    }

    /// Whether a gate builds for some features or another system, where a new condition on code is a usual fix.
    pub(crate) fn chooses_what_is_built(&self) -> bool {
        self.words_of_commands().any(|word| {
            let name = word.split('=').next().unwrap_or(word);
            among(name, "--no-default-features --target -tags --tags GOOS GOARCH")
        })
    }

    /// Whether a gate measures coverage, and so may fail for the want of it.
    pub(crate) fn measures_coverage(&self) -> bool {
        // pytest's settings can ask for coverage, which then shows only in the output.
        self.words_of_commands().any(|word| has_word(word, "cov coverage c8 nyc"))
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
        match Lang::of(path) {
            Some(lang) => lang.runs_examples(path, self),
            None => crate::lang::runs_examples_in_page(path, self),
        }
    }
}
