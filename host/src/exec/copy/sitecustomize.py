"""Makes Python import the copy of a project where an editable install names the project itself.

Python runs this at start-up, after it has read the installs' `.pth` files, because its folder is on PYTHONPATH.
"""

import os
import sys

HERE = os.path.dirname(__file__)
ORIGINAL = os.environ.get("MENDGATE_ORIGINAL", "")
COPY = os.environ.get("MENDGATE_COPY", "")


def moved(value: object) -> object:
    """Gives a path as it is in the copy. A list or a dictionary of paths is changed where it is."""
    if isinstance(value, list):
        value[:] = map(moved, value)
    elif isinstance(value, dict):
        value.update({key: moved(item) for key, item in value.items()})
    elif isinstance(value, str) and os.path.isabs(value):
        real = os.path.realpath(value)
        if (real + os.sep).startswith(ORIGINAL + os.sep):
            return COPY + real[len(ORIGINAL) :]
    return value


def move_installs() -> None:
    moved(sys.path)
    # setuptools keeps a finder's paths in its module, and other build backends in the finder itself.
    for finder in sys.meta_path:
        module = sys.modules.get(finder.__module__)
        if module is not None and "editable" in module.__name__:
            for holder in (module, finder):
                moved([value for name, value in vars(holder).items() if not name.startswith("__")])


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
if ORIGINAL and COPY:
    move_installs()
run_shadowed_sitecustomize()
