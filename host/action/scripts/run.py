"""One run of mendgate, in a folder outside the checkout through which the steps share it."""

import hashlib
import json
import os
import subprocess
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pull_request import PullRequest
from runner import Refusal, workspace

# Left out of mendgate's environment, so that no grant can pass them to a gate.
TOKENS = ("GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_")


@dataclass
class Approval:
    """A maintainer's review that stands."""

    by: str
    url: str
    handoffs: list[str]
    """The ids of the handoffs that had been shown when it was submitted."""


@dataclass
class Run:
    folder: str
    name: str
    program: str
    project: str
    flags: list[str]
    """For `check` and `approve` alike."""
    exit_code: int | None = None
    reviewable: bool = False
    """Whether `check` ended in a handoff that a review may approve."""
    approvals: list[Approval] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Why a review did not count, in Markdown."""

    @staticmethod
    def load() -> "Run":
        fields = json.loads(Path(os.environ["FOLDER"], "state.json").read_bytes())
        fields["approvals"] = [Approval(**approval) for approval in fields["approvals"]]
        return Run(**fields)

    def save(self) -> None:
        Path(self.folder, "state.json").write_text(json.dumps(asdict(self)))

    def file(self, name: str) -> Path:
        return Path(self.folder, "upload", name)

    def mendgate(self, command: str, words: list[str]) -> None:
        """Runs a command, whose result and reports replace those of the one before."""
        reports = {"junit": "junit.xml", "sarif": "findings.sarif", "summary": "summary.md"}
        line = [self.program, command, "--json", f"--runs-dir={self.file('runs')}", *self.flags]
        for flag, name in reports.items():
            self.file(name).unlink(missing_ok=True)
            line.append(f"--{flag}={self.file(name)}")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(TOKENS)}
        # Progress goes to the log, and mendgate keeps workflow commands out of it.
        with self.file("result.json").open("wb") as result:
            self.exit_code = subprocess.run(
                [*line, *words], cwd=self.project, env=environment, stdin=subprocess.DEVNULL, stdout=result
            ).returncode

    def result(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.file("result.json").read_bytes()))
        except ValueError as error:
            raise Refusal(f"mendgate ended with code {self.exit_code}, and gave no result.") from error

    def passed(self) -> bool:
        return self.exit_code == 0 and self.result()["checks_passed"] is True

    def handoff_id(self, pull: PullRequest) -> str | None:
        """A digest of all that a person is asked to accept, or None unless a diff waits for one.

        It leaves out the base's commit. So an approval outlasts a move of the base, unless that changes one
        of the diff's files or a reason. The gates run on the new base in any case.
        """
        result = self.result()
        # A plan that waits is never approved here: that would give its grants.
        if result["status"] != "handoff" or not result["diff_digest"]:
            return None
        reasons = sorted(
            json.dumps([finding.get(key) for key in ("code", "message", "path", "line")])
            for finding in result["findings"]
            if finding["blocking"]
        )
        place = [
            self.name,
            os.path.relpath(self.project, workspace()),
            pull.number,
            pull.base_branch,
            pull.head,
        ]
        asked = [place, result["diff_digest"], sorted(result["triggers"]), reasons]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()
