"""Keeps one comment on the pull request up to date."""

import api
import page
from pull_request import PullRequest
from run import Run
from runner import annotate

AUTHOR = "github-actions[bot]"
# GitHub takes 65,536 characters.
LIMIT = 65_000


def update(run: Run, pull: PullRequest) -> None:
    marker = f"<!-- mendgate: {run.name} -->\n"
    body = {"body": marker + page.write(run, pull, LIMIT - len(marker))}
    try:
        # A slow job, or an old one that is run again, must not replace the verdict on a later commit.
        if api.call("GET", f"pulls/{pull.number}")["head"]["sha"] != pull.head:
            return
        for comment in api.each(f"issues/{pull.number}/comments"):
            # Anyone can copy the marker, and the token could edit their comment too.
            if (comment["user"] or {}).get("login") == AUTHOR and comment.get("body", "").startswith(marker):
                api.call("PATCH", f"issues/comments/{comment['id']}", body)
                return
        api.call("POST", f"issues/{pull.number}/comments", body)
    except api.ApiError as error:
        annotate(
            "notice",
            f"The verdict is in the job's summary, and not in a comment: {error}. "
            "A comment needs `pull-requests: write`, which a fork's job does not get.",
        )
