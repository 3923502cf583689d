"""Whatever a name or a source line holds, it stays text in every form of a report."""

import json
import runpy
from html.parser import HTMLParser
from xml.etree import ElementTree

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


def renamed(text, path):
    """The graph with NAME in the name of everything."""
    model = parse_graph(text, opsets='"": 18')
    model.producer_name = NAME
    for node in model.graph.node:
        node.name = f"node{NAME}{node.output[0]}"
        node.input[:] = [NAME + name for name in node.input]
        node.output[:] = [NAME + name for name in node.output]
    for value in (*model.graph.input, *model.graph.output):
        value.name = NAME + value.name
        value.type.tensor_type.shape.dim[0].dim_param = NAME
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
