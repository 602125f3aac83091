"""Gets the `full` sandbox on a hosted runner, where Ubuntu's AppArmor denies user namespaces."""

import json
import os
import re
import subprocess
from pathlib import Path

from runner import Refusal, annotate, find_program

APPARMOR_SWITCH = "kernel.apparmor_restrict_unprivileged_userns"


def get_full(program: Path) -> None:
    advice = advice_for_full(program)
    # A hosted runner is thrown away after the job. Any other machine is its owner's to change.
    if advice and APPARMOR_SWITCH in advice and os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted":
        # The profile comes first, since it allows namespaces to this program alone.
        if re.fullmatch(r"[\w/.+ -]+", str(program)):
            profile = f'abi <abi/4.0>, profile mendgate "{program}" flags=(unconfined) {{ userns, }}\n'
            sudo(["apparmor_parser", "--replace"], profile)
            advice = advice_for_full(program)
        if advice is not None:
            sudo(["sysctl", f"{APPARMOR_SWITCH}=0"])
            advice = advice_for_full(program)
    if advice is not None:
        annotate("notice", f"This runner does not allow the `full` sandbox. To get it: {advice}")


def advice_for_full(program: Path) -> str | None:
    """What `doctor` says of the mechanisms that are missing, or None if the level is `full`."""
    try:
        doctor = subprocess.run([program, "doctor", "--json"], cwd=program.parent, capture_output=True)
        found = json.loads(doctor.stdout)
    except (OSError, ValueError) as error:
        raise Refusal(f"mendgate does not run on this machine: {error}") from error
    if found.get("sandbox") == "full":
        return None
    # Cgroups only make limits exact, and no level needs them.
    needed = [check for check in found.get("checks", []) if check["name"] != "cgroups"]
    return "; ".join(check["advice"] for check in needed if check["advice"]) or "see `mendgate doctor`"


def sudo(command: list[str], text: str = "") -> None:
    """A failure is no error: `doctor` is asked again afterwards."""
    if program := find_program("sudo"):
        subprocess.run([program, "--non-interactive", *command], input=text, text=True)
