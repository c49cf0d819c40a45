"""What Ctrl-C shows of a run with so many finished rows that adding them up would keep the person waiting."""

from evalcore.analysis.summary import Tally
from evalcore.engine.progress import progress_of
from evalcore.schema.run import Run, Summary
from evalcore.store import plans

MOST_ROWS_ADDED_UP_AT_ONCE = 10_000


def outline_if_long(run: Run) -> Summary | None:
    """A summary with the counts of rows alone, or None if the whole summary can be had at once."""
    progress = progress_of(run)
    if progress.done <= MOST_ROWS_ADDED_UP_AT_ONCE:
        return None
    summary = Tally(run, plans.load_version(run.plan_version)).summary()
    summary.status, summary.stop_reason = "interrupted", "it was interrupted"
    summary.passed, summary.failed, summary.pending = progress.passed, progress.failed, run.total - progress.done
    summary.errors = summary.rows_with_errors = progress.errors
    summary.pass_rate = progress.passed / scored if (scored := progress.passed + progress.failed) else None
    summary.cost_usd, summary.metrics, summary.findings = None, {}, None
    summary.gate.leave_open(f"only the rows were counted; for the other figures: evalcore show {run.id}")
    return summary
