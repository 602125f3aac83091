//! A reader: gives results by test for an in-house tool, which prints `GOOD NAME` or `BAD NAME: WHY` for each,
//! and then `checked COUNT`.

use mendgate_policy::{GateOutput, NoSettings, Reader, Reading, TestResult, read_text};

struct Policy;

mendgate_policy::export!(reader: Policy);

impl Reader for Policy {
    type Settings = NoSettings;

    /// Answer `None` to leave the gate to the next reader.
    fn parse(_: &NoSettings, gate: &GateOutput) -> Option<Reading> {
        if !gate.command.contains("schemacheck") {
            return None;
        }
        // `gate.output` may have lost its middle.
        let output = read_text("output")?;
        let tests: Vec<TestResult> = output.lines().filter_map(result).collect();
        let complete = output.lines().any(|line| line == format!("checked {}", tests.len()));
        Some(Reading { tool: "schemacheck".into(), tests, complete, ..Reading::default() })
    }
}

fn result(line: &str) -> Option<TestResult> {
    let (outcome, rest) = match line.split_once(' ')? {
        ("GOOD", rest) => ("passed", rest),
        ("BAD", rest) => ("failed", rest),
        _ => return None,
    };
    let (id, message) = rest.split_once(": ").unwrap_or((rest, ""));
    Some(TestResult {
        id: id.into(),
        kind: "test".into(),
        outcome: outcome.into(),
        message: message.into(),
        ..TestResult::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_that_stopped_early_is_not_complete() {
        mendgate_policy::testing::set_source("output", "GOOD orders\n");
        let gate = GateOutput { command: "schemacheck".into(), ..GateOutput::default() };
        assert_eq!(Policy::parse(&NoSettings {}, &gate).map(|reading| reading.complete), Some(false));
    }
}
