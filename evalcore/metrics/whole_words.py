"""Finds a wanted text without cutting a word or a number: "know" does not hold "no", nor "130 days" "30 days"."""

import re
import unicodedata
from itertools import takewhile

from evalcore.metrics.text import ascii_digits

_AROUND = 20
_UNSPACED = r"[\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_SEMITIC = r"[\u0590-\u08ff]"
# Arabic and Hebrew join "and", "the" and some prepositions to the next word. A short word takes only "and".
_PREFIX, _PREFIX_OF_SHORT = "[وف]?(?:[بك]?ال|لل|[بكل])?|ו?ש?[בכלמ]?ה?", "[وו]"
# Plurals and tenses, as in "days", "boxes" and "shipped", and Russian's cases. They follow the rules of spelling, so
# "times" is no form of "Tim", nor "feed" of "fee", nor "rated" of "rat".
_ENDING = (
    r"(?i)(?<!s)s|(?:(?<=[sxzo])|(?<=[cs]h))es|(?<=e)(?<!\b.ee)d"
    r"|(?:(?<=([^aeiou]))\1|(?<!\b[^aeiou][aeiou][^aeiouwxy])(?<!\b[^aeiou]{2}[aeiou][^aeiouwxy])(?<!\b.ee))(?:ed|ing)"
    r"|(?<=[б-щ])(?:[аеиуыя]|[ое]м|ов|ами?|ах)"
)
# How the copula and Hindi's plurals start, which even the shortest words take, and how other Korean endings do.
_ENDING_OF_SHORT = "입니|습니|이에요|예요|ों|ें"
_KOREAN_ENDING = "[은는이가을를의에와과도만으로랑부까께처입인였예요라님들간째쯤씩하한할합해했되된될됩돼됐드었았겠습]"
_SHORTEST_INFLECTED = 3
_SHORTEST_WITH_ANY_ENDING = 4
_SHORTEST_STEM = 5
_NO_STEMS = ("seven", "eight")
_LONG_NUMBER = r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{2,3}){0,12},\d{3}(?!,?\d)"


def holds_whole(text: str, wanted: str, *, may_be_a_stem: bool = False) -> bool:
    """Whether a text holds another. With `may_be_a_stem`, a long last word may go on, as "apolog" does in "apology"."""
    start = -1
    while (start := text.find(wanted, start + 1)) >= 0:
        end = start + len(wanted)
        if not (cuts_start(text, start, wanted) or cuts_end(text, end, wanted, may_be_a_stem=may_be_a_stem)):
            return True
    return False


def ungrouped(text: str) -> str:
    """Text without commas in its thousands, and without the optional space between a number and a Chinese character."""
    if "," in text and re.search(r",\d", text):
        text = re.sub(_LONG_NUMBER, lambda number: number[0].replace(",", ""), text)
    return text if text.isascii() else re.sub(rf"(?<=\d) (?={_UNSPACED})|(?<={_UNSPACED}) (?=\d)", "", text)


def cuts_start(text: str, start: int, wanted: str) -> bool:
    """Whether the wanted text, found at `start`, begins inside a word or a number."""
    if not start or (text[start - 1] == " " and not text[start - 2 : start - 1].isdecimal()):
        return False
    before, first = text[max(0, start - _AROUND) : start], wanted[0]
    if first.isdecimal():
        return _begins_in_a_number(ascii_digits(before + wanted[:_AROUND]), len(before))
    # In JSON, a line break is written with a letter.
    if not (first.isalpha() and _is_in_words(before[-1])) or before.endswith(("\\n", "\\t")):
        return False
    if (seam := before[-1] + first).isascii() or seam.isnumeric():
        return True
    if re.fullmatch(_SEMITIC * 2, seam):
        prefix = _PREFIX if len(_first_word(wanted)) >= _SHORTEST_INFLECTED else _PREFIX_OF_SHORT
        return not re.fullmatch(prefix, _unpointed(_first_word(before[::-1])[::-1]))
    return not re.search(f"{_UNSPACED}|{_SEMITIC}", seam)


def cuts_end(text: str, end: int, wanted: str, *, may_be_a_stem: bool = False) -> bool:
    """Whether the wanted text, found before `end`, stops inside a word or a number."""
    if end == len(text) or (text[end] == " " and not text[end + 1 : end + 2].isdecimal()):
        return False
    after = text[end : end + _AROUND]
    if wanted[-1].isdecimal():
        return _ends_in_a_number(ascii_digits(wanted + after), len(wanted))
    if not _has_case(wanted[-1]):
        return _is_in_words(wanted[-1]) and _goes_on_without_case(wanted, _first_word(after))
    if not _has_case(after[0]):
        return after.startswith(("'t", "'T"))
    word, rest = _letters(wanted[::-1]), _letters(after)
    if may_be_a_stem and word >= _SHORTEST_STEM and wanted[-word:] not in _NO_STEMS:
        return after.startswith("less")
    return word < _SHORTEST_INFLECTED or not re.compile(_ENDING).fullmatch(text, end, end + rest)


def _begins_in_a_number(text: str, start: int) -> bool:
    before = text[:start]
    # Zeros in front change no value, unless they follow other digits, as in "1,030" and "2.05".
    if re.search(r"[1-9]0*\Z|\d,0+\Z|(?<![\d.])\d+\.0*\Z|(?<![\w.])\.0*\Z|(?<![^\s(=:*\u2e80-\u9fff])-\Z", before):
        return True
    in_thousands = re.search(r"(?:\d,|(?<![\d.,:])\d{1,3}[ '])(0*)\Z", before)
    return bool(in_thousands and re.match(r"\d{3}(?!\d)", text[in_thousands.start(1) :]))


def _ends_in_a_number(text: str, end: int) -> bool:
    wanted, after = text[:end], text[end:]
    # After a decimal point, further zeros change no value, and a further point makes it a version.
    if re.search(r"\d\.\d+\Z", wanted):
        return bool(re.match(r"0*[1-9]", after))
    if re.match(r"[ ']\d{3}(?!\d)", after):
        return bool(re.search(r"(?<![\d,:])\d{1,3}\Z", wanted))
    return bool(re.match(r"\d|,\d{3}(?!\d)|\.0*[1-9]\d*+(?!\.\d)", after))


def _goes_on_without_case(wanted: str, rest: str) -> bool:
    """Scripts without capitals join all manner of endings to a word, but a short word also starts many others."""
    if not (rest := _unpointed(rest)) or _has_case(rest[0]):
        return False
    if re.search(_UNSPACED, seam := wanted[-1] + rest[0]):
        return seam.isnumeric()
    word = _unpointed(_first_word(wanted[::-1]))
    if len(word) >= _SHORTEST_WITH_ANY_ENDING or re.match(_ENDING_OF_SHORT, rest):
        return False
    # A Korean letter is a syllable, and one alone is a word with endings only as the unit of a number.
    takes_endings = len(word) > 1 or wanted[-2:-1].isdecimal()
    return not (takes_endings and re.match(_KOREAN_ENDING, rest))


def _is_in_words(character: str) -> bool:
    return character.isalpha() or unicodedata.category(character) in ("Mn", "Mc")


def _first_word(text: str) -> str:
    return "".join(takewhile(_is_in_words, text))


def _unpointed(word: str) -> str:
    """A word without the vowel marks that Arabic and Hebrew may leave out."""
    return "".join(letter for letter in word if letter.isalpha() or not re.match(_SEMITIC, letter))


def _has_case(character: str) -> bool:
    return character.islower() or character.isupper()


def _letters(text: str) -> int:
    """How long the word is that a text starts with."""
    return next((place for place, character in enumerate(text) if not _has_case(character)), len(text))
