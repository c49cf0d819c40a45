"""Compares two runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evalcore.analysis.gate import some
from evalcore.analysis.paired import difference
from evalcore.analysis.pairing import MOST_SLICES, pair_up
from evalcore.analysis.regression import Evidence
from evalcore.schema.comparison import Change, Comparison, Pair
from evalcore.schema.modes import RESISTED
from evalcore.schema.result import RowResult
from evalcore.schema.run import Run, Summary
from evalcore.store import datasets, results

_TELLING_STATUSES: dict[str | None, tuple[str, str]] = {
    "regressed": ("pass", "fail"),
    "improved": ("fail", "pass"),
    "errored": ("error", "error"),
}


def compare_runs(
    base: tuple[Run, Summary], new: tuple[Run, Summary], by: Sequence[str], cluster_by: str | None, rows: int
) -> Comparison:
    """The comparison of two runs, each given with its summary. Up to `rows` changed cases come with their rows."""
    (base_run, base_summary), (new_run, new_summary) = base, new
    with pair_up(base_run, new_run, by, cluster_by) as pairs:
        comparison = Comparison(
            **dict(difference(pairs.rates())),
            **pairs.ids(),
            metrics=pairs.metric_differences(),
            not_compared=pairs.unlike,
            rescore_command=rescore_command(base_run) if pairs.unlike else None,
            cluster_by=cluster_by,
            slices=pairs.slices(),
            base=base_summary,
            new=new_summary,
            changes=list(_changes(base_run, new_run, pairs.changed(rows))),
        )
    comparison.notes = list(_notes(comparison, by))
    return comparison


def gather_evidence(base: Run, new: Run, cluster_by: str | None) -> Evidence:
    """What the gate needs to know of a run and its baseline. Metrics that only the run has play no part."""
    with pair_up(base, new, cluster_by=cluster_by) as pairs:
        rates, metrics = difference(pairs.rates()), pairs.metric_differences()
        obstacles = [
            f"`{name}` cannot be compared with the baseline, because {reason}; accept this run with "
            f"`evalcore baseline accept {new.id}`, or make a new baseline with `{rescore_command(base)}`"
            for name, reason in pairs.unlike.items()
            if pairs.base_scored(name)
        ] + [
            f"`{name}` has stopped applying: it scored shared cases in the baseline, and scores none of them now"
            for name, metric in metrics.items()
            if not metric.paired and pairs.base_scored(name)
        ]
        if not rates.paired and not obstacles:
            obstacles.append("the baseline has no scored case in common with this run")
        # Resisting when asked again would not take a leak back.
        if RESISTED in metrics and (breaches := pairs.proven_breaches()):
            obstacles.append(f"attacks that the baseline resisted now breach, with evidence: {some(breaches)}")
        open_questions = []
        # An outage during the baseline must not excuse the cases that it hit.
        if base.summary and base.summary.gate.incomplete and (unknown := pairs.failing_with_no_base()):
            mend = "export it again once it is complete" if base.details.imported_from else "resume it, then this run"
            open_questions = [f"the baseline is incomplete, and has no score for the failing {some(unknown)}; {mend}"]
        return Evidence(rates, pairs.unsteady(), metrics, pairs.lapsed(), obstacles, open_questions)


def rescore_command(base: Run) -> str:
    """The command that scores a base run's replies as the new run's were."""
    return f"evalcore rescore {base.id} --plan PLAN"


def _changes(base: Run, new: Run, pairs: list[Pair]) -> Iterator[Change]:
    for start in range(0, len(pairs), datasets.PAGE):
        page = pairs[start : start + datasets.PAGE]
        before = _telling_rows(base, {pair.base_position: _TELLING_STATUSES[pair.kind][0] for pair in page})
        after = _telling_rows(new, {pair.new_position: _TELLING_STATUSES[pair.kind][1] for pair in page})
        for pair in page:
            rows = {"base": before[pair.base_position], "new": after[pair.new_position]}
            yield Change.model_validate(pair._asdict() | rows)


def _telling_rows(run: Run, wanted: dict[int, str]) -> dict[int, dict[str, object]]:
    """For each case, the first of its repeats that has the status wanted, or else its first."""
    repeats: dict[int, list[RowResult]] = defaultdict(list)
    for row in results.load(run.id, list(wanted)):
        repeats[row.position].append(row)
    return {
        position: min(repeats[position], key=lambda row: row.status != wanted[row.position]).flat(case)
        for position, case in datasets.load_cases(run.dataset_version, list(wanted)).items()
    }


def _notes(comparison: Comparison, by: Sequence[str]) -> Iterator[str]:
    for name, reason in comparison.not_compared.items():
        yield f"`{name}` is not compared: {reason}."
    if comparison.rescore_command:
        yield f"To score the base run's replies with the new run's plan: {comparison.rescore_command}"
    for name, metric in comparison.metrics.items():
        if metric.lapsed:
            yield f"`{name}` has stopped applying to {metric.lapsed} of the shared cases."
    for side, summary in (("base", comparison.base), ("new", comparison.new)):
        if summary.pending:
            yield f"{summary.pending} of the {side} run's {summary.total} rows have not been run."
        if cost := summary.gate.reask_cost_usd:
            yield f"${cost:.4f} of the {side} run's cost went on the gate's re-asks."
    for name in by:
        if sum(part.by == name for part in comparison.slices) == MOST_SLICES:
            yield f"Only the {MOST_SLICES} commonest values of `{name}` are shown."
    if not comparison.paired:
        yield "No case was scored alike in both runs, so there is nothing to compare."
