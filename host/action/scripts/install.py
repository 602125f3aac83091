"""Installs the release that has this action's version, and puts it on PATH."""

import hashlib
import io
import os
import re
import tarfile
import tempfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

import sandbox
from runner import Refusal, append_line, get_input, set_output

TARGETS = {
    ("Linux", "X64"): "x86_64-unknown-linux-gnu",
    ("Linux", "ARM64"): "aarch64-unknown-linux-gnu",
}


def main() -> None:
    target = TARGETS.get((os.environ["RUNNER_OS"], os.environ["RUNNER_ARCH"]))
    if target is None:
        raise Refusal("mendgate is released for x86-64 and AArch64 Linux. Use a runner such as ubuntu-24.04.")
    version = own_version()
    name = f"mendgate-{version}-{target}.tar.gz"
    release = get_input("download-url").rstrip("/") or own_release(version)

    archive = download(f"{release}/{name}")
    digest = hashlib.sha256(archive).hexdigest()
    sums = download(f"{release}/SHA256SUMS").decode(errors="replace")
    if [digest, name] not in (line.split() for line in sums.splitlines()):
        raise Refusal(f"{name} has the SHA-256 {digest}, which SHA256SUMS does not list for it.")
    pinned = get_input("sha256").lower().split()
    if pinned and digest not in pinned:
        raise Refusal(f"{name} has the SHA-256 {digest}, which is not in the input `sha256`.")

    # The sandbox may show the parent of a folder on PATH, so that holds nothing else.
    program = (
        Path(tempfile.mkdtemp(prefix="mendgate-", dir=os.environ["RUNNER_TEMP"])).resolve() / "bin/mendgate"
    )
    program.parent.mkdir()
    program.write_bytes(unpack(archive))
    program.chmod(0o755)
    sandbox.get_full(program)
    append_line("GITHUB_PATH", str(program.parent))
    set_output("program", str(program))


def own_version() -> str:
    """The runner fetches the action's whole repository, so this works for a tag and for a commit alike."""
    manifest = (Path(__file__).resolve().parents[3] / "Cargo.toml").read_text(encoding="utf-8")
    found = re.search(r'^\[workspace\.package\]\n(?:[^\[\n].*\n)*?version = "(.+)"$', manifest, re.MULTILINE)
    if found is None:
        raise Refusal("The action's Cargo.toml names no version.")
    return found[1]


def own_release(version: str) -> str:
    repository = os.environ["ACTION_REPOSITORY"]
    if not repository:
        raise Refusal("An action that is used by a local path has no release. Set the input `download-url`.")
    return f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases/download/v{version}"


def download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())
    except (OSError, HTTPException, ValueError) as error:
        raise Refusal(f"Could not download {url}: {error}") from error


def unpack(archive: bytes) -> bytes:
    """Reads the one member, so no name in the archive decides where anything is written."""
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as members:
            program = members.extractfile("mendgate")
            if program is not None:
                return program.read()
    except (tarfile.TarError, KeyError, EOFError):
        pass
    raise Refusal("The download is not an archive with `mendgate` at its top.")
