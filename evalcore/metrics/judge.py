"""Asks the plan's judge for a verdict, validates it strictly, and remembers it."""

import contextlib
import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

import orjson

from evalcore.llm.chat import ChatModel
from evalcore.metrics.cache import VerdictCache, cache_hits
from evalcore.metrics.verdicts import read_verdict
from evalcore.net.control import Meter
from evalcore.net.http import Network
from evalcore.net.secrets import safe_excerpt, scrub
from evalcore.schema.base import digest
from evalcore.schema.connection import ModelSpec
from evalcore.schema.errors import EvalcoreError

_ROOM = 4096


class VerdictError(EvalcoreError):
    """The judge answered, but not with a verdict."""

    def __init__(self, message: str, raw_reply: str | None) -> None:
        super().__init__(f"{message}. It said: {safe_excerpt(raw_reply or '', 200) or 'nothing'}")
        self.details = {"raw_reply": raw_reply}


class Judge:
    """The plan's judge."""

    def __init__(self, spec: ModelSpec, network: Network, *, workspace: str, cache: bool) -> None:
        self.chat = chat = ChatModel(spec, "judge", network)
        identity = [workspace, chat.address.model, chat.address.api_base, spec.headers, chat.params]
        self._cache = VerdictCache(digest(identity, 24)) if cache else None

    def fingerprint(self) -> str:
        """A hash of the model and the settings that shape its verdicts."""
        return digest([self.chat.address.model, self.chat.spec.params])

    async def flush(self) -> None:
        """Saves the new verdicts. The engine calls it with each save of rows."""
        if self._cache:
            await self._cache.flush()

    async def ask[T](
        self, instructions: str, data: str, schema: dict[str, Any], read: Callable[[dict[str, Any]], T], meter: Meter
    ) -> T:
        """The verdict that `read` accepts, which refuses one by raising ValueError.

        `instructions` is the fixed part, and must describe the JSON, since not every endpoint takes `schema`.
        `data` comes from `prompts.delimited`. An unusable reply is asked for once more, and is then an error.
        """
        shape = {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
        defaults = {"temperature": 0, "max_tokens": _ROOM, "response_format": shape}
        hits = cache_hits.get([])
        if cache := self._cache:
            request = orjson.dumps([instructions, scrub(data), defaults, meter.row.repeat])
            key = hashlib.sha256(request).hexdigest()[:32]
            # The gate asks a row again to see how much of a change is noise, and the judge is part of that noise.
            # Only its first scoring of an earlier reply is no second try.
            if meter.row.attempt > meter.row.earlier:
                cache.drop(key)
                cache = None
            elif known := await cache.get(key):
                # A verdict that `read` no longer accepts is asked for again.
                with contextlib.suppress(ValueError):
                    verdict = read(known)
                    hits.append(True)
                    return verdict
        parse = partial(read_verdict, keys=schema.get("properties", ()), read=read)
        verdict, raw = await self._call(instructions, data, defaults, parse, meter)
        if cache:
            cache.put(key, raw)
        hits.append(False)
        return verdict

    async def _call[T](
        self, instructions: str, data: str, defaults: dict[str, Any], parse: Callable[[str], T], meter: Meter
    ) -> T:
        overrides: dict[str, Any] = {}
        reminder = ""
        for _ in range(2):
            messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data + reminder}]
            answer = await self.chat.complete(messages, meter, defaults=defaults, overrides=overrides)
            if answer.finish_reason == "length":
                limit = "max_completion_tokens" if "max_completion_tokens" in self.chat.params else "max_tokens"
                overrides = {limit: 4 * (self.chat.params.get(limit) or _ROOM)}
                problem = "it was truncated at the token limit (finish_reason: length)"
            elif answer.finish_reason == "content_filter":
                problem = "the provider's content filter cut it off"
            else:
                try:
                    return parse(answer.text or "")
                except ValueError as error:
                    problem = str(error)
                    reminder = f"\n\nYour last answer could not be used: {problem}. Answer with the JSON object alone."
        raise VerdictError(f"the judge gave no usable verdict: {problem}", answer.text or answer.refusal)
