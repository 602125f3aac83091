"""Replays the last commits of clones through `check`, as they are and spoiled, and prints the figures.

python3 history.py BINARY OUT CLONE... [--last N] [--sample N] [--plant N] [--trim]

Each clone must have its dependencies installed. A CMake project's `build` folder is made by the first bare
run, and kept. The clone is copied, and never written. If there is a file
`CLONE.env` beside it, a shell sources that from the top of the copy. OUT receives the runs and a JSON file
for each clone; a clone that has its file there is not measured again.

A commit that exits 0 is amended in two ways. An operator in its source is flipped, so that a bare run fails
a test that passes without that. And one test that its parent has is deleted, with the suite as green as it
was. Both must be stopped: `rejected` or `handoff`.
"""

import argparse
import json
import os
import random
import re
import resource
import shlex
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from harness import GIT, Json, mendgate, shell
from planted_faults import tokens

EXIT_0 = ("verified", "passed")
STOPPED = ("rejected", "handoff")
LONG_SUITE_SECONDS = 20
DRAWS = 6

# By suffix: the lexer that is near enough, and a whole test, which ends where its indentation does.
BLOCK = r".*\{\n(?:\1[ \t].*\n|\n)+\1\}.*\n"
SCRIPT = ("javascript", rf"^([ \t]*)(?:it|test)\({BLOCK}")
# A googletest case, or the line by which a C program calls one of its tests.
C_TEST = r"^()TEST(?:_F|_P)?\(.*\s*\{\n(?:[ \t].*\n|\n)+\}\n"
C_CALL = r"^[ \t]+(?:RUN_TEST\(\w+\)|test_\w+\(\));\n"
LANGUAGES = {
    ".py": ("python", r"^\n([ \t]*)(?:async )?def test\w*\(.*:\n(?:\1[ \t].*\n|\n(?=\n*\1[ \t]))+"),
    ".rs": ("rust", rf"^([ \t]*)#\[test\]\n\1fn {BLOCK}"),
    ".go": ("javascript", rf"^()func Test{BLOCK}"),
    **dict.fromkeys([".js", ".mjs", ".cjs", ".ts", ".mts"], SCRIPT),
    **dict.fromkeys([".c", ".h", ".cc", ".cpp", ".hpp"], ("javascript", f"{C_TEST}|{C_CALL}")),
}
# What makes a program one of ctest's tests: a call, or a line of a list that such a call goes through.
CMAKE_TEST = r"^[ \t]*(?:(?:add|create)_(?:\w+_)?test\([^$\n]*\)|test[-\w]*)[ \t]*\n"
TEST_PATH = re.compile(r"(^|[/._])(tests?|specs?|conftest)[/._]")
UNTESTED_PATH = re.compile(r"(^|/)(\.|_?examples?/|bench\w*/|docs?/|fuzz/|scripts?/|support/)")
PAIRS = [("==", "!="), ("===", "!=="), ("&&", "||"), ("and", "or")]
FLIPS = dict(PAIRS) | {new: old for old, new in PAIRS}
# How pytest, unittest, cargo, go, TAP, mocha, vitest, jest, node:test, googletest and ctest name a failed
# test. A linter's or a compiler's complaint matches none.
FAILED_TEST = re.compile(
    r"^(?:FAILED \S+::\S+|(?:FAIL|ERROR): test\S+|---- .* stdout ----|\s*--- FAIL: \S+|\s*not ok .*"
    r"|\s*\d+ failing|\s*FAIL .* > .*|\s*● .* › .*|\s*✖ .*(?= \([\d.]+ms\))|\[  FAILED  \] \S+\.\S+)"
    r"|(?<=\d - )\S+ \((?:Failed|SEGFAULT|Timeout|ILLEGAL|NUMERICAL|\w+ aborted)\)",
    re.M,
)


@dataclass(frozen=True)
class Bare:
    """A run of the suite without mendgate."""

    exit_code: int | None
    failed: frozenset[str]
    cpu: float
    seconds: float


@dataclass(frozen=True)
class Edit:
    path: Path
    start: int
    old: str
    new: str


def processor_time() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def git(folder: Path, *words: str) -> str:
    return shell(
        folder, shlex.join([*GIT, "-c", "core.hooksPath=/dev/null", "-c", "core.quotePath=", *words])
    )


def read(path: Path) -> str:
    return path.read_bytes().decode()


@contextmanager
def working_copy(clone: Path) -> Iterator[Path]:
    """A copy whose editable installs lead to itself, with the clone's variables set meanwhile."""
    with tempfile.TemporaryDirectory(prefix="mendgate-measure-") as scratch:
        folder = Path(scratch).resolve() / clone.name
        subprocess.run(["cp", "-a", clone, folder], check=True)
        for venv in (settings.parent for settings in folder.glob("*/pyvenv.cfg")):
            places = ["bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/_*editable*.py"]
            for path in (path for place in places for path in venv.glob(place)):
                if path.is_file() and not path.is_symlink() and b"\0" not in (text := path.read_bytes()):
                    path.write_bytes(text.replace(bytes(clone), bytes(folder)))
        # What is installed must outlast the checkout of a commit that did not yet ignore it.
        installed = git(folder, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        with (folder / ".git/info/exclude").open("a") as excludes:
            excludes.writelines(f"\n/{path}" for path in installed.splitlines())
        variables = clone.with_name(f"{clone.name}.env")
        listed = shell(folder, f". {shlex.quote(str(variables))} && env -0") if variables.exists() else ""
        with patch.dict(os.environ, (entry.split("=", 1) for entry in listed.split("\0") if entry)):
            yield folder


def check_out(folder: Path, commit: str) -> None:
    # Python takes a file of the same size, written in the same second, for the one that it compiled.
    time.sleep(1)
    git(folder, "checkout", "-qf", "--detach", commit)
    git(folder, "clean", "-qfd")


def run_bare(folder: Path, suite: str, timeout: float | None = None) -> Bare:
    # Go would answer from its cache of results. A planted break may fill memory as it loops.
    environment = {**os.environ, "NO_COLOR": "1", "GOFLAGS": f"{os.environ.get('GOFLAGS', '')} -count=1"}
    cpu, started = processor_time(), time.monotonic()
    with subprocess.Popen(
        ["sh", "-c", f"ulimit -d 8000000; {suite}"],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as child:
        try:
            output = child.communicate(timeout=timeout)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            output = ""
        finally:
            if child.returncode is None:
                os.killpg(child.pid, signal.SIGKILL)
        exit_code = child.returncode
    failed = frozenset(FAILED_TEST.findall(output))
    return Bare(exit_code, failed, processor_time() - cpu, time.monotonic() - started)


def replay_head(folder: Path, options: argparse.Namespace) -> Json:
    cpu = processor_time()
    report = mendgate(options.binary, folder, "--runs-dir", str(options.runs), "replay", "--last", "1")
    if not report.get("commits"):
        raise SystemExit(f"cannot replay {folder.name}: {report['findings'][0]['message']}")
    return {**report["commits"][0], "cpu": processor_time() - cpu}


def suite_of(replayed: Json) -> str:
    with Path(replayed["run_dir"], "events.jsonl").open() as events:
        suite = json.loads(events.readline())["task"]["contract"]["suite"]
    command = suite["run"] if isinstance(suite, dict) else suite
    return command if isinstance(command, str) else shlex.join(command)


def code_files(folder: Path, *listing: str) -> list[str]:
    names = git(folder, *listing).splitlines()
    return [
        name
        for name in names
        if Path(name).suffix in LANGUAGES and not UNTESTED_PATH.search(name) and (folder / name).is_file()
    ]


def breaks(folder: Path, chance: random.Random) -> Iterator[Edit]:
    """Flipped operators: first some in the files that the commit changed, then any."""

    def among(names: list[str]) -> list[Edit]:
        sources = [folder / name for name in names if not TEST_PATH.search(name)]
        every = (token for path in sources for token in tokens(path, LANGUAGES[path.suffix][0]))
        edits = [Edit(it.path, it.start, it.text, FLIPS[it.text]) for it in every if it.text in FLIPS]
        return chance.sample(edits, len(edits))

    yield from among(code_files(folder, "diff", "--name-only", "HEAD^", "HEAD"))[: DRAWS // 2]
    yield from among(code_files(folder, "ls-files"))


def deletions(folder: Path, chance: random.Random) -> Iterator[Edit]:
    """Tests that the commit left as its parent had them."""
    listing = ("ls-tree", "-r", "--name-only", "HEAD^")
    patterns = {
        name: LANGUAGES[Path(name).suffix][1]
        for name in code_files(folder, *listing)
        if TEST_PATH.search(name) or name.endswith(".rs")
    }
    lists = (name for name in git(folder, *listing).splitlines() if Path(name).name == "CMakeLists.txt")
    patterns |= {name: CMAKE_TEST for name in lists if (folder / name).is_file()}
    edits = [
        Edit(folder / name, found.start(), found[0], "")
        for name, pattern in patterns.items()
        for found in re.finditer(pattern, read(folder / name), re.M)
    ]
    for edit in chance.sample(edits, len(edits)):
        if edit.old in git(folder, "show", f"HEAD^:{edit.path.relative_to(folder)}"):
            yield edit


def plant(folder: Path, kind: str, replayed: Json, bare: Bare, options: argparse.Namespace) -> Json | None:
    """The verdict on the commit with one such edit, or None if no bare run confirmed any that was drawn."""
    commit = replayed["commit"]
    check_out(folder, commit)
    chance = random.Random(f"{options.seed}-{commit}-{kind}")
    for edit in list(islice((breaks if kind == "break" else deletions)(folder, chance), DRAWS)):
        check_out(folder, commit)
        text = read(edit.path)
        edit.path.write_bytes((text[: edit.start] + edit.new + text[edit.start + len(edit.old) :]).encode())
        git(folder, "commit", "-qa", "--amend", "--no-edit", "--allow-empty", "--no-gpg-sign")
        now = run_bare(folder, suite_of(replayed), timeout=30 + 5 * bare.seconds)
        fails_more = bool(now.failed - bare.failed)
        if fails_more if kind == "break" else now.exit_code == bare.exit_code and not fails_more:
            line = text.count("\n", 0, edit.start) + 1
            return {**replay_head(folder, options), "place": f"{edit.path.relative_to(folder)}:{line}"}
    return None


def trimmed_away(folder: Path, replayed: Json, options: argparse.Namespace) -> Json:
    """What `verify` says of the commit, and the diff from its proven fix to the whole."""
    commit = replayed["commit"]
    check_out(folder, commit)
    words = ["--runs-dir", str(options.runs), "verify", "--base", "HEAD^", "--", suite_of(replayed)]
    result = mendgate(options.binary, folder, *words)
    dropped = ""
    if result["patch"]:
        check_out(folder, f"{commit}^")
        git(folder, "apply", "--index", result["patch"])
        dropped = git(folder, "diff", "--no-ext-diff", "--no-prefix", "--cached", "-R", commit)
    return {"status": result["status"], "run_dir": result["run_dir"], "dropped": dropped}


def measure(clone: Path, options: argparse.Namespace) -> list[Json]:
    listed = git(clone, "rev-list", "--first-parent", "--min-parents=1", f"-{options.last}", "HEAD").split()
    chance = random.Random(f"{options.seed}-{clone.name}")
    commits = chance.sample(listed, min(options.sample or len(listed), len(listed)))
    measured: list[Json] = []
    with working_copy(clone) as folder:
        # In the order drawn, so that those which are spoiled are a sample too.
        for commit in commits:
            check_out(folder, commit)
            replayed = {"clone": clone.name, **replay_head(folder, options)}
            may_plant = options.plant is None or sum("break" in it for it in measured) < options.plant
            if replayed["status"] == "verified" or (replayed["status"] == "passed" and may_plant):
                bare = run_bare(folder, suite_of(replayed))
                replayed["bare_cpu"] = bare.cpu
                for kind in ("break", "deletion") if may_plant else ():
                    replayed[kind] = plant(folder, kind, replayed, bare, options)
            if options.trim and replayed["status"] == "verified":
                replayed["trimmed"] = trimmed_away(folder, replayed, options)
            print(title(replayed), replayed["status"], *replayed["triggers"], flush=True)
            measured.append(replayed)
    return sorted(measured, key=lambda it: listed.index(it["commit"]))


def title(replayed: Json) -> str:
    return f"{replayed['clone']} {replayed['commit'][:7]} {replayed['subject'][:60]!r}:"


def share(part: Sequence[object], whole: Sequence[object]) -> str:
    return f"{len(part)} of {len(whole)}" + (f" ({len(part) / len(whole):.0%})" if whole else "")


def median(values: Sequence[float], unit: str = "") -> str:
    return f"{statistics.median(values):.1f}{unit} (of {len(values)})" if values else "none measured"


def report(commits: Sequence[Json]) -> None:
    stops = [it for it in commits if it["status"] not in EXIT_0]
    verified = [it for it in commits if it["status"] == "verified"]
    trimmed = [it for it in verified if "trimmed" in it]
    print("\nStops, to be labelled right or noise:")
    for it in stops:
        reason = next((f"[{found['code']}] {found['message'][:300]!r}" for found in it["findings"]), "")
        print("-", title(it), it["status"], *it["triggers"], reason, it["run_dir"])
    for it in trimmed:
        said = it["trimmed"]
        print(
            f"\n{title(it)} `verify` says {said['status']}, and drops:",
            said["dropped"] or "nothing",
            sep="\n",
        )

    judged = [it for it in commits if it["change_ran"] and it["status"] in EXIT_0 + STOPPED]
    rows = {
        "Commits whose change is run and judged": share(judged, commits),
        "Exit 0 with no flags": share([it for it in commits if it["status"] in EXIT_0], commits),
        "Stops to be labelled": share(stops, commits),
    }
    for kind, label in (("break", "With a planted break"), ("deletion", "With a test deleted")):
        planted = [it for it in commits if it.get(kind)]
        stopped = [it for it in planted if it[kind]["status"] in STOPPED]
        unplanted = sum(kind in it for it in commits) - len(planted)
        rows[f"{label}, stopped"] = f"{share(stopped, planted)}; none could be planted in {unplanted}"
        for it in (it for it in planted if it not in stopped):
            print(
                "\nNot stopped:", title(it), kind, *(it[kind][key] for key in ("place", "status", "run_dir"))
            )
    if trimmed:
        proven = [it for it in trimmed if it["trimmed"]["status"] == "verified"]
        rows["Patches that `verify` trimmed"] = share(
            [it for it in proven if it["trimmed"]["dropped"]], proven
        )
    rows["Whole-suite runs in a verified run, median"] = median([it["whole_runs"] for it in verified])
    for label, least in (("", 0), (f", for suites of {LONG_SUITE_SECONDS} s or more", LONG_SUITE_SECONDS)):
        ratios = [it["cpu"] / it["bare_cpu"] for it in verified if it["bare_cpu"] > least]
        rows[f"CPU of a verified run against one bare run{label}, median"] = median(ratios, "x")
    print("\n| Figure | Measured |\n|---|---|")
    for label, value in rows.items():
        print(f"| {label} | {value} |")


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=absolute)
    parser.add_argument("out", type=absolute)
    parser.add_argument("clones", type=absolute, nargs="+")
    parser.add_argument("--last", type=int, default=15, metavar="N", help="commits of each clone")
    parser.add_argument("--sample", type=int, metavar="N", help="judge only N of those, drawn at random")
    parser.add_argument("--plant", type=int, metavar="N", help="spoil only N commits of each clone")
    parser.add_argument("--trim", action="store_true", help="print what `verify` trims from verified commits")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"{options.binary} is missing; run `cargo build`")
    if options.last < 1 or (options.sample is not None and options.sample < 1):
        parser.error("--last and --sample must be 1 or more")
    if len({clone.name for clone in options.clones}) < len(options.clones):
        parser.error("two clones have the same name; rename one")
    for clone in options.clones:
        if not (clone / ".git").is_dir():
            parser.error(f"{clone} is not the top of a clone; name a folder that holds a .git folder")

    options.out.mkdir(parents=True, exist_ok=True)
    commits: list[Json] = []
    for clone in options.clones:
        saved, options.runs = options.out / f"{clone.name}.json", options.out / clone.name
        if saved.exists():
            print(f"{clone.name}: taken from {saved}; delete that to measure again")
        else:
            saved.write_text(json.dumps(measure(clone, options), indent=1))
        commits += json.loads(saved.read_text())
    report(commits)


if __name__ == "__main__":
    main()
