"""ONNX Runtime as a script would call it, to judge onnxwhy by."""

import os
import platform
import shutil
import subprocess
import sys

import onnx
import onnxruntime
import pytest


def plain_session(model, optimize=False):
    """`model` is a path or a ModelProto."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    file = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def run_plainly(model, feeds, optimize=False):
    return plain_session(model, optimize).run(None, dict(feeds))


needs_qemu = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-x86_64"
)


def run_emulated(cpu, script, folder):
    """Runs Python code on another x86 processor."""
    # It would make NumPy use instructions of this processor, which the other may lack.
    environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_CORETYPE"}
    command = ["qemu-x86_64", "-cpu", cpu, sys.executable, "-c", script]
    subprocess.run(command, cwd=folder, env=environment, check=True)
