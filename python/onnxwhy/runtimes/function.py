"""A runtime known only as a function."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._protocol import Json
from .base import Runtime, Session

RuntimeFunction = Callable[[Path, dict[str, Any]], Any]


class FunctionRuntime(Runtime):
    def __init__(self, function: RuntimeFunction) -> None:
        self._function = function
        named = getattr(function, "func", function)  # functools.partial
        self.name = str(getattr(named, "__name__", type(named).__name__)).strip("<>")

    def load(self, path: Path, settings: Json) -> Session:
        return lambda feeds, _: self._function(path, feeds)

    def answer(self, request: Json) -> Json:
        return {**super().answer(request), "seconds": 0}  # it does not tell running from loading
