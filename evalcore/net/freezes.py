"""Lets a resume get past a row on which a user's function froze the process."""

import asyncio
import contextvars
import json
from collections.abc import Awaitable, Callable
from pathlib import Path

from evalcore.net import watchdog
from evalcore.schema.errors import EvalcoreError

_LOOK_EVERY = 0.02

current = contextvars.ContextVar["Freezes | None"]("freezes", default=None)
"""Those of the run that the caller works for."""


class Freezes:
    """What the watchdog has noted of one run: for each freeze, the calls that may have caused it."""

    def __init__(self, file: Path) -> None:
        self._file = str(file)
        noted = [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []
        self._causes = {calls[0] for calls in noted if len(calls) == 1}
        self._suspects = {call for calls in noted for call in calls}
        self._turn = asyncio.Lock()
        self._under_way = 0

    async def call[T](self, name: str, start: Callable[[], Awaitable[T]]) -> T:
        """Makes a call, unless it is known to freeze. One that may is made alone, so that the next freeze tells."""
        if name in self._causes:
            raise EvalcoreError(
                f"{name} froze the process, as a runaway regular expression does; only a new run calls it again"
            )
        if self._suspects:
            async with self._turn:
                if name in self._suspects:
                    while self._under_way:
                        await asyncio.sleep(_LOOK_EVERY)
                    return await self._watched(name, start)
        return await self._watched(name, start)

    async def _watched[T](self, name: str, start: Callable[[], Awaitable[T]]) -> T:
        self._under_way += 1
        place = watchdog.begin_call(self._file, name)
        try:
            return await start()
        finally:
            watchdog.end_call(place)
            self._under_way -= 1
