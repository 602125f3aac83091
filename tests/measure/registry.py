"""Downloads and unpacks one release from its registry, through the package manager's own settings.

python3 registry.py pypi|crates|npm|debian NAME VERSION FOLDER    prints where it is
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path


def run(words: list[str], folder: Path) -> None:
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"`{' '.join(words)}` failed:\n{done.stdout}{done.stderr}")


def download(registry: str, name: str, version: str, scratch: Path) -> Path:
    if registry == "pypi":
        run(
            [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", name, f"{name}=={version}"],
            scratch,
        )
    elif registry == "npm":
        run(["npm", "pack", "--ignore-scripts", f"{name}@{version}"], scratch)
    elif registry == "debian":
        run(["apt-get", "download", name], scratch)
        run(["sh", "-c", "dpkg-deb --fsys-tarfile *.deb > files.tar && rm *.deb"], scratch)
    else:
        run(["cargo", "info", f"{name}@{version}"], scratch)
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        return next(home.glob(f"registry/cache/*/{name}-{version}.crate"))
    return next(scratch.iterdir())


def release(registry: str, name: str, version: str, folder: Path) -> Path:
    """The unpacked release, which is kept in `folder`. Debian's is whatever version it has."""
    kept = folder / f"{registry}-{name.replace('/', '-')}-{version}"
    if not kept.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as downloads, tempfile.TemporaryDirectory(dir=folder) as unpacked:
            with tarfile.open(download(registry, name, version, Path(downloads))) as archive:
                archive.extractall(unpacked, filter="data")
            try:
                next(Path(unpacked).iterdir()).rename(kept)
            except OSError:
                if not kept.exists():
                    raise
    return kept


if __name__ == "__main__":
    print(release(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4])))
