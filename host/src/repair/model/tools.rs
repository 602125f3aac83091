//! The tools that a model is offered, and reading its calls of them, also where it wrote them as text.

use mendgate_engine::Stage;
use serde_json::{Map, Value, json};

use crate::repair::reply::each_object;

pub(super) struct Spec {
    pub name: &'static str,
    purpose: &'static str,
    /// Name, JSON type, and whether it is required.
    parameters: &'static [(&'static str, &'static str, bool)],
    stages: &'static [Stage],
}

const READING: &[Stage] = &[Stage::Repair, Stage::Draft, Stage::Tests, Stage::Plan];
const EDITING: &[Stage] = &[Stage::Repair, Stage::Draft, Stage::Tests];
const PATH: (&str, &str, bool) = ("path", "string", true);
const UNDER: (&str, &str, bool) = ("path", "string", false);

const SPECS: [Spec; 7] = [
    Spec {
        name: "list_files",
        purpose: "List the files, all or under a path.",
        parameters: &[UNDER],
        stages: READING,
    },
    Spec {
        name: "read_file",
        purpose: "Read a file, or some of its lines (from 1).",
        parameters: &[PATH, ("start_line", "integer", false), ("end_line", "integer", false)],
        stages: READING,
    },
    Spec {
        name: "search",
        purpose: "Find the lines that match a regular expression, in all files or under a path.",
        parameters: &[("pattern", "string", true), UNDER],
        stages: READING,
    },
    Spec {
        name: "edit_file",
        purpose: "Replace the text `old`, which must stand exactly once in the file, with `new`.",
        parameters: &[PATH, ("old", "string", true), ("new", "string", true)],
        stages: EDITING,
    },
    Spec {
        name: "write_file",
        purpose: "Create a file, or replace all of one.",
        parameters: &[PATH, ("content", "string", true)],
        stages: EDITING,
    },
    Spec { name: "delete_file", purpose: "Delete a file.", parameters: &[PATH], stages: EDITING },
    Spec {
        name: "run_target",
        purpose: "Run the failing tests with your edits.",
        parameters: &[],
        stages: &[Stage::Repair, Stage::Draft],
    },
];

pub(super) fn offered(stage: Stage) -> impl Iterator<Item = &'static Spec> {
    SPECS.iter().filter(move |spec| spec.stages.contains(&stage))
}

impl Spec {
    /// As the APIs take it, which differ in the key for the parameters' schema.
    pub fn declare(&self, schema_key: &str) -> Value {
        let properties: Map<String, Value> = self
            .parameters
            .iter()
            .map(|(name, kind, _)| ((*name).to_owned(), json!({"type": kind})))
            .collect();
        let required: Vec<&str> =
            self.parameters.iter().filter(|(.., required)| *required).map(|(name, ..)| *name).collect();
        let schema = json!({"type": "object", "properties": properties, "required": required});
        json!({"name": self.name, "description": self.purpose, schema_key: schema})
    }

    /// For a server that takes no tools.
    pub fn in_words(&self) -> String {
        let names = self
            .parameters
            .iter()
            .map(|(name, _, required)| format!("{name}{}", if *required { "" } else { "?" }));
        format!("- {}({}): {}", self.name, names.collect::<Vec<_>>().join(", "), self.purpose)
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct Call {
    pub name: String,
    pub arguments: Value,
}

impl Call {
    pub fn text(&self, name: &str) -> Result<&str, String> {
        self.arguments[name].as_str().ok_or_else(|| format!("`{}` needs the string `{name}`", self.name))
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        let value = &self.arguments[name];
        value.as_u64().or_else(|| value.as_str()?.trim().parse().ok())?.try_into().ok()
    }
}

/// The calls in a reply whose server did not parse them: JSON objects, or `<function=NAME>` blocks.
pub(super) fn calls_in(text: &str) -> Vec<Call> {
    let mut calls: Vec<Call> = text.split("<function=").skip(1).filter_map(tagged_call).collect();
    if calls.is_empty() {
        each_object(text, |object| json_call(&object.into()).map(|call| calls.push(call)).is_some());
    }
    calls.retain(|call| SPECS.iter().any(|spec| spec.name == call.name));
    calls
}

fn json_call(object: &Value) -> Option<Call> {
    let name = ["name", "tool", "function"].iter().find_map(|key| object[key].as_str())?;
    let arguments = match ["arguments", "parameters", "input", "args"].iter().find_map(|key| object.get(key))
    {
        Some(Value::String(text)) => serde_json::from_str(text).ok()?,
        arguments => arguments.unwrap_or(object).clone(),
    };
    Some(Call { name: name.to_owned(), arguments })
}

fn tagged_call(block: &str) -> Option<Call> {
    let (name, body) = block.split_once("</function>")?.0.split_once('>')?;
    let parameter = |part: &str| {
        let (name, value) = part.split_once("</parameter>")?.0.split_once('>')?;
        let value = value.strip_prefix('\n').unwrap_or(value);
        Some((name.to_owned(), Value::from(value.strip_suffix('\n').unwrap_or(value))))
    };
    let tagged = || Value::Object(body.split("<parameter=").skip(1).filter_map(parameter).collect());
    Some(Call { name: name.to_owned(), arguments: serde_json::from_str(body).unwrap_or_else(|_| tagged()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_found_in_each_way_that_models_write_them() {
        for text in [
            r#"<tool_call>{"name": "read_file", "arguments": {"path": "a{.py"}}</tool_call>"#,
            "if x { y }\n```json\n{\"name\": \"read_file\", \"parameters\": {\"path\": \"a{.py\"}}\n```",
            r#"[TOOL_CALLS] [{"type": "function", "function": {"name": "read_file", "arguments": "{\"path\": \"a{.py\"}"}}]"#,
            r#"{"tool": "read_file", "path": "a{.py"}"#,
            r#"<function=read_file>{"path": "a{.py"}</function>"#,
            "<tool_call>\n<function=read_file>\n<parameter=path>\na{.py\n</parameter>\n</function>\n</tool_call>",
        ] {
            let calls = calls_in(text);
            let found: Vec<_> = calls.iter().map(|call| (call.name.as_str(), call.text("path"))).collect();
            assert_eq!(found, [("read_file", Ok("a{.py"))], "{text}");
        }
    }

    #[test]
    fn an_answer_is_no_call() {
        for text in [r#"{"root_cause": "search is slow"}"#, r#"{"name": "Ada"}"#, &"{".repeat(100_000)] {
            assert_eq!(calls_in(text), []);
        }
    }
}
