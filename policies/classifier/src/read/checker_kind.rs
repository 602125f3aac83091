//! What a diagnostic means, by the tool's own codes where it has them and its wording where it has none.

use std::sync::LazyLock;

use crate::fault::{Kind, Need};
use crate::meaning;
use crate::need::from_os_message;
use crate::phrases::Phrases;
use crate::text::{after, file_name, has_any, is_number, leading_number, quoted, starts_any};

pub struct Diagnostic<'a, 'b> {
    pub path: &'a str,
    /// With its severity and code, as printed.
    pub message: &'a str,
    /// The excerpt and notes under it.
    pub notes: &'b [&'a str],
    /// Whether a tag before its place calls it an error.
    pub is_error: bool,
    /// Not counting Maven's `[line,column]`.
    pub has_column: bool,
}

/// Nothing for a warning, a note, or a line that is no diagnostic.
pub fn kind<'a>(diagnostic: &Diagnostic<'a, '_>) -> Option<Kind<'a>> {
    let Diagnostic { path, message, .. } = *diagnostic;
    if starts_any(message, &["warning", "Warning", "WARNING", "note", "help", "info", "remark"]) {
        return None;
    }
    if let Some(rest) = message.strip_prefix("error TS") {
        return leading_number(rest).map(|(code, text)| typescript(code, text));
    }
    if let Some(row) = message.strip_prefix("error  ") {
        return Some(eslint(row.trim_start()));
    }
    let error = after_severity(message);
    match path.rsplit('.').next()? {
        "rs" => message.starts_with("error").then(|| rustc(diagnostic)),
        "toml" | "json" => error.map(|_| Kind::Syntax),
        // Go's loggers print a file and a line too.
        "go" | "mod" if !diagnostic.has_column && !message.starts_with("cannot ") => {
            meaning::of_sentence(message).filter(|kind| matches!(kind, Kind::Syntax | Kind::Type))
        }
        "go" | "mod" => Some(go(message)),
        "py" | "pyi" | "ipynb" => error.map(mypy).or_else(|| python_lint(message)),
        "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" if message.starts_with("runtime error: ") => {
            Some(Kind::EdgeCase)
        }
        // javac gives no column, and Checkstyle does.
        "java" if diagnostic.has_column => (error.is_some() || diagnostic.is_error).then_some(Kind::Lint),
        // The compiler's own codes start with CS, and the others are an analyser's or the formatter's.
        "cs" if error.is_some() && !starts_any(message, &["error CS", "error:"]) => Some(Kind::Lint),
        // XCTest, Boost.Test and doctest report a failed test in a compiler's form.
        _ if error.is_some_and(|text| {
            starts_any(text, &["-[", "in \"", "CHECK", "REQUIRE"]) || text.contains(" : XCT")
        }) =>
        {
            None
        }
        extension if COMPILED.split(' ').any(|known| known == extension) => {
            let text = error.or((diagnostic.is_error || extension == "java").then_some(message))?;
            let is_under = text.is_empty() || text.starts_with("[GHC-");
            Some(compiler(
                diagnostic.notes.first().filter(|_| is_under).map_or(text, |note| note.trim_start()),
            ))
        }
        _ => match error {
            Some(text) if starts_any(text, &["Expected ", "Unexpected ", "Unterminated "]) => {
                Some(Kind::Syntax)
            }
            Some(text) => Some(meaning::of_error(text).unwrap_or(Kind::Unknown)),
            None if diagnostic.has_column && message.trim_start().contains(' ') => {
                Some(meaning::of_sentence(message).filter(|kind| *kind == Kind::Syntax).unwrap_or(Kind::Lint))
            }
            None => None,
        },
    }
}

/// The files whose compiler checks types, so that an error which is nothing else is one of type.
const COMPILED: &str = "c h cc cpp cxx hpp hh hxx inl cu m mm java kt kts scala groovy cs fs vb swift hs dart zig d f90 F90 nim sol";

/// What follows `error: `, `fatal error: ` or `error C2065: `.
fn after_severity(message: &str) -> Option<&str> {
    let rest = message.trim_start_matches("fatal ");
    let rest = ["error", "Error", "ERROR"].iter().find_map(|severity| rest.strip_prefix(severity))?;
    let (code, text) = rest.split_once(':')?;
    (!code.trim_start().contains(' ')).then(|| text.trim_start())
}

fn typescript(code: u32, text: &str) -> Kind<'_> {
    match code {
        2307 | 2688 | 2792 | 7016 => Kind::Missing(Need::Module(quoted(text).unwrap_or_default())),
        2580..=2584 | 2591..=2593 | 6053 => Kind::Missing(Need::Either),
        6133 | 6192 | 6196 | 6198 | 7027 => Kind::Lint,
        // These few of the parser's range come from the type checker.
        1192 | 1238..=1241 | 1259 | 1320 | 1345 | 1360 | 1361 => Kind::Type,
        1000..=1999 | 17002 | 17008 => Kind::Syntax,
        _ => Kind::Type,
    }
}

fn eslint(row: &str) -> Kind<'_> {
    if row.starts_with("Parsing error") {
        return Kind::Syntax;
    }
    match row.rsplit([' ', '/']).next().unwrap_or_default() {
        "no-undef"
        | "jsx-no-undef"
        | "no-const-assign"
        | "no-obj-calls"
        | "valid-typeof"
        | "no-import-assign"
        | "no-use-before-define"
        | "no-new-native-nonconstructor" => Kind::Type,
        "no-unresolved" | "no-missing-require" | "no-missing-import" => {
            Kind::Missing(Need::Module(quoted(row).unwrap_or_default()))
        }
        "no-invalid-regexp" => Kind::Syntax,
        _ => Kind::Lint,
    }
}

fn rustc<'a>(diagnostic: &Diagnostic<'a, '_>) -> Kind<'a> {
    let message = diagnostic.message;
    let text = after(message, ": ").unwrap_or(message);
    let noted = |phrases: &[&str]| {
        has_any(text, phrases) || diagnostic.notes.iter().any(|note| has_any(note, phrases))
    };
    match after(message, "error[E").and_then(leading_number).map(|(code, _)| code) {
        Some(583) => Kind::Missing(Need::OwnModule),
        Some(463) => Kind::Missing(Need::Either),
        Some(432 | 433)
            if noted(&["unlinked crate", "undeclared crate", "missing crate"])
                && !noted(&["similar name", "similar path", "consider importing"]) =>
        {
            Kind::Missing(Need::Either)
        }
        Some(80) => Kind::Assertion,
        Some(178 | 584..=586 | 758 | 762..=768) => Kind::Syntax,
        Some(_) => Kind::Type,
        None if starts_any(text, &["couldn't read", "environment variable"]) => Kind::Missing(Need::Either),
        None if text.starts_with("function cannot return without recursing") => Kind::Timeout,
        None if starts_any(
            text,
            &["this operation will panic", "this arithmetic operation", "literal out of range"],
        ) =>
        {
            Kind::EdgeCase
        }
        None if text.starts_with("cannot find ")
            || has_any(text, &["positional argument", "never used", "lifetime may"])
                && !noted(&["-D ", "deny("]) =>
        {
            Kind::Type
        }
        None if noted(&["-D ", "deny(", "clippy"]) => Kind::Lint,
        None if starts_any(text, RUSTC_SYNTAX) || has_any(text, &["delimiter", "cannot be chained"]) => {
            Kind::Syntax
        }
        None => Kind::Lint,
    }
}

const RUSTC_SYNTAX: &[&str] = &[
    "expected ",
    "unexpected ",
    "unknown start of token",
    "unknown character escape",
    "unterminated ",
    "missing ",
    "invalid ",
    "incorrect ",
    "character literal",
    "no rules expected",
    "free function without",
    "`match` arm",
    "this `if` expression",
    "struct literals are not",
    "return types are denoted",
    "Rust has no ",
];

fn go(message: &str) -> Kind<'_> {
    const UNRESOLVED: &[&str] = &[
        "no required module provides",
        "cannot find package",
        "cannot find module",
        "missing go.sum entry",
        "module lookup disabled",
    ];
    const VET: &[&str] = &[
        "unreachable code",
        "self-assignment",
        "lock by value",
        "copies lock",
        "struct field tag",
        "is not used on all",
        "not discarded",
        "redundant ",
        "suspect ",
        "unkeyed fields",
        "call not used",
    ];
    // golangci-lint ends each finding with its linter's name.
    let linter = message.strip_suffix(')').and_then(|text| text.rsplit_once(" (")).map(|(_, name)| name);
    let is_linter = |name: &str| name.len() > 2 && name.bytes().all(|byte| byte.is_ascii_lowercase());
    if linter.is_some_and(|name| {
        is_linter(name) && !matches!(name, "typecheck" | "overflows" | "type" | "truncated")
    }) {
        Kind::Lint
    } else if has_any(message, UNRESOLVED) {
        // The last part of an import path is what a folder of the project's own would be called.
        let path = message.split([' ', ';', '"']).find(|word| word.contains('/')).unwrap_or_default();
        Kind::Missing(Need::Module(file_name(path)))
    } else if has_any(
        message,
        &["is not in std", "is not in GOROOT", "no matching files found", "could not import"],
    ) {
        Kind::Missing(Need::Either)
    } else if starts_any(
        message,
        &[
            "syntax error",
            "expected ",
            "missing ','",
            "illegal ",
            "invalid character",
            "newline in ",
            "unknown escape",
            "more than one character",
        ],
    ) || message.ends_with("not terminated")
    {
        Kind::Syntax
    } else if has_any(message, &["division by zero", "out of bounds"]) || message.ends_with("(overflows)") {
        Kind::EdgeCase
    } else if has_any(message, VET) {
        Kind::Lint
    } else {
        Kind::Type
    }
}

fn mypy(text: &str) -> Kind<'_> {
    if starts_any(
        text,
        &["Cannot find implementation or library stub", "Library stubs not installed", "Skipping analyzing"],
    ) {
        Kind::Missing(Need::Module(quoted(text).unwrap_or_default()))
    } else if text.ends_with("[syntax]") || starts_any(text, &["invalid syntax", "Invalid syntax"]) {
        Kind::Syntax
    } else {
        Kind::Type
    }
}

/// ruff, flake8 and pylint.
fn python_lint(message: &str) -> Option<Kind<'_>> {
    if starts_any(message, &["invalid-syntax", "SyntaxError", "error[invalid-syntax]"]) {
        return Some(Kind::Syntax);
    }
    let code = message.split([' ', ':']).next()?;
    let digits = code.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let is_rule_name = code.contains('-') && message.contains(": ");
    Some(match code {
        "E999" | "E0001" | "F701" | "F702" | "F704" | "F706" | "F707" | "F722" => Kind::Syntax,
        "F821" | "F822" | "F823" | "E0602" | "E1101" | "E1120" | "E1121" | "undefined-name" => Kind::Type,
        "E902" => Kind::Missing(Need::Either),
        _ if (digits != code && is_number(digits)) || is_rule_name => Kind::Lint,
        _ => return None,
    })
}

static COMPILER_WORDS: LazyLock<Phrases<Kind<'static>>> = LazyLock::new(|| {
    Phrases::new(&[
        (Kind::EdgeCase, "array-bounds|div-by-zero|=overflow"),
        (Kind::Timeout, "infinite-recursion"),
        (
            Kind::Type,
            "[-werror*conversion|[-werror*implicit|[-werror*incompatible|[-werror*format|[-werror*return-type",
        ),
        // Warnings made errors, and the linters that print as a compiler does.
        (
            Kind::Lint,
            "[-werror|[-wclang-format|warnings-as-errors]|violation:|^unknown tag|^reference not found|^bad use of|^malformed html|(standard:",
        ),
        (Kind::Assertion, "^static assertion failed|^static_assert failed"),
        (
            Kind::Syntax,
            "^expected |^expecting |^missing terminating|^stray |^unterminated |^invalid preprocessing|^invalid suffix|\
             endif without|without a previous|^illegal start|^illegal character|^illegal escape|^unclosed |\
             ^reached end of file|^not a statement|^'else' without|^'catch' without|^'try' without|\
             ^invalid method declaration|^orphaned |^invalid token|^invalid expression term|syntax error|parse error|\
             ' expected but",
        ),
        (
            Kind::Missing(Need::Either),
            "^no such module|^could not find module|^could not load module|^cannot open ",
        ),
    ])
});

fn compiler(text: &str) -> Kind<'_> {
    // MSBuild adds the project.
    let text = text.rsplit_once(" [").filter(|_| text.ends_with("proj]")).map_or(text, |(text, _)| text);
    if let Some(header) = text.strip_suffix(": No such file or directory") {
        Kind::Missing(Need::Module(quoted(header).unwrap_or(header)))
    } else if text.ends_with("file not found") {
        Kind::Missing(Need::Module(quoted(text).unwrap_or_default()))
    } else if text.starts_with("package ") && text.ends_with("does not exist") {
        Kind::Missing(Need::Module(text.split(' ').nth(1).unwrap_or_default()))
    } else if let Some(need) = from_os_message(text) {
        Kind::Missing(need)
    } else if text.starts_with("#error") {
        // It guards against a platform or a setting.
        Kind::Missing(Need::Either)
    } else if text.ends_with(" expected") {
        Kind::Syntax
    } else {
        // Checkstyle ends with its rule, as in `[LineLength]`.
        let rule = text.strip_suffix(']').and_then(|text| text.rsplit_once(". [")).map(|_| Kind::Lint);
        COMPILER_WORDS
            .find(text)
            .or(rule)
            .or(text.starts_with(['(', '[']).then_some(Kind::Lint))
            .unwrap_or(Kind::Type)
    }
}
