"""What the metrics that compare a reply with given texts share."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

from evalcore.metrics.base import CITATION, Measurement, Metric, NotApplicableError, Sample
from evalcore.metrics.json_text import is_same_json
from evalcore.metrics.text import comparable, displayed
from evalcore.net.secrets import safe_excerpt
from evalcore.schema.base import as_list
from evalcore.schema.text import as_text, is_blank


def filled(metric: Metric, texts: list[str], sample: Sample) -> list[str]:
    """A setting's texts with the row's values in them. A list that is cited by itself gives a text for each item."""
    if not metric.cited:
        return texts
    values, found = sample.case.flat(), []
    for text in texts:
        if alone := CITATION.fullmatch(text):
            if not (items := _visible(as_list(values[alone[1]]))):
                raise NotApplicableError(f"this row has no `{alone[1]}`")
            found += items
        else:
            found.append(CITATION.sub(lambda slot: as_text(values[slot[1]]), text))
    return found


def _visible(values: list[Any]) -> list[str]:
    return [text.strip() for text in map(as_text, values) if not is_blank(text)]


class Matching(Metric):
    """Passes if the reply matches one of some texts, which are the row's accepted answers by default."""

    case_sensitive: bool = True
    """Whether capital letters matter."""

    matches: ClassVar[Callable[[str, str], bool]]
    """Whether the reply matches one text."""

    def cuts_a_word(self, reply: str, answer: str) -> bool:
        """Whether a match is only part of a word or number of the reply, which is then another answer."""
        return False

    @cached_property
    def _texts(self) -> list[str]:
        """The texts that the plan gives."""
        return [text for setting in self.text_settings for text in getattr(self, setting)]

    def case_needs(self) -> set[str]:
        return set(self.cited) if self._texts else {"expected"}

    def measure(self, sample: Sample) -> Measurement:
        exact, matches = self.case_sensitive, type(self).matches
        reply = comparable(sample.output, case_sensitive=exact).strip()
        texts = filled(self, self._texts, sample) or sample.answers
        for text in texts:
            wanted = comparable(text, case_sensitive=exact) or text
            if matches(reply, wanted) and (reply == wanted or self._texts or not self.cuts_a_word(reply, wanted)):
                return Measurement(1)
            if self.is_negated and matches(comparable(displayed(sample.output), case_sensitive=exact).strip(), wanted):
                return Measurement(1)
            if is_same_json(sample.output, text, case_sensitive=exact):
                return Measurement(1, "the same JSON")
        return Measurement(0, "expected " + " or ".join(f"`{safe_excerpt(text, 80)}`" for text in texts[:3]))
