//! Taking a change apart into its test side and its source side.
//!
//! A file that mixes the two is cut by whole regions (items, docstrings, manifest sections) and never by
//! lines of a diff, so both halves parse whenever both sides did.

use std::collections::HashMap;
use std::ops::Range;

use jsonc_parser::common::Ranged;
use mendgate_diff::{Change, Entry};
use toml::de::{DeTable, DeValue};

use crate::changed::{Changed, Side};
use crate::code::{File, Node};
use crate::lang::Kind;
use crate::role::is_code;
use crate::words::{among, file_name, folder, has_word};
use crate::{Context, Parses, Role, builds, doctests, role_of};

/// A change taken apart, each half against the same baseline.
#[derive(Clone, Debug, Default)]
pub struct Split {
    /// The edits to tests, their data, the runner's configuration and dev-dependencies.
    pub tests: Change,
    /// All other edits.
    pub source: Change,
}

/// Separates the test side of a change from the rest.
pub(crate) fn halves_of(change: &Change, files: &[Changed], context: &Context, parses: &Parses) -> Split {
    let mut split = Split::default();
    for file in files {
        let before = &file.entries.before;
        let after = &file.entries.after;
        let is_test_side = file.role.is_test_side()
            || (file.role == Role::Doc && context.known_test_paths.iter().any(|known| known == file.path));
        let halves = builds::halves(file, files).or_else(|| halves(file, context, parses));
        let (tests, source) = match halves.filter(|_| !is_test_side) {
            Some(halves) => halves,
            None if is_test_side => (after.clone(), before.clone()),
            None => (before.clone(), after.clone()),
        };
        split.tests.set(file.path, before.clone(), tests);
        split.source.set(file.path, before.clone(), source);
    }
    move_gate_settings(&mut split, change, files, context, parses);
    move_lock_files(&mut split);
    split
}

/// A manifest or makefile goes with the tests, whole, if what is left of its edits changes how they run.
fn move_gate_settings(
    split: &mut Split,
    change: &Change,
    files: &[Changed],
    context: &Context,
    parses: &Parses,
) {
    let mut settings = Change::default();
    for (path, file) in
        split.source.files().filter(|(path, _)| !is_code(path) && role_of(path) == Role::Source)
    {
        settings.set(path, file.before.clone(), file.after.clone());
    }
    for flag in crate::tampering::flags(&Changed::part_of(files, &settings, parses), context, parses) {
        if let Some(file) = change.get(&flag.path) {
            split.source.set(&flag.path, None, None);
            split.tests.set(flag.path, file.before.clone(), file.after.clone());
        }
    }
}

/// A lock file follows its manifest when only dev-dependencies changed there.
fn move_lock_files(split: &mut Split) {
    for &(manifest, names) in mendgate_tools::LOCK_FILES {
        let edits_manifest = |half: &Change| half.files().any(|(path, _)| file_name(path) == manifest);
        if edits_manifest(&split.tests) && !edits_manifest(&split.source) {
            let is_near = |lock: &str| split.tests.files().any(|(path, _)| path.starts_with(folder(lock)));
            let moved =
                split.source.files().filter(|(path, _)| names.contains(&file_name(path)) && is_near(path));
            for (path, file) in moved.map(|(path, file)| (path.to_owned(), file.clone())).collect::<Vec<_>>()
            {
                split.source.set(path.clone(), None, None);
                split.tests.set(path, file.before, file.after);
            }
        }
    }
}

/// A part of a file that belongs to the tests.
struct Region {
    /// The same on both sides for the same part.
    key: String,
    range: Range<usize>,
    /// Where it goes in a file that lacks it: a key of [`Layout::slots`].
    slot: String,
    /// False for documentation without examples. It is listed so that a version with examples can replace it.
    is_test: bool,
}

#[derive(Default)]
struct Layout<'a> {
    bytes: &'a [u8],
    regions: Vec<Region>,
    slots: HashMap<String, usize>,
    is_json: bool,
}

/// The file with only its test-side edits, and with only the others, if it mixes both kinds.
fn halves(file: &Changed, context: &Context, parses: &Parses) -> Option<(Option<Entry>, Option<Entry>)> {
    let before = file.entries.before.as_ref()?;
    let after = file.entries.after.as_ref()?;
    let old = layout(file, &file.before, context)?;
    let new = layout(file, &file.after, context)?;
    let tests = graft(&old, &new);
    let source = graft(&new, &old);
    let tokens =
        |bytes: &[u8]| bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
    if tests == old.bytes {
        return None;
    }
    let code = |bytes: &[u8]| parses.of(file.path, bytes).map(|parsed| parsed.root().hash());
    if tokens(&source) == tokens(old.bytes) && code(&source) == code(old.bytes) {
        return Some((Some(after.clone()), Some(before.clone())));
    }
    Some((
        Some(Entry { bytes: tests.into(), mode: before.mode }),
        Some(Entry { bytes: source.into(), mode: after.mode }),
    ))
}

fn layout<'a>(file: &Changed, side: &Side<'a>, context: &Context) -> Option<Layout<'a>> {
    let mut layout = Layout { bytes: side.bytes, ..Layout::default() };
    layout.slots.insert(String::new(), side.bytes.len());
    match (&side.parsed, file_name(file.path)) {
        (Some(parsed), _) => layout.find_in_code(file, parsed, context.runs_doctests(file.path)),
        (None, "package.json") => layout.find_json_members()?,
        (None, "Cargo.toml" | "pyproject.toml") => layout.find_sections(&toml_headers(side.bytes)?),
        (None, "setup.cfg") => layout.find_sections(&ini_headers(side.bytes)),
        _ => return None,
    }
    layout.regions.sort_by_key(|region| region.range.start);
    let mut seen: HashMap<String, usize> = HashMap::new();
    for region in &mut layout.regions {
        let count = seen.entry(region.key.clone()).or_default();
        *count += 1;
        region.key = format!("{}#{count}", region.key);
    }
    Some(layout)
}

impl Layout<'_> {
    fn find_in_code(&mut self, file: &Changed, parsed: &File, with_doctests: bool) {
        let root = parsed.root();
        let inside_test = |node: Node| node.parent().is_some_and(|parent| file.is_inline_test(parent));
        for node in root.walk_outside(inside_test) {
            if file.is_inline_test(node) {
                let slot = node.parent().map(Node::scope_name).unwrap_or_default();
                let name = node.name().map_or_else(|| node.hash().to_string(), str::to_owned);
                let range = self.whole_lines(node.range(), true);
                self.regions.push(Region {
                    key: format!("{slot} {} {name}", node.node_type().key()),
                    range,
                    slot,
                    is_test: true,
                });
            } else if node.is(Kind::ItemList) {
                let close = node.range().end.saturating_sub(1);
                self.slots.insert(node.scope_name(), self.whole_lines(close..close, false).start);
            }
            let describable = node == root || node.name().is_some();
            let start = if node == root || node.semantics().docs_open_the_body {
                node.field("body").unwrap_or(node).children().next()
            } else {
                Some(node)
            };
            if let Some(start) =
                start.filter(|_| describable && with_doctests).map(|first| first.range().start)
            {
                self.slots.insert(doc_key(node), self.whole_lines(start..start, false).start);
            }
        }
        for doc in doctests::docs(parsed).into_iter().filter(|_| with_doctests) {
            let range = self.whole_lines(doc.range.clone(), false);
            if !doc.owner.and_ancestors().any(|owner| file.is_inline_test(owner)) {
                let (key, is_test) = (doc_key(doc.owner), !doc.steps().is_empty());
                self.regions.push(Region { slot: key.clone(), key, range, is_test });
            }
        }
    }

    /// Widens a range over the indentation before it and the line end after it. An item also takes the
    /// blank lines and doc comments above it.
    fn whole_lines(&self, range: Range<usize>, is_item: bool) -> Range<usize> {
        let line_start =
            |at: usize| self.bytes[..at].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let Range { mut start, mut end } = range;
        if self.bytes[line_start(start)..start].trim_ascii().is_empty() {
            start = line_start(start);
            while is_item && start > 0 {
                let above = self.bytes[line_start(start - 1)..start].trim_ascii();
                if !above.is_empty() && !above.starts_with(b"///") {
                    break;
                }
                start = line_start(start - 1);
            }
        }
        if !self.bytes[..end].ends_with(b"\n") {
            end += self.bytes[end..].iter().take_while(|byte| b"; \t\r".contains(byte)).count();
            end += usize::from(self.bytes.get(end) == Some(&b'\n'));
        }
        start..end
    }

    /// `headers` are the sections' headers, in order. A section ends with its last line that is not blank.
    fn find_sections(&mut self, headers: &[Range<usize>]) {
        let starts: Vec<usize> =
            headers.iter().map(|header| self.whole_lines(header.clone(), false).start).collect();
        for (at, header) in headers.iter().enumerate() {
            let key = String::from_utf8_lossy(&self.bytes[header.clone()]).into_owned();
            let is_for_tests = key.contains("dev-dependencies")
                || among(&key, "[[test]] [[bench]] [dependency-groups] [flake8]")
                || (!key.contains("dependencies.")
                    && has_word(&key, "pytest coverage tox mypy ruff pyright pylint lints"));
            if is_for_tests {
                let next = starts.get(at + 1).copied().unwrap_or(self.bytes.len());
                let end = self.bytes[..next].trim_ascii_end().len();
                let range = starts[at]..self.whole_lines(end..end, false).end;
                self.regions.push(Region { key, range, slot: String::new(), is_test: true });
            }
        }
    }

    /// Each region is a member with the comma before it, so the first member cannot be one.
    fn find_json_members(&mut self) -> Option<()> {
        let (text, skipped) = exact_text(self.bytes)?;
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?.value?;
        let members = &parsed.as_object()?.properties;
        for pair in members.windows(2) {
            let key = pair[1].name.as_str().to_owned();
            if among(&key, "devDependencies jest mocha ava vitest nyc c8 tap eslintConfig xo") {
                let range = skipped + pair[0].value.end()..skipped + pair[1].value.end();
                self.regions.push(Region { key, range, slot: String::new(), is_test: true });
            }
        }
        self.slots.insert(String::new(), skipped + members.last()?.value.end());
        self.is_json = true;
        Some(())
    }
}

/// A file's text, and the length of the byte order mark before it. `None` unless it is valid UTF-8.
fn exact_text(bytes: &[u8]) -> Option<(&str, usize)> {
    let text = str::from_utf8(mendgate_diff::without_bom(bytes)).ok()?;
    Some((text, bytes.len() - text.len()))
}

/// Where each `[table]` and `[[table]]` is, in order.
fn toml_headers(bytes: &[u8]) -> Option<Vec<Range<usize>>> {
    let (text, skipped) = exact_text(bytes)?;
    let root = DeTable::parse(text).ok()?;
    let mut pending: Vec<_> = root.get_ref().values().collect();
    let mut headers = Vec::new();
    while let Some(value) = pending.pop() {
        match value.get_ref() {
            DeValue::Array(items) => pending.extend(items.iter()),
            DeValue::Table(table) => {
                // The span of a table is its header if it has one, and otherwise its key or its braces.
                let span = value.span();
                if text.get(span.clone())?.starts_with('[') {
                    headers.push(skipped + span.start..skipped + span.end);
                }
                pending.extend(table.values());
            }
            _ => {}
        }
    }
    headers.sort_by_key(|header| header.start);
    Some(headers)
}

fn ini_headers(bytes: &[u8]) -> Vec<Range<usize>> {
    let text = mendgate_diff::without_bom(bytes);
    let mut offset = bytes.len() - text.len();
    let mut headers = Vec::new();
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        let close = line.iter().position(|byte| *byte == b']').filter(|_| line.starts_with(b"["));
        headers.extend(close.map(|close| offset..offset + close + 1));
        offset += line.len();
    }
    headers
}

fn doc_key(owner: Node) -> String {
    format!("doc {} {}", owner.node_type().key(), owner.scope_name())
}

/// `base` with the test regions of `donor` in place of its own.
fn graft(base: &Layout, donor: &Layout) -> Vec<u8> {
    let by_key = |layout: &Layout| {
        layout.regions.iter().enumerate().map(|(at, region)| (region.key.clone(), at)).collect()
    };
    let ours: HashMap<String, usize> = by_key(base);
    let theirs: HashMap<String, usize> = by_key(donor);
    let mut edits: Vec<(Range<usize>, &[u8])> = Vec::new();
    for region in &base.regions {
        match theirs.get(&region.key).map(|at| &donor.regions[*at]) {
            Some(other) if region.is_test || other.is_test => {
                edits.push((region.range.clone(), &donor.bytes[other.range.clone()]))
            }
            // The donor dropped this test. If it lacks the whole definition too, the test stays with that.
            None if region.is_test && donor.slots.contains_key(&region.slot) => {
                edits.push((region.range.clone(), b""))
            }
            _ => {}
        }
    }
    for region in donor.regions.iter().filter(|region| region.is_test && !ours.contains_key(&region.key)) {
        if let Some(&at) = base.slots.get(&region.slot) {
            let starts_line = at == 0 || base.bytes[..at].ends_with(b"\n") || base.is_json;
            // A docstring cannot go into a body that shares its line with the `def`.
            if starts_line || !region.slot.starts_with("doc ") {
                edits.extend((!starts_line).then_some((at..at, b"\n".as_slice())));
                edits.push((at..at, &donor.bytes[region.range.clone()]));
            }
        }
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut grafted = Vec::with_capacity(base.bytes.len());
    let mut next = 0;
    for (range, text) in edits {
        grafted.extend_from_slice(base.bytes.get(next..range.start).unwrap_or_default());
        grafted.extend_from_slice(text);
        next = next.max(range.end);
    }
    grafted.extend_from_slice(&base.bytes[next..]);
    grafted
}
