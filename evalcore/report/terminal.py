"""Runs on a terminal."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from evalcore.report import formats
from evalcore.schema.case import Case
from evalcore.schema.result import RowResult
from evalcore.schema.run import Summary
from evalcore.schema.text import excerpt, printable

STYLES = {"passed": "green", "pass": "green", "failed": "red", "fail": "red", "incomplete": "yellow", "error": "yellow"}


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    """Prints text as it is: neither markup nor control characters in it take effect."""
    Console(stderr=stderr).print(Text(printable(text), style), soft_wrap=True)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a table of plain text. Numbers align right."""
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        numeric = all(re.fullmatch(r"[-+$\d.,% ]*|n/a|unknown", row[index]) for row in cells)
        table.add_column(Text(printable(header)), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*(Text(printable(cell), STYLES.get(cell, "")) for cell in row))
    console = Console()
    console.width = console.width if console.is_terminal else 200
    console.print(table)


def show_summary(summary: Summary, problem_rows: Sequence[tuple[Case, RowResult]]) -> None:
    """Prints a run's figures, some of its failing rows with their reasons, and the gate's answer."""
    say(f"{summary.plan} ({summary.project}): run {summary.run_id}, {summary.status}", "bold")
    for case, row in problem_rows:
        _show_row(case, row)
    if (more := summary.failed + summary.errors - len(problem_rows)) > 0:
        say(f"\nand {more} more: evalcore export {summary.run_id} --format csv", "dim")
    say()
    show_table(
        ("metric", "mean", "passed", "failed", "errors", "skipped"),
        (
            (name, "n/a" if m.mean is None else f"{m.mean:.2f}", m.passed, m.failed, m.errors, m.skipped)
            for name, m in summary.metrics.items()
        ),
    )
    say()
    for label, value in _figures(summary):
        say(f"{label:<10} {value}")
    verdict = formats.verdict(summary)
    say(f"{'Gate':<10} {verdict}", f"bold {STYLES[verdict]}")
    for reason in summary.gate.reasons:
        say(f"{'':<10} {reason}")


def _figures(summary: Summary) -> Iterable[tuple[str, str]]:
    yield "Rows", formats.counts(summary)
    yield "Pass rate", formats.pass_rate(summary)
    if summary.latency_ms:
        yield "Latency", ", ".join(f"{name} {value:.0f} ms" for name, value in summary.latency_ms.items())
    yield "Cost", formats.cost(summary)
    yield "Retries", str(summary.retries)
    if cached := sum(metric.cached for metric in summary.metrics.values()):
        yield "Cached", f"{cached} verdicts, at no cost"
    for role, used in summary.usage.items():
        if used.adapted:
            yield "Adapted", f"for the {role}, {', '.join(used.adapted)}"
    if summary.agent_versions:
        yield "Agent", ", ".join(summary.agent_versions)
    for note in summary.notes:
        yield "Note", note


def _show_row(case: Case, row: RowResult) -> None:
    say(f"\n{row.status.upper()} {row.case_id}" + (f" (repeat {row.repeat})" if row.repeat else ""), STYLES[row.status])
    asked = next((m.content for m in reversed(row.transcript.messages) if m.role == "user"), case.input)
    lines = [("asked", asked), ("reply", row.transcript.output)]
    if row.replied and row.scores.keys():
        lines += [(name, s.reason or s.status) for name, s in row.scores.items() if s.status in ("fail", "error")]
    if len(lines) == 2:
        lines.append(("error", row.error))
    for label, text in lines:
        if text:
            say(f"  {label}: {excerpt(' '.join(text.split()), 160 if label in ('asked', 'reply') else 500)}")
