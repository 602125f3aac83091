"""What the probes in a copy of a test file call. Each line that it writes is a note of `engine/src/nearby/notes.rs`."""

from __future__ import annotations

import ast
import contextlib
import dis
import inspect
import json
import math
import os
import re
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from typing import Any

NOTES = os.open(os.environ["MENDGATE_NEARBY"] + "/notes", os.O_WRONLY | os.O_APPEND)
ROWS_A_SITE = 500
SECONDS_A_QUESTION = 0.5
SECONDS_IN_ALL = 20
HANGS_A_PROBE = 4
MOST_PARTS = 2_000
MOST_DEPTH = 12
MOST_CHARACTERS = 10_000
# Tests mock these.
write, times, dumps = os.write, os.times, json.dumps

rows: Counter[int] = Counter()
asked: set[int] = set()
seconds_spent = [0.0]


class TooSlow(BaseException):
    """No `except Exception` in the code under test stops it."""


class TooLarge(Exception):
    pass


def describe(value: Any, depth: int, room: list[int]) -> Any:
    room[0] -= 1
    if room[0] < 0 or depth > MOST_DEPTH or (isinstance(value, (str, bytes)) and len(value) > MOST_CHARACTERS):
        raise TooLarge

    def each(items: Any) -> list[Any]:
        return [describe(item, depth + 1, room) for item in items]

    kind = type(value)
    if value is None:
        return "null"
    if kind is int and abs(value) >= 2**63:
        return {"constant": str(value)}
    if kind is float and not math.isfinite(value):
        return {"constant": f'float("{value}")'}
    if kind in (bool, int, float):
        return {kind.__name__: value}
    if kind in (str, bytes):
        return {"text": value} if kind is str else {"bytes": value.decode("latin-1")}
    if kind in (list, tuple):
        return {kind.__name__: each(value)}
    if kind is set:
        return {"set": sorted(each(value), key=dumps)}
    if kind is dict:
        return {"map": [each(entry) for entry in value.items()]}
    if isinstance(value, (set, frozenset, dict, list, tuple)):
        plain = next(plain for plain in (dict, list, tuple, set) if isinstance(value, plain) or plain is set)
        return {"object": [kind.__name__, each([plain(value)])]}
    if inspect.isroutine(value) or isinstance(value, Iterator) or inspect.isawaitable(value):
        return "opaque"
    text = repr(value)
    if not re.search(r"0x[0-9A-Fa-f]{6}|\bid=", text):
        return {"object": [text[:MOST_CHARACTERS], []]}
    shown = {name: part for name, part in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    return {"object": [kind.__name__, each([shown])]} if shown and depth < 3 else "opaque"


def described(value: Any) -> Any:
    try:
        return describe(value, 0, [MOST_PARTS])
    except Exception:
        return "opaque"


def note(content: dict[str, Any]) -> None:
    write(NOTES, (dumps(content) + "\n").encode())


def scope_of_caller() -> dict[str, Any]:
    frame = sys._getframe(2)
    return {**frame.f_globals, **frame.f_locals}


def record(site: int, holes: list[str]) -> None:
    rows[site] += 1
    if rows[site] > ROWS_A_SITE:
        return
    scope, values = scope_of_caller(), []
    for hole in holes:
        try:
            values.append(described(eval(f"({hole}\n)", scope)))
        except Exception:
            values.append("opaque")
    note({"row": [site, values]})


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TooSlow

    earlier = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, SECONDS_A_QUESTION, SECONDS_A_QUESTION)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL if earlier is None else earlier)


def is_deliberate(error: BaseException) -> bool:
    """Whether a `raise` or an `assert` is where it began."""
    place = error.__traceback__
    while place and place.tb_next:
        place = place.tb_next
    return place is not None and dis.opname[place.tb_frame.f_code.co_code[place.tb_lasti]] == "RAISE_VARARGS"


async def answer(steps: str, observed: str, scope: dict[str, Any]) -> Any:
    value = None
    try:
        for source, mode in ((steps, "exec"), (f"({observed}\n)", "eval")):
            code = compile(source, "<mendgate>", mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            value = eval(code, scope)
            if code.co_flags & inspect.CO_COROUTINE:
                value = await value
    except (MemoryError, RecursionError):
        raise TooSlow from None
    except (Exception, SystemExit) as error:
        return {"refused" if is_deliberate(error) else "crashed": type(error).__name__}
    return {"value": described(value)}


async def ask_in(scope: dict[str, Any], questions: list[tuple[int, str, str]]) -> None:
    # Only the main thread can be interrupted.
    if questions[0][0] in asked or threading.current_thread() is not threading.main_thread():
        return
    asked.add(questions[0][0])
    hangs, began = 0, times().elapsed - seconds_spent[0]
    for number, steps, observed in questions:
        if hangs == HANGS_A_PROBE or seconds_spent[0] > SECONDS_IN_ALL:
            return
        try:
            # An answer that changes from one time to the next shows that.
            for _ in range(2):
                with time_limit():
                    given = await answer(steps, observed, dict(scope))
                note({"answer": [number, given]})
        except TooSlow:
            note({"answer": [number, "endless"]})
            hangs += 1
        seconds_spent[0] = times().elapsed - began


def ask_awaiting(questions: list[tuple[int, str, str]]) -> Any:
    return ask_in(scope_of_caller(), questions)


def ask(questions: list[tuple[int, str, str]]) -> None:
    # Nothing in it waits, so it runs to its end with no event loop.
    with contextlib.suppress(StopIteration):
        ask_in(scope_of_caller(), questions).send(None)
