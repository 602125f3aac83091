"""Fails on a relative link or an #anchor that leads nowhere.

    tests/guides/links [FILE...]

By default it reads the repository's own Markdown, and not that of fixtures or of installed packages.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from markdown_blocks import ROOT, Paragraph, blocks

OURS = ["*.md", "docs/**/*.md", "examples/**/*.md", "host/clients/**/*.md", "host/action/**/*.md"]
NOT_OURS = {"node_modules", "target", ".venv", ".mendgate"}

CODE = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", re.DOTALL)
LINK = re.compile(
    r"""
      \]\(\s*(?:<([^>]*)>|([^)\s]+))     # [text](target)
    | ^\ {0,3}\[[^\]^]+\]:\s*(\S+)       # [name]: target
    | <(?:a|img)\s[^>]*?\b(?:href|src)="([^"]*)"
    """,
    re.VERBOSE | re.MULTILINE,
)


def paragraphs(page: Path) -> Iterator[Paragraph]:
    return (block for block in blocks(page.read_text()) if isinstance(block, Paragraph))


def links(page: Path) -> Iterator[tuple[int, str]]:
    for paragraph in paragraphs(page):
        # Code can look like a link. Its line ends stay, so that the lines are still counted rightly.
        text = CODE.sub(lambda code: "\n" * code[0].count("\n"), paragraph.text)
        for link in LINK.finditer(text):
            yield paragraph.line + text.count("\n", 0, link.start()), "".join(link.groups(""))


@cache
def anchors(page: Path) -> set[str]:
    """As GitHub makes them: lower case, no punctuation, and a number after a heading that repeats."""
    found: set[str] = set()
    seen: Counter[str] = Counter()
    for paragraph in paragraphs(page):
        found.update(re.findall(r'<a\s+(?:id|name)="([^"]+)"', paragraph.text))
        for heading in re.findall(r"^#{1,6} +(.*?)[ #]*$", paragraph.text, re.MULTILINE):
            words = re.sub(r"\]\([^)]*\)", "", heading).lower()
            slug = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
            found.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1
    return found


def problem(page: Path, link: str) -> str | None:
    if re.match(r"[a-z][a-z0-9+.-]*:|//", link):
        return None
    path, _, anchor = map(unquote, link.partition("#"))
    start = ROOT if path.startswith("/") else page.parent
    target = start / path.lstrip("/") if path else page
    if not target.exists():
        return "there is no such file"
    if target.is_dir():
        target /= "README.md"
    if anchor and target.suffix == ".md" and not (target.exists() and anchor in anchors(target.resolve())):
        return "there is no such heading"
    return None


def main() -> int:
    pages = [Path(name) for name in sys.argv[1:]] or [
        page
        for pattern in OURS
        for page in sorted(ROOT.glob(pattern))
        if not NOT_OURS.intersection(page.relative_to(ROOT).parts)
    ]
    broken = [
        f"{page}:{line}: {link}: {why}".removeprefix(f"{ROOT}/")
        for page in pages
        for line, link in links(page)
        if (why := problem(page, link))
    ]
    print(*broken, f"broken links in {len(pages)} pages: {len(broken)}", sep="\n")
    return int(bool(broken))


if __name__ == "__main__":
    sys.exit(main())
