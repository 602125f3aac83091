"""The scripts of the release workflow that decide something. Nothing is built or published."""

import io
import json
import tarfile

import pytest
from mock_runner import Job, load
from world import World

JOBS = load(".github/workflows/release.yml")["jobs"]
CHANGELOG = """# Changelog

## 1.2.30

Later.

## 1.2.3

### Fixed

See [runs](docs/runs.md#secrets) and [a site](https://example.invalid/a).

## 1.2.2

Earlier.
"""


def run(job: Job, name: str, tag: str = "v1.2.3") -> None:
    (script,) = (step["run"] for step in JOBS[name]["steps"] if "run" in step)
    job.run_script(script, {"GITHUB_REF_NAME": tag})


def tagged(world: World, tag: str, version: str) -> Job:
    job = world.new_job(world.folder / "workspace")
    (job.workspace / "Cargo.toml").write_text(f'[workspace.package]\nversion = "{version}"\n')
    (job.workspace / "CHANGELOG.md").write_text(CHANGELOG)
    run(job, "version", tag)
    return job


def test_the_notes_are_the_versions_section(world: World) -> None:
    job = tagged(world, "v1.2.3", "1.2.3")
    link = f"{world.github.url}/example/shop/blob/v1.2.3/docs/runs.md#secrets"
    notes = f"### Fixed\n\nSee [runs]({link}) and [a site](https://example.invalid/a)."
    assert job.is_green and (job.temp / "notes.md").read_text().strip() == notes


@pytest.mark.parametrize(
    "tag, version, words",
    [("v1.2.3", "1.2.2", "Cargo.toml has 1.2.2"), ("v1.2.4", "1.2.4", "has nothing under")],
)
def test_a_tag_must_match(world: World, tag: str, version: str, words: str) -> None:
    job = tagged(world, tag, version)
    assert not job.is_green and words in job.log


def test_the_sums_cover_the_packages_as_they_are_published(world: World) -> None:
    job = world.new_job(world.folder / "workspace")
    for target in ("x86_64", "aarch64"):
        folder = job.workspace / "built" / target
        folder.mkdir(parents=True)
        (folder / f"mendgate-1.2.3-{target}-unknown-linux-gnu.tar.gz").write_text(target)
        with tarfile.open(folder / "mendgate-1.2.3.tgz", "w:gz") as tar:
            for name in ("package.json", "mendgate"):
                entry = tarfile.TarInfo(f"package/{name}")
                entry.size, entry.mode = 2, 0o755
                tar.addfile(entry, io.BytesIO(b"{}"))
    run(job, "gather")
    job.run_script(
        "cd dist && sha256sum --check SHA256SUMS && tar -xzf *.tgz && test -x package/mendgate", {}
    )
    assert job.is_green and job.log.count(": OK") == 3
    manifest = json.loads((job.workspace / "dist/package/package.json").read_text())
    assert manifest["repository"]["url"] == f"git+{world.github.url}/example/shop.git"


def test_npm_gets_the_client_last_and_nothing_twice(world: World) -> None:
    view = '[ "$2" = mendgate-linux-x64@1.2.3 ] && echo 1.2.3'
    world.stand_in("npm", f'if [ "$1" = view ]; then {view}; else echo "$@"; fi')
    job = world.new_job(world.folder / "workspace")
    run(job, "npm")
    assert job.is_green
    assert job.log == "publish ./dist/mendgate-linux-arm64-1.2.3.tgz\npublish ./dist/mendgate-1.2.3.tgz\n"
