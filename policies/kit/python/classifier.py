"""A classifier: knows the lines that an in-house tool prints when it fails."""

from typing import Any

from mendgate_policy import Diagnosis, Failure


def validate(settings: dict[str, Any]) -> None:
    """Called once, before the run starts. Raise ValueError to refuse the settings."""
    if settings.keys() - {"marker"} or not isinstance(settings.get("marker", ""), str):
        raise ValueError("the only setting is `marker`, a string")


def classify(settings: dict[str, Any], failure: Failure) -> Diagnosis | None:
    """Answer None to leave the failure to the next classifier."""
    marker = settings.get("marker", "SCHEMA ERROR:")
    for line in failure.output.splitlines():
        if line.startswith(marker):
            return Diagnosis(
                class_="SCHEMA_ERROR",
                nature="defect",
                summary=line.removeprefix(marker).strip(),
                strategy="Change the schema's source, not the generated files.",
                fingerprint=line,
                evidence=[line],
            )
    return None
