"""Splits Markdown into paragraphs and fenced blocks."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Paragraph:
    line: int
    text: str


@dataclass(frozen=True)
class Fenced:
    line: int
    language: str
    text: str


def blocks(markdown: str) -> Iterator[Paragraph | Fenced]:
    lines = enumerate([*markdown.splitlines(), ""], 1)
    prose: list[str] = []
    for number, line in lines:
        fence = re.fullmatch(r"\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*", line)
        if line.strip() and not fence:
            prose.append(line)
            continue
        if prose:
            yield Paragraph(number - len(prose), "\n".join(prose))
            prose = []
        if fence:
            body = ""
            for _, inside in lines:
                if re.fullmatch(rf"\s*{fence[1]}+\s*", inside):
                    break
                body += inside + "\n"
            # Only a block in a list is indented as a whole; in any other, the spaces are part of the text.
            yield Fenced(number, fence[2], textwrap.dedent(body) if line[0].isspace() else body)
