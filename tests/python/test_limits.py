"""What is too large, long or deep gets one message from each command, under a memory cap."""

import json
import os
import pickle
import struct
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from cli import capped_command, parse_graph, refusal_of, save_graph
from onnx import helper

import onnxwhy

RELU = "g (float[n] x) => (float[n] y) { y = Relu (x) }"
RUNNING = [
    ["check", "bad.onnx"],
    ["run", "bad.onnx"],
    ["predict", "bad.onnx"],
    ["fix", "bad.onnx", "-o", "out"],
    ["reduce", "bad.onnx", "-o", "out"],
    ["record", "bad.onnx", "-o", "out"],
]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_graph("good.onnx", RELU)


def inflating(node, count):
    return f"""g (float[1] x) => (float y)
        <int64[1] size = {{{count}}}, float zero = {{0}}, float one = {{1}},
         float end = {{{count}}}>
        {{ big = {node}  sum = Add (big, x)  y = ReduceSum <keepdims = 0> (sum) }}"""


def looping(trips, body, condition="yes"):
    return f"""g (float[n] x) => (float[n] y) <bool yes = {{1}}, int64 many = {{{2**62}}},
            int64 some = {{40}}, int64 none = {{0}}, int64[2] wide = {{1000, 1000}}> {{
        y = Loop ({trips}, {condition}, x) <body = b (int64 i, bool c, float[n] v)
            => (bool more, float[n] w) {{ {body} }}> }}"""


HEAVY = "more = Identity (c)  m = ConstantOfShape (wide)  s = ReduceSum <keepdims = 0> (m)"
HEAVY += "  w = Add (v, s)"
COUNTING = "more = GreaterOrEqual (i, none)  w = Neg (v)"
NESTED = """more = Identity (c)  w = Loop (some, yes, v) <body = inner (int64 j, bool d, float[n] p)
    => (bool again, float[n] q) { again = Identity (d)  q = Neg (p) }>"""

TOO_MUCH = {
    "input": ("g (float[100000, 100000] x) => (float[?, ?] y) { y = Relu (x) }", "input `x`"),
    "widened input": ("g (float[300000000] x) => (float[?] y) { y = Relu (x) }", "ulimit -v"),
    "ConstantOfShape": (inflating("ConstantOfShape (size)", 10**12), "--max-tensor-bytes"),
    "Expand": (inflating("Expand (x, size)", 10**12), "--max-tensor-bytes"),
    "Range": (inflating("Range (zero, end, one)", 10**12), "--max-tensor-bytes"),
    "Tile": (inflating("Tile (x, size)", 10**12), "--max-tensor-bytes"),
    "widened Range": (inflating("Range (zero, end, one)", 3 * 10**8), "ulimit -v"),
    "endless Loop": (looping('""', HEAVY), "--max-loop-iterations"),
    "long Loop": (looping("many", HEAVY, condition='""'), "--max-loop-iterations"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_file_that_asks_for_too_much(name):
    text, words = TOO_MUCH[name]
    save_graph("bad.onnx", text)
    for command in RUNNING:
        complaint = refusal_of(*command)
        assert complaint.startswith("error: bad.onnx: ")
        assert words in complaint
    assert capped_command("inspect", "bad.onnx").returncode == 0
    assert sorted(os.listdir()) == ["bad.onnx", "good.onnx"]


def test_a_healthy_file_is_checked_under_the_cap():
    assert capped_command("check", "good.onnx", "--all-layers").stdout.startswith("match")


def test_the_other_file_of_a_comparison_has_the_same_limits():
    save_graph("bad.onnx", looping('""', HEAVY))
    complaint = refusal_of("check", "good.onnx", "--against", "bad.onnx")
    assert "bad.onnx" in complaint
    assert "--max-loop-iterations" in complaint


def test_the_runtime_never_gets_an_endless_loop():
    calls = []
    model = parse_graph(looping('""', COUNTING))
    with pytest.raises(onnxwhy.Error, match="past 1000 iterations"):
        onnxwhy.check(model, runtime=lambda *call: calls.append(call), max_loop_iterations=1000)
    assert not calls


def field(number, payload):
    size, length = len(payload), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def nested_branches(depth):
    """As bytes, since Python's protobuf gives up at 33 levels."""
    leaf = onnx.parser.parse_graph("leaf () => (float[n] z) { z = Relu (x) }")
    graph = leaf.SerializeToString()
    for level in range(depth):
        name = f"y{level}"
        node = helper.make_node("If", ["yes"], [name], else_branch=leaf).SerializeToString()
        then = onnx.AttributeProto(name="then_branch", type="GRAPH").SerializeToString()
        output = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n"])
        graph = field(1, node + field(5, then + field(6, graph)))
        graph += onnx.GraphProto(name="g", output=[output]).SerializeToString()
    model = parse_graph("g (float[n] x) => () <bool yes = {1}> {}")
    graph += model.graph.SerializeToString()
    model.ClearField("graph")
    return model.SerializeToString() + field(7, graph)


def with_functions(*bodies):
    """The graph calls F0."""
    text = "g (float[n] x) => (float[n] y) { y = own.F0 (x) }"
    for index, body in enumerate(bodies):
        text += f'<domain: "own", opset_import: ["": 18, "own": 1]> F{index} (a) => (b) {{{body}}}'
    return parse_graph(text, opsets='"": 18, "own": 1').SerializeToString()


def doubling(levels):
    calls = [f"h = own.F{i} (a)  b = own.F{i} (h)" for i in range(1, levels + 1)]
    return with_functions(*calls, "b = Neg (a)")


TOO_DEEP = {
    "recursion": (lambda: with_functions("b = own.F1 (a)", "b = own.F0 (a)"), "`F0` calls itself"),
    "doubling": (lambda: doubling(28), "--max-nodes"),
    "40 levels": (lambda: nested_branches(40), "--max-nesting"),
    "3000 levels": (lambda: nested_branches(3000), "--max-nesting"),
}


@pytest.mark.parametrize("name", TOO_DEEP)
def test_a_file_that_is_too_deep(name):
    make, words = TOO_DEEP[name]
    Path("bad.onnx").write_bytes(make())
    assert words in refusal_of("check", "bad.onnx")


def graph_bytes(text):
    return parse_graph(text).SerializeToString()


@pytest.mark.parametrize(
    ("make", "flag", "too_low", "enough"),
    [
        (lambda: graph_bytes(inflating("Tile (x, size)", 2**18)), "tensor-bytes", "1M", "4M"),
        (lambda: graph_bytes(inflating("Tile (x, size)", 2**18)), "memory-bytes", "1M", "8M"),
        (lambda: graph_bytes(looping("some", NESTED)), "loop-iterations", 1639, 1640),
        (lambda: doubling(3), "nodes", 22, 23),
        (lambda: nested_branches(100), "nesting", 100, 101),
    ],
)
def test_a_flag_raises_its_limit(make, flag, too_low, enough):
    Path("model.onnx").write_bytes(make())
    assert f"--max-{flag}" in refusal_of("run", "model.onnx", f"--max-{flag}={too_low}")
    assert capped_command("run", "model.onnx", f"--max-{flag}={enough}").returncode == 0
    assert f"--max-{flag}" in refusal_of("run", "model.onnx", f"--max-{flag}=0")


def zip_bomb(path, member, *others):
    """A megabyte of zeros whose directory claims 4 GB, as that of a real bomb does."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in (*others, member):
            archive.writestr(name, bytes(2**20))
    data = bytearray(Path(path).read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 4 * 10**9)
    Path(path).write_bytes(data)


def deep_pickle(path):
    with zipfile.ZipFile(path, "w") as archive:
        lists = pickle.EMPTY_LIST * 100_000 + pickle.APPEND * 99_999
        archive.writestr("a/data.pkl", pickle.PROTO + b"\x02" + lists + pickle.STOP)


def many_keys(path):
    Path(path).write_text(json.dumps({f"x{i}": 1 for i in range(20_001)}))


DATA_FILES = {
    "bomb.npz": (lambda path: zip_bomb(path, "x.npy"), "--max-expanded-bytes"),
    "bomb.pt": (lambda path: zip_bomb(path, "a/data/0", "a/data.pkl"), "--max-expanded-bytes"),
    "deep.json": (lambda path: Path(path).write_text('{"x":' + "[" * 10**6), "--max-nesting"),
    "deep.pt": (deep_pickle, "--max-nesting"),
    "wide.json": (many_keys, "--max-entries"),
    "objects.npy": (lambda path: np.save(path, np.array([{}])), "can run code"),
}


@pytest.mark.parametrize("name", DATA_FILES)
def test_a_data_file_beyond_the_limits(name):
    make, words = DATA_FILES[name]
    make(name)
    commands = [[verb, "good.onnx", *rest, "--inputs", name] for verb, _, *rest in RUNNING]
    for command in (*commands, ["diff", name, name], ["check", "good.onnx", "--example", name]):
        complaint = refusal_of(*command)
        assert name in complaint
        assert words in complaint
    assert name in refusal_of("check", "good.onnx", "--against", name)
    with pytest.raises(onnxwhy.Error, match=words):
        onnxwhy.check("good.onnx", name)


def test_a_recording_that_claims_a_vast_tensor():
    data = bytearray(onnxwhy.record("good.onnx", output="a.rec").read_bytes())
    struct.pack_into("<Q", data, data.index(b"\x89OWY", 1) + 16, 2**33)
    Path("a.rec").write_bytes(data)
    for command in (["check", "good.onnx", "--against", "a.rec"], ["diff", "a.rec", "a.rec"]):
        assert "a.rec: the recording is damaged" in refusal_of(*command)
