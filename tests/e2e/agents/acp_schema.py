"""Holds a conversation that acp_agent.py noted to the Agent Client Protocol's published schema.

Usage: acp_schema.py SCHEMA MESSAGES

Both sides are checked. The schema lets any message pass as an extension, so each is also checked against
the definition for its method.
"""

import json
import sys
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

Json = dict[str, Any]

SCHEMA: Json = json.loads(Path(sys.argv[1]).read_text())


def check(value: Any, name: str) -> None:
    Draft202012Validator({"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{name}"}).validate(value)


def definition(method: str, *, is_answer: bool) -> str:
    names: list[str] = [name for name, one in SCHEMA["$defs"].items() if one.get("x-method") == method]
    (name,) = [name for name in names if name.endswith("Response") == is_answer]
    return name


def main() -> None:
    unanswered: dict[tuple[bool, Any], str] = {}
    for line in Path(sys.argv[2]).read_text().splitlines():
        entry = json.loads(line)
        message, is_clients = entry["message"], entry["from"] == "client"
        Draft202012Validator(SCHEMA).validate(message)
        if "method" in message:
            name = definition(message["method"], is_answer=False)
            check(message["params"], name)
            assert ("id" in message) == name.endswith("Request"), message
            if "id" in message:
                unanswered[is_clients, message["id"]] = message["method"]
            continue
        method = unanswered.pop((not is_clients, message["id"]))
        if "error" in message:
            check(message["error"], "Error")
        else:
            check(message["result"], definition(method, is_answer=True))
    assert not unanswered, unanswered


if __name__ == "__main__":
    main()
