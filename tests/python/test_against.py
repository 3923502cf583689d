"""`--against` another ONNX file."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import onnxwhy

GRAPH = """
<ir_version: 9, opset_import: ["": 18]>
net (float[batch, 8] x) => (float[batch, 8] y) {
    [project] h = MatMul(x, w)
    [act] a = LeakyRelu<alpha = 0.1>(h)
    [mix] m = MatMul(a, v)
    [squash] y = Tanh(m)
}"""
RNG = np.random.default_rng(0)
WEIGHTS = {name: RNG.normal(0, 0.4, (8, 8)).astype(np.float32) for name in "wv"}
X = RNG.normal(size=(3, 8)).astype(np.float32)


def build(text=GRAPH, prefix="", **weights):
    model = onnx.parser.parse_model(text)
    for name, value in {**WEIGHTS, **weights}.items():
        model.graph.initializer.append(numpy_helper.from_array(value, name))
    return onnx.compose.add_prefix(model, prefix) if prefix else model


def test_a_file_under_other_names_matches_on_probes_too():
    report = onnxwhy.check(build(), X, against=build(prefix="old_"))
    assert report.verdict == "match"
    assert "probes" in str(report)


def test_a_changed_node_is_named_with_the_one_that_it_stands_for():
    report = onnxwhy.check(build(GRAPH.replace("0.1", "0.11")), X, against=build(prefix="old_"))
    (finding,) = report.findings
    assert (finding.cause, finding.nodes, finding.module) == ("op-semantics", ["act"], None)
    assert finding.details.against == ["old_act"]
    assert "`act` stands for `old_act` (LeakyRelu)" in str(report)


def test_changed_weights_are_named():
    report = onnxwhy.check(build(v=WEIGHTS["v"] * 1.001), X, against=build(prefix="old_"))
    (finding,) = report.findings
    assert (finding.cause, finding.nodes) == ("weights-differ", ["mix", "v"])
    assert finding.details.weights == ["old_v"]


def test_inputs_and_outputs_pair_by_name_before_position():
    def two_ways(inputs, outputs):
        return onnx.parser.parse_model(
            f"""<ir_version: 9, opset_import: ["": 18]>
            g (float[3, 8] {inputs[0]}, float[3, 8] {inputs[1]})
              => (float[3, 8] {outputs[0]}, float[3, 8] {outputs[1]})
            {{ d = Sub(a, b)  p = Mul(a, d) }}"""
        )

    report = onnxwhy.check(two_ways("ab", "dp"), (X, X * 2), against=two_ways("ba", "pd"))
    assert report.verdict == "match"


def test_a_probe_finds_a_size_that_a_tool_froze():
    head = '<ir_version: 9, opset_import: ["": 18]> g (float[batch, 8] x) => (float[1, 8] y)'
    mean = head + "{ [mean] y = ReduceMean(x, axes) }"
    frozen = head + "{ [sum] s = ReduceSum(x, axes)  [divide] y = Div(s, three) }"
    constants = {"axes": np.array([0]), "three": np.array(3, np.float32)}
    files = build(frozen, **constants), build(mean, **constants)
    assert onnxwhy.check(files[0], X, against=files[1], probes=False).verdict == "match"
    (finding,) = onnxwhy.check(files[0], X, against=files[1]).findings
    assert "divide" in finding.nodes
    assert "batch=1" in finding.summary


def test_a_change_inside_a_branch_is_found():
    text = """<ir_version: 9, opset_import: ["": 18]>
    g (float[3, 8] x, bool flag) => (float[3, 8] y) {
        [choose] y = If(flag) <
            then_branch = t () => (float[3, 8] r) {
                [inner] h = MatMul(x, w)  [act] a = Elu<alpha = 1.0>(h)  [last] r = Tanh(a) },
            else_branch = e () => (float[3, 8] r) { r = MatMul(x, v) }>
    }"""
    changed = build(text.replace("1.0", "1.2"))
    (finding,) = onnxwhy.check(changed, (X, np.array(True)), against=build(text)).findings
    assert finding.nodes[0] == "act"
    assert finding.details.against == ["act"]


def test_a_model_and_a_file_together_are_refused(tmp_path):
    onnx.save(build(), tmp_path / "other.onnx")
    with pytest.raises(onnxwhy.Error, match="give only one of them"):
        onnxwhy.check(build(), model="net.py:build", against=tmp_path / "other.onnx")


def test_the_other_file_is_never_overwritten(tmp_path):
    other = tmp_path / "other.onnx"
    onnx.save(build(), other)
    with pytest.raises(onnxwhy.Error, match="is an input of this command"):
        onnxwhy.check(build(), X, against=other, json=other)
    assert onnx.load(other) == build()


def test_the_rounding_of_a_float16_file_is_no_fault_either_way_round():
    text = GRAPH.replace("[project] h = MatMul(x", "c = Cast<to = 10>(x)  [project] h = MatMul(c")
    text = text.replace("y = Tanh(m)", "t = Tanh(m)  y = Cast<to = 1>(t)")
    half = build(text, **{name: value.astype(np.float16) for name, value in WEIGHTS.items()})
    assert onnxwhy.check(half, X, against=build()).verdict in ("match", "rounding")
    backwards = onnxwhy.check(build(), X, against=half)
    assert (backwards.verdict, backwards.findings) == ("inconclusive", [])
