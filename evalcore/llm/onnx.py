"""ONNX Runtime, which reports to its makers unless it is told not to before it is first imported."""

import importlib
import os
from typing import Any


def quiet_runtime() -> Any:
    """The module, with its telemetry off. Call this before importing any package that uses it."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    onnxruntime = importlib.import_module("onnxruntime")
    onnxruntime.disable_telemetry_events()
    return onnxruntime
