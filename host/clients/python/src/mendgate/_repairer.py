"""Calls a repairer function for each attempt that the program asks for, and hands in what it did."""

import asyncio
import contextlib
import contextvars
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from ._attempt import AsyncAttempt, Attempt, Exchange
from ._process import Message, spawn
from ._types import Reply

Repairer = Callable[[Attempt], Reply | None] | Callable[[AsyncAttempt], Awaitable[Reply | None]]


class Repairs:
    """Serves one process. An async function runs on `loop`, or without one on a loop of its own."""

    def __init__(
        self, function: Repairer, send: Callable[[Message], None], loop: asyncio.AbstractEventLoop | None
    ) -> None:
        self.error: BaseException | None = None
        """The first that the function raised in an attempt that was still open."""
        self._function: Callable[[Any], Any] = function
        self._is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        self._send = send
        self._loop = loop
        self._context = contextvars.copy_context()
        self._open: dict[int, Exchange] = {}
        self._tasks: dict[Exchange, asyncio.Task[Any]] = {}

    def takes(self, message: Message) -> bool:
        """Acts on a line of the repairer's protocol. False for any other."""
        match message.get("event"):
            case "repair":
                exchange = Exchange(message["attempt"], message["request"], self._send)
                self._open[message["attempt"]] = exchange
                self._context.copy().run(self._begin, exchange)
            case "answer":
                self._open[message["attempt"]].hear_answer(message)
            case "repair_ended":
                self._end(self._open.pop(message["attempt"]))
            case _:
                return False
        return True

    def end_all(self) -> None:
        while self._open:
            self._end(self._open.popitem()[1])

    def _begin(self, exchange: Exchange) -> None:
        context = contextvars.copy_context()
        if not self._is_async:
            spawn(lambda: context.run(self._call, exchange))
        elif self._loop is None:
            spawn(lambda: context.run(asyncio.run, self._call_async(exchange)))
        else:
            asyncio.run_coroutine_threadsafe(self._call_async(exchange), self._loop)

    def _end(self, exchange: Exchange) -> None:
        exchange.end()
        if task := self._tasks.get(exchange):
            # Its loop may have closed since.
            with contextlib.suppress(RuntimeError):
                task.get_loop().call_soon_threadsafe(task.cancel)

    def _call(self, exchange: Exchange) -> None:
        try:
            self._propose(exchange, self._function(Attempt(exchange)))
        except BaseException as error:
            self._fail(exchange, error)

    async def _call_async(self, exchange: Exchange) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._tasks[exchange] = task
        try:
            # An attempt that ended before this task was listed had no task to cancel.
            if not exchange.has_ended:
                self._propose(exchange, await self._function(AsyncAttempt(exchange)))
        except BaseException as error:
            self._fail(exchange, error)
            # These are for the loop: to end the task, or itself.
            if not isinstance(error, Exception):
                raise
        finally:
            del self._tasks[exchange]

    def _propose(self, exchange: Exchange, reply: object) -> None:
        if inspect.iscoroutine(reply):
            reply.close()
            raise TypeError("the repairer returned a coroutine; pass an `async def` function or a partial of one")
        if not isinstance(reply, dict | None):
            raise TypeError(f"a repairer returns a dict or None, not {type(reply).__name__}")
        exchange.tell("propose", files=exchange.edits, reply=reply or {}, cost=exchange.cost)

    def _fail(self, exchange: Exchange, error: BaseException) -> None:
        if exchange.has_ended:
            return
        if self.error is None:
            self.error = error
        exchange.tell("fail", message=f"{type(error).__name__}: {error}")
