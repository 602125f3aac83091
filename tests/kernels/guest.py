"""Uses mendgate in the machine that `boot` starts: repairs, limits, and the advice that applies there."""

import json
import platform
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

MENDGATE = "/opt/tests/mendgate"
CACHE = "/var/tmp/compiled-policies"
LEVELS = ["full", "reduced"]
USERS = {
    "root": "",
    "plain": "setpriv --reuid plain --regid plain --clear-groups --reset-env"
    " env XDG_RUNTIME_DIR=/run/user/1000",
}
CALC = "def add(a, b):\n    return a - b\n"
CALC_TESTS = """import unittest

from calc import add


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""


def sh(command: str, folder: str = "/opt/tests") -> str:
    return subprocess.run(
        command, shell=True, cwd=folder, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def mendgate(prefix: str, arguments: str, folder: str = "/opt/tests") -> Any:
    """The JSON that it prints, whatever its status."""
    return json.loads(sh(f"{prefix} {MENDGATE} --json {arguments} || :", folder))


def check(prefix: str, name: str) -> Any:
    return next(check for check in mendgate(prefix, "doctor")["checks"] if check["name"] == name)


def advised(prefix: str, name: str) -> str:
    """The first command in the advice for a check that fails."""
    found = check(prefix, name)
    assert not found["ok"], found
    return str(re.findall("`(.*?)`", found["advice"])[0])


def with_cgroup(user: str) -> str:
    return f"{USERS[user]} {advised(USERS[user], 'cgroups')}"


def project_of(user: str) -> str:
    folder = tempfile.mkdtemp(dir="/var/tmp")
    Path(folder, "calc.py").write_text(CALC)
    Path(folder, "test_calc.py").write_text(CALC_TESTS)
    Path(folder, ".gitignore").write_text("__pycache__/\n")
    sh("git init -q -b main && git add -A && git -c user.name=t -c user.email=t@t commit -qm start", folder)
    sh(f"chown -R {user}: .", folder)
    return folder


class Machine(unittest.TestCase):
    def test_the_doctor_finds_this_kernel(self) -> None:
        abi = {"6.1": 2, "6.12": 6}[".".join(platform.release().split(".")[:2])]
        for prefix in USERS.values():
            report = mendgate(prefix, "doctor")
            self.assertEqual(report["sandbox"], "full")
            self.assertIn(f"ABI {abi}", [check["detail"] for check in report["checks"]])
            self.assertEqual([check["name"] for check in report["checks"] if not check["ok"]], ["cgroups"])

    def test_the_advised_cgroup_enforces_limits_and_is_left_empty(self) -> None:
        commands = {
            "memory": "--max-memory 40 -- python3 -S -c 'b\"x\" * (200 << 20)'",
            "processes": "--max-processes 5 -- sh -c 'for n in 1 2 3 4 5 6; do sleep 300 & done; wait'",
            None: "--max-memory 40 -- grep -q /mendgate[.] /proc/self/cgroup",
        }
        for user in USERS:
            prefix, folder = with_cgroup(user), project_of(user)
            self.assertTrue(check(prefix, "cgroups")["ok"])
            for level in LEVELS:
                for limit, command in commands.items():
                    with self.subTest(user=user, level=level, limit=limit):
                        # The scope lasts while the shell does, and with it what mendgate has left there.
                        left = "find /sys/fs/cgroup -name 'mendgate.*' | grep . && exit 1"
                        script = f"{MENDGATE} --json gate --sandbox {level} {command}; {left} || :"
                        ran = json.loads(sh(f"{prefix} sh -c {shlex.quote(script)}", folder))
                        self.assertEqual((ran["limit"], ran["exit_code"] == 0), (limit, limit is None))
                        self.assertFalse([gap for gap in ran["unenforced"] if "sampled" in gap])

    def test_a_repair_is_verified_and_applied(self) -> None:
        for user in USERS:
            # Compiling them is most of a first run's time, so the second user takes over the first one's.
            sh(f"mkdir -p {CACHE} && chown -R {user}: {CACHE}")
            prefix = f"{with_cgroup(user)} env MENDGATE_CACHE_DIR={CACHE}"
            for level in LEVELS:
                with self.subTest(user=user, level=level):
                    folder = project_of(user)
                    repairer = shlex.quote("sed -i 's/a - b/a + b/' calc.py")
                    flags = f"--yes --sandbox {level} --max-memory 500 --repairer {repairer}"
                    result = mendgate(prefix, f"fix {flags} -- python3 -m unittest test_calc", folder)
                    self.assertEqual((result["status"], result["sandbox"]), ("verified", level), result)
                    self.assertEqual(Path(folder, "calc.py").read_text(), CALC)
                    sh(f"{prefix} {MENDGATE} apply", folder)
                    self.assertEqual(Path(folder, "calc.py").read_text(), CALC.replace("-", "+"))

    def test_the_advised_setting_brings_namespaces_back(self) -> None:
        for setting in ["kernel.unprivileged_userns_clone", "user.max_user_namespaces"]:
            with self.subTest(setting=setting):
                self.addCleanup(sh, f"sysctl {setting}={sh(f'sysctl -n {setting}')}")
                sh(f"sysctl {setting}=0")
                self.assertEqual(mendgate(USERS["plain"], "doctor")["sandbox"], "reduced")
                sh(advised(USERS["plain"], "namespaces").removeprefix("sudo "))
                self.assertEqual(mendgate(USERS["plain"], "doctor")["sandbox"], "full")

    def test_the_advice_works_in_docker(self) -> None:
        # Left to start containerd itself, Docker would wait too briefly for an emulated processor.
        start = "systemd-run -q -p Type=notify -p Delegate=yes -p TimeoutStartSec=infinity"
        sh(f"{start} containerd")
        sh(f"{start} dockerd --containerd /run/containerd/containerd.sock --bridge=none --iptables=false")
        sh("tar -c -C / bin lib lib64 etc/passwd etc/group | docker import - debian")

        def docker(options: str) -> str:
            shared = "-v /usr:/usr:ro -v /opt/tests:/opt/tests:ro -w /opt/tests --tmpfs /tmp"
            return f"docker run --rm --init --network none {shared} {options} debian"

        self.assertEqual(mendgate(docker(""), "doctor")["sandbox"], "reduced")
        self.assertTrue(check(docker(advised(docker(""), "connection check")), "connection check")["ok"])
        unconfined = advised(docker(""), "namespaces")
        self.assertTrue(check(docker(unconfined), "namespaces")["ok"])
        volume = "-v /state -e MENDGATE_STATE_DIR=/state/mendgate"
        self.assertEqual(mendgate(docker(f"{unconfined} {volume}"), "doctor")["sandbox"], "full")


if __name__ == "__main__":
    unittest.main()
