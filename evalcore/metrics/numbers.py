"""Reads the numbers in a text, each whole or not at all."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from evalcore.metrics.text import ascii_digits, comparable

_WORDS_FOR_SCALES = {
    12: "dozen dozens",
    10**2: "hundred hundreds",
    10**3: "thousand thousands tausend mil mille ribu",
    10**4: "万",
    10**5: "lakh lakhs lac lacs",
    10**6: "million millions millionen millones milioni milione miljoen milyon juta mn mln mio",
    10**7: "crore crores cr",
    10**8: "亿",
    10**9: "billion billions bn milliard milliards milliarden mrd miliardi miljard milyar miliar",
    10**12: "trillion trillions tn",
    10**15: "quadrillion",
}
_SCALES = {word: scale for scale, words in _WORDS_FOR_SCALES.items() for word in words.split()}
_SCALE = rf"(?:{'|'.join(sorted(_SCALES, key=len, reverse=True))})(?![a-zà-ÿ])"
# These may take an ending. A plain ASCII text is never searched for them.
_TRANSLATIONS = {
    "minus": "负 負 零下 マイナス 氷点下 마이너스 영하 минус мінус माइनस سالب ناقص منفی מינוס ติดลบ",
    "hundred": "百 佰 백 सौ مئة مائة ร้อย trăm",
    "thousand": "千 仟 천 тыс тис हज़ार हजार হাজার ਹਜ਼ਾਰ હજાર ஆயிர వేల ಸಾವಿರ ആയിര "
    "ألف الف آلاف هزار ہزار אלף אלפי พัน nghìn ngàn",
    "万": "萬 만 หมื่น",
    "lakh": "लाख লাখ লক্ষ ਲੱਖ લાખ லட்ச లక్ష ಲಕ್ಷ ലക്ഷ لاکھ แสน",
    "million": "млн миллион мільйон millón milhão milhões मिलियन مليون ملايين میلیون מיליון ล้าน triệu",
    "crore": "करोड़ करोड कोटी কোটি ਕਰੋੜ કરોડ கோடி కోటి కోట్ల ಕೋಟಿ കോടി کروڑ",
    "亿": "億 억",
    "billion": "млрд миллиард мільярд bilhão bilhões अरब बिलियन مليار میلیارد ارب מיליארד tỷ",
    "trillion": "조 трлн триллион تريليون",
}
_INFLECTED = r"[\u0400-\u0dff]"
_IN_ENGLISH = {word: english for english, words in _TRANSLATIONS.items() for word in words.split()}
# Kilograms, kilometres, kilowatts, percentage points, pieces, deals, "four" and "the" only start like one of them.
_LOOK_ALIKES = "千[克米瓦]|百分|조각|सौद|اربع|الف\\w"
_LETTERS = {"k": "thousand", "m": "million", "mm": "million", "b": "billion", "t": "trillion"}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "eighth": 8, "tenth": 10}
_PARTS |= {"hundredth": 100, "thousandth": 1000, "millionth": 10**6}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3}
_SPELT = (
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)(?!-)|and a (?:half|third|quarter)"
    r"|(?:twen|thir|four|for|fif|six|seven|eigh|nine)t(?:y|een)"
)
_SWAP_MARKS = str.maketrans(",.", ".,")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")

_PLAIN = r"(?:(?:\d{1,3}(?:,\d{2,3}){0,12},\d{3}(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
_BRACED = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_REWRITES = [
    (r"[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda raised: "^" + raised[0].translate(_RAISED)),
    (r"[¼-¾⅐-⅞]", lambda part: " " + unicodedata.normalize("NFKD", part[0]).replace("⁄", "/")),
    (r"(?<![\d.,])\d{1,3}(?:(?:[ '_~]|\\[,;! ])\d{3}(?!\d))+", lambda groups: re.sub(r"\D", "", groups[0])),
    (r"\\[dt]?frac ?(\d) ?(\d)", r" \1/\2"),
    (rf"(-?)\\[dt]?frac ?\{{ ?(-?{_PLAIN}) ?\}} ?\{{ ?({_PLAIN}) ?\}}", r" \1\2/\3"),
    (rf"(?<![\d.,])({_PLAIN})(?: / | ?\\over ?)(?=\d)", r"\1/"),
    # Without a currency, "5m" is a length.
    (
        r"(?ai)([$€£₹][\d.,]*\d)(?: (?!t))?(k|mm?|b|t)(?![\w&])",
        lambda short: f"{short[1]} {_LETTERS[short[2].lower()]}",
    ),
    (r"(?<=\d)[kKMB](?![A-Za-z\d])", lambda short: f" {_LETTERS[short[0].lower()]}"),
    (r"(?<=\d) point (?=\d)", "."),
    (r"(?<=\d) (squared|cubed)\b", lambda power: "^2" if power[1] == "squared" else "^3"),
    # Quarters are more often coins or times of the year.
    (rf"(?<=\d)[ -](?!quarter)({'|'.join(_PARTS)})s\b", lambda part: f"/{_PARTS[part[1]]}"),
    (r"\^ ?[{(]([-+]?\d+)[})]", r"^\1"),
    # The power of a unit and the index of a symbol belong to their word.
    (r"(?<=[A-Za-z}])(?:\^-?|_\{?)\d+", ""),
    (r"\b(?:(?:[mck]?m|ft|in|yd|mi)[23]|CO2e?|H2O)\b|(?<=\d)(?:[mck]?m|ft)[23]\b", " "),
    (r"\\\$", "$"),
    (r"(?<=\d)\*\*(?=\d)", "^"),
    # After a number, the word subtracts.
    (r"(?i)(?<![\d)%] )(?<!plus or )\b(?:minus|negative) (?=[*_`]{0,3}[$€£₹]?\.?\d)|\\text\{-\}", "-"),
    (r"(?<!\d\*)(?<!\d\*\*)-[*_`]{1,3}(?=[$€£₹]?\.?\d)", "-"),
]
# What may stand between a number and a word such as "million": emphasis, a hyphen, or LaTeX's spaces and text.
_GAP = r"(?:[*_`$}]{1,3}|\\\))?(?: {1,2}|[~-]|\\[,; ])?(?:\\(?:text\w{0,2}|mathrm|mbox)\{ ?)?[*_]{0,3}"
_CITATION = re.compile(
    r"(?<![:=] )(?<![:=])(?<!\bis )(?<!\\sqrt)\[\^?\d\d?(?:[,-] ?\d\d?)*\](?:\(http[^\s)]*\))?|【[^【】]*†[^【】]*】"
)
_NUMBER = re.compile(
    r"(?P<no_number>(?<![\d.,])(?:\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}|\d\d?:\d\d(?::\d\d)?)(?!\d))"
    rf"|(?P<formula>(?:(?<![\d.])\d[\d.]* ?)?(?:\\[dt]?frac{_BRACED}{_BRACED}|\\sqrt(?:\[\d\])?{_BRACED}|√\(?[\d.]+"
    rf"|\\overline{_BRACED}|\\pi\b|π)(?:/\d+)?|\b0x[\dA-Fa-f]+\b)"
    r"|(?:(?<![\w)])(?P<minus>-)[$€£₹]?)?(?:(?P<whole>\d{1,3}) +(?=\d+/\d))?"
    rf"(?P<digits>{_PLAIN})(?:[eE](?P<e>[-+]?\d{{1,3}})(?!\d))?(?:/(?P<below>(?=[0.]*[1-9]){_PLAIN}))?"
    r"(?: ?(?:[x×*·]|\\times|\\cdot) ?10\^(?P<tens>[-+]?\d{1,3})(?!\d)|\^(?P<power>[-+]?\d{1,3})(?![\d.]\d|\d))?"
    rf"(?P<rest>(?:[.,:/^]\d+)+|\^{_BRACED})?"
    rf"(?ai:[ -]and[ -](?P<count>{'|'.join(_COUNTS)})[ -](?P<part>{'|'.join(_PARTS)})s?\b)?"
    rf"(?ai:(?P<scales>(?:{_GAP}{_SCALE}){{1,3}})(?P<spelt>(?: and)? (?:{_SPELT})\b)?)?"
)


class Number(NamedTuple):
    """A number as it is written, and its value."""

    text: str
    value: Decimal | None
    """None for what has digits and no single plain value, such as `3,5` or a square root."""


def numbers_in(text: str, *, decimal_comma: bool = False) -> list[Number]:
    """The numbers of a text, which may be in LaTeX. Dates, times of day and citations such as [1] are left out."""
    text = re.sub(r"\{([,.])\}", r"\1", ascii_digits(comparable(text, case_sensitive=True)))
    text = text if text.isascii() else _in_english(text)
    text = re.sub(r"(?<!\\)[,.]", lambda mark: mark[0].translate(_SWAP_MARKS), text) if decimal_comma else text
    if re.search(r"\d", uncited := _CITATION.sub(" ", text)):
        text = uncited
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)  # type: ignore[call-overload]
    numbers: list[Number] = []
    last: re.Match[str] | None = None
    for found in (found for found in _NUMBER.finditer(text) if not found["no_number"]):
        number = Number(found[0], None if _meets_a_numeral(found) else _value(found))
        if last and _goes_on(last, gap := text[last.end() : found.start()], number):
            number = _joined(numbers.pop(), gap, number, _scale(last))
        numbers.append(number)
        last = found
    return numbers


def _in_english(text: str) -> str:
    """Text with other languages' words for a minus and for large numbers in the form that is read here."""
    words = "|".join(sorted(_IN_ENGLISH, key=len, reverse=True))

    def translated(found: re.Match[str]) -> str:
        if not (english := _IN_ENGLISH.get(found[1].casefold())):
            return found[0]
        return " minus " if english == "minus" else f" {english} "

    text = re.sub(rf"(?i)(?!{_LOOK_ALIKES})({words})(?:(?<={_INFLECTED}){_INFLECTED}*)?", translated, text)
    # Without spaces between words, a minus follows a letter. After a number's unit it starts the end of a range.
    text = re.sub(r"(?<=[\u2e80-\u9fff가-힣])(?<!\d.)-(?=\d)", " -", text)
    return re.sub(" {2,}", " ", text)


def _goes_on(last: re.Match[str], gap: str, number: Number) -> bool:
    """Whether a number is the rest of the one before, as in "1 lakh 50 thousand" and "3 hundred and 20"."""
    if gap == " and ":
        return _scale(last) in (100, 1000) and number.value is not None and 0 < number.value < 100
    return gap in ("", " ", " و", " و ") and bool(last["scales"])


def _meets_a_numeral(found: re.Match[str]) -> bool:
    """Whether a Chinese numeral goes on with the number, as in 3万五千 and 5兆."""
    if found.string.isascii():
        return False
    after = found.string[found.end() : found.end() + 3]
    after = after.lstrip() if found["scales"] else after
    return after[:1].isalpha() and after[:1].isnumeric() and not re.match(_LOOK_ALIKES, after)


def _joined(first: Number, gap: str, rest: Number, below: int) -> Number:
    text = first.text + gap + rest.text
    if first.value is None or rest.value is None or not 0 <= rest.value < below:
        return Number(text, None)
    return Number(text, first.value + rest.value.copy_sign(first.value))


def _scale(found: re.Match[str]) -> int:
    return math.prod(_SCALES[word] for word in re.findall(_SCALE, (found["scales"] or "").casefold()))


def _value(found: re.Match[str]) -> Decimal | None:
    if found["formula"] or found["rest"] or found["spelt"]:
        return None
    value = Decimal(f"{found['digits'].replace(',', '')}e{found['e'] or 0}")
    if found["below"]:
        below = Decimal(found["below"].replace(",", ""))
        value = (value + int(found["whole"] or 0) * below) / below
    if found["power"]:
        if not value:
            return None
        value **= int(found["power"])
    if found["part"]:
        value += Decimal(_COUNTS[found["count"].casefold()]) / _PARTS[found["part"].casefold()]
    if found["tens"] or found["scales"]:
        value *= 10 ** Decimal(found["tens"] or 0) * _scale(found)
    return value.copy_negate() if found["minus"] else value
