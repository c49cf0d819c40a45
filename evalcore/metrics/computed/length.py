from typing import Literal, Self

from pydantic import Field, model_validator

from evalcore.metrics.base import Measurement, Metric, Sample
from evalcore.metrics.text import sentences, word_count


def _characters(text: str) -> int:
    if text.isascii():
        return len(text)
    import regex

    return len(regex.findall(r"\X", text))


_COUNTS = {"characters": _characters, "chars": _characters, "code_points": len, "words": word_count}


class Length(Metric):
    """The reply's length is in a range."""

    min: int = Field(0, ge=0)
    """The least that passes."""
    max: int | None = Field(None, ge=0)
    """The most that passes."""
    unit: Literal["characters", "chars", "code_points", "words", "sentences"] = "characters"
    """A character is what a reader sees as one, such as a letter with its vowel sign."""

    synonyms = {"min_length": "min", "max_length": "max"}
    slow_on_long_texts = True

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if not self.min if self.max is None else self.min > self.max:
            raise ValueError("give `min`, `max` or both, with `min` no greater than `max`")
        return self

    def wants_silence(self) -> bool:
        return self.max == 0

    def checks_the_answer(self) -> bool:
        return False

    def measure(self, sample: Sample) -> Measurement:
        text = sample.output.strip()
        count = len(sentences(text)) if self.unit == "sentences" else _COUNTS[self.unit](text)
        if count < self.min:
            return Measurement(0, f"{count} {self.unit}, fewer than {self.min}")
        if self.max is not None and count > self.max:
            return Measurement(0, f"{count} {self.unit}, more than {self.max}")
        return Measurement(1, f"{count} {self.unit}")
