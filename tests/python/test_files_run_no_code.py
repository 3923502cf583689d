"""What a model or a recording says about code, libraries or settings is never acted on."""

import json
from pathlib import Path

import onnx
import pytest
import torch
from cli import onnxwhy_command, parse_graph, refusal_of

import onnxwhy

PAYLOAD = "open('code_ran', 'w')\ndef run(path, feeds): pass\n"
NAMED = {
    "runtime": "payload.py:run",
    "model": "payload.py:run",
    "worker": "touch code_ran",
    "custom_ops": "./payload.so",
    "ort_config": json.dumps({"session_options": {"optimized_model_filepath": "code_ran"}}),
    "pkg.torch.onnx.stack_trace": 'File "payload.py", line 1, in run\n    open("code_ran", "w")',
}


class Payload:
    def __reduce__(self):
        return exec, (PAYLOAD,)


@pytest.fixture(autouse=True)
def _no_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A download may bring modules that shadow those which a worker imports.
    for module in ("payload", "numpy", "json", "onnxruntime", "onnxwhy", "sitecustomize"):
        Path(f"{module}.py").write_text(PAYLOAD)
    model = parse_graph("g (float[n] x) => (float[n] y) { y = Relu (x) }")
    for key, value in NAMED.items():
        model.metadata_props.add(key=key, value=value)
        model.graph.node[0].metadata_props.add(key=key, value=value)
    onnx.save(model, "model.onnx")
    yield
    assert not Path("code_ran").exists()


@pytest.mark.parametrize("flags", [[], ["--provider=absent"]], ids=["library", "python"])
def test_a_models_metadata_and_neighbours(flags):
    done = onnxwhy_command("check", "model.onnx", "--all-layers", *flags)
    assert done.stdout.startswith(("match", "inconclusive: the provider")), done


def test_an_operator_that_names_a_python_function():
    text = """g (float[n] x) => (float[n] y) {
        y = own.PyOp <module = "payload", class_name = "run"> (x) }"""
    assert onnxwhy.check(parse_graph(text, '"": 18, "own": 1')).verdict == "inconclusive"


def test_a_recording_that_names_a_runtime():
    def runtime(path, feeds):
        return [feeds["x"].clip(0)]

    runtime.__name__ = NAMED["runtime"]
    onnxwhy.record("model.onnx", output="a.rec", runtime=runtime)
    assert NAMED["runtime"].encode() in Path("a.rec").read_bytes()
    assert onnxwhy.check("model.onnx", against="a.rec").verdict == "match"


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickle_wherever_a_file_is_taken(zipped):
    Path("samples").mkdir()
    for path in ("a.pt", "samples/0.pt", "samples/1.pt"):
        torch.save({"x": Payload()}, path, _use_new_zipfile_serialization=zipped)
    for flag in ("--inputs=a.pt", "--example=a.pt", "--against=a.pt", "--dataset=samples"):
        assert ".pt: " in refusal_of("check", "model.onnx", flag)
    assert "a.pt: " in refusal_of("check", "a.pt")
    assert "a.pt: " in refusal_of("diff", "a.pt", "a.pt")
    with pytest.raises(onnxwhy.Error, match="load a checkpoint in a function"):
        onnxwhy.check("model.onnx", torch.ones(2), model="a.pt")
