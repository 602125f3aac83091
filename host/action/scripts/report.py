"""Shows the verdict, and fails unless the change passed."""

import os

import comment
import page
import rerun
import shown
from pull_request import PullRequest
from run import Run
from runner import Refusal, is_on, set_output

# GitHub drops a step's summary of more than 1 MiB.
SUMMARY_LIMIT = 1_000_000


def main() -> None:
    run = Run.load()
    pull = PullRequest.of_event()
    status = run.result()["status"]
    set_output("status", status)
    for output, name in {"result": "result.json", "sarif": "findings.sarif", "junit": "junit.xml"}.items():
        set_output(output, str(run.file(name)) if run.file(name).exists() else "")

    with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as summary:
        summary.write(page.write(run, pull, SUMMARY_LIMIT))
    if is_on("comment"):
        comment.update(run, pull)
    if run.reviewable and (handoff_id := run.handoff_id(pull)):
        shown.record(handoff_id)
    if run.reviewable and pull.is_review_event:
        rerun.follow_review(pull, run.passed())
    if not run.passed():
        raise Refusal(f"The status is `{status}`. The job's summary says why.")
