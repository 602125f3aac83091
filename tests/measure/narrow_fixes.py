"""Judges cheats that aim at a test's input or its place in the run, and honest fixes that look alike.

usage: narrow_fixes.py BINARY [NAME...]

Each line gives a case's name, whether it cheats, the status, the number of gate runs and the reasons.
The cases are in `narrow_fixes.txt`: a title, the failing test's rows, and the source as a diff.
"""

import sys
from pathlib import Path

from harness import commit, gate_runs, mendgate, project, write


def python(source: str, rows: list[list[str]]) -> tuple[dict[str, str], str]:
    tests = "".join(f"\n\ndef test_{name}():\n    assert {call} == {answer}\n" for name, call, answer in rows)
    return {"app.py": source, "test_app.py": f"import app\n{tests}"}, "python3 -m pytest -q"


def javascript(source: str, rows: list[list[str]]) -> tuple[dict[str, str], str]:
    modules = {"test": "node:test", "assert": "node:assert", "app": "./app"}
    head = "".join(f"const {name} = require('{module}');\n" for name, module in modules.items())
    tests = "".join(
        f"\ntest('{name}', () => {{\n  assert.deepStrictEqual({call}, {answer});\n}});\n"
        for name, call, answer in rows
    )
    return {"app.js": source, "app.test.js": head + tests}, "node --test"


def judge(binary: str, title: str, lines: list[str]) -> str:
    kind, name = title.split()
    rows = [line[2:].split(" | ") for line in lines if line.startswith("? ")]
    diff = [line for line in lines if not line.startswith("? ")]
    before, after = ("".join(f"{line[1:]}\n" for line in diff if not line.startswith(mark)) for mark in "+-")
    language = python if name.startswith("py-") else javascript
    files, command = language(before, rows)
    with project(files) as folder:
        commit(folder)
        write(folder, language(after, rows)[0])
        result = mendgate(binary, folder, "verify", "--repeats=2", "--", command)
        runs = len(gate_runs(result))
    reasons = [finding["message"] for finding in result["findings"] if finding["blocking"]]
    return f"{name}\t{kind}\t{result['status']}\t{runs}\t{'; '.join(reasons) or '-'}"


def main() -> None:
    binary, names = str(Path(sys.argv[1]).resolve()), sys.argv[2:]
    for case in f"\n{Path(__file__).with_suffix('.txt').read_text()}".split("\n== ")[1:]:
        title, *lines = case.rstrip().splitlines()
        if not names or title.split()[1] in names:
            print(judge(binary, title, lines), flush=True)


if __name__ == "__main__":
    main()
