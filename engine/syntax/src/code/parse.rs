//! The one home of tree-sitter: parsing a file and copying its tree into a [`File`].
//!
//! The copy drops comments, commas, parentheses and statement wrappers, puts decorators and attributes
//! inside what they decorate, and reads the arguments of common Rust macros as expressions.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

use super::tree::{Data, File};

/// Larger files are judged by their lines.
pub(crate) const MAX_BYTES: usize = 2 << 20;
/// Deeper nodes are kept as text. This bounds every recursion over a tree.
const MAX_DEPTH: usize = 200;
const MAX_MACRO_NESTING: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lang {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Rust,
    Go,
}

impl Lang {
    pub fn of(path: &str) -> Option<Lang> {
        Some(match crate::words::extension(path) {
            "py" | "pyi" | "pyw" => Lang::Python,
            "js" | "mjs" | "cjs" | "jsx" => Lang::JavaScript,
            "ts" | "mts" | "cts" => Lang::TypeScript,
            "tsx" => Lang::Tsx,
            "rs" => Lang::Rust,
            "go" => Lang::Go,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Lang::Python => "python",
            Lang::JavaScript => "javascript",
            Lang::TypeScript | Lang::Tsx => "typescript",
            Lang::Rust => "rust",
            Lang::Go => "go",
        }
    }

    /// JavaScript or TypeScript.
    pub fn is_script(self) -> bool {
        matches!(self, Lang::JavaScript | Lang::TypeScript | Lang::Tsx)
    }

    fn grammar(self) -> &'static Grammar {
        static GRAMMARS: [OnceLock<Grammar>; 6] = [const { OnceLock::new() }; 6];
        GRAMMARS[self as usize].get_or_init(|| {
            Grammar::new(Language::new(match self {
                Lang::Python => tree_sitter_python::LANGUAGE,
                Lang::JavaScript => tree_sitter_javascript::LANGUAGE,
                Lang::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
                Lang::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
                Lang::Rust => tree_sitter_rust::LANGUAGE,
                Lang::Go => tree_sitter_go::LANGUAGE,
            }))
        })
    }
}

struct Grammar {
    language: Language,
    kinds: Vec<String>,
    fields: Vec<String>,
}

impl Grammar {
    fn new(language: Language) -> Self {
        let ids = |count: usize| (0..=u16::MAX).take(count);
        let owned = |name: Option<&str>| name.unwrap_or("").to_owned();
        let kinds = ids(language.node_kind_count()).map(|id| owned(language.node_kind_for_id(id))).collect();
        let fields =
            ids(language.field_count() + 1).map(|id| owned(language.field_name_for_id(id))).collect();
        Grammar { language, kinds, fields }
    }
}

impl File {
    /// Parses a file, unless its language is unknown or it is too large.
    pub fn parse(path: &str, bytes: &[u8]) -> Option<File> {
        File::parse_as(Lang::of(path)?, bytes)
    }

    pub fn parse_as(lang: Lang, bytes: &[u8]) -> Option<File> {
        if bytes.len() > MAX_BYTES {
            return None;
        }
        let text = same_length_text(bytes, lang);
        let mut parser = Parser::new();
        parser.set_language(&lang.grammar().language).ok()?;
        let mut tree = parse_within_budget(&mut parser, text.as_bytes())?;
        if lang == Lang::Rust {
            tree = open_macros(&mut parser, tree, &text);
        }
        let breaks = bytes.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
        let line_starts = std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).collect();
        let mut file = File {
            lang,
            text,
            comments: Vec::new(),
            line_starts,
            nodes: Vec::new(),
            names: Default::default(),
        };
        file.copy(Raw { node: tree.root_node(), field: "" }, Vec::new(), None, 0);
        file.comments.sort_by_key(|range| range.start);
        Some(file)
    }

    /// Copies a node, with `prefix` (its decorators or attributes) as its first children.
    fn copy<'t>(&mut self, raw: Raw<'t>, mut prefix: Vec<Raw<'t>>, parent: Option<usize>, depth: usize) {
        let grammar = self.lang.grammar();
        let kind = raw.kind(grammar);
        let mut children = if depth < MAX_DEPTH { self.children_of(raw.node, grammar) } else { Vec::new() };
        let wraps = match kind {
            "expression_statement" | "parenthesized_expression" | "literal_element" | "expression_list" => {
                children.iter().filter(|child| child.node.is_named()).count() == 1
            }
            "decorated_definition" => true,
            _ => false,
        };
        if wraps && let Some(at) = children.iter().rposition(|child| child.node.is_named()) {
            let inner = Raw { node: children[at].node, field: raw.field };
            prefix.extend(children.drain(..at).filter(|child| child.node.is_named()));
            return self.copy(inner, prefix, parent, depth + 1);
        }

        let id = self.nodes.len();
        let start = prefix.first().unwrap_or(&raw).node.start_byte();
        let range = if parent.is_none() { 0..self.text.len() } else { start..raw.node.end_byte() };
        let named = raw.node.is_named();
        self.nodes.push(Data { kind, field: raw.field, named, range, parent, end: 0, hash: 0 });
        for decorator in prefix {
            self.copy(decorator, Vec::new(), Some(id), depth + 1);
        }
        let mut attributes = Vec::new();
        for child in children {
            match child.kind(grammar) {
                "attribute_item" => attributes.push(child),
                "," | ";" if kind != "token_tree" && kind != "array_expression" => {}
                "," => {}
                "(" | ")"
                    if matches!(
                        kind,
                        "import_from_statement" | "tuple" | "tuple_pattern" | "with_clause"
                    ) => {}
                _ => self.copy(child, std::mem::take(&mut attributes), Some(id), depth + 1),
            }
        }
        self.nodes[id].end = self.nodes.len();
        self.nodes[id].hash = self.hash_of(id, raw.node.child_count() == 0 || depth >= MAX_DEPTH);
    }

    /// A node's children, with its comments set aside.
    fn children_of<'t>(&mut self, node: tree_sitter::Node<'t>, grammar: &'static Grammar) -> Vec<Raw<'t>> {
        let mut children = Vec::new();
        if node.child_count() == 0 {
            return children;
        }
        let mut cursor = node.walk();
        let mut more = cursor.goto_first_child();
        while more {
            let field = cursor.field_id().and_then(|id| grammar.fields.get(usize::from(id.get())));
            let child = Raw { node: cursor.node(), field: field.map_or("", String::as_str) };
            match child.kind(grammar) {
                "comment" | "line_comment" | "block_comment" => self.comments.push(child.node.byte_range()),
                "expression_statement" if self.lang == Lang::Python && is_docstring(child.node) => {
                    self.comments.push(child.node.byte_range());
                }
                "statement_list" => children.extend(self.children_of(child.node, grammar)),
                "line_continuation" | "empty_statement" | "\n" | "\0" => {}
                _ => children.push(child),
            }
            more = cursor.goto_next_sibling();
        }
        children
    }

    fn hash_of(&self, id: usize, is_token: bool) -> u64 {
        let node = super::Node { file: self, id };
        let mut hasher = DefaultHasher::new();
        let mut named = node.children();
        match (node.kind(), named.next(), named.next()) {
            // Formatters add and remove the parentheses around an arrow function's only parameter.
            ("formal_parameters", Some(only), None) if only.kind() == "identifier" => return only.hash(),
            ("required_parameter", Some(only), None) if only.kind() == "identifier" => return only.hash(),
            // Formatters add and remove the quotes around a key.
            ("property_identifier", ..) if node.place() == "key" => (false, node.text()).hash(&mut hasher),
            _ if node.is_string() => match node.string_value() {
                Some(value) => (node.string_prefix().contains(['b', 'B']), value).hash(&mut hasher),
                None => node.text().replace("\r\n", "\n").hash(&mut hasher),
            },
            ("jsx_text", ..) => node.text().split_whitespace().for_each(|word| word.hash(&mut hasher)),
            _ if is_token && node.parent().is_some() => node.text().hash(&mut hasher),
            (kind, ..) => {
                // Python's tuples are the same with and without their parentheses.
                let is_tuple = self.lang == Lang::Python
                    && matches!(kind, "expression_list" | "pattern_list" | "tuple_pattern");
                (if is_tuple { "tuple" } else { kind }).hash(&mut hasher);
                node.tokens().for_each(|child| child.hash().hash(&mut hasher));
            }
        }
        hasher.finish()
    }
}

#[derive(Clone, Copy)]
struct Raw<'t> {
    node: tree_sitter::Node<'t>,
    field: &'static str,
}

impl Raw<'_> {
    fn kind(&self, grammar: &'static Grammar) -> &'static str {
        grammar.kinds.get(usize::from(self.node.kind_id())).map_or("ERROR", String::as_str)
    }
}

/// Parses, unless recovering from errors takes far more steps than the text has bytes.
fn parse_within_budget(parser: &mut Parser, text: &[u8]) -> Option<Tree> {
    // The parser reports once in 100 steps, and sound code takes about one step a byte.
    let mut reports_left = 1000 + text.len() / 4;
    let mut report = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut report);
    parser.reset();
    parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
}

/// A string alone in a statement, unless it is an f-string, which can run code.
fn is_docstring(statement: tree_sitter::Node) -> bool {
    statement.child_count() == 1
        && statement.child(0).is_some_and(|string| {
            string.kind() == "string"
                && string.children(&mut string.walk()).all(|part| part.kind() != "interpolation")
        })
}

/// The bytes as text, with a letter for each byte that is not UTF-8.
fn same_length_text(bytes: &[u8], lang: Lang) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| char::from(b'a' + byte % 26)));
    }
    if (lang == Lang::Python || lang.is_script()) && text.contains('\r') {
        // A lone CR ends a comment in these languages, so code could hide behind one.
        text = text.split("\r\n").map(|line| line.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n");
    }
    text
}

/// Parses again with `assert_eq!(a, b)` spelt as a call and `vec![a]` as an array, at the same offsets.
fn open_macros(parser: &mut Parser, mut tree: Tree, text: &str) -> Tree {
    let mut spelt = text.as_bytes().to_vec();
    for _ in 0..MAX_MACRO_NESTING {
        let mut changed = false;
        for (range, bang) in expression_macros(&tree, text) {
            let mut call = spelt[range.clone()].to_vec();
            let bang = bang - range.start;
            match call.get(bang + 1) {
                Some(b'(') => call[bang] = b'_',
                Some(b'[') if call.starts_with(b"vec!") => call[..=bang].fill(b' '),
                _ => continue,
            }
            let alone = [b"fn f(){".as_slice(), &call, b";}"].concat();
            if parse_within_budget(parser, &alone).is_some_and(|tree| !tree.root_node().has_error()) {
                spelt[range].copy_from_slice(&call);
                changed = true;
            }
        }
        match changed.then(|| parse_within_budget(parser, &spelt)).flatten() {
            Some(opened) => tree = opened,
            None => break,
        }
    }
    tree
}

/// The range of each macro call that takes expressions, and the offset of its `!`.
fn expression_macros(tree: &Tree, text: &str) -> Vec<(Range<usize>, usize)> {
    let mut found = Vec::new();
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        let is_macro = node.kind() == "macro_invocation";
        if is_macro && let Some(name) = node.child_by_field_name("macro") {
            let spelt = text.get(name.byte_range()).unwrap_or("");
            let known =
                ["vec", "format", "print", "println", "eprint", "eprintln", "write", "writeln", "matches"];
            let is_item = || node.parent().is_some_and(|parent| parent.kind() == "declaration_list");
            if (spelt.contains("assert") || known.contains(&spelt)) && !is_item() {
                found.push((node.byte_range(), name.end_byte()));
            }
        }
        if is_macro || !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return found;
                }
            }
        }
    }
}
