//! What a JavaScript error means, given its name, its message and what was printed under it.

use super::any_runner;
use crate::fault::{Kind, Need};
use crate::frame::{self, Frame};
use crate::text::{after, ends_any, has_any, quoted, starts_any, unquoted, words};

pub struct Thrown<'a, 'b> {
    /// Empty where the runner leaves it out, as jest does for a plain `Error`.
    pub name: &'a str,
    pub message: &'a str,
    /// The rest of the report: further message lines, properties, the excerpt and the stack.
    pub details: &'b [&'a str],
    pub frames: &'b [Frame<'a>],
    /// Whether so many errors came before it that only the cheap rules are tried.
    pub in_flood: bool,
}

/// Splits `TypeError [CODE]: message` into the name and the message.
pub fn split(headline: &str) -> Option<(&str, &str)> {
    let headline = headline.trim_start_matches('[');
    let length = headline.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    let (name, rest) = headline.split_at(length);
    let rest = if rest.starts_with(" [") { after(rest, "]")? } else { rest };
    let message = if rest.is_empty() { rest } else { rest.strip_prefix(':')? };
    ends_any(name, &["Error", "Exception"]).then_some((name, message.trim()))
}

const TIMEOUTS: &[&str] = &[
    "thrown: \"Exceeded timeout",
    "Timeout of ",
    "Timeout - Async callback",
    "Test timed out",
    "test timed out",
    "Hook timed out",
    "Maximum call stack size",
    "Promise resolution is still pending",
    "Aborting after running",
    "Script execution timed out",
    "The operation was aborted due to timeout",
];
/// The engine's own wording for a boundary.
const BOUNDARIES: &[&str] = &[
    "Cannot read propert",
    "Cannot set properties of",
    "Cannot destructure",
    "Cannot convert undefined or null",
    "Reduce of empty array",
    "undefined is not iterable",
    "object null is not iterable",
    "Invalid array length",
    "Invalid typed array length",
    "Invalid count value",
    "Invalid string length",
    "Invalid time value",
    "Invalid code point",
    "Division by zero",
    "Offset is outside",
    "Attempt to access memory outside",
    "The value of \"",
    "toFixed() digits",
    "toPrecision() argument",
    "toString() radix",
    "URI malformed",
    "Unexpected end of JSON input",
];
const UNPARSED: &[&str] = &[
    "Transform failed",
    "Jest encountered an unexpected token",
    "Failed to parse source",
    "Parse failure",
    "Parse failed",
    "Expression expected",
];

impl<'a> Thrown<'a, '_> {
    pub fn kind(&self) -> Kind<'a> {
        let Self { name, message, .. } = *self;
        if starts_any(message, TIMEOUTS) || name == "TimeoutError" {
            return Kind::Timeout;
        }
        if name.contains("Assertion")
            || starts_any(message, &["expect(", "expect.", "assert.", "assert(", "Snapshot `"])
        {
            return self.assertion();
        }
        if let Some(need) = self.need() {
            return Kind::Missing(need);
        }
        if starts_any(message, BOUNDARIES) {
            return Kind::EdgeCase;
        }
        let in_library = self.frames.first().is_some_and(Frame::is_library);
        match name {
            _ if starts_any(message, &["Your test suite must", "No test suite found", "No test files"]) => {
                Kind::Unknown
            }
            _ if starts_any(message, UNPARSED) => Kind::Syntax,
            "SyntaxError" if has_any(message, &["provide an export named", "Named export"]) => Kind::Type,
            "TypeError" | "SyntaxError" if !in_library && self.thrown_on_purpose() => Kind::Assertion,
            "TypeError" if !in_library && !self.frames.is_empty() && !is_about_types(message) => {
                Kind::Assertion
            }
            "SyntaxError" | "RollupError" | "ParseError" => Kind::Syntax,
            "TypeError" | "ReferenceError" => Kind::Type,
            "RangeError" if in_library => Kind::EdgeCase,
            _ if !self.in_flood
                && !self.thrown_on_purpose()
                && let Some(kind) = self.by_its_words() =>
            {
                kind
            }
            _ if in_library || (name.is_empty() && self.frames.is_empty()) => Kind::Unknown,
            _ => Kind::Assertion,
        }
    }

    /// What a library's or a child process's message means.
    fn by_its_words(&self) -> Option<Kind<'a>> {
        let said =
            self.details.iter().map(|line| line.trim()).take_while(|line| !Frame::is_in_stack(line)).take(6);
        let stderr = self.property("stderr");
        let kind = any_runner::telling_kind([self.message].into_iter().chain(said).chain(stderr));
        kind.filter(|kind| !(*kind == Kind::Logic && frame::in_product(self.frames)))
    }

    /// The value of a property that node prints under an error, such as `code: 'ENOENT'`.
    fn property(&self, key: &str) -> Option<&'a str> {
        let value =
            self.details.iter().find_map(|line| line.trim_start().strip_prefix(key)?.strip_prefix(": "))?;
        Some(value.trim_matches(['\'', '"', ',']))
    }

    fn need(&self) -> Option<Need<'a>> {
        let message = self.message;
        if starts_any(
            message,
            &["Cannot find module", "Cannot find package", "Failed to resolve import", "Could not resolve"],
        ) {
            return Some(Need::Module(quoted(message).unwrap_or_default()));
        }
        if let Some(rest) = message.strip_prefix("Failed to load url ") {
            return Some(Need::Module(rest.split(' ').next()?));
        }
        if message.starts_with("Command failed")
            && self.details.iter().take(3).any(|line| line.ends_with("not found"))
        {
            return Some(Need::Machine);
        }
        let words: Vec<&str> = message.split([' ', ':']).take(3).collect();
        let is_wrapper = message == "fetch failed" || self.name == "AggregateError";
        let cause = self.details.iter().filter(|_| is_wrapper).flat_map(|line| line.split([' ', '\'']));
        // Node puts the code first, or after the system call's name.
        let is_call =
            |word: &str| matches!(word, "connect" | "listen" | "bind" | "getaddrinfo" | "read" | "write");
        match words[..] {
            ["spawn" | "spawnSync", command, "ENOENT"] => Some(Need::Command(command)),
            ["spawn" | "spawnSync", _, code] => errno(code),
            [call, code, ..] if is_call(call) => errno(code),
            [code, ..] if errno(code).is_some() => errno(code),
            _ => self
                .property("code")
                .into_iter()
                .chain(cause)
                .find_map(errno)
                .or(is_wrapper.then_some(Need::Either)),
        }
    }

    /// Whether the excerpt's marked line is a `throw`.
    fn thrown_on_purpose(&self) -> bool {
        let is_caret = |line: &str| line.trim_start_matches([' ', '|']).starts_with('^');
        let marked = self.details.windows(2).find(|pair| pair.last().is_some_and(|line| is_caret(line)));
        let constructor = format!("throw new {}(", self.name);
        !self.message.contains("Unexpected")
            && marked.and_then(<[_]>::first).is_some_and(|line| line.contains(&constructor))
    }

    fn assertion(&self) -> Kind<'a> {
        const BARE: &[&str] = &[
            "toBeTruthy",
            "toBeFalsy",
            "toBeDefined",
            "not.toBeNull",
            "not.toThrow",
            "falsy value",
            "to be truthy",
            "to be falsy",
            "to be defined",
            "not to be undefined",
            "not to be null",
            "to be ok",
            "to exist",
            "false == true",
            "assert(received)",
            "assert.ok(",
            "assert.fail(",
        ];
        let message = unquoted(self.message);
        let shown = |text: &str| self.details.iter().any(|line| line.trim() == text);
        let operator = self.property("operator");
        let is_bare = has_any(&message, BARE)
            || ends_any(&message, &["to be true", "to be false"])
            || operator == Some("fail")
            || (operator == Some("==") && self.property("expected") == Some("true"))
            || (shown("+true") && !has_any(&message, &["equal", "Expected"]));
        let shows_values = operator.is_some()
            || starts_any(
                &message,
                &["expect", "Expected", "assert.", "Snapshot", "Missing expected", "The input"],
            )
            || has_any(&message, &[" == ", " != ", " === ", "Equal "])
            || self
                .details
                .iter()
                .any(|line| starts_any(line.trim_start(), &["+ expected", "- Expected", "Expected"]));
        // Only tests and their helpers use chai and `expect`, wherever they are kept.
        if shows_values && !is_bare && (message.starts_with("expect") || !frame::in_product(self.frames)) {
            Kind::Logic
        } else {
            Kind::Assertion
        }
    }
}

/// Whether a `TypeError`'s message is the engine's own, or speaks of a type. If not, the product threw it.
fn is_about_types(message: &str) -> bool {
    const OPENINGS: &[&str] = &[
        "Cannot ",
        "Assignment to",
        "Class ",
        "Constructor ",
        "Illegal ",
        "Converting ",
        "Found non-",
        "Method ",
        "Right-hand",
        "Failed to",
        "The \"",
        "Do not know",
        "Receiver ",
        "Spread ",
        "Invalid ",
        "Unknown ",
        "'",
    ];
    const TYPES: &[&str] = &[
        "function",
        "constructor",
        "iterable",
        "iterator",
        "object",
        "string",
        "number",
        "array",
        "boolean",
        "integer",
        "symbol",
        "bigint",
        "type",
        "instance",
        "undefined",
        "null",
        "argument",
        "regexp",
        "property",
    ];
    starts_any(message, OPENINGS)
        || words(&message.to_ascii_lowercase()).any(|word| TYPES.contains(&word.trim_end_matches('s')))
}

fn errno(code: &str) -> Option<Need<'static>> {
    match code {
        "ECONNREFUSED" | "EADDRNOTAVAIL" | "EACCES" | "EPERM" | "EROFS" | "ENOSPC" | "ENOTFOUND"
        | "EAI_AGAIN" | "ENETUNREACH" | "EHOSTUNREACH" | "ETIMEDOUT" => Some(Need::Machine),
        "ENOENT" | "EADDRINUSE" | "EISDIR" | "ENOTDIR" | "EEXIST" | "ENOTEMPTY" | "EMFILE" | "EPIPE"
        | "ECONNRESET" => Some(Need::Either),
        _ => None,
    }
}
