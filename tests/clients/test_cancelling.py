"""Each way to stop a run from Python. The `project` fixture checks that no process is left."""

import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mendgate
from support import QUICK, codes, endless, processes


@pytest.fixture
def run(client: mendgate.Client, project: Path) -> mendgate.Run:
    return client.fix(endless(project), yes=True, flags=QUICK)


def assert_cancelled(result: mendgate.Result) -> None:
    assert (result["status"], codes(result)[0]) == ("error", "cancelled")


def test_cancel_gives_a_result(run: mendgate.Run, project: Path) -> None:
    for event in run:
        if event["event"] == "gate_started":
            assert processes(project)
            run.cancel()
            run.cancel()
    assert_cancelled(run.result())


def test_cancel_before_the_program_has_started(run: mendgate.Run) -> None:
    run.cancel()
    assert_cancelled(run.result())


def test_leaving_a_loop(run: mendgate.Run, project: Path) -> None:
    for event in run:
        if event["event"] == "gate_started":
            break
    assert processes(project) == []
    assert_cancelled(run.result())


def test_leaving_a_with_block(run: mendgate.Run, project: Path) -> None:
    with pytest.raises(KeyError), run:
        raise KeyError
    assert processes(project) == []


def test_leaving_an_async_with_block(run: mendgate.Run, project: Path) -> None:
    async def main() -> None:
        async with run:
            async for event in run:
                if event["event"] == "gate_started":
                    break
        assert processes(project) == []

    asyncio.run(main())


def test_leaving_an_async_loop(run: mendgate.Run) -> None:
    async def main() -> None:
        async for event in run:
            if event["event"] == "gate_started":
                break
        assert_cancelled(await run)

    asyncio.run(main())


def test_a_cancelled_task(run: mendgate.Run, project: Path) -> None:
    async def main() -> None:
        task = asyncio.ensure_future(run)
        while run.id is None:
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert processes(project) == []

    asyncio.run(main())


HOST = """
import signal, sys, mendgate
signal.signal(signal.SIGINT, signal.default_int_handler)
run = mendgate.Client(sys.argv[1]).fix(sys.argv[2:], suite="true", yes=True)
events = iter(run)
while next(events)["event"] != "gate_started":
    pass
"""


@pytest.mark.parametrize("whole_group", [True, False])
def test_ctrl_c(project: Path, whole_group: bool) -> None:
    script = f"""{HOST}
try:
    with run:
        print("at work", flush=True)
        run.result()
except KeyboardInterrupt:
    print("interrupted:", run.result()["status"])
"""
    words = [sys.executable, "-c", script, str(project), *endless(project)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, start_new_session=True) as host:
        assert host.stdout is not None and host.stdout.readline() == "at work\n"
        (os.killpg if whole_group else os.kill)(host.pid, signal.SIGINT)
        assert host.stdout.read() == "interrupted: error\n"


def test_a_host_that_exits_in_the_middle(project: Path) -> None:
    assert subprocess.call([sys.executable, "-c", HOST, project, *endless(project)]) == 0
