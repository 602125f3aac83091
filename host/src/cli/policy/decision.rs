//! The part of a policy's answer that steers a run, and how the answers of several combine.

use mendgate_engine::Step;
use mendgate_runtime::{Role, Sources, context, types};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::json::items;
/// The answer that changes nothing.
pub(super) fn mildest(role: Role) -> Value {
    match role {
        Role::Classifier | Role::Reader => Value::Null,
        Role::Budget => json!({"action": "proceed"}),
        Role::Handoff => json!([]),
    }
}

/// Whether only one policy of the role answers, and the others stand behind it.
pub(super) fn first_answer_wins(role: Role) -> bool {
    mildest(role).is_null()
}

/// What a run would make of the answers of a list of policies.
pub(super) fn combined<'a>(role: Role, answers: impl IntoIterator<Item = &'a Value>) -> Value {
    let answers: Vec<&Value> = answers.into_iter().collect();
    let first = |counts: fn(&Value) -> bool| {
        answers.iter().find(|answer| counts(answer)).map(|&answer| answer.clone())
    };
    let found = match role {
        Role::Classifier | Role::Reader => first(|answer| !answer.is_null()),
        Role::Budget => {
            first(|answer| answer["action"] != "proceed").or_else(|| first(|answer| picked(answer).is_some()))
        }
        Role::Handoff => Some(answers.iter().flat_map(|answer| items(answer)).cloned().collect()),
    };
    found.unwrap_or_else(|| mildest(role))
}

/// Leaves out what is only wording or order, so that a rephrased reason is not a change.
pub(super) fn decision(role: Role, answer: &Value, choice: &Choice) -> String {
    let text = |value: &Value| value.as_str().unwrap_or("unknown").to_owned();
    match role {
        Role::Classifier | Role::Reader if answer.is_null() => "no answer".into(),
        Role::Classifier => format!("{} ({})", text(&answer["class"]), text(&answer["nature"])),
        Role::Budget => match picked(answer) {
            Some(repairer) if answer["action"] == "proceed" && choice.is_open() => {
                format!("proceed with {repairer}")
            }
            _ => text(&answer["action"]),
        },
        Role::Handoff => {
            let describe = |trigger: &Value| match trigger["path"].as_str() {
                Some(path) => format!("{} in {path}", text(&trigger["name"])),
                None => text(&trigger["name"]),
            };
            sorted(items(answer).map(describe)).unwrap_or_else(|| "no trigger".into())
        }
        Role::Reader => {
            let describe = |test: &Value| format!("{} {}", text(&test["id"]), text(&test["outcome"]));
            let tests = sorted(items(&answer["tests"]).map(describe)).unwrap_or_else(|| "no test".into());
            if answer["complete"] == true { tests } else { format!("{tests} (incomplete)") }
        }
    }
}

/// The repairers that a budget can choose between in one question.
#[derive(Default)]
pub(super) struct Choice(Vec<String>);

impl Choice {
    /// There are none at a step that asks no repairer, or once an earlier budget has picked.
    pub fn new(question: &Value, sources: &Sources) -> Self {
        let asks_a_repairer = Step::deserialize(&question["step"]).is_ok_and(Step::asks_a_repairer);
        let offered =
            sources.get(context::REPAIRERS).filter(|_| asks_a_repairer && picked(question).is_none());
        let offered: Vec<types::Repairer> =
            offered.and_then(|json| serde_json::from_slice(json).ok()).unwrap_or_default();
        Self(offered.into_iter().map(|repairer| repairer.name).collect())
    }

    fn is_open(&self) -> bool {
        self.0.len() > 1
    }

    /// Why a run would not take the pick in `answer`.
    pub fn refusal(&self, answer: &Value) -> Option<String> {
        let name = picked(answer).filter(|_| self.is_open() && answer["action"] == "proceed")?;
        let is_offered = self.0.iter().any(|offered| offered == name);
        (!is_offered)
            .then(|| format!("it picks the repairer `{name}`, and can pick only {}", self.0.join(", ")))
    }
}

/// The repairer that a budget names.
fn picked(answer: &Value) -> Option<&str> {
    items(&answer["extra"]).find(|fact| fact["key"] == "repairer")?["value"].as_str()
}

fn sorted(parts: impl Iterator<Item = String>) -> Option<String> {
    let parts: std::collections::BTreeSet<String> = parts.collect();
    (!parts.is_empty()).then(|| Vec::from_iter(parts).join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wording_and_order_are_not_part_of_a_decision() {
        let first =
            json!([{"name": "auth", "path": "a.py", "reason": "x"}, {"name": "billing", "path": null}]);
        let second = json!([{"name": "billing"}, {"name": "auth", "path": "a.py", "reason": "y"}]);
        assert_eq!(
            [&first, &second].map(|answer| decision(Role::Handoff, answer, &Choice::default())),
            ["auth in a.py, billing"; 2]
        );
        assert_eq!(
            decision(Role::Classifier, &json!({"class": null, "nature": "flaky"}), &Choice::default()),
            "unknown (flaky)"
        );
    }

    #[test]
    fn the_mildest_answer_leaves_the_others_decision() {
        for (role, other, decided) in [
            (Role::Classifier, json!({"class": "X", "nature": "defect"}), "X (defect)"),
            (Role::Budget, json!({"action": "stalled"}), "stalled"),
            (
                Role::Budget,
                json!({"action": "proceed", "extra": [{"key": "repairer", "value": "a"}]}),
                "proceed with a",
            ),
            (Role::Handoff, json!([{"name": "auth"}]), "auth"),
            (
                Role::Reader,
                json!({"tests": [{"id": "a", "outcome": "failed"}], "complete": true}),
                "a failed",
            ),
        ] {
            let choice = Choice(vec!["a".into(), "b".into()]);
            assert_eq!(decision(role, &combined(role, [&mildest(role), &other]), &choice), decided);
        }
    }

    #[test]
    fn a_pick_counts_only_where_there_is_a_choice() {
        let pick = |name| json!({"action": "proceed", "step": "repair", "extra": [{"key": "repairer", "value": name}]});
        let choice = |question: Value, offered: &str| {
            Choice::new(
                &question,
                &Sources::from([(context::REPAIRERS.to_owned(), offered.as_bytes().into())]),
            )
        };
        let two = r#"[{"name": "a"}, {"name": "b"}]"#;
        for closed in [
            choice(json!({"step": "prove"}), two),
            choice(json!({"step": "repair"}), r#"[{"name": "a"}]"#),
            choice(pick("b"), two),
        ] {
            assert_eq!(decision(Role::Budget, &pick("a"), &closed), "proceed");
        }
        let open = choice(json!({"step": "repair"}), two);
        assert_eq!(open.refusal(&pick("a")), None);
        assert_eq!(open.refusal(&pick("c")).unwrap(), "it picks the repairer `c`, and can pick only a, b");
    }
}
