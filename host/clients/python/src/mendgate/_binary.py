"""Finds the program that was installed with this package."""

import csv
import os
from importlib import metadata


def find_binary() -> str:
    """The path of the program that came in the same wheel as this module. PATH plays no part."""
    site = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    for distribution in metadata.distributions(name="mendgate", path=[site]):
        # Not `distribution.files`, which in Python 3.12 leaves out what is not where the record says.
        for path, _digest, size in csv.reader((distribution.read_text("RECORD") or "").splitlines()):
            if os.path.basename(path) != "mendgate":
                continue
            # `pip install --target` moves the program to `bin` after it has written the record. The recorded
            # path then leads out of the target, perhaps to another release, which its size gives away.
            for place in (os.path.join(site, "bin", "mendgate"), os.path.normpath(os.path.join(site, path))):
                if os.path.isfile(place) and size in ("", str(os.path.getsize(place))):
                    return place
    raise FileNotFoundError(
        f"the mendgate program that belongs to the package in {site} is missing; install the wheel again"
    )
