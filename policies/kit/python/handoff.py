"""A handoff: asks for a person when a fix touches certain folders."""

from typing import Any

from mendgate_policy import HandoffRequest, Trigger


def validate(settings: dict[str, Any]) -> None:
    """Called once, before the run starts. Raise ValueError to refuse the settings."""
    if settings.keys() - {"folders"} or not isinstance(settings.get("folders", []), list):
        raise ValueError("the only setting is `folders`, a list")


def review(settings: dict[str, Any], request: HandoffRequest) -> list[Trigger]:
    """Called after each step. `request.files` is the diff at the step `prove`."""
    folders = tuple(settings.get("folders", ["billing/"]))
    return [
        Trigger(name="guarded-folder", reason="a person reviews changes here", path=file.path)
        for file in request.files
        if file.path.startswith(folders)
    ]
