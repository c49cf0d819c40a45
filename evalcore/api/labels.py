"""Saving and reading people's verdicts on rows, which `agreement` compares a metric with."""

from evalcore.net.secrets import scrub
from evalcore.schema.base import suggest, validate
from evalcore.schema.errors import NotFoundError
from evalcore.store import labels, runs
from evalcore.store.labels import Label


def save_label(
    run: str,
    case_id: str,
    metric: str,
    passed: bool | None,
    *,
    repeat: int = 0,
    note: str = "",
    author: str | None = None,
    workspace: str | None = None,
) -> Label | None:
    """Saves whether a person would pass this row on this metric. None takes the label back."""
    found = runs.find(run, workspace)
    if metric not in found.details.metrics:
        raise NotFoundError(f"run {found.id} has no metric `{metric}`. {suggest(metric, found.details.metrics)}")
    key = {"run_id": found.id, "case_id": case_id, "repeat": repeat, "metric": metric}
    label = validate(Label, key | {"passed": passed or False, "note": scrub(note), "author": author}, "label")
    if not labels.has_row(found, case_id, repeat):
        raise NotFoundError(f"run {found.id} has no row for the case `{case_id}`, repeat {repeat}")
    if passed is None:
        labels.remove(label)
        return None
    labels.save(label)
    return label


def saved_labels(
    run: str, *, case_id: str | None = None, metric: str | None = None, workspace: str | None = None
) -> list[Label]:
    """A run's labels, perhaps only those of one case or metric."""
    return labels.listed(runs.find(run, workspace).id, case_id=case_id, metric=metric)
