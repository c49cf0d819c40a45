"""The verdict cache. The store is read and written in batches, off the event loop."""

import asyncio
import json
from typing import Any

from pydantic_core import to_json

from evalcore.net.secrets import may_hold_secret, scrub_all
from evalcore.store import verdicts

_KEYS_IN_A_QUERY = 1000


class VerdictCache:
    """One judge's verdicts in one workspace."""

    def __init__(self, judge: str) -> None:
        self._judge = judge
        # A new judge, which every fresh CI store has, needs no look-ups.
        self._worth_reading = verdicts.any_from(judge)
        self._unsaved: dict[str, str] = {}
        self._wanted: list[str] = []
        self._loading: asyncio.Task[dict[str, str]] | None = None
        self._one_query_at_a_time = asyncio.Lock()

    async def get(self, request: str) -> dict[str, Any] | None:
        """The verdict on this request, if there is one."""
        if not self._worth_reading:
            return None
        if not self._loading or len(self._wanted) >= _KEYS_IN_A_QUERY:
            self._wanted = []
            self._loading = asyncio.create_task(self._load(self._wanted))
        self._wanted.append(request)
        return json.loads(text) if (text := (await asyncio.shield(self._loading)).get(request)) else None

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

    async def _load(self, requests: list[str]) -> dict[str, str]:
        async with self._one_query_at_a_time:
            if requests is self._wanted:
                self._loading = None
            return await asyncio.to_thread(verdicts.load, self._judge, requests)
