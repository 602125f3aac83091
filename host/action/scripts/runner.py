"""What a step gets from GitHub's runner, and what it tells it."""

import os
import shutil
from pathlib import Path
from typing import Literal


class Refusal(Exception):
    """Ends the step, and so the check, as a failure. The text says what to do."""


def annotate(level: Literal["notice", "warning", "error"], message: str, title: str = "mendgate") -> None:
    """Prints an annotation.

    The message may be anyone's text, so it is kept to one line. The title must be ours.
    """
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "##\\[")
    print(f"::{level} title={title}::{escaped}", flush=True)


def set_output(name: str, value: str) -> None:
    append_line("GITHUB_OUTPUT", f"{name}={value}")


def append_line(variable: str, line: str) -> None:
    if "\n" in line or "\r" in line:
        raise Refusal(f"A value for {variable} has more than one line.")
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(line + "\n")


def get_input(name: str) -> str:
    return os.environ["INPUT_" + name.upper().replace("-", "_")].strip()


def is_on(name: str) -> bool:
    value = get_input(name).lower()
    if value not in ("true", "false"):
        raise Refusal(f"The input `{name}` must be true or false.")
    return value == "true"


def workspace() -> Path:
    return Path(os.environ["GITHUB_WORKSPACE"]).resolve()


def find_program(name: str) -> str | None:
    """Looks on PATH, but not in the checkout, where a folder like node_modules/.bin is the pull request's."""
    folders = [
        folder
        for folder in os.get_exec_path()
        if os.path.isabs(folder)
        and not Path(folder).is_relative_to(workspace())
        and not Path(folder).resolve().is_relative_to(workspace())
    ]
    return shutil.which(name, path=os.pathsep.join(folders))
