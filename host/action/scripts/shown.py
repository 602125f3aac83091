"""The record of which handoffs a commit's checks have shown, and when.

It is an annotation on the job's check. A fork's read-only token can leave one, nobody can edit it, and GitHub
gives it its commit and its time. A comment has none of these qualities.
"""

import os
import re

import api
from pull_request import PullRequest
from runner import annotate

TITLE = "mendgate handoff"


def record(handoff_id: str) -> None:
    annotate("notice", f"An approving review after this job ends covers handoff {handoff_id}", TITLE)


def handoffs(pull: PullRequest) -> list[tuple[str, str]]:
    """The id of each handoff that this job has shown for the head, with the time at which that job ended."""
    # Other jobs run the change's tests with no sandbox, and a test could print such an annotation.
    job = api.call("GET", f"check-runs/{os.environ['CHECK_RUN_ID']}")
    found = []
    for check in api.each(
        f"commits/{pull.head}/check-runs", "check_runs", check_name=job["name"], filter="all"
    ):
        is_ours = (check["app"] or {}).get("id") == job["app"]["id"]
        if is_ours and check["completed_at"] and check["output"]["annotations_count"]:
            for annotation in api.each(f"check-runs/{check['id']}/annotations"):
                named = re.search(r"\b[0-9a-f]{64}$", annotation["message"] or "")
                if named and annotation["title"] == TITLE:
                    found.append((named[0], check["completed_at"]))
    return found
