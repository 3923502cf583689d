"""JSON, JUnit and `explain`, as the installed command writes them."""

import json
import re
import subprocess
import sys
from importlib import resources
from pathlib import Path
from xml.etree import ElementTree

import faulty_runtime
import jsonschema
import numpy as np
import onnx
import pytest

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((resources.files("onnxwhy") / "report.schema.json").read_text())
CULPRIT = "</testcase><a b='\"&]]>\x1b[2J"


def onnxwhy(*arguments, cwd=None):
    command = [sys.executable, "-m", "onnxwhy", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def closed(schema):
    """The schema with no room for further keys, to find any that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "required" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | extra


@pytest.fixture
def stored():
    return json.loads((ROOT / "tests/data/report_format_1.json").read_text())


def test_a_stored_report_of_format_1_stays_valid(stored):
    jsonschema.validate(stored, SCHEMA)


@pytest.mark.parametrize(
    "damage", [{"cause": "gremlins"}, {"stage": None}, {"line": 0}, {"nodes": "one"}]
)
def test_the_schema_refuses_a_damaged_finding(stored, damage):
    stored["findings"][0].update(damage)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(stored, SCHEMA)


def test_every_format_of_a_real_check_keeps_names_as_text(tmp_path):
    onnx.save(faulty_runtime.model(CULPRIT), tmp_path / "small.onnx")
    np.save(tmp_path / "x.npy", faulty_runtime.INPUT)
    result = onnxwhy(
        *("check", "small.onnx", "--inputs", "x.npy", "--all-layers"),
        *("--runtime", f"{faulty_runtime.__file__}:run"),
        *("--json", "report.json", "--junit", "report.xml"),
        cwd=tmp_path,
    )
    assert result.returncode == 1, result.stderr
    assert "\x1b" not in result.stdout
    assert CULPRIT.replace("\x1b", "\\x1b") in result.stdout

    report = json.loads((tmp_path / "report.json").read_text(), parse_constant=pytest.fail)
    jsonschema.validate(report, closed(SCHEMA))
    assert report["findings"][0]["nodes"] == [CULPRIT]
    assert len(report["layers"]) == 5

    [failure] = ElementTree.parse(tmp_path / "report.xml").iter("failure")
    assert failure.get("type") == "mismatch[kernel]"
    assert failure.text == result.stdout


def test_explain_the_docs_and_the_schema_know_the_same_causes():
    listed = re.findall(r"^  (\S+)", onnxwhy("explain").stdout, re.MULTILINE)
    documented = re.findall(r"^### (.+)", (ROOT / "docs/causes.md").read_text(), re.MULTILINE)
    assert listed == documented == SCHEMA["$defs"]["finding"]["properties"]["cause"]["enum"]


def test_explain_prints_the_section_of_the_docs():
    heading, section = onnxwhy("explain", "lost-write").stdout.split("\n\n", 1)
    assert heading == "lost-write (stage: export, verdict: mismatch)"
    assert f"### lost-write\n\n{section}\n### " in (ROOT / "docs/causes.md").read_text()


def test_explain_names_the_causes_for_an_unknown_one():
    result = onnxwhy("explain", "gremlins")
    assert result.returncode == 2
    assert "`gremlins`" in result.stderr
    assert "baked-branch" in result.stderr
