"""OpenVINO. The provider is its device, and the provider's options are that device's properties."""

from __future__ import annotations

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from .._errors import Error
from .._protocol import Json
from .base import Runtime, Session

# Left to itself OpenVINO takes bfloat16 or float16 where the processor has them, whatever the file
# declares, and every node would be reported.
_DEFAULTS = {"INFERENCE_PRECISION_HINT": "f32"}


class OpenVino(Runtime):
    name = "openvino"
    takes_provider = True

    def __init__(self) -> None:
        # Importing its converter sends telemetry. The package does without, and so does this.
        modules: dict[str, Any] = sys.modules
        modules.setdefault("openvino.tools.ovc", None)
        self._openvino = import_module("openvino")
        self._core = self._openvino.Core()

    def environment(self) -> dict[str, str]:
        return {"openvino": self._openvino.__version__}

    def load(self, path: Path, settings: Json) -> Session:
        provider = (settings["providers"] or [{"name": "CPU", "options": {}}])[0]
        device = provider["name"].upper()
        properties = {**_DEFAULTS, **provider["options"]}
        if device != "CPU" and ":" not in device:
            devices = self._core.available_devices
            if not any(known.startswith(device) for known in (*devices, "AUTO")):
                raise Error(f"openvino has no device `{device}` here, only {', '.join(devices)}")
        if settings["threads"] and device == "CPU":
            properties.setdefault("INFERENCE_NUM_THREADS", str(settings["threads"]))
        compiled = self._core.compile_model(str(path), device, properties)

        def run(feeds: dict[str, Any], _: list[str]) -> Any:
            # It drops inputs that nothing reads, and gives one port several names.
            used = {port: feeds[name] for port in compiled.inputs for name in port.names & {*feeds}}
            results = compiled(used)
            return [results[port] for port in compiled.outputs]

        return run
