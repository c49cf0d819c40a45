"""Picks the rows that a short summary shows."""

import itertools

from evalcore.schema.case import Case
from evalcore.schema.result import RowResult
from evalcore.schema.run import Summary
from evalcore.store import results, runs

ProblemRows = list[tuple[Case, RowResult]]


def problem_rows(summary: Summary, limit: int) -> ProblemRows:
    """Rows that failed or erred. If any regressed, only those: old failures would bury them."""
    run = runs.get(summary.run_id)
    if not (regressed := set(summary.gate.regressed)):
        return results.page(run, ("fail", "error"), limit)
    firsts = ((case, row) for case, row in results.iter_rows(run) if row.case_id in regressed and not row.repeat)
    return list(itertools.islice(firsts, min(limit, len(regressed))))


def label(summary: Summary, row: RowResult) -> str:
    """What the gate found a row to be, or else its status."""
    gate = summary.gate
    return "regressed" if row.case_id in gate.regressed else "flaky" if row.case_id in gate.flaky else row.status
