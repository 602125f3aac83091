//! What it means that one candidate's test fails on another's source.

use std::collections::HashSet;

use crate::TestResult;
use crate::proof::could_not_run;
use crate::text::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Failure {
    /// It checked a result, and found another.
    Assertion,
    /// The code raised an error.
    Crash,
    /// It needs something that only its own candidate has.
    Unfit,
}

/// A failed test, with what is known of its failure.
pub(super) struct Failed<'a> {
    pub test: &'a TestResult,
    /// The source of the line at which it failed, or nothing.
    pub line: &'a str,
    /// What its run printed.
    pub output: &'a str,
    /// What its own candidate defines, and the other does not.
    pub own_names: &'a HashSet<String>,
}

impl Failed<'_> {
    pub fn kind(&self) -> Failure {
        let said = self.test.message.lines().next().unwrap_or_default();
        if could_not_run(self.test)
            || words(said).chain(words(self.line)).any(|word| self.own_names.contains(word))
        {
            return Failure::Unfit;
        }
        let checks = |text: &str| {
            words(&text.to_lowercase()).any(|word| word.starts_with("assert") || word.starts_with("expect"))
        };
        let class = said.split_once(':').map_or(said, |(class, _)| class);
        let is_other_error =
            !class.contains(' ') && !["", "Error", "Failed"].contains(&class) && !checks(class);
        let is_assertion = match self.test.file.as_deref().and_then(|file| file.rsplit('.').next()) {
            // A Go test has no assertions, and says in its own words what it found.
            Some("go") => {
                self.test.line.is_some() && !said.starts_with("panic") && !said.starts_with("fatal error")
            }
            // The line is that of the panic, and the message may be the author's own.
            Some("rs") => {
                said.starts_with("assertion") || said.contains("did not panic") || checks(self.line)
            }
            Some("py") => !is_other_error && (checks(said) || said.contains("DID NOT")),
            // Some runners leave the class of an error out of its message.
            _ => !is_other_error && (checks(said) || self.output.contains("AssertionError")),
        };
        if is_assertion { Failure::Assertion } else { Failure::Crash }
    }
}

#[cfg(test)]
mod tests {
    use super::Failure::*;
    use super::*;
    use crate::TestOutcome;

    #[test]
    fn an_assertion_is_told_from_a_crash_and_from_a_missing_name() {
        let own_names = &HashSet::from(["_clamp".to_owned(), "LIMIT".to_owned()]);
        for (file, message, line, output, expected) in [
            ("t.py", "assert 5 == 0", "", "", Assertion),
            ("t.py", "AssertionError: 5 != 0", "", "", Assertion),
            ("t.py", "Failed: DID NOT RAISE <class 'ValueError'>", "", "", Assertion),
            ("t.py", "ValueError: expected a width", "assert area(0) == 0", "AssertionError", Crash),
            ("t.py", "StopIteration", "", "", Crash),
            ("t.py", "Failed: Timeout >1.0s", "", "", Crash),
            ("t.py", "AttributeError: module 'm' has no attribute 'x'", "", "", Unfit),
            ("t.py", "AssertionError: assert False", "assert hasattr(m, '_clamp')", "", Unfit),
            ("t.js", "Expected values to be strictly equal:", "", "", Assertion),
            ("t.js", "5 == 0", "", "name: 'AssertionError'", Assertion),
            ("t.js", "Error: expect(received).toBe(expected)", "", "", Assertion),
            ("t.js", "Unexpected token", "assert.equal(f(0), 0)", "SyntaxError", Crash),
            ("t.js", "RangeError: expected a width", "", "", Crash),
            ("t.js", "m.helper is not a function", "", "", Unfit),
            ("t.js", "Expected values to be strictly equal:", "assert.equal(f(9), m.LIMIT)", "", Unfit),
            ("t.go", "Area: got 5, want 0", "", "", Assertion),
            ("t.go", "panic: runtime error: index out of range", "", "", Crash),
            ("t.rs", "assertion `left == right` failed", "", "", Assertion),
            ("t.rs", "too wide", "assert!(area(0) == 0, \"too wide\");", "", Assertion),
            ("t.rs", "attempt to divide by zero", "width / height", "", Crash),
        ] {
            let test = &TestResult {
                file: Some(file.to_owned()),
                line: Some(1),
                message: message.to_owned(),
                ..TestResult::new("test", TestOutcome::Failed)
            };
            assert_eq!(Failed { test, line, output, own_names }.kind(), expected, "{file}: {message}");
        }
    }
}
