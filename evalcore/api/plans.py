"""Storing, listing and exporting plans."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from evalcore.api.scheduling import deploy
from evalcore.deployments.needs import schedule_warnings
from evalcore.drivers import check_mode
from evalcore.engine.restrictions import check_restricted
from evalcore.engine.sources import PLAN_SUFFIXES, PlanSource, dataset_name, load_dataset, pin_presets, read_document
from evalcore.metrics.registry import build_metrics, metric_class, metric_types
from evalcore.schema.base import Record, validate
from evalcore.schema.dataset import DatasetRef
from evalcore.schema.errors import NotFoundError, UsageError
from evalcore.schema.plan import Plan, PlanStatus
from evalcore.store import datasets, plans
from evalcore.store.plans import Origin, StoredPlan


class Synced(Record):
    """What storing one plan did."""

    plan: StoredPlan
    change: Literal["created", "updated", "unchanged"]
    notes: list[str] = []


def sync(*paths: str | Path) -> list[Synced]:
    """Stores plan files, or the plans in folders, with their datasets. A wrong file stops it before any is stored."""
    sources = [PlanSource(validate(Plan, data, str(path)), path.absolute().parent) for path, data in _documents(paths)]
    names = [plans.plan_id(source.plan) for source in sources]
    for source, name in zip(sources, names, strict=True):
        if names.count(name) > 1:
            raise UsageError(f"two files hold the plan `{source.plan.name}`; give each a name of its own")
    pinned = [_pinned(source, "file") for source in sources]
    outcomes = [_store(source, files, "file") for source, files in pinned]
    if any(synced.change != "unchanged" for synced in outcomes):
        outcomes[-1].notes += deploy()
    return outcomes


def save(plan: Plan, origin: Origin = "command", base_dir: Path | None = None) -> Synced:
    """Stores a plan, as a new version if it differs."""
    return _store(*_pinned(PlanSource(plan, base_dir or Path.cwd(), origin == "web"), origin), origin)


def set_status(plan: str, status: PlanStatus, workspace: str | None = None) -> StoredPlan:
    """Labels a stored plan as draft, ready or archived."""
    stored = plans.find(plan, workspace)
    plans.set_status(stored.id, status)
    return stored.model_copy(update={"status": status})


def export_plan(plan: str, number: int | None = None, workspace: str | None = None) -> str:
    """A stored plan as YAML: its current version, or the one with this number."""
    from ruamel.yaml import YAML

    stored = plans.find(plan, workspace)
    versions = plans.history(stored.id)
    if (number := number or stored.number) not in versions:
        raise NotFoundError(f"`{stored.name}` has the versions 1 to {stored.number}")
    text = io.StringIO()
    YAML().dump(plans.load_version(versions[number]).model_copy(update={"status": stored.status}).as_written(), text)
    return text.getvalue()


def plan_schema() -> dict[str, Any]:
    """The JSON Schema of a plan file, with each metric's settings and the short forms that a plan may use."""
    schema = Plan.model_json_schema()
    definitions, properties = schema["$defs"], schema["properties"]
    metrics: list[dict[str, Any]] = [{"enum": metric_types()}, {"type": "object", "required": ["preset"]}]
    for kind in metric_types():
        metric = metric_class(kind).model_json_schema()
        definitions |= metric.pop("$defs", {})
        metric["properties"]["type"] = {"const": kind}
        metrics.append(metric | {"required": [key for key in metric["required"] if key != "name"]})
    properties["metrics"]["items"] = {"anyOf": metrics}
    one_dataset = {"anyOf": [{"type": "string"}, properties["dataset"].pop("items")]}
    properties["dataset"].pop("type")
    properties["dataset"]["anyOf"] = [one_dataset, {"type": "array", "items": one_dataset}]
    for key in ("target", "judge", "model"):
        properties[key] = {"anyOf": [{"type": "string"}, properties[key]]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


def _documents(paths: Iterable[str | Path]) -> list[tuple[Path, Any]]:
    found = {}
    for path in map(Path, paths):
        if not path.is_dir():
            found[path.absolute()] = (path, read_document(path))
            continue
        inside = [file for file in sorted(path.iterdir()) if file.suffix.lower() in PLAN_SUFFIXES and _is_plan(file)]
        if not inside:
            raise UsageError(f"{path} holds no plan file")
        found |= {file.absolute(): (file, read_document(file)) for file in inside}
    return list(found.values())


def _is_plan(file: Path) -> bool:
    # A folder of plans also holds their datasets, which may be YAML or JSON too.
    with file.open("rb") as opened:
        start = opened.read(2**16).lstrip(b"\xef\xbb\xbf \r\n\t")
    return not start.startswith((b"[", b"- ")) and b"project" in start and b"target" in start


def _pinned(source: PlanSource, origin: Origin) -> tuple[PlanSource, dict[str, tuple[str, str]]]:
    """The plan as it is stored, and the version and file of each dataset that it brings along."""
    source = pin_presets(source)
    if origin == "web":
        check_restricted(source.plan)
    check_mode(source.plan)
    build_metrics(source.plan.metrics, ())
    refs = []
    files: dict[str, tuple[str, str]] = {}
    for ref in source.plan.dataset:
        version, name = load_dataset(source, ref), dataset_name(ref)
        if not version.rows:
            raise UsageError(f"the dataset `{name}` has no rows")
        if ref.path:
            if files.setdefault(name, (version.id, ref.path))[0] != version.id:
                raise UsageError(f"dataset: two files would be stored as `{name}`; give one a `name` of its own")
            ref = DatasetRef(name=name, version=version.id)
        refs.append(ref)
    return PlanSource(source.plan.model_copy(update={"dataset": refs}), source.base_dir, source.restricted), files


def _store(source: PlanSource, files: dict[str, tuple[str, str]], origin: Origin) -> Synced:
    plan = source.plan
    before = plans.get(plans.plan_id(plan))
    for name, (version, path) in files.items():
        datasets.name_version(plan.workspace, plan.project, name, version, path, only_if_new=True)
    stored = plans.save(plan, "web" if source.restricted else origin, str(source.base_dir))
    notes = schedule_warnings(stored)
    if before and origin == "file" and before.version not in (before.synced_version, plan.version):
        kept = stored.version == before.version
        notes.append(
            f"Version {before.number} was edited elsewhere ({before.origin}). "
            + ("It is kept, since the file has not changed." if kept else "The changed file replaces it.")
            + f" See it with: evalcore plan export {stored.id} --version {before.number}"
        )
    same = before and (before.version, before.status) == (stored.version, stored.status)
    return Synced(plan=stored, change="unchanged" if same else "updated" if before else "created", notes=notes)
