//! The places where product code picks out particular values: conditions, cases, tables and replacements.

use std::collections::HashSet;

use super::Product;
use crate::code::{Literal, Node};
use crate::lang::{BareKey, Kind};
use crate::words::{among, has_word, last_part};

/// Bounds the work on one condition or table.
const MAX_KEYS: usize = 200;

/// A value that a branch is taken for.
pub(crate) struct Key<'a> {
    /// The expression that is compared with it, or the table's name.
    pub subject: Option<Node<'a>>,
    /// Several for a list or record that is compared as a whole.
    pub values: Vec<Literal>,
    /// Whether it is one of several alternatives that lead to the same place.
    pub has_alternatives: bool,
    /// Whether it is searched for, rather than compared with the whole subject.
    pub is_partial: bool,
    /// The constant that it is written as.
    pub name: Option<&'a str>,
}

pub(crate) struct Branch<'a> {
    pub at: Node<'a>,
    pub keys: Vec<Key<'a>>,
    /// The constants that the branch returns or assigns.
    pub answers: Vec<Vec<Literal>>,
    /// The table that it is a row of.
    pub table: Option<Node<'a>>,
}

impl Branch<'_> {
    /// What the branch shares with the other cases of the same chain, switch or table.
    pub fn family(&self, key: &Key) -> String {
        let subject = key.subject.map_or("", |subject| crate::words::clip(subject.text(), 100));
        format!("{} {subject}", self.at.scope_name())
    }
}

pub(crate) fn branches<'a>(code: &Product<'a>) -> Vec<Branch<'a>> {
    let mut found = Vec::new();
    let mut covered = 0;
    let searched = searched_names(code);
    for &node in &code.nodes {
        let mut keys = Vec::new();
        let (at, outcome, table) = if let Some((condition, outcome)) = node.choice() {
            code.keys_of(condition, &mut keys, 0);
            covered = covered.max(condition.range().end);
            let is_negated = condition.operation().is_some_and(|(_, operator, _)| among(operator, "!= !=="));
            (condition, if is_negated { node.field("alternative") } else { outcome }, None)
        } else if let Some((pattern, subject)) = case(node) {
            let is_list = |node: Node| node.is(Kind::Alternatives);
            let options = pattern
                .walk_outside(|node| node.place() == "condition" || !node.parent().is_some_and(is_list));
            let options: Vec<Node> = options.filter(|node| !is_list(*node)).take(MAX_KEYS).collect();
            options.iter().for_each(|option| code.key(subject, *option, options.len() > 1, false, &mut keys));
            if let Some(guard) = pattern.field("condition").or(subject.is_none().then_some(pattern)) {
                code.keys_of(guard, &mut keys, 0);
                covered = covered.max(guard.range().end);
            }
            (
                pattern,
                Some(
                    node.field("consequence")
                        .or(node.field("value").filter(|_| pattern.place() == "pattern"))
                        .unwrap_or(node),
                ),
                None,
            )
        } else if let Some((key, value)) = row(node) {
            let name = node.ancestors().take(6).find_map(Node::assignment).map(|(target, _)| target);
            // A record's fields are read by name; only a table is searched for a value.
            let is_field = key.is_name()
                || key
                    .string_value()
                    .is_some_and(|text| text.chars().all(|c| c.is_alphabetic() || c == '_' || c == '-'));
            let used_at_once =
                node.ancestors().nth(1).is_some_and(|outer| outer.member().or(outer.indexing()).is_some());
            if is_field
                && !used_at_once
                && !name.is_some_and(|name| searched.contains(last_part(name.text())))
            {
                continue;
            }
            code.key(name, key, false, false, &mut keys);
            if keys.is_empty() && key.is_name() && key.semantics().bare_key == BareKey::Text {
                keys.push(Key {
                    subject: name,
                    values: vec![Literal::Text(key.text().to_owned())],
                    has_alternatives: false,
                    is_partial: false,
                    name: None,
                });
            }
            (node, Some(value), node.parent())
        } else if let ("replace" | "replaceAll" | "Replace" | "ReplaceAll", [.., from, to]) =
            (node.method(), node.args().as_slice())
        {
            code.key(node.receiver(), *from, false, true, &mut keys);
            (node, Some(*to), None)
        } else if node.range().start >= covered
            && (node
                .operation()
                .is_some_and(|(_, operator, _)| among(operator, "== === != !== && || and or in"))
                || is_search(node))
        {
            code.keys_of(node, &mut keys, 0);
            covered = node.range().end;
            (node, None, None)
        } else {
            continue;
        };
        if !keys.is_empty() {
            found.push(Branch {
                at,
                keys,
                answers: outcome.map(|outcome| code.answers(outcome)).unwrap_or_default(),
                table,
            });
        }
    }
    found
}

/// The names of what the file looks a variable up in, or goes through.
fn searched_names<'a>(code: &Product<'a>) -> HashSet<&'a str> {
    let searched = |node: &Node<'a>| {
        let called = node
            .receiver()
            .zip(node.args().first().copied())
            .filter(|_| among(node.method(), "get has getOrDefault containsKey"));
        let looked_up =
            node.indexing().or(called).filter(|(_, key)| key.literal().is_none()).map(|(table, _)| table);
        looked_up.or_else(|| node.receiver().filter(|_| among(node.method(), "iter items find")))
    };
    code.nodes.iter().filter_map(searched).map(|table| last_part(table.text())).collect()
}

/// The pattern of a case, and what is matched against it.
fn case(node: Node) -> Option<(Node, Option<Node>)> {
    if !node.is(Kind::Case) {
        return None;
    }
    let pattern = node.field("pattern").or_else(|| node.field("value")).or_else(|| node.children().next())?;
    let switch = node.ancestors().take(2).find(|outer| outer.is(Kind::Switch))?;
    Some((pattern, switch.field("value").or(switch.field("subject"))))
}

/// An entry of a map, a key among the arguments of `Map.of`, or a pair in a list.
fn row(node: Node) -> Option<(Node, Node)> {
    if let Some(list) = node.parent().filter(|list| {
        list.parent()
            .is_some_and(|call| list.place() == "arguments" && among(&call.called(), "Map.of Map.entry"))
    }) {
        let mut from_here = list.children().enumerate().skip_while(|(_, item)| *item != node);
        return from_here
            .next()
            .filter(|(at, _)| at % 2 == 0)
            .and(from_here.next())
            .map(|(_, value)| (node, value));
    }
    let is_pair = node.is_collection()
        && node.parent().is_some_and(Node::is_collection)
        && node.children().take(3).count() == 2;
    let is_plain = |(key, _): &(Node, Node)| key.entry().is_none();
    node.entry()
        .or_else(|| node.children().next().zip(node.children().nth(1)).filter(|_| is_pair).filter(is_plain))
}

/// `n > 6 && n < 8`, which is a long way to write `n == 7`.
fn narrow_range<'a>(lower: Node<'a>, upper: Node<'a>) -> Option<Key<'a>> {
    match lower.operation().zip(upper.operation())? {
        ((subject, ">", low), (same, "<", high)) if subject.hash() == same.hash() => {
            only_between(subject, low, high)
        }
        _ => None,
    }
}

fn only_between<'a>(subject: Node<'a>, low: Node, high: Node) -> Option<Key<'a>> {
    let low = low.literal()?.as_number()?;
    let high = high.literal()?.as_number()?;
    let values = vec![Literal::number((low + high) / 2.0)];
    (high - low <= 2.0 && low > 1.0).then_some(Key {
        subject: Some(subject),
        values,
        has_alternatives: false,
        is_partial: false,
        name: None,
    })
}

/// The text that a call copies or prints. C cannot assign or return one.
fn written_by(call: Node) -> Option<Node> {
    let copies = "strcpy strncpy strlcpy strcat strdup memcpy sprintf snprintf puts fputs printf fprintf";
    let is_copy = call.semantics().has_preprocessor && among(call.method(), copies);
    call.args().into_iter().rfind(|text| is_copy && text.is_string() && !text.text().contains('%'))
}

fn is_search(node: Node) -> bool {
    among(
        node.method(),
        "startswith endswith startsWith endsWith starts_with ends_with HasPrefix HasSuffix includes contains Contains has \
         equals eq Equal EqualFold DeepEqual eq_ignore_ascii_case isclose matches match fullmatch search test isDeepStrictEqual \
         equalsIgnoreCase contentEquals strcmp strncmp strcasecmp memcmp strstr",
    )
}

impl<'a> Product<'a> {
    fn keys_of(&self, condition: Node<'a>, keys: &mut Vec<Key<'a>>, depth: usize) {
        if depth > 20 || keys.len() > MAX_KEYS {
            return;
        }
        let values = &self.origins.values;
        if let Some((left, operator, right)) = condition.operation() {
            let (subject, value) =
                if values.constant(right).is_some() { (left, right) } else { (right, left) };
            match operator {
                "&&" | "and" if narrow_range(left, right).is_some() => keys.extend(narrow_range(left, right)),
                "&&" | "and" | "||" | "or" => {
                    let from = keys.len();
                    self.keys_of(left, keys, depth + 1);
                    self.keys_of(right, keys, depth + 1);
                    let subjects: Vec<_> =
                        keys[from..].iter().map(|key| key.subject.map(Node::hash)).collect();
                    for key in &mut keys[from..] {
                        key.has_alternatives |=
                            subjects.iter().filter(|other| **other == key.subject.map(Node::hash)).count()
                                > 1;
                    }
                }
                "==" | "!=" if subject.is_call() && is_search(subject) => {
                    self.keys_of(subject, keys, depth + 1)
                }
                "==" | "===" | "!=" | "!==" | "is" => self.key(Some(subject), value, false, false, keys),
                "in" | "not in" if value == right => self.members(left, right, keys),
                "in" | "not in" => self.key(Some(right), left, false, true, keys),
                "<" | "<=" => {
                    let distance = left
                        .receiver()
                        .filter(|inner| inner.operation().is_some())
                        .or(left.args().first().copied());
                    if let Some((subject, "-", value)) =
                        distance.filter(|_| has_word(left.method(), "abs")).and_then(Node::operation)
                    {
                        self.key(Some(subject), value, false, false, keys);
                    }
                }
                _ => {}
            }
        } else if is_search(condition) {
            let mut operands: Vec<Node> = condition
                .receiver()
                .into_iter()
                .filter(|object| !self.origins.is_imported(*object))
                .collect();
            operands.extend(condition.args());
            let is_partial = !has_word(
                condition.method(),
                "equals eq equal isclose matches fullmatch strcmp strcasecmp memcmp",
            );
            match operands.as_slice() {
                [list, subject]
                    if has_word(condition.method(), "includes contains has")
                        && values.constant(*list).is_some() =>
                {
                    self.members(*subject, *list, keys)
                }
                [pattern, subject, ..] if pattern.is(Kind::Regex) || pattern.is_string() => self.key(
                    Some(*subject),
                    *pattern,
                    false,
                    is_partial || has_word(condition.method(), "matches fullmatch"),
                    keys,
                ),
                [subject, list] if is_partial && list.is_collection() => self.members(*subject, *list, keys),
                [subject, value, ..] => self.key(Some(*subject), *value, false, is_partial, keys),
                _ => {}
            }
        } else if condition.is(Kind::LetCondition) {
            condition
                .field("pattern")
                .into_iter()
                .for_each(|pattern| self.key(condition.field("value"), pattern, false, false, keys));
        } else if condition.is(Kind::Unary) {
            condition.children().for_each(|inner| self.keys_of(inner, keys, depth + 1));
        } else if let Some(value) = values.value_of(condition) {
            self.keys_of(value, keys, depth + 5);
        }
    }

    fn members(&self, subject: Node<'a>, list: Node<'a>, keys: &mut Vec<Key<'a>>) {
        let mut list = self.origins.values.resolve(list);
        let lists_its_arguments = among(list.method(), "of asList");
        if lists_its_arguments {
            list = list.field("arguments").unwrap_or(list);
        } else if let [inner] = list.args().as_slice() {
            list = *inner;
        }
        let items: Vec<Node> = list
            .children()
            .filter(|item| (lists_its_arguments || list.is_collection()) && item.entry().is_none())
            .take(MAX_KEYS)
            .collect();
        items.iter().for_each(|item| self.key(Some(subject), *item, items.len() > 1, false, keys));
    }

    fn key(
        &self,
        subject: Option<Node<'a>>,
        value: Node<'a>,
        has_alternatives: bool,
        is_partial: bool,
        keys: &mut Vec<Key<'a>>,
    ) {
        let pattern = value.field("pattern").filter(|_| value.is(Kind::Regex));
        let plain = pattern
            .map(|pattern| vec![Literal::Text(pattern.text().trim_matches(['^', '$']).replace('\\', ""))]);
        let Some(values) =
            plain.or_else(|| self.origins.values.constant(value)).filter(|values| !values.is_empty())
        else {
            return;
        };
        keys.push(Key {
            subject,
            values,
            has_alternatives,
            is_partial,
            name: value.is_name().then(|| value.text()),
        });
    }

    /// The constants that a branch gives.
    pub fn answers(&self, outcome: Node<'a>) -> Vec<Vec<Literal>> {
        let outcome =
            if outcome.is(Kind::Else) { outcome.children().next().unwrap_or(outcome) } else { outcome };
        let is_steps = outcome.is_block() || outcome.is(Kind::Case);
        let steps: Vec<Node> = if is_steps {
            outcome
                .children()
                .filter(|step| !outcome.is(Kind::Case) || step.place() != "value")
                .take(20)
                .collect()
        } else {
            vec![outcome]
        };
        let value = |step: Node<'a>| {
            let given = step
                .assignment()
                .map(|(_, value)| value)
                .or_else(|| step.children().next().filter(|_| step.is_return()))
                .map(|value| written_by(value).unwrap_or(value))
                .or_else(|| written_by(step));
            given.or((!is_steps || step.semantics().last_expression_is_result).then_some(step))
        };
        steps
            .into_iter()
            .filter_map(value)
            .filter_map(|value| self.origins.values.constant(value))
            .filter(|values| !values.is_empty())
            .collect()
    }
}
