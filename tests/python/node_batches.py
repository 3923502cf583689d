"""Runs many single nodes through the reference in one process, and compares what comes out."""

import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

ENGINE = os.environ.get("ONNXWHY_ENGINE") or Path(sys.executable).with_name("onnxwhy")

# Shares of a result's largest value. Each is some hundred roundings of its type.
FLOAT64_LIMIT = 1e-12
FLOAT32_LIMIT = 3e-5


@dataclass
class Case:
    op: str
    inputs: list  # arrays, or None for an omitted one
    attributes: dict = field(default_factory=dict)
    expected: list | None = None
    opset: int = 22
    outputs: int = 1

    def __post_init__(self):
        if self.expected is not None:
            self.expected = [np.asarray(y) for y in self.expected]
            self.outputs = len(self.expected)

    def __str__(self):
        shapes = [x if x is None else f"{x.dtype}{list(x.shape)}" for x in self.inputs]
        return f"{self.op}-{self.opset} {self.attributes} on {shapes}"


def model_of(cases):
    """Each node's first input is fed, and the others are weights."""
    nodes, weights, feeds = [], [], {}
    for i, case in enumerate(cases):
        names = ["" if x is None else f"x{i}_{j}" for j, x in enumerate(case.inputs)]
        feeds[names[0]] = np.array(case.inputs[0], order="C")
        others = zip(names[1:], case.inputs[1:], strict=True)
        weights += [numpy_helper.from_array(x, name) for name, x in others if name]
        results = [f"y{i}_{j}" for j in range(case.outputs)]
        nodes.append(helper.make_node(case.op, names, results, **case.attributes))
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    outputs = [helper.make_empty_tensor_value_info(y) for node in nodes for y in node.output]
    graph = helper.make_graph(nodes, "cases", inputs, outputs, weights)
    opsets = [helper.make_opsetid("", cases[0].opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), feeds


def run_engine(cases, folder):
    model, feeds = model_of(cases)
    onnx.save(model, folder / "cases.onnx")
    np.savez(folder / "x.npz", **feeds)
    command = [ENGINE, "run", "cases.onnx", "--inputs", "x.npz", "--float64", "--save", "y.npz"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def run_onnxruntime(cases):
    model, feeds = model_of(cases)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    values = iter(onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds))
    return [[next(values) for _ in range(case.outputs)] for case in cases]


def fault_in(actual, expected, limit):
    if actual.shape != expected.shape:
        return f"shape {actual.shape}, not {expected.shape}"
    if expected.dtype.kind != "f":
        return None if np.array_equal(actual, expected) else "other values"
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    if np.allclose(actual, expected, rtol=0, atol=limit * scale, equal_nan=True):
        return None
    return f"off by {np.abs(actual - expected).max():.3g} at a scale of {scale:.3g}"


def assert_cases(cases, folder):
    """Checks cases against their expected results, or against ONNX Runtime if they have none."""
    batches = defaultdict(list)
    for case in cases:
        batches[case.opset, case.expected is None].append(case)
    assert batches
    faults = []
    for (_, ask_runtime), batch in batches.items():
        finished = run_engine(batch, folder)
        assert finished.returncode == 0, finished.stderr
        truths = run_onnxruntime(batch) if ask_runtime else [case.expected for case in batch]
        limit = FLOAT32_LIMIT if ask_runtime else FLOAT64_LIMIT
        with np.load(folder / "y.npz") as results:
            for i, (case, truth) in enumerate(zip(batch, truths, strict=True)):
                for j, expected in enumerate(truth):
                    if fault := fault_in(results[f"y{i}_{j}"], expected, limit):
                        faults.append(f"{case}: output {j}: {fault}")
    assert not faults, f"{len(faults)} faults\n" + "\n".join(faults[:12])


class Draws:
    """Seeded random choices, as plain Python values."""

    def __init__(self, seed):
        self.generator = np.random.default_rng(seed)

    def between(self, low, high, count=None):
        return np.asarray(self.generator.integers(low, high, count, endpoint=True)).tolist()

    def pick(self, *options):
        return options[self.between(0, len(options) - 1)]

    def flag(self):
        return self.between(0, 1)

    def normal(self, *shape, dtype=np.float32):
        return np.asarray(self.generator.standard_normal(shape), dtype)

    def uniform(self, low, high, *shape, dtype=np.float32):
        return np.asarray(self.generator.uniform(low, high, shape), dtype)

    def float_type(self):
        """Float32 weights take the reference's widening path, and float64 the direct one."""
        return self.pick(np.float32, np.float64)
