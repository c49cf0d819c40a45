"""What stands beside a number and changes its meaning: a minus, a bound, a currency or a percent sign."""

import re
from typing import NamedTuple

from evalcore.metrics.text import comparable

_UNIT_SIGNS = r"$%‰¢-¥؋৳฿៛\u20a0-\u20c0"
_UNIT = f"[{_UNIT_SIGNS}]"
# The bracket of a tag or an arrow is no bound.
_AMOUNT = (
    # Saying how a match can start lets the search pass over words several times faster.
    rf"(?=[-<>=!≤≥≠\d{_UNIT_SIGNS}])(?:"
    r"</?[A-Za-z][^<>]*>|[-=]>|(?:(?P<bound>[<>]=?|[≤≥≠]|!=) ?)?"
    rf"(?P<minus>(?<![\w)%])-)?(?:(?P<unit>{_UNIT}) ?(?P<inner_minus>-)?)?"
    rf"(?P<digits>\d+(?:[.,]\d+)*)(?: ?(?P<last_unit>{_UNIT})(?!\d))?)"
)
_BOUNDS = {"<=": "≤", ">=": "≥", "!=": "≠"}
_IN_NO_ANSWER = "\u01c2"


class Marks(NamedTuple):
    """The signs of one number."""

    bound: str
    is_negative: bool
    unit: str

    def contradict(self, other: Marks) -> bool:
        """A unit may be left out, as in "5" for "$5". A minus or a bound may not."""
        return self[:2] != other[:2] or bool(self.unit and other.unit and self.unit != other.unit)


def marks_in(text: str) -> list[Marks]:
    """The signs of those numbers in a text that have any."""
    return [marks for _, marks in _amounts(comparable(text, case_sensitive=True)) if any(marks)]


def without_contradictions(reply: str, answer: str) -> str:
    """The reply, in which a number that has the answer's digits and other signs is made unlike any of the answer's.

    Metrics that ignore punctuation would otherwise take "$5" for "€5", and "<5" for ">5".
    """
    both = reply + answer
    if both.isascii() and not ("-" in both or "$" in both or "<" in both or ">" in both or "=" in both):
        return reply
    wanted: dict[str, set[Marks]] = {}
    for found, marks in _amounts(comparable(answer, case_sensitive=True)):
        wanted.setdefault(found["digits"], set()).add(marks)
    if not wanted:
        return reply
    plain = comparable(reply, case_sensitive=True)
    wrong = [
        found.span("digits")
        for found, marks in _amounts(plain)
        if found["digits"] in wanted and all(map(marks.contradict, wanted[found["digits"]]))
    ]
    characters = list(plain) if wrong else []
    for start, end in wrong:
        characters[start:end] = _IN_NO_ANSWER * (end - start)
    return "".join(characters) or reply


def _amounts(text: str) -> list[tuple[re.Match[str], Marks]]:
    return [(found, _marks(found)) for found in re.finditer(_AMOUNT, text) if found["digits"]]


def _marks(found: re.Match[str]) -> Marks:
    bound, unit = found["bound"] or "", found["unit"] or found["last_unit"] or ""
    return Marks(_BOUNDS.get(bound, bound), bool(found["minus"] or found["inner_minus"]), unit)
