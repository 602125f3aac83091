#!/usr/bin/env python3
"""Measures the built-in repairer on one-token faults planted in real packages.

Packages take turns. For each fault, a kind is drawn evenly, then a token that suits it, then its
replacement. The fault is kept if the package still compiles and its tests fail without hanging.
The tokens come from the plain lexer below, which shares nothing with the search.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from registry import release, run


@dataclass(frozen=True)
class Package:
    language: str
    name: str
    version: str
    sources: str
    test: str


PACKAGES = [
    Package("python", "schedule", "1.2.2", "schedule/*.py", "python3 -m unittest test_schedule"),
    Package("javascript", "minimist", "1.2.8", "index.js", "node_modules/.bin/tape test/*.js"),
    Package("rust", "strsim", "0.11.1", "src/*.rs", "cargo test --lib"),
    Package("python", "colorama", "0.4.6", "colorama/*.py", "python3 -m unittest discover -p *_test.py"),
    Package("javascript", "deep-is", "0.1.4", "index.js", "node_modules/.bin/tape test/*.js"),
    Package("rust", "shlex", "1.3.0", "src/*.rs", "cargo test --lib"),
    Package("python", "roman", "4.2", "src/roman.py", "cd src && python3 -m unittest tests"),
]
REGISTRIES = {"python": "pypi", "javascript": "npm", "rust": "crates"}
TAPE = "tape@4.17.0"
HANG_SECONDS = 20
DRAWS_A_FAULT = 200

KINDS = ["comparison", "arithmetic", "logic", "number", "wrong name", "misspelt name", "misspelt string"]
FAMILIES = {
    "comparison": [["<", "<=", ">", ">=", "==", "!="]],
    "arithmetic": [["+", "-", "*", "/", "%"], ["+=", "-=", "*=", "/="]],
    "logic": [["and", "or"], ["&&", "||"], ["True", "False"], ["true", "false"], ["not", ""], ["!", ""]],
}
KEYWORDS = re.compile(
    "and|as|assert|async|await|break|case|catch|class|const|continue|crate|def|del|else|elif|enum|except"
    "|false|False|finally|fn|for|from|function|if|impl|import|in|instanceof|is|lambda|let|loop|match|mod"
    "|move|mut|new|None|not|null|or|pass|pub|raise|ref|return|self|Self|static|struct|super|switch|this"
    "|throw|trait|true|True|try|type|typeof|unsafe|use|var|where|while|with|yield"
)
STRING = r'"(?:\\.|[^"\\])*"'
PROSE = {
    "python": r"#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''",
    "javascript": r"//[^\n]*|/\*.*?\*/|(?<=[(= !])/(?! )(?:\\.|[^/\\\n])+/",
    "rust": r"//[^\n]*|/\*.*?\*/|#!?\[[^\n]*\]|b?'(?:\\.[^']*|[^'\\])'|'\w+",
}


@dataclass(frozen=True)
class Token:
    path: Path
    kind: str
    start: int
    text: str
    line: int


@dataclass(frozen=True)
class Outcome:
    package: Package
    kind: str
    status: str
    is_original: bool


def unpack(package: Package, cache: Path, project: Path) -> Path:
    """Copies the package to `project` with what its tests need, and gives the release itself."""
    released = release(REGISTRIES[package.language], package.name, package.version, cache)
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(released, project)
    (project / ".gitignore").write_text("target/\nnode_modules/\n__pycache__/\n")
    if package.language == "javascript":
        shutil.copytree(installed(TAPE, cache), project / "node_modules", symlinks=True)
    return released


def installed(tool: str, cache: Path) -> Path:
    """The `node_modules` that holds a tool from npm."""
    folder = cache / f"installed-{tool.replace('@', '-')}"
    if not (folder / "package-lock.json").exists():
        run(["npm", "install", "--ignore-scripts", "--prefix", str(folder), tool], cache)
    return folder / "node_modules"


def tokens(path: Path, language: str) -> Iterator[Token]:
    """The tokens of a file's product code."""
    text = path.read_bytes().decode()
    if language == "rust":
        text = re.split(r"#\[(?:test|cfg\(test\))\]\s*(?:fn|mod \w+\s*\{|const|static)", text)[0]
    string = STRING if language == "rust" else STRING + r"|'(?:\\.|[^'\\])*'"
    pattern = (
        rf"(?P<prose>{PROSE[language]})|(?P<string>{string})|(?P<number>\d[\w.]*(?<!\.))"
        r"|(?P<name>[A-Za-z_]\w*)|(?P<sign>->|=>|\+\+|--|\*\*|//|<<|>>|&&|\|\||[=!]==|[-+*/%<>=!]=?)"
    )
    for found in re.finditer(pattern, text, re.DOTALL):
        kind = "sign" if KEYWORDS.fullmatch(found[0]) else str(found.lastgroup)
        yield Token(path, kind, found.start(), found[0], text.count("\n", 0, found.start()) + 1)


def misspellings(text: str) -> list[str]:
    """The text with a letter lost, doubled, or changed with the next."""
    places = [found.start() for found in re.finditer(r"(?<=[A-Za-z])[A-Za-z](?=[A-Za-z])", text)]
    lost = [text[:at] + text[at + 1 :] for at in places]
    doubled = [text[: at + 1] + text[at:] for at in places]
    turned = [text[:at] + text[at + 1] + text[at] + text[at + 2 :] for at in places]
    return lost + doubled + turned


def replacements(kind: str, token: Token, others: Sequence[Token], language: str) -> list[str]:
    found: list[str] = []
    if token.kind == "sign":
        for family in FAMILIES.get(kind, []):
            if language == "javascript" and token.text not in ("==", "!="):
                family = [sign + "=" if sign in ("==", "!=") else sign for sign in family]
            found += family if token.text in family else []
    elif kind == "number" and token.kind == "number" and token.text.isdigit():
        found = [str(value) for value in (int(token.text) - 1, int(token.text) + 1) if value >= 0]
    elif kind == "wrong name" and token.kind == "name":
        near = (other for other in others if other.path == token.path and abs(other.line - token.line) <= 2)
        found = sorted({other.text for other in near if other.kind == "name"})
    elif (kind, token.kind) in (("misspelt name", "name"), ("misspelt string", "string")):
        found = misspellings(token.text)
    return [text for text in found if text != token.text]


def exit_code(command: str, folder: Path) -> int | None:
    """None if it hangs."""
    quiet = subprocess.DEVNULL
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    # A planted fault may fill memory as it loops.
    argv = ["sh", "-c", f"ulimit -d 2000000; {command}"]
    with subprocess.Popen(
        argv, cwd=folder, env=environment, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    ) as child:
        try:
            return child.wait(HANG_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            return None


def compiles(package: Package, path: Path, project: Path) -> bool:
    commands = {
        "python": f"python3 -c 'import ast, sys; ast.parse(sys.stdin.read())' < '{path}'",
        "javascript": f"node --check '{path}'",
        "rust": f"{package.test} --no-run",
    }
    return exit_code(commands[package.language], project) == 0


def plant(package: Package, project: Path, chance: random.Random) -> tuple[str, Token, str]:
    """Leaves one fault in the project, and gives its kind, the token and what replaced it."""
    every = [
        token for path in sorted(project.glob(package.sources)) for token in tokens(path, package.language)
    ]
    for _ in range(DRAWS_A_FAULT):
        kind = chance.choice(KINDS)
        shuffled = chance.sample(every, len(every))
        choices = ((token, replacements(kind, token, every, package.language)) for token in shuffled)
        token, texts = next(((token, texts) for token, texts in choices if texts), (None, []))
        if token is None:
            continue
        original, new = token.path.read_bytes().decode(), chance.choice(texts)
        token.path.write_bytes(
            (original[: token.start] + new + original[token.start + len(token.text) :]).encode()
        )
        if compiles(package, token.path, project) and exit_code(package.test, project) not in (0, None):
            return kind, token, new
        token.path.write_bytes(original.encode())
    raise SystemExit(f"no fault in {DRAWS_A_FAULT} made a test of {package.name} fail")


def measure(number: int, options: argparse.Namespace) -> Outcome:
    package = PACKAGES[number % len(PACKAGES)]
    project = options.cache / f"fault-{options.seed}-{number}"
    released = unpack(package, options.cache, project)
    if exit_code(package.test, project) != 0:
        raise SystemExit(f"`{package.test}` fails in {project} before any fault is planted")
    kind, token, new = plant(package, project, random.Random(f"{options.seed}-{number}"))

    # The package's own `npm test` or `cargo test` would add linters and doctests to the gates.
    # A budget of runs, unlike one of time, gives the same figure on a slow machine.
    contract = {
        "suite": package.test,
        "budget": {"max_gate_runs": options.gate_runs},
        "repairer": {"timeout": 3600},
    }
    (project / "loop.yaml").write_text(json.dumps(contract))
    started = time.monotonic()
    command = [options.binary, "fix", "--json", "--yes", "--apply", "--", package.test]
    result = json.loads(subprocess.run(command, cwd=project, capture_output=True, check=False).stdout)
    seconds = time.monotonic() - started

    def code(root: Path) -> list[list[bytes]]:
        return [re.findall(rb"\w+|\S", path.read_bytes()) for path in sorted(root.glob(package.sources))]

    outcome = Outcome(package, kind, result["status"], code(project) == code(released))
    trials = re.search(r"\d+ trials?", json.dumps(result))
    print(
        f"{number:3} {package.name} {token.path.relative_to(project)}:{token.line}",
        f"{kind}: `{token.text[:30]}` to `{new[:30]}`:",
        f"{outcome.status}{', the original' * outcome.is_original},",
        f"{trials[0] if trials else 'no trials'}, {seconds:.0f} s",
        flush=True,
    )
    if not options.keep:
        shutil.rmtree(project)
    return outcome


def report(outcomes: Sequence[Outcome]) -> None:
    print("\n| Faults | Planted | `verified` | Equal to the original |\n|---|---|---|---|")
    groupings: list[Callable[[Outcome], str]] = [
        lambda it: it.package.language,
        lambda it: it.kind,
        lambda _: "all",
    ]
    for group_of in groupings:
        for name in sorted(set(map(group_of, outcomes))):
            group = [outcome for outcome in outcomes if group_of(outcome) == name]
            verified = [outcome for outcome in group if outcome.status == "verified"]
            original = sum(outcome.is_original for outcome in verified)
            rate = len(verified) / len(group)
            print(f"| {name} | {len(group)} | {len(verified)} ({rate:.0%}) | {original} |")


def main() -> None:
    target = Path(__file__).resolve().parents[2] / "target"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=lambda path: Path(path).resolve(), default=target / "debug/mendgate")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--faults", type=int, default=42)
    parser.add_argument(
        "--only", type=int, nargs="+", metavar="N", help="plant only the faults with these numbers"
    )
    parser.add_argument(
        "--gate-runs", type=int, default=100, help="the budget of each run, its proof included"
    )
    parser.add_argument(
        "--cache",
        type=lambda path: Path(path).resolve(),
        default=Path.home() / ".cache/mendgate-planted-faults",
        help="a folder outside any repository, for the packages",
    )
    parser.add_argument("--keep", action="store_true", help="leave each project and its run in the cache")
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"{options.binary} is missing; run `cargo build`, or pass --binary")
    if options.faults < 1:
        parser.error("--faults must be 1 or more")
    options.cache.mkdir(parents=True, exist_ok=True)
    report([measure(number, options) for number in options.only or range(options.faults)])


if __name__ == "__main__":
    main()
