//! The node types of JavaScript and TypeScript, and the names in Node's library and the common runners.

use crate::lang::{
    BareKey, Declarers, Decorators, Glob, Kind, Library, Mutations, Semantics, TestCalls, TestMarking,
};

pub(super) fn kinds(kind: Kind) -> &'static str {
    use Kind::*;
    match kind {
        Comment => "comment",
        Filler => "empty_statement",
        Wrapper => "expression_statement parenthesized_expression",
        Name => {
            "identifier private_property_identifier property_identifier \
             shorthand_property_identifier shorthand_property_identifier_pattern \
             statement_identifier super this type_identifier"
        }
        Reference => "identifier type_identifier shorthand_property_identifier",
        Variable => "identifier",
        TypeName => "type_identifier",
        GenericType => "generic_type",
        DeclaresNames => "formal_parameters required_parameter object_pattern import_clause",
        Text => "string template_string",
        Template => "template_string",
        TextContent => "string_fragment",
        Interpolation => "template_substitution",
        Regex => "regex",
        Number => "number",
        Negative => "unary_expression",
        Bool => "true false",
        Null => "null undefined",
        Collection => "array object",
        Options => "object",
        Entry => "pair",
        Spread => "spread_element",
        Call => "call_expression new_expression",
        SoleArgument => "template_string",
        Indexing => "subscript_expression",
        OptionalChain => "optional_chain",
        Awaited => "await_expression",
        Transparent => "non_null_expression as_expression decorator",
        Operation => "binary_expression",
        Unary => "unary_expression",
        Block => "program statement_block class_body",
        Statements => "statement_block switch_case switch_default",
        Assign => "assignment_expression",
        CompoundAssign => "augmented_assignment_expression",
        Increment => "update_expression",
        Variables => "lexical_declaration variable_declaration",
        Import => "import_statement import_alias",
        With => "with_statement",
        If => "if_statement",
        Choice => "ternary_expression",
        Else => "else_clause",
        Switch => "switch_statement",
        Case => "switch_case",
        Loop => "for_statement for_in_statement while_statement",
        LoopJump => "continue_statement break_statement",
        Return => "return_statement",
        Raise => "throw_statement",
        Function => {
            "function_declaration generator_function_declaration function_expression \
             generator_function arrow_function method_definition"
        }
        Class => "class_declaration abstract_class_declaration class",
        NamedItem => "interface_declaration enum_declaration type_alias_declaration internal_module",
        NamedByHolder => "arrow_function function_expression class",
        BindsNoName => "function_expression",
        Decorator => "decorator",
        Spliced | Decorated | OptionalParentheses | KeepsSemicolons | ImportPath | RawText | Character
        | JoinedText | Float | TypedCollection | ExpressionList | Macro | MacroArguments
        | KeywordArgument | RowArguments | GenericCallee | ChainedComparison | Range | Bounds | ItemList
        | LocalDeclaration | Outliving | Delete | Pass | Assert | ImportItem | Hoisted | InfixChoice
        | LetCondition | Alternatives | RangeClause | Comprehension | Filter | ReturnsError | Yield
        | TakesFixtures | Impl | Struct | FieldList | Module | MacroDefinition | Attribute
        | InnerAttribute => "",
    }
}

pub(super) const SEMANTICS: Semantics = Semantics {
    tests: TestMarking::Convention,
    collects: |_| false,
    bare_key: BareKey::Text,
    glob: Glob::AddsNames,
    has_block_scope: true,
    members_are_in_scope: false,
    has_preprocessor: false,
    has_triple_quotes: false,
    docs_open_the_body: false,
    last_expression_is_result: false,
    statements_run_on_load: true,
    files_share_a_package: false,
    test_files_share_a_process: false,
    async_tests_may_not_run: false,
    closures_can_end_tests: false,
    waits_by_callback: true,
    types_shape_values: false,
};

pub(super) const LIBRARY: Library = Library {
    nulls: "",
    loading_functions: "require import",
    loading_methods: "",
    module_endings: ".js .ts /index.js /index.ts",
    standard_prefix: Some("node:"),
    common_modules: "assert os",
    globals: "global globalThis globals expect assert Object JSON Array Math process",
    global_prefixes: "globalThis. global.",
    module_prefix: None,
    own_objects: "",
    prints: "console.log console.error",
    exits: "Deno.exit process.exit process.reallyExit process.exitCode",
    stack_readers: "Error.stack arguments.callee.caller",
    environment_readers: "",
    process_sources: "argv execArgv env cache main parent globalThis global NODE_ENV",
    equality_methods: "equals isEqual asymmetricMatch",
    test_folders: "fixtures",
    collected_prefix: None,
    loaded_with_tests: None,
    package_files: "",
    startup_stems: "",
    startup_extensions: "",
    other_systems: "",
    runners: "jest vitest mocha ava",
    runner_variables: "VITEST VITEST_* NODE_TEST_* JEST_* MOCHA_* npm_lifecycle_event npm_lifecycle_script",
    test_detectors: "",
    test_modules: "",
    assertion_libraries: "assert assert/strict chai expect",
    mock_libraries: "sinon nock testdouble proxyquire mock-require mock-fs jest-mock fetch-mock test.mock vitest.vi @jest/globals.jest",
    module_tables: "require.cache module._cache module._load module.prototype.require",
    patching_methods: "spyOn stub doMock mockImplementation mockReturnValue unstable_mockModule",
    patching_calls: "jest.mock vi.mock expect.extend expect.addEqualityTesters Object.defineProperty Reflect.set",
    test_calls: Some(TestCalls {
        tests: Declarers { functions: "test it specify xit xtest fit tape Deno", methods: "test step" },
        suites: Declarers {
            functions: "describe suite context xdescribe fdescribe xcontext",
            methods: "describe suite module",
        },
        modifiers: "only skip todo each concurrent serial failing fails skipIf runIf for sequential describe \
                    test it ignore if todoIf",
        never_called: Some("false && "),
    }),
    hook_prefix: None,
    skips: "",
    ending_calls: "Deno.exit process.exit",
    ending_errors: "",
    decorators: Decorators { free_to_add: "", free_to_edit: "", free_to_remove: "", hiding: "" },
};

pub(super) const MUTATIONS: Mutations = Mutations {
    optional_operators: "** ?? >>> ===",
    not: "!",
    minus_one_as_index: false,
    minus_one_elsewhere: true,
    has_format_strings: false,
    functions_see_outer_locals: true,
    cannot_print: |_| false,
    // A string may be `"use strict"`, which has to come first.
    takes_no_mark: |node| node.is_string(),
    printer: |_, _, name| print_through("globalThis", name),
};

pub(super) const TYPED_MUTATIONS: Mutations =
    Mutations { printer: |_, _, name| print_through("(globalThis as any)", name), ..MUTATIONS };

fn print_through(global: &str, name: &str) -> String {
    let seen = format!("{global}.process._{name}");
    format!(";if (!{seen}) {{ {seen} = 1; {global}.process.stderr.write('{name};\\n'); }} ")
}
