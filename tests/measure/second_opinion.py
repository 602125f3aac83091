#!/usr/bin/env python3
"""Measures `verify --rival` on one-token faults planted in real packages.

The fix is the package's own code. Its rivals are:

  rewrite   the same code, rewritten by a tool with no change of behaviour; a disagreement is a false alarm
  search    each other edit that `fix --candidates 3` proves
  unseen    the same code with one more fault, within 15 lines, that no test notices

Some edits of the last two kinds change no behaviour, so each is printed for a reader to judge.
"""

from __future__ import annotations

import argparse
import ast
import json
import random
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import commit, mendgate, shell
from planted_faults import (
    KINDS,
    Package,
    Token,
    compiles,
    exit_code,
    installed,
    plant,
    replacements,
    tokens,
    unpack,
)

PYTEST = "python3 -m pytest -q -o addopts="
TAPE = "node_modules/.bin/tape test/*.js"
TERSER = "terser@5.51.4"
SETS = {
    # The comparison's rules were corrected on these.
    "tuned": [
        Package("python", "roman", "4.2", "src/roman.py", "cd src && python3 -m unittest tests"),
        Package("javascript", "minimist", "1.2.8", "index.js", TAPE),
        Package("python", "schedule", "1.2.2", "schedule/*.py", "python3 -m unittest test_schedule"),
        Package("javascript", "deep-is", "0.1.4", "index.js", TAPE),
    ],
    "unseen": [
        Package("python", "inflection", "0.5.1", "inflection/*.py", PYTEST),
        Package("javascript", "shell-quote", "1.8.3", "[pq]*.js", TAPE),
        Package("python", "parse", "1.20.2", "parse.py", f"{PYTEST} tests"),
        Package("javascript", "path-browserify", "1.0.1", "index.js", TAPE),
        Package("python", "semantic_version", "2.10.0", "semantic_version/base.py", f"{PYTEST} tests"),
        Package("javascript", "fast-json-stable-stringify", "2.1.0", "index.js", TAPE),
        Package("python", "titlecase", "2.4.1", "titlecase/__init__.py", f"{PYTEST} titlecase/tests.py"),
        Package("javascript", "balanced-match", "0.2.0", "index.js", TAPE),
        Package("python", "pathspec", "0.12.1", "pathspec/**/*.py", PYTEST),
    ],
}
# Only the comparison is measured here.
ALLOWED = "api-contract suspected-gaming hidden-failure security auth destructive damaged-code".split()
NEAR_LINES = 15
UNSEEN_DRAWS = 25


class TurnBranches(ast.NodeTransformer):
    """Swaps the branches of each `if`."""

    def visit_If(self, node: ast.If) -> ast.If:
        self.generic_visit(node)
        return ast.If(ast.UnaryOp(ast.Not(), node.test), node.orelse or [ast.Pass()], node.body)


def rewrite(package: Package, path: Path, source: str, cache: Path) -> str:
    if package.language == "python":
        return ast.unparse(TurnBranches().visit(ast.parse(source))) + "\n"
    path.write_bytes(source.encode())
    return shell(
        path.parent, f"'{installed(TERSER, cache)}/.bin/terser' --compress --mangle --beautify -- '{path}'"
    )


def with_unseen_fault(
    package: Package, project: Path, near: Token, source: str, chance: random.Random
) -> str | None:
    near.path.write_bytes(source.encode())
    every = list(tokens(near.path, package.language))
    edits = [
        (token, text)
        for token in every
        if abs(token.line - near.line) <= NEAR_LINES
        # Most misspellings that no test notices are in messages.
        for kind in KINDS[:4]
        for text in replacements(kind, token, every, package.language)
    ]
    for token, text in chance.sample(edits, min(UNSEEN_DRAWS, len(edits))):
        edited = source[: token.start] + text + source[token.start + len(token.text) :]
        near.path.write_bytes(edited.encode())
        if compiles(package, near.path, project) and exit_code(package.test, project) == 0:
            return edited
    return None


def patch_for(project: Path, path: Path, text: str) -> str:
    """The patch that gives `path` this text. The project is left as it was committed."""
    path.write_bytes(text.encode())
    patch = shell(project, "git diff")
    shell(project, "git checkout -q .")
    return patch


def changed_lines(patch: str) -> list[str]:
    return [" ".join(line.split()) for line in re.findall(r"^[-+](?![-+]{2}).*", patch, re.MULTILINE)]


def found_by_search(binary: str, project: Path, package: Package, gate_runs: int) -> Iterator[str]:
    words = ["--candidates", "3", "--max-gate-runs", str(gate_runs), "--allow", "fixes-disagree"]
    result = mendgate(binary, project, "fix", "--yes", *words, "--", package.test)
    for candidate in (result.get("comparison") or {}).get("candidates", []):
        if candidate["patch"]:
            yield Path(result["run_dir"], candidate["patch"]).read_bytes().decode()


def compare(binary: str, project: Path, package: Package, fix: str, rival: str) -> tuple[str, str]:
    """How the comparison ended, and on what."""
    paths = [project.with_suffix(".fix"), project.with_suffix(".rival")]
    for path, patch in zip(paths, (fix, rival), strict=True):
        path.write_text(patch)
    allowed = [word for name in ALLOWED for word in ("--allow", name)]
    words = ["--keep-all", "--repeats", "1", *allowed, "--patch", str(paths[0]), "--rival", str(paths[1])]
    result = mendgate(binary, project, "verify", *words, "--", package.test)
    opinion = result.get("comparison") or {}
    notes = "; ".join(
        f"[{note['code']}] {note['message'][:200]}" for note in result["findings"] if note["code"] in NOTES
    )
    if "fixes-disagree" in result["triggers"]:
        first = opinion["disagreements"][0]
        return (
            "disagree",
            f"{first['input'][:200]!r}: {[answer['answer'][:80] for answer in first['answers']]}",
        )
    if result["status"] != "verified" or "left-out" in notes:
        return "unproven", f"{result['status']} {result['triggers']} {notes}"
    if not opinion["agreed_inputs"]:
        return "not compared", notes
    return "note" if "fixes-may-differ" in notes else "agree", f"{opinion['agreed_inputs']} inputs {notes}"


NOTES = {"fixes-may-differ", "not-compared", "left-out"}


def measure(number: int, options: argparse.Namespace) -> Iterator[tuple[str, str]]:
    packages = SETS[options.set]
    package, chance = packages[number % len(packages)], random.Random(f"{options.seed}-{number}")
    project = options.cache / f"rivals-{options.set}-{options.seed}-{number}"
    released = unpack(package, options.cache, project)
    (project / "loop.yaml").write_text(json.dumps({"suite": package.test, "repairer": {"timeout": 3600}}))
    _, token, new = plant(package, project, chance)
    commit(project)
    place = token.path.relative_to(project)
    print(f"{number:3} {package.name} {place}:{token.line} `{token.text[:30]}` to `{new[:30]}`", flush=True)
    source = (released / place).read_bytes().decode()
    fix = patch_for(project, token.path, source)

    rivals = []
    if "rewrite" in options.rivals:
        rivals.append(
            ("rewrite", patch_for(project, token.path, rewrite(package, token.path, source, options.cache)))
        )
    if "unseen" in options.rivals:
        edited = with_unseen_fault(package, project, token, source, chance)
        rivals += [("unseen", patch_for(project, token.path, edited))] if edited else []
        shell(project, "git checkout -q .")
    if "search" in options.rivals:
        found = found_by_search(options.binary, project, package, options.gate_runs)
        rivals += [("search", patch) for patch in found if changed_lines(patch) != changed_lines(fix)]
    for kind, rival in rivals:
        end, detail = compare(options.binary, project, package, fix, rival)
        print(f"      {kind}: {end}: {detail}", flush=True)
        if kind != "rewrite":
            print(*(f"          {line[:150]}" for line in changed_lines(rival)), sep="\n", flush=True)
        yield kind, end
    if not options.keep:
        shutil.rmtree(project)


def main() -> None:
    kinds, ends = ["rewrite", "search", "unseen"], ["disagree", "note", "agree", "not compared", "unproven"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--set", choices=SETS, default="unseen")
    parser.add_argument("--rivals", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=36)
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="plant only these faults")
    parser.add_argument(
        "--gate-runs", type=int, default=120, help="the budget of each search, proofs included"
    )
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/mendgate-planted-faults")
    parser.add_argument("--keep", action="store_true", help="leave each project and its runs in the cache")
    options = parser.parse_args()
    options.cache = options.cache.resolve()
    counts = Counter(
        end for number in options.only or range(options.faults) for end in measure(number, options)
    )
    print(f"\n| Rival | {' | '.join(ends)} |\n|{'---|' * (len(ends) + 1)}")
    for kind in options.rivals:
        print(f"| {kind} | {' | '.join(str(counts[kind, end]) for end in ends)} |")


if __name__ == "__main__":
    main()
