"""The verdict cache. The store is read and written in batches, off the event loop."""

import asyncio
import json
from contextvars import ContextVar
from typing import Any

from pydantic_core import to_json

from evalcore.net.secrets import may_hold_secret, scrub_all
from evalcore.store import verdicts

_KEYS_IN_A_QUERY = 1000
_PAUSE_FOR_A_MISS, _LONGEST_PAUSE = 0.0005, 0.03

cache_hits: ContextVar[list[bool]] = ContextVar("cache_hits")
"""For each verdict that the current metric was given, whether it came from the cache."""


class VerdictCache:
    """One judge's verdicts in one workspace."""

    def __init__(self, judge: str) -> None:
        self._judge = judge
        # A new judge, which every fresh CI store has, needs no look-ups.
        self._worth_reading = verdicts.any_from(judge)
        self._unsaved: dict[str, str] = {}
        self._wanted: list[tuple[str, asyncio.Future[str | None]]] = []
        self._loading: asyncio.Task[None] | None = None

    async def get(self, request: str) -> dict[str, Any] | None:
        """The verdict on this request, if there is one."""
        if not self._worth_reading:
            return None
        answer = asyncio.get_running_loop().create_future()
        self._wanted.append((request, answer))
        self._loading = self._loading or asyncio.create_task(self._load())
        return json.loads(text) if (text := await answer) else None

    def put(self, request: str, verdict: dict[str, Any]) -> None:
        """Keeps a verdict for the next `flush`."""
        text = to_json(verdict).decode()
        self._unsaved[request] = to_json(scrub_all(verdict)).decode() if may_hold_secret(text) else text

    def drop(self, request: str) -> None:
        """Has the next `flush` forget a verdict that is in doubt."""
        self._unsaved[request] = ""

    async def flush(self) -> None:
        """Saves the new verdicts."""
        if self._unsaved:
            unsaved, self._unsaved = self._unsaved, {}
            await asyncio.to_thread(verdicts.save, self._judge, unsaved)

    async def _load(self) -> None:
        while wanted := self._wanted[:_KEYS_IN_A_QUERY]:
            del self._wanted[:_KEYS_IN_A_QUERY]
            found: dict[str, str] = {}
            try:
                found = await asyncio.to_thread(verdicts.load, self._judge, [request for request, _ in wanted])
            except Exception as error:
                for _, answer in wanted:
                    if not answer.done():
                        answer.set_exception(error)
            for request, answer in wanted:
                if not answer.done():
                    answer.set_result(found.get(request))
            # A query costs half as much as a row, whatever it asks. While the judge has work, requests can gather.
            await asyncio.sleep(min(_LONGEST_PAUSE, _PAUSE_FOR_A_MISS * (len(wanted) - len(found))))
        self._loading = None
