//! Reading a repairer's answer: a JSON object, however it is wrapped and spelt, or else plain words.

use mendgate_engine::{Cost, Coverage, DesignPlan, Escalation, Proposal};
use serde::Deserialize;
use serde_json::{Map, Value};

/// Only the end of a long answer is searched.
const SEARCHED_BYTES: usize = 256 << 10;
const SEARCHED_OBJECTS: usize = 2000;
const REMARK_BYTES: usize = 4000;
const KEYS: [&str; 10] = [
    "root_cause",
    "fix_summary",
    "hypothesis",
    "assumptions",
    "escalation",
    "escalate",
    "plan",
    "requirements",
    "coverage",
    "cost_usd",
];

/// What `answer` says, with no change. It never fails: what is not understood becomes a remark.
pub(super) fn read(answer: &str) -> Proposal {
    let mut proposal = Proposal::default();
    let Some(object) = last_object(answer, &KEYS) else {
        let answer = answer.trim();
        proposal.reply.root_cause = answer.lines().rev().find_map(labelled_cause);
        proposal.reply.remarks =
            Some(answer[answer.ceil_char_boundary(answer.len().saturating_sub(REMARK_BYTES))..].to_owned());
        // The word is too common to mark an answer, but a count that stands alone is still owed to the budget.
        let said: Value = serde_json::from_str(answer).unwrap_or_default();
        proposal.cost.tokens = said["tokens"].as_u64().unwrap_or(0);
        return proposal;
    };
    let reply = &mut proposal.reply;
    let field = |key: &str| object.get(key).unwrap_or(&Value::Null);
    reply.root_cause = text(field("root_cause"));
    reply.fix_summary = text(field("fix_summary"));
    reply.hypothesis = text(field("hypothesis"));
    reply.assumptions = list(field("assumptions"));
    reply.inputs = list(field("inputs"));
    let gives_up = [field("escalation"), field("escalate")].into_iter().find_map(escalation);
    reply.escalation = gives_up.map(|mut said| {
        if said.message.is_empty() {
            said.message = ["reason", "message", "question", "root_cause"]
                .into_iter()
                .find_map(|key| text(field(key)))
                .unwrap_or_default();
        }
        said
    });
    reply.plan = match field("plan") {
        Value::Object(sections) => Some(plan(sections)),
        Value::Null if !object.contains_key("requirements") => None,
        _ => Some(plan(&object)),
    };
    reply.coverage = field("coverage").as_array().into_iter().flatten().filter_map(coverage).collect();
    proposal.cost = Cost::new(field("tokens").as_u64().unwrap_or(0), field("cost_usd").as_f64());
    proposal
}

/// The last outermost JSON object in `answer` that has one of `keys`.
pub(super) fn last_object(answer: &str, keys: &[&str]) -> Option<Map<String, Value>> {
    let mut found = None;
    let end = &answer[answer.ceil_char_boundary(answer.len().saturating_sub(SEARCHED_BYTES))..];
    each_object(end, |object| {
        if keys.iter().any(|key| object.contains_key(*key)) {
            found = Some(object);
        }
        true
    });
    found
}

/// Offers `take` each JSON object that stands in `text`, and those inside one that it does not take.
pub(super) fn each_object(mut text: &str, mut take: impl FnMut(Map<String, Value>) -> bool) {
    for _ in 0..SEARCHED_OBJECTS {
        let mut braces = text.match_indices('{').map(|(at, _)| at);
        let Some(start) = braces.find(|at| text[at + 1..].trim_start().starts_with('"')) else { break };
        let mut stream = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        let taken = stream.next().and_then(Result::ok).is_some_and(&mut take);
        text = &text[start + if taken { stream.byte_offset() } else { 1 }..];
    }
}

fn labelled_cause(line: &str) -> Option<String> {
    let (label, cause) = line.split_once(':')?;
    let label = label.trim_matches(|c: char| !c.is_alphabetic()).replace('_', " ");
    label
        .eq_ignore_ascii_case("root cause")
        .then(|| cause.trim_matches(|c: char| c == '*' || c.is_whitespace()).to_owned())
}

fn text(value: &Value) -> Option<String> {
    Some(list(value).join("; ")).filter(|text| !text.trim().is_empty())
}

fn list(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().filter_map(text).collect(),
        Value::Object(fields) => {
            fields.iter().filter_map(|(key, value)| Some(format!("{key}: {}", text(value)?))).collect()
        }
        other => vec![other.to_string()],
    }
}

fn escalation(value: &Value) -> Option<Escalation> {
    const UNSPECIFIED: &str = "escalation";
    let is_name = |word: &str| word.chars().all(|c| c.is_ascii_lowercase() || "-_".contains(c));
    let first =
        |fields: &Map<String, Value>, keys: &[&str]| keys.iter().find_map(|key| text(fields.get(*key)?));
    let (kind, message) = match value {
        Value::Bool(true) => (None, None),
        Value::String(said)
            if ["", "none", "null", "no", "false"].contains(&said.trim().to_lowercase().as_str()) =>
        {
            return None;
        }
        Value::String(said) if is_name(said) => (Some(said.clone()), None),
        Value::String(said) => (None, Some(said.clone())),
        Value::Object(fields) if fields.values().any(|value| text(value).is_some()) => {
            (first(fields, &["kind", "trigger", "type"]), first(fields, &["message", "reason", "question"]))
        }
        _ => return None,
    };
    Some(Escalation::new(
        kind.map_or_else(|| UNSPECIFIED.to_owned(), |kind| kind.replace(['_', ' '], "-").to_lowercase()),
        message.unwrap_or_default(),
    ))
}

fn plan(sections: &Map<String, Value>) -> DesignPlan {
    let mut plan = DesignPlan::default();
    for (key, value) in sections {
        let section = match key.to_lowercase().replace(['-', ' '], "_").as_str() {
            "requirements" => &mut plan.requirements,
            "performance_targets" | "performance" => &mut plan.performance_targets,
            "constraints" => &mut plan.constraints,
            "interfaces" => &mut plan.interfaces,
            "non_goals" => &mut plan.non_goals,
            "invariants" => &mut plan.invariants,
            "assumptions" => &mut plan.assumptions,
            "escalation" | "escalate" | "tokens" | "cost_usd" => continue,
            _ => &mut plan.notes,
        };
        section.extend(list(value));
    }
    plan
}

fn coverage(claim: &Value) -> Option<Coverage> {
    let mut coverage = Coverage::default();
    coverage.test = text(claim.get("test")?)?;
    coverage.invariant = claim.get("invariant").and_then(text);
    coverage.tier = claim.get("tier").and_then(|tier| Deserialize::deserialize(tier).ok());
    Some(coverage)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_is_found_among_prose_code_and_other_json() {
        let answer = "I saw {\"a\": 1} and `if x { y }`.\n```json\n{\"root_cause\": \"off by one\", \"assumptions\": \"ints\",\n \"escalation\": null, \"cost_usd\": 0.5}\n```\nDone {\"b\":";
        let Proposal { reply, cost, .. } = read(answer);
        assert_eq!(
            (reply.root_cause.as_deref(), reply.assumptions, reply.escalation),
            (Some("off by one"), vec!["ints".to_owned()], None)
        );
        assert_eq!(cost.usd, Some(0.5));
    }

    #[test]
    fn escalations_are_read_however_they_are_spelt() {
        for (answer, kind, message) in [
            (
                r#"{"escalation": {"kind": "Multiple designs", "question": "A or B?"}}"#,
                "multiple-designs",
                "A or B?",
            ),
            (r#"{"escalate": true, "reason": "no database"}"#, "escalation", "no database"),
            (
                r#"{"escalation": "ambiguous_spec", "root_cause": "two readings"}"#,
                "ambiguous-spec",
                "two readings",
            ),
        ] {
            assert_eq!(read(answer).reply.escalation, Some(Escalation::new(kind, message)), "{answer}");
        }
        for answer in
            [r#"{"escalate": false}"#, r#"{"escalation": "None"}"#, r#"{"escalation": {"kind": null}}"#]
        {
            assert_eq!(read(answer).reply.escalation, None, "{answer}");
        }
    }

    #[test]
    fn plain_words_are_kept() {
        let reply = read("Looked around.\n**Root cause:** a stale index\n").reply;
        assert_eq!(reply.root_cause.as_deref(), Some("a stale index"));
        assert!(reply.remarks.unwrap().starts_with("Looked around."));
        assert_eq!(read(&"{\"a\":".repeat(100_000)).reply.root_cause, None);
    }
}
