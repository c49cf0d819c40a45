"""Finds metrics by their file names, so that adding one edits nothing else."""

import functools
import importlib
import pkgutil
from collections.abc import Collection, Sequence
from typing import Any

from evalcore.metrics import computed
from evalcore.metrics.base import Metric
from evalcore.schema.base import suggest, validate
from evalcore.schema.errors import UsageError

ROW_METRICS = ("criteria", "tool_calls", "checks")
"""A row with one of these fields is checked by the metric of that name, with no entry under `metrics`."""


@functools.cache
def metric_types() -> list[str]:
    """Every type, found without importing any."""
    return sorted(module.name for module in pkgutil.iter_modules(computed.__path__))


def metric_class(kind: str) -> type[Metric]:
    """The class of a type."""
    module = importlib.import_module(f"{computed.__name__}.{kind}")
    own = (value for value in vars(module).values() if getattr(value, "__module__", None) == module.__name__)
    return next(value for value in own if isinstance(value, type) and issubclass(value, Metric))


def build_metric(spec: dict[str, Any], where: str) -> Metric:
    """The metric that a plan's entry describes."""
    kind = spec.get("type")
    if kind not in metric_types():
        problem = f"unknown type `{kind}`" if kind else "add the key `type`"
        raise UsageError(f"{where}: {problem}. {suggest(str(kind), metric_types())}")
    return validate(metric_class(kind), {"name": kind} | spec, where)


def build_metrics(specs: Sequence[dict[str, Any]], fields: Collection[str]) -> list[Metric]:
    """A plan's metrics, and those that the dataset's fields ask for."""
    metrics = [build_metric(spec, f"metrics[{index}]") for index, spec in enumerate(specs)]
    listed = {metric.type for metric in metrics}
    implied = (kind for kind in ROW_METRICS if kind in fields and kind not in listed)
    return metrics + [build_metric({"type": kind}, f"the dataset's `{kind}`") for kind in implied]
