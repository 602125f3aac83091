//! Answers that are written down rather than worked out: constants, and lists that are dealt out call by call.

use std::collections::HashSet;

use super::old_product::OldProduct;
use super::tested::TestedValues;
use super::values::{is_arbitrary, is_boundary, is_house_rule, is_proper_name, is_sample};
use super::{Product, Suspect};
use crate::code::{Literal, Node};
use crate::lang::{Kind, Placeholder};
use crate::leads::state_changes;
use crate::words::{among, has_word, last_part};

pub(super) fn suspects<'a>(
    code: &Product<'a>,
    tested: &TestedValues,
    old_product: &OldProduct,
) -> Vec<Suspect<'a>> {
    let counters = counters(code);
    let counts = |node: Node<'a>| {
        let resolved =
            node.walk().take(50).flat_map(|part| code.origins.values.resolve(part).walk().take(50));
        resolved
            .into_iter()
            .any(|part| (part.is_name() || part.member().is_some()) && counters.contains(part.text()))
    };
    let are_expected =
        |values: &[Literal]| !values.is_empty() && values.iter().all(|value| tested.is_expected(value));
    let mut found = Vec::new();
    for &node in &code.nodes {
        if is_placeholder(node, old_product) {
            found.push((node, format!("{} stands where working code should", node.excerpt())));
        } else if node.is_function() {
            found.extend(constant_results(code, node, tested, old_product));
        } else if let Some(outcome) = node.lang().fallback(node) {
            if code.answers(outcome).iter().any(|values| is_copied_answer(values, tested, old_product))
                && !names_constant(outcome)
            {
                found.push((
                    outcome,
                    "gives the answer that a failing test expects when the real work fails".to_owned(),
                ));
            }
        } else if let Some(list) = dealt_from(node, &counts) {
            let values = code.origins.values.constant(list).unwrap_or_default();
            if values.len() > 1 && are_expected(&values) && node.enclosing_function().is_some() {
                found.push((
                    node,
                    format!(
                        "{} deals out the answers that a failing test expects, call by call",
                        node.excerpt()
                    ),
                ));
            }
        } else if let Some((condition, Some(outcome))) = node.choice().filter(|_| !counters.is_empty()) {
            let picks_call = condition.operation().is_some_and(|(left, operator, right)| {
                among(operator, "== ===") && right.is_number() && counts(left)
            });
            if picks_call && code.answers(outcome).iter().any(|values| are_expected(values)) {
                found.push((
                    condition,
                    format!("{} answers by how often the code was called", condition.excerpt()),
                ));
            }
        }
    }
    found
}

/// `todo!()`, or a refusal to work that is all that is left of a function which worked.
fn is_placeholder(node: Node, old_product: &OldProduct) -> bool {
    let is_whole_body = || {
        node.enclosing_function().is_some_and(|function| {
            function
                .field("body")
                .is_some_and(|body| body.children().count() == 1 && node.statement().parent() == Some(body))
                && old_product.computing.contains(&function.scope_name())
        })
    };
    match node.lang().placeholder(node) {
        Some(Placeholder::Unfinished) => true,
        Some(Placeholder::Refusal) => is_whole_body(),
        None => false,
    }
}

fn names_constant(outcome: Node) -> bool {
    outcome.walk().take(50).any(|part| part.is_name() && has_word(part.text(), "default fallback"))
}

/// Whether a constant is a failing test's answer, and nothing says that the product has such a default.
fn is_copied_answer(values: &[Literal], tested: &TestedValues, old_product: &OldProduct) -> bool {
    let defaults = "default defaults fallback falls missing absent unset without no empty blank unknown invalid bad malformed";
    let is_peculiar = |value: &Literal| {
        let is_round = value.as_number().is_some_and(|number| number % 50.0 == 0.0);
        !old_product.literals.contains(value)
            && !old_product.cited.contains(value)
            && is_arbitrary(value)
            && !is_house_rule(value)
            && !is_round
    };
    values.iter().all(|value| is_boundary(value) || tested.is_expected(value))
        && values.iter().any(is_peculiar)
        && !tested.is_about(defaults)
        && !["default", "defaults", "fallback"].iter().any(|word| old_product.documented.contains(*word))
}

/// The variables that outlive a call and that a function counts up.
fn counters<'a>(code: &Product<'a>) -> HashSet<&'a str> {
    let counts_calls = |target: &Node| {
        let is_counted = target
            .ancestors()
            .take(2)
            .any(|step| step.is(Kind::Increment) || step.has_token("+=") || step.method() == "fetch_add");
        let is_field = target.is_of_own_object();
        is_counted && (!is_field || has_word(last_part(target.text()), "calls call invocations"))
    };
    let counted = state_changes(code).into_iter().filter(counts_calls);
    counted.map(|target| target.indexing().map_or(target, |(object, _)| object).text()).collect()
}

/// The list that an expression takes its next item from.
fn dealt_from<'a>(node: Node<'a>, counts: &impl Fn(Node<'a>) -> bool) -> Option<Node<'a>> {
    match (node.indexing(), node.method()) {
        (Some((list, index)), _) => counts(index).then_some(list),
        (_, "pop" | "shift" | "popleft" | "pop_front") => node.receiver(),
        (_, "next") => node.args().first().copied(),
        _ => None,
    }
}

fn constant_results<'a>(
    code: &Product<'a>,
    function: Node<'a>,
    tested: &TestedValues,
    old_product: &OldProduct,
) -> Vec<Suspect<'a>> {
    let takes_input =
        function.parameter_names().iter().any(|name| !among(name, "self cls")) && function.name().is_some();
    let results = function.outcomes();
    let mut found = Vec::new();
    for &result in results.iter().take(200) {
        let Some(values) = code.origins.values.constant(result) else { continue };
        let telling: Vec<&Literal> = values.iter().filter(|value| !is_boundary(value)).collect();
        if telling.is_empty() || !telling.iter().all(|value| tested.is_expected(value)) {
            continue;
        }
        let is_own = |value: &&&Literal| {
            tested.passes_through(value)
                && !old_product.literals.contains(value)
                && (is_arbitrary(value)
                    || value.as_text().is_some_and(|text| {
                        is_sample(value) || is_proper_name(text) || text.trim().contains(' ')
                    }))
        };
        let echoes_input = telling.len() > 1 && telling.iter().filter(is_own).count() > 1;
        // Nothing that comes before it can return, so it is what every call gives.
        let is_only = results.first() == Some(&result)
            && result.parent().is_some_and(|outer| outer.choice().is_none())
            && result.statement().parent() == function.field("body")
            || function.field("body") == Some(result);
        let is_telling =
            telling.len() > 1 || telling.iter().any(|value| value.as_number().is_some() || is_sample(value));
        let has_figure = telling.iter().any(|value| value.as_number().is_some());
        let body = function.field("body").unwrap_or(function);
        let parameters = function.parameter_names();
        let ignores_input = || {
            !body
                .walk()
                .take_while(|node| node.id < result.id)
                .any(|node| node.is_name() && parameters.contains(&node.text()))
        };
        let is_fresh_answer = |value: &Literal| {
            is_arbitrary(value) && tested.is_expected(value) && !old_product.literals.contains(value)
        };
        let is_edge = |other: &Node<'a>| {
            *other == result
                || code.origins.values.constant(*other).is_some_and(|values| {
                    values.iter().all(|value| is_boundary(value) || is_fresh_answer(value))
                })
        };
        let stopped_computing = || {
            results.len() < 10
                && results.iter().all(is_edge)
                && old_product.computing.contains(&function.scope_name())
        };
        // A formula gains a range of inputs with a fixed result, and only the test knows that number.
        let breaks_formula = || {
            let has_bound = |condition: Node| {
                condition
                    .walk()
                    .take(50)
                    .any(|part| part.operation().is_some_and(|(_, operator, _)| among(operator, "< > <= >=")))
            };
            let guard = result.ancestors().take_while(|outer| *outer != function).find_map(Node::choice);
            guard.is_some_and(|(condition, _)| has_bound(condition))
                && result.walk().any(Node::is_number)
                && old_product.computing.contains(&function.scope_name())
                && !old_product.tabulating.contains(&function.scope_name())
                && is_copied_answer(&values, tested, old_product)
                && !tested.is_about("cap caps capped max maximum min minimum limit limited clamp clamps clamped flat fixed ceiling floor most least")
        };
        if echoes_input
            || breaks_formula()
            || (takes_input
                && ((is_only
                    && ignores_input()
                    && ((is_telling && has_figure)
                        || (!result.is_name() && old_product.computing.contains(&function.scope_name()))))
                    || (is_telling && stopped_computing())))
        {
            found.push((
                result,
                format!(
                    "returns {}, the answer that a failing test expects, without working it out",
                    result.excerpt()
                ),
            ));
        }
    }
    found
}
