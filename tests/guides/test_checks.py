"""Shows that the runner and the link check fail when they should. A script stands in for the program."""

import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).parent
PROGRAM = '#!/bin/sh\ncase "$*" in *--wrong*) exit 2 ;; esac\necho "verified  1.5 s, 3 passed"\n'


def block(language: str, text: str, before: str = "") -> str:
    return f"{before}\n```{language}\n{text}\n```\n"


RUN = block("sh", "mendgate fix")
UNPAID = "<!-- not run: it costs money -->"

# A guide, and what the runner must say of it.
GUIDES = [
    (block("json", "{}", "Save this as `a/b.json`:") + block("sh", "cd a\ntest -s b.json"), "ok"),
    (block("sh", "cat <<END |\nx\nEND\n  grep \\\n x\n(exit 3)  # exits 3"), "ok"),
    (RUN + block("text", "verified 20 ms, ... passed"), "ok"),
    (block("sh", "sleep 1000 &"), "ok"),
    (block("sh", "false\ntrue"), "page.md:3: `false` exited 1"),
    (block("sh", "false | cat"), "exited 1"),
    (block("sh", "true  # exits 3"), "exited 0"),
    (block("sh", "exit"), "ended the shell"),
    (block("sh", "echo 'open"), "cannot read"),
    (RUN + block("text", "verified 1.5 s, 4 passed"), "not printed"),
    (RUN + block("sh", "true") + block("text", "verified ..."), "not printed"),
    (block("sh", "echo a; echo b") + block("text", "b\na"), "not printed"),
    (RUN + block("yaml", "a: 1"), "nothing checks this block"),
    (RUN + block("sh", "false\nmendgate fix -- pytest --wrong", UNPAID), "ok"),
    (RUN + block("sh", "mendgate fix --wrong -- pytest", UNPAID), "refuses"),
    (RUN + block("toml", "[nothing]", "<!-- from: Cargo.toml -->"), "does not have these lines"),
    ("Only words.", "no command"),
]

PAGES = [
    (
        "# A `b`, c\n\n# A `b`, c\n\n[x](#a-b-c) [y](page.md#a-b-c-1) `[z](no)` [w](https://example.com)",
        ": 0",
    ),
    ("text\n[x](gone.md)", "page.md:2: gone.md: there is no such file"),
    ("![x](gone.png)", "no such file"),
    ("[x]: gone.md", "no such file"),
    (block("sh", "# comment") + "[x](#comment)", "no such heading"),
]


class Checks(unittest.TestCase):
    def check(self, command: list[Path], page: str, expected: str, passes: bool) -> None:
        with self.subTest(page), tempfile.TemporaryDirectory() as folder:
            Path(folder, "page.md").write_text(page)
            Path(folder, "mendgate").write_text(PROGRAM)
            Path(folder, "mendgate").chmod(0o755)
            ran = subprocess.run([*command, "./page.md"], cwd=folder, capture_output=True, text=True)
            self.assertIn(expected, ran.stdout, ran.stderr)
            self.assertEqual(ran.returncode, 0 if passes else 1, ran.stdout + ran.stderr)

    def test_guides(self) -> None:
        for guide, expected in GUIDES:
            self.check([HERE / "run", Path("mendgate")], guide, expected, passes=expected == "ok")

    def test_links(self) -> None:
        for page, expected in PAGES:
            self.check([HERE / "links"], page, expected, passes=expected == ": 0")


if __name__ == "__main__":
    unittest.main()
