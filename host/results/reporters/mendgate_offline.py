"""Lets tox and nox install the project with no network, into an environment that an earlier run has filled.

To install from source, pip downloads the build backend each time. Whatever cannot be helped here is left to fail.
"""

from __future__ import annotations

import csv
import json
import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse


def install_without_network(words: list[str], env: dict[str, str]) -> list[str]:
    """The command to run in place of `words`. It may change `env`."""
    if ("pip", "install") not in zip(map(os.path.basename, words), words[1:]):
        return words
    env["PIP_RETRIES"] = "0"
    backends = tox_backends(words[-1])
    if backends:
        env["PYTHONPATH"] = os.pathsep.join(backends)
        return [*words[:-1], "--no-build-isolation", words[-1]]
    result: list[str] = []
    for word in words:
        folder, bracket, extras = word.replace("--editable=", "").replace("-e.", ".").partition("[")
        name = update_install(Path(folder), env) if folder.startswith((".", "/")) else None
        if name and result[-1] in ("-e", "--editable"):
            result.pop()
        result.append(name + bracket + extras if name else word)
    return result


def tox_backends(archive: str) -> list[str]:
    """Where tox keeps the backend, if it has just built `archive` with one."""
    work, found, _ = archive.partition("/.tmp/package/")
    is_source = found and archive.endswith(".tar.gz")
    return [str(folder) for folder in Path(work).glob(".pkg/lib/*/site-packages")] if is_source else []


def update_install(folder: Path, env: dict[str, str]) -> str | None:
    """The name of the package that was installed from `folder`, once it has the folder's present code."""
    for origin in Path(env.get("VIRTUAL_ENV", os.devnull)).glob("lib/*/site-packages/*.dist-info/direct_url.json"):
        source = json.loads(origin.read_text(encoding="utf-8"))
        if "dir_info" in source and Path(unquote(urlparse(source["url"]).path)).resolve() == folder.resolve():
            is_current = source["dir_info"].get("editable") or copy_modules(folder, origin.parent)
            return origin.parent.name.partition("-")[0] if is_current else None
    return None


def copy_modules(folder: Path, description: Path) -> bool:
    """Replaces what is installed with the same packages of `folder`. False if it takes a build to make them."""
    with open(description / "RECORD", encoding="utf-8", newline="") as record:
        paths = [Path(row[0]) for row in csv.reader(record) if row]
    files = [path for path in paths if path.parts[0] not in ("..", description.name) and path.suffix != ".pyc"]
    source = next((at for at in (folder / "src", folder) if any((at / file).is_file() for file in files)), None)
    if source is None or any(file.suffix in (".so", ".pyd", ".pth") for file in files):
        return False
    for file in files:
        (description.parent / file).unlink(missing_ok=True)
        # Python would trust a compiled file whose source has the same size and was written in the same second.
        shutil.rmtree(description.parent / file.parent / "__pycache__", ignore_errors=True)
    for name in {file.parts[0] for file in files}:
        if (source / name).is_dir():
            shutil.copytree(source / name, description.parent / name, copy_function=shutil.copy, dirs_exist_ok=True)
        elif (source / name).is_file():
            shutil.copy(source / name, description.parent / name)
    return True
