"""The runtimes that Python hosts, each in a real worker."""

import importlib.util
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from engine_side import Hosted, through_a_frame

from onnxwhy._protocol import Channel
from onnxwhy._values import decode_value, encode_value

SESSION = {
    "providers": [],
    "level": "all",
    "disabled_optimizers": [],
    "entries": {},
    "threads": 0,
    "custom_op_libraries": [],
    "save_optimized_to": "",
    "log": False,
}


def request(path, outputs, **feeds):
    feeds = [{"name": name, "value": encode_value(value)} for name, value in feeds.items()]
    members = {"path": str(path), "feeds": feeds, "outputs": outputs}
    return {**members, "session": SESSION, "keep_session": False}


@contextmanager
def worker(runtime):
    command = [sys.executable, "-m", "onnxwhy.worker"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        channel = Channel(process.stdout, process.stdin)

        def ask(call, **members):
            channel.send({"call": call, **members})
            return channel.receive()

        yield ask("open_runtime", runtime=runtime), ask
    assert process.returncode == 0


def save(path, text):
    header = '<ir_version: 8, opset_import: ["": 17, "mine": 1]>'
    onnx.save(onnx.parser.parse_model(header + text), path)
    return path


@pytest.mark.parametrize(
    ("name", "package"), [("onnxruntime", "onnxruntime"), ("openvino", "openvino"), ("mnn", "MNN")]
)
def test_a_runtime_by_name(tmp_path, name, package):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    good = save(
        tmp_path / "good.onnx",
        """g (float[N,1,2,2] x, int64[2] i, float unused)
            => (float[N,1,2,2] z, float[N,1,2,2] y, int64[2] j, float total)
        <float[1,1,1,1] w = {3}> {
            y = Conv(x, w)
            z = Gather<axis = 3>(y, i)
            j = Add(i, i)
            total = ReduceSum<keepdims = 0>(z)
        }""",
    )
    bad = save(tmp_path / "bad.onnx", "g (float[1] x) => (float[1] y) { y = mine.Mystery(x) }")
    x = np.arange(8, dtype=np.float32).reshape(2, 1, 2, 2)
    feeds = {"x": x, "i": np.array([1, 0]), "unused": np.float32(0)}
    with worker(name) as (opened, ask):
        assert opened["environment"][name][0].isdigit()
        refusal = ask("run_runtime", **request(bad, ["y"], x=x[0, 0, 0, :1]))
        assert refusal["status"] in ("refused", "raised")
        assert "Mystery" in refusal["message"]
        answer = ask("run_runtime", **request(good, ["z", "y", "j", "total"], **feeds))
    assert answer["status"] == "ok", answer
    outputs = [decode_value(value).tolist() for value in answer["outputs"]]
    assert outputs == [(3 * x[..., ::-1]).tolist(), (3 * x).tolist(), [2, 0], 84]
    assert answer["outputs"][2]["type"] == "int64"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.onnx", "good.onnx"]


@pytest.mark.parametrize(
    ("name", "package", "reporter"),
    [("openvino", "openvino", "openvino_telemetry"), ("mnn", "MNN", "MNN.tools")],
)
def test_opening_a_runtime_loads_neither_telemetry_nor_torch(name, package, reporter):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    script = (
        f"import sys, onnxwhy._server as s; s.runtimes.open_runtime({name!r}); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded & {package, reporter, "torch"} == {package}


def test_an_unknown_runtime_lists_the_known():
    with worker("tensorflow") as (opened, _):
        assert "expected onnxruntime, openvino, mnn" in opened["error"]


def run_function(function, **members):
    hosted = Hosted(runtime=function)
    hosted.ask("open_runtime")
    return hosted.ask("run_runtime", **request("m.onnx", ["a", "b"], x=np.ones(1)), **members)


def test_a_function_gets_a_path_and_feeds_of_its_own():
    def function(path, feeds):
        assert path == Path("m.onnx")
        feeds["x"] += 1
        return {"b": feeds["x"], "a": [[5.0]]}

    assert [decode_value(v).tolist() for v in run_function(function)["outputs"]] == [[[5]], [2]]


@pytest.mark.parametrize(
    ("function", "status", "message"),
    [
        (lambda *_: [np.ones(1)], "raised", "1 outputs for the file's 2"),
        (lambda *_: {"a": np.ones(1)}, "raised", "no output `b`"),
        (lambda *_: None, "raised", "returned None"),
        (lambda *_: [object(), object()], "raised", "found a object"),
        (lambda *_: sys.exit(4), "raised", "SystemExit: 4"),
        (lambda *_: time.sleep(30), "hung", "no answer in 0.2 s"),
    ],
)
def test_a_function_that_fails_is_a_result(function, status, message):
    answer = run_function(function, timeout=0.2)
    assert answer["status"] == status
    assert message in answer["message"]


@pytest.mark.parametrize(
    "value",
    [
        np.array([["a\0b", "é"], ["", "\udcff"]], dtype=object),
        np.array([1.5, -2], ml_dtypes.bfloat16),
        np.array([0.5], ml_dtypes.float8_e4m3fn),
        np.array([-8, 7], ml_dtypes.int4),
        np.arange(6).reshape(2, 3).T,
        np.zeros((0, 2), bool),
        np.array(3, np.uint64),
        [np.ones(1), [np.zeros(2)], None],
        [{"cat": 0.25, "dog": 0.75}],
        [],
    ],
)
def test_values_survive_a_frame(value):
    back = decode_value(through_a_frame({"value": encode_value(value)})["value"])
    assert repr(back) == repr(value)
