"""Attaches the reporters when a test runner is imported, and otherwise stays out of the way.

Python runs this at start-up because its folder leads PYTHONPATH. Every Python process of a gate pays for it,
so it imports next to nothing.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing typing would cost more than the rest of this file.
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

HERE = os.path.dirname(__file__)
ADAPTERS = {
    "_pytest.config": "mendgate_pytest",
    "unittest": "mendgate_unittest",
    "tox": "mendgate_wrappers",
    "nox": "mendgate_wrappers",
}


def load(name: str) -> Any:
    """Imports one of our modules without putting our folder back on sys.path."""
    if name not in sys.modules:
        module = type(sys)(name)
        module.__file__ = os.path.join(HERE, name + ".py")
        with open(module.__file__, "rb") as source:
            code = compile(source.read(), module.__file__, "exec")
        sys.modules[name] = module
        exec(code, module.__dict__)  # noqa: S102 - the file is our own.
    return sys.modules[name]


def is_pytest() -> bool:
    """Whether this process is pytest, which imports unittest and has no use for its adapter."""
    command = getattr(sys, "orig_argv", sys.argv)
    return command[1:3] == ["-m", "pytest"] or os.path.basename("".join(sys.argv[:1])) == "pytest"


class Loader:
    """Lets the real loader run a module, then hands the module to its adapter."""

    def __init__(self, real: Any) -> None:
        self.real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.real
        self.real.exec_module(module)
        adapter = ADAPTERS.pop(module.__spec__.name, None)
        if adapter and not (adapter == "mendgate_unittest" and is_pytest()):
            load("mendgate_channel")
            if adapter == "mendgate_wrappers":
                load("mendgate_offline")
            load(adapter).attach(module)


class Finder:
    """Notices the import of a runner."""

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in ADAPTERS:
            return None
        for finder in sys.meta_path:
            if finder is not self and hasattr(finder, "find_spec"):
                spec: Any = finder.find_spec(name, path, target)
                if spec is not None:
                    if hasattr(spec.loader, "exec_module"):
                        spec.loader = Loader(spec.loader)
                    found: ModuleSpec = spec
                    return found
        return None


def run_shadowed_sitecustomize() -> None:
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


def leave_path() -> None:
    # Our folder is named twice where a script wrote `PYTHONPATH=$PYTHONPATH:x`. Had the variable been empty,
    # as it would be without us, that entry would have meant the working folder.
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    was_empty = entries.count(HERE) > 1 and not load("mendgate_channel").SETTINGS["had_pythonpath"]
    sys.path[:] = [os.getcwd() if entry == HERE else entry for entry in sys.path if entry != HERE or was_empty]


leave_path()
sys.meta_path.insert(0, Finder())
# This folder is there if changed lines are to be watched. Its own sitecustomize is then the next to run.
if os.path.isdir(os.path.join(HERE, "lines")):
    sys.path.insert(0, os.path.join(HERE, "lines"))
run_shadowed_sitecustomize()
