"""The choices of a chat stream: which one is the reply, and whether it was finished."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from evalcore.net.errors import CallError


class FirstChoice:
    """Leaves out the other choices, which a stream with `n` above 1 interleaves with the first."""

    def __init__(self) -> None:
        self._has_others = self.finished = False
        self.is_open = False
        """The last words came with `finish_reason: null`, which says that more is to come."""

    def of(self, event: Any) -> Any:
        """The event without the other choices."""
        if not (isinstance(event, dict) and isinstance(choices := event.get("choices"), list)):
            return event
        first = [choice for choice in choices if not _is_another(choice)]
        for choice in first:
            if not isinstance(choice, dict):
                continue
            if choice.get("finish_reason"):
                self.finished, self.is_open = True, False
            elif not self.is_open and "finish_reason" in choice and isinstance(delta := choice.get("delta"), dict):
                self.is_open = bool(delta.get("content") or delta.get("tool_calls"))
        if len(first) == len(choices):
            return event
        self._has_others = True
        return event | {"choices": first}

    def require_whole(self) -> None:
        """Refuses a stream whose numbers may have stood for the pieces of one reply."""
        if self._has_others and not self.finished:
            raise CallError("the stream holds several choices, and the first of them never finished", transient=True)


class FinishReasons:
    """Tells a stream that was cut short and still ends in `[DONE]`, as a relay's does, from a simple server's.

    Some servers never give a finish reason. One that gives any gives it to every reply that is whole.
    """

    def __init__(self) -> None:
        self.are_given = False
        self._under_way: set[asyncio.Event] = set()
        self._were_waited_for = False

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        """Marks a call from which the server's habit may be learnt."""
        self._under_way.add(ended := asyncio.Event())
        try:
            yield
        finally:
            self._under_way.remove(ended)
            ended.set()

    async def require_once_known(self) -> None:
        """`require`, after the run's first calls. A stream that is cut short tends to end before the whole ones."""
        for ended in () if self._were_waited_for else list(self._under_way):
            self.require()
            await ended.wait()
        self._were_waited_for = True
        self.require()

    def require(self) -> None:
        """Refuses a stream that had no finish reason, if the agent is known to give them."""
        if self.are_given:
            raise CallError(
                "the stream ended with no finish reason, which the agent gives elsewhere, so the reply was cut short; "
                'if such a reply is whole, set `stream.end: "[DONE]"`',
                transient=True,
            )


def _is_another(choice: Any) -> bool:
    is_chat = isinstance(choice, dict) and ("delta" in choice or "finish_reason" in choice)
    return is_chat and choice.get("index") not in (None, 0, "0")
