"""Tells you whether your LLM agent got worse.

The names here are imported at first use, so that importing the package costs nothing.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalcore.public import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name.startswith("__") or importlib.util.find_spec(f"{__name__}.{name}"):
        raise AttributeError(name)
    return getattr(importlib.import_module("evalcore.public"), name)
