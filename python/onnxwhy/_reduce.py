"""`onnxwhy.reduce`."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._command import run_command
from ._errors import Error
from ._report import Report
from .runtimes import RuntimeFunction


@dataclass(frozen=True)
class Reduction:
    """`folder` holds model.onnx, inputs.npz, expected.npz, repro.py and report.md."""

    folder: Path
    report: Report

    def __str__(self) -> str:
        return str(self.report)


def reduce(
    onnx: Any,
    inputs: Any = None,
    *,
    output: str | os.PathLike[str],
    model: Any = None,
    runtime: str | os.PathLike[str] | RuntimeFunction = "onnxruntime",
    seeded_weights: bool = False,
    **flags: Any,
) -> Reduction:
    """Shrinks a runtime's fault to a small model, a script that shows it, and a bug report.

    Args:
        onnx: As for `check`, and so are `inputs`, `model`, `runtime` and the other flags.
        inputs: See `onnx`.
        output: The folder to write to. No file in it is overwritten.
        model: See `onnx`.
        runtime: See `onnx`.
        seeded_weights: Whether to replace the weights and the inputs with seeded ones, where the
            fault survives that.
        **flags: See `onnx`.

    Raises:
        Error: For bad usage, a bad file, or a runtime with no fault to reduce.
    """
    flags.update(output=output, seeded_weights=seeded_weights)
    if callable(runtime):
        flags["caller_function"] = _home_of(runtime)
    report = Report(*run_command("reduce", onnx, inputs, model, runtime, flags))
    if report.exit_code != 0:
        raise Error(str(report))
    return Reduction(Path(output), report)


def _home_of(function: Any) -> str:
    """FILE.py:NAME, if repro.py can import the function without running the user's script."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    name, file = getattr(function, "__name__", ""), getattr(module, "__file__", None)
    if not file or function.__module__ == "__main__" or getattr(module, name, None) is not function:
        return "-"
    return f"{os.path.abspath(file)}:{name}"
