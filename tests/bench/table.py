"""The speed table. `tests/bench/run` builds what it needs and calls it."""

import json
import resource
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import DOWNLOADS, Json, commit, gate_runs, mendgate, project, shell, write
from long_suite import FILES, LANGUAGES, TESTS_A_FILE
from registry import release

Row = tuple[str, str, str, str, bool]

MESSAGES = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
BUILT = {
    message["target"]["name"]: message["executable"] for message in MESSAGES if message.get("executable")
}
BINARY = BUILT["mendgate"]
CHECK = {"value": "1\n", "check.sh": 'test "$(cat value)" = 2\n'}
SUITE_SECONDS = 20.0
FIX = ["fix", "--yes", "--repairer", "echo 2 > value", "--", "sh check.sh"]


def seconds_of(words: list[str], folder: Path) -> float:
    started = time.perf_counter()
    code = subprocess.call(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    if code not in (0, 1):
        raise RuntimeError(f"{words} exited {code}")
    return time.perf_counter() - started


def megabytes_of(words: list[str], folder: Path) -> float:
    """The peak resident size of the process or its largest child.

    Linux counts the parent's size as a child's first, so a new interpreter, which is small, starts it.
    """
    start = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2][2])"
    return int(shell(folder, shlex.join([sys.executable, "-S", "-c", start, *words])).split()[-1]) / 1024


def in_turns(rounds: int, *commands: tuple[list[str], Path]) -> list[float]:
    """The median seconds of each command, after a round to warm up."""
    times = [[seconds_of(*command) for command in commands] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def ratio(work: str, ours: float, peer: float, most: float) -> Row:
    def shown(seconds: float) -> str:
        return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"

    return work, shown(ours), shown(peer), f"{ours / peer:.2f}x (target {most}x)", ours <= most * peer


def verified(folder: Path, *words: str) -> Json:
    result = mendgate(BINARY, folder, *words)
    if result["status"] != "verified":
        raise RuntimeError(f"not verified: {result}")
    return result


def bubblewrap(folder: Path) -> list[str]:
    system = "--unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp".split()
    return ["bwrap", *system, "--overlay-src", str(folder), "--tmp-overlay", str(folder), "/bin/true"]


def microseconds(words: list[str], folder: Path) -> list[float]:
    return [float(word) / 1e6 for word in shell(folder, shlex.join(words)).split()]


def launch() -> Iterator[Row]:
    with project(CHECK) as folder:
        ours, peer = microseconds([BUILT["launch"], *bubblewrap(folder)], folder)
        yield ratio("Launch a gate from the library / bubblewrap", ours, peer, 0.7)
        ours, peer = in_turns(
            300, ([BINARY, "gate", "--", "/bin/true"], folder), (bubblewrap(folder), folder)
        )
        yield ratio("`gate -- /bin/true` / bubblewrap", ours, peer, 1.0)


def policy() -> Iterator[Row]:
    ours, peer = microseconds([BUILT["call"]], Path.cwd())
    yield ratio("One policy call / bare wasmtime", ours, peer, 1.25)
    logs = Path("tests/fixtures/logs/logs").resolve()
    log = min(logs.iterdir(), key=lambda path: abs(path.stat().st_size - 4096))
    python = [sys.executable, "-c", "pass"]
    with project({}) as folder:
        ours, peer = in_turns(100, ([BINARY, "classify", str(log)], folder), (python, folder))
    yield ratio("`classify` on a 4 kB log / `python3 -c pass`", ours, peer, 1.0)


def sqlparse() -> Iterator[Row]:
    old, new = (release("pypi", "sqlparse", version, DOWNLOADS) for version in ("0.5.0", "0.5.1"))
    with project(old) as folder:
        shell(folder, f"cp -R {new}/tests . && mkdir ../trees")
        commit(folder)
        target = "python3 -m pytest -q"
        flags = [
            "--yes",
            "--allow=api-contract",
            f"--repairer-read={new}",
            f"--repairer=cp -R {new}/sqlparse .",
        ]
        # An untimed run saves each tree, so that the bare commands can run on the same ones.
        save = f"cp -R . {folder.parent}/trees/$(date +%s%N)"
        saving = ["--write", str(folder.parent / "trees"), "--setup", save]
        digests = [run["tree"] for run in gate_runs(verified(folder, "fix", *flags, *saving, "--", target))]
        switches = [digest for at, digest in enumerate(digests) if at == 0 or digest != digests[at - 1]]
        trees = dict(zip(switches, sorted((folder.parent / "trees").iterdir()), strict=True))

        pairs = []
        for _ in range(3):
            shell(folder, "git clean -qfdx && git checkout -q .")
            started = time.perf_counter()
            result = verified(folder, "fix", *flags, "--", target)
            ours, bare = time.perf_counter() - started, 0.0
            for run in gate_runs(result):
                for source in trees[run["tree"]].rglob("*.py"):
                    copy = folder / source.relative_to(trees[run["tree"]])
                    if copy.read_bytes() != source.read_bytes():
                        copy.write_bytes(source.read_bytes())
                only = [test["id"] for test in run["run"]["tests"] if run["run"]["narrowed"]]
                bare += seconds_of([*target.split(), *only], folder)
            pairs.append((ours, bare))
        ours, bare = (statistics.median(side) for side in zip(*pairs, strict=True))
        yield ratio(f"The sqlparse repair / its {len(gate_runs(result))} gate runs, bare", ours, bare, 1.05)


def cost() -> Iterator[Row]:
    def clocks() -> tuple[float, float]:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime, time.perf_counter()

    def since(start: tuple[float, float]) -> tuple[float, float]:
        processor, wall = clocks()
        return processor - start[0], wall - start[1]

    whole_runs, ratios, walls = [], [], []
    for language in LANGUAGES:
        for kind, (mode, before, after) in language.changes(SUITE_SECONDS).items():
            with project(before | {".gitignore": "__pycache__/\n"}) as folder:
                commit(folder)
                write(folder, after)
                start = clocks()
                shell(folder, language.command)
                bare, _ = since(start)
                start = clocks()
                result = verified(folder, mode, "--jobs=1", "--", language.command)
                ours, one_job = since(start)
                start = clocks()
                verified(folder, mode, "--jobs=2", "--", language.command)
                walls.append((since(start)[1], one_job))
                # By what ran, since a runner may run more than it is asked for.
                sizes = [len(run["run"]["tests"]) for run in gate_runs(result)]
            whole_runs.append(sum(size > FILES * TESTS_A_FILE / 2 for size in sizes))
            ratios.append((ours, bare))
            work = f"Processor time for {kind}, with {whole_runs[-1]} whole runs / `{language.command}`"
            yield ratio(work, ours, bare, 2.5)
    median = statistics.median(whole_runs)
    yield (
        "Whole-suite runs in a verified run, median",
        f"{median:g}",
        "",
        "target 3",
        median <= 3,
    )
    ours, bare = (sum(side) for side in zip(*ratios, strict=True))
    yield ratio("Processor time for all of those / their suites, bare", ours, bare, 2.5)
    two_jobs, one_job = (sum(side) for side in zip(*walls, strict=True))
    yield ratio("Their wall time at `--jobs 2` / at `--jobs 1`", two_jobs, one_job, 1.0)


def large() -> Iterator[Row]:
    filler = {f"data/{number // 100}/{number}.txt": f"{number}\n" * 150 for number in range(100_000)}
    with project(CHECK) as small, project(CHECK | filler) as big:
        commit(small)
        commit(big)
        time.sleep(2)  # Git rereads files that are as new as its index.
        shell(big, "git status && sync")
        verified(big, *FIX)
        few, many, status = in_turns(
            5, ([BINARY, *FIX], small), ([BINARY, *FIX], big), (["git", "status"], big)
        )
    yield ratio("What 100,000 more files add to a repair / `git status`", many - few, status, 4)


def hunks(count: int, needed: list[int]) -> tuple[dict[str, str], str]:
    """A project, and a repairer that edits `count` files of which only `needed` matter."""
    files = {f"part{number}.cfg": f"old{number}\n" for number in range(count)}
    check = "".join(f"grep -q new part{number}.cfg || exit 1\n" for number in needed)
    return files | {"check.sh": check}, "sed -i s/old/new/ part*.cfg"


def trim() -> Iterator[Row]:
    def runs(needed: list[int]) -> int:
        files, repairer = hunks(64, needed)
        with project(files) as folder:
            result = verified(folder, "fix", "--yes", "--repairer", repairer, "--", "sh check.sh")
            assert Path(result["patch"]).read_text().count("+new") == len(needed)
            return sum(run["purpose"] == "trim" for run in gate_runs(result))

    worst = max(runs([number]) for number in range(0, 64, 3))
    yield "Gate runs to trim 64 hunks to 1 / one at a time", str(worst), "64", "target 16", worst <= 16
    most = runs([number for number in range(64) if number % 8])
    yield "The same, with 56 needed", str(most), "64", f"{most / 64:.2f}x (target 1.25x)", most <= 80


def flood() -> Iterator[Row]:
    half = "yes 'a line of progress that says nothing' | head -c 500000000"
    with project({"flood.sh": f"{half}; echo; python3 -c '[][1]'; {half}; exit 1\n"}) as folder:
        peak = megabytes_of([BINARY, "start", "--yes", "--", "sh flood.sh"], folder)
        found = mendgate(BINARY, folder, "show")["class"] == "EDGE_CASE_BREACH"
        mendgate(BINARY, folder, "clean", "--all")
    note = f"error {'found' if found else 'lost'} (target 150 MB)"
    yield "Peak memory for a gate that prints 1 GB", f"{peak:.0f} MB", "", note, found and peak <= 150


def scaling() -> Iterator[Row]:
    def tests(size: int, folder: Path) -> list[str]:
        last = f'sh check.sh || printf "not "; echo "ok - last"; echo 1..{size + 1}; sh check.sh'
        write(folder, CHECK | {"tap.sh": f"seq {size} | sed 's/.*/ok & - test &/'; {last}\n"})
        return [*FIX[:-1], "sh tap.sh"]

    def many_hunks(size: int, folder: Path) -> list[str]:
        files, repairer = hunks(size, [size // 3])
        write(folder, files)
        return ["fix", "--yes", "--repairer", repairer, "--", "sh check.sh"]

    def iterations(size: int, folder: Path) -> list[str]:
        each = '[ -e done$n ] || printf "not "; echo "ok $n - t$n"'
        write(folder, {"tap.sh": f"for n in $(seq 100); do {each}; done; echo 1..100; exit 1\n"})
        return [
            "fix",
            "-y",
            f"--max-iterations={size}",
            "--repairer=touch done$MENDGATE_ITERATION",
            "--",
            "sh tap.sh",
        ]

    def stored_runs(size: int, folder: Path) -> list[str]:
        write(folder, CHECK)
        first = verified(folder, *FIX)["run_dir"]
        shell(folder, f"for n in $(seq {size}); do cp -Rp {first} {first}-copy$n; done")
        return ["runs"]

    jobs = [("tests", tests, 2000), ("hunks", many_hunks, 64), ("iterations", iterations, 9)]
    for name, job, size in [*jobs, ("stored runs", stored_runs, 100)]:
        costs = []
        for scaled in (size, 10 * size):
            with project({}) as folder:
                words = [BINARY, *job(scaled, folder)]
                costs.append((min(seconds_of(words, folder) for _ in range(3)), megabytes_of(words, folder)))
        (seconds, memory), (more_seconds, more_memory) = costs
        growth = f"time {more_seconds / seconds:.1f}x, memory {more_memory / memory:.1f}x (target 10x)"
        ours, usual = (f"{cost[0] * 1000:.0f} ms, {cost[1]:.0f} MB" for cost in reversed(costs))
        holds = more_seconds <= 10 * seconds and more_memory <= 10 * memory
        yield f"{10 * size} {name} / {size}", ours, usual, growth, holds


def main(names: list[str]) -> None:
    groups: list[Callable[[], Iterator[Row]]] = [launch, policy, sqlparse, cost, large, trim, flood, scaling]
    print("| Work / peer | Ours | Peer | Result | |\n|---|---|---|---|---|")
    for group in groups:
        if not names or group.__name__ in names:
            for *cells, holds in group():
                print(f"| {' | '.join(map(str, cells))} | {'met' if holds else '**missed**'} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[2:])
