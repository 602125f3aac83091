"""Lets a guide's `pip install` and `npm install` really run, with no way to a public registry."""

import fcntl
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from guide import Failure
from markdown_blocks import ROOT

NODE_TOOLS = ROOT / ".tools/packages/node/node_modules"


def installs_mendgate(command: str) -> bool:
    return re.search(r"\b(pip|npm) install\b[^#&;]*\smendgate(\s|$)", command) is not None


def build(binary: Path) -> Path:
    """Packages BINARY in a folder beside it, once for all the guides, which may run at the same time."""
    folder = binary.with_name("guide-packages")
    stamp = folder / "built-from"
    sources = [binary, ROOT / ".ci/package", *(ROOT / "host/clients").rglob("*")]
    state = "".join(f"{path} {path.stat().st_mtime_ns}\n" for path in sorted(sources) if path.is_file())
    wanted = hashlib.sha256(state.encode()).hexdigest()
    with binary.with_name("guide-packages.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.is_file() or stamp.read_text() != wanted:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            made = subprocess.run(
                [ROOT / ".ci/package", binary, folder],
                cwd=ROOT,
                env=os.environ | {"COMPRESSION": "1"},
                capture_output=True,
                text=True,
            )
            if made.returncode != 0:
                raise Failure(1, f".ci/package failed\n{made.stdout}{made.stderr}")
            stamp.write_text(wanted)
    return folder


@contextmanager
def offline(scratch: Path, built: Path | None) -> Iterator[dict[str, str]]:
    """The variables that hold pip and npm to the built packages and to .tools."""
    tarballs = {manifest(path.read_bytes())["name"]: path for path in built.rglob("*.tgz")} if built else {}
    with NpmRegistry(tarballs) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        try:
            yield {
                "PIP_CONFIG_FILE": "/dev/null",
                "PIP_NO_INDEX": "1",
                "PIP_FIND_LINKS": str(built or scratch),
                "PIP_DISABLE_PIP_VERSION_CHECK": "1",
                "PIP_REQUIRE_VIRTUALENV": "1",
                "PYTHONPATH": str(python_tools(scratch)),
                "UV_OFFLINE": "1",
                "npm_config_registry": registry.url,
                "npm_config_audit": "false",
                "npm_config_update_notifier": "false",
            }
        finally:
            registry.shutdown()


def python_tools(scratch: Path) -> Path:
    """A folder with the metadata of what .tools has, and none of its code.

    pip then finds `pytest` satisfied if the version fits, and the shell finds the program on PATH.
    """
    folder = scratch / "python-tools"
    folder.mkdir()
    for metadata in ROOT.glob(".tools/venv/lib/python*/site-packages/*.dist-info"):
        if not metadata.name.startswith(("mendgate-", "pip-", "setuptools-")):
            (folder / metadata.name).symlink_to(metadata)
    return folder


def manifest(tarball: bytes) -> Any:
    with tarfile.open(fileobj=io.BytesIO(tarball)) as archive:
        file = archive.extractfile("package/package.json")
        assert file
        return json.load(file)


class NpmRegistry(ThreadingHTTPServer):
    """Serves on loopback, since npm finds a package by its name only in a registry."""

    def __init__(self, built: dict[str, Path]) -> None:
        super().__init__(("127.0.0.1", 0), NpmRequest)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.built = built

    def tarball(self, name: str) -> bytes | None:
        if name in self.built:
            return self.built[name].read_bytes()
        if "mendgate" in name or ".." in name or not (NODE_TOOLS / name / "package.json").is_file():
            return None
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=0) as archive:
            archive.add(NODE_TOOLS / name, "package")
        return packed.getvalue()


class NpmRequest(BaseHTTPRequestHandler):
    server: NpmRegistry

    def do_GET(self) -> None:
        name, wants_tarball, _ = unquote(self.path).lstrip("/").partition("/-/")
        body = self.server.tarball(name)
        if body is None:
            self.send_error(404)
            return
        if not wants_tarball:
            release = manifest(body) | {"dist": {"tarball": f"{self.server.url}{name}/-/package.tgz"}}
            version = release["version"]
            index = {"name": name, "dist-tags": {"latest": version}, "versions": {version: release}}
            body = json.dumps(index).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """npm reports what it could not get."""
