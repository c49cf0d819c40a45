"""The verdict cache. The store is read and written in batches, off the event loop."""

import asyncio
import json
from typing import Any

from evalcore.net.secrets import scrub_all
from evalcore.store import verdicts

_KEYS_IN_A_QUERY = 1000


class VerdictCache:
    """One judge's verdicts in one workspace."""

    def __init__(self, judge: str) -> None:
        self._judge = judge
        # A new judge, which every fresh CI store has, needs no look-ups.
        self._worth_reading = verdicts.any_from(judge)
        self._unsaved: dict[str, str] = {}
        self._waiting: list[tuple[str, asyncio.Future[str | None]]] = []
        self._reader: asyncio.Task[None] | None = None

    async def get(self, request: str) -> dict[str, Any] | None:
        """The verdict on this request, if there is one."""
        if not self._worth_reading:
            return None
        found: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, found))
        if not self._reader or self._reader.done():
            self._reader = asyncio.create_task(self._read())
        return json.loads(text) if (text := await found) else None

    def put(self, request: str, verdict: dict[str, Any]) -> None:
        """Keeps a verdict for the next `flush`."""
        self._unsaved[request] = json.dumps(scrub_all(verdict))

    async def flush(self) -> None:
        """Saves the new verdicts."""
        if self._unsaved:
            unsaved, self._unsaved = self._unsaved, {}
            await asyncio.to_thread(verdicts.save, self._judge, unsaved)

    async def _read(self) -> None:
        while batch := self._waiting[:_KEYS_IN_A_QUERY]:
            del self._waiting[:_KEYS_IN_A_QUERY]
            try:
                stored = await asyncio.to_thread(verdicts.load, self._judge, [request for request, _ in batch])
            except Exception as error:
                for _, found in batch:
                    if not found.done():
                        found.set_exception(error)
            else:
                for request, found in batch:
                    if not found.done():
                        found.set_result(stored.get(request))
