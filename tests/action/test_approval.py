"""Which reviews approve a handoff."""

from collections.abc import Callable

import pytest
from mock_github import GitHub
from mock_runner import Job
from world import BREAKING, HARMLESS, MIGRATION, PROJECT, World


def hand_off(world: World) -> Job:
    world.open(MIGRATION)
    job = world.check()
    assert_waits(job)
    return job


def assert_waits(job: Job, words: str = "") -> None:
    assert not job.is_green and job.outputs["status"] == "handoff" and words in job.summary
    assert job.result().get("decisions", []) == []


def test_a_review_approves_and_its_dismissal_withdraws(world: World) -> None:
    first = hand_off(world)
    assert "submits an approving review" in world.github.comments[0]["body"]
    pushed = world.github.workflow_runs[0]
    world.github.review("maintainer", "CHANGES_REQUESTED")
    for _ in range(110):
        world.github.review("reader", "COMMENTED")
    review = world.github.review("maintainer")
    # None of these takes the approval back.
    world.github.review("maintainer", "COMMENTED")
    world.github.review("maintainer", "PENDING")
    world.github.review("reader", "CHANGES_REQUESTED")
    world.github.review("outsider", "CHANGES_REQUESTED")["user"] = None

    job = world.check(review)
    assert job.is_green and world.github.reruns == [pushed["id"]]
    (decision,) = job.result()["decisions"]
    assert (decision["by"], decision["diff_digest"]) == ("maintainer", first.result()["diff_digest"])
    assert decision["reason"] == f"approved {world.github.head} in {review['html_url']}"
    (comment,) = world.github.comments
    assert "maintainer allowed migration" in comment["body"] and "Handoff" not in comment["body"]

    assert world.check().is_green and len(world.github.reruns) == 1
    pushed = world.github.workflow_runs[-1]
    review["state"] = "DISMISSED"
    assert_waits(world.check(review))
    assert world.github.reruns[1:] == [pushed["id"]]


def test_a_fork_is_approved_without_a_comment_and_told_to_run_again(world: World) -> None:
    world.as_fork()
    hand_off(world)
    job = world.check(world.github.review("admin"), inputs={"arguments": "--sandbox reduced"})
    assert job.is_green and "Re-run this workflow's pull_request run" in job.log
    assert world.github.comments == [] and world.github.reruns == []


def without_a_say(github: GitHub) -> None:
    for login in ("author", "reader", "outsider", "helper[bot]"):
        github.review(login)
    github.review("maintainer", "COMMENTED")
    github.review("admin", "PENDING")


def taken_back(github: GitHub) -> None:
    github.review("maintainer")
    github.review("maintainer", "DISMISSED")


def objected_to(github: GitHub) -> None:
    # A review is listed where it was begun, which may be long before it is submitted.
    objection = github.review("admin", "CHANGES_REQUESTED")
    github.review("maintainer")
    objection["submitted_at"] = github.now()


def of_another_commit(github: GitHub) -> None:
    github.review("maintainer")["commit_id"] = "0" * 40


def moved_by_a_force_push(github: GitHub) -> None:
    github.review("maintainer")
    github.events.append({"event": "head_ref_force_pushed", "created_at": github.now()})


def while_the_job_ran(github: GitHub) -> None:
    github.review("maintainer")
    github.check_runs[0]["completed_at"] = github.now()


def shown_by_another_job_or_app(github: GitHub) -> None:
    github.check_runs.append({**github.check_runs[0], "name": "tests"})
    github.check_runs[0]["app"] = {"id": 1}
    github.review("maintainer")


def with_a_page_unread(github: GitHub) -> None:
    for _ in range(101):
        github.review("maintainer")
    github.broken = "reviews.*&page=2"


def with_an_objector_unknown(github: GitHub) -> None:
    objected_to(github)
    github.broken = "collaborators/admin"


@pytest.mark.parametrize(
    "reviews, words",
    [
        (without_a_say, ""),
        (taken_back, ""),
        (objected_to, "asked for changes after the approval by `maintainer`"),
        (of_another_commit, "older than the last push"),
        (moved_by_a_force_push, "older than the last push"),
        (while_the_job_ran, "came before these reasons were shown"),
        (shown_by_another_job_or_app, "came before these reasons were shown"),
        (with_a_page_unread, "could not be read"),
        (with_an_objector_unknown, "could not be read"),
    ],
)
def test_these_reviews_approve_nothing(world: World, reviews: Callable[[GitHub], None], words: str) -> None:
    hand_off(world)
    reviews(world.github)
    assert_waits(world.check(world.github.reviews[-1]), words)


def test_an_approval_covers_one_commit_on_one_branch(world: World) -> None:
    hand_off(world)
    review = world.github.review("maintainer")
    assert_waits(world.check(review, inputs={"approve-by-review": "false"}))
    world.base_branch = "release"
    assert_waits(world.check(review), "Approve again")
    world.base_branch = "main"
    # The diff stays the same, and GitHub moves the review to the new head.
    world.push({})
    review["commit_id"] = world.github.head
    assert_waits(world.check(), "Approve again")


def test_a_moved_base_keeps_an_approval_but_not_for_a_new_reason(world: World) -> None:
    world.open(MIGRATION | HARMLESS)
    shown = world.check().result()
    review = world.github.review("maintainer")
    moved = world.commit("main", {"hours.txt": "9 to 5\n"})
    job = world.check(review)
    assert job.is_green and job.result()["base"]["commit"] == moved

    world.commit("main", {"loop.yaml": PROJECT["loop.yaml"] + "triggers: {paths: {legal: notes.md}}\n"})
    job = world.check(review)
    assert_waits(job, "Approve again")
    assert job.result()["diff_digest"] == shown["diff_digest"]
    assert world.check(world.github.review("maintainer")).is_green


def test_an_approval_gives_none_of_the_pull_requests_grants(world: World) -> None:
    base = {**PROJECT, "suite.sh": 'test -z "$DEPLOY_KEY"\n'}
    world.open({"loop.yaml": PROJECT["loop.yaml"] + "grants: {env: DEPLOY_KEY}\n"}, base)
    world.environment["DEPLOY_KEY"] = "dummy-deploy-key"
    inputs = {"grant-ceiling": "{env: DEPLOY_KEY}", "arguments": "--strict"}
    assert_waits(world.check(inputs=inputs), "ci-config")
    assert world.check(world.github.review("maintainer"), inputs=inputs).is_green


def test_an_approved_change_must_still_pass_its_tests(world: World) -> None:
    # With a grant that reaches outside the tree, a person is asked before the change first runs.
    (world.folder / "data").mkdir()
    world.open(MIGRATION | BREAKING)
    grants = f"{{write: {world.folder / 'data'}}}"
    inputs = {"grant-ceiling": grants, "arguments": f"--write {world.folder / 'data'}"}
    assert_waits(world.check(inputs=inputs))
    job = world.check(world.github.review("maintainer"), inputs=inputs)
    assert not job.is_green and job.outputs["status"] == "rejected" and job.result()["decisions"]
