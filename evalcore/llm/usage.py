"""Reads token counts and cost from a usage object, in the shape of any common provider or agent framework."""

import functools
from typing import Any, NamedTuple

# Keys are compared in lower case and without underscores, so that `inputTokens` is `input_tokens`.
_KEYS = {
    "input": ("prompttokens", "inputtokens", "prompttokencount", "promptevalcount", "requesttokens"),
    "output": ("completiontokens", "outputtokens", "candidatestokencount", "evalcount", "responsetokens"),
    "total": ("totaltokens", "totaltokencount"),
    "read": (
        *("cachedtokens", "cachedinputtokens", "cachereadinputtokens", "cachereadtokens", "cacheread"),
        *("promptcachehittokens", "cachedcontenttokencount"),
    ),
    "written": (
        *("cachewritetokens", "cachewriteinputtokens", "cachecreationinputtokens", "cachecreationtokens"),
        "cachecreation",
    ),
    "written for an hour": ("ephemeral1hinputtokens",),
    "thoughts": ("thoughtstokencount",),
    "tool prompt": ("tooluseprompttokencount",),
    "cost": ("cost", "costusd", "totalcost", "totalcostusd", "estimatedcost", "totalprice"),
    "ticks": ("costinusdticks",),
    "upstream cost": ("upstreaminferencecost",),
}
_DETAILS = ("prompttokensdetails", "inputtokensdetails", "inputtokendetails", "cachecreation", "billedunits")
# Anthropic and Bedrock count these beside `input_tokens`. Everyone else counts cached tokens within it.
_BESIDE_INPUT = ("cachereadinputtokens", "cachecreationinputtokens")
_ANY_COST = frozenset((*_KEYS["cost"], *_KEYS["ticks"], "costdetails"))
_USD_PER_TICK = 1e-10


class Counts(NamedTuple):
    """What one call used. Tokens read from or written to the cache are part of `input`, and reasoning of `output`."""

    input: int | None = None
    output: int = 0
    cached: int = 0
    cache_writes: int = 0
    hour_cache_writes: int = 0
    """The part of `cache_writes` that is kept for an hour, at a higher price."""
    cost_usd: float | None = None
    """The provider's own figure."""
    service_tier: Any = None


def read_usage(reported: Any) -> Counts:
    """The counts in a usage object. What it does not say is None or 0."""
    top = _by_plain_key(reported)
    fields = {key: value for name in _DETAILS if name in top for key, value in _by_plain_key(top[name]).items()} | top
    count = _numbers(fields).get
    prompt, cached, written = count("input"), count("read", 0), count("written", 0)
    output = count("output", 0) + count("thoughts", 0)
    if prompt is not None:
        beside = "prompttokens" not in top and any(key in top for key in _BESIDE_INPUT)
        prompt += cached + written if beside or cached + written > prompt else 0
        prompt += count("tool prompt", 0)
        # Some providers count reasoning in the total but not in the completion.
        output = max(output, count("total", 0) - prompt)
    return Counts(
        # No model reads nothing. Gateways fill in zeros where they have not counted, and that is not free.
        input=int(prompt) if prompt else None,
        output=int(output),
        cached=int(cached),
        cache_writes=int(written),
        hour_cache_writes=int(min(written, count("written for an hour", 0))),
        cost_usd=_cost(top),
        service_tier=top.get("servicetier"),
    )


def _cost(fields: dict[str, Any]) -> float | None:
    if _ANY_COST.isdisjoint(fields) or fields.get("currency", "USD") != "USD":
        return None
    if (ticks := _numbers(fields).get("ticks")) is not None:
        return ticks * _USD_PER_TICK
    cost = _numbers(fields | _by_plain_key(fields.get("cost"))).get("cost")
    upstream = _numbers(_by_plain_key(fields.get("costdetails"))).get("upstream cost")
    # With the user's own key, OpenRouter's `cost` is only its fee, and the provider bills the rest.
    if fields.get("isbyok", cost == 0 and upstream):
        return None if upstream is None else (cost or 0) + upstream
    return cost


def _by_plain_key(data: Any) -> dict[str, Any]:
    items = data.items() if isinstance(data, dict) else ()
    return {_plain(key): value for key, value in items if value is not None}


@functools.lru_cache(1024)
def _plain(key: object) -> str:
    return str(key).replace("_", "").lower()


def _numbers(fields: dict[str, Any]) -> dict[str, float]:
    """For each entry of `_KEYS`, the first count above zero, or else zero if one is given."""
    found: dict[str, float] = {}
    for meaning, key in _meanings(*fields):
        value = fields[key]
        # Dify and protobuf write numbers as text.
        if isinstance(value, str) and value.isascii() and value.replace(".", "", 1).isdecimal():
            value = float(value)
        if type(value) in (int, float) and 0 <= value < 1e12:
            found[meaning] = found.get(meaning) or value
    return found


@functools.lru_cache(256)
def _meanings(*given: str) -> list[tuple[str, str]]:
    return [(meaning, key) for meaning, keys in _KEYS.items() for key in keys if key in given]
