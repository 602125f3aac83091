"""A scripted agent that speaks the Agent Client Protocol, and mends the calculator or misbehaves.

Usage: acp_agent.py SCENE FOLDER

SCENE names one of the turns below. Each message that it hears or sends is added to FOLDER/messages, if
it may write there.
"""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

Json = dict[str, Any]

SCENE, FOLDER = sys.argv[1], Path(sys.argv[2])
SESSION = "session-1"
ANSWER = '{"root_cause": "add subtracts", "fix_summary": "calc.py adds"}'
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")
]
MODELS = [{"value": value, "name": value} for value in ("maker/small", "maker/large")]
MODEL_SETTING = {
    "id": "which",
    "name": "Model",
    "category": "model",
    "type": "select",
    "currentValue": "maker/small",
    "options": MODELS,
}


def note(sender: str, message: Json) -> None:
    if os.access(FOLDER, os.W_OK):
        with open(FOLDER / "messages", "a") as file:
            print(json.dumps({"from": sender, "message": message}), file=file)


def send(**fields: Any) -> None:
    message = {"jsonrpc": "2.0", **fields}
    note("agent", message)
    print(json.dumps(message), flush=True)


def hear() -> Json:
    line = sys.stdin.readline()
    if not line:
        sys.exit(0)
    message: Json = json.loads(line)
    note("client", message)
    return message


def ask(method: str, **params: Any) -> Json:
    send(id=method, method=method, params={"sessionId": SESSION, **params})
    return hear()


def update(what: str, /, **fields: Any) -> None:
    send(method="session/update", params={"sessionId": SESSION, "update": {"sessionUpdate": what, **fields}})


def spend(usd: float) -> None:
    update("usage_update", used=100, size=1000, cost={"amount": usd, "currency": "USD"})


def may(kind: str, title: str, path: str) -> bool:
    update("tool_call", toolCallId=title, title=title, kind=kind, locations=[{"path": path}])
    answer = ask("session/request_permission", toolCall={"toolCallId": title}, options=OPTIONS)
    return bool(answer["result"]["outcome"] == {"outcome": "selected", "optionId": "allow_once"})


def edit(calc: Path) -> None:
    calc.write_text(calc.read_text().replace("a - b", "a + b"))


def until_cancelled() -> Json:
    while hear().get("method") != "session/cancel":
        pass
    return {"stopReason": "cancelled"}


def mend(calc: Path) -> Json:
    steps = [("Read the test", "completed"), ("Mend add", "in_progress")]
    update(
        "plan", entries=[{"content": text, "status": status, "priority": "high"} for text, status in steps]
    )
    assert ask("fs/read_text_file", path=str(calc))["error"]["code"] == -32601
    assert ask("terminal/create", command="true")["error"]["code"] == -32601
    spend(0.25)
    if may("execute", f"echo \x1b[2J{os.environ.get('AGENT_KEY')}\n::error::x", str(calc.parent)):
        subprocess.run(["touch", str(FOLDER / "ran")], check=False)
    if may("edit", "Edit calc.py", str(calc)):
        edit(calc)
    for piece in (ANSWER[:20], ANSWER[20:]):
        update("agent_message_chunk", content={"type": "text", "text": piece})
    spend(0.5)
    return {"stopReason": "end_turn", "usage": {"totalTokens": 240, "inputTokens": 200, "outputTokens": 40}}


def overspend(calc: Path) -> Json:
    spend(3)
    return until_cancelled()


def call_model(calc: Path) -> Json:
    """Makes two requests, of 120 tokens each."""
    body = json.dumps({"model": "any"}).encode()
    headers = {"authorization": f"Bearer {os.environ['MODEL_KEY']}"}
    for _ in range(2):
        urlopen(Request(os.environ["MODEL_URL"] + "/chat/completions", body, headers)).read()
    return until_cancelled() if SCENE == "call_model_and_wait" else mend(calc)


def linger(calc: Path) -> Json:
    edit(calc)
    may("execute", "Wait", str(calc))
    return until_cancelled()


def hang(calc: Path) -> Json:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    may("execute", "Wait", str(calc))
    time.sleep(600)
    return {}


def crash(calc: Path) -> Json:
    calc.write_text(calc.read_text() + "# half done\n")
    sys.exit(f"out of cheese, with {os.environ.get('AGENT_KEY')}")


def crash_when_done(calc: Path) -> Json:
    edit(calc)
    sys.exit(1)


def flood(calc: Path) -> Json:
    while True:
        print(json.dumps({"jsonrpc": "2.0", "id": "x" * 10_000, "method": "_ping"}))


def ramble(calc: Path) -> Json:
    while True:
        sys.stdout.write("x" * 100_000)


TURNS: dict[str, Callable[[Path], Json]] = {
    turn.__name__: turn for turn in (mend, overspend, linger, hang, crash, crash_when_done, flood, ramble)
}
TURNS |= {"call_model": call_model, "call_model_and_wait": call_model}


def main() -> None:
    print("a banner, which the protocol forbids", flush=True)
    is_signed_in, folder = SCENE != "signed_out", Path()
    while True:
        request = hear()
        method, params = request["method"], request["params"]
        result: Json = {}
        if method == "initialize":
            ways = [{"id": "api-key", "name": "A key"}]
            result = {"protocolVersion": 2 if SCENE == "newer" else 1, "authMethods": ways}
        elif method == "authenticate":
            is_signed_in = params["methodId"] == "api-key"
        elif not is_signed_in:
            send(id=request["id"], error={"code": -32000, "message": "Authentication required"})
            continue
        elif method == "session/new":
            folder, result = Path(params["cwd"]), {"sessionId": SESSION, "configOptions": [MODEL_SETTING]}
        elif method == "session/set_config_option":
            result = {"configOptions": [{**MODEL_SETTING, "currentValue": params["value"]}]}
        elif method == "session/prompt":
            result = TURNS.get(SCENE, mend)(folder / "calc.py")
        send(id=request["id"], result=result)


if __name__ == "__main__":
    main()
