"""What the voice metrics and `evalcore voice stats` read from a call's replies."""

import math
import statistics
from collections.abc import Iterable, Sequence

from evalcore.metrics.base import Metric
from evalcore.schema.transcript import Message


class CallMetric(Metric):
    """A metric that needs a call."""

    def target_needs(self) -> set[str]:
        return {"audio"}


def waits(replies: Iterable[Message]) -> list[float]:
    """How long the caller waited for each reply. One that never came counts as the whole time given to it."""
    known = (reply.details.get("silent_ms", reply.latency_ms) for reply in replies if _is_from_call(reply))
    return [wait for wait in known if wait is not None]


def timings(replies: Iterable[Message], key: str) -> list[float]:
    """One timing of each reply that has it."""
    return [reply.details[key] for reply in replies if key in reply.details]


def median_and_p95(values: Sequence[float]) -> tuple[float, float]:
    """Of one value or more. The percentile is one of the values, so a short call is held to its slowest turn."""
    return statistics.median(values), sorted(values)[math.ceil(len(values) * 95 / 100) - 1]


def _is_from_call(reply: Message) -> bool:
    return "recording" in reply.details or "silent_ms" in reply.details
