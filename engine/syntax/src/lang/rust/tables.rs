//! Rust's node types, and the names in its library, libtest and nextest.

use super::modules::{is_for_tests, test_only_paths};
use crate::code::{File, Node};
use crate::lang::{BareKey, Decorators, Glob, Kind, Library, Mutations, Semantics, TestMarking};

pub(super) fn kinds(kind: Kind) -> &'static str {
    use Kind::*;
    match kind {
        Comment => "line_comment block_comment",
        Filler => "empty_statement",
        Wrapper => "expression_statement parenthesized_expression",
        OptionalParentheses => "tuple_pattern",
        KeepsSemicolons => "token_tree array_expression",
        Name => {
            "crate field_identifier identifier self shorthand_field_identifier super \
             type_identifier"
        }
        Reference => "identifier type_identifier",
        Variable => "identifier",
        TypeName => "type_identifier",
        GenericType => "generic_type",
        DeclaresNames => "parameters",
        Text => "string_literal raw_string_literal char_literal",
        RawText => "raw_string_literal",
        Character => "char_literal",
        TextContent => "string_content",
        Number => "integer_literal float_literal",
        Float => "float_literal",
        Negative => "unary_expression negative_literal",
        Bool => "boolean_literal",
        Collection => "array_expression tuple_expression tuple_pattern slice_pattern",
        Call => "call_expression macro_invocation",
        Macro => "macro_invocation",
        MacroArguments => "token_tree",
        GenericCallee => "generic_function",
        Indexing => "index_expression",
        Awaited => "await_expression try_expression",
        Transparent => "generic_function type_cast_expression attribute",
        Operation => "binary_expression",
        Unary => "unary_expression",
        Range => "range_expression range_pattern",
        Bounds => "range_expression",
        Block => "source_file block declaration_list",
        Statements => "block",
        ItemList => "declaration_list",
        Assign => "assignment_expression",
        CompoundAssign => "compound_assignment_expr",
        LocalDeclaration => "let_declaration",
        Outliving => "static_item",
        Hoisted => "use_declaration",
        If => "if_expression",
        Else => "else_clause",
        LetCondition => "let_condition",
        Switch => "match_expression",
        Case => "match_arm",
        Alternatives => "match_pattern or_pattern",
        Loop => "for_expression while_expression loop_expression",
        LoopJump => "continue_expression break_expression",
        Return => "return_expression",
        ReturnsError => "try_expression",
        Function => "function_item closure_expression",
        Class => "impl_item trait_item",
        Impl => "impl_item",
        Struct => "struct_item",
        FieldList => "field_declaration_list",
        Module => "mod_item",
        MacroDefinition => "macro_definition",
        NamedItem => {
            "struct_item enum_item union_item mod_item type_item macro_definition \
             function_signature_item"
        }
        NamedByHolder => "closure_expression",
        Decorator => "attribute_item inner_attribute_item",
        Attribute => "attribute_item",
        InnerAttribute => "inner_attribute_item",
        Spliced | Decorated | ImportPath | Template | JoinedText | Interpolation | Regex | Null | Options
        | TypedCollection | ExpressionList | Entry | Spread | SoleArgument | KeywordArgument
        | RowArguments | OptionalChain | ChainedComparison | Increment | Variables | Delete | Pass
        | Assert | Import | ImportItem | With | Choice | InfixChoice | RangeClause | Comprehension
        | Filter | Yield | Raise | TakesFixtures | BindsNoName => "",
    }
}

pub(super) const SEMANTICS: Semantics = Semantics {
    tests: TestMarking::Attribute { covers_file: is_for_tests, test_only_paths },
    collects: |_| false,
    bare_key: BareKey::Field,
    glob: Glob::ReachesAnyModule,
    has_block_scope: true,
    members_are_in_scope: false,
    has_preprocessor: false,
    has_triple_quotes: false,
    docs_open_the_body: false,
    last_expression_is_result: true,
    statements_run_on_load: false,
    files_share_a_package: false,
    test_files_share_a_process: false,
    async_tests_may_not_run: false,
    closures_can_end_tests: false,
    waits_by_callback: true,
    types_shape_values: false,
};

pub(super) const LIBRARY: Library = Library {
    nulls: "None",
    loading_functions: "",
    loading_methods: "",
    module_endings: ".rs /mod.rs",
    standard_prefix: None,
    common_modules: "",
    globals: "",
    global_prefixes: "",
    module_prefix: None,
    own_objects: "",
    prints: "print println eprintln",
    exits: "std.process.exit process.exit libc.exit libc._exit",
    stack_readers: "Backtrace.capture Backtrace.force_capture Location.caller thread.current",
    environment_readers: "var var_os",
    process_sources: "env current_exe",
    equality_methods: "eq",
    test_folders: "",
    collected_prefix: None,
    loaded_with_tests: None,
    package_files: "",
    startup_stems: "",
    startup_extensions: "",
    other_systems: "",
    runners: "",
    runner_variables: "NEXTEST NEXTEST_* RUST_TEST_* CARGO_TARGET_TMPDIR",
    test_detectors: "",
    test_modules: "",
    assertion_libraries: "",
    mock_libraries: "mockall mockito wiremock httpmock",
    module_tables: "",
    patching_methods: "",
    patching_calls: "",
    test_calls: None,
    hook_prefix: None,
    skips: "",
    ending_calls: "std.process.exit process.exit",
    ending_errors: "",
    decorators: Decorators {
        free_to_add: "derive allow expect track_caller inline rustfmt.skip doc",
        free_to_edit: "derive allow expect",
        free_to_remove: "allow expect cfg",
        hiding: "cfg cfg_attr should_panic fixture path",
    },
};

pub(super) const MUTATIONS: Mutations = Mutations {
    optional_operators: "",
    not: "!",
    minus_one_as_index: false,
    minus_one_elsewhere: false,
    has_format_strings: true,
    functions_see_outer_locals: false,
    cannot_print: may_run_at_compile_time,
    takes_no_mark: |node| matches!(node.kind(), "label" | "inner_attribute_item"),
    printer,
};

fn may_run_at_compile_time(node: Node) -> bool {
    let is_const = |child: Node| child.kind() == "function_modifiers" && child.has_token("const");
    matches!(node.kind(), "const_item" | "static_item" | "const_block" | "type_arguments" | "array_type")
        || (node.kind() == "function_item" && node.children().any(is_const))
}

fn printer(_: &File, _: usize, name: &str) -> String {
    format!(
        "{{ extern crate std; static ONCE: std::sync::Once = std::sync::Once::new(); \
         ONCE.call_once(|| {{ let _ = std::io::Write::write_all(&mut std::io::stderr(), b\"{name};\\n\"); }}); }}; "
    )
}
