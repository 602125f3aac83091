"""The download, and the sandbox that the runner gets."""

import json
from pathlib import Path

import pytest
from mock_runner import Job
from world import RELEASE, VERSION, World

ARCHIVE = f"{RELEASE}/mendgate-{VERSION}-x86_64-unknown-linux-gnu.tar.gz"


def set_up(world: World, inputs: dict[str, str] | None = None) -> Job:
    job = world.new_job(world.folder / "workspace")
    job.run_action("host/action/setup", inputs or {})
    assert "Traceback" not in job.log
    return job


def assert_refused(job: Job, words: str) -> None:
    assert not job.is_green and words in job.log
    assert list(job.temp.rglob("mendgate")) == []


@pytest.mark.parametrize("arch, target", [("X64", "x86_64"), ("ARM64", "aarch64")])
def test_it_installs_its_own_version_for_the_runner(world: World, arch: str, target: str) -> None:
    world.environment["RUNNER_ARCH"] = arch
    digest = world.release(target=target)
    job = set_up(world, {"sha256": f"{'1' * 64} {digest.upper()}"})
    job.run_script("command -v mendgate && mendgate --version", {})
    assert job.is_green and f"{job.temp}/mendgate-" in job.log


def test_an_archive_must_match_its_sum_and_the_pin(world: World) -> None:
    pinned = world.release()
    sums = world.github.downloads[f"{RELEASE}/SHA256SUMS"]
    world.release("echo another program")
    assert_refused(set_up(world, {"sha256": pinned}), "not in the input `sha256`")
    world.github.downloads[f"{RELEASE}/SHA256SUMS"] = sums
    assert_refused(set_up(world), "which SHA256SUMS does not list")


def test_a_missing_or_unfit_release_is_named(world: World) -> None:
    world.release(member="../mendgate")
    assert_refused(set_up(world), "not an archive with `mendgate` at its top")
    world.github.downloads.clear()
    assert_refused(set_up(world), f"Could not download {world.github.url}{ARCHIVE}: HTTP Error 404")
    world.environment["RUNNER_OS"] = "macOS"
    assert_refused(set_up(world), "released for x86-64 and AArch64 Linux")


def test_a_mirror_replaces_the_release(world: World) -> None:
    downloads = world.github.downloads.items()
    world.github.downloads = {path.replace(RELEASE, "/mirror"): content for path, content in downloads}
    assert set_up(world, {"download-url": f"{world.github.url}/mirror/"}).is_green


def as_ubuntu(world: World, cure: str) -> Path:
    """`doctor` blames AppArmor until the stand-in for sudo is given `cure`. Returns the list of its calls."""
    calls = world.folder / "sudo-calls"
    calls.touch()
    advice = (
        "run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, which lasts until the next boot"
    )
    denied = json.dumps({"sandbox": "reduced", "checks": [{"name": "namespaces", "advice": advice}]})
    world.release(
        f"if grep -q {cure} {calls}; then echo '{{\"sandbox\": \"full\"}}'; else echo '{denied}'; fi; exit"
    )
    world.stand_in("sudo", f'echo "$@" >>{calls}; cat >>{calls}')
    return calls


def test_a_hosted_runner_gets_a_profile_for_the_program_alone(world: World) -> None:
    calls = as_ubuntu(world, "apparmor_parser")
    job = set_up(world)
    (program,) = job.temp.rglob("mendgate")
    assert calls.read_text().splitlines() == [
        "--non-interactive apparmor_parser --replace",
        f'abi <abi/4.0>, profile mendgate "{program}" flags=(unconfined) {{ userns, }}',
    ]
    assert job.is_green and job.commands() == []


def test_the_switch_is_turned_only_if_the_profile_does_not_help(world: World) -> None:
    calls = as_ubuntu(world, "sysctl")
    assert set_up(world).commands() == []
    assert calls.read_text().endswith("sysctl kernel.apparmor_restrict_unprivileged_userns=0\n")


def test_a_runner_of_your_own_is_not_changed(world: World) -> None:
    calls = as_ubuntu(world, "apparmor_parser")
    world.environment["RUNNER_ENVIRONMENT"] = "self-hosted"
    job = set_up(world)
    assert job.is_green and "To get it: run `sudo sysctl" in job.log
    assert calls.read_text() == ""
