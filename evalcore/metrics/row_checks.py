"""Metrics that a row of a dataset sets up for itself. A dataset is data: it can name no code, file or endpoint."""

import functools
import json
from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from pydantic import Field, StrictBool

from evalcore.metrics.base import Metric
from evalcore.metrics.registry import ROW_METRICS, build_metric
from evalcore.metrics.scoring import has_value
from evalcore.schema.base import Name, Spec, digest, validate
from evalcore.schema.case import ArgumentRule, Case, ExpectedCall, TextList
from evalcore.schema.errors import UsageError
from evalcore.schema.text import excerpt

_ONLY_IN_PLANS = ("python", "semantic_similarity", "consistency", *ROW_METRICS)


class SetByCase(Metric):
    """A metric whose needs, the judge among them, differ from case to case."""

    can_prove = True

    @abstractmethod
    def parts(self, case: Case) -> Sequence[Metric]:
        """The metrics that stand for this case's needs. It raises `UsageError` if the case sets one up wrongly."""

    def checks_the_answer_to(self, case: Case) -> bool:
        return any(part.checks_the_answer_to(case) for part in self.parts(case))

    def code_hashes(self) -> list[str]:
        """The hashes of the users' code that the plan lets its parts run."""
        return []

    def fingerprint(self) -> str:
        return digest([super().fingerprint(), code]) if (code := self.code_hashes()) else super().fingerprint()


class CheckKeys(Spec):
    """The keys of a check that are not its metric's settings."""

    negated: StrictBool = Field(False, alias="not")
    weight: float = Field(1, ge=0)
    """Its share of its group's score. With 0, it is reported and never fails."""
    use: Name | None = None
    """One of the metrics that the plan defines for rows, in place of a `type`."""
    transform: TextList = []
    """The plan's transforms, through which the reply passes first."""
    expected: str | list[str] | None = None
    retrieved: TextList | None = None
    retrieved_from: Name | None = None
    """A transform that finds the passages in the reply."""
    variables: dict[str, Any] | None = None

    @property
    def functions(self) -> list[str]:
        """The transforms that it names."""
        return [*self.transform, *filter(None, [self.retrieved_from])]

    @property
    def supplied(self) -> set[str]:
        """What the check brings along, so that neither the row nor the target has to."""
        given = {"expected": self.expected, "retrieved": self.retrieved_from or self.retrieved}
        return {name for name, value in given.items() if value is not None}

    @functools.cached_property
    def changes_the_sample(self) -> bool:
        """Whether its metric sees anything but the row as it is."""
        return bool(self.transform or self.supplied or self.variables is not None)


class _Reference(Spec):
    """The settings of a check that has no metric of its own."""

    name: Name | None = None
    threshold: float | None = None
    group: list[dict[str, Any]] = Field([], min_length=1)


class Check(NamedTuple):
    """One entry of a row's `checks`: a metric, one that the plan defines, or a group of checks."""

    name: str
    keys: CheckKeys
    metric: Metric | None = None
    members: Sequence[Check] = ()
    threshold: float | None = None
    is_negated: bool = False
    """Whether it must fail, by its own `not` and those of the groups around it."""


_CHECK_KEYS = {field.alias or name for name, field in CheckKeys.model_fields.items()}


def build_checks(specs: Sequence[dict[str, Any]], where: str = "checks", *, negated: bool = False) -> list[Check]:
    """The checks that a row lists."""
    return [_build_check(json.dumps(spec), f"{where}[{index}]", negated) for index, spec in enumerate(specs)]


# A dataset is gone through several times, and a cache smaller than its checks would never be hit.
@functools.lru_cache(maxsize=8192)
def _build_check(written: str, where: str, negated: bool) -> Check:
    spec = json.loads(written)
    keys = validate(CheckKeys, {key: spec.pop(key) for key in _CHECK_KEYS & spec.keys()}, where)
    negated ^= keys.negated
    if keys.use or "group" in spec:
        own = validate(_Reference, spec, where)
        if own.group and (keys.use or keys.changes_the_sample):
            raise UsageError(f"{where}: a `group` takes only `name`, `threshold`, `weight` and `not`")
        members = build_checks(own.group, f"{where}.group", negated=negated)
        return Check(own.name or keys.use or "group", keys, None, members, own.threshold, negated)
    metric = None if spec.get("type") in _ONLY_IN_PLANS else build_metric(spec, where)
    if not metric or metric.reads_server_files() or metric.across_repeats:
        raise UsageError(f"{where}: a dataset cannot set up this `{spec['type']}`; put it under the plan's `metrics`")
    metric = metric.model_copy(update={"is_negated": True}) if negated else metric
    return Check(metric.name, keys, metric, is_negated=negated)


def argument_rules(calls: Iterable[ExpectedCall] | None) -> list[ArgumentRule]:
    """The rules in some expected calls. It raises `UsageError` for a pattern that is not valid."""
    rules = [rule for call in calls or () for rule in call.rules()]
    for pattern in filter(None, (rule.pattern for rule in rules)):
        from evalcore.metrics.patterns import compiled

        try:
            compiled(pattern)
        except ValueError as error:
            raise UsageError(f"tool_calls: `{excerpt(pattern, 80)}`: {error}") from None
    return rules


def validate_own_checks(case: Case) -> None:
    """Raises `UsageError` if a case, or one of its turns, sets a check up wrongly."""
    turns = {f"turns[{n}].": turn for n, turn in enumerate(case.turns or ()) if not isinstance(turn, str)}
    for where, part in ({"": case} | turns).items():
        build_checks(part.checks or [], f"{where}checks")
        argument_rules(part.tool_calls)


def judge_calls_for(metric: Metric, case: Case) -> int:
    """The judge calls that a metric makes for one case."""
    if isinstance(metric, SetByCase):
        return sum(part.judge_calls() for part in metric.parts(case))
    return metric.judge_calls() if all(has_value(case, name) for name in metric.needed_fields) else 0


def problem_with(case: Case, metrics: Iterable[Metric], carries: Collection[str], *, has_judge: bool) -> str | None:
    """Why a case's own checks cannot be run, with the mend. It is asked before the run."""
    try:
        parts = [part for metric in metrics if isinstance(metric, SetByCase) for part in metric.parts(case)]
    except UsageError as error:
        return str(error)
    for part in parts:
        if part.judge_calls() and not has_judge:
            return f"its `{part.name}` check needs a judge; add judge: {{model: PROVIDER/MODEL}} to the plan"
        if missing := [name for name in part.needed_fields if not has_value(case, name)]:
            return f"its `{part.name}` check needs `{min(missing)}`, which the row does not have"
        if missing := [name for name in part.target_needs() if name not in carries]:
            return f"its `{part.name}` check needs `{min(missing)}`, which this target cannot report"
    return None
