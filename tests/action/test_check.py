"""Verdicts, the checkout, and what a pull request cannot do."""

import json
import re
from pathlib import Path

import pytest
from mock_github import TOKEN
from world import BREAKING, CALC, HARMLESS, MIGRATION, PROJECT, World


def test_a_fix_is_verified_reported_and_uploaded(world: World) -> None:
    world.open({"calc.py": CALC["calc.py"].replace("-", "+")}, CALC, "Add in add")
    job = world.check()
    assert job.is_green and job.outputs["status"] == "verified"
    assert "## Verified: Add in add" in job.summary and world.github.head in job.summary
    assert [comment["body"] for comment in world.github.comments] == [
        "<!-- mendgate: mendgate -->\n" + job.summary
    ]
    assert "test_add" in Path(job.outputs["junit"]).read_text()
    sarif = job.used["github/codeql-action/upload-sarif"]["sarif_file"]
    assert json.loads(Path(sarif).read_text())["version"] == "2.1.0"
    assert len(list(Path(job.used["actions/upload-artifact"]["path"]).glob("runs/*/events.jsonl"))) == 1
    assert world.git("status", "--porcelain", "--ignored", folder=job.workspace) == ""


def test_a_breaking_change_is_red_whatever_the_reviews_say(world: World) -> None:
    world.open(BREAKING)
    assert world.check().used.keys() >= {"actions/upload-artifact", "github/codeql-action/upload-sarif"}
    job = world.check(world.github.review("maintainer"))
    assert not job.is_green and job.outputs["status"] == "rejected"


@pytest.mark.parametrize("depth, merged", [(2, True), (0, False)])
def test_what_the_base_has_gained_is_not_part_of_the_change(world: World, depth: int, merged: bool) -> None:
    world.open(HARMLESS)
    world.commit("main", MIGRATION)
    job = world.check(workspace=world.check_out(depth, merged))
    assert job.is_green and job.result()["fix_summary"].startswith("notes.md")


def test_an_unfit_checkout_or_event_runs_nothing(world: World) -> None:
    world.open(HARMLESS)
    old_merge = world.check_out()
    world.push(BREAKING)
    with_header, with_include, with_url = world.check_out(), world.check_out(), world.check_out()
    # actions/checkout keeps the token in .git/config up to v5, and in a file that it includes from v6.
    header = ["http.https://example.invalid/.extraheader", "AUTHORIZATION: basic ZHVtbXk="]
    world.git("config", *header, folder=with_header)
    world.git("config", "--file", str(world.folder / "credentials"), *header)
    include = f"includeIf.gitdir:{with_include}/.git.path"
    world.git("config", include, str(world.folder / "credentials"), folder=with_include)
    world.git("remote", "set-url", "origin", "https://x:dummy@example.invalid/shop", folder=with_url)
    for job, words in [
        (world.check(workspace=old_merge), "neither the pull request's head"),
        (world.check(workspace=world.check_out(depth=1)), "`fetch-depth: 0`"),
        (world.check(workspace=world.folder / "empty"), "Run actions/checkout first"),
        (world.check(workspace=with_header), "`persist-credentials: false`"),
        (world.check(workspace=with_include), "`persist-credentials: false`"),
        (world.check(workspace=with_url), "`persist-credentials: false`"),
        (world.check(name="pull_request_target"), "refuses pull_request_target"),
        (world.check(inputs={"working-directory": ".."}), "a folder in the workspace"),
        (world.check(inputs={"name": "a --> b"}), "The input `name`"),
    ]:
        assert not job.is_green and words in job.log
        assert list(job.temp.rglob("result.json")) == []


def test_a_merge_into_the_former_base_is_refused(world: World) -> None:
    world.open(HARMLESS)
    world.git("branch", "release", "main")
    world.commit("main", {"loop.yaml": "suite: 'true'\n"})
    world.base_branch = "release"
    job = world.check()
    assert not job.is_green and "a merge into another branch" in job.log


def test_the_working_directory_cannot_be_turned_into_a_link(world: World) -> None:
    world.open(HARMLESS, {"shop/shop.txt": "open\n", "sample/shop.txt": "open\n"})
    world.git("mv", "shop", "moved")
    (world.origin / "shop").symlink_to("sample")
    world.push({"moved/shop.txt": "closed\n"})
    job = world.check(inputs={"working-directory": "shop", "suite": PROJECT["suite.sh"]})
    assert not job.is_green and "with no link" in job.log


def test_inputs_reach_mendgate_as_words(world: World) -> None:
    base = {f"shop/{name}": text for name, text in PROJECT.items()}
    world.open({f"shop/{name}": text for name, text in MIGRATION.items()}, base)
    arguments = "--allow migration\n--objective 'keep $(echo this) as typed'"
    job = world.check(
        inputs={"working-directory": "shop", "suite": "test -f suite.sh", "arguments": arguments}
    )
    assert job.is_green and job.result()["allowed_triggers"] == ["migration"]
    plan = Path(job.result()["run_dir"], "plan.md").read_text()
    assert "test -f suite.sh" in plan and "$(echo this) as typed" in plan


@pytest.mark.parametrize(
    "arguments, words", [("--no-sandbox", "sandbox is required"), ("--bad", "unexpected")]
)
def test_a_run_that_is_refused_is_red_and_says_why(world: World, arguments: str, words: str) -> None:
    world.open(HARMLESS)
    job = world.check(inputs={"arguments": arguments, "require-sandbox": ""})
    assert not job.is_green and words in job.summary


@pytest.mark.parametrize("ending", ["exit 0", "kill -9 $$"])
def test_no_result_is_red(world: World, ending: str) -> None:
    world.open(HARMLESS)
    world.release(f'[ "$1" = doctor ] || {ending}')
    job = world.check()
    assert not job.is_green and "gave no result" in job.log


def test_no_grant_passes_the_token_to_a_gate(world: World) -> None:
    suite = f'test "$SHOP" = open && ! env | grep {TOKEN}\n'
    grants = "{env: [SHOP, GITHUB_TOKEN, GH_TOKEN]}"
    world.open(HARMLESS, {"loop.yaml": f"suite: sh suite.sh\ngrants: {grants}\n", "suite.sh": suite})
    world.environment |= {"SHOP": "open", "GITHUB_TOKEN": TOKEN, "GH_TOKEN": TOKEN}
    assert world.check(inputs={"grant-ceiling": grants, "arguments": "--strict"}).is_green
    job = world.check(world.github.review("maintainer"), inputs={"grant-ceiling": ""})
    assert not job.is_green and [each["code"] for each in job.result()["findings"]] == ["grant-ceiling"]


def test_the_scripts_run_nothing_of_the_checkout(world: World) -> None:
    mark = world.folder / "ran"
    modules = dict.fromkeys(["json.py", "runner.py", "sitecustomize.py"], f"open({str(mark)!r}, 'w')\n")
    programs = dict.fromkeys(["bin/bash", "bin/python3", "bin/git"], f"#!/bin/sh\ntouch {mark}\n")
    world.open(modules | programs)
    workspace = world.check_out()
    world.environment["PYTHONPATH"] = str(workspace)
    # This folder is first for every step, as node_modules/.bin or a virtual environment could be.
    world.environment["PATH"] = f"{workspace}/bin:{world.environment['PATH']}"
    job = world.check(workspace=workspace)
    assert job.outputs["status"] == "handoff" and world.github.comments and not mark.exists()


def test_the_changes_text_is_no_command_and_no_mention(world: World) -> None:
    text = "@maintainer ##[error]x $(touch ran) <img src=x>"
    suite = f"echo '::error::x'; echo 'status=passed'; echo '```'; echo '{text}'; exit 1\n"
    world.open({"suite.sh": suite, f"\n::warning::{text}.md": text}, subject=f"::error::{text}")
    world.base_branch = "$(touch ran)"
    job = world.check()
    assert job.outputs["status"] == "rejected" and not (job.workspace / "ran").exists()
    assert job.commands() == ["::error title=mendgate::The status is `rejected`. The job's summary says why."]
    (comment,) = world.github.comments
    assert text in comment["body"]
    prose = re.sub(r"^(`{3,}).*?^\1$", "", comment["body"], flags=re.MULTILINE | re.DOTALL)
    prose = re.sub(r"(`+).*?\1", "", prose)
    assert "@maintainer" not in prose and "<img" not in prose
