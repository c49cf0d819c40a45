import re

from evalcore.metrics.amounts import without_contradictions
from evalcore.metrics.base import Measurement, Metric, Sample, Share
from evalcore.metrics.computed.fuzzy_match import similarity
from evalcore.metrics.text import ascii_digits
from evalcore.schema.base import digest
from evalcore.schema.errors import EvalcoreError
from evalcore.schema.result import RowResult
from evalcore.schema.transcript import Transcript


class Consistency(Metric):
    """The share of the case's other repeats that have the same tool calls and numbers, and nearly the same words."""

    similarity: Share = 0.85
    """How alike two replies must be, as `fuzzy_match` measures it."""
    threshold: Share = 0.7

    across_repeats = True
    slow_on_long_texts = True

    def trace_needs(self) -> set[str]:
        return {"tool_calls", "arguments"}

    def checks_the_answer(self) -> bool:
        return False

    def measure(self, sample: Sample) -> Measurement:
        others = [row.transcript for row in sample.repeats if row is not sample.row and _is_whole(row)]
        if not others:
            raise EvalcoreError("no other repeat has a reply to compare with")
        facts = _facts(sample.transcript)
        alike = sum(_facts(other) == facts and self._is_like(sample.output, other.output or "") for other in others)
        return Measurement(alike / len(others), f"agrees with {alike} of {len(others)} other repeats")

    def _is_like(self, reply: str, other: str) -> bool:
        return without_contradictions(reply, other) == reply and similarity(reply, other) >= self.similarity


def _is_whole(row: RowResult) -> bool:
    return row.replied and not any({"tool_calls", "arguments"} & {*(r.gaps or ())} for r in row.transcript.replies)


def _facts(transcript: Transcript) -> tuple[list[str], set[str]]:
    calls = sorted(digest([call.tool, call.arguments]) for call in transcript.tool_calls)
    return calls, set(re.findall(r"\d+(?:[.,]\d+)*", ascii_digits(transcript.output or "")))
