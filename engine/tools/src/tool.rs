//! The tools whose results can be read.

/// A test runner, a format of test results, a compiler or a linter.
#[allow(missing_docs, reason = "each variant is the name of a tool")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Pytest,
    Unittest,
    Cargo,
    Nextest,
    Go,
    Node,
    Jest,
    Vitest,
    Mocha,
    Tap,
    Junit,
    Rustc,
    Clippy,
    Tsc,
    Mypy,
    Ruff,
    Eslint,
}

const NAMES: [(Tool, &str); 17] = [
    (Tool::Pytest, "pytest"),
    (Tool::Unittest, "unittest"),
    (Tool::Cargo, "cargo test"),
    (Tool::Nextest, "nextest"),
    (Tool::Go, "go test"),
    (Tool::Node, "node --test"),
    (Tool::Jest, "jest"),
    (Tool::Vitest, "vitest"),
    (Tool::Mocha, "mocha"),
    (Tool::Tap, "tap"),
    (Tool::Junit, "junit"),
    (Tool::Rustc, "rustc"),
    (Tool::Clippy, "clippy"),
    (Tool::Tsc, "tsc"),
    (Tool::Mypy, "mypy"),
    (Tool::Ruff, "ruff"),
    (Tool::Eslint, "eslint"),
];

impl Tool {
    /// The name that reports use.
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(tool, _)| *tool == self).map_or("", |(_, name)| name)
    }

    /// The tool of that name.
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(_, known)| *known == name).map(|(tool, _)| *tool)
    }

    /// Whether it gives diagnostics and runs no tests.
    pub fn is_checker(self) -> bool {
        matches!(self, Self::Rustc | Self::Clippy | Self::Tsc | Self::Mypy | Self::Ruff | Self::Eslint)
    }
}

/// Whether a diagnostic's id, such as `mypy:a.py:arg-type`, is a type checker's.
pub fn is_type_diagnostic(id: &str) -> bool {
    id.split_once(':').is_some_and(|(name, _)| matches!(Tool::named(name), Some(Tool::Mypy | Tool::Tsc)))
}
