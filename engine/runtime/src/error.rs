//! What can go wrong with a WebAssembly file, said so that its author can act on it.

use crate::Role;

/// A policy or command that could not be loaded, or that misbehaved.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{subject} {fault}")]
pub struct PolicyError {
    /// Who is at fault, such as ``classifier `flaky.wasm` ``.
    pub subject: String,
    /// What it did.
    pub fault: Fault,
}

/// What a policy or command did wrong. Each reads as the rest of a sentence that starts with its name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The file is past [`MAX_WASM_BYTES`](crate::MAX_WASM_BYTES).
    #[error("is too large to compile: {0} bytes (limit {limit} MiB)", limit = crate::MAX_WASM_BYTES >> 20)]
    TooLarge(usize),
    /// The file does not implement the WIT, for this reason.
    #[error(
        "is not a policy: {0}; expected a WebAssembly component or module built against mendgate:policy@1.0.0 or 1.1.0"
    )]
    NotAPolicy(String),
    /// The file is not a WASI command, for this reason.
    #[error("is not a WASI command: {0}; expected a preview 1 module or a preview 2 component")]
    NotACommand(String),
    /// The file is a policy of another role.
    #[error("is a {found} policy; expected a {expected}, which exports `{}`", expected.function())]
    WrongRole {
        /// The role that it was loaded or called in.
        expected: Role,
        /// The role that it has.
        found: Role,
    },
    /// The policy needs this import, which the host does not give.
    #[error("imports `{0}`, which policies are not given")]
    Import(String),
    /// The settings were refused, for this reason.
    #[error("refused its settings: {0}")]
    Settings(String),
    /// The call used all of this much fuel.
    #[error("ran out of fuel (limit {0})")]
    OutOfFuel(u64),
    /// The call asked for more than this many bytes of memory.
    #[error("ran out of memory (limit {} MiB)", .0 >> 20)]
    OutOfMemory(u64),
    /// The call recursed too deeply.
    #[error("overflowed its stack")]
    StackOverflow,
    /// The call trapped or exited. Holds the trap and the policy's last words.
    #[error("crashed: {0}")]
    Trapped(String),
    /// The call did this, which no policy may.
    #[error("{0}, which a policy may not do")]
    Forbidden(&'static str),
    /// The answer breaks the role's contract in this way.
    #[error("gave a bad answer: {0}")]
    BadAnswer(String),
    /// Its asker ended the call, for this reason.
    #[error("was stopped: {0}")]
    Stopped(String),
    /// The host failed, for this reason.
    #[error("could not be run: {0}")]
    Host(String),
}

impl PolicyError {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&'static str> {
        Some(match self.fault {
            Fault::TooLarge(_) => "build it in release mode, without debug information",
            Fault::NotAPolicy(_) => {
                "`mendgate policy new` starts a policy, and `mendgate policy build` builds it"
            }
            Fault::WrongRole { .. } => "`mendgate policy inspect FILE` shows a policy's role",
            Fault::Import(_) => {
                "build it with `mendgate policy build`; with jco, pass `--disable http fetch-event`"
            }
            Fault::Settings(_) => "change this policy's `settings`",
            Fault::OutOfFuel(_) => {
                "raise this policy's `fuel`, or see its input with `mendgate policy replay`"
            }
            Fault::OutOfMemory(_) => "raise this policy's `memory_mb`, or read large sources in parts",
            Fault::StackOverflow | Fault::Trapped(_) | Fault::Forbidden(_) | Fault::BadAnswer(_) => {
                "`mendgate policy replay --save ID` turns a recorded input into a test case"
            }
            Fault::NotACommand(_) | Fault::Stopped(_) | Fault::Host(_) => return None,
        })
    }
}

impl Fault {
    pub(crate) fn by(self, subject: impl Into<String>) -> PolicyError {
        PolicyError { subject: subject.into(), fault: self }
    }
}

/// Text that came from a guest, as one bounded line that cannot drive a terminal.
pub(crate) fn one_line(text: &str, most: usize) -> String {
    let mut chars = text.trim_end().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut line: String = chars.by_ref().take(most).collect();
    if chars.next().is_some() {
        line.push('…');
    }
    line
}

/// An error of wasmtime's or wit-component's with its causes.
pub(crate) fn describe(error: impl std::fmt::Display) -> String {
    one_line(&format!("{error:#}"), 400)
}
