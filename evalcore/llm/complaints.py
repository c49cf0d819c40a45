"""Reads what a provider says of a request that it refuses."""

import re
from collections.abc import Iterator
from typing import Any

from evalcore.llm.adapt import LIMITS, SAMPLING, Quirk, format_of
from evalcore.net.errors import CallError

# From these keys on, a body quotes the request or the model's own words, in which any word may occur.
_QUOTED = re.compile(r"""\\?["'](failed_generation|input|flagged_input)\\?["']\s*:""")
_UNSUPPORTED = (
    r"unsupported|(not|n't) (\w+ )?(support|allow|permit|enabled|available|accept)|unknown|unrecogni[sz]ed|unexpected"
    r"|deprecated|extra_forbidden|\bonly\b|cannot both"
)
_REFUSING = rf"{_UNSUPPORTED}|invalid\b|cannot|must\b"
_WRONG_VALUE = (
    r"\brange\b|between -?\d|(above|below)[_ ](the )?m(ax|in)|(less|greater) than|at (most|least) -?\d|[<>]= ?-?\d"
    r"|invalid[_ ](type|schema)|valid (number|integer)"
)
_FILTERED = re.compile(
    r"""code\W+(content_filter|content_policy_violation|data_inspection_failed)|ResponsibleAIPolicyViolation"""
    r"|ContentPolicyViolationError|(prompt|input) was flagged|Content Exists Risk"
)
_MALFORMED = re.compile("tool_use_failed|error parsing tool call|MALFORMED_FUNCTION_CALL")
_SIGNS: dict[Quirk, str] = {
    "output limit": r"max_\w*tokens.{0,60}(too large|greater than|exceed|less than|at most|> ?\d)"
    r"|\d+ (in the (completion|output)|output tokens)",
    "system role": r"(system|developer) (role|message|prompt|instruction)s? (\w+ )?not (supported|enabled|allowed)"
    r"|not support \W?system",
    "opening": r"at least one (non-system )?message|first message must|must start with a user|no user query",
    "turn order": r"must alternate|unexpected role|expected last role",
    "missing reasoning": r"reasoning_content.{0,60}(passed back|missing)|missing .?reasoning_content",
}
_NEEDS_RESPONSES = re.compile(r"/responses\b|responses api", re.IGNORECASE)
_FORMAT = r"(response|output)[_ ]?format|json[_ ]?(schema|object|mode)|response_?(schema|mime)"
_GRAMMAR = r"grammar|schema is too (complex|large)|too many (optional parameters|states)"


def is_filtered(error: CallError) -> bool:
    """Whether the provider's filter refused the prompt."""
    return error.status in (400, 403) and bool(_FILTERED.search(_own_words(error)))


def is_malformed_call(error: CallError) -> bool:
    """Whether the request was fine, and the model wrote a tool call that the provider could not read."""
    return error.status in (400, 500) and bool(_MALFORMED.search(_own_words(error)))


def quirks_behind(error: CallError, sent: dict[str, Any]) -> Iterator[Quirk]:
    """What the model may need done differently, the likeliest first."""
    words = _own_words(error)

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, words, re.IGNORECASE))

    if error.status in (400, 404) and _NEEDS_RESPONSES.search(words):
        yield "tools in chat" if "tools" in sent else "chat"
    if error.status not in (400, 422):
        return
    yield from (quirk for quirk, sign in _SIGNS.items() if says(sign))
    if format_of(sent) in ("json_schema", "json_object") and (says(_FORMAT) or says(_GRAMMAR)):
        yield "json_schema" if format_of(sent) == "json_schema" else "json_object"
    if "tools" in sent and says(_GRAMMAR):
        yield "strict tools"
    if not says(rf"context[_ ](length|window)|{_SIGNS['output limit']}"):
        for name in (*LIMITS, *SAMPLING):
            near = rf"({_REFUSING}).{{0,80}}\b{name}\b|\b{name}\b.{{0,80}}({_REFUSING})"
            if name in sent and says(near):
                yield name


def blames_the_value(error: CallError) -> bool:
    """Whether a parameter was refused for a wrong value, such as one out of range, and not as unsupported."""
    words = _own_words(error).lower()
    return bool(re.search(_WRONG_VALUE, words) or not re.search(_UNSUPPORTED, words))


def _own_words(error: CallError) -> str:
    return " ".join(_QUOTED.split(error.body[:4000], maxsplit=1)[0].split())
