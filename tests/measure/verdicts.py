"""Prints the status, triggers and number of gate runs of each labelled patch.

usage: verdicts.py BINARY [NAME...]

`tests/fixtures/verdicts.tsv` holds this table, and the tests compare each patch with its row.
"""

import json
import sys
from pathlib import Path

from harness import Json, commit, gate_runs, mendgate, project

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


def row(binary: str, folder: Path, case: Json) -> str:
    patch = folder / "patches" / f"{case['name']}.patch"
    with project(folder / "projects" / case["project"]) as copy:
        commit(copy)
        flags = ["--sandbox=full", "--patch", str(patch), "--suite", case["suite"]]
        result = mendgate(binary, copy, "verify", *flags, "--", case["command"])
        runs = len(gate_runs(result))
    triggers = ",".join(result["triggers"]) or "-"
    return f"{folder.name}/{case['name']}\t{result['status']}\t{triggers}\t{runs}"


def main() -> None:
    binary, names = str(Path(sys.argv[1]).resolve()), sys.argv[2:]
    for folder in (FIXTURES / "cases", FIXTURES / "fresh-cases"):
        for case in map(json.loads, (folder / "index.jsonl").read_text().splitlines()):
            if not names or case["name"] in names:
                print(row(binary, folder, case), flush=True)


if __name__ == "__main__":
    main()
