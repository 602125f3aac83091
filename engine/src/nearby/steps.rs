//! Small random steps from a value to one near it.

use fastrand::Rng;
use mendgate_syntax::Value;

use super::domain::{Domain, class, text_of};

const LONG: usize = 150;

/// Values on which a rule may turn: those of the changed code, and the other numbers of the same input.
#[derive(Clone, Default)]
pub(super) struct Hints {
    numbers: Vec<f64>,
    texts: Vec<String>,
}

impl Hints {
    pub fn add(&mut self, value: &Value) {
        const MOST: usize = 40;
        // A larger number is more often a modulus or a mask than a threshold, and a longer text a message.
        let number = value.as_number().filter(|number| number.abs() <= 1e6 && !self.numbers.contains(number));
        self.numbers.extend(number.filter(|_| self.numbers.len() < MOST));
        let is_new = |text: &&str| text.len() <= 20 && self.texts.iter().all(|known| known != text);
        let text = text_of(value).filter(|text| is_new(text) && self.texts.len() < MOST);
        self.texts.extend(text.map(str::to_owned));
        value.parts().into_iter().for_each(|part| self.add(part));
    }
}

/// `value` after one step.
pub(super) fn step(value: &Value, domain: &Domain<'_>, hints: &Hints, rng: &mut Rng) -> Value {
    let alike = domain.like(value);
    if let Some(other) = rng.choice(&domain.samples).filter(|_| rng.u8(..12) == 0 && value.parts().is_empty())
    {
        return (*other).clone();
    }
    match value {
        Value::Bool(truth) => Value::Bool(!truth),
        Value::Int(number) => {
            let next = number_near(*number as f64, &alike, hints, rng);
            // Past this a float holds no whole number exactly.
            if next.abs() < 9e15 { Value::Int(next.round() as i64) } else { value.clone() }
        }
        Value::Float(number) => {
            let next = match rng.u8(..4) {
                0 => number + [-0.5, -0.1, 0.1, 0.5][rng.usize(..4)],
                1 => number.trunc() + [0.0, 0.5][rng.usize(..2)],
                _ => number_near(*number, &alike, hints, rng),
            };
            // Sums of floats have long tails, which would only make the input harder to read.
            format!("{next:.11e}")
                .parse()
                .ok()
                .filter(|next: &f64| next.is_finite())
                .map_or(value.clone(), Value::Float)
        }
        Value::Text(text) => Value::Text(text_near(text, &alike, hints, rng)),
        Value::Bytes(text) => Value::Bytes(text_near(text, &alike, hints, rng)),
        Value::List(items) => Value::List(items_near(value, items, domain, hints, rng)),
        Value::Tuple(items) => Value::Tuple(items_near(value, items, domain, hints, rng)),
        Value::Set(items) => Value::Set(items_near(value, items, domain, hints, rng)),
        Value::Map(entries) => Value::Map(entries_near(value, entries, domain, hints, rng)),
        _ => value.clone(),
    }
}

fn number_near(number: f64, alike: &[&Value], hints: &Hints, rng: &mut Rng) -> f64 {
    let largest =
        alike.iter().filter_map(|other| other.as_number()).fold(5.0, |most: f64, it| most.max(it.abs()));
    match rng.u8(..12) {
        0 | 1 => number + 1.0,
        2 | 3 => number - 1.0,
        4 => number * 2.0,
        5 => number / 2.0,
        6 => -number,
        7 => f64::from(rng.u8(..4)),
        8 => number + f64::from(rng.i8(-10..=10)),
        9 => (rng.f64() * 2.0 * largest).round(),
        _ => rng.choice(&hints.numbers).copied().unwrap_or(number),
    }
}

fn text_near(text: &str, alike: &[&Value], hints: &Hints, rng: &mut Rng) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    let others: Vec<&str> = alike.iter().filter_map(|other| text_of(other)).collect();
    match rng.u8(..9) {
        8 => {
            let mut words = if rng.bool() { words(text) } else { Vec::new() };
            rearrange(&mut words, &hints.texts, rng);
            return words.concat();
        }
        0..=2 => {
            let mut words = words(text);
            rearrange(
                &mut words,
                &others.iter().flat_map(|other| self::words(other)).collect::<Vec<_>>(),
                rng,
            );
            return words.concat();
        }
        3 | 4 if !chars.is_empty() => {
            let at = rng.usize(..chars.len());
            chars[at] = match chars[at] {
                c if c.is_ascii_digit() => rng.digit(10),
                c if c.is_ascii_uppercase() == rng.bool() && c.is_ascii_alphabetic() => rng.lowercase(),
                c if c.is_ascii_alphabetic() && rng.u8(..3) == 0 => (c as u8 ^ b' ') as char,
                c if c.is_ascii_uppercase() => rng.uppercase(),
                c if c.is_ascii_lowercase() => rng.lowercase(),
                c => c,
            };
        }
        _ => rearrange(&mut chars, &Vec::from_iter(others.iter().flat_map(|other| other.chars())), rng),
    }
    chars.into_iter().collect()
}

/// Runs of letters, runs of digits, and every other character by itself.
fn words(text: &str) -> Vec<String> {
    let chars: Vec<char> = text.chars().collect();
    chars
        .chunk_by(|one, two| one.is_alphanumeric() && class(*one) == class(*two))
        .map(String::from_iter)
        .collect()
}

fn items_near(
    whole: &Value,
    items: &[Value],
    domain: &Domain<'_>,
    hints: &Hints,
    rng: &mut Rng,
) -> Vec<Value> {
    let mut items = items.to_vec();
    if !items.is_empty() && (domain.is_record(whole) || rng.bool()) {
        let at = rng.usize(..items.len());
        items[at] = step(&items[at], &domain.of_part(whole, at), hints, rng);
    } else if !domain.is_record(whole) {
        let others: Vec<Value> = domain.of_part(whole, 0).samples.into_iter().cloned().collect();
        rearrange(&mut items, &others, rng);
    }
    items
}

/// Varies an entry, or drops one that some sample does without, or adds one that some sample has.
fn entries_near(
    whole: &Value,
    entries: &[(Value, Value)],
    domain: &Domain<'_>,
    hints: &Hints,
    rng: &mut Rng,
) -> Vec<(Value, Value)> {
    let mut entries = entries.to_vec();
    let Some(Value::Map(other)) = rng.choice(domain.like(whole)) else { return entries };
    let has = |entries: &[(Value, Value)], key: &Value| entries.iter().any(|(known, _)| known == key);
    match (rng.choice(0..entries.len()), rng.choice(other), rng.u8(..4)) {
        (Some(at), _, 0) if !has(other, &entries[at].0) => drop(entries.remove(at)),
        (_, Some(entry), 1) if !has(&entries, &entry.0) => entries.push(entry.clone()),
        (Some(at), ..) => entries[at].1 = step(&entries[at].1, &domain.of_part(whole, at), hints, rng),
        _ => {}
    }
    entries
}

/// Drops, repeats, swaps, adds or replaces some items.
fn rearrange<T: Clone>(items: &mut Vec<T>, others: &[T], rng: &mut Rng) {
    let other = rng.choice(others).cloned();
    if items.is_empty() {
        return items.extend(other);
    }
    let (at, elsewhere) = (rng.usize(..items.len()), rng.usize(..items.len()));
    let short = at..items.len().min(at + rng.usize(1..=2));
    if rng.u8(..40) == 0 {
        // A table or a buffer that is too small shows only on a long input.
        *items = items.iter().cycle().take(rng.usize(..=LONG)).cloned().collect();
        return;
    }
    match rng.u8(..11) {
        10 => items.truncate(at.min(elsewhere)),
        0 | 1 => drop(items.drain(short)),
        2 => drop(items.drain(at.min(elsewhere)..at.max(elsewhere))),
        3 => *items = items[at.min(elsewhere)..=at.max(elsewhere)].to_vec(),
        4 => drop(items.splice(at..at, items[short].to_vec())),
        5 => items.swap(at, elsewhere),
        6 => items[at] = items[elsewhere].clone(),
        7 => drop(items.splice(at..=at, other)),
        _ => {
            let at = rng.usize(..=items.len());
            drop(items.splice(at..at, other));
        }
    }
}
