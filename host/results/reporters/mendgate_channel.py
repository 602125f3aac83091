"""Writes one runner's events as JSON lines, and hides the reporters from whatever its tests start."""

from __future__ import annotations

import json
import os
import re

HERE = os.path.dirname(__file__)
with open(os.path.join(HERE, "settings.json"), encoding="utf-8") as settings:
    SETTINGS = json.load(settings)
ROOT: str = os.path.realpath(SETTINGS["root"])
ONLY: frozenset[str] = frozenset(SETTINGS["only"])
ADDITIONS: dict[str, str] = SETTINGS["additions"]

# Tests mock these, and fake file systems replace the modules that hold them.
write, getpid, encode = os.write, os.getpid, json.JSONEncoder(ensure_ascii=False).encode


def relative(path: object) -> str:
    """The path from the working folder, with links resolved in its folders only."""
    folder, name = os.path.split(os.path.abspath(str(path)))
    return os.path.relpath(os.path.join(os.path.realpath(folder), name), ROOT)


def part_name(subtest: str) -> str:
    """An object's address would differ from run to run."""
    return re.sub(r" at 0x[0-9a-f]+", "", subtest)[:500]


def in_part(test: dict[str, str], subtest: str) -> dict[str, str]:
    """`test`, with the name of one of its subtests."""
    return {**test, "part": part_name(subtest)}


def hide_additions() -> dict[str, str]:
    """Takes what was added out of the environment, and returns the values that it changed."""
    changed = {}
    for name, added in ADDITIONS.items():
        value = os.environ.get(name, "")
        if added in value:
            changed[name] = value
            separator = os.pathsep if name.endswith("PATH") else " "
            rest = value.replace(added + separator, "").replace(separator + added, "").replace(added, "")
            if rest:
                os.environ[name] = rest
            else:
                del os.environ[name]
    return changed


class Channel:
    """The record of one run. While one is open, other runs in this process are some test's own business."""

    busy = False

    def __init__(self, runner: str) -> None:
        Channel.busy = True
        self.hidden = hide_additions()
        self.pid = getpid()
        path = os.path.join(HERE, "events." + os.urandom(8).hex())
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o644)
        self.send(event="start", runner=runner)

    def send(self, **event: object) -> None:
        # A forked test that returns into the runner must not report twice.
        if getpid() == self.pid:
            write(self.file, encode(event).encode("utf-8", "replace") + b"\n")

    def result(self, event: str, test: dict[str, str], outcome: str, message: str = "", line: int | None = None) -> None:
        self.send(event=event, outcome=outcome, message=message[:1000], line=line, **test)

    def skipped_parts(self, test: dict[str, str], subtests: list[str]) -> None:
        """For a test that has ended. A worse outcome of it, sent apart, counts for more."""
        for subtest in subtests:
            self.send(event="test", outcome="passed", skipped_parts=[part_name(subtest)], **test)

    def close(self, complete: bool) -> None:
        self.send(event="end", complete=complete)
        os.close(self.file)
        os.environ.update(self.hidden)
        Channel.busy = False
