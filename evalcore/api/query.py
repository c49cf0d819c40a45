"""Read-only SQL over all results."""

from evalcore.analysis.query import Table, run_query
from evalcore.engine.finalize import summary_of
from evalcore.store import runs


def query(sql: str, workspace: str | None = None) -> Table:
    """Runs one SELECT statement, in DuckDB's dialect, over the tables `runs`, `results`, `scores` and `reasks`."""
    return run_query(sql, [(run, summary_of(run)) for run in runs.listed(workspace=workspace)])
