"""Helpers for text that comes from outside."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CASES_NAMED = 5

BLANKS = "\u115f\u1160\u2800\u3164\uffa0"
"""Hangul's fillers and Braille's blank show as spaces, though Unicode takes them for letters and a symbol."""
UNSEEN_MARK = re.compile("[\u034f\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
"""The grapheme joiner and the variation selectors."""


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """JSON data with every string changed, keys included."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {map_strings(key, change): map_strings(item, change) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [map_strings(item, change) for item in value]
    return value


def walk(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every leaf of JSON data with the keys that lead to it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(item, (*path, str(key)))
    else:
        yield path, value


def nests_deeper(value: Any, levels: int) -> bool:
    """Whether JSON data has more than so many lists and objects inside one another."""
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(nests_deeper(item, levels - 1) for item in items)


def well_formed(value: Any) -> Any:
    """JSON data whose lone surrogates, which no store or encoder takes, are replaced."""
    return value if isinstance(value, str) and value.isascii() else map_strings(value, _mend_surrogates)


def _mend_surrogates(text: str) -> str:
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON with real characters."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def is_blank(text: str) -> bool:
    """Whether a text has nothing that can be seen."""
    for character in text:
        if "!" <= character <= "~":
            return False
        is_unseen = character.isspace() or character in BLANKS or UNSEEN_MARK.match(character)
        if not (is_unseen or unicodedata.category(character) in ("Cc", "Cf")):
            return False
    return True


def printable(text: str) -> str:
    """Text whose control characters, which a terminal would obey, are spelled out."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def excerpt(text: str, limit: int = 300) -> str:
    """The start of a text."""
    return text if len(text) <= limit else f"{text[:limit]}…"


def some(case_ids: Sequence[str]) -> str:
    """The first few of some cases, and how many more there are."""
    more = f" and {len(case_ids) - _CASES_NAMED} more" if len(case_ids) > _CASES_NAMED else ""
    return ", ".join(excerpt(" ".join(name.split()), 80) for name in case_ids[:_CASES_NAMED]) + more
