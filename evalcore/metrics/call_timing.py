"""What the voice metrics and `evalcore voice stats` read from a call's replies."""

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
    """The 50th and 95th percentiles of one value or more."""
    p95 = statistics.quantiles(values, n=20, method="inclusive")[-1] if len(values) > 1 else values[0]
    return statistics.median(values), p95


def _is_from_call(reply: Message) -> bool:
    return "recording" in reply.details or "silent_ms" in reply.details
