import asyncio
from collections.abc import Awaitable, Sequence

from evalcore.metrics.base import Measurement, Metric, NotApplicableError, Sample
from evalcore.metrics.row_checks import Check, SetByCase, build_checks
from evalcore.metrics.scoring import score
from evalcore.schema.case import Case
from evalcore.schema.errors import EvalcoreError
from evalcore.schema.result import Score


class Checks(SetByCase):
    """The share of the row's own `checks` that the reply passes. It needs no entry under `metrics`."""

    def case_needs(self) -> set[str]:
        return {"checks"}

    def parts(self, case: Case) -> Sequence[Metric]:
        return [check.metric for check in build_checks(case.checks or [])]

    async def measure(self, sample: Sample) -> Measurement:
        checks = build_checks(sample.case.checks or [])
        for check in checks:
            check.metric.open(sample.context)
        scores = await _settled([score(check.metric, sample) for check in checks])
        named = [(check.metric.name, _negated(check, given)) for check, given in zip(checks, scores, strict=True)]
        statuses = [given.status for _, given in named if given.status != "skipped"]
        reason = "; ".join(f"{name}: {given.reason or given.status}" for name, given in named if given.status != "pass")
        if "error" in statuses:
            raise EvalcoreError(reason)
        if not statuses:
            raise NotApplicableError(reason or "this row lists no checks")
        details = [{"name": name} | given.model_dump(exclude_defaults=True) for name, given in named]
        judged = [given.cached for check, given in zip(checks, scores, strict=True) if check.metric.judge_calls()]
        passed = statuses.count("pass") / len(statuses)
        return Measurement(passed, reason, {"checks": details}, cached=bool(judged) and all(judged))


async def _settled(scores: list[Score | Awaitable[Score]]) -> list[Score]:
    """The scores, once all are in: one check meeting the stop flag does not cut off another's paid call."""
    waiting = {index: asyncio.ensure_future(item) for index, item in enumerate(scores) if not isinstance(item, Score)}
    if waiting:
        await asyncio.gather(*waiting.values(), return_exceptions=True)
    return [item if isinstance(item, Score) else waiting[index].result() for index, item in enumerate(scores)]


def _negated(check: Check, given: Score) -> Score:
    if not check.negated or given.score is None:
        return given
    if given.status == "fail":
        return Score(status="pass", score=1)
    return Score(status="fail", score=0, reason="the reply meets this check, and must not")
