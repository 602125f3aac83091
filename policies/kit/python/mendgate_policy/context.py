"""What the host knows beside the question. In a unit test, patch these functions."""

import sys

from .records import Diagnosis, PastRun, Repairer, TestResult

if sys.platform == "wasi":
    from wit_world.imports.context import failures, history, latest_diagnosis, next_diagnosis, repairers
else:

    def failures() -> list[TestResult]:
        """For a classifier: the failures that the host has parsed from the output."""
        return []

    def next_diagnosis() -> Diagnosis | None:
        """For a classifier: the answer that the classifiers after it in the list would give."""
        return None

    def latest_diagnosis() -> Diagnosis | None:
        """For a budget or a handoff: the diagnosis of the failure that is being repaired."""
        return None

    def repairers() -> list[Repairer]:
        """For a budget: the repairers that it may pick from, in the contract's order."""
        return []

    def history() -> list[PastRun]:
        """The project's latest runs that have ended, newest first."""
        return []


__all__ = ["failures", "history", "latest_diagnosis", "next_diagnosis", "repairers"]
