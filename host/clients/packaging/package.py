"""Makes every package of one binary. `.ci/package` runs this, and says how to use it."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from hatchling.builders.wheel import WheelBuilder

from elf import MACHINES, Platform, UnfitBinary, has_symbols, platform_of

ROOT = Path(__file__).resolve().parents[3]
CLIENTS = ROOT / "host/clients"
NODE_TOOLS = ROOT / ".tools/packages/node/node_modules"
LICENCES = {name: ROOT / name for name in ("LICENSE-APACHE", "LICENSE-MIT")}


@dataclass(frozen=True)
class Release:
    binary: Path
    platform: Platform
    version: str
    compression: int
    scratch: Path
    out: Path


def wheel(release: Release) -> Path:
    source = staged("python", release)
    (source / "mendgate").symlink_to(release.binary)
    os.environ["MENDGATE_VERSION"] = release.version
    os.environ["MENDGATE_WHEEL_TAG"] = f"py3-none-{release.platform.wheel_tag}"
    # hatchling has no setting for the level, and leaves it at zlib's default.
    with mock.patch.object(zlib, "Z_DEFAULT_COMPRESSION", release.compression):
        (built,) = WheelBuilder(str(source)).build(directory=str(release.out), versions=["standard"])
    return Path(built)


def npm_package(release: Release) -> Path:
    source = staged("node", release)
    manifest = json.loads((source / "package.json").read_text())
    manifest["version"] = release.version
    manifest["optionalDependencies"] = {f"mendgate-linux-{cpu}": release.version for _, cpu, _ in MACHINES.values()}
    write_json(source / "package.json", manifest)
    # The types are checked by the linter, and checking them here would take most of the time.
    compiler: list[str | Path] = [NODE_TOOLS / ".bin/tsc", "--noCheck", "--typeRoots", NODE_TOOLS / "@types"]
    subprocess.run(compiler, cwd=source, check=True, stdout=sys.stderr)
    packed = subprocess.check_output(
        ["npm", "pack", "--loglevel=error", "--pack-destination", release.out], cwd=source, text=True
    )
    return release.out / packed.strip()


def npm_platform_package(release: Release) -> Path:
    cpu = release.platform.node_cpu
    name = f"mendgate-linux-{cpu}"
    manifest = release.scratch / "platform.json"
    write_json(
        manifest,
        {
            "name": name,
            "version": release.version,
            "description": f"The mendgate program for Linux on {cpu}. Install `mendgate`, which brings this.",
            "license": json.loads((CLIENTS / "node/package.json").read_text())["license"],
            "os": ["linux"],
            "cpu": [cpu],
            "libc": ["glibc"],
            # Yarn would otherwise keep the program in a zip file, where it cannot be run.
            "preferUnplugged": True,
        },
    )
    files = {"package.json": manifest, "mendgate": release.binary, **LICENCES}
    # Not `npm pack`, whose level of compression is fixed: it takes a minute over a debug binary.
    return tarball(f"{name}-{release.version}.tgz", {f"package/{n}": f for n, f in files.items()}, release)


def archive(release: Release) -> Path:
    name = f"mendgate-{release.version}-{release.platform.rust_target}.tar.gz"
    return tarball(name, {"mendgate": release.binary, **LICENCES}, release)


def tarball(name: str, files: dict[str, Path], release: Release) -> Path:
    with tarfile.open(release.out / name, "w:gz", compresslevel=release.compression) as tar:
        for member, path in files.items():
            # A new entry has none of this machine's owners or modes.
            entry = tarfile.TarInfo(member)
            entry.size = path.stat().st_size
            entry.mtime = int(release.binary.stat().st_mtime)
            entry.mode = 0o755 if path == release.binary else 0o644
            with path.open("rb") as content:
                tar.addfile(entry, content)
    return release.out / name


def staged(client: str, release: Release) -> Path:
    """A copy of a client's source with the licences, so that packaging writes nothing in the checkout."""
    source = release.scratch / client
    shutil.copytree(CLIENTS / client, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    for name, path in LICENCES.items():
        shutil.copyfile(path, source / name)
    return source


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n")


def stripped_copy(binary: Path, scratch: Path) -> Path:
    copy = scratch / "mendgate"
    shutil.copyfile(binary, copy)
    copy.chmod(0o755)
    # The system's strip may not know the other architecture. A release build has no symbols anyway.
    if has_symbols(copy) and not (shutil.which("strip") and subprocess.call(["strip", copy]) == 0):
        print(f"warning: {binary} could not be stripped, and is packaged with its symbols", file=sys.stderr)
    return copy


def main() -> None:
    compression = os.environ.get("COMPRESSION", "9")
    if len(sys.argv) != 3 or compression not in list("0123456789"):
        sys.exit("usage: [COMPRESSION=0..9] .ci/package BINARY OUT_DIR")
    binary, out = Path(sys.argv[1]), Path(sys.argv[2]).resolve()
    try:
        platform = platform_of(binary)
    except (OSError, UnfitBinary) as error:
        sys.exit(f"error: cannot package {binary}: {error}")
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        scratch = Path(folder)
        release = Release(stripped_copy(binary, scratch), platform, version, int(compression), scratch, out)
        for made in [pool.submit(make, release) for make in (wheel, npm_package, npm_platform_package, archive)]:
            print(made.result())


if __name__ == "__main__":
    main()
