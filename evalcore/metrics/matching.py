"""What the metrics that compare a reply with given texts share."""

from abc import abstractmethod

from evalcore.metrics.base import Measurement, Metric, Sample
from evalcore.metrics.text import comparable
from evalcore.net.secrets import safe_excerpt


class Matching(Metric):
    """Passes if the reply matches one of some texts, which are the row's accepted answers by default."""

    case_sensitive: bool = True
    """Whether capital letters matter."""

    @abstractmethod
    def matches(self, reply: str, text: str) -> bool:
        """Whether the reply matches one text."""

    def texts(self) -> list[str]:
        """The texts that the plan gives."""
        return []

    def case_needs(self) -> set[str]:
        return set() if self.texts() else {"expected"}

    def measure(self, sample: Sample) -> Measurement:
        reply = comparable(sample.output.strip(), case_sensitive=self.case_sensitive)
        texts = self.texts() or sample.answers
        if any(self.matches(reply, comparable(text, case_sensitive=self.case_sensitive)) for text in texts):
            return Measurement(1)
        return Measurement(0, "expected " + " or ".join(f"`{safe_excerpt(text, 80)}`" for text in texts[:3]))
