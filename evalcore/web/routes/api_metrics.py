"""The JSON API of metrics."""

from typing import Any

from fastapi import APIRouter

from evalcore.analysis.agreement import Agreement
from evalcore.api import agreement, metrics
from evalcore.metrics.catalog import MetricInfo
from evalcore.store.saved import Item
from evalcore.web.access import Caller
from evalcore.web.scope import OwnRun

router = APIRouter(prefix="/api", tags=["metrics"])


@router.get("/metrics")
def list_metrics() -> list[MetricInfo]:
    """The catalog."""
    return metrics.catalog()


@router.get("/presets")
def list_presets(user: Caller) -> list[Item]:
    """The workspace's custom metrics."""
    return metrics.presets(user.workspace)


@router.put("/presets")
def save_preset(user: Caller, name: str, metric: dict[str, Any]) -> Item:
    """Saves a metric with its settings, in place of any of this name, under the limits of the web."""
    return metrics.save_preset(name, metric, workspace=user.workspace, origin="web")


@router.delete("/presets", status_code=204)
def remove_preset(user: Caller, name: str) -> None:
    """Deletes a custom metric. Plans keep their copies."""
    metrics.remove_preset(name, user.workspace)


@router.get("/runs/{run_id}/agreement")
def get_agreement(run: OwnRun, metric: str | None = None) -> Agreement:
    """How well a metric agrees with people's labels."""
    return agreement.agreement(run.id, metric, workspace=run.workspace)
