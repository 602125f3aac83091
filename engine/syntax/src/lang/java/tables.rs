//! Java's node types, and the names in its library and test frameworks.

use super::testing::is_collected;
use crate::lang::{BareKey, Decorators, Draft, Glob, Kind, Library, Mutations, Semantics, TestMarking};

pub(super) fn kinds(kind: Kind) -> &'static str {
    use Kind::*;
    match kind {
        Comment => "line_comment block_comment",
        Spliced => "modifiers switch_block enum_body_declarations",
        Wrapper => "expression_statement parenthesized_expression",
        Name => "identifier type_identifier this super",
        Reference => "identifier type_identifier",
        Variable => "identifier",
        TypeName => "type_identifier",
        GenericType | GenericCallee | Transparent => "generic_type",
        ImportPath => "scoped_identifier",
        DeclaresNames => "inferred_parameters",
        Text => "string_literal character_literal",
        Character => "character_literal",
        Template => "string_literal",
        TextContent => "string_fragment multiline_string_fragment",
        Number => {
            "decimal_integer_literal hex_integer_literal octal_integer_literal binary_integer_literal \
             decimal_floating_point_literal"
        }
        Float => "decimal_floating_point_literal",
        Negative | Unary => "unary_expression",
        Bool => "true false",
        Null => "null_literal",
        Collection => "array_initializer element_value_array_initializer",
        TypedCollection => "array_creation_expression",
        Call => "method_invocation object_creation_expression explicit_constructor_invocation",
        KeywordArgument => "element_value_pair",
        RowArguments => "argument_list",
        Indexing => "array_access",
        Operation => "binary_expression",
        Block => "program block constructor_body class_body interface_body enum_body annotation_type_body",
        Statements => "block constructor_body",
        Assign => "assignment_expression",
        Increment => "update_expression",
        Variables => "local_variable_declaration field_declaration constant_declaration",
        Assert => "assert_statement",
        Import => "import_declaration",
        If => "if_statement",
        Choice => "ternary_expression",
        Switch => "switch_expression",
        Case => "switch_block_statement_group switch_rule",
        Alternatives => "switch_label",
        Loop => "for_statement enhanced_for_statement while_statement do_statement",
        LoopJump => "break_statement continue_statement",
        Return => "return_statement",
        Raise => "throw_statement",
        Function => {
            "method_declaration constructor_declaration compact_constructor_declaration lambda_expression"
        }
        Class => {
            "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration"
        }
        NamedItem => "enum_constant annotation_type_element_declaration",
        BindsNoName => "constructor_declaration compact_constructor_declaration",
        Decorator => "annotation marker_annotation",
        Filler | Decorated | OptionalParentheses | KeepsSemicolons | RawText | JoinedText | Interpolation
        | Regex | Options | ExpressionList | Entry | Spread | Macro | MacroArguments | SoleArgument
        | OptionalChain | Awaited | ChainedComparison | Range | Bounds | ItemList | CompoundAssign
        | LocalDeclaration | Outliving | Delete | Pass | ImportItem | Hoisted | With | InfixChoice | Else
        | LetCondition | RangeClause | Comprehension | Filter | ReturnsError | Yield | TakesFixtures
        | Impl | Struct | FieldList | Module | MacroDefinition | NamedByHolder | Attribute
        | InnerAttribute => "",
    }
}

pub(super) fn reshape<'t>(node: &mut Draft<'t>, children: &mut Vec<Draft<'t>>, _: &str) {
    let mut place = |at: Option<usize>, field| {
        at.and_then(|at| children.get_mut(at)).into_iter().for_each(|child: &mut Draft| child.field = field);
    };
    match node.kind() {
        "generic_type" => place(Some(0), "function"),
        "static_initializer" => place(Some(1), "body"),
        "switch_rule" => place(Some(2), "consequence"),
        "scoped_type_identifier" => {
            place(Some(0), "scope");
            place(Some(2), "name");
        }
        // The grammar has no node for the `a.b` of `a.b()`.
        "method_invocation" => match children.iter().position(|child| child.field == "name") {
            Some(0) | None => Draft::rename(children, "name", "function"),
            Some(at) => {
                Draft::rename(children, "name", "field");
                let callee = node.holding("field_access", "function", children.drain(..=at).collect());
                children.insert(0, callee);
            }
        },
        "object_creation_expression" => Draft::rename(children, "type", "constructor"),
        "array_creation_expression" => Draft::rename(children, "value", "body"),
        "element_value_pair" => Draft::rename(children, "key", "name"),
        "switch_expression" => Draft::rename(children, "condition", "value"),
        // Unlike the type of a variable, this one changes a value.
        "cast_expression" => Draft::rename(children, "type", "target"),
        "method_declaration" | "constructor_declaration" => {
            Draft::rename(children, "type", "return_type");
            children
                .iter_mut()
                .filter(|child| child.kind() == "throws")
                .for_each(|list| list.field = "throws");
        }
        "local_variable_declaration"
        | "formal_parameter"
        | "catch_formal_parameter"
        | "enhanced_for_statement" => {
            children.retain(|child| child.kind() != "final");
        }
        _ => {}
    }
}

pub(super) const SEMANTICS: Semantics = Semantics {
    tests: TestMarking::Convention,
    collects: is_collected,
    bare_key: BareKey::Field,
    glob: Glob::AddsNames,
    has_block_scope: true,
    members_are_in_scope: true,
    has_preprocessor: false,
    has_triple_quotes: true,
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
    common_modules: "java javax",
    globals: "",
    global_prefixes: "",
    module_prefix: None,
    own_objects: "this",
    prints: "System.out.println System.out.print System.out.printf System.err.println System.err.print System.err.printf",
    exits: "System.exit java.lang.System.exit Runtime.getRuntime.exit Runtime.getRuntime.halt",
    stack_readers: "getStackTrace getAllStackTraces StackWalker.getInstance",
    environment_readers: "getenv",
    process_sources: "",
    equality_methods: "equals",
    test_folders: "",
    collected_prefix: None,
    loaded_with_tests: None,
    package_files: "",
    startup_stems: "",
    startup_extensions: "",
    other_systems: "",
    // A program in any language may honestly have an option named `junit`, so `detects_tests` knows these.
    runners: "",
    runner_variables: "MAVEN_CMD_LINE_ARGS MAVEN_PROJECTBASEDIR",
    test_detectors: "",
    test_modules: "",
    assertion_libraries: "Assert Assertions",
    mock_libraries: "org.mockito.Mockito org.easymock.EasyMock",
    module_tables: "",
    patching_methods: "mockStatic mockConstruction thenReturn thenAnswer thenThrow doReturn doAnswer doNothing willReturn",
    patching_calls: "",
    test_calls: None,
    hook_prefix: None,
    skips: "",
    ending_calls: "assumeTrue assumeFalse assumeThat assumeNotNull assumeNoException assumingThat abort halt \
                   System.exit Runtime.getRuntime.exit",
    ending_errors: "TestAbortedException AssumptionViolatedException SkipException",
    decorators: Decorators {
        free_to_add: "Override SuppressWarnings SafeVarargs Deprecated DisplayName Nullable NonNull",
        free_to_edit: "SuppressWarnings DisplayName",
        free_to_remove: "Override SuppressWarnings SafeVarargs Deprecated DisplayName Nullable NonNull",
        hiding: "",
    },
};

pub(super) const MUTATIONS: Mutations = Mutations {
    optional_operators: ">>>",
    not: "!",
    minus_one_as_index: false,
    minus_one_elsewhere: true,
    has_format_strings: false,
    functions_see_outer_locals: true,
    cannot_print: |_| false,
    takes_no_mark: |node| node.kind() == "explicit_constructor_invocation",
    printer: |_, _, name| {
        format!(r#"if (System.getProperties().put("{name}", "") == null) System.err.println("{name};"); "#)
    },
};
