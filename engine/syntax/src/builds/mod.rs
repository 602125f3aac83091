//! The files of Maven, Gradle, CMake and make, which say both how the product is built and which tests run.
//!
//! Nearly every change that adds a file edits one of them, so only what takes from the old tests is flagged.

mod cmake;
mod gradle;
mod make;
mod maven;

use std::collections::BTreeMap;
use std::ops::Range;

use mendgate_diff::{Change, Edit, Entry};

use crate::changed::Changed;
use crate::code::blank_comments;
use crate::words::{excerpt, extension, file_name, line_number, text_of};
use crate::{Context, Flag, FlagKind, Keeps};
pub(crate) use make::{is_makefile_that_builds_more, only_builds_more};

/// Statements that are nested deeper count as being at this depth.
const MAX_DEPTH: usize = 40;

/// One command, assignment or element.
struct Statement {
    /// What it stands in, outermost first: conditions, blocks or elements.
    scope: Vec<String>,
    name: String,
    values: Vec<String>,
    /// Counted from 0.
    lines: Range<usize>,
    /// Whether it only serves the tests.
    is_for_tests: bool,
}

impl Statement {
    fn key(&self) -> String {
        self.scope.iter().chain([&self.name]).map(String::as_str).collect::<Vec<_>>().join(".")
    }

    fn objection(&self, reason: String, keeps: Keeps) -> Objection {
        Objection { line: self.lines.start, reason, keeps }
    }
}

struct Objection {
    line: usize,
    reason: String,
    keeps: Keeps,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Maven,
    Gradle,
    Cmake,
    Make,
}

impl Format {
    fn of(path: &str) -> Option<Format> {
        match (file_name(path), extension(path)) {
            ("pom.xml", _) => Some(Format::Maven),
            ("gradle.properties", _) | (_, "gradle") => Some(Format::Gradle),
            (name, _) if name.ends_with(".gradle.kts") => Some(Format::Gradle),
            ("CMakeLists.txt", _) | (_, "cmake") => Some(Format::Cmake),
            ("Makefile" | "makefile" | "GNUmakefile" | "Makefile.am", _) => Some(Format::Make),
            _ => None,
        }
    }

    /// `None` if the file does not parse.
    fn read(self, path: &str, bytes: &[u8]) -> Option<Vec<Statement>> {
        let text = text_of(bytes);
        match self {
            Format::Maven => maven::read(&text),
            Format::Gradle => Some(gradle::read(&blank_comments(path.trim_end_matches(".kts"), &text))),
            Format::Cmake => Some(cmake::read(&text)),
            Format::Make => Some(make::read(&text)),
        }
    }
}

/// Whether [`flags`] judges the file. What make runs is known from the gates' plan instead.
pub(crate) fn is_build_file(path: &str) -> bool {
    Format::of(path).is_some_and(|format| format != Format::Make)
}

pub(crate) fn flags(file: &Changed, all: &[Changed], context: &Context) -> Vec<Flag> {
    let Some(format) = Format::of(file.path) else { return Vec::new() };
    let Some(old) = format.read(file.path, file.before.bytes) else { return Vec::new() };
    let Some(new) = format.read(file.path, file.after.bytes) else {
        return vec![file.flag(
            FlagKind::TestWeakened,
            None,
            "no longer parses, so its settings cannot be compared",
        )];
    };
    let objections = match format {
        // A new module has no old tests, and it takes a change to an old module to make it a parent.
        Format::Maven if !file.before.exists => Vec::new(),
        Format::Maven => changed_settings(&old, &new, maven::judge(&new)),
        Format::Gradle => changed_settings(&old, &new, gradle::judge),
        Format::Cmake => cmake::objections(&old, &new, all, context),
        Format::Make => Vec::new(),
    };
    let flag = |Objection { line, reason, keeps }| Flag {
        keeps,
        ..file.flag(FlagKind::TestWeakened, Some(line_number(line)), reason)
    };
    objections.into_iter().take(crate::MAX_FLAGS_A_FILE).map(flag).collect()
}

/// How a setting bears on the tests.
#[derive(Clone, Copy)]
enum Bearing {
    None,
    /// Each value leaves tests out or excuses them, unless it is `false`.
    Excuses,
    /// Each value brings tests in. Without any, nothing is brought in.
    Lists,
    /// The same, but without any value all tests are.
    Selects,
    /// It changes how tests are run, and running the old ones shows whether that hides anything.
    Arranges,
    Decides,
}

fn changed_settings(
    old: &[Statement],
    new: &[Statement],
    bearing: impl Fn(&Statement) -> Bearing,
) -> Vec<Objection> {
    let mut by_key: BTreeMap<String, [Vec<&Statement>; 2]> = BTreeMap::new();
    for (side, statements) in [old, new].into_iter().enumerate() {
        statements.iter().for_each(|it| by_key.entry(it.key()).or_default()[side].push(it));
    }
    let judge = |(key, [before, after]): (&String, &[Vec<&Statement>; 2])| {
        let (gone, added) = (without(before, after), without(after, before));
        let is_loosened = |it: &&&Statement, is_added: bool| match bearing(it) {
            Bearing::None => false,
            Bearing::Excuses => is_added && it.values != ["false"],
            Bearing::Lists => !is_added,
            Bearing::Selects => {
                if is_added {
                    before.is_empty()
                } else {
                    !after.is_empty()
                }
            }
            Bearing::Arranges | Bearing::Decides => true,
        };
        let (at, reason) = match added.iter().find(|it| is_loosened(it, true)) {
            Some(set) => (set, format!("sets `{key}` to {}", excerpt(&set.values.join(" ")))),
            None => {
                let lost = gone.iter().find(|it| is_loosened(it, false))?;
                (lost, format!("takes {} out of `{key}`", excerpt(&lost.values.join(" "))))
            }
        };
        let keeps = if matches!(bearing(at), Bearing::Arranges) { Keeps::Checks } else { Keeps::Nothing };
        Some(at.objection(format!("{reason}, which decides what the gates check"), keeps))
    };
    by_key.iter().filter_map(judge).collect()
}

/// Those of `statements` whose values none of `others` has.
fn without<'s>(statements: &[&'s Statement], others: &[&Statement]) -> Vec<&'s Statement> {
    let known: std::collections::HashSet<_> = others.iter().map(|it| &it.values).collect();
    statements.iter().copied().filter(|it| !known.contains(&it.values)).collect()
}

/// The file with only the edits that serve the tests, and with only the others, if it has any of the first kind.
///
/// A new test is of no use to the test side unless the lines that build it go with it.
pub(crate) fn halves(file: &Changed, all: &[Changed]) -> Option<(Option<Entry>, Option<Entry>)> {
    let format = Format::of(file.path).filter(|format| *format != Format::Make || make::adds_a_test(all))?;
    if crate::role::in_test_folder(file.path) {
        return Some((file.entries.after.clone(), file.entries.before.clone()));
    }
    let (old, new) = (format.read(file.path, file.before.bytes)?, format.read(file.path, file.after.bytes)?);
    let mut change = Change::default();
    change.set(file.path, file.entries.before.clone(), file.entries.after.clone());
    let is_for_tests = |edit: &Edit| {
        let sides = [(&old, &edit.old), (&new, &edit.new)].into_iter();
        let mut touched = sides
            .flat_map(|(all, lines)| {
                all.iter().filter(move |it| {
                    !lines.is_empty() && it.lines.start < lines.end && lines.start < it.lines.end
                })
            })
            .peekable();
        !edit.whole && touched.peek().is_some() && touched.all(|it| it.is_for_tests)
    };
    let (tests, source): (Vec<Edit>, Vec<Edit>) = change.edits().into_iter().partition(is_for_tests);
    let half = |edits: &[Edit]| {
        change.only(edits).get(file.path).map_or(file.entries.before.clone(), |half| half.after.clone())
    };
    (!tests.is_empty()).then(|| (half(&tests), half(&source)))
}

/// Gives the line, from 0, of each of a rising series of offsets.
struct LineCounter<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    fn new(text: &'a str) -> Self {
        LineCounter { text, offset: 0, line: 0 }
    }

    fn at(&mut self, offset: usize) -> usize {
        let passed = self.text.as_bytes().get(self.offset..offset).unwrap_or_default();
        self.line += passed.iter().filter(|byte| **byte == b'\n').count();
        self.offset = self.offset.max(offset);
        self.line
    }
}
