"""Runs steps as GitHub's runner does.

`run` steps really run; a step that uses another's action is only noted.
"""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from expressions import evaluate, expand
from mock_github import Json

ROOT = Path(__file__).resolve().parents[2]
BASH = "bash --noprofile --norc -eo pipefail {0}"


def load(path: str) -> Json:
    return dict(yaml.safe_load((ROOT / path).read_text()))


@dataclass
class Job:
    workspace: Path
    temp: Path
    environment: dict[str, str]
    contexts: Json
    is_green: bool = True
    log: str = ""
    summary: str = ""
    outputs: dict[str, str] = field(default_factory=dict)
    """Those of the last of our actions that ran."""
    used: dict[str, Json] = field(default_factory=dict)
    """The inputs that each action of another's got."""

    def run_steps(self, steps: list[Json], contexts: Json, variables: dict[str, str]) -> Json:
        """Returns the context `steps`."""
        contexts = {**self.contexts, **contexts, "steps": {}}
        for step in steps:
            condition = step.get("if", "'always'")
            if (self.is_green or "cancelled()" in condition) and evaluate(condition, contexts):
                given = {key: expand(value, contexts) for key, value in step.get("with", {}).items()}
                own = {key: expand(value, contexts) for key, value in step.get("env", {}).items()}
                if "run" in step:
                    assert "${{" not in step["run"], "an expression would become part of a command"
                    outputs = self.run_script(step["run"], variables | own, step.get("shell", BASH))
                elif ours := re.fullmatch(r"OWNER/mendgate/(.*)@v[\d.]+", step["uses"]):
                    outputs = self.run_action(ours[1], given)
                else:
                    self.used[step["uses"].partition("@")[0]], outputs = given, {}
                contexts["steps"][step.get("id")] = {"outputs": outputs}
        return dict(contexts["steps"])

    def run_action(self, folder: str, given: dict[str, str]) -> dict[str, str]:
        action = load(f"{folder}/action.yml")
        inputs = {name: described["default"] for name, described in action["inputs"].items()}
        assert given.keys() <= inputs.keys()
        path = {"GITHUB_ACTION_PATH": str(ROOT / folder)}
        steps = self.run_steps(action["runs"]["steps"], {"inputs": inputs | given}, path)
        outputs = action.get("outputs", {})
        self.outputs = {name: expand(outputs[name]["value"], {"steps": steps}) for name in outputs}
        return self.outputs

    def run_script(self, script: str, variables: dict[str, str], shell: str = BASH) -> dict[str, str]:
        folder = Path(tempfile.mkdtemp(dir=self.temp))
        files = {name: folder / name for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")}
        for file in files.values():
            file.touch()
        (folder / "script").write_text(script)
        done = subprocess.run(
            [word.format(folder / "script") for word in shell.split()],
            cwd=self.workspace,
            env=self.environment | variables | {name: str(file) for name, file in files.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.is_green &= done.returncode == 0
        self.log += done.stdout.decode()
        # pytest shows it if the test fails.
        print(done.stdout.decode(), end="")
        self.summary += files["GITHUB_STEP_SUMMARY"].read_text()
        for added in files["GITHUB_PATH"].read_text().splitlines():
            self.environment["PATH"] = added + os.pathsep + self.environment["PATH"]
        return dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())

    def commands(self) -> list[str]:
        """The lines of the log that the runner would obey."""
        return [line for line in re.split(r"[\r\n]", self.log) if re.search(r"^\s*::|##\[", line)]

    def annotations(self) -> list[Json]:
        lines = (re.fullmatch(r"::(\w+) title=(.*?)::(.*)", line) for line in self.commands())
        return [{"annotation_level": each[1], "title": each[2], "message": each[3]} for each in lines if each]

    def result(self) -> Any:
        return json.loads(Path(self.outputs["result"]).read_text())
