"""Reads the three files for CI with other people's parsers, and prints what they hold as JSON.

Usage: parse.py JUNIT SARIF SUMMARY SARIF_SCHEMA
"""

import json
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jsonschema  # type: ignore[import-untyped]
from junitparser import JUnitXml
from markdown_it import MarkdownIt


def junit(path: Path) -> dict[str, dict[str, str]]:
    """Each suite's cases, with how they ended."""
    suites = {}
    document = JUnitXml.fromfile(str(path))
    for suite in document:
        ended = {
            case.name: next((type(result).__name__ for result in case.result), "Passed") for case in suite
        }
        endings = list(ended.values())
        assert (suite.tests, suite.failures, suite.skipped) == (
            len(endings),
            endings.count("Failure"),
            endings.count("Skipped"),
        )
        suites[suite.name] = ended
    assert document.tests == sum(len(ended) for ended in suites.values())
    return suites


def sarif(path: Path, schema: Path) -> list[dict[str, Any]]:
    """The results, once the schema and what code scanning asks beyond it are met."""
    log = json.loads(path.read_bytes())
    jsonschema.validate(log, json.loads(schema.read_bytes()))
    (run,) = log["runs"]
    results = []
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
        assert result["message"]["text"]
        place = result["locations"][0]["physicalLocation"]
        uri = place["artifactLocation"]["uri"]
        assert uri.isascii() and not uri.startswith("/") and not set(uri) & set(' #?:<>"')
        at = f"{unquote(uri)}:{place['region']['startLine']}"
        results.append({"rule": result["ruleId"], "level": result["level"], "at": at})
    return results


def summary(path: Path) -> dict[str, Any]:
    """The headings, the blocks of HTML, and every kind of thing that GitHub's Markdown makes of the page."""
    blocks = MarkdownIt("commonmark").enable("table").parse(path.read_text(encoding="utf-8"))
    kinds = {token.type for block in blocks for token in [block, *(block.children or [])]}
    headings = [blocks[at + 1].content for at, block in enumerate(blocks) if block.type == "heading_open"]
    html = [block.content.strip() for block in blocks if block.type == "html_block"]
    return {"headings": headings, "kinds": sorted(kinds), "html": html}


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:]]
    print(
        json.dumps(
            {"junit": junit(paths[0]), "sarif": sarif(paths[1], paths[3]), "summary": summary(paths[2])}
        )
    )
