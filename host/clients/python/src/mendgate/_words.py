"""Turns a call's arguments into the program's, so that no text of the caller's is read as a flag or by a shell."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence

Command = str | Sequence[str]
StrPath = str | os.PathLike[str]
Value = StrPath | int | float
Flags = Mapping[str, Value | bool | Sequence[Value] | None]


def flag_words(flags: Flags) -> list[str]:
    """`--name=value` is one word, so a value that starts with a dash is still a value."""
    words = []
    for name, given in flags.items():
        if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
            raise ValueError(f"{name!r} is not the name of a flag; write one as in 'max-iterations'")
        if given is True:
            words.append(f"--{name}")
        elif given is not None and given is not False:
            values = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
            words += [f"--{name}={os.fspath(v) if isinstance(v, os.PathLike) else v}" for v in values]
    return words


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
