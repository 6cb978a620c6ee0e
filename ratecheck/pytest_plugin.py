"""The pytest plug-in: a summary of asserted rates, a seed option and a report option.

Results travel on the test reports, so it works under xdist.
"""

from __future__ import annotations

import zlib
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ratecheck.core.errors import InputError
from ratecheck.core.folders import Output
from ratecheck.core.recording import SESSION

if TYPE_CHECKING:
    from pluggy import Result

    from ratecheck.results.result import RateResult

JOB = "pytest"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ratecheck")
    group.addoption(
        "--ratecheck-seed", type=int, metavar="SEED", help="the seed of every assert_rate"
    )
    group.addoption("--ratecheck-report", metavar="DIR", help="write a report on every assert_rate")


def pytest_configure(config: pytest.Config) -> None:
    try:
        if folder := _report_folder(config):
            Output(folder, JOB).require_free(["report.html"])
    except InputError as error:
        raise pytest.UsageError(f"--ratecheck-report: {error}") from None


@pytest.hookimpl(hookwrapper=True)  # every release of pluggy has this kind of wrapper
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Result[object], None]:
    outer = SESSION.seed, SESSION.results
    SESSION.seed, SESSION.results = item.config.getoption("ratecheck_seed"), []
    yield
    SESSION.seed, SESSION.results = outer


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Result[pytest.TestReport], None]:
    outcome = yield
    if call.when == "teardown" and SESSION.results:  # once for a test, whatever its subtests
        from ratecheck.report.wording import headline

        page = None
        if folder := _report_folder(item.config):
            page = _write_report(SESSION.results, item.nodeid, folder)
        rows = [(item.nodeid, headline(result), page) for result in SESSION.results]
        vars(outcome.get_result())["ratecheck"] = rows


def pytest_terminal_summary(
    terminalreporter: pytest.TerminalReporter, config: pytest.Config
) -> None:
    reports = (report for group in terminalreporter.stats.values() for report in group)
    rows = sorted(tuple(row) for report in reports for row in getattr(report, "ratecheck", ()))
    if not rows:
        return
    terminalreporter.section("ratecheck")
    for test, headline, _ in rows:
        terminalreporter.line(f"{test}: {headline}")
    if folder := _report_folder(config):
        from ratecheck.report.page import render

        Output(folder, JOB).write({"report.html": render("tests.html", rows=rows).encode()})
        terminalreporter.line(f"Report: {folder / 'report.html'}")


def _write_report(results: list[RateResult], test: str, folder: Path) -> str:
    """The report on one test's assertions. Returns its page's path within the folder."""
    from ratecheck.report.files import slug
    from ratecheck.results.results import Results

    name = f"{slug(test)}-{zlib.crc32(test.encode()):08x}"
    Results.of(results, test).report(folder / name, job=f"the test {test}")
    return f"{name}/report.html"


def _report_folder(config: pytest.Config) -> Path | None:
    given = config.getoption("ratecheck_report")
    return config.invocation_params.dir / given if given else None
