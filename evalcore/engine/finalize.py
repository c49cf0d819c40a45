"""The last stage: Parquet, the summary and the gate."""

from collections.abc import Callable

from evalcore.analysis.gate import decide
from evalcore.analysis.summary import Tally
from evalcore.engine.sources import PlanSource
from evalcore.schema.result import RowResult
from evalcore.schema.run import Run, Summary
from evalcore.store import parquet, plans, results, runs
from evalcore.store.tables import now


def choose_baseline(run: Run, source: PlanSource) -> None:
    """Pins, in the details of a run that is not yet stored, the baseline that its gate compares with."""


def finalize(run_id: str) -> Summary | list[int]:
    """Ends a run with its summary, or gives the numbers of further batches that the gate needs first."""
    run = runs.get(run_id)
    run.finished_at = now()
    # An interrupt should end at once, and the file is built when it is first read.
    summary = _summarize(run, _read_rows if run.stop_status == "interrupted" else parquet.rebuild)
    summary.status = (
        run.stop_status if run.stop_status and (summary.pending or summary.rows_with_errors) else "completed"
    )
    summary.stop_reason = None if summary.status == "completed" else run.stop_reason
    runs.finish(summary)
    return summary


def summary_of(run: Run) -> Summary:
    """A run's summary, worked out from its rows if it has not ended."""
    if run.summary:
        return run.summary
    summary = _summarize(run, _read_rows)
    if not runs.is_alive(run):
        summary.status, summary.stop_reason = "interrupted", run.stop_reason or "its process ended before it did"
    summary.gate.passed, summary.gate.incomplete = False, True
    return summary


def _summarize(run: Run, visit: Callable[[Run, Callable[[RowResult], None]], object]) -> Summary:
    plan = plans.load_version(run.plan_version)
    tally = Tally(run, plan)
    visit(run, tally.add)
    summary = tally.summary()
    summary.gate = decide(plan.gate, summary)
    return summary


def _read_rows(run: Run, on_row: Callable[[RowResult], None]) -> None:
    for stored in results.iter_stored(run, reasks=True):
        on_row(RowResult.model_validate_json(stored.row_json))
