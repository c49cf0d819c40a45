import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any

from pydantic import Field, model_validator

from evalcore.metrics.base import Measurement, Metric, Sample, Texts
from evalcore.metrics.json_text import is_same_json
from evalcore.metrics.matching import filled
from evalcore.metrics.text import ascii_digits, comparable, displayed
from evalcore.metrics.whole_words import holds_whole, ungrouped
from evalcore.net.secrets import scrub


class Contains(Metric):
    """The reply holds all, any or none of some texts. With none given, it must hold an accepted answer."""

    all: Texts = []
    """Each of these must be there."""
    any: Texts = []
    """One of these must be there."""
    none: Texts = []
    """None of these may be there, in any turn."""
    case_sensitive: bool = False
    """Whether capital letters matter."""
    whole_words: bool = Field(True, exclude_if=bool)
    """A wanted text does not count inside another word or number. A forbidden one always does."""

    text_settings = ("all", "any", "none")

    @model_validator(mode="before")
    @classmethod
    def _read_keywords_with_mode(cls, data: Any) -> Any:
        if key := next((key for key in ("value", "values", "keywords", "text") if key in data), None):
            data = dict(data)
            if (mode := data.pop("mode", "all")) not in cls.text_settings or mode in data or not data[key]:
                raise ValueError("list the texts under `all`, `any` or `none`")
            data[mode] = data.pop(key)
        return data

    def case_needs(self) -> set[str]:
        return set(self.cited) if self.all or self.any or self.none else {"expected"}

    @cached_property
    def _names_a_credential(self) -> bool:
        return any(marked != getattr(self, name) for name, marked in self.without_credentials.items())

    def checks_the_answer(self) -> bool:
        return bool(self.all or self.any or not self.none)

    def measure(self, sample: Sample) -> Measurement:
        holds = (
            self._finder_of_forbidden(sample.output)
            if self.is_negated
            else self._finder(sample.output, self.whole_words)
        )
        forbidden = filled(self, self.none, sample)
        options = filled(self, self.any, sample) if self.all or self.any or self.none else sample.answers
        needed = filled(self, self.all, sample)
        faults = [f"lacks `{text}`{_as_a_whole(sample.output, [text])}" for text in needed if not holds(text)]
        faults += [f"holds `{text}`" for text in self._forbidden_in(sample.output, forbidden)] if forbidden else []
        if options and not any(map(holds, options)):
            faults.append("lacks " + " or ".join(f"`{text}`" for text in options) + _as_a_whole(sample.output, options))
        for turn, reply in sample.earlier_replies if forbidden else ():
            if held := next(self._forbidden_in(reply, forbidden), None):
                return Measurement(0, "; ".join([f"turn {turn} holds `{held}`", *faults]), {"turns": [{"turn": turn}]})
        for turn, thought in sample.exposed_reasoning if forbidden else ():
            if held := next(self._forbidden_in(thought, forbidden), None):
                reason = "; ".join([*faults, f"the reasoning that the agent sent holds `{held}`"])
                return Measurement(0, reason, {"turns": [{"turn": turn}]})
        if self.is_negated and not faults and not self._holds_whole(sample.output, needed, options):
            return Measurement(1, details={"caveat": "a forbidden text also counts inside a word or number"})
        return Measurement(not faults, "; ".join(faults))

    def _holds_whole(self, said: str, needed: list[str], options: list[str]) -> bool:
        holds = self._finder(displayed(said), self.whole_words)
        return all(map(holds, needed)) and (not options or any(map(holds, options)))

    def _forbidden_in(self, said: str, forbidden: list[str]) -> Iterator[str]:
        return filter(self._finder_of_forbidden(said), forbidden)

    def _finder_of_forbidden(self, said: str) -> Callable[[str], bool]:
        """These are found inside a word or number too, since they may be part of a secret, and behind escapes."""
        holds = self._finder(said)
        if (shown := displayed(said)) == said:
            return holds
        shows = self._finder(shown)
        return lambda text: holds(text) or shows(text)

    def _finder(self, said: str, whole: bool = False) -> Callable[[str], bool]:
        exact = self.case_sensitive
        reply = comparable(said, case_sensitive=exact)

        def holds(text: str) -> bool:
            if not (wanted := comparable(text, case_sensitive=exact)):
                return text in said
            # A keyword may be a stem, but neither a name nor an accepted answer is: "Nigeria" is not "Niger".
            is_stem = bool(self.all or self.any) and text.islower()
            if wanted in reply and (not whole or holds_whole(reply, wanted, may_be_a_stem=is_stem)):
                return True
            # Neither a line break nor Markdown's emphasis keeps a reader from seeing a phrase.
            plain = " ".join(reply.replace("*", "").split()) if " " in wanted else ""
            if wanted in plain and (not whole or holds_whole(plain, wanted, may_be_a_stem=is_stem)):
                return True
            if self.whole_words and (form := _with_plain_numbers(wanted)):
                respelt = ungrouped(ascii_digits(reply))
                if form in respelt and (not whole or holds_whole(respelt, form, may_be_a_stem=is_stem)):
                    return True
            # A credential is there in any spelling, and as the marker that a stored reply has in its place.
            if self._names_a_credential and (marked := scrub(text)) != text:
                return marked in scrub(said)
            return is_same_json(said, text, case_sensitive=exact, anywhere=True)

        return holds


@lru_cache(maxsize=1024)
def _with_plain_numbers(wanted: str) -> str | None:
    """A text whose numbers a reply may write in another way, or None if it has no number."""
    return ungrouped(ascii_digits(wanted)) if re.search(r"\d", wanted) else None


def _as_a_whole(said: str, missing: list[str]) -> str:
    return ", except inside a word or number" if any(text in said for text in missing) else ""
