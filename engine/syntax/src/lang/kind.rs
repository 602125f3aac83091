//! The kinds of node that the shared rules know. Each language lists its grammar's node types under them.

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What a node is, whatever its grammar calls it. A node may be of several kinds.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Kind {
            $($(#[$doc])* $name,)*
        }

        impl Kind {
            pub(super) const ALL: &[Kind] = &[$(Kind::$name,)*];
        }
    };
}

kinds! {
    // Dropped or rearranged in the copy of the tree.
    /// A comment.
    Comment,
    /// Means nothing, as an empty statement does.
    Filler,
    /// A list whose items count as children of its parent.
    Spliced,
    /// Stands for its child, if it has only one.
    Wrapper,
    /// Holds decorators and then the definition, which takes them in.
    Decorated,
    /// Is the same with and without its parentheses.
    OptionalParentheses,
    /// A `;` in it means something.
    KeepsSemicolons,

    // Names.
    /// Any leaf that names something.
    Name,
    /// A name that may stand for a variable, function or type.
    Reference,
    /// A name that may stand for a variable.
    Variable,
    /// The name of a type.
    TypeName,
    /// A type with its arguments.
    GenericType,
    /// The names of a module, which refer to nothing in the file.
    ImportPath,
    /// Each name directly in it is being declared.
    DeclaresNames,

    // Literals.
    /// A string or a character.
    Text,
    /// A string in which a backslash is itself.
    RawText,
    /// One character, in quotes that hold no more.
    Character,
    /// A string that a function may take as a table.
    Template,
    /// Strings side by side, which are one.
    JoinedText,
    /// The plain text in a string.
    TextContent,
    /// Code in a string.
    Interpolation,
    /// A regular expression, with the field `pattern`.
    Regex,
    /// Any number.
    Number,
    /// A number whose type needs a decimal point.
    Float,
    /// May be a minus sign and a number.
    Negative,
    /// True or false.
    Bool,
    /// No value.
    Null,
    /// A list, tuple, set, map or struct written out.
    Collection,
    /// A collection in which calls take their named options.
    Options,
    /// A type, with a collection in the field `body`.
    TypedCollection,
    /// Several values or targets with commas between them.
    ExpressionList,
    /// A key and its value.
    Entry,
    /// Stands for all the items of another collection.
    Spread,

    // Expressions.
    /// A call, with the field `arguments` and one of `function`, `constructor` and `macro`.
    Call,
    /// A call whose arguments are not parsed.
    Macro,
    /// The tokens that a macro is given.
    MacroArguments,
    /// Stands in place of a list of arguments, as the only one.
    SoleArgument,
    /// An argument with the fields `name` and `value`.
    KeywordArgument,
    /// A list of arguments in which a decorator may take the rows of a table.
    RowArguments,
    /// A `function` with type arguments.
    GenericCallee,
    /// `a[b]`.
    Indexing,
    /// The mark in `a?.[b]`.
    OptionalChain,
    /// Waits for its child, or unwraps it.
    Awaited,
    /// Adds no name to a chain of calls and members, as a cast does.
    Transparent,
    /// Two operands and an operator.
    Operation,
    /// May be `a < b < c`.
    ChainedComparison,
    /// An operator and one operand.
    Unary,
    /// Has an operator that says whether its end is included.
    Range,
    /// Its children are the ends of a range or slice.
    Bounds,

    // Statements.
    /// Holds statements or members: a file, a body or a class's body.
    Block,
    /// Holds statements that run in order.
    Statements,
    /// The members of a module or type, in braces.
    ItemList,
    /// Gives a target a value with `=`.
    Assign,
    /// Such as `a += b`.
    CompoundAssign,
    /// Such as `a++` or `a--`.
    Increment,
    /// Declares the names in its field `left` or `pattern`.
    LocalDeclaration,
    /// Declares several variables, of which some may hold loaded modules.
    Variables,
    /// Declares that a variable outlives the call that it is used in.
    Outliving,
    /// Takes a name or an item away.
    Delete,
    /// Does nothing, where a statement is needed.
    Pass,
    /// An assertion that is part of the language.
    Assert,
    /// An import, on any of whose lines a name may be added.
    Import,
    /// One import in a group of them.
    ImportItem,
    /// An import that holds for its whole block, above it too.
    Hoisted,
    /// Runs its body under something that is set up for it.
    With,
    /// An `if`, with the fields `condition` and `consequence`.
    If,
    /// Anything else with those two fields.
    Choice,
    /// `a if condition else b`.
    InfixChoice,
    /// Holds what follows `else`.
    Else,
    /// A condition that matches a `value` against a `pattern`.
    LetCondition,
    /// Holds cases, and the field `value` or `subject`.
    Switch,
    /// One case of a switch.
    Case,
    /// The patterns of a case, any of which may match.
    Alternatives,
    /// A loop.
    Loop,
    /// The part of a loop that holds what it goes over.
    RangeClause,
    /// The `for` of a comprehension, whose names end with it.
    Comprehension,
    /// The `if` of a comprehension.
    Filter,
    /// `break` or `continue`.
    LoopJump,
    /// `return`.
    Return,
    /// Returns if its child is an error.
    ReturnsError,
    /// Makes its function a generator, whose body a call does not run.
    Yield,
    /// Throws an error.
    Raise,

    // Definitions.
    /// A function, method or closure.
    Function,
    /// A function whose parameters may name fixtures.
    TakesFixtures,
    /// A class, or what holds members in its place.
    Class,
    /// Adds members to its `type`, perhaps those of a `trait`.
    Impl,
    /// A type whose fields are in its `body`.
    Struct,
    /// The fields of a type.
    FieldList,
    /// A module that is declared in a file.
    Module,
    /// Defines a macro.
    MacroDefinition,
    /// Any definition with the field `name` but a function or class.
    NamedItem,
    /// A function or class that may go by the variable or key that holds it.
    NamedByHolder,
    /// A function whose name is not bound in the scope around it.
    BindsNoName,
    /// A decorator or attribute of any kind.
    Decorator,
    /// A decorator that the grammar puts before its item, and not in it.
    Attribute,
    /// A decorator of the file or block that it stands in.
    InnerAttribute,
}
