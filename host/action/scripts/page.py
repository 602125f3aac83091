"""The Markdown of the comment and of the job's summary."""

import os
import re

from pull_request import PullRequest
from run import Run

CUT = "This page is cut short. The whole of it is `summary.md` in the job's artifact."


def write(run: Run, pull: PullRequest, limit: int) -> str:
    """At most `limit` bytes.

    Our words come first, so a code block that the cut leaves open cannot swallow them.
    """
    url = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format_map(os.environ)
    lead = [f"**{run.name}** judged {pull.head} in [this run]({url})."]
    if run.reviewable and run.handoff_id(pull):
        lead.append(
            "To accept the reasons below, a maintainer other than the author submits an approving review "
            "once that job has ended. The review stands for `mendgate approve`."
        )
        lead += run.notes[:10]
    # mendgate has escaped the mentions and the HTML in its summary.
    summary = run.file("summary.md")
    body = summary.read_text(encoding="utf-8", errors="replace") if summary.exists() else without_summary(run)
    page = "\n\n".join([*lead, body]).encode()
    if len(page) > limit:
        # A cut inside a line could leave a code span open, and a name in it would become a mention.
        page = "\n\n".join([*lead, CUT, body]).encode()[:limit].rpartition(b"\n")[0]
    return page.decode()


def without_summary(run: Run) -> str:
    """For a run that was refused before it began."""
    result = run.result()
    messages = "\n".join(finding["message"] for finding in result["findings"])
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", messages))])
    return f"## No verdict: {result['status']}\n\n{fence}text\n{messages}\n{fence}\n"
