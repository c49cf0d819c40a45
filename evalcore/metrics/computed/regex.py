from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from evalcore.metrics.base import Measurement, Metric, Sample
from evalcore.metrics.patterns import compiled, within


class Regex(Metric):
    """A regular expression is found in the reply."""

    pattern: Annotated[str, Field(min_length=1), AfterValidator(lambda text: compiled(text).pattern)]
    """In Python's syntax, with `\\p{...}` classes. Start with `(?i)` to ignore case."""
    full_match: bool = False
    """It must match the whole reply, apart from white space around it."""
    absent: bool = False
    """It must not be found."""
    timeout: float = Field(1, gt=0, le=10)
    """Seconds that the search may take before it is an error."""

    synonyms = {"value": "pattern"}

    @cached_property
    def _search(self) -> Callable[..., Any]:
        pattern = compiled(self.pattern)
        return pattern.fullmatch if self.full_match else pattern.search

    def measure(self, sample: Sample) -> Measurement | Awaitable[Measurement]:
        def search(seconds: float) -> Measurement:
            reply = sample.output.strip() if self.full_match else sample.output
            found = self._search(reply, timeout=seconds)
            reason = f"matches at character {found.start() + 1}" if found else "the pattern does not match"
            return Measurement(bool(found) != self.absent, reason)

        return within(self.timeout, search)
