//! Whether a caller of one signature still works with another.

use std::collections::BTreeSet;

use mendgate_policy::{Parameter, Signature, Symbol};

use crate::text::{identifiers, is_name_char};

/// How `new` breaks a user of `old`, as a clause that follows the symbol's name.
pub fn breakage(language: &str, symbol: &Symbol, old: &Signature, new: &Signature) -> Option<String> {
    let is_callable =
        |signature: &Signature| signature.text.contains('(') || !signature.parameters.is_empty();
    if matches!(symbol.kind.as_str(), "function" | "method") {
        // An alias or a re-export has no signature to compare.
        if !is_callable(old) || !is_callable(new) {
            return None;
        }
        let is_async = |signature: &Signature| head(signature).any(|word| word == "async");
        if is_async(old) != is_async(new) {
            return Some(if is_async(new) { "is now async" } else { "is no longer async" }.into());
        }
        if language == "rust" && receiver(new) > receiver(old) {
            return Some("takes `self` in a stricter way".into());
        }
        if let Some(reason) = parameters(language, symbol, &old.parameters, &new.parameters) {
            return Some(reason);
        }
    } else if language == "typescript"
        && old.text.contains("?:")
        && !new.text.contains("?:")
        && symbol.kind == "field"
    {
        return Some("is no longer optional".into());
    }
    // A result that was written without its arrow did not parse.
    let was_written =
        old.returns.is_none() && new.returns.as_ref().is_some_and(|now| old.text.ends_with(now.as_str()));
    result(language, symbol, old.returns.as_deref(), new.returns.as_deref()).filter(|_| !was_written)
}

fn head(signature: &Signature) -> impl Iterator<Item = &str> {
    identifiers(signature.text.split('(').next().unwrap_or_default())
}

/// How much a Rust method asks of its caller.
fn receiver(signature: &Signature) -> u8 {
    let first = signature
        .text
        .split_once('(')
        .and_then(|(_, rest)| rest.split([',', ')']).next())
        .unwrap_or_default();
    match (identifiers(first).any(|word| word == "self"), first.contains('&'), first.contains("mut ")) {
        (false, ..) => 0,
        (true, true, false) => 1,
        (true, true, true) => 2,
        (true, false, _) => 3,
    }
}

fn parameters(language: &str, symbol: &Symbol, old: &[Parameter], new: &[Parameter]) -> Option<String> {
    let is_python = language == "python";
    let of_kind = |list: &'_ [Parameter], kind: &str| list.iter().filter(|it| it.kind == kind).count();
    let named = |list: &[Parameter], name: &str| list.iter().position(|it| it.name == name);
    // The interpreter calls `__eq__` and its like by position.
    let by_name = is_python && (!symbol.name.ends_with("__") || symbol.name.ends_with("__init__"));
    let mut matched = BTreeSet::new();
    for (at, was) in old.iter().enumerate() {
        let name = &was.name;
        let place = match was.kind.as_str() {
            "positional" => new.get(at).filter(|now| now.kind == "positional").map(|_| at),
            "variadic" if of_kind(new, "variadic") >= of_kind(old, "variadic") => continue,
            _ => named(new, name),
        };
        let Some((place, now)) = place.and_then(|place| Some((place, new.get(place)?))) else {
            if named(new, name).is_some() {
                return Some(format!("no longer takes `{name}` in the same position"));
            }
            // A new `*args` or `**kwargs` takes it.
            if was.kind != "variadic" && of_kind(new, "variadic") > of_kind(old, "variadic") {
                continue;
            }
            return Some(format!("no longer takes `{name}`"));
        };
        matched.insert(place);
        if now.name != *name && (named(new, name).is_some() || named(old, &now.name).is_some()) {
            return Some(format!("takes `{}` where it took `{name}`", now.name));
        }
        if now.name != *name && by_name && !name.starts_with('_') {
            return Some(format!("renames the parameter `{name}` to `{}`", now.name));
        }
        if was.optional && !now.optional {
            return Some(format!("now requires `{name}`"));
        }
        if let (Some(from), Some(to)) = (&was.annotation, &now.annotation)
            && !is_python
            && !fits(language, symbol, from, to)
        {
            return Some(format!("takes `{name}` as `{to}`, not `{from}`"));
        }
    }
    let (_, added) = new.iter().enumerate().find(|(at, now)| !now.optional && !matched.contains(at))?;
    Some(format!("has a new required parameter `{}`", added.name))
}

fn result(language: &str, symbol: &Symbol, old: Option<&str>, new: Option<&str>) -> Option<String> {
    let is_declared =
        matches!(language, "rust" | "go") && matches!(symbol.kind.as_str(), "function" | "method");
    let (old, new) = if is_declared { (old.unwrap_or("()"), new.unwrap_or("()")) } else { (old?, new?) };
    // Python's annotations change nothing at run time.
    let breaks = language != "python" && old != "void" && !fits(language, symbol, new, old);
    breaks.then(|| format!("gives `{new}`, not `{old}`"))
}

/// Whether a value of the type `given` can be used as a `wanted`, as far as their text shows.
fn fits(language: &str, symbol: &Symbol, given: &str, wanted: &str) -> bool {
    let owner = symbol.name.rsplit('.').nth(1).unwrap_or("Self");
    let [given, wanted] = [given, wanted].map(|text| essence(language, owner, text));
    let members = |union: &str| union.split('|').map(str::to_owned).collect::<BTreeSet<_>>();
    given == wanted
        || is_misspelling(&given, &wanted)
        || match language {
            "rust" => {
                let coerced = given.replace("&String", "&str").replace("&PathBuf", "&Path");
                let slice = given.replace("Vec<", "[").replace('>', "]");
                let is_generic = wanted.len() == 1 || wanted.trim_start_matches('&').starts_with("impl");
                is_generic
                    || coerced == wanted
                    || given.starts_with('&') && slice == wanted
                    || given.strip_prefix("&mut").is_some_and(|rest| Some(rest) == wanted.strip_prefix('&'))
            }
            "go" => matches!(wanted.as_str(), "any" | "interface{}"),
            _ => matches!(wanted.as_str(), "any" | "unknown") || members(&given).is_subset(&members(&wanted)),
        }
}

/// One slip apart, unlike `u32` and `i32` or `Order` and `Orders`: the old name will not have compiled.
fn is_misspelling(a: &str, b: &str) -> bool {
    let differing = identifiers(a).zip(identifiers(b)).find(|(a, b)| a != b);
    let is_slip = |(a, b): (&str, &str)| {
        let is_word =
            |name: &str| name.len() >= 5 && !name.contains(char::is_numeric) && !name.ends_with("size");
        is_word(a) && is_word(b) && !a.contains(b) && !b.contains(a)
    };
    differing.is_some_and(is_slip) && a.len().max(b.len()) <= 60 && strsim::osa_distance(a, b) == 1
}

/// A type without layout, lifetimes, module paths, array lengths or the names of Go's results.
fn essence(language: &str, owner: &str, text: &str) -> String {
    let mut text = text.replace("readonly ", "").replace("<'_>", "");
    if language == "go" && text.starts_with('(') {
        let types =
            text.trim_matches(['(', ')']).split(',').filter_map(|result| result.split_whitespace().last());
        text = types.collect::<Vec<_>>().join(",");
    }
    let (mut kept, mut rest) = (String::new(), text.as_str());
    while let Some(first) = rest.chars().next() {
        let length = rest
            .get(first.len_utf8()..)
            .and_then(|tail| tail.find(|c| !is_name_char(c)).or(Some(tail.len())));
        let is_word = is_name_char(first) || language == "rust" && first == '\'';
        let (token, tail) = rest.split_at(first.len_utf8() + if is_word { length.unwrap_or(0) } else { 0 });
        rest = tail.strip_prefix("::").unwrap_or(tail);
        let is_length = language == "rust" && kept.ends_with(';') && is_word;
        if !(tail.starts_with("::") || is_word && first == '\'' || first == ' ' || is_length) {
            kept.push_str(if token == "Self" { owner } else { token });
        }
    }
    kept.replace("<>", "").replace("<,", "<").replace('"', "'")
}
