"""Carries the reporters through tox and nox, which give their commands a clean environment."""

from __future__ import annotations

import os
import subprocess
from typing import Any

from mendgate_channel import HERE, Channel


def attach(_wrapper: object) -> None:
    popen: Any = subprocess.Popen
    start = popen.__init__

    def start_with_reporters(self: Any, *args: Any, **kwargs: Any) -> None:
        env = kwargs.get("env")
        if env is not None and not Channel.busy:
            path = os.pathsep.join(filter(None, [HERE, env.get("PYTHONPATH")]))
            kwargs["env"] = {**env, "PYTHONPATH": path}
        start(self, *args, **kwargs)

    popen.__init__ = start_with_reporters
