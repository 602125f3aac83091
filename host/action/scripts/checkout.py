"""Makes sure that the checkout is the pull request's and holds no credential, and finds its base."""

import re
import subprocess
from pathlib import Path

from pull_request import PullRequest
from runner import Refusal, find_program

# A header that git sends, or a URL with a user's name or password, in a key or in a value.
CREDENTIAL = re.compile(
    r"^http\.(.*\.)?extraheader=authorization|https?://[^/\s]+@", re.IGNORECASE | re.MULTILINE
)


def find_base(folder: Path, pull: PullRequest) -> str:
    head = git(folder, "rev-parse", "HEAD").strip()
    if head == pull.head:
        base = pull.base
    else:
        # In a shallow clone, only the commit's own text names its parents.
        header = git(folder, "cat-file", "commit", head).partition("\n\n")[0]
        parents = [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]
        # The verdict is shown on the head. GitHub's trial merge can be that of an older one, as after a
        # conflict.
        if parents[1:] != [pull.head]:
            raise Refusal(
                f"The checkout is neither the pull request's head, {pull.head}, nor its merge. "
                "Resolve any conflict, and give actions/checkout no `ref`."
            )
        # The event's base can be older than this, and then others' commits would count as part of the change.
        base = parents[0]
        # Just after the pull request is moved to another branch, the trial merge can still be the old one.
        if tip := tip_of(folder, pull.base_branch):
            hint = "The checkout is a merge into another branch than the pull request's base. Push again."
            git(folder, "merge-base", "--is-ancestor", base, tip, hint=hint)
    git(folder, "merge-base", base, head, hint="The base is missing. Give actions/checkout `fetch-depth: 0`.")
    return base


def tip_of(folder: Path, branch: str) -> str | None:
    """None if the clone has only the pull request's commits."""
    try:
        return git(folder, "rev-parse", "--verify", f"refs/remotes/origin/{branch}").strip()
    except Refusal:
        return None


def refuse_credentials(folder: Path) -> None:
    """A gate can read `.git`, and what it prints ends up in a comment."""
    if CREDENTIAL.search(git(folder, "config", "--local", "--includes", "--list")):
        raise Refusal(
            "The checkout holds a credential, which the change's tests could read. "
            "Give actions/checkout `persist-credentials: false`."
        )


def git(folder: Path, *words: str, hint: str = "There is no checkout. Run actions/checkout first.") -> str:
    program = find_program("git")
    if program is None:
        raise Refusal("git is not on PATH. Install it before actions/checkout runs.")
    # In a container the checkout belongs to another user, which git would refuse.
    done = subprocess.run([program, "-c", "safe.directory=*", *words], cwd=folder, capture_output=True)
    if done.returncode != 0:
        raise Refusal(hint)
    return done.stdout.decode(errors="replace")
