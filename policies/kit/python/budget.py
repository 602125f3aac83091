"""A budget: allows a fixed number of attempts."""

from typing import Any

from mendgate_policy import BudgetDecision, BudgetRequest


def validate(settings: dict[str, Any]) -> None:
    """Called once, before the run starts. Raise ValueError to refuse the settings."""
    if settings.keys() - {"attempts"} or not isinstance(settings.get("attempts", 0), int):
        raise ValueError("the only setting is `attempts`, a whole number")


def decide(settings: dict[str, Any], request: BudgetRequest) -> BudgetDecision:
    """Called before each step that spends time or money."""
    allowed = settings.get("attempts", 2)
    if request.step in ("repair", "draft") and len(request.attempts) >= allowed:
        return BudgetDecision(action="exhausted", reason=f"the limit on attempts is {allowed}")
    return BudgetDecision(action="proceed")
