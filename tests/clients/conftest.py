from collections.abc import Iterator
from pathlib import Path

import pytest

import mendgate
from support import BROKEN, TEST, processes, write_project


@pytest.fixture
def project(tmp_path: Path) -> Iterator[Path]:
    """A project with one failing test. No process may outlive a test that uses it."""
    folder = write_project(tmp_path / "project", {"calc.py": BROKEN, "test_calc.py": TEST})
    yield folder
    assert processes(folder) == []


@pytest.fixture
def client(project: Path) -> mendgate.Client:
    return mendgate.Client(project)
