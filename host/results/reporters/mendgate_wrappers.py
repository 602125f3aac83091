"""Carries the reporters through tox and nox, which give their commands a clean environment."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import Any

from mendgate_channel import HERE, Channel
from mendgate_offline import install_without_network

IS_OFFLINE = "MENDGATE_OFFLINE" in os.environ
# With these, the tests would load what an earlier run installed. nox's -R is -r and the first.
KEEPS_OLD_CODE = ("--no-install", "--skip-pkg-install", "--skip-env-install")


def attach(wrapper: Any) -> None:
    popen: Any = subprocess.Popen
    start = popen.__init__

    def start_with_reporters(self: Any, args: Any, *more: Any, **kwargs: Any) -> None:
        if kwargs.get("env") is not None and not Channel.busy:
            env = kwargs["env"] = dict(kwargs["env"])
            if IS_OFFLINE and isinstance(args, (list, tuple)):
                args = install_without_network([os.fspath(word) for word in args], env)
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [HERE, env.get("PYTHONPATH")]))
        start(self, args, *more, **kwargs)

    popen.__init__ = start_with_reporters
    if is_started_as(wrapper.__name__):
        own = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
        options = ["-r" if word == "-R" else word for word in sys.argv[1:own] if word not in KEEPS_OLD_CODE]
        # nox would delete each environment, and could not fill the new one.
        sys.argv[1:own] = ["-r", *options] if IS_OFFLINE and wrapper.__name__ == "nox" else options


def is_started_as(name: str) -> bool:
    return os.path.basename(sys.argv[0]) == name or getattr(sys, "orig_argv", [])[1:3] == ["-m", name]
