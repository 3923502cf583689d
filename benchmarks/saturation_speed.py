"""Times `onnxwhy predict --cpu avx2` against `onnxwhy run` on a statically quantized ResNet-50.

Each figure is the least CPU time of several whole processes. Where layers saturate, `predict` runs
the model twice, to say how far the outputs move. Exits 1 if the ratio misses its target.
"""

import argparse
import logging
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import _models
import numpy as np
import onnxruntime
from _measure import engine
from onnxruntime import quantization

TARGET_RATIO = 5.0
FORMS = {"QDQ": quantization.QuantFormat.QDQ, "operator": quantization.QuantFormat.QOperator}


class OneBatch:
    def __init__(self, inputs: Path) -> None:
        self.batches = iter([dict(np.load(inputs))])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.batches, None)


def quantized(case: _models.Exported, form: str) -> Path:
    """Per-channel weights use all of int8 in every filter, and so saturate the most."""
    path = case.onnx_path.with_suffix(f".{form}.onnx")
    if not path.exists():
        prepared = path.with_suffix(".prepared.onnx")
        # The quantizer cannot follow the Identity nodes through which equal biases are shared.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(prepared)
        onnxruntime.InferenceSession(case.onnx_path, options)
        quantization.quantize_static(
            prepared,
            path,
            OneBatch(case.inputs_path),
            quant_format=FORMS[form],
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        prepared.unlink()
    return path


def cpu_time(command: list[str | Path], runs: int) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(runs):
        start = spent()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(spent() - start)
    return min(times)


def share_equal_to_runtime(path: Path, inputs: Path, cpu: str, saved: Path) -> float:
    command = [engine(), "predict", "--cpu", cpu, path, "--inputs", inputs, "--save", saved]
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    (real,) = onnxruntime.InferenceSession(path).run(None, dict(np.load(inputs)))
    return float(np.mean(real == np.load(saved)["y"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    case = _models.exported("resnet50")
    print("| form | run | predict | ratio | `avx2` equals ONNX Runtime here | `vnni` does |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for form in FORMS:
        path = quantized(case, form)
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder) / "y.npz"
            files: list[str | Path] = [path, "--inputs", case.inputs_path, "--save", saved]
            run = cpu_time([engine(), "run", *files], options.runs)
            predict = cpu_time([engine(), "predict", "--cpu", "avx2", *files], options.runs)
            equal = " | ".join(
                f"{share_equal_to_runtime(path, case.inputs_path, cpu, saved):.1%}"
                for cpu in ("avx2", "vnni")
            )
        ratios.append(predict / run)
        print(f"| {form} | {run:.2f} s | {predict:.2f} s | {ratios[-1]:.1f} | {equal} |")
    return int(max(ratios) >= TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
