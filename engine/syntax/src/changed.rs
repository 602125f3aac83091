//! The files of a change, each parsed once and given the role that it has in this run.

use std::sync::Arc;

use mendgate_diff::{Change, FileChange};

use crate::code::{File, Node, code_lines};
use crate::lang::{Lang, TestMarking};
use crate::role::{in_test_folder, is_code, is_manifest};
use crate::words::{among, folder, has_word, stem};
use crate::{Context, Flag, FlagKind, Keeps, Parses, Role, role_of};

/// One side of a changed file. A side that does not exist is empty.
pub(crate) struct Side<'a> {
    pub exists: bool,
    pub bytes: &'a [u8],
    pub parsed: Option<Arc<File>>,
}

pub(crate) struct Changed<'a> {
    pub path: &'a str,
    pub role: Role,
    pub entries: &'a FileChange,
    pub before: Side<'a>,
    pub after: Side<'a>,
    /// Whether a runner found tests in this file although it is product code.
    pub holds_tests: bool,
}

impl<'a> Changed<'a> {
    pub fn all(change: &'a Change, context: &Context, parses: &Parses) -> Vec<Changed<'a>> {
        let mut files: Vec<_> =
            change.files().map(|(path, entries)| Changed::new(path, entries, parses)).collect();
        files.iter_mut().for_each(|file| file.settle_role(context));
        let for_tests: Vec<String> = files.iter().flat_map(Changed::test_only_paths).collect();
        for file in files.iter_mut().filter(|file| file.role == Role::Source && !file.before.exists) {
            let covers =
                |path: &String| file.path == path || (path.ends_with('/') && file.path.starts_with(path));
            if for_tests.iter().any(covers) {
                file.role = Role::Test;
            }
        }
        files
    }

    /// The files of a part of a change, with the roles that they have in `whole`.
    pub fn part_of(whole: &[Changed], part: &'a Change, parses: &Parses) -> Vec<Changed<'a>> {
        let with_role = |(path, entries)| {
            let settled = &whole[whole.binary_search_by(|file| file.path.cmp(path)).ok()?];
            Some(Changed {
                role: settled.role,
                holds_tests: settled.holds_tests,
                ..Changed::new(path, entries, parses)
            })
        };
        part.files().filter_map(with_role).collect()
    }

    fn new(path: &'a str, entries: &'a FileChange, parses: &Parses) -> Self {
        let side = |entry: &'a Option<mendgate_diff::Entry>| {
            let bytes = entry.as_ref().map_or(&[][..], |entry| &entry.bytes);
            Side { exists: entry.is_some(), bytes, parsed: parses.of(path, bytes) }
        };
        Changed {
            path,
            role: role_of(path),
            entries,
            before: side(&entries.before),
            after: side(&entries.after),
            holds_tests: false,
        }
    }

    /// Corrects the role that the path suggests by the file's content and by what the run knows.
    fn settle_role(&mut self, context: &Context) {
        let path = self.path;
        let is_known = context.known_test_paths.iter().any(|known| known == path);
        // The baseline decides, so that a change cannot move a file from one side to the other.
        let original = if self.before.exists { &self.before } else { &self.after };
        let parsed = original.parsed.as_deref();
        if let Some(role) = context.role_in_gates(path, self.role, original, !self.before.exists) {
            self.role = role;
            return;
        }
        let has_tests = parsed.is_some_and(|file| file.tests().next().is_some());
        let asserts = || {
            parsed.is_some_and(|file| {
                file.root().assertions().any(|check| check.enclosing_function().is_none())
            })
        };
        self.role = match (self.role, parsed) {
            (Role::Test, Some(file))
                if !is_known && !context.runs_script(path) && only_sounds_like_test(path, file) =>
            {
                Role::Source
            }
            (Role::Source, Some(file)) if file.lang.semantics().tests.are_attributed() => {
                if file.lang.semantics().tests.cover(file) { Role::Test } else { Role::Source }
            }
            (Role::Source, Some(file)) if is_known && has_tests => {
                self.holds_tests =
                    !file.lang.semantics().tests.go_by_file_name() && defines_what_it_tests(file);
                if self.holds_tests { Role::Source } else { Role::Test }
            }
            (Role::Source, Some(_)) if context.runs_script(path) => {
                let is_harness = crate::commands::is_named_as_harness(path);
                if is_harness || (asserts() && !parsed.is_some_and(defines_what_it_tests)) {
                    Role::Test
                } else {
                    Role::Source
                }
            }
            (Role::Source, None) if is_known && is_code(path) && Lang::of(path).is_none() => Role::Test,
            (Role::Source, None) if !is_code(path) && !is_manifest(path) && is_fixture_of(path, context) => {
                Role::TestData
            }
            (role, _) => role,
        };
    }

    /// The files, and the folders with a final `/`, that this file declares for test builds only.
    fn test_only_paths(&self) -> Vec<String> {
        let Some(file) = &self.after.parsed else { return Vec::new() };
        match file.lang.semantics().tests {
            TestMarking::Attribute { test_only_paths, .. } => test_only_paths(self.path, file),
            TestMarking::FileName | TestMarking::Convention => Vec::new(),
        }
    }

    /// Both trees, if both sides could be parsed.
    pub fn trees(&self) -> Option<(&File, &File)> {
        self.before.parsed.as_deref().zip(self.after.parsed.as_deref())
    }

    /// Whether only the baseline's side could be parsed, and macros cannot be the reason.
    pub fn has_outgrown_its_grammar(&self) -> bool {
        let was_parsed =
            self.before.parsed.as_ref().is_some_and(|old| !old.lang.semantics().has_preprocessor);
        was_parsed && self.after.parsed.is_none()
    }

    /// The lines of both sides, with comments blanked.
    pub fn code_lines(&self) -> (Vec<String>, Vec<String>) {
        let lines = |side: &Side| code_lines(self.path, side.bytes, side.parsed.as_deref());
        (lines(&self.before), lines(&self.after))
    }

    pub fn is_binary(&self) -> bool {
        Lang::of(self.path).is_none() && (self.before.bytes.contains(&0) || self.after.bytes.contains(&0))
    }

    /// Whether a node of this product file is the whole of an inline test or test module.
    pub fn is_inline_test(&self, node: Node) -> bool {
        let is_top_level = node.parent().is_some_and(|parent| parent.parent().is_none());
        node.is_test_item()
            || (is_top_level && self.holds_tests && (node.is_fixture() || node.walk().any(Node::is_test)))
    }

    /// The outermost inline tests and test modules of one of this file's trees.
    pub fn inline_tests<'t>(&self, tree: &'t File) -> Vec<Node<'t>> {
        let inside = |node: Node| node.parent().is_some_and(|parent| self.is_inline_test(parent));
        tree.root().walk_outside(inside).filter(|node| self.is_inline_test(*node)).collect()
    }

    pub fn flag(&self, kind: FlagKind, line: Option<u32>, reason: impl Into<String>) -> Flag {
        // With its assertions intact, a test that passed before the edit asks for as much after it.
        let keeps = if kind == FlagKind::TestEdited { Keeps::Checks } else { Keeps::Nothing };
        Flag { kind, path: self.path.to_owned(), line, reason: reason.into(), keeps, test: None }
    }
}

/// The one at `path` among `files`, which are in the order of their paths.
pub(crate) fn file_of<'f, 'a>(files: &'f [Changed<'a>], path: &str) -> Option<&'f Changed<'a>> {
    files.binary_search_by(|file| file.path.cmp(path)).ok().map(|at| &files[at])
}

/// Whether a file such as `ab_test.py` or `speed-test.js` is product code after all.
fn only_sounds_like_test(path: &str, file: &File) -> bool {
    let helper = "util utils helper helpers support common setup fixture fixtures data case cases base macros settings config \
                  testutil testutils testharness";
    let name = stem(path);
    let is_example = has_word(folder(path), "example examples doc docs");
    !file.lang.semantics().tests.go_by_file_name()
        && !in_test_folder(path)
        && !path.starts_with("spec")
        && !name.contains('.')
        && (is_example || !among(name, "test tests"))
        && !has_word(name, helper)
        && !crate::words::has_any(&file.text, "assert expect( #[test] pytest unittest")
        && file.tests().next().is_none()
        && (is_example || file.root().walk().any(Node::is_function))
}

/// Whether a file's checks call a public function of its own, with no other code of the project in sight.
fn defines_what_it_tests(file: &File) -> bool {
    let root = file.root();
    let definitions = root.children().filter(|node| {
        !node.is_fixture() && !node.walk().any(|inner| inner.is_test() || inner.is_assertion())
    });
    let own: Vec<_> = definitions.filter_map(Node::name).filter(|name| !name.starts_with('_')).collect();
    let is_tool = |origin: &str| {
        let library = file.lang.library();
        library.plain_origin(origin) != origin
            || among(crate::words::first_part(origin), library.common_modules)
    };
    root.all_imports().iter().all(|import| is_tool(&import.origin))
        && root.references().filter(|name| own.contains(name)).count() > own.len()
}

/// Whether a data file outside the test folders is there for the failing tests.
fn is_fixture_of(path: &str, context: &Context) -> bool {
    has_word(path, "fixture fixtures snapshot snapshots golden goldens expected")
        && context
            .test_files
            .iter()
            .any(|(own, text)| own == path || crate::words::text_of(text).contains(stem(path)))
}
