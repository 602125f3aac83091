"""Marks the changed statements that run, in the file that `src/lines.rs` lays out.

A changed file is imported with `seen[n] = 1` before each changed statement, where `seen` is that file mapped into
memory. This takes no frame and no tracer, slows no other code, and holds through a fork or a kill. Code that is run
in another way, such as a script, is traced.
"""

from __future__ import annotations

import _ast
import _posixsubprocess
import atexit
import mmap
import os
import sys
import warnings

TYPE_CHECKING = False  # Importing typing would cost more than the rest of this file.
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType
    from typing import Any

HERE = os.path.dirname(__file__)
PYTHON_UNWATCHED, NODE_UNWATCHED = 0, 1
LOADED, UNSURE, NEIGHBOUR_LOADED, STATEMENTS = range(4)
PLACEHOLDER = b"mendgate: the statements seen"
# By variable: what has a process watched, the reporters' addition that does so too, and the separator.
ADDITIONS = {
    "PYTHONPATH": (HERE, os.path.dirname(HERE), ":"),
    "NODE_OPTIONS": (f"--require={HERE}/watch.cjs", f"--require={os.path.dirname(HERE)}/preload.cjs", " "),
}
# Tests mock these, and fake file systems replace the modules that hold them.
open_file, compile_code, realpath, environ, fsencode, fsdecode = (
    open,
    compile,
    os.path.realpath,
    os.environ,
    os.fsencode,
    os.fsdecode,
)


class Seen(mmap.mmap):
    def __reduce__(self) -> Any:
        # A function is being sent somewhere with its code, as cloudpickle does.
        self[PYTHON_UNWATCHED] = 1
        return bytearray, (len(self),)


with open(os.path.join(HERE, "seen"), "r+b") as seen_file:
    SEEN = Seen(seen_file.fileno(), 0)


def read(path: str) -> bytes | None:
    try:
        with open_file(path, "rb") as file:
            return file.read()
    except (OSError, ValueError):
        return None


class File:
    """A changed file."""

    def __init__(self, row: str) -> None:
        offset, statements, path = row.split("\t", 2)
        self.offset, self.path, self.source = int(offset), realpath(path), read(path)
        self.folder, _, self.name = self.path.rpartition("/")
        places = (statement.split() for statement in statements.split(","))
        # The lines of each statement, by its place in SEEN.
        self.statements = {
            at: range(int(place[0]), int(place[2]) + 1) for at, place in enumerate(places, self.offset + STATEMENTS)
        }

    def mark(self, flag: int) -> None:
        SEEN[self.offset + flag] = 1

    def with_probes(self, plain: CodeType) -> CodeType:
        filename, with_code = plain.co_filename, set(lines_of(plain))
        starts: dict[int, list[int]] = {}
        for at, lines in self.statements.items():
            # A probe on a line with no code, such as a bare annotation, would be a new branch to coverage.py.
            if not with_code.isdisjoint(lines):
                starts.setdefault(lines[0], []).append(at)
        probed: set[int] = set()
        # Its warnings were given when it was compiled as it is.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree: Any = compile_code(self.source or b"", filename, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
            add_probes(tree, starts, probed)
            code = bind(compile_code(tree, filename, "exec", dont_inherit=True))
        for at in self.statements.keys() - probed:
            SEEN[at] = 1
        return code


with open(os.path.join(HERE, "files"), encoding="utf-8", newline="\n") as rows:
    FILES = [File(row[:-1]) for row in rows if row.endswith(".py\n")]
NAMES = {file.name for file in FILES}
FOLDERS: dict[str, str] = {}


def real_folder(path: str) -> str:
    folder = path.rpartition("/")[0]
    if folder not in FOLDERS or not folder.startswith("/"):
        FOLDERS[folder] = realpath(folder)
    return FOLDERS[folder]


def changed_file(path: str) -> File | None:
    """The changed file that `path` is, or is a copy of."""
    name = path.rpartition("/")[2]
    if name not in NAMES:
        return None
    source, folder = read(path), real_folder(path)
    alike = sorted((file for file in FILES if file.name == name), key=lambda file: file.folder != folder)
    if alike[0].folder == folder and alike[0].source != source:
        alike[0].mark(UNSURE)
    return next((file for file in alike if file.source == source), None)


def add_probes(node: Any, starts: dict[int, list[int]], probed: set[int]) -> None:
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = []
        for child in getattr(node, field, ()):
            add_probes(child, starts, probed)
            if isinstance(child, _ast.stmt) and not must_come_first(child):
                line = min(part.lineno for part in (child, *getattr(child, "decorator_list", ())))
                block += [probe(at, line) for at in starts.get(line, ())]
                probed.update(starts.get(line, ()))
            block.append(child)
        if block:
            setattr(node, field, block)


def must_come_first(statement: Any) -> bool:
    is_text = isinstance(statement, _ast.Expr) and isinstance(statement.value, _ast.Constant)
    return is_text or getattr(statement, "module", None) == "__future__"


def probe(at: int, line: int) -> Any:
    """It stands on its statement's line, so that a tracer sees no line that it would not have seen."""
    place: Any = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}
    index: Any = _ast.Constant(at, **place)
    if sys.version_info < (3, 9):
        index = _ast.Index(index)
    target = _ast.Subscript(_ast.Constant(PLACEHOLDER, **place), index, _ast.Store(), **place)
    return _ast.Assign([target], _ast.Constant(1, **place), **place)


def bind(code: CodeType) -> CodeType:
    """Puts SEEN among the constants, so that the module gains no name."""

    def bound(value: Any) -> Any:
        if isinstance(value, type(code)):
            return bind(value)
        return SEEN if isinstance(value, bytes) and value == PLACEHOLDER else value

    return code.replace(co_consts=tuple(map(bound, code.co_consts)))


PROBED: list[CodeType] = []


def probe_imports() -> None:
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    get_code, source_to_code, get_data = loader.get_code, loader.source_to_code, loader.get_data

    def get_code_with_probes(self: Any, name: str) -> Any:
        # This also writes the usual bytecode cache, which never holds a probe.
        code = get_code(self, name)
        try:
            is_plain = type(self).source_to_code is source_to_code and type(self).get_data is get_data
            file = changed_file(code.co_filename) if is_plain else None
            if file:
                code = file.with_probes(code)
                PROBED.append(code)
                file.mark(LOADED)
        except Exception:
            SEEN[PYTHON_UNWATCHED] = 1
        return code

    loader.get_code = get_code_with_probes


class Tracer:
    """Follows the changed files that were not imported in the usual way."""

    def __init__(self) -> None:
        self.files: list[File] = []
        # By file name and line, the statements that have not run.
        self.waiting: dict[str, dict[int, list[int]]] = {}
        self.is_switching = False

    def follow(self, file: File, code: CodeType) -> None:
        threading: Any = sys.modules.get("threading")
        if sys.gettrace() not in (None, self.call) or (threading and threading.active_count() > 1):
            file.mark(UNSURE)
            return
        file.mark(LOADED)
        with_code, waiting = set(lines_of(code)), self.waiting.setdefault(code.co_filename, {})
        for at, lines in file.statements.items():
            if with_code.isdisjoint(lines):
                SEEN[at] = 1
            for line in () if SEEN[at] else lines:
                waiting.setdefault(line, []).append(at)
        if waiting:
            self.files.append(file)
            __import__("threading").settrace(self.call)
            self.switch(self.call)

    def switch(self, function: Any) -> None:
        self.is_switching = True
        sys.settrace(function)
        self.is_switching = False

    def call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        return self.line if self.waiting.get(frame.f_code.co_filename) else None

    def line(self, frame: FrameType, _event: str, _argument: object) -> Any:
        for at in self.waiting[frame.f_code.co_filename].pop(frame.f_lineno, ()):
            SEEN[at] = 1
        return self.line

    def give_up(self) -> None:
        for file in self.files:
            file.mark(UNSURE)

    def check_at_exit(self) -> None:
        # Python drops a tracer that meets the recursion limit.
        if sys.gettrace() != self.call:
            self.give_up()


def lines_of(code: CodeType) -> Iterator[int | None]:
    yield from (line for _, line in __import__("dis").findlinestarts(code))
    for inner in code.co_consts:
        if isinstance(inner, type(code)):
            yield from lines_of(inner)


TRACER = Tracer()


def on_exec(code: Any) -> None:
    path = getattr(code, "co_filename", "<")
    if path.startswith("<"):
        return
    file = None if any(code is probed for probed in PROBED) else changed_file(path)
    if file:
        TRACER.follow(file, code)
    folder = real_folder(path)
    for file in FILES:
        if file.folder == folder:
            file.mark(NEIGHBOUR_LOADED)


def on_compile(source: object, filename: object) -> None:
    """Code that is compiled under another name cannot be followed."""
    if isinstance(source, bytes):
        for file in FILES:
            if source == file.source and not str(filename).endswith((file.name, "<unknown>")):
                file.mark(UNSURE)


def on_import(_name: str, extension: str | None, *_: object) -> None:
    """Cython and mypyc put a compiled module in a file's place."""
    for file in FILES if extension else ():
        if f"/{file.name[:-2]}" in str(extension):
            file.mark(UNSURE)


def on_settrace() -> None:
    # A new thread takes up the tracer by itself.
    if TRACER.files and not TRACER.is_switching and sys.gettrace() is not None:
        TRACER.give_up()


def on_launch(*_: object) -> None:
    """These ways to start a program pass nothing on."""
    SEEN[PYTHON_UNWATCHED] = SEEN[NODE_UNWATCHED] = 1


LISTENERS: dict[str, Any] = {
    "exec": on_exec,
    "compile": on_compile,
    "import": on_import,
    "sys.settrace": on_settrace,
    "os.system": on_launch,
    "os.exec": on_launch,
}


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in LISTENERS:
        try:
            LISTENERS[event](*arguments)
        except Exception:
            SEEN[PYTHON_UNWATCHED] = 1


def child_environment(arguments: Any, given: Any) -> dict[str, str]:
    """The environment with which a child is watched too."""
    words = " ".join(map(fsdecode, arguments)).split()
    for program, option in zip(words, words[1:]):
        is_python = program.rpartition("/")[2].startswith("python")
        if is_python and option[:1] == "-" and option[1:].isalpha() and set(option) & set("IES"):
            SEEN[PYTHON_UNWATCHED] = 1
        if program.rpartition("/")[2] == "env" and option in ("-i", "-"):
            on_launch()
    if any(word.startswith(("PYTHONPATH=", "NODE_OPTIONS=")) for word in words):
        on_launch()
    environment = {fsdecode(name): fsdecode(value) for name, value in given.items()}
    for name, (added, reporters, separator) in ADDITIONS.items():
        value = environment.get(name, "")
        if reporters not in value.split(separator):
            environment[name] = added + separator + value if value else added
    return environment


def follow_children() -> None:
    fork_exec: Any = _posixsubprocess.fork_exec

    def fork_exec_watched(*arguments: Any) -> Any:
        command, entries = arguments[0], arguments[5]
        given = environ if entries is None else dict(entry.split(b"=", 1) for entry in entries)
        entries = [fsencode(f"{name}={value}") for name, value in child_environment(command, given).items()]
        return fork_exec(*arguments[:5], entries, *arguments[6:])

    def watched(spawn: Any) -> Any:
        def spawn_watched(path: Any, command: Any, given: Any, **options: Any) -> Any:
            return spawn(path, command, child_environment(command, environ if given is None else given), **options)

        return spawn_watched

    _posixsubprocess.fork_exec = fork_exec_watched
    os.posix_spawn, os.posix_spawnp = watched(os.posix_spawn), watched(os.posix_spawnp)
    if hasattr(sys.modules.get("subprocess"), "_fork_exec"):
        vars(sys.modules["subprocess"])["_fork_exec"] = fork_exec_watched


def hide_additions() -> None:
    for name, (added, _, separator) in ADDITIONS.items():
        parts = environ.get(name, "").split(separator)
        if parts == [added]:
            del environ[name]
        elif added in parts:
            environ[name] = separator.join(part for part in parts if part != added)


hide_additions()
follow_children()
if FILES:
    probe_imports()
    atexit.register(TRACER.check_at_exit)
    sys.addaudithook(audit)
