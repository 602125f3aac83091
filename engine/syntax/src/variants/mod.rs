//! The small edits that a search tries on a file, and what it needs to put them in order.

mod names;
mod operators;
mod outline;
mod spelling;
mod trace;
mod values;

use std::ops::Range;

pub use outline::Part;
pub use spelling::Vocabulary;

use crate::code::{File, Node};
use crate::lang::{Kind, Lang, Mutations};

/// A file in a language that is searched, cut into [`Part`]s.
pub struct Program {
    file: File,
    mutations: &'static Mutations,
    outline: outline::Outline,
    marks: trace::TraceMarks,
}

/// One small edit.
#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    /// The bytes that it replaces.
    pub range: Range<usize>,
    /// What it puts there.
    pub text: String,
    /// From 1.
    pub line: u32,
    /// The mistake that it would mend.
    pub kind: MutationKind,
    /// How common that mistake is, where 1 is `<` for `<=`.
    pub weight: f64,
    /// The mark that [`Program::traced`] prints when this code runs, if there is one.
    pub mark: Option<usize>,
    /// Whether it is in a loop or a loop's condition.
    pub in_loop: bool,
}

/// The kinds of mistake that a [`Variant`] mends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MutationKind {
    /// Such as `<` for `<=`.
    Comparison,
    /// Such as `+` for `-`.
    Arithmetic,
    /// Such as `and` for `or`, or a lost `not`.
    Logic,
    /// A number or a bound that is one too large or too small.
    OffByOne,
    /// Two arguments or operands in the wrong order.
    Swap,
    /// One name where another was meant.
    WrongName,
    /// A name that is one keystroke from another.
    MisspeltName,
    /// The same in a string.
    MisspeltText,
}

impl MutationKind {
    /// As a noun, with its article.
    pub fn in_words(self) -> &'static str {
        match self {
            MutationKind::Comparison => "a wrong comparison",
            MutationKind::Arithmetic => "a wrong arithmetic operator",
            MutationKind::Logic => "a wrong condition",
            MutationKind::OffByOne => "an off-by-one error",
            MutationKind::Swap => "two values in the wrong order",
            MutationKind::WrongName => "a wrong name",
            MutationKind::MisspeltName => "a misspelt name",
            MutationKind::MisspeltText => "a misspelt string",
        }
    }
}

impl Program {
    /// Whether files at this path are searched.
    pub fn reads(path: &str) -> bool {
        Lang::of(path).is_some_and(|lang| lang.mutations().is_some())
    }

    /// Parses a file, unless its language is not searched or it is too large.
    pub fn parse(path: &str, bytes: &[u8]) -> Option<Program> {
        let mutations = Lang::of(path)?.mutations()?;
        let file = File::parse(path, bytes)?;
        Some(Program {
            outline: outline::Outline::of(&file),
            marks: trace::TraceMarks::of(&file, mutations),
            file,
            mutations,
        })
    }

    /// In source order. The first is the file itself.
    pub fn parts(&self) -> &[Part] {
        &self.outline.parts
    }

    /// The innermost part that holds the start of a line.
    pub fn part_at(&self, line: u32) -> usize {
        self.outline.part_of(self.file.node_at(self.file.offset_of_line(line.saturating_sub(1) as usize)))
    }

    /// The parts that a runner's name for a test can mean.
    pub fn tests_named(&self, name: &str) -> Vec<usize> {
        self.file.tests_named(&[name]).into_iter().map(|test| self.outline.part_of(test)).collect()
    }

    /// Where `name` stands outside tests, comments and strings, each place with its line.
    pub fn places_of(&self, name: &str) -> Vec<(Range<usize>, u32)> {
        let named = self.file.root().walk().filter(|node| node.is_name() && node.text() == name);
        let in_product = named.filter(|node| !self.parts()[self.outline.part_of(*node)].is_test);
        in_product.map(|node| (node.range(), node.line())).collect()
    }

    /// The edits to a part, without those to the parts inside it. A test has none, and nor has an assertion.
    pub fn variants(&self, part: usize, vocabulary: &Vocabulary) -> Vec<Variant> {
        let Some(top) = self.outline.node_of(&self.file, part).filter(|_| !self.parts()[part].is_test) else {
            return Vec::new();
        };
        let nodes: Vec<Node> =
            top.walk_outside(|node| self.outline.part_of(node) != part || is_left_alone(node)).collect();
        let mut found = VariantList { marks: &self.marks, mutations: self.mutations, variants: Vec::new() };
        for &node in &nodes {
            operators::vary(node, &mut found);
            values::vary(node, &mut found);
            spelling::vary(node, vocabulary, &mut found);
        }
        names::vary(top, &nodes, &mut found);
        names::replace_doubted(top, &nodes, vocabulary, &mut found);
        found.variants
    }

    /// The file with statements added that each print `label`, a mark and `;` to standard error when first run.
    pub fn traced(&self, bytes: &[u8], label: &str) -> Vec<u8> {
        self.marks.insert(&self.file, self.mutations, bytes, label)
    }
}

/// Changing an assertion would silence a check, and mend nothing.
fn is_left_alone(node: Node) -> bool {
    node.is_any(&[Kind::Assert, Kind::Attribute, Kind::InnerAttribute, Kind::MacroDefinition])
        || (node.is_call() && node.called().split('.').any(|name| crate::words::has_word(name, "assert")))
}

struct VariantList<'a> {
    marks: &'a trace::TraceMarks,
    mutations: &'static Mutations,
    variants: Vec<Variant>,
}

impl VariantList<'_> {
    /// `range` is within the named node `at`.
    fn add(
        &mut self,
        at: Node,
        range: Range<usize>,
        text: impl Into<String>,
        kind: MutationKind,
        weight: f64,
    ) {
        self.variants.push(Variant {
            line: at.file.line_at(range.start),
            range,
            text: text.into(),
            kind,
            weight,
            mark: self.marks.before(at),
            in_loop: at.ancestors().any(Node::is_loop),
        });
    }

    fn replace(&mut self, node: Node, text: impl Into<String>, kind: MutationKind, weight: f64) {
        self.add(node, node.range(), text, kind, weight);
    }
}

#[cfg(test)]
mod tests;
