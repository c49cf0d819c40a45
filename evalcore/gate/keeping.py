"""Adds good runs to a record, and gives the record as it stood after any run."""

from evalcore.gate import history
from evalcore.gate.history import ERRED, FAILED, PASSED, PROVEN, RUNS_HELD, SKIPPED
from evalcore.gate.lineage import ancestors
from evalcore.gate.lineup import Lineup
from evalcore.gate.outcomes import Outcomes
from evalcore.gate.record import Cases, Outline, PlanRecord, saved_outline
from evalcore.schema.run import Run
from evalcore.store import plans, results


def record_after(run: Run, *, forgiving: bool = False) -> PlanRecord:
    """The record up to a run. `forgiving` starts it again there if the run was worse, as accepting it would."""
    outline = outline_after(run)
    record = PlanRecord.load(run, outline)
    was_worse = outline.worse or (run.summary and run.summary.gate.regressed) or _failed_its_comparison(run)
    if forgiving and was_worse and not (run.details.accepted or run.details.imported_from):
        return extend(_lineup(record, run), forgiving=True)
    return record


def outline_after(run: Run) -> Outline:
    """The outline of the record up to a run. If that is not saved, it is first worked out from the runs before."""
    if saved := saved_outline(run):
        return saved
    record, waiting = PlanRecord(), [run]
    for old in ancestors(run):
        if not (saved := saved_outline(old)):
            waiting.append(old)
        elif not saved.lowered:
            record = PlanRecord.load(old, saved)
            break
        if len(waiting) > RUNS_HELD and waiting[-RUNS_HELD - 1].details.accepted:
            break
    # Of a long history, only the start sets the bar, and only the end shows what has been added or fixed since.
    start = next((n for n, old in enumerate(waiting, 1) if old.details.accepted), len(waiting))
    del waiting[RUNS_HELD : max(RUNS_HELD, start - RUNS_HELD)]
    for old in reversed(waiting):
        latest = extend(_lineup(record, old), forgiving=old.details.accepted)
        latest.save(old)
        record = record if latest.outline.lowered else latest
    return latest.outline


def keep(lineup: Lineup) -> None:
    """Saves the record after a run that has just passed, if the record that gated it is the one that it follows."""
    run, before = lineup.run, lineup.record
    if run.details.options.rescore_of or run.details.baseline_is == "pinned" or before.outline.lowered:
        return
    follows = next(ancestors(run), None)
    if run.details.joined_with or (follows and follows.id == before.run_id):
        extend(lineup, forgiving=run.details.accepted).save(run)


def extend(lineup: Lineup, *, forgiving: bool = False) -> PlanRecord:
    """A record with one more run. `forgiving` forgets what came before for every case that the run has scored."""
    old, outcomes = lineup.record.cases, lineup.outcomes
    lowering = set() if forgiving else _lowering(lineup)
    covered = [at for at, first in enumerate(next(iter(outcomes.first.values()))) if first]
    places = [lineup.partners[at] for at in covered]
    # An edited case's old version stays too: it could come back, under this id or another.
    former = [place for at, place in zip(covered, places, strict=True) if at in lineup.edited and place is not None]
    absent = set(range(len(old.ids))).difference(places)
    if forgiving:
        former, absent = [*former, *absent], set()
    former = [place for place in former if any(history.has_passed(column[place]) for column in old.histories.values())]
    rest = sorted(absent.union(former))

    def column[T](new: list[T], before: list[T]) -> list[T]:
        return [new[at] for at in covered] + [before[place] for place in rest]

    def earliest(new: list[float | None], before: list[float | None]) -> list[float | None]:
        held = (None if place is None or forgiving else before[place] for place in lineup.partners)
        figures = [now if then is None else then for then, now in zip(held, new, strict=True)]
        for at in lineup.edited:
            figures[at] = new[at]
        return column(figures, before)

    histories = {
        name: column(_histories(lineup, name, lowering, forgiving=forgiving), lineup.recorded(name))
        for name in lineup.measures
    }
    for key, name in () if forgiving else lineup.metrics.carried().items():
        before = old.histories[name]
        histories[key] = column(["" if place is None else before[place] for place in lineup.partners], before)
    was_former = {*old.former, *former}
    cases = Cases(
        ids=column(lineup.identities.ids, old.ids),
        keys=column(lineup.identities.keys, old.keys),
        histories=histories,
        cost_usd=earliest(outcomes.cost_usd, old.cost_usd),
        latency_ms=earliest(outcomes.latency_ms, old.latency_ms),
        replies=_replies(lineup, covered, rest, forgiving=forgiving),
        former=[place for place, before in enumerate(rest, len(covered)) if before in was_former],
    )
    outline, earlier = lineup.metrics.outline(forgiving=forgiving), lineup.record.outline
    outline.runs, outline.accepted_on = (
        (1, lineup.run.git_branch) if forgiving else (earlier.runs + 1, earlier.accepted_on)
    )
    outline.worse = not forgiving and (bool(lowering) or any(lineup.evidence.declines()))
    outline.lowered = outline.worse and _is_checked_anew(lineup.run)
    return PlanRecord(lineup.run.id, outline, cases)


def _failed_its_comparison(run: Run) -> bool:
    return bool(run.summary and run.summary.gate.baseline and run.summary.gate.accept_with)


def _lineup(record: PlanRecord, run: Run) -> Lineup:
    outcomes = Outcomes(run)
    results.visit(run, outcomes.add)
    return Lineup(record, run, plans.load_version(run.plan_version), outcomes)


def _is_checked_anew(run: Run) -> bool:
    """Runs of the first format were not asked again as the record needs, and count as they are."""
    return run.details.store_format != "0001"


def _lowering(lineup: Lineup) -> set[tuple[int, str]]:
    """The checks that this record would not have let pass, in a run that was gated against another or none."""
    if not lineup.record.outline.runs:
        return set()
    again = lineup.reasks()
    failed = lineup.broken_parts + lineup.all_checks(
        lambda past, first: history.has_passed(past) and history.rate(first) == 0
    )
    return {check[:2] for check in lineup.new_proofs()} | {c[:2] for c in failed if PASSED not in again.get(c[:2], "")}


def _histories(lineup: Lineup, name: str, left_out: set[tuple[int, str]], *, forgiving: bool) -> list[str]:
    before, first = lineup.histories[name], lineup.outcomes.first[name]
    if forgiving:
        pairs = zip(before, first, strict=True)
        before = [
            ERRED + past.lstrip(ERRED) if marks and not marks.strip(ERRED) and history.must_pass(past) else ""
            for past, marks in pairs
        ]
    if not _is_checked_anew(lineup.run):
        # That format does not say which failures had proof, and one that was accepted then must stay accepted.
        first = [marks if PASSED in marks else marks.replace(FAILED, PROVEN) for marks in first]
    after = list(map(history.extended, before, first, strict=True))
    for (at, metric), marks in lineup.outcomes.again.items():
        if metric == name and PASSED in marks:
            after[at] = history.extended(before[at], lineup.outcomes.first[name][at], marks)
    for at, metric in left_out if _is_checked_anew(lineup.run) else ():
        if metric == name:
            after[at] = before[at]
    return after


def _replies(lineup: Lineup, covered: list[int], rest: list[int], *, forgiving: bool) -> list[int | list[str] | None]:
    """The run's own reply to each case, or a copy of an earlier one where it has none or a worse one."""
    slips = lineup.broken_parts + lineup.all_checks(
        lambda past, first: history.has_passed(past) and first.strip(SKIPPED) and PASSED not in first
    )
    slipped = set() if forgiving else {check.position for check in slips} - lineup.edited
    replied = lineup.outcomes.replies
    older = {
        at: place for at in covered if (at in slipped or not replied[at]) and (place := lineup.partners[at]) is not None
    }
    copies = lineup.record.copies([*older.values(), *rest])
    own = ((copies.get(older[at]) if at in older else None) or (at if replied[at] else None) for at in covered)
    return [*own, *map(copies.get, rest)]
