"""Follows each guide from top to bottom in an empty folder, as a reader would.

    tests/guides/run BINARY [GUIDE...]

A GUIDE is a path, or a name in docs/guides such as `embed`; by default, all of them. `mendgate-fleet` is
taken from beside BINARY. Source .ci/path.sh first. With `--verbose`, what each command prints is shown.

Every fenced block of a guide must be one of these, so that none goes unchecked by mistake:

- A file. The paragraph before it says "Save this as `cart.py`:", or has other words between "save" and
  "as". The path starts at the shell's folder, or at `~/`.
- Commands, in a block of `sh`. One bash runs them all, so `cd` and variables last. Each must exit 0, unless
  it ends in a comment such as `# exits 3`. What is started with `&` is stopped when the guide ends.
- Output, in a block of `text` or `diff`. The last block of commands must have printed each of its lines, in
  that order. Lines may be left out, and `...` stands for any part of one. Spacing, times, dates, digests,
  the number of gate runs and the sandbox's level may differ.
- A block after `<!-- not run: REASON -->`, such as one that needs a paid agent. Keep these rare. If it is
  `sh`, the program must still accept the flags of each `mendgate` command in it.
- A block after `<!-- from: PATH -->`, which must be a run of lines of that file of the repository.

The reader has a new HOME, a name in git and no keys. `mendgate` is on PATH, unless the guide installs it
with pip or npm. Those two reach no registry: they get what `.ci/package` makes of BINARY, and what is
in .tools.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import output
import packages
import reader
from guide import Commands, Excerpt, Failure, NotRun, Output, Save, Step, read_guide
from markdown_blocks import ROOT

GUIDES = ROOT / "docs/guides"


def follow(guide: Path, binary: Path, verbose: bool) -> None:
    steps = read_guide(guide.read_text())
    commands = [command.text for step in steps if isinstance(step, Commands) for command in step.commands]
    if not commands:
        raise Failure(1, "the guide has no command to run")
    # A server that cannot start says why only in its log, and the guide would wait for it in vain.
    if any("mendgate-fleet dev" in command for command in commands):
        if not binary.with_name("mendgate-fleet").is_file():
            raise Failure(1, f"there is no mendgate-fleet beside {binary}; build it first")
        if not shutil.which("temporal"):
            raise Failure(1, "temporal is not on PATH; run `.ci/install temporal`, and source .ci/path.sh")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="guide-"))).resolve()
        installs = any(packages.installs_mendgate(command) for command in commands)
        built = packages.build(binary) if installs else None
        environment = reader.environment(scratch, binary, installed=not installs)
        environment |= stack.enter_context(packages.offline(scratch, built))
        shell = stack.enter_context(reader.Shell(scratch, environment))
        printed = ""
        for step in steps:
            printed = take(step, shell, binary, printed, verbose)


def take(step: Step, shell: reader.Shell, binary: Path, printed: str, verbose: bool) -> str:
    """Takes one step, and returns what the last block of commands has printed."""
    match step:
        case Save():
            shell.save(step.line, step.path, step.text)
        case Commands():
            printed = ""
            for command in step.commands:
                code, said = shell.run(command.line, command.text)
                if verbose:
                    print(f"$ {command.text}\n{said}", end="", flush=True)
                if code != command.exit_code:
                    problem = f"`{command.text}` exited {code}, and the guide implies {command.exit_code}"
                    raise Failure(command.line, f"{problem}\n{said}")
                printed += said
        case Output():
            if (missing := output.first_missing(step.text, printed)) is not None:
                raise Failure(step.line, f"this line was not printed, or not here:\n{missing}\n\n{printed}")
        case NotRun():
            for command in step.commands:
                check_flags(command.line, command.text, binary)
        case Excerpt():
            source = ROOT / step.path
            if not source.is_file() or not output.is_excerpt(step.text, source.read_text()):
                raise Failure(step.line, f"{step.path} does not have these lines")
    return printed


def check_flags(line: int, command: str, binary: Path) -> None:
    programs = {"mendgate": binary, "mendgate-fleet": binary.with_name("mendgate-fleet")}
    words = shlex.split(command.replace("\\\n", " "), comments=True)
    ends = {"--", "&&", "||", "|", "&", ";", ">", "<"}
    for start, word in enumerate(words):
        if word not in programs or (start > 0 and words[start - 1] == "install"):
            continue
        end = next((at for at in range(start, len(words)) if words[at] in ends), len(words))
        # The program reads its arguments in order, so it refuses a wrong one before it comes to `--help`.
        asked = subprocess.run(
            [programs[word], *words[start + 1 : end], "--help"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if asked.returncode != 0:
            raise Failure(line, f"the program refuses `{command}`\n{asked.stdout}{asked.stderr}")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tests/guides/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path)
    parser.add_argument("guides", nargs="*")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    guides = [
        Path(name) if "/" in name else (GUIDES / name).with_suffix(".md") for name in arguments.guides
    ] or sorted(GUIDES.glob("*.md"))
    if not guides:
        parser.error(f"there is no guide in {GUIDES}")
    for path in [arguments.binary, *guides]:
        if not path.is_file():
            parser.error(f"{path} is not a file")

    failed = False
    for guide in guides:
        began = time.monotonic()
        try:
            follow(guide, arguments.binary.resolve(), arguments.verbose)
            print(f"ok {guide.name} ({time.monotonic() - began:.0f} s)", flush=True)
        except Failure as failure:
            print(f"FAILED {guide}:{failure.line}: {failure.problem}", flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
