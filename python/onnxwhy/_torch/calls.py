"""Sees the torch functions that the user calls, and where tensors become plain Python values."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .._user_code import is_user_file
from .sites import Locator
from .state import State
from .trace import Recorder

_ESCAPES = {
    "__bool__": ("truth", "bool()"),
    "__contains__": ("truth", "in"),
    "is_nonzero": ("truth", ".is_nonzero()"),
    "equal": ("truth", "torch.equal()"),
    "allclose": ("truth", "torch.allclose()"),
    "item": ("value", ".item()"),
    "tolist": ("value", ".tolist()"),
    "numpy": ("value", ".numpy()"),
    "data": ("value", ".data"),
    "__array__": ("value", "np.asarray()"),
    "__float__": ("value", "float()"),
    "__int__": ("value", "int()"),
    "__index__": ("value", "int()"),
    "__complex__": ("value", "complex()"),
    "__len__": ("size", "len()"),
    "__iter__": ("size", "iter()"),
    "shape": ("size", ".shape"),
    "size": ("size", ".size()"),
    "numel": ("size", ".numel()"),
    "nelement": ("size", ".numel()"),
}
_SHARE_MEMORY = ("numpy", "__array__")
_COPY_DATA = ("tensor", "new_tensor")  # torch.tensor(x) is a constant to the tracer
# Frames that only pass the user's request on.
_RELAYS = (torch._tensor.__file__, torch.overrides.__file__, os.path.dirname(np.__file__) + os.sep)


def _name_of(function: Any) -> str:
    name = str(getattr(function, "__name__", ""))
    return str(getattr(function.__self__, "__name__", "")) if name == "__get__" else name


def _asked_by_user(frame: FrameType | None) -> bool:
    while frame is not None and frame.f_code.co_filename.startswith(_RELAYS):
        frame = frame.f_back
    return frame is not None and is_user_file(frame.f_code.co_filename)


@contextmanager
def unobserved() -> Iterator[None]:
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        yield


class CallMode(TorchFunctionMode):
    def __init__(self, state: State, locator: Locator, recorder: Recorder | None) -> None:
        super().__init__()
        self._state, self._locator, self._recorder = state, locator, recorder

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        name, recorder = _name_of(func), self._recorder
        if name in _SHARE_MEMORY:
            with unobserved():
                self._state.before_write(args[0])
                if recorder:
                    recorder.expose(args[0])
        if recorder is None:
            return func(*args, **(kwargs or {}))

        caller = sys._getframe(1)
        if name == "unbind" and caller.f_code.co_name == "__iter__":
            name = "__iter__"
        escape, subjects = (
            _ESCAPES.get(name),
            args[:2] if name in ("equal", "allclose") else args[:1],
        )
        if name in _COPY_DATA:
            escape, subjects = ("value", "torch.tensor()"), args[-1:]
            subjects = subjects[0] if subjects and type(subjects[0]) in (list, tuple) else subjects
        if escape and _asked_by_user(caller):
            with unobserved():
                for subject in subjects:
                    if isinstance(subject, Tensor):
                        recorder.escape(*escape, subject)
        recorder.begin_call("" if escape else name)
        try:
            return func(*args, **(kwargs or {}))
        finally:
            recorder.begin_call("")
