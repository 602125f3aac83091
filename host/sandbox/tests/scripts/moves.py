"""Renames and links between folders in each way that there is, and prints how each ended and what is left."""

import ctypes
import errno
import os
from collections.abc import Callable
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
AT_FDCWD, NO_REPLACE, EXCHANGE = -100, 1, 2

for name in ("a/tree/inner", "b"):
    Path(name).mkdir(parents=True)
for name in ("a/1", "a/2", "a/3", "a/4", "a/5", "a/6", "b/taken", "b/other"):
    Path(name).write_text(name)
Path("door").symlink_to("b")
Path("a/pointer").symlink_to("nowhere")
A, B = (os.open(name, os.O_RDONLY) for name in "ab")


def rename_with(flags: int, old: bytes, new: bytes) -> None:
    if LIBC.renameat2(AT_FDCWD, old, AT_FDCWD, new, flags) != 0:
        raise OSError(ctypes.get_errno(), "refused")


MOVES: dict[str, Callable[[], None]] = {
    "relative": lambda: os.rename("a/1", "1"),
    "absolute": lambda: os.rename(Path.cwd() / "a/2", Path.cwd() / "b/../b/2"),
    "descriptors": lambda: os.rename("3", "3", src_dir_fd=A, dst_dir_fd=B),
    "through a link": lambda: os.rename(b"a/4", b"door/\xff"),
    "replacing": lambda: os.rename("a/5", "b/taken"),
    "not replacing": lambda: rename_with(NO_REPLACE, b"a/6", b"b/taken"),
    "exchanging": lambda: rename_with(EXCHANGE, b"a/6", b"b/other"),
    "a folder": lambda: os.rename("a/tree/", "b/tree//"),
    "a file as a folder": lambda: os.rename("a/6/", "b/6"),
    "into itself": lambda: os.rename("b/tree", "b/tree/inner/tree"),
    "missing": lambda: os.rename("a/missing", "b/missing"),
    "to a missing folder": lambda: os.rename("a/6", "missing/6"),
    "no name": lambda: os.rename("", "b/none"),
    "a symbolic link": lambda: os.rename("a/pointer", "b/pointer"),
    "link": lambda: os.link("a/6", "b/hard"),
    "link again": lambda: os.link("a/6", "b/hard"),
    "link by descriptors": lambda: os.link("6", "harder", src_dir_fd=A, dst_dir_fd=B),
    "link to a symbolic link": lambda: os.link("b/pointer", "a/pointer", follow_symlinks=False),
}

for name, move in MOVES.items():
    try:
        move()
        print(name, "worked")
    except OSError as error:
        print(name, errno.errorcode[error.errno or 0])
for path in sorted([*Path().glob("*"), *Path().glob("[ab]/**/*")]):
    print(ascii(str(path)), path.is_file() and (path.read_text(), path.stat().st_nlink))
