"""Targets are the channels. The module named after a spec's `type` has a `TARGET` that makes it."""

import importlib

from evalcore.schema.targets import TargetSpec
from evalcore.targets.base import Target, TargetContext


def open_target(spec: TargetSpec, context: TargetContext) -> Target:
    """The target that a spec describes. Making it checks its settings and calls nothing."""
    module = importlib.import_module(f"{__name__}.{spec.type}")
    target: Target = module.TARGET(spec, context)
    return target
