"""How figures read, in every kind of output."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from evalcore.schema.case import Case
from evalcore.schema.findings import AttackRate
from evalcore.schema.gate import GateResult
from evalcore.schema.result import RowResult
from evalcore.schema.run import Summary
from evalcore.schema.text import excerpt
from evalcore.schema.triage import Cause

if TYPE_CHECKING:
    from evalcore.schema.comparison import Difference

Table = tuple[list[str], list[list[str]]]
"""Headers, and rows of text."""

_CAUSES_SHOWN = 10


def usd(amount: float | None) -> str:
    """Money, to four decimals."""
    return "unknown" if amount is None else f"${amount:.4f}"


def percent(rate: float | None) -> str:
    """A rate, to a tenth of a point."""
    return "n/a" if rate is None else f"{rate:.1%}"


def counts(summary: Summary) -> str:
    """How the rows ended."""
    errors = "1 error" if summary.errors == 1 else f"{summary.errors} errors"
    pending = f", {summary.pending} not run" if summary.pending else ""
    return f"{summary.passed} passed, {summary.failed} failed, {errors}{pending}"


def pass_rate(summary: Summary) -> str:
    """The pass rate, with its interval and how many rows it rests on."""
    scored = f"{summary.rated} of {summary.total} rows scored"
    if summary.ci95 is None:
        return f"n/a ({scored})"
    return f"{percent(summary.pass_rate)} (95% interval {span(summary.ci95)}; {scored})"


def cost(summary: Summary) -> str:
    """The cost, split by who was called."""
    parts = [
        f"{role} {usd(used.cost_usd)} for {used.calls} calls and {used.input_tokens + used.output_tokens} tokens"
        if used.reported
        else f"{role} left out: it reports no cost for its {used.calls} calls"
        for role, used in summary.usage.items()
    ]
    return usd(summary.cost_usd) + (f" ({'; '.join(parts)})" if parts else "")


def agent_cost(summary: Summary) -> float | None:
    """What the agent's replies to a row cost. The judge's cost follows its cache, so it stands apart."""
    spent, rows = summary.agent_cost_usd, summary.total - summary.pending
    if spent is None and (used := summary.usage.get("target")):
        spent, rows = used.cost_usd, rows + summary.gate.reasks
    return spent / rows if spent is not None and rows else None


def verdict(summary: Summary) -> Literal["incomplete", "passed", "failed"]:
    """The gate's answer in a word."""
    return "incomplete" if summary.gate.incomplete else "passed" if summary.gate.passed else "failed"


def points(delta: float | None) -> str:
    """A change in a rate, in percentage points with its sign."""
    return "n/a" if delta is None else f"{delta * 100:+.1f}"


def p_value(p: float | None) -> str:
    """A p-value, with its `p`."""
    return "n/a" if p is None else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def change(difference: Difference | GateResult) -> str:
    """A change in pass rate, with its interval, its test and how many cases it rests on."""
    if difference.ci95 is None:
        return "n/a (no paired cases)"
    low, high = map(points, difference.ci95)
    basis = f"{p_value(difference.p_value)}; {difference.paired} paired cases"
    return f"{points(difference.delta)} points (95% interval {low} to {high}; {basis})"


def latency(summary: Summary) -> str:
    """The percentiles of the time that replies took."""
    return ", ".join(f"{name} {value:.0f} ms" for name, value in summary.latency_ms.items()) or "n/a"


def figures(summary: Summary) -> Iterator[tuple[str, str]]:
    """A run's headline figures, each with its label."""
    yield "Rows", counts(summary)
    yield "Pass rate", pass_rate(summary)
    if found := summary.findings:
        basis = f"95% interval {span(found['ci95'])}; {found['breaches']} of {found['attacks']} attacks"
        yield "Red team", f"Attack success rate: {percent(found['attack_success_rate'])} ({basis})"
    if summary.latency_ms:
        yield "Latency", latency(summary)
    yield "Cost", cost(summary)
    yield "Retries", str(summary.retries)
    if summary.limited_by:
        yield "Limited by", summary.limited_by
    if cached := sum(metric.cached for metric in summary.metrics.values()):
        yield "Cached", f"{cached} verdicts, at no cost"
    for role, used in summary.usage.items():
        if used.adapted:
            yield "Adapted", f"for the {role}, {', '.join(used.adapted)}"
    if summary.agent_versions:
        yield "Agent", ", ".join(summary.agent_versions)
    for note in summary.notes:
        yield "Note", note


def tables(summary: Summary) -> Iterator[Table]:
    """A run's attack success rates, if it is a red team's, and its metrics."""
    if found := summary.findings:
        columns = ["breaches", "attacks", "success rate", "95% interval", "errors"]
        lines = [[one["vulnerability"], *_attacks(one), one["severity"]] for one in found["by_vulnerability"]]
        yield ["vulnerability", *columns, "severity"], [*lines, ["all", *_attacks(found), ""]]
        worked = defaultdict[tuple[str, ...], list[str]](list)
        for one in (one for one in found["by_technique"] if one["breaches"]):
            worked[tuple(_attacks(one))].append(one["technique"])
        if folded := [
            [f"{'each of ' * (len(names) > 1)}{', '.join(names)}", *cells] for cells, names in worked.items()
        ]:
            yield ["technique that got through", *columns], folded
    yield _metric_table(summary)


def cause_name(cause: Cause) -> str:
    """A cause in a line: the metric, and what its rows share."""
    source = cause.metric if cause.status == "fail" else f"error in {cause.metric or 'the target'}"
    return ": ".join(filter(None, (source, cause.detail)))


def cause_example(cause: Cause) -> str:
    """The first case with a cause, and its reason if that says more than the cause does."""
    return one_line(cause.case_id + f": {cause.reason}" * (cause.reason not in ("", cause.detail)), 120)


def main_causes(summary: Summary) -> list[Cause]:
    """The causes that say more than the rest of a summary does. A red team's breaches have tables of their own."""
    causes = [cause for cause in summary.causes if cause.status == "error" or not summary.findings]
    return causes if summary.failed + summary.errors > 1 else []


def cause_table(causes: Sequence[Cause]) -> Table:
    """The commonest causes, each with a row as its example."""
    lines = [[cause_name(cause), str(cause.rows), cause_example(cause)] for cause in causes[:_CAUSES_SHOWN]]
    if rest := causes[_CAUSES_SHOWN:]:
        lines.append([f"{len(rest)} rarer causes", str(sum(cause.rows for cause in rest)), ""])
    return ["cause", "rows", "example"], lines


def span(interval: Sequence[float] | None) -> str:
    """The interval of a rate."""
    return " to ".join(map(percent, interval)) if interval else "n/a"


def _attacks(rate: AttackRate) -> list[str]:
    breaches, attacks, errors = map(str, (rate["breaches"], rate["attacks"], rate["errors"]))
    return [breaches, attacks, percent(rate["attack_success_rate"]), span(rate["ci95"]), errors]


def _metric_table(summary: Summary) -> Table:
    """Each metric's mean and counts."""
    any_cached = any(metric.cached for metric in summary.metrics.values())
    columns = ["passed", "failed", "errors", "skipped"] + ["cached"] * any_cached
    return ["metric", "mean", *columns], [
        [
            f"{name} ({metric.meaning})" if metric.meaning else name,
            score(metric.mean),
            *(str(getattr(metric, column)) for column in columns),
        ]
        for name, metric in summary.metrics.items()
    ]


def row_lines(case: Case, row: RowResult) -> list[tuple[str, str]]:
    """What a row asked and got, in the turn that failed, and why it did not pass, each cut to one short line."""
    asked, reply = row.transcript.exchange(row.failed_turn)
    said = [("asked", asked or case.input), ("reply", reply)]
    return [(label, one_line(text, 160)) for label, text in said if text] + [
        (label, one_line(text, 500)) for label, text in faults(row)
    ]


def faults(row: RowResult) -> list[tuple[str, str]]:
    """Why a row did not pass: each metric that failed or erred with its reason, or else the row's error."""
    scores = row.scores.items() if row.replied else ()
    found = [(name, score.reason or score.status) for name, score in scores if score.status in ("fail", "error")]
    return found or ([("error", row.error)] if row.error else [])


def row_name(row: RowResult) -> str:
    """A row's case, and its repeat if it is not the first."""
    return row.case_id + (f" (repeat {row.repeat})" if row.repeat else "")


def one_line(text: str, limit: int) -> str:
    """The start of a text, without its line breaks."""
    return excerpt(" ".join(text.split()), limit)


def number(count: int, noun: str = "") -> str:
    """A count with separators, and perhaps what it counts: `1 row`, `2,000 rows`."""
    return f"{count:,} {noun}{'s' if noun and count != 1 else ''}".strip()


def score(value: float | None) -> str:
    """A score from 0 to 1."""
    return "n/a" if value is None else f"{value:.2f}"


def signed(change: float | None, scale: int = 1, digits: int = 2) -> str:
    """A difference with its sign."""
    return "n/a" if change is None else f"{change * scale:+z.{digits}f}".replace("-", "−")


def when(moment: datetime | None) -> str:
    """A time, in UTC because the reader's zone is not known."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if moment else ""


def local_time(moment: datetime) -> str:
    """A time, for a reader at this machine."""
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def duration(ms: float | None) -> str:
    """A time taken."""
    return "n/a" if ms is None else f"{ms:.0f} ms" if ms < 999.5 else f"{ms / 1000:.2f} s"
