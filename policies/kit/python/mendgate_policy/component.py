"""The component's entry: joins the functions of policy.py to the exports of its world."""

import json
import sys
from dataclasses import fields, is_dataclass, replace
from types import UnionType
from typing import Any, Literal, get_args, get_origin

import policy
from componentize_py_types import Err  # type: ignore[import-not-found]  # made during the build
from wit_world.imports import types  # type: ignore[import-not-found]  # made during the build

from . import records

# Questions then arrive as the classes that a policy imports, so that `==` and `match` work on them.
for name, record in vars(records).items():
    if is_dataclass(record):
        setattr(types, name, record)

# The instance is dropped after each call, so nothing would flush a buffer.
stdout: Any = sys.stdout
stdout.reconfigure(line_buffering=True)

# Which functions it has depends on its role.
functions: Any = policy


def checked(value: Any, kind: Any, place: str = "answer") -> Any:
    """Names the field that has the wrong type, which the generated bindings would not."""
    if get_origin(kind) is UnionType:
        return None if value is None else checked(value, get_args(kind)[0], place)
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise ValueError(f"{place} is {value!r}; expected one of {', '.join(get_args(kind))}")
        return value
    expected = get_origin(kind) or kind
    if not isinstance(value, expected):
        raise TypeError(f"{place} is {type(value).__name__}; expected {expected.__name__}")
    if isinstance(value, int) and value < 0:
        raise ValueError(f"{place} is negative")
    if isinstance(value, list):
        for index, item in enumerate(value):
            checked(item, get_args(kind)[0], f"{place}[{index}]")
    elif is_dataclass(kind):
        for field in fields(kind):
            checked(getattr(value, field.name), field.type, f"{place}.{field.name}")
    return value


class WitWorld:
    def validate(self, settings: str) -> None:
        try:
            if hasattr(functions, "validate"):
                functions.validate(json.loads(settings))
            elif json.loads(settings):
                raise ValueError("this policy takes no settings")
        except (ValueError, TypeError) as error:
            raise Err(str(error)) from error

    def classify(self, settings: str, failure: records.Failure) -> Any:
        return checked(functions.classify(json.loads(settings), failure), records.Diagnosis | None)

    def decide(self, settings: str, request: records.BudgetRequest) -> Any:
        decision = checked(functions.decide(json.loads(settings), request), records.BudgetDecision)
        return replace(decision, action=types.BudgetAction[decision.action.upper()])

    def review(self, settings: str, request: records.HandoffRequest) -> Any:
        return checked(functions.review(json.loads(settings), request), list[records.Trigger])

    def parse(self, settings: str, gate: records.GateOutput) -> Any:
        return checked(functions.parse(json.loads(settings), gate), records.Reading | None)
