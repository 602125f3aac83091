"""A reader: gives results by test for an in-house tool.

The tool prints `GOOD NAME` or `BAD NAME: WHY` for each test, and then `checked COUNT`.
"""

from typing import Any

from mendgate_policy import GateOutput, Reading, TestResult, read_text

OUTCOMES = {"GOOD": "passed", "BAD": "failed"}


def parse(settings: dict[str, Any], gate: GateOutput) -> Reading | None:
    """Answer None to leave the gate to the next reader."""
    if "schemacheck" not in gate.command:
        return None
    # `gate.output` may have lost its middle.
    lines = (read_text("output") or "").splitlines()
    tests = []
    for word, _, rest in (line.partition(" ") for line in lines):
        if word in OUTCOMES:
            name, _, message = rest.partition(": ")
            tests.append(TestResult(id=name, outcome=OUTCOMES[word], message=message))
    return Reading(tool="schemacheck", tests=tests, complete=f"checked {len(tests)}" in lines)
