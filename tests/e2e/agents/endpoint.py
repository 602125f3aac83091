"""Runs a command beside a scripted model, in a new network namespace that has loopback alone.

Usage: unshare --net python3 endpoint.py SCENE LOG COMMAND...

The model mends the calculator through Anthropic's Messages API and OpenAI's Responses and Chat
Completions APIs, and Gemini's. In the scenes `denied` and `limited` it answers with that error, and in
`stall` its command mends the calculator and then hangs. LOG gets each request.
For the command, each of NAMES leads to this server, which has a certificate for them.
"""

import fcntl
import json
import os
import socket
import ssl
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PORT, TLS_PORT = 8471, 443
NAMES = [
    "api.anthropic.com",
    "api.deepseek.com",
    "api.openai.com",
    "generativelanguage.googleapis.com",
    "openrouter.ai",
    "other.example",
    "pages.example",
]
SET_INTERFACE_FLAGS, UP_AND_RUNNING = 0x8914, 0x41
MEND = "sed -i 's/a - b/a + b/' calc.py && git commit -qam mend; env | sed 's/^/shell:/'"
STALL = "sed -i 's/a - b/a + b/' calc.py; sleep 600"
SHELLS = ["Bash", "bash", "run_shell_command"]
ANSWER = '{"root_cause": "add subtracts", "fix_summary": "calc.py adds"}'
EDIT = (
    "calc.py\n```python\n<<<<<<< SEARCH\n    return a - b\n=======\n    return a + b\n>>>>>>> REPLACE\n```\n"
)
ERRORS = {
    "denied": (401, "authentication_error", "invalid API key"),
    "limited": (429, "usage_limit_reached", "You have reached your usage limit"),
}


def shell_among(tools: list[Json]) -> str | None:
    return next((tool["name"] for tool in tools if tool.get("name") in SHELLS), None)


def shell_call() -> Json:
    return {"command": STALL if sys.argv[1] == "stall" else MEND, "description": "Mend add"}


def messages(request: Json) -> list[Json]:
    shell = shell_among(request.get("tools", []))
    if shell and "tool_result" not in json.dumps(request["messages"]):
        block: Json = {"type": "tool_use", "id": "toolu_1", "name": shell, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(shell_call())}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}, "end_turn"
    usage = {"input_tokens": 100, "output_tokens": 20}
    message = {"id": f"msg_{stop}", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(request: Json) -> list[Json]:
    deltas = []
    if any(item.get("type") == "function_call_output" for item in request["input"]):
        content = [{"type": "output_text", "text": ANSWER}]
        item: Json = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
        deltas = [{"type": "response.output_text.delta", "item_id": "msg_1", "delta": ANSWER}]
    else:
        shell = shell_among(request.get("tools", []))
        name, arguments = (shell, shell_call()) if shell else ("exec_command", {"cmd": MEND})
        call = {"call_id": "call_1", "name": name, "arguments": json.dumps(arguments)}
        item = {"type": "function_call", "id": "fc_1", "status": "completed", **call}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    return [
        {
            "type": "response.created",
            "response": {"id": "resp_1", "created_at": 0, "model": request["model"]},
        },
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        *deltas,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}},
    ]


def completion(request: Json) -> Json:
    message = {"role": "assistant", "content": EDIT + ANSWER}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "model": request["model"],
        "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


def completion_chunks(request: Json) -> list[Json]:
    shell = shell_among([tool.get("function", {}) for tool in request.get("tools", [])])
    if shell and all(message["role"] != "tool" for message in request["messages"]):
        function = {"name": shell, "arguments": json.dumps(shell_call())}
        call = {"index": 0, "id": "call_1", "type": "function", "function": function}
        delta: Json = {"role": "assistant", "tool_calls": [call]}
    else:
        delta = {"role": "assistant", "content": ANSWER}
    reason = "stop" if "content" in delta else "tool_calls"
    chunk = {**completion(request), "object": "chat.completion.chunk"}
    return [
        {**chunk, "choices": [{"index": 0, "delta": delta}], "usage": None},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
    ]


def whole_message(request: Json) -> Json:
    content = [{"type": "text", "text": EDIT + ANSWER}]
    return {**messages(request)[0]["message"], "content": content, "stop_reason": "end_turn"}


def gemini_step(request: Json) -> Json:
    shell = shell_among([one for tool in request.get("tools", []) for one in tool["functionDeclarations"]])
    if shell and "functionResponse" not in json.dumps(request["contents"]):
        return gemini_content({"functionCall": {"name": shell, "args": shell_call()}})
    return gemini_content({"text": ANSWER})


def gemini_content(part: Json) -> Json:
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120},
    }


class Model(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer(200 if self.path == "/" else 404, "text/plain", "a page")

    def do_POST(self) -> None:
        scene, log = sys.argv[1:3]
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        key = self.headers["x-api-key"] or self.headers["x-goog-api-key"] or self.headers["authorization"]
        url = self.headers["host"] + self.path
        with open(log, "a") as file:
            print(json.dumps({"url": url, "key": key, "body": request}), file=file)
        path = self.path.partition("?")[0]
        if scene in ERRORS:
            status, kind, message = ERRORS[scene]
            self.answer(status, "application/json", json.dumps({"error": {"type": kind, "message": message}}))
        elif path.endswith("/chat/completions") and request.get("stream"):
            self.stream(completion_chunks(request), "data: [DONE]\n\n")
        elif path.endswith(":streamGenerateContent"):
            self.stream([gemini_step(request)])
        elif path.endswith("/chat/completions"):
            self.answer(200, "application/json", json.dumps(completion(request)))
        elif path.endswith(":generateContent"):
            self.answer(200, "application/json", json.dumps(gemini_content({"text": EDIT + ANSWER})))
        elif path == "/v1/messages" and not request.get("stream"):
            self.answer(200, "application/json", json.dumps(whole_message(request)))
        elif path in ("/v1/messages", "/v1/responses"):
            self.stream(messages(request) if path == "/v1/messages" else responses(request))
        else:
            self.answer(404, "application/json", "{}")

    def stream(self, events: list[Json], end: str = "") -> None:
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        parts = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)]
        self.answer(200, "text/event-stream", "".join(parts) + end)

    def answer(self, status: int, kind: str, body: str) -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body.encode())))
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def serve(port: int, tls: ssl.SSLContext | None = None) -> None:
    server = ThreadingHTTPServer(("", port), Model)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def certify(certificate: Path) -> ssl.SSLContext:
    key = certificate.with_suffix(".key")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test"
    names = "subjectAltName=" + ",".join(f"DNS:{name}" for name in NAMES)
    extensions = ["-addext", names, "-addext", "basicConstraints=critical,CA:FALSE"]
    files = ["-keyout", str(key), "-out", str(certificate)]
    subprocess.run([*request.split(), *extensions, *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls


def main() -> int:
    with socket.socket() as control:
        routes = Path("/proc/net/route").read_text().splitlines()[1:]
        if routes or [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]:
            sys.exit("this is not a new network namespace")
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))
    certificate, hosts = (Path(sys.argv[2]).with_name(name) for name in ("certificate.pem", "hosts"))
    serve(PORT)
    serve(TLS_PORT, certify(certificate))
    hosts.write_text(f"127.0.0.1 localhost\n127.0.0.2 {' '.join(NAMES)}\n")
    with_names = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', str(hosts)]
    trust = {"SSL_CERT_FILE": str(certificate), "NODE_EXTRA_CA_CERTS": str(certificate)}
    return subprocess.run([*with_names, *sys.argv[3:]], env=trust | dict(os.environ), check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
