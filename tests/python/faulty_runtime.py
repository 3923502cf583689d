"""A small model and a runtime that computes one of its nodes wrongly, for real reports."""

import numpy as np
import onnx
import onnxruntime

INPUT = np.random.default_rng(0).normal(size=(1, 3, 6, 8)).astype(np.float32)


def model(culprit="squash"):
    result = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        small (float[1, 3, 6, 8] x) => (float[1, 3, 6, 8] y) {
            [wave] a = Sin(x)
            [double] b = Add(a, x)
            c = Softsign(b)
            [mix] d = Mul(c, a)
            [flip] y = Neg(d)
        }""")
    result.graph.node[2].name = culprit
    return result


def run(path, feeds):
    """ONNX Runtime, with Tanh for Softsign."""
    changed = onnx.load(path)
    for node in changed.graph.node:
        if node.op_type == "Softsign":
            node.op_type = "Tanh"
    return onnxruntime.InferenceSession(changed.SerializeToString()).run(None, feeds)
