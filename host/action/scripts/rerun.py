"""Brings the `pull_request` check into line after a review.

GitHub keeps a check for each event. The one that a review starts does not replace the one that the push
started, so that one would stay red after an approval, or green after its dismissal.
"""

import os

import api
from pull_request import PullRequest
from runner import annotate

BY_HAND = "Re-run this workflow's pull_request run, so that its check follows the review."


def follow_review(pull: PullRequest, passed: bool) -> None:
    try:
        workflow = api.call("GET", f"actions/runs/{os.environ['GITHUB_RUN_ID']}")["workflow_id"]
        runs = api.each(
            f"actions/workflows/{workflow}/runs", "workflow_runs", event="pull_request", head_sha=pull.head
        )
        latest = max(runs, key=lambda run: int(run["id"]), default=None)
        if latest is None:
            return
        # A run is red if any of its jobs is, and this job may still be green in it.
        may_be_green = latest["conclusion"] == "success" or pull.withdraws_approval
        is_behind = latest["conclusion"] != "success" if passed else may_be_green
        if is_behind and latest["status"] != "completed":
            annotate("warning", f"{BY_HAND} It has not ended yet.")
        elif is_behind:
            api.call("POST", f"actions/runs/{latest['id']}/rerun", {})
    except api.ApiError as error:
        if passed or pull.withdraws_approval:
            annotate(
                "warning", f"{BY_HAND} That needs `actions: write`, which a fork's job does not get: {error}."
            )
