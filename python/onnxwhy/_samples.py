"""Turns the items of a data set into inputs: without their labels, and safe to keep."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._command import is_path
from ._errors import Error
from ._example import Signature
from ._nesting import leaves, with_tensors
from ._values import is_number, is_tensor, is_torch_tensor

_LABEL_KEYS = ("label", "labels")


@dataclass
class Unpacker:
    labels: bool | None
    select: Callable[[Any], Any] | None
    file_inputs: int = 0
    signature: Signature | None = None  # of the model, if there is one
    _numbers: list[Any] | None = None

    def inputs_of(self, item: Any, index: int) -> Any:
        inputs = self.select(item) if self.select else self._without_label(item)
        if is_path(inputs):
            return os.path.abspath(inputs)
        if self.signature is not None:
            self._expect_same_numbers(inputs, index)
        return with_tensors(inputs, _copy)  # a loader may fill the same buffer again

    def _without_label(self, item: Any) -> Any:
        if self.labels is False:
            return item
        if isinstance(item, Mapping):
            rest = {key: value for key, value in item.items() if key not in _LABEL_KEYS}
            return rest if self.labels or self._fills_the_file(rest) else item
        is_list = isinstance(item, (tuple, list)) and len(item) > 1
        if self.labels and not is_list and not is_path(item):
            raise Error(f"expected (inputs, label) as a sample, and found a {type(item).__name__}")
        if is_list and (self.labels or self._ends_in_label(item)):
            return item[0] if len(item) == 2 else tuple(item[:-1])
        return item

    def _fills_the_file(self, inputs: Any) -> bool:
        return sum(is_tensor(leaf) for _, leaf in leaves(inputs)) >= self.file_inputs

    def _ends_in_label(self, item: Any) -> bool:
        if not self._fills_the_file(tuple(item[:-1])):
            return False
        signature = self.signature
        if signature is None or (len(item) > signature.positional and not signature.rest):
            return True
        if is_tensor(item[-1]) and len(item) > signature.required:
            raise Error(
                "the file has no input for the last item of a sample, but the model could take it "
                f"as `{signature.name_at(len(item) - 1)}`; pass labels=True if it is a label, "
                "and labels=False if it is not"
            )
        return False

    def _expect_same_numbers(self, inputs: Any, index: int) -> None:
        """The engine learns a model's Python numbers once, and feeds them to the file."""
        numbers = [leaf for _, leaf in leaves(inputs) if is_number(leaf)]
        if self._numbers is None:
            self._numbers = numbers
        elif repr(numbers) != repr(self._numbers):
            raise Error(
                f"the Python numbers in sample {index} are not those in the first; "
                "make them tensors, or pass labels=True if the last item is a label"
            )


def _copy(tensor: Any) -> Any:
    return tensor.detach().clone() if is_torch_tensor(tensor) else np.array(tensor)
