from pydantic import Field

from evalcore.metrics.base import Measurement, Metric, Sample


class Latency(Metric):
    """Every reply came in time. Waiting for a slot or a retry does not count."""

    max_ms: float = Field(gt=0)

    def target_needs(self) -> set[str]:
        return {"latency"}

    def measure(self, sample: Sample) -> Measurement:
        slowest = max(reply.latency_ms for reply in sample.transcript.replies if reply.latency_ms is not None)
        return Measurement(slowest <= self.max_ms, f"{slowest:.0f} ms, against a limit of {self.max_ms:g} ms")
