//! Literal values, and the constants that expressions and names stand for.

use std::collections::HashMap;

use super::{File, Node};
use crate::lang::{BareKey, Kind};
use crate::words::among;

const MAX_FOLD_DEPTH: usize = 12;
/// Folding follows names, so a few lines could otherwise describe an enormous value.
const MAX_FOLD_STEPS: usize = 2000;

/// A value that is the same in every language.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Literal {
    Text(String),
    /// In a canonical spelling, so that `1.50`, `1.5f64` and `15e-1` are equal.
    Number(String),
    Bool(bool),
    Null,
}

impl Literal {
    pub fn number(value: f64) -> Literal {
        Literal::Number((value + 0.0).to_string())
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Literal::Number(digits) = self { digits.parse().ok() } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Literal::Text(text) = self { Some(text) } else { None }
    }
}

impl std::fmt::Display for Literal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Literal::Text(text) | Literal::Number(text) => f.write_str(text),
            Literal::Bool(value) => value.fmt(f),
            Literal::Null => f.write_str("null"),
        }
    }
}

impl<'a> Node<'a> {
    pub fn is_string(self) -> bool {
        self.is(Kind::Text)
    }

    pub fn is_number(self) -> bool {
        self.is(Kind::Number)
    }

    /// What stands before a string's first quote, such as `rb`.
    pub fn string_prefix(self) -> &'a str {
        self.text().split(['"', '\'', '`']).next().unwrap_or("")
    }

    /// The value of a string that has nothing interpolated.
    pub fn string_value(self) -> Option<String> {
        let interpolates = |part: Self| part.is(Kind::Interpolation);
        if !self.is_string() || self.children().any(interpolates) {
            return None;
        }
        let prefix = self.string_prefix();
        let quoted = self.text().get(prefix.len()..)?.trim_end_matches('#');
        let triple =
            self.semantics().has_triple_quotes && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
        let width = if triple { 3 } else { 1 };
        let inner = quoted.get(width..quoted.len().checked_sub(width)?)?.replace("\r\n", "\n");
        let raw = prefix.contains(['r', 'R']) || self.is(Kind::RawText);
        Some(if raw { inner } else { unescape(&inner) })
    }

    /// The value of a string, number, boolean or null.
    pub fn literal(self) -> Option<Literal> {
        if self.is_string() {
            self.string_value().map(Literal::Text)
        } else if self.is_number() {
            parse_number(self.text()).map(Literal::number)
        } else if self.is(Kind::Bool) {
            Some(Literal::Bool(self.text().eq_ignore_ascii_case("true")))
        } else if self.is(Kind::Null) || (self.is(Kind::Variable) && among(self.text(), self.library().nulls))
        {
            Some(Literal::Null)
        } else if self.is(Kind::Negative) && self.has_token("-") {
            Some(Literal::number(-self.children().next()?.literal()?.as_number()?))
        } else {
            None
        }
    }

    /// Every literal in a node, in order.
    pub fn literals(self) -> impl Iterator<Item = (Self, Literal)> {
        let inside_literal = |node: Self| node.parent().is_some_and(|parent| parent.literal().is_some());
        self.walk_outside(inside_literal).filter_map(|node| Some((node, node.literal()?)))
    }
}

fn parse_number(text: &str) -> Option<f64> {
    let digits = text.replace(['_', '\''], "").to_ascii_lowercase();
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(rest) = digits.strip_prefix(prefix) {
            return u128::from_str_radix(rest.split(['u', 'i', 'n', 'l']).next()?, radix)
                .ok()
                .map(|value| value as f64);
        }
    }
    digits.split(['u', 'i', 'f', 'n', 'l', 'd']).next()?.parse().ok()
}

fn unescape(text: &str) -> String {
    let mut value = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, escaped)) = rest.split_once('\\') {
        value.push_str(plain);
        let mut chars = escaped.chars();
        let letter = chars.next();
        rest = chars.as_str();
        let hex = match letter {
            Some('u') if rest.starts_with('{') => rest.find('}').map(|end| (1..end, end + 1)),
            Some('u') => Some((0..4, 4)),
            Some('x') => Some((0..2, 2)),
            _ => None,
        };
        let coded = hex.and_then(|(digits, end)| {
            Some((char::from_u32(u32::from_str_radix(rest.get(digits)?, 16).ok()?)?, end))
        });
        match (coded, letter) {
            (Some((c, end)), _) => {
                value.push(c);
                rest = &rest[end..];
            }
            (_, Some('n')) => value.push('\n'),
            (_, Some('t')) => value.push('\t'),
            (_, Some('r')) => value.push('\r'),
            (_, Some(c @ ('"' | '\'' | '`' | '\\'))) => value.push(c),
            (_, other) => value.extend(std::iter::once('\\').chain(other)),
        }
    }
    value + rest
}

/// Follows names that are given a value only once.
pub(crate) struct Resolver<'a> {
    /// For each name and function (none at the top): its value, unless it varies.
    values: HashMap<(&'a str, Option<usize>), Option<Node<'a>>>,
}

impl<'a> Resolver<'a> {
    pub fn new(file: &'a File) -> Self {
        let mut values = HashMap::new();
        for node in file.root().walk() {
            let stepped = node.children().next().filter(|_| node.is(Kind::Increment));
            for name in node
                .assignment()
                .map(|(target, _)| target)
                .or(stepped)
                .map(Node::pattern_names)
                .unwrap_or_default()
            {
                let is_plain = |(target, _): &(Node, Node)| {
                    target.is_name() && (node.has_token("=") || node.has_token(":=") || node.name().is_some())
                };
                let value = node.assignment().filter(is_plain).map(|(_, value)| value);
                let scope = node.enclosing_function().map(|function| function.id);
                values.entry((name.text(), scope)).and_modify(|known| *known = None).or_insert(value);
            }
            for name in node.is_function().then(|| node.parameter_names()).into_iter().flatten() {
                values.insert((name, Some(node.id)), None);
            }
        }
        Resolver { values }
    }

    /// The one value of a name, as seen from where it is used.
    pub fn value_of(&self, name: Node<'a>) -> Option<Node<'a>> {
        let is_member = name.member().filter(|(object, _)| among(object.text(), "self cls this Self"));
        let word = is_member.map_or(name, |(_, word)| word);
        let word = word.is_name().then(|| word.text())?;
        let mut scopes = name
            .ancestors()
            .filter(|node| node.is_function())
            .map(|function| Some(function.id))
            .chain([None]);
        *scopes.find_map(|scope| self.values.get(&(word, scope)))?
    }

    /// What a name stands for, or the node itself.
    pub fn resolve(&self, node: Node<'a>) -> Node<'a> {
        std::iter::successors(Some(node), |name| self.value_of(*name)).take(4).last().unwrap_or(node)
    }

    /// The literals of an expression that does not depend on any input. Strings that are joined count as one.
    pub fn constant(&self, node: Node<'a>) -> Option<Vec<Literal>> {
        self.fold(node, 0, &mut 0)
    }

    /// The text that an expression always has.
    pub fn text(&self, node: Node<'a>) -> Option<String> {
        match self.constant(node)?.as_slice() {
            [Literal::Text(text)] => Some(text.clone()),
            _ => None,
        }
    }

    fn fold(&self, node: Node<'a>, depth: usize, steps: &mut usize) -> Option<Vec<Literal>> {
        *steps += 1;
        if depth > MAX_FOLD_DEPTH || *steps > MAX_FOLD_STEPS {
            return None;
        }
        if let Some(literal) = node.literal() {
            return Some(vec![literal]);
        }
        let mut all = |nodes: Vec<Node<'a>>| -> Option<Vec<Literal>> {
            let parts: Option<Vec<_>> =
                nodes.into_iter().map(|part| self.fold(part, depth + 1, steps)).collect();
            Some(parts?.concat())
        };
        if let Some(value) = self.value_of(node) {
            // A collection that starts empty is there to be filled.
            return all(vec![value]).filter(|literals| !literals.is_empty());
        }
        if let Some((left, operator, right)) = node.operation() {
            return combine(&all(vec![left, right])?, operator).map(|value| vec![value]);
        }
        if let Some((key, value)) = node.entry() {
            return all(if key.is_name() && node.semantics().bare_key != BareKey::Variable {
                vec![value]
            } else {
                vec![key, value]
            });
        }
        if let Some((object, _)) = node.indexing().filter(|(_, index)| index.text() == "::-1") {
            return Some(vec![Literal::Text(joined(&all(vec![object])?, "").chars().rev().collect())]);
        }
        if node.is(Kind::JoinedText) {
            return Some(vec![Literal::Text(joined(&all(node.children().collect())?, ""))]);
        }
        if let Some(parts) = node.lang().constant_parts(node) {
            return all(parts);
        }
        if node.is_collection() {
            return all(node.children().collect());
        }
        if !node.is_call() {
            return None;
        }
        let args = all(node.args())?;
        // A receiver that is only a path, as in `String::from`, adds no value.
        let is_path = |object: &Node<'a>| {
            let root = object.chain_root();
            root.is_name()
                && !object.is_call()
                && self.value_of(root).is_none()
                && (root.text().starts_with(char::is_uppercase)
                    || among(
                        root.text(),
                        "base64 codecs bytes binascii json datetime decimal strings hex errors time",
                    ))
        };
        let object = node.receiver().filter(|object| !is_path(object));
        let on = all(object.into_iter().collect())?;
        fold_call(node.method(), on, args)
    }
}

fn joined(parts: &[Literal], separator: &str) -> String {
    parts.iter().map(Literal::to_string).collect::<Vec<_>>().join(separator)
}

fn from_base64(coded: &str) -> Option<String> {
    String::from_utf8(base64::Engine::decode(&base64::engine::general_purpose::STANDARD, coded).ok()?).ok()
}

fn combine(sides: &[Literal], operator: &str) -> Option<Literal> {
    match (sides, operator) {
        ([Literal::Text(left), Literal::Text(right)], "+") => Some(Literal::Text(format!("{left}{right}"))),
        ([left, right], "+" | "-" | "*" | "/") => {
            let left = left.as_number()?;
            let right = right.as_number()?;
            Some(Literal::number(match operator {
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                _ => left / right,
            }))
        }
        _ => None,
    }
}

/// The value of a call on constants, where it builds or spells a value.
fn fold_call(method: &str, on: Vec<Literal>, args: Vec<Literal>) -> Option<Vec<Literal>> {
    let text = |value: String| Some(vec![Literal::Text(value)]);
    match (method, on.as_slice(), args.as_slice()) {
        ("join" | "Join", [], [parts @ .., separator]) => text(joined(parts, &separator.to_string())),
        ("join", [separator], parts @ [_, _, ..]) | ("join", parts, [separator]) => {
            text(joined(parts, &separator.to_string()))
        }
        ("concat", ..) => text(joined(&[on, args].concat(), "")),
        ("upper" | "toUpperCase" | "to_uppercase", [Literal::Text(value)], []) => text(value.to_uppercase()),
        ("lower" | "toLowerCase" | "to_lowercase", [Literal::Text(value)], []) => text(value.to_lowercase()),
        ("chr" | "fromCharCode" | "bytes", [], [Literal::Number(_), ..]) => {
            text(args.iter().map(|code| char::from_u32(code.as_number()? as u32)).collect::<Option<_>>()?)
        }
        ("atob" | "b64decode", [], [Literal::Text(coded)]) => text(from_base64(coded)?),
        ("from", [], [Literal::Text(coded), Literal::Text(coding)]) if coding == "base64" => {
            text(from_base64(coded)?)
        }
        ("fromhex" | "unhexlify", [], [Literal::Text(coded)]) => {
            let byte = |pair: &[u8]| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok();
            text(String::from_utf8(coded.as_bytes().chunks(2).map(byte).collect::<Option<_>>()?).ok()?)
        }
        ("from" | "decode", [], [value, _]) => Some(vec![value.clone()]),
        (_, [_, ..], _) => {
            among(method, "decode encode toString to_string to_owned into to_vec clone copy unwrap")
                .then_some(on)
        }
        (_, [], [_, ..]) => {
            let builds = method.starts_with(char::is_uppercase)
                || among(
                    method,
                    "new from of valueOf asList dict list tuple set frozenset iter str string int float float64 date datetime timedelta \
                     format freeze loads parse",
                );
            builds.then_some(args)
        }
        _ => None,
    }
}
