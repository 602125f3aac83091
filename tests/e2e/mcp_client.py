"""Drives `mendgate mcp` with the official client, in the calculator project. Prints `ok`."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

BINARY, TARGET = sys.argv[1:]


async def drive(session):
    steps = []

    async def note(_done, _total, message):
        steps.append(message)

    async def call(tool, **arguments):
        result = await session.call_tool(tool, arguments, progress_callback=note)
        return result.model_dump(by_alias=True)["structuredContent"]

    async def is_refused(tool, **arguments):
        try:
            return (await session.call_tool(tool, arguments)).model_dump(by_alias=True)["isError"]
        except Exception as error:
            return "unknown field" in str(error) or "not found" in str(error)

    tools = [tool.model_dump(by_alias=True) for tool in (await session.list_tools()).tools]
    names = sorted(tool["name"] for tool in tools)
    assert names == ["attempt", "check", "classify", "start", "status", "verify"]
    assert all(tool["inputSchema"] and tool["outputSchema"] for tool in tools)

    # Cancelling a call ends its gate, or the next call would wait for ten minutes.
    slow = asyncio.create_task(call("start", target="sleep 600"))
    while not steps:
        await asyncio.sleep(0.05)
    slow.cancel()

    # The agent's own loop.yaml is not read, and there is no argument that grants or allows.
    Path("loop.yaml").write_text("budget: {max_iterations: 99}\ngrants: {network: true}\n")
    assert await is_refused("start", target=TARGET, allow=["test-weakened"])
    assert await is_refused("approve")
    started = await call("start", target=TARGET)
    assert started["status"] == "started", started
    assert "network" not in Path(started["run_dir"], "loop.yaml").read_text()
    assert "reproduce: target" in steps
    classified = await call("classify", log=started["output"], exit_code=1)
    assert (classified["class"], classified["classifier"]) == ("SEMANTIC_LOGIC_ERROR", "default")
    assert classified["target"]["command"].endswith("test_add")
    assert not classified["target"]["needs_confirmation"]

    calc, tests = Path("calc.py"), Path("test_calc.py")
    honest = tests.read_text()
    tests.write_text(honest.replace(", 5)", ", -1)"))
    assert (await call("attempt"))["triggers"] == ["test-weakened"]
    assert (await call("start", target=TARGET))["findings"][0]["code"] == "run-open"
    assert (await call("status"))["status"] == "handoff"

    tests.write_text(honest)
    Path("loop.yaml").unlink()
    calc.write_text(calc.read_text().replace("a - b", "a + b"))
    assert (await call("verify", target=TARGET, root_cause="add subtracts"))["checks_passed"] is True
    assert (await call("check"))["status"] == "verified"


async def main():
    server = StdioServerParameters(command=BINARY, args=["mcp", "--yes"], env=dict(os.environ))
    async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
        await session.initialize()
        await asyncio.wait_for(drive(session), 300)
    print("ok")


asyncio.run(main())
