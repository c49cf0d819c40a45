"""Finds the verdict in a judge's reply. Nothing is repaired, clamped or guessed."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pydantic import ValidationError

from evalcore.schema.base import problems
from evalcore.schema.text import well_formed

T = TypeVar("T")

_DRAFT = re.compile(r"\A\s*<(think|thinking|reasoning)>(.*</\1>|.*)|\A[^{]*?</think>", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')
_decoder = json.JSONDecoder(strict=False)


def read_verdict(text: str, read: Callable[[dict[str, Any]], T]) -> T:
    """The one JSON object in the text that `read` accepts. Otherwise a ValueError says what is wrong."""
    verdicts: list[T] = []
    problem = "it holds no JSON object"
    for candidate in _objects(_DRAFT.sub("", text, count=1)):
        try:
            verdicts.append(read(well_formed(candidate)))
        except ValidationError as error:
            problem = "; ".join(problems(error, candidate))
        except ValueError as error:
            problem = str(error)
    if not verdicts:
        raise ValueError(problem)
    if any(verdict != verdicts[0] for verdict in verdicts):
        raise ValueError("it holds several verdicts that differ")
    return verdicts[0]


def _objects(text: str) -> Iterator[dict[str, Any]]:
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = _decoder.raw_decode(text, start.start())
            yield found
        except json.JSONDecodeError as error:
            # Skipping what was read keeps an object inside a broken one from passing as the verdict.
            position = max(error.pos, start.end())
        except RecursionError:
            return
