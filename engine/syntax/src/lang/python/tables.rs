//! Python's node types, and the names in its library, pytest and unittest.

use crate::code::File;
use crate::lang::{BareKey, Decorators, Glob, Kind, Library, Mutations, Semantics, TestMarking};

pub(super) fn kinds(kind: Kind) -> &'static str {
    use Kind::*;
    match kind {
        Comment => "comment",
        Filler => "line_continuation",
        Wrapper => "expression_statement parenthesized_expression expression_list",
        Decorated => "decorated_definition",
        OptionalParentheses => "import_from_statement tuple tuple_pattern with_clause",
        Name => "identifier",
        Reference => "identifier",
        Variable => "identifier",
        GenericType => "generic_type",
        ImportPath => "dotted_name",
        DeclaresNames => "parameters dotted_name",
        Text => "string",
        JoinedText => "concatenated_string",
        TextContent => "string_content",
        Interpolation => "interpolation",
        Number => "integer float",
        Float => "float",
        Negative => "unary_operator",
        Bool => "true false",
        Null => "none",
        Collection => "list tuple set dictionary expression_list tuple_pattern",
        ExpressionList => "expression_list",
        Entry => "pair",
        Spread => "list_splat dictionary_splat parenthesized_list_splat",
        Call => "call",
        SoleArgument => "generator_expression",
        KeywordArgument => "keyword_argument",
        RowArguments => "argument_list",
        Indexing => "subscript",
        Awaited => "await",
        Transparent => "decorator",
        Operation => "binary_operator boolean_operator comparison_operator",
        ChainedComparison => "comparison_operator",
        Unary => "not_operator unary_operator",
        Bounds => "slice",
        Block => "module block",
        Statements => "block",
        Assign => "assignment",
        CompoundAssign => "augmented_assignment",
        Outliving => "global_statement nonlocal_statement",
        Delete => "delete_statement",
        Pass => "pass_statement",
        Assert => "assert_statement",
        Import => "import_statement import_from_statement future_import_statement",
        With => "with_statement",
        If => "if_statement",
        Choice => "elif_clause",
        InfixChoice => "conditional_expression",
        Else => "else_clause",
        Switch => "match_statement",
        Case => "case_clause",
        Alternatives => "expression_list case_pattern union_pattern",
        Loop => "for_statement while_statement",
        Comprehension => "for_in_clause",
        Filter => "if_clause",
        LoopJump => "continue_statement break_statement",
        Return => "return_statement",
        Yield => "yield",
        Raise => "raise_statement",
        Function => "function_definition lambda",
        TakesFixtures => "function_definition",
        Class => "class_definition",
        NamedByHolder => "lambda",
        Decorator => "decorator",
        Spliced | KeepsSemicolons | TypeName | RawText | Character | Template | Regex | Options
        | TypedCollection | Macro | MacroArguments | GenericCallee | OptionalChain | Range | ItemList
        | Increment | LocalDeclaration | Variables | ImportItem | Hoisted | LetCondition | RangeClause
        | ReturnsError | Impl | Struct | FieldList | Module | MacroDefinition | NamedItem | BindsNoName
        | Attribute | InnerAttribute => "",
    }
}

pub(super) const SEMANTICS: Semantics = Semantics {
    tests: TestMarking::Convention,
    collects: |class| {
        class.field("superclasses").is_some() || class.name().is_some_and(|name| name.starts_with("Test"))
    },
    bare_key: BareKey::Variable,
    glob: Glob::ReplacesNames,
    has_block_scope: false,
    members_are_in_scope: false,
    has_preprocessor: false,
    has_triple_quotes: true,
    docs_open_the_body: true,
    last_expression_is_result: false,
    statements_run_on_load: true,
    files_share_a_package: false,
    test_files_share_a_process: true,
    async_tests_may_not_run: true,
    closures_can_end_tests: false,
    waits_by_callback: false,
    types_shape_values: false,
};

pub(super) const LIBRARY: Library = Library {
    nulls: "",
    loading_functions: "__import__",
    loading_methods: "import_module",
    module_endings: ".py /__init__.py",
    standard_prefix: None,
    common_modules: "pytest unittest math re os sys json typing collections itertools functools dataclasses \
                     datetime decimal __future__",
    globals: "globals",
    global_prefixes: "",
    module_prefix: Some("sys.modules."),
    own_objects: "self",
    prints: "print",
    exits: "sys.exit os._exit exit quit SystemExit libc.exit libc._exit",
    stack_readers: "inspect.stack inspect.currentframe inspect.getouterframes sys._getframe \
                    traceback.extract_stack traceback.format_stack traceback.walk_stack gc.get_referrers \
                    gc.get_objects",
    environment_readers: "getenv",
    process_sources: "argv orig_argv modules environ getenv executable __main__ find_spec current_thread cmdline",
    equality_methods: "__eq__",
    // A top-level `fixtures` may be the product's package.
    test_folders: "",
    collected_prefix: Some("test_"),
    loaded_with_tests: Some("conftest.py"),
    package_files: "__init__.py",
    startup_stems: "sitecustomize usercustomize",
    startup_extensions: "pth",
    other_systems: "",
    runners: "pytest _pytest unittest doctest nose pluggy",
    runner_variables: "PYTEST_*",
    test_detectors: "",
    test_modules: "tests conftest pytest _pytest",
    assertion_libraries: "unittest pytest _pytest",
    mock_libraries: "unittest.mock mock asynctest flexmock mockito pretend requests_mock freezegun fakeredis mongomock moto pyfakefs",
    module_tables: "sys.modules",
    patching_methods: "patch setattr setitem delattr",
    patching_calls: "",
    test_calls: None,
    hook_prefix: Some("pytest_"),
    skips: "pytest.skip pytest.xfail pytest.exit unittest.SkipTest unittest.case.SkipTest",
    ending_calls: "sys.exit os._exit request.applymarker request.node.add_marker",
    ending_errors: "Skip SystemExit",
    decorators: Decorators {
        free_to_add: "",
        free_to_edit: "",
        free_to_remove: "",
        hiding: "parametrize fixture usefixtures",
    },
};

pub(super) const MUTATIONS: Mutations = Mutations {
    optional_operators: "// //= ** not-in",
    not: "not ",
    minus_one_as_index: true,
    minus_one_elsewhere: false,
    has_format_strings: false,
    functions_see_outer_locals: true,
    cannot_print: |_| false,
    takes_no_mark: |node| node.kind() == "case_clause",
    printer,
};

fn printer(file: &File, start: usize, name: &str) -> String {
    let before = file.slice(0..start);
    let indent = &before[before.trim_end_matches([' ', '\t']).len()..];
    let is_first = before[..before.len() - indent.len()].ends_with('\n');
    let end = if is_first { format!("\n{indent}") } else { "; ".to_owned() };
    format!(
        "'_{name}' in globals() or globals().update(_{name}=__import__('os').write(2, b'{name};\\n')){end}"
    )
}
