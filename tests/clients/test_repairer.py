"""A Python function as the repairer."""

import asyncio
import contextvars
import functools
import threading
from pathlib import Path

import pytest

import mendgate
from support import BROKEN, GREP, MENDED, QUICK, codes, mend, untyped


def test_an_attempt_sees_its_own_edits_and_tries_them(client: mendgate.Client, project: Path) -> None:
    (project / "logo.png").write_bytes(b"\xff\xfe")
    large = "é\u2028\r\n" * 500_000
    (project / "large.txt").write_bytes(large.encode())

    def repair(attempt: mendgate.Attempt) -> None:
        assert attempt.request["iteration"] == 1 and not attempt.ended
        assert attempt.read("large.txt") == large
        for refused in ("logo.png", "../outside"):
            with pytest.raises(mendgate.AttemptError, match=refused):
                attempt.read(refused)
        with pytest.raises(FileNotFoundError):
            attempt.read("missing.py")
        before = attempt.try_target()
        attempt.write("./calc.py", MENDED)
        attempt.write("new.txt", "")
        attempt.delete("large.txt")
        assert attempt.files() == ["calc.py", "logo.png", "new.txt", "test_calc.py"]
        assert attempt.read("calc.py") == MENDED
        after = attempt.try_target()
        assert before and after and (before["passed"], after["passed"], after["run"]["exit_code"]) == (False, True, 0)
        attempt.write("large.txt", large)
        attempt.spend(tokens=100, usd=0.25)
        attempt.spend(tokens=20)

    result = client.fix(GREP, repairer=repair, yes=True, flags=QUICK).result()
    assert (result["status"], result["cost"]) == ("verified", {"tokens": 120, "usd": 0.25})
    assert (project / "calc.py").read_text() == BROKEN


def test_an_async_function_runs_on_the_callers_loop_and_in_its_context(client: mendgate.Client) -> None:
    tenant = contextvars.ContextVar[str]("tenant")

    async def repair(loop: asyncio.AbstractEventLoop, attempt: mendgate.AsyncAttempt) -> mendgate.Reply:
        assert asyncio.get_running_loop() is loop
        paths, text = await asyncio.gather(attempt.files(), attempt.read("calc.py"))
        attempt.write(paths[0], text.replace("-", "+"))
        trial = await attempt.try_target()
        assert trial and trial["passed"]
        return {"root_cause": tenant.get()}

    async def main() -> mendgate.Result:
        tenant.set("the caller's")
        repairer = functools.partial(repair, asyncio.get_running_loop())
        return await client.fix(GREP, repairer=repairer, yes=True, flags=QUICK)

    result = asyncio.run(main())
    assert (result["status"], result["root_cause"]) == ("verified", "the caller's")


def test_an_exception_reaches_the_caller_and_the_run_resumes(client: mendgate.Client) -> None:
    async def down(attempt: mendgate.AsyncAttempt) -> None:
        raise ConnectionError("the model is down")

    run = client.fix(GREP, repairer=down, yes=True, flags=QUICK)
    with pytest.raises(ConnectionError, match="the model is down"):
        run.result()
    assert run.id is not None
    assert "missing-part" in codes(client.resume(run.id).result())
    result = client.resume(run.id, repairer=mend).result()
    assert (result["status"], result["iterations"]) == ("verified", 1)


@pytest.mark.parametrize(
    ("repairer", "why"),
    [
        (lambda attempt: "mended", "dict or None"),
        (lambda attempt: asyncio.sleep(0), "returned a coroutine"),
        (lambda attempt: attempt.write("calc.py", None), "must be a str"),
    ],
)
def test_a_mistake_in_a_function_is_named(client: mendgate.Client, repairer: object, why: str) -> None:
    with pytest.raises(TypeError, match=why):
        client.fix(GREP, repairer=untyped(repairer), yes=True, flags=QUICK).result()


def test_a_function_that_hangs_does_not_block_cancelling(client: mendgate.Client) -> None:
    attempts, release = [], threading.Event()

    def hang(attempt: mendgate.Attempt) -> None:
        attempts.append(attempt)
        run.cancel()
        release.wait()

    run = client.fix(GREP, repairer=hang, yes=True, flags=QUICK)
    result = run.result()
    assert "cancelled" in codes(result) and attempts[0].ended
    with pytest.raises(mendgate.AttemptError, match="has ended"):
        attempts[0].files()
    release.set()
    assert client.resume(result, repairer=mend).result()["status"] == "verified"


def test_an_async_function_out_of_time_is_cancelled_and_the_run_goes_on(client: mendgate.Client) -> None:
    cancelled = []

    async def hang(attempt: mendgate.AsyncAttempt) -> None:
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.append(attempt.ended)

    async def main() -> None:
        flags = {**QUICK, "repairer-timeout": 1, "max-iterations": 1}
        result = await client.fix(GREP, repairer=hang, yes=True, flags=flags)
        assert (result["status"], cancelled) == ("exhausted", [True])

    asyncio.run(main())
