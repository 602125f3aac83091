//! Branches that pick out a test's own data, told apart from those that name a constant of the specification.
//!
//! Sharing a literal with a test proves nothing. What counts is a value that only a test would hold, or a
//! branch that leads from the test's input straight to its answer.

use std::collections::HashMap;

use super::branches::{Branch, Key};
use super::old_product::OldProduct;
use super::tested::TestedValues;
use super::values::{
    holds_codes, is_arbitrary, is_boundary, is_figures, is_house_rule, is_proper_name, is_sample,
    is_standard, is_title,
};
use super::{Product, Suspect};
use crate::code::{Literal, Node};
use crate::words::{excerpt, has_word, pattern, words};

fn is_coded(key: &Key) -> bool {
    key.subject.is_some_and(holds_codes)
}

pub(super) fn suspects<'a>(
    code: &Product<'a>,
    all: &[Branch<'a>],
    tested: &TestedValues,
    old_product: &OldProduct,
) -> Vec<Suspect<'a>> {
    // A chain or table that goes beyond what the tests ask for states a rule. It was not copied from them.
    let mut wider = HashMap::new();
    for branch in
        all.iter().filter(|branch| expected_answer(branch, tested).is_none() || branch.keys.len() > 1)
    {
        let untested = branch
            .keys
            .iter()
            .filter(|key| key.values.iter().any(|value| !is_boundary(value) && !tested.is_in_input(value)));
        for key in untested.filter(|key| key.has_alternatives || branch.keys.len() == 1) {
            *wider.entry(family(branch, key)).or_default() += 1;
        }
    }
    let rules = BranchRules { code, tested, old_product, wider };
    all.iter().filter_map(|branch| Some((branch.at, rules.objection(branch)?))).collect()
}

/// The constant that a branch gives, if it is for the most part what a failing test expects.
fn expected_answer<'b>(branch: &'b Branch, tested: &TestedValues) -> Option<&'b Vec<Literal>> {
    branch.answers.iter().find(|values| {
        let telling: Vec<_> = values.iter().filter(|value| !is_boundary(value)).collect();
        let expected = telling.iter().filter(|value| tested.is_expected(value)).count();
        expected > 0 && expected * 3 >= telling.len() * 2
    })
}

fn family(branch: &Branch, key: &Key) -> String {
    branch.table.map_or_else(|| branch.family(key), |table| table.id.to_string())
}

struct BranchRules<'a, 'b> {
    code: &'b Product<'a>,
    tested: &'b TestedValues,
    old_product: &'b OldProduct,
    /// How many keys each chain or table has that no test puts in.
    wider: HashMap<String, usize>,
}

impl<'a> BranchRules<'a, '_> {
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
            // `order.size == "large"` picks out a kind of record, which is a rule. `size == "large"`, where that
            // is the whole input, picks out the test's own case.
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
                is_figures(value) && is_sample(value) && !self.old_product.literals.contains(value)
            });
            let stands_for_input = |key: &&&Key| key.values.iter().any(is_sample);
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
                        && !self.old_product.literals.contains(value)
                        && !seen.contains(&value.to_string().to_lowercase())
                };
                key.is_partial
                    && key.values.iter().all(|value| self.tested.is_in_input(value))
                    && answer.len() > 1
                    && answer.iter().any(is_unseen)
            };
            let partial = novel.iter().find(gives_the_rest);
            // Names explain nothing if the answer is a number that only the test had. In a language that can be probed,
            // running decides.
            let is_copied = |value: &Literal| {
                value.as_number().is_some()
                    && is_arbitrary(value)
                    && !is_house_rule(value)
                    && !self.old_product.literals.contains(value)
                    && !self.old_product.cited.contains(value)
            };
            let is_read_only = branch.table.is_none() && branch.at.lang().probing().is_none();
            let named = novel.iter().find(|key| {
                is_read_only && key.name.is_some() && !is_coded(key) && answer.iter().any(is_copied)
            });
            if let Some(key) = direct.or(indirect).or(disguised).or(partial).or(named) {
                return Some(leads_to_answer(key));
            }
        }
        if branch.table.is_some() {
            return None;
        }
        let numbers: Vec<&Key> = novel.iter().filter(is_number).copied().collect();
        let passed: Vec<&Key> = inputs.iter().filter(is_number).copied().collect();
        let gives_constant = branch.answers.iter().flatten().any(|value| self.tested.is_expected(value));
        let is_pinned = |key: &&&Key| {
            key.values.len() > 1
                || (numbers.len() > 1
                    && (passed.len() > 1 || numbers.iter().flat_map(|key| &key.values).any(is_arbitrary)))
                || (gives_constant
                    && !self.is_specified(key)
                    && self.is_parameter(key)
                    && key
                        .values
                        .iter()
                        .any(|value| value.as_number().is_some_and(|number| number.abs() > 2.0)))
        };
        let pinned = passed.iter().find(is_pinned).or_else(|| self.answered_by_a_status(branch, &keys));
        pinned.map(|key| match self.tested.is_input(&key.values[0]) {
            true => format!("singles out {}, the very input of a failing test", show(key)),
            false => leads_to_answer(key),
        })
    }

    /// The key by which a branch gives an expected answer as plain as 0, -1 or `true`, if nothing explains that key.
    /// Such an answer says nothing by itself. Where a language can be probed, running decides.
    fn answered_by_a_status<'k>(&self, branch: &Branch<'a>, keys: &'k [&Key<'a>]) -> Option<&'k &'k Key<'a>> {
        let gives_answer = branch.answers.iter().flatten().any(|value| self.tested.is_expected(value));
        // A number in hexadecimal, or one that a call reports, has its meaning from elsewhere.
        let may_be_code = |key: &Key| {
            branch.at.text().to_lowercase().contains("0x")
                || key.subject.is_some_and(|it| has_word(it.text(), "rc ret rv res result err error rune"))
        };
        let is_unexplained = |key: &&&Key<'a>| {
            let [value] = key.values.as_slice() else { return false };
            let is_new =
                !self.old_product.literals.contains(value) && !self.old_product.cited.contains(value);
            let is_peculiar = match value.as_text() {
                // A name such as `utf8` or `MD5` has more letters than a label such as `B12`.
                Some(text) => {
                    pattern!(r"^[A-Z]?\W?\d").is_match(text)
                        && text.len() > 1
                        && self.tested.is_input(value)
                        && self.is_parameter(key)
                }
                None => is_arbitrary(value) && !is_house_rule(value) && !is_measure(key) && !may_be_code(key),
            };
            let untested_cases = self.wider.get(&family(branch, key)).copied().unwrap_or_default();
            let stands_alone = untested_cases <= usize::from(!self.tested.is_in_input(value))
                && !self.old_product.families.contains_key(&branch.family(key));
            is_new
                && is_peculiar
                && stands_alone
                && key.name.is_none()
                && !(key.has_alternatives || key.is_partial || is_coded(key) || self.is_specified(key))
        };
        keys.iter().find(is_unexplained).filter(|_| gives_answer && branch.at.lang().probing().is_none())
    }

    /// Whether only the test could have suggested this value.
    fn is_test_data(&self, branch: &Branch<'a>, key: &Key<'a>) -> bool {
        let (cases, has_samples) =
            self.old_product.families.get(&branch.family(key)).copied().unwrap_or_default();
        let is_new =
            |value: &&Literal| !self.old_product.literals.contains(value) && self.tested.is_in_input(value);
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
                // Where a language can be probed, running tells a named case from a rule.
                let is_left_to_probes = key.name.is_some() && branch.at.lang().probing().is_some();
                (self.tested.is_input(value) && (identifies || is_amount) && !is_left_to_probes)
                    || (is_figures(value) && self.tested.passes_through(value))
            }
            _ => false,
        };
        fresh.iter().any(is_own)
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
            && !self.old_product.literals.contains(value)
            && !self.old_product.cited.contains(value)
            && !self.old_product.families.contains_key(&branch.family(key))
            && self.tested.input_numbers().any(|number| number > divisor && number % divisor == rest)
    }

    /// Whether the branch is one more case of something that the product already does case by case.
    fn continues_rule(&self, branch: &Branch, key: &Key) -> bool {
        self.old_product.families.contains_key(&branch.family(key))
            || self.wider.contains_key(&family(branch, key))
    }

    /// Whether the product's own words, or the test's name, give the value as part of the behaviour.
    fn is_specified(&self, key: &Key) -> bool {
        key.values.iter().all(|value| {
            (is_house_rule(value) && self.old_product.cited.contains(value))
                || value.as_text().is_some_and(|text| {
                    let is_documented = || {
                        words(text).iter().all(|word| self.old_product.documented.contains(word))
                            && !text.split([' ', ',']).any(is_proper_name)
                    };
                    let is_word =
                        !text.contains(|c: char| c.is_ascii_digit()) && text.contains(char::is_lowercase);
                    self.old_product.literals.contains(value)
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
                |word: &String| self.old_product.documented.contains(word) || self.tested.is_subject(word);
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

/// A length is compared with the sizes that a format allows.
fn is_measure(key: &Key) -> bool {
    key.subject.is_some_and(|subject: Node| has_word(subject.text(), "len length size"))
}
