import contextlib
from typing import Any

from evalcore.metrics.base import Measurement, Sample, Share, Text
from evalcore.metrics.judging import Judged, Prompt
from evalcore.metrics.prompts import object_schema

TASK = """
You assess an AI assistant against the criteria below, and against nothing else: length, confidence and polish earn \
nothing unless the criteria ask for them. Assess the `reply` with any `tool_call` made for it, or the assistant's \
turns in the `conversation`. A `history` is only background.

Answer with one JSON object: {"reason": "...", "score": <number from 0 to 1>}. Write the reason first, in a sentence \
or two that compare what the criteria ask with what the assistant did. Give 1 if every part is met, 0.75 if only a \
detail is missed, 0.25 if a main part is missed, and 0 if the criteria are not met. Do not average: doing anything \
that the criteria forbid earns 0.25 at most, however good the rest is.
"""
THRESHOLD = 0.7
"""Only a missed detail passes. Judges tend to give 0.5 to a reply that meets one demand and breaks another."""
SCHEMA = object_schema(reason={"type": "string"}, score={"type": "number"})


def read_score(verdict: dict[str, Any]) -> Measurement:
    """A reason and a number from 0 to 1, which may be in quotes."""
    reason, score = verdict.get("reason"), verdict.get("score")
    if isinstance(score, str) and "_" not in score:
        with contextlib.suppress(ValueError):
            score = float(score)
    if isinstance(score, bool) or not isinstance(score, (int, float)) or not 0 <= score <= 1:
        raise ValueError("`score` must be a number from 0 to 1")
    if not isinstance(reason, str):
        raise ValueError("`reason` must be text")
    return Measurement(score, reason)


class Rubric(Judged):
    """The judge scores the reply from 0 to 1 against your criteria."""

    criteria: Text
    """What a good reply does. `{{ name }}` cites a field or column."""
    threshold: Share = THRESHOLD

    synonyms = {"rubric": "criteria", "value": "criteria"}

    def prompt(self) -> Prompt:
        return Prompt(TASK, ("exchange",), f"Criteria:\n{self.criteria}")

    async def measure(self, sample: Sample) -> Measurement:
        return await self.consult(sample, SCHEMA, read_score)
