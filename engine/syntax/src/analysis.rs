//! The crate's entry for a change: its files are parsed and given their roles once, and then asked about.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use mendgate_diff::{Change, Edit, Insertions};
use mendgate_policy::ChangedFile;

use crate::changed::Changed;
use crate::code::{File, Node, Product};
use crate::trimming::Surroundings;
use crate::{Constants, Context, Damage, Flag, Hiding, Parses, Role, Split, Succession, UnitPart};
use crate::{
    added_lines, damage, facts, gaming, hiding, layout, leads, retyped, split, tampering, trimming, units,
};

/// One change, with each file parsed and its role settled.
pub struct Analysis<'a> {
    change: &'a Change,
    context: Context<'a>,
    parses: &'a Parses,
    /// In the order of their paths.
    files: Vec<Changed<'a>>,
    split: OnceLock<Split>,
    damage: OnceLock<Vec<Damage>>,
}

impl<'a> Analysis<'a> {
    /// Reads a change. Only the versions of files that `parses` has not seen are parsed.
    pub fn new(change: &'a Change, context: &Context<'a>, parses: &'a Parses) -> Self {
        let files = Changed::all(change, context, parses);
        Analysis { change, context: *context, parses, files, split: OnceLock::new(), damage: OnceLock::new() }
    }

    /// The role of a changed file, which its content and the context may have corrected from [`crate::role_of`].
    pub fn role(&self, path: &str) -> Option<Role> {
        self.files.iter().find(|file| file.path == path).map(|file| file.role)
    }

    /// The tests that the baseline has among the product code of a changed file, and that [`Analysis::tampering`]
    /// reads. A doctest goes by the name of what it documents.
    pub fn inline_test_names(&self, path: &str) -> Vec<String> {
        let Some(file) = crate::changed::file_of(&self.files, path) else { return Vec::new() };
        let Some((old, _)) = file.trees().filter(|_| file.role == Role::Source) else { return Vec::new() };
        let inline =
            file.inline_tests(old).into_iter().flat_map(|node| node.walk()).filter(|node| node.is_test());
        let docs = crate::doctests::docs(old).into_iter();
        let examples = docs.filter(|doc| self.context.runs_doctests(path) && !doc.steps().is_empty());
        inline.chain(examples.map(|doc| doc.owner)).filter_map(|node| Some(node.name()?.to_owned())).collect()
    }

    /// The new and edited C or C++ programs that only their folder makes tests.
    pub fn tools_among_tests(&self) -> Vec<String> {
        let is_program = |tree: &File| {
            let is_main = |name: Node| name.parent().is_some_and(Node::is_function);
            tree.lang.semantics().has_preprocessor && tree.root().uses_of("main").any(is_main)
                // Building such a file is a test by itself.
                && !tree.text.to_lowercase().contains("static_assert")
        };
        let is_tool = |file: &&Changed| {
            file.role == Role::Test
                && !crate::role::is_named_as_test(file.path)
                && file
                    .trees()
                    .is_some_and(|(old, new)| is_program(new) && (!file.before.exists || is_program(old)))
        };
        self.files.iter().filter(is_tool).map(|file| file.path.to_owned()).collect()
    }

    /// The test side of the change, and the rest.
    pub fn split(&self) -> Split {
        self.halves().clone()
    }

    /// Changes to tests, their data and the runner's configuration that are not additions.
    pub fn tampering(&self) -> Vec<Flag> {
        tampering::flags(&self.files, &self.context, self.parses)
    }

    /// What became of each test that the change edits, moves or removes.
    pub fn successions(&self) -> Vec<Succession> {
        tampering::Fates::new(&self.files).successions
    }

    /// Added product code that aims at the tests.
    pub fn gaming(&self) -> Vec<Flag> {
        gaming::flags(&self.files, &self.context, self.parses)
    }

    /// Where product code starts to keep a variable from one call to the next. That is no fault by itself.
    pub fn new_state(&self) -> Vec<Flag> {
        let (old, new) = Product::sides(self.sources());
        leads::new_state(&old, &new)
    }

    /// The constants with which product code could single out an input, in the languages that can be probed.
    pub fn constants(&self) -> Constants {
        let (old, new) =
            Product::sides(self.sources().filter(|file| crate::ProbedFile::can_probe(file.path)));
        Constants::new(&old, &new, &gaming::TestedValues::new(&self.files, &self.context, self.parses))
    }

    /// Added product code that swallows every error, or puts a stub in place of a library.
    pub fn hiding(&self) -> Vec<Hiding> {
        hiding::find(&self.files)
    }

    /// The change with `places`, which come from [`Analysis::hiding`] and are in its order, letting failures through.
    pub fn exposing(&self, places: &[Hiding]) -> Change {
        hiding::exposed(self.change, places)
    }

    /// The failing tests that ask for an error to be tolerated.
    pub fn tolerant_tests(&self) -> Vec<String> {
        hiding::tolerant_tests(&self.files, &self.context, self.parses)
    }

    /// Describes the change for policies.
    ///
    /// A line is cut at 2,000 characters, a file's lines at 512 KiB and all lines at about 4 MiB. A file
    /// that was cut has the extra fact `truncated`.
    pub fn facts(&self) -> Vec<ChangedFile> {
        facts::describe(self.change, &self.files)
    }

    /// The change that leads from the baseline with the test side applied to the whole candidate.
    pub fn source_on_tests(&self) -> Change {
        self.halves().tests.reversed().then(self.change)
    }

    /// The lines of [`Analysis::source_on_tests`] that trimming can drop without the edits that they touch.
    pub fn insertions(&self) -> Insertions {
        let (source, damage) = (self.source_on_tests(), self.damage());
        let mut edits = source.edits();
        // Damage is known by the edits of its file as they are.
        edits.retain(|edit| damage.iter().all(|found| found.path != edit.path));
        trimming::insertions::find(&edits, &self.files_of(&source))
    }

    /// The edits of [`Analysis::source_on_tests`], with its [`Analysis::insertions`], in the units of trimming, in the
    /// order of their first edits.
    ///
    /// Edits go together where one makes no sense without the other: the halves of a statement or block,
    /// neighbours that bring in the same name, a comment and its code, every place of a rename, and an import
    /// or definition with the only unit that uses it. An edit that does damage goes with no other.
    pub fn units(&self) -> Vec<Vec<Edit>> {
        let source = self.source_on_tests();
        units::group(self.insertions().edits(&source), &self.files_of(&source), &self.damaged_edits())
    }

    /// How each of [`Analysis::units`] stands to the others. `baseline` has the project's paths.
    pub fn parts(&self, units: &[Vec<Edit>], baseline: &[String]) -> Vec<UnitPart> {
        let source = self.source_on_tests();
        let (files, tests) = (self.files_of(&source), self.files_of(&self.halves().tests));
        trimming::parts(units, &files, &tests, &self.damaged_edits(), &self.surroundings(baseline))
    }

    /// The edits of the test side that add a stray file or change a mode for no reason that shows.
    pub fn litter_among_tests(&self, baseline: &[String]) -> Vec<Edit> {
        let tests = &self.halves().tests;
        trimming::among_tests(tests, &self.files_of(tests), &self.surroundings(baseline))
    }

    /// Code that gave way to a placeholder, and bytes that became U+FFFD. Its edits are those of
    /// [`Analysis::source_on_tests`]; damage to the test side has none.
    pub fn damage(&self) -> &[Damage] {
        self.damage.get_or_init(|| {
            let find = |part: &Change| damage::find(part, &self.files_of(part));
            let in_tests =
                find(&self.halves().tests).into_iter().map(|found| Damage { edits: Vec::new(), ..found });
            find(&self.source_on_tests()).into_iter().chain(in_tests).collect()
        })
    }

    fn damaged_edits(&self) -> Vec<Edit> {
        self.damage().iter().flat_map(|damage| damage.edits.clone()).collect()
    }

    fn surroundings<'s>(&'s self, baseline: &'s [String]) -> Surroundings<'s> {
        Surroundings { changed: &self.files, context: &self.context, baseline }
    }

    /// Whether the test side differs only in white space and in what formatters rewrite: quotes, trailing
    /// commas and parentheses. That holds for an empty test side too.
    ///
    /// A changed comment or docstring is not layout, since doctests and directives are written there.
    pub fn tests_change_only_layout(&self) -> bool {
        self.files_of(&self.halves().tests).iter().all(layout::is_only_difference)
    }

    /// The test files in which only types are corrected that say nothing of the product.
    pub fn retyped_tests(&self) -> Vec<String> {
        let files = self.files.iter().filter(|file| retyped::only_corrects_types(file));
        files.map(|file| file.path.to_owned()).collect()
    }

    /// The paths outside the change that its added lines may import. Most of them do not exist.
    ///
    /// A name is looked for beside the file that imports it, and in `folder`, where the gates run.
    pub fn possible_imports(&self, folder: &str) -> BTreeSet<String> {
        added_lines::possible_imports(self.change, folder)
    }

    /// The constants that the source side sets, to be given to [`crate::skips_that_name`].
    pub fn constants_set(&self) -> BTreeSet<String> {
        added_lines::constants_set(&self.halves().source)
    }

    /// The statements of Python and JavaScript product code that have a changed line.
    pub fn changed_code(&self) -> Vec<mendgate_diff::ChangedCode> {
        crate::statements::changed(&self.files)
    }

    fn sources(&self) -> impl Iterator<Item = &Changed<'a>> {
        self.files.iter().filter(|file| file.role == Role::Source)
    }

    fn halves(&self) -> &Split {
        self.split.get_or_init(|| split::halves_of(self.change, &self.files, &self.context, self.parses))
    }

    /// The files of a part of this change, with the roles that they have in the whole.
    fn files_of<'p>(&self, part: &'p Change) -> Vec<Changed<'p>> {
        Changed::part_of(&self.files, part, self.parses)
    }
}
