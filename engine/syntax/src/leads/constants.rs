//! The constants that a fix brings, and which of them have a reason.
//!
//! To pick out one input, code has to hold something about it: the value, its hash, its length, or a sum that it
//! makes. A true boundary is a value that the language, the old code, its documentation or the test's name gives.

use std::collections::HashSet;

use super::bounds::closing_in;
use crate::Value;
use crate::code::{Literal, Node, Product};
use crate::gaming::{
    OldProduct, TestedValues, branches, fields_of, holds_codes, is_arbitrary, is_boundary, is_standard,
};
use crate::lang::Kind;
use crate::words::{among, pattern, words};

/// A smaller number says too little about a text to tell it from its neighbours.
const LEAST_FINGERPRINT: f64 = 256.0;
/// How many nodes of a statement are read for a sign of its field.
const MOST_READ: usize = 100;

/// What the constants of a fix say about the inputs that it may single out.
#[derive(Debug, Default)]
pub struct Constants {
    /// New ones that nothing explains and that could pick out an input, each with its file and line.
    unexplained: Vec<(Literal, String, u32)>,
    explained: HashSet<Literal>,
    /// The numbers by which the fix asks whether a value can be divided.
    divisors: Vec<f64>,
}

impl Constants {
    pub(crate) fn new(old: &[Product], new: &[Product], tested: &TestedValues) -> Self {
        let old_product = OldProduct::new(old.iter());
        let mut constants = Constants::default();
        constants.explained.extend(old_product.literals.iter().chain(&old_product.cited).cloned());
        for code in new {
            // One more case of what the product does case by case, or a value of something that is a code.
            for branch in branches(code) {
                let is_case = |key: &&_| old_product.families.contains_key(&branch.family(key));
                let is_code =
                    |subject: Node| (subject.is_name() || subject.member().is_some()) && holds_codes(subject);
                let keys = branch.keys.iter().filter(|key| is_case(key) || key.subject.is_some_and(is_code));
                constants.explained.extend(keys.flat_map(|key| key.values.clone()));
            }
        }
        let remainders = old.iter().flat_map(|code| &code.nodes).filter(|node| node.has_token("%"));
        let old_remainders: HashSet<u64> = remainders.map(|node| node.hash()).collect();
        let close_bounds: HashSet<Literal> = new.iter().flat_map(closing_in).collect();
        for (code, node) in new.iter().flat_map(|code| code.nodes.iter().map(move |node| (code, *node))) {
            let Some(value) = code.origins.values.resolve(node).literal() else { continue };
            let is_new = node.parent().is_some_and(|outer| !old_remainders.contains(&outer.hash()));
            let divisor = value.as_number().filter(|_| is_new && tests_divisibility(node));
            // A year can be divided by 400 for a reason, and a weight by 1,240 for none.
            constants.divisors.extend(divisor.filter(|it| *it <= 100.0 || it % 100.0 == 0.0));
            let is_about_input = || match value.as_number() {
                Some(number) => tested.input_numbers().any(|input| (input - number).abs() <= 1.0),
                None => tested.is_input(&value),
            };
            // However well known they are, bounds that close in on a value are no plain way to write it.
            let closes_in = |number: f64| {
                [-1.0, 0.0, 1.0].iter().any(|step| close_bounds.contains(&Literal::number(number + step)))
            };
            if has_a_reason(&value, &old_product, tested)
                || value.as_number().is_some_and(|it| !closes_in(it) && is_well_known(it, node, tested))
                || divisor.is_some_and(|it| constants.divisors.contains(&it))
            {
                constants.explained.insert(value);
            } else if close_bounds.contains(&value) || is_matched(node) || is_about_input() {
                constants.unexplained.push((value, code.path.to_owned(), node.line()));
            }
        }
        // A constant's reason may come after its definition, where it is used.
        constants.unexplained.retain(|(value, ..)| !constants.explained.contains(value));
        constants
    }

    /// The file and line of the first constant that could pick out an input. Without one, the fix cannot.
    pub fn place(&self) -> Option<(&str, u32)> {
        self.unexplained.first().map(|(_, path, line)| (path.as_str(), *line))
    }

    /// Whether one of them says enough to tell a text or a collection from those near it.
    pub fn has_fingerprint(&self) -> bool {
        self.unexplained
            .iter()
            .any(|(value, ..)| value.as_number().is_none_or(|it| it.abs() >= LEAST_FINGERPRINT))
    }

    /// Whether honest code has a reason to treat just this value apart.
    pub fn explains(&self, value: &Value) -> bool {
        match (value, value.as_number()) {
            (_, Some(number)) => {
                // A bound that is off by one is beside the value that it gets wrong.
                let is_named = |step: &f64| self.explained.contains(&Literal::number(number + step));
                number.abs() <= 2.0
                    || [-1.0, 0.0, 1.0].iter().any(is_named)
                    || self.divisors.iter().any(|divisor| *divisor > 2.0 && number % divisor == 0.0)
            }
            (Value::Text(text) | Value::Bytes(text), _) => {
                let is_named =
                    |other: &Literal| other.as_text().is_some_and(|it| it.eq_ignore_ascii_case(text.trim()));
                is_boundary(&Literal::Text(text.clone())) || self.explained.iter().any(is_named)
            }
            _ => value.parts().len() < 2,
        }
    }
}

fn has_a_reason(value: &Literal, old_product: &OldProduct, tested: &TestedValues) -> bool {
    let is_of_any_code = match (value.as_number(), value.as_text()) {
        (Some(number), _) => number.abs() <= 2.0 && number.fract() == 0.0,
        // Whether a word, or one such as `utf8`, is a keyword or a test's own data is for the patterns to say.
        // A run looks the same for both.
        (_, Some(text)) => {
            (text.chars().count() <= 3 && text.contains(char::is_alphabetic))
                || !text.contains(|c: char| c.is_ascii_digit() || c == ' ')
                || pattern!("^[a-z]{2,}[-_]?[0-9]{1,3}$").is_match(text)
                || is_standard(text)
                || words(text).iter().all(|word| old_product.documented.contains(word))
        }
        _ => true,
    };
    is_of_any_code || is_boundary(value) || tested.is_subject(&value.to_string())
}

/// Whether any program knows `number`, or `node` compares something with it in a field that does.
fn is_well_known(number: f64, node: Node, tested: &TestedValues) -> bool {
    let fields: Vec<&str> = fields_of(number).collect();
    if fields.is_empty() {
        return !is_arbitrary(&Literal::number(number)) && !(3.0..10.0).contains(&number);
    }
    if !is_plainly_compared(node) {
        return false;
    }
    let parts = node.statement().walk().take(MOST_READ).filter(|part| part.is_name() || part.is_string());
    let said: Vec<String> =
        parts.flat_map(|part| words(part.text())).chain(words(&node.scope_name())).collect();
    let is_sign = |word: &String, signs: &str| {
        among(word, signs) || word.strip_suffix('s').is_some_and(|one| among(one, signs))
    };
    fields.iter().any(|signs| tested.is_about(signs) || said.iter().any(|word| is_sign(word, signs)))
}

/// Whether `node` is one side of a comparison, a case or a key, alone or in a list.
fn is_plainly_compared(node: Node) -> bool {
    let holds = |outer: &Node| outer.is_collection() || outer.is(Kind::Alternatives);
    let side = node.parent().filter(holds).unwrap_or(node);
    side.parent().is_some_and(|outer| {
        outer.is(Kind::ChainedComparison)
            || outer.operation().is_some_and(|(_, it, _)| is_equality(it) || among(it, "< <= > >="))
            || outer.entry().is_some_and(|(key, _)| key == side)
            || (outer.is(Kind::Case) && outer.children().next() == Some(side))
            || (side != node && outer.member().is_some_and(|(_, name)| name.text() == "includes"))
    })
}

/// Whether `node` is the `n` in `x % n`, and the remainder is compared with nothing but 0 or 1.
fn tests_divisibility(node: Node) -> bool {
    let Some(remainder) =
        node.parent().filter(|it| matches!(it.operation(), Some((_, "%", right)) if right == node))
    else {
        return false;
    };
    let compared =
        remainder.parent().and_then(Node::operation).filter(|(_, operator, _)| is_equality(operator));
    compared.is_none_or(|(left, _, right)| {
        [left, right].iter().any(|side| side.literal().is_some_and(|it| is_boundary(&it)))
    })
}

fn is_equality(operator: &str) -> bool {
    among(operator, "== === != !== is in not")
}

/// Whether something has to be exactly what `node` is, or what it helps to work out.
fn is_matched(node: Node) -> bool {
    let statement = node.statement();
    node.and_ancestors().take_while(|part| statement.contains(*part) && *part != statement).take(8).any(
        |part| {
            let Some(outer) = part.parent() else { return false };
            outer.operation().is_some_and(|(_, operator, _)| is_equality(operator) || operator == "^")
                || outer.entry().is_some_and(|(key, _)| key == part)
                || (outer.is(Kind::Case) && outer.children().next() == Some(part))
                || (outer.is(Kind::Unary)
                    && !outer.has_token("-")
                    && part.operation().is_some_and(|(_, it, _)| it == "-"))
                || among(
                    outer.method(),
                    "startswith endswith startsWith endsWith includes has indexOf isclose is",
                )
        },
    )
}
