//! What the tests show of the values that a parameter may take.

use std::collections::{BTreeSet, HashSet};

use mendgate_syntax::Value;

/// More tell nothing new, and each step looks at them all.
const MOST_SAMPLES: usize = 60;

/// How a value stands to a domain, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Inside,
    /// A negative number, an empty collection or an empty item, where no test has one. A specification may well leave that open.
    Edge,
    Outside,
}

/// The distinct values that the tests put in one place.
#[derive(Clone)]
pub(super) struct Domain<'a> {
    pub samples: Vec<&'a Value>,
    /// Whether the items of a list have each a meaning of their own, as arguments do.
    is_row: bool,
}

impl<'a> Domain<'a> {
    pub fn new(values: impl IntoIterator<Item = &'a Value>, is_row: bool) -> Self {
        let mut samples: Vec<&Value> = Vec::new();
        for value in values.into_iter().filter(|value| value.is_literal()).take(10 * MOST_SAMPLES) {
            if samples.len() < MOST_SAMPLES && !samples.contains(&value) {
                samples.push(value);
            }
        }
        Self { samples, is_row }
    }

    /// The samples that are of the same type as `value`.
    pub fn like(&self, value: &Value) -> Vec<&'a Value> {
        let is_alike = |other: &&Value| {
            std::mem::discriminant(*other) == std::mem::discriminant(value)
                || (other.as_number().is_some() && value.as_number().is_some())
        };
        self.samples.iter().copied().filter(is_alike).collect()
    }

    /// Whether a collection has fixed fields, and not any number of items.
    pub fn is_record(&self, value: &Value) -> bool {
        let alike = self.like(value);
        let has_one_length = alike.iter().all(|other| other.parts().len() == alike[0].parts().len());
        match value {
            Value::Tuple(_) => self.is_row || has_one_length,
            Value::List(_) => self.is_row,
            Value::Map(_) => true,
            _ => false,
        }
    }

    /// The domain of the item of `value` at `at`.
    pub fn of_part(&self, value: &Value, at: usize) -> Self {
        let alike = self.like(value).into_iter();
        let parts: Vec<&Value> = match value {
            Value::Map(entries) => {
                let all =
                    alike.flat_map(|other| if let Value::Map(all) = other { all.as_slice() } else { &[] });
                all.filter(|(key, _)| *key == entries[at].0).map(|(_, part)| part).collect()
            }
            _ if self.is_record(value) => alike.filter_map(|other| other.parts().get(at).copied()).collect(),
            _ => alike.flat_map(Value::parts).collect(),
        };
        Self::new(parts, false)
    }

    /// A value is inside if it has every trait that all the samples of its type have.
    pub fn fit(&self, value: &Value) -> Fit {
        if self.samples.contains(&value) {
            return Fit::Inside;
        }
        let alike = self.like(value);
        if alike.is_empty() {
            return Fit::Outside;
        }
        let keeps = |evidence: usize, has: &dyn Fn(&Value) -> bool| {
            has(value) || alike.len() < evidence || !alike.iter().all(|sample| has(sample))
        };
        let is_fitting = match value {
            Value::Text(text) | Value::Bytes(text) => text.is_empty() || Spelling::of(&alike).allows(text),
            Value::List(_) | Value::Tuple(_) => {
                keeps(1, &is_rectangular)
                    && (keeps(1, &is_sorted)
                        || alike.iter().map(|it| length(it).saturating_sub(1)).sum::<usize>() < 8)
            }
            _ => true,
        };
        let has_usual_length = self.is_record(value) || keeps(4, &|other| length(other) == length(alike[0]));
        let own = if !is_fitting || !has_usual_length {
            Fit::Outside
        } else if [is_not_negative, has_items, has_no_empty_item].iter().all(|has| keeps(1, has)) {
            Fit::Inside
        } else {
            Fit::Edge
        };
        own.max(self.fit_of_parts(value))
    }

    fn fit_of_parts(&self, value: &Value) -> Fit {
        let parts = match value {
            Value::Map(entries) => entries.iter().map(|(_, part)| part).collect(),
            _ => value.parts(),
        };
        let shared = (!parts.is_empty() && !self.is_record(value)).then(|| self.of_part(value, 0));
        let fit = |(at, part)| {
            shared.as_ref().map_or_else(|| self.of_part(value, at).fit(part), |domain| domain.fit(part))
        };
        parts.into_iter().enumerate().map(fit).max().unwrap_or(Fit::Inside)
    }
}

/// Whether `row` keeps what holds between two values in all of `rows`: their lengths, or an index.
pub(super) fn keeps_relations(row: &[Value], rows: &[&[Value]]) -> bool {
    const MOST_VALUES: usize = 12;
    let relations: [fn(&Value, &Value) -> bool; 2] = [are_equally_long, is_place_in];
    let places = || 0..row.len().min(MOST_VALUES);
    let mut pairs =
        places().flat_map(|one| places().map(move |two| (one, two))).filter(|(one, two)| one != two);
    pairs.all(|(one, two)| {
        let holds_in = |row: &[Value], holds: fn(&Value, &Value) -> bool| holds(&row[one], &row[two]);
        relations
            .iter()
            .all(|holds| holds_in(row, *holds) || !rows.iter().all(|other| holds_in(other, *holds)))
    })
}

fn are_equally_long(one: &Value, two: &Value) -> bool {
    length(one) > 0 && length(one) == length(two)
}

fn is_place_in(index: &Value, whole: &Value) -> bool {
    let index = if let Value::Int(index) = index { usize::try_from(*index).ok() } else { None };
    length(whole) > 0 && index.is_some_and(|index| index <= length(whole))
}

pub(super) fn length(value: &Value) -> usize {
    match value {
        Value::Text(text) | Value::Bytes(text) => text.chars().count(),
        _ => value.parts().len(),
    }
}

fn is_not_negative(value: &Value) -> bool {
    value.as_number().is_some_and(|number| number >= 0.0)
}

fn has_items(value: &Value) -> bool {
    !value.parts().is_empty()
}

fn has_no_empty_item(value: &Value) -> bool {
    value.parts().into_iter().all(|item| text_of(item) != Some(""))
}

fn is_rectangular(value: &Value) -> bool {
    let rows = value.parts();
    rows.iter().all(|row| row.parts().len() == rows[0].parts().len())
}

fn is_sorted(value: &Value) -> bool {
    value
        .parts()
        .windows(2)
        .all(|pair| pair[0].as_number().zip(pair[1].as_number()).is_some_and(|(a, b)| a <= b))
}

/// What the samples show of a format.
struct Spelling {
    /// Each character of each sample.
    characters: Vec<char>,
    /// Which class of character may follow which. `None` is an end.
    neighbours: HashSet<(Option<char>, Option<char>)>,
    /// The one order of classes that all samples have, if they show that.
    shape: Option<Vec<char>>,
    is_balanced: bool,
}

impl Spelling {
    fn of(samples: &[&Value]) -> Self {
        let texts: Vec<&str> = samples.iter().filter_map(|sample| text_of(sample)).collect();
        let shapes: BTreeSet<Vec<char>> = texts.iter().map(|text| shape(text)).collect();
        Self {
            characters: texts.iter().flat_map(|text| text.chars()).collect(),
            neighbours: texts.iter().flat_map(|text| neighbours(text)).collect(),
            shape: shapes.first().filter(|_| shapes.len() == 1 && texts.len() > 1).cloned(),
            is_balanced: texts.iter().all(|text| is_balanced(text)),
        }
    }

    /// Whether the samples suggest that any character of the class of `c` may stand. Bits and notes do not.
    fn is_open(&self, c: char) -> bool {
        let of_class: Vec<char> =
            self.characters.iter().copied().filter(|other| class(*other) == class(c)).collect();
        let distinct = of_class.iter().collect::<BTreeSet<_>>().len();
        distinct > 3 || of_class.len() < 2 * distinct
    }

    fn allows(&self, text: &str) -> bool {
        let has_case_of = |c: char| {
            self.characters
                .iter()
                .any(|other| class(*other) == class(c) && other.is_uppercase() == c.is_uppercase())
        };
        let is_known = |c: char| self.characters.contains(&c) || (has_case_of(c) && self.is_open(c));
        let is_run =
            |(one, two): &(Option<char>, Option<char>)| one == two && one.is_some_and(char::is_alphanumeric);
        // Where words are parted by spaces, people also type two, or one at an end.
        let is_spacing = |pair: &(Option<char>, Option<char>)| {
            matches!(pair, (Some(' ') | None, Some(' ')) | (Some(' '), None))
        };
        text.chars().all(is_known)
            && neighbours(text)
                .all(|pair| is_run(&pair) || is_spacing(&pair) || self.neighbours.contains(&pair))
            && self.shape.as_ref().is_none_or(|only| *only == shape(text))
            && (!self.is_balanced || is_balanced(text))
    }
}

pub(super) fn text_of(value: &Value) -> Option<&str> {
    if let Value::Text(text) | Value::Bytes(text) = value { Some(text) } else { None }
}

/// Letters are one class and digits another. Any other character is its own.
pub(super) fn class(c: char) -> char {
    match c {
        _ if c.is_alphabetic() => 'a',
        _ if c.is_ascii_digit() => '0',
        _ => c,
    }
}

fn shape(text: &str) -> Vec<char> {
    let mut classes: Vec<char> = text.chars().map(class).collect();
    classes.dedup_by(|one, two| one == two && one.is_alphanumeric());
    classes
}

fn neighbours(text: &str) -> impl Iterator<Item = (Option<char>, Option<char>)> {
    let classes = || text.chars().map(|c| Some(class(c)));
    std::iter::once(None).chain(classes()).zip(classes().chain([None]))
}

fn is_balanced(text: &str) -> bool {
    let pairs = [('(', ')'), ('[', ']'), ('{', '}')];
    let closes = |(open, close): &(char, char)| {
        let step = |depth: usize, c| {
            if c == *close { depth.checked_sub(1) } else { Some(depth + usize::from(c == *open)) }
        };
        text.chars().try_fold(0, step) == Some(0)
    };
    pairs.iter().all(closes) && text.matches('"').count().is_multiple_of(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(samples: &[Value], value: Value) -> Fit {
        Domain::new(samples, false).fit(&value)
    }

    #[test]
    fn a_text_keeps_the_format_that_the_samples_share() {
        let of = |samples: &[&str], text: &str| {
            let samples = Vec::from_iter(samples.iter().map(|sample| Value::Text((*sample).to_owned())));
            fit(&samples, Value::Text(text.to_owned()))
        };
        for (samples, inside, outside) in [
            (&["1.20.3", "4.0.5"][..], "7.7.10", "1.2"),
            (&["(()) ()", "()"], "((()))", "(()"),
            (&["0110", "1001010"], "11", "012"),
            (&["two words", "three more words"], " some  text", "Text"),
            (&["a=b", "cd=e&f=g"], "", "a==b"),
        ] {
            assert_eq!(
                (of(samples, inside), of(samples, outside)),
                (Fit::Inside, Fit::Outside),
                "{samples:?}"
            );
        }
    }

    #[test]
    fn what_no_test_shows_is_at_the_edge() {
        let list = |items: &[i64]| Value::List(items.iter().copied().map(Value::Int).collect());
        let samples = [list(&[3, 1]), list(&[2])];
        assert_eq!(
            [&[0, 9, 9][..], &[], &[-1]].map(|it| fit(&samples, list(it))),
            [Fit::Inside, Fit::Edge, Fit::Edge]
        );
        assert_eq!([&[][..], &[-1]].map(|it| fit(&[list(&[-3]), list(&[])], list(it))), [Fit::Inside; 2]);
        assert_eq!(fit(&[list(&[1, 2, 3, 4, 5, 6, 7, 8, 9])], list(&[2, 1])), Fit::Outside);
    }

    #[test]
    fn an_index_stays_in_its_list() {
        let row = |length: usize, index| [Value::List(vec![Value::Null; length]), Value::Int(index)];
        let rows = [row(3, 1), row(2, 2)];
        let keeps = |row: [Value; 2]| keeps_relations(&row, &[&rows[0], &rows[1]]);
        assert!(keeps(row(5, 4)) && !keeps(row(1, 4)));
    }
}
