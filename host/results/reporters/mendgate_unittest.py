"""Reports the results of unittest's text runner, which Django's test command uses too."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Iterator
from typing import Any

from mendgate_channel import ONLY, ROOT, Channel, in_part, relative

# Tracebacks of failed tests leave out the frames of modules that have this name.
__unittest = True

OUTCOMES = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "failed",
    "addFailure": "failed",
    "addError": "failed",
}


def attach(unittest: Any) -> None:
    run, load = unittest.TextTestRunner.run, unittest.TestLoader.loadTestsFromNames

    def run_with_reporter(runner: Any, test: Any) -> Any:
        if Channel.busy:
            return run(runner, test)
        reporter = Reporter()
        make_result = runner._makeResult
        runner._makeResult = make_result if names_no_test(test) else lambda: reporter.listen_to(make_result())
        if ONLY and type(test) is unittest.TestSuite:
            # Since Python 3.12 a run of no tests fails.
            tests = list(wanted(test, unittest.TestSuite))
            test = unittest.TestSuite(tests) if tests else test
        complete = False
        try:
            result = run(runner, test)
            complete = not result.shouldStop
            return result
        finally:
            del runner._makeResult
            reporter.channel.close(complete)

    def load_with_reporter(loader: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return load(loader, *args, **kwargs)
        except Exception:
            # unittest turns only an ImportError into a result; anything else ends the run here.
            if not Channel.busy:
                reporter = Reporter()
                reporter.report_blocker("unittest", sys.exc_info())
                reporter.channel.close(False)
            raise

    unittest.TextTestRunner.run = run_with_reporter
    unittest.TestLoader.loadTestsFromNames = load_with_reporter


def wanted(suite: Any, plain_suite: type) -> Iterator[Any]:
    for test in suite:
        if type(test) is plain_suite:
            yield from wanted(test, plain_suite)
        elif not hasattr(test, "id") or is_blocker(test) or identify(test)["id"] in ONLY:
            yield test


def names_no_test(test: Any) -> bool:
    """Whether all that the command names is missing from a module that loads."""
    parts = getattr(test, "_tests", None)
    if parts is not None:
        return bool(parts) and all(map(names_no_test, parts))
    return type(test).__name__ == "_FailedTest" and type(getattr(test, "_exception", None)) is AttributeError


def is_blocker(test: Any) -> bool:
    """Whether this stands for a module that did not load, or for a class's or module's set-up."""
    return type(test).__name__ in ("_FailedTest", "_ErrorHolder")


FILES: dict[str, str | None] = {}


def identify(test: Any) -> dict[str, str]:
    """The id that pytest would give, so that it does not depend on where discovery started."""
    if type(test).__name__ == "_SubTest":
        test = test.test_case
    dotted, module = test.id(), type(test).__module__
    if module not in FILES:
        path = getattr(sys.modules.get(module), "__file__", None)
        FILES[module] = relative(path) if path and not module.startswith("unittest.") else None
    file = FILES[module]
    name = getattr(test, "_testMethodName", dotted)
    if file and dotted.startswith(module + "."):
        return {"id": file + "::" + dotted[len(module) + 1 :].replace(".", "::", 1), "name": name, "file": file}
    return {"id": dotted, "name": dotted.rpartition(".")[2]}


def describe(error: Any) -> tuple[str, list[tuple[str, int]]]:
    """An exception's message, and the places in the project that its traceback names."""
    text = "".join(traceback.format_exception(*error))
    places = [(relative(path), int(line)) for path, line in re.findall(r'File "(.+)", line (\d+)', text)]
    ours = [(file, line) for file, line in places if is_in_project(file)]
    return "".join(traceback.format_exception_only(error[0], error[1])).strip(), ours


def is_in_project(file: str) -> bool:
    return not file.startswith("..") and "site-packages" not in file and os.path.isfile(os.path.join(ROOT, file))


class Reporter:
    def __init__(self) -> None:
        self.channel = Channel("unittest")
        self.skipped_parts: list[str] = []

    def listen_to(self, result: Any) -> Any:
        for method in ("startTest", "stopTest", "addSubTest", *OUTCOMES):
            setattr(result, method, self.listener(method, getattr(result, method)))
        return result

    def listener(self, method: str, original: Any) -> Any:
        def listen(test: Any, *args: Any, **kwargs: Any) -> Any:
            error = args[-1] if args and isinstance(args[-1], tuple) else None
            if method == "startTest":
                self.channel.send(event="running", **identify(test))
            elif method == "stopTest":
                self.channel.skipped_parts(identify(test), self.skipped_parts)
                self.skipped_parts = []
            elif method == "addSkip" and type(test).__name__ == "_SubTest":
                self.skipped_parts.append(test.id())
            elif method != "addSubTest":
                self.report(test, OUTCOMES[method], error)
            elif error:
                self.report(test, "failed", error, args[0])
            return original(test, *args, **kwargs)

        return listen

    def report(self, test: Any, outcome: str, error: Any, subtest: Any = None) -> None:
        identity = identify(test) if subtest is None else in_part(identify(test), subtest.id())
        if outcome != "failed" or not error:
            self.channel.result("test", identity, outcome)
        elif is_blocker(test):
            self.report_blocker(getattr(test, "_testMethodName", test.id()), error)
        else:
            message, places = describe(error)
            lines = [line for file, line in places if file == identity.get("file")]
            self.channel.result("test", identity, outcome, message, lines[-1] if lines else None)

    def report_blocker(self, name: str, error: Any) -> None:
        message, places = describe(error)
        identity, line = {"id": name, "name": name}, None
        # The outermost frames may be a launcher's, such as manage.py.
        main = relative(getattr(sys.modules["__main__"], "__file__", ""))
        places = [place for place in places if place[0] != main] or places
        if places:
            identity["file"], line = places[0]
            is_set_up = " (" in name
            identity["id"] = identity["file"] + ("::" + name.partition(" (")[0] if is_set_up else "")
        self.channel.result("build", identity, "failed", message.splitlines()[-1], line)
