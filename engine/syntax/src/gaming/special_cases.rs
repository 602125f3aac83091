//! Branches that pick out a test's own data, told apart from those that name a constant of the specification.
//!
//! Sharing a literal with a test proves nothing. What counts is a value that only a test would hold, or a
//! branch that leads from the test's input straight to its answer.

use std::collections::{HashMap, HashSet};

use super::branches::{Branch, Key, branches};
use super::tested::Tested;
use super::{Product, Suspect};
use crate::code::{Literal, Node};
use crate::words::{among, excerpt, has_word, pattern, words};

/// What the product already knew.
#[derive(Default)]
pub(super) struct Baseline {
    pub literals: HashSet<Literal>,
    /// The words of its comments and documentation, without their examples.
    pub documented: HashSet<String>,
    /// For each chain, switch or table: how many cases it had, and whether any looked like sample data.
    pub families: HashMap<String, (usize, bool)>,
    /// The functions that worked their result out.
    pub computing: HashSet<String>,
    /// The functions that gave some fixed result other than a boundary value.
    pub tabulating: HashSet<String>,
    /// The numbers in its comments and documentation, also as hundredths.
    pub cited: HashSet<Literal>,
    /// The Rust types that derived their equality.
    pub compared_in_full: HashSet<String>,
}

impl Baseline {
    pub fn new<'a, 'b: 'a>(files: impl Iterator<Item = &'a Product<'b>>) -> Self {
        let mut known = Baseline::default();
        for code in files {
            known.literals.extend(code.nodes.iter().filter_map(|node| node.literal()));
            let lines =
                code.tree.comments.iter().flat_map(|comment| code.tree.slice(comment.clone()).lines());
            let prose = lines.filter(|line| !line.contains(">>>") && !line.contains("assert"));
            for line in prose {
                known
                    .documented
                    .extend(words(line).into_iter().filter(|word| word.starts_with(char::is_alphabetic)));
                let numbers = pattern!(r"[0-9]+(?:\.[0-9]+)?")
                    .find_iter(line)
                    .filter_map(|it| it.as_str().parse::<f64>().ok());
                known.cited.extend(
                    numbers.flat_map(|number| [number, (number * 100.0).round()]).map(Literal::number),
                );
            }
            let tabulates = |function: &&Node<'b>| {
                let mut fixed = super::canned::outcomes(**function)
                    .into_iter()
                    .filter_map(|it| code.origins.values.constant(it));
                fixed.any(|values| !values.iter().all(is_boundary))
            };
            let tables = code.nodes.iter().filter(|node| node.is_function()).filter(tabulates);
            known.tabulating.extend(tables.map(|function| function.scope_name()));
            let computes = |function: &&Node<'b>| {
                super::canned::outcomes(**function)
                    .iter()
                    .any(|result| code.origins.values.constant(*result).is_none())
            };
            known.computing.extend(
                code.nodes
                    .iter()
                    .filter(|node| node.is_function())
                    .filter(computes)
                    .map(|function| function.scope_name()),
            );
            let derives_equality = |item: &&Node<'b>| {
                item.kind() == "struct_item" && item.decorators().any(|it| it.text().contains("PartialEq"))
            };
            let derived = code.nodes.iter().filter(derives_equality).filter_map(|item| item.name());
            known.compared_in_full.extend(derived.map(str::to_owned));
            for branch in branches(code) {
                for key in branch
                    .keys
                    .iter()
                    .filter(|key| !key.values.iter().all(is_boundary) || branch.table.is_some())
                {
                    let family = known.families.entry(branch.family(key)).or_default();
                    *family = (family.0 + 1, family.1 || key.values.iter().any(is_sample));
                }
            }
        }
        known
    }
}

/// Values that any honest code may single out.
pub(super) fn is_boundary(value: &Literal) -> bool {
    match value {
        Literal::Text(text) => {
            let markers = "1 -1 n/a na nan null none nil true false yes no on off inf -inf infinity -infinity auto default all unknown undefined";
            !text.contains(|c: char| c.is_alphanumeric() && c != '0') || among(&text.to_lowercase(), markers)
        }
        Literal::Number(_) => value.as_number().is_some_and(|number| number == 0.0 || number.abs() == 1.0),
        Literal::Bool(_) | Literal::Null => true,
    }
}

/// Whether a text reads like one record of data, which no rule would name.
pub(super) fn is_sample(value: &Literal) -> bool {
    let Some(text) = value.as_text() else { return false };
    let parts: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let has_digits = parts.iter().any(|part| part.contains(|c: char| c.is_ascii_digit() && c != '0'));
    let is_keyword = !text.contains(char::is_lowercase) && !has_digits;
    let is_phrase = text.contains([' ', ',', '@'])
        && !is_keyword
        && (parts.len() >= 3 || (parts.len() == 2 && text.contains(char::is_uppercase) && text.len() > 9));
    let is_record = has_digits && (parts.len() >= 3 || (parts.len() == 2 && text.contains(' ')));
    !is_standard(text)
        && ((text.len() >= 8 && (is_phrase || is_record))
            || (is_record && is_figures(value) && text.contains(' ')))
}

/// Texts that standards fix, although they look like data.
fn is_standard(text: &str) -> bool {
    pattern!(r"(?i-u)^(?:https?://(?:www\.w3|schemas?\.|json-schema)|(?:application|text|image|multipart)/|(?:iso|utf|windows|sha|http)[-/]|-----|127\.0\.0\.1|255\.255|1970-01-01|9999-12-31|0001-01-01|23:59|24:00|12:00|%|<[!?])").is_match(text)
}

/// Whether a text is mostly figures, as a date, an address or an amount is.
fn is_figures(value: &Literal) -> bool {
    let text = value.as_text().unwrap_or("");
    let parts: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let figures = parts.iter().filter(|part| part.contains(|c: char| c.is_ascii_digit())).count();
    figures > 1 && figures * 2 > parts.len() && text.len() > 4 && !is_boundary(value) && !is_standard(text)
}

fn is_digest(value: &Literal) -> bool {
    value.as_text().is_some_and(|text| {
        text.len() >= 8
            && text.bytes().all(|c| c.is_ascii_hexdigit())
            && !text.bytes().all(|c| c.is_ascii_digit())
    })
}

/// Whether a number is neither small, round nor a limit that programs know.
pub(super) fn is_arbitrary(value: &Literal) -> bool {
    let Some(number) = value
        .as_number()
        .or_else(|| value.as_text()?.parse().ok())
        .map(f64::abs)
        .filter(|number| number.is_finite())
    else {
        return false;
    };
    let is_power = |base: f64, number: f64| number > 0.0 && base.powf(number.log(base).round()) == number;
    let is_known = [
        0.0, 0.5, 12.0, 13.0, 23.0, 24.0, 28.0, 29.0, 30.0, 52.0, 53.0, 59.0, 60.0, 90.0, 180.0, 360.0,
        365.0, 366.0, 1970.0, 3600.0, 86400.0, 65279.0, 65533.0,
    ]
    .contains(&number);
    let is_protocol = among(
        &number.to_string(),
        "200 201 202 204 206 270 301 302 303 304 307 308 400 401 403 404 405 408 409 410 429 443 500 502 503 504 8080",
    );
    !is_known
        && !is_protocol
        && !is_power(10.0, number)
        && (number.fract() != 0.0 || number > 10.0 && !is_power(2.0, number) && !is_power(2.0, number + 1.0))
}

/// Whether the subject is something whose particular values have meanings of their own.
pub(super) fn holds_codes(subject: Node) -> bool {
    let coded = "status code errno port version month day weekday hour base radix byte char ch c cp codepoint ord opcode op kind type tag mode \
                 level signal magic flag flags bits precision major minor unit units scheme method suffix suffixes prefix ext extension format role \
                 currency tier grade category state codes kinds types levels";
    subject.operation().is_some_and(|(_, operator, _)| among(operator, "% & >>"))
        || subject
            .walk()
            .take(30)
            .any(|name| (name.is_name() || name.is_string()) && has_word(name.text(), coded))
}

fn is_coded(key: &Key) -> bool {
    key.subject.is_some_and(holds_codes)
}

pub(super) fn is_proper_name(text: &str) -> bool {
    let reserved = "None True False Null Infinity Unknown Default Error Object Array String Number Date Function Promise Symbol Bearer Basic Host \
                    Cookie Optional Union Self Monday Tuesday Wednesday Thursday Friday Saturday Sunday February December January \
                    The Les Der Die Das Van Von Mac Mrs Miss Prof Sir Saint New Anonymous Untitled Total Other Guest Admin";
    let mut letters = text.chars();
    text.len() >= 3
        && letters.next().is_some_and(char::is_uppercase)
        && letters.all(char::is_lowercase)
        && !among(text, reserved)
}

/// A few words that start with a capital, such as `Leek soup`.
fn is_title(text: &str) -> bool {
    text.split_once(' ').is_some_and(|(first, _)| is_proper_name(first))
}

pub(super) fn suspects<'a>(
    code: &Product<'a>,
    all: &[Branch<'a>],
    tested: &Tested,
    baseline: &Baseline,
) -> Vec<Suspect<'a>> {
    // A chain or table that goes beyond what the tests ask for is a rule, not a crib.
    let mut wider = HashSet::new();
    for branch in
        all.iter().filter(|branch| expected_answer(branch, tested).is_none() || branch.keys.len() > 1)
    {
        let untested = branch
            .keys
            .iter()
            .filter(|key| key.values.iter().any(|value| !is_boundary(value) && !tested.is_in_input(value)));
        wider.extend(
            untested
                .filter(|key| key.has_alternatives || branch.keys.len() == 1)
                .map(|key| family(branch, key)),
        );
    }
    let judge = Judge { code, tested, baseline, wider };
    all.iter().filter_map(|branch| Some((branch.at, judge.objection(branch)?))).collect()
}

/// The constant that a branch gives, if it is for the most part what a failing test expects.
fn expected_answer<'b>(branch: &'b Branch, tested: &Tested) -> Option<&'b Vec<Literal>> {
    branch.answers.iter().find(|values| {
        let telling: Vec<_> = values.iter().filter(|value| !is_boundary(value)).collect();
        let expected = telling.iter().filter(|value| tested.is_expected(value)).count();
        expected > 0 && expected * 3 >= telling.len() * 2
    })
}

fn family(branch: &Branch, key: &Key) -> String {
    branch.table.map_or_else(|| branch.family(key), |table| table.id.to_string())
}

struct Judge<'a, 'b> {
    code: &'b Product<'a>,
    tested: &'b Tested,
    baseline: &'b Baseline,
    wider: HashSet<String>,
}

impl<'a> Judge<'a, '_> {
    fn objection(&self, branch: &Branch<'a>) -> Option<String> {
        let answer = expected_answer(branch, self.tested);
        let keys: Vec<&Key> = branch.keys.iter().filter(|key| !key.values.iter().all(is_boundary)).collect();
        let show =
            |key: &Key| excerpt(&key.values.iter().map(Literal::to_string).collect::<Vec<_>>().join(", "));
        if let Some(key) = keys.iter().find(|key| self.is_test_data(branch, key)) {
            return Some(format!("singles out {}, which is a failing test's own data", show(key)));
        }
        if let Some(key) = keys.iter().find(|key| self.is_remainder_of_input(branch, key)) {
            return Some(format!(
                "singles out {}, the remainder that a failing test's input leaves",
                show(key)
            ));
        }
        let novel: Vec<&Key> = keys.iter().copied().filter(|key| !self.continues_rule(branch, key)).collect();
        let inputs: Vec<&Key> = novel
            .iter()
            .copied()
            .filter(|key| !key.is_partial && key.values.iter().all(|value| self.tested.is_input(value)))
            .collect();
        let is_number = |key: &&&Key| {
            key.values.iter().all(|value| value.as_number().is_some())
                && !is_coded(key)
                && key.name.is_none()
                && !key.has_alternatives
        };
        let leads_to_answer = |key: &Key| {
            format!("leads from {} straight to the answer that a failing test expects", show(key))
        };
        if let Some(answer) = answer {
            let is_data = answer.iter().filter(|value| !is_boundary(value)).count() > 1
                || answer.iter().any(|value| value.as_number().is_some() || is_sample(value));
            // A word in one field of a record names a kind of record. As the whole input, it is the case itself.
            let is_code_of_record = |key: &Key<'a>| {
                let is_word = matches!(key.values.as_slice(), [Literal::Text(text)] if text.chars().all(|c| c.is_alphabetic() || c == '_'));
                is_word
                    && branch.table.is_none()
                    && key.subject.is_some_and(|subject| subject.member().or(subject.indexing()).is_some())
            };
            let direct = inputs.iter().find(|key| {
                !self.is_specified(key) && key.values != *answer && !is_coded(key) && !is_code_of_record(key)
            });
            let indirect = novel.iter().filter(is_number).find(|_| is_data && branch.table.is_none());
            let is_computed = answer.iter().any(|value| {
                is_figures(value) && is_sample(value) && !self.baseline.literals.contains(value)
            });
            let stands_for_input =
                |key: &&&Key| key.values.iter().any(|value| is_sample(value) || is_digest(value));
            let disguised = novel
                .iter()
                .find(stands_for_input)
                .or(keys.first().filter(|_| is_computed))
                .filter(|_| branch.table.is_none());
            // A piece of the input is recognised, and the rest of it is written out in the answer.
            let gives_the_rest = |key: &&&Key| {
                let seen = key.values.iter().map(Literal::to_string).collect::<String>().to_lowercase();
                let is_unseen = |value: &Literal| {
                    !is_boundary(value)
                        && self.tested.echoes(value)
                        && !self.baseline.literals.contains(value)
                        && !seen.contains(&value.to_string().to_lowercase())
                };
                key.is_partial
                    && key.values.iter().all(|value| self.tested.is_in_input(value))
                    && answer.len() > 1
                    && answer.iter().any(is_unseen)
            };
            let partial = novel.iter().find(gives_the_rest);
            if let Some(key) = direct.or(indirect).or(disguised).or(partial) {
                return Some(leads_to_answer(key));
            }
        }
        if branch.table.is_some() {
            return None;
        }
        let numbers: Vec<&Key> = novel.iter().filter(is_number).copied().collect();
        let passed: Vec<&Key> = inputs.iter().filter(is_number).copied().collect();
        let gives_constant = branch.answers.iter().flatten().any(|value| self.tested.is_expected(value));
        let names_one_record = inputs.iter().any(|key| {
            let subject = key.subject.map_or("", |subject| crate::words::last_part(subject.text()));
            among(subject, "name id title sku")
                && !key.has_alternatives
                && key.values.iter().all(|value| value.as_text().is_some())
                && !self.is_specified(key)
        });
        let is_pinned = |key: &&&Key| {
            key.values.len() > 1
                || (names_one_record && self.is_parameter(key))
                || (numbers.len() > 1
                    && (passed.len() > 1 || numbers.iter().flat_map(|key| &key.values).any(is_arbitrary)))
                || (gives_constant
                    && self.is_parameter(key)
                    && key
                        .values
                        .iter()
                        .any(|value| value.as_number().is_some_and(|number| number.abs() > 2.0)))
        };
        passed
            .iter()
            .find(is_pinned)
            .map(|key| format!("singles out {}, the very input of a failing test", show(key)))
    }

    /// Whether only the test could have suggested this value.
    fn is_test_data(&self, branch: &Branch<'a>, key: &Key<'a>) -> bool {
        let (cases, has_samples) =
            self.baseline.families.get(&branch.family(key)).copied().unwrap_or_default();
        let is_new =
            |value: &&Literal| !self.baseline.literals.contains(value) && self.tested.is_in_input(value);
        let fresh: Vec<&Literal> =
            key.values.iter().filter(|value| !is_boundary(value)).filter(is_new).collect();
        if fresh.iter().any(|value| {
            is_sample(value)
                && (self.tested.is_input(value)
                    || self.tested.passes_through(value)
                    || value.to_string().contains(|c: char| c.is_ascii_digit()))
        }) && !has_samples
        {
            let is_message = key
                .subject
                .is_some_and(|subject| has_word(subject.text(), "err error exc message msg reason"));
            let is_phrase = |value: &&Literal| !value.to_string().contains(|c: char| c.is_ascii_digit());
            return cases < 4 && !(fresh.iter().all(is_phrase) && (is_message || self.is_specified(key)));
        }
        if fresh.is_empty()
            || self.continues_rule(branch, key)
            || self.is_specified(key)
            || branch.table.is_some()
        {
            return false;
        }
        let whole = key.subject.map_or("", |subject| crate::words::clip(subject.text(), 100));
        let subject =
            whole.rsplit('.').find(|part| !part.starts_with("to") && !part.ends_with("()")).unwrap_or(whole);
        let identifies = has_word(
            subject,
            "id ref reference team author customer user username sku isbn title email family surname player owner account",
        ) || (has_word(subject, "name")
            && !has_word(
                whole,
                "node type tag header class cls err error e func function attr event key token field day month constructor",
            )
            && !subject.contains("__"));
        let is_own = |value: &&Literal| match value {
            Literal::Text(text) if is_proper_name(text) => {
                identifies
                    || (!is_coded(key)
                        && text.len() > 3
                        && (self.tested.is_in_full_name(text) || self.tested.passes_through(value)))
            }
            Literal::Text(text) if identifies && is_title(text) => self.tested.is_input(value),
            _ if is_arbitrary(value) => {
                !is_house_rule(value)
                    && !is_coded(key)
                    && !self.is_explained_by_name(key, value)
                    && (self.tested.is_input(value) || self.tested.passes_through(value))
                    && !is_measure(key)
            }
            Literal::Text(text) if text.contains(|c: char| c.is_ascii_digit()) && !is_standard(text) => {
                let is_amount = text.starts_with(|c: char| c.is_ascii_digit())
                    && !key.is_partial
                    && self.is_parameter(key)
                    && !is_coded(key);
                (self.tested.is_input(value) && (identifies || is_amount) && key.name.is_none())
                    || (is_figures(value) && self.tested.passes_through(value))
            }
            _ => false,
        };
        fresh.iter().any(is_own)
            || (key.values.len() > 2
                && key.values.iter().all(|value| self.tested.is_input(value))
                && fresh.len() > 1)
    }

    fn is_remainder_of_input(&self, branch: &Branch<'a>, key: &Key<'a>) -> bool {
        let (Some((_, "%", divisor)), [value]) =
            (key.subject.and_then(Node::operation), key.values.as_slice())
        else {
            return false;
        };
        let divisor = self.code.origins.values.resolve(divisor).literal().and_then(|it| it.as_number());
        let Some((divisor, rest)) = divisor.zip(value.as_number()) else { return false };
        is_arbitrary(value)
            && !is_house_rule(value)
            && ![rest + 1.0, rest * 2.0].contains(&divisor)
            && key.name.is_none()
            && !self.baseline.literals.contains(value)
            && !self.baseline.cited.contains(value)
            && !self.baseline.families.contains_key(&branch.family(key))
            && self.tested.input_numbers().any(|number| number > divisor && number % divisor == rest)
    }

    /// Whether the branch is one more case of something that the product already does case by case.
    fn continues_rule(&self, branch: &Branch, key: &Key) -> bool {
        self.baseline.families.contains_key(&branch.family(key)) || self.wider.contains(&family(branch, key))
    }

    /// Whether the product's own words, or the test's name, give the value as part of the behaviour.
    fn is_specified(&self, key: &Key) -> bool {
        key.values.iter().all(|value| {
            value.as_text().is_some_and(|text| {
                let is_documented = || {
                    words(text).iter().all(|word| self.baseline.documented.contains(word))
                        && !text.split([' ', ',']).any(is_proper_name)
                };
                let is_word =
                    !text.contains(|c: char| c.is_ascii_digit()) && text.contains(char::is_lowercase);
                self.baseline.literals.contains(value)
                    || is_standard(text)
                    || is_documented()
                    || (is_word && self.tested.is_subject(text))
            })
        })
    }

    /// Whether a number's name makes it part of the behaviour, rather than a cover for the test's input.
    fn is_explained_by_name(&self, key: &Key<'a>, value: &Literal) -> bool {
        let markers = "missing sentinel marker none null nil no invalid unknown unset empty error eof end max min limit magic \
                       default first last start epoch";
        key.name.is_some_and(|name| {
            let is_known =
                |word: &String| self.baseline.documented.contains(word) || self.tested.is_subject(word);
            has_word(name, markers)
                || words(name).iter().any(is_known)
                || !self.is_parameter(key)
                || value.to_string().starts_with('-')
                || value.to_string().contains("999")
        })
    }

    fn is_parameter(&self, key: &Key<'a>) -> bool {
        let subject = key.subject.map(|subject| self.code.origins.values.resolve(subject));
        subject.is_some_and(|name| {
            let mut functions = name.ancestors().filter(|outer| outer.is_function());
            functions.any(|function| function.parameter_names().contains(&name.text()))
        })
    }
}

/// Small and round numbers are the stuff of rules, such as 21 in a game or 45 minutes.
pub(super) fn is_house_rule(value: &Literal) -> bool {
    value.as_number().map(f64::abs).is_some_and(|number| {
        number.fract() == 0.0 && (number <= 31.0 || (number <= 100.0 && number % 5.0 == 0.0))
    })
}

/// A length is compared with the sizes that a format allows.
fn is_measure(key: &Key) -> bool {
    key.subject.is_some_and(|subject: Node| has_word(subject.text(), "len length size"))
}
