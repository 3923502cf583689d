"""Exports a model anew, with either exporter."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn

from .._example import Example
from .._protocol import Json
from .model import Model
from .outputs import named_outputs

_MOST_INLINE_BYTES = 1 << 30  # protobuf ends at 2 GB, and folding can add to the weights


class _Flat(nn.Module):
    """Tensors in and out, in the engine's order, so that both exporters take any signature."""

    def __init__(self, model: Model, example: Example) -> None:
        super().__init__()
        self.training = False
        for name, root in model.roots.items():
            self.add_module(name.replace(".", "_") or "model", root)
        self._call: Callable[[Any, Any], Any] = lambda args, keywords: model.call(*args, **keywords)
        self._arrange = example.call_with

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(tensor for _, tensor in named_outputs(self._call(*self._arrange(tensors))))


def export(model: Model, example: Example, values: Sequence[Tensor], request: Json) -> None:
    names = request["input_names"] or [leaf.name for leaf in example.tensors]
    axes = [{int(axis): name for axis, name in given.items()} for given in request["dynamic_axes"]]
    axes += [{}] * (len(values) - len(axes))
    options: dict[str, Any] = {}
    if not request["dynamo"]:
        options["dynamic_axes"] = dict(zip(names, axes, strict=False))
    else:
        options["external_data"] = sum(t.nbytes for t in model.weights()) > _MOST_INLINE_BYTES
        if any(axes):
            options["dynamic_shapes"] = (tuple(axes),)
    chatter = io.StringIO()
    # On a failure the tracing exporter prints its whole graph from C++, past `sys.stdout`.
    no_dump = patch.object(torch._C, "_jit_onnx_log", lambda *_: None, create=True)
    with warnings.catch_warnings(), redirect_stdout(chatter), redirect_stderr(chatter), no_dump:
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Flat(model, example),
            tuple(value.clone() for value in values),
            request["path"],
            dynamo=request["dynamo"],
            opset_version=request.get("opset"),
            input_names=names,
            output_names=request["output_names"] or None,
            verbose=False,
            **options,
        )
