//! Recognising SQL statements by their grammar, so that a message or a keyword list is not taken for one.

use crate::text::is_name_char;
use crate::words::among;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Defines,
    /// Changes the schema and loses data.
    Drops,
    /// Loses data only.
    Empties,
}

/// What the statements in `text` do. `is_sql` says that it cannot be prose.
pub fn effects(text: &str, is_sql: bool) -> impl Iterator<Item = Effect> {
    text.split(';').filter_map(move |statement| effect(statement.trim_ascii_start(), is_sql))
}

/// Whether a statement loses data.
pub fn destroys(text: &str, is_sql: bool) -> bool {
    effects(text, is_sql).any(|effect| effect != Effect::Defines)
}

fn effect(statement: &str, is_sql: bool) -> Option<Effect> {
    let (verb, rest) = statement.split_once([' ', '\t']).filter(|(verb, _)| (4..=8).contains(&verb.len()))?;
    let is_sure = is_sql || verb.bytes().all(|byte| byte.is_ascii_uppercase());
    let verb = verb.to_ascii_lowercase();
    if !among!(&verb, "create alter drop truncate delete rename") {
        return None;
    }
    let rest = rest.to_ascii_lowercase().replace('(', " ( ");
    let is_modifier =
        |word: &&str| among!(word, "or replace unique virtual materialized if not exists only concurrently");
    let words: Vec<&str> = rest.split_ascii_whitespace().filter(|word| !is_modifier(word)).collect();
    let is_object =
        |word| among!(word, "table index view schema database sequence trigger type column extension");
    // A string that ends in a space is about to be joined to a name.
    let name_follows = is_sure && (is_sql || statement.ends_with(' '));
    let is_name = |word: &str| {
        !among!(word, "failed error statement is was")
            && word.starts_with(|c| is_name_char(c) || "{$%\"`[\\".contains(c))
    };
    let names = |tail: &[&str], next: &[&str]| match tail {
        [] => name_follows,
        [name] => is_name(name) && (is_sure || verb != "create"),
        [name, word, ..] => is_name(name) && (is_sql || next.contains(word) || name.ends_with(',')),
    };
    match (verb.as_str(), words.as_slice()) {
        ("create", [object, tail @ ..]) if is_object(object) => {
            names(tail, &["(", "on", "as", "using", "before", "after"]).then_some(Effect::Defines)
        }
        ("alter", [object, tail @ ..]) if is_object(object) => {
            let drops = matches!(tail, [_, "drop", what, ..] if !among!(what, "constraint index default"));
            let effect = if drops { Effect::Drops } else { Effect::Defines };
            names(tail, &["add", "drop", "rename", "alter", "modify", "change", "set"]).then_some(effect)
        }
        ("rename", ["table", _, "to", _]) => Some(Effect::Defines),
        ("drop", [object, tail @ ..]) if is_object(object) => {
            let holds_data = among!(object, "table schema database column");
            let effect = if holds_data { Effect::Drops } else { Effect::Defines };
            (names(tail, &["cascade", "on"]) && (is_sure || holds_data)).then_some(effect)
        }
        ("truncate", ["table", tail @ ..]) => names(tail, &["cascade", "restart"]).then_some(Effect::Empties),
        ("truncate", tail) => (is_sure && names(tail, &["cascade", "restart"])).then_some(Effect::Empties),
        ("delete", ["from", name]) => {
            (is_sure && is_name(name) && !statement.ends_with(' ')).then_some(Effect::Empties)
        }
        _ => None,
    }
}
