"""Finds the run that another is measured against."""

from pathlib import Path

from evalcore.schema.run import Run
from evalcore.store import runs
from evalcore.store.saved import Shelf


def find_run(reference: str | Path, workspace: str | None = None) -> Run:
    """A run by its id, a prefix or `latest`. With no workspace to keep to, it may also be an exported file."""
    return runs.find(str(reference), workspace)


def pins(run: Run) -> Shelf:
    """The pinned baselines of a run's project, by plan name."""
    return Shelf("baseline", run.workspace, run.project)


def pinned_id(run: Run) -> str | None:
    """The id of the baseline that is pinned for a run's plan."""
    pin = pins(run).get(run.plan_name)
    return str(pin.spec["run_id"]) if pin else None
