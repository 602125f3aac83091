"""Runs the step of action.yml that the first argument names.

These scripts need Python 3.10 and no package.
"""

import sys
from collections.abc import Callable

import approve
import check
import install
import report
import reviews
from runner import Refusal, annotate

STEPS: dict[str, Callable[[], None]] = {
    "install": install.main,
    "check": check.main,
    "reviews": reviews.main,
    "approve": approve.main,
    "report": report.main,
}

try:
    STEPS[sys.argv[1]]()
except Refusal as refusal:
    annotate("error", str(refusal))
    sys.exit(1)
