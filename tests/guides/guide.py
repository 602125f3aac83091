"""Reads a guide as the steps that it tells a reader to take. run_guides.py gives the conventions."""

import re
import subprocess
from dataclasses import dataclass

from markdown_blocks import Fenced, Paragraph, blocks


class Failure(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line
        self.problem = problem


@dataclass(frozen=True)
class Command:
    line: int
    text: str
    exit_code: int


@dataclass(frozen=True)
class Commands:
    commands: list[Command]


@dataclass(frozen=True)
class NotRun:
    commands: list[Command]


@dataclass(frozen=True)
class Save:
    line: int
    path: str
    text: str


@dataclass(frozen=True)
class Output:
    line: int
    text: str


@dataclass(frozen=True)
class Excerpt:
    line: int
    path: str
    text: str


Step = Commands | NotRun | Save | Output | Excerpt


def read_guide(markdown: str) -> list[Step]:
    steps: list[Step] = []
    before = ""
    for block in blocks(markdown):
        if isinstance(block, Paragraph):
            before = " ".join(block.text.split())
        else:
            steps.append(step(before, block))
            before = ""
    return steps


def step(before: str, block: Fenced) -> Step:
    if re.search(r"<!-- not run: \S.* -->$", before):
        return NotRun(commands(block) if block.language == "sh" else [])
    if source := re.search(r"<!-- from: (\S+) -->$", before):
        return Excerpt(block.line, source[1], block.text)
    if paths := re.findall(r"\b[Ss]ave\b[^.:]*?\bas `([^`]+)`", before):
        return Save(block.line, paths[-1], block.text)
    if block.language == "sh":
        return Commands(commands(block))
    if block.language in ("text", "diff"):
        return Output(block.line, block.text)
    raise Failure(block.line, "nothing checks this block; `tests/guides/run --help` gives the conventions")


def commands(block: Fenced) -> list[Command]:
    found: list[Command] = []
    pending: list[str] = []
    for number, line in enumerate(block.text.splitlines(), block.line + 1):
        if not pending and line.strip()[:1] in ("", "#"):
            continue
        pending.append(line)
        text = "\n".join(pending)
        if is_whole(text):
            code = re.search(r"\s#.*\bexits (\d+)", line)
            found.append(Command(number + 1 - len(pending), text, int(code[1]) if code else 0))
            pending = []
    if pending:
        raise Failure(block.line, f"bash cannot read the command that starts `{pending[0]}`")
    return found


def is_whole(command: str) -> bool:
    parsed = subprocess.run(["bash", "-n"], input=command, capture_output=True, text=True)
    # Of an unfinished here-document bash only warns, and of a last backslash it says nothing.
    return parsed.returncode == 0 and "here-document" not in parsed.stderr and not command.endswith("\\")
