"""Runs real packages' test suites outside and inside `mendgate gate`, and compares the results test by test.

python3 real_suites.py BINARY [NAME...]

Go packages come from Debian's source packages, which hold their tests.
"""

import re
import shlex
import sys
from pathlib import Path

from harness import DOWNLOADS, project, shell
from registry import release

PYTEST = "PYTHONPATH=src python3 -m pytest -rA -q -o addopts= -p no:cacheprovider"
NPM = f"npm install --prefix {DOWNLOADS}/tape tape@5.9.0 && cp -R {DOWNLOADS}/tape/node_modules ."
GO = "GO111MODULE=off GOPATH=$PWD/share/gocode go test -count=1 -v"
# Registry, name, version, what it exercises, the command that installs, and the suite.
SUITES = [
    ("pypi", "sqlparse", "0.5.1", "subprocesses, temp files", "true", PYTEST),
    (
        "pypi",
        "waitress",
        "3.0.2",
        "loopback and unix servers, multiprocessing",
        "true",
        f"{PYTEST} tests/test_functional.py",
    ),
    ("pypi", "pathspec", "0.12.1", "temp folders, links", "true", PYTEST),
    (
        "crates",
        "tempfile",
        "3.10.1",
        "temp files, unix sockets",
        "cargo fetch",
        "cargo test --no-fail-fast --tests",
    ),
    ("crates", "semver", "1.0.17", "a build script", "cargo fetch", "cargo test --no-fail-fast --tests"),
    ("npm", "minimist", "1.2.8", "plain tests", NPM, "node_modules/.bin/tape test/*.js"),
    ("npm", "shell-quote", "1.8.3", "plain tests", NPM, "node_modules/.bin/tape test/*.js"),
    (
        "debian",
        "golang-github-gorilla-mux-dev",
        "any",
        "HTTP handlers",
        "true",
        f"{GO} github.com/gorilla/mux",
    ),
    (
        "debian",
        "golang-github-gorilla-websocket-dev",
        "any",
        "loopback servers, TLS",
        "true",
        f"{GO} github.com/gorilla/websocket",
    ),
]
RESULT = re.compile(
    r"^(?:(?:PASSED|FAILED|ERROR|XFAIL|XPASS) \S+|test .* \.\.\. \w+"
    r"|(?:not )?ok \d+|\s*--- (?:PASS|FAIL|SKIP): \S+)",
    re.M,
)


def results(folder: Path, command: str) -> list[str]:
    return sorted(RESULT.findall(shell(folder, f"{command} 2>&1 </dev/null", check=False)))


def main(binary: str, *names: str) -> None:
    print("| Package | Exercises | Results | Differences |\n|---|---|---|---|")
    for registry, name, version, exercises, install, suite in SUITES:
        if names and name not in names:
            continue
        with project(release(registry, name, version, DOWNLOADS)) as folder:
            shell(folder, install)
            inside = results(folder, shlex.join([str(Path(binary).resolve()), "gate", "--", suite]))
            outside = results(folder, suite)
        differences = sorted(set(inside) ^ set(outside)) or ("none" if inside == outside != [] else "counts")
        print(f"| {name} {version} | {exercises} | {len(outside)} | {differences} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
