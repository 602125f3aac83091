//! What a test passes to code, and what comes back.

use serde::Deserialize;

use crate::words::pattern;

/// Two numbers this close, relative to their size, differ only by the order of their arithmetic.
const TOLERANCE: f64 = 1e-9;

/// A value as a probe describes it. Sets come sorted.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    /// `None` or `null`.
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Any other finite number.
    Float(f64),
    /// A string.
    Text(String),
    /// Python's `bytes`, with a character for each byte.
    Bytes(String),
    /// A list or an array.
    List(Vec<Value>),
    /// A tuple.
    Tuple(Vec<Value>),
    /// A set.
    Set(Vec<Value>),
    /// A dictionary or a plain object.
    Map(Vec<(Value, Value)>),
    /// A constant that no step varies, such as `undefined`, as source text.
    Constant(String),
    /// What cannot be written as a literal: its kind, and the parts of it that show.
    Object(String, Vec<Value>),
    /// What shows nothing that could be compared, such as a function.
    Opaque,
}

impl Value {
    /// The values directly in it.
    pub fn parts(&self) -> Vec<&Value> {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) | Self::Object(_, items) => {
                items.iter().collect()
            }
            Self::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether source text can spell it.
    pub fn is_literal(&self) -> bool {
        match self {
            Self::Object(..) | Self::Opaque => false,
            // The code under test could have put any text here, and it must not reach a test as code.
            Self::Constant(text) => {
                pattern!(r#"^(?:undefined|-?Infinity|-?[0-9]+n?|float\("-?inf"\)|new Date\(-?[0-9]+\))$"#)
                    .is_match(text)
            }
            _ => self.parts().into_iter().all(Self::is_literal),
        }
    }

    /// Has `edit` change each text in it.
    pub fn edit_texts(&mut self, edit: &impl Fn(&mut String)) {
        match self {
            Self::Text(text) | Self::Bytes(text) | Self::Constant(text) => edit(text),
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => {
                items.iter_mut().for_each(|item| item.edit_texts(edit));
            }
            Self::Object(kind, parts) => {
                edit(kind);
                parts.iter_mut().for_each(|part| part.edit_texts(edit));
            }
            Self::Map(entries) => {
                entries
                    .iter_mut()
                    .flat_map(|(key, value)| [key, value])
                    .for_each(|part| part.edit_texts(edit));
            }
            Self::Null | Self::Bool(_) | Self::Int(_) | Self::Float(_) | Self::Opaque => {}
        }
    }

    /// How much a person has to take in.
    pub fn size(&self) -> usize {
        let own = match self {
            Self::Int(number) => {
                1 + usize::from(*number < 0) + number.unsigned_abs().checked_ilog2().unwrap_or(0) as usize
            }
            Self::Float(number) => number.to_string().len(),
            Self::Text(text) | Self::Bytes(text) => 1 + text.chars().count(),
            _ => 1,
        };
        own + self.parts().into_iter().map(Self::size).sum::<usize>()
    }

    /// The number that it is.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// Whether the two are equal, apart from rounding.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(_) | Self::Float(_), Self::Float(_)) | (Self::Float(_), Self::Int(_)) => {
                let (one, two) = self.as_number().zip(other.as_number()).unwrap_or_default();
                (one - two).abs() <= TOLERANCE * one.abs().max(two.abs()).max(1e-3)
            }
            (Self::Map(ours), Self::Map(theirs)) => {
                let is_theirs = |(key, one): &(Self, Self)| {
                    theirs.iter().any(|(other_key, two)| key == other_key && one.is_like(two))
                };
                ours.len() == theirs.len() && ours.iter().all(is_theirs)
            }
            (Self::Object(one, _), Self::Object(two, _)) if one != two => false,
            _ => match (self.parts(), other.parts()) {
                (ours, _) if ours.is_empty() => self == other,
                (ours, theirs) => {
                    std::mem::discriminant(self) == std::mem::discriminant(other)
                        && ours.len() == theirs.len()
                        && ours.iter().zip(theirs).all(|(one, two)| one.is_like(two))
                }
            },
        }
    }
}
