"""A quantized layer whose scores depend on the CPU. One machine predicts them for the others."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

# The weights use all of int8, as quantizers do by default.
LAYER = """<ir_version: 9, opset_import: ["": 18]>
classifier (float[4, 64] features) => (float[4, 10] scores)
<float step = {0.004}, float weight_step = {0.002}, uint8 zero = {0}, int8 weight_zero = {0}> {
    codes = QuantizeLinear(features, step, zero)
    rounded = DequantizeLinear(codes, step, zero)
    weights = DequantizeLinear(weight_codes, weight_step, weight_zero)
    logits = MatMul(rounded, weights)
    scores = LogSoftmax(logits)
}"""


def main() -> None:
    random = np.random.default_rng(0)
    file = onnx.parser.parse_model(LAYER)
    codes = random.integers(-127, 128, (64, 10), dtype=np.int8)
    file.graph.initializer.append(onnx.numpy_helper.from_array(codes, "weight_codes"))
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(file, Path(folder, "int8.onnx"))
        np.save(Path(folder, "features.npy"), random.random((4, 64), dtype=np.float32))
        for command in (
            "inspect int8.onnx",
            "predict int8.onnx --inputs features.npy --cpu avx2",
            "check int8.onnx --inputs features.npy",
        ):
            print(f"$ onnxwhy {command}", flush=True)
            subprocess.run([sys.executable, "-m", "onnxwhy", *command.split()], cwd=folder)
            print()


if __name__ == "__main__":
    main()
