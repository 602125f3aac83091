"""A handoff: stops when a fix changes files that another team owns, by the project's CODEOWNERS."""

import re
from typing import Any

from mendgate_policy import Fact, HandoffRequest, Trigger, read_text

# GitHub uses the first of these that there is.
PLACES = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"]
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}

Rule = tuple[re.Pattern[str], list[str]]


def validate(settings: dict[str, Any]) -> None:
    if unknown := settings.keys() - {"teams"}:
        raise ValueError(f"unknown setting `{min(unknown)}`; expected `teams`")
    teams = settings.get("teams", [])
    if not isinstance(teams, list) or not all(isinstance(team, str) for team in teams):
        raise ValueError("`teams` must be a list of the owners that need not be asked")


def review(settings: dict[str, Any], request: HandoffRequest) -> list[Trigger]:
    if not request.files:
        return []
    # The baseline's file, so that a fix cannot choose its own reviewers.
    texts = (read_text(f"before:{place}") for place in PLACES)
    rules = parse(next((text for text in texts if text is not None), ""))
    ours = {team.lower() for team in settings.get("teams", [])}
    triggers = []
    for file in request.files:
        # The last rule that matches decides, even if it names nobody.
        owners = next((names for pattern, names in reversed(rules) if pattern.fullmatch(file.path)), [])
        if owners and ours.isdisjoint(owner.lower() for owner in owners):
            reason = f"owned by {', '.join(owners)}"
            approvers = [Fact("approver", owner) for owner in owners]
            triggers.append(Trigger(name="code-owner", reason=reason, path=file.path, extra=approvers))
    return triggers


def parse(codeowners: str) -> list[Rule]:
    lines = (line.partition("#")[0].split() for line in codeowners.removeprefix("\ufeff").splitlines())
    return [(to_regex(words[0]), words[1:]) for words in lines if words]


def to_regex(pattern: str) -> re.Pattern[str]:
    if re.search(r"^!|[\[\\]", pattern):
        raise ValueError(f"the pattern `{pattern}` uses `!`, `[` or `\\`, which are not supported")
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", pattern.strip("/"))
    name = "".join(WILDCARDS.get(part, re.escape(part)) for part in parts)
    # A slash before the end ties a pattern to the root.
    above = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    # A pattern also owns what is below its match, except that `docs/*` stays at one level.
    below = "/.*" if pattern.endswith("/") else "" if pattern.endswith("/*") else "(?:/.*)?"
    return re.compile(above + name + below)
