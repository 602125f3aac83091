"""The examples' own steps. What they install from a registry is left out."""

import json
import sys
from pathlib import Path

import pytest
from expressions import evaluate
from mock_github import REPOSITORY, Json
from mock_runner import load
from world import BINARY, BREAKING, CALC, EXAMPLE, HARMLESS, MIGRATION, PROJECT, World

FIX = load("examples/ci/fix-red-checks.yml")["jobs"]["fix"]
RED_RUN = {
    "conclusion": "failure",
    "event": "pull_request",
    "head_branch": "change",
    "head_sha": "0" * 40,
    "head_repository": {"full_name": REPOSITORY},
}
# In the checkout, a line such as `-e .` would run the change's code.
PIP = 'test ! -e .git && echo "installs $(cat requirements.txt)"'


def test_the_install_step_takes_nothing_from_the_pull_request(world: World) -> None:
    change = {"requirements.txt": "of-the-change\n", "venv.py": "print('of-the-change')\n"}
    world.open(change, {**PROJECT, "requirements.txt": "of-the-base\n"})
    world.stand_in("pip", PIP)
    pip = world.folder / "programs/bin/pip"
    world.stand_in("python3", f'"{sys.executable}" "$@" --without-pip && cp "{pip}" "$3/bin"')
    job = world.new_job(world.check_out(), {"pull_request": {"base": {"ref": "main"}}}, "pull_request")
    job.run_steps([step for step in EXAMPLE["steps"] if "run" in step], {}, {})
    assert job.is_green and job.log == "installs of-the-base\n"


@pytest.mark.parametrize(
    "difference, starts",
    [
        ({}, True),
        ({"event": "push"}, True),
        ({"conclusion": "success"}, False),
        ({"head_repository": {"full_name": "outsider/shop"}}, False),
        ({"event": "pull_request_review"}, False),
        ({"head_branch": "dependabot/pip/requests"}, False),
    ],
)
def test_fix_starts_only_for_a_red_run_of_our_own(difference: Json, starts: bool) -> None:
    github = {"repository": REPOSITORY, "event": {"workflow_run": RED_RUN | difference}}
    assert evaluate(FIX["if"], {"github": github}) is starts


def test_fix_leaves_a_proven_patch_and_commits_nothing(world: World) -> None:
    world.open(HARMLESS, CALC)
    # It stands for the agent, and calls no model. It edits only if it does not hold the key itself.
    answer = json.dumps({"type": "result", "is_error": False, "result": "add subtracted"})
    edit = "[ \"$ANTHROPIC_API_KEY\" != dummy-model-key ] && sed -i 's/a - b/a + b/' calc.py"
    world.stand_in("claude", f"{edit}\necho '{answer}'")
    job = world.new_job(world.check_out(depth=1, merged=False), {"workflow_run": RED_RUN}, "workflow_run")
    steps = [step for step in FIX["steps"] if not step.get("name", "").startswith("Install")]
    job.run_steps(steps, {"secrets": {"ANTHROPIC_API_KEY": "dummy-model-key"}}, {})
    assert job.is_green and "## Verified" in job.summary
    (patch,) = Path(job.used["actions/upload-artifact"]["path"]).glob("*/fix.patch")
    assert "+    return a + b" in patch.read_text()
    assert world.git("status", "--porcelain", folder=job.workspace) == ""
    assert world.git("rev-parse", "HEAD", folder=job.workspace) == world.github.head


@pytest.mark.parametrize(
    "change, merged, status",
    [(HARMLESS, True, "passed"), (BREAKING, False, "rejected"), (MIGRATION, False, "handoff")],
)
def test_the_gitlab_job(world: World, change: dict[str, str], merged: bool, status: str) -> None:
    gitlab = load("examples/ci/gitlab-ci.yml")["mendgate"]
    suite = "! grep -r gitlab-ci-token .git && " + PROJECT["suite.sh"]
    world.open(change, {**PROJECT, "suite.sh": suite, "requirements.txt": "of-the-base\n"})
    target = world.commit("main", {"migrations/0.sql": "DROP TABLE carts;\n"})
    job = world.new_job(world.check_out(merged=merged))
    url = "https://gitlab-ci-token:dummy@example.invalid/shop.git"
    world.git("remote", "set-url", "origin", url, folder=job.workspace)
    world.stand_in("mendgate", f'exec "{BINARY}" "$@"')
    variables = {
        "CI_PROJECT_URL": "https://example.invalid/shop",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": world.first_base,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target if merged else "",
    }
    world.stand_in("pip", PIP)
    job.run_script("\n".join(gitlab["before_script"] + gitlab["script"]), variables)
    assert "installs of-the-base" in job.log
    (result,) = (job.workspace / gitlab["artifacts"]["paths"][0]).glob("*/result.json")
    assert json.loads(result.read_text())["status"] == status and job.is_green == (status == "passed")
    assert "<testsuite" in (job.workspace / gitlab["artifacts"]["reports"]["junit"]).read_text()
