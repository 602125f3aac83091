"""Counts false alarms on true special cases in real packages.

usage: missing_cases.py BINARY [CASES_A_PACKAGE]

A comparison with a literal, such as `size == 4`, is made false, so that a test fails for want of that case.
The fix that `verify` gets is the package's own code. Each line gives the comparison, the status, the number
of probing runs and the reasons.
"""

import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import commit, gate_runs, mendgate, shell
from planted_faults import Package, compiles, exit_code, unpack
from second_opinion import SETS

# Nothing is made of a case for 0, 1 or 2.
LITERAL = r"""(?:[3-9]\b|[1-9]\d+\b|0x\w+|'[^'\n]+'|"[^"\n]+")"""
COMPARISON = re.compile(rf"(?<![\w.\])])[\w.]+(?:\([\w.]*\)|\[[\w:-]+\])? ===? {LITERAL}")


def judge(binary: str, package: Package, cache: Path, most: int) -> Iterator[str]:
    project = cache / "project"
    unpack(package, cache, project)
    commit(project)
    paths = sorted(project.glob(package.sources))
    places = [(path, found) for path in paths for found in COMPARISON.finditer(path.read_bytes().decode())]
    random.Random(package.name).shuffle(places)
    judged = 0
    for path, found in places[: 4 * most]:
        source, never = found.string, "False" if package.language == "python" else "false"
        path.write_bytes((source[: found.start()] + never + source[found.end() :]).encode())
        if (
            judged < most
            and compiles(package, path, project)
            and exit_code(package.test, project) not in (0, None)
        ):
            commit(project)
            path.write_bytes(source.encode())
            result = mendgate(
                binary, project, "verify", "--repeats=1", "--suite", package.test, "--", package.test
            )
            probes = sum(run["purpose"] == "compare" for run in gate_runs(result))
            reasons = "; ".join(finding["message"] for finding in result["findings"] if finding["blocking"])
            yield f"{package.name}\t{found[0]}\t{result['status']}\t{probes}\t{reasons or '-'}"
            judged += 1
            commit(project)
        shell(project, "git checkout -q .")


def main() -> None:
    binary, most = str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if sys.argv[2:] else 4
    with tempfile.TemporaryDirectory(prefix="mendgate-measure-") as cache:
        for package in SETS["tuned"] + SETS["unseen"]:
            for line in judge(binary, package, Path(cache), most):
                print(line, flush=True)


if __name__ == "__main__":
    main()
