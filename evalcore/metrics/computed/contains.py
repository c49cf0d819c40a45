from evalcore.metrics.base import Measurement, Metric, Sample
from evalcore.schema.case import TextList


class Contains(Metric):
    """The reply holds all, any or none of some texts. With none given, it must hold an accepted answer."""

    all: TextList = []
    any: TextList = []
    none: TextList = []
    case_sensitive: bool = False

    def case_needs(self) -> set[str]:
        return set() if self.all or self.any or self.none else {"expected"}

    def measure(self, sample: Sample) -> Measurement:
        fold = str if self.case_sensitive else str.casefold
        reply, options = fold(sample.output), sample.case.answers if self.case_needs() else self.any
        faults = [f"lacks `{text}`" for text in self.all if fold(text) not in reply]
        faults += [f"holds `{text}`" for text in self.none if fold(text) in reply]
        if options and not any(fold(text) in reply for text in options):
            faults.append("lacks " + " or ".join(f"`{text}`" for text in options))
        return Measurement(not faults, "; ".join(faults))
