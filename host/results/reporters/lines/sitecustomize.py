"""Starts the watching of changed lines, and no reporter. The processes that tests start find this one."""

import os
import sys

HERE = os.path.dirname(__file__)


def start_watching() -> None:
    with open(os.path.join(HERE, "watch.py"), "rb") as source:
        # Under a name that is no file's, the project's own coverage tool does not measure it.
        code = compile(source.read(), "<mendgate>", "exec")
    exec(code, {"__name__": "mendgate_watch", "__file__": source.name})  # noqa: S102 - the file is our own.


def run_shadowed_sitecustomize() -> None:
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


sys.path[:] = [entry for entry in sys.path if entry != HERE]
try:
    start_watching()
except Exception:
    # The first byte says that some Python process went unwatched.
    with open(os.path.join(HERE, "seen"), "r+b") as seen:
        seen.write(b"\1")
run_shadowed_sitecustomize()
