"""GitHub's REST API, for the workflow's own repository."""

import json
import os
import re
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any


class ApiError(Exception):
    """The text holds nothing of the reply but its status, so it is safe to show."""

    def __init__(self, request: str, status: int | None) -> None:
        super().__init__(f"`{request}` got {status or 'no valid answer'}")
        self.status = status


def call(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    return send(method, path, "", body)[0]


def each(path: str, key: str | None = None, **query: str) -> Iterator[Any]:
    """The items of a list, from all its pages. `key` names the list in a reply that is an object."""
    page, has_more = 0, True
    while has_more:
        page += 1
        # The pages are counted, so that the token goes to no address that a reply names.
        reply, links = send(
            "GET", path, "?" + urllib.parse.urlencode({**query, "per_page": 100, "page": page})
        )
        yield from reply[key] if key else reply
        has_more = re.search(r'rel="next"', links) is not None


def send(method: str, path: str, query: str, body: dict[str, str] | None = None) -> tuple[Any, str]:
    path = urllib.parse.quote(path)
    request = urllib.request.Request(
        f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/{path}{query}",
        method=method,
        data=None if body is None else json.dumps(body).encode(),
        headers={
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": "mendgate-action",
            "X-GitHub-Api-Version": "2022-11-28",
        },
    )
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['GITHUB_TOKEN']}")
    try:
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.loads(response.read() or "null"), response.headers.get("Link", "")
    except urllib.error.HTTPError as error:
        raise ApiError(f"{method} {path}", error.code) from error
    except (OSError, HTTPException, ValueError) as error:
        raise ApiError(f"{method} {path}", None) from error
