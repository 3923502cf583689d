"""Times a whole check of ResNet-50 with its PyTorch model, healthy and with one wrong node.

The yardstick is one ONNX Runtime session plus one PyTorch forward pass in float64. Each figure is
the fastest of three. Exits 1 if the healthy check takes ten yardsticks or more.
"""

import copy
import sys
import tempfile
from pathlib import Path

import models
import onnx
import onnxruntime
import torch
from reference_speed import best_time

import onnxwhy

TARGET_RATIO = 10
RUNS = 3


def main() -> int:
    case = models.exported("resnet50")
    x, wide = case.inputs[0], copy.deepcopy(case.model).double()

    def session() -> None:
        onnxruntime.InferenceSession(case.onnx_path).run(None, {"x": x.numpy()})

    def healthy() -> None:
        onnxwhy.assert_match(case.onnx_path, case.inputs, model=case.model)

    with torch.inference_mode():
        forward = best_time(lambda: wide(x.double()), RUNS, "wall")
    runtime = best_time(session, RUNS, "wall")
    whole = best_time(healthy, RUNS, "wall")
    ratio = whole / (runtime + forward)
    print(
        f"ONNX Runtime, a session and a run: {runtime:.2f} s; PyTorch in float64: {forward:.2f} s"
    )
    print(f"whole check, probes included: {whole:.2f} s, {ratio:.1f} times their sum")

    mutant = onnx.load(case.onnx_path)
    wrong = [node for node in mutant.graph.node if node.op_type == "Relu"][24]
    wrong.op_type = "LeakyRelu"
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(mutant, path := Path(folder, "mutant.onnx"))

        def locate() -> None:
            report = onnxwhy.check(path, case.inputs, model=case.model)
            assert report.findings[0].nodes[0] == wrong.name, report

        print(f"locating one wrong node: {best_time(locate, RUNS, 'wall'):.2f} s")
    return int(ratio >= TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
