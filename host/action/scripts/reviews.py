"""Finds the reviews that may approve a handoff.

GitHub's times are all UTC in one format, so they compare as text.
"""

from typing import Any

import api
import shown
from pull_request import PullRequest
from run import Approval, Run
from runner import annotate


def main() -> None:
    run = Run.load()
    try:
        run.approvals, run.notes = find_approvals(PullRequest.of_event())
    except api.ApiError as error:
        # Part of the reviews is no basis for an approval: the rest could withdraw it.
        run.notes = [
            f"The reviews could not be read: {error}. The job needs `checks: read` and `pull-requests: read`."
        ]
        annotate("warning", run.notes[0])
    run.save()


def find_approvals(pull: PullRequest) -> tuple[list[Approval], list[str]]:
    """The approvals that stand, latest first, and a note on each of a maintainer's that does not."""
    reviews = [review for review in last_words(pull) if can_write(review["user"]["login"])]
    approving = [review for review in reviews if review["state"] == "APPROVED"]
    if not approving:
        return [], []
    objection = max(
        (each["submitted_at"] for each in reviews if each["state"] == "CHANGES_REQUESTED"), default=""
    )
    # After a force-push GitHub may move a review's `commit_id` to the new head, so that field is not enough.
    events = api.each(f"issues/{pull.number}/events")
    rewrite = max(
        (each["created_at"] for each in events if each["event"] == "head_ref_force_pushed"), default=""
    )
    handoffs = shown.handoffs(pull)

    approvals, notes = [], []
    for review in reversed(approving):
        login, time = review["user"]["login"], review["submitted_at"]
        if review["commit_id"] != pull.head or time <= rewrite:
            notes.append(f"The approval by `{login}` is older than the last push.")
        elif time <= objection:
            notes.append(f"A maintainer asked for changes after the approval by `{login}`.")
        else:
            seen = [handoff_id for handoff_id, shown_at in handoffs if shown_at < time]
            approvals.append(Approval(login, review["html_url"], seen))
    return approvals, notes


def last_words(pull: PullRequest) -> list[Any]:
    """Each person's latest review that decides something, oldest first. The author and bots have no say."""
    deciding = [
        review
        for review in api.each(f"pulls/{pull.number}/reviews")
        # A dismissed review is kept here, so that it does not bring back an earlier approval.
        if review["state"] in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
        and review["user"]
        and review["user"]["type"] == "User"
        and review["user"]["id"] != pull.author_id
    ]
    deciding.sort(key=lambda review: review["submitted_at"])
    latest = {review["user"]["id"]: review for review in deciding}
    return [review for review in deciding if latest[review["user"]["id"]] is review]


def can_write(login: str) -> bool:
    """A review's `author_association` would not do: a member or a collaborator may have only read access."""
    try:
        return api.call("GET", f"collaborators/{login}/permission")["permission"] in ("admin", "write")
    except api.ApiError as error:
        if error.status == 404:
            return False
        raise
