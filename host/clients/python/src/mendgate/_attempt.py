"""What a repairer function is given: one attempt, with the project's files and a way to try its edits."""

import asyncio
import itertools
import posixpath
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypedDict, cast

from ._process import Message
from ._types import GateRun, RepairRequest


class AttemptError(Exception):
    """The program refused a call, or the attempt has ended."""


class Trial(TypedDict):
    """One run of the failing tests on a repairer's edits."""

    passed: bool
    run: GateRun


class Exchange:
    """An attempt's side of the conversation with the program: its calls, and the edits that it has staged."""

    def __init__(self, number: int, request: RepairRequest, send: Callable[[Message], None]) -> None:
        self.request = request
        self.edits: dict[str, str | None] = {}
        self.cost: dict[str, float] = {}
        self.has_ended = False
        self._number = number
        self._send = send
        self._ids = itertools.count(1)
        self._waiting: dict[int, Future[Any]] = {}
        self._lock = threading.Lock()

    def tell(self, call: str, **fields: object) -> None:
        if not self.has_ended:
            self._send({"call": call, "attempt": self._number, **fields})

    def ask(self, call: str, **fields: object) -> Future[Any]:
        answer: Future[Any] = Future()
        # A running future cannot be cancelled, so an answer can always be given to it.
        answer.set_running_or_notify_cancel()
        with self._lock:
            if self.has_ended:
                raise AttemptError("the attempt has ended")
            call_id = next(self._ids)
            self.tell(call, id=call_id, **fields)
            self._waiting[call_id] = answer
        return answer

    def hear_answer(self, message: Message) -> None:
        with self._lock:
            answer = self._waiting.pop(message["id"])
        if "error" in message:
            answer.set_exception(AttemptError(message["error"]))
        else:
            answer.set_result(message["value"])

    def end(self) -> None:
        with self._lock:
            self.has_ended = True
            unanswered, self._waiting = self._waiting, {}
        for answer in unanswered.values():
            answer.set_exception(AttemptError("the attempt has ended"))


class _Staging:
    """The part of an attempt that never waits."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange

    @property
    def request(self) -> RepairRequest:
        """What is asked: the prompt, the failing tests and their output, the scope and the earlier attempts."""
        return self._exchange.request

    @property
    def ended(self) -> bool:
        """Whether the attempt is out of time or the run was cancelled. Nothing counts after that."""
        return self._exchange.has_ended

    def write(self, path: str, text: str) -> None:
        """Gives a file new text in the proposal. Nothing is written to the project."""
        if not isinstance(text, str):
            raise TypeError(f"the text of {path} must be a str, not {type(text).__name__}")
        self._exchange.edits[posixpath.normpath(path)] = text

    def delete(self, path: str) -> None:
        """Deletes a file in the proposal."""
        self._exchange.edits[posixpath.normpath(path)] = None

    def spend(self, *, tokens: int = 0, usd: float | None = None) -> None:
        """Adds to the attempt's cost, which counts against the run's budget."""
        cost = self._exchange.cost
        cost["tokens"] = cost.get("tokens", 0) + tokens
        if usd is not None:
            cost["usd"] = cost.get("usd", 0) + usd

    def _with_edits(self, paths: list[str]) -> list[str]:
        edits = self._exchange.edits
        return sorted(path for path in {*paths, *edits} if edits.get(path, "") is not None)

    def _read(self, path: str) -> Future[str | None]:
        path = posixpath.normpath(path)
        if path not in self._exchange.edits:
            return self._exchange.ask("read", path=path)
        staged: Future[str | None] = Future()
        staged.set_result(self._exchange.edits[path])
        return staged

    def _try(self) -> Future[Trial | None]:
        return cast("Future[Trial | None]", self._exchange.ask("try", files=self._exchange.edits))


class Attempt(_Staging):
    """One attempt of a plain function. It sees the baseline, the checkpoint and its own edits."""

    def files(self) -> list[str]:
        """The path of every file, from the project's root."""
        return self._with_edits(self._exchange.ask("files").result())

    def read(self, path: str) -> str:
        """A file's text. Raises `FileNotFoundError` if there is none."""
        return _found(path, self._read(path).result())

    def try_target(self) -> Trial | None:
        """Runs the failing tests with the edits so far. None if the budget allows no more gate runs."""
        return self._try().result()


class AsyncAttempt(_Staging):
    """One attempt of an `async def` function. Its task is cancelled when the attempt ends."""

    async def files(self) -> list[str]:
        """The path of every file, from the project's root."""
        return self._with_edits(await asyncio.wrap_future(self._exchange.ask("files")))

    async def read(self, path: str) -> str:
        """A file's text. Raises `FileNotFoundError` if there is none."""
        return _found(path, await asyncio.wrap_future(self._read(path)))

    async def try_target(self) -> Trial | None:
        """Runs the failing tests with the edits so far. None if the budget allows no more gate runs."""
        return await asyncio.wrap_future(self._try())


def _found(path: str, text: str | None) -> str:
    if text is None:
        raise FileNotFoundError(f"the attempt has no file {path}")
    return text
