//! One thing that went wrong, as a reader found it.

use crate::frame::{self, Frame};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Syntax,
    Type,
    Assertion,
    EdgeCase,
    Timeout,
    Logic,
    Environment,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Syntax => "SYNTAX_ERROR",
            Self::Type => "TYPE_ERROR",
            Self::Assertion => "RUNTIME_ASSERTION",
            Self::EdgeCase => "EDGE_CASE_BREACH",
            Self::Timeout => "TIMEOUT_INFINITE_LOOP",
            Self::Logic => "SEMANTIC_LOGIC_ERROR",
            Self::Environment => "ENVIRONMENT_OR_IO",
        }
    }
}

/// What a command needed and did not get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need<'a> {
    /// A package or module, by the name that the code used. It may be the project's own.
    Module(&'a str),
    /// A module that only the project can supply.
    OwnModule,
    Command(&'a str),
    /// A library, service, port, permission or resource of the machine.
    Machine,
    /// A file or setting that either the project or the machine may be meant to supply.
    Either,
}

/// What a fault's message means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind<'a> {
    Syntax,
    Type,
    Assertion,
    EdgeCase,
    Timeout,
    Logic,
    Missing(Need<'a>),
    /// A defect that fits no class, such as a style rule.
    Lint,
    Unknown,
}

impl Kind<'_> {
    /// A test may start the servers and make the files that it lacks, so its words alone do not blame the machine.
    pub fn within_test(self) -> Self {
        if self == Self::Missing(Need::Machine) { Self::Missing(Need::Either) } else { self }
    }

    pub fn class(self) -> Option<Class> {
        Some(match self {
            Self::Syntax => Class::Syntax,
            Self::Type => Class::Type,
            Self::Assertion => Class::Assertion,
            Self::EdgeCase => Class::EdgeCase,
            Self::Timeout => Class::Timeout,
            Self::Logic => Class::Logic,
            Self::Missing(_) => Class::Environment,
            Self::Lint | Self::Unknown => return None,
        })
    }
}

/// Who says that it went wrong, least trusted first: passing tests print tracebacks too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Witness {
    /// A line that nothing marks as an error.
    Mention,
    /// One line from a shell or build tool.
    Shell,
    /// A stack trace outside any runner's report.
    Trace,
    /// A compiler, type checker or linter.
    Checker,
    /// What looks like a test runner's report.
    Report,
    /// A runner's short word on a failure, used where it printed no details.
    Recap,
    /// A known test runner's report of a failure.
    Runner,
    /// The CI service that stopped the command.
    Service,
}

#[derive(Clone, Debug)]
pub struct Fault<'a> {
    pub kind: Kind<'a>,
    pub witness: Witness,
    pub message: &'a str,
    pub test: &'a str,
    /// Indexes of the lines that show it, the most telling first.
    pub evidence: Vec<usize>,
    /// Innermost first.
    pub frames: Vec<Frame<'a>>,
}

impl<'a> Fault<'a> {
    pub fn new(kind: Kind<'a>, witness: Witness, message: &'a str, line: usize) -> Self {
        Self { kind, witness, message: message.trim(), test: "", evidence: vec![line], frames: Vec::new() }
    }

    /// The index of its most telling line. A fault that the output does not show counts as coming after it.
    pub fn line(&self) -> usize {
        self.evidence.first().copied().unwrap_or(usize::MAX)
    }

    /// An error of no other meaning that a test met in a library is a check that its caller broke.
    pub fn settle(&mut self) {
        if self.witness == Witness::Runner && self.kind == Kind::Unknown && frame::own(&self.frames).is_some()
        {
            self.kind = Kind::Assertion;
        }
    }

    /// Marks this as a runner's report about `test`.
    pub fn in_test(self, test: &'a str) -> Self {
        Self { witness: Witness::Runner, test, ..self }
    }

    pub fn with_frames(self, frames: Vec<Frame<'a>>) -> Self {
        Self { frames, ..self }
    }

    pub fn with_evidence(mut self, lines: impl IntoIterator<Item = usize>) -> Self {
        self.evidence.extend(lines);
        self
    }
}
