import subprocess
import sys
from pathlib import Path

import faulty_runtime  # noqa: F401 - pytester unloads what an inner run is the first to import
import pytest

pytest_plugins = ["pytester"]

TESTS = """
import faulty_runtime
import pytest

import onnxwhy

def test_right():
    onnxwhy.assert_match(faulty_runtime.model(), faulty_runtime.INPUT)

@pytest.mark.parametrize("label", ["../a", "..:a"])
def test_wrong(label):
    onnxwhy.assert_match(faulty_runtime.model(), faulty_runtime.INPUT, runtime=faulty_runtime.run)

def test_unrelated():
    error = AssertionError("something else")
    error.report = "not ours"
    raise error
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile(test_export=TESTS)
    return lambda *options: pytester.runpytest("-p", "onnxwhy.pytest_plugin", *options)


def listed_pages(result):
    lines = [line.strip() for line in result.outlines]
    return [Path(line) for line in lines if line.endswith(".html") and "://" not in line]


def test_each_failure_shows_its_diagnosis_and_keeps_its_own_page(run, pytester):
    result = run("--onnxwhy-html", "out/pages")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(
        [
            "E*confirmed: *",
            "=* onnxwhy *=",
            "test_export.py::test_wrong?../a?",
            "  mismatch?kernel?: *",
        ]
    )
    pages = listed_pages(result)
    assert len(pages) == 2
    assert set(pages) == set((pytester.path / "out/pages").iterdir())
    assert all('"cause":"kernel"' in page.read_text(encoding="utf-8") for page in pages)


def test_pages_go_to_pytests_cache_by_default(run, pytester):
    [page] = listed_pages(run("test_export.py::test_wrong[../a]"))
    assert page.parent == pytester.path / ".pytest_cache/d/onnxwhy"
    assert page.is_file()


def test_a_folder_that_cannot_be_written_does_not_hide_the_failure(run):
    result = run("test_export.py::test_wrong[../a]", "--onnxwhy-html=test_export.py/pages")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["  mismatch?kernel?: *", "  the page could not be written: *"])


def test_other_failures_leave_no_trace(run, pytester):
    result = run("-k", "unrelated", "--onnxwhy-html", "pages")
    result.assert_outcomes(failed=1)
    result.stdout.no_fnmatch_line("=* onnxwhy *=")
    assert not (pytester.path / "pages").exists()


def test_loading_the_plugin_imports_nothing_heavy():
    code = "import sys, onnxwhy.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "onnxwhy.pytest_plugin" in loaded
    assert not {"numpy", "torch", "onnx", "onnxruntime"} & set(loaded)
