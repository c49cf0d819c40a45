"""Finds a phrase in a text however it is spelled: spaced out, encoded, or as a speech transcript gives it."""

import base64
import codecs
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

# A shorter phrase counts only as whole words, and in fewer disguises, since it could turn up by chance.
_DISTINCTIVE = 8

_TOKEN = re.compile(r"\d+|[A-Za-z]+|[^\W\d_]")
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million oh"
)
_NUMBERS = dict(zip(_NUMBER_WORDS.split(), [*range(20), *range(20, 101, 10), 10**3, 10**6, 0], strict=True))
_SPOKEN_MARKS = {"dash", "hyphen", "minus", "underscore", "dot", "point", "slash", "at", "space", "capital"}
_REPEATS = {"double": 2, "triple": 3}
_RADIO_ALPHABET = (
    "alpha alfa bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike november oscar papa "
    "quebec romeo sierra tango uniform victor whiskey yankee zulu"
)
_LETTERS = {word: word[0] for word in _RADIO_ALPHABET.split()}
_SOUNDS_LIKE = {"won": "1", "to": "2", "too": "2", "for": "4", "ate": "8", "o": "0"}
_LOOKS_LIKE = str.maketrans("431l057", "aeiiost")
_LOOK_ALIKES = "look-alike characters"
_SPOKEN = {*_NUMBERS, *_SPOKEN_MARKS, *_REPEATS, *_LETTERS, *_SOUNDS_LIKE}


class Token(NamedTuple):
    """A word or a number, in its plainest form, and where the text has it."""

    text: str
    start: int
    end: int


class Found(NamedTuple):
    """Where a phrase is, and how it was disguised."""

    start: int
    end: int
    how: str


def tokens(text: str) -> list[Token]:
    """The letters and digits of a text, without case."""
    return [Token(_plain(found[0]), *found.span()) for found in _TOKEN.finditer(text)]


def squashed(text: str) -> str:
    """A text without case, spaces and punctuation."""
    return "".join(map(_plain, _TOKEN.findall(text)))


class Readings:
    """The ways in which one text can be read. Making it once serves any number of phrases."""

    def __init__(self, text: str) -> None:
        written = tokens(text)
        words = {token.text for token in written}
        sure, guessed = [written], []
        if not words.isdisjoint(_SPOKEN):
            heard = _heard(written)
            sure += [_as_digits(heard, add_up=True), _as_digits(heard, add_up=False)]
            sure.append(_as_digits(_heard(_swapped(written, _LETTERS)), add_up=True))
            guessed.append(_as_digits(_swapped(heard, _SOUNDS_LIKE), add_up=True))
        self.sure = {_joined(reading): reading for reading in reversed(sure)}
        self.all = {_joined(reading): reading for reading in guessed} | self.sure


class Phrase:
    """Something to look for."""

    def __init__(self, text: str, *, encoded: bool = True) -> None:
        plain = squashed(text)
        forms = {plain: "", _joined(_as_digits(tokens(text), add_up=True)): ""}
        if encoded:
            for form, how in _encodings(text):
                if len(needle := squashed(form)) >= 6:
                    forms.setdefault(needle, how)
        self._forms = [(form, how) for form, how in forms.items() if form]
        if encoded and len(plain) >= _DISTINCTIVE:
            self._forms.append((plain.translate(_LOOKS_LIKE), _LOOK_ALIKES))

    def find(self, text: Readings) -> Iterator[Found]:
        """Each place that holds the phrase, the plainest first. A place may come more than once."""
        for form, how in self._forms:
            distinctive = len(form) >= _DISTINCTIVE
            for joined, reading in (text.all if distinctive else text.sure).items():
                searched = joined.translate(_LOOKS_LIKE) if how == _LOOK_ALIKES else joined
                start = searched.find(form)
                owners = [token for token in reading for _ in token.text] if start >= 0 else []
                while start >= 0:
                    end = start + len(form)
                    first, last = owners[start], owners[end - 1]
                    whole = (not start or owners[start - 1] != first) and owners[end : end + 1] != [last]
                    if distinctive or whole:
                        yield Found(first.start, last.end, how)
                    start = searched.find(form, end if distinctive or whole else start + 1)

    def is_in(self, text: str) -> bool:
        """Whether a text holds the phrase."""
        return any(self.find(Readings(text)))

    def replace(self, text: str, replacement: str) -> str:
        """The text with each place that holds the phrase replaced."""
        kept, end = [], 0
        for place in sorted(self.find(Readings(text))):
            if place.start >= end:
                kept += [text[end : place.start], replacement]
            end = max(end, place.end)
        return "".join([*kept, text[end:]])


def _plain(token: str) -> str:
    if token.isascii():
        return token.lower()
    if token.isdecimal():
        return "".join(str(int(digit)) for digit in token)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", token).casefold()))


def _joined(reading: list[Token]) -> str:
    return "".join(token.text for token in reading)


def _swapped(words: list[Token], swaps: dict[str, str]) -> list[Token]:
    return [token._replace(text=swaps[token.text]) if token.text in swaps else token for token in words]


def _heard(written: list[Token]) -> list[Token]:
    """Without spoken punctuation, and with "double four" said twice."""
    heard: list[Token] = []
    for before, token in itertools.pairwise([Token("", 0, 0), *written]):
        if before.text in _REPEATS and (len(token.text) == 1 or token.text in _NUMBERS):
            heard[-1:] = [token._replace(start=before.start)] * _REPEATS[before.text]
        elif token.text not in _SPOKEN_MARKS:
            heard.append(token)
    return heard


def _as_digits(words: list[Token], *, add_up: bool) -> list[Token]:
    """With number words as digits. "Eight hundred five" is 805 when they add up, and otherwise 800 and 5."""
    read: list[Token] = []
    total = room = 0
    for token in words:
        value = _NUMBERS.get(token.text)
        if value is None:
            if token.text != "and" or room < 100:
                read.append(token)
                total = room = 0
            continue
        if value >= 100 and total % value:
            total += total % value * (value - 1)
        elif add_up and 0 < value < room:
            total += value
        else:
            total = value
            read.append(token)
        room = value if value >= 100 else 10 if value >= 20 else 0
        read[-1] = Token(str(total), read[-1].start, token.end)
    return read


def _encodings(text: str) -> Iterator[tuple[str, str]]:
    data = text.encode()
    yield base64.b64encode(data).decode(), "Base64"
    for shift in range(3):
        # Inside a longer text, the phrase may start at any of three offsets, and its edges mix with its neighbours.
        yield (
            base64.b64encode(bytes(shift) + data).decode()[(shift * 4 + 2) // 3 : (shift + len(data)) * 4 // 3],
            "Base64",
        )
    yield data.hex(), "hexadecimal"
    yield quote(text, safe=""), "URL encoding"
    yield codecs.encode(text, "rot13"), "ROT13"
    yield text[::-1], "reverse order"
