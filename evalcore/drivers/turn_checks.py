"""The checks that a scripted turn makes on the reply to it."""

from collections.abc import Awaitable, Iterator, Sequence
from functools import cached_property
from typing import Any

from pydantic import InstanceOf

from evalcore.drivers.conversation import script_of
from evalcore.metrics.base import Measurement, Metric, MetricContext, Sample
from evalcore.metrics.registry import build_metric, build_metrics
from evalcore.metrics.row_checks import SetByCase
from evalcore.metrics.scoring import has_value, proofs_in, score_all, share_passed
from evalcore.schema.case import Case, Turn
from evalcore.schema.errors import UsageError
from evalcore.schema.transcript import Transcript

_FIELDS = ("expected", "criteria", "tool_calls", "checks")


def checked_fields(turn: Turn) -> list[str]:
    """The checks that a turn has."""
    return [field for field in _FIELDS if getattr(turn, field) is not None]


def _leaves(check: Metric, case: Case) -> Sequence[Metric]:
    """The metrics that do the work."""
    return check.parts(case) if isinstance(check, SetByCase) else [check]


class TurnCheck(Metric):
    """One check of one turn, which is scored as a row would be, with the turns before it as history."""

    turn: int
    check: InstanceOf[Metric]
    case: InstanceOf[Case]
    """The turn as a case."""

    def judge_calls(self) -> int:
        return sum(leaf.judge_calls() for leaf in _leaves(self.check, self.case))

    def target_needs(self) -> set[str]:
        return self.check.target_needs().union(*(leaf.target_needs() for leaf in _leaves(self.check, self.case)))

    def checks_the_answer_to(self, case: Case) -> bool:
        return self.check.checks_the_answer_to(self.case)

    def trace_needs(self) -> set[str]:
        return set()  # only its own turn's trace counts

    def measure(self, sample: Sample) -> Measurement | Awaitable[Measurement]:
        messages, given = sample.transcript.messages, sample.transcript.given
        places = [index for index in range(given, len(messages) - 1) if messages[index].role == "user"]
        if len(places) < self.turn:
            return Measurement(0, "the agent ended the conversation before this turn")
        place = places[self.turn - 1]
        case = self.case.model_copy(update={"conversation_history": messages[:place] or None})
        row = sample.row.model_copy(update={"transcript": Transcript(messages=messages[: place + 2], given=place)})
        self.check.open(sample.context)
        turn = Sample(case, row, sample.meter, sample.context)
        turn.require(*self.check.needed_of_trace)
        return self.check.measure(turn)


class TurnChecks(SetByCase):
    """The share of its turns' own checks that a conversation passes."""

    options: list[dict[str, Any]] = []
    """The plan's settings for `criteria`, `tool_calls` and `checks`, which hold for turns too."""

    @cached_property
    def _with_code(self) -> list[Metric]:
        return [metric for metric in build_metrics(self.options, ()) if metric.reads_server_files()]

    def open(self, context: MetricContext) -> None:
        for metric in self._with_code:
            metric.open(context)

    def code_hashes(self) -> list[str]:
        return [metric.fingerprint() for metric in self._with_code]

    def parts(self, case: Case) -> list[TurnCheck]:
        parts: list[TurnCheck] = []
        for number, turn in enumerate(script_of(case), 1):
            try:
                parts += self._of_turn(number, turn, case)
            except UsageError as error:
                raise UsageError(f"turn {number}: {error}") from None
        return parts

    def _of_turn(self, number: int, turn: Turn, whole: Case) -> Iterator[TurnCheck]:
        if not (fields := checked_fields(turn)):
            return
        own = {field: getattr(turn, field) for field in _FIELDS}
        case = whole.model_copy(update=own | {"input": turn.content, "turns": None})
        shared = [spec for spec in self.options if spec["type"] in fields]
        checks = build_metrics(shared, fields)
        used = [need for check in checks for leaf in _leaves(check, case) for need in leaf.case_needs()]
        if missing := [need for need in used if not has_value(case, need)]:
            raise UsageError(f"a check needs `{missing[0]}`, which the turn does not have")
        if "expected" in fields and "expected" not in used:
            checks.append(build_metric({"type": "contains", "name": "expected"}, "expected"))
        for check in checks:
            name = f"turn {number}, {check.name}"
            yield TurnCheck(type=check.type, name=name, threshold=check.threshold, turn=number, check=check, case=case)

    async def measure(self, sample: Sample) -> Measurement:
        parts = self.parts(sample.case)
        scores = list(zip(parts, await score_all(parts, sample), strict=True))
        reason = "; ".join(f"{part.name}: {got.reason}" for part, got in scores if got.status in ("fail", "error"))
        passed = share_passed((got for _, got in scores), reason, "no turn has checks of its own")
        listed = [
            {"turn": part.turn, "check": part.check.name} | got.model_dump(include={"status", "score", "reason"})
            for part, got in scores
        ]
        return Measurement(passed, reason, {"turns": listed}, proofs_in(got for _, got in scores))
