"""Files whose inputs, operators or outputs are out of the ordinary."""

import numpy as np
import onnx
import onnxruntime
import pytest
from cli import parse_graph

import onnxwhy


def parsed(text):
    return parse_graph(text, '"": 17, "com.microsoft": 1')


HEALTHY = {
    "a sequence": """g (float[6, 2] x) => (seq(float[N, 2]) y) {
        t = Tanh (x) y = SplitToSequence (t) }""",
    "no elements": "g (float[0, 3] x) => (float[0, 3] y) { y = Softmax (x) }",
    "an input as output": "g (float[N] x) => (float[N] x, float[N] y) { y = Exp (x) }",
    "NaN on both sides": "g (float[8] x) => (float[8] y) { y = Sqrt (x) }",
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_file_matches(name):
    report = onnxwhy.check(parsed(HEALTHY[name]), all_layers=True)
    assert (report.verdict, report.unchecked) == ("match", []), report


def test_a_list_feeds_a_sequence():
    model = parsed(
        "g (seq(float[N]) parts) => (float[M] y) { y = ConcatFromSequence <axis = 0> (parts) }"
    )
    report = onnxwhy.check(model, {"parts": [np.ones(2, np.float32), np.ones(3, np.float32)]})
    assert (report.verdict, report.outputs[0]["shape"]) == ("match", [5])


UNKNOWN = """g (float[3, 3] x) => (float[3, 3] y) {
    [before] t = Tanh (x) [unknown] i = com.microsoft.Inverse (t) [after] y = Erf (i) }"""


def test_an_unknown_operator_is_listed_and_never_a_match():
    report = onnxwhy.check(parsed(UNKNOWN))
    assert (report.verdict, report.exit_code) == ("inconclusive", 3)
    assert [entry["what"] for entry in report.unchecked] == ["unknown"]


@pytest.mark.parametrize("wrong", ["before", "after"])
def test_the_check_goes_on_around_an_unknown_operator(wrong):
    def runtime(path, feeds):
        model = onnx.load(path)
        for node in model.graph.node:
            node.op_type = "Softsign" if node.name == wrong else node.op_type
        return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)

    report = onnxwhy.check(parsed(UNKNOWN), runtime=runtime)
    assert [(f.cause, f.nodes) for f in report.findings] == [("kernel", [wrong])], report


def test_a_provider_that_is_not_there_is_no_match():
    report = onnxwhy.check(parsed(HEALTHY["NaN on both sides"]), provider="tensorrt")
    assert report.verdict == "inconclusive", report
