"""Words and sentences in any script."""

import functools
import html
import math
import re
import unicodedata
from itertools import batched
from typing import TYPE_CHECKING

from evalcore.schema.text import BLANKS, UNSEEN_MARK

if TYPE_CHECKING:
    import regex

_ASCII_WORD = re.compile(r"[a-z][a-z0-9]*(?:'[a-z]+)?|(?:(?<!\w)-)?\d+(?:(?:[.,]\d+)+|[a-z0-9]*(?:'[a-z]+)?)")
_UNSPACED = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# The standard library's \w leaves out vowel signs, and so cuts Indic words apart.
_WORD = (
    r"(?:(?<!\w)-)?\d+(?:[.,]\d+)+|(?<!\w)-\d[\da-z]*"
    rf"|[[\p{{L}}\p{{Nl}}]&&{_UNSPACED}]\p{{M}}*"
    rf"|[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]+(?:'\p{{Latin}}+)?|\d+|\p{{So}}"
)
# As in C++, C# and the grade or blood group A-.
_SIGNED_NAME = r"[a-z][a-z]?(?:\+\+|[+#-](?![a-z0-9-]))"
_ASCII_TERM = re.compile(f"{_SIGNED_NAME}|{_ASCII_WORD.pattern}")
# The full stop of a list's number, an initial or a title ends nothing.
_SENTENCE_END = re.compile(
    r"(?:(?<=[.!?…؟۔])|(?<=[.!?][\"”)]))(?<!^\d\.)(?<!^\d\d\.)(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|Rs|vs)\.)(?<!\bMrs\.)"
    r"\s++(?![a-z])|(?<=[।॥。！？])\s*|\n\s*",
    re.MULTILINE,
)
_ARABIC_MARKS = {"٫": ".", "٬": ",", "،": ","}
_JOINERS = str.maketrans({"\u200b": " ", "\u200c": "", "\u200d": "", "\u00ad": "", "\u2019": "'"})


class _PlainCharacters(dict[int, str]):
    """For `str.translate`: the plain character that another one looks like."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.decomposition(character).partition(" ")[0]
        if unicodedata.category(character) == "Cf" or UNSEEN_MARK.match(character):
            character = ""
        elif kind not in ("<super>", "<sub>", "<fraction>"):
            # Those three change the meaning: ten squared is not 102.
            character = unicodedata.normalize("NFKC", character)
        self[code] = character
        return character


_LOOK_ALIKES = {"-": "‐‑‒–−", "'": "‘’‚ʼ", '"': "“”„", " ": BLANKS}
_PLAIN = _PlainCharacters({ord(mark): plain for plain, marks in _LOOK_ALIKES.items() for mark in marks})
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w{1,32};")
# A tag with attributes stays, since a leak may be among them.
_INLINE_TAG = re.compile(r"</?(?:b|code|em|i|mark|strong|u)>", re.IGNORECASE)
_LATIN_TWINS = str.maketrans("АВЕКМНОРСТХаеорсухіѕјΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", "ABEKMHOPCTXaeopcyxisjABEZHIKMNOPTYXo")
_GREEK_OR_CYRILLIC = re.compile(r"[\u0370-\u04ff]")
_MIXED_WORD = re.compile(rf"(?<!\w)(?=\w*[A-Za-z])(?=\w*{_GREEK_OR_CYRILLIC.pattern})\w+")


def comparable(text: str, *, case_sensitive: bool) -> str:
    """Text in which what looks the same is the same: spaces, hyphens, quotes, accents and letters of any width."""
    if not text.isascii():
        if _GREEK_OR_CYRILLIC.search(text := text.translate(_PLAIN)):
            text = _MIXED_WORD.sub(lambda word: word[0].translate(_LATIN_TWINS), text)
        text = unicodedata.normalize("NFC", text if case_sensitive else _caseless(text))
    elif not case_sensitive:
        text = text.lower()
    return text.replace("\r\n", "\n")


def displayed(text: str) -> str:
    """Text as a chat window shows it, with HTML's emphasis and entities and Markdown's backslashes resolved."""
    if "<" in text:
        text = _INLINE_TAG.sub("", text)
    if "&" not in text and "\\" not in text:
        return text
    return _ESCAPE.sub(lambda escape: escape[1] or html.unescape(escape[0]), text)


def tokens(text: str) -> list[str]:
    """Words and numbers in lower case, with their vowel signs. In a script without spaces, each character is one."""
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else _compiled(_WORD).findall(_folded(text))


def terms(text: str) -> list[str]:
    """`tokens` for comparing answers, where a sign that is part of a name is no mere punctuation."""
    if not text.isascii():
        return _compiled(f"{_SIGNED_NAME}|{_WORD}").findall(_folded(text).replace("−", "-"))
    return (_ASCII_TERM if "+" in text or "#" in text or "-" in text else _ASCII_WORD).findall(text.lower())


def normalized(text: str) -> str:
    """Text without differences of case, punctuation and spacing."""
    return " ".join(tokens(text))


def word_count(text: str) -> int:
    """How many words there are between spaces. In a script without spaces, each character is one."""
    unspaced = _compiled(_UNSPACED).search
    return sum(len(tokens(piece)) if unspaced(piece) else bool(tokens(piece)) for piece in text.split())


def sentences(text: str, most: float = math.inf) -> list[str]:
    """The whole text in sentences. If there are too many, neighbours are joined."""
    found = [part for part in map(str.strip, _SENTENCE_END.split(text)) if part]
    size = math.ceil(len(found) / most) or 1
    return list(map(" ".join, batched(found, size)))


def ascii_digits(text: str) -> str:
    """Text with the digits of every script written as 0 to 9, and Arabic's marks between them as "." and ","."""
    if text.isascii():
        return text
    return re.sub(r"[^\D0-9]|(?<=\d)[٫٬،](?=\d)", lambda one: _ARABIC_MARKS.get(one[0]) or str(int(one[0])), text)


def _caseless(text: str) -> str:
    # Folding leaves the dot of Turkish İ behind, on a letter that has one.
    return text.casefold().replace("i\u0307", "i")


def _folded(text: str) -> str:
    return _caseless(unicodedata.normalize("NFKC", text)).translate(_JOINERS)


@functools.cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    import regex

    return regex.compile(pattern, regex.V1)
