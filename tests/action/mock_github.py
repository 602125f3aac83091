"""A private repository on GitHub, as its REST API and its release downloads show it, on loopback.

Paths, parameters, fields and statuses follow GitHub's OpenAPI description, version 2022-11-28. A request that
is not described here is a fault of the test, and is kept in `faults`.
"""

import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

Json = dict[str, Any]

REPOSITORY = "example/shop"
NUMBER = 7
TOKEN = "dummy-job-token"
ACTIONS_APP = 15368
WORKFLOW = 31
USERS = ["author", "maintainer", "admin", "reader", "outsider", "github-actions[bot]", "helper[bot]"]


def user(login: str) -> Json:
    return {"login": login, "id": USERS.index(login) + 1, "type": "Bot" if "[bot]" in login else "User"}


@dataclass
class Reply:
    status: int
    body: Any
    headers: dict[str, str] = field(default_factory=dict)


class GitHub:
    def __init__(self) -> None:
        self.head = ""
        self.access = {"author": "write", "maintainer": "write", "admin": "admin", "reader": "read"}
        self.access["helper[bot]"] = "write"
        self.token_permissions: dict[str, str] = {}
        self.comments: list[Json] = []
        self.reviews: list[Json] = []
        self.events: list[Json] = []
        self.check_runs: list[Json] = []
        self.annotations: dict[int, list[Json]] = {}
        self.workflow_runs: list[Json] = []
        self.reruns: list[int] = []
        self.downloads: dict[str, bytes] = {}
        self.broken: str | None = None
        """A pattern of the requests that get a 502."""
        self.faults: list[str] = []
        self.ticks = 0
        self.server = HTTPServer(("127.0.0.1", 0), handler_of(self))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()

    def next_id(self) -> int:
        self.ticks += 1
        return self.ticks

    def now(self) -> str:
        return f"{datetime(2026, 1, 1) + timedelta(seconds=self.next_id()):%Y-%m-%dT%H:%M:%SZ}"

    def review(self, login: str, state: str = "APPROVED") -> Json:
        review: Json = {"id": self.next_id(), "user": user(login), "state": state, "commit_id": self.head}
        review["html_url"] = f"{self.url}/{REPOSITORY}/pull/{NUMBER}#pullrequestreview-{review['id']}"
        review["author_association"] = "MEMBER"
        if state != "PENDING":
            review["submitted_at"] = self.now()
        self.reviews.append(review)
        return review

    def comment(self, login: str, body: str) -> Json:
        self.comments.append({"id": self.next_id(), "user": user(login), "body": body})
        return self.comments[-1]

    def start_job(self, event: str) -> tuple[Json, Json]:
        """A workflow run, and its job's check. Each event has its own, on the pull request's head."""
        common = {"head_sha": self.head, "status": "in_progress", "conclusion": None}
        run = {"id": self.next_id(), "workflow_id": WORKFLOW, "event": event, **common}
        check = {"id": self.next_id(), "name": "mendgate", "app": {"id": ACTIONS_APP}, **common}
        check |= {"completed_at": None, "output": {"annotations_count": 0}}
        self.workflow_runs.append(run)
        self.check_runs.append(check)
        return run, check

    def end_job(self, run: Json, check: Json, is_green: bool, annotations: list[Json]) -> None:
        ending = {"status": "completed", "conclusion": "success" if is_green else "failure"}
        run |= ending
        check |= {**ending, "completed_at": self.now(), "output": {"annotations_count": len(annotations)}}
        self.annotations[check["id"]] = annotations

    def answer(self, method: str, target: str, authorization: str | None, body: Any) -> Reply:
        url = urlsplit(target)
        if self.broken and re.search(self.broken, target):
            return Reply(502, {"message": "Server Error"})
        if not url.path.startswith("/api/"):
            if authorization:
                self.faults.append(f"the token went to {target}")
            # A release's file is served from another address.
            if not url.query:
                return Reply(302, b"", {"Location": f"{self.url}{url.path}?signed"})
            return Reply(200, self.downloads[url.path]) if url.path in self.downloads else Reply(404, b"")
        if authorization != f"Bearer {TOKEN}":
            return Reply(401, {"message": "Bad credentials"})
        request = f"{method} {url.path.removeprefix(f'/api/repos/{REPOSITORY}/')}"
        for pattern, permission, respond in self.routes(dict(parse_qsl(url.query)), body):
            if found := re.fullmatch(pattern, request):
                has = {"metadata": "read", **self.token_permissions}.get(permission)
                if has != "write" and (has, method) != ("read", "GET"):
                    return Reply(403, {"message": "Resource not accessible by integration"})
                return respond(*found.groups())
        self.faults.append(request)
        return Reply(404, {"message": "Not Found"})

    def routes(self, query: dict[str, str], body: Any) -> list[tuple[str, str, Callable[..., Reply]]]:
        """Each request, with the permission that it needs."""

        def page(items: list[Json], key: str | None = None) -> Reply:
            size, number = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
            part = items[(number - 1) * size : number * size]
            more = {"Link": f'<{self.url}/api/repositories/1/list?page={number + 1}>; rel="next"'}
            reply = {"total_count": len(items), key: part} if key else part
            return Reply(200, reply, more if number * size < len(items) else {})

        def one(items: list[Json], wanted: str) -> Reply:
            found = [item for item in items if str(item["id"]) == wanted]
            return Reply(200, found[0]) if found else Reply(404, {"message": "Not Found"})

        def write_comment(wanted: str | None = None) -> Reply:
            if len(body["body"]) > 65536:
                return Reply(422, {"message": "Validation Failed"})
            if wanted is None:
                return Reply(201, self.comment("github-actions[bot]", body["body"]))
            # A token that can write may edit anyone's comment.
            reply = one(self.comments, wanted)
            reply.body["body"] = body["body"]
            return reply

        def permission(login: str) -> Reply:
            if login not in self.access:
                return Reply(404, {"message": "Not Found"})
            return Reply(200, {"permission": self.access[login], "user": user(login)})

        def check_runs(commit: str) -> Reply:
            found = [run for run in self.check_runs if run["head_sha"] == commit]
            found = [run for run in found if query.get("check_name", run["name"]) == run["name"]]
            return page(found if query.get("filter") == "all" else found[-1:], "check_runs")

        def workflow_runs() -> Reply:
            found = self.workflow_runs[::-1]
            for key in ("event", "head_sha"):
                found = [run for run in found if query.get(key, run[key]) == run[key]]
            return page(found, "workflow_runs")

        def rerun(wanted: str) -> Reply:
            if one(self.workflow_runs, wanted).body["status"] != "completed":
                return Reply(403, {"message": "This workflow is already running"})
            self.reruns.append(int(wanted))
            return Reply(201, {})

        return [
            (f"GET pulls/{NUMBER}", "pull-requests", lambda: Reply(200, {"head": {"sha": self.head}})),
            (f"GET pulls/{NUMBER}/reviews", "pull-requests", lambda: page(self.reviews)),
            (f"GET issues/{NUMBER}/events", "pull-requests", lambda: page(self.events)),
            (f"GET issues/{NUMBER}/comments", "pull-requests", lambda: page(self.comments)),
            (f"POST issues/{NUMBER}/comments", "pull-requests", write_comment),
            (r"PATCH issues/comments/(\d+)", "pull-requests", write_comment),
            (r"GET collaborators/([^/]+)/permission", "metadata", permission),
            (r"GET commits/(\w+)/check-runs", "checks", check_runs),
            (r"GET check-runs/(\d+)", "checks", lambda wanted: one(self.check_runs, wanted)),
            (r"GET check-runs/(\d+)/annotations", "checks", lambda run: page(self.annotations[int(run)])),
            (r"GET actions/runs/(\d+)", "actions", lambda wanted: one(self.workflow_runs, wanted)),
            (f"GET actions/workflows/{WORKFLOW}/runs", "actions", workflow_runs),
            (r"POST actions/runs/(\d+)/rerun", "actions", rerun),
        ]


def handler_of(github: GitHub) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            authorization = self.headers.get("Authorization")
            reply = github.answer(self.command, self.path, authorization, json.loads(sent or "null"))
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in {**reply.headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, format: str, *args: Any) -> None:
            pass

    return Handler
