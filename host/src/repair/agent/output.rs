//! Reading what an agent printed and logged: its answer, its cost, and whether it did its work.

use std::collections::BTreeMap;

use mendgate_engine::Cost;
use serde::Deserialize;
use serde_json::Value;

/// The values that a record must have, by JSON pointer.
type Pattern = BTreeMap<String, Value>;

/// How to read an agent's records: the JSON objects that start a line of its output or its log.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OutputFormat {
    answer: Option<Selector>,
    error: Option<Selector>,
    tokens: Option<Selector>,
    usd: Option<Selector>,
    started: Vec<Pattern>,
    finished: Vec<Pattern>,
    /// If an agent edited nothing and printed one of these, it was unable to work, and did not merely give
    /// up.
    broken: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Selector {
    #[serde(default)]
    when: Pattern,
    /// JSON pointers, in which `*` is every member.
    take: Vec<String>,
}

#[derive(Default)]
pub(super) struct AgentReport {
    /// `None` if the preset does not say where it is.
    pub answer: Option<String>,
    pub error: Option<String>,
    pub cost: Cost,
    /// Whether the model ended its turn, and was not cut off; `None` if only the exit code can tell.
    pub finished: Option<bool>,
}

impl OutputFormat {
    pub fn check(&self) -> Result<(), String> {
        let selectors = [&self.answer, &self.error, &self.tokens, &self.usd].into_iter().flatten();
        let mut pointers = selectors
            .flat_map(|selector| selector.when.keys().chain(&selector.take))
            .chain(self.started.iter().chain(&self.finished).flat_map(Pattern::keys));
        match pointers.find(|pointer| !pointer.starts_with('/')) {
            Some(pointer) => Err(format!("`{pointer}` under `output` is no JSON pointer; start it with `/`")),
            None => Ok(()),
        }
    }

    pub fn read(&self, stdout: &str, log: &str) -> AgentReport {
        let records: Vec<Value> = records(stdout).chain(records(log)).collect();
        let last_text = |selector: &Selector| {
            let texts =
                |record| selector.values(record).into_iter().filter_map(Value::as_str).collect::<Vec<_>>();
            records.iter().rev().map(texts).find(|texts| !texts.is_empty()).map(|texts| texts.join("\n"))
        };
        let sum = |selector: &Option<Selector>| {
            let selector = selector.as_ref()?;
            let values = records.iter().flat_map(|record| selector.values(record));
            values.filter_map(Value::as_f64).filter(|amount| *amount >= 0.0).reduce(|a, b| a + b)
        };
        let last = |patterns: &[Pattern]| {
            records.iter().rposition(|record| patterns.iter().any(|pattern| matches(pattern, record)))
        };
        AgentReport {
            answer: self.answer.as_ref().map(|selector| last_text(selector).unwrap_or_default()),
            error: self.error.as_ref().and_then(last_text),
            cost: Cost::new(sum(&self.tokens).unwrap_or(0.0) as u64, sum(&self.usd)),
            finished: (!self.finished.is_empty()).then(|| last(&self.finished) > last(&self.started)),
        }
    }

    pub fn shows_breakage(&self, output: &str) -> bool {
        self.broken.iter().any(|words| output.contains(words))
    }
}

impl Selector {
    fn values<'a>(&self, record: &'a Value) -> Vec<&'a Value> {
        let step = |value: &'a Value, part: &str| match (part, value) {
            ("*", Value::Object(members)) => members.values().collect(),
            ("*", Value::Array(members)) => members.iter().collect(),
            _ => Vec::from_iter(value.pointer(&format!("/{part}"))),
        };
        let follow = |pointer: &String| {
            let parts = pointer.split('/').skip(1);
            parts.fold(vec![record], |found, part| {
                found.into_iter().flat_map(|value| step(value, part)).collect()
            })
        };
        self.take.iter().filter(|_| matches(&self.when, record)).flat_map(follow).collect()
    }
}

fn matches(pattern: &Pattern, record: &Value) -> bool {
    pattern.iter().all(|(pointer, value)| record.pointer(pointer) == Some(value))
}

/// An object may go on over several lines, and need not be the only thing printed.
fn records(text: &str) -> impl Iterator<Item = Value> {
    let mut rest = text;
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            if rest.starts_with('{') {
                let mut stream = serde_json::Deserializer::from_str(rest).into_iter();
                if let Some(Ok(record)) = stream.next() {
                    rest = &rest[stream.byte_offset()..];
                    return Some(record);
                }
            }
            rest = rest.split_once('\n').map_or("", |(_, next)| next);
        }
        None
    })
}
