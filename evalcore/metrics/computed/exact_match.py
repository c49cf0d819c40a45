from evalcore.metrics.base import Measurement, Metric, Sample
from evalcore.schema.text import excerpt


class ExactMatch(Metric):
    """The reply equals an accepted answer, apart from white space around it."""

    case_sensitive: bool = True

    def case_needs(self) -> set[str]:
        return {"expected"}

    def measure(self, sample: Sample) -> Measurement:
        fold = str if self.case_sensitive else str.casefold
        if fold(sample.output.strip()) in (fold(answer.strip()) for answer in sample.case.answers):
            return Measurement(1)
        return Measurement(0, f"expected `{excerpt(sample.case.answers[0], 80)}`")
