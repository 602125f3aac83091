"""Puts real bug-fix releases through `verify`, and prints each verdict with its reasons.

python3 false_alarms.py BINARY [NAME...]

The baseline is the release before, the change is the whole release, and the target is its test suite.
Generated metadata and CI configuration are left out, as they would be from a pull request. A handoff is
approved, to see what follows it.
"""

import sys
from pathlib import Path
from typing import NamedTuple

from harness import DOWNLOADS, commit, mendgate, project, shell
from registry import release

LEFT_OUT = (
    "PKG-INFO *.egg-info src/*.egg-info .cargo_vcs_info.json Cargo.toml.orig .github .travis.yml .circleci"
)


class Release(NamedTuple):
    registry: str
    name: str
    before: str
    after: str
    suite: str
    install: str = "true"


PYTEST = "PYTHONPATH=src python3 -m pytest -q"
CARGO = "cargo test --no-fail-fast --lib --tests"
TAPE = "node_modules/.bin/tape test/*.js"
WITH_TAPE = f"npm install --prefix {DOWNLOADS}/tape tape@5.9.0 && cp -R {DOWNLOADS}/tape/node_modules ."
RELEASES = [
    Release("pypi", "sqlparse", "0.4.3", "0.4.4", PYTEST),
    Release("pypi", "sqlparse", "0.5.1", "0.5.2", PYTEST),
    Release("pypi", "pathspec", "0.10.1", "0.10.2", PYTEST),
    Release("pypi", "pathspec", "0.11.0", "0.11.1", PYTEST),
    Release("pypi", "pathspec", "0.11.1", "0.11.2", PYTEST),
    Release("pypi", "parse", "1.20.0", "1.20.1", f"{PYTEST} -o addopts="),
    Release("pypi", "parse", "1.20.1", "1.20.2", f"{PYTEST} -o addopts="),
    Release("pypi", "mistune", "3.1.3", "3.1.4", PYTEST),
    Release("npm", "minimist", "1.2.2", "1.2.3", TAPE, WITH_TAPE),
    Release("npm", "minimist", "1.2.5", "1.2.6", TAPE, WITH_TAPE),
    Release("npm", "shell-quote", "1.7.2", "1.7.3", TAPE, WITH_TAPE),
    Release("npm", "shell-quote", "1.8.0", "1.8.1", TAPE, WITH_TAPE),
    Release("npm", "shell-quote", "1.8.1", "1.8.2", TAPE, WITH_TAPE),
    Release("npm", "shell-quote", "1.8.2", "1.8.3", TAPE, WITH_TAPE),
    Release("crates", "semver", "1.0.2", "1.0.3", CARGO, "cargo fetch"),
    Release("crates", "semver", "1.0.16", "1.0.17", CARGO, "cargo fetch"),
    Release("crates", "shlex", "1.2.0", "1.2.1", CARGO, "cargo fetch"),
    Release("crates", "smallvec", "1.6.0", "1.6.1", "cargo test --lib", "cargo fetch"),
]


def lay_out(folder: Path, package: Release, version: str) -> None:
    source = release(package.registry, package.name, version, DOWNLOADS)
    kept = "! -name .git ! -name node_modules ! -name target ! -name Cargo.lock"
    shell(folder, f"find . -mindepth 1 -maxdepth 1 {kept} -exec rm -rf {{}} +")
    shell(folder, f"tar -C {source} --exclude=./Cargo.lock -c . | tar -xm && rm -rf {LEFT_OUT}")


def judge(binary: str, package: Release) -> list[str]:
    """Each status in turn, and prints what stood in the way."""
    with project({}) as folder:
        lay_out(folder, package, package.before)
        shell(folder, "git init -q && printf 'Cargo.lock\\npackage-lock.json\\n' >> .git/info/exclude")
        shell(folder, "printf 'target/\\nnode_modules/\\n' >> .git/info/exclude")
        commit(folder)
        lay_out(folder, package, package.after)
        shell(folder, package.install)
        results = [mendgate(binary, folder, "verify", "--suite", package.suite, "--", package.suite)]
        while results[-1]["status"] == "handoff" and len(results) < 4:
            results.append(mendgate(binary, folder, "approve"))
    statuses = [" ".join([result["status"], *result["triggers"]]) for result in results]
    print(f"{package.name} {package.after}: {', then '.join(statuses)}", flush=True)
    for finding in (finding for result in results for finding in result["findings"] if finding["blocking"]):
        print(
            f"    {finding['code']} {finding['path']}:{finding.get('line', '')} {finding['message']}",
            flush=True,
        )
    return statuses


def main(binary: str, *names: str) -> None:
    chosen = [package for package in RELEASES if not names or package.name in names]
    ends = [judge(str(Path(binary).resolve()), package) for package in chosen]
    at_once, in_the_end = (sum(statuses[at] == "verified" for statuses in ends) for at in (0, -1))
    print(f"{len(ends)} releases: {at_once} verified at once, {in_the_end - at_once} more after an approval")


if __name__ == "__main__":
    main(*sys.argv[1:])
