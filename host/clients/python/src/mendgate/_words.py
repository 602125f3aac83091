"""Turns a call's arguments into the program's, so that no text of the caller's is read as a flag or by a shell."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence

Command = str | Sequence[str]
StrPath = str | os.PathLike[str]
# A type checker takes a dict of mixed values for one of objects, so the values are checked as they are used.
Flags = Mapping[str, object]


def flag_words(flags: Flags) -> list[str]:
    """`--name=value` is one word, so a value that starts with a dash is still a value."""
    words = []
    for name, given in flags.items():
        if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
            raise ValueError(f"{name!r} is not the name of a flag; write one as in 'max-iterations'")
        if given is True:
            words.append(f"--{name}")
        elif given is not None and given is not False:
            values = given if isinstance(given, list | tuple) else [given]
            words += [f"--{name}={_value_text(name, value)}" for value in values]
    return words


def _value_text(name: str, value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, int | float):
        return str(value)
    raise TypeError(f"the flag {name} takes text, a path or a number, not {type(value).__name__}")


def command_words(command: Command | None) -> list[str]:
    """The words for after `--`. The program gives a lone word to a shell, so a list of one is quoted."""
    if command is None:
        return []
    if isinstance(command, str) or len(command) < 2:
        return [shell_text(command)]
    return list(command)


def shell_text(command: Command) -> str:
    if not command:
        raise ValueError("the command is empty")
    if isinstance(command, str):
        return command
    # A first word such as `A=b` needs no quotes as an argument, but a shell would take it for an assignment.
    program = "'" + command[0].replace("'", "'\\''") + "'" if "=" in command[0] else shlex.quote(command[0])
    return " ".join([program, *map(shlex.quote, command[1:])])


def file_name(path: StrPath | None) -> StrPath | None:
    """The program takes `-` for standard input."""
    return "./-" if path is not None and os.fspath(path) == "-" else path
