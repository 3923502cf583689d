"""ONNX Runtime's kernels, each on inputs of its own, against what rounding explains.

Run with `-s` for the largest share of the limits that a healthy kernel uses.
"""

import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from plain_runtime import run_plainly

import onnxwhy

PLANTED = 1e-4
UNARY = """Exp Tanh Sigmoid Erf Sin Cos Softplus Softsign Elu Selu Gelu Mish HardSigmoid HardSwish
    LeakyRelu Softmax LogSoftmax"""
REDUCTIONS = "ReduceSum ReduceMean ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSumExp"


def cases(random):
    """(operator, inputs, attributes). The first input is fed, and the others are constants."""

    def normal(*shape):
        return random.normal(random.choice([0, 0.5]), random.choice([0.3, 1, 2]), shape)

    def positive(*shape):
        return np.abs(normal(*shape)) + 0.1

    rows, length, depth = random.integers(2, 9), random.integers(8, 300), random.integers(8, 1500)
    channels, side = 2 * random.integers(1, 12), random.integers(6, 16)
    image = (2, channels, side, side)
    yield from ((op, [normal(rows, length)], {}) for op in UNARY.split())
    yield from ((op, [positive(rows, length)], {}) for op in ("Log", "Sqrt", "Reciprocal"))
    yield from (
        (op, [normal(rows, length), positive(length)], {})
        for op in ("Add", "Sub", "Mul", "Div", "PRelu")
    )
    yield from ((op, [normal(rows, depth), np.array([1])], {}) for op in REDUCTIONS.split())
    yield "Pow", [positive(rows, length), np.array(1.7)], {}
    yield "MatMul", [normal(rows, depth), normal(depth, length)], {}
    yield (
        "Gemm",
        [normal(rows, depth), normal(length, depth), normal(length)],
        {"transB": 1, "alpha": 0.5},
    )
    yield "Einsum", [normal(2, rows, length), normal(2, length, rows)], {"equation": "bij,bjk->bik"}
    yield "CumSum", [normal(rows, length), np.array(1)], {}
    yield "Conv", [normal(*image), normal(6, channels, 3, 3), normal(6)], {"pads": [1] * 4}
    yield (
        "Conv",
        [normal(*image), normal(channels, 1, 3, 3)],
        {"group": int(channels), "strides": [2, 2]},
    )
    yield "ConvTranspose", [normal(*image), normal(channels, 3, 3, 3)], {"strides": [2, 2]}
    yield "AveragePool", [normal(*image)], {"kernel_shape": [3, 3]}
    yield "GlobalAveragePool", [normal(*image)], {}
    yield "LRN", [normal(*image)], {"size": 3}
    yield (
        "Resize",
        [normal(*image), None, None, np.array([2, channels, 17, 11])],
        {"mode": "linear"},
    )
    yield "Resize", [normal(*image), None, None, np.array([2, channels, 17, 11])], {"mode": "cubic"}
    yield "GridSample", [normal(*image), random.uniform(-1, 1, (2, 5, 5, 2))], {}
    yield "LayerNormalization", [normal(rows, depth), normal(depth), normal(depth)], {}
    yield "InstanceNormalization", [normal(*image), normal(channels), normal(channels)], {}
    yield (
        "BatchNormalization",
        [normal(*image), *(normal(channels) for _ in range(3)), positive(channels)],
        {},
    )
    yield "LpNormalization", [normal(rows, length)], {}
    for op, gates in (("LSTM", 4), ("GRU", 3)):
        yield (
            op,
            [normal(6, 2, 8), normal(1, gates * 8, 8) / 4, normal(1, gates * 8, 8) / 4],
            {"hidden_size": 8},
        )


def build(path, dtype, seeds):
    """One file of unconnected nodes: each is a model of its own, and one check does for all."""
    graph, feeds = onnx.GraphProto(name="sweep"), {}
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    for op, inputs, attributes in (
        case for seed in seeds for case in cases(np.random.default_rng(seed))
    ):
        name = f"{op}_{len(graph.node)}"
        names = ["" if x is None else f"{name}_in{i}" for i, x in enumerate(inputs)]
        feeds[names[0]] = inputs[0].astype(dtype)
        graph.input.append(helper.make_tensor_value_info(names[0], element, inputs[0].shape))
        for constant, x in zip(names[1:], inputs[1:], strict=True):
            if constant:
                graph.initializer.append(
                    numpy_helper.from_array(x.astype(dtype) if x.dtype.kind == "f" else x, constant)
                )
        graph.node.append(helper.make_node(op, names, [name + "_out"], name, **attributes))
        graph.output.append(helper.make_tensor_value_info(name + "_out", element, None))
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9), path
    )
    return feeds


def shares_of_limits(report):
    return {
        layer["node"]: float(layer["runtime_error"])
        for layer in json.loads(report.to_json())["layers"]
    }


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_healthy_kernels_raise_no_alarm(tmp_path, dtype):
    feeds = build(tmp_path / "m.onnx", dtype, range(6))
    report = onnxwhy.check(tmp_path / "m.onnx", feeds, all_layers=True, probes=False)
    shares = shares_of_limits(report)
    print(
        len(shares),
        "nodes; the largest shares:",
        sorted(((round(v, 2), k) for k, v in shares.items()), reverse=True)[:5],
    )
    assert report.verdict == "match" or [finding.cause for finding in report.findings] == [
        "low-precision"
    ], str(report)
    assert len(shares) == len(feeds)
    assert max(shares.values()) <= 1


@pytest.mark.parametrize("everywhere", [True, False])
def test_a_planted_error_is_caught_in_every_operator(tmp_path, everywhere):
    """In all elements it is 1e-4 of their root mean square; in one, of the largest."""

    def spoiled(path, feeds):
        outputs = run_plainly(path, feeds)
        for y in outputs:
            if everywhere:
                y += (
                    PLANTED
                    * np.sqrt(np.mean(y**2))
                    * np.random.default_rng(0).choice([-1, 1], y.shape)
                )
            else:
                y.flat[y.size // 3] += PLANTED * np.abs(y).max()
        return outputs

    feeds = build(tmp_path / "m.onnx", np.float32, range(2))
    report = onnxwhy.check(
        tmp_path / "m.onnx", feeds, runtime=spoiled, all_layers=True, probes=False
    )
    shares = shares_of_limits(report)
    print("the smallest shares:", sorted((round(v, 1), k) for k, v in shares.items())[:5])
    assert report.verdict == "mismatch"
    assert [node for node, share in shares.items() if share <= 1] == []
