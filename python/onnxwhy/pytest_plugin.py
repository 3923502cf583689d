"""Shows the diagnosis of a test that fails in `onnxwhy.assert_match`, and keeps its HTML page.

pytest loads this in every project where onnxwhy is installed, so it imports nothing heavy.
"""

from __future__ import annotations

import re
import tempfile
import zlib
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from onnxwhy import Report

# On a test's report, whose properties reach the main process from pytest-xdist's workers.
_HEADLINE = "onnxwhy_headline"
_PAGE = "onnxwhy_html"
_LONGEST_STEM = 120  # file systems allow 255 bytes for a name


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("onnxwhy").addoption(
        "--onnxwhy-html",
        metavar="DIR",
        help="where to keep the page of each failed onnxwhy.assert_match "
        "(default: .pytest_cache/d/onnxwhy)",
    )


def _diagnosis_in(error: BaseException) -> Report | None:
    from onnxwhy import Report

    report = getattr(error, "report", None) if isinstance(error, AssertionError) else None
    return report if isinstance(report, Report) else None


def _folder(config: pytest.Config) -> Path:
    chosen: str | None = config.getoption("onnxwhy_html")
    if chosen:
        folder = config.invocation_params.dir / chosen
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    if config.pluginmanager.has_plugin("cacheprovider"):
        return config.cache.mkdir("onnxwhy")
    return Path(tempfile.mkdtemp(prefix="onnxwhy-"))


def _page_name(test: str) -> str:
    """The checksum tells apart tests that differ only in what a file name cannot hold."""
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", test)[-_LONGEST_STEM:].strip("-")
    return f"{stem}-{zlib.crc32(ascii(test).encode()):08x}.html"


def _keep_page(item: pytest.Item, diagnosis: Report) -> str:
    try:
        path = _folder(item.config) / _page_name(item.nodeid)
        path.write_text(diagnosis.to_html(), encoding="utf-8")
    except OSError as error:
        return f"the page could not be written: {error}"
    return str(path)


@pytest.hookimpl(hookwrapper=True)  # the form that every pytest since 7 accepts
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    result: pytest.TestReport = (yield).get_result()
    if not result.failed or call.excinfo is None:
        return
    diagnosis = _diagnosis_in(call.excinfo.value)
    if diagnosis is None:
        return
    # The error's own message is the whole diagnosis, and pytest prints that with the failure.
    headline = str(diagnosis).partition("\n")[0]
    result.user_properties += [(_HEADLINE, headline), (_PAGE, _keep_page(item, diagnosis))]


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    failures = terminalreporter.stats.get("failed", []) + terminalreporter.stats.get("error", [])
    lines = []
    for result in failures:
        properties = dict(getattr(result, "user_properties", []))
        if _PAGE in properties:
            lines += [result.nodeid, f"  {properties[_HEADLINE]}", f"  {properties[_PAGE]}"]
    if lines:
        terminalreporter.section("onnxwhy")
        for line in lines:
            terminalreporter.line(line)
