"""Many small cases in one model, so that comparing with ONNX Runtime starts few processes."""

import numpy as np
import onnx
from cli import onnxwhy_command
from onnx import helper, numpy_helper
from plain_runtime import plain_session

MICROSOFT = "com.microsoft"
ML = "ai.onnx.ml"


class Nodes:
    def __init__(self, domain="", opset=21, ml_opset=4):
        self.domain = domain
        self.opsets = {"": opset, MICROSOFT: 1, ML: ml_opset}
        self.graph = onnx.GraphProto(name="cases")
        self.feeds = {}

    def constant(self, value):
        """The name of an input: arrays become initializers, and None is omitted."""
        if value is None or isinstance(value, str):
            return value or ""
        name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def fed(self, value):
        name = f"x{len(self.feeds)}"
        self.feeds[name] = value
        element = helper.np_dtype_to_tensor_dtype(value.dtype)
        self.graph.input.append(helper.make_tensor_value_info(name, element, value.shape))
        return name

    def node(self, op, *inputs, outputs=(0,), domain=None, **attributes):
        """Adds a node with these output positions, and returns the name of the first."""
        stem = f"{op}_{len(self.graph.node)}"
        names = [f"{stem}_{i}" if i in outputs else "" for i in range(max(outputs) + 1)]
        domain = self.domain if domain is None else domain
        given = [self.constant(value) for value in inputs]
        self.graph.node.append(helper.make_node(op, given, names, domain=domain, **attributes))
        return names[0]

    def keep(self, *names):
        self.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)

    def case(self, op, *inputs, **attributes):
        """Adds a node whose outputs are the model's."""
        self.node(op, *inputs, **attributes)
        self.keep(*filter(None, self.graph.node[-1].output))

    def save(self, folder):
        opsets = [helper.make_opsetid(*opset) for opset in self.opsets.items()]
        model = helper.make_model(self.graph, opset_imports=opsets, ir_version=10)
        return save_case(folder, model, self.feeds)


def save_case(folder, model, feeds):
    onnx.save(model, folder / "model.onnx")
    np.savez(folder / "inputs.npz", **feeds)
    return folder


def try_engine(folder, *command):
    """The finished process of `onnxwhy run` or `onnxwhy predict` on a saved case."""
    has_inputs = bool(np.load(folder / "inputs.npz").files)
    inputs = ["--inputs", folder / "inputs.npz"] if has_inputs else []
    return onnxwhy_command(
        *command, folder / "model.onnx", *inputs, "--save", folder / "engine.npz"
    )


def run_engine(folder, *command):
    """Its outputs by name, and its printed text."""
    done = try_engine(folder, *command)
    assert done.returncode == 0, done.stderr
    return dict(np.load(folder / "engine.npz")), done.stdout


def run_runtime(folder, optimize=False):
    session = plain_session(folder / "model.onnx", optimize)
    values = session.run(None, dict(np.load(folder / "inputs.npz")))
    return {output.name: value for output, value in zip(session.get_outputs(), values, strict=True)}


def disagreement(expected, actual, tolerance):
    if expected.dtype.kind == "O":
        return None if expected.tolist() == actual.tolist() else "other strings"
    if (expected.shape, expected.dtype) != (actual.shape, actual.dtype):
        return f"{actual.dtype}{actual.shape} for {expected.dtype}{expected.shape}"
    error = np.abs(expected.astype(float) - actual)
    if expected.dtype.kind == "f":
        agrees = np.all(error <= tolerance * np.abs(expected).max(initial=0))
    elif expected.dtype.itemsize == 1:  # a rare tie between two codes may fall either way
        agrees = np.all(error <= 1) and np.count_nonzero(error) <= 0.02 * error.size
    else:
        agrees = not error.any()
    return None if agrees else f"off by {error.max():.3g} in {np.count_nonzero(error)} elements"


def assert_runtime_agrees(folder, tolerance=1e-5):
    """`tolerance` is a share of an output's largest value: some tens of float32 roundings."""
    actual, _ = run_engine(folder, "run")
    found = {
        name: disagreement(expected, actual[name], tolerance)
        for name, expected in run_runtime(folder).items()
    }
    assert found, "the model has no outputs"
    assert not any(found.values()), {name: text for name, text in found.items() if text}
