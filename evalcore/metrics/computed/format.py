import ipaddress
import re
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Literal
from urllib.parse import urlsplit

from pydantic_core import from_json

from evalcore.metrics.base import Measurement, Metric, Sample


def _url(text: str) -> object:
    parts = urlsplit(text)
    return parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and len(text.split()) == 1


def _phone(text: str) -> object:
    digits = sum(map(str.isdecimal, text))
    return 7 <= digits <= 15 and re.fullmatch(r"\+?(\(\d+\)|\d)([-. ]?(\(\d+\)|\d))*", text) and not _is("date", text)


_CHECKS: dict[str, Callable[[str], object]] = {
    "email": re.compile(r"(?=.{3,254}$)[\w%+'-]+(\.[\w%+'-]+)*@([^\W_]([\w-]*[^\W_])?\.)+[^\W\d_]{2,}").fullmatch,
    "url": _url,
    "phone": _phone,
    "date": lambda text: re.fullmatch(r"\d{4}-\d\d-\d\d", text) and date.fromisoformat(text),
    "time": lambda text: ":" in text and time.fromisoformat(text),
    "datetime": lambda text: ":" in text and datetime.fromisoformat(text),
    "uuid": re.compile(r"(?ai)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}").fullmatch,
    "ip": ipaddress.ip_address,
    "number": re.compile(r"[-+]?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?").fullmatch,
    "json": lambda text: [from_json(text, allow_inf_nan=False)],
}


def _is(kind: str, text: str) -> bool:
    try:
        return bool(_CHECKS[kind](text))
    except ValueError:
        return False


class Format(Metric):
    """The whole reply is one value of a given form."""

    format: Literal["email", "url", "phone", "date", "time", "datetime", "uuid", "ip", "number", "json"]
    """Dates and times are in ISO 8601."""

    synonyms = {"format_type": "format", "value": "format"}

    def measure(self, sample: Sample) -> Measurement:
        fits = _is(self.format, sample.output.strip())
        return Measurement(fits, "" if fits else f"the reply is not a valid {self.format}")
