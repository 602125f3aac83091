"""Projects whose suites take a set amount of processor time, and three common kinds of change to each."""

from dataclasses import dataclass

FILES, TESTS_A_FILE = 40, 5


@dataclass(frozen=True)
class Language:
    command: str
    source: str
    test_file: str
    # Templates for `str.format`.
    function: str
    head: str
    test: str
    # Defines `work`, which uses `SECONDS` of processor time.
    work: str

    def files(self, seconds: float, body: str, more: bool, tested: list[str]) -> dict[str, str]:
        """The project with this `body` in `add`, with `more` a function `plus`, and tests of `tested`."""
        names = ["add", "plus"] if more else ["add"]
        work = self.work.replace("SECONDS", str(seconds / FILES / TESTS_A_FILE))
        files = {self.source: work + "".join(self.function.format(name=name, body=body) for name in names)}
        for number in range(FILES):
            asked = [("add", 0)] * TESTS_A_FILE + [(name, 3) for name in tested if number == 0]
            imported = ", ".join(sorted({"work", *(name for name, _ in asked)}))
            tests = (
                self.test.format(at=at, name=name, a=at, b=b, sum=at + b)
                for at, (name, b) in enumerate(asked)
            )
            files[self.test_file.format(number)] = self.head.format(names=imported) + "".join(tests)
        return files

    def changes(self, seconds: float) -> dict[str, tuple[str, dict[str, str], dict[str, str]]]:
        """For each kind of change: the command that judges it, and the project before and after."""

        def project(body: str, *tested: str, more: bool = False) -> dict[str, str]:
            return self.files(seconds, body, more, list(tested))

        return {
            "a fix": ("verify", project("a - b", "add"), project("a + b", "add")),
            "a fix and its test": ("verify", project("a - b"), project("a + b", "add")),
            "a feature and its test": (
                "check",
                project("a + b"),
                project("a + b", "plus", more=True),
            ),
        }


LANGUAGES = [
    Language(
        command="python3 -m pytest -q",
        source="sums.py",
        test_file="tests/test_part{}.py",
        function="\n\ndef {name}(a, b):\n    return {body}\n",
        head="from sums import {names}\n",
        test="\n\ndef test_{at}():\n    work()\n    assert {name}({a}, {b}) == {sum}\n",
        work="import time\n\n\ndef work():\n    end = time.process_time() + SECONDS\n"
        "    while time.process_time() < end:\n        pass\n",
    ),
    Language(
        command="node --test",
        source="sums.mjs",
        test_file="test/part{}.test.mjs",
        function="\nexport function {name}(a, b) {{\n  return {body};\n}}\n",
        head="import assert from 'node:assert';\nimport test from 'node:test';\n"
        "import {{ {names} }} from '../sums.mjs';\n",
        test="\ntest('case {at}', () => {{\n  work();\n  assert.equal({name}({a}, {b}), {sum});\n}});\n",
        work="export function work() {\n"
        "  const used = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;\n"
        "  const end = used() + SECONDS;\n  while (used() < end);\n}\n",
    ),
]
