"""Runs mendgate, which turns a failing command green and proves the fix.

result = mendgate.Client("my-project").fix(["pytest", "-q"], yes=True).result()
"""

from ._attempt import AsyncAttempt, Attempt, AttemptError, Trial
from ._binary import find_binary
from ._client import Client
from ._process import ProcessError
from ._run import Run
from ._types import Event, RepairRequest, Reply, Result

__all__ = [
    "AsyncAttempt",
    "Attempt",
    "AttemptError",
    "Client",
    "Event",
    "ProcessError",
    "RepairRequest",
    "Reply",
    "Result",
    "Run",
    "Trial",
    "find_binary",
]
