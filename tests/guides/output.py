"""Compares what a guide shows with what was printed, or with what a file holds."""

import re

# What differs between two runs of one command, or between two machines.
UNSTABLE = re.compile(
    r"""
      \b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[\d.]+)?Z?)?
    | \b\d+(?:\.\d+)?\ ?(?:ms|s|min)\b(?:\ \d+\ ?s\b)?
    | \b[0-9a-f]{7,}\b
    | \b\d+\ gate\ runs\b
    | \bsandbox\ (?:full|reduced)\b
    """,
    re.VERBOSE,
)


def stable(line: str) -> str:
    return UNSTABLE.sub("\0", " ".join(line.split()))


def first_missing(shown: str, printed: str) -> str | None:
    """The first line of `shown` that is not in `printed` after the lines before it."""
    rest = map(stable, printed.splitlines())
    for line in shown.splitlines():
        if line.strip() in ("", "..."):
            continue
        pattern = ".*".join(re.escape(part.strip()) for part in stable(line).split("..."))
        if not any(re.fullmatch(pattern, candidate) for candidate in rest):
            return line
    return None


def is_excerpt(shown: str, source: str) -> bool:
    def unindented(text: str) -> str:
        return "\n" + "".join(line.strip() + "\n" for line in text.splitlines())

    return unindented(shown) in unindented(source)
