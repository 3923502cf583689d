import json

import pytest
from cli import onnxwhy_command, save_graph

SATURATING = """g (uint8[1, 2] x) => (int32[1, 1] y) <int8[2, 1] w = {%d, %d}> {
    y = MatMulInteger(x, w) }"""
DROPOUT = """g (float[4] x) => (float[4] y) <float p = {0.5}, bool on = {%d}> {
    y = Dropout(x, p, on) }"""
NORM = """g (float[2, 1] x) => (float[2, 1] y) <float[1] one = {1}> {
    %s = BatchNormalization<training_mode = %d>(x, one, one, one, one) }"""
RESHAPE = """g (float[batch, 4] x) => (float[?, ?] y) <int64[2] to = {%d, %d}> {
    r = Relu(x)  t = Transpose(r)  y = Reshape(t, to) }"""
POSITIONS = """g (int64[1, length] ids) => (float[1, ?, 2] y)
    <float[2, 2] table = {1, 2, 3, 4}, float[%s] added = {%s}> {
    e = Gather(table, ids)  y = Add(e, added) }"""
POOLED = """g (float[1, 2, h, w] x) => (float[1, 2] y) <int64[2] to = {1, 2}> {
    p = GlobalAveragePool(x)  y = Reshape(p, to) }"""
CONSTANT = "g (float[2] x) => (float[2] y) <float[2] c = {%s}> { y = Add(x, c) }"


def inspect(path):
    result = onnxwhy_command("inspect", path, "--json", "-")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("risky", "look_alikes", "cause", "node"),
    [
        (DROPOUT % 1, [DROPOUT % 0], "train-mode", "y"),
        (NORM % ("y, m, v", 1), [NORM % ("y", 0)], "train-mode", "y"),
        (
            "g (float[2] x) => (float[2] y) { n = RandomNormalLike(x)  y = Add(x, n) }",
            ["g (float[2] x) => (float[2] y) { unused = RandomNormalLike(x)  y = Relu(x) }"],
            "random-op",
            "n",
        ),
        (RESHAPE % (2, 4), [RESHAPE % (-1, 2), RESHAPE % (4, 0), POOLED], "baked-shape", "y"),
        (POSITIONS % ("3, 1", "1, 2, 3"), [POSITIONS % ("1, 2", "1, 2")], "baked-shape", "y"),
        (SATURATING % (127, 127), [SATURATING % (63, 63)], "int8-saturation", "y"),
        (CONSTANT % "1, -1e9", [CONSTANT % "1, 60000"], "overflow", "c"),
        (CONSTANT % "0, 1e-12", [CONSTANT % "1, 1e-12", CONSTANT % "0, 0"], "underflow", "c"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_risk_is_told_from_its_look_alikes(tmp_path, risky, look_alikes, cause, node):
    risks = inspect(save_graph(tmp_path / "m.onnx", risky))["risks"]
    assert [(risk["cause"], risk["nodes"]) for risk in risks] == [(cause, [node])]
    for text in look_alikes:
        found = inspect(save_graph(tmp_path / "m.onnx", text))
        assert (found["risks"], found["unchecked"]) == ([], [])


def test_the_contents_are_listed_with_subgraphs(tmp_path):
    path = save_graph(
        tmp_path / "m.onnx",
        """g (float[batch, 3] x, bool c) => (float[?, 3] y) <float[3] w = {1, 2, 3}> {
            y = If(c) <then_branch = a () => (float[?, 3] p) { p = Mul(x, w) },
                       else_branch = b () => (float[?, 3] q) { q = acme.Twist(x) }> }""",
        opsets='"": 18, "acme": 1',
    )
    found = inspect(path)
    assert [(value["name"], value["type"], value["shape"]) for value in found["inputs"]] == [
        ("x", "float32", ["batch", 3]),
        ("c", "bool", []),
    ]
    assert found["outputs"][0]["shape"] == [None, 3]
    assert (found["nodes"], found["weights"], found["weight_bytes"]) == (3, 3, 12)
    known = {op["name"]: op["in_reference"] for op in found["operators"]}
    assert known == {"If": True, "Mul": True, "acme.Twist": False}
    text = onnxwhy_command("inspect", path).stdout
    assert "3 nodes, 3 weights in 12 bytes" in text
    assert "ai.onnx 18, acme 1" in text
    assert text.count("not in the reference") == 1


def test_the_model_is_never_overwritten(tmp_path):
    path = save_graph(tmp_path / "m.onnx", POOLED)
    before = path.read_bytes()
    assert onnxwhy_command("inspect", path, "--json", path).returncode == 2
    assert path.read_bytes() == before
