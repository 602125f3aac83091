//! What a Python exception means, given its type, its message and the line that raised it.

use super::any_runner;
use crate::fault::{Kind, Need};
use crate::frame::{self, Frame};
use crate::need::from_os_message;
use crate::text::{after, ends_any, has_any, quoted, starts_any, unquoted};

pub struct Exception<'a, 'b> {
    /// Such as `KeyError: 'a'`.
    pub headline: &'a str,
    /// The message's further lines.
    pub details: &'b [&'a str],
    /// The innermost source line; empty where none was printed.
    pub source: &'a str,
    pub frames: &'b [Frame<'a>],
}

/// Splits `package.Name: message` into the bare name and the message.
pub fn split(headline: &str) -> Option<(&str, &str)> {
    let (path, message) = headline.split_once(':').unwrap_or((headline, ""));
    let name = path.rsplit('.').next()?;
    let well_formed = path.chars().all(|c| c.is_alphanumeric() || "_.<>".contains(c));
    (well_formed && (name.starts_with(char::is_uppercase) || name != path)).then_some((name, message.trim()))
}

impl<'a> Exception<'a, '_> {
    pub fn kind(&self) -> Kind<'a> {
        if self.headline.starts_with("assert ") {
            return self.assertion(self.headline);
        }
        let Some((name, message)) = split(self.headline) else {
            let unknown_fixture = self.headline.starts_with("fixture '");
            return if unknown_fixture { Kind::Type } else { Kind::Unknown };
        };
        if let Some(need) = self.need(name, message) {
            return Kind::Missing(need);
        }
        let in_library = self.frames.first().is_some_and(Frame::is_library);
        let raised_on_purpose =
            !in_library && (self.source.starts_with("raise ") || self.source.contains(": raise "));
        match name {
            "AssertionError" => self.assertion(message),
            "Failed" if message.starts_with("Timeout") => Kind::Timeout,
            "Failed" if message.starts_with("DID NOT") => Kind::Logic,
            "RecursionError" | "TimeoutExpired" | "DeadlineExceeded" | "timeout" => Kind::Timeout,
            _ if ends_any(name, &["Timeout", "TimeoutError"]) => Kind::Timeout,
            "KeyboardInterrupt" | "SystemExit" | "MemoryError" | "CalledProcessError" => Kind::Unknown,
            // The line that a syntax error quotes never ran, even if it is a `raise`.
            "SyntaxError" | "IndentationError" | "TabError"
                if !self.source.starts_with("raise SyntaxError(") =>
            {
                Kind::Syntax
            }
            _ if raised_on_purpose => Kind::Assertion,
            "JSONDecodeError" if message.ends_with("(char 0)") => Kind::EdgeCase,
            "JSONDecodeError" | "TOMLDecodeError" | "ScannerError" | "ParserError" | "ParseError" => {
                Kind::Syntax
            }
            "TemplateSyntaxError" | "PatternError" => Kind::Syntax,
            "error" if self.headline.starts_with("re.") => Kind::Syntax,
            "OperationalError" if message.contains("syntax error") => Kind::Syntax,
            "TypeError" | "AttributeError" if has_any(message, &["NoneType", "of empty "]) => Kind::EdgeCase,
            "TypeError" | "AttributeError" | "NameError" | "UnboundLocalError" | "ImportError" => Kind::Type,
            "FrozenInstanceError" => Kind::Type,
            "IndexError" | "KeyError" | "ZeroDivisionError" | "OverflowError" | "StopIteration" => {
                Kind::EdgeCase
            }
            "StatisticsError" | "DivisionByZero" | "InvalidOperation" | "Empty" | "EOFError" => {
                Kind::EdgeCase
            }
            "UnicodeDecodeError" | "UnicodeEncodeError" | "FloatingPointError" => Kind::EdgeCase,
            "ValueError"
                if self.source.starts_with("raise ")
                    && self.is_in_package()
                    && !has_any(message, BOUNDARY_VALUES) =>
            {
                Kind::Assertion
            }
            "ValueError" if !self.source.is_empty() || has_any(message, BOUNDARY_VALUES) => Kind::EdgeCase,
            "RuntimeError" if has_any(message, &["during iteration", "raised StopIteration"]) => {
                Kind::EdgeCase
            }
            "Failed" => Kind::Assertion,
            _ if in_library => any_runner::telling_kind([self.headline]).unwrap_or(Kind::Unknown),
            _ => Kind::Assertion,
        }
    }

    fn is_in_package(&self) -> bool {
        self.frames.first().is_some_and(|frame| frame.path.contains("-packages/"))
    }

    fn need(&self, name: &str, message: &'a str) -> Option<Need<'a>> {
        let innermost = self.frames.first().map(|frame| frame.path).unwrap_or_default();
        match name {
            "ModuleNotFoundError" => Some(match quoted(message) {
                // Python names the first part that it could not find, so a dotted name's package is there.
                Some(module) if module.contains('.') => Need::Either,
                module => Need::Module(module.unwrap_or_default()),
            }),
            "ImportError" if message.contains("relative import") => Some(Need::OwnModule),
            "ImportError" if message.starts_with("cannot import name") => None,
            "ImportError" => Some(from_os_message(message).unwrap_or(Need::Either)),
            "FileNotFoundError" if innermost.ends_with("subprocess.py") => {
                Some(Need::Command(quoted(message).unwrap_or_default()))
            }
            "KeyError" if ends_any(innermost, &["<frozen os>", "/os.py"]) => Some(Need::Either),
            "CalledProcessError" if message.ends_with("status 127.") => Some(Need::Either),
            "PackageNotFoundError" => Some(Need::Either),
            "ConnectionRefusedError" | "gaierror" | "ConnectTimeout" => Some(Need::Machine),
            "OSError"
            | "IOError"
            | "PermissionError"
            | "FileNotFoundError"
            | "FileExistsError"
            | "URLError"
            | "IsADirectoryError"
            | "NotADirectoryError"
            | "BrokenPipeError"
            | "ConnectionError"
            | "ConnectionResetError"
            | "ConnectError" => {
                // `raise PermissionError("admins only")` is a rule of the product, not the machine's refusal.
                let own_rule = name == "PermissionError" && !message.starts_with("[Errno");
                (!own_rule).then(|| from_os_message(message).unwrap_or(Need::Either))
            }
            "OperationalError" | "InterfaceError" | "MaxRetryError" | "ServerSelectionTimeoutError" => {
                from_os_message(message)
            }
            _ => None,
        }
    }

    fn assertion(&self, message: &str) -> Kind<'a> {
        // Only tests and their helpers use unittest's methods, wherever they are kept.
        let by_unittest = self.source.contains(".assert")
            || self.frames.first().is_some_and(|frame| frame.path.contains("/unittest/"));
        if frame::own(self.frames).is_some_and(|frame| !frame.is_test()) && !by_unittest {
            return Kind::Assertion;
        }
        let mut lines = [message].into_iter().chain(self.details.iter().copied());
        let shows_values = match lines.find_map(|line| line.strip_prefix("assert ")) {
            Some(explained) => compares(explained),
            None => match after(self.source, "self.assert") {
                Some(method) => !starts_any(method, &["True", "False", "IsNotNone", "_("]),
                // Without pytest's rewriting, a plain `assert` shows only what its message says.
                None if self.source.starts_with("assert ") => {
                    has_any(message, &[" != ", "expected ", "got "])
                }
                None => compares(message) || has_any(message, DIFFERENCES) || self.details_differ(),
            },
        };
        if shows_values { Kind::Logic } else { Kind::Assertion }
    }

    fn details_differ(&self) -> bool {
        self.details.iter().take(8).any(|line| has_any(line, DIFFERENCES))
    }
}

/// The interpreter's own wording for a value at a boundary.
const BOUNDARY_VALUES: &[&str] = &[
    "empty seq",
    "is empty",
    "to unpack",
    "invalid literal",
    "domain error",
    "not in list",
    "could not convert",
];
const DIFFERENCES: &[&str] = &[
    " differ",
    "not equal",
    "Not equal",
    "not almost equal",
    "Expected",
    "expected ",
    "not raised",
    "not found in",
    "Regex",
];

fn compares(expression: &str) -> bool {
    let bare = unquoted(expression);
    !bare.ends_with(" is not None")
        && !bare.contains("is not true")
        && !bare.contains("is not false")
        && has_any(&bare, &[" == ", " != ", " < ", " <= ", " > ", " >= ", " in ", " is "])
}
