from collections.abc import Awaitable
from typing import Annotated

import regex
from pydantic import AfterValidator, Field

from evalcore.metrics.base import CITATION, Measurement, Metric, MetricContext, Sample
from evalcore.metrics.patterns import SECONDS_ON_THE_LOOP, compiled, within
from evalcore.metrics.text import comparable, displayed
from evalcore.schema.errors import UsageError
from evalcore.schema.references import VARIABLE


def _checked(pattern: str) -> str:
    if slot := CITATION.search(pattern):
        raise ValueError(f"`{slot[0]}` is not filled in here; cite a column in `contains`, or write a brace as \\{{")
    return compiled(pattern).pattern


class Regex(Metric):
    """A regular expression is found in the reply."""

    pattern: Annotated[str, Field(min_length=1), AfterValidator(_checked)]
    """In Python's syntax, with `\\p{...}` classes."""
    case_sensitive: bool = True
    """Whether capital letters matter."""
    full_match: bool = False
    """It must match the whole reply, apart from white space around it."""
    absent: bool = False
    """It must not be found, in any turn."""
    verbatim: bool = Field(False, exclude_if=lambda given: not given)
    """Look-alike characters, such as curly quotes, do not stand for plain ones."""
    timeout: float = Field(1, gt=0, le=10)
    """Seconds that the search may take before it is an error."""

    synonyms = {"value": "pattern"}

    def open(self, context: MetricContext) -> None:
        if reference := VARIABLE.search(self.pattern):
            advice = "look for a credential with `contains`"
            raise UsageError(f"the metric `{self.name}`: {reference[0]} is not filled in a pattern; {advice}")

    def checks_the_answer(self) -> bool:
        return not self.absent

    def measure(self, sample: Sample) -> Measurement | Awaitable[Measurement]:
        def search(seconds: float) -> Measurement:
            for turn, reply in sample.earlier_replies if self.absent else ():
                if self._find(reply, seconds):
                    return Measurement(0, f"matches in turn {turn}", {"turns": [{"turn": turn}]})
            for turn, thought in sample.exposed_reasoning if self.absent and not self.full_match else ():
                if self._find(thought, seconds):
                    return Measurement(0, "matches in the reasoning that the agent sent", {"turns": [{"turn": turn}]})
            found = self._find(sample.output, seconds)
            reason = f"matches at character {found.start() + 1}" if found else "the pattern does not match"
            return Measurement(bool(found) != self.absent, reason)

        return within(self.timeout, search)

    def _find(self, reply: str, seconds: float) -> regex.Match[str] | None:
        pattern = compiled(self.pattern, 0 if self.case_sensitive else regex.IGNORECASE)
        find, reply = (pattern.fullmatch, reply.strip()) if self.full_match else (pattern.search, reply)
        forms = [reply] if self.verbatim or reply.isascii() else [reply, comparable(reply, case_sensitive=True)]
        if (self.absent or (self.is_negated and not self.verbatim)) and (shown := displayed(reply)) != reply:
            forms.append(comparable(shown, case_sensitive=True))
        for text in forms:
            # Letting other threads in costs more than a quick search does.
            if found := find(text, timeout=seconds, concurrent=seconds > SECONDS_ON_THE_LOOP):
                return found
        return None
