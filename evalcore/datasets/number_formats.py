"""Numbers and dates as a spreadsheet shows them, so that `00731` and `15%` stay what their author saw."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|e[+-]0+|y+|m+|d+|h+|s+|.', re.IGNORECASE)
_DIGITS = ("0", "#", "?")
# These built-in formats follow the reader's locale, which the file does not record.
_BY_LOCALE = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "dddd": "%A", "ddd": "%a"}


def shown(value: object, number_format: str) -> str:
    """The text of a cell that holds a truth value, a number, a date or a time."""
    if isinstance(value, bool):
        return str(value).upper()
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(_BY_LOCALE.get(number_format, number_format)):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * ("s" in number_format.lower())
    if isinstance(value, time):
        value = datetime.combine(date.min, value)
    if isinstance(value, date):
        return _date(value, sections[0])
    assert isinstance(value, int | float)
    section = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    return ("-" * (value < 0 and not section) + _number(abs(value), sections[section])).strip()


def _number(value: float, tokens: list[str]) -> str:
    general = str(value) if isinstance(value, int) else f"{value:.15g}"
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(general if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    if "/" in tokens and "?" in tokens:
        return general
    before, pattern, after = tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    scale = 0
    while after[:1] == [","]:
        after, scale = after[1:], scale - 3
    number = Decimal(general).scaleb(scale + 2 * tokens.count("%"))
    point = pattern.index(".") if "." in pattern else len(pattern)
    decimals = [token for token in pattern[point:] if token in _DIGITS]
    if after and after[0][:2].lower() in ("e+", "e-"):
        return f"{value:.{len(decimals)}E}"
    rounded = number.quantize(Decimal(1).scaleb(-len(decimals)), ROUND_HALF_UP, Context(prec=400))
    whole, _, fraction = f"{rounded:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    digits = _whole(whole, pattern[:point]) + f".{fraction}" * bool(fraction)
    return "".join(map(_literal, before)) + digits + "".join(map(_literal, after))


def _whole(digits: str, pattern: list[str]) -> str:
    if "," in pattern:
        return f"{int(digits):,}"
    left, text = list(digits.lstrip("0").zfill(pattern.count("0"))), ""
    for token in reversed(pattern):
        text = (left.pop() if token in _DIGITS else _literal(token)) + text if left else text
    return "".join(left) + text


def _date(value: date, tokens: list[str]) -> str:
    codes = [token.lower() for token in tokens]
    units = {index: code[0] for index, code in enumerate(codes) if code[0] in "ymdhs"}
    order, parts = list(units.values()), list(map(_literal, tokens))
    for rank, index in enumerate(units):
        minutes = order[rank - 1 : rank] == ["h"] or order[rank + 1 : rank + 2] == ["s"]
        by_unit = {"y": "%Y", "m": "%M" if minutes else "%m", "d": "%d", "h": "%I" if "am/pm" in codes else "%H"}
        text = value.strftime(_DATE_PARTS.get(codes[index]) or by_unit.get(units[index], "%S"))
        parts[index] = str(int(text)) if len(codes[index]) == 1 else text
    return "".join(value.strftime("%p") if code == "am/pm" else part for code, part in zip(codes, parts, strict=True))


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return token.strip('"') if token[0] == '"' else token[1:] if token[0] == "\\" else token * (token[0] not in "[_*")
