"""One process of the program: its lines, the end of what it said on standard error, and how it is stopped.

Threads do the waiting, so that plain and asyncio callers share this code, and no line is too long for a reader.
"""

import atexit
import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping
from typing import IO, Any

Message = dict[str, Any]

SCHEMA = 1
STDERR_BYTES = 4096
# Until its first line the program may not listen for signals yet, and would end with no result.
STARTING_SECONDS = 5
# Each signal, and how long the program then has to end. Any signal cancels a run, but a second SIGINT or SIGTERM
# ends it with no result. Ctrl-C reaches the program too, so the one that asks politely is neither of those.
STOPPING = ((signal.SIGVTALRM, 10), (signal.SIGINT, 0), (signal.SIGTERM, 30), (signal.SIGKILL, None))


class ProcessError(Exception):
    """The program ended with no result that this client can read."""

    def __init__(self, problem: str, returncode: int, stderr: str) -> None:
        super().__init__(problem, returncode, stderr)
        self.returncode = returncode
        """As in `subprocess`: a signal's number is negative."""
        self.stderr = stderr
        """The end of its standard error."""

    def __str__(self) -> str:
        how = f"signal {-self.returncode}" if self.returncode < 0 else f"exit code {self.returncode}"
        return f"mendgate {self.args[0]} ({how})\n{self.stderr}".rstrip()


class Process:
    def __init__(self, words: list[str], env: Mapping[str, str] | None, takes_calls: bool) -> None:
        self._child = subprocess.Popen(
            words,
            env=env,
            stdin=subprocess.PIPE if takes_calls else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._is_one_object = "--events" not in words[: words.index("--")]
        self._stderr = b""
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._has_spoken = threading.Event()
        self._should_stop = threading.Event()
        self._has_ended = threading.Event()
        self._has_reported = threading.Event()

    def listen(self, hear: Callable[[Message], None], end: Callable[[Message | Exception], None]) -> None:
        """Calls `hear` with each line but the result, and `end` once the process has gone, on another thread."""
        _running[self] = os.getpid()
        spawn(self._stop_when_asked)
        spawn(lambda: self._report(hear, end))
        if (stdin := self._child.stdin) is not None:
            spawn(lambda: self._write(stdin))

    def send(self, message: Message) -> None:
        self._outbox.put(json.dumps(message, allow_nan=False).encode() + b"\n")

    def stop(self) -> None:
        self._should_stop.set()

    def wait(self) -> None:
        self._has_reported.wait()

    def _report(self, hear: Callable[[Message], None], end: Callable[[Message | Exception], None]) -> None:
        try:
            end(self._read_to_the_end(hear))
        finally:
            # Only now may Python exit. It stops this thread, then closes any unfinished loop, which waits for `end`.
            del _running[self]
            self._has_reported.set()

    def _read_to_the_end(self, hear: Callable[[Message], None]) -> Message | Exception:
        draining = spawn(self._drain_stderr)
        outcome: Message | str | Exception
        try:
            outcome = self._read(hear)
        except Exception as error:  # The caller waits for an end, whatever went wrong.
            outcome = error
        if not isinstance(outcome, dict):
            self.stop()
        self._has_spoken.set()
        returncode = self._child.wait()
        self._has_ended.set()
        self._should_stop.set()
        self._outbox.put(None)
        # Something that the program started may have the pipe open still.
        draining.join(2)
        if isinstance(outcome, str):
            return ProcessError(outcome, returncode, self._stderr.decode(errors="replace"))
        return outcome

    def _read(self, hear: Callable[[Message], None]) -> Message | str:
        """The result, or why there is none."""
        assert self._child.stdout is not None
        with self._child.stdout as stdout:
            for line in [stdout.read()] if self._is_one_object else stdout:
                self._has_spoken.set()
                if not line.endswith(b"\n"):
                    break
                try:
                    message: Message = json.loads(line)
                    schema = message["schema"]
                except (ValueError, TypeError, KeyError):
                    return f"printed a line that is not an event: {line[:200]!r}"
                if schema != SCHEMA:
                    return f"speaks version {schema} of the events, and this client version {SCHEMA}"
                if self._is_one_object or message.get("event") == "result":
                    message.pop("event", None)
                    return message
                hear(message)
        # Its output closes just before it ends, and a signal now would hide how it did.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(2)
        return "ended with no result"

    def _drain_stderr(self) -> None:
        assert self._child.stderr is not None
        with self._child.stderr as stderr:
            while chunk := os.read(stderr.fileno(), 1 << 16):
                self._stderr = (self._stderr + chunk)[-STDERR_BYTES:]

    def _write(self, stdin: IO[bytes]) -> None:
        # A program that has gone is reported by the reader.
        with contextlib.suppress(BrokenPipeError), stdin:
            while (line := self._outbox.get()) is not None:
                stdin.write(line)
                stdin.flush()

    def _stop_when_asked(self) -> None:
        self._should_stop.wait()
        self._has_spoken.wait(STARTING_SECONDS)
        for number, seconds in STOPPING:
            self._child.send_signal(number)
            if self._has_ended.wait(seconds):
                return


def spawn(work: Callable[[], object]) -> threading.Thread:
    """A daemon thread, so that one that hangs does not keep Python from ending."""
    thread = threading.Thread(target=work, name="mendgate", daemon=True)
    thread.start()
    return thread


# Each with the id of the process that started it, since a fork has this table and none of the threads.
_running: dict[Process, int] = {}


@atexit.register
def _stop_all() -> None:
    ours = [process for process, owner in _running.copy().items() if owner == os.getpid()]
    for process in ours:
        process.stop()
    for process in ours:
        process.wait()
