"""Pinning, accepting and exporting baselines."""

from pathlib import Path

from evalcore.engine.baselines import find_run, pinned_id, pins
from evalcore.engine.finalize import summary_of
from evalcore.schema.errors import NotFoundError, UsageError
from evalcore.schema.run import Run, Summary
from evalcore.store import runs


def pin_baseline(run: str | Path, workspace: str | None = None) -> Summary:
    """Makes a run the baseline of its plan, which later runs are gated against unless they name another."""
    found = _complete(run, workspace)
    pins(found).put(found.plan_name, {"run_id": found.id})
    return summary_of(found)


def unpin_baseline(run: str, workspace: str | None = None) -> None:
    """Takes the pin off a run."""
    found = runs.find(run, workspace)
    if pinned_id(found) != found.id:
        raise NotFoundError(f"run {found.id} is not pinned; `evalcore baseline list` shows those that are")
    pins(found).remove(found.plan_name)


def accept_run(run: str, workspace: str | None = None) -> Summary:
    """Accepts a run's failures, so that it can be the automatic baseline. Its plan's pin, if any, moves to it."""
    found = _complete(run, workspace)
    if not found.details.whole_dataset:
        raise UsageError(f"run {found.id} covers only part of its dataset; accept a run of the whole")
    runs.change(found.id, details=found.details.model_dump(mode="json") | {"accepted": True})
    return pin_baseline(found.id, workspace) if pinned_id(found) else summary_of(found)


def _complete(reference: str | Path, workspace: str | None) -> Run:
    run = find_run(reference, workspace)
    if summary_of(run).gate.incomplete:
        raise UsageError(f"run {run.id} is incomplete; finish it first with: evalcore resume {run.id}")
    return run
