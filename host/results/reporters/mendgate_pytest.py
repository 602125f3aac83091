"""Reports pytest's results. Under xdist it runs in the controller, which hears of every test."""

from __future__ import annotations

import os
import re
from collections.abc import Generator
from typing import Any

from pluggy import HookimplMarker

from mendgate_channel import ONLY, Channel, in_part, relative

hook = HookimplMarker("pytest")
USAGE_ERROR, NO_TESTS = 4, 5


def attach(config_module: Any) -> None:
    manager = config_module.PytestPluginManager
    initialise = manager.__init__

    def initialise_with_reporter(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        if not Channel.busy:
            self.register(Opener(), "mendgate")

    manager.__init__ = initialise_with_reporter


class Opener:
    """Opens the record before any of the project's code is imported."""

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        reporter = Reporter(early_config)
        early_config.pluginmanager.register(reporter, "mendgate-reporter")
        early_config.add_cleanup(lambda: reporter.channel.close(reporter.complete))
        outcome = yield
        if outcome.excinfo:
            error = outcome.excinfo[1]
            file = relative(getattr(error, "path", "conftest.py"))
            reporter.complete = False
            reporter.channel.result("build", {"id": file, "name": file, "file": file}, "failed", str(error))


class Reporter:
    def __init__(self, config: Any) -> None:
        self.channel = Channel("pytest")
        self.config = config
        # These print something and start no session.
        self.complete = any(getattr(config.known_args_namespace, name, False) for name in ("help", "version", "markers"))
        self.interrupted = False
        self.narrowing = False
        self.wanted_files = {test.partition("::")[0] for test in ONLY}
        self.files: dict[str, str] = {}
        self.running: tuple[str | None, dict[str, str]] = (None, {})
        self.has_build_error = False
        self.skipped_parts: dict[str, list[str]] = {}
        self.called: set[str] = set()
        self.finished: set[str] = set()

    def identify(self, nodeid: str) -> dict[str, str]:
        if nodeid == self.running[0]:
            return self.running[1]
        path, separator, rest = nodeid.partition("::")
        if path not in self.files:
            root = getattr(self.config, "rootpath", None) or self.config.rootdir
            self.files[path] = relative(os.path.join(str(root), path))
        if getattr(self.config.option, "dist", None) == "loadgroup":
            rest = re.sub(r"@[^\]]*$", "", rest)
        file = self.files[path]
        return {"id": file + separator + rest, "name": rest.partition("[")[0].split("::")[-1] or file, "file": file}

    @hook(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        # These choose tests by an earlier run's cache, so each tree would get other tests.
        for option in ("lf", "stepwise", "stepwise_skip", "stepwise_reset"):
            if getattr(config.option, option, False):
                setattr(config.option, option, False)

    def pytest_sessionstart(self) -> None:
        self.complete = False
        # One file that does not import would hide the results of all the others.
        self.config.option.continue_on_collection_errors = True
        # A part of the suite would miss a coverage threshold.
        self.narrowing = bool(ONLY) and not getattr(self.config.option, "cov_source", None)

    @hook(hookwrapper=True)
    def pytest_collect_file(self) -> Generator[None, Any, None]:
        outcome = yield
        if self.narrowing and not outcome.excinfo:
            outcome.force_result([node for node in outcome.get_result() if self.may_hold_wanted(node)])

    def may_hold_wanted(self, node: Any) -> bool:
        file = self.identify(node.nodeid)["file"]
        # A file that the command names must be found, even if all its tests are then left out.
        is_named = node.session.isinitpath(getattr(node, "path", None) or node.fspath)
        return file in self.wanted_files or file.endswith("__init__.py") or is_named

    @hook(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self.narrowing:
            tests = ((item, self.identify(item.nodeid)) for item in items)
            items[:] = [item for item, test in tests if test["id"] in ONLY or test["file"] in ONLY]

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.has_build_error = True
            self.report_failure("build", report)
        elif report.skipped:
            self.channel.result("test", self.identify(report.nodeid), "skipped")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.running = (nodeid, self.identify(nodeid))
        self.channel.send(event="running", **self.running[1])

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome not in ("passed", "skipped"):
            self.report_failure("test", report)
        elif report.skipped or hasattr(report, "wasxfail"):
            if hasattr(report, "context"):
                self.skipped_parts.setdefault(report.nodeid, []).append(report.head_line)
            else:
                self.channel.result("test", self.identify(report.nodeid), "skipped")
        elif report.when == "call":
            self.called.add(report.nodeid)
        elif report.when == "teardown" and report.nodeid in self.called:
            self.channel.result("test", self.identify(report.nodeid), "passed")
        if report.when not in ("setup", "call"):
            self.finished.add(report.nodeid)
            self.channel.skipped_parts(self.identify(report.nodeid), self.skipped_parts.pop(report.nodeid, []))

    def report_failure(self, event: str, report: Any) -> None:
        test = self.identify(report.nodeid)
        if hasattr(report, "context"):
            test = in_part(test, report.head_line)
        text = str(report.longrepr)
        crash = getattr(report.longrepr, "reprcrash", None)
        explained = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
        message = crash.message if crash else explained[-1] if explained else text
        lines = re.findall(rf"^(?:.*/)?{re.escape(os.path.basename(test['file']))}:(\d+):", text, re.MULTILINE)
        self.channel.result(event, test, "failed", message, int(lines[-1]) if lines else None)

    def pytest_keyboard_interrupt(self) -> None:
        self.interrupted = True

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        planned = len({item.nodeid for item in getattr(session, "items", [])}) or session.testscollected
        stopped = self.interrupted or len(self.finished) < planned or (session.shouldfail and not self.finished)
        # Once a session has begun, a usage error says that the command names a test that is not there.
        names_no_test = exitstatus == USAGE_ERROR and not planned and not self.has_build_error
        self.complete = not stopped and (exitstatus in (0, 1, NO_TESTS) or names_no_test)
        if self.narrowing and exitstatus == NO_TESTS:
            # The wanted tests may belong to a later step of the same command.
            session.exitstatus = 0
