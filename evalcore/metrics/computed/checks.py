import operator
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

from pydantic import Field, InstanceOf, PrivateAttr

from evalcore.metrics.base import Measurement, Metric, MetricContext, Sample, finished
from evalcore.metrics.computed._reply_views import ReplyViews
from evalcore.metrics.registry import build_metrics
from evalcore.metrics.row_checks import Check, SetByCase, build_checks
from evalcore.metrics.scoring import proofs_in, score_all, share_passed
from evalcore.schema.base import Name, suggest
from evalcore.schema.case import Case
from evalcore.schema.errors import UsageError
from evalcore.schema.prompt import ScriptCall
from evalcore.schema.result import Score


class Checks(SetByCase):
    """The share of the row's own `checks` that the reply passes. It needs an entry under `metrics` only for options."""

    defined: dict[Name, dict[str, Any]] = Field({}, exclude_if=operator.not_)
    """Metrics that a row can `use` by name, such as those that run code."""
    transforms: dict[Name, ScriptCall] = Field({}, exclude_if=operator.not_)
    """Functions of `(output, context)` that a check can name under `transform`."""
    calls_as_reply: bool = Field(False, exclude_if=operator.not_)
    """A reply with tool calls is checked as their JSON, in OpenAI's form."""
    json_replies: bool = Field(False, exclude_if=operator.not_)
    """Scripts are given a reply in JSON as the structure that it holds."""

    from_case = ("checks",)
    _views: ReplyViews = PrivateAttr()

    @cached_property
    def _defined(self) -> dict[str, Metric]:
        specs = [spec | {"name": name} for name, spec in self.defined.items()]
        return {metric.name: metric for metric in build_metrics(specs, ())}

    def reads_server_files(self) -> bool:
        return bool(self.defined or self.transforms)

    def open(self, context: MetricContext) -> None:
        self._views = ReplyViews(self.transforms, context.network, self.calls_as_reply, self.json_replies)
        for metric in self._defined.values():
            metric.open(context)

    def unpriced(self) -> list[str]:
        return [name for metric in self._defined.values() for name in metric.unpriced()]

    def code_hashes(self) -> list[str]:
        code = [metric.fingerprint() for metric in self._defined.values()]
        return code + (self._views.hashes() if self.transforms else [])

    def parts(self, case: Case) -> Sequence[Metric]:
        return list(self._leaves(build_checks(case.checks or [])))

    def _leaves(self, checks: Sequence[Check]) -> Iterator[Metric]:
        for check in checks:
            yield from self._leaves(check.members) if check.members else [self.metric_of(check)]

    def metric_of(self, check: Check) -> Metric:
        """The metric that scores one check."""
        keys = check.keys
        if check.members:
            return _Group(type="checks", name=check.name, owner=self, check=check)
        named: list[tuple[str | None, Collection[str], str]] = [
            (keys.use, self.defined, "defined"),
            *((name, self.transforms, "transforms") for name in keys.functions),
        ]
        for name, known, key in named:
            if name and name not in known:
                raise UsageError(
                    f"it names `{name}`, which the plan's `checks` lacks under `{key}`. {suggest(name, known)}"
                )
        own: dict[str, Any] = {"name": check.name, "is_negated": check.is_negated}
        own |= {} if check.threshold is None else {"threshold": check.threshold}
        metric = check.metric or self._defined[keys.use or ""].model_copy(update=own)
        if not keys.changes_the_sample:
            return metric
        return _Viewed(
            type=metric.type, name=metric.name, threshold=metric.threshold, owner=self, check=check, inner=metric
        )

    async def measure(self, sample: Sample) -> Measurement:
        checks = build_checks(sample.case.checks or [])
        shown = self._views.as_shown(sample) if self.calls_as_reply or self.json_replies else sample
        scores, reason, details = await self.scored(checks, shown)
        passed = share_passed(scores, reason, reason or "this row lists no checks")
        return Measurement(passed, reason, details, proofs_in(scores))

    async def scored(self, checks: Sequence[Check], sample: Sample) -> tuple[list[Score], str, dict[str, Any]]:
        """Each check's score, the reasons of those that did not pass, and the details to keep."""
        for check in checks:
            if check.metric:
                check.metric.open(sample.context)
        scores = list(map(_verdict, checks, await score_all(map(self.metric_of, checks), sample), strict=True))
        named = [(check.name, given) for check, given in zip(checks, scores, strict=True)]
        reason = "; ".join(f"{name}: {given.reason or given.status}" for name, given in named if given.status != "pass")
        details = [{"name": name} | given.model_dump(exclude_defaults=True) for name, given in named]
        return scores, reason, {"checks": details}

    async def view(self, check: Check, sample: Sample) -> Sample:
        """The row as one check is to see it."""
        return await self._views.for_check(check.keys, sample)


class _Part(Metric):
    owner: InstanceOf[Checks]
    check: InstanceOf[Check]


class _Viewed(_Part):
    """A check with a right answer, passages or a transform of its own."""

    inner: InstanceOf[Metric]

    def case_needs(self) -> set[str]:
        return self.inner.case_needs() - self.check.keys.supplied

    def target_needs(self) -> set[str]:
        return self.inner.target_needs() - self.check.keys.supplied

    def trace_needs(self) -> set[str]:
        return self.inner.trace_needs() - self.check.keys.supplied

    def checks_the_answer_to(self, case: Case) -> bool:
        return self.inner.checks_the_answer_to(case)

    def judge_calls(self) -> int:
        return self.inner.judge_calls()

    async def measure(self, sample: Sample) -> Measurement:
        return await finished(self.inner.measure(await self.owner.view(self.check, sample)))


class _Group(_Part):
    """Passes if all of its checks do or, with a threshold, if their weighted mean score reaches it."""

    async def measure(self, sample: Sample) -> Measurement:
        members, threshold = self.check.members, self.check.threshold
        scores, reason, details = await self.owner.scored(members, sample)
        passed = share_passed(scores, reason, reason) == 1
        weighed = [(c.keys.weight, _points(s)) for c, s in zip(members, scores, strict=True) if s.score is not None]
        total = sum(weight for weight, _ in weighed)
        mean = sum(weight * points for weight, points in weighed) / total if total else 0
        if threshold is not None:
            passed, reason = mean >= threshold, "; ".join(filter(None, (f"{mean:.2f}, against {threshold:g}", reason)))
        return Measurement(passed, reason, details | {"score": mean}, proofs_in(scores))


def _points(given: Score) -> float:
    """What a check adds to a group. A script or a group has a number of its own beside its verdict."""
    return float((given.details or {}).get("score", given.score or 0))


def _verdict(check: Check, given: Score) -> Score:
    details = given.details or {}
    if given.score is None:
        return given
    if check.keys.negated and "no_verdict" not in details:
        points = {"score": details.get("score", 1 - given.score)} if "score" in details or given.score % 1 else None
        reason = "; ".join(filter(None, ("the reply meets this check, and must not", details.get("caveat"))))
        fault = Score(status="fail", score=0, reason=reason, details=points)
        given = Score(status="pass", score=1, details=points) if given.status == "fail" else fault
    return given if check.keys.weight else given.model_copy(update={"status": "pass", "proofs": None})
