"""Compares what is read from real JUnit and TAP files with their true counts.

usage: junit_counts.py WATCH FOLDER

WATCH is the built example `watch` of mendgate-results. FOLDER holds the files, and an `index.tsv` with the
columns `file`, `passed`, `failed` and `skipped`.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path

OUTCOMES = ("passed", "failed", "skipped")


def miss(watch: str, folder: Path, row: dict[str, str]) -> str | None:
    read = subprocess.run([watch, "--log", folder / row["file"]], capture_output=True, text=True, check=False)
    if read.returncode != 0:
        return read.stderr.strip()
    counts = json.loads(read.stdout)["counts"]
    expected = {outcome: int(row[outcome]) for outcome in OUTCOMES}
    return None if counts == expected else f"read {counts}, expected {expected}"


def main() -> None:
    watch, folder = sys.argv[1], Path(sys.argv[2])
    rows = list(csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t"))
    misses = {row["file"]: why for row in rows if (why := miss(watch, folder, row))}
    for file, why in misses.items():
        print(f"{file}: {why}")
    print(f"{len(rows) - len(misses)} of {len(rows)} files give their counts")
    sys.exit(bool(misses))


if __name__ == "__main__":
    main()
