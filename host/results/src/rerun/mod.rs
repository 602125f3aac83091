//! Builds the commands that run a saved log's failures again.
//!
//! A log is untrusted. So each runner builds its command from its own words, and takes from the log only what has
//! passed through [`Checkout`], [`title_pattern`] or [`identifiers`].

mod checkout;
mod workspace;

use std::collections::{BTreeMap, HashSet};

pub(crate) use self::checkout::{Checkout, is_plain_path};
pub use self::workspace::without_workspace;
use crate::suite::quote;
use crate::{Kind, Lookup, TestResult, runner};

/// Longer than any name that a person gave to a test.
const MAX_NAME_BYTES: usize = 500;

/// The failed results that one command runs again, such as the rows of a table or the errors in a file.
#[derive(Clone, Debug)]
pub struct Failure<'a> {
    /// At least one.
    pub results: Vec<&'a TestResult>,
    /// `None` if no command is known for the tool, or the log's names are not safe to pass to it.
    pub rerun: Option<Rerun>,
}

/// A command that is made of mendgate's own words and checked names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rerun {
    /// Shell text.
    pub command: String,
    /// Whether it is a test runner that is given the ids of tests.
    pub names_tests: bool,
    /// A file or package that it needs, and that the working folder lacks.
    pub absent: Option<String>,
}

/// Groups failed `results` of a saved log by the command that would run them again, keeping their order.
pub fn distinct_failures<'a>(results: &'a [TestResult], read: Lookup<'_>) -> Vec<Failure<'a>> {
    let (mut failures, mut places) = (Vec::new(), BTreeMap::new());
    for result in results {
        let rerun = of_one_tool(&[result], read);
        let command = rerun.as_ref().map(|rerun| rerun.command.clone());
        let subject = match result.kind {
            Kind::Test => command.is_none().then_some(&result.id),
            Kind::Build | Kind::Diagnostic => result.file.as_ref().or(Some(&result.id)),
        };
        let place = *places.entry((result.tool, command, subject)).or_insert(failures.len());
        if place == failures.len() {
            failures.push(Failure { results: Vec::new(), rerun });
        }
        failures[place].results.push(result);
    }
    failures
}

/// One command for all of `failures`. `None` if one of them has none, or there are none.
pub fn rerun_together(failures: &[&Failure<'_>], read: Lookup<'_>) -> Option<Rerun> {
    let mut by_tool: BTreeMap<_, Vec<&Failure<'_>>> = BTreeMap::new();
    for failure in failures {
        by_tool.entry(failure.results.first()?.tool).or_default().push(failure);
    }
    let mut parts = Vec::new();
    for failures in by_tool.into_values() {
        let apart: Vec<Rerun> =
            failures.iter().map(|failure| failure.rerun.clone()).collect::<Option<_>>()?;
        let results: Vec<_> = failures.iter().flat_map(|failure| failure.results.iter().copied()).collect();
        parts.extend(of_one_tool(&results, read).map_or(apart, |together| vec![together]));
    }
    let commands = each_once(parts.iter().map(|part| part.command.clone()));
    (!commands.is_empty()).then(|| Rerun {
        command: commands.join(" && "),
        names_tests: parts.iter().all(|part| part.names_tests),
        absent: parts.into_iter().find_map(|part| part.absent),
    })
}

fn of_one_tool(results: &[&TestResult], read: Lookup<'_>) -> Option<Rerun> {
    let runner = runner::of(results.first()?.tool?);
    let mut checkout = Checkout::new(read);
    let words = runner.rerun(results, &mut checkout)?;
    // A file or package that does not load has an id among the tests. A compiler's error has none.
    let is_test = |result: &&TestResult| match result.kind {
        Kind::Test => true,
        Kind::Build => runner.compiler().is_none(),
        Kind::Diagnostic => false,
    };
    Some(Rerun {
        command: quote(&words, false),
        names_tests: results.iter().all(is_test),
        absent: checkout.absent,
    })
}

/// The words of `ours`, which has no quotes, and then each of `selection` once.
pub(crate) fn command(ours: &str, selection: impl IntoIterator<Item = String>) -> Vec<String> {
    ours.split_whitespace().map(str::to_owned).chain(each_once(selection)).collect()
}

pub(crate) fn each_once(words: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    words.into_iter().filter(|word| seen.insert(word.clone())).collect()
}

/// `path`, if it is nothing but identifiers with `separator` between them.
pub(crate) fn identifiers<'a>(path: &'a str, separator: &str) -> Option<&'a str> {
    let is_identifier =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    (path.len() <= MAX_NAME_BYTES && path.split(separator).all(is_identifier)).then_some(path)
}

/// A JavaScript pattern for any of `titles`. Punctuation is matched by `.`, so none of it reaches the command.
pub(crate) fn title_pattern<'a>(titles: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let pattern = |title: &str| {
        let matcher = |c: char| match c.is_alphanumeric() || c == ' ' || c == '_' {
            true => c.to_string(),
            false => ".".repeat(c.len_utf16()),
        };
        (!title.is_empty() && title.len() <= MAX_NAME_BYTES).then(|| title.chars().map(matcher).collect())
    };
    let patterns = each_once(titles.into_iter().map(pattern).collect::<Option<Vec<String>>>()?);
    Some(if let [only] = patterns.as_slice() { only.clone() } else { format!("({})", patterns.join("|")) })
}
