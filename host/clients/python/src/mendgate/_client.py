"""The program's commands, as methods."""

import hashlib
import os
from collections.abc import Mapping

from ._binary import find_binary
from ._repairer import Repairer
from ._run import Run
from ._types import Result
from ._words import Command, Flags, StrPath, command_words, file_name, flag_words, shell_text

# A handoff may have no diff. Naming the empty one keeps a repeated approval from allowing a later diff.
EMPTY_DIFF = hashlib.sha256().hexdigest()


class Client:
    """Runs mendgate in one project.

    `env` replaces the program's environment, and `binary` the program that came with this package.

    A command is a list of arguments, or a string for a shell. `flags` takes any other flag by its name, as in
    `{"max-iterations": 5, "strict": True, "gate": ["ruff check", "mypy"]}`. Paths are from the project's folder.
    """

    def __init__(
        self, folder: StrPath = ".", *, env: Mapping[str, str] | None = None, binary: StrPath | None = None
    ) -> None:
        self._folder = os.path.abspath(folder)
        self._env = None if env is None else dict(env)
        self._binary = find_binary() if binary is None else os.fspath(binary)

    def fix(
        self,
        target: Command | None = None,
        *,
        suite: Command | None = None,
        agent: str | None = None,
        repairer: Repairer | None = None,
        yes: bool = False,
        flags: Flags | None = None,
    ) -> Run:
        """Has a repairer make `target` pass, and proves the fix. `yes` approves the plan in advance."""
        named = {"suite": None if suite is None else shell_text(suite), "agent": agent, "yes": yes}
        return self._run("fix", named, flags, command_words(target), repairer)

    def check(
        self,
        suite: Command | None = None,
        *,
        base: str | None = None,
        patch: StrPath | None = None,
        yes: bool = False,
        flags: Flags | None = None,
    ) -> Run:
        """Judges the branch or the uncommitted change, or the file `patch`, whatever kind of change it is."""
        return self._run("check", {"base": base, "patch": file_name(patch), "yes": yes}, flags, command_words(suite))

    def verify(
        self,
        target: Command | None = None,
        *,
        suite: Command | None = None,
        base: str | None = None,
        patch: StrPath | None = None,
        yes: bool = False,
        flags: Flags | None = None,
    ) -> Run:
        """Proves a fix that exists: the uncommitted change, the branch since `base`, or the file `patch`."""
        whole = None if suite is None else shell_text(suite)
        named = {"suite": whole, "base": base, "patch": file_name(patch), "yes": yes}
        return self._run("verify", named, flags, command_words(target))

    def approve(
        self,
        result: Result,
        *,
        by: str | None = None,
        reason: str | None = None,
        choose: int | None = None,
        repairer: Repairer | None = None,
        flags: Flags | None = None,
    ) -> Run:
        """Approves the plan or the diff that `result` shows, and no other, and goes on."""
        named = {"by": by, "reason": reason, "choose": choose, **_subject(result, choose)}
        # The same diff may wait for other triggers by now.
        is_narrowed = choose is not None or (flags or {}).get("trigger")
        shown = {"trigger": None if is_narrowed else result["triggers"]}
        return self._run("approve", {**named, **shown}, flags, [_stored_run(result)], repairer)

    def reject(
        self,
        result: Result,
        *,
        reason: str,
        by: str | None = None,
        repairer: Repairer | None = None,
        flags: Flags | None = None,
    ) -> Run:
        """Turns down the plan or the diff that `result` shows, and tells the next attempt why."""
        named = {"by": by, "reason": reason, **_subject(result, None)}
        return self._run("reject", named, flags, [_stored_run(result)], repairer)

    def resume(self, run: Result | str, *, repairer: Repairer | None = None, flags: Flags | None = None) -> Run:
        """Goes on with a run that was cancelled, failed or spent its budget. A string is its id, name or folder."""
        return self._run("resume", {}, flags, [_stored_run(run)], repairer)

    def apply(self, run: Result | str, *, flags: Flags | None = None) -> Run:
        """Writes a proven fix to the project, uncommitted."""
        return self._run("apply", {}, flags, [_stored_run(run)])

    def _run(
        self,
        command: str,
        named: Flags,
        flags: Flags | None,
        operands: list[str],
        repairer: Repairer | None = None,
    ) -> Run:
        # `apply` has no events, and prints only its result.
        output = {"json" if command == "apply" else "events": True, "repairer-stdio": repairer is not None}
        options = [*flag_words(output), *flag_words(named), *flag_words(flags or {})]
        return Run([self._binary, "-C", self._folder, command, *options, "--", *operands], self._env, repairer)


def _stored_run(run: Result | str) -> str:
    """Never nothing, which the program would take for the latest run."""
    name = run if isinstance(run, str) else run.get("run_dir")
    if not name:
        raise ValueError("there is no stored run to go on with")
    return name


def _subject(result: Result, choose: int | None) -> Flags:
    """The flags that hold a decision to what a person saw in `result`."""
    if result["status"] not in ("handoff", "awaiting_approval"):
        raise ValueError(f"a result with the status `{result['status']}` does not wait for a person")
    return {"digest": _digest(result, choose)} if result["status"] == "handoff" else {"plan": True}


def _digest(result: Result, choose: int | None) -> str | None:
    if choose is not None:
        comparison = result.get("comparison")
        for candidate in comparison["candidates"] if comparison else ():
            if candidate["candidate"] == choose and (digest := candidate.get("diff_digest")):
                return digest
        raise ValueError(f"the result has no proven candidate {choose}")
    # Fixes that disagree have no digest in common, and can be approved only with `choose`.
    return result.get("diff_digest") or (None if "fixes-disagree" in result["triggers"] else EMPTY_DIFF)
