"""Runs `mendgate check`. The verdict does not fail this step: `report` does that, after the upload."""

import os
import re
import shlex
import tempfile

import checkout
from pull_request import PullRequest
from run import Run
from runner import Refusal, get_input, is_on, set_output, workspace


def main() -> None:
    pull = PullRequest.of_event()
    takes_reviews = is_on("approve-by-review")
    name = get_input("name")
    if not re.fullmatch(r"[A-Za-z0-9]+([._-][A-Za-z0-9]+)*", name):
        raise Refusal("The input `name` must be letters and digits, joined by `-`, `_` or `.`.")
    named = workspace() / get_input("working-directory")
    project = named.resolve()
    # A pull request could turn the folder into a link, and so have another folder's tests judge it.
    is_direct = str(project) == os.path.normpath(named)
    if not is_direct or not project.is_dir() or not project.is_relative_to(workspace()):
        raise Refusal("The input `working-directory` must name a folder in the workspace, with no link.")
    try:
        words = shlex.split(get_input("arguments"))
    except ValueError as error:
        raise Refusal(f"The input `arguments` cannot be split into words: {error}") from error
    if suite := get_input("suite"):
        words += ["--", suite]
    base = checkout.find_base(project, pull)
    checkout.refuse_credentials(project)

    run = Run(
        folder=tempfile.mkdtemp(prefix="mendgate-", dir=os.path.realpath(os.environ["RUNNER_TEMP"])),
        name=name,
        program=os.environ["PROGRAM"],
        project=str(project),
        # An input that is given empty, as by a variable that is not set, must not lift its limit.
        flags=[
            f"--grant-ceiling={get_input('grant-ceiling') or 'none'}",
            f"--require-sandbox={get_input('require-sandbox') or 'reduced'}",
        ],
    )
    run.file("runs").mkdir(parents=True)
    # The plan comes from the base's loop.yaml and the workflow, never from the change, and the ceiling caps
    # its grants. So it is approved here, and no review has a say in it.
    run.mendgate("check", ["--yes", f"--base={base}", *words])
    run.reviewable = takes_reviews and run.handoff_id(pull) is not None
    run.save()
    set_output("folder", run.folder)
    set_output("reviewable", str(run.reviewable).lower())
