"""Carries a run out with a progress bar, and shows how it ended."""

import contextlib
import sys
from collections.abc import Iterator

from evalcore.api.running import Engine, OnProgress, carry_out, show
from evalcore.cli.app import print_json
from evalcore.engine.progress import Progress
from evalcore.schema.run import Run, Summary
from evalcore.schema.text import printable
from evalcore.store import results, runs

PROBLEM_ROWS_SHOWN = 10


def carry_out_live(run: Run, engine: Engine | None) -> Summary:
    """Runs a prepared run. Ctrl-C ends it with the summary so far."""
    print(f"Run {run.id}: {run.total} rows", file=sys.stderr)
    try:
        # A user's function may print, and standard output is for the result alone.
        with _progress_bar() as on_progress, contextlib.redirect_stdout(sys.stderr):
            return carry_out(run, engine, on_progress)
    except KeyboardInterrupt:
        return show(run.id)


def present(summary: Summary, *, as_json: bool, rows_shown: int = PROBLEM_ROWS_SHOWN) -> None:
    """Prints a summary, and how to go on if the run is not whole."""
    if as_json:
        print_json(summary)
    else:
        from evalcore.report.terminal import show_summary

        show_summary(summary, results.page(runs.get(summary.run_id), ("fail", "error"), rows_shown))
    if summary.stop_reason:
        print(f"The run stopped: {printable(summary.stop_reason)}", file=sys.stderr)
    if summary.status != "running" and (summary.pending or summary.rows_with_errors):
        print(f"To run what is missing and retry errors: evalcore resume {summary.run_id}", file=sys.stderr)


@contextlib.contextmanager
def _progress_bar() -> Iterator[OnProgress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn(), "{task.description}")
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def update(now: Progress) -> None:
            tally = f"{now.passed} passed, {now.failed} failed, {now.errors} errors"
            bar.update(task, total=now.total, completed=now.done, description=tally)

        yield update
