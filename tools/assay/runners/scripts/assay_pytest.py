"""The pytest plugin by which assay learns what each test did.

Each process writes events to a file of its own, one JSON object on a line, and pytest_events.cc reads them. pytest
finds the plugin by an entry point on PYTHONPATH, so a pytest that lost the path still runs. It runs in the project's
Python, which may be as old as 3.7.
"""

from __future__ import annotations

import functools
import inspect
import os
import shlex
import sys
import tempfile
import threading
import traceback
import unittest
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from json import dumps
from typing import Any

import pytest

REPORTS = "ASSAY_PYTEST_REPORTS"  # The folder for the events.
FALLBACK = "ASSAY_PYTEST_FALLBACK"  # The part of PYTEST_ADDOPTS that serves a pytest without this plugin.
SELECTED = "ASSAY_PYTEST_SELECTED"  # The names of the only tests to run, one on a line.
MARKS = "ASSAY_PYTHON_MARKS"  # Set in a campaign of generated mutants, whose probes read the next.
WATCHED = "ASSAY_CARD_FOLDER"  # The card library asks which test launches each kernel.
TEST = "ASSAY_PYTEST_TEST"  # The name of the test whose body runs.

STRAY_WARNINGS = {
    "excepthook": pytest.PytestUnhandledThreadExceptionWarning,
    "unraisablehook": pytest.PytestUnraisableExceptionWarning,
}


def dotted(node_id: str) -> str:
    """Spells tests/a.py::Suite::test[x] as tests.a.Suite.test[x]."""
    address, bracket, parameters = node_id.partition("[")
    path, *names = address.split("::")
    module = path[: -len(".py")] if path.endswith(".py") else path
    return ".".join(filter(None, [module.replace("/", "."), *names])) + bracket + parameters


def why_skipped(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}"
    reason = str(report.longrepr[2] if isinstance(report.longrepr, (tuple, list)) else report.longrepr)
    return reason[len("Skipped: ") :] if reason.startswith("Skipped: ") else reason


def why_failed(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is None:
        return str(report.longrepr)
    return f"{os.path.basename(crash.path)}:{crash.lineno}: {crash.message}"


def subtest_of(report: Any) -> str:
    """Describes the subtest that the report is of, and is empty for a whole test."""
    context: Any = getattr(report, "context", None)
    if not hasattr(context, "kwargs"):
        return ""
    words = [] if context.msg is None else [str(context.msg)]
    words += [f"{key}={value}" for key, value in context.kwargs.items()]
    return ", ".join(words) or "subtest"


def outcome_of(report: Any) -> tuple[str, str]:
    """The event for one phase of a test, and its text."""
    if report.skipped:
        return "skipped", why_skipped(report)
    if not report.passed:  # That includes a failure that is to be run again.
        lacks_fixture = report.when == "setup" and "available fixtures:" in why_failed(report)
        return "no_fixture" if lacks_fixture else "failed", why_failed(report)
    if hasattr(report, "wasxfail"):
        return "skipped", "expected to fail, and passed"
    return "passed" if report.when == "call" else "timed", ""


def has_filter_for(category: type[Warning]) -> bool:
    return any(rule[2] is category for rule in warnings.filters)


def is_the_projects(hook: Any) -> bool:
    """Whether the project's own code has taken charge of the exceptions that this hook gets."""
    module = getattr(getattr(hook, "func", hook), "__module__", None) or "sys"
    return module.partition(".")[0] not in ("sys", "_thread", "threading", "_pytest", __name__)


def is_false(value: object) -> bool:
    """Python's or NumPy's."""
    return type(value).__name__ in ("bool", "bool_") and not value


def holds_tests_that_pytest_drops(collector: Any, name: str, obj: object) -> bool:
    """pytest only warns of a class of tests that has a constructor."""
    if not inspect.isclass(obj) or issubclass(obj, unittest.TestCase) or not collector.istestclass(obj, name):
        return False
    is_meant = getattr(obj, "__test__", True) and obj.__module__ == collector.module.__name__
    has_constructor = any("__init__" in vars(base) or "__new__" in vars(base) for base in obj.__mro__[:-1])
    has_tests = any(collector.funcnamefilter(key) and inspect.isfunction(value) for key, value in vars(obj).items())
    return bool(is_meant and has_constructor and has_tests)


class Recorder:
    """Hears one pytest process. With xdist, the controller tells the results, and a worker what only it can see."""

    def __init__(self, config: pytest.Config, folder: str) -> None:
        self.config = config
        self.file = os.fdopen(tempfile.mkstemp(".jsonl", "pytest-", folder)[0], "w")
        self.selected = set(filter(None, os.environ.get(SELECTED, "").split("\n")))
        self.finished = 0
        self.standard_output: int | None = None
        self.attempts: list[Any] = []

    @property
    def is_worker(self) -> bool:
        return hasattr(self.config, "workerinput")

    def tell(self, event: str, node_id: str = "", text: str = "", seconds: float = 0, subtest: str = "") -> None:
        texts = {"event": event, "test": dotted(node_id), "text": text, "subtest": subtest}
        valid = {key: value.encode("utf-8", "replace").decode() for key, value in texts.items()}
        self.file.write(dumps({**valid, "seconds": seconds}) + "\n")
        self.file.flush()

    def tell_output(self, report: Any, phase: str = "") -> None:
        for title, text in report.sections:
            if title.startswith("Captured") and title.endswith(phase):
                self.tell("printed", report.nodeid, text)

    def keep_standard_output(self) -> None:
        """xdist throws a worker's away, and pytest does not capture what hooks print during collection."""
        self.standard_output, path = tempfile.mkstemp()
        os.unlink(path)
        os.dup2(self.standard_output, 1)

    def hide_from_tests(self) -> None:
        """A pytest or an assay that a test starts is not the gate's."""
        patch = pytest.MonkeyPatch()
        self.config.add_cleanup(patch.undo)
        paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        rest = {
            "PYTHONPATH": os.pathsep.join(path for path in paths if path != os.path.dirname(__file__)),
            "PYTEST_ADDOPTS": os.environ.get("PYTEST_ADDOPTS", "").replace(os.environ.get(FALLBACK, ""), "").strip(),
        }
        for name in [*rest, REPORTS, FALLBACK, SELECTED]:
            patch.delenv(name, raising=False)
            if rest.get(name):
                patch.setenv(name, rest[name])

    @contextmanager
    def hearing(self, module: Any, hook: str, node_id: str) -> Iterator[None]:
        """Hears exceptions that nothing caught, even where warnings are off. A filter for their own warning decides."""
        previous = getattr(module, hook, None)
        listening = not is_the_projects(previous)

        def hear(stray: Any) -> None:
            if listening and stray.exc_type is not SystemExit and not has_filter_for(STRAY_WARNINGS[hook]):
                lines = traceback.format_exception(stray.exc_type, stray.exc_value, stray.exc_traceback, limit=-2)
                self.tell("failed", node_id, "nothing caught this exception:\n" + "".join(lines))
            if previous is not None:
                previous(stray)

        setattr(module, hook, hear)
        yield
        listening = False
        if getattr(module, hook) is hear:
            setattr(module, hook, previous)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        with self.hearing(threading, "excepthook", item.nodeid), self.hearing(sys, "unraisablehook", item.nodeid):
            yield

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, Any, None]:
        """`return allclose(a, b)` is meant as a check, and pytest passes it whatever it finds."""
        test = pyfuncitem.obj

        @functools.wraps(test)
        def checked(**arguments: object) -> object:
            __tracebackhide__ = True
            value = test(**arguments)
            if is_false(value):
                self.tell("failed", pyfuncitem.nodeid, "it returned False, where it should assert")
            return value

        if not inspect.iscoroutinefunction(test) and not inspect.isasyncgenfunction(test):
            pyfuncitem.obj = checked
        yield
        pyfuncitem.obj = test

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str, obj: object) -> None:
        if holds_tests_that_pytest_drops(collector, name, obj):
            self.tell("printed", f"{collector.nodeid}::{name}", "SKIP: pytest collects no class with a constructor")

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, nodeid: str) -> None:
        text = str(warning_message.message)
        if warning_message.category in STRAY_WARNINGS.values() and "\nSystemExit" not in text:
            self.tell("failed", nodeid, text)
        elif text.endswith("' was never awaited"):  # It may be the test itself, and pytest may not show the warning.
            self.tell("printed", nodeid, f"{warning_message.filename}:{warning_message.lineno}: RuntimeWarning: {text}")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self) -> Generator[None, Any, None]:
        if not self.config.pluginmanager.has_plugin("dsession"):  # xdist's controller may yet start workers.
            self.hide_from_tests()
        yield
        if self.standard_output is not None:
            sys.stdout.flush()
            printed = os.pread(self.standard_output, os.fstat(self.standard_output).st_size, 0)
            self.tell("printed", text=printed.decode(errors="replace").replace("collecting ... ", ""))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.tell("not_collected", report.nodeid)
        elif report.skipped:
            self.tell("skipped", report.nodeid, why_skipped(report))
        self.tell_output(report)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.selected:
            others = [item for item in items if dotted(item.nodeid) not in self.selected]
            items[:] = [item for item in items if dotted(item.nodeid) in self.selected]
            self.config.hook.pytest_deselected(items=others)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        result = yield
        if result.excinfo is None:
            self.attempts.append(result.get_result())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
        """Some plugins run a failed test again, and report only the last attempt."""
        yield
        setups = [report for report in self.attempts if report.when == "setup"]
        for report in self.attempts:
            if report.failed and len(setups) > 1:
                self.tell("failed", report.nodeid, why_failed(report))
        self.attempts.clear()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self.is_worker:
            self.tell("started", nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.is_worker:
            return
        event, text = outcome_of(report)
        self.tell(event, report.nodeid, text, report.duration, subtest_of(report))
        self.tell_output(report, report.when or "")
        if report.when == "teardown":
            self.finished += 1
            self.tell("finished", report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.is_worker:
            self.tell("ended")  # The controller may stop it at any time from now on.
            return
        if self.selected and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK  # Another pytest of the gate has the selected tests.
        if self.finished < session.testscollected and not self.config.option.collectonly:
            self.tell("gap", text=f"pytest finished {self.finished} of the {session.testscollected} tests it collected")
        self.tell("summed_up")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self) -> Generator[None, Any, None]:
        result = yield
        if result.excinfo is None and not self.is_worker:
            status = int(result.get_result() or 0)
            if status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
                self.tell("gap", text=f"a pytest ended with exit code {status}")
            self.tell("ended")
        self.file.close()


class TestNamer:
    """Tells python_reach.py and the card library, here and in the processes of a test, which test is running."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        os.environ[TEST] = dotted(item.nodeid).encode(errors="replace").decode()
        yield
        os.environ.pop(TEST, None)


def remove_fallback(args: list[str]) -> None:
    """Keeps only the option to stop at the first failure."""
    fallback = shlex.split(os.environ.get(FALLBACK, ""))
    for start in range(len(args)):
        if args[start : start + len(fallback)] == fallback:
            args[start : start + len(fallback)] = [word for word in fallback if word == "--maxfail=1"]
            return


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, Any, None]:
    """Runs before pytest starts to capture output."""
    if REPORTS in os.environ:
        remove_fallback(args)
        capture = getattr(parser.parse_known_args(args), "capture", "no")
        recorder = Recorder(early_config, os.environ[REPORTS])
        if "PYTEST_XDIST_WORKER" in os.environ and os.path.samestat(os.fstat(1), os.stat(os.devnull)):
            capture = "fd"
            recorder.keep_standard_output()
        early_config.known_args_namespace.capture = capture
        early_config.pluginmanager.register(recorder)
        if MARKS in os.environ or WATCHED in os.environ:
            early_config.pluginmanager.register(TestNamer())
        recorder.tell("began", text=capture)
    yield
