//! The node types of C and C++, and the names in their libraries and test frameworks.

use crate::lang::{BareKey, Decorators, Glob, Kind, Library, Semantics, TestMarking};

pub(super) fn kinds(kind: Kind) -> &'static str {
    use Kind::*;
    match kind {
        Comment => "comment",
        Spliced => {
            "pointer_declarator reference_declarator array_declarator function_declarator parenthesized_declarator \
             abstract_function_declarator subscript_argument_list"
        }
        Wrapper => "expression_statement parenthesized_expression condition_clause",
        Name => "identifier field_identifier type_identifier namespace_identifier this",
        Reference => "identifier type_identifier",
        Variable => "identifier",
        TypeName => "type_identifier",
        GenericType => "template_type",
        Text => "string_literal char_literal",
        Character => "char_literal",
        JoinedText => "concatenated_string",
        TextContent => "string_content",
        Number => "number_literal",
        Negative | Unary => "unary_expression",
        Bool => "true false",
        Null => "null",
        Collection => "initializer_list",
        TypedCollection => "compound_literal_expression",
        Entry => "initializer_pair",
        Call => "call_expression",
        RowArguments => "argument_list",
        GenericCallee | Transparent => "template_function template_method",
        Indexing => "subscript_expression",
        Operation => "binary_expression",
        Block => "translation_unit compound_statement declaration_list field_declaration_list",
        Statements => "compound_statement",
        Assign => "assignment_expression",
        Increment => "update_expression",
        Variables => "declaration field_declaration",
        Assert => "static_assert_declaration",
        Import => "preproc_include",
        If => "if_statement",
        Choice => "conditional_expression",
        Else => "else_clause",
        Switch => "switch_statement",
        Case => "case_statement",
        Loop => "for_statement for_range_loop while_statement do_statement",
        LoopJump => "break_statement continue_statement goto_statement",
        Return => "return_statement",
        Raise => "throw_statement",
        Function => "function_definition lambda_expression",
        BindsNoName => "lambda_expression",
        Class => "class_specifier struct_specifier",
        Module => "namespace_definition linkage_specification",
        NamedItem => {
            "namespace_definition preproc_def preproc_function_def type_definition alias_declaration enum_specifier"
        }
        Filler | Decorated | OptionalParentheses | KeepsSemicolons | ImportPath | DeclaresNames | RawText
        | Template | Interpolation | Regex | Float | Options | ExpressionList | Spread | Macro
        | MacroArguments | SoleArgument | KeywordArgument | OptionalChain | Awaited | ChainedComparison
        | Range | Bounds | ItemList | CompoundAssign | LocalDeclaration | Outliving | Delete | Pass
        | ImportItem | Hoisted | With | InfixChoice | LetCondition | Alternatives | RangeClause
        | Comprehension | Filter | ReturnsError | Yield | TakesFixtures | Impl | Struct | FieldList
        | MacroDefinition | NamedByHolder | Decorator | Attribute | InnerAttribute => "",
    }
}

pub(super) const SEMANTICS: Semantics = Semantics {
    tests: TestMarking::Convention,
    collects: |_| true,
    bare_key: BareKey::Field,
    glob: Glob::AddsNames,
    has_block_scope: true,
    members_are_in_scope: true,
    has_preprocessor: true,
    has_triple_quotes: false,
    docs_open_the_body: false,
    last_expression_is_result: false,
    statements_run_on_load: false,
    files_share_a_package: false,
    test_files_share_a_process: false,
    async_tests_may_not_run: false,
    closures_can_end_tests: false,
    waits_by_callback: false,
    types_shape_values: false,
};

pub(super) const LIBRARY: Library = Library {
    nulls: "",
    loading_functions: "",
    loading_methods: "",
    module_endings: "",
    standard_prefix: None,
    common_modules: "",
    globals: "",
    global_prefixes: "",
    module_prefix: None,
    own_objects: "this",
    prints: "printf fprintf puts",
    exits: "exit _exit _Exit quick_exit",
    stack_readers: "",
    environment_readers: "getenv secure_getenv",
    process_sources: "",
    equality_methods: "operator==",
    test_folders: "",
    collected_prefix: None,
    loaded_with_tests: None,
    package_files: "",
    startup_stems: "",
    startup_extensions: "",
    other_systems: "",
    runners: "",
    runner_variables: "CTEST_* GTEST_*",
    test_detectors: "testing.UnitTest.GetInstance .testing.UnitTest.GetInstance",
    test_modules: "gtest/gtest catch2/catch_test_macros",
    assertion_libraries: "",
    mock_libraries: "",
    module_tables: "",
    patching_methods: "ON_CALL",
    patching_calls: "",
    test_calls: None,
    hook_prefix: None,
    skips: "GTEST_SKIP",
    ending_calls: "GTEST_SKIP SKIP TEST_IGNORE TEST_IGNORE_MESSAGE TEST_PASS TEST_PASS_MESSAGE _exit _Exit \
                   quick_exit longjmp",
    ending_errors: "",
    decorators: Decorators { free_to_add: "", free_to_edit: "", free_to_remove: "", hiding: "" },
};
