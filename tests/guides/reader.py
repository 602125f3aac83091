"""The reader's machine: a new HOME, an empty folder, and one shell that lasts for the guide."""

import os
import select
import shlex
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Self

from guide import Failure

# No measure of speed: it only turns a command that hangs into a failure that names it.
PATIENCE_SECONDS = 900

# Where mendgate and the toolchains keep things. Nothing else is passed on, so no guide can use a key.
INHERITED = ["TMPDIR", "MENDGATE_CACHE_DIR", "MENDGATE_STATE_DIR", "RUSTUP_HOME", "CARGO_HOME"]


def environment(scratch: Path, binary: Path, installed: bool) -> dict[str, str]:
    home, programs = scratch / "home", scratch / "bin"
    home.mkdir()
    programs.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = reader\nemail = reader@example.com\n[init]\ndefaultBranch = main\n"
    )
    if installed:
        (programs / "mendgate").symlink_to(binary)
    # Temporal's usual port may be that of a server which is not the test's, so `dev` is given another.
    port = free_port()
    (programs / "mendgate-fleet").write_text(
        f'#!/bin/sh\n[ "$1" != dev ] || set -- "$@" --port {port} --headless\n'
        f'exec {quote(binary.with_name("mendgate-fleet"))} "$@"\n'
    )
    (programs / "mendgate-fleet").chmod(0o755)
    # .tools has it under another name, so that it does not hide the system's from other tests.
    if openssl := shutil.which("test-openssl"):
        (programs / "openssl").symlink_to(openssl)
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | {
        "HOME": str(home),
        "PATH": f"{programs}:{os.environ['PATH']}",
        "LANG": "C.UTF-8",
        "TEMPORAL_ADDRESS": f"127.0.0.1:{port}",
    }


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


class Shell:
    def __init__(self, scratch: Path, environment: dict[str, str]) -> None:
        self.steps = scratch / "steps"
        self.steps.mkdir()
        (scratch / "work").mkdir()
        self.bash = subprocess.Popen(
            ["bash", "--norc", "-o", "pipefail"],
            cwd=scratch / "work",
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # A server gets the time to stop what it started; then whatever is left of the group is killed.
        with suppress(subprocess.TimeoutExpired):
            self.bash.communicate("kill $(jobs -p) 2>/dev/null; wait\n", timeout=30)
        with suppress(ProcessLookupError):
            os.killpg(self.bash.pid, signal.SIGKILL)
        self.bash.wait()

    def run(self, line: int, command: str) -> tuple[int, str]:
        """Returns the exit code, and standard output and error together, as a terminal shows them."""
        assert self.bash.stdin and self.bash.stdout
        script, log = self.steps / f"{line}.sh", self.steps / f"{line}.log"
        script.write_text(command + "\n")
        self.bash.stdin.write(f". {quote(script)} </dev/null >{quote(log)} 2>&1; echo $?\n")
        self.bash.stdin.flush()
        answered = select.select([self.bash.stdout], [], [], PATIENCE_SECONDS)[0]
        code = self.bash.stdout.readline() if answered else ""
        said = log.read_text(errors="replace")
        if not code:
            raise Failure(line, f"`{command}` {'ended the shell' if answered else 'hangs'}\n{said}")
        return int(code), said

    def save(self, line: int, path: str, text: str) -> None:
        content = self.steps / f"{line}.saved"
        content.write_text(text)
        target = "~/" + quote(path[2:]) if path.startswith("~/") else quote(path)
        code, said = self.run(line, f'mkdir -p "$(dirname {target})" && cat {quote(content)} >{target}')
        if code != 0:
            raise Failure(line, f"{path} cannot be saved\n{said}")


def quote(path: Path | str) -> str:
    return shlex.quote(str(path))
