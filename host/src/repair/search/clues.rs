//! What a failure says of where to look: places, tests and words.

use std::collections::{BTreeMap, BTreeSet};

use mendgate_engine::{RepairRequest, TestKind};

use super::sources::{PartId, Sources};

/// The failing tests that are looked up. More of them point at the same code.
const MAX_TESTS: usize = 30;

/// A line that a tool named.
#[derive(Debug, PartialEq)]
pub(super) struct Place<'a> {
    pub path: &'a str,
    pub line: Option<u32>,
    /// 1 for where it went wrong, and less further out.
    pub weight: f64,
}

pub(super) struct Clues<'a> {
    pub request: &'a RepairRequest,
    /// By file and line.
    pub lines: BTreeMap<(usize, u32), f64>,
    /// The file and part of each failing test.
    pub tests: BTreeSet<PartId>,
    /// The words of the failures' names and messages.
    pub words: BTreeSet<&'a str>,
    /// For each name in a failing test, the share of the tests with that name in them that fail.
    pub telling: BTreeMap<&'a str, f64>,
}

impl<'a> Clues<'a> {
    pub fn of(request: &'a RepairRequest, sources: &'a Sources) -> Self {
        let mut lines = BTreeMap::new();
        for place in places(request) {
            if let Some(at) = sources.find(place.path).zip(place.line) {
                let weight = lines.entry(at).or_insert(place.weight);
                *weight = place.weight.max(*weight);
            }
        }
        let mut tests = BTreeSet::new();
        for test in request.failing_tests.iter().filter(|test| test.kind == TestKind::Test).take(MAX_TESTS) {
            let own = test.file.as_deref().and_then(|path| sources.find(path));
            let named = |file: usize| {
                sources.files[file].program.tests_named(&test.name).into_iter().map(move |part| (file, part))
            };
            let mut found: Vec<_> = own.into_iter().flat_map(named).collect();
            if found.is_empty() {
                // The file of a failure may be where it panicked, far from the test.
                let has_it = |file: &usize| {
                    let mut parts = sources.files[*file].program.parts().iter();
                    parts.any(|part| part.is_test && !part.name.is_empty() && test.name.contains(&part.name))
                };
                found.extend((0..sources.files.len()).filter(has_it).flat_map(named));
            }
            tests.extend(found);
        }
        let said = request.failing_tests.iter().flat_map(|test| [&test.name, &test.message]);
        let said = said.chain(request.diagnosis.iter().map(|diagnosis| &diagnosis.summary));
        let telling = telling(sources, &tests);
        Self { request, lines, tests, telling, words: said.flat_map(|text| words(text)).collect() }
    }

    /// Whether every failure is of this kind.
    pub fn is_all(&self, kind: TestKind) -> bool {
        let failing = &self.request.failing_tests;
        !failing.is_empty() && failing.iter().all(|test| test.kind == kind)
    }
}

fn telling<'a>(sources: &'a Sources, failing: &BTreeSet<PartId>) -> BTreeMap<&'a str, f64> {
    let mut counts: BTreeMap<&str, (u32, u32)> = BTreeMap::new();
    for (file, source) in sources.files.iter().enumerate() {
        for (at, test) in source.program.parts().iter().enumerate().filter(|(_, part)| part.is_test) {
            for name in &test.uses {
                let (failed, all) = counts.entry(name).or_default();
                *failed += u32::from(failing.contains(&(file, at)));
                *all += 1;
            }
        }
    }
    counts.retain(|name, (failed, _)| *failed > 0 && name.len() > 2);
    counts.into_iter().map(|(name, (failed, all))| (name, f64::from(failed) / f64::from(all))).collect()
}

pub(super) fn hangs(request: &RepairRequest) -> bool {
    request.diagnosis.as_ref().is_some_and(|said| said.class.as_deref() == Some("TIMEOUT_INFINITE_LOOP"))
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Every place that the diagnosis, the results or the output name.
pub(super) fn places(request: &RepairRequest) -> Vec<Place<'_>> {
    let mut found = Vec::new();
    if let Some(diagnosis) = &request.diagnosis {
        found.extend(diagnosis.location.iter().map(|at| place(at, 1.0)));
        found.extend(
            diagnosis.frames.iter().zip(0..).map(|(at, depth)| place(at, 0.8_f64.powi(depth).max(0.3))),
        );
    }
    for test in &request.failing_tests {
        found.extend(test.file.as_deref().map(|path| Place { path, line: test.line, weight: 0.8 }));
    }
    let mut in_warning = false;
    for line in request.output.lines() {
        if !(in_warning || line.contains("Warning: ")) {
            found.extend(printed_places(line, 0.3));
        }
        in_warning = line.starts_with("warning");
    }
    found
}

/// The places in a line of output, written `a.py:3`, `a.ts(3,1)` or `File "a.py", line 3`.
pub(super) fn printed_places(line: &str, weight: f64) -> Vec<Place<'_>> {
    let quoted = line.split_once("File \"").and_then(|(_, rest)| rest.split_once("\", line "));
    let bracketed = line.split_once("): error").and_then(|(at, _)| at.rsplit_once('('));
    if let Some((path, rest)) = quoted.or(bracketed) {
        return vec![Place { path, line: leading_number(rest), weight }];
    }
    let pieces = line.split([' ', '(', ')', '\t']).map(|piece| place(piece, weight));
    pieces.filter(|place| place.line.is_some() && place.path.contains('.')).collect()
}

/// Reads `path`, `path:line` or `path:line:column`.
pub(super) fn place(text: &str, weight: f64) -> Place<'_> {
    let numbered = text.match_indices(':').find_map(|(at, _)| Some((at, leading_number(&text[at + 1..])?)));
    Place { path: numbered.map_or(text, |(at, _)| &text[..at]), line: numbered.map(|(_, line)| line), weight }
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
