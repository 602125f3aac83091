import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from world import World


@pytest.fixture
def world(tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[World]:
    # Compiling the policies takes seconds, so the tests share a cache, and take the caller's if there is one.
    cache = os.environ.get("MENDGATE_CACHE_DIR") or tmp_path_factory.getbasetemp() / "cache"
    world = World(tmp_path, Path(cache))
    yield world
    world.github.close()
    assert world.github.faults == []
