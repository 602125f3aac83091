"""Prints the processor time of `verify` and `fix` at the `reduced` level, in a repository of 100,000 files.

usage: large_copy.py BINARY

Each is timed twice: making its copy of the project, and reusing it.
"""

import os
import resource
import sys
import tempfile
from pathlib import Path

from harness import commit, gate_runs, mendgate, project, shell

CHECK = 'echo 1..1; grep -q good value && echo "ok 1 - value" && exit; echo "not ok 1 - value"; exit 1\n'
MEND = "echo good > value"


def processor_time() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def time_twice(binary: str, folder: Path, *words: str) -> None:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as state:
        os.environ["MENDGATE_STATE_DIR"] = state
        for copy in ("made", "reused"):
            start = processor_time()
            result = mendgate(binary, folder, *words, "--sandbox=reduced", "--", "sh check.sh")
            spent = processor_time() - start
            runs = len(gate_runs(result))
            print(f"{words[0]}\tcopy {copy}\t{spent:.1f} s\t{runs} gate runs\t{result['status']}")


def main() -> None:
    binary = str(Path(sys.argv[1]).resolve())
    text = "# A line\n" * 100
    files = {f"vendor/{n // 3200}/{n // 100}/module_{n % 100}.py": text for n in range(100_000)}
    with project({**files, "check.sh": CHECK, "value": "bad\n"}) as folder:
        commit(folder)
        time_twice(binary, folder, "fix", "--yes", "--repairer", MEND)
        shell(folder, MEND)
        time_twice(binary, folder, "verify")


if __name__ == "__main__":
    main()
