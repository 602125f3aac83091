"""A command at work, for plain and asyncio callers alike."""

import asyncio
import contextlib
import threading
import warnings
from collections import deque
from collections.abc import AsyncIterator, Callable, Generator, Iterator, Mapping
from typing import Any, cast

from ._process import Message, Process
from ._repairer import Repairer, Repairs
from ._types import Event, Result


class Run:
    """One command, from a method of `Client`. It starts when it is first entered, iterated or waited for.

    `for` and `async for` give its events, and `result()` and `await` its result. Leaving a `with` block or a loop
    early cancels it, as does Ctrl-C or a cancelled task.
    """

    def __init__(self, words: list[str], env: Mapping[str, str] | None, repairer: Repairer | None) -> None:
        self._words, self._env, self._repairer = words, env, repairer
        self._is_used = False
        self._is_cancelled = False
        self._process: Process | None = None
        self._repairs: Repairs | None = None
        self._id: str | None = None
        self._events: deque[Event] = deque()
        self._is_iterated = False
        # Events can be large, so they are dropped for a caller who waits only for the result.
        self._keeps_events = True
        self._outcome: Message | Exception | None = None
        self._starting = threading.Lock()
        self._watchers: set[Callable[[], object]] = set()

    @property
    def id(self) -> str | None:
        """The run's id, once the program has told it. `Client.resume` takes it."""
        return self._id

    def cancel(self) -> None:
        """Asks the run to end, from any thread. Its result then has the status `error`, and can be resumed."""
        self._is_cancelled = True
        if self._process is not None:
            self._process.stop()

    def result(self) -> Result:
        """Waits for the result, whatever its verdict. Raises `ProcessError` if there is none."""
        self._keeps_events = self._is_iterated
        with self:
            self._wait(self._has_ended)
        return self._told()

    def __await__(self) -> Generator[Any, None, Result]:
        return self._result_async().__await__()

    def __iter__(self) -> Iterator[Event]:
        self._keeps_events = self._is_iterated = True
        with self:
            self._wait(self._has_news)
            while self._events:
                yield self._events.popleft()
                self._wait(self._has_news)
        self._told()

    async def __aiter__(self) -> AsyncIterator[Event]:
        self._keeps_events = self._is_iterated = True
        async with self:
            await self._wait_async(self._has_news)
            while self._events:
                yield self._events.popleft()
                await self._wait_async(self._has_news)
        self._told()

    def __enter__(self) -> "Run":
        self._start(None)
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()
        self._wait(self._has_ended)

    async def __aenter__(self) -> "Run":
        self._start(asyncio.get_running_loop())
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.cancel()
        await self._wait_async(self._has_ended)

    def __del__(self) -> None:
        if not self._is_used and not self._is_cancelled:
            message = f"`mendgate {self._words[3]}` never ran: call result() on it, await it or iterate over it"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    async def _result_async(self) -> Result:
        self._keeps_events = self._is_iterated
        async with self:
            await self._wait_async(self._has_ended)
        return self._told()

    def _start(self, loop: asyncio.AbstractEventLoop | None) -> None:
        with self._starting:
            self._is_used = True
            if self._process is not None:
                return
            process = Process(self._words, self._env, takes_calls=self._repairer is not None)
            if self._repairer is not None:
                self._repairs = Repairs(self._repairer, process.send, loop)
            process.listen(self._hear, self._end)
            self._process = process
        if self._is_cancelled:
            process.stop()

    def _hear(self, message: Message) -> None:
        if self._repairs is not None and self._repairs.takes(message):
            return
        self._id = message.get("run_id") or self._id
        if self._keeps_events:
            self._events.append(cast(Event, message))
            self._wake()

    def _end(self, outcome: Message | Exception) -> None:
        if self._repairs is not None:
            self._repairs.end_all()
        if isinstance(outcome, dict):
            self._id = outcome.get("run_id") or self._id
        self._outcome = outcome
        self._wake()

    def _told(self) -> Result:
        if self._repairs is not None and self._repairs.error is not None:
            raise self._repairs.error
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return cast(Result, self._outcome)

    def _has_ended(self) -> bool:
        return self._outcome is not None

    def _has_news(self) -> bool:
        return bool(self._events) or self._has_ended()

    def _wake(self) -> None:
        for watcher in self._watchers.copy():
            # A watcher's loop may have closed.
            with contextlib.suppress(RuntimeError):
                watcher()

    def _wait(self, is_ready: Callable[[], bool]) -> None:
        changed = threading.Event()
        with self._watching(changed.set):
            while not is_ready():
                changed.wait()
                changed.clear()

    async def _wait_async(self, is_ready: Callable[[], bool]) -> None:
        changed, loop = asyncio.Event(), asyncio.get_running_loop()
        with self._watching(lambda: loop.call_soon_threadsafe(changed.set)):
            while not is_ready():
                await changed.wait()
                changed.clear()

    @contextlib.contextmanager
    def _watching(self, watcher: Callable[[], object]) -> Iterator[None]:
        self._watchers.add(watcher)
        try:
            yield
        finally:
            self._watchers.discard(watcher)
