"""A project with a pull request, a release of mendgate, and jobs that run for them."""

import hashlib
import io
import json
import os
import subprocess
import tarfile
import tempfile
import tomllib
from pathlib import Path

from mock_github import NUMBER, REPOSITORY, TOKEN, GitHub, Json, user
from mock_runner import ROOT, Job, load

BINARY = os.environ["MENDGATE_BINARY"]
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
RELEASE = f"/OWNER/mendgate/releases/download/v{VERSION}"
EXAMPLE = load("examples/ci/check-pull-requests.yml")["jobs"]["mendgate"]

# A shell script is a quick suite, for the tests in which the runner does not matter.
PROJECT = {"loop.yaml": "suite: sh suite.sh\n", "suite.sh": "grep -q open shop.txt\n", "shop.txt": "open\n"}
HARMLESS = {"notes.md": "Open daily.\n"}
BREAKING = {"shop.txt": "closed\n"}
MIGRATION = {"migrations/1.sql": "ALTER TABLE orders ADD COLUMN tax int;\n"}
CALC = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n",
}


def write_program(path: Path, script: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


class World:
    def __init__(self, folder: Path, cache: Path) -> None:
        self.folder = folder
        self.github = GitHub()
        self.origin = folder / "origin"
        self.base_branch = "main"
        self.permissions: dict[str, str] = dict(EXAMPLE["permissions"])
        # Nothing of this machine's environment is passed on but PATH, so no proxy, token or real address.
        self.environment = {
            "PATH": f"{folder / 'programs/bin'}:{os.environ['PATH']}",
            "HOME": str(folder / "home"),
            "MENDGATE_CACHE_DIR": str(cache),
            "GITHUB_API_URL": f"{self.github.url}/api",
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_REPOSITORY": REPOSITORY,
            "NPM_CONFIG_OFFLINE": "true",
            "NPM_CONFIG_UPDATE_NOTIFIER": "false",
            "RUNNER_OS": "Linux",
            "RUNNER_ARCH": "X64",
            "RUNNER_ENVIRONMENT": "github-hosted",
        }
        (folder / "home").mkdir()
        # No test may reach the real sudo, whatever this machine's sandbox is.
        self.stand_in("sudo", "exit 1")
        self.release()

    def stand_in(self, name: str, script: str) -> None:
        write_program(self.folder / "programs/bin" / name, script)

    def release(self, first: str = "", target: str = "x86_64", member: str = "mendgate") -> str:
        """Publishes an archive, and gives its digest.

        To be small, it holds a script that starts the binary.
        """
        script = f'#!/bin/sh\n{first}\nexec "{BINARY}" "$@"\n'.encode()
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            entry = tarfile.TarInfo(member)
            entry.size = len(script)
            tar.addfile(entry, io.BytesIO(script))
        name = f"mendgate-{VERSION}-{target}-unknown-linux-gnu.tar.gz"
        digest = hashlib.sha256(archive.getvalue()).hexdigest()
        self.github.downloads = {
            f"{RELEASE}/{name}": archive.getvalue(),
            f"{RELEASE}/SHA256SUMS": f"{'0' * 64}  other.whl\n{digest}  {name}\n".encode(),
        }
        return digest

    def git(self, *words: str, folder: Path | None = None) -> str:
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words]
        return (
            subprocess.check_output(command, cwd=folder or self.origin, env=self.environment).decode().strip()
        )

    def commit(self, branch: str, files: dict[str, str], subject: str = "Change the shop") -> str:
        self.git("switch", "-q", branch)
        self.write(files)
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.origin / name).parent.mkdir(parents=True, exist_ok=True)
            (self.origin / name).write_text(text)
            if text.startswith("#!"):
                (self.origin / name).chmod(0o755)
        self.git("add", "--force", ".")

    def open(
        self, change: dict[str, str], base: dict[str, str] = PROJECT, subject: str = "Change it"
    ) -> None:
        self.origin.mkdir()
        self.git("init", "-q", "--initial-branch=main")
        self.write(base)
        self.git("commit", "-q", "-m", "Open the shop")
        # The event keeps this, however far the branch moves on.
        self.first_base = self.git("rev-parse", "HEAD")
        self.git("branch", "change")
        self.github.head = self.commit("change", change, subject)

    def push(self, files: dict[str, str]) -> None:
        self.github.head = self.commit("change", files)

    def check_out(self, depth: int = 0, merged: bool = True) -> Path:
        """A new clone, at GitHub's trial merge or else at the head."""
        self.git("switch", "-q", "-C", "trial", "main" if merged else "change")
        self.git("merge", "-q", "--no-ff", "change", "-m", "Merge the change")
        clone = Path(tempfile.mkdtemp(dir=self.folder)) / "shop"
        self.git("clone", "-q", *([f"--depth={depth}"] if depth else []), f"file://{self.origin}", str(clone))
        self.git("switch", "-q", "--detach", folder=clone)
        return clone

    def new_job(self, workspace: Path, event: Json | None = None, name: str = "push") -> Job:
        workspace.mkdir(exist_ok=True)
        temp = Path(tempfile.mkdtemp(dir=self.folder))
        (temp / "event.json").write_text(json.dumps(event))
        environment = self.environment | {
            "GITHUB_WORKSPACE": str(workspace),
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "RUNNER_TEMP": str(temp),
        }
        github = {"event": event, "event_name": name, "repository": REPOSITORY, "run_attempt": 1}
        github |= {"token": TOKEN, "action_repository": "OWNER/mendgate"}
        return Job(workspace, temp, environment, {"github": github, "runner": {"temp": str(temp)}})

    def check(
        self,
        review: Json | None = None,
        *,
        inputs: dict[str, str] | None = None,
        workspace: Path | None = None,
        name: str | None = None,
        head: str | None = None,
    ) -> Job:
        """Runs the example workflow's job for a push, or for a review. The project needs no install."""
        event: Json = {"pull_request": {"number": NUMBER, "user": user("author")}}
        event["pull_request"]["head"] = {"sha": head or self.github.head}
        event["pull_request"]["base"] = {"sha": self.first_base, "ref": self.base_branch}
        if review:
            # A webhook has the state in lower case, and the REST API in upper case.
            event["review"] = {**review, "state": review["state"].lower()}
        name = name or ("pull_request_review" if review else "pull_request")
        job = self.new_job(workspace or self.check_out(), event, name)
        run, check = self.github.start_job(name)
        job.environment["GITHUB_RUN_ID"] = str(run["id"])
        job.contexts["job"] = {"check_run_id": check["id"]}
        self.github.token_permissions = self.permissions

        steps = [step for step in EXAMPLE["steps"] if "run" not in step]
        steps = [{**step, "with": inputs or {}} if step.get("id") == "mendgate" else step for step in steps]
        job.run_steps(steps, {}, {})
        self.github.end_job(run, check, job.is_green, job.annotations())
        assert "Traceback" not in job.log and TOKEN not in job.log + job.summary
        return job

    def as_fork(self) -> None:
        self.permissions = dict.fromkeys(self.permissions, "read")
