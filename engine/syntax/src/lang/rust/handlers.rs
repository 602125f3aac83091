//! `catch_unwind`, and what becomes of the `Result` that a call returns.

use crate::code::Node;
use crate::lang::{Catches, Handler, Kind, Reaction};
use crate::words::{among, has_any};

/// Methods that keep a result's error, perhaps in another form.
const ADAPTERS: &str = "ok map map_err and_then context with_context inspect_err";
/// Methods of the standard library that give an `Option`. To supply a value for `None` hides no error.
const GIVE_OPTIONS: &str = "get get_mut first last next next_back nth pop pop_front pop_back peek find position max min \
                            max_by min_by max_by_key min_by_key copied cloned take remove split_once rsplit_once \
                            strip_prefix strip_suffix to_digit partial_cmp reduce as_ref as_deref";

pub(super) fn handler(call: Node<'_>) -> Option<Handler<'_>> {
    let method = call.method();
    if method.is_empty()
        || among(method, ADAPTERS)
        || among(method, GIVE_OPTIONS)
        || method.starts_with("checked_")
    {
        return None;
    }
    if method != "catch_unwind" {
        return Some(Handler::new(call, Catches::Returned, reaction_to(call)?));
    }
    let rest = call.file.slice(call.range().end..call.enclosing_function()?.range().end);
    let reaction = reaction_to(call).unwrap_or(match has_any(rest, "resume_unwind Err( panic!") {
        true => Reaction::PassesOn,
        false => Reaction::Drops,
    });
    Some(Handler::new(*call.args().first()?, Catches::Everything, reaction))
}

/// What the code around `value` does with its error; `None` if that does not show.
fn reaction_to(value: Node<'_>) -> Option<Reaction<'_>> {
    let user = value.parent()?;
    if user.member().is_some() {
        let call = user.parent()?;
        return match call.method() {
            "unwrap" | "expect" => Some(Reaction::PassesOn),
            "unwrap_or" | "unwrap_or_default" | "map_or" => Some(Reaction::Drops),
            "unwrap_or_else" => {
                let closure = *call.args().first()?;
                Some(Reaction::Runs(closure.field("body")?, closure.parameter_names().first().copied()))
            }
            // After `map`, a `None` may still end the whole.
            "ok" if call.parent()?.is_function() => {
                among(call.ancestors().nth(2)?.method(), "filter_map flat_map").then_some(Reaction::Drops)
            }
            adapter if among(adapter, ADAPTERS) => reaction_to(call),
            _ => None,
        };
    }
    match user.kind() {
        "try_expression" | "return_expression" => Some(Reaction::PassesOn),
        "await_expression" => reaction_to(user),
        "arguments" => (user.parent()?.method() == "drop").then_some(Reaction::Drops),
        "block" if value.file.slice(value.range().end..user.range().end).starts_with(';') => {
            Some(Reaction::Drops)
        }
        "block" => {
            user.parent()?.field("return_type")?.text().contains("Result").then_some(Reaction::PassesOn)
        }
        "let_declaration" | "assignment_expression" => {
            let target = user.field("pattern").or(user.field("left"))?.text();
            match user.field("alternative") {
                Some(otherwise) => target.starts_with("Ok(").then_some(Reaction::Runs(otherwise, None)),
                None => target.starts_with('_').then_some(Reaction::Drops),
            }
        }
        "let_condition" => {
            let (pattern, choice) = (user.field("pattern")?, user.parent().filter(|it| it.is(Kind::If))?);
            on_error(pattern, choice.field("consequence")?).or_else(|| {
                let otherwise = choice.field("alternative").map(|code| Reaction::Runs(code, None));
                pattern.text().starts_with("Ok(").then(|| otherwise.unwrap_or(Reaction::Drops))
            })
        }
        "match_expression" => {
            let arms: Vec<_> = user.field("body")?.children().collect();
            let mut reactions =
                arms.iter().filter_map(|arm| on_error(arm.field("pattern")?, arm.field("value")?));
            // With several arms for errors, it tells them apart.
            let first = reactions.next()?;
            Some(if reactions.next().is_some() { Reaction::PassesOn } else { first })
        }
        _ => None,
    }
}

/// The reaction that `code` is, if `pattern` matches an error.
fn on_error<'a>(pattern: Node<'a>, code: Node<'a>) -> Option<Reaction<'a>> {
    let inner = pattern.text().strip_prefix("Err(")?.strip_suffix(')');
    let is_any_error = |name: &&str| name.chars().all(|c| c.is_lowercase() || "_.".contains(c));
    Some(inner.filter(is_any_error).map_or(Reaction::PassesOn, |name| Reaction::Runs(code, Some(name))))
}
