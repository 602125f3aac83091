"""Small projects to repair, and what `run` has installed."""

import contextlib
import os
import subprocess
from pathlib import Path
from typing import Any

import mendgate

SCRATCH = Path(os.environ["CLIENTS_SCRATCH"])
ROOT = Path(__file__).resolve().parents[2]
PACKAGES = SCRATCH / "packages"
VENV = SCRATCH / "venv"

BROKEN = "def add(a, b):\n    return a - b\n"
MENDED = "def add(a, b):\n    return a + b\n"
TEST = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
PYTEST = ["pytest", "-q"]
# For tests of the client alone, to which pytest would add only time.
GREP = ["grep", "-q", "a + b", "calc.py"]
QUICK = {"repeats": 1, "suite": "true"}


def write_project(folder: Path, files: dict[str, str]) -> Path:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    output("git", "init", "-q", cwd=folder)
    output("git", "add", ".", cwd=folder)
    output("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Begin", cwd=folder)
    return folder


def attempt_to_run(*words: str | Path, cwd: Path | None = None, **variables: str) -> subprocess.CompletedProcess[str]:
    """Runs a command as a user would, who has no PYTHONPATH to the package."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    return subprocess.run(words, cwd=cwd, env=env, capture_output=True, encoding="utf-8")


def output(*words: str | Path, cwd: Path | None = None, **variables: str) -> str:
    done = attempt_to_run(*words, cwd=cwd, **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def endless(project: Path) -> list[str]:
    """A target that only cancelling ends. Its process names the project, so that `processes` finds it."""
    return ["sh", "-c", "sleep 600; false", str(project)]


def processes(project: Path) -> list[bytes]:
    """The command lines that name this project."""
    lines = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            lines.append(path.read_bytes())
    return [line for line in lines if bytes(project) in line]


def codes(result: mendgate.Result) -> list[str]:
    return [finding["code"] for finding in result["findings"]]


def mend(attempt: mendgate.Attempt) -> mendgate.Reply:
    attempt.write("calc.py", attempt.read("calc.py").replace("a - b", "a + b"))
    return {"root_cause": "add subtracted"}


def stand_in(part: str) -> mendgate.Client:
    return mendgate.Client(binary=Path(__file__).with_name("stand_in"), env={**os.environ, "STAND_IN": part})


def untyped(value: object) -> Any:
    """For fields that this release's types lack, and for arguments that they forbid."""
    return value
