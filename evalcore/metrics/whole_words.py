"""Finds a wanted text without cutting a word or a number: "know" does not hold "no", nor "130 days" "30 days"."""

import re
import unicodedata

_AROUND = 20
# These scripts have no spaces between words, or join small words to the front of the next, as Arabic and Hebrew do.
_JOINED_IN_FRONT = "[\u0590-\u08ff\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
# Plurals and tenses, as in "days", "boxes" and "shipped", and Russian's cases.
_ENDING = r"(?i)e?s|(?<=e)d|(?:(?<=([^aeiou]))\1)?(?:ed|ing)|(?<=[б-щ])(?:[аеиуыя]|[ое]м|ов|ами?|ах)"
_SHORTEST_INFLECTED = 3
_SHORTEST_STEM = 5
_NO_STEMS = ("seven", "eight")


def holds_whole(text: str, wanted: str, *, may_be_a_stem: bool = False) -> bool:
    """Whether a text holds another. With `may_be_a_stem`, a long last word may go on, as "apolog" does in "apology"."""
    start = -1
    while (start := text.find(wanted, start + 1)) >= 0:
        end = start + len(wanted)
        if not (cuts_start(text, start, wanted) or cuts_end(text, end, wanted, may_be_a_stem=may_be_a_stem)):
            return True
    return False


def cuts_start(text: str, start: int, wanted: str) -> bool:
    """Whether the wanted text, found at `start`, begins inside a word or a number."""
    if not start or text[start - 1] == " ":
        return False
    before, first = text[max(0, start - _AROUND) : start], wanted[0]
    if first.isdecimal():
        in_thousands = re.search(r"\d,\Z", before) and re.match(r"\d{3}(?!\d)", wanted)
        return bool(in_thousands or re.search(r"[1-9]0*\Z|(?<![\d.])\d+\.0*\Z|(?<![^\s(=:*])-\Z", before))
    is_in_a_word = first.isalpha() and (before[-1].isalpha() or unicodedata.category(before[-1]) in ("Mn", "Mc"))
    # In JSON, a line break is written with a letter.
    if not is_in_a_word or before.endswith(("\\n", "\\t")):
        return False
    return (before[-1] + first).isascii() or not re.search(_JOINED_IN_FRONT, before[-1] + first)


def cuts_end(text: str, end: int, wanted: str, *, may_be_a_stem: bool = False) -> bool:
    """Whether the wanted text, found before `end`, stops inside a word or a number."""
    if end == len(text) or text[end] == " ":
        return False
    after = text[end : end + _AROUND]
    if wanted[-1].isdecimal():
        # After a decimal point, further zeros change no value, and a further point makes it a version.
        more = r"0*[1-9]" if re.search(r"\d\.\d+\Z", wanted) else r"\d|,\d{3}(?!\d)|\.0*[1-9]\d*+(?!\.\d)"
        return bool(re.match(more, after))
    # Scripts without capitals, such as Korean and Tamil, join all manner of endings to a word.
    if not _has_case(wanted[-1]):
        return False
    if not _has_case(after[0]):
        return after.startswith(("'t", "'T"))
    word, rest = _letters(wanted[::-1]), _letters(after)
    if may_be_a_stem and word >= _SHORTEST_STEM and wanted[-word:] not in _NO_STEMS:
        return after.startswith("less")
    return word < _SHORTEST_INFLECTED or not re.compile(_ENDING).fullmatch(text, end, end + rest)


def _has_case(character: str) -> bool:
    return character.islower() or character.isupper()


def _letters(text: str) -> int:
    """How long the word is that a text starts with."""
    return next((place for place, character in enumerate(text) if not _has_case(character)), len(text))
