//! The extra facts that policies answer. mendgate passes them on, and acts only on three of a budget's.

use mendgate_policy as wit;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Redactor;
use crate::text::clip;

/// Names a repairer: in a budget's answer, in the question to a later budget, and of an attempt.
pub(crate) const REPAIRER: &str = "repairer";
/// How many dollars the step may cost.
pub(crate) const COST_LIMIT: &str = "cost-limit-usd";
/// In a question to a budget: how many tokens were used for which no dollars were counted.
pub(crate) const UNPRICED_TOKENS: &str = "unpriced-tokens";
/// How many more such tokens the step may use.
pub(crate) const UNPRICED_TOKEN_LIMIT: &str = "unpriced-token-limit";

/// Whether the engine acts on a fact with this key.
pub(crate) fn steers(fact: &wit::Fact) -> bool {
    [REPAIRER, COST_LIMIT, UNPRICED_TOKEN_LIMIT].contains(&fact.key.as_str())
}

/// The most facts that are kept of one answer, and of all that the budgets say in a run.
const MOST: usize = 20;
const KEY_BYTES: usize = 100;
const VALUE_BYTES: usize = 1000;

/// Something that a policy said beside its answer, such as a ticket's number. It is data, not instructions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fact {
    /// What it is about. Several facts may have one key.
    pub key: String,
    /// What the policy said.
    pub value: String,
}

impl Fact {
    /// The first facts of `said`, with no secret and of bounded size.
    pub(crate) fn accept<'a>(
        said: impl IntoIterator<Item = &'a wit::Fact>,
        redactor: &Redactor,
    ) -> Vec<Self> {
        // Masked first, since a cut could leave half a secret that nothing recognises.
        let tidy = |text: &str, most| clip(redactor.redact(text).trim(), most);
        let accept = |fact: &wit::Fact| Self {
            key: tidy(&fact.key, KEY_BYTES),
            value: tidy(&fact.value, VALUE_BYTES),
        };
        said.into_iter().take(MOST).map(accept).collect()
    }

    /// `known`, in which `news` take the place of those with their keys. The oldest make room.
    pub(crate) fn updated(known: &[Self], news: &[Self]) -> Vec<Self> {
        let stands = |old: &&Self| news.iter().all(|new| new.key != old.key);
        let mut all: Vec<Self> = known.iter().filter(stands).chain(news).cloned().collect();
        all.split_off(all.len().saturating_sub(MOST))
    }

    pub(crate) fn for_a_policy(&self) -> wit::Fact {
        wit::Fact::new(&self.key, &self.value)
    }

    /// `text`, and then `facts` in brackets if there are any.
    pub fn after(text: &str, facts: &[Self]) -> String {
        match Vec::from_iter(facts.iter().map(Self::to_string)).join("; ") {
            said if said.is_empty() => text.to_owned(),
            said => format!("{text} ({said})"),
        }
    }
}

/// `key: value`, in one line.
impl std::fmt::Display for Fact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let in_a_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        write!(f, "{}: {}", in_a_line(&self.key), in_a_line(&self.value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facts_are_bounded_and_a_cut_leaves_no_part_of_a_secret() {
        let long = wit::Fact::new("swordfish", format!("{}swordfish{}", "é".repeat(497), "x".repeat(9000)));
        let kept = Fact::accept(&vec![long; 500], &Redactor::new(["swordfish".to_owned()]));
        assert_eq!((kept.len(), kept[0].key.as_str()), (MOST, "[redacted]"));
        assert!(kept[0].value.ends_with("é[redac…"), "{}", kept[0].value);
    }

    #[test]
    fn the_latest_word_on_each_key_stands() {
        let facts = |words: &str| {
            let said: Vec<_> = words.split(' ').map(|word| wit::Fact::new(&word[..1], &word[1..])).collect();
            Fact::accept(&said, &Redactor::default())
        };
        let all = Fact::updated(&facts("a1 b1 b2"), &facts("b3 c\n1\n2"));
        assert_eq!(Fact::after("so", &all), "so (a: 1; b: 3; c: 1 2)");
    }
}
