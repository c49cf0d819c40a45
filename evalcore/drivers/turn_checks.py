"""The checks that a scripted turn makes on the reply to it."""

import asyncio
from typing import Any

from evalcore.drivers.conversation import script_of
from evalcore.metrics.base import Measurement, Metric, NotApplicableError, Sample
from evalcore.metrics.registry import build_metrics
from evalcore.metrics.scoring import score
from evalcore.schema.case import Turn
from evalcore.schema.errors import EvalcoreError
from evalcore.schema.result import Score
from evalcore.schema.transcript import Transcript

_FIELDS = ("expected", "criteria", "tool_calls", "checks")


def checked_fields(turn: Turn) -> list[str]:
    """The checks that a turn has."""
    return [field for field in _FIELDS if getattr(turn, field) is not None]


class TurnChecks(Metric):
    """Every turn's own checks hold. Each turn is scored as a row would be, with the turns before it as history."""

    options: list[dict[str, Any]] = []
    """The plan's settings for `criteria`, `tool_calls` and `checks`, which hold for turns too."""

    def metrics_for(self, turn: Turn) -> list[Metric]:
        """The metrics that a turn asks for."""
        fields = checked_fields(turn)
        specs = [spec for spec in self.options if spec["type"] in fields]
        # With `checks`, the expected text is theirs to use, as it is in a row.
        if "expected" in fields and "checks" not in fields:
            specs.append({"type": "contains", "name": "expected"})
        return build_metrics(specs, fields)

    async def measure(self, sample: Sample) -> Measurement:
        messages, given = sample.transcript.messages, sample.transcript.given
        places = [index for index in range(given, len(messages) - 1) if messages[index].role == "user"]
        work = {
            (number, metric.name): _score(metric, sample, turn, places[number - 1] if number <= len(places) else None)
            for number, turn in enumerate(script_of(sample.case), 1)
            for metric in self.metrics_for(turn)
        }
        scores: dict[tuple[int, str], Score] = {}
        # Waiting for all of them keeps one that meets the stop flag from cutting off another's paid call.
        for key, outcome in zip(work, await asyncio.gather(*work.values(), return_exceptions=True), strict=True):
            if isinstance(outcome, BaseException):
                raise outcome
            scores[key] = outcome
        statuses = {found.status for found in scores.values()}
        if not statuses - {"skipped"}:
            raise NotApplicableError("no turn has checks of its own")
        faults = {key: found for key, found in scores.items() if found.status in ("fail", "error")}
        reason = "; ".join(f"turn {number}, {name}: {found.reason}" for (number, name), found in faults.items())
        if faults and "fail" not in statuses:
            raise EvalcoreError(reason)
        listed = [
            {"turn": number, "check": name} | found.model_dump(include={"status", "score", "reason"})
            for (number, name), found in scores.items()
        ]
        return Measurement(not faults, reason, {"turns": listed})


async def _score(metric: Metric, sample: Sample, turn: Turn, place: int | None) -> Score:
    """One check of the turn whose user message has this place in the transcript."""
    if place is None:
        return Score(status="fail", score=0, reason="the agent ended the conversation before this turn")
    messages = sample.transcript.messages
    asked = {"input": turn.content, "conversation_history": messages[:place] or None, "turns": None}
    case = sample.case.model_copy(update=asked | {field: getattr(turn, field) for field in _FIELDS})
    row = sample.row.model_copy(update={"transcript": Transcript(messages=messages[: place + 2], given=place)})
    metric.open(sample.context)
    scored = score(metric, Sample(case, row, sample.meter, sample.context))
    return scored if isinstance(scored, Score) else await scored
