"""The pull request that the workflow's event is about."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from runner import Refusal


@dataclass(frozen=True)
class PullRequest:
    number: int
    author_id: int | None
    head: str
    base: str
    base_branch: str
    is_review_event: bool
    withdraws_approval: bool
    """Whether the event is a dismissal or a request for changes."""

    @staticmethod
    def of_event() -> "PullRequest":
        name = os.environ["GITHUB_EVENT_NAME"]
        # Events such as pull_request_target and workflow_run give a job secrets and a token that can write,
        # also for a fork. The steps that install the project would run the fork's code with those, outside
        # any sandbox.
        if name not in ("pull_request", "pull_request_review"):
            raise Refusal(f"This action runs on pull_request and pull_request_review, and refuses {name}.")
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        pull = event["pull_request"]
        return PullRequest(
            number=pull["number"],
            author_id=(pull["user"] or {}).get("id"),
            head=pull["head"]["sha"],
            base=pull["base"]["sha"],
            base_branch=pull["base"]["ref"],
            is_review_event=name == "pull_request_review",
            withdraws_approval=event.get("review", {}).get("state") in ("dismissed", "changes_requested"),
        )
