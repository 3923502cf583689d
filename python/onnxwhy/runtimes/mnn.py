"""MNN, on the CPU. Each file goes through its converter first."""

from __future__ import annotations

import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from .._protocol import Json
from .base import Runtime, Session, captured_output

_LAST_LINES = 4  # of what MNN printed, which is all that it says of an error


class Mnn(Runtime):
    name = "mnn"

    def __init__(self) -> None:
        self._mnn = import_module("MNN")
        # The native converter itself: MNN.tools, which wraps it, reports each use to a server.
        self._convert = import_module("_tools").mnnconvert

    def environment(self) -> dict[str, str]:
        return {"mnn": self._mnn.version()}

    def load(self, path: Path, settings: Json) -> Session:
        folder = tempfile.TemporaryDirectory(prefix="onnxwhy-")
        converted = Path(folder.name, "model.mnn")
        with captured_output() as printed:
            self._convert(
                ["mnnconvert", "-f", "ONNX", "--modelFile", str(path), "--MNNModel", str(converted)]
            )
        if not converted.is_file():
            raise RuntimeError("MNN cannot convert it: " + " ".join(printed[-_LAST_LINES:]))

        def run(feeds: dict[str, Any], names: list[str]) -> Any:
            with captured_output() as printed:
                module = self._mnn.nn.load_module_from_file(
                    str(Path(folder.name, converted.name)),  # naming the folder keeps it
                    list(feeds),
                    names,
                    thread_num=settings["threads"] or 1,
                )
                results = module.forward([self._variable(array) for array in feeds.values()])
                arrays = [self._array(result) for result in results]
            if len(arrays) != len(names):
                raise RuntimeError("MNN cannot run it: " + " ".join(printed[-_LAST_LINES:]))
            return arrays

        return run

    def _variable(self, array: Any) -> Any:
        """MNN narrows every float to float32, and every wide integer and bool to int32."""
        expr = self._mnn.expr
        if array.dtype.kind == "f":
            array, dtype = array.astype(np.float32), expr.float
        elif array.dtype == np.uint8:
            dtype = expr.uint8
        else:
            array, dtype = array.astype(np.int32), expr.int
        return expr.const(array.reshape(-1), list(array.shape), expr.NCHW, dtype)

    def _array(self, variable: Any) -> Any:
        expr = self._mnn.expr
        if variable.data_format == expr.NC4HW4:
            variable = expr.convert(variable, expr.NCHW)
        if 0 in variable.shape:
            return np.empty(
                variable.shape, np.float32 if variable.dtype == expr.float else np.int32
            )
        return np.array(variable.read()).reshape(variable.shape)
