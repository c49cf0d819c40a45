"""Pinning, accepting and exporting baselines."""

from pathlib import Path

from evalcore.api.running import replacing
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


def unpin_baseline(run: str, workspace: str | None = None) -> Summary:
    """Takes the pin off a run."""
    found = runs.find(run, workspace)
    if pinned_id(found) != found.id:
        raise NotFoundError(f"run {found.id} is not pinned; `evalcore baseline list` shows those that are")
    pins(found).remove(found.plan_name)
    return summary_of(found)


def accept_run(run: str, workspace: str | None = None) -> Summary:
    """Accepts a run's failures, so that it can be the automatic baseline. Its plan's pin, if any, moves to it."""
    found = _complete(run, workspace)
    if not found.details.whole_dataset:
        raise UsageError(f"run {found.id} covers only part of its dataset; accept a run of the whole")
    runs.change(found.id, details=found.details.model_dump(mode="json") | {"accepted": True})
    return pin_baseline(found.id, workspace) if pinned_id(found) else summary_of(found)


def pinned_baselines(project: str | None = None, workspace: str | None = None) -> list[Summary]:
    """The runs that are pinned, newest first."""
    completed = runs.listed(project=project, workspace=workspace, status="completed")
    shelves = {(run.workspace, run.project): pins(run) for run in completed}
    pinned = {pin.spec["run_id"] for shelf in shelves.values() for pin in shelf.all()}
    return [summary_of(run) for run in completed if run.id in pinned]


def export_baseline(run: str, output: str | Path, workspace: str | None = None) -> Summary:
    """Writes a run to a file that can be a baseline, be compared and be rescored where there is no database."""
    from evalcore.engine.baseline_files import write_file

    found = _complete(run, workspace)
    summary = summary_of(found)
    with replacing(Path(output)) as draft, draft.open("wb") as file:
        write_file(found, summary.gate, file)
    return summary


def _complete(reference: str | Path, workspace: str | None) -> Run:
    run = find_run(reference, workspace)
    if run.status != "completed" or summary_of(run).gate.incomplete:
        raise UsageError(f"run {run.id} is incomplete; finish it first with: evalcore resume {run.id}")
    return run
