"""Whatever a name or a source line holds, it stays text in every form of a report."""

import ast
import json
import runpy
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import faulty_runtime
import onnx
import pytest
import torch
from cli import onnxwhy_command, parse_graph

import onnxwhy

NAME = "</script><img src=x onerror='go()'>\"&amp;]]><!--\x1b[31m\x07\x9b"
SPELLED = "\\x1b[31m"
SOURCE = f"""import torch
class Net(torch.nn.Module):
    def forward(self, x):
        return torch.tanh(x)  # {NAME}
"""


def renamed(text, path, name=NAME):
    """The graph with `name` in the name of everything."""
    model = parse_graph(text, opsets='"": 18')
    model.producer_name = name
    for node in model.graph.node:
        node.name = f"node{name}{node.output[0]}"
        node.input[:] = [name + value for value in node.input]
        node.output[:] = [name + value for value in node.output]
    for value in (*model.graph.input, *model.graph.output):
        value.name = name + value.name
        value.type.tensor_type.shape.dim[0].dim_param = name
    onnx.save(model, path)
    return path


def assert_harmless_in_a_terminal(text):
    assert SPELLED in text
    assert "<img src=x" in text
    assert not {letter for letter in text if not letter.isprintable()} - {"\n"}


def tags_in(page):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, *dict(attributes)))
    parser.feed(page)
    return tags


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    (folder / "net.py").write_text(SOURCE)
    model = runpy.run_path(str(folder / "net.py"))["Net"]().eval()
    path = renamed("g (float[n] x) => (float[n] y) { y = Sigmoid(x) }", folder / "<b>&\x1b.onnx")
    junit = folder / "junit.xml"
    x = torch.linspace(-2, 2, 9)
    return onnxwhy.check(path, x, model=model, junit=junit, all_layers=True), junit


def test_in_the_terminal(checked):
    text = str(checked[0])
    assert_harmless_in_a_terminal(text)
    assert any("torch.tanh(x)" in line and SPELLED in line for line in text.splitlines())


def test_in_json(checked):
    text = checked[0].to_json()
    assert all(line.isprintable() for line in text.split("\n"))
    report = json.loads(text)
    assert report["findings"][0]["nodes"] == [f"node{NAME}y"]
    assert report["findings"][0]["code"].endswith(NAME)
    assert report["outputs"][0]["name"] == NAME + "y"


def test_in_xml(checked):
    root = ElementTree.parse(checked[1]).getroot()
    assert not [element for element in root.iter() if element.tag in ("img", "b", "script")]
    assert "<img src=x onerror='go()'>\"&amp;]]>" in root.find(".//failure").text


def test_in_html(checked):
    for page in (checked[0].to_html(), checked[0]._repr_html_()):
        assert "onerror" in page
        assert "\x1b" not in page
        assert not [tag for tag in tags_in(page) if "onerror" in tag or tag[0] in ("img", "b")]


def test_in_the_name_of_a_sample(tmp_path):
    path = renamed("g (float[n] x) => (float[n] y) { y = Relu(x) }", tmp_path / "m.onnx")
    for index in range(2):
        (tmp_path / f"{index}<img src=x>\x1b[31m.txt").write_text("1 2 3")
    result = onnxwhy_command("check", path, "--dataset", tmp_path)
    assert result.returncode == 0
    assert_harmless_in_a_terminal(result.stdout)


def test_in_inspect(tmp_path):
    graph = "g (float[n] x) => (float[n] y) { r = RandomNormalLike(x)  y = Add(x, r) }"
    path = renamed(graph, tmp_path / "m.onnx")
    assert_harmless_in_a_terminal(onnxwhy_command("inspect", path).stdout)
    text = onnxwhy_command("inspect", path, "--json", "-").stdout
    assert all(line.isprintable() for line in text.split("\n"))
    found = json.loads(text)
    assert (found["producer"], found["risks"][0]["nodes"]) == (NAME, [f"node{NAME}r"])
    assert found["inputs"][0]["shape"] == [NAME]


def test_in_an_error(tmp_path):
    path = renamed("g (float[n] x) => (float[n] y) { y = Relu(x) }", tmp_path / "m.onnx")
    result = onnxwhy_command("check", path, "--only", "missing")
    assert result.returncode == 2
    assert_harmless_in_a_terminal(result.stderr)


# It ends a string, a comment and a line in each way that Python and Markdown know.
LINES = NAME + "\"\"\"'''\\\nINJECTED = 1\rINJECTED = 2\u2028\u202e\x7f\U0001f600\\N{"
SOFTSIGN = "g (float[n] x) => (float[n] y) { y = Softsign(x) }"


def assert_no_line_was_injected(text):
    assert all(line.isprintable() for line in text.split("\n"))
    assert not [line for line in text.split("\n") if line.startswith("INJECTED")]


def test_in_what_reduce_writes(tmp_path):
    path, folder = renamed(SOFTSIGN, tmp_path / "m.onnx", LINES), tmp_path / "bug\x1b[31m"
    reduction = onnxwhy.reduce(path, output=folder, runtime=faulty_runtime.run, probes=False)
    assert_harmless_in_a_terminal(str(reduction))
    script, page = ((folder / name).read_bytes().decode() for name in ("repro.py", "report.md"))
    for text in (str(reduction), script, page):
        assert_no_line_was_injected(text)
    assert all(line.startswith("    ") for line in page.split("\n") if "<img" in line)
    values = {n.targets[0].id: n.value for n in ast.parse(script).body if type(n) is ast.Assign}
    assert ast.literal_eval(values["INPUTS"]) == [LINES + "x"]
    done = subprocess.run([sys.executable, folder / "repro.py"], capture_output=True, text=True)
    assert "The fault shows." in done.stdout


def test_in_what_fix_says_and_writes(tmp_path):
    path, output = renamed(SOFTSIGN, tmp_path / "m.onnx", LINES), tmp_path / "\x1b[31m\n.onnx"
    result = onnxwhy.fix(path, output=output, runtime=faulty_runtime.run, probes=False)
    assert result.fixed
    assert_harmless_in_a_terminal(str(result))
    assert_no_line_was_injected(str(result))
    assert all(line.isprintable() for line in result.before.to_json().split("\n"))
    graph = onnx.load(output).graph
    assert (graph.input[0].name, graph.output[0].name) == (LINES + "x", LINES + "y")


def test_in_the_advice_of_fix(tmp_path):
    (source := tmp_path / "\x1b[31m<img src=x>.py").write_text(SOURCE)
    model = runpy.run_path(str(source))["Net"]().eval()
    path = renamed(SOFTSIGN, tmp_path / "m.onnx", LINES)
    text = str(onnxwhy.fix(path, torch.linspace(-2, 2, 9), model=model, probes=False))
    assert_harmless_in_a_terminal(text)
    assert_no_line_was_injected(text)
