"""Limits and pauses by endpoint, shared by every batch and run in the process."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from evalcore.schema.connection import Limits


@dataclass
class EndpointState:
    """What an endpoint has told us, which holds for all its callers."""

    paused_until: float = 0.0
    """In seconds since the epoch."""
    refused: set[str] = field(default_factory=set)
    """The request parameters that it does not take."""


class Pacer:
    """Spaces the use of something evenly, to a rate per minute."""

    def __init__(self, per_minute: float) -> None:
        self.per_minute = per_minute
        self._free_at = 0.0

    def delay(self) -> float:
        """Seconds until the next use may start."""
        return self._free_at - time.monotonic()

    def charge(self, amount: float) -> None:
        """Counts a use. A negative amount corrects an estimate that was too high."""
        self._free_at = max(self._free_at, time.monotonic()) + amount * 60 / self.per_minute


class Limiter:
    """Admits calls in order of arrival. A 429 halves its concurrency, and successes bring it back."""

    def __init__(self, state: EndpointState, limits: Limits) -> None:
        self.state = state
        self.ceiling = limits.concurrency
        self.requests = Pacer(limits.requests_per_minute) if limits.requests_per_minute else None
        tokens_per_minute = getattr(limits, "tokens_per_minute", None)
        self.tokens = Pacer(tokens_per_minute) if tokens_per_minute else None
        self.successes = 0
        self._allowed = float(limits.concurrency)
        self._active = 0
        self._throttled_at = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._turnstile = asyncio.Lock()

    async def acquire(self, tokens: int = 0) -> None:
        """Waits for a free slot, the end of any pause, and the rates. Pair it with `release`."""
        await self._take_slot()
        try:
            if self.requests or self.tokens or self._delay() > 0:
                async with self._turnstile:
                    while (delay := self._delay()) > 0:
                        await asyncio.sleep(delay)
                    if self.requests:
                        self.requests.charge(1)
                    if self.tokens:
                        self.tokens.charge(tokens)
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        """Frees a slot."""
        self._active -= 1
        while self._waiting and self._has_room():
            waiter = self._waiting.popleft()
            if not waiter.done():
                self._active += 1
                waiter.set_result(None)

    def succeeded(self) -> None:
        """Notes an answered call."""
        self.successes += 1
        self._allowed = min(self.ceiling, self._allowed + 1 / self._allowed)

    def throttled(self, sent_at: float) -> None:
        """Notes a 429. Calls that were already in flight at the last cut do not cut again."""
        if sent_at > self._throttled_at:
            self._allowed = max(1.0, self._allowed / 2)
            self._throttled_at = time.monotonic()

    def pause(self, seconds: float) -> None:
        """Holds back every caller of the endpoint."""
        self.state.paused_until = max(self.state.paused_until, time.time() + seconds)

    def _has_room(self) -> bool:
        return self._active < min(int(self._allowed), self.ceiling)

    def _delay(self) -> float:
        paced = (pacer.delay() for pacer in (self.requests, self.tokens) if pacer)
        return max(0.0, self.state.paused_until - time.time(), *paced)

    async def _take_slot(self) -> None:
        if self._has_room():
            self._active += 1
            return
        waiter = asyncio.get_running_loop().create_future()
        self._waiting.append(waiter)
        try:
            await waiter
        except asyncio.CancelledError:
            if not waiter.cancelled():
                self.release()
            raise


_states: WeakValueDictionary[str, EndpointState] = WeakValueDictionary()
_limiters: WeakValueDictionary[tuple[object, ...], Limiter] = WeakValueDictionary()


def limiter_for(key: str, limits: Limits) -> Limiter:
    """The limiter of an endpoint. Callers that state the same limits share one; all share its pauses."""
    state = _states.setdefault(key, EndpointState())
    rates = (limits.concurrency, limits.requests_per_minute, getattr(limits, "tokens_per_minute", None))
    return _limiters.setdefault((key, *rates), Limiter(state, limits))
