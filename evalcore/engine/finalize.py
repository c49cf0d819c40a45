"""The last stage: Parquet, the summary and the gate."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from evalcore.analysis.gate import decide
from evalcore.analysis.summary import Tally
from evalcore.engine.baselines import baseline_for
from evalcore.schema.base import suggest
from evalcore.schema.errors import UsageError
from evalcore.schema.plan import Plan
from evalcore.schema.result import RowResult
from evalcore.schema.run import Run, Summary
from evalcore.store import datasets, parquet, plans, results, runs
from evalcore.store.tables import now

if TYPE_CHECKING:
    from evalcore.engine.sources import PlanSource


def choose_baseline(run: Run, source: "PlanSource") -> None:
    """Checks the gate of a run that is not yet stored, and pins in its details the baseline to compare with."""
    gate, details = source.plan.gate, run.details
    for name in gate.metrics.keys() - details.metrics.keys():
        raise UsageError(f"gate.metrics: the plan has no metric named `{name}`. {suggest(name, details.metrics)}")
    if gate.cluster_by and gate.cluster_by not in (fields := datasets.get_version(run.dataset_version).fields):
        raise UsageError(f"gate.cluster_by: no row has `{gate.cluster_by}`. {suggest(gate.cluster_by, fields)}")
    if details.plan_status == "draft" and os.environ.get("CI", "").lower() not in ("", "0", "false"):
        details.warnings.append("This plan is a draft, yet CI relies on it. Review it, then set `status: ready`.")
    if baseline := baseline_for(run):
        details.baseline = baseline.id
        details.warnings += [
            f"`{name}` cannot be compared with the baseline, because {reason}."
            for name, reason in details.unlike_metrics(baseline.details).items()
            if name in baseline.details.metrics
        ]
    elif details.options.baseline not in (None, "none"):
        details.warnings.append(
            "There is no baseline yet, so regressions cannot be seen. This run becomes one if it passes and covers "
            f"the whole dataset, or with: evalcore baseline accept {run.id}"
        )


def finalize(run_id: str) -> Summary | list[int]:
    """Ends a run with its summary, or gives the numbers of further batches that the gate needs first."""
    run = runs.get(run_id)
    # An interrupt should end at once, and the file is built when it is first read.
    interrupted = run.stop_status == "interrupted"
    if run.details.baseline:
        from evalcore.engine import recheck

        if batches := recheck.next_round(run):
            return batches
    plan = plans.load_version(run.plan_version)
    summary = summarize(run, plan, _read_rows if interrupted else parquet.rebuild)
    if run.details.baseline and interrupted:
        summary.gate.leave_open("it was interrupted before it could be compared with the baseline")
    elif run.details.baseline:
        summary.gate, batches = recheck.recheck(run, plan, summary.gate)
        if batches:
            return batches
    unfinished = summary.gate.incomplete or summary.rows_with_errors
    summary.status = run.stop_status if run.stop_status and unfinished else "completed"
    summary.stop_reason = None if summary.status == "completed" else run.stop_reason
    summary.finished_at = now()
    runs.finish(summary)
    return summary


def summary_of(run: Run) -> Summary:
    """A run's summary, worked out from its rows if it has not ended."""
    if run.summary:
        return run.summary
    summary = summarize(run, plans.load_version(run.plan_version), _read_rows)
    if not runs.is_alive(run):
        summary.status, summary.stop_reason = "interrupted", run.stop_reason or "its process ended before it did"
    if not summary.gate.incomplete:
        summary.gate.leave_open("the gate has not been decided")
    return summary


def summarize(run: Run, plan: Plan, visit: Callable[[Run, Callable[[RowResult], None]], object]) -> Summary:
    """The figures of the rows that `visit` shows, and what the gate makes of them without the baseline."""
    tally, details = Tally(run, plan), run.details
    visit(run, tally.add)
    summary = tally.summary()
    first = details.options.accept_first and details.options.baseline not in (None, "none")
    summary.gate = decide(plan.gate, summary, failures_allowed=bool(details.baseline or first))
    summary.gate.baseline = details.baseline
    return summary


def _read_rows(run: Run, on_row: Callable[[RowResult], None]) -> None:
    for stored in results.iter_stored(run, reasks=True):
        on_row(RowResult.model_validate_json(stored.row_json))
