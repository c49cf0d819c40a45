"""What a call cost, from the plan's price, the provider's own figure, or litellm's table."""

import bisect
import functools
import re
from importlib import metadata
from pathlib import Path
from typing import Any

import orjson

from evalcore.llm.usage import Counts, read_usage
from evalcore.schema.connection import Price
from evalcore.schema.result import Role, Usage

CHARACTERS_PER_TOKEN = 4
_FRESH, _OUTPUT = "input_cost_per_token", "output_cost_per_token"
_READ, _WRITE = "cache_read_input_token_cost", "cache_creation_input_token_cost"
_SERVICE_TIERS = {"batch": "batches", "fast": "priority"}
_TIER = re.compile(r"input_cost_per_token_above_(\d+)k_tokens")


def _table_json() -> bytes:
    """litellm's table, read from its file because importing litellm takes seconds."""
    file = metadata.distribution("litellm").locate_file("litellm/model_prices_and_context_window_backup.json")
    return Path(str(file)).read_bytes()


@functools.cache
def price_table() -> dict[str, dict[str, Any]]:
    """What litellm knows of every model."""
    table: dict[str, dict[str, Any]] = orjson.loads(_table_json())
    return table


@functools.cache
def table_entry(model: str) -> dict[str, Any]:
    """What litellm knows of a model; empty if nothing."""
    import msgspec

    # Parsing all the entries would take several times as long, and tens of megabytes.
    unparsed = msgspec.json.decode(_table_json(), type=dict[str, msgspec.Raw])

    def parsed(key: str) -> dict[str, Any]:
        return msgspec.json.decode(unparsed.get(key, b"{}"), type=dict[str, Any])

    # A fine-tune, `ft:BASE:OWNER:SUFFIX:ID`, is listed as `ft:BASE`.
    model = re.sub(r"\b(ft:[^:]+):.*", r"\1", model).replace("/responses/", "/")
    provider, _, name = model.partition("/")
    for key in (model, name):
        entry = parsed(key)
        entry = parsed(entry["alias_of"]) if "alias_of" in entry else entry
        # A bare name counts only at its own provider: the same model costs something else elsewhere.
        if entry and (key == model or entry.get("litellm_provider", "").startswith(provider)):
            return entry
    return {}


class Pricing:
    """Prices the calls to one model."""

    def __init__(self, model: str | None, price: Price | None = None) -> None:
        self._overridden = price is not None
        self._rates = table_entry(model) if model and not price else {}
        if price:
            read = price.input if price.cached_input is None else price.cached_input
            self._rates = {_FRESH: price.input / 1e6, _OUTPUT: price.output / 1e6, _READ: read / 1e6}
        self._tiers = sorted([0, *(int(found[1]) for key in self._rates if (found := _TIER.fullmatch(key)))])
        """The sizes of a prompt, in thousands of tokens, above which the rates change."""
        self._rates_at = functools.lru_cache(32)(self._look_up_rates)
        self.known = _FRESH in self._rates
        """Whether tokens can be turned into money."""

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """USD for tokens that are not cached."""
        return self._cost(Counts(input_tokens, output_tokens), None)

    def usage(self, role: Role, reported: Any, model: Any = None, service_tier: Any = None) -> Usage:
        """A usage object, or a list with one for each call, priced. With none, the cost is unknown."""
        prompt = cached = output = 0
        total: float | None = 0
        for call in map(read_usage, reported if isinstance(reported, list) and reported else [reported]):
            cost = call.cost_usd
            if call.input is not None and (cost is None or self._overridden):
                cost = self._cost(call, call.service_tier or service_tier)
            total = None if total is None or cost is None else total + cost
            prompt, cached, output = prompt + (call.input or 0), cached + call.cached, output + call.output
        model = model if isinstance(model, str) and model.isprintable() else None
        return Usage(
            role=role, model=model, input_tokens=prompt, cached_tokens=cached, output_tokens=output, cost_usd=total
        )

    def _cost(self, counts: Counts, service_tier: Any) -> float | None:
        if not self.known:
            return None
        prompt, hour = counts.input or 0, counts.hour_cache_writes
        size = self._tiers[bisect.bisect_left(self._tiers, prompt / 1000, 1) - 1]
        fresh, output, read, write, write_for_an_hour = self._rates_at(size, str(service_tier))
        total = max(0, prompt - counts.cached - counts.cache_writes) * fresh + counts.output * output
        return total + counts.cached * read + ((counts.cache_writes - hour) * write + hour * write_for_an_hour)

    def _look_up_rates(self, thousands: int, service_tier: str) -> tuple[float, float, float, float, float]:
        size, service = f"_above_{thousands}k_tokens", f"_{_SERVICE_TIERS.get(service_tier, service_tier)}"

        def rate(key: str, default: float) -> float:
            names = (key + suffix for suffix in (size + service, size, service, ""))
            return next((float(self._rates[name]) for name in names if name in self._rates), default)

        fresh = rate(_FRESH, 0)
        write = rate(_WRITE, fresh)
        return fresh, rate(_OUTPUT, 0), rate(_READ, fresh), write, rate(f"{_WRITE}_above_1hr", write)
