"""Drives mendgate from Python through its event stream.

python3 host.py PROJECT TARGET [FLAGS OF `mendgate fix`]
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

Event = dict[str, Any]


def fix(project: str, target: str, flags: list[str]) -> Iterator[Event]:
    """Each event of a run as it happens. The last is its result."""
    command = ["mendgate", "-C", project, "fix", "--yes", "--events", *flags, "--", target]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8"
    ) as child:
        for line in child.stdout or ():
            event: Event = json.loads(line)
            if event["schema"] != 1:
                child.terminate()
                raise RuntimeError(f"this host reads version 1 of the events, not {event['schema']}")
            yield event


def main(project: str, target: str, *flags: str) -> int:
    # Later releases may add kinds of event, so those that are not known are passed over.
    for event in fix(project, target, list(flags)):
        if event["event"] == "gate_finished":
            print(f"{event['purpose']} {event['gate']}: exit {event['run']['exit_code']}")
        elif event["event"] == "judged":
            print(f"attempt {event['iteration']}: {event['judgement']['verdict']}")
        elif event["event"] == "result":
            print(f"{event['status']}: {event['patch'] or event['findings']}")
            return 0 if event["checks_passed"] else 1
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
