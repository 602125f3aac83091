"""Opens a page in headless Chromium and prints, as JSON, what a reader would meet there.

Usage: browser.py PAGE [FOLDER]. With a folder, it also saves a screenshot of each view there.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Literal

from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
VIEWS: list[tuple[str, Literal["light", "dark"], int]] = [
    ("light", "light", 1100),
    ("dark", "dark", 1100),
    ("phone", "light", 360),
]
# Text that a box clips is as unreadable as text beyond the window.
LOOK = """() => ({
    background: getComputedStyle(document.body).backgroundColor,
    overflowing: [document.documentElement, ...document.querySelectorAll("pre, .file, section, header")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.outerHTML.slice(0, 100)),
})"""
READ = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((element) => element.textContent);
    return {
        elements: [...new Set(all("*").map((element) => element.localName))],
        attributes: [...new Set(all("*").flatMap((element) => element.getAttributeNames()))],
        text: document.documentElement.textContent,
        sections: Object.fromEntries(all("header, [id]").map((at) => [at.id || "header", at.innerText])),
        points: texts(".points > li > .tag"),
        tests: texts("#tests .bar + span"),
        trimmed: texts(".line.unneeded span"),
        flagged: texts(".line.flagged span"),
    };
}"""


def main(path: Path, screenshots: Path | None) -> None:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not chromium:
        sys.exit("no Chromium on PATH or in CHROMIUM; .ci/tools/browser.sh installs it")
    requests: list[str] = []
    complaints: list[str] = []
    views = {}
    with sync_playwright() as playwright:
        # As root, Chromium does not start with its sandbox.
        browser = playwright.chromium.launch(
            executable_path=chromium, args=FLAGS, chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_page(offline=True)
        page.set_default_timeout(300_000)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(path.as_uri())
        for name, scheme, width in VIEWS:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            if screenshots:
                page.screenshot(path=screenshots / f"{name}.png", full_page=True)
            page.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
            views[name] = page.evaluate(LOOK)
        seen = page.evaluate(READ)
        # What the page's own policy does to markup that got in all the same.
        complained = complaints.copy()
        seen["blocks_scripts"] = page.evaluate(
            """() => {
                const script = Object.assign(document.createElement("script"), {text: "window.ran = true"});
                document.body.append(script);
                return !window.ran;
            }"""
        )
        browser.close()
    others = [url for url in requests if url != path.as_uri()]
    print(json.dumps({**seen, "views": views, "requests": others, "complaints": complained}))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]) if len(sys.argv) > 2 else None)
