"""What the measurements share: scratch projects, and running the binary on them."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DOWNLOADS = Path(__file__).parents[2] / "target" / "tmp" / "releases"
GIT = ["git", "-c", "user.name=measure", "-c", "user.email=measure@example.com", "-c", "gc.auto=0"]

# Both sides of a comparison use Python's bytecode cache, as a user's machine does.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@contextmanager
def project(files: dict[str, str] | Path) -> Iterator[Path]:
    """A folder with these files, or a copy of that folder, that is gone afterwards."""
    with tempfile.TemporaryDirectory(prefix="mendgate-measure-") as scratch:
        folder = Path(scratch, "project")
        if isinstance(files, Path):
            shutil.copytree(files, folder, symlinks=True)
        else:
            folder.mkdir()
            write(folder, files)
        yield folder


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def shell(folder: Path, command: str, check: bool = True) -> str:
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, errors="replace")
    if check and done.returncode != 0:
        raise RuntimeError(f"`{command}` failed in {folder}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def commit(folder: Path) -> None:
    git = " ".join(GIT)
    shell(folder, f"git init -q && git add -A && {git} commit -q --allow-empty -m commit")


def mendgate(binary: str, folder: Path, *words: str) -> Json:
    done = subprocess.run([binary, "--json", *words], cwd=folder, capture_output=True, check=False)
    result: Json = json.loads(done.stdout)
    return result


def gate_runs(result: Json) -> list[Json]:
    events = map(json.loads, Path(result["run_dir"], "events.jsonl").read_text().splitlines())
    return [event for event in events if event["event"] == "gate_finished"]
