"""Bad files and inputs end in exit code 2 and one message with what was expected and found."""

import subprocess

import numpy as np
import onnx
import pytest

from onnxwhy._engine import engine_environment, engine_path

HEADER = '<ir_version: 8, opset_import: ["": 17]>'
GOOD = "g (float[2, 3] x) => (float[2, 3] y) <float[3] w = {1, 2, 3}> { y = Add (x, w) }"


def model_bytes(text, header=HEADER):
    return onnx.parser.parse_model(header + text).SerializeToString()


def with_external_weight(location):
    model = onnx.parser.parse_model(HEADER + GOOD)
    weight = model.graph.initializer[0]
    weight.ClearField("float_data")
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value=location)
    return model.SerializeToString()


def refusal(*arguments):
    command = [engine_path(), "check", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=engine_environment())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done
    return done.stderr


FILES = {
    "No such file": None,
    "found an empty file": b"",
    "cut short": model_bytes(GOOD)[:40],
    "found a Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\n",
    "found an HTML": b"<!DOCTYPE html><title>404</title>",
    "PyTorch .pt": b"PK\x03\x04" + bytes(40),
    "found other data": b"just some words",
    "a cycle": model_bytes("g (float x) => (float y) { y = Add (x, z) z = Neg (y) }"),
    "reads `z`, which nothing defines": model_bytes("g (float x) => (float y) { y = Add (x, z) }"),
    "found opset 999": model_bytes(GOOD, HEADER.replace("17", "999")),
    "absent.bin is missing": with_external_weight("absent.bin"),
    "expected 12 bytes from offset 0, found 4": with_external_weight("short.bin"),
    "inside the model's folder": with_external_weight("../short.bin"),
}


@pytest.mark.parametrize("message", FILES)
def test_a_bad_model_file(message, tmp_path):
    path = tmp_path / "model.onnx"
    (tmp_path / "short.bin").write_bytes(bytes(4))
    if FILES[message] is not None:
        path.write_bytes(FILES[message])
    complaint = refusal(path)
    assert str(path) in complaint
    assert message in complaint


@pytest.mark.parametrize(
    ("inputs", "expected", "found"),
    [
        ({"z": np.zeros((2, 3), np.float32)}, "`x`", "`z`"),
        ({"x": np.zeros((3, 2), np.float32)}, "float32[2, 3]", "float32[3, 2]"),
        ({"x": np.zeros((2, 3), np.int64)}, "float32[2, 3]", "int64[2, 3]"),
    ],
)
def test_a_bad_input(inputs, expected, found, tmp_path):
    (tmp_path / "model.onnx").write_bytes(model_bytes(GOOD))
    np.savez(tmp_path / "inputs.npz", **inputs)
    complaint = refusal(tmp_path / "model.onnx", "--inputs", tmp_path / "inputs.npz")
    before, after = complaint.split("found")
    assert "inputs.npz" in before
    assert expected in before
    assert found in after


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--atol=small", "tolerance"),
        ("--only=z", "name of an output"),
        ("--axis=n=1,2", "dynamic axis"),
    ],
)
def test_a_bad_flag(flag, message, tmp_path):
    (tmp_path / "model.onnx").write_bytes(model_bytes(GOOD))
    assert message in refusal(tmp_path / "model.onnx", flag)


def test_a_report_never_replaces_the_model(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(model_bytes(GOOD))
    refusal(path, "--json", path)
    assert path.read_bytes() == model_bytes(GOOD)
