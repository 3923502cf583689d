"""Calls the model, and notes all that the engine asked to see."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from types import FrameType
from typing import Any

from torch import Tensor

from .._errors import describe
from .._example import Example
from .._protocol import Json
from . import tensors
from .calls import CallMode, unobserved
from .generators import seeded
from .model import Model
from .operators import OperatorMode
from .outputs import named_outputs
from .sites import Locator, Site, call_model, on_user_lines
from .state import State
from .trace import Recorder

_Changes = dict[str, tuple[str, Site | None]]


class Experiment:
    """One request's call of the model, which can be repeated."""

    def __init__(
        self, model: Model, example: Example, values: Sequence[Any], locator: Locator, request: Json
    ) -> None:
        self._model, self._example, self._values = model, example, values
        self._locator, self._request = locator, request

    def _once(self, state: State, recorder: Recorder | None = None, lines: Any = None) -> Any:
        values = [v.clone() if isinstance(v, Tensor) else v.copy() for v in self._values]
        for leaf, value in zip(self._example.tensors, values, strict=True):
            if isinstance(value, Tensor):
                state.made(value)
                if recorder:
                    recorder.argument(leaf.name, value)
        float64 = bool(self._request.get("float64"))
        with ExitStack() as modes:
            modes.enter_context(OperatorMode(state, self._locator, recorder, float64))
            args, keywords = self._example.call_with(values)  # building a cache runs operators
            modes.enter_context(CallMode(state, self._locator, recorder))
            if lines is not None:
                modes.enter_context(on_user_lines(lines))
            return call_model(self._model.call, args, keywords)

    def observe(
        self, state: State, own_weights: bool, withheld: dict[str, Tensor]
    ) -> tuple[Json, _Changes]:
        """`own_weights` is false where the settings have altered the model's."""
        request, recorder = self._request, None
        answer: Json = {}
        outputs = []
        with seeded(request.get("seed", 0)) as moved:
            try:
                for _ in range(request.get("earlier_calls", 0)):
                    self._once(state)
                if request.get("trace"):
                    now = (
                        State(self._model.modules(), {}) if request.get("earlier_calls") else state
                    )
                    recorder = Recorder(self._locator, now.tensors)
                lines = recorder.line if recorder and request.get("lines") else None
                result = self._once(state, recorder, lines)
                outputs = named_outputs(result)
                if not outputs:
                    answer["raised"] = f"it returned no tensor, but a {type(result).__name__}"
            except (Exception, SystemExit) as error:
                answer["raised"] = describe(error)
                answer["raised_at"] = self._locator.of_error(error).encode()
            answer["drew_random"] = moved() or state.drew_random()

        # An output may be the model's own tensor, which is about to be put back.
        answer["outputs"] = [
            {"name": name, "tensor": tensors.encode(t.clone() if state.is_older(t) else t)}
            for name, t in outputs
        ]
        changes: _Changes = {name: (module, site) for name, module, site in state.changes()}
        if recorder:
            recorder.finish([tensor for _, tensor in outputs], state)
            answer["trace"] = recorder.encode(request, own_weights and not changes, withheld)
        return answer, changes

    def find_assignments(self, state: State, names: set[str]) -> dict[str, Site]:
        """Runs again, and looks after each of the user's lines whether one of `names` changed."""
        watched = [h for h in state.holders if any(name.startswith(h.name) for name in names)]
        found: dict[str, Site] = {}
        last = Site()

        def after_line(frame: FrameType, event: str) -> None:
            nonlocal last
            if len(found) < len(names):
                with unobserved():
                    for name in (name for holder in watched for name in holder.changes()):
                        if name in names:
                            found.setdefault(name, last)
                last = self._locator.of(frame if event == "line" else frame.f_back or frame)

        with seeded(self._request.get("seed", 0)):
            try:
                for _ in range(self._request.get("earlier_calls", 0) + 1):
                    self._once(state, lines=after_line)
            except Exception:  # it keeps state where we cannot see; the places stay unknown
                pass
        return found
