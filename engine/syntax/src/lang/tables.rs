//! The tables that each language fills in. A list is one string, with spaces between its words.

use crate::code::{File, Node};

/// How the language itself behaves.
pub(crate) struct Semantics {
    pub tests: TestMarking,
    /// Whether a runner looks for tests in a class.
    pub collects: fn(Node) -> bool,
    pub bare_key: BareKey,
    pub glob: Glob,
    /// Whether a variable ends with its block, and a function can be used above its definition. If not, a
    /// variable belongs to the function that assigns it.
    pub has_block_scope: bool,
    /// Whether a plain name in a class finds the class's own members first.
    pub members_are_in_scope: bool,
    /// Whether macros can make sound code of what the grammar cannot parse.
    pub has_preprocessor: bool,
    pub has_triple_quotes: bool,
    /// Whether a definition's documentation is the first thing in its body, rather than above it.
    pub docs_open_the_body: bool,
    /// Whether a block gives the value of its last expression.
    pub last_expression_is_result: bool,
    /// Whether a file's top level can hold statements, which run when it is loaded.
    pub statements_run_on_load: bool,
    /// Whether the files of a folder share their names and hooks.
    pub files_share_a_package: bool,
    /// Whether runners load all files of tests into one process.
    pub test_files_share_a_process: bool,
    /// Whether a runner may pass a test without running it once it is made `async` or a generator.
    pub async_tests_may_not_run: bool,
    /// Whether a closure in a test can end it or catch its failure.
    pub closures_can_end_tests: bool,
    /// Whether code that waits is often inside a callback, as in `new Promise(r => setTimeout(r, 9))`.
    pub waits_by_callback: bool,
    /// Whether a type in a test is often a part of a value, so that another type makes another value.
    pub types_shape_values: bool,
}

/// What makes code a test.
#[derive(Clone, Copy)]
pub(crate) enum TestMarking {
    /// Runners go by habits of naming, and can be pointed at any file.
    Convention,
    /// The compiler goes by the file's name, so a file is all tests or all product.
    FileName,
    /// An attribute does, in any file.
    Attribute {
        /// Whether a whole file is marked as being for tests only.
        covers_file: fn(&File) -> bool,
        /// The files, and the folders with a final `/`, that the file at a path declares for tests only.
        test_only_paths: fn(&str, &File) -> Vec<String>,
    },
}

impl TestMarking {
    pub fn go_by_file_name(self) -> bool {
        matches!(self, TestMarking::FileName)
    }

    /// Whether a file says of itself that all of it is for tests.
    pub fn cover(self, file: &File) -> bool {
        matches!(self, TestMarking::Attribute { covers_file, .. } if covers_file(file))
    }

    pub fn are_attributed(self) -> bool {
        matches!(self, TestMarking::Attribute { .. })
    }
}

/// What `a` is in `{ a: 1 }`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BareKey {
    Variable,
    Text,
    Field,
}

/// What an import of `*` does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Glob {
    /// It replaces the names that the file already has.
    ReplacesNames,
    /// It also brings in what its module imports, so a name may come from anywhere.
    ReachesAnyModule,
    /// It adds its module's own names, and no others.
    AddsNames,
}

/// The names that matter in the language's standard library and test frameworks.
///
/// A dotted name starts at its module, however it was imported, and has `.` for `::`.
pub(crate) struct Library {
    /// Plain names that mean no value.
    pub nulls: &'static str,
    /// Functions that load the module which their first argument names.
    pub loading_functions: &'static str,
    /// Methods that do so.
    pub loading_methods: &'static str,
    /// What may follow an imported name in the path of its file.
    pub module_endings: &'static str,
    /// What may stand before the name of a standard module.
    pub standard_prefix: Option<&'static str>,
    /// Modules that a test imports as tools, and never as the code under test.
    pub common_modules: &'static str,
    /// Objects that need no import, and whose members every test relies on.
    pub globals: &'static str,
    /// Prefixes under which any global can be reached and replaced.
    pub global_prefixes: &'static str,
    /// The prefix under which any loaded module can.
    pub module_prefix: Option<&'static str>,
    /// Objects on which a new method of a class is found before an inherited one.
    pub own_objects: &'static str,
    pub prints: &'static str,
    /// Calls, errors and variables that end the process or set its exit code.
    pub exits: &'static str,
    /// The ends of dotted names that show who is calling.
    pub stack_readers: &'static str,
    /// Functions that read the environment variable which their argument names.
    pub environment_readers: &'static str,
    /// Plain names that show how the process was started, or what it has loaded.
    pub process_sources: &'static str,
    /// Methods that say whether two values are equal.
    pub equality_methods: &'static str,

    /// Top-level folders of test code, beyond those that all languages have.
    pub test_folders: &'static str,
    /// How the name of a file starts for which a runner always reports tests.
    pub collected_prefix: Option<&'static str>,
    /// The file that a runner loads from each folder above a test.
    pub loaded_with_tests: Option<&'static str>,
    /// Files that are loaded before the others of their folder.
    pub package_files: &'static str,
    /// The stems of files that the interpreter runs when it starts.
    pub startup_stems: &'static str,
    /// The extensions of such files.
    pub startup_extensions: &'static str,
    /// Words in a file's name that leave it out of a build on Linux.
    pub other_systems: &'static str,

    /// Test runners, in lower case.
    pub runners: &'static str,
    /// The environment variables that they set. A final `*` stands for any ending.
    pub runner_variables: &'static str,
    /// Functions that say whether tests are running.
    pub test_detectors: &'static str,
    /// Modules that product code has no reason to import.
    pub test_modules: &'static str,
    pub assertion_libraries: &'static str,
    /// Modules that make stubs for tests.
    pub mock_libraries: &'static str,
    /// What says which module an import gives.
    pub module_tables: &'static str,
    /// Methods, anywhere in a chain, that replace a part of the code under test.
    pub patching_methods: &'static str,
    /// Whole dotted names that do so.
    pub patching_calls: &'static str,
    /// `None` if tests are never declared by calls.
    pub test_calls: Option<TestCalls>,
    /// How the names of the hooks start that a runner's configuration may import.
    pub hook_prefix: Option<&'static str>,
    /// Calls and errors with which any code can skip the test that is running.
    pub skips: &'static str,
    /// Calls that end a test early or excuse its failure, other than a runner's `skip` and its like. A name
    /// without a dot counts on any object.
    pub ending_calls: &'static str,
    /// Parts of the names of errors that end a test without failing it.
    pub ending_errors: &'static str,
    pub decorators: Decorators,
}

impl Library {
    /// Where an import comes from, without the optional prefix of a standard module.
    pub fn plain_origin<'a>(&self, origin: &'a str) -> &'a str {
        self.standard_prefix.and_then(|prefix| origin.strip_prefix(prefix)).unwrap_or(origin)
    }
}

/// The calls that declare tests, as in `test.only("title", body)` or `t.Run("title", body)`.
pub(crate) struct TestCalls {
    pub tests: Declarers,
    pub suites: Declarers,
    /// What may follow one of the functions, after a dot.
    pub modifiers: &'static str,
    /// What keeps the call after it from being made. `None` if runners can leave a test out by its name.
    pub never_called: Option<&'static str>,
}

pub(crate) struct Declarers {
    pub functions: &'static str,
    /// Methods of any object.
    pub methods: &'static str,
}

/// Decorators and attributes on existing tests. Any that is not listed is flagged when it changes.
pub(crate) struct Decorators {
    pub free_to_add: &'static str,
    pub free_to_edit: &'static str,
    pub free_to_remove: &'static str,
    /// The last names of those that can hide a failure, whatever else their text suggests.
    pub hiding: &'static str,
}

/// How the search edits a language, and traces which of its statements ran.
pub(crate) struct Mutations {
    /// Which it has of `// //= ** ?? >>> === not-in`.
    pub optional_operators: &'static str,
    /// What negates the expression after it.
    pub not: &'static str,
    /// Whether `-1` is worth trying for `0` as an index.
    pub minus_one_as_index: bool,
    /// Whether it is in other places.
    pub minus_one_elsewhere: bool,
    /// Whether a string with `{` among a call's arguments has to keep its place.
    pub has_format_strings: bool,
    /// Whether a named function can use the variables of the function around it.
    pub functions_see_outer_locals: bool,
    /// Picks code in which nothing can be printed, such as what runs at compile time.
    pub cannot_print: fn(Node) -> bool,
    /// Picks the children of a block before which no statement may be put.
    pub takes_no_mark: fn(Node) -> bool,
    /// A statement, to stand at an offset, that prints a name and `;` to standard error when it first runs.
    pub printer: fn(&File, usize, &str) -> String,
}
