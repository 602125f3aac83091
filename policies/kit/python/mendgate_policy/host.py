"""What a policy can ask of its host. Outside WebAssembly, `sources` and `logs` stand in for it."""

import sys

MAX_READ_BYTES = 1 << 20

sources: dict[str, bytes] = {}
logs: list[str] = []

if sys.platform == "wasi":
    from wit_world.imports.host import log, read, size
else:

    def log(message: str) -> None:
        """Adds a line to the run's record."""
        logs.append(message)

    def size(source: str) -> int | None:
        """The size in bytes of a source, if this question has one of that name.

        Sources are `output`, `diff`, `report:PATH`, `before:PATH` for each file of the baseline, and
        `after:PATH` for each changed file.
        """
        return len(sources[source]) if source in sources else None

    def read(source: str, offset: int, length: int) -> bytes:
        """Part of a source: at most 1 MiB a call."""
        return sources.get(source, b"")[offset : offset + min(length, MAX_READ_BYTES)]


def read_text(source: str) -> str | None:
    """A whole source as text, if this question has one of that name."""
    total = size(source)
    if total is None:
        return None
    parts = (read(source, offset, MAX_READ_BYTES) for offset in range(0, total, MAX_READ_BYTES))
    return b"".join(parts).decode(errors="replace")
