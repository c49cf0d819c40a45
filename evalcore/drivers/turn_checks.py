"""The checks that a scripted turn makes on the reply to it."""

import asyncio
from collections.abc import Awaitable, Iterator, Sequence
from typing import Any

from pydantic import InstanceOf

from evalcore.drivers.conversation import script_of
from evalcore.metrics.base import Measurement, Metric, NotApplicableError, Sample
from evalcore.metrics.registry import build_metric, build_metrics
from evalcore.metrics.row_checks import SetByCase
from evalcore.metrics.scoring import has_value, score
from evalcore.schema.case import Case, Turn
from evalcore.schema.errors import EvalcoreError, UsageError
from evalcore.schema.result import Score
from evalcore.schema.transcript import Transcript

_FIELDS = ("expected", "criteria", "tool_calls", "checks")


def checked_fields(turn: Turn) -> list[str]:
    """The checks that a turn has."""
    return [field for field in _FIELDS if getattr(turn, field) is not None]


class TurnCheck(Metric):
    """One check of one turn, which is scored as a row would be, with the turns before it as history."""

    turn: int
    check: InstanceOf[Metric]
    case: InstanceOf[Case]
    """The turn as a case."""

    def leaves(self) -> Sequence[Metric]:
        """The metrics that do the work."""
        return self.check.parts(self.case) if isinstance(self.check, SetByCase) else [self.check]

    def judge_calls(self) -> int:
        return sum(leaf.judge_calls() for leaf in self.leaves())

    def target_needs(self) -> set[str]:
        return self.check.target_needs().union(*(leaf.target_needs() for leaf in self.leaves()))

    def measure(self, sample: Sample) -> Measurement | Awaitable[Measurement]:
        messages, given = sample.transcript.messages, sample.transcript.given
        places = [index for index in range(given, len(messages) - 1) if messages[index].role == "user"]
        if len(places) < self.turn:
            return Measurement(0, "the agent ended the conversation before this turn")
        place = places[self.turn - 1]
        case = self.case.model_copy(update={"conversation_history": messages[:place] or None})
        row = sample.row.model_copy(update={"transcript": Transcript(messages=messages[: place + 2], given=place)})
        self.check.open(sample.context)
        return self.check.measure(Sample(case, row, sample.meter, sample.context))


class TurnChecks(SetByCase):
    """The share of its turns' own checks that a conversation passes."""

    options: list[dict[str, Any]] = []
    """The plan's settings for `criteria`, `tool_calls` and `checks`, which hold for turns too."""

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
        used = set()
        for metric in build_metrics(shared, fields):
            yield (part := _part(number, metric, case))
            for need in (need for leaf in part.leaves() for need in leaf.case_needs()):
                used.add(need)
                if not has_value(case, need):
                    raise UsageError(f"a check needs `{need}`, which the turn does not have")
        if "expected" in fields and "expected" not in used:
            yield _part(number, build_metric({"type": "contains", "name": "expected"}, "expected"), case)

    async def measure(self, sample: Sample) -> Measurement:
        parts = self.parts(sample.case)
        scores: list[tuple[TurnCheck, Score]] = []
        # Waiting for all of them keeps one that meets the stop flag from cutting off another's paid call.
        outcomes = await asyncio.gather(*(_scored(part, sample) for part in parts), return_exceptions=True)
        for part, outcome in zip(parts, outcomes, strict=True):
            if isinstance(outcome, BaseException):
                raise outcome
            scores.append((part, outcome))
        statuses = [found.status for _, found in scores if found.status != "skipped"]
        if not statuses:
            raise NotApplicableError("no turn has checks of its own")
        reason = "; ".join(
            f"{part.name}: {found.reason}" for part, found in scores if found.status in ("fail", "error")
        )
        if "error" in statuses:
            raise EvalcoreError(reason)
        listed = [
            {"turn": part.turn, "check": part.check.name} | found.model_dump(include={"status", "score", "reason"})
            for part, found in scores
        ]
        return Measurement(statuses.count("pass") / len(statuses), reason, {"turns": listed})


def _part(number: int, check: Metric, case: Case) -> TurnCheck:
    name = f"turn {number}, {check.name}"
    return TurnCheck(type=check.type, name=name, threshold=check.threshold, turn=number, check=check, case=case)


async def _scored(part: TurnCheck, sample: Sample) -> Score:
    scored = score(part, sample)
    return scored if isinstance(scored, Score) else await scored
