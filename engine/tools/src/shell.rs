//! Parses shell text into the few shapes that say what it runs. It expands nothing.
//!
//! The parser is tree-sitter's grammar for bash, which uses no recursion and reads on past an error.

use std::ops::ControlFlow;
use std::rc::Rc;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

const MAX_BYTES: usize = 256 << 10;
const MAX_NESTING: usize = 40;
/// How many of the later commands in a pipeline a command knows of.
const MAX_PIPED: usize = 4;

/// The commands of a script in order. Those of every branch are there.
#[derive(Default)]
pub(crate) struct Script {
    pub statements: Vec<Statement>,
    /// False if a part was too large, too deep or not valid shell.
    pub is_whole: bool,
}

#[derive(Clone)]
pub(crate) enum Statement {
    Simple(Simple),
    Subshell(Vec<Statement>),
    For { name: String, values: Vec<Word>, body: Vec<Statement> },
    Function { name: String, body: Rc<[Statement]> },
}

/// A program and its arguments, after any assignments.
#[derive(Clone)]
pub(crate) struct Simple {
    pub words: Vec<Word>,
    pub place: Place,
}

/// What surrounds a command.
#[derive(Clone, Default)]
pub(crate) struct Place {
    pub status: Status,
    /// Whether it is in a branch that may not be taken.
    pub is_optional: bool,
    /// Whether it is the condition of a `while`.
    pub repeats: bool,
    pub input: Option<Rc<Word>>,
    pub output: Option<Rc<Word>>,
    /// The words of the commands that its output is piped through.
    pub piped_to: Vec<Rc<[String]>>,
}

/// What the script does with a command's exit status.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Status {
    #[default]
    Unasked,
    /// `&&` follows.
    Required,
    /// The script goes on either way: `if`, `while`, `!` or `||`.
    Tested,
}

#[derive(Clone, Default)]
pub(crate) struct Word {
    pub parts: Vec<Part>,
    /// Without its quotes, and with expansions as they were written.
    pub literal: String,
    pub is_quoted: bool,
}

#[derive(Clone)]
pub(crate) enum Part {
    Text(String),
    /// `$name` or `${name:-default}`.
    Variable {
        name: String,
        default: Option<Word>,
    },
    /// `$(...)`, back quotes or `<(...)`.
    Output(Vec<Statement>),
    /// An expansion that is not worked out, such as arithmetic.
    Unknown,
}

/// The words of each simple command, in order, without redirections.
pub fn simple_commands(text: &str) -> Vec<Vec<String>> {
    flatten(&parse(text).statements).into_iter().map(Simple::literal).collect()
}

/// Whether a word has the form `NAME=value`.
pub fn is_assignment(word: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name.strip_suffix('+').unwrap_or(name)))
}

/// Whether two scripts differ in nothing but layout and comments. The `#!` line is not a comment.
pub fn is_same_script(old: &str, new: &str) -> bool {
    let (old, new) = (normalise(old), normalise(new));
    let shebang = |text: &str| text.lines().next().filter(|line| line.starts_with("#!")).map(str::to_owned);
    old == new
        || (shebang(&old) == shebang(&new) && tokens(&old).is_some_and(|old| Some(old) == tokens(&new)))
}

/// The depth, kind and text of each node that is not a comment or a separator. Only leaves have text.
fn tokens(text: &str) -> Option<Vec<(usize, u16, &str)>> {
    let tree = syntax_tree(text).filter(|tree| !tree.root_node().has_error())?;
    let mut tokens = Vec::new();
    let mut pending = vec![(tree.root_node(), 0)];
    while let Some((node, depth)) = pending.pop() {
        let is_leaf = node.child_count() == 0 || matches!(node.kind(), "string" | "heredoc_body");
        if !matches!(node.kind(), "comment" | ";" | "\n" | "program") {
            tokens.push((depth, node.kind_id(), if is_leaf { text.get(node.byte_range())? } else { "" }));
        }
        if !is_leaf {
            pending.extend(node.children(&mut node.walk()).map(|child| (child, depth + 1)));
        }
    }
    Some(tokens)
}

pub(crate) fn parse(text: &str) -> Script {
    let text = normalise(text);
    let Some(tree) = syntax_tree(&text) else { return Script::default() };
    let mut reader = Reader { text: &text, depth: 0, is_whole: !tree.root_node().has_error() };
    let statements = reader.block(tree.root_node(), &Place::default());
    Script { statements, is_whole: reader.is_whole }
}

/// The simple commands among statements, leaving out those in substitutions.
pub(crate) fn flatten(statements: &[Statement]) -> Vec<&Simple> {
    let mut found = Vec::new();
    for statement in statements {
        match statement {
            Statement::Simple(simple) => found.push(simple),
            Statement::Subshell(body) | Statement::For { body, .. } => found.extend(flatten(body)),
            Statement::Function { body, .. } => found.extend(flatten(body)),
        }
    }
    found
}

impl Simple {
    pub fn literal(&self) -> Vec<String> {
        self.words.iter().map(|word| word.literal.clone()).collect()
    }
}

impl Word {
    pub fn text(text: &str) -> Self {
        let mut word = Self::default();
        word.push_text(text);
        word
    }

    fn push_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.parts.push(Part::Text(text.to_owned()));
            self.literal.push_str(text);
        }
    }
}

fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n") + "\n"
}

fn syntax_tree(text: &str) -> Option<Tree> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    // Recovering from errors can take quadratic time. The parser reports once in 100 steps, and valid text
    // takes about one step a byte. Counting steps, and not time, keeps the answer the same on every machine.
    let mut reports_left = 100 + text.len() / 10;
    let mut report = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut report);
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// Text without the backslashes that escape one of `special`, or any character if there is no such list.
fn unescape(text: &str, special: Option<&str>) -> String {
    let mut plain = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.next_if(|next| c == '\\' && special.is_none_or(|special| special.contains(*next))) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(c)),
        }
    }
    plain
}

struct Reader<'a> {
    text: &'a str,
    depth: usize,
    is_whole: bool,
}

impl<'a> Reader<'a> {
    fn source(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_NESTING {
            self.is_whole = false;
            return T::default();
        }
        self.depth += 1;
        let found = read(self);
        self.depth -= 1;
        found
    }

    fn block(&mut self, node: Node, place: &Place) -> Vec<Statement> {
        named_children(node).into_iter().flat_map(|child| self.statement(child, place)).collect()
    }

    fn statement(&mut self, node: Node, place: &Place) -> Vec<Statement> {
        self.nested(|reader| match node.kind() {
            "command" | "declaration_command" | "unset_command" | "variable_assignments" | "test_command" => {
                reader.simple(node, place.clone())
            }
            "variable_assignment" => {
                vec![Statement::Simple(Simple { words: vec![reader.word(node)], place: place.clone() })]
            }
            "list" => reader.list(node, place),
            "pipeline" => reader.pipeline(node, place),
            "redirected_statement" => reader.redirected(node, place),
            "negated_command" => reader.block(node, &Place { status: Status::Tested, ..place.clone() }),
            "subshell" => vec![Statement::Subshell(reader.block(node, place))],
            "if_statement" | "elif_clause" | "while_statement" => reader.branches(node, place),
            "case_statement" | "for_statement" | "function_definition" => reader.headed(node, place),
            _ => reader.block(node, place),
        })
    }

    /// `a && b || c`. The parser nests these to the left, so a long chain is read by a loop.
    fn list(&mut self, mut node: Node, place: &Place) -> Vec<Statement> {
        let mut backwards = Vec::new();
        // Pipes and redirections bind tighter than `&&`, wherever the parser puts them.
        let mut own = place.clone();
        while let ("list", [left, right]) = (node.kind(), named_children(node).as_slice()) {
            backwards.push(self.statement(*right, &Place { is_optional: true, ..own.clone() }));
            let is_or = node.children(&mut node.walk()).any(|child| child.kind() == "||");
            let status =
                if is_or || own.status == Status::Tested { Status::Tested } else { Status::Required };
            own = Place { status, is_optional: place.is_optional, ..Place::default() };
            node = *left;
        }
        backwards.push(if node.kind() == "list" {
            self.block(node, &own)
        } else {
            self.statement(node, &own)
        });
        backwards.into_iter().rev().flatten().collect()
    }

    fn pipeline(&mut self, node: Node, place: &Place) -> Vec<Statement> {
        let mut backwards = Vec::new();
        let mut place = place.clone();
        for stage in named_children(node).into_iter().rev() {
            let statements = self.statement(stage, &place);
            let commands = flatten(&statements);
            place
                .piped_to
                .splice(0..0, commands.iter().take(MAX_PIPED).map(|simple| simple.literal().into()));
            place.piped_to.truncate(MAX_PIPED);
            backwards.push(statements);
        }
        backwards.into_iter().rev().flatten().collect()
    }

    fn branches(&mut self, node: Node, place: &Place) -> Vec<Statement> {
        let repeats = node.kind() == "while_statement";
        let mut own = Place { status: Status::Tested, repeats, ..place.clone() };
        let mut found = Vec::new();
        for child in node.children(&mut node.walk()) {
            if matches!(child.kind(), "then" | "do_group") {
                own = Place { is_optional: true, ..place.clone() };
            }
            found.extend(self.statement(child, &own));
        }
        found
    }

    /// A statement that has words of its own before its body.
    fn headed(&mut self, node: Node, place: &Place) -> Vec<Statement> {
        let name = node.child_by_field_name("variable").or(node.child_by_field_name("name"));
        let name = name.map_or("", |name| self.source(name)).to_owned();
        let mut values: Vec<Word> = field(node, "value").into_iter().map(|value| self.word(value)).collect();
        let body = node.child_by_field_name("body");
        let mut body = |place: &Place| body.map(|body| self.statement(body, place)).unwrap_or_default();
        match node.kind() {
            "function_definition" => vec![Statement::Function { name, body: body(&Place::default()).into() }],
            "for_statement" => {
                if values.is_empty() {
                    let all = Part::Variable { name: "@".to_owned(), default: None };
                    values.push(Word { parts: vec![all], ..Word::default() });
                }
                vec![Statement::For { name, values, body: body(place) }]
            }
            _ => {
                values.insert(0, Word::text("case"));
                let mut found = vec![Statement::Simple(Simple { words: values, place: place.clone() })];
                let branch = Place { is_optional: true, ..place.clone() };
                for item in named_children(node).into_iter().filter(|child| child.kind() == "case_item") {
                    found.extend(self.block(item, &branch));
                }
                found
            }
        }
    }

    fn redirected(&mut self, node: Node, place: &Place) -> Vec<Statement> {
        let body = node.child_by_field_name("body");
        let mut own = place.clone();
        let (mut arguments, mut following) = (Vec::new(), Vec::new());
        for redirect in named_children(node).into_iter().filter(|child| Some(*child) != body) {
            arguments.extend(self.redirect(redirect, &mut own));
            // What follows `<<END` on its line is inside the redirection's node.
            if redirect.kind() == "heredoc_redirect" {
                following.extend(self.block(redirect, place));
            }
        }
        let mut found = body.map(|body| self.statement(body, &own)).unwrap_or_default();
        if let Some(Statement::Simple(last)) = found.last_mut() {
            last.words.extend(arguments);
        }
        found.extend(following);
        found
    }

    /// Notes a redirection in `place`, and returns the arguments that were written after it.
    fn redirect(&mut self, node: Node, place: &mut Place) -> Vec<Word> {
        let mut words: Vec<Word> = field(node, "destination").into_iter().map(|to| self.word(to)).collect();
        if words.is_empty() {
            return field(node, "argument").into_iter().map(|argument| self.word(argument)).collect();
        }
        let file = Some(Rc::new(words.remove(0)));
        let descriptor = node.child_by_field_name("descriptor").map_or("", |number| self.source(number));
        let operator =
            node.children(&mut node.walk()).find(|child| !child.is_named()).map(|child| child.kind());
        match (descriptor, operator) {
            (_, Some("<")) => place.input = file,
            ("" | "1", Some(">" | ">>" | ">|" | "&>" | "&>>")) => place.output = file,
            _ => {}
        }
        words
    }

    fn simple(&mut self, node: Node, mut place: Place) -> Vec<Statement> {
        let (mut words, mut subshells) = (Vec::new(), Vec::new());
        let mut pending = vec![node];
        while let Some(next) = pending.pop() {
            match next.kind() {
                "file_redirect" => words.extend(self.redirect(next, &mut place)),
                "herestring_redirect" | "comment" => {}
                "subshell" => subshells.extend(self.statement(next, &place)),
                kind if next == node
                    || kind.ends_with("ary_expression")
                    || kind == "parenthesized_expression" =>
                {
                    let children: Vec<Node> = next.children(&mut next.walk()).collect();
                    pending.extend(children.into_iter().rev());
                }
                _ if next.byte_range().is_empty() => {}
                _ => words.push(self.word(next)),
            }
        }
        let command = (!words.is_empty()).then_some(Statement::Simple(Simple { words, place }));
        command.into_iter().chain(subshells).collect()
    }

    fn word(&mut self, node: Node) -> Word {
        let mut word = Word::default();
        self.append(node, &mut word);
        word
    }

    fn append(&mut self, node: Node, word: &mut Word) {
        let source = self.source(node);
        let inside_quotes =
            |start: usize| source.get(start..source.len().saturating_sub(1)).unwrap_or_default();
        self.nested(|reader| match node.kind() {
            "command_name" | "concatenation" | "variable_assignment" => {
                node.children(&mut node.walk()).for_each(|child| reader.append(child, word));
            }
            "array" => named_children(node).into_iter().for_each(|item| {
                reader.append(item, word);
                word.push_text(" ");
            }),
            "raw_string" => word.push_text(inside_quotes(1)),
            "ansi_c_string" => word.push_text(inside_quotes(2)),
            "string" => reader.append_string(node, word),
            "simple_expansion"
            | "expansion"
            | "arithmetic_expansion"
            | "command_substitution"
            | "process_substitution" => {
                // Inside quotes, the parser counts the blanks before an expansion as part of it.
                let written = source.trim_start();
                word.push_text(&source[..source.len() - written.len()]);
                word.parts.push(reader.expansion(node));
                word.literal.push_str(written);
            }
            _ => word.push_text(&unescape(source, None)),
        });
    }

    fn append_string(&mut self, node: Node, word: &mut Word) {
        let text = self.text;
        let between =
            |start: usize, end: usize| unescape(text.get(start..end).unwrap_or_default(), Some("\"\\$`\n"));
        let mut start = node.start_byte() + 1;
        for expansion in named_children(node).into_iter().filter(|child| child.kind() != "string_content") {
            word.push_text(&between(start, expansion.start_byte()));
            self.append(expansion, word);
            start = expansion.end_byte();
        }
        word.push_text(&between(start, node.end_byte().saturating_sub(1)));
        word.is_quoted = true;
    }

    fn expansion(&mut self, node: Node) -> Part {
        let children = named_children(node);
        let operators: Vec<&str> =
            field(node, "operator").into_iter().map(|sign| self.source(sign)).collect();
        match (node.kind(), children.as_slice()) {
            // `$(< file)`
            ("command_substitution", [only]) if only.kind() == "file_redirect" => {
                let mut words = vec![Word::text("cat")];
                words.extend(field(*only, "destination").into_iter().map(|file| self.word(file)));
                Part::Output(vec![Statement::Simple(Simple { words, place: Place::default() })])
            }
            ("command_substitution" | "process_substitution", _) => {
                Part::Output(self.block(node, &Place::default()))
            }
            ("simple_expansion" | "expansion", [variable, rest @ ..]) => {
                let name = self.source(*variable).split('[').next().unwrap_or_default().to_owned();
                match (operators.as_slice(), rest) {
                    ([], _) => Part::Variable { name, default: None },
                    ([":-" | "-" | ":=" | "="], _) => {
                        let mut default = Word::default();
                        rest.iter().for_each(|part| self.append(*part, &mut default));
                        Part::Variable { name, default: Some(default) }
                    }
                    _ => Part::Unknown,
                }
            }
            _ => Part::Unknown,
        }
    }
}
