//! Go's node types, and the names in its library and test frameworks.

use crate::lang::{BareKey, Declarers, Decorators, Glob, Kind, Library, Semantics, TestCalls, TestMarking};

pub(super) fn kinds(kind: Kind) -> &'static str {
    use Kind::*;
    match kind {
        Comment => "comment",
        Filler => "empty_statement",
        Spliced => "statement_list",
        Wrapper => "expression_statement parenthesized_expression literal_element expression_list",
        Name => "blank_identifier field_identifier identifier package_identifier type_identifier",
        Reference => "identifier type_identifier",
        Variable => "identifier",
        TypeName => "type_identifier",
        GenericType => "generic_type",
        Text => "raw_string_literal interpreted_string_literal rune_literal",
        RawText => "raw_string_literal",
        Character => "rune_literal",
        Number => "float_literal int_literal",
        Float => "float_literal",
        Negative => "unary_expression",
        Bool => "true false",
        Null => "nil",
        Collection => "literal_value expression_list",
        TypedCollection => "composite_literal",
        ExpressionList => "expression_list",
        Entry => "keyed_element",
        Call => "call_expression",
        Indexing => "index_expression",
        Operation => "binary_expression",
        Unary => "unary_expression",
        Block => "source_file block",
        Statements => "block",
        Assign => "assignment_statement",
        Increment => "inc_statement dec_statement",
        LocalDeclaration => "short_var_declaration",
        Import => "import_declaration import_spec",
        ImportItem => "import_spec",
        If => "if_statement",
        Switch => "expression_switch_statement",
        Case => "expression_case",
        Alternatives => "expression_list",
        Loop => "for_statement",
        RangeClause => "range_clause",
        LoopJump => "continue_statement break_statement",
        Return => "return_statement",
        Function => "function_declaration method_declaration func_literal",
        FieldList => "field_declaration_list",
        NamedItem => "type_spec type_alias",
        NamedByHolder => "func_literal",
        BindsNoName => "method_declaration",
        Decorated | OptionalParentheses | KeepsSemicolons | ImportPath | DeclaresNames | Template
        | JoinedText | TextContent | Interpolation | Regex | Options | Spread | Macro | MacroArguments
        | SoleArgument | KeywordArgument | RowArguments | GenericCallee | OptionalChain | Awaited
        | Transparent | ChainedComparison | Range | Bounds | ItemList | CompoundAssign | Variables
        | Outliving | Delete | Pass | Assert | Hoisted | With | Choice | InfixChoice | Else
        | LetCondition | Comprehension | Filter | ReturnsError | Yield | Raise | TakesFixtures | Class
        | Impl | Struct | Module | MacroDefinition | Decorator | Attribute | InnerAttribute => "",
    }
}

pub(super) const SEMANTICS: Semantics = Semantics {
    tests: TestMarking::FileName,
    bare_key: BareKey::Field,
    glob: Glob::AddsNames,
    has_block_scope: true,
    has_triple_quotes: false,
    docs_open_the_body: false,
    last_expression_is_result: false,
    statements_run_on_load: false,
    files_share_a_package: true,
    test_files_share_a_process: false,
    async_tests_may_not_run: false,
    // By `recover()` in one that is deferred.
    closures_can_end_tests: true,
    waits_by_callback: true,
    types_shape_values: true,
};

pub(super) const LIBRARY: Library = Library {
    nulls: "",
    loading_functions: "",
    loading_methods: "",
    // An import names a folder.
    module_endings: "",
    standard_prefix: None,
    common_modules: "",
    globals: "assert",
    global_prefixes: "",
    module_prefix: None,
    own_objects: "",
    prints: "print println t.Log t.Logf",
    exits: "os.Exit syscall.Exit",
    stack_readers: "runtime.Caller runtime.Callers runtime.Stack runtime/debug.Stack",
    environment_readers: "Getenv LookupEnv",
    process_sources: "Args Getenv LookupEnv Executable Lookup",
    equality_methods: "Equal Equals",
    test_folders: "",
    collected_prefix: None,
    loaded_with_tests: None,
    package_files: "",
    startup_stems: "",
    startup_extensions: "",
    other_systems: "windows darwin plan9 js wasm freebsd android ios",
    runners: "",
    runner_variables: "",
    test_detectors: "testing.Testing testing.Short testing.Verbose",
    test_modules: "",
    assertion_libraries: "",
    patching_methods: "",
    patching_calls: "",
    test_calls: Some(TestCalls {
        tests: Declarers { functions: "It Specify it specify test", methods: "Run" },
        suites: Declarers { functions: "Describe Context When describe context suite", methods: "" },
        modifiers: "",
    }),
    hook_prefix: None,
    skips: "",
    ending_calls: "os.Exit runtime.Goexit",
    ending_errors: "",
    decorators: Decorators { free_to_add: "", free_to_edit: "", free_to_remove: "", hiding: "" },
};
