"""Runs on a terminal."""

from collections.abc import Iterable, Sequence

from evalcore.report import comparisons, formats, gate_answer, problems
from evalcore.report.console import STYLES, say, show_table
from evalcore.schema.comparison import Comparison, Trend
from evalcore.schema.run import Summary
from evalcore.schema.text import as_text, excerpt

_QUERY_ROWS_SHOWN = 1000


def show_summary(summary: Summary, rows: problems.ProblemRows) -> None:
    """Prints a run's figures, some of its failing rows with their reasons, and the gate's answer."""
    say(f"{summary.plan} ({summary.project}): run {summary.run_id}, {summary.status}", "bold")
    for entry in problems.entries(summary, rows):
        show_case(*entry)
    if rows and (more := summary.failed + summary.errors - len(rows)) > 0:
        say(f"\nand {more} more that did not pass: evalcore show {summary.run_id} --failed", "dim")
    causes = [formats.cause_table(found)] if (found := formats.main_causes(summary)) else []
    tables = [*causes, *formats.tables(summary), *gate_answer.tables(summary.gate)]
    _show_figures(tables, [*formats.figures(summary), *gate_answer.figures(summary.gate)])
    verdict = formats.verdict(summary)
    say(f"{'Gate':<10} {verdict}", f"bold {STYLES[verdict]}")
    for reason in filter(None, [*summary.gate.reasons, gate_answer.advice(summary, at_terminal=True)]):
        say(f"{'':<10} {reason}")


def show_comparison(comparison: Comparison) -> None:
    """Prints some changed cases, each metric and slice, and the change in pass rate."""
    say(comparisons.headline(comparison), "bold")
    for change in comparison.changes:
        show_case(change.kind, change.case_id, comparisons.change_lines(change))
    _show_figures(comparisons.tables(comparison), comparisons.figures(comparison))


def show_trend(trend: Trend) -> None:
    """Prints a plan's runs, oldest first, and its flaky cases."""
    say(f"{trend.plan} ({trend.project}): {len(trend.runs)} runs of a whole dataset\n", "bold")
    rows = (
        (
            run.run_id + " (pinned)" * (run.run_id == trend.pinned),
            formats.local_time(run.started_at),
            formats.verdict(run),
            *map(formats.percent, (run.pass_rate, *(run.ci95 or (None, None)))),
            f"{run.latency_ms['p95']:.0f}" if run.latency_ms else "n/a",
            formats.usd(run.cost_usd),
        )
        for run in trend.runs
    )
    show_table(("run", "started", "gate", "pass rate", "95% low", "95% high", "p95 ms", "cost"), rows)
    say("\nFlaky cases\n" if trend.flaky else "\nNo case has been flaky.", "bold")
    if trend.flaky:
        cases = ((c.case_id, c.passed, c.failed, c.flips, formats.one_line(c.input or "", 60)) for c in trend.flaky)
        show_table(("case", "passed", "failed", "flips", "input"), cases)


def show_query(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints the start of a query's result."""
    cells = ([None if value is None else excerpt(as_text(value)) for value in row] for row in rows[:_QUERY_ROWS_SHOWN])
    show_table(columns, cells)
    if len(rows) > _QUERY_ROWS_SHOWN:
        say(f"and {len(rows) - _QUERY_ROWS_SHOWN} more rows, which --json gives", "dim")


def _show_figures(tables: Iterable[formats.Table], figures: Iterable[tuple[str, str]]) -> None:
    for table in tables:
        say()
        show_table(*table)
    say()
    for label, value in figures:
        say(f"{label:<10} {value}")


def show_case(kind: str, name: str, lines: Iterable[tuple[str, str]]) -> None:
    """Prints a case's name with what became of it, and some labelled lines."""
    say(f"\n{kind.upper()} {name}", STYLES.get(kind, ""))
    if said := "\n".join(f"  {label}: {text}" for label, text in lines):
        say(said)
