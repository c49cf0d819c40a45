"""The catalog of metrics, and a workspace's presets."""

from typing import Any

from evalcore.metrics.catalog import MetricInfo, describe
from evalcore.metrics.registry import build_metric, metric_files, require_type
from evalcore.schema.base import Name, validate
from evalcore.schema.errors import UsageError
from evalcore.schema.plan import DEFAULT_WORKSPACE
from evalcore.store.plans import Origin
from evalcore.store.saved import Item, Shelf


def catalog(kind: str | None = None) -> list[MetricInfo]:
    """Every metric, family by family, or only the one of a type."""
    return [describe(each) for each in ([require_type(kind, "metrics")] if kind else metric_files())]


def save_preset(
    name: str, spec: dict[str, Any], *, workspace: str = DEFAULT_WORKSPACE, origin: Origin = "command"
) -> Item:
    """Saves a metric with its settings, for plans to use as `{preset: NAME}`. Earlier runs keep what they used."""
    name = validate(Name, name, "the preset's name")
    where = f"the preset `{name}`"
    spec = {key: value for key, value in validate(dict[str, Any], spec, where).items() if key != "name"}
    if build_metric(spec, where).reads_server_files() and origin == "web":
        raise UsageError(f"{where}: what is saved through the web cannot name Python code or a file on the server")
    shelf = Shelf("preset", workspace)
    shelf.put(name, spec, origin)
    return shelf.require(name)


def presets(workspace: str = DEFAULT_WORKSPACE) -> list[Item]:
    """A workspace's presets, by name."""
    return Shelf("preset", workspace).all()


def remove_preset(name: str, workspace: str = DEFAULT_WORKSPACE) -> None:
    """Deletes a preset. Earlier runs keep what they used."""
    shelf = Shelf("preset", workspace)
    shelf.remove(shelf.require(name).name)
